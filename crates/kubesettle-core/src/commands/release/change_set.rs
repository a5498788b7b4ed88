//! What a revision writes and what it drops, and how that changes the members in the record.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::decision::{Context, Decision, Purpose, decide_all};
use crate::json::{Json, text};
use crate::model::ownership::Ownership;
use crate::model::reference::ObjectKey;
use crate::model::resource::SERVICES;
use crate::ordering::tiers;
use crate::session::release::{Inspected, Writes};
use crate::spec::annotations::HookEvent;
use crate::task::apply::{ApplyMode, Planned, Precheck, Presence};
use crate::task::release::DeploySettings;
use crate::task::release::record::{Member, Record};
use crate::{Change, ObjectRef, ObjectReport};

/// The difference between a set of manifests and a release. It is made with no request, from what the check has read.
pub struct ChangeSet {
    /// Each says whether it exists, whether it is unchanged, and whether its write would be refused.
    pub objects: Vec<Planned>,
    /// Whose fields the writes may take.
    pub ownership: Ownership,
    /// The members that the manifests no longer have, not even as a hook for another event.
    pub dropped: BTreeSet<ObjectKey>,
    /// Whether its ConfigMaps and Secrets are those of the last settled revision, which a later one has changed.
    pub restores_configuration: bool,
    event: HookEvent,
}

impl ChangeSet {
    /// Compares the writes of an event with the members in the record.
    pub fn new(
        Writes { objects, ownership, other_hooks, restores_configuration }: Writes,
        event: HookEvent,
        record: &Record,
    ) -> Self {
        let written: HashSet<_> = objects.iter().map(|planned| planned.target.object_key()).collect();
        let is_dropped = |key: &ObjectKey| !written.contains(key) && !other_hooks.contains(&key.stored_text());
        let dropped = record.members.iter().map(Member::key).filter(is_dropped).collect();
        Self { objects, ownership, dropped, restores_configuration, event }
    }

    /// Whether a write would be refused, so that nothing must be written.
    pub fn is_refused(&self) -> bool {
        self.objects.iter().any(|planned| matches!(planned.precheck, Precheck::Refused(_)))
    }

    /// An install becomes an upgrade if the application turns out to be running already.
    pub fn must_be_an_upgrade(&self, settings: &DeploySettings, record: &Record) -> bool {
        self.event == HookEvent::Install && settings.event.is_none() && self.adopts_a_workload(record)
    }

    /// Whether it writes a workload that someone else has deployed.
    fn adopts_a_workload(&self, record: &Record) -> bool {
        let members: BTreeMap<_, _> = record.members.iter().map(|member| (member.key(), member)).collect();
        self.objects.iter().any(|planned| {
            let target = &planned.target;
            let is_workload = target.has_pods() && target.resource != SERVICES && !target.runs_once();
            let exists = matches!(planned.presence, Presence::Present { .. });
            is_workload && exists && next_member(planned, members.get(&target.object_key()).copied(), 0).is_adopted
        })
    }

    /// The revision whose configuration it brings back, if any. `rollback_to` is set for a rollback.
    pub fn restored_revision(&self, record: &Record, rollback_to: Option<u32>) -> Option<u32> {
        if self.restores_configuration { record.last_settled().map(|settled| settled.number) } else { rollback_to }
    }

    /// The members that it drops.
    pub fn dropped_members(&self, record: &Record) -> Vec<Member> {
        record.members.iter().filter(|member| self.dropped.contains(&member.key())).cloned().collect()
    }

    /// What the prune after its writes decides for each of the [dropped members](Self::dropped_members), except for
    /// the pods that use one. `written` has each object as its write would leave it.
    pub fn decide_on_dropped<'a>(
        &self,
        record: &Record,
        mut found: Vec<Inspected>,
        mark: &str,
        written: impl Iterator<Item = (ObjectRef, &'a Json)>,
    ) -> Vec<Decision> {
        let mut next = record.clone();
        self.add_members(&mut next, 0);
        let staying = next.members.iter().filter(|member| !self.dropped.contains(&member.key()));
        let staying = staying.filter_map(|member| member.uid.as_deref()).collect();
        found.iter_mut().for_each(Inspected::ignore_users);
        decide_all(&self.dropped_members(record), &found, &Context { purpose: Purpose::Prune, mark, staying }, written)
    }

    /// Lists each object that may be written as a member, before any is.
    pub fn add_members(&self, record: &mut Record, revision: u32) {
        let mut members: BTreeMap<_, _> = record.members.drain(..).map(|member| (member.key(), member)).collect();
        let targets: Vec<_> = self.objects.iter().map(|planned| &planned.target).collect();
        let orders: Vec<_> = self.objects.iter().map(|planned| planned.order.clone()).collect();
        // One object can have both a hook's manifest and an ordinary one, and a delete policy must then spare it.
        let ordinary: HashSet<_> = if self.event.is_a_deploy() {
            let ordinary = self.objects.iter().filter(|planned| planned.hook.is_none());
            ordinary.map(|planned| planned.target.object_key()).collect()
        } else {
            members.values().filter(|member| !member.is_hook).map(Member::key).collect()
        };
        for (planned, tier) in self.objects.iter().zip(tiers(&targets, &orders)) {
            if planned.mode == ApplyMode::Nothing {
                continue;
            }
            let key = planned.target.object_key();
            if planned.is_from_crds_folder {
                members.remove(&key);
                continue;
            }
            let member = next_member(planned, members.get(&key), revision);
            let is_hook = !ordinary.contains(&key);
            members
                .insert(key, Member { tier, is_hook, pending_write: Some(self.ownership.manager.clone()), ..member });
        }
        record.members = members.into_values().collect();
    }
}

/// The entry for an object that is about to be written. `listed` is the entry that the record has for it.
fn next_member(planned: &Planned, listed: Option<&Member>, revision: u32) -> Member {
    let (uid, since, is_adopted) = match (&planned.presence, listed) {
        (Presence::Absent, _) => (None, revision, false),
        (Presence::Present { uid, is_marked, .. }, Some(listed))
            if (*is_marked || listed.is_from_helm) && may_have_uid(listed, uid) =>
        {
            (Some(uid.clone()), listed.since, listed.is_adopted)
        }
        (Presence::Present { uid, .. }, _) => (Some(uid.clone()), revision, true),
        (Presence::Unknown, Some(listed)) => (listed.uid.clone(), listed.since, listed.is_adopted),
        (Presence::Unknown, None) => (None, revision, true),
    };
    let is_from_helm = listed.is_some_and(|listed| listed.is_from_helm);
    Member { uid, since, is_adopted, is_from_helm, ..Member::of(&planned.target) }
}

/// The annotation alone does not show that an object is the listed one, as operators copy annotations.
fn may_have_uid(listed: &Member, uid: &str) -> bool {
    listed.pending_write.is_some() || listed.uid.as_deref() == Some(uid)
}

/// Notes the UIDs that the writes have returned.
pub fn note_writes(record: &mut Record, reports: &[ObjectReport]) {
    let mut written = BTreeMap::new();
    let mut unanswered = HashSet::new();
    let mut created = HashSet::new();
    for report in reports {
        if matches!(report.change, Some(Change::Created | Change::Recreated)) {
            created.insert(report.object.object_key());
        }
        match (report.change, report.last_seen()) {
            (Some(change), Some(live)) => {
                written.insert(report.object.object_key(), (change, live));
            }
            (Some(_), None) => {}
            (None, _) => {
                unanswered.insert(report.object.object_key());
            }
        }
    }
    for member in &mut record.members {
        let key = member.key();
        let Some((change, live)) = written.get(&key) else { continue };
        // The check has found no such object, so someone else has made it since.
        member.is_adopted |= member.uid.is_none() && !created.contains(&key);
        member.uid = Some(text(&live["metadata"]["uid"]).to_owned());
        member.is_adopted &= *change != Change::Created;
        member.is_from_helm = false;
        // A hook that runs in two phases is written twice.
        if !unanswered.contains(&key) {
            member.pending_write = None;
        }
    }
}
