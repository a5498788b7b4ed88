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
    pub fn of(&mut self, resource: &Resource, observation: &Observation, now: Moment) -> Option<String> {
        match observation {
            Observation::Disconnected(reason) => {
                self.recent.retain(|_, told| now < *told + REPEAT_AFTER);
                let notice = format!("cannot read {}: {reason}; trying again", resource.plural);
                let is_new = !self.recent.contains_key(&notice);
                is_new.then(|| self.recent.insert(notice.clone(), now)).map(|_| notice)
            }
            Observation::Polling(reason) if self.polled.insert(resource.clone()) => {
                Some(format!("cannot watch {}: {reason}; polling instead", resource.plural))
            }
            _ => None,
        }
    }
}
