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
        has_its_uid && live.annotations()[RELEASE] == self.mark.as_str()
    }
}
