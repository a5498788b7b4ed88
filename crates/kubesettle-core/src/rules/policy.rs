//! Decides whether a pass with warnings stands.

use std::time::Duration;

use super::{History, Verdict};
use crate::time::Moment;
use crate::{State, Strictness, WarningName};

/// How long old pods are waited for once all else holds. One on a lost node would never go.
const DRAIN_LIMIT: Duration = Duration::from_secs(60);

pub fn apply_policy(verdict: Verdict, strictness: &Strictness, history: &mut History, now: Moment) -> Verdict {
    history.had_working_pod |= verdict.has_working_pod;
    history.provisional_since = verdict.is_provisional.then(|| history.provisional_since.unwrap_or(now));
    let undrained = verdict.warnings.iter().find(|warning| warning.name == WarningName::Undrained);
    history.draining_since = undrained.map(|_| history.draining_since.unwrap_or(now));

    let refused = || verdict.warnings.iter().filter(|warning| strictness.refuses(warning.name));
    if let Some(warning) = refused().find(|warning| !warning.name.waiting_can_help()) {
        let message = format!("{} (strict about {})", warning.message, warning.name);
        return Verdict::failed(message).in_place_of(&verdict);
    }
    if let (Some(warning), Some(since)) = (undrained, history.draining_since)
        && now < since + DRAIN_LIMIT
    {
        let message = format!("{}; {}", verdict.message, warning.message);
        return Verdict { wake: Some(since + DRAIN_LIMIT), ..Verdict::progressing(message) };
    }
    if let Some(warning) = refused().next() {
        let state = if verdict.state == State::Ready { State::Progressing } else { verdict.state };
        return Verdict::unsettled(state, format!("{} (strict about {})", warning.message, warning.name))
            .in_place_of(&verdict);
    }
    verdict
}
