//! Fields that an earlier manifest set through another API version, under another name.
//!
//! The server should find them by converting the object, but misses those that a default or an annotation stands for.
//! In this version they are among the fields that nobody owns. The others among those are defaults, and come back.

use super::{WritePlanner, replicas};
use crate::json::Json;
use crate::model::field_path::FieldPath;
use crate::model::fieldset::FieldSet;

/// Where `autoscaling/v1` keeps the parts of a spec that only `v2` has fields for.
const AUTOSCALER_ANNOTATIONS: [&str; 2] =
    ["autoscaling.alpha.kubernetes.io/metrics", "autoscaling.alpha.kubernetes.io/behavior"];

/// The parts of the spec that the manifest does not have, and that no manager owns under this version's names.
pub fn unowned(planner: &WritePlanner<'_>, owned: &FieldSet) -> FieldSet {
    let mut found = Vec::new();
    let mut pending = vec![FieldPath::of(&["spec"])];
    pending.extend(AUTOSCALER_ANNOTATIONS.map(|name| FieldPath::of(&["metadata", "annotations", name])));
    while let Some(path) = pending.pop() {
        let Some(value) = path.find(planner.live) else { continue };
        if !path.is_set_in(planner.manifest) && owned.within(&path).next().is_none() && path != replicas::path() {
            found.push(path);
        } else if let Json::Object(fields) = value
            && !owned.has_leaf(&path)
        {
            pending.extend(fields.keys().map(|name| path.field(name)));
        }
    }
    found.into_iter().collect()
}
