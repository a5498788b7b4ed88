//! Decides whether a pass with warnings stands.

use super::{History, RoutingError, Verdict};
use crate::model::time::Moment;
use crate::{State, Strictness, Warning, WarningName};

/// Holds a pass while old pods drain, or if the strictness refuses one of its warnings. Also updates the history.
pub fn apply_policy(verdict: Verdict, strictness: &Strictness, history: &mut History, now: Moment) -> Verdict {
    let undrained = verdict.warnings.iter().find(|warning| warning.name == WarningName::Undrained);
    history.had_working_pod |= verdict.has_working_pod;
    history.is_rolling_out = !verdict.settled && (history.is_rolling_out || verdict.is_rolling_out);
    history.was_cut_off |= matches!(verdict.routing_error, Some(RoutingError::CutOff | RoutingError::NoSelector));
    history.provisional_since = if verdict.is_provisional { history.provisional_since.or(Some(now)) } else { None };
    history.draining_since = if undrained.is_some() { history.draining_since.or(Some(now)) } else { None };

    let refused = || verdict.warnings.iter().filter(|warning| strictness.refuses(warning.name));
    if let Some(warning) = refused().find(|warning| !warning.name.waiting_can_help()) {
        return Verdict::failed(describe_refused(warning)).with_grounds_of(&verdict);
    }
    if let (Some(warning), Some(since), Some(drain)) = (undrained, history.draining_since, &verdict.drain)
        && now < drain.ends
    {
        let waiting = Verdict::progressing(format!("{}; {}", verdict.message, warning.message));
        return Verdict { drain: verdict.drain.clone(), ..waiting.until(drain.next_wake(since, now)) };
    }
    if let Some(warning) = refused().next() {
        let state = if verdict.state == State::Ready { State::Progressing } else { verdict.state };
        return Verdict::unsettled(state, describe_refused(warning)).with_grounds_of(&verdict);
    }
    verdict
}

fn describe_refused(warning: &Warning) -> String {
    format!("{} (strict about {})", warning.message, warning.name)
}
