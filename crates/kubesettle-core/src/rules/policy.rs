//! Decides whether a pass with warnings stands.

use super::{History, RoutingFault, Verdict};
use crate::model::time::Moment;
use crate::{State, Strictness, WarningName};

pub fn apply_policy(verdict: Verdict, strictness: &Strictness, history: &mut History, now: Moment) -> Verdict {
    history.had_working_pod |= verdict.has_working_pod;
    history.is_rolling_out = !verdict.settled && (history.is_rolling_out || verdict.is_rolling_out);
    history.was_cut_off |= matches!(verdict.routing_fault, Some(RoutingFault::CutOff | RoutingFault::NoSelector));
    history.provisional_since = verdict.is_provisional.then(|| history.provisional_since.unwrap_or(now));
    let undrained = verdict.warnings.iter().find(|warning| warning.name == WarningName::Undrained);
    history.draining_since = undrained.map(|_| history.draining_since.unwrap_or(now));

    let refused = || verdict.warnings.iter().filter(|warning| strictness.refuses(warning.name));
    if let Some(warning) = refused().find(|warning| !warning.name.waiting_can_help()) {
        let message = format!("{} (strict about {})", warning.message, warning.name);
        return Verdict::failed(message).in_place_of(&verdict);
    }
    if let (Some(warning), Some(since), Some(drain)) = (undrained, history.draining_since, &verdict.drain)
        && now < drain.ends
    {
        let waiting = Verdict::progressing(format!("{}; {}", verdict.message, warning.message));
        return Verdict { drain: verdict.drain.clone(), ..waiting.until(drain.next_wake(since, now)) };
    }
    if let Some(warning) = refused().next() {
        let state = if verdict.state == State::Ready { State::Progressing } else { verdict.state };
        return Verdict::unsettled(state, format!("{} (strict about {})", warning.message, warning.name))
            .in_place_of(&verdict);
    }
    verdict
}
