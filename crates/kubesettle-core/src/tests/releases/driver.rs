//! Stands in for the library, which keeps a release's record and manifests and reads its members.

use std::collections::BTreeMap;

use super::commands::{Command, Manifest, is_hook, name_of};
use crate::json::{Json, text};
use crate::model::annotations::RELEASE;
use crate::model::resource::{CONFIG_MAPS, PODS};
use crate::model::views::pod_references::pod_references;
use crate::ordering::Phase;
use crate::session::release::{
    DeletionBlocker, Inspected, LiveMember, ReleaseCall, ReleaseRequest, Writes, WritesRequest,
};
use crate::session::request::Reply;
use crate::task::apply::{Planned, Presence, Unchanged};
use crate::task::release::record::{Member, Parts, Record, StoredRevision};
use crate::tests::cluster::Cluster;
use crate::tests::cluster::controllers::is_terminating;
use crate::tests::fixtures::{ordering_annotations, ownership, planned_in_phases, target_of};

/// What the Secrets of the release hold.
#[derive(Clone, Default)]
pub struct Store {
    /// Empty if there is none.
    pub record: Record,
    pub has_record: bool,
    /// By the id of their parts.
    pub manifests: BTreeMap<String, Vec<Manifest>>,
    /// Counts the changes of the record.
    version: usize,
    last_writer: String,
}

impl Store {
    pub fn manifests_of(&self, revision: &StoredRevision) -> &[Manifest] {
        &self.manifests[&revision.manifests.as_ref().unwrap().id]
    }

    /// Empty if there is no revision.
    pub fn latest_manifests(&self) -> &[Manifest] {
        self.record.revisions.last().map_or(&[], |latest| self.manifests_of(latest))
    }
}

/// One command's access to the store.
#[derive(Clone)]
pub struct Driver {
    pub runner: String,
    pub command: Command,
    /// The version of the record that it has last read or written.
    seen_version: usize,
}

impl Driver {
    pub fn new(runner: String, command: Command) -> Self {
        Self { runner, command, seen_version: 0 }
    }

    pub fn answer(&mut self, request: &ReleaseRequest, store: &mut Store, cluster: &Cluster) -> Reply {
        match &request.call {
            ReleaseCall::Load => {
                self.seen_version = store.version;
                Reply::Record(Box::new(store.record.clone()))
            }
            ReleaseCall::Save(record) => self.save(record, store),
            ReleaseCall::Clean => clean(store),
            ReleaseCall::Remove => {
                *store = Store { version: store.version + 1, ..Store::default() };
                Reply::Deleted
            }
            ReleaseCall::Prepare(writes) => self.prepare(writes, &request.id.mark(), store, cluster),
            ReleaseCall::Inspect(members) => {
                Reply::Inspected(members.iter().map(|member| inspect(member, cluster)).collect())
            }
        }
    }

    fn save(&mut self, record: &Record, store: &mut Store) -> Reply {
        // A change by this runner is one whose reply was lost.
        if store.version != self.seen_version && store.last_writer != self.runner {
            return Reply::Refused("someone else has changed the record".into());
        }
        store.version += 1;
        self.seen_version = store.version;
        store.last_writer.clone_from(&self.runner);
        store.has_record = true;
        store.record = record.clone();
        if let Some(latest) = store.record.revisions.last_mut().filter(|latest| latest.manifests.is_none()) {
            let id = store.version.to_string();
            store.manifests.insert(id.clone(), self.command.manifests.clone());
            latest.manifests = Some(Parts { id, count: 1 });
        }
        Reply::Record(Box::new(store.record.clone()))
    }

    fn prepare(&self, request: &WritesRequest, mark: &str, store: &Store, cluster: &Cluster) -> Reply {
        let manifests = match request.revision.map(|number| store.record.kept_revision(number)) {
            None => &self.command.manifests,
            Some(Ok(revision)) => store.manifests_of(revision),
            Some(Err(error)) => return Reply::Refused(error.to_string()),
        };
        let mut writes = Vec::new();
        for (resource, body) in manifests {
            let phases = match ordering_annotations(body).hook {
                Some(hook) => hook.phases(request.event),
                None if request.event.is_a_deploy() => vec![Phase::Main],
                None => Vec::new(),
            };
            writes.extend(phases.into_iter().map(|phase| (resource.clone(), body.clone(), phase)));
        }
        let mut objects = planned_in_phases(writes, &request.run);
        for planned in &mut objects {
            planned.body["metadata"]["annotations"][RELEASE] = mark.into();
            planned.presence = presence(planned, mark, &store.record, cluster);
        }
        let hooks = manifests.iter().filter(|(_, body)| is_hook(body));
        let other_hooks = hooks.map(|(resource, body)| target_of(resource, body).stored_key()).collect();
        Reply::Writes(Box::new(Writes { objects, ownership: ownership(), other_hooks, restores_configuration: false }))
    }
}

fn clean(store: &mut Store) -> Reply {
    let needed: Vec<_> = store.record.revisions.iter().flat_map(|revision| &revision.manifests).collect();
    store.manifests.retain(|id, _| needed.iter().any(|parts| parts.id == *id));
    Reply::Deleted
}

fn presence(planned: &Planned, mark: &str, record: &Record, cluster: &Cluster) -> Presence {
    let Some(live) = cluster.get(&planned.target.resource, &planned.target.name) else { return Presence::Absent };
    let metadata = &live["metadata"];
    let uid = text(&metadata["uid"]).to_owned();
    let is_marked = metadata["annotations"][RELEASE] == mark;
    // The library has a fingerprint only of what a saved run has written.
    let is_known =
        record.members.iter().any(|member| member.uid.as_ref() == Some(&uid) && member.pending_write.is_none());
    let is_unchanged = is_known && is_marked && planned.hook.is_none() && is_as_in(live, &planned.body);
    let unchanged = is_unchanged.then(|| Unchanged {
        version: text(&metadata["resourceVersion"]).to_owned(),
        fields: ownership().our_fields(live).clone(),
    });
    Presence::Present { uid, is_marked, unchanged }
}

pub fn is_as_in(live: &Json, manifest: &Json) -> bool {
    !is_terminating(live) && live["data"] == manifest["data"] && live["spec"] == manifest["spec"]
}

fn inspect(member: &Member, cluster: &Cluster) -> Inspected {
    let is_member = |kind: &str, live| kind == member.kind && name_of(live) == member.name;
    let Some((resource, live)) = cluster.everything().find(|(resource, live)| is_member(&resource.kind, live)) else {
        return Inspected::Gone;
    };
    let user = if *resource == CONFIG_MAPS { pod_that_uses(&member.name, cluster) } else { None };
    let blocker = user.map(|pod| DeletionBlocker::UsedBy(name_of(pod).to_owned()));
    Inspected::Present(Box::new(LiveMember { blocker, ..LiveMember::of(live, resource) }))
}

pub fn pod_that_uses<'a>(config_map: &str, cluster: &'a Cluster) -> Option<&'a Json> {
    cluster.all(&PODS).find(|pod| pod_references(&pod["spec"]).contains(&("ConfigMap", config_map)))
}
