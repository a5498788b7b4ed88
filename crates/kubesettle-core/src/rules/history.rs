//! What a rule remembers from one verdict to the next.

use super::debounce::Debounce;
use crate::model::object::Object;
use crate::model::time::Moment;
use crate::status::Condition;

/// What earlier verdicts on a target have shown since it was pinned.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    /// Whether a pod of the current revision has counted as ready.
    pub had_working_pod: bool,
    /// Since when only old pods that are stopping have kept the target from settling.
    pub draining_since: Option<Moment>,
    /// Since when the verdict has been a provisional one.
    pub provisional_since: Option<Moment>,
    /// Whether the status has differed from the pin's, even if it is the same again by now.
    pub status_has_changed: bool,
    /// Whether `status.conditions` has differed from the pin's.
    pub conditions_have_changed: bool,
    /// Whether the status has had a `Ready` condition, true or not.
    pub had_ready_condition: bool,
    /// Whether a rollout has been seen in progress, and the target has not settled since.
    pub is_rolling_out: bool,
    /// Whether our write has been seen to leave a Service with no pod. Its former pods may have gone since.
    pub was_cut_off: bool,
    /// Whether something that the target owns has shown that its operator has seen the change of spec.
    pub has_operator_acted: bool,
    /// Whether `debounce` has seen a verdict. Only the first can skip the delay by the age of its status.
    pub was_judged: bool,
    /// The success or failure of the last verdict, if that must hold before it counts.
    pub debounce: Option<Debounce>,
}

impl History {
    /// Takes note of a version of the object, before it is judged.
    pub fn note(&mut self, live: &Object, pinned: &Object) {
        let live = live.status();
        let pinned = pinned.status();
        self.status_has_changed = self.status_has_changed || live != pinned;
        self.conditions_have_changed = self.conditions_have_changed || live["conditions"] != pinned["conditions"];
        self.had_ready_condition |= [live, pinned].into_iter().any(|status| Condition::find(status, "Ready").is_some());
    }
}
