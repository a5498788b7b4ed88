//! The server's side of one list and watch.

use std::sync::Arc;

use super::Cluster;
use crate::json::Json;
use crate::model::interest::{Filter, Interest};
use crate::model::object::{Object, ResourceVersion};
use crate::tracker::stream::Observation;

pub struct Watch {
    pub interest: Interest,
    /// The resource version up to which it has reported. `None` before its list.
    position: Option<usize>,
}

impl Watch {
    pub fn new(interest: Interest) -> Self {
        Self { interest, position: None }
    }

    pub fn has_listed(&self) -> bool {
        self.position.is_some()
    }

    /// Whether an object of its kind has changed since it last reported.
    pub fn is_behind(&self, cluster: &Cluster) -> bool {
        let Some(position) = self.position else { return true };
        cluster.events[position..].iter().any(|event| event.resource == self.interest.resource)
    }

    /// Lists the objects as they are. The watch continues from there.
    pub fn list(&mut self, cluster: &Cluster) -> Vec<Observation> {
        self.position = Some(cluster.version());
        let items = cluster.all(&self.interest.resource).filter_map(|json| self.read_if_matching(json));
        let mut observations = vec![Observation::ListStarted];
        observations.extend(items.map(Observation::Seen));
        observations.push(Observation::ListEnded(ResourceVersion(cluster.version().to_string())));
        observations
    }

    /// The changes since it last reported.
    pub fn take_events(&mut self, cluster: &Cluster) -> Vec<Observation> {
        let position = self.position.replace(cluster.version()).expect("a watch begins with a list");
        let mut observations = Vec::new();
        for event in cluster.events[position..].iter().filter(|event| event.resource == self.interest.resource) {
            let matched_before = || event.previous.as_ref().is_some_and(|json| self.read_if_matching(json).is_some());
            match self.read_if_matching(&event.object) {
                Some(object) if event.is_deletion => observations.push(Observation::Deleted(object)),
                Some(object) => observations.push(Observation::Seen(object)),
                // The server reports an object that stops matching as deleted.
                None if matched_before() => {
                    observations.push(Observation::Deleted(self.interest.read(event.object.clone())));
                }
                None => {}
            }
        }
        observations
    }

    /// Goes back by this many versions, so that their events come again.
    pub fn rewind(&mut self, versions: usize) {
        self.position = self.position.map(|position| position.saturating_sub(versions));
    }

    /// Forgets its position, so that it must list again.
    pub fn expire(&mut self) {
        self.position = None;
    }

    fn read_if_matching(&self, json: &Json) -> Option<Arc<Object>> {
        if let Some((field, value)) = self.interest.fields.split_once('=')
            && json[field] != value
        {
            return None;
        }
        // Reading an object is most of what a list costs.
        if matches!(&self.interest.filter, Filter::Name(name) if json["metadata"]["name"] != **name) {
            return None;
        }
        let object = self.interest.read(json.clone());
        if self.interest.includes(&object) { Some(object) } else { None }
    }
}
