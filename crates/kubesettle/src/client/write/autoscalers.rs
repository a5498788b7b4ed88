//! Finds out whether an autoscaler in the cluster has an object as its target.

use std::collections::HashMap;

use kubesettle_core::internal::json::items;
use kubesettle_core::internal::model::AUTOSCALERS;
use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::write::{Autoscaling, ScaleTarget};
use tokio::sync::Mutex;

use crate::client::api::{Call, Failure, Transport};

/// The autoscalers of each namespace, which is listed once. `None` where they cannot be listed.
#[derive(Default)]
pub struct Autoscalers(Mutex<HashMap<String, Option<HashMap<ScaleTarget, Autoscaling>>>>);

impl Autoscalers {
    pub async fn of(&self, transport: &Transport, target: &TargetSpec) -> Result<Autoscaling, Failure> {
        let Some(namespace) = &target.namespace else { return Ok(Autoscaling::Off) };
        let mut known = self.0.lock().await;
        if !known.contains_key(namespace) {
            let listed = match transport.fetch(&Call::get_collection(&AUTOSCALERS, Some(namespace))).await {
                Ok(list) => {
                    let all = items(&list.body["items"]).iter();
                    Some(all.filter_map(|autoscaler| ScaleTarget::of_autoscaler(&AUTOSCALERS, autoscaler)).collect())
                }
                Err(failure) if failure.is_server_status(&[403, 404]) => None,
                Err(failure) => return Err(failure),
            };
            known.insert(namespace.clone(), listed);
        }
        let Some(Some(scaled)) = known.get(namespace) else { return Ok(Autoscaling::Unknown) };
        let key = ScaleTarget::new(&target.resource, namespace, &target.name);
        Ok(scaled.get(&key).copied().unwrap_or(Autoscaling::Off))
    }
}
