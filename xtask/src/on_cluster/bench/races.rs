//! Times kubesettle beside kubectl and the bare requests, on the same work.

use std::cell::Cell;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};
use testkit::{Api, eventually};

use super::measure::{Cost, Measurement, measure};
use super::testbed::{
    Testbed, address, collection, deployment, deployments, gated_pod, object, until_observed, write_all,
};
use super::{Goals, table};

struct Race {
    name: &'static str,
    runs: usize,
    min_speed_against_kubectl: Option<f64>,
    max_time_against_floor: f64,
}

/// The bare requests that a wait for one Deployment is compared with.
#[derive(Clone, Copy, PartialEq)]
enum Floor {
    GetDeployment,
    AlsoListPods,
}

/// What an apply finds in the cluster.
#[derive(Clone, Copy, PartialEq)]
enum Objects {
    New,
    Unchanged,
}

type Contender<'a> = &'a dyn Fn() -> Result<Cost>;

impl Race {
    /// The contenders take turns, in this order: kubesettle, kubectl, the floor.
    fn run(self, goals: &mut Goals, contenders: [Contender<'_>; 3]) -> Result<()> {
        let mut runs = [const { Vec::new() }; 3];
        for _ in 0..self.runs {
            for (contender, runs) in contenders.iter().zip(&mut runs) {
                runs.push(contender()?);
            }
        }
        let [ours, kubectl, floor] = runs.map(|runs| Cost::median(&runs));
        let time = |cost: Cost| format!("{:.1} ms", cost.elapsed.as_secs_f64() * 1e3);
        let with_memory = |cost: Cost| format!("{}, {:.0} MB", time(cost), cost.megabytes());
        let speed = goals.at_least(kubectl.elapsed.div_duration_f64(ours.elapsed), self.min_speed_against_kubectl, "x");
        let of_floor = goals.at_most(ours.elapsed.div_duration_f64(floor.elapsed), self.max_time_against_floor, "x");
        println!(
            "| {} | {} | {} | {} | {speed} | {of_floor} |",
            self.name,
            with_memory(ours),
            with_memory(kubectl),
            time(floor)
        );
        Ok(())
    }
}

pub fn run(testbed: &Testbed, goals: &mut Goals) -> Result<()> {
    table("race | kubesettle | kubectl | floor | speed against kubectl | time against the floor");
    let race = |name, runs, min_speed_against_kubectl, max_time_against_floor| Race {
        name,
        runs,
        min_speed_against_kubectl,
        max_time_against_floor,
    };
    wait_for_one(testbed, goals, race("wait for one", 15, Some(4.0), 2.2), 0, Floor::GetDeployment)?;
    notice_a_change(testbed, goals, race("notice a change", 15, Some(0.9), 1.5))?;
    wait_for_500(testbed, goals, race("wait for 500", 5, Some(4.0), 3.0), 0)?;
    wait_for_500(testbed, goals, race("wait for 500 with a pod each", 5, None, f64::INFINITY), 1)?;
    apply_500(testbed, goals, race("apply 500", 3, None, 1.15), Objects::New)?;
    apply_500(testbed, goals, race("apply 500 unchanged", 9, Some(2.0), 1.2), Objects::Unchanged)?;
    diff_500(testbed, goals, race("diff of 500 unchanged", 9, Some(4.0), 1.2))?;
    release_500(testbed, goals, race("release of 500 with one change", 9, Some(10.0), 10.0))?;
    // With an old etcd, the server reads every pod of the namespace for a list that must not be stale.
    if testbed.cluster.api().download("/metrics")?.contains("apiserver_watch_cache_consistent_read_total") {
        wait_for_one(
            testbed,
            goals,
            race("wait for one among 5,000 pods", 15, Some(3.0), 3.0),
            5000,
            Floor::GetDeployment,
        )
    } else {
        wait_for_one(
            testbed,
            goals,
            race("wait for one among 5,000 pods, on an old etcd", 15, None, 1.5),
            5000,
            Floor::AlsoListPods,
        )
    }
}

fn wait_for_one(testbed: &Testbed, goals: &mut Goals, race: Race, other_pods: usize, floor: Floor) -> Result<()> {
    let namespace = testbed.namespace()?;
    let web = deployment("web", 1, 1);
    let others: Vec<_> = (0..other_pods).map(|number| gated_pod(&format!("other-{number}"))).collect();
    write_all(testbed.cluster.api(), &namespace, &others)?;
    measure(&testbed.kubesettle(&format!("apply -f {} -n {namespace}", testbed.file(std::slice::from_ref(&web))?)))?;
    // The controllers are still at work on so many pods.
    std::thread::sleep(Duration::from_millis(2 * other_pods as u64));
    let mut paths = vec![address(&namespace, &web)];
    if floor == Floor::AlsoListPods {
        paths.push(format!("/api/v1/namespaces/{namespace}/pods?labelSelector=app%3Dweb"));
    }
    race.run(
        goals,
        [
            &|| measure(&testbed.kubesettle(&format!("wait deployment/web -n {namespace}"))),
            &|| measure(&testbed.kubectl(&format!("rollout status deployment/web -n {namespace}"))),
            &|| testbed.bare(|api| paths.iter().try_for_each(|path| api.download(path).map(drop))),
        ],
    )
}

/// The time from the start of the write that makes a condition true until the tool has ended.
fn notice_a_change(testbed: &Testbed, goals: &mut Goals, race: Race) -> Result<()> {
    let namespace = testbed.namespace()?;
    let api = testbed.cluster.api();
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]);
    let names = json!({"kind": "Widget", "plural": "widgets"});
    let spec = json!({"group": "example.com", "scope": "Namespaced", "names": names, "versions": versions});
    let definition =
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", json!({"spec": spec}));
    api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition)?;
    let widget = object("example.com/v1", "Widget", "one", json!({}));
    eventually("widgets are served", || api.create(&collection(&namespace, &widget), &widget).ok())?;

    let report = |api: &Api, status: &str| {
        let patch = json!({"status": {"conditions": [{"type": "Ready", "status": status}]}});
        api.patch(&address(&namespace, &widget), &patch).map(drop)
    };
    let wait = |command: Command| {
        report(api, "False")?;
        let measurement = Measurement::start(&command)?;
        std::thread::sleep(Duration::from_secs(1));
        let began = Instant::now();
        testbed.bare(|api| report(api, "True"))?;
        measurement.finish().map(|cost| Cost { elapsed: began.elapsed(), ..cost })
    };
    let words = format!("wait widgets.example.com/one --for=condition=Ready -n {namespace}");
    let floor = || {
        // The server answers more slowly after a rest.
        std::thread::sleep(Duration::from_secs(1));
        testbed.bare(|api| report(api, "Unknown"))
    };
    race.run(goals, [&|| wait(testbed.kubesettle(&words)), &|| wait(testbed.kubectl(&words)), &floor])
}

/// `kubectl wait` takes minutes here, so kubectl only lists them.
fn wait_for_500(testbed: &Testbed, goals: &mut Goals, race: Race, replicas: usize) -> Result<()> {
    let namespace = testbed.namespace()?;
    let objects = deployments(500, replicas);
    let file = testbed.file(&objects)?;
    measure(&testbed.kubesettle(&format!("apply -f {file} -n {namespace}")))?;
    race.run(
        goals,
        [
            &|| measure(&testbed.kubesettle(&format!("wait -f {file} -n {namespace}"))),
            &|| measure(&testbed.kubectl(&format!("get deployments -o json -n {namespace}"))),
            &|| testbed.bare(|api| api.download(&collection(&namespace, &objects[0]))),
        ],
    )
}

fn configs_and_deployments() -> Vec<Value> {
    let config = |number| object("v1", "ConfigMap", &format!("config-{number}"), json!({"data": {"a": "b"}}));
    (0..250).map(config).chain(deployments(250, 0)).collect()
}

/// A write that changes nothing stores nothing, and so costs the server what a dry run does.
fn diff_500(testbed: &Testbed, goals: &mut Goals, race: Race) -> Result<()> {
    let objects = configs_and_deployments();
    let file = testbed.file(&objects)?;
    let [ours, floors] = [testbed.namespace()?, testbed.namespace()?];
    measure(&testbed.kubesettle(&format!("apply -f {file} -n {ours}")))?;
    write_all(testbed.cluster.api(), &floors, &objects)?;
    until_observed(testbed.cluster.api(), &floors)?;
    race.run(
        goals,
        [
            &|| measure(&testbed.kubesettle(&format!("diff -f {file} -n {ours}"))),
            &|| measure(&testbed.kubectl(&format!("diff --server-side -f {file} -n {ours}"))),
            &|| testbed.bare(|api| write_all(api, &floors, &objects)),
        ],
    )
}

/// One ConfigMap differs from run to run.
fn release_500(testbed: &Testbed, goals: &mut Goals, race: Race) -> Result<()> {
    let runs = Cell::new(0);
    let next_objects = || {
        runs.set(runs.get() + 1);
        let mut objects = configs_and_deployments();
        objects[0]["data"]["a"] = runs.get().to_string().into();
        objects
    };
    let [ours, kubectls, floors] = [testbed.namespace()?, testbed.namespace()?, testbed.namespace()?];
    let kubesettle = || {
        measure(&testbed.kubesettle(&format!("apply --release app -f {} -n {ours}", testbed.file(&next_objects())?)))
    };
    let kubectl = || {
        let file = testbed.file(&next_objects())?;
        let words = format!("apply --server-side --prune --applyset app -f {file} -n {kubectls}");
        measure(testbed.kubectl(&words).env("KUBECTL_APPLYSET", "true"))
    };
    let floor = || {
        let objects = next_objects();
        testbed.bare(|api| {
            for of_each_kind in [&objects[0], &objects[objects.len() - 1]] {
                api.download(&collection(&floors, of_each_kind))?;
            }
            api.apply(&address(&floors, &objects[0]), &objects[0])
        })
    };
    kubesettle()?;
    kubectl()?;
    write_all(testbed.cluster.api(), &floors, &next_objects())?;
    for namespace in [&kubectls, &floors] {
        until_observed(testbed.cluster.api(), namespace)?;
    }
    race.run(goals, [&kubesettle, &kubectl, &floor])
}

/// kubectl only writes them. The others also wait for the controller.
fn apply_500(testbed: &Testbed, goals: &mut Goals, race: Race, state: Objects) -> Result<()> {
    let is_unchanged = state == Objects::Unchanged;
    let objects = configs_and_deployments();
    let file = testbed.file(&objects)?;
    let lasting = testbed.namespace()?;
    let run_with = |apply: &dyn Fn(&str) -> Result<Cost>, tool: &str| {
        // Each tool keeps a namespace of its own, so that none has to take over another's fields.
        let namespace = if is_unchanged { format!("{lasting}-{tool}") } else { testbed.namespace()? };
        let api = testbed.cluster.api();
        if is_unchanged && api.create("/api/v1/namespaces", &json!({"metadata": {"name": namespace}})).is_ok() {
            apply(&namespace)?;
            until_observed(api, &namespace)?;
        }
        let cost = apply(&namespace)?;
        until_observed(api, &namespace).map(|()| cost)
    };
    race.run(
        goals,
        [
            &|| run_with(&|namespace| measure(&testbed.kubesettle(&format!("apply -f {file} -n {namespace}"))), "ours"),
            &|| {
                run_with(
                    &|namespace| measure(&testbed.kubectl(&format!("apply --server-side -f {file} -n {namespace}"))),
                    "kubectl",
                )
            },
            &|| {
                run_with(
                    &|namespace| {
                        testbed.bare(|api| {
                            write_all(api, namespace, &objects).and_then(|()| until_observed(api, namespace))
                        })
                    },
                    "floor",
                )
            },
        ],
    )
}
