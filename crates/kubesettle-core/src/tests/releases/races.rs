//! Runners that want the same release take turns, also when one is suspended past its Lease or is killed.

use proptest::prelude::*;

use super::commands::{Command, app, failing_hook, helm_hook};
use super::scenario::Releases;
use crate::tests::timeline::Recordings;
use crate::tests::timeline::simulation::{Fault, Simulation};
use crate::{Outcome, Report};

/// After this long the holder may not write, and nobody else may take the Lease yet.
const SHORT_SUSPENSION: Fault = Fault::Suspension(11);
/// Another runner has just taken the Lease after this long.
const LONG_SUSPENSION: Fault = Fault::Suspension(17);

fn deploy(version: u32) -> Command {
    Command::deploy(app(version)).and(helm_hook("migrate", "pre-upgrade"))
}

fn installed() -> Simulation<Releases> {
    let mut simulation = Simulation::empty();
    simulation.converges(&deploy(1));
    simulation
}

fn has_lost_the_lease(report: &Report) -> bool {
    report.outcome == Outcome::Failed
        && report.cause.as_ref().is_some_and(|cause| cause.ends_with("so this runner has stopped"))
}

#[test]
fn runners_that_start_together_each_get_a_revision() {
    for seed in 0..10 {
        let mut simulation = Simulation::empty().with_seed(seed);
        let commands = [1, 2, 3].map(deploy);
        let reports = simulation.race_commands(&commands);
        assert!(reports.iter().all(|report| report.as_ref().unwrap().outcome == Outcome::Settled), "{reports:?}");
        assert_eq!(simulation.history(), "1 settled, 2 settled, 3 settled");
        let last = reports.into_iter().position(|report| report.unwrap().release.unwrap().revision == Some(3));
        simulation.scenario.assert_has_converged(&commands[last.unwrap()], &simulation.cluster);
    }
}

#[test]
fn a_runner_that_is_suspended_goes_on_if_nobody_has_taken_its_lease() {
    let start = installed();
    let mut undisturbed = start.clone();
    undisturbed.converges(&deploy(2));
    for request in 0..undisturbed.attempts - start.attempts {
        let mut simulation = start.clone();
        simulation.schedule(request, LONG_SUSPENSION);
        simulation.ends_as(&deploy(2), Outcome::Settled);
        assert_eq!(simulation.history(), "1 settled, 2 settled", "at {request}");
        assert_eq!(simulation.live_names(), undisturbed.live_names(), "at {request}");
    }
}

#[test]
fn a_runner_that_is_suspended_stops_if_another_has_taken_its_lease() {
    let start = installed();
    let mut losses = 0;
    for request in 0..20 {
        let mut simulation = start.clone().with_recordings(Recordings::WithDetails);
        simulation.schedule(request, LONG_SUSPENSION);
        let reports = simulation.race_commands(&[deploy(2), deploy(3)]);
        let unsettled: Vec<_> = reports.iter().flatten().filter(|report| report.outcome != Outcome::Settled).collect();
        assert!(unsettled.len() <= 1 && unsettled.iter().all(|report| has_lost_the_lease(report)), "{unsettled:?}");
        losses += unsettled.len();
        simulation.with_recordings(Recordings::None).converges(&deploy(4));
    }
    assert!(losses >= 5, "only {losses} runners have lost the Lease");
}

fn any_fault() -> impl Strategy<Value = Fault> {
    let suspensions = [SHORT_SUSPENSION, LONG_SUSPENSION, Fault::Suspension(60)];
    let others = [Fault::CrashBefore, Fault::CrashAfter, Fault::LostReply, Fault::Interrupt];
    prop::sample::select([&suspensions[..], &others].concat())
}

proptest! {
    #![proptest_config(crate::seeded(32))]

    #[test]
    fn any_commands_with_any_faults_leave_a_release_that_goes_on(
        chosen in prop::collection::vec(0..5usize, 2..5),
        next in 0..2usize,
        faults in prop::collection::vec((0..60usize, any_fault()), 1..5),
        seed in any::<u64>(),
        recordings in Recordings::sampled(),
    ) {
        let failing = deploy(4).and(failing_hook()).rolling_back_on_failure();
        let commands = [deploy(2), Command::delete(), deploy(3), Command::rollback(None), failing];
        let mut simulation = installed().with_seed(seed).with_recordings(recordings);
        for (after, fault) in faults {
            simulation.schedule(after, fault);
        }
        let racing: Vec<_> = chosen.iter().map(|index| commands[*index].clone()).collect();
        for (index, report) in chosen.iter().zip(simulation.race_commands(&racing)) {
            let Some(report) = report else { continue };
            // The failing deploy always fails, and so does a rollback with no revision to go back to.
            let may_fail = *index >= 3 || has_lost_the_lease(&report);
            let is_expected = matches!(report.outcome, Outcome::Settled | Outcome::Interrupted)
                || may_fail && report.outcome == Outcome::Failed;
            prop_assert!(is_expected, "{:?}", report);
        }
        simulation.converges(&commands[next]);
    }
}
