//! What ten times the work costs.

use anyhow::Result;

use super::measure::{Cost, measure};
use super::testbed::{Testbed, deployment, deployments, service};
use super::{Goals, table};

const MAX_GROWTH: f64 = 12.0;
const MAX_MEGABYTES: f64 = 150.0;
const MAX_MEGABYTES_OF_A_RELEASE: f64 = 200.0;
/// For a command that changes nothing.
const RUNS: usize = 5;

pub type Costs = Vec<(&'static str, Cost)>;

pub fn targets(testbed: &Testbed, goals: &mut Goals) -> Result<()> {
    table("command | 500 targets | 5,000 targets | growth in CPU time | growth in memory");
    compare(goals, of_targets(testbed, 500)?, of_targets(testbed, 5000)?);
    Ok(())
}

pub fn releases(testbed: &Testbed, goals: &mut Goals) -> Result<()> {
    table("command | 500 objects | 5,000 objects | growth in CPU time | growth in memory");
    compare_within(MAX_MEGABYTES_OF_A_RELEASE, goals, of_a_release(testbed, 500)?, of_a_release(testbed, 5000)?);
    Ok(())
}

pub fn pods(testbed: &Testbed, goals: &mut Goals) -> Result<()> {
    table("command | 200 pods | 2,000 pods | growth in CPU time | growth in memory");
    compare(goals, of_pods(testbed, 200)?, of_pods(testbed, 2000)?);
    Ok(())
}

pub fn compare(goals: &mut Goals, small: Costs, large: Costs) {
    compare_within(MAX_MEGABYTES, goals, small, large);
}

fn compare_within(max_megabytes: f64, goals: &mut Goals, small: Costs, large: Costs) {
    for ((name, small), (_, large)) in small.into_iter().zip(large) {
        let megabytes = goals.at_most(large.megabytes(), max_megabytes, " MB");
        let cpu = goals.at_most(large.cpu.div_duration_f64(small.cpu), MAX_GROWTH, "x");
        let memory = goals.at_most(large.megabytes() / small.megabytes(), MAX_GROWTH, "x");
        let few = small.cpu.as_millis();
        let many = large.cpu.as_millis();
        println!("| {name} | {few} ms, {:.0} MB | {many} ms, {megabytes} | {cpu} | {memory} |", small.megabytes());
    }
}

fn median_of(runs: usize, testbed: &Testbed, namespace: &str, words: &str) -> Result<Cost> {
    let command = testbed.kubesettle(&format!("{words} -n {namespace}"));
    Ok(Cost::median(&(0..runs).map(|_| measure(&command)).collect::<Result<Vec<_>>>()?))
}

fn of_targets(testbed: &Testbed, count: usize) -> Result<Costs> {
    let namespace = testbed.namespace()?;
    let services = (0..count / 2).map(|number| service(&format!("app-{number}")));
    let pairs = testbed.file(&Vec::from_iter(services.chain(deployments(count / 2, 1))))?;
    let file = testbed.file(&deployments(count, 1))?;
    let run = |runs, words: &str| median_of(runs, testbed, &namespace, words);
    Ok(vec![
        ("`apply`, new", run(1, &format!("apply -f {file}"))?),
        ("`apply`, unchanged", run(3, &format!("apply -f {file}"))?),
        ("`diff`, unchanged", run(3, &format!("diff -f {file}"))?),
        ("`wait -f`", run(RUNS, &format!("wait -f {file}"))?),
        ("`wait --all`", run(RUNS, "wait deployments --all")?),
        ("`apply`, half of them new Services", run(1, &format!("apply -f {pairs}"))?),
        ("`delete`", run(1, &format!("delete -f {file}"))?),
    ])
}

fn of_a_release(testbed: &Testbed, count: usize) -> Result<Costs> {
    let namespace = testbed.namespace()?;
    let all = deployments(count, 1);
    let whole = testbed.file(&all)?;
    let half = testbed.file(&all[..count / 2])?;
    let run = |runs, words: &str| median_of(runs, testbed, &namespace, words);
    Ok(vec![
        ("`apply --release`, new", run(1, &format!("apply --release app -f {whole}"))?),
        ("`apply --release`, unchanged", run(3, &format!("apply --release app -f {whole}"))?),
        ("`apply --release`, half of them pruned", run(1, &format!("apply --release app -f {half}"))?),
        ("`rollback`", run(1, "rollback app")?),
        ("`delete --release`", run(1, "delete --release app")?),
    ])
}

fn of_pods(testbed: &Testbed, count: usize) -> Result<Costs> {
    let namespace = testbed.namespace()?;
    let file = |version| testbed.file(&[deployment("web", count, version), service("web")]);
    let run = |words: &str| median_of(1, testbed, &namespace, words);
    Ok(vec![
        ("`apply`, new", run(&format!("apply -f {}", file(1)?))?),
        ("`apply`, a rolling update", run(&format!("apply -f {}", file(2)?))?),
        ("`delete`", run(&format!("delete -f {}", file(2)?))?),
    ])
}
