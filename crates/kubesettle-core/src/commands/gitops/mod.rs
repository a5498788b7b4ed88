//! `wait` and `status` for what Argo CD or Flux deploys, with or without `--commit`.
//!
//! A *deployer* is an Application, a Kustomization or a HelmRelease: an object that tells a controller what to deploy.
//! Its *members* are the objects that its status lists. They are judged by their own rules, and the deployers among
//! them are followed in turn. The command gives each deployer its verdict.
//!
//! | module | job |
//! | --- | --- |
//! | `revision`, `commit` | Say whether what a controller has fetched includes the commit |
//! | `stage`, `reading` | What the status of any deployer comes to |
//! | `argo`, `flux` | Read that from each controller's objects |
//! | `deployer` | Keeps the reading of one deployer up to date |
//! | `tree`, `members` | Find all members, and keep a target for each |
//! | `hooks` | Watches the hooks of a sync |
//! | `links` | Reads sources and projects |
//! | `verdict`, `error_clock` | Join a deployer's stage with the verdicts on its members, and with the patience |
//! | `refresh`, `questions` | The requests |

mod argo;
mod commit;
mod deployer;
mod error_clock;
mod flux;
mod hooks;
mod links;
mod members;
mod questions;
mod reading;
mod refresh;
mod revision;
mod stage;
#[cfg(test)]
mod tests;
mod tree;
mod verdict;

use std::collections::BTreeSet;
use std::time::Duration;

use self::commit::CommitCheck;
use self::deployer::{Deployer, RefreshProgress, Shared};
use self::links::Links;
use self::members::{ClusterTarget, MemberTargets};
use self::questions::{Question, Questions};
use self::reading::Stage;
use self::refresh::Refreshes;
use self::tree::{Deployers, Destinations};
use super::wait::is_still_reading;
use crate::model::cluster::ClusterId;
use crate::model::time::{Moment, Now};
use crate::session::request::{Reply, Request, RequestId};
use crate::session::two_clusters::{self, Command, Trackers};
use crate::session::{Requests, Session};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::task::gitops::{Ancestry, DeployerKind, GitOpsWait, MembersCluster};
use crate::tracker::Tracker;
use crate::tracker::selection::Subjects;
use crate::tracker::target::{Origin, Role};
use crate::{Basis, ObjectReport, Outcome, Report, Update};

/// How long a single check waits for the controllers to answer its refresh.
const REFRESH_TIME: Moment = Moment(Duration::from_secs(10));

pub async fn wait(session: &Session, spec: GitOpsWait) -> Report {
    let GitOpsWait { subjects, checks_once, commit, refreshes, members_cluster } = spec;
    let shared = Shared {
        commit: CommitCheck::new(commit),
        questions: Questions::default(),
        links: Links::default(),
        refreshes: if refreshes { Some(Refreshes::default()) } else { None },
    };
    let mut wait = Wait {
        subjects: Some(subjects),
        checks_once,
        members_cluster,
        shared,
        deployers: Deployers::new(),
        members: MemberTargets::default(),
        has_new_reply: false,
        notices: BTreeSet::new(),
        out_of_patience_at: None,
    };
    two_clusters::run(session, &mut wait).await
}

struct Wait {
    /// `None` once they have become targets.
    subjects: Option<Subjects>,
    checks_once: bool,
    members_cluster: Option<MembersCluster>,
    shared: Shared,
    deployers: Deployers,
    members: MemberTargets,
    /// Whether a reply has come since the last step. It can change the reading of any deployer.
    has_new_reply: bool,
    /// What the user has been told, so that each is said once.
    notices: BTreeSet<String>,
    out_of_patience_at: Option<Moment>,
}

fn is_deployer(spec: &TargetSpec) -> bool {
    DeployerKind::of(&spec.resource).is_some() && matches!(spec.goal, Goal::Settled)
}

/// With no commit to wait for, a rule of the user's or `--no-catalogue` replaces ours.
fn is_deployer_with_our_rule(spec: &TargetSpec) -> bool {
    is_deployer(spec) && spec.custom_rules.first().is_some_and(|rule| rule.basis() == Basis::Catalogue)
}

impl Wait {
    fn notify_once(&mut self, notice: String, trackers: &mut Trackers<'_>) {
        if self.notices.insert(notice.clone()) {
            trackers.own.notify(Update::notice(notice));
        }
    }

    /// Begins to follow the deployers among these targets, and forgets those that have gone. Returns whether any has.
    fn update_deployers(&mut self, judged: &BTreeSet<ClusterTarget>, trackers: &mut Trackers<'_>) -> bool {
        for &(cluster, id) in judged {
            let Some(target) = trackers[cluster].target(id) else { continue };
            let Some(kind) = DeployerKind::of_member(&target.spec.resource) else { continue };
            let is_named = target.origin != Origin::Member;
            let has_conditions = !target.spec.conditions().is_empty() && !self.shared.commit.is_given();
            let is_followed = match kind {
                DeployerKind::ApplicationSet => !is_named,
                _ => target.is_judged_by_command(),
            };
            if is_followed && !has_conditions && !target.is_skipped() {
                self.deployers.entry((cluster, id)).or_insert_with(|| Deployer::new((cluster, id), kind, is_named));
            } else if target.is_judged_by_command() {
                trackers[cluster].leave_to_its_rule(id);
            }
        }
        let has_gone = |&(cluster, id): &ClusterTarget, deployer: &mut Deployer| match trackers[cluster].target(id) {
            Some(target) => !target.is_judged_by_command() && deployer.kind != DeployerKind::ApplicationSet,
            None => true,
        };
        let mut gone: Vec<_> = self.deployers.extract_if(.., has_gone).collect();
        for (_, deployer) in &mut gone {
            deployer.hooks.end(trackers);
        }
        !gone.is_empty()
    }

    /// Reads the deployers that these targets concern. Returns whether that may have changed which members there are.
    fn read_deployers(&mut self, judged: &BTreeSet<ClusterTarget>, trackers: &mut Trackers<'_>, now: Now) -> bool {
        let mut has_changed = false;
        let mut reads_all = std::mem::take(&mut self.has_new_reply);
        loop {
            let branches = self.shared.commit.branch_count();
            for deployer in self.deployers.values_mut() {
                let is_judged = |key| self.shared.links.id(key).is_some_and(|id| judged.contains(&(key.0, id)));
                let has_expired = deployer.reading.expires_at.is_some_and(|due| due <= now.moment);
                if reads_all || has_expired || judged.contains(&deployer.target) || deployer.links.iter().any(is_judged)
                {
                    has_changed |= deployer.read(trackers, &mut self.shared, now);
                }
            }
            if self.shared.commit.branch_count() == branches {
                return has_changed;
            }
            reads_all = true;
        }
    }

    fn follow_members(&mut self, has_changed: bool, trackers: &mut Trackers<'_>, now: Now) {
        let destinations = Destinations::new(&self.deployers, self.members_cluster.as_ref());
        let Shared { questions, links, .. } = &mut self.shared;
        if has_changed || questions.next_discovery.is_some_and(|due| due <= now.moment) {
            let written =
                tree::update_members(&mut self.deployers, &mut self.members, &destinations, questions, trackers, now);
            for target in written {
                if let Some(deployer) = self.deployers.get_mut(&target) {
                    deployer.reading.stage = Stage::Unread;
                }
            }
        }
        self.members.move_read_ones_to_foreground(trackers);
        for deployer in self.deployers.values_mut().filter(|deployer| deployer.reading.stage != Stage::Unread) {
            let hooks = destinations.cluster_of(deployer).ok().zip(deployer.reading.hooks.as_ref());
            deployer.hooks.update(hooks, trackers, links, questions);
        }
    }

    fn awaits_refresh(&self) -> bool {
        self.deployers.values().any(|deployer| deployer.refresh_progress == RefreshProgress::UnderWay)
    }

    /// Once the controllers have the tips of their branches, Git may fetch the tips that it lacks.
    fn ask_git(&mut self, now: Now) {
        let Shared { commit, questions, refreshes, .. } = &mut self.shared;
        let named = || self.deployers.values().filter(|deployer| deployer.is_named);
        let is_refreshed = |deployer: &Deployer| deployer.refresh_progress == RefreshProgress::Finished;
        if refreshes.is_some() && named().next().is_some() && named().all(is_refreshed) {
            commit.allow_fetching();
        }
        for question in commit.take_questions(now.moment) {
            questions.ask(ClusterId::Own, Request::Ancestry(question.clone()), Question::Ancestry(question));
        }
    }

    fn note_overtaking(&mut self, trackers: &mut Trackers<'_>) {
        let later: Vec<_> =
            self.deployers.values().filter_map(|deployer| deployer.reading.overtaken_by.clone()).collect();
        for later in later {
            let name = self.shared.commit.name();
            self.notify_once(format!("note: {name} was overtaken by {later}, which contains it"), trackers);
        }
    }

    fn outcome(&self, trackers: &mut Trackers<'_>, now: Now) -> Option<Outcome> {
        let failure = trackers.iter().find_map(|tracker| tracker.early_outcome());
        if self.checks_once || failure.is_some() {
            let is_refreshing = self.checks_once && self.awaits_refresh() && now.moment < REFRESH_TIME;
            let is_asking = self.checks_once && !self.shared.questions.are_all_answered();
            if is_refreshing || is_asking || trackers.iter().any(|tracker| is_still_reading(tracker)) {
                return None;
            }
        }
        if failure.is_some() {
            let is_over = |tracker: &&mut Tracker| tracker.early_outcome().is_some() || tracker.looks_settled();
            let waits_for_the_rest = !trackers.own.criteria().fail_fast && !self.checks_once;
            return failure.filter(|_| !waits_for_the_rest || trackers.iter().all(is_over));
        }
        if trackers.iter().any(|tracker| tracker.has_work()) {
            return None;
        }
        if !trackers.iter().all(|tracker| tracker.looks_settled()) {
            return if self.checks_once { Some(Outcome::Unsettled) } else { None };
        }
        if self.shared.refreshes.as_ref().is_some_and(Refreshes::is_any_unanswered) {
            return None;
        }
        let has_members_elsewhere = trackers.members.targets().next().is_some();
        let members = if has_members_elsewhere { trackers.members.conclude(now) } else { Some(Outcome::Settled) };
        members.and(trackers.own.conclude(now))
    }
}

impl Command for Wait {
    fn begin(&mut self, trackers: &mut Trackers<'_>, now: Moment) {
        for cluster in ClusterId::ALL {
            let tracker = &mut trackers[cluster];
            tracker.checks_once = self.checks_once;
            tracker.is_judged_by_command =
                Some(if self.shared.commit.is_given() { is_deployer } else { is_deployer_with_our_rule });
            // The tracker notes which targets it judges only after the first call.
            tracker.take_judged();
        }
        if let Some(subjects) = self.subjects.take() {
            trackers.own.add_subjects(subjects, Role::Reported, now);
        }
        for id in trackers.own.targets().map(|(id, _)| id).collect::<Vec<_>>() {
            trackers.own.start_limit(id, now);
        }
    }

    fn on_reply(&mut self, id: RequestId, reply: Reply, trackers: &mut Trackers<'_>, now: Now) {
        if let Reply::Retrying(reason) = reply {
            return self.notify_once(reason, trackers);
        }
        if !reply.is_final() {
            return;
        }
        self.has_new_reply = true;
        match self.shared.questions.note_reply(id, reply, now.moment) {
            Some((Question::Ancestry(question), reply)) => {
                let ancestry = if let Reply::Ancestry(ancestry) = reply {
                    ancestry
                } else {
                    Ancestry::Unknown(reply.into_refusal())
                };
                self.shared.commit.note_answer(question, ancestry, now.moment);
            }
            Some((Question::Refresh(key), reply)) => {
                let object = key.1.to_string();
                if let Some(reason) =
                    self.shared.refreshes.as_mut().and_then(|refreshes| refreshes.note_reply(key, reply))
                {
                    self.notify_once(
                        format!("cannot refresh {object}, so the wait goes on until its controller next looks by itself: {reason}"),
                        trackers,
                    );
                }
            }
            _ => {}
        }
    }

    fn step(&mut self, trackers: &mut Trackers<'_>, requests: &mut Requests, now: Now) -> Option<Outcome> {
        let mut judged = BTreeSet::new();
        for cluster in ClusterId::ALL {
            judged.extend(trackers[cluster].take_judged().into_iter().map(|id| (cluster, id)));
        }
        let has_new_reply = self.has_new_reply;
        let has_one_gone = self.update_deployers(&judged, trackers);
        let has_other_members = self.read_deployers(&judged, trackers, now);
        self.follow_members(has_new_reply || has_one_gone || has_other_members, trackers, now);
        self.note_overtaking(trackers);
        self.out_of_patience_at = verdict::judge_all(&mut self.deployers, trackers, now);
        self.ask_git(now);
        self.shared.questions.send(requests);
        self.outcome(trackers, now)
    }

    fn next_wake(&self, now: Moment) -> Option<Moment> {
        let end_of_refresh = Some(REFRESH_TIME).filter(|end| self.checks_once && now < *end);
        let Shared { commit, questions, .. } = &self.shared;
        let expiry = self.deployers.values().filter_map(|deployer| deployer.reading.expires_at).min();
        [self.out_of_patience_at, expiry, commit.next_wake(), questions.next_discovery, end_of_refresh]
            .into_iter()
            .flatten()
            .min()
    }

    fn reports(&self, trackers: &Trackers<'_>) -> Vec<ObjectReport> {
        let mut reports: Vec<_> = trackers.iter().flat_map(|tracker| tracker.reports()).collect();
        reports.extend(self.deployers.values().flat_map(|deployer| deployer.hooks.finished.iter().cloned()));
        reports
    }
}
