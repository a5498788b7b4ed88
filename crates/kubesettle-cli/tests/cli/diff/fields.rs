//! Which fields a diff shows, and which it does not.

use serde_json::json;
use testkit::Fault;

use super::{CHANGE, NO_CHANGE, NONE, REFUSED, helm_hook, quick_job, secret, web, with_container, with_generated_name};
use crate::faults::start_proxy;
use crate::releases::assert_has;
use crate::support::manifests::{Edit, config, custom, deployment, finalized, object, service, template};
use crate::support::{Bench, Invocation};

#[test]
fn defaults_spellings_and_bookkeeping_are_no_differences() {
    let bench = Bench::new();
    let requests = json!({"requests": {"cpu": 0.01, "memory": "16384Ki"}});
    let objects =
        [&with_container(web("v1", 0), "resources", requests), &service("web"), &secret("login", json!({"a": "1"}))];
    bench.manifest(&objects);
    bench.kubectl("apply -f app.yaml");
    for _ in ["before the take-over", "after it"] {
        let printed = bench.diff("", &objects).exits(NO_CHANGE);
        assert_eq!(printed.stdout + &printed.stderr, "");
        bench.apply(&objects).exits(0);
    }
    bench.kubectl("rollout restart deployment/web");
    bench.diff("", &objects).exits(NO_CHANGE);
}

#[test]
fn it_shows_what_a_take_over_removes_and_what_was_changed_by_hand() {
    let bench = Bench::new();
    bench.manifest(&[&with_container(web("v1", 0), "env", json!([{"name": "LEGACY", "value": "1"}]))]);
    bench.kubectl("apply -f app.yaml");
    bench.kubectl("set image deployment/web app=by-hand");
    bench.kubectl("label deployment/web stays=yes");
    assert_eq!(
        bench.json_diff("", &[&web("v1", 0)], CHANGE).fields(&web("", 0)),
        [
            r#"spec.template.spec.containers[name=app].env: [{"name":"LEGACY","value":"1"}] -> null"#,
            r#"spec.template.spec.containers[name=app].image: "by-hand" -> "v1""#,
        ]
    );
}

#[test]
fn a_new_kind_or_namespace_is_unchecked_and_drift_in_a_custom_resource_is_shown() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    let note = note.with("metadata/namespace", &*bench.namespace).annotated("kubesettle/skip-wait", "true");
    let fresh = format!("{}-fresh", bench.namespace);
    let inside = config("inside", json!({})).with("metadata/namespace", &*fresh);
    bench.manifest(&[&notes, &note, &object("v1", "Namespace", &fresh, json!({})), &inside]);
    let printed = Invocation::start(&mut bench.kubesettle("diff -f app.yaml")).exits(CHANGE);
    assert_has(&printed.stdout, "4 to create\n  unchecked: note.");
    assert_has(&printed.stdout, &format!("inside in {fresh}: not checked by the server, as the namespace or the CRD"));

    bench.apply(&[&notes, &note]).exits(0);
    bench.kubectl(&format!(r#"patch notes.{}/one --type merge -p {{"spec":{{"size":2}}}}"#, bench.group()));
    assert_eq!(bench.json_diff("", &[&notes, &note], CHANGE).fields(&note), ["spec.size: 2 -> 1"]);
}

#[test]
fn a_refusal_is_listed_with_its_fields_and_the_rest_is_still_shown() {
    let bench = Bench::new();
    let mode = |mode| config("settings", json!({"mode": mode}));
    bench.apply(&[&quick_job("v1"), &mode("slow")]).exits(0);
    let diff = bench.json_diff("", &[&quick_job("v2"), &mode("swift")], REFUSED);
    assert_eq!(diff.changes(), ["refuse migrate", "update settings"]);
    assert_has(diff.lines("refusal")[0], "job.batch/migrate would be refused: spec.template: field is immutable");
    assert_eq!(diff.fields(&quick_job("")), [r#"spec.template.spec.containers[name=app].image: "v1" -> "v2""#]);
    assert_eq!((&diff.0["outcome"], &diff.0["digest"]), (&json!("refused"), &json!(null)));

    let recreated = quick_job("v2").annotated("kubesettle/recreate", "true");
    assert_eq!(
        bench.json_diff("", &[&recreated], CHANGE).lines("effect"),
        ["job.batch/migrate is deleted, and runs again"]
    );
}

#[test]
fn a_recreation_shows_the_loss_of_what_others_have_set() {
    let bench = Bench::new();
    let tiered = |tier: &str| {
        let web =
            deployment(template("v1").with("metadata/labels/tier", tier)).with("spec/selector/matchLabels/tier", tier);
        web.annotated("kubesettle/recreate", "true")
    };
    bench.apply(&[&tiered("a")]).exits(0);
    bench.run("scale deployment/web --replicas 3").exits(0);
    bench.patch(&tiered(""), json!({"spec": {"minReadySeconds": 1}}));
    let diff = bench.json_diff("", &[&tiered("b")], CHANGE);
    let fields = diff.fields(&tiered("")).join("\n");
    assert_has(&fields, "spec.replicas: 3 -> 1");
    assert_has(&fields, "spec.minReadySeconds: 1 -> null");
    assert_has(diff.lines("effect")[1], "2 pods are stopped, which leaves 1");
}

#[test]
fn a_write_that_changes_nothing_can_still_be_refused() {
    let bench = Bench::new();
    let settings = config("settings", json!({"a": "1"}));
    bench.apply(&[&settings]).exits(0);
    bench.admit_only("false", &config("sample", json!({})), "frozen");
    assert_has(bench.json_diff("", &[&settings], REFUSED).lines("refusal")[0], "frozen");
    bench.apply(&[&settings]).exits(1);
}

#[test]
fn a_namespace_that_is_missing_or_being_deleted_is_a_refusal() {
    let bench = Bench::new();
    let (held, settings) = (finalized(config("held", json!({}))), config("settings", json!({})));
    bench.manifest(&[&settings]);
    let printed = Invocation::start(&mut bench.kubesettle("diff -f app.yaml -n no-such-namespace")).exits(REFUSED);
    assert_has(&printed.stdout, "\"no-such-namespace\" not found");

    bench.create(&held);
    bench.api.delete(&format!("/api/v1/namespaces/{}", bench.namespace)).unwrap();
    let diff = bench.json_diff("", &[&held], REFUSED);
    // The namespace's controller may or may not have got to the object.
    assert!(
        ["being deleted", "being terminated"].iter().any(|words| diff.lines("refusal")[0].contains(words)),
        "{diff:?}"
    );
    bench.remove_finalizers(&held);
}

#[test]
fn an_unknown_field_is_bad_input() {
    let bench = Bench::new();
    bench.diff("", &[&web("v1", 0).with("spec/replcas", 1)]).exits(2).error_has("app.yaml:2");
}

#[test]
fn values_that_the_server_has_yet_to_choose_are_not_shown() {
    let bench = Bench::new();
    let printed = bench.diff("", &[&service("web").with("spec/type", "NodePort"), &quick_job("v1")]).exits(CHANGE);
    assert_has(&printed.stdout, "+  type: NodePort");
    for made_up in ["clusterIP", "nodePort", "uid", "creationTimestamp: \""] {
        assert!(!printed.stdout.contains(made_up), "{made_up} in {}", printed.stdout);
    }
}

#[test]
fn a_hook_is_a_change_only_if_it_differs_from_its_previous_run() {
    let bench = Bench::new();
    let hook = |image| helm_hook(quick_job(image), "pre-install,pre-upgrade");
    let (settings, nameless) = (config("settings", json!({})), with_generated_name(quick_job("v1"), "seed-"));
    bench.apply(&[&settings, &hook("v1"), &nameless]).exits(0);
    let printed = bench.diff("", &[&settings, &hook("v1"), &nameless]).exits(NO_CHANGE).results(&NONE);
    let not_compared = "note: job.batch/seed-*: there is no earlier run to compare it with";
    assert_eq!(
        Vec::from_iter(printed.stderr.lines()),
        ["note: job.batch/migrate runs", "note: job.batch/seed-* runs", not_compared]
    );
    assert_eq!(bench.json_diff("", &[&settings, &hook("v2"), &nameless], CHANGE).changes(), ["hook migrate"]);
}

#[test]
fn a_change_by_someone_else_between_the_read_and_the_dry_run_is_not_shown_as_ours() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    let settings = config("settings", json!({"a": "1"}));
    bench.apply(&[&settings]).exits(0);
    let earlier = bench.live(&settings).to_string();
    proxy.next(|request| request.is("get configmaps"), [Fault::Body(earlier)]);
    bench.patch(&settings, json!({"data": {"theirs": "2"}}));
    bench.diff(&through, &[&settings]).exits(NO_CHANGE);
    assert_eq!(proxy.requests(|request| request.is("get configmaps")).len(), 2);
}
