//! What a wait asks of the API server and of its own machine while it lasts.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::measure::Running;
use super::testbed::{Testbed, address, deployment, gated_pod, object, write_all};
use super::{Goals, table};

/// By then a wait has opened the streams for its diagnosis, and has said that the wait is long.
const WARM_UP: Duration = Duration::from_secs(20);
const IDLE_FOR: Duration = Duration::from_secs(120);
const ROUNDS_OF_NOISE: usize = 50;
const OBJECTS_IN_A_ROUND: usize = 200;

/// It never settles, since a paused rollout starts no pod.
fn stuck(name: &str, namespace: &str) -> Value {
    let mut stuck = deployment(name, 1, 1);
    stuck["spec"]["paused"] = true.into();
    stuck["metadata"]["namespace"] = namespace.into();
    stuck
}

pub fn run(testbed: &Testbed, goals: &mut Goals) -> Result<()> {
    table("a wait that does not end | figure");
    watches(testbed, goals)?;
    idle(testbed, goals)?;
    noisy(testbed, goals)
}

/// Starts a wait for so many Deployments in each of these namespaces.
fn start_wait(testbed: &Testbed, namespaces: &[String], in_each: usize, flags: &str) -> Result<Running> {
    let mut all = Vec::new();
    for namespace in namespaces {
        let mut objects: Vec<_> = (0..in_each).map(|number| stuck(&format!("app-{number}"), namespace)).collect();
        write_all(testbed.cluster.api(), namespace, &objects)?;
        // A pause that the manifest itself asks for would pass.
        objects.iter_mut().for_each(|object| object["spec"]["paused"] = false.into());
        all.extend(objects);
    }
    let wait = Running::start(testbed.kubesettle(&format!("wait -f {} {flags}", testbed.file(&all)?)))?;
    sleep(WARM_UP);
    Ok(wait)
}

fn watches(testbed: &Testbed, goals: &mut Goals) -> Result<()> {
    let mut for_one = None;
    for (namespaces, in_each) in [(1, 1), (1, 1000), (100, 10)] {
        let proxy = testbed.cluster.start_proxy()?;
        let names = (0..namespaces).map(|_| testbed.namespace()).collect::<Result<Vec<_>>>()?;
        start_wait(testbed, &names, in_each, &format!("--server {}", proxy.server())).and_then(|mut wait| {
            let open = proxy.open_watches() as f64;
            let figure = goals.at_most(open, *for_one.get_or_insert(open), "");
            println!("| open watches (namespaces: {namespaces}, targets in each: {in_each}) | {figure} |");
            wait.sample()
        })?;
    }
    Ok(())
}

fn idle(testbed: &Testbed, goals: &mut Goals) -> Result<()> {
    let proxy = testbed.cluster.start_proxy()?;
    let mut wait = start_wait(testbed, &[testbed.namespace()?], 500, &format!("--server {}", proxy.server()))?;
    let count = || [true, false].map(|is_watch| proxy.requests(|request| request.is("watch") == is_watch).len());
    let before = wait.sample()?;
    let [watches_before, others_before] = count();
    sleep(IDLE_FOR);
    let after = wait.sample()?;
    let [watches, others] = count();
    let share = goals.at_most((after.cpu - before.cpu).div_duration_f64(IDLE_FOR) * 100.0, 0.1, " %");
    let others = goals.at_most((others - others_before) as f64, 0.0, "");
    println!("| share of a CPU, idle on 500 targets for {IDLE_FOR:?} | {share} |");
    println!("| requests in that time, beside {} renewals of a watch | {others} |", watches - watches_before);
    Ok(())
}

fn noisy(testbed: &Testbed, goals: &mut Goals) -> Result<()> {
    let namespace = testbed.namespace()?;
    let api = testbed.cluster.api();
    // With so many targets, the other Deployments of the namespace arrive too.
    let mut wait = start_wait(testbed, std::slice::from_ref(&namespace), 100, "--timeout 1h")?;
    let mut resident = Vec::new();
    for round in 0..ROUNDS_OF_NOISE {
        let names = (0..OBJECTS_IN_A_ROUND).map(|number| format!("noise-{round}-{number}"));
        let warning = |name: String| {
            let about = json!({"apiVersion": "v1", "kind": "Pod", "namespace": namespace, "name": name, "uid": name});
            let fields =
                json!({"type": "Warning", "reason": "BackOff", "message": "it restarts", "involvedObject": about});
            object("v1", "Event", &name, fields)
        };
        let labelled = |mut object: Value| {
            object["metadata"]["labels"] = json!({"app": object["metadata"]["name"]});
            object
        };
        let passing = names.clone().take(20).flat_map(|name| [gated_pod(&name), deployment(&name, 0, 1)]);
        let passing: Vec<_> = passing.map(labelled).collect();
        write_all(api, &namespace, &Vec::from_iter(names.map(warning).chain(passing.clone())))?;
        passing.iter().try_for_each(|object| api.delete(&address(&namespace, object)).map(drop))?;
        resident.push(wait.sample()?.megabytes());
    }
    let [early, .., last] = resident[ROUNDS_OF_NOISE / 5..] else { anyhow::bail!("there are too few rounds") };
    ensure!(early > 0.0, "its memory cannot be read");
    let events = ROUNDS_OF_NOISE * OBJECTS_IN_A_ROUND;
    let last = goals.at_most(last, (early * 1.1).ceil(), " MB");
    println!(
        "| memory after a fifth of {events} Warning events, as pods and Deployments come and go | {early:.1} MB |"
    );
    println!("| memory after all of them | {last} |");
    Ok(())
}
