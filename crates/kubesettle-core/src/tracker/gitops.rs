//! What the wait for a GitOps controller needs beyond that of other commands: it gives some verdicts itself, and
//! judges objects that someone else has just written.

use std::collections::BTreeSet;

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

    /// Has the target judged by its conditions or its rule after all.
    pub fn leave_to_its_rule(&mut self, id: TargetId) {
        if let Some(target) = self.targets.get_mut(id) {
            target.judge = Judge::Rule;
            self.queue.push(id);
        }
    }

    /// Forgets what has been seen of these targets, and judges them only by lists that begin from now on.
    ///
    /// A watch that is open already can lag behind the one that has told us of the write.
    pub fn read_afresh(&mut self, ids: &[TargetId], now: Now) {
        let tick = self.outbox.next_tick();
        let mut open_streams = BTreeSet::new();
        for &id in ids {
            let Some(target) = self.targets.get_mut(id) else { continue };
            target.unpin();
            target.history = History::default();
            target.forget_verdict();
            target.read_after = Some(tick);
            if !target.is_background() {
                self.targets.mark_unsettled(id);
            }
            open_streams.extend(
                self.targets
                    .get(id)
                    .and_then(|target| self.watches.streams.serving(&target.own))
                    .map(|stream| stream.id),
            );
            self.targets.index_sync_state(id);
            self.queue.push(id);
        }
        self.reread(|stream| open_streams.contains(&stream.id), now);
    }
}
