//! What Secrets cost beside ConfigMaps with the same content, since their values must be hidden in all output.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use serde_json::json;

use super::measure::{Cost, measure};
use super::testbed::{Testbed, object};
use super::{Goals, table};

const MAX_RATIO: f64 = 3.0;
const RUNS: usize = 5;

/// Gives the next piece of a value.
type Content = fn(&mut Rng) -> Vec<u8>;

const BINARY: Content = |random| vec![random.u8(..)];
const PEM: Content = |random| format!("{}\n", BASE64_STANDARD.encode([(); 48].map(|()| random.u8(..)))).into();
const SETTINGS: Content = |random| format!("KEY_{}={}\n", random.u32(..1_000_000), random.u32(..)).into();

pub fn run(testbed: &Testbed, goals: &mut Goals) -> Result<()> {
    table("`status --local` on | Secrets | ConfigMaps | CPU time | memory");
    for (name, count, size, content) in [
        ("3 of 700 KB, binary", 3, 700_000, BINARY),
        ("30 of 700 KB, binary", 30, 700_000, BINARY),
        ("30 of 700 KB, lines of base64", 30, 700_000, PEM),
        ("30 of 700 KB, short lines of settings", 30, 700_000, SETTINGS),
        ("5,000 of 18 bytes", 5000, 18, BINARY),
    ] {
        let mut random = Rng::with_seed(1);
        let mut value = || Vec::from_iter(std::iter::repeat_with(|| content(&mut random)).flatten().take(size));
        let values: Vec<_> = (0..count).map(|_| BASE64_STANDARD.encode(value())).collect();
        let secrets = cost_of(testbed, "Secret", "data", &values)?;
        let config_maps = cost_of(testbed, "ConfigMap", "binaryData", &values)?;
        let cpu = goals.at_most(secrets.cpu.div_duration_f64(config_maps.cpu), MAX_RATIO, "x");
        let memory = goals.at_most(secrets.megabytes() / config_maps.megabytes(), MAX_RATIO, "x");
        let [secrets, config_maps] =
            [secrets, config_maps].map(|cost| format!("{} ms, {:.0} MB", cost.cpu.as_millis(), cost.megabytes()));
        println!("| {name} | {secrets} | {config_maps} | {cpu} | {memory} |");
    }
    Ok(())
}

fn cost_of(testbed: &Testbed, kind: &str, field: &str, values: &[String]) -> Result<Cost> {
    let holder = |(number, value)| object("v1", kind, &format!("item-{number}"), json!({field: {"key": value}}));
    let objects: Vec<_> = values.iter().enumerate().map(holder).collect();
    let command = testbed.kubesettle(&format!("status --local -f {}", testbed.file(&objects)?));
    Ok(Cost::median(&(0..RUNS).map(|_| measure(&command)).collect::<Result<Vec<_>>>()?))
}
