//! Whole lists that a release has just read, so that its next step need not read them again.
//!
//! This saves more than a request. For a list that must not be stale, the API server asks etcd how far its cache has
//! got, and it asks at most once in 100 ms for each resource: see `progressRequestPeriod` in `k8s.io/apiserver`. So each
//! further list of a resource can add that long to a deploy.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use kubesettle_core::internal::json::{Json, items, text};
use kubesettle_core::internal::model::Resource;

use crate::util::lock::locked;

type Scope = (Resource, Option<String>);

/// None of these lists ever confirms a success, since the tracker lists again after the last write, or skipped write.
#[derive(Default)]
pub struct RecentLists(Mutex<HashMap<Scope, (Json, Instant)>>);

impl RecentLists {
    /// If someone changes an object after it was listed here as unchanged, the deploy fails. So the age must be short.
    pub const MAX_AGE: Duration = Duration::from_millis(500);
    /// The limit for all lists together. More items would be too old by the time they are wanted, and only take up memory.
    pub const MAX_ITEMS: usize = 1000;

    /// Keeps the reply to a list of all of a resource's objects in a namespace, unless it is only their first page.
    pub fn insert(&self, resource: &Resource, namespace: Option<&str>, list: &Json, sent_at: Instant) {
        let mut lists = locked(&self.0);
        let item_count: usize =
            lists.values().map(|(kept, _)| kept).chain([list]).map(|list| items(&list["items"]).len()).sum();
        if text(&list["metadata"]["continue"]).is_empty() && item_count <= Self::MAX_ITEMS {
            lists.insert((resource.clone(), namespace.map(str::to_owned)), (list.clone(), sent_at));
        }
    }

    pub fn get(&self, resource: &Resource, namespace: Option<&str>) -> Option<Json> {
        let lists = locked(&self.0);
        let (list, sent_at) = lists.get(&(resource.clone(), namespace.map(str::to_owned)))?;
        if sent_at.elapsed() < Self::MAX_AGE { Some(list.clone()) } else { None }
    }

    pub fn clear(&self) {
        locked(&self.0).clear();
    }

    /// Moves all lists out of this set.
    pub fn take(&self) -> Self {
        Self(Mutex::new(std::mem::take(&mut locked(&self.0))))
    }
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::json;
    use kubesettle_core::internal::model::{CONFIG_MAPS, SECRETS};

    use super::*;

    #[test]
    fn only_a_whole_and_recent_list_of_the_same_objects_is_given_out() {
        let whole = json!({"metadata": {"resourceVersion": "7"}, "items": [{}]});
        let first_page = json!({"metadata": {"continue": "next"}, "items": [{}]});
        // A time ahead keeps the list recent, however slowly this test runs.
        let recently = Instant::now() + Duration::from_secs(3600);
        let lists = RecentLists::default();
        lists.insert(&CONFIG_MAPS, Some("whole"), &whole, recently);
        lists.insert(&CONFIG_MAPS, Some("paged"), &first_page, recently);
        lists.insert(&CONFIG_MAPS, Some("old"), &whole, Instant::now() - RecentLists::MAX_AGE);

        let found = ["whole", "paged", "old", "other"].map(|namespace| lists.get(&CONFIG_MAPS, Some(namespace)));
        assert_eq!(found, [Some(whole.clone()), None, None, None]);
        assert_eq!([lists.get(&SECRETS, Some("whole")), lists.get(&CONFIG_MAPS, None)], [None, None]);
        assert_eq!(lists.take().get(&CONFIG_MAPS, Some("whole")), Some(whole));
        assert_eq!(lists.get(&CONFIG_MAPS, Some("whole")), None);
    }
}
