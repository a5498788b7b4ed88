//! What an accepted write did to its object.

use crate::Change;
use crate::json::Json;
use crate::model::annotations::DEPLOYMENT_REVISION;
use crate::model::object::Object;
use crate::session::request::Applied;

/// `listed` is the object as our watch had it before the write.
pub fn change(applied: &Applied, listed: Option<&Object>) -> Change {
    let after = &applied.object;
    // The version alone will not do: a dry run keeps it, and a controller's status update moves it.
    let is_unchanged = match (&applied.before, listed) {
        (Some(before), _) => has_same_content(before, after),
        (None, Some(before)) => {
            after["metadata"]["resourceVersion"] == before.version().0 || has_same_content(before.json(), after)
        }
        (None, None) => false,
    };
    match (applied.created, is_unchanged) {
        (true, _) => Change::Created,
        (false, true) => Change::Unchanged,
        (false, false) => Change::Configured,
    }
}

/// The fields of `metadata` that a write sets, apart from the annotations.
const WRITTEN_METADATA: [&str; 3] = ["labels", "finalizers", "ownerReferences"];

/// Whether two versions of an object agree in all that a write sets.
pub fn has_same_content(a: &Json, b: &Json) -> bool {
    written_fields(a).eq(written_fields(b))
        && written_annotations(a).eq(written_annotations(b))
        && WRITTEN_METADATA.iter().all(|field| a["metadata"][field] == b["metadata"][field])
}

/// All that [`has_same_content`] compares, as one value.
pub fn written_content(object: &Json) -> Json {
    let copy = |(name, value): (&str, &Json)| (name.to_owned(), value.clone());
    let metadata = WRITTEN_METADATA.iter().map(|field| object["metadata"][field].clone());
    let fields: Json = written_fields(object).map(copy).collect();
    let annotations: Json = written_annotations(object).map(copy).collect();
    [fields, annotations].into_iter().chain(metadata).collect()
}

fn written_fields(object: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let fields = object.as_object().into_iter().flatten();
    fields.filter(|(name, _)| !["apiVersion", "kind", "metadata", "status"].contains(name))
}

/// A Deployment's controller counts its revisions in an annotation, and may do so between our read and our write.
fn written_annotations(object: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let all = object["metadata"]["annotations"].as_object().into_iter().flatten();
    all.filter(|(name, _)| *name != DEPLOYMENT_REVISION)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    #[test]
    fn the_controllers_count_of_revisions_is_no_change() {
        let annotated = |name: &str| json!({"metadata": {"annotations": {name: "2"}}});
        assert!(has_same_content(&json!({}), &annotated("deployment.kubernetes.io/revision")));
        assert!(!has_same_content(&json!({}), &annotated("note")));
    }
}
