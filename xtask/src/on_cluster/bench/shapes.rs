//! What ten times the namespaces, waves or `depends-on` links cost.

use anyhow::Result;
use serde_json::{Value, json};

use super::growth::{Costs, compare};
use super::measure::{Cost, measure};
use super::testbed::{Testbed, deployment, deployments, object};
use super::{Goals, table};

const WAVE: &str = "argocd.argoproj.io/sync-wave";
const DEPENDS_ON: &str = "kubesettle/depends-on";
/// For a command that changes nothing.
const RUNS: usize = 5;

pub fn run(testbed: &Testbed, goals: &mut Goals) -> Result<()> {
    table("command | 100 | 1,000 | growth in CPU time | growth in memory");
    compare(goals, of_waves(testbed, 100)?, of_waves(testbed, 1000)?);
    compare(goals, of_links(testbed, 100)?, of_links(testbed, 1000)?);
    // Last, since a cluster with many namespaces is slower at all else.
    compare(goals, of_namespaces(testbed, 100)?, of_namespaces(testbed, 1000)?);
    Ok(())
}

fn annotated(mut object: Value, key: &str, value: String) -> Value {
    object["metadata"]["annotations"][key] = value.into();
    object
}

/// The costs of `apply` and then `delete`, in a new namespace.
fn apply_and_delete(testbed: &Testbed, objects: &[Value]) -> Result<[Cost; 2]> {
    let namespace = testbed.namespace()?;
    let file = testbed.file(objects)?;
    let run = |verb: &str| measure(&testbed.kubesettle(&format!("{verb} -f {file} -n {namespace}")));
    Ok([run("apply")?, run("delete")?])
}

fn of_waves(testbed: &Testbed, count: usize) -> Result<Costs> {
    let in_wave = |(wave, deployment): (usize, Value)| annotated(deployment, WAVE, wave.to_string());
    let objects: Vec<_> = deployments(count, 0).into_iter().enumerate().map(in_wave).collect();
    let [apply, delete] = apply_and_delete(testbed, &objects)?;
    Ok(vec![("waves: `apply`", apply), ("waves: `delete`", delete)])
}

fn of_links(testbed: &Testbed, count: usize) -> Result<Costs> {
    let config_maps = |dependencies: &dyn Fn(usize) -> Vec<usize>| -> Vec<Value> {
        let config_map = |number: usize| {
            let config_map = object("v1", "ConfigMap", &format!("app-{number}"), json!({}));
            let names: Vec<_> = dependencies(number).iter().map(|other| format!("configmap/app-{other}")).collect();
            if names.is_empty() { config_map } else { annotated(config_map, DEPENDS_ON, names.join(",")) }
        };
        (0..count).map(config_map).collect()
    };
    let chain = config_maps(&|number| Vec::from_iter(number.checked_sub(1)));
    let fan_in = config_maps(&|number| if number == 0 { (1..count).collect() } else { Vec::new() });
    let fan_out = config_maps(&|number| if number == 0 { Vec::new() } else { vec![0] });
    let mut costs = Vec::new();
    for (names, objects) in [
        (["`depends-on` in a chain: `apply`", "`depends-on` in a chain: `delete`"], chain),
        (["one depends on all: `apply`", "one depends on all: `delete`"], fan_in),
        (["all depend on one: `apply`", "all depend on one: `delete`"], fan_out),
    ] {
        costs.extend(names.into_iter().zip(apply_and_delete(testbed, &objects)?));
    }
    Ok(costs)
}

fn of_namespaces(testbed: &Testbed, count: usize) -> Result<Costs> {
    let mut namespaces = Vec::new();
    let mut workloads = Vec::new();
    let mut saved = Vec::new();
    for number in 0..count {
        let name = format!("one-of-{count}-{number}");
        namespaces.push(object("v1", "Namespace", &name, json!({})));
        let mut workload = deployment("web", 0, 1);
        workload["metadata"]["namespace"] = name.into();
        workloads.push(workload.clone());
        workload["metadata"]["generation"] = 1.into();
        workload["status"] = json!({"observedGeneration": 1});
        saved.push(workload);
    }
    let run = |runs: usize, verb: &str, objects: &[Value]| -> Result<Cost> {
        let command = testbed.kubesettle(&format!("{verb} -f {}", testbed.file(objects)?));
        Ok(Cost::median(&(0..runs).map(|_| measure(&command)).collect::<Result<Vec<_>>>()?))
    };
    let status = run(RUNS, "status --local", &saved)?;
    run(1, "apply", &namespaces)?;
    Ok(vec![
        ("namespaces: `status --local`", status),
        ("namespaces: `apply`", run(1, "apply", &workloads)?),
        ("namespaces: `wait -f`", run(RUNS, "wait", &workloads)?),
        ("namespaces: `delete`", run(1, "delete", &workloads)?),
    ])
}
