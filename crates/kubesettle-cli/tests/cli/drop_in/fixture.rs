//! The objects that the command lines are about. Nothing about them changes while the lines run.

use serde_json::{Value, json};
use testkit::Stage::{Pull, Run, Stop};
use testkit::exit_code_annotation;

use crate::support::manifests::{
    Edit, condition, config, custom, finalized, job, object, pod, service, template, workload,
};
use crate::support::{Bench, name, until};

fn labelled(template: Value, app: &str) -> Value {
    template.with("metadata/labels/app", app)
}

fn named(kind: &str, name: &str, template: Value) -> Value {
    let workload = workload(kind, labelled(template, name)).with("spec/selector/matchLabels/app", name);
    labelled(workload, name).with("metadata/name", name)
}

pub fn shared() -> Bench<'static> {
    let bench = Bench::new();
    let up = || template("v1");
    let broken = || template("v1").held_at(Pull);
    let ended = |name: &str, code| {
        job(labelled(up(), name).scripted(Run.release()).scripted(exit_code_annotation(code)))
            .with("metadata/name", name)
    };
    let web = named("Deployment", "web", up()).with("spec/replicas", 2);
    let settings = config("settings", json!({"a.b": "c", "mode": "x=y", "none": ""}));
    let solo = pod("solo", labelled(up(), "solo")).with("metadata/labels/scene", &*bench.namespace);
    let (notes, note) = custom(&bench.group());
    let notes = notes.with("spec/names/shortNames", json!([format!("n{}", bench.namespace)]));
    let note = note.with("spec", json!({"size": 1, "ratio": 2500000.5, "on": true, "empty": []}));
    let old_note = note.clone().with("metadata/name", "stale");
    let healthy = [
        web.clone(),
        named("StatefulSet", "db", up()),
        named("StatefulSet", "plain", up()).with("spec/updateStrategy/type", "RollingUpdate"),
        named("StatefulSet", "manual", up()).with("spec/updateStrategy/type", "OnDelete"),
        named("DaemonSet", "agent", up()),
        named("Deployment", "idle", up()).with("spec/replicas", 0),
        ended("done", 0),
        solo.clone(),
        service("web"),
        settings.clone(),
        notes,
    ];
    bench.apply(&healthy.each_ref()).exits(0);

    let leaving = pod("leaving", labelled(up().held_at(Stop), "leaving"));
    let stuck = [("Deployment", "stuck"), ("StatefulSet", "stuck-db"), ("DaemonSet", "stuck-agent")]
        .map(|(kind, name)| named(kind, name, broken()));
    let others = [
        ended("broken", 1),
        note.clone(),
        old_note.clone(),
        leaving.clone(),
        named("Deployment", "draining", up().held_at(Stop)),
    ];
    stuck.iter().chain(&others).for_each(|object| bench.create(object));
    let conditions = [condition("Ready", "True", 1), condition("Synced", "False", 1)];
    bench.report(&note, json!({"conditions": conditions, "phase": "Up"}));
    bench.report(&old_note, json!({"conditions": conditions, "observedGeneration": 1, "phase": "Up"}));
    bench.patch(&old_note, json!({"spec": {"size": 2}}));
    for awaited in [
        "pod/leaving deploy/draining",
        "job/broken --for condition=Failed",
        "deploy/stuck sts/stuck-db --for jsonpath={.status.updatedReplicas}=1",
        "ds/stuck-agent --for jsonpath={.status.updatedNumberScheduled}=2",
    ] {
        bench.run(&format!("wait {awaited} --timeout 10m")).exits(0);
    }
    bench.delete(&leaving);
    bench.kubectl("set image deployment/draining app=v2");
    bench.run("wait deployment/draining").says("still running");

    bench.file("web.yaml", &web);
    bench.file("app.yaml", format!("{web}{}", service("web")));
    bench.file("newer.yaml", web.with("spec/template/spec/containers/0/image", "v2"));
    bench.file("parts/a.yaml", solo);
    bench.file("parts/more/b.yaml", settings);
    bench
}

/// A namespace with ConfigMaps `a`, `b`, `c` and `kept`, a Service and a Pod.
pub fn disposable() -> Bench<'static> {
    let bench = Bench::new();
    let map = |name: &str, tier: &str| config(name, json!({})).with("metadata/labels/tier", tier);
    let a = map("a", "front");
    let b = map("b", "front");
    let c = map("c", "back").with("metadata/labels/scene", &*bench.namespace);
    let kept = map("kept", "data").annotated("helm.sh/resource-policy", "keep");
    let held = finalized(object("v1", "Secret", "held", json!({})));
    [&a, &b, &c, &kept, &held, &service("a"), &pod("solo", template("v1"))]
        .into_iter()
        .for_each(|manifest| bench.create(manifest));
    until("the namespace is complete", || bench.exists(&config("kube-root-ca.crt", json!({}))));
    bench.manifest(&[&a, &service("a"), &c]);
    bench.file("parts/a.yaml", a);
    bench.file("parts/more/b.yaml", b);
    bench.file("gone.yaml", map("gone", "none"));
    bench
}

pub fn what_is_left(bench: &Bench<'_>) -> Vec<String> {
    let objects = ["ConfigMap", "Service"].into_iter().flat_map(|kind| bench.list("v1", kind));
    objects.map(|object| name(&object).to_owned()).collect()
}
