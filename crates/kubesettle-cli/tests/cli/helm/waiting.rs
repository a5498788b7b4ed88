//! `wait --helm` and `status --helm`, with no command.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testkit::Stage::{Run, Start, Stop};

use super::{helm, helm_command, helm_deploys, helm_record, hook, kubesettle, run, write_chart};
use crate::releases::{assert_has, empty_config, failing_pod, parse, settings};
use crate::support::manifests::{Edit, crashing, custom, deployment, job, object, template};
use crate::support::{Bench, Invocation};

/// Patches as Helm's field manager, and then changes the revision's record, so that the patch is not later than it.
fn patch_as_part_of_revision(bench: &Bench<'_>, revision: u32, object: &Value, patch: &Value) {
    bench.api.patch(&format!("{}?fieldManager=helm", bench.path(object)), patch).unwrap();
    bench.patch(&helm_record(revision), json!({"metadata": {"labels": {"touched": "afterwards"}}}));
}

#[test]
fn a_revision_that_is_still_to_come_is_awaited_until_its_old_pods_have_gone() {
    let bench = Bench::new();
    run(&bench, "status --helm shop").exits(3).error_has("Helm has no release shop");
    run(&bench, "wait --helm shop --must-exist").exits(1);
    helm_deploys(&bench, &[&deployment(template("v1").held_at(Stop))]);
    run(&bench, "wait --helm shop").exits(0).results(&["deployment.apps/web ready"]);

    let mut wait = run(&bench, "wait --helm shop --revision 2 -o json --record run.jsonl");
    wait.says("has no revision 2 yet");
    helm_deploys(&bench, &[&deployment(template("v2"))]);
    wait.says("still running");
    run(&bench, "status --helm shop").exits(3);
    bench.release(Stop);
    let report = parse(&wait.exits(0).stdout);
    assert_eq!(bench.pods(), ["v2"]);
    assert_eq!([&report["helm"]["revision"], &report["helm"]["status"]], [&json!(2), &json!("deployed")]);
    Invocation::start(&mut bench.kubesettle("replay run.jsonl")).exits(0).results(&["deployment.apps/web ready"]);
    run(&bench, "wait --helm shop --revision 1").exits(1).error_has("superseded; revision 2 has come after it");
}

#[test]
fn a_revision_that_has_failed_or_is_rolled_back_during_the_wait_fails() {
    let bench = Bench::new();
    helm_deploys(&bench, &[&settings("1")]);
    write_chart(&bench, "", &[&settings("2"), &hook(failing_pod("migrate", "no such column"), "pre-upgrade")]);
    helm(&bench, "upgrade shop chart").exits(1);
    run(&bench, "wait --helm shop")
        .exits(1)
        .error_has("revision 2 of Helm's release shop is failed")
        .error_has("no such column");

    helm_deploys(&bench, &[&deployment(template("v1").held_at(Start))]);
    let mut wait = run(&bench, "wait --helm shop");
    wait.says("is not ready");
    helm(&bench, "rollback shop 1").exits(0);
    wait.exits(1).error_has("revision 3").error_has("to revision 1");
    assert_has(&run(&bench, "status --helm shop").exits(0).stderr, "as a rollback to revision 1");
}

#[test]
fn objects_that_are_no_longer_the_revisions_fail_at_once() {
    let bench = Bench::new();
    let web = |image| deployment(template(image)).with("spec/replicas", 0);
    let with_variable = web("v1").with("spec/template/spec/containers/0/env", json!([{"name": "OLD", "value": "1"}]));
    helm_deploys(&bench, &[&with_variable, &settings("1")]);
    run(&bench, "wait --helm shop").exits(0);
    helm_deploys(&bench, &[&web("v1"), &settings("1")]);
    bench.kubectl("rollout restart deployment/web");
    run(&bench, "wait --helm shop").exits(0);

    let fails_with = |error: &str| drop(run(&bench, "wait --helm shop").exits(1).error_has(error));
    bench.kubectl("rollout undo deployment/web --to-revision 1");
    fails_with("kubectl has changed its pod template");
    bench.kubectl("set image deployment/web app=v9");
    fails_with("image is v9, and the manifest asks for v1");
    run(&bench, "wait --helm shop --any-revision").exits(0);
    bench.delete(&web("v1"));
    fails_with("it does not exist, though Helm's revision has it");
    helm(&bench, "install other chart --take-ownership").exits(0);
    fails_with("it now belongs to Helm's release");

    helm(&bench, "uninstall other").exits(0);
    helm_deploys(&bench, &[&web("v1").with("spec/replicas", 2)]);
    bench.kubectl("scale deployment/web --replicas 1");
    run(&bench, "wait --helm shop").exits(0);
    bench.kubectl("scale deployment/web --replicas 0");
    fails_with("it has been scaled to zero");
}

#[test]
fn what_admission_or_a_controller_changes_on_purpose_is_no_difference() {
    let bench = Bench::new();
    let admission = "admissionregistration.k8s.io/v1";
    let webhook = json!({
        "name": "check.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"], "failurePolicy": "Ignore",
        "clientConfig": {"url": "https://127.0.0.1:1", "caBundle": "Cg=="},
    });
    let configuration =
        object(admission, "ValidatingWebhookConfiguration", &bench.namespace, json!({"webhooks": [webhook]}));
    let removed_by_its_ttl = job(template("v1").scripted(Run.release())).with("spec/ttlSecondsAfterFinished", 3600);
    helm_deploys(&bench, &[&configuration, &settings("1"), &removed_by_its_ttl]);
    bench.patch(
        &configuration,
        json!({"webhooks": [webhook.with("failurePolicy", "Fail").with("clientConfig/caBundle", "Cgo=")]}),
    );
    bench.delete(&removed_by_its_ttl);
    // The server notes a change by admission under the manager whose write it was.
    patch_as_part_of_revision(&bench, 1, &settings(""), &json!({"data": {"version": "changed by admission"}}));
    assert_has(&run(&bench, "wait --helm shop").exits(0).stdout, "job.batch/migrate unknown [skipped-wait]");
    bench.patch(&settings(""), json!({"data": {"version": "changed by hand"}}));
    run(&bench, "status --helm shop").exits(1);
    bench.delete(&configuration);
}

#[test]
fn a_value_that_another_revision_has_left_is_a_difference_and_a_hook_of_argo_cds_is_a_member() {
    let bench = Bench::new();
    let (definition, note) = custom(&bench.group());
    bench.apply(&[&definition]).exits(0);
    let failing = failing_pod("check", "");
    helm_deploys(&bench, &[&note]);
    patch_as_part_of_revision(&bench, 1, &note, &json!({"spec": {"size": 2}}));
    run(&bench, "wait --helm shop").exits(1).error_has("spec.size is 2");

    helm_deploys(&bench, &[&settings("1")]);
    write_chart(&bench, "", &[&settings("2"), &hook(failing.clone(), "post-upgrade")]);
    helm(&bench, "upgrade shop chart").exits(1);
    helm(&bench, "rollback shop").exits(0);
    patch_as_part_of_revision(&bench, 4, &settings(""), &settings("2"));
    run(&bench, "wait --helm shop").exits(1).error_has("data.version is not as in the manifest");

    helm_deploys(&bench, &[&failing.with("metadata/name", "sync").annotated("argocd.argoproj.io/hook", "Skip")]);
    run(&bench, "wait --helm shop").exits(1).error_has("pod/sync");
}

#[test]
fn a_revision_that_a_killed_helm_has_left_pending_is_named_with_a_way_out_that_works() {
    let bench = Bench::new();
    helm_deploys(&bench, &[&settings("1")]);
    write_chart(&bench, "", &[&settings("2"), &hook(job(template("v1")), "pre-upgrade")]);
    let upgrade = helm(&bench, "upgrade shop chart");
    let mut wait = run(&bench, "wait --helm shop --revision 2 --patience 1s");
    wait.says("1 active");
    drop(upgrade);
    let way_out = format!("`helm rollback shop 1 -n {}`", bench.namespace);
    run(&bench, "status --helm shop").exits(3).error_has("is pending-upgrade").error_has(&way_out);
    bench.release(Run);
    wait.exits(1).error_has("Helm has done nothing for 10s").error_has(&way_out);

    helm(&bench, "rollback shop 1").exits(0);
    helm_deploys(&bench, &[&settings("3")]);
}

#[test]
fn helms_record_reaches_neither_the_output_nor_a_recording() {
    for (driver, kind) in [("secret", "Secret"), ("configmap", "ConfigMap")] {
        let bench = Bench::new();
        let login = |password: &str| object("v1", "Secret", "login", json!({"stringData": {"password": password}}));
        // With this many, one watch is opened for all objects of the kind, and so also for the record.
        let many = ["a", "b", "c", "d", "e"].map(|name| empty_config(name).with("kind", kind));
        for password in ["the-old-password", "the-new-password"] {
            let web = deployment(crashing("tried the-old-password and the-new-password"));
            write_chart(&bench, "", &[&[&login(password), &web][..], &many.each_ref()].concat());
            Invocation::start(helm_command(&bench, "upgrade --install shop chart").env("HELM_DRIVER", driver)).exits(0);
        }
        let mut wait = kubesettle(&bench, "wait --helm shop --patience 1s --record run.jsonl --record-details -v");
        let printed = Invocation::start(wait.env("HELM_DRIVER", driver).env("KUBESETTLE_LOG", "debug")).exits(1);
        let printed = printed.error_has("tried [hidden] and [hidden]");

        let all = printed.stdout + &printed.stderr + &bench.read("run.jsonl");
        let record = bench.live(&helm_record(2).with("kind", kind));
        let stored = record["data"]["release"].as_str().unwrap();
        let decoded = String::from_utf8_lossy(&BASE64_STANDARD.decode(stored).unwrap()[..120]).into_owned();
        assert!(all.contains("sh.helm.release.v1.shop.v2"), "the recording has seen it");
        for secret in ["-password", &stored[40..120], &decoded] {
            assert!(!all.contains(secret), "{driver}: {secret}");
        }
    }
}

#[test]
fn a_record_that_is_damaged_or_out_of_reach_is_no_success() {
    let bench = Bench::new();
    helm_deploys(&bench, &[&settings("1")]);
    let token = bench.token(&["configmaps"]);
    let mut limited = Bench::new();
    limited.log_in_with(json!({"token": token}));
    run(&limited, "wait --helm shop").exits(4).error_has("cannot list the revisions");
    Invocation::start(kubesettle(&bench, "wait --helm shop").env("HELM_DRIVER", "sql"))
        .exits(2)
        .error_has("HELM_DRIVER");

    let stored = |text: &str| Value::from(BASE64_STANDARD.encode(BASE64_STANDARD.encode(text)));
    bench.patch(&helm_record(1), json!({"data": {"release": stored(r#"{"version": "hunter2"}"#)}}));
    let printed = run(&bench, "wait --helm shop").exits(1).error_has("secret/sh.helm.release.v1.shop.v1 is damaged");
    assert!(!printed.stderr.contains("hunter2"));
}
