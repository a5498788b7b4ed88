//! Which hooks each change to a release runs, and which of them it then deletes.

use super::commands::{Command, config, failing_hook, job};
use crate::Outcome::{Failed, Settled};
use crate::json::json;
use crate::model::annotations::{ARGO_HOOK, ARGO_HOOK_POLICY, HELM_HOOK, HELM_HOOK_POLICY};
use crate::model::resource::JOBS;
use crate::tests::timeline::simulation::Simulation;

/// A ConfigMap called `app`, and a hook for each of these events that is named after it.
fn deploy(version: u32, key: &str, events: &str) -> Command {
    let hook = |event: &str| job(&event.to_lowercase(), json!({key: event}), false);
    Command::deploy(events.split(' ').map(hook).collect()).and(config("app", version))
}

#[test]
fn each_change_runs_helms_hooks_for_its_event() {
    let events =
        "pre-install post-install pre-upgrade post-upgrade pre-rollback post-rollback test pre-delete post-delete";
    let deploy = |version| deploy(version, HELM_HOOK, events);
    let mut simulation = Simulation::empty();
    for (command, outcome, expected) in [
        (deploy(1).and(failing_hook()).with_tests(), Failed, "pre-install app post-install"),
        // No revision has settled, so it is still an install.
        (deploy(2), Settled, "pre-install app post-install"),
        (deploy(3).with_tests(), Settled, "pre-upgrade app post-upgrade test"),
        (deploy(3), Settled, "pre-upgrade post-upgrade"),
        (Command::rollback(Some(2)), Settled, "pre-rollback app post-rollback"),
        (Command::delete(), Settled, "pre-delete post-delete"),
        (deploy(4), Settled, "pre-install app post-install"),
    ] {
        simulation.ends_as(&command, outcome);
        let applies = simulation.scenario.applies.drain(..).filter(|name| name != "verify");
        assert_eq!(applies.collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn each_change_runs_argo_cds_hooks_for_its_event() {
    let deploy = |version| deploy(version, ARGO_HOOK, "PreSync SyncFail PreDelete PostDelete Skip");
    let failing = deploy(2).and(failing_hook());
    let mut simulation = Simulation::empty();
    for (command, outcome, expected) in [
        (deploy(1), Settled, "presync app"),
        (failing.clone(), Failed, "presync app verify syncfail"),
        (Command::rollback(None), Settled, "presync app"),
        (failing.rolling_back_on_failure(), Failed, "presync app verify syncfail presync app"),
        (Command::delete(), Settled, "predelete postdelete"),
    ] {
        simulation.ends_as(&command, outcome);
        assert_eq!(std::mem::take(&mut simulation.scenario.applies).join(" "), expected);
    }
    assert_eq!(simulation.live_names(), "");
}

#[test]
fn a_hook_is_deleted_as_its_policy_asks() {
    let helm = |policy: &str| json!({HELM_HOOK: "pre-install", HELM_HOOK_POLICY: policy});
    let argo = |policy: &str| json!({ARGO_HOOK: "PreSync", ARGO_HOOK_POLICY: policy});
    // Whether it is deleted when all succeeds, when it fails, and when it succeeds and a later hook fails.
    for (annotations, expected) in [
        (helm(""), [false, false, false]),
        (helm("before-hook-creation"), [false, false, false]),
        (helm("hook-succeeded"), [true, false, true]),
        (helm("hook-failed"), [false, true, false]),
        (helm("hook-succeeded, hook-failed"), [true, true, true]),
        (argo("HookSucceeded"), [true, false, false]),
        (argo("HookFailed"), [false, true, false]),
    ] {
        let deploy = |fails| Command::deploy(vec![config("app", 1), job("hook", annotations.clone(), fails)]);
        let runs = [(deploy(false), Settled), (deploy(true), Failed), (deploy(false).and(failing_hook()), Failed)];
        let is_deleted = runs.map(|(command, outcome)| {
            let mut simulation = Simulation::empty();
            simulation.ends_as(&command, outcome);
            assert_eq!(simulation.scenario.applies[0], "hook");
            simulation.cluster.get(&JOBS, "hook").is_none()
        });
        assert_eq!(is_deleted, expected, "{annotations}");
    }
}

#[test]
fn a_pre_delete_hook_that_fails_keeps_the_release() {
    let mut simulation = Simulation::empty();
    simulation
        .converges(&Command::deploy(vec![config("app", 1), job("backup", json!({HELM_HOOK: "pre-delete"}), true)]));
    simulation.ends_as(&Command::delete(), Failed);
    assert_eq!((&*simulation.history(), &*simulation.live_names()), ("1 settled", "app backup"));
}
