//! Reads a plan's ConfigMap, and keeps it up to date. Each write names the version before it.

use super::state::StoredPlan;
use crate::commands::Output;
use crate::json::{Json, json};
use crate::session::child::Numbers;
use crate::session::request::{Reply, RequestId, Verb};
use crate::spec::target::TargetSpec;

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Load,
    Save,
    /// After a conflict, to see whether it was only with a write of our own whose reply was lost.
    Compare,
}

pub struct Ledger {
    target: TargetSpec,
    runner: String,
    /// The ConfigMap as it was last read or written. `Null` if there is none.
    stored: Json,
    request: Option<(RequestId, Purpose)>,
    next: Option<Purpose>,
    last_error: Option<String>,
    pub failure: Option<String>,
}

impl Ledger {
    pub fn new(target: TargetSpec, runner: String) -> Self {
        Self {
            target,
            runner,
            stored: Json::Null,
            request: None,
            next: Some(Purpose::Load),
            last_error: None,
            failure: None,
        }
    }

    /// Gives up what is under way. The next step reads the ConfigMap afresh.
    pub fn reload(&mut self, outputs: &mut Vec<Output>) {
        outputs.extend(self.request.take().map(|(id, _)| Output::Cancel(id)));
        self.next = Some(Purpose::Load);
    }

    pub fn note_change(&mut self) {
        self.next.get_or_insert(Purpose::Save);
    }

    /// Whether the ConfigMap has all that has been noted.
    pub fn is_saved(&self) -> bool {
        self.request.is_none() && self.next.is_none() && self.failure.is_none()
    }

    pub fn obstacle(&self) -> String {
        let reason = self.last_error.as_deref().unwrap_or("the server has not answered");
        format!("cannot keep the plan's state in {}: {reason}", self.target.reference())
    }

    /// `None` if the ConfigMap does not exist.
    pub fn stored(&self) -> Option<&Json> {
        Some(&self.stored).filter(|stored| !stored.is_null())
    }

    /// Whether this runner was the last to save the state in this ConfigMap.
    pub fn is_ours(&self, config_map: &Json) -> bool {
        StoredPlan::read(config_map, false).is_ok_and(|plan| plan.state.runner == self.runner)
    }

    pub fn step(&mut self, plan: &StoredPlan, numbers: &mut Numbers, outputs: &mut Vec<Output>) {
        let Some(purpose) = self.next.take_if(|_| self.request.is_none() && self.failure.is_none()) else { return };
        let content = |metadata: &Json, data| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
        let verb = match ((purpose == Purpose::Save).then(|| plan.to_data()), self.stored()) {
            (None, _) => Verb::Get,
            (Some(data), Some(stored)) if stored["data"] == data => return,
            (Some(data), Some(stored)) => Verb::Replace(content(&stored["metadata"], data)),
            (Some(data), None) => {
                let labels = json!({"app.kubernetes.io/managed-by": "kubesettle"});
                Verb::Create(content(&json!({"name": self.target.name, "labels": labels}), data))
            }
        };
        let id = numbers.request();
        outputs.push(verb.on(&self.target, id));
        self.request = Some((id, purpose));
    }

    pub fn awaits(&self, id: RequestId) -> bool {
        self.request.is_some_and(|(ours, _)| ours == id)
    }

    pub fn on_reply(&mut self, reply: Reply) {
        if let Reply::Retrying(error) = &reply {
            self.last_error = Some(error.clone());
        }
        let Some((_, purpose)) = self.request.take_if(|_| reply.is_final()) else { return };
        self.last_error = None;
        let found = match (purpose, reply) {
            (_, Reply::Answered(found)) => found,
            (Purpose::Load | Purpose::Compare, Reply::Missing(_)) => Json::Null,
            (_, Reply::Conflict) => return self.next = Some(Purpose::Compare),
            (_, Reply::Missing(_)) if self.stored().is_some() => return self.next = Some(Purpose::Compare),
            (_, other) => {
                self.last_error = Some(other.into_refusal());
                return self.failure = Some(self.obstacle());
            }
        };
        if purpose == Purpose::Compare {
            if !self.is_ours(&found) && !found.is_null() && found["data"] != self.stored["data"] {
                let name = self.target.reference();
                self.failure = Some(format!("someone else has changed {name}, so this runner has stopped"));
            }
            self.note_change();
        }
        self.stored = found;
    }
}
