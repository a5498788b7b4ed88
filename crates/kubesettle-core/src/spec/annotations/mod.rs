//! Reads and checks the annotations that tell us what to do with an object, under our names and other tools'.
//!
//! [`ManifestAnnotations::read`] is the entry point. The names are in `model::annotations`.

mod error;
mod hook;
mod lookup;
mod order;
mod restart;
mod wait;

use std::error::Error;
use std::time::Duration;

pub use self::error::{AnnotationCause, AnnotationError};
pub use self::hook::{DeletePolicy, HelmEvent, Hook, HookEvent, Phase, Precedence};
use self::lookup::{Blank, first_set};
pub use self::order::OrderingAnnotations;
pub use self::restart::restart_on_change;
pub use self::wait::{Skips, WaitAnnotations};
use crate::json::Json;
use crate::model::annotations::{OUR_ANNOTATIONS, OUR_PREFIX, PULUMI_TIMEOUT, TIMEOUT};

/// The usual misspelling of [`OUR_PREFIX`].
const MISSPELT_PREFIX: &str = "kubesettle.io/";

/// All that a manifest's annotations ask for.
#[derive(Clone, Debug, Default)]
pub struct ManifestAnnotations {
    /// How to wait for the object.
    pub wait: WaitAnnotations,
    /// When and how to write it.
    pub ordering: OrderingAnnotations,
    /// Its own timeout.
    pub timeout: Option<Duration>,
}

impl ManifestAnnotations {
    /// Reads the `metadata.annotations` of an object of this kind.
    ///
    /// The caller supplies `parse_duration`, since the parser of Go's durations is part of the Kubernetes client.
    ///
    /// # Errors
    ///
    /// If a name has our prefix and is not one of ours, or a value cannot be read.
    pub fn read<E: Into<Box<dyn Error + Send + Sync>>>(
        annotations: &Json,
        kind: &str,
        parse_duration: impl FnOnce(&str) -> Result<Duration, E>,
    ) -> Result<Self, AnnotationError> {
        check_names(annotations)?;
        restart_on_change(annotations)?;
        Ok(Self {
            wait: WaitAnnotations::read(annotations, kind)?,
            ordering: OrderingAnnotations::read(annotations, Precedence::Argo)?,
            timeout: read_timeout(annotations, parse_duration)?,
        })
    }
}

fn check_names(annotations: &Json) -> Result<(), AnnotationError> {
    for (key, _) in annotations.as_object().into_iter().flatten() {
        let lowercase = key.to_lowercase();
        let is_meant_for_us = lowercase.starts_with(OUR_PREFIX) || lowercase.starts_with(MISSPELT_PREFIX);
        if is_meant_for_us && !OUR_ANNOTATIONS.contains(&key) {
            return Err(AnnotationError { key: key.to_owned(), cause: AnnotationCause::UnknownKey });
        }
    }
    Ok(())
}

fn read_timeout<E: Into<Box<dyn Error + Send + Sync>>>(
    annotations: &Json,
    parse_duration: impl FnOnce(&str) -> Result<Duration, E>,
) -> Result<Option<Duration>, AnnotationError> {
    let Some(found) = first_set(annotations, &[TIMEOUT, PULUMI_TIMEOUT], Blank::IsAValue) else { return Ok(None) };
    found.parse(|value| {
        let timeout = if found.key == TIMEOUT {
            parse_duration(value).map_err(|error| AnnotationCause::NotADuration(error.into()))?
        } else {
            Duration::from_secs(value.parse().map_err(|_| AnnotationCause::NotSeconds)?)
        };
        if timeout.is_zero() {
            return Err(AnnotationCause::ZeroTimeout);
        }
        Ok(Some(timeout))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;
    use crate::model::annotations::{ARGO_WAVE, RECREATE, RUN, WAVE};

    /// The wave and the timeout, or the error.
    fn read(annotations: &Json) -> String {
        let parse_minutes = |text: &str| text.parse().map(|minutes: u64| Duration::from_secs(minutes * 60));
        match ManifestAnnotations::read(annotations, "Job", parse_minutes) {
            Ok(read) => format!("{} {:?}", read.ordering.number, read.timeout),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn our_annotation_counts_before_another_tools_and_an_error_names_it() {
        for (annotations, expected) in [
            (json!({TIMEOUT: "2", PULUMI_TIMEOUT: "x", RUN: "a"}), "0 Some(120s)"),
            (json!({PULUMI_TIMEOUT: "2", WAVE: " ", ARGO_WAVE: "3"}), "3 Some(2s)"),
            (json!({TIMEOUT: "", PULUMI_TIMEOUT: "2"}), "kubesettle/timeout: cannot parse integer from empty string"),
            (json!({PULUMI_TIMEOUT: "2s"}), "pulumi.com/timeoutSeconds: give a number of seconds"),
            (json!({TIMEOUT: "0"}), "kubesettle/timeout: it must be longer than zero"),
            (json!({RECREATE: "yes"}), r#"kubesettle/recreate: expected true or false, but found "yes""#),
            (json!({"Kubesettle.io/wave": "1"}), "there is no annotation Kubesettle.io/wave"),
        ] {
            assert_eq!(read(&annotations), expected);
        }
    }
}
