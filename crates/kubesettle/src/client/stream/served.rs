//! What discovery tells the streams.

use std::sync::Arc;

use kubesettle_core::internal::model::{Interest, Resource, ResourceVersion};
use kubesettle_core::internal::tracker::Observation;
use tokio::sync::mpsc::unbounded_channel;

use crate::client::api::{DiscoveredResources, Discovery, Transport, Unreachable};

/// Fails if the user is not permitted to read discovery, since the built-in kinds alone would pass for all of them.
async fn discover(transport: &Arc<Transport>) -> Result<DiscoveredResources, Unreachable> {
    let (delays, _) = unbounded_channel();
    let discovered = Discovery::new(transport.clone(), delays).all_resources().await?;
    match discovered.refusal {
        Some(refusal) => Err(refusal.into()),
        None => Ok(discovered),
    }
}

/// Whether discovery confirms that the server does not serve this resource.
///
/// A 404 alone could be a proxy's, and must not be taken to mean that every object has gone.
pub async fn is_missing(transport: &Arc<Transport>, resource: &Resource) -> bool {
    if resource.is_built_in() {
        return false;
    }
    let Ok(DiscoveredResources { served, groups_down, .. }) = discover(transport).await else { return false };
    let has_named_groups = served.iter().any(|entry| !entry.resource.group.is_empty());
    let is_served = served.iter().any(|entry| entry.resource.is(&resource.group, &resource.kind));
    has_named_groups && !is_served && !groups_down.contains(&*resource.group)
}

/// Reports the served kinds as a list.
pub async fn list(transport: &Arc<Transport>, interest: &Interest, observe: impl Fn(Observation)) {
    match discover(transport).await {
        Err(error) => observe(Observation::Denied(error.to_string())),
        Ok(DiscoveredResources { served, .. }) => {
            observe(Observation::ListStarted);
            for entry in served {
                observe(Observation::Seen(interest.read(entry.resource.to_discovery_entry())));
            }
            observe(Observation::ListEnded(ResourceVersion::default()));
        }
    }
}
