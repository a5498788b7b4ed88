//! Which revisions the record keeps, and which of them a rollback goes back to.

use proptest::prelude::*;

use super::commands::{Command, app, config, failing_hook, helm_hook, workload};
use super::scenario::Releases;
use crate::task::release::Prune;
use crate::task::release::record::StoredRevision;
use crate::tests::timeline::simulation::{Fault, Simulation};
use crate::{Outcome, Report, RevisionStatus};

#[derive(Clone, Copy, Debug)]
enum Step {
    Deploy(Prune),
    Fail,
    FailAndRollBack,
    RollBack,
}

/// A deploy whose manifests no other has, and which drops what the one before has added.
fn deploy(version: u32) -> Command {
    Command::deploy(vec![config("settings", version), config(&format!("config-{version}"), 0)])
}

/// Every revision that there has been, from 1: the version in its manifests, whether it has settled, and the revision that
/// it restores.
#[derive(Default)]
struct Past(Vec<(String, bool, Option<u32>)>);

impl Past {
    fn newest_settled_among(&self, count: usize) -> Option<u32> {
        self.0[..count].iter().rposition(|(_, has_settled, _)| *has_settled).map(|index| index as u32 + 1)
    }

    fn last_settled(&self) -> Option<u32> {
        self.newest_settled_among(self.0.len())
    }

    fn rollback_target(&self) -> Option<u32> {
        match self.0.last()? {
            (_, false, Some(restored)) => Some(*restored),
            _ => self.newest_settled_among(self.0.len() - 1),
        }
    }

    /// Adds the new revisions of the record, and asserts that it keeps the right ones.
    fn update(&mut self, simulation: &Simulation<Releases>) {
        let store = &simulation.scenario.store;
        for revision in &store.record.revisions {
            let entry = (
                store.manifests_of(revision)[0].1["data"].to_string(),
                revision.status.has_settled(),
                revision.rollback_to,
            );
            if let Some(known) = self.0.get(revision.number as usize - 1) {
                assert_eq!(*known, entry, "revision {} has changed", revision.number);
                continue;
            }
            assert_eq!(revision.number as usize, self.0.len() + 1, "a number was skipped");
            if let Some(to) = revision.rollback_to {
                assert_eq!(entry.0, self.0[to as usize - 1].0, "the manifests of revision {}", revision.number);
            }
            self.0.push(entry);
        }
        let count = self.0.len() as u32;
        let kept: Vec<_> = store.record.revisions.iter().map(|revision| revision.number).collect();
        assert!(kept.is_sorted_by(|earlier, later| earlier < later) && kept.len() == self.0.len().min(10), "{kept:?}");
        let mut needed = (count.saturating_sub(7).max(1)..=count).chain(self.last_settled());
        assert!(needed.all(|number| kept.contains(&number)), "{kept:?}");
    }
}

fn rollback_to(report: &Report) -> Option<u32> {
    report.release.as_ref()?.rollback_to
}

/// Failures are the most frequent, so that the last settled revision often becomes the oldest.
fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        2 => prop::sample::select(&[Prune::After, Prune::First, Prune::Never][..]).prop_map(Step::Deploy),
        10 => Just(Step::Fail),
        1 => Just(Step::FailAndRollBack),
        2 => Just(Step::RollBack),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(16))]

    #[test]
    fn any_history_keeps_ten_revisions_and_rolls_back_to_the_right_one(
        steps in prop::collection::vec((any_step(), prop::option::weighted(0.3, 0..16usize)), 15..30),
        seed in any::<u64>(),
    ) {
        let mut simulation = Simulation::empty().with_seed(seed);
        let mut past = Past::default();
        for (version, (step, killed_at)) in (1..).zip(steps) {
            let last_settled = past.last_settled();
            let target = past.rollback_target();
            let command = match step {
                Step::Deploy(prune) => deploy(version).pruning(prune),
                Step::Fail => deploy(version).and(failing_hook()),
                Step::FailAndRollBack => deploy(version).and(failing_hook()).rolling_back_on_failure(),
                Step::RollBack => Command::rollback(None),
            };
            if let Some(request) = killed_at {
                simulation.schedule(request, Fault::CrashAfter);
            }
            let report = simulation.run_command(&command);
            past.update(&simulation);
            let Some(report) = report else { continue };
            let rollback = report.release.as_ref().unwrap().rollback.as_ref();
            let (has_settled, went_back_to) = match step {
                Step::Deploy(_) => (true, None),
                Step::Fail => (false, None),
                Step::FailAndRollBack => (false, last_settled),
                Step::RollBack => (target.is_some(), target),
            };
            prop_assert_eq!(report.outcome, if has_settled { Outcome::Settled } else { Outcome::Failed });
            prop_assert_eq!(rollback_to(rollback.unwrap_or(&report)), went_back_to);
            prop_assert!(rollback.is_none_or(|rollback| rollback.outcome == Outcome::Settled));
        }
        simulation.converges(&deploy(0));
    }
}

#[test]
fn a_rollback_to_the_oldest_revision_keeps_that_revision_and_runs_its_tests() {
    let mut simulation = Simulation::empty();
    simulation.converges(&deploy(1).and(helm_hook("smoke", "test")));
    for version in 2..=10 {
        simulation.converges(&deploy(version));
    }
    simulation.converges(&Command::rollback(Some(1)).with_tests());
    assert!(simulation.history().starts_with("1 settled, 3 settled"));
    assert_eq!(simulation.scenario.applies.last().unwrap(), "smoke");
}

#[test]
fn a_rollback_that_is_run_again_does_not_deploy_the_revision_that_it_was_leaving() {
    let mut simulation = Simulation::empty();
    simulation.converges(&deploy(1));
    simulation.converges(&deploy(2));
    let record = &mut simulation.scenario.store.record;
    let restored = record.revisions[0].clone();
    record.add_revision(StoredRevision { rollback_to: Some(1), status: RevisionStatus::TimedOut, ..restored });
    assert_eq!(record.rollback_target(None).unwrap().number, 1);
}

#[test]
fn a_deploy_that_has_used_up_its_time_is_still_rolled_back() {
    let mut simulation = Simulation::empty();
    simulation.converges(&Command::deploy(app(1)));
    let broken = deploy(2).and(workload("web-2", "broken", "config-2")).rolling_back_on_failure();
    simulation.ends_as(&broken, Outcome::TimedOut);
    assert_eq!(simulation.history(), "1 settled, 2 timed-out, 3 settled");
    assert_eq!(simulation.live_names(), "config-1 settings web-1");
}
