//! `--refresh`: asks a controller to look at its source now, and notices when it has. It is the wait's only write.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::flux::is_suspended;
use super::questions::{ClusterObject, Question, Questions};
use crate::json::json;
use crate::model::annotations::{ARGO_REFRESH, FLUX_REFRESH};
use crate::model::object::{Object, ResourceVersion};
use crate::session::request::{Reply, Request, Verb};
use crate::spec::target::TargetSpec;
use crate::task::gitops::DeployerKind;

#[derive(Clone, Debug, PartialEq)]
pub enum RefreshState {
    Sent,
    /// The annotation was stored with this version of the object.
    Stored(ResourceVersion),
    /// The controller has answered.
    Handled,
    /// No answer will come, as the write was refused or the object is suspended.
    Dropped,
}

#[derive(Default)]
pub struct Refreshes(BTreeMap<ClusterObject, RefreshState>);

impl Refreshes {
    /// Asks for a refresh unless that has been done, and says how far it has got. `token` must be new to Flux.
    pub fn advance(
        &mut self,
        key: &ClusterObject,
        target: &TargetSpec,
        live: &Object,
        token: &str,
        questions: &mut Questions,
    ) -> RefreshState {
        let is_argo = DeployerKind::of(&target.resource) == Some(DeployerKind::Application);
        let state = match self.0.get(key) {
            None | Some(RefreshState::Stored(_)) if is_suspended(live) => RefreshState::Dropped,
            None => {
                let annotations = if is_argo { json!({ARGO_REFRESH: "normal"}) } else { json!({FLUX_REFRESH: token}) };
                let patch = Verb::Patch(json!({"metadata": {"annotations": annotations}})).of(target);
                questions.ask(key.0, Request::Plain(patch), Question::Refresh(key.clone()));
                RefreshState::Sent
            }
            Some(RefreshState::Stored(version)) if has_handled(live, version, is_argo) => RefreshState::Handled,
            Some(state) => state.clone(),
        };
        self.0.insert(key.clone(), state.clone());
        state
    }

    /// Returns the reason if the write was refused.
    pub fn note_reply(&mut self, key: ClusterObject, reply: Reply) -> Option<String> {
        let (state, refusal) = match reply.into_object() {
            Ok(object) => (RefreshState::Stored(ResourceVersion::of(&object)), None),
            Err(error) => (RefreshState::Dropped, Some(error.to_string())),
        };
        self.0.insert(key, state);
        refusal
    }

    pub fn is_any_unanswered(&self) -> bool {
        self.0.values().any(|state| *state == RefreshState::Sent)
    }
}

impl RefreshState {
    pub fn is_under_way(&self) -> bool {
        matches!(self, Self::Sent | Self::Stored(_))
    }
}

/// Argo CD removes its annotation. Flux copies the value to the status, and someone else may have asked since.
fn has_handled(live: &Object, stored: &ResourceVersion, is_argo: bool) -> bool {
    let has_answered = if is_argo {
        live.annotations()[ARGO_REFRESH].is_null()
    } else {
        live.annotations()[FLUX_REFRESH] == live.status()["lastHandledReconcileAt"]
    };
    has_answered && live.version().compare(stored) == Some(Ordering::Greater)
}
