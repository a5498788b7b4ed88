//! Targets that are chosen by their labels, and come and go with them.

use std::collections::BTreeMap;

use super::interest::{Filter, Interest};
use super::spec::TargetSpec;
use super::target::{Blind, PinnedBy, Target, in_view};
use super::{TargetId, Tracker};
use crate::Update;
use crate::api::labels::Selector;
use crate::api::object::Uid;
use crate::api::resource::Resource;
use crate::rules::Rule;

pub struct Selection {
    pub interest: Interest,
    /// Whether its members must be worked out again.
    pub is_stale: bool,
    pub blind: Option<Blind>,
    selector: Selector,
    members: BTreeMap<Uid, TargetId>,
}

impl Tracker {
    /// Waits for whatever matches, now or later.
    pub fn select(&mut self, resource: Resource, namespace: &str, selector: Selector) {
        let interest = Interest {
            namespace: resource.namespaced.then(|| namespace.to_owned()),
            filter: Filter::Labels(selector.clone()),
            detail: Rule::of(&resource).detail,
            resource,
        };
        self.streams.want(&interest);
        let blind = Some(Blind::Pending);
        self.selections.push(Selection { interest, is_stale: true, blind, selector, members: BTreeMap::new() });
    }

    pub(super) fn update_selections(&mut self) {
        let was_unmatched = self.unmatched().is_some();
        let mut selections = std::mem::take(&mut self.selections);
        for selection in selections.iter_mut().filter(|selection| selection.is_stale) {
            self.update_members(selection);
        }
        self.selections = selections;
        if let Some(unmatched) = self.unmatched().filter(|_| !was_unmatched) {
            self.notify(Update::Notice(None, format!("{unmatched}; waiting for one to appear")));
        }
    }

    fn update_members(&mut self, selection: &mut Selection) {
        let view = in_view(&self.streams, &selection.interest);
        (selection.is_stale, selection.blind) = (false, view.as_ref().err().cloned());
        let Ok(stream) = view else { return };
        let namespace = selection.interest.namespace.as_deref();
        let matches: Vec<_> =
            stream.store.select(namespace, &selection.selector).into_iter().map(|it| it.object.clone()).collect();

        let mut former = std::mem::take(&mut selection.members);
        for object in matches {
            let id = former.remove(object.uid()).unwrap_or_else(|| {
                let spec = TargetSpec::named(
                    selection.interest.resource.clone(),
                    namespace.unwrap_or_default(),
                    object.name(),
                );
                self.insert(Target::new(spec, selection.interest.clone(), PinnedBy::FirstRead))
            });
            selection.members.insert(object.uid().clone(), id);
        }
        for id in former.into_values() {
            if let Some(left) = self.retire(id) {
                self.notify(Update::Notice(Some(left.reference()), "no longer selected".to_owned()));
            }
        }
    }

    /// Says so if the selections have been read and none has a member. That is neither success nor failure.
    pub(super) fn unmatched(&self) -> Option<String> {
        let selector = &self.selections.first()?.selector;
        self.selections.iter().all(|selection| selection.blind.is_none() && selection.members.is_empty()).then(|| {
            let kinds: Vec<_> = self.selections.iter().map(|selection| &*selection.interest.resource.plural).collect();
            let labels = if selector.is_empty() { String::new() } else { format!(" with labels {selector}") };
            format!("there are no {}{labels}", kinds.join(" or "))
        })
    }
}
