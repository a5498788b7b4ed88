//! Keeps a release from deleting an object that has stopped being its own since it decided to.

use std::collections::HashMap;

use crate::Change;
use crate::model::annotations::RELEASE;
use crate::model::object::Object;
use crate::model::reference::ObjectKey;

/// The members of a release that a delete is about.
pub struct Membership {
    /// The release's value of the annotation `kubesettle/release`.
    pub mark: String,
    pub uids: HashMap<ObjectKey, String>,
    /// What a deletion is reported as.
    pub change: Change,
}

impl Membership {
    pub(super) fn includes(&self, key: &ObjectKey, live: &Object) -> bool {
        let has_its_uid = self.uids.get(key).is_some_and(|uid| live.metadata()["uid"] == uid.as_str());
        // A member that was taken over from Helm has Helm's annotations until it is written.
        let release = live.annotations()[RELEASE].as_str().map(str::to_owned).or_else(|| live.helm_release());
        has_its_uid && release.as_ref() == Some(&self.mark)
    }
}
