//! The verdict of one of Argo CD's health checks.

use std::time::Duration;

use super::judge::{Decision, failed, ready};
use crate::expr::program::{Health, Script};
use crate::json::Json;
use crate::rules::{Context, Verdict, asks_for_a_pause};
use crate::status::with_reason;

/// How often a script that reads the clock is run again while nothing changes.
const CLOCK_PERIOD: Duration = Duration::from_secs(5);

/// `None` if the script has no opinion.
pub fn decide(script: &Script, cx: &Context<'_>) -> Option<Decision> {
    let mut decision = run(script, cx)?;
    if script.reads().clock && !decision.verdict.settled {
        let again = cx.now.moment + CLOCK_PERIOD;
        decision.verdict.wake = Some(decision.verdict.wake.map_or(again, |wake| wake.min(again)));
    }
    Some(decision)
}

fn run(script: &Script, cx: &Context<'_>) -> Option<Decision> {
    let object = cx.object().json();
    let now = cx.now.server.unwrap_or_default();
    let mut fields = script.reads().fields(object);
    fields.retain(|field| field.value.is_some());
    let Health { status, message } = match script.run(object, now) {
        Ok(health) => health,
        Err(error) => {
            let decision = Decision::of_error("its health check", "an error", &error, script.reads(), object);
            return Some(Decision { fields, ..decision });
        }
    };
    let said = with_reason(format!("its health check says {status}"), &message);
    let observed = script.reads().observed_generation(object);
    let verdict = match &*status {
        "" => return None,
        "Healthy" => ready(said, observed, cx),
        "Degraded" => failed(said, observed, cx),
        "Suspended" => {
            let says_so = |manifest: &Json| script.run(manifest, now).is_ok_and(|health| health.status == status);
            let is_in_manifest =
                cx.manifest.is_some_and(|manifest| asks_for_a_pause(manifest) || says_so(manifest.json()));
            Verdict::suspended(is_in_manifest, &said)
        }
        "Progressing" | "Missing" | "Unknown" => Verdict::progressing(said),
        _ => Verdict::progressing(format!("{said}, which is not a status that Argo CD knows")),
    };
    Some(Decision::new(verdict, format!("it returns {status}"), fields))
}
