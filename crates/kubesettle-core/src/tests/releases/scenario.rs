//! Runs commands on one release, and notes who has written what.
//!
//! The notes come from the requests alone, so that the [invariants](super::invariants) do not rest on the record's word.

use std::collections::{BTreeMap, BTreeSet};

use super::commands::{Command, Manifest, is_hook, name_of};
use super::driver::{Driver, Store};
use crate::json::{Json, json, text};
use crate::model::annotations::RELEASE;
use crate::model::resource::LEASES;
use crate::session::release::ReleaseCall;
use crate::session::request::{ApplyRequest, Reply, Request};
use crate::task::Task;
use crate::task::release::{ReleaseId, ReleaseSpec};
use crate::tests::cluster::{Cluster, controllers};
use crate::tests::fixtures::{Edit, NAMESPACE};
use crate::tests::timeline::Recordings;
use crate::tests::timeline::simulation::{Fault, Scenario, Simulation};
use crate::{Outcome, Report};

pub fn release_id() -> ReleaseId {
    ReleaseId { namespace: NAMESPACE.to_owned(), name: "web".to_owned() }
}

pub fn uid_of(object: &Json) -> &str {
    text(&object["metadata"]["uid"])
}

#[derive(Clone, Default)]
pub struct Releases {
    pub store: Store,
    pub faults: Vec<(usize, Fault)>,
    /// What someone else makes right after the next check of the writes.
    pub made_after_the_check: Option<Manifest>,
    /// The name of the object of each apply so far.
    pub applies: Vec<String>,
    /// The UID of each object that the release has written, with the runner that created it if one did.
    pub written: BTreeMap<String, Option<String>>,
    /// The UIDs of the objects that others made, and that no settled revision has had.
    pub foreign: BTreeSet<String>,
    /// The runners that have saved a settled revision, or the end of a deletion.
    pub succeeded: BTreeSet<String>,
    /// Those of the commands that are running.
    drivers: Vec<Driver>,
    runs: usize,
}

impl Scenario for Releases {
    const OUTLASTS_A_LAPSE: bool = true;

    fn serve(&mut self, runner: usize, cluster: &mut Cluster, request: &Request) -> Reply {
        if request.needs_permit() {
            self.assert_holds_the_lease(&self.drivers[runner], cluster);
        }
        match request {
            Request::Release(request) => {
                let reply = self.drivers[runner].answer(request, &mut self.store, cluster);
                if matches!((&request.call, &reply), (ReleaseCall::Save(_), Reply::Record(_))) {
                    self.note_save(runner, cluster);
                }
                if let Some(manifest) = self.made_after_the_check.take_if(|_| matches!(reply, Reply::Writes(_))) {
                    self.put_foreign(manifest, cluster);
                }
                self.check(cluster);
                return reply;
            }
            Request::Delete(delete) if delete.target.resource != LEASES => {
                let live = cluster.get(&delete.target.resource, &delete.target.name);
                if let Some(live) = live.filter(|live| delete.uid.as_deref() == Some(uid_of(live))) {
                    self.assert_may_delete(&self.drivers[runner], &delete.target.resource, live, cluster);
                }
            }
            _ => {}
        }
        let reply = cluster.serve(request);
        if let (Request::Apply(ApplyRequest { target, .. }), Reply::Applied(applied)) = (request, &reply) {
            self.applies.push(target.name.clone());
            let creator = applied.created.then(|| self.drivers[runner].runner.clone());
            self.written.entry(uid_of(&applied.object).to_owned()).or_insert(creator);
        }
        reply
    }

    fn check(&mut self, cluster: &Cluster) {
        self.assert_nothing_is_forgotten(cluster);
    }

    fn fault(&mut self, attempt: usize, _request: &Request) -> Option<Fault> {
        Fault::scheduled(&self.faults, attempt)
    }
}

impl Releases {
    fn put_foreign(&mut self, (resource, object): Manifest, cluster: &mut Cluster) {
        if let Some(live) = cluster.get(&resource, name_of(&object)).cloned() {
            cluster.remove(&resource, live);
        }
        let uid = format!("foreign-{}", cluster.version());
        self.foreign.insert(uid.clone());
        let managers = json!([{"manager": "operator", "operation": "Update"}]);
        cluster.put(&resource, object.set("/metadata/uid", uid).set("/metadata/managedFields", managers));
    }

    fn note_save(&mut self, runner: usize, cluster: &Cluster) {
        let runner = &self.drivers[runner].runner;
        match self.store.record.revisions.last() {
            Some(latest) if latest.runner == *runner && latest.status.has_settled() => {
                self.assert_latest_revision_is_ready(cluster);
                for (resource, manifest) in self.store.latest_manifests() {
                    let is_written = !is_hook(manifest);
                    if is_written && let Some(live) = cluster.get(resource, name_of(manifest)) {
                        self.foreign.remove(uid_of(live));
                    }
                }
            }
            Some(_) => return,
            None => {}
        }
        self.succeeded.insert(runner.clone());
    }
}

impl Simulation<Releases> {
    /// An empty cluster. Its runs are not recorded.
    pub fn empty() -> Self {
        Self::new(Cluster::default(), Releases::default(), 1).with_recordings(Recordings::None)
    }

    /// Someone else makes this object, in place of any that has its name.
    pub fn put_foreign(&mut self, manifest: Manifest) {
        self.scenario.put_foreign(manifest, &mut self.cluster);
    }

    /// Like [`Self::put_foreign`], by an operator that copies the annotations of a member.
    pub fn put_foreign_with_annotation(&mut self, (resource, object): Manifest) {
        self.put_foreign((resource, object.set("/metadata/annotations", json!({RELEASE: release_id().mark()}))));
    }

    /// Has the attempt that comes after this many more meet the fault.
    pub fn schedule(&mut self, after: usize, fault: Fault) {
        self.scenario.faults.push((self.attempts + after, fault));
    }

    /// Starts the commands together. The report of one that was killed is `None`. The faults end with them.
    pub fn race_commands(&mut self, commands: &[Command]) -> Vec<Option<Report>> {
        let mut tasks = Vec::new();
        self.scenario.drivers.clear();
        for command in commands {
            self.scenario.runs += 1;
            let runner = format!("runner-{}", self.scenario.runs);
            self.scenario.drivers.push(Driver::new(runner.clone(), command.clone()));
            let spec = ReleaseSpec::new(release_id(), runner, command.action.clone());
            tasks.push(Task::Release(Box::new(spec)));
        }
        let reports = self.race(tasks);
        for (report, driver) in reports.iter().zip(&self.scenario.drivers) {
            let Some(report) = report else { continue };
            let rollback = report
                .release
                .as_ref()
                .unwrap()
                .rollback
                .as_ref()
                .filter(|rollback| rollback.release.as_ref().unwrap().rollback_to.is_some());
            let claims_success = rollback.unwrap_or(report).outcome == Outcome::Settled;
            assert!(!claims_success || self.scenario.succeeded.contains(&driver.runner), "not saved: {report:?}");
        }
        self.scenario.faults.clear();
        controllers::run_until_idle(&mut self.cluster);
        reports
    }

    /// `None` if it was killed.
    pub fn run_command(&mut self, command: &Command) -> Option<Report> {
        self.race_commands(std::slice::from_ref(command)).remove(0)
    }

    #[track_caller]
    pub fn ends_as(&mut self, command: &Command, outcome: Outcome) -> Report {
        let report = self.run_command(command).unwrap();
        assert_eq!(report.outcome, outcome, "{report:?}");
        report
    }

    /// The command must settle, and leave nothing over.
    #[track_caller]
    pub fn converges(&mut self, command: &Command) -> Report {
        let report = self.ends_as(command, Outcome::Settled);
        self.scenario.assert_has_converged(command, &self.cluster);
        report
    }

    /// The names of the live objects that the release has written, in alphabetical order.
    pub fn live_names(&self) -> String {
        let names: BTreeSet<_> = self.scenario.live_written(&self.cluster).map(|(_, live)| name_of(live)).collect();
        Vec::from_iter(names).join(" ")
    }

    /// Such as `1 settled, 2 failed`.
    pub fn history(&self) -> String {
        let revisions = self.scenario.store.record.revisions.iter();
        revisions.map(|revision| format!("{} {}", revision.number, revision.status)).collect::<Vec<_>>().join(", ")
    }
}
