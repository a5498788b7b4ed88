//! A custom resource is judged by the conditions that most controllers use.

use super::freshness::{after_grace, predates_our_write, predates_the_spec, staleness, unless_stale};
use super::{Context, Related, Reliance, Rule, Verdict};
use crate::api::object::Object;
use crate::api::resource::{DAEMON_SETS, DEFINITIONS, DEPLOYMENTS, JOBS, PODS, REPLICA_SETS, Resource, STATEFUL_SETS};
use crate::tracker::interest::Filter;
use crate::views::extension::status_columns;
use crate::views::{Condition, Vintage};
use crate::{Basis, WarningName};

/// The conditions that say whether it is ready. The first that it has counts.
const READINESS: [&str; 2] = ["Ready", "Available"];

pub const RULE: Rule = Rule {
    related,
    release: |_| Some(&["spec"]),
    relies_on: |object| (vintage_of_readiness(object).0.is_none()).then_some(Reliance::AnyWorkload),
    // Nothing says which labels an operator gives to what it creates.
    offspring: |_| {
        [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, JOBS, REPLICA_SETS, PODS].map(|it| (it, Filter::all())).into()
    },
    ..Rule::new(|cx| {
        let verdict = judge(cx);
        if verdict.basis == Basis::Assumed { verdict } else { Verdict { basis: Basis::Convention, ..verdict } }
    })
};

fn readiness(object: &Object) -> Option<Condition<'_>> {
    READINESS.into_iter().find_map(|name| Condition::find(object.status(), name))
}

fn vintage_of_readiness(object: &Object) -> Vintage {
    readiness(object).map_or(Vintage(None), |ready| Vintage::of(object.status()).within(ready.0))
}

fn related(resource: &Resource, object: &Object, _pinned: &Object) -> Related {
    let definition = || (DEFINITIONS, Filter::Name(resource.definition_name()));
    Condition::find(object.status(), "Ready").is_none().then(definition).into_iter().collect()
}

fn judge(cx: &Context<'_>) -> Verdict {
    let status = cx.object().status();
    let overall = Vintage::of(status);
    let current = |name| Condition::find_true(status, name).filter(|it| staleness(overall.within(it.0), cx).is_none());
    if let Some(stalled) = current("Stalled") {
        // One that may be about the spec before says nothing of the spec that was written to mend it.
        let is_dated = overall.within(stalled.0).0.is_some();
        let may_be_old = !is_dated && predates_our_write(stalled, cx);
        return if may_be_old { Verdict::progressing(stalled.describe()) } else { Verdict::failed(stalled.describe()) };
    }
    if let Some(reconciling) = current("Reconciling") {
        return Verdict::progressing(reconciling.describe());
    }
    let definition = cx.related(&DEFINITIONS).and_then(|all| all.get(None, &cx.resource.definition_name()));
    let columns: Vec<_> = definition.iter().flat_map(|it| status_columns(&it.object, &cx.resource.version)).collect();
    let promises = |name: &str| columns.iter().any(|path| path.replace('\'', "\"").contains(&format!("\"{name}\"")));
    let awaited = READINESS.into_iter().find(|name| promises(name) || Condition::find(status, name).is_some());
    match awaited.map(|name| (name, Condition::find(status, name))) {
        Some((name, Some(ready))) if ready.is_true() => {
            let pass = Verdict::ready(format!("condition {name} is True"));
            // Each of the two can trail the other.
            unless_stale(pass, Vintage([overall, overall.within(ready.0)].iter().filter_map(|it| it.0).min()), cx)
        }
        Some((_, Some(unready))) => Verdict::progressing(unready.describe()),
        Some((name, None)) => Verdict::progressing(format!("no controller has reported its {name} condition yet")),
        None => without_readiness(!columns.is_empty(), cx),
    }
}

fn without_readiness(expects_status: bool, cx: &Context<'_>) -> Verdict {
    let status = cx.object().status();
    if let Some(staleness) = staleness(Vintage::of(status), cx) {
        return Verdict::progressing(format!("its status is {staleness}"));
    }
    let has_status = status.as_object().is_some_and(|fields| !fields.is_empty());
    if !has_status && expects_status {
        return Verdict::progressing("it has no status yet, and its CRD shows that one will come");
    }
    let seen = match has_status {
        true if predates_the_spec(cx) => "its status has not changed since its spec did",
        true => "its status has no Ready condition",
        false => "it has no status",
    };
    let doubt = format!(
        "{seen}, so only its existence was checked; the annotation kubesettle/wait-for can give it a condition"
    );
    let pass = Verdict::unjudged("it exists").warn(WarningName::Unknown, doubt);
    after_grace(Verdict::progressing(format!("{seen}; giving its controller a moment")), pass, cx)
}

#[cfg(test)]
mod tests {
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
        let at =
            |generation: Value, conditions: Value| json!({"observedGeneration": generation, "conditions": conditions});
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
        defined(json!({}), ".status.url")
            .gives("progressing: it has no status yet, and its CRD shows that one will come");
        defined(json!({"url": "x"}), ".status.url").gives("unknown: it exists [unknown]");
        defined(Value::Null, ".spec.size").gives("unknown: it exists [unknown]");
    }

    #[test]
    fn otherwise_it_gets_five_seconds_from_when_the_workloads_have_settled() {
        let waiting = "progressing: it has no status; giving its controller a moment";
        let operator = || Backend {
            settled_at: Some(Moment(Duration::from_secs(30))),
            ..backend(DEPLOYMENTS, Verdict::ready(""))
        };
        scene(widget(Value::Null)).after(4).gives(waiting);
        scene(widget(Value::Null)).backend(false).after(99).gives(waiting);
        scene(widget(Value::Null)).relying_on(operator()).after(34).gives(waiting);
        scene(widget(Value::Null)).relying_on(operator()).after(35).gives("unknown: it exists [unknown]");
    }
}
