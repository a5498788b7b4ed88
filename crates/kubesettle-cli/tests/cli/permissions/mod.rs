//! Users that may do only part of what a command would like.

mod roles;

use serde_json::{Value, json};
use testkit::Stage::{Start, Stop};

use crate::faults::{assert_paced, start_proxy};
use crate::support::manifests::{Edit, condition, config, custom, deployment, finalized, object, service, template};
use crate::support::{Bench, Invocation, until};

fn rule(verbs: &str, resources: &str) -> Value {
    let words = |text: &str| text.split(' ').map(Value::from).collect::<Value>();
    json!({"apiGroups": ["*"], "resources": words(resources), "verbs": words(verbs)})
}

/// From here on kubesettle has only these permissions.
fn limit(bench: &mut Bench<'_>, rules: &[Value]) {
    bench.log_in_with(json!({"token": bench.token_with("narrow", &json!(rules))}));
}

/// More than get a stream each anyway. The first one's ServiceAccount has these permissions in all of them, and no others.
fn many_namespaces(rules: &[Value]) -> [Bench<'static>; 9] {
    let mut benches = [(); 9].map(|()| Bench::new());
    limit(&mut benches[0], rules);
    benches[1..].iter().for_each(|other| other.grant("narrow", &benches[0].namespace, &json!(rules)));
    benches
}

#[test]
fn a_user_that_may_not_watch_polls_and_misses_no_check() {
    let mut bench = Bench::new();
    let (proxy, through) = start_proxy();
    limit(&mut bench, &[rule("list patch create delete", "*")]);
    let flags = format!("{through} --strict");
    bench.apply_with(&flags, &[&deployment(template("v1").held_at(Stop)), &service("web")]).exits(0);
    let before = proxy.requests(|request| request.is("list pods")).len();
    let mut run = bench.apply_with(&flags, &[&deployment(template("v2")), &service("web")]);
    run.says("still running");
    until("it has polled for a while", || proxy.requests(|request| request.is("list pods")).len() > before + 6);
    bench.release(Stop);
    assert_eq!(run.exits(0).stderr.matches("cannot watch pods").count(), 1);
    assert_eq!(bench.pods(), ["v2"]);
    assert_paced(&proxy.requests(|request| request.is("list pods"))[before..]);
    bench.run(&format!("delete -f app.yaml {flags}")).exits(0);
    assert_eq!(bench.pods(), [""; 0]);
}

#[test]
fn a_user_that_may_not_list_reads_by_name() {
    let mut bench = Bench::new();
    limit(&mut bench, &[rule("get patch create delete", "*")]);
    let mut run = bench.apply(&[&deployment(template("v1").held_at(Start))]);
    run.says("the controller reports 0 of 1 pod available");
    until("the pod exists", || bench.pods().len() == 1);
    bench.release(Start);
    run.exits(0).results(&["deployment.apps/web created, ready [skipped-check]"]);
    bench.run("wait deployments --all").exits(4).error_has("cannot list resource");

    let held = finalized(config("held", json!({})));
    bench.create(&held);
    let mut run = bench.run("delete cm/held");
    run.says("finalizer");
    bench.remove_finalizers(&held);
    run.exits(0);
}

#[test]
fn a_role_for_some_names_is_enough_for_those() {
    let mut bench = Bench::new();
    // More than are watched one by one anyway.
    let names = ["a", "b", "c", "d", "e", "f"];
    let named = rule("list watch patch create", "configmaps").with("resourceNames", names.to_vec());
    limit(&mut bench, &[named]);
    let all = names.map(|name| config(name, json!({})));
    let mut run = bench.apply_with("--for jsonpath={.data.done}", &all.each_ref());
    until("all are written", || all.iter().all(|manifest| bench.exists(manifest)));
    all.iter().for_each(|manifest| bench.patch(manifest, json!({"data": {"done": "yes"}})));
    let printed = run.exits(0);
    assert!(!printed.stderr.contains("polling") && !printed.stderr.contains("warning"), "{}", printed.stderr);
    bench.run("wait cm/other").exits(4).error_has("cannot read configmaps");
}

#[test]
fn permissions_in_the_targets_namespaces_are_enough() {
    let benches = many_namespaces(&[rule("*", "deployments replicasets pods")]);
    let home = &benches[0];
    let all = benches.each_ref().map(|bench| deployment(template("v1")).with("metadata/namespace", &*bench.namespace));
    home.manifest(&all.each_ref());
    Invocation::start(&mut home.kubesettle("apply -f app.yaml --strict")).exits(0);
    assert!(benches.iter().all(|bench| bench.pods() == ["v1"]));
}

#[test]
fn a_name_that_many_namespaces_share_is_read_in_each() {
    let benches = many_namespaces(&[rule("get", "configmaps")]);
    let (proxy, through) = start_proxy();
    let home = &benches[0];
    let all = benches.each_ref().map(|bench| config("a", json!({})).with("metadata/namespace", &*bench.namespace));
    benches.iter().zip(&all).for_each(|(bench, settings)| bench.create(settings));
    home.manifest(&all.each_ref());
    Invocation::start(&mut home.kubesettle(&format!("wait -f app.yaml --strict {through}"))).exits(0);
    assert_eq!(proxy.requests(|request| request.path == "/api/v1/configmaps/a").len(), 0);
}

#[test]
fn a_check_that_the_permissions_do_not_allow_is_named_once() {
    let mut bench = Bench::new();
    limit(&mut bench, &[rule("*", "deployments replicasets")]);
    let all = ["a", "b", "c", "d", "e"].map(|name| deployment(template("v1")).with("metadata/name", name));
    let printed = bench.apply(&all.each_ref()).exits(0);
    assert_eq!(printed.stdout.matches("created, ready [skipped-check]").count(), 5);
    let said: Vec<_> = printed.stderr.lines().filter(|line| line.contains("cannot read pods")).collect();
    let start = "warning [skipped-check]: deployment.apps/a, deployment.apps/b, deployment.apps/c and 2 more: ";
    assert!(matches!(said[..], [only] if only.starts_with(start)), "{}", printed.stderr);
    bench.run("wait deployment/a --strict").exits(1).error_has("cannot list resource");
    bench.run("wait service/web").exits(4).error_has("cannot read services");
}

#[test]
fn a_custom_resource_is_judged_without_its_definition() {
    let mut bench = Bench::new();
    let (definition, note) = custom(&bench.group());
    bench.apply(&[&definition]).exits(0);
    limit(&mut bench, &[rule("*", "notes")]);
    let printed = bench.apply(&[&note]).exits(0);
    assert!(printed.stdout.contains("unknown") && printed.stderr.contains("cannot read customresourcedefinitions"));
    bench.report(&note, json!({"conditions": [condition("Ready", "False", 1)]}));
    let mut run = bench.run("wait -f app.yaml");
    run.says("progressing");
    bench.report(&note, json!({"conditions": [condition("Ready", "True", 1)]}));
    run.exits(0);
}

#[test]
fn what_is_only_written_needs_no_permission_to_read() {
    let mut bench = Bench::new();
    limit(&mut bench, &[rule("patch create", "secrets")]);
    let secret = object("v1", "Secret", "key", json!({"stringData": {"a": "b"}}));
    bench.apply(&[&secret]).exits(0).results(&["secret/key created, ready [skipped-check]"]);
}
