//! The Gateway API: a class must be accepted, a Gateway programmed, and a route accepted by each of its parents.

use super::freshness::{staleness, unless_stale};
use super::verdict::counted;
use super::{Context, Rule, Verdict};
use crate::WarningName;
use crate::json::Json;
use crate::views::routing::{Parent, Route, faulty_listener};
use crate::views::{Condition, Vintage};

pub const CLASS: Rule = rule(|cx| all_true(cx.object().status(), &["Accepted"], cx)).reading(&["status.conditions"]);
pub const GATEWAY: Rule = rule(gateway).reading(&["status.conditions", "status.listeners"]);
pub const ROUTE: Rule = rule(route).reading(&["spec.parentRefs", "status.parents"]);

const UNANSWERED: &str = "if none will, annotate it with kubesettle/skip-wait: \"true\"";

const fn rule(judge: fn(&Context<'_>) -> Verdict) -> Rule {
    Rule { release: |_| Some(&["spec"]), offspring: super::convention::RULE.offspring, ..Rule::new(judge) }
}

fn all_true(status: &Json, names: &[&str], cx: &Context<'_>) -> Verdict {
    let judge = |name: &&str| match Condition::find(status, name) {
        Some(it) if it.is_true() => {
            unless_stale(Verdict::ready(format!("condition {name} is True")), Vintage::of(it.0), cx)
        }
        // The CRDs give each new object a condition with this reason, before any controller has looked.
        Some(it) if it.is_false() || it.reason() != "Pending" => Verdict::progressing(it.describe()),
        _ => Verdict::progressing(format!("no controller has reported its {name} condition yet; {UNANSWERED}")),
    };
    worst(names.iter().map(judge))
}

/// The first that is unsettled, or else the first with a doubt.
fn worst(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    let worst = verdicts.min_by_key(|verdict| (verdict.settled, verdict.warnings.is_empty()));
    worst.unwrap_or_else(|| Verdict::progressing(format!("no controller has answered yet; {UNANSWERED}")))
}

fn gateway(cx: &Context<'_>) -> Verdict {
    let status = cx.object().status();
    if let Some(refused) = ["Accepted", "ResolvedRefs"].into_iter().find_map(|name| Condition::find_false(status, name))
    {
        return Verdict::progressing(refused.describe());
    }
    let verdict = all_true(status, &["Programmed"], cx);
    match faulty_listener(cx.object()) {
        Some((name, fault)) => verdict.warn(WarningName::Unserved, format!("listener {name}: {}", fault.describe())),
        None => verdict,
    }
}

fn route(cx: &Context<'_>) -> Verdict {
    let route = Route(cx.object());
    let count = route.parents().count();
    if count == 0 {
        return Verdict::ready("it exists").warn(WarningName::Unserved, "it names no parent, so nothing serves it");
    }
    let verdict = worst(route.parents().map(|parent| {
        let verdict = by_parent(route, &parent, cx);
        Verdict { message: format!("{} {}: {}", parent.kind, parent.name, verdict.message), ..verdict }
    }));
    if verdict.settled {
        Verdict { message: format!("accepted by {}", counted(count, "parent")), ..verdict }
    } else {
        verdict
    }
}

fn by_parent(route: Route<'_>, parent: &Parent<'_>, cx: &Context<'_>) -> Verdict {
    // A controller that no longer serves the parent leaves its last answer behind.
    let is_current = |answer: &&Json| {
        Condition::find(answer, "Accepted").is_none_or(|accepted| staleness(Vintage::of(accepted.0), cx).is_none())
    };
    let (current, earlier): (Vec<_>, Vec<_>) = route.answers(parent).partition(is_current);
    let answers = if current.is_empty() { earlier } else { current };
    // Only some controllers say whether a route has reached their proxies.
    let judge = |answer| match Condition::find(answer, "Programmed") {
        Some(_) => all_true(answer, &["Accepted", "ResolvedRefs", "Programmed"], cx),
        None => all_true(answer, &["Accepted", "ResolvedRefs"], cx),
    };
    worst(answers.into_iter().map(judge))
}

#[cfg(test)]
mod tests {
    use crate::fixtures::{Edit, NAMESPACE, Scene, false_condition, kind, object, true_condition};
    use crate::json::{Json, json};
    use crate::views::routing::GATEWAY_GROUP;

    fn at(generation: u32, name: &str) -> Json {
        true_condition(name, "").set("/observedGeneration", generation)
    }

    /// The verdict up to its advice.
    fn judge(name: &'static str, fields: Json) -> String {
        let verdict =
            Scene::of(kind(GATEWAY_GROUP, name), object("web", fields).set("/metadata/generation", 2)).verdict();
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
                "ready: condition Programmed is True [unserved]",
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
            (vec![answer("b", 2).set("/parentRef/sectionName", "https")], unanswered),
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
}
