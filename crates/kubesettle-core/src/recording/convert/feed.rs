//! Watches and log reads, and the events that they deliver.

use std::sync::Arc;

use jiff::Timestamp;

use super::parse_time;
use crate::diagnoser::logs::LogEvent;
use crate::expr::condition::Reading;
use crate::model::authorship::Authorship;
use crate::model::cluster::ClusterId;
use crate::model::interest::{Filter, Interest};
use crate::model::object::{Object, ResourceVersion};
use crate::model::ownership::Manager;
use crate::model::resource::Resource;
use crate::recording::format::{self, Feed, FeedEvent};
use crate::recording::mask::Mask;
use crate::status::ObservedGeneration;
use crate::tracker::LogRequest;
use crate::tracker::stream::Observation;

impl Feed {
    pub fn record_watch(interest: &Interest, mask: &mut Mask) -> Self {
        let (name, labels) = match &interest.filter {
            Filter::Name(name) => (Some(name.clone()), String::new()),
            Filter::Labels(selector) => (None, mask.selector(selector)),
        };
        Self::Watch {
            resource: format::Resource::record(&interest.resource),
            namespace: interest.namespace.clone(),
            name,
            labels,
            fields: interest.fields.to_string(),
        }
    }

    pub fn in_cluster(self, cluster: ClusterId) -> Self {
        match cluster {
            ClusterId::Own => self,
            ClusterId::Members => Self::InMembersCluster(Box::new(self)),
        }
    }

    /// The cluster that it is from, and what it reads there.
    pub fn parts(&self) -> (ClusterId, &Self) {
        match self {
            Self::InMembersCluster(feed) => (ClusterId::Members, feed),
            feed => (ClusterId::Own, feed),
        }
    }

    pub fn record_log(request: &LogRequest) -> Self {
        let LogRequest { namespace, pod, container, previous, follow, .. } = request.clone();
        Self::Log { namespace, pod, container, previous, follow }
    }
}

impl FeedEvent {
    pub fn record_watch(observation: &Observation, resource: &Resource, mask: &mut Mask) -> Self {
        match observation {
            Observation::ListStarted => Self::ListStarted,
            Observation::ListEnded(version) => Self::ListEnded(version.0.clone()),
            Observation::Seen(object) => Self::Seen(format::Object::record(object, resource, mask)),
            Observation::Deleted(object) => Self::Deleted(format::Object::record(object, resource, mask)),
            Observation::Disconnected(reason) => Self::Disconnected(mask.message(reason)),
            Observation::Resumed => Self::Resumed,
            Observation::Polling(reason) => Self::Polling(mask.message(reason)),
            Observation::Denied(reason) => Self::Denied(mask.message(reason)),
            Observation::Unserved => Self::Unserved,
        }
    }

    /// Returns `None` for an event that only a log has.
    pub fn restore_watch(&self, interest: &Interest) -> Option<Observation> {
        Some(match self {
            Self::ListStarted => Observation::ListStarted,
            Self::ListEnded(version) => Observation::ListEnded(ResourceVersion(version.clone())),
            Self::Seen(object) => Observation::Seen(Arc::new(object.restore(interest))),
            Self::Deleted(object) => Observation::Deleted(Arc::new(object.restore(interest))),
            Self::Disconnected(reason) => Observation::Disconnected(reason.clone()),
            Self::Resumed => Observation::Resumed,
            Self::Polling(reason) => Observation::Polling(reason.clone()),
            Self::Denied(reason) => Observation::Denied(reason.clone()),
            Self::Unserved => Observation::Unserved,
            Self::Lines(_) | Self::Ended => return None,
        })
    }

    /// Returns `None` for lines that are left out of the recording. `follow` is as in the [`LogRequest`].
    pub fn record_log(event: &LogEvent, follow: bool, mask: &mut Mask) -> Option<Self> {
        Some(match event {
            LogEvent::Lines(_) if !mask.keeps_details => return None,
            LogEvent::Lines(lines) => Self::Lines(lines.iter().map(|line| mask.message(line)).collect()),
            LogEvent::Ended if mask.keeps_details || follow => Self::Ended,
            LogEvent::Ended => Self::Denied("it was left out of the recording".to_owned()),
            LogEvent::Unavailable(reason) => Self::Denied(mask.message(reason)),
        })
    }

    pub fn restore_log(&self) -> LogEvent {
        match self {
            Self::Lines(lines) => LogEvent::Lines(lines.clone()),
            Self::Denied(reason) => LogEvent::Unavailable(reason.clone()),
            _ => LogEvent::Ended,
        }
    }
}

impl format::Object {
    fn record(object: &Object, resource: &Resource, mask: &mut Mask) -> Self {
        let json = mask.object(object.json(), resource);
        let lost_results = mask.lost_results(object, &json, resource);
        let mut condition_results = Vec::new();
        for (condition, result) in object.readings().iter().chain(&lost_results) {
            let result = format::ConditionResult::record(result, resource, mask);
            condition_results.push((format::Condition::record(condition, resource, mask), result));
        }
        let text = |time: Option<Timestamp>| time.map(|time| time.to_string());
        let manager = |manager: &Manager| (manager.name.clone(), text(manager.wrote_at));
        let authorship = object.authorship();
        Self {
            json,
            resource_version: object.version().0.clone(),
            managers: object.managers().iter().map(manager).collect(),
            spec_written_at: text(authorship.spec_written_at),
            status_written_at: text(authorship.status_written_at),
            status_moves_generation: authorship.status_moves_generation,
            spec_was_written_again: authorship.spec_was_written_again,
            replicas_are_scaled: authorship.replicas_are_scaled,
            is_paused_by_its_manifest: authorship.is_paused_by_its_manifest,
            template_edit: authorship.template_edit.as_deref().map(manager),
            condition_results,
        }
    }

    /// Returns the object as a watch with this interest would have delivered it.
    fn restore(&self, interest: &Interest) -> Object {
        let time = |text: &Option<String>| text.as_deref().and_then(parse_time);
        let manager = |(name, at): &(String, Option<String>)| Manager { name: name.clone(), wrote_at: time(at) };
        let authorship = Authorship {
            spec_written_at: time(&self.spec_written_at),
            status_written_at: time(&self.status_written_at),
            status_moves_generation: self.status_moves_generation,
            replicas_are_scaled: self.replicas_are_scaled,
            is_paused_by_its_manifest: self.is_paused_by_its_manifest,
            spec_was_written_again: self.spec_was_written_again,
            template_edit: self.template_edit.as_ref().map(manager).map(Box::new),
        };
        let mut results = Vec::new();
        for (condition, result) in &self.condition_results {
            if let Ok(condition) = condition.restore() {
                results.push((condition, result.restore()));
            }
        }
        let version = ResourceVersion(self.resource_version.clone());
        let object = Object::new(self.json.clone(), &interest.resource, interest.detail);
        object.restored(version, self.managers.iter().map(manager).collect(), authorship, results)
    }
}

impl format::ConditionResult {
    fn record(result: &Reading, resource: &Resource, mask: &mut Mask) -> Self {
        match result {
            Reading::Met(Some(ObservedGeneration(generation))) if !resource.is("", "Secret") => {
                Self::MetFor(*generation)
            }
            Reading::Met(_) => Self::Met,
            Reading::Unmet(reason) => Self::Unmet(mask.message(reason)),
            Reading::Misfit(reason) => Self::Inapplicable(mask.message(reason)),
            Reading::Overrun => Self::LimitExceeded,
        }
    }

    fn restore(&self) -> Reading {
        match self {
            Self::MetFor(generation) => Reading::Met(Some(ObservedGeneration(*generation))),
            Self::Met => Reading::Met(None),
            Self::Unmet(reason) => Reading::Unmet(reason.clone()),
            Self::Inapplicable(reason) => Reading::Misfit(reason.clone()),
            Self::LimitExceeded => Reading::Overrun,
        }
    }
}
