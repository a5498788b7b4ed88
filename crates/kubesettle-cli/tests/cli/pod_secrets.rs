//! What a pod prints is shown without the values of the Secrets that it uses, though no manifest has them.

use serde_json::{Value, json};
use testkit::Fault;
use testkit::Stage::Start;

use crate::faults::start_proxy;
use crate::safety::outputs;
use crate::support::manifests::{Edit, crashing, deployment, job, object, pod, template};
use crate::support::{Bench, FAR_AHEAD, until};

fn secret(name: &str, value: &str) -> Value {
    object("v1", "Secret", name, json!({"stringData": {"key": value}}))
}

fn using_vault(template: Value) -> Value {
    template.with("spec/containers/0/envFrom", json!([{"secretRef": {"name": "vault"}}]))
}

/// The simulated node takes the log from an annotation, which a recording with details would keep.
fn without_annotations(recording: &str) -> String {
    let mut parts = recording.split(r#""testkit/log":""#);
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |kept, part| kept + part.split_once('"').unwrap().1)
}

/// A pod that no node runs, so that its status is the test's to write.
fn create_failed_pod(bench: &Bench<'_>, last_words: &str) {
    let unscheduled = pod("once", using_vault(template("v1")).with("spec/schedulerName", "none"));
    bench.create(&unscheduled.clone().with("spec/restartPolicy", "Never"));
    let state = json!({"terminated": {"exitCode": 1, "message": last_words}});
    let container =
        json!({"name": "app", "image": "v1", "imageID": "", "ready": false, "restartCount": 0, "state": state});
    bench.report(&unscheduled, json!({"phase": "Failed", "containerStatuses": [container]}));
}

#[test]
fn a_log_is_shown_without_any_secret_that_its_pod_can_read() {
    let bench = Bench::new();
    for (name, value) in
        [("vault", "first<one>"), ("by-key", "second-one"), ("mounted", "third-one"), ("projected", "fourth-one")]
    {
        bench.create(&secret(name, value));
    }
    let variable = json!({"name": "A", "valueFrom": {"secretKeyRef": {"name": "by-key", "key": "key"}}});
    let volumes = json!([
        {"name": "a", "secret": {"secretName": "mounted"}},
        {"name": "b", "projected": {"sources": [{"secret": {"name": "projected"}}]}},
        {"name": "c", "secret": {"secretName": "absent", "optional": true}},
    ]);
    let talkative = using_vault(crashing("tried first%3Cone%3E, sec\u{1b}[1mond-one, third-one and fourth-one"));
    bench.manifest(&[&job(talkative.with("spec/containers/0/env", json!([variable])).with("spec/volumes", volumes))]);
    for words in ["apply -f app.yaml --logs", "wait job/migrate"] {
        let [stdout, stderr, junit, summary, recording] = outputs(&bench, words, 1);
        let recording = without_annotations(&recording);
        assert!(recording.contains("tried hidden-"), "{recording}");
        for output in [&stdout, &stderr, &junit, &summary] {
            assert!(output.contains("tried [hidden], [hidden], [hidden] and [hidden]"), "{output}");
        }
        for output in [stdout, stderr, junit, summary, recording] {
            assert!(
                !["first%3C", "ond-one", "third-one", "fourth-one"].iter().any(|text| output.contains(text)),
                "{output}"
            );
        }
    }
}

#[test]
fn a_termination_message_is_shown_without_the_secrets_and_is_not_recorded() {
    let bench = Bench::new();
    bench.create(&secret("vault", "c0rrect-h0rse"));
    create_failed_pod(&bench, "tried c0rrect-h0rse");
    let all = outputs(&bench, "wait pod/once", 1);
    assert!(all[..4].iter().all(|output| output.contains("its termination message: tried [hidden]")), "{all:?}");
    assert!(all.iter().all(|output| !output.contains("c0rrect")), "{all:?}");
}

#[test]
fn a_probes_output_is_shown_without_a_secret_that_came_during_the_wait() {
    let bench = Bench::new();
    let optional = json!([{"secretRef": {"name": "vault", "optional": true}}]);
    let unready = deployment(template("v1").held_at(Start).with("spec/containers/0/envFrom", optional));
    let mut run = bench.apply_with("-v", &[&unready]);
    until("the pod runs", || bench.list("v1", "Pod").iter().any(|pod| pod["status"]["phase"] == "Running"));
    let pod = bench.list("v1", "Pod").remove(0);
    let fail_probe = |message: &str, time: &str| {
        let container = json!({
            "kind": "Pod", "namespace": bench.namespace, "uid": pod["metadata"]["uid"], "fieldPath": "spec.containers{app}",
        });
        let event = json!({
            "metadata": {"generateName": "event-"}, "involvedObject": container,
            "type": "Warning", "reason": "Unhealthy", "message": message, "lastTimestamp": time,
        });
        bench.api.create(&bench.collection("v1", "Event"), &event).unwrap();
    };
    fail_probe("Startup probe failed: no login yet", FAR_AHEAD);
    run.says("no login yet");
    bench.create(&secret("vault", "c0rrect-h0rse"));
    fail_probe("Readiness probe failed: tried c0rrect-h0rse", "2202-01-01T00:00:00Z");
    run.says("tried [hidden]");
    bench.release(Start);
    let stderr = run.exits(0).stderr;
    assert!(!stderr.contains("c0rrect"), "{stderr}");
}

#[test]
fn without_permission_to_read_a_secret_what_looks_like_a_credential_is_hidden() {
    let mut bench = Bench::new();
    bench.create(&secret("vault", "pg://shop:c0rrect-h0rse@db/shop"));
    bench.log_in_with(json!({"token": bench.token(&["jobs", "pods", "pods/log", "events"])}));
    let printed = bench.apply(&[&job(using_vault(crashing("cannot reach pg://shop:c0rrect-h0rse@db/shop")))]).exits(1);
    let stderr = printed.error_has("cannot reach pg://shop:[hidden]@db/shop").stderr;
    assert_eq!(stderr.matches("no RBAC permission to read secret/vault").count(), 1, "{stderr}");
}

#[test]
fn nothing_that_a_pod_printed_is_shown_if_the_read_of_its_secret_fails() {
    let bench = Bench::new();
    bench.create(&secret("vault", "c0rrect-h0rse"));
    bench.create(&job(using_vault(crashing("tried c0rrect-h0rse"))));
    create_failed_pod(&bench, "tried c0rrect-h0rse");
    let (proxy, through) = start_proxy();
    proxy.always(|request| request.is("get secrets"), Fault::Status(500));
    for (object, reason) in [
        ("job/migrate", "its log cannot be read: it may contain values of secret/vault, which cannot be read"),
        ("pod/once", "its termination message: [hidden]"),
    ] {
        let stderr = bench.run(&format!("wait {object} -v {through}")).exits(1).error_has(reason).stderr;
        assert!(!stderr.contains("c0rrect"), "{stderr}");
    }
}

#[test]
fn no_secret_is_read_while_no_pod_has_anything_to_show() {
    let bench = Bench::new();
    bench.create(&secret("vault", "c0rrect-h0rse"));
    create_failed_pod(&bench, "this pod is someone else's");
    let (proxy, through) = start_proxy();
    bench.apply_with(&through, &[&deployment(using_vault(template("v1")))]).exits(0);
    assert_eq!(proxy.requests(|request| request.is("* secrets")).len(), 0);
}

#[test]
fn no_logs_shows_nothing_that_a_container_printed_and_reads_no_log_or_secret() {
    let bench = Bench::new();
    bench.create(&secret("vault", "c0rrect-h0rse"));
    bench.create(&job(using_vault(crashing("its last line"))));
    create_failed_pod(&bench, "its last line");
    let (proxy, through) = start_proxy();
    for object in ["job/migrate", "pod/once"] {
        let printed = bench.run(&format!("wait {object} --no-logs -v -o jsonl {through}")).exits(1);
        let printed = printed.error_has("exit code 1").error_has("logs are turned off");
        assert!(!(printed.stdout + &printed.stderr).contains("its last line"));
    }
    assert_eq!(proxy.requests(|request| request.is("get pods/log") || request.is("* secrets")).len(), 0);
    bench.run("wait pod/once --no-logs --logs").exits(2).error_has("both followed and left out");
}
