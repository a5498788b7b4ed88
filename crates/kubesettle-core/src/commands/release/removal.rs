//! Deletes those of a release's members that may be deleted, and takes what has gone out of the record.

use std::collections::{HashMap, HashSet};

use super::decision::{Context, Decision, Purpose, decide_all};
use super::{Release, result_of};
use crate::commands::delete::{Delete, Membership};
use crate::model::annotations::{HELM_RELEASE_NAME, RELEASE};
use crate::model::reference::ObjectKey;
use crate::rules::{History, Verdict, apply_policy};
use crate::session::release::Inspected;
use crate::session::{Ending, reactive};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::task::delete::DeleteSettings;
use crate::task::release::record::Member;
use crate::tracker::selection::Subjects;
use crate::{Change, ObjectReport, Outcome, Stage, Update, WarningName};

/// What has become of the members so far.
#[derive(Default)]
struct Removal {
    reports: Vec<ObjectReport>,
    /// The members that leave the record.
    finished: HashSet<ObjectKey>,
    /// The members that a pod uses, each with that pod's name.
    in_use: Vec<(Member, String)>,
}

impl Release<'_> {
    pub(super) fn members_where(&self, is_wanted: impl Fn(&Member) -> bool) -> Vec<Member> {
        self.record.members.iter().filter(|member| is_wanted(member)).cloned().collect()
    }

    /// With no members, there is no stage.
    pub(super) async fn remove(&mut self, members: Vec<Member>, purpose: Purpose) -> Result<(), Ending> {
        if members.is_empty() {
            return Ok(());
        }
        let stage = match purpose {
            Purpose::Prune | Purpose::PruneFirst => Stage::Prune,
            Purpose::Delete(_) => Stage::Delete,
            Purpose::HookPolicy => Stage::HookCleanup,
        };
        self.begin_stage(stage);
        let keys: HashSet<_> = members.iter().map(Member::key).collect();
        let mut removal = Removal::default();
        let mut result = self.remove_unused(members, purpose, &keys, &mut removal).await;
        // The pods of the workloads that have just gone may have been the only users.
        if result.is_ok() && !removal.in_use.is_empty() && removal.reports.iter().any(|report| report.change.is_some())
        {
            let in_use = removal.in_use.drain(..).map(|(member, _)| member).collect();
            result = self.remove_unused(in_use, purpose, &keys, &mut removal).await;
        }
        if matches!(purpose, Purpose::PruneFirst) {
            // The pods that use these are about to be replaced, and the prune after that decides.
            removal.in_use.clear();
        }
        for (member, pod) in &removal.in_use {
            let reason = format!("pod {pod} uses it; a later run deletes it once no pod does");
            removal.reports.push(self.kept(member, &reason));
        }
        if result.is_ok() && removal.reports.iter().any(|report| !report.settled) {
            result = Err(Ending::without_cause(Outcome::Failed));
        }

        self.record.members.retain(|member| !removal.finished.contains(&member.key()));
        self.add_reports(removal.reports, purpose, &keys);
        self.end_stage(stage, &result);
        result
    }

    /// `leaving` has the keys of all the members that this stage is about.
    async fn remove_unused(
        &self,
        members: Vec<Member>,
        purpose: Purpose,
        leaving: &HashSet<ObjectKey>,
        removal: &mut Removal,
    ) -> Result<(), Ending> {
        let mut found = self.calls().inspect(&members).await?;
        let staying = self.record.members.iter().filter(|member| !leaving.contains(&member.key()));
        let mark = self.spec.id.mark();
        let context =
            Context { purpose, mark: &mark, staying: staying.filter_map(|member| member.uid.as_deref()).collect() };

        if self.spec.is_dry_run() {
            found.iter_mut().for_each(Inspected::ignore_users);
        }
        let written = self.objects.iter().filter(|report| !leaving.contains(&report.object.object_key()));
        let written = written.filter_map(|report| Some((report.object.clone(), report.last_seen()?)));
        let decisions = decide_all(&members, &found, &context, written);

        let mut targets = Vec::new();
        let mut uids = HashMap::new();
        for (member, decision) in members.into_iter().zip(decisions) {
            match decision {
                Decision::AlreadyGone => {
                    removal.finished.insert(member.key());
                }
                Decision::Forget(reason) => {
                    let warning = format!("{reason}, so it has left the release");
                    let verdict = Verdict::unjudged("it was not deleted").warn(WarningName::Kept, warning);
                    removal.reports.push(self.report_on(&member, verdict));
                    removal.finished.insert(member.key());
                }
                Decision::Keep(reason) => {
                    let mark = if member.is_from_helm { HELM_RELEASE_NAME } else { RELEASE };
                    let advice = format!("delete it yourself, or remove its annotation {mark} to keep it for good");
                    removal.reports.push(self.kept(&member, &format!("{reason}; {advice}")));
                }
                Decision::InUse(pod) => removal.in_use.push((member, pod)),
                Decision::Unreadable(reason) => {
                    let verdict = Verdict::failed(format!("it was not deleted, as it cannot be read: {reason}"));
                    removal.reports.push(self.report_on(&member, verdict));
                }
                Decision::Delete(resource, uid) => {
                    let goal = Goal::Gone { once_created: false };
                    targets.push(TargetSpec { goal, tier: member.tier, ..member.target(resource) });
                    uids.insert(member.key(), uid);
                }
            }
        }
        if targets.is_empty() {
            return Ok(());
        }

        let (settings, change) = match purpose {
            Purpose::Prune | Purpose::PruneFirst => (DeleteSettings::default(), Change::Pruned),
            Purpose::Delete(settings) => (settings, Change::Deleted),
            Purpose::HookPolicy => (DeleteSettings::default(), Change::Deleted),
        };
        let settings = DeleteSettings { dry_run: self.spec.is_dry_run() && !settings.read_only, ..settings };
        let session = self.stage_session();
        let delete = Delete::new(Subjects::Objects(targets), settings, session.settings().concurrency);
        let mut delete = delete.of_members(Membership { mark: mark.clone(), uids, change });
        let report = reactive::run(&session, &mut delete).await;
        let result = result_of(&report);
        for object in report.objects {
            if object.settled && !object.warnings.iter().any(|warning| warning.name == WarningName::Kept) {
                removal.finished.insert(object.object.object_key());
            }
            removal.reports.push(object);
        }
        result
    }

    fn add_reports(&mut self, reports: Vec<ObjectReport>, purpose: Purpose, keys: &HashSet<ObjectKey>) {
        if matches!(purpose, Purpose::HookPolicy) {
            // A hook's own report says how it ran, which matters more than that it has gone.
            for report in reports {
                if !report.settled {
                    self.objects.push(report);
                } else if let Some(warning) = report.warnings.first() {
                    let notice = format!("its delete policy was not followed: {}", warning.message);
                    self.session.notify(Update::notice_about(report.object, notice));
                }
            }
            return;
        }
        // What was kept before the writes has now been decided again.
        self.objects.retain(|earlier| earlier.change.is_some() || !keys.contains(&earlier.object.object_key()));
        self.objects.extend(reports);
    }

    pub(super) fn kept(&self, member: &Member, reason: &str) -> ObjectReport {
        self.report_on(member, Verdict::unjudged("it was not deleted").warn(WarningName::Kept, reason))
    }

    pub(super) fn report_on(&self, member: &Member, verdict: Verdict) -> ObjectReport {
        let strictness = &self.session.settings().criteria.strictness;
        let verdict = apply_policy(verdict, strictness, &mut History::default(), self.session.now().moment);
        member.target(member.guess_resource()).report(verdict)
    }
}
