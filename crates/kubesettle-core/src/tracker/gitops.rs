//! What the wait for a GitOps controller needs beyond that of other commands: it gives some verdicts itself, and
//! judges objects that someone else has just written.

use super::target::Judge;
use super::{TargetId, Tracker};
use crate::model::time::Now;
use crate::rules::{History, Verdict};

impl Tracker {
    /// Makes this the verdict of the target, in place of its rule's. With `None` it cannot be judged just now.
    pub fn give_verdict(&mut self, id: TargetId, verdict: Option<Verdict>) {
        let Some(target) = self.targets.get_mut(id) else { return };
        let is_unchanged = match (&target.judge, &verdict) {
            (Judge::Command(None), None) => true,
            (Judge::Command(Some(given)), Some(verdict)) => given.looks_the_same_as(verdict),
            _ => false,
        };
        if !is_unchanged {
            target.judge = Judge::Command(verdict.map(Box::new));
            self.queue.push(id);
        }
    }

    /// From now on the target's conditions or its rule judge it, and not the command.
    pub fn leave_to_its_rule(&mut self, id: TargetId) {
        if let Some(target) = self.targets.get_mut(id) {
            target.judge = Judge::Rule;
            self.queue.push(id);
        }
    }

    /// Says that someone else has just written these targets, and forgets what has been seen of them.
    ///
    /// Their watch can lag behind the one that has told us of the write. So neither a success nor a failure may rest
    /// on a list from before now.
    pub fn note_written(&mut self, ids: &[TargetId]) {
        let tick = self.outbox.next_tick();
        for &id in ids {
            let Some(target) = self.targets.get_mut(id) else { continue };
            target.unpin();
            target.history = History::default();
            target.forget_verdict();
            target.written_before = Some(tick);
            target.has_deferred_failure = false;
            if self.watches.streams.serving(&target.own).is_some() {
                self.confirmation.restart(tick);
            }
            if !target.is_background() {
                self.targets.mark_unsettled(id);
            }
            self.targets.index_sync_state(id);
            self.queue.push(id);
        }
    }

    /// Lists the target's stream again, if its failure has been deferred until such a list.
    pub(super) fn reread_for_deferred_failure(&mut self, id: TargetId, now: Now) {
        let Some(target) = self.targets.get(id).filter(|target| target.has_deferred_failure) else { return };
        if let Some(stream) = self.watches.streams.serving(&target.own)
            && Some(stream.id.0) < target.written_before
        {
            self.watches.streams.reopen(stream.id, now.moment, &mut self.outbox);
        }
    }
}
