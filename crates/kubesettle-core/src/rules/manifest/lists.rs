//! Compares a list of the manifest with the live one. Admission and other managers add items to some lists.

use super::values::Position;
use super::{Comparison, Difference};
use crate::json::{Json, as_text, items};
use crate::model::resource::PODS;

/// The fields by which the items of a list are told apart, where each item has one. The first that they have counts.
const KEYS: [&str; 8] = ["mountPath", "devicePath", "containerPort", "name", "port", "ip", "topologyKey", "uid"];
/// The lists with no key to which the server, admission or a controller adds.
const EXTENDED_LISTS: [&str; 6] = ["policyTypes", "tolerations", "taints", "finalizers", "clusterIPs", "ipFamilies"];

impl<'a> Comparison<'a> {
    pub(super) fn compare_lists(
        &self,
        asked: &'a Json,
        found: &'a Json,
        position: Position<'_>,
    ) -> Option<Difference<'a>> {
        let ours = items(asked);
        let theirs = items(found);
        let sample = if ours.is_empty() { theirs } else { ours };
        if let Some(key) = KEYS.into_iter().find(|key| sample.iter().all(|item| !item[*key].is_null())) {
            let index_of = |item: &Json| theirs.iter().position(|other| other[key] == item[key]);
            if position.name == "initContainers" && !ours.iter().filter_map(index_of).is_sorted() {
                return Some(Difference::new(asked, found));
            }
            return ours.iter().find_map(|item| {
                let candidates = theirs.iter().filter(|other| other[key] == item[key]);
                Some(
                    self.compare_with_any(item, candidates, position)?
                        .with_parent(format!("[{}]", as_text(&item[key]))),
                )
            });
        }
        let mut numbered = ours.iter().enumerate();
        if self.may_be_extended(position) {
            return numbered.find_map(|(index, item)| {
                Some(self.compare_with_any(item, theirs.iter(), position)?.with_parent(format!("[{index}]")))
            });
        }
        if ours.len() != theirs.len() {
            return Some(Difference::new(asked, found));
        }
        numbered.find_map(|(index, item)| {
            Some(self.compare(item, &theirs[index], position)?.with_parent(format!("[{index}]")))
        })
    }

    /// `None` if one of the candidates has all of the item. Otherwise how the first of them differs.
    fn compare_with_any(
        &self,
        item: &'a Json,
        candidates: impl Iterator<Item = &'a Json>,
        position: Position<'_>,
    ) -> Option<Difference<'a>> {
        let mut first = None;
        for candidate in candidates {
            match self.compare(item, candidate, position) {
                None => return None,
                Some(difference) if first.is_none() => first = Some(difference),
                Some(_) => {}
            }
        }
        Some(first.unwrap_or(Difference::new(item, &Json::Null)))
    }

    fn may_be_extended(&self, position: Position<'_>) -> bool {
        // Managed clusters keep webhooks away from their own namespaces in this way.
        let is_webhook_selector =
            self.resource.kind.ends_with("WebhookConfiguration") && position.name == "matchExpressions";
        let is_injected = *self.resource == PODS && !["command", "args"].contains(&position.name);
        EXTENDED_LISTS.contains(&position.name) || is_webhook_selector || is_injected
    }
}
