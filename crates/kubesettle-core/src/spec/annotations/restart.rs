//! The annotation that has a workload rolled when its configuration changes.

use super::AnnotationError;
use super::lookup::{Blank, first_set};
use super::order::parse_boolean;
use crate::json::Json;
use crate::model::annotations::RESTART_ON_CHANGE;

/// What `kubesettle/restart-on-change` says in a map of annotations, if it is set.
pub fn restart_on_change(annotations: &Json) -> Result<Option<bool>, AnnotationError> {
    first_set(annotations, &[RESTART_ON_CHANGE], Blank::IsUnset).map(|found| found.parse(parse_boolean)).transpose()
}
