//! Each fault at each request of each change to a release, and then another run.

use super::commands::{Command, Manifest, app, config, failing_hook, helm_hook, pvc, volumes_with};
use super::scenario::Releases;
use crate::model::resource::PODS;
use crate::task::release::{Prune, ReleaseAction};
use crate::tests::fixtures::{Edit, pod};
use crate::tests::timeline::Recordings;
use crate::tests::timeline::simulation::{Fault, Simulation};
use crate::{Outcome, Report};

fn with_hooks(mut manifests: Vec<Manifest>) -> Command {
    manifests.push(helm_hook("migrate", "pre-install,pre-upgrade,pre-rollback"));
    manifests.push(helm_hook("backup", "pre-delete"));
    manifests.push(helm_hook("notify", "post-delete"));
    Command::deploy(manifests)
}

fn first_version() -> Command {
    let (resource, finalized) = config("finalized", 1);
    let finalized = (resource, finalized.set("/metadata/finalizers", vec!["example.com/cleanup"]));
    with_hooks(app(1)).and(pvc("data")).and(finalized).and(config("shared", 1)).and(config("adopted-1", 1))
}

/// It changes `settings`, adopts `adopted-2`, and drops all else of the first version but the hooks.
fn second_version() -> Command {
    with_hooks(app(2)).and(config("adopted-2", 1))
}

/// Others have made two objects that the release will adopt, one with its annotation, and a pod that uses `shared`.
fn before_the_install() -> Simulation<Releases> {
    let mut simulation = Simulation::empty();
    simulation.put_foreign(config("adopted-1", 0));
    simulation.put_foreign(config("adopted-2", 0));
    simulation.put_foreign_with_annotation(config("copy", 0));
    simulation.put_foreign((PODS, pod("guest").set("/spec/volumes", volumes_with("shared"))));
    simulation
}

/// Someone else has since made `replaced` again, with the same annotations.
fn installed() -> Simulation<Releases> {
    let mut simulation = before_the_install();
    simulation.converges(&first_version().and(config("replaced", 1)));
    simulation.put_foreign_with_annotation(config("replaced", 0));
    simulation
}

/// Returns the simulation after a run with no fault. `repeat` is what a user would run to try again.
fn try_each_fault(start: &Simulation<Releases>, command: &Command, repeat: &Command) -> (Simulation<Releases>, Report) {
    let mut undisturbed = start.clone().with_recordings(Recordings::WithAndWithoutDetails);
    let expected = undisturbed.run_command(command).unwrap();
    let requests = undisturbed.attempts - start.attempts;
    let next_runs = [repeat.clone(), Command::deploy(app(3)), Command::rollback(None), Command::delete()];
    let faults = Fault::ALL.into_iter().chain([Fault::Interrupt]);

    for request in 0..requests {
        // The faults take turns in being recorded, and in being followed by each kind of run.
        let recorded = faults.clone().cycle().nth(request);
        let mut next_runs = next_runs.iter().cycle().skip(request);
        for fault in faults.clone() {
            // The output of a test is shown only if it fails.
            println!("{fault:?} at request {request}");
            let recordings = if recorded == Some(fault) { fault.recordings() } else { Recordings::None };
            let mut simulation = start.clone().with_recordings(recordings);
            simulation.schedule(request, fault);
            let outcome = simulation.run_command(command).map(|report| report.outcome);
            match fault {
                Fault::CrashBefore | Fault::CrashAfter => assert_eq!(outcome, None),
                Fault::Refusal => assert!(matches!(outcome, Some(Outcome::Settled | Outcome::Failed))),
                // An interrupt can also come too late to change anything.
                Fault::Interrupt if outcome == Some(Outcome::Interrupted) => {}
                _ => assert_eq!(outcome, Some(expected.outcome)),
            }
            if fault.is_retried() {
                assert_eq!(simulation.history(), undisturbed.history());
                assert_eq!(simulation.live_names(), undisturbed.live_names());
            } else {
                go_on(simulation.with_recordings(Recordings::None), next_runs.next().unwrap());
            }
        }
    }
    (undisturbed, expected)
}

fn go_on(mut simulation: Simulation<Releases>, next: &Command) {
    let is_rollback = matches!(next.action, ReleaseAction::Rollback { .. });
    if is_rollback && simulation.scenario.store.record.rollback_target(None).is_err() {
        let cause = simulation.ends_as(next, Outcome::Failed).cause.unwrap();
        assert!(cause.starts_with("release web in namespace shop has no "), "{cause}");
        simulation.converges(&Command::delete());
    } else {
        simulation.converges(next);
    }
}

#[test]
fn a_first_install() {
    let (after, report) = try_each_fault(&before_the_install(), &first_version(), &first_version());
    assert_eq!((report.outcome, &*after.history()), (Outcome::Settled, "1 settled"));
    assert_eq!(after.live_names(), "adopted-1 config-1 data finalized settings shared web-1");
}

#[test]
fn an_upgrade() {
    let (after, report) = try_each_fault(&installed(), &second_version(), &second_version());
    assert_eq!((report.outcome, &*after.history()), (Outcome::Settled, "1 settled, 2 settled"));
    assert_eq!(after.live_names(), "adopted-2 config-2 data settings shared web-2");
}

#[test]
fn an_upgrade_that_prunes_first() {
    let upgrade = Command::deploy(app(2)).pruning(Prune::First);
    let (after, report) = try_each_fault(&installed(), &upgrade, &upgrade);
    assert_eq!(report.release.unwrap().stages[0].to_string(), "prune settled");
    assert_eq!(after.live_names(), "config-2 data settings shared web-2");
}

#[test]
fn a_failed_upgrade_with_its_rollback() {
    let mut start = before_the_install();
    start.converges(&first_version());
    let upgrade = second_version().and(failing_hook()).rolling_back_on_failure();
    let (after, report) = try_each_fault(&start, &upgrade, &second_version());
    assert_eq!((report.outcome, &*after.history()), (Outcome::Failed, "1 settled, 2 failed, 3 settled"));
    assert_eq!(after.live_names(), "adopted-1 adopted-2 config-1 data finalized settings shared web-1");
}

#[test]
fn a_failed_first_revision() {
    let install = first_version().and(failing_hook()).rolling_back_on_failure();
    let (after, report) = try_each_fault(&before_the_install(), &install, &first_version());
    assert_eq!((report.outcome, &*after.history()), (Outcome::Failed, "1 failed"));
    assert_eq!(after.live_names(), "adopted-1 data shared");
}

#[test]
fn a_rollback_by_hand() {
    let mut start = before_the_install();
    start.converges(&Command::deploy(app(1)));
    start.converges(&Command::deploy(app(2)).and(pvc("data")).and(config("shared", 1)));
    let (after, report) = try_each_fault(&start, &Command::rollback(None), &Command::rollback(Some(1)));
    assert_eq!((report.outcome, &*after.history()), (Outcome::Settled, "1 settled, 2 settled, 3 settled"));
    assert_eq!(after.live_names(), "config-1 data settings shared web-1");
}

#[test]
fn a_delete() {
    let (after, report) = try_each_fault(&installed(), &Command::delete(), &Command::delete());
    assert_eq!((report.outcome, &*after.history()), (Outcome::Settled, ""));
    assert_eq!(after.live_names(), "data shared");
}
