//! Has the core read a manifest's annotations, and gives an error in one its line.

use std::time::Duration;

use kubesettle_core::internal::model::OUR_ANNOTATIONS;
use kubesettle_core::internal::spec::{
    AnnotationCause, AnnotationError, ManifestAnnotations, OrderingAnnotations, WaitAnnotations,
};

use crate::util::duration::parse_duration;
use crate::util::spelling::hint;
use crate::yaml::{Content, LineError, Node};

/// What the annotations say about the wait and the order, and the object's own timeout.
pub fn read(
    metadata: &Node,
    kind: &str,
) -> Result<(WaitAnnotations, OrderingAnnotations, Option<Duration>), LineError> {
    let Some(annotations @ Node { content: Content::Map(entries), .. }) = metadata.field("annotations") else {
        return Ok(Default::default());
    };
    match ManifestAnnotations::read(&annotations.clone().into_json(), kind, parse_duration) {
        Ok(read) => Ok((read.wait, read.ordering, read.timeout)),
        Err(error) => {
            let line = entries.get(error.key.as_str()).unwrap_or(annotations).line;
            Err(LineError::new(line, with_suggestion(&error)))
        }
    }
}

fn with_suggestion(error: &AnnotationError) -> String {
    match error.cause {
        AnnotationCause::UnknownKey => format!("{error}{}", hint(&error.key, OUR_ANNOTATIONS)),
        _ => error.to_string(),
    }
}
