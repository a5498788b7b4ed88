//! Servers whose discovery is old, partly dead, or closed to us.

use serde_json::json;
use testkit::{Fault, LocalCluster, Request};

use super::start_proxy;
use crate::support::manifests::{Edit, config, custom, object};
use crate::support::{Bench, until};

fn is_discovery(request: &Request) -> bool {
    request.resource().is_empty()
}

#[test]
fn discovery_is_read_once_and_only_as_far_as_needed() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    let (definition, note) = custom(&bench.group());
    bench.apply(&[&definition]).exits(0);
    bench.apply_with(&format!("--for create {through}"), &[&note, &note.clone().with("metadata/name", "two")]).exits(0);
    bench.run(&format!("status notes.{} --for create {through}", bench.group())).exits(0);
    let mut paths: Vec<_> = proxy.requests(is_discovery).into_iter().map(|request| request.path).collect();
    paths.sort();
    assert_eq!(paths, ["/api", "/apis", &format!("/apis/{}/v1", bench.group())]);
}

#[test]
fn a_server_with_only_legacy_discovery_serves_as_well() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    proxy.always(is_discovery, Fault::PlainJson);
    let (definition, note) = custom(&bench.group());
    let note = note.annotated("kubesettle/skip-wait", "true");
    bench.apply_with(&through, &[&definition, &note]).exits(0);
    let mut run = bench.run(&format!("wait note.{}/one sa/default --for create -o name {through}", bench.group()));
    run.exits(0).results(&[&format!("note.{}/one", bench.group()), "serviceaccount/default"]);
    assert!(!proxy.requests(|request| request.path == "/apis/batch/v1").is_empty(), "it has not fallen back");
}

#[test]
fn a_dead_aggregated_api_holds_up_only_what_needs_it_and_never_counts_as_empty() {
    // It would keep the namespaces of all other tests from being deleted.
    let cluster = LocalCluster::start().unwrap();
    let bench = Bench::on(cluster.api(), cluster.kubeconfig());
    let proxy = cluster.start_proxy().unwrap();
    let spec = json!({
        "group": "dead.test", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100,
        "service": {"namespace": bench.namespace, "name": "nobody"}, "insecureSkipTLSVerify": true,
    });
    let dead = object("apiregistration.k8s.io/v1", "APIService", "v1.dead.test", json!({"spec": spec}));
    bench.create(&dead);
    until("it is known to be down", || bench.live(&dead)["status"]["conditions"][0]["status"] == "False");
    bench.file("dead.yaml", object("dead.test/v1", "Thing", "a", json!({})));
    let (definition, note) = custom(&bench.group());
    let through = format!("--server {}", proxy.server());
    for is_legacy in [false, true] {
        proxy.always(move |request| is_legacy && is_discovery(request), Fault::PlainJson);
        let mut deletion = bench.run(&format!("delete -f dead.yaml --timeout 10s {through}"));
        bench.apply_with(&through, &[&definition, &note.clone().annotated("kubesettle/skip-wait", "true")]).exits(0);
        bench.run(&format!("delete note/one {through}")).exits(0);
        until("it says which server is down", || {
            let printed =
                bench.run(&format!("delete thing/a {through}")).exits(2).error_has(r#"no kind called "thing""#);
            printed.stderr.contains("the server of dead.test is down")
        });
        deletion.exits(3).error_has("cannot read which kinds");
    }
}

#[test]
fn a_user_that_may_not_read_discovery_goes_by_the_usual_names() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    let (definition, note) = custom(&bench.group());
    bench.apply(&[&definition]).exits(0);
    let flags = format!("{through} --token {}", bench.token(&["*"]));
    // Every user may read discovery here, so the server is asked for something that this one may not.
    proxy.always(is_discovery, Fault::Redirected("/metrics".into()));
    let policy = object("networking.k8s.io/v1", "NetworkPolicy", "a", json!({"spec": {"podSelector": {}}}));
    let printed =
        bench.apply_with(&format!("--for create {flags}"), &[&config("a", json!({})), &policy, &note]).exits(0);
    assert_eq!(printed.stderr.matches("assuming their usual names").count(), 1, "{}", printed.stderr);
    assert!(bench.exists(&policy) && bench.exists(&note));
    bench.run(&format!("wait netpol/a {flags}")).exits(0);
    bench.run(&format!("wait notes/one {flags}")).exits(4).error_has("cannot read which kinds");

    // A kind that is guessed wrongly has not gone.
    bench.file("slip.yaml", note.clone().with("kind", "Nowt"));
    bench.run(&format!("delete -f slip.yaml --timeout 5s {flags}")).exits(3).error_has("cannot read nowts");
    bench.run(&format!("delete -f app.yaml {flags}")).exits(0);
    assert!(!bench.exists(&note));
}
