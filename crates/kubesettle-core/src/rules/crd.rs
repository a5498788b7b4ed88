//! A CustomResourceDefinition has settled when it is established, and clients can find its kind.

use std::time::Duration;

use super::freshness::predates_our_write;
use super::webhook::{depends_on, why_unreachable};
use super::{Context, Rule, Verdict};
use crate::model::interest::Filter;
use crate::model::resource::{DISCOVERY, Resource};
use crate::status::Condition;

/// Discovery trails the CRD by milliseconds, unless the server is unhealthy.
const MIN_PAUSE: Duration = Duration::from_millis(50);
const MAX_PAUSE: Duration = Duration::from_secs(2);

pub const RULE: Rule = Rule {
    related: |_, crd, _| match Condition::find_true(crd.status(), "Established") {
        Some(_) => vec![(DISCOVERY, Filter::all())],
        None => Vec::new(),
    },
    depends_on,
    ..Rule::new(judge)
}
.reading(&["status.conditions"]);

fn judge(cx: &Context<'_>) -> Verdict {
    let status = cx.object().status();
    if let Some(refused) = Condition::find_false(status, "NamesAccepted") {
        let message = format!("its names are not accepted: {}", refused.explanation());
        let may_be_old = predates_our_write(refused, cx);
        return if may_be_old { Verdict::progressing(message) } else { Verdict::failed(message) };
    }
    if Condition::find_true(status, "Established").is_none() {
        return Verdict::progressing("it is not established yet");
    }
    let is_missing = |version: &Resource| {
        cx.related(&DISCOVERY).is_some_and(|served| served.get(None, &version.discovery_name()).is_none())
    };
    if let Some(missing) = Resource::defined_by(cx.object().json()).into_iter().find(is_missing) {
        let pause = (cx.now.moment.0.saturating_sub(cx.live.at.0) / 2).clamp(MIN_PAUSE, MAX_PAUSE);
        return Verdict::progressing(format!("discovery does not list {} yet", missing.api_version()))
            .until(cx.now.moment + pause);
    }
    why_unreachable(cx).unwrap_or_else(|| Verdict::ready("it is established"))
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::resource::{CRDS, DISCOVERY, namespaced};
    use crate::tests::fixtures::{Edit, RuleTest, false_condition, object, true_condition};

    #[test]
    fn table() {
        let with = |condition: Json| {
            let versions = json!([{"name": "v1", "served": true}, {"name": "v2", "served": false}]);
            let spec =
                json!({"group": "example.com", "names": {"kind": "Note", "plural": "notes"}, "versions": versions});
            object("notes.example.com", json!({"spec": spec, "status": {"conditions": [condition]}}))
        };
        let established = || with(true_condition("Established", ""));
        let injected =
            || established().set("/metadata/annotations", json!({"service.beta.openshift.io/inject-cabundle": "true"}));
        for (crd, expected) in [
            (established(), "ready: it is established"),
            (with(false_condition("Established", "")), "progressing: it is not established yet"),
            (
                with(false_condition("NamesAccepted", "KindConflict")),
                "failed: its names are not accepted: KindConflict",
            ),
            (
                established().set("/spec/versions/1/served", true),
                "progressing: discovery does not list example.com/v2 yet",
            ),
            (injected(), "ready: it is established"),
            (
                injected().set("/spec/conversion/webhook/clientConfig", json!({})),
                "progressing: the caBundle that service.beta.openshift.io/inject-cabundle asks for has not been injected yet",
            ),
        ] {
            let served = namespaced("example.com", "v1", "Note", "notes").to_discovery_entry();
            RuleTest::of(CRDS, crd).with(DISCOVERY, [served]).gives(expected);
        }
    }
}
