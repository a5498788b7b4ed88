//! The Gateway API: a class must be accepted, a Gateway programmed, and a route accepted by each of its parents.

use super::freshness::{staleness, unless_stale};
use super::phrases::{condition_not_reported, counted};
use super::{Context, Rule, Verdict};
use crate::WarningName;
use crate::json::Json;
use crate::model::views::routing::{Parent, Route, rejected_listener};
use crate::status::{Condition, ObservedGeneration};

pub const CLASS: Rule = rule(|cx| all_true(cx.object().status(), &["Accepted"], cx)).reading(&["status.conditions"]);
pub const GATEWAY: Rule = rule(judge_gateway).reading(&["status.conditions", "status.listeners"]);
pub const ROUTE: Rule = rule(judge_route).reading(&["spec.parentRefs", "status.parents"]);

const SKIP_ADVICE: &str = "if none will, annotate it with kubesettle/skip-wait: \"true\"";

const fn rule(judge: fn(&Context<'_>) -> Verdict) -> Rule {
    Rule { release: |_| Some(&["spec"]), dependents: super::convention::RULE.dependents, ..Rule::new(judge) }
}

/// Passes if each of the named conditions is true for the present generation.
fn all_true(status: &Json, names: &[&str], cx: &Context<'_>) -> Verdict {
    worst(names.iter().map(|name| judge_condition(status, name, cx)))
}

fn judge_condition(status: &Json, name: &str, cx: &Context<'_>) -> Verdict {
    match Condition::find(status, name) {
        Some(condition) if condition.is_true() => {
            unless_stale(Verdict::ready(format!("condition {name} is True")), ObservedGeneration::of(condition.0), cx)
        }
        // The CRDs give each new object a condition with this reason, before any controller has seen it.
        Some(condition) if condition.is_false() || condition.reason() != "Pending" => {
            Verdict::progressing(condition.describe())
        }
        _ => Verdict::progressing(format!("{}; {SKIP_ADVICE}", condition_not_reported(name))),
    }
}

/// The first verdict that is unsettled, or else the first with a warning.
fn worst(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    let worst = verdicts.min_by_key(|verdict| (verdict.settled, verdict.warnings.is_empty()));
    worst.unwrap_or_else(|| Verdict::progressing(format!("no controller has answered yet; {SKIP_ADVICE}")))
}

fn judge_gateway(cx: &Context<'_>) -> Verdict {
    let status = cx.object().status();
    for name in ["Accepted", "ResolvedRefs"] {
        if let Some(refused) = Condition::find_false(status, name) {
            return Verdict::progressing(refused.describe());
        }
    }
    let verdict = all_true(status, &["Programmed"], cx);
    if verdict.settled
        && let Some((name, condition)) = rejected_listener(cx.object())
    {
        return Verdict::progressing(format!("listener {name}: {}", condition.describe()));
    }
    verdict
}

fn judge_route(cx: &Context<'_>) -> Verdict {
    let route = Route(cx.object());
    let count = route.parents().count();
    if count == 0 {
        return Verdict::ready("it exists").warn(WarningName::Unserved, "it names no parent, so nothing serves it");
    }
    let verdict = worst(route.parents().map(|parent| {
        let verdict = judge_parent(route, &parent, cx);
        Verdict { message: format!("{} {}: {}", parent.key.kind, parent.key.name, verdict.message), ..verdict }
    }));
    if verdict.settled {
        Verdict { message: format!("accepted by {}", counted(count, "parent")), ..verdict }
    } else {
        verdict
    }
}

fn judge_parent(route: Route<'_>, parent: &Parent<'_>, cx: &Context<'_>) -> Verdict {
    // A controller that no longer serves the parent leaves its last answer behind.
    let is_current = |answer: &&Json| {
        Condition::find(answer, "Accepted")
            .is_none_or(|accepted| staleness(ObservedGeneration::of(accepted.0), cx).is_none())
    };
    let answers = preferring(route.statuses_for(parent).collect(), is_current);
    let answers = preferring(answers, |answer| route.is_exact_status(answer, parent));
    worst(answers.into_iter().map(|answer| judge_answer(answer, cx)))
}

/// The answers that pass the test, or all of them if none does.
fn preferring<'a>(answers: Vec<&'a Json>, test: impl Fn(&&'a Json) -> bool) -> Vec<&'a Json> {
    let (preferred, others): (Vec<_>, Vec<_>) = answers.into_iter().partition(test);
    if preferred.is_empty() { others } else { preferred }
}

/// An answer is one item of the route's `status.parents`.
fn judge_answer(answer: &Json, cx: &Context<'_>) -> Verdict {
    // Every controller reports Accepted. Linkerd has no ResolvedRefs for a Server, and few report Programmed.
    let reported = ["ResolvedRefs", "Programmed"].into_iter().filter(|name| Condition::find(answer, name).is_some());
    let names: Vec<_> = ["Accepted"].into_iter().chain(reported).collect();
    let verdict = all_true(answer, &names, cx);
    // The controller has dropped a rule, or still serves an earlier version of the route.
    match Condition::find_true(answer, "PartiallyInvalid") {
        Some(invalid) if verdict.settled && staleness(ObservedGeneration::of(invalid.0), cx).is_none() => {
            Verdict::progressing(invalid.describe())
        }
        _ => verdict,
    }
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::views::routing::GATEWAY_GROUP;
    use crate::tests::fixtures::{Edit, NAMESPACE, RuleTest, false_condition, kind, object, true_condition};

    fn at(generation: u32, name: &str) -> Json {
        true_condition(name, "").set("/observedGeneration", generation)
    }

    /// The verdict up to its advice.
    fn judge(name: &'static str, fields: Json) -> String {
        let verdict =
            RuleTest::of(kind(GATEWAY_GROUP, name), object("web", fields).set("/metadata/generation", 2)).verdict();
        let warnings: String = verdict.warnings.iter().map(|warning| format!(" [{}]", warning.name)).collect();
        format!("{}: {}{warnings}", verdict.state, verdict.message.split(';').next().unwrap())
    }

    #[test]
    fn a_gateway_must_be_programmed_for_its_present_spec() {
        let with = |conditions: Json| json!({"status": {"conditions": conditions}});
        let pending = json!([{"type": "Programmed", "status": "Unknown", "reason": "Pending"}]);
        let listeners = json!([{"name": "https", "conditions": [false_condition("ResolvedRefs", "NoSecret")]}]);
        for (fields, expected) in [
            (with(json!([at(2, "Programmed")])), "ready: condition Programmed is True"),
            (with(pending), "progressing: no controller has reported its Programmed condition yet"),
            (
                with(json!([at(1, "Programmed")])),
                "progressing: condition Programmed is True, but only for generation 1, and the object is at 2",
            ),
            (
                with(json!([at(2, "Programmed"), false_condition("Accepted", "Why")])),
                "progressing: condition Accepted is False: Why",
            ),
            (
                with(json!([at(2, "Programmed"), false_condition("ResolvedRefs", "Why")])),
                "progressing: condition ResolvedRefs is False: Why",
            ),
            (
                with(json!([at(2, "Programmed")])).set("/status/listeners", listeners),
                "progressing: listener https: condition ResolvedRefs is False: NoSecret",
            ),
        ] {
            assert_eq!(judge("Gateway", fields), expected);
        }
        assert_eq!(judge("GatewayClass", with(json!([at(2, "Accepted")]))), "ready: condition Accepted is True");
    }

    #[test]
    fn a_route_is_judged_by_the_parents_in_its_present_spec() {
        let answer = |name: &str, generation| {
            let reference = json!({"group": GATEWAY_GROUP, "kind": "Gateway", "namespace": NAMESPACE, "name": name});
            json!({"parentRef": reference, "conditions": [at(generation, "Accepted"), at(generation, "ResolvedRefs")]})
        };
        let unresolved = |answer: Json| answer.set("/conditions/1", false_condition("ResolvedRefs", "BackendNotFound"));
        let unanswered = "progressing: Gateway b: no controller has answered yet";
        for (for_b, expected) in [
            (vec![answer("b", 2)], "ready: accepted by 2 parents"),
            (
                vec![answer("b", 2), unresolved(answer("former", 2)), unresolved(answer("b", 1))],
                "ready: accepted by 2 parents",
            ),
            (vec![], unanswered),
            (vec![answer("b", 2).set("/parentRef/kind", "Service")], unanswered),
            (vec![answer("b", 2).set("/parentRef/namespace", "other")], unanswered),
            (
                vec![answer("b", 1)],
                "progressing: Gateway b: condition Accepted is True, but only for generation 1, and the object is at 2",
            ),
            (
                vec![answer("b", 2).set(
                    "/conditions",
                    json!([at(2, "Accepted"), at(2, "ResolvedRefs"), false_condition("Programmed", "Why")]),
                )],
                "progressing: Gateway b: condition Programmed is False: Why",
            ),
            (
                vec![unresolved(answer("b", 2))],
                "progressing: Gateway b: condition ResolvedRefs is False: BackendNotFound",
            ),
        ] {
            let parents = [vec![answer("a", 2)], for_b].concat();
            let fields =
                json!({"spec": {"parentRefs": [{"name": "a"}, {"name": "b"}]}, "status": {"parents": parents}});
            assert_eq!(judge("HTTPRoute", fields), expected);
        }
        assert_eq!(judge("GRPCRoute", json!({})), "ready: it exists [unserved]");
    }

    fn accepted(reference: Json) -> Json {
        json!({"parentRef": reference, "conditions": [at(2, "Accepted")]})
    }

    fn route(references: Json, answers: Json) -> String {
        judge("HTTPRoute", json!({"spec": {"parentRefs": references}, "status": {"parents": answers}}))
    }

    #[test]
    fn an_answer_may_add_or_leave_out_a_section_or_port_but_not_name_another() {
        let plain = || json!({"name": "a"});
        let section = |name: &str| plain().set("/sectionName", name);
        let port = |number: u32| plain().set("/port", number);
        let service = |group: &str| json!({"group": group, "kind": "Service", "name": "a"});
        let refused = |reference| accepted(reference).set("/conditions/0/status", "False");
        for (references, answers, passes) in [
            (json!([plain()]), json!([accepted(section("web"))]), true),
            (json!([port(80)]), json!([accepted(plain())]), true),
            (json!([port(80)]), json!([accepted(section("web"))]), true),
            (json!([service("")]), json!([accepted(service("core"))]), true),
            (json!([service("core")]), json!([accepted(service(""))]), true),
            (json!([plain()]), json!([accepted(plain()), refused(section("former"))]), true),
            (json!([section("web")]), json!([accepted(section("tls"))]), false),
            (json!([port(80)]), json!([accepted(port(443))]), false),
            (json!([section("web"), section("tls")]), json!([accepted(section("web"))]), false),
            (json!([section("web"), port(443)]), json!([accepted(section("web"))]), false),
            (json!([section("web")]), json!([accepted(plain()), refused(section("web"))]), false),
            (json!([plain()]), json!([accepted(section("web")), refused(section("tls"))]), false),
        ] {
            let verdict = route(references.clone(), answers.clone());
            assert_eq!(verdict.starts_with("ready"), passes, "{references} {answers}: {verdict}");
        }
    }

    #[test]
    fn a_route_with_a_rule_that_was_dropped_is_held() {
        let with = |invalid: Json| {
            let answer = accepted(json!({"name": "a"})).set("/conditions", json!([at(2, "Accepted"), invalid]));
            route(json!([{"name": "a"}]), json!([answer]))
        };
        assert_eq!(with(at(2, "PartiallyInvalid")), "progressing: Gateway a: condition PartiallyInvalid is True");
        assert_eq!(with(at(1, "PartiallyInvalid")), "ready: accepted by 1 parent");
        assert_eq!(with(false_condition("PartiallyInvalid", "")), "ready: accepted by 1 parent");
    }
}
