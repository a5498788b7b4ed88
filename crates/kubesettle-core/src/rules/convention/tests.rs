use std::time::Duration;

use serde_json::{Value, json};

use crate::api::resource::{DEFINITIONS, DEPLOYMENTS};
use crate::fixtures::{Edit, Scene, ago, backend, false_condition, kind, object, true_condition};
use crate::rules::{Backend, Verdict};
use crate::time::Moment;

fn widget(status: Value) -> Value {
    object("one", json!({"spec": {"size": 2}, "status": status})).set("/metadata/generation", 2)
}

fn scene(live: Value) -> Scene {
    Scene::of(kind("example.com", "Widget"), live)
}

#[test]
fn table() {
    let ready = || true_condition("Ready", "Fine");
    let at = |generation: Value, conditions: Value| json!({"observedGeneration": generation, "conditions": conditions});
    let (passes, stale) = (
        "ready: condition Ready is True",
        "progressing: condition Ready is True, but only for generation 1, and the object is at 2",
    );
    for (status, expected) in [
        (at(json!(2), json!([ready()])), passes),
        (at(json!(1), json!([ready()])), stale),
        (at(json!("1"), json!([ready()])), stale),
        (at(json!("7f9c"), json!([ready()])), passes),
        (at(json!(2), json!([ready().set("/observedGeneration", 1)])), stale),
        (at(json!(1), json!([ready().set("/observedGeneration", 2)])), stale),
        (at(json!(2), json!([false_condition("Ready", "Why")])), "progressing: condition Ready is False: Why"),
        (at(json!(2), json!([true_condition("Available", "")])), "ready: condition Available is True"),
        (
            at(json!(2), json!([ready(), true_condition("Reconciling", "")])),
            "progressing: condition Reconciling is True",
        ),
        (at(json!(2), json!([true_condition("Stalled", "Bad")])), "failed: condition Stalled is True: Bad"),
        (
            at(json!(1), json!([true_condition("Stalled", "Bad")])),
            "progressing: its status is for generation 1, and the object is at 2",
        ),
        (json!({"observedGeneration": -1}), "progressing: its status is for generation -1, and the object is at 2"),
        (json!({"url": "x"}), "unknown: it exists [unknown]"),
    ] {
        scene(widget(status)).after(5).gives(expected);
    }
}

#[test]
fn an_undated_status_from_before_our_write_is_no_evidence() {
    let updated = |condition: Value| {
        let live = widget(json!({"conditions": [condition]}));
        scene(live.clone()).before(live.set("/metadata/generation", 1))
    };
    assert!(!updated(true_condition("Ready", "")).after(4).verdict().settled);
    updated(true_condition("Ready", "")).after(5).gives("ready: condition Ready is True [undated]");
    updated(true_condition("Ready", "")).pinned(widget(json!({}))).gives("ready: condition Ready is True");
    updated(true_condition("Stalled", "")).after(99).gives("progressing: condition Stalled is True");
}

#[test]
fn the_record_of_writes_shows_a_status_that_someone_elses_change_has_overtaken() {
    let written = |status: Value, spec_age: i64, subresource: &str| {
        let entry = |part: &str, age| json!({"fieldsV1": {part: {}}, "time": ago(age)});
        let entries = json!([entry("f:spec", spec_age), entry("f:status", 50).set("/subresource", subresource)]);
        let live = widget(status).set("/metadata/managedFields", entries);
        scene(live.clone()).before(live)
    };
    let undated = || json!({"conditions": [true_condition("Ready", "")]});
    written(undated(), 60, "status").gives("ready: condition Ready is True");
    written(undated(), 40, "status").gives("ready: condition Ready is True [undated]");
    assert_eq!(written(undated(), 2, "status").verdict().wake.map(|wake| wake.0.as_secs()), Some(3));

    // With no status subresource, the write of the status has itself moved the generation.
    let at = |generation: u32| undated().set("/observedGeneration", generation);
    let passes =
        [(1, ""), (0, ""), (1, "status")].map(|(observed, it)| written(at(observed), 60, it).verdict().settled);
    assert_eq!(passes, [true, false, false]);
}

#[test]
fn a_status_is_awaited_if_the_definition_shows_it() {
    let defined = |status: Value, column: &str| {
        let versions = json!([{"name": "v1", "additionalPrinterColumns": [{"jsonPath": column}]}]);
        let definition = json!({"metadata": {"name": "things.example.com"}, "spec": {"versions": versions}});
        scene(widget(status)).with(DEFINITIONS, [definition]).after(500)
    };
    let ready = ".status.conditions[?(@.type=='Ready')].status";
    let unreported = "progressing: no controller has reported its Ready condition yet";
    defined(Value::Null, ready).gives(unreported);
    defined(json!({"conditions": [true_condition("Available", "")]}), ready).gives(unreported);
    defined(json!({}), ".status.url").gives("progressing: it has no status yet, and its CRD shows that one will come");
    defined(json!({"url": "x"}), ".status.url").gives("unknown: it exists [unknown]");
    defined(Value::Null, ".spec.size").gives("unknown: it exists [unknown]");
}

#[test]
fn otherwise_it_gets_five_seconds_from_when_the_workloads_have_settled() {
    let waiting = "progressing: it has no status; giving its controller a moment";
    let operator =
        || Backend { settled_at: Some(Moment(Duration::from_secs(30))), ..backend(DEPLOYMENTS, Verdict::ready("")) };
    scene(widget(Value::Null)).after(4).gives(waiting);
    scene(widget(Value::Null)).backend(false).after(99).gives(waiting);
    scene(widget(Value::Null)).relying_on(operator()).after(34).gives(waiting);
    scene(widget(Value::Null)).relying_on(operator()).after(35).gives("unknown: it exists [unknown]");
}
