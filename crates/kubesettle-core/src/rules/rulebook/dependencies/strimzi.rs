//! A KafkaNodePool gets its status before any of its pods is touched, as `reconcile` in KafkaReconciler.java shows.
//!
//! Its Kafka and its StrimziPodSet say whether those pods run.

use super::{Check, Found, LinkedObject};
use crate::json::{items, text};
use crate::model::object::Object;
use crate::model::resource::Resource;
use crate::rules::{Context, Verdict};

pub const CHECK: Check = Check { linked_objects, judge, is_chain: false };

fn linked_objects(resource: &Resource, namespace: &str, pool: &Object) -> Vec<LinkedObject> {
    let cluster = text(&pool.metadata()["labels"]["strimzi.io/cluster"]);
    if cluster.is_empty() {
        return Vec::new();
    }
    let kafkas = Resource::guess(&resource.group, &resource.version, "Kafka", true);
    let pod_sets = Resource::guess("core.strimzi.io", &resource.version, "StrimziPodSet", true);
    vec![
        LinkedObject::always(kafkas, namespace, cluster),
        LinkedObject::always(pod_sets, namespace, &format!("{cluster}-{}", pool.name())),
    ]
}

fn judge(mut own: Verdict, linked_objects: &[LinkedObject], cx: &Context<'_>) -> Verdict {
    if !own.settled {
        return own;
    }
    for linked in linked_objects {
        match linked.find(cx) {
            Found::Live(dependency, _) if !dependency.is_settled() => return dependency.waiting_or_failed_verdict(),
            Found::Live(dependency, live) => {
                if let Some(lag) = lag(cx.object(), live) {
                    return Verdict::progressing(format!("{} {lag}", dependency.object));
                }
            }
            Found::Pending(dependency) => return dependency.waiting_verdict(),
            Found::Absent(_) => own = linked.unchecked(own, "it does not exist"),
            Found::Unreadable(reason) => own = linked.unchecked(own, &reason),
        }
    }
    own
}

/// How a Kafka or a StrimziPodSet that has settled shows that it has yet to act on the pool.
fn lag(pool: &Object, other: &Object) -> Option<String> {
    // The Kafka's status is written once all its pods are ready.
    let pools = items(&other.status()["kafkaNodePools"]);
    if !pools.is_empty() && pools.iter().all(|listed| listed["name"] != pool.name()) {
        return Some("does not list it among its pools yet".to_owned());
    }
    let pods = other.spec()["pods"].as_array()?.len() as u64;
    let wanted = pool.spec()["replicas"].as_u64()?;
    if pods == wanted { None } else { Some(format!("has {pods} of its {wanted} pods")) }
}
