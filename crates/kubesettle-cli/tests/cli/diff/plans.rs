//! `run --dry-run`.

use serde_json::{Value, json};

use super::{JsonDiff, NONE, quick_job, text, web, with_container};
use crate::releases::{config_maps, empty_config, parse, settings};
use crate::support::Bench;
use crate::support::manifests::{Edit, custom, plan};

fn dry_run(bench: &Bench<'_>, code: i32) -> JsonDiff {
    JsonDiff(parse(&bench.run("run plan.yaml --dry-run -o json").exits(code).stdout))
}

/// Each change, as in `all/web: update web`.
fn by_step(diff: &JsonDiff) -> Vec<String> {
    let steps = diff.objects().iter().filter(|object| object["changed"] == true).map(|object| text(&object["step"]));
    steps.zip(diff.changes()).map(|(step, change)| format!("{step}: {change}")).collect()
}

fn write_plan(bench: &Bench<'_>, files: &[(&str, Value)], steps: Value) {
    for (name, object) in files {
        bench.file(name, object);
    }
    bench.file("plan.yaml", plan("shop", steps));
}

#[test]
fn each_step_is_shown_on_top_of_the_earlier_ones_and_a_finished_plan_has_no_changes() {
    let bench = Bench::new();
    bench.create(&empty_config("legacy"));
    bench.create(&empty_config("marked").annotated("helm.sh/resource-policy", "keep"));
    let reader = with_container(web("v1", 0), "envFrom", json!([{"configMapRef": {"name": "settings"}}]));
    let steps = json!([
        {"name": "settings", "apply": ["settings.yaml"], "release": "settings"},
        {"name": "migrate", "apply": ["job.yaml"]},
        {"name": "web", "apply": ["web.yaml"]},
        {"name": "grow", "scale": {"object": "deployment/web", "replicas": 2}},
        {"name": "tidy", "delete": ["configmap/legacy", "configmap/marked"]},
    ]);
    write_plan(
        &bench,
        &[("settings.yaml", settings("1")), ("job.yaml", quick_job("v1")), ("web.yaml", reader.clone())],
        steps,
    );
    let diff = dry_run(&bench, 0);
    assert_eq!(
        by_step(&diff),
        [
            "all/settings: create settings",
            "all/migrate: create migrate",
            "all/web: create web",
            "all/grow: update web",
            "all/tidy: delete legacy",
        ]
    );
    assert_eq!(diff.fields(&reader), ["spec.replicas: 0 -> 2"]);
    assert_eq!((diff.lines("risk"), &diff.0["digest"]), (Vec::new(), &Value::Null));
    assert!(
        diff.lines("effect")
            .contains(&"configmap/marked is kept: it is marked helm.sh/resource-policy: keep (step all/tidy)"),
        "{diff:?}"
    );
    assert_eq!(config_maps(&bench), ["legacy", "marked"]);
    assert!(bench.list("coordination.k8s.io/v1", "Lease").is_empty());

    bench.run("run plan.yaml").exits(0);
    bench.delete(&quick_job("v1"));
    assert_eq!(dry_run(&bench, 0).changes(), NONE);
    bench.file("settings.yaml", settings("2"));
    assert_eq!(by_step(&dry_run(&bench, 0)), ["all/settings: update settings"]);
}

#[test]
fn pods_are_counted_from_step_to_step_and_what_cannot_be_scaled_is_refused() {
    let bench = Bench::new();
    let next = web("v2", 0).with("metadata/name", "next");
    bench.create(&web("v1", 2));
    let swap =
        |new: &str| json!({"name": "swap", "swap": {"old": "deployment/web", "new": new, "strategy": "rolling"}});
    let steps = json!([
        {"name": "next", "apply": ["next.yaml"]},
        swap("deployment/next"),
        {"name": "tidy", "delete": ["deployment/web"]},
        {"name": "update", "apply": ["update.yaml"]},
    ]);
    let update = with_container(next.clone(), "image", json!("v3")).with("spec/replicas", 2);
    write_plan(&bench, &[("next.yaml", next), ("update.yaml", update)], steps);
    assert_eq!(
        dry_run(&bench, 0).lines("effect"),
        [
            "deployment.apps/web: 2 pods are stopped, which leaves 0 (step all/swap)",
            "deployment.apps/next: 2 pods are started (step all/swap)",
            "deployment.apps/web is deleted (step all/tidy)",
            "deployment.apps/next: 2 pods are replaced (step all/update)",
        ]
    );

    write_plan(&bench, &[], json!([swap("deployment/misspelt")]));
    assert_eq!(by_step(&dry_run(&bench, 1)), ["all/swap: refuse misspelt"]);
    bench.run("run plan.yaml --dry-run --state-namespace absent").exits(1).error_has("namespace absent does not exist");
}

#[test]
fn a_kind_that_an_earlier_step_brings_is_not_waited_for_and_an_invalid_object_is_refused() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    let files = [("crd.yaml", notes), ("note.yaml", note), ("web.yaml", web("v1", 0).with("spec/replicas", -1))];
    let steps = json!([
        {"name": "crd", "apply": ["crd.yaml"]},
        {"name": "note", "apply": ["note.yaml"], "release": "notes"},
        {"name": "web", "apply": ["web.yaml"]},
    ]);
    write_plan(&bench, &files, steps);
    assert_eq!(by_step(&dry_run(&bench, 1))[1..], ["all/note: create one", "all/web: refuse web"]);
}
