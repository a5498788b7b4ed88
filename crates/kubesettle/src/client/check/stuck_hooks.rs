//! Finds the hooks of an earlier revision that have neither finished nor any container running.
//!
//! A hook whose image does not exist never ends. If the next run waited for it, no fix and no rollback could get past it.

use kubesettle_core::internal::json::{Json, items, text};
use kubesettle_core::internal::model::{JOBS, PODS};
use kubesettle_core::internal::task::{Live, Planned, Presence, Replacement};

use super::WriteCheck;
use crate::client::api::{Call, Unreachable};

impl WriteCheck<'_> {
    /// Only a release may do this, since its lock shows that no other run is waiting for the hook.
    pub(super) async fn note_stuck_hooks(&self, objects: &mut [Planned], live: &[Live]) -> Result<(), Unreachable> {
        for (planned, live) in objects.iter_mut().zip(live) {
            let is_ours = matches!(planned.presence, Presence::Present { is_marked: true, .. });
            if let Live::Present(live) = live
                && is_ours
                && matches!(planned.replacement, Replacement::EachRun(_))
                && self.is_stuck(planned, live).await?
            {
                planned.stuck_at = live["metadata"]["resourceVersion"].as_str().map(str::to_owned);
            }
        }
        Ok(())
    }

    async fn is_stuck(&self, planned: &Planned, live: &Json) -> Result<bool, Unreachable> {
        let target = &planned.target;
        if target.resource == PODS {
            return Ok(!has_running_container(live));
        }
        let has_ended = |condition: &Json| {
            ["Complete", "Failed"].contains(&text(&condition["type"])) && condition["status"] == "True"
        };
        if target.resource != JOBS || items(&live["status"]["conditions"]).iter().any(has_ended) {
            return Ok(false);
        }
        let labels = live["spec"]["selector"]["matchLabels"].as_object().into_iter().flatten();
        let selector: Vec<_> = labels.map(|(key, value)| format!("{key}={}", text(value))).collect();
        let call = Call::get_collection(&PODS, target.namespace.as_deref()).query("labelSelector", &selector.join(","));
        let pods = self.send(planned, |_| false, || self.transport.fetch(&call)).await?;
        Ok(pods.is_ok_and(|pods| !items(&pods.body["items"]).iter().any(has_running_container)))
    }
}

fn has_running_container(pod: &Json) -> bool {
    let statuses = ["initContainerStatuses", "containerStatuses"].map(|list| items(&pod["status"][list]));
    statuses.into_iter().flatten().any(|status| status["state"]["running"].is_object())
}
