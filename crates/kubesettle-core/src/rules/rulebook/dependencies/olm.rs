//! An OLM Subscription says only which ClusterServiceVersion it has installed. That one says whether the operator runs.

use super::{Check, Found, LinkedObject};
use crate::json::text;
use crate::model::object::Object;
use crate::model::resource::{Resource, namespaced};
use crate::rules::{Context, Verdict};

const VERSIONS: Resource =
    namespaced("operators.coreos.com", "v1alpha1", "ClusterServiceVersion", "clusterserviceversions");

pub const CHECK: Check = Check { linked_objects, judge, is_chain: false };

fn linked_objects(_: &Resource, namespace: &str, subscription: &Object) -> Vec<LinkedObject> {
    vec![LinkedObject::always(VERSIONS, namespace, text(&subscription.status()["installedCSV"]))]
}

fn judge(own: Verdict, linked_objects: &[LinkedObject], cx: &Context<'_>) -> Verdict {
    let [version] = linked_objects else { return own };
    if !own.settled {
        return own;
    }
    match version.find(cx) {
        Found::Live(dependency, _) if dependency.is_settled() => own,
        Found::Live(dependency, _) => dependency.waiting_or_failed_verdict(),
        Found::Pending(dependency) | Found::Absent(dependency) => dependency.waiting_verdict(),
        Found::Unreadable(reason) => version.unchecked(own, &reason),
    }
}
