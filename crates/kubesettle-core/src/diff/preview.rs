//! All the changes of one command, from which its digest and its diff are made.

use serde_json::Value;

use super::change::ObjectChange;
use super::consequences::{self, Facts, Settings, Summary};
use super::digest::DigestInput;
use super::fields::changed_fields;
use super::masking::masked;
use crate::json::Json;
use crate::redaction::Redactor;
use crate::{Consequence, ConsequenceKind, Diff, DiffAction, DiffDigest, ObjectDiff};

/// What a command would do to each object. It has the values of Secrets, so it must reach no output and no recording.
#[derive(Default)]
pub struct Preview {
    /// In the order in which they are shown.
    pub changes: Vec<ObjectChange>,
    /// What could not be read, apart from the objects, and may hide further changes.
    pub unread: Vec<String>,
    /// What happens that is about no single object.
    pub effects: Vec<String>,
    /// What a release does differently from a plain apply.
    pub settings: Settings,
}

impl Preview {
    fn is_incomplete(&self) -> bool {
        !self.unread.is_empty()
            || self.changes.iter().any(|change| change.action == DiffAction::Unknown || change.unread.is_some())
    }

    /// `None` if not all changes are known. `redactor` must know the secrets of the manifests, and no others.
    pub fn digest_input(&self, redactor: &Redactor) -> Option<DigestInput> {
        if self.is_incomplete() {
            return None;
        }
        let part_of = |change: &ObjectChange| change.digest_part.to_input(&change.target.resource, redactor);
        let parts: Vec<_> = self.changes.iter().filter_map(part_of).collect();
        // The order of the manifests decides nothing that their annotations do not.
        let mut texts: Vec<_> = parts.iter().map(|part| part.text.as_str()).collect();
        texts.sort_unstable();
        Some(DigestInput { text: texts.join("\n"), has_secrets: parts.iter().any(|part| part.has_secrets) })
    }

    /// Works out what follows from the changes. Call it again once the questions that it leaves in `facts` are answered.
    ///
    /// Objects outside `namespace` are named with theirs.
    pub fn consequences(&mut self, facts: &Facts, namespace: &str) -> Vec<Consequence> {
        let mut summary = Summary::new(namespace);
        for effect in &self.effects {
            summary.add_general(ConsequenceKind::Effect, effect.clone());
        }
        consequences::find(&mut self.changes, self.settings, facts, &mut summary);
        for unread in &self.unread {
            summary.add_general(ConsequenceKind::Unchecked, unread.clone());
        }
        summary.into_consequences()
    }

    /// Hides every secret that `redactor` knows, and all the values of Secrets.
    pub fn into_diff(
        self,
        mut consequences: Vec<Consequence>,
        digest: Option<DiffDigest>,
        redactor: &Redactor,
    ) -> Diff {
        for consequence in &mut consequences {
            redactor.hide(&mut consequence.message);
        }
        let is_incomplete = self.is_incomplete();
        let objects = self.changes.into_iter().map(|change| object_diff(change, redactor)).collect();
        let mut diff = Diff { objects, consequences, digest, is_incomplete };
        if diff.is_refused() {
            diff.digest = None;
        }
        diff
    }
}

fn object_diff(change: ObjectChange, redactor: &Redactor) -> ObjectDiff {
    let object = change.reference();
    let ObjectChange { target, action, step, mut unchecked, mut reason, is_change, shown, .. } = change;
    reason.iter_mut().chain(&mut unchecked).for_each(|text| redactor.hide(text));
    let (before, after) = shown.map(|(before, after)| masked(&before, &after, redactor)).unwrap_or_default();
    let fields = if before.is_null() || after.is_null() { Vec::new() } else { changed_fields(&before, &after) };
    let unless_null = |json: &Json| if json.is_null() { None } else { Some(Value::from(json)) };
    ObjectDiff {
        object,
        location: target.location,
        step: step.map(|step| step.key),
        action,
        is_change,
        reason,
        unchecked,
        before: unless_null(&before),
        after: unless_null(&after),
        fields,
    }
}
