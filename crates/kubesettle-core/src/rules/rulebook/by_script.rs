//! The verdict of one of Argo CD's health checks.

use std::time::Duration;

use super::judge::{Decision, failed, ready, stumbled};
use crate::expr::program::{Health, Script};
use crate::json::Json;
use crate::rules::{Context, Verdict, asks_for_a_pause};
use crate::status::with_reason;

/// How often a script that reads the clock is run again while nothing changes.
const CLOCK_PERIOD: Duration = Duration::from_secs(5);

/// `None` if it has no opinion.
pub fn decide(script: &Script, cx: &Context<'_>) -> Option<Decision> {
    let Decision(verdict, part, fields) = run(script, cx)?;
    let again = (script.reads().clock && !verdict.settled).then_some(cx.now.moment + CLOCK_PERIOD);
    Some(Decision(Verdict { wake: verdict.wake.into_iter().chain(again).min(), ..verdict }, part, fields))
}

fn run(script: &Script, cx: &Context<'_>) -> Option<Decision> {
    let (object, now) = (cx.object().json(), cx.now.server.unwrap_or_default());
    let mut fields = script.reads().fields(object);
    fields.retain(|field| field.value.is_some());
    let Health { status, message } = match script.run(object, now) {
        Ok(health) => health,
        Err(fault) => {
            return Some(Decision(
                stumbled("its health check", &fault, script.reads(), object),
                "an error".to_owned(),
                fields,
            ));
        }
    };
    let said = with_reason(format!("its health check says {status}"), &message);
    let vintage = script.reads().vintage(object);
    let verdict = match &*status {
        "" => return None,
        "Healthy" => ready(said, vintage, cx),
        "Degraded" => failed(said, vintage, cx),
        "Suspended" => {
            let says_so = |manifest: &Json| script.run(manifest, now).is_ok_and(|health| health.status == status);
            Verdict::suspended(cx.manifest.is_some_and(|it| asks_for_a_pause(it) || says_so(it.json())), &said)
        }
        "Progressing" | "Missing" | "Unknown" => Verdict::progressing(said),
        _ => Verdict::progressing(format!("{said}, which is not a status that Argo CD knows")),
    };
    Some(Decision(verdict, format!("it returns {status}"), fields))
}
