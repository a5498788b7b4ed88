//! The user's conditions, which stand in for the rule of the kind. All must hold in one version of the object.

use super::freshness::{GRACE, undated_grace, unless_stale_for};
use super::{Context, Rule, Verdict, pod};
use crate::expr::condition::Reading;
use crate::expr::program::Fault;
use crate::model::resource::{JOBS, PODS};
use crate::model::views::pod::Pod;
use crate::status;
use crate::{Basis, Condition, Grounds, State};

/// `stands_in_for_kubectl` is for `wait --for`, whose default timeout a long grace period would use up.
pub fn judge_conditions(conditions: &[Condition], stands_in_for_kubectl: bool, cx: &Context<'_>) -> Verdict {
    let grace = if stands_in_for_kubectl { GRACE } else { undated_grace(cx) };
    // The kubelet takes note of a new image before it stops the old container, whose conditions these still are.
    if let Some(outdated) = (*cx.resource == PODS).then(|| pod::outdated(cx, false)).flatten() {
        return outdated;
    }
    let judge = |condition: &Condition| {
        let met = Verdict::ready(condition.describe(cx.resource.is("", "Secret")));
        match cx.object().test(condition) {
            Reading::Met(None) => met,
            Reading::Met(Some(vintage)) => unless_stale_for(grace, met, vintage, cx),
            Reading::Overrun => Verdict::overrun(format!("the expression gave no answer: {}", Fault::Overrun)),
            Reading::Misfit(reason) => Verdict::failed(reason),
            Reading::Unmet(reason) if condition.reads_status() && has_failed_for_good(cx) => {
                Verdict::failed(format!("{reason}, and that is final: {}", (Rule::of(cx.resource).judge)(cx).message))
            }
            Reading::Unmet(reason) => Verdict::progressing(reason),
        }
    };
    let (met, unmet): (Vec<_>, Vec<_>) = conditions.iter().map(judge).partition(|verdict| verdict.settled);
    let joined = |verdicts: &[Verdict]| verdicts.iter().map(|it| &*it.message).collect::<Vec<_>>().join("; ");
    let verdict = match unmet.iter().find(|verdict| verdict.state == State::Failed) {
        Some(failed) => failed.clone(),
        None if unmet.is_empty() => {
            let warnings = met.iter().flat_map(|verdict| verdict.warnings.clone()).take(1).collect();
            Verdict { warnings, ..Verdict::ready(joined(&met)) }
        }
        None => Verdict { wake: unmet.iter().filter_map(|it| it.wake).min(), ..Verdict::progressing(joined(&unmet)) },
    };
    let is_secret = cx.resource.is("", "Secret");
    let fields = conditions.iter().filter(|_| !is_secret).flat_map(|condition| condition.fields(cx.object().json()));
    verdict.resting_on(Basis::UserCondition, Grounds::new("the conditions that were given", fields))
}

/// Success is not taken as final: scripts wait for `complete` and `failed` side by side, and go by the first to end.
fn has_failed_for_good(cx: &Context<'_>) -> bool {
    let is_unreplaced_pod = *cx.resource == PODS && cx.object().controller().is_none();
    is_unreplaced_pod && Pod(cx.object()).has_failed()
        || *cx.resource == JOBS && status::Condition::find_true(cx.object().status(), "Failed").is_some()
}
