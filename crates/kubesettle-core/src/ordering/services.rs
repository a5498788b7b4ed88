//! What an object waits for by depending on a Service.

use std::collections::HashMap;

use super::graph::WriteOrder;
use super::{ApplyOrder, OrderInput};
use crate::json::Json;
use crate::model::labels::pairs;
use crate::rules::{Dependency, Rule};

/// A copy of the orders in which each object also waits for the workloads of the Services that it depends on.
///
/// A Service is left out if one of its workloads is written after the object, since the gate does not wait then.
pub fn through_services(objects: &[OrderInput<'_>], orders: &[ApplyOrder]) -> Vec<ApplyOrder> {
    let mut wider = orders.to_vec();
    if orders.iter().all(|order| order.after.is_empty()) {
        return wider;
    }
    let write_order = WriteOrder::new(orders.to_vec());
    let workloads = Workloads::among(objects);
    let mut selected = HashMap::new();
    for (index, order) in orders.iter().enumerate() {
        for first in order.after.iter().copied() {
            let needed = selected.entry(first).or_insert_with(|| workloads.selected_by(&objects[first]));
            if !needed.iter().any(|workload| write_order.must_follow(*workload, index)) {
                wider[index].after.extend(needed.iter());
            }
        }
    }
    wider
}

/// A key and its value.
type Label<'a> = (&'a str, &'a str);

/// The objects that have pods, each with its index and its pods' labels.
///
/// They are indexed by namespace and label. The entry with no label has all of the namespace's workloads.
struct Workloads<'a>(HashMap<(Option<&'a str>, Option<Label<'a>>), Vec<Workload<'a>>>);

type Workload<'a> = (usize, &'a Json);

impl<'a> Workloads<'a> {
    fn among(objects: &[OrderInput<'a>]) -> Self {
        let mut workloads = HashMap::<_, Vec<_>>::new();
        for (index, OrderInput { target, .. }) in objects.iter().enumerate() {
            let Some(labels) = target.manifest.as_deref().and_then(Rule::of(&target.resource).pod_labels) else {
                continue;
            };
            for label in pairs(labels).map(Some).chain([None]) {
                workloads.entry((target.namespace.as_deref(), label)).or_default().push((index, labels));
            }
        }
        Self(workloads)
    }

    /// The workloads whose pods the object selects. There are none unless it is a Service.
    fn selected_by(&self, OrderInput { target, .. }: &OrderInput<'_>) -> Vec<usize> {
        let reliance = target.manifest.as_deref().and_then(Rule::of(&target.resource).depends_on);
        let Some(Dependency::Pods(selector)) = reliance else { return Vec::new() };
        let labels = selector.required_labels().map(Some).chain([None]);
        let with_label = |label| self.0.get(&(target.namespace.as_deref(), label)).map_or(&[][..], Vec::as_slice);
        let candidates = labels.map(with_label).min_by_key(|workloads| workloads.len()).unwrap_or_default();
        candidates.iter().filter(|(_, labels)| selector.matches(labels)).map(|(index, _)| *index).collect()
    }
}
