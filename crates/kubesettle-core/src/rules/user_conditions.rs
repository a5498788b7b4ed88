//! The user's conditions, which stand in for the rule of the kind. All must hold in one version of the object.

use std::time::Duration;

use super::freshness::{GRACE, undated_grace, unless_stale_for};
use super::pod::ImageEvidence;
use super::{Context, Rule, Verdict, pod};
use crate::expr::condition::Reading;
use crate::expr::program::EvalError;
use crate::model::resource::{JOBS, PODS};
use crate::model::views::pod::Pod;
use crate::status;
use crate::{Basis, Condition, Grounds, State};

/// `stands_in_for_kubectl` is for `wait --for`, whose default timeout a long grace period would use up.
pub fn judge_conditions(conditions: &[Condition], stands_in_for_kubectl: bool, cx: &Context<'_>) -> Verdict {
    // The kubelet takes note of a new image before it stops the old container, whose conditions these still are.
    if *cx.resource == PODS
        && let Some(outdated) = pod::outdated(cx, ImageEvidence::OurWrite)
    {
        return outdated;
    }
    let grace = if stands_in_for_kubectl { GRACE } else { undated_grace(cx) };
    let verdict = combine(conditions.iter().map(|condition| judge_one(condition, grace, cx)).collect());
    let mut fields = Vec::new();
    if !cx.resource.is("", "Secret") {
        fields.extend(conditions.iter().flat_map(|condition| condition.fields(cx.object().json())));
    }
    verdict.with_grounds(Basis::UserCondition, Grounds::new("the conditions that were given", fields))
}

fn judge_one(condition: &Condition, grace: Duration, cx: &Context<'_>) -> Verdict {
    let met = Verdict::ready(condition.describe(cx.resource.is("", "Secret")));
    match cx.object().test(condition) {
        Reading::Met(None) => met,
        Reading::Met(Some(observed)) => unless_stale_for(grace, met, observed, cx),
        Reading::Overrun => Verdict::overrun(format!("the expression gave no answer: {}", EvalError::Overrun)),
        Reading::Misfit(reason) => Verdict::failed(reason),
        Reading::Unmet(reason) if condition.reads_status() && has_failed_for_good(cx) => {
            let by_rule = (Rule::of(cx.resource).judge)(cx);
            Verdict::failed(format!("{reason}, and that is final: {}", by_rule.message)).quoting(&by_rule)
        }
        Reading::Unmet(reason) => Verdict::progressing(reason),
    }
}

/// One verdict for all of the conditions.
fn combine(verdicts: Vec<Verdict>) -> Verdict {
    let (met, unmet): (Vec<_>, Vec<_>) = verdicts.into_iter().partition(|verdict| verdict.settled);
    let messages =
        |verdicts: &[Verdict]| verdicts.iter().map(|verdict| &*verdict.message).collect::<Vec<_>>().join("; ");
    if let Some(failed) = unmet.iter().find(|verdict| verdict.state == State::Failed) {
        return failed.clone();
    }
    if !unmet.is_empty() {
        let wake = unmet.iter().filter_map(|verdict| verdict.wake).min();
        return Verdict { wake, ..Verdict::progressing(messages(&unmet)) };
    }
    let warnings = met.iter().flat_map(|verdict| verdict.warnings.clone()).take(1).collect();
    Verdict { warnings, ..Verdict::ready(messages(&met)) }
}

/// Success is not taken as final: scripts wait for `complete` and `failed` side by side, and go by the first to end.
fn has_failed_for_good(cx: &Context<'_>) -> bool {
    let is_unreplaced_pod = *cx.resource == PODS && cx.object().controller().is_none();
    is_unreplaced_pod && Pod(cx.object()).has_failed()
        || *cx.resource == JOBS && status::Condition::find_true(cx.object().status(), "Failed").is_some()
}
