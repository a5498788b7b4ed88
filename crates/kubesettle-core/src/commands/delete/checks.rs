//! Checks, before the first deletion, what would be lost with the objects.

use std::collections::HashSet;

use super::entry::{Entry, Stage};
use super::keep::reasons_to_keep;
use super::{Delete, Phase};
use crate::model::resource::{CRDS, NAMESPACES, PVCS, Resource};
use crate::model::time::Now;
use crate::rules::{History, Verdict, apply_policy};
use crate::session::reactive::CommandOutput;
use crate::session::request::{ContentsRequest, Request, RequestId, Unanswered};
use crate::spec::goal::Goal;
use crate::task::delete::{Cascade, DeleteSettings};
use crate::tracker::Tracker;
use crate::tracker::target::{Origin, Role};
use crate::{State, WarningName};

impl Delete {
    /// Ends the entries that are absent or kept, and asks what would go with each namespace and CRD among the rest.
    pub(super) fn read_contents(&mut self, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>, now: Now) {
        let targets: Vec<_> = tracker.targets().map(|(_, target)| target).collect();
        let mut entries: Vec<_> = targets.iter().map(|target| Entry::new(target.id, target.spec.clone())).collect();
        let kept_because = reasons_to_keep(&targets, self.settings.cascade);
        for (entry, kept_because) in entries.iter_mut().zip(kept_because) {
            let exists = tracker.target(entry.id).is_some_and(|target| target.pin.is_some());
            if !exists && self.settings.must_exist {
                entry.decide(Verdict::unsettled(State::Absent, "it does not exist"), None, tracker, now);
            } else if exists && let Some(reason) = kept_because {
                entry.decide(
                    Verdict::unjudged("it was not deleted").warn(WarningName::Kept, reason),
                    None,
                    tracker,
                    now,
                );
            }
        }
        for (index, entry) in entries.iter_mut().enumerate() {
            let Some(live) = entry.live(tracker).filter(|live| !live.is_terminating()) else { continue };
            let holder = entry.target.clone();
            let request = match &holder.resource {
                kind if *kind == NAMESPACES => ContentsRequest::OfNamespace(holder),
                kind if *kind == CRDS => ContentsRequest::OfDefinition(holder, Resource::stored_by(live.json())),
                _ => continue,
            };
            outputs.push(CommandOutput::Send(RequestId(index), Box::new(Request::Contents(request))));
            entry.stage = Stage::ReadingContents(Unanswered::default());
            self.unread_contents += 1;
        }
        self.entries = entries;
        self.phase = Phase::ReadingContents;
    }

    /// Refuses to go on if anything would be lost by implication.
    pub(super) fn check_contents(&mut self, tracker: &mut Tracker, now: Now) {
        let mut deleted = self.queued_uids(tracker);
        if self.settings.cascade != Cascade::Orphan {
            let all_contents = || self.queued().filter_map(|(_, entry)| entry.contents.as_ref());
            let mut has_grown = true;
            while has_grown {
                has_grown = false;
                for contents in all_contents() {
                    has_grown |= contents.add_dependents(&mut deleted);
                }
            }
        }
        let refusal = |(index, entry)| Some((index, self.refusal(entry, &deleted, tracker, now)?));
        let refusals: Vec<_> = self.queued().filter_map(refusal).collect();
        if refusals.is_empty() {
            self.add_finalized_contents(tracker);
            self.phase = Phase::ReadingImplied;
            return;
        }
        for (index, verdict) in refusals {
            self.entries[index].decide(verdict, None, tracker, now);
        }
        self.phase = Phase::Refused;
    }

    /// `deleted` has the UIDs of the objects that the command lists, and of those that only they own.
    fn refusal(&self, entry: &Entry, deleted: &HashSet<&str>, tracker: &Tracker, now: Now) -> Option<Verdict> {
        if self.settings.with_contents {
            return None;
        }
        let contents = entry.contents.as_ref()?;
        // Whoever names a CRD, as whoever names a namespace, means its contents too.
        let must_list_all = entry.target.resource == CRDS && (entry.target.manifest.is_some() || self.are_selected);
        let lost = if must_list_all { contents.besides(deleted) } else { None };
        let problem = match (lost.or(contents.marked()), &contents.unread) {
            (Some(lost), _) => format!("that would also delete {lost}"),
            (None, Some(unread)) if must_list_all => format!("its instances cannot be read: {unread}"),
            (None, _) => {
                let verdict =
                    Verdict::unjudged("it was not deleted").warn(WarningName::SkippedCheck, entry.unchecked_warning()?);
                let verdict =
                    apply_policy(verdict, &tracker.criteria().strictness, &mut History::default(), now.moment);
                return if verdict.settled { None } else { Some(verdict) };
            }
        };
        Some(Verdict::failed(format!(
            "it was not deleted, as {problem}; --with-contents deletes it with all its contents"
        )))
    }

    /// A namespace goes after its workloads, so what needs one of those as its controller must be deleted on its own.
    fn add_finalized_contents(&mut self, tracker: &mut Tracker) {
        let DeleteSettings { dry_run, read_only, no_wait, .. } = self.settings;
        if dry_run || read_only || no_wait {
            return;
        }
        let listed = self.queued_uids(tracker);
        let workloads = self.queued().map(|(_, entry)| &entry.target).filter(|target| target.has_pods());
        let with_workloads: HashSet<_> = workloads.filter_map(|target| target.namespace.as_ref()).collect();
        let mut added = Vec::new();
        for (_, Entry { target: namespace, contents, .. }) in self.queued() {
            if let Some(contents) = contents
                && namespace.resource == NAMESPACES
                && with_workloads.contains(&namespace.name)
            {
                // Pods go with their owners, and a PVC may be in use by any of them.
                let finalized = contents.finalized(&namespace.name, &listed).into_iter();
                added.extend(finalized.filter(|target| !target.resource.is("", "Pod") && target.resource != PVCS));
            }
        }
        for mut target in added {
            target.goal = Goal::Gone { once_created: false };
            let id = tracker.add_target(target.clone(), Origin::Named, Role::Background);
            self.entries.push(Entry { is_implied: true, ..Entry::new(id, target) });
        }
    }
}
