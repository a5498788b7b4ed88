//! `wait --helm NAME -- helm …`.

use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use testkit::Stage::{Pull, Run, Start};
use testkit::{Delay, Fault, Request, exit_code_annotation, log_annotation};

use super::{helm_deploys, helm_history, hook, run, tools, write_chart};
use crate::faults::start_proxy;
use crate::releases::{assert_has, empty_config, live_version, parse, settings};
use crate::support::manifests::{Edit, deployment, job, pod, template};
use crate::support::{Bench, Invocation, until};

fn upgrade(bench: &Bench<'_>, our_flags: &str, helm_flags: &str, objects: &[&Value]) -> Invocation {
    write_chart(bench, "", objects);
    let helm = format!("helm upgrade --install shop chart -n {} {helm_flags}", bench.namespace);
    run(bench, &format!("wait --helm shop {our_flags} -- {helm}"))
}

/// Has Helm deploy a Deployment that works, and returns its next version, whose image cannot be pulled.
fn deploy_before_a_bad_image(bench: &Bench<'_>) -> Value {
    helm_deploys(bench, &[&deployment(template("v1"))]);
    deployment(template("v2").held_at(Pull))
}

#[test]
fn the_hooks_and_members_are_judged_and_the_namespace_is_helms() {
    let bench = Bench::new();
    write_chart(&bench, "", &[&hook(job(template("v1")), "pre-install"), &deployment(template("v1").held_at(Start))]);
    let mut command =
        bench.kubesettle(&format!("wait --helm shop -o json -- helm install shop chart -n {}", bench.namespace));
    let mut wait = Invocation::start(command.env("PATH", tools()));
    wait.says("1 active");
    bench.release(Run);
    wait.says("is not ready");
    bench.release(Start);
    let printed = wait.exits(0);
    assert_has(&printed.stderr, "STATUS: deployed");
    let report = parse(&printed.stdout);
    assert_eq!(report["objects"][1]["name"], "web", "{report}");
    let expected = json!({
        "name": "shop", "namespace": bench.namespace, "revision": 1, "status": "deployed", "exitCode": 0, "wasStopped": false,
    });
    assert_eq!(report["helm"], expected);
}

#[test]
fn a_doomed_upgrade_is_diagnosed_and_stopped_so_that_helm_rolls_back() {
    let bench = Bench::new();
    let broken = deploy_before_a_bad_image(&bench);
    let printed = upgrade(&bench, "--patience 1s --record run.jsonl", "--atomic", &[&broken]).exits(1);
    printed
        .error_has("Helm was told to stop")
        .error_has("rolled back to revision 1, as revision 3")
        .error_has("cause: image v2");
    assert_eq!(helm_history(&bench), ["superseded", "failed", "deployed"]);
    Invocation::start(&mut bench.kubesettle("replay run.jsonl")).exits(1).error_has("cause: image v2");
}

#[test]
fn an_upgrade_is_not_stopped_if_its_last_hooks_would_then_run_during_the_rollback() {
    let bench = Bench::new();
    helm_deploys(&bench, &[&settings("1")]);
    let drop_columns = hook(empty_config("drop-columns"), "post-upgrade");
    let stuck = hook(job(template("v1").held_at(Pull)), "pre-upgrade");
    let mut wait = upgrade(&bench, "--patience 1s", "--atomic", &[&settings("2"), &stuck, &drop_columns]);
    wait.says("Helm is not stopped, as it would run the revision's post-upgrade hooks");
    // In place of Helm's own timeout.
    bench.patch(&stuck, json!({"spec": {"activeDeadlineSeconds": 1}}));
    wait.exits(1).error_has("rolled back to revision 1").error_has("image");
    assert!(!bench.exists(&drop_columns));
}

#[test]
fn an_upgrade_is_not_stopped_at_the_timeout_if_the_end_of_its_hook_would_then_have_it_written_during_the_rollback() {
    let bench = Bench::new();
    helm_deploys(&bench, &[&settings("1")]);
    let migrate = hook(job(template("v1")), "pre-upgrade");
    let mut wait = upgrade(&bench, "--timeout 6s", "--atomic", &[&settings("2"), &migrate]);
    wait.says("Helm is not stopped");
    until("the hook runs", || bench.pods().len() == 1);
    bench.release(Run);
    wait.exits(3);
    until("Helm has finished", || helm_history(&bench) == ["superseded", "deployed"]);
}

#[test]
fn the_diagnosis_is_from_before_helms_own_rollback() {
    let bench = Bench::new();
    write_chart(&bench, "", &[&deploy_before_a_bad_image(&bench)]);
    bench.file("deploy.sh", format!("echo $$ >pid; exec helm upgrade shop chart --atomic -n {}", bench.namespace));
    let mut wait = run(&bench, "wait --helm shop -- /bin/sh deploy.sh");
    wait.says("web: image v2");
    // In place of Helm's own timeout.
    kill_process(Pid::from_raw(bench.read("pid").trim().parse().unwrap()).unwrap(), Signal::TERM).unwrap();
    let printed = wait.exits(1).error_has("rolled back to revision 1").error_has("cause: image v2");
    assert!(!printed.stderr.contains("told to stop"));
}

#[test]
fn the_log_of_a_hook_is_kept_though_helm_deletes_it_at_once() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    let is_log = |request: &Request| request.resource() == "pods/log";
    proxy.always(move |request| is_log(request) && request.parameter("follow").is_none(), Fault::Status(404));
    let script = template("v1").scripted(log_annotation("no such column")).scripted(exit_code_annotation(3));
    let as_pod = pod("migrate", script.clone()).with("spec/restartPolicy", "Never");
    for (migrate, follows) in [(job(script), 1), (as_pod, 2)] {
        let migrate = hook(migrate, "pre-install,pre-upgrade").annotated("helm.sh/hook-delete-policy", "hook-failed");
        let mut wait = upgrade(&bench, &through, "", &[&migrate, &settings("1")]);
        let is_followed = |request: &Request| is_log(request) && request.code == Some(200);
        until("the log is followed", || proxy.requests(is_followed).len() == follows);
        bench.release(Run);
        wait.exits(1).error_has("| no such column");
        assert!(!bench.exists(&migrate));
    }
}

#[test]
fn the_broken_pods_that_an_upgrade_is_about_to_fix_do_not_count_against_it() {
    let bench = Bench::new();
    let unpulled = deployment(template("v1").held_at(Pull));
    helm_deploys(&bench, &[&unpulled]);
    // It only removes an annotation, so the broken Deployment has all that the new manifest sets.
    let fixed = deployment(template("v1"));
    let script = template("v1").with("metadata/labels/app", "migrate");
    let migrate = job(script.scripted(Run.takes(Delay::For(Duration::from_secs(4)))));
    upgrade(&bench, "--patience 2s", "", &[&hook(migrate, "pre-upgrade"), &fixed]).exits(0);
}

#[test]
fn a_signal_or_a_timeout_reaches_helm_which_records_the_failure() {
    let bench = Bench::new();
    helm_deploys(&bench, &[&settings("1")]);
    let objects = [&settings("2"), &hook(job(template("v1")), "pre-upgrade")];
    let mut wait = upgrade(&bench, "", "", &objects);
    wait.says("1 active").signal(Signal::TERM).exits(143).error_has("Helm was told to stop");
    assert_eq!(helm_history(&bench), ["deployed", "failed"]);

    upgrade(&bench, "--timeout 10s", "", &objects).exits(3).error_has("Helm was told to stop");
    assert_eq!(helm_history(&bench), ["deployed", "failed", "failed"]);
    assert_eq!(live_version(&bench), "1");
}

#[test]
fn a_failure_of_the_command_is_passed_on_and_one_that_deploys_nothing_is_no_success() {
    let bench = Bench::new();
    helm_deploys(&bench, &[&settings("1")]);
    let printed = upgrade(&bench, "", "--no-such-flag", &[&settings("2")]).exits(1).error_has("helm has failed");
    assert_has(&printed.stderr, "unknown flag");
    upgrade(&bench, "", "--dry-run=server", &[&settings("2")]).exits(1).error_has("has added no revision");
    bench.file("deploy.sh", format!("helm upgrade shop chart -n {}; exit 7", bench.namespace));
    run(&bench, "wait --helm shop -- /bin/sh deploy.sh").exits(7).error_has("is deployed");
    run(&bench, "wait --helm shop -- no-such-program").exits(1).error_has("cannot run no-such-program");

    for (ours, helms, flag) in
        [("", "", "--namespace"), ("", "-n other", "--namespace"), ("--context c", "", "--kube-context")]
    {
        let words = format!("wait --helm shop {ours} -- helm upgrade shop chart {helms}");
        run(&bench, &words).exits(2).error_has(&format!("give {flag} to Helm"));
    }
    for words in ["uninstall shop", "upgrade --install other chart"] {
        run(&bench, &format!("wait --helm shop -- helm {words} -n {}", bench.namespace))
            .exits(2)
            .error_has("must be helm install");
    }
    assert_eq!(helm_history(&bench), ["superseded", "deployed"]);
    run(&bench, "wait -- configmap/settings").exits(0);
}
