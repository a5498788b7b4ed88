//! `wait --release` and `status --release`.

use rustix::process::Signal;
use testkit::Stage::{Run, Start};
use testkit::exit_code_annotation;

use super::*;
use crate::support::manifests::{deployment, job};
use crate::support::until;

#[test]
fn a_wait_follows_a_release_from_before_its_first_deploy_and_status_sees_a_missing_member() {
    let bench = Bench::new();
    assert_has(&bench.run("status --release shop").exits(3).stderr, "there is no release shop");
    let mut wait = bench.run("wait --release shop");
    wait.says("there is no release shop");
    let hook = empty_config("hook").annotated(HELM_HOOK, "pre-install");
    let mut run = deploy(&bench, "", &[&settings("1"), &hook, &deployment(template("v1").held_at(Start))]);
    run.says("container app is not ready");
    wait.says("is deploying revision 1");
    assert_has(&bench.run("status --release shop").exits(3).stderr, "is being deployed");
    assert_eq!(revisions(&bench), ["1 in-progress"]);
    bench.release(Start);
    run.exits(0);
    wait.exits(0).results(&["configmap/settings ready", "deployment.apps/web ready"]);

    bench.delete(&hook);
    bench.run("status --release shop").exits(0);
    bench.delete(&settings(""));
    assert_has(&bench.run("status --release shop").exits(3).stdout, "configmap/settings");
}

#[test]
fn a_wait_does_not_take_the_rollback_for_the_success_of_the_deploy() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    let check =
        passing_pod("check").held_at(Run).scripted(exit_code_annotation(1)).annotated(HELM_HOOK, "post-upgrade");
    let mut run = deploy(&bench, "--atomic", &[&settings("2"), &check]);
    run.says("pod/check");
    let mut wait = bench.run("wait --release shop");
    wait.says("is deploying revision 2");
    until("the hook exists", || bench.exists(&check));
    bench.release(Run);
    run.exits(1);
    wait.exits(1).error_has("revision 2 of release shop");
    bench.run("wait --release shop").exits(0);
}

#[test]
fn the_objects_of_an_interrupted_deploy_can_still_settle() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    let mut run = deploy(&bench, "--atomic", &[&settings("2"), &deployment(template("v1").held_at(Start))]);
    run.says("container app is not ready").signal(Signal::INT).exits(130);
    assert_eq!(revisions(&bench), ["1 settled", "2 interrupted"]);
    let mut wait = bench.run("wait --release shop");
    wait.says("container app is not ready");
    bench.release(Start);
    wait.exits(0);
}

#[test]
fn a_job_that_has_gone_since_its_revision_settled_is_not_waited_for() {
    let bench = Bench::new();
    let once = job(template("v1").scripted(Run.release())).with("spec/ttlSecondsAfterFinished", 0);
    deploy(&bench, "", &[&settings("1"), &once]).exits(0);
    until("the Job has expired", || !bench.exists(&once));
    bench.run("status --release shop").exits(0);
}

#[test]
fn a_revision_that_was_stopped_before_its_last_write_is_no_success() {
    let bench = Bench::new();
    let gate = pod("gate", template("v1").held_at(Start));
    let later = |data| config("later", data).annotated("kubesettle/wave", "1");
    deploy(&bench, "", &[&later(json!({"kept": "1", "dropped": "1"}))]).exits(0);
    deploy(&bench, "", &[&gate, &later(json!({"kept": "1"}))]).says("pod/gate created").signal(Signal::INT).exits(130);
    bench.run("wait --release shop").exits(1).error_has("may not have written all its objects");
}
