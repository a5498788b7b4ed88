//! The ConfigMaps and Secrets from which a deployer takes values. By default Flux reads them only at its next run.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::CONTROLLER;
use crate::commands::gitops::reading::{Inputs, Reading, Stage};
use crate::json::{Json, items, text};
use crate::model::reference::ObjectKey;
use crate::tracker::streams::NotSynced;
use crate::{Warning, WarningName};

/// The stage, if one of the `references` has been written since the last run, and no other run can have passed since.
pub fn unless_read(
    references: &Json,
    last_run: Option<Timestamp>,
    inputs: &mut Inputs<'_>,
    reading: &mut Reading,
) -> Result<Option<Stage>, NotSynced> {
    let object = inputs.object;
    let interval = text(&object.spec()["interval"]).parse::<SignedDuration>().ok();
    let interval = interval.and_then(|interval| Duration::try_from(interval).ok());
    let Some((last_run, interval)) = last_run.zip(interval).filter(|_| !inputs.was_refreshed) else { return Ok(None) };
    for reference in items(references) {
        let key = ObjectKey::new("", text(&reference["kind"]), object.namespace(), text(&reference["name"]));
        let name = key.to_string();
        let written_at = match (inputs.read)(key) {
            Err(NotSynced::Denied(reason)) => {
                reading.refresh.is_needed = true;
                reading.refresh.names_the_commit = false;
                let message = format!("it may be on earlier values of {name}: {reason}");
                reading.warnings.push(Warning { name: WarningName::SkippedCheck, message });
                continue;
            }
            values => values?.and_then(|values| values.last_written_at()),
        };
        let next_run =
            written_at.filter(|at| *at > last_run).and_then(|at| inputs.now.when_server_passes(at, interval));
        if let Some(next_run) = next_run.filter(|next_run| *next_run > inputs.now.moment) {
            reading.refresh.is_needed = true;
            reading.expires_at = Some(next_run);
            return Ok(Some(Stage::Waiting(format!(
                "{name} has changed, and {CONTROLLER} reads it only at its next run; --refresh asks for one"
            ))));
        }
    }
    Ok(None)
}
