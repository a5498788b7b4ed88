//! An OLM Subscription says only which ClusterServiceVersion it has installed. That one says whether the operator runs.

use super::{Check, Dependency, Found};
use crate::json::text;
use crate::model::object::Object;
use crate::model::resource::{Resource, namespaced};
use crate::rules::{Context, Verdict};

const VERSIONS: Resource =
    namespaced("operators.coreos.com", "v1alpha1", "ClusterServiceVersion", "clusterserviceversions");

pub const CHECK: Check = Check { dependencies, judge, is_chain: false };

fn dependencies(_: &Resource, namespace: &str, subscription: &Object) -> Vec<Dependency> {
    vec![Dependency::always(VERSIONS, namespace, text(&subscription.status()["installedCSV"]))]
}

fn judge(own: Verdict, dependencies: &[Dependency], cx: &Context<'_>) -> Verdict {
    let [version] = dependencies else { return own };
    if !own.settled {
        return own;
    }
    match version.find(cx) {
        Found::Live(backend, _) if backend.is_settled() => own,
        Found::Live(backend, _) => backend.verdict_of_dependent(),
        Found::Pending(backend) | Found::Absent(backend) => backend.verdict_of_waiting(),
        Found::Unreadable(reason) => version.unchecked(own, &reason),
    }
}
