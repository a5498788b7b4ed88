//! Tells a change that can only be made by creating the object anew from a manifest that is at fault.

use kubesettle_core::internal::{items, text};

use crate::api::Failure;

const IMMUTABLE: &str = "field is immutable";
/// The server has no code for this, and each kind has its own words.
const WORDINGS: [&str; 6] = [
    "is immutable",
    "updates to statefulset spec for fields other than",
    "pod updates may not change fields",
    "may not change once set",
    "cannot change roleRef",
    "updates to parameters are forbidden",
];

/// Names the fields, if they are all that the server objects to. Otherwise a new object would be refused as well.
pub fn explain(failure: &Failure) -> Option<String> {
    let causes = items(&failure.rejection().filter(|it| it.code == 422)?.status["details"]["causes"]);
    let explain = |cause: &kubesettle_core::internal::Json| {
        let (field, message) = (text(&cause["field"]), text(&cause["message"]));
        // The server quotes the whole value, which for a pod template fills a screen.
        let brief = if message.ends_with(IMMUTABLE) { IMMUTABLE } else { message.lines().next()? };
        WORDINGS.iter().any(|wording| brief.contains(wording)).then(|| format!("{field}: {brief}"))
    };
    Some(causes.iter().map(explain).collect::<Option<Vec<_>>>()?.join("; ")).filter(|fields| !fields.is_empty())
}
