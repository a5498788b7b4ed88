//! What discovery tells the streams.

use std::sync::Arc;

use kubesettle_core::internal::model::{Interest, Resource, ResourceVersion};
use kubesettle_core::internal::tracker::Observation;
use tokio::sync::mpsc::unbounded_channel;

use crate::client::api::{Discovery, Survey, Transport, Unreachable};

async fn survey(transport: &Arc<Transport>) -> Result<Survey, String> {
    match Discovery::new(transport.clone(), unbounded_channel().0).survey().await {
        Ok(Survey { refusal: Some(reason), .. }) | Err(Unreachable(reason)) => Err(reason),
        Ok(survey) => Ok(survey),
    }
}

/// A 404 alone could be a proxy's, and must not be taken to mean that every object has gone.
pub async fn is_missing(transport: &Arc<Transport>, resource: &Resource) -> bool {
    let lacks_it = |Survey { served, groups_down, .. }| {
        let mut all = served.iter().map(|served| &served.resource);
        all.clone().any(|it| !it.group.is_empty())
            && !all.any(|it| it.is(&resource.group, &resource.kind))
            && !groups_down.contains(&*resource.group)
    };
    !resource.is_built_in() && survey(transport).await.is_ok_and(lacks_it)
}

/// Reports the served kinds as a list.
pub async fn list(transport: &Arc<Transport>, interest: &Interest, observe: impl Fn(Observation)) {
    match survey(transport).await {
        Err(reason) => observe(Observation::Denied(reason)),
        Ok(Survey { served, .. }) => {
            observe(Observation::ListStarted);
            served.iter().for_each(|it| observe(Observation::Seen(interest.read(it.resource.to_discovery_entry()))));
            observe(Observation::ListEnded(ResourceVersion::default()));
        }
    }
}
