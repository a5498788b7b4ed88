use std::collections::BTreeSet;

use super::{Body, Entry, Rules, WrittenRule, catalogue};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, Resource, group_of};
use crate::rules::{Rule, Verdict};
use crate::tests::fixtures::{Edit, RuleTest, false_condition, kind, object, true_condition};
use crate::{Basis, Criteria};

fn resource_of(object: &Json) -> Resource {
    let [group, name] = [group_of(object["apiVersion"].as_str().unwrap()), object["kind"].as_str().unwrap()];
    Resource { group: group.to_owned().into(), kind: name.to_owned().into(), ..kind("", "") }
}

/// The verdict well after any grace period.
fn verdict_on(object: &Json) -> Verdict {
    RuleTest::of(resource_of(object), object.clone()).after(60).verdict()
}

fn verdict_without_catalogue(object: &Json) -> Verdict {
    let criteria = Criteria { use_catalogue: false, ..Criteria::default() };
    RuleTest::of(resource_of(object), object.clone()).with_criteria(criteria).after(60).verdict()
}

/// All that is wrong with a file of the catalogue and its test objects.
fn errors(file: &catalogue::File) -> Vec<String> {
    let path = format!("{}/catalogue/tests/{}.yaml", env!("CARGO_MANIFEST_DIR"), file.name);
    let objects: Vec<Json> = serde_saphyr::from_multiple(&std::fs::read_to_string(&path).expect(&path)).expect(&path);
    let mut errors = Vec::new();
    if !file.text.starts_with("# Source: ") {
        errors.push("it names no source".to_owned());
    }
    for object in &objects {
        let name = object["metadata"]["name"].as_str().unwrap();
        let verdict = verdict_on(object);
        if !name.starts_with(&format!("{}-", verdict.state)) {
            errors.push(format!("{} {name} is {}: {}", object["kind"], verdict.state, verdict.message));
        }
        let replayed = RuleTest::of(resource_of(object), object.clone()).after(60).recorded().verdict();
        if (replayed.state, replayed.is_dated) != (verdict.state, verdict.is_dated) {
            errors.push(format!("{} {name} is replayed as {}: {}", object["kind"], replayed.state, replayed.message));
        }
    }
    for source in file.parse().expect(file.name) {
        let mut report = |what: &str| errors.push(format!("the rule for {:?} {what}", source.kinds));
        if let Err(error) = source.clone().compile() {
            report(&format!("does not compile: {}", error.message));
        }
        if source.group != file.name.replace('_', "*") {
            report("is for another group");
        }
        let is_its_own =
            |object: &&Json| catalogue::find(&resource_of(object)).is_some_and(|rule| rule.source == source);
        let verdicts: Vec<_> = objects
            .iter()
            .filter(is_its_own)
            .map(|object| (verdict_on(object), verdict_without_catalogue(object)))
            .collect();
        if verdicts.iter().all(|(with, without)| with.state == without.state) {
            report("has no test object that the conventions would judge otherwise");
        }
        if verdicts.iter().all(|(verdict, _)| !verdict.settled) {
            report("has no test object that passes");
        }
        let Body::Expressions(expressions) = &source.body else { panic!("{}", file.name) };
        if expressions.dated.is_some() && !verdicts.iter().any(|(verdict, _)| verdict.settled && verdict.is_dated) {
            report("has no test object that passes as dated");
        }
        let tests = [
            ("suspended", &expressions.suspended),
            ("inProgress", &expressions.in_progress),
            ("failed", &expressions.failed),
            ("current", &expressions.current),
            ("unknown", &expressions.unknown),
        ];
        for (key, _) in tests.into_iter().filter(|(_, test)| test.is_some()) {
            let has_decided = |(verdict, _): &(Verdict, _)| {
                verdict.grounds.as_ref().unwrap().rule.ends_with(&format!(": {key} is true"))
            };
            if !verdicts.iter().any(has_decided) {
                report(&format!("has no test object for which {key} is true"));
            }
        }
    }
    errors.into_iter().map(|error| format!("{}.yaml: {error}", file.name)).collect()
}

#[test]
fn each_rule_of_the_catalogue_is_needed_and_judges_its_test_objects_as_they_are_named() {
    let errors: Vec<_> = catalogue::files().iter().flat_map(errors).collect();
    assert!(errors.is_empty() && catalogue::files().len() > 50, "{}", errors.join("\n"));
}

#[test]
fn the_catalogue_has_one_rule_for_a_kind_and_none_for_a_kind_with_a_built_in_rule() {
    let mut seen = BTreeSet::new();
    for source in catalogue::files().iter().flat_map(|file| file.parse().unwrap()) {
        for name in if source.kinds.is_empty() { vec![String::new()] } else { source.kinds } {
            let resource = Resource { group: source.group.clone().into(), kind: name.into(), ..kind("", "") };
            assert!(Rule::is_by_convention(&resource) && seen.insert(resource.clone()), "{resource:?}");
        }
    }
}

fn cel(entry: Json) -> WrittenRule {
    let entry = if entry["group"].is_null() { entry.set("/group", "example.com") } else { entry };
    serde_json::from_value::<Entry>((&entry).into())
        .unwrap()
        .to_source("rules.yaml:1".into())
        .unwrap()
        .compile()
        .unwrap()
}

fn with(rules: impl IntoIterator<Item = WrittenRule>) -> Criteria {
    Criteria { rules: Rules::new(rules), ..Criteria::default() }
}

fn widget(status: Json) -> Json {
    object("one", json!({"spec": {}, "status": status})).set("/metadata/generation", 2)
}

fn scene(rule: WrittenRule, live: Json) -> RuleTest {
    RuleTest::of(kind("example.com", "Widget"), live).with_criteria(with([rule]))
}

fn phases() -> WrittenRule {
    cel(json!({
        "suspended": "spec.?hold.orValue(false)",
        "inProgress": "status.?busy.orValue(false)",
        "failed": "status.phase == 'Dead'",
        "current": "status.phase == 'Up'",
        "unknown": "status.phase == 'Odd'",
        "message": "status.why",
    }))
}

#[test]
fn the_first_expression_that_is_true_decides() {
    for (status, expected) in [
        (json!({"phase": "Up"}), "ready: status.phase is Up"),
        (json!({"phase": "Dead", "why": "no disk"}), "failed: status.phase is Dead: no disk"),
        (json!({"phase": "Dead", "busy": true}), "progressing: status.busy is true"),
        (json!({"phase": "New", "message": "queued"}), "progressing: status.phase is New: queued"),
        (json!({"phase": "Odd"}), "unknown: it exists [unknown]"),
        (json!({"url": "x"}), "progressing: its rule's failed cannot be evaluated yet (no such key: phase)"),
        (Json::Null, "progressing: it has no status yet (its rule's inProgress: no such key: status)"),
    ] {
        scene(phases(), widget(status)).after(5).gives(expected);
    }
}

#[test]
fn nothing_counts_that_is_about_another_generation() {
    for (phase, observed) in [("Up", 1), ("Dead", 1), ("Up", 3)] {
        let expected = format!(
            "progressing: its status is for generation {observed}, and the object is at 2; status.phase is {phase}"
        );
        scene(phases(), widget(json!({"phase": phase, "observedGeneration": observed}))).gives(&expected);
    }
    let by_conditions = || {
        let has = |status| format!("status.conditions.filter(e, e.type == 'Ready').all(e, e.status == '{status}')");
        cel(json!({"failed": has("False"), "current": has("True")}))
    };
    let at = |generation: u32, ready: Json| {
        let other = true_condition("Initialized", "").set("/observedGeneration", 1);
        scene(by_conditions(), widget(json!({"conditions": [ready.set("/observedGeneration", generation), other]})))
    };
    let stale = "but only for generation 1, and the object is at 2";
    at(2, true_condition("Synced", "")).gives("progressing: no controller has reported its Ready condition yet");
    for current in ["status.conditions.all(c, c.status == 'True')", "status.phase == 'Up'"] {
        let status = json!({"phase": "Up", "conditions": [true_condition("Ready", "").set("/observedGeneration", 1)]});
        assert!(scene(cel(json!({"current": current})), widget(status)).after(99).verdict().message.ends_with(stale));
    }
    at(2, true_condition("Ready", "")).gives("ready: condition Ready is True");
    at(1, true_condition("Ready", "")).gives(&format!("progressing: condition Ready is True, {stale}"));
    at(2, false_condition("Ready", "Why")).gives("failed: condition Ready is False: Why");
    at(1, false_condition("Ready", "Why")).gives(&format!("progressing: condition Ready is False: Why, {stale}"));
}

#[test]
fn an_absent_condition_neither_passes_nor_fails_and_holds_only_if_it_is_to_come() {
    let all = |name, status| format!("status.conditions.filter(c, c.type == '{name}').all(c, c.status == '{status}')");
    let live = || widget(json!({"conditions": [true_condition("Ready", "")]}));
    let unreported = "progressing: no controller has reported its Synced condition yet";
    for (key, test, expected) in [
        ("current", all("Synced", "True"), unreported),
        ("failed", all("Synced", "False"), unreported),
        ("inProgress", all("Synced", "Unknown"), unreported),
        ("failed", all("Stalled", "True"), "ready: condition Ready is True"),
        ("inProgress", all("Issuing", "True"), "ready: condition Ready is True"),
    ] {
        let rule = json!({"current": all("Ready", "True")}).set(&format!("/{key}"), test);
        scene(cel(rule), live()).gives(expected);
    }
}

#[test]
fn a_verdict_is_dated_if_its_rule_says_so_or_reads_no_status() {
    let is_dated = |rule: Json, status: Json| scene(cel(rule), widget(status)).verdict().is_dated;
    let by_hash = || json!({"current": "status.up", "dated": "status.hash == 'new'"});
    assert!(is_dated(by_hash(), json!({"up": true, "hash": "new"})));
    assert!(!is_dated(by_hash(), json!({"up": true, "hash": "old"})));
    assert!(!is_dated(by_hash(), json!({"up": true})));
    assert!(!is_dated(json!({"current": "status.up"}), json!({"up": true, "observedGeneration": 2})));
    assert!(!is_dated(json!({"awaits": ["Ready"]}), json!({"conditions": [true_condition("Ready", "")]})));
    assert!(is_dated(json!({"current": "true"}), Json::Null));
}

#[test]
fn an_undated_status_from_before_our_write_neither_passes_at_once_nor_fails() {
    let updated = |phase: &str| {
        let live = widget(json!({"phase": phase}));
        scene(phases(), live.clone()).before(live.set("/metadata/generation", 1))
    };
    assert!(!updated("Up").after(29).verdict().settled);
    updated("Up").after(30).gives("ready: status.phase is Up [undated]");
    updated("Dead").after(99).gives("progressing: status.phase is Dead, which may be about its previous spec");
    updated("Dead").pinned(widget(json!({"phase": "New"}))).gives("failed: status.phase is Dead");
}

#[test]
fn a_suspension_passes_only_if_the_manifest_asks_for_it() {
    scene(phases(), widget(json!({"phase": "Up"})).set("/spec", Json::Null)).gives("ready: status.phase is Up");
    let held = || widget(json!({"observedGeneration": 1})).set("/spec/hold", true);
    scene(phases(), held()).manifest(held()).gives("suspended: spec.hold is true [suspended]");
    scene(phases(), held())
        .manifest(widget(Json::Null))
        .gives("suspended: spec.hold is true; waiting for it to be resumed");
}

#[test]
fn a_rule_from_flux_does_not_wait_on_a_pause_that_the_manifest_asks_for() {
    let paused = || widget(json!({"observedGeneration": -1})).set("/spec/suspend", true);
    scene(cel(json!({"current": "status.up"})), paused())
        .manifest(paused())
        .gives("suspended: spec.suspend is true [suspended]");
}

#[test]
fn the_closest_rule_counts_and_a_wildcard_group_spares_the_built_in_kinds() {
    let named = |group: &str, kind: Json| {
        cel(
            json!({"group": group, "kind": kind, "current": format!("'{group} {}' != ''", kind.as_str().unwrap_or_default())}),
        )
    };
    let criteria = with([
        named("*.example.com", "*Set".into()),
        named("*.example.com", "ToolSet".into()),
        named("a.example.com", Json::Null),
        named("a.example.com", "Widget".into()),
        named("batch", Json::Null),
        named("", Json::Null),
        named("*", Json::Null),
    ]);
    let found = |resource: Resource| {
        let rules = WrittenRule::all_for(&resource, &criteria);
        rules.iter().map(|rule| format!("{}/{}", rule.source.group, rule.source.kinds.concat())).collect::<String>()
    };
    assert_eq!(found(kind("a.example.com", "Widget")), "a.example.com/Widget");
    assert_eq!(found(kind("a.example.com", "Gadget")), "a.example.com/");
    assert_eq!(found(kind("b.c.example.com", "GadgetSet")), "*.example.com/*Set");
    assert_eq!(found(kind("b.example.com", "ToolSet")), "*.example.com/ToolSet");
    assert_eq!(found(kind("cert-manager.io", "Certificate")), "*/");
    assert_eq!(found(kind("batch", "Job")), "batch/");
    assert_eq!([found(DEPLOYMENTS), found(kind("", "Secret"))], ["", ""]);
}

#[test]
fn a_rule_can_be_for_only_some_objects_of_its_kind() {
    let rule = || cel(json!({"when": "spec.managed", "current": "false"}));
    let bases = [json!(true), json!(false), json!("yes")]
        .map(|managed| scene(rule(), widget(json!({"ready": true})).set("/spec/managed", managed)).verdict().basis);
    assert_eq!(bases, [Basis::UserRule, Basis::Convention, Basis::UserRule]);
}

#[test]
fn an_awaited_condition_that_is_false_counts_however_old_it_is() {
    let dated = |condition: Json, generation: u32| condition.set("/observedGeneration", generation);
    let status =
        json!({"conditions": [dated(true_condition("Installed", ""), 2), dated(false_condition("Healthy", ""), 1)]});
    assert!(!scene(cel(json!({"awaits": ["Installed", "Healthy"]})), widget(status)).verdict().settled);
}

#[test]
fn a_message_is_added_to_what_the_conventions_say() {
    scene(cel(json!({"awaits": ["Ready"], "message": "status.why"})), widget(json!({"why": "no disk"})))
        .gives("progressing: no controller has reported its Ready condition yet: no disk");
}

#[test]
fn a_kind_with_no_status_passes_at_once_after_a_change() {
    let rule = cel(json!({"current": "condition('Ready').status != 'False'"}));
    assert!(
        scene(rule, widget(Json::Null)).before(widget(Json::Null).set("/metadata/generation", 1)).verdict().settled
    );
}

#[test]
fn the_grounds_name_the_rule_and_its_fields() {
    let verdict = scene(phases(), widget(json!({"phase": "New"}))).verdict();
    let grounds = verdict.grounds.unwrap();
    assert_eq!((verdict.basis, &*grounds.rule), (Basis::UserRule, "the rule at rules.yaml:1: current is false"));
    assert_eq!(grounds.fields.iter().map(ToString::to_string).collect::<Vec<_>>(), ["status.phase is New"]);
}

#[cfg(feature = "lua")]
mod scripts {
    use super::*;
    use crate::rules::rulebook::RuleSource;

    fn lua(script: &str) -> WrittenRule {
        let source = RuleSource {
            group: "*".into(),
            kinds: Vec::new(),
            origin: "health.lua:1".into(),
            body: Body::Lua(script.into()),
        };
        source.compile().unwrap()
    }

    fn echo(status: Json) -> RuleTest {
        scene(lua("return {status = obj.status.health, message = obj.status.why}"), widget(status))
    }

    #[test]
    fn each_status_has_its_state() {
        for (health, expected) in [
            ("Healthy", "ready: its health check says Healthy: so"),
            ("Progressing", "progressing: its health check says Progressing: so"),
            ("Missing", "progressing: its health check says Missing: so"),
            ("Unknown", "progressing: its health check says Unknown: so"),
            ("Degraded", "failed: its health check says Degraded: so"),
            ("Suspended", "suspended: its health check says Suspended: so; waiting for it to be resumed"),
            ("healthy", "progressing: its health check says healthy: so, which is not a status that Argo CD knows"),
        ] {
            echo(json!({"health": health, "why": "so"})).gives(expected);
        }
        let paused = widget(Json::Null).set("/spec/paused", true);
        echo(json!({"health": "Suspended"}))
            .manifest(paused)
            .gives("suspended: its health check says Suspended [suspended]");
    }

    #[test]
    fn it_has_the_check_on_generations_that_argo_cd_lacks() {
        for health in ["Healthy", "Degraded"] {
            let expected = format!(
                "progressing: its health check says {health}, but only for generation 1, and the object is at 2"
            );
            echo(json!({"health": health, "observedGeneration": 1})).gives(&expected);
        }
    }

    #[test]
    fn one_with_no_opinion_leaves_it_to_the_next_rule() {
        let issuer =
            RuleTest::of(kind("cert-manager.io", "Issuer"), widget(Json::Null)).with_criteria(with([lua("return {}")]));
        assert_eq!(issuer.verdict().basis, Basis::Catalogue);
        echo(json!({"phase": "Ready"})).gives("ready: status.phase is Ready");
    }

    #[test]
    fn one_that_reads_the_clock_is_run_again() {
        let wakes = |script| scene(lua(script), widget(json!({}))).verdict().wake.is_some();
        assert_eq!(
            ["return {status = 'Progressing', message = os.time()}", "return {status = 'Progressing'}"].map(wakes),
            [true, false]
        );
    }
}
