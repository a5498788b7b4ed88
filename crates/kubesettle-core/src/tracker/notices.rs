//! What the user is told of streams that do not work, and how often.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use super::stream::Observation;
use crate::model::resource::Resource;
use crate::model::time::Moment;

/// A link that keeps breaking, or stays broken, is mentioned this often.
const REPEAT_AFTER: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Notices {
    polled: BTreeSet<Resource>,
    recent: HashMap<String, Moment>,
}

impl Notices {
    /// The notice for this observation, unless it needs none or the user has had it lately.
    pub fn about(&mut self, resource: &Resource, observation: &Observation, now: Moment) -> Option<String> {
        match observation {
            Observation::Disconnected(reason) => {
                self.recent.retain(|_, emitted_at| now < *emitted_at + REPEAT_AFTER);
                let notice = format!("cannot read {}: {reason}; trying again", resource.plural);
                if self.recent.contains_key(&notice) {
                    return None;
                }
                self.recent.insert(notice.clone(), now);
                Some(notice)
            }
            Observation::Polling(reason) if self.polled.insert(resource.clone()) => {
                Some(format!("cannot watch {}: {reason}; polling instead", resource.plural))
            }
            _ => None,
        }
    }
}
