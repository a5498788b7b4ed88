//! Prints the library's `tracing` events on stderr, if `KUBESETTLE_LOG` asks for them.

use std::{env, io};

use kubesettle::InputError;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::prelude::*;

use super::terminal;

const VARIABLE: &str = "KUBESETTLE_LOG";

/// The start of the names of our own crates. Others, such as kube and h2, log headers and bodies.
const OUR_CRATES: &str = "kubesettle";

pub fn install() -> Result<(), InputError> {
    let level = level().ok_or_else(|| InputError::new(format!("{VARIABLE} must be debug, trace or off")))?;
    if is_on() {
        let lines =
            tracing_subscriber::fmt::layer().with_timer(uptime()).with_target(false).with_writer(|| EventWriter);
        let subscriber = tracing_subscriber::registry().with(lines).with(Targets::new().with_target(OUR_CRATES, level));
        subscriber.try_init().map_err(|error| InputError::new(format!("cannot start the debug log: {error}")))?;
    }
    Ok(())
}

pub fn is_on() -> bool {
    level().is_some_and(|level| level != LevelFilter::OFF)
}

/// `None` if the variable has an invalid value.
fn level() -> Option<LevelFilter> {
    match env::var_os(VARIABLE).unwrap_or_default().to_ascii_lowercase().to_str()? {
        "" | "off" => Some(LevelFilter::OFF),
        "debug" => Some(LevelFilter::DEBUG),
        "trace" => Some(LevelFilter::TRACE),
        _ => None,
    }
}

/// The subscriber writes each event whole, with one call.
struct EventWriter;

impl io::Write for EventWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        terminal::note(String::from_utf8_lossy(event).trim_end());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
