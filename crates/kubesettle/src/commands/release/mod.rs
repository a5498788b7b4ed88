//! The commands on a release. `apply`, `wait`, `status` and `delete` come here when they are given one.

mod chart;
mod crds;
pub mod delete;
pub mod deploy;
pub mod history;
mod preview;
mod rollback;
pub mod steps;
mod take_over;
pub mod tasks;
pub mod wait;

use kubesettle_core::internal::task::ReleaseId;

use crate::client::api::EarlyExit;
use crate::client::resolve::ResolveError;
use crate::{InputError, Outcome};

/// The limit of a label's value, since the record is labelled with the name.
const MAX_NAME_LENGTH: usize = 63;

/// The name becomes part of the names of Secrets, and the value of a label.
pub fn release_id(name: &str, namespace: &str) -> Result<ReleaseId, InputError> {
    let is_dns_label = |part: &str| {
        let is_allowed = |character: char| matches!(character, 'a'..='z' | '0'..='9' | '-');
        !part.is_empty() && part.chars().all(is_allowed) && !part.starts_with('-') && !part.ends_with('-')
    };
    if name.len() > MAX_NAME_LENGTH || !name.split('.').all(is_dns_label) {
        return Err(InputError::new(format!(
            "{name:?} cannot be the name of a release: use at most {MAX_NAME_LENGTH} lower-case letters, digits, \
             '-' and '.', with a letter or digit at each end"
        )));
    }
    Ok(ReleaseId { namespace: namespace.to_owned(), name: name.to_owned() })
}

/// Ends a command that the state of the release refuses.
pub fn failure(cause: String) -> ResolveError {
    ResolveError::Cluster(EarlyExit(Outcome::Failed, cause))
}

/// The cause for a release that does not exist.
fn not_found(id: &ReleaseId) -> String {
    format!("there is no {id}")
}
