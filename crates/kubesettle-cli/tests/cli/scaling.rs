//! `scale` and `swap`.

use rustix::process::Signal;
use serde_json::{Value, json};
use testkit::Stage::{Start, Stop};

use crate::support::manifests::{Edit, crashing, custom, deployment, object, pod, template, workload};
use crate::support::{Bench, until};

const WARMING_UP: &str = "not yet ready to handle request";

/// A workload whose name is also the label of its pods.
fn fleet(kind: &str, name: &str, replicas: u32, template: Value) -> Value {
    let fleet = workload(kind, template.with("metadata/labels/app", name))
        .with("metadata/name", name)
        .with("spec/replicas", replicas);
    if kind == "ReplicationController" { fleet } else { fleet.with("spec/selector/matchLabels/app", name) }
}

impl Bench<'_> {
    fn replicas(&self, workloads: &[&Value]) -> Vec<u64> {
        workloads.iter().map(|workload| self.live(workload)["spec"]["replicas"].as_u64().unwrap()).collect()
    }
}

#[test]
fn a_scale_waits_for_the_pods_that_come_and_those_that_go() {
    let bench = Bench::new();
    let web = deployment(template("v1").held_at(Start).held_at(Stop)).with("spec/replicas", 0);
    bench.apply(&[&web]).exits(0);
    let mut up = bench.run("scale deploy web --replicas 1 --current-replicas 0");
    up.says("container app is not ready");
    bench.release(Start);
    up.exits(0).results(&["deployment.apps/web scaled, ready"]);
    let mut down = bench.run("scale deployment/web --replicas 0 --record run.jsonl");
    down.says("still running");
    bench.release(Stop);
    down.exits(0);
    assert_eq!(bench.pods(), [""; 0]);
    bench.run("replay run.jsonl").exits(0).results(&["deployment.apps/web scaled, ready"]);
    // An apply wins back the replicas that it has set itself.
    bench.apply(&[&web.with("spec/replicas", 1).with("spec/template", template("v2"))]).exits(0);
}

#[test]
fn a_scale_that_is_not_or_no_longer_what_was_asked_for_fails() {
    let bench = Bench::new();
    let web = deployment(template("v1").held_at(Start)).with("spec/replicas", 0);
    bench.apply(&[&web, &workload("DaemonSet", template("v1").with("spec/nodeSelector/none", "x"))]).exits(0);
    for (arguments, fault) in [
        ("deployment/web --current-replicas 2", "expected replicas to be 2, but it has 0"),
        ("deployment/web --resource-version 1", "expected resource version 1, but it is at"),
        ("deployment/absent", "it does not exist"),
        ("daemonset/web", "its kind has no scale subresource"),
    ] {
        bench.run(&format!("scale {arguments} --replicas 3")).exits(1).error_has(fault);
    }
    let version = bench.live(&web)["metadata"]["resourceVersion"].clone();
    let mut run =
        bench.run(&format!("scale deployment/web --replicas 1 --resource-version {}", version.as_str().unwrap()));
    run.says("container app is not ready");
    bench.patch(&web, json!({"spec": {"replicas": 2}}));
    run.exits(1).error_has("someone else has scaled it to 2");
}

#[test]
fn a_custom_resource_is_scaled_until_its_controller_and_its_pods_agree() {
    let bench = Bench::new();
    let (definition, note) = custom(&bench.group());
    let paths = json!({"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size", "labelSelectorPath": ".status.pods"});
    let definition = definition.with("spec/versions/0/subresources/scale", paths);
    bench.apply_with("--for create", &[&definition]).exits(0);
    until("it is served", || {
        bench.api.create(&bench.collection(note["apiVersion"].as_str().unwrap(), "Note"), &note).is_ok()
    });
    bench.create(&pod("first", template("v1")));
    let ready = |generation: u32| json!([{"type": "Ready", "status": "True", "observedGeneration": generation}]);
    bench.report(&note, json!({"size": 1, "pods": "app=web", "conditions": ready(1)}));

    let mut run = bench.run(&format!("scale notes.{}/one --replicas 2", bench.group()));
    run.says("its controller reports 1 of 2 replicas");
    bench.report(&note, json!({"size": 2, "conditions": ready(2)}));
    run.says("1 of 2 pods ready");
    bench.create(&pod("second", template("v1")));
    run.says("2 of 2 replicas ready").exits(0);
}

#[test]
fn every_step_of_a_swap_is_retried_while_admission_warms_up() {
    for (strategy, steps) in [
        ("recreate", &[("old", 0), ("new", 2)][..]),
        ("rolling --max-surge 1 --max-unavailable 0", &[("new", 1), ("old", 1), ("new", 2), ("old", 0)]),
    ] {
        let bench = Bench::new();
        let [old, new] = [("old", 2, "v1"), ("new", 0, "v2")]
            .map(|(name, replicas, image)| fleet("ReplicationController", name, replicas, template(image)));
        bench.apply(&[&old, &new]).exits(0);
        // Admission lets through only the writes that have been added to an annotation of the namespace.
        let namespace = object("v1", "Namespace", &bench.namespace, json!({}));
        let mut writes = String::new();
        let mut allow = |write: &str| {
            writes += write;
            bench.patch(&namespace, json!({}).annotated("allowed", &writes));
        };
        let write = "request.?subResource.hasValue() ? string(object.spec.?replicas.orValue(0)) : '!'";
        let rule =
            format!("namespaceObject.metadata.?annotations.allowed.orValue('').contains(request.name + ({write}))");
        let binding = bench.admit_only(&rule, &old, WARMING_UP);

        let mut run = bench.run(&format!("swap rc/old rc/new --strategy {strategy}"));
        run.says(WARMING_UP);
        assert_eq!(bench.replicas(&[&old, &new]), [2, 0]);
        allow("old!");
        for (name, replicas) in steps {
            run.says(&format!("replicationcontroller/{name}: scaling from")).says(WARMING_UP);
            assert!(
                bench.live(&old)["metadata"]["annotations"]["kubesettle/swap"]
                    .as_str()
                    .unwrap()
                    .contains(r#""total":2"#)
            );
            allow(&format!("{name}{replicas}"));
        }
        run.exits(0).results(&["replicationcontroller/old scaled, ready", "replicationcontroller/new scaled, ready"]);
        assert_eq!(bench.pods(), ["v2", "v2"]);
        bench.delete(&binding);
    }
}

#[test]
fn a_scale_that_is_never_admitted_gives_up_with_the_last_error() {
    let bench = Bench::new();
    let web = deployment(template("v1"));
    bench.apply(&[&web]).exits(0);
    let binding = bench.admit_only("false", &web, WARMING_UP);
    let mut run = bench.run("scale deployment/web --replicas 2");
    run.says(WARMING_UP)
        .signal(Signal::INT)
        .exits(130)
        .error_has("the scaling has not been accepted; the last error was")
        .error_has(WARMING_UP);
    bench.delete(&binding);
}

#[test]
fn a_recreate_that_is_killed_while_the_old_pods_stop_ends_with_permission_total() {
    let bench = Bench::new();
    let old = fleet("Deployment", "old", 2, template("v1").held_at(Stop));
    let new = fleet("StatefulSet", "new", 0, template("v2"));
    bench.apply(&[&old, &new]).exits(0);
    let swap = "swap deployment/old statefulset/new --strategy recreate";
    bench.run(swap).says("stopping").signal(Signal::KILL);
    let mut again = bench.run(swap);
    again.says("resuming an unfinished swap of 2 replicas");
    assert_eq!(bench.replicas(&[&old, &new]), [0, 0]);
    until("both are stopping", || bench.pods() == ["v1 stopping"; 2]);
    bench.release(Stop);
    again.exits(0);
    assert_eq!(bench.pods(), ["v2", "v2"]);
    bench
        .run(swap)
        .exits(0)
        .results(&["deployment.apps/old unchanged, ready", "statefulset.apps/new unchanged, ready"]);
}

#[test]
fn the_old_workload_is_restored_when_the_new_one_fails_unless_that_is_not_wanted() {
    let bench = Bench::new();
    let old = fleet("Deployment", "old", 2, template("v1"));
    let new = fleet("Deployment", "new", 0, crashing("no config"));
    bench.apply(&[&old, &new]).exits(0);
    let swap = "swap deployment/old deployment/new --strategy recreate --patience 1s";
    let restored = "deployment.apps/old was restored to 2 replicas";
    bench.run(&format!("{swap} --record run.jsonl")).exits(1).error_has(restored).error_has("| no config");
    assert_eq!(bench.pods(), ["v1", "v1"]);
    bench.run("replay run.jsonl").exits(1).error_has(restored);
    bench.run(&format!("{swap} --no-restore")).exits(1).error_has("the swap is unfinished");
    assert_eq!(bench.replicas(&[&old, &new]), [0, 2]);

    let mut run = bench.run("swap deployment/old deployment/new --strategy recreate --no-fail-fast");
    run.says("resuming an unfinished swap");
    bench.delete(&new);
    run.exits(1).error_has(restored);
}

#[test]
fn a_swap_must_be_forced_past_an_autoscaler_or_a_loss_of_volumes() {
    let bench = Bench::new();
    let pvc = json!({"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    let store = fleet("StatefulSet", "store", 0, template("v1")).with("spec/volumeClaimTemplates", json!([pvc]));
    let store = store.with("spec/persistentVolumeClaimRetentionPolicy/whenScaled", "Delete");
    let old = fleet("Deployment", "old", 1, template("v1"));
    let new = fleet("Deployment", "new", 0, template("v2"));
    bench.apply(&[&old, &new, &store]).exits(0);
    bench
        .run("swap deployment/old statefulset/store --strategy rolling")
        .exits(1)
        .error_has("would delete its volumes");

    let spec =
        json!({"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "old"}, "maxReplicas": 3});
    bench.create(&object("autoscaling/v2", "HorizontalPodAutoscaler", "elastic", json!({"spec": spec})));
    let swap = "swap deployment/old deployment/new --strategy rolling";
    bench.run(swap).exits(1).error_has("deployment.apps/old is managed by the autoscaler elastic");
    assert!(bench.live(&old)["metadata"]["annotations"]["kubesettle/swap"].is_null());
    bench.run(&format!("{swap} --max-surge 0 --max-unavailable 0%")).exits(2).error_has("cannot both be 0");
    bench.run("swap deployment/old deploy/old --strategy recreate").exits(2).error_has("these are the same");
    bench.run(&format!("{swap} --force")).exits(0);
    assert_eq!(bench.pods(), ["v2"]);

    bench.create(&fleet("Deployment", "large", 2, template("v3")));
    bench.run("swap deploy/new deploy/large --strategy rolling").exits(1).error_has("has more replicas than the 1 of");
}
