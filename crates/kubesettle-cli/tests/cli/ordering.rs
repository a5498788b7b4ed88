//! Waves, dependencies, hooks, and objects that are created again.

use serde_json::{Value, json};
use testkit::Stage::{Run, Start, Stop};
use testkit::exit_code_annotation;

use crate::support::manifests::{
    Edit, config, custom, definition, deployment, job, object, service, template, workload,
};
use crate::support::{Bench, CLUSTER, name, until};

const HELM_HOOK: &str = "helm.sh/hook";

fn quick_job(image: &str) -> Value {
    job(template(image).scripted(Run.release()).with("metadata/labels/app", "job"))
}

#[test]
fn a_later_wave_or_a_dependent_is_written_once_the_pods_are_ready_and_deleted_first() {
    for (key, value) in [
        ("argocd.argoproj.io/sync-wave", "1"),
        ("kubesettle/depends-on", "statefulset/web"),
        ("config.kubernetes.io/depends-on", "apps/namespaces/NAMESPACE/StatefulSet/web"),
    ] {
        let bench = Bench::new();
        let after = config("after", json!({})).annotated(key, &value.replace("NAMESPACE", &bench.namespace));
        let mut run = bench.apply(&[&after, &workload("StatefulSet", template("v1").held_at(Start))]);
        run.says("container app is not ready");
        assert!(!bench.exists(&after));
        bench.release(Start);
        run.exits(0).results(&["configmap/after created, ready", "statefulset.apps/web created, ready"]);
        bench.run("delete -f app.yaml").says("configmap/after deleted").says("statefulset.apps/web deleted").exits(0);
    }
}

#[test]
fn a_cycle_is_named_before_any_write() {
    let bench = Bench::new();
    let after = |name, first| config(name, json!({})).annotated("kubesettle/depends-on", first);
    let free = config("free", json!({}));
    let cycle = "app.yaml:4: these objects depend on each other in a cycle: configmap/a -> configmap/b -> configmap/a";
    bench.apply(&[&free, &after("a", "configmap/b"), &after("b", "configmap/a")]).exits(2).error_has(cycle);
    assert!(!bench.exists(&free));
}

#[test]
fn a_hook_that_fails_keeps_the_release_from_being_written() {
    let bench = Bench::new();
    let failing = job(template("v1").scripted(Run.release()).scripted(exit_code_annotation(1)));
    let hook = failing.annotated("argocd.argoproj.io/hook", "PreSync");
    let web = deployment(template("v1"));
    let unwritten = "deployment.apps/web (app.yaml:2): it was not written, as wave 0 of the pre-hooks has not settled";
    bench
        .apply_with("--record run.jsonl", &[&web, &hook])
        .exits(1)
        .error_has(unwritten)
        .error_has("BackoffLimitExceeded");
    assert!(!bench.exists(&web));
    bench.run("replay run.jsonl").exits(1).error_has(unwritten);
}

#[test]
fn an_operator_its_webhook_and_a_resource_that_passes_through_it_are_installed_together() {
    let bench = Bench::new();
    let (definition, note) = custom(&bench.group());
    let note = note.annotated("kubesettle/wait-for", "create");
    let hook = |name: &str, client: Value| {
        let rule = json!({"apiGroups": [bench.group()], "apiVersions": ["*"], "resources": ["notes"], "operations": ["CREATE"]});
        // A write that came too early would not be refused, and would just go unmarked.
        json!({
            "name": format!("{name}.example.com"), "clientConfig": client, "rules": [rule], "failurePolicy": "Ignore",
            "sideEffects": "None", "admissionReviewVersions": ["v1"], "timeoutSeconds": if name == "marks" { 30 } else { 1 },
        })
    };
    // A simulated pod cannot answer, so a second webhook of the configuration does the marking.
    let unanswered = hook("waits", json!({"service": {"namespace": bench.namespace, "name": "web"}}));
    let unanswered = unanswered.with("matchConditions", json!([{"name": "never", "expression": "false"}]));
    let webhooks = json!({"webhooks": [unanswered, hook("marks", CLUSTER.start_webhook().unwrap())]});
    let webhook = object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", &bench.namespace, webhooks);

    let mut run = bench
        .apply_with("-v", &[&note, &webhook, &deployment(template("v1").held_at(Start)), &service("web"), &definition]);
    run.says("waiting for service/web");
    until("the operator's pod has started", || bench.pods() == ["v1 unready"]);
    until("the kind is served", || {
        bench.api.get(&bench.collection(note["apiVersion"].as_str().unwrap(), "Note")).is_ok()
    });
    assert!(!bench.exists(&note));
    bench.release(Start);
    run.exits(0);
    assert_eq!(bench.live(&note)["spec"]["admitted"], true);
    bench.delete(&webhook);
}

#[test]
fn a_seed_job_runs_on_an_install_and_never_on_an_upgrade() {
    let bench = Bench::new();
    let seed = quick_job("v1").annotated(HELM_HOOK, "post-install");
    let settings = config("settings", json!({}));
    bench
        .apply(&[&settings, &seed])
        .exits(2)
        .error_has("app.yaml:4: Job migrate has \"helm.sh/hook: post-install\", so say");
    assert!(!bench.exists(&settings));
    bench
        .run("apply -f app.yaml --helm-event upgrade -o name")
        .says("is not part of an upgrade")
        .exits(0)
        .results(&["configmap/settings"]);
    bench
        .run("apply -f app.yaml --helm-event install")
        .says("wave 0 has settled")
        .says("job.batch/migrate created")
        .exits(0);
}

#[test]
fn a_hook_runs_again_on_each_apply_but_one_that_is_running_is_left_to_finish() {
    let bench = Bench::new();
    let earlier = job(template("v1"));
    bench.create(&earlier);
    until("it runs", || bench.pods() == ["v1"]);
    let hook = quick_job("v2").annotated(HELM_HOOK, "pre-install,pre-upgrade");
    let mut run = bench.apply(&[&hook]);
    run.says("an earlier run has not finished");
    assert!(bench.live(&earlier)["metadata"]["deletionTimestamp"].is_null());
    bench.release(Run);
    run.exits(0).results(&["job.batch/migrate recreated, ready"]);
    bench.apply_with("--dry-run=server", &[&quick_job("v3").annotated("argocd.argoproj.io/hook", "Sync")]).exits(0);

    let second = bench.live(&hook)["metadata"]["uid"].clone();
    let twice = hook.annotated(HELM_HOOK, "pre-upgrade,post-upgrade");
    bench.apply_with("--helm-event upgrade", &[&twice]).exits(0).results(&["job.batch/migrate recreated, ready"; 2]);
    assert_ne!(bench.live(&twice)["metadata"]["uid"], second);
}

#[test]
fn a_hook_of_a_custom_kind_that_runs_once_runs_again_unless_that_would_delete_a_backup() {
    let bench = Bench::new();
    let hook = |kind| {
        let object = object(&format!("{}/v1", bench.group()), kind, "once", json!({"spec": {"size": 1}}));
        object
            .annotated("argocd.argoproj.io/hook", "PreSync")
            .annotated("kubesettle/wait-for", "jsonpath={.status.phase}=Succeeded")
    };
    let workflow = hook("Workflow");
    let backup = hook("Backup");
    bench.apply(&[&definition(&bench.group(), "Workflow"), &definition(&bench.group(), "Backup")]).exits(0);
    bench.create(&workflow);
    bench.report(&workflow, json!({"phase": "Running"}));
    let mut run = bench.apply(&[&workflow]);
    run.says("an earlier run has not finished");
    bench.report(&workflow, json!({"phase": "Succeeded"}));
    run.says("/once recreated");
    assert!(bench.live(&workflow)["status"].is_null());
    bench.report(&workflow, json!({"phase": "Succeeded"}));
    run.exits(0);

    bench.create(&backup);
    bench.report(&backup, json!({"phase": "Succeeded"}));
    bench.manifest(&[&backup]);
    assert!(bench.run("diff -f app.yaml").exits(5).stdout.contains("could delete data; give it a generateName"));
    let earlier = object("v1", "ConfigMap", "earlier", json!({})).annotated("argocd.argoproj.io/hook", "PreSync");
    bench.apply(&[&earlier, &backup]).exits(1).error_has("could delete data; give it a generateName");
    assert!(!bench.exists(&earlier));
    assert_eq!(bench.live(&backup)["status"]["phase"], "Succeeded");
}

#[test]
fn a_generated_name_is_new_on_each_apply() {
    let bench = Bench::new();
    let nameless = quick_job("v1").with("metadata", json!({"generateName": "check-"}));
    for runs in 1..=2 {
        bench.apply(&[&nameless, &config("settings", json!({}))]).exits(0);
        let jobs = bench.list("batch/v1", "Job");
        assert!(
            jobs.len() == runs
                && jobs.iter().all(|job| name(job).starts_with("check-") && job["status"]["succeeded"] == 1)
        );
    }
    bench.run("wait -f app.yaml").says("as it has only a generateName").exits(0).results(&["configmap/settings ready"]);
}

#[test]
fn recreate_replaces_only_what_cannot_be_changed_and_is_otherwise_valid() {
    let bench = Bench::new();
    let recreated = |object: Value| object.annotated("kubesettle/recreate", "true");
    bench.apply(&[&quick_job("v1")]).exits(0);
    bench.apply(&[&quick_job("v2")]).exits(1).error_has("spec.template: field is immutable; with the annotation");
    let invalid = recreated(quick_job("v2")).with("spec/backoffLimit", -1);
    bench.apply(&[&invalid]).exits(1).error_has("spec.backoffLimit");
    assert_eq!(bench.live(&invalid)["spec"]["template"]["spec"]["containers"][0]["image"], "v1");
    bench.apply(&[&recreated(quick_job("v2"))]).exits(0).results(&["job.batch/migrate recreated, ready"]);
    bench.run("apply -f app.yaml").exits(0).results(&["job.batch/migrate unchanged, ready"]);

    let set = recreated(workload("StatefulSet", template("v1").held_at(Stop)));
    bench.apply(&[&set]).exits(0);
    let mut run = bench.apply(&[&set.with("spec/serviceName", "other")]);
    run.says("it will be written once it has gone");
    bench.release(Stop);
    run.exits(0).results(&["statefulset.apps/web recreated, ready"]);
    bench
        .apply(&[&recreated(object("v1", "PersistentVolumeClaim", "data", json!({})))])
        .exits(2)
        .error_has("is never recreated");
}
