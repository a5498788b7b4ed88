//! What a successful reply must look like. Anything else must not pass for an empty list, or for a write that was done.

use kubesettle_core::internal::json::{Json, text};

use super::failure::Failure;

#[derive(Clone)]
pub enum Expected {
    Discovery,
    List,
    /// The answer to a review, which has no name.
    Review,
    /// The object with this name.
    Object(String),
    /// The object with this name, or a `Status` that says it was deleted.
    Deletion(String),
}

impl Expected {
    pub fn check(&self, body: &Json) -> Result<(), Failure> {
        let kind = text(&body["kind"]);
        let name = &body["metadata"]["name"];
        let (is_as_expected, description) = match self {
            Self::Discovery => (
                matches!(kind, "APIVersions" | "APIGroupList" | "APIGroupDiscoveryList" | "APIResourceList"),
                "a list of what the server serves",
            ),
            Self::List => (kind.ends_with("List") || is_list_of_custom_resources(body), "a list"),
            Self::Review => (kind.ends_with("Review"), "a review"),
            Self::Object(wanted) => (name == wanted, "the object"),
            Self::Deletion(wanted) => (name == wanted || body["status"] == "Success", "the deleted object or a Status"),
        };
        if is_as_expected { Ok(()) } else { Err(Failure::InvalidReply(format!("the reply is not {description}"))) }
    }
}

/// A CRD's `listKind` can be any name, but its lists always have items and a version.
fn is_list_of_custom_resources(body: &Json) -> bool {
    body["items"].is_array() && body["metadata"]["resourceVersion"].is_string()
}
