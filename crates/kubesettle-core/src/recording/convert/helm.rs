//! The task of a wait for Helm, and the updates from Helm's record.

use super::parse_time;
use super::task::register_conditions_of;
use crate::recording::error::LineError;
use crate::recording::format;
use crate::recording::mask::Mask;
use crate::task::Task;
use crate::task::helm::{HelmState, HelmUpdate, HelmWait};
use crate::task::release::ReleaseId;

impl format::HelmWait {
    pub(super) fn record(spec: &HelmWait) -> Self {
        let ReleaseId { namespace, name } = spec.id.clone();
        Self { namespace, name, checks_once: spec.checks_once, runs_helm: spec.runs_helm }
    }

    pub(super) fn restore(self) -> Task {
        let Self { namespace, name, checks_once, runs_helm } = self;
        Task::Helm(HelmWait { id: ReleaseId { namespace, name }, checks_once, runs_helm })
    }
}

impl format::HelmUpdate {
    pub(super) fn record(update: &HelmUpdate, mask: &mut Mask) -> Self {
        // The revision has Secrets that were not known when the recording began. Nothing is watched before its members.
        if !update.members.is_empty() {
            mask.learn_for_objects();
        }
        for target in update.members.iter().chain(&update.hooks) {
            register_conditions_of(target, mask);
        }
        Self {
            state: match update.state {
                HelmState::Absent => format::HelmState::Absent,
                HelmState::Pending => format::HelmState::Pending,
                HelmState::Deployed => format::HelmState::Deployed,
                HelmState::Failed => format::HelmState::Failed,
            },
            created_at: update.created_at.map(|time| time.to_string()),
            updated_at: update.updated_at.map(|time| time.to_string()),
            members: update.members.iter().map(|target| format::Target::record(target, mask)).collect(),
            hooks: update.hooks.iter().map(|target| format::Target::record(target, mask)).collect(),
            message: mask.message_about_a_write(&update.message),
            pre_hooks: update.pre_hooks,
            post_hooks: update.post_hooks,
            follows_a_failure: update.follows_a_failure,
            runs_a_nameless_hook: update.runs_a_nameless_hook,
        }
    }

    pub fn restore(self) -> Result<HelmUpdate, LineError> {
        Ok(HelmUpdate {
            state: match self.state {
                format::HelmState::Absent => HelmState::Absent,
                format::HelmState::Pending => HelmState::Pending,
                format::HelmState::Deployed => HelmState::Deployed,
                format::HelmState::Failed => HelmState::Failed,
            },
            message: self.message,
            created_at: self.created_at.as_deref().and_then(parse_time),
            updated_at: self.updated_at.as_deref().and_then(parse_time),
            members: self.members.into_iter().map(format::Target::restore).collect::<Result<_, _>>()?,
            hooks: self.hooks.into_iter().map(format::Target::restore).collect::<Result<_, _>>()?,
            pre_hooks: self.pre_hooks,
            post_hooks: self.post_hooks,
            follows_a_failure: self.follows_a_failure,
            runs_a_nameless_hook: self.runs_a_nameless_hook,
        })
    }
}
