//! Services against the real EndpointSlice controller.

use serde_json::{Value, json};
use testkit::Stage::Start;

use crate::support::manifests::{Edit, deployment, object, service, template, workload};
use crate::support::{Bench, name, until};

fn routed_pods(bench: &Bench<'_>) -> Vec<Value> {
    let slices = bench.list("discovery.k8s.io/v1", "EndpointSlice");
    let endpoints = slices.iter().flat_map(|slice| slice["endpoints"].as_array().into_iter().flatten());
    endpoints.map(|endpoint| endpoint["targetRef"]["name"].clone()).collect()
}

#[test]
fn a_service_waits_until_its_slices_list_the_new_pods_alone() {
    let bench = Bench::new();
    let web = service("web");
    bench.apply(&[&deployment(template("v1")), &web]).exits(0);
    let slice = object("discovery.k8s.io/v1", "EndpointSlice", "x", json!({"addressType": "IPv4"}));
    let hold = bench.admit_only("false", &slice, "held");

    let mut update = bench.apply(&[&deployment(template("v2")), &web]);
    update.says("service/web progressing: its EndpointSlices do not route to 1 ready pod");
    bench.delete(&hold);
    let mut nudges = 0;
    until("the controller, which has backed off, has caught up", || {
        nudges += 1;
        bench.patch(&web, json!({"metadata": {"annotations": {"nudge": nudges.to_string()}}}));
        routed_pods(&bench) == [name(&bench.list("v1", "Pod")[0])]
    });
    update.exits(0).results(&["deployment.apps/web configured, ready", "service/web unchanged, ready"]);
}

#[test]
fn a_service_with_nothing_to_route_to_does_not_hang() {
    let alias = object("v1", "Service", "alias", json!({"spec": {"type": "ExternalName", "externalName": "db.test"}}));
    let manual = service("manual").with("spec/selector", Value::Null);
    let unmatched = service("unmatched").with("spec/selector/app", "none");
    let idle = deployment(template("v1")).with("spec/replicas", 0);
    let bench = Bench::new();
    let printed = bench.apply(&[&alias, &manual, &unmatched, &service("idle"), &idle]).exits(0).results(&[
        "service/alias created, ready",
        "service/manual created, ready",
        "service/unmatched created, ready [no-endpoints]",
        "service/idle created, ready",
        "deployment.apps/web created, ready",
    ]);
    assert!(printed.stderr.contains("warning [no-endpoints]: service/unmatched: no pod matches app=none"));

    let mut strict = bench.run("wait service/unmatched --strict=no-endpoints");
    strict.says("progressing: no pod matches app=none (strict about no-endpoints)");
}

#[test]
fn a_load_balancer_needs_an_address() {
    let bench = Bench::new();
    let balancer = service("web").with("spec/type", "LoadBalancer").with("spec/selector", Value::Null);
    let mut run = bench.apply(&[&balancer]);
    run.says("the load balancer has no address yet");
    bench.report(&balancer, json!({"loadBalancer": {"ingress": [{"hostname": "lb.test"}]}}));
    run.exits(0);
}

#[test]
fn a_service_or_selected_pods_alone_wait_for_the_rollout_behind_them() {
    for kind in ["Deployment", "StatefulSet"] {
        let bench = Bench::new();
        bench.apply(&[&workload(kind, template("v1")).with("spec/replicas", 2), &service("web")]).exits(0);
        bench.patch(&workload(kind, template("v1")), json!({"spec": {"template": template("v2").held_at(Start)}}));
        until("a new pod exists", || bench.pods().contains(&"v2 unready".to_owned()));
        let mut by_service = bench.run("wait service/web");
        let mut by_label = bench.run("wait pods -l app=web");
        by_service.says(&format!("waiting for {}.apps/web", kind.to_lowercase()));
        by_label.says("waiting for the rollout of");
        until("the new release runs", || {
            bench.release(Start);
            bench.pods() == ["v2", "v2"]
        });
        by_service.exits(0).results(&["service/web ready"]);
        by_label.exits(0);
    }
}

#[test]
fn a_port_that_leads_nowhere_fails() {
    let bench = Bench::new();
    let ports = json!([{"name": "http", "containerPort": 8080}]);
    let web = deployment(template("v1").with("spec/containers/0/ports", ports));
    let front = |name: &str| service("web").with("spec/ports/0/targetPort", name);
    bench.apply(&[&web, &front("htpp")]).exits(1).error_has("its targetPort htpp matches nothing");
    bench.apply(&[&web, &front("http")]).exits(0);
    let renamed = web.with("spec/template/spec/containers/0/ports/0/name", "web");
    bench.apply(&[&renamed]).exits(1).error_has("no port http, so that targetPort of service/web matches nothing");
}

#[test]
fn a_write_that_cuts_a_serving_service_off_fails() {
    let bench = Bench::new();
    let web = |tier: &str| deployment(template("v1").with("metadata/labels/tier", tier));
    let front = |tier: &str| service("web").with("spec/selector/tier", tier);
    bench.apply(&[&web("a"), &front("a")]).exits(0);
    bench.apply(&[&web("b"), &front("b")]).exits(0);
    bench.apply(&[&web("b"), &front("typo")]).exits(1).error_has("its new selector app=web,tier=typo matches no pod");
    bench.apply(&[&web("b"), &front("b")]).exits(0);
    let idle = web("idle").with("metadata/name", "idle").with("spec/replicas", 0);
    bench.apply(&[&idle, &front("idle")]).exits(1).error_has("matches no pod");
    bench.apply(&[&front("b")]).exits(0);
    let unselective = service("web").with("spec/selector", Value::Null);
    bench.apply_with("--patience 1s", &[&unselective]).exits(1).error_has("no selector and no other endpoints");
    bench.apply(&[&front("b")]).exits(0);
    bench.apply(&[&web("c")]).exits(1).error_has("which leaves service/web with no pod");
}
