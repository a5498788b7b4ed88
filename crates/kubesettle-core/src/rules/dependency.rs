//! The other targets whose verdicts a rule reads, such as the workloads behind a Service.

use std::sync::Arc;

use super::Verdict;
use super::rulebook::LinkedObjects;
use crate::model::labels::Selector;
use crate::model::object::Object;
use crate::model::reference::ObjectKey;
use crate::model::store::Seen;
use crate::model::time::Moment;
use crate::status::with_reason;
use crate::{ObjectRef, State};

/// Which other targets a verdict depends on.
pub enum Dependency {
    /// The targets in the same namespace whose pods have these labels.
    Pods(Selector),
    /// All targets that run pods, since any of them may be the object's controller.
    AnyWorkload,
    /// These Services, as far as they are among the targets.
    Services(Vec<ObjectKey>),
    /// This workload, whether or not it is among the targets.
    Workload(ObjectKey),
    /// What a rule of the catalogue reads beside its own object.
    Linked(LinkedObjects),
}

/// The present state of a target that another one depends on.
#[derive(Clone)]
pub struct DependencyStatus {
    pub object: ObjectRef,
    /// `None` while it cannot be judged.
    pub verdict: Option<Verdict>,
    /// Why we may not read it, if we may not.
    pub refusal: Option<String>,
    pub live: Option<Arc<Object>>,
    /// The version that our write replaced, and when it did.
    pub replaced: Option<Seen>,
    /// Whether the user did not name it. It then has no report, so its failure and warnings become the dependent's.
    pub is_implicit: bool,
    /// Whether an annotation says not to wait for it.
    pub is_skipped: bool,
    pub is_rolling_out: bool,
    /// When it settled, unless it already had at the first check.
    pub settled_at: Option<Moment>,
    pub draining_since: Option<Moment>,
}

impl DependencyStatus {
    pub fn is_settled(&self) -> bool {
        self.verdict.as_ref().is_some_and(|verdict| verdict.settled)
    }

    /// The verdict on a target that waits for this one, whether or not this one has failed.
    pub fn waiting_verdict(&self) -> Verdict {
        let waiting = Verdict::waiting_for(self);
        match &self.verdict {
            Some(own) => Verdict { message: with_reason(waiting.message, &own.message), ..waiting }.quoting(own),
            None => waiting,
        }
    }

    /// The verdict on a target that waits for this one, and fails if this one has.
    pub fn waiting_or_failed_verdict(&self) -> Verdict {
        match &self.verdict {
            Some(own) if own.state == State::Failed => {
                let failed = Verdict::failed(format!("{}: {}", self.object, own.message));
                Verdict { waits_for_others: !self.is_implicit, ..failed }.quoting(own)
            }
            _ => self.waiting_verdict(),
        }
    }
}
