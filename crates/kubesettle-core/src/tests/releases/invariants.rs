//! What must hold of a release at each write, and after a run that has settled.

use std::collections::BTreeSet;

use super::commands::{Command, failing_hook, is_hook, name_of};
use super::driver::{Driver, is_as_in, pod_that_uses};
use super::scenario::{Releases, release_id, uid_of};
use crate::RevisionStatus;
use crate::json::Json;
use crate::model::resource::{CONFIG_MAPS, JOBS, LEASES, PODS, PVCS, REPLICATION_CONTROLLERS, Resource};
use crate::task::release::{Prune, ReleaseAction};
use crate::tests::cluster::Cluster;
use crate::tests::cluster::controllers::alive_and_ready;

impl Releases {
    /// The objects that the release has written, and that still exist.
    pub fn live_written<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = (&'a Resource, &'a Json)> {
        cluster.everything().filter(|(_, live)| self.written.contains_key(uid_of(live)))
    }

    pub fn assert_holds_the_lease(&self, driver: &Driver, cluster: &Cluster) {
        // The deletion of the Lease is repeated if its reply is lost.
        let Some(lease) = cluster.get(&LEASES, &release_id().object_name()) else {
            return assert!(self.succeeded.contains(&driver.runner), "{} acts with no Lease", driver.runner);
        };
        assert!(lease["spec"]["holderIdentity"] == *driver.runner, "{} acts under {lease}", driver.runner);
    }

    pub fn assert_nothing_is_forgotten(&self, cluster: &Cluster) {
        for (resource, live) in self.live_written(cluster) {
            let mut members = self.store.record.members.iter();
            let is_listed = members.any(|member| member.name == name_of(live) && member.kind == *resource.kind);
            assert!(is_listed, "{} is not in the record", name_of(live));
        }
    }

    pub fn assert_may_delete(&self, driver: &Driver, resource: &Resource, live: &Json, cluster: &Cluster) {
        let name = name_of(live);
        assert!(!self.foreign.contains(uid_of(live)), "{name} was deleted, which others have made");
        assert!(*resource != PVCS, "{name} was deleted, which holds data");
        let is_used = *resource == CONFIG_MAPS && pod_that_uses(name, cluster).is_some();
        assert!(!is_used, "{name} was deleted, which a pod uses");

        let record = &self.store.record;
        let Some(settings) = driver.command.settings() else {
            return assert!(
                *resource == JOBS || record.is_being_deleted,
                "{name} was deleted before the hooks had run"
            );
        };
        let is_hook_that_has_ended = *resource == JOBS && !live["status"]["conditions"].is_null();
        let undoes_a_first_revision = settings.rollback_within.is_some()
            && record.last_settled().is_none()
            && self.written[uid_of(live)].as_ref() == Some(&driver.runner);
        if is_hook_that_has_ended || undoes_a_first_revision {
            return;
        }
        assert!(!self.is_wanted(name), "{name} was deleted, which the manifests have");
        assert!(settings.prune != Prune::Never, "{name} was deleted by a run that must not prune");
        if settings.prune == Prune::After {
            self.assert_latest_revision_is_ready(cluster);
        }
    }

    pub fn assert_latest_revision_is_ready(&self, cluster: &Cluster) {
        for (resource, manifest) in self.store.latest_manifests() {
            let name = name_of(manifest);
            if is_hook(manifest) {
                assert!(*manifest != failing_hook().1, "the revision counts as settled, though {name} fails");
                continue;
            }
            let is_ready = cluster.get(resource, name).is_some_and(|live| is_as_in(live, manifest))
                && (*resource != REPLICATION_CONTROLLERS || alive_and_ready(cluster, name).1 == 1);
            assert!(is_ready, "the revision counts as settled, though {name} is not ready");
        }
    }

    /// Only what the manifests have, and what must be kept, is in the cluster and in the record.
    #[track_caller]
    pub fn assert_has_converged(&self, command: &Command, cluster: &Cluster) {
        let record = &self.store.record;
        let lease = cluster.get(&LEASES, &release_id().object_name());
        if command.settings().is_some() {
            assert_eq!(record.revisions.last().unwrap().status, RevisionStatus::Settled);
            assert!(record.revisions.iter().all(|revision| revision.status != RevisionStatus::InProgress));
            assert!(lease.unwrap()["spec"]["holderIdentity"].is_null(), "the Lease is still held");
            self.assert_latest_revision_is_ready(cluster);
        } else {
            assert!(record.revisions.is_empty() && lease.is_none(), "{record:?} {lease:?}");
            assert_eq!(self.store.has_record, !record.members.is_empty());
        }
        if matches!(command.action, ReleaseAction::Deploy(_)) {
            assert!(self.store.latest_manifests() == command.manifests, "other manifests were stored");
        }

        let mut live_names = BTreeSet::new();
        for (resource, live) in self.live_written(cluster) {
            let name = name_of(live);
            let user = pod_that_uses(name, cluster);
            let is_kept = *resource == PVCS
                || self.foreign.contains(uid_of(live))
                || user.is_some_and(|pod| self.foreign.contains(uid_of(pod)));
            assert!(is_kept || self.is_wanted(name), "{name} is left over");
            live_names.insert(name);
        }
        for pod in cluster.all(&PODS).filter(|pod| !self.foreign.contains(uid_of(pod))) {
            assert!(self.is_wanted(pod["metadata"]["labels"]["app"].as_str().unwrap()), "a pod is left over");
        }
        for name in record.members.iter().map(|member| &*member.name) {
            assert!(live_names.contains(name) || self.is_wanted(name), "{name} is left over in the record");
        }
        let needed: BTreeSet<_> =
            record.revisions.iter().flat_map(|kept| &kept.manifests).map(|parts| &parts.id).collect();
        assert_eq!(BTreeSet::from_iter(self.store.manifests.keys()), needed, "the stored manifests");
    }

    fn is_wanted(&self, name: &str) -> bool {
        self.store.latest_manifests().iter().any(|(_, manifest)| name_of(manifest) == name)
    }
}
