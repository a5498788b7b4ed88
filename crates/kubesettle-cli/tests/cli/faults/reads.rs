//! Lists that fail, are cut short or come from the past.

use std::time::Duration;

use serde_json::json;
use testkit::Stage::Start;
use testkit::{Break, Fault, Proxy};

use super::{assert_paced, start_proxy, transient_faults, until_watching};
use crate::support::Bench;
use crate::support::manifests::{Edit, config, custom, deployment, finalized, service, template};

#[test]
fn a_read_that_fails_is_no_evidence_and_is_tried_until_the_deadline() {
    let bench = Bench::new();
    bench.apply(&[&deployment(template("v1"))]).exits(0);
    let only_for_reads =
        [(Fault::Page(403), "answered 403"), (Fault::Page(421), "answered 421"), (Fault::Silence, "silent")];
    let faults = transient_faults().into_iter().chain(only_for_reads);
    let start = |(fault, said): (Fault, &'static str)| {
        let [(lasting, to_lasting), (passing, to_passing)] = [start_proxy(), start_proxy()];
        lasting.always(|request| request.resource() == "pods", fault.clone());
        passing.next(|request| request.is("list pods"), [fault.clone(), fault]);
        let wait = |flags| bench.run(&format!("wait deployment/web --request-timeout 5s {flags}"));
        (wait(format!("--timeout 20s {to_lasting}")), wait(to_passing), said, lasting, passing)
    };
    for (mut stuck, mut delayed, said, lasting, _passing) in faults.map(start).collect::<Vec<_>>() {
        delayed.says(said).exits(0).results(&["deployment.apps/web ready"]);
        stuck.exits(3).error_has("cannot read pods: ").error_has(said);
        assert_paced(&lasting.requests(|request| request.is("list pods")));
    }
}

#[test]
fn a_request_is_not_repeated_before_the_server_has_asked() {
    let bench = Bench::new();
    let (definition, note) = custom(&bench.group());
    bench.apply(&[&definition]).exits(0);
    bench.manifest(&[&note]);
    let all = ["get ", "list notes", "watch notes", "patch notes"].map(|pattern| {
        let (proxy, through) = start_proxy();
        proxy.next(move |request| request.is(pattern), [Fault::Throttled(2)]);
        (bench.run(&format!("apply -f app.yaml --for condition=Ready {through}")), proxy, pattern)
    });
    for (_run, proxy, pattern) in &all {
        let attempts = || {
            let all = proxy.requests(|request| request.is(pattern));
            Some([all.first()?.at, all.get(1)?.at])
        };
        let [first, second] = testkit::eventually(pattern, attempts).unwrap();
        assert!(second - first >= Duration::from_secs(2), "{pattern}");
    }
}

#[test]
fn a_list_whose_continue_token_has_expired_is_read_whole() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    for name in ["a", "b", "c"] {
        bench.create(&config(name, json!({})).with("metadata/labels/set", "few"));
    }
    proxy.follow(|request| match (request.parameter("limit"), request.parameter("continue")) {
        (_, Some(_)) => Some(Fault::Status(410)),
        (Some(_), None) => Some(Fault::Redirected(request.with_parameter("limit", "1"))),
        (None, None) => None,
    });
    let printed = bench.run(&format!("status configmaps -l set=few -o name {through}")).exits(0);
    printed.results(&["configmap/a", "configmap/b", "configmap/c"]);
    assert_eq!(proxy.requests(|request| request.parameter("continue").is_some()).len(), 1);
}

/// From now on each list shows the cluster as it was at this version, and every watch fails.
fn lag(proxy: &Proxy, version: String) {
    proxy.follow(move |request| match request.verb() {
        "list" => {
            Some(Fault::Redirected(format!("{}&resourceVersion={version}&resourceVersionMatch=Exact", request.path)))
        }
        "watch" => Some(Fault::Status(410)),
        _ => None,
    });
    proxy.break_watches(Break::Cut);
}

fn present_version(bench: &Bench<'_>) -> String {
    let list = bench.api.get(&bench.collection("v1", "ConfigMap")).unwrap();
    list["metadata"]["resourceVersion"].as_str().unwrap().to_owned()
}

#[test]
fn a_server_that_lags_cannot_pass_a_write_with_the_release_before() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    bench.apply(&[&deployment(template("v1"))]).exits(0);
    lag(&proxy, present_version(&bench));
    let mut run = bench.apply_with(&through, &[&deployment(template("v2").held_at(Start))]);
    run.says("an older state than was already seen");
    proxy.heal();
    run.says("container app is not ready");
    bench.release(Start);
    run.exits(0);
    assert_eq!(bench.pods(), ["v2"]);
}

#[test]
fn a_server_that_lags_cannot_pass_a_deletion_with_the_time_before_the_object() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    let held = finalized(config("a", json!({})));
    let before = present_version(&bench);
    bench.create(&held);
    let mut run = bench.run(&format!("delete cm/a {through}"));
    run.says("finalizer");
    until_watching(&proxy, "configmaps", 1);
    lag(&proxy, before);
    run.says("an older state than was already seen");
    proxy.heal();
    bench.remove_finalizers(&held);
    run.exits(0);
}

#[test]
fn the_server_does_the_selecting_and_no_list_comes_from_a_stale_cache() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    bench.apply_with(&through, &[&deployment(template("v1")), &service("web")]).exits(0);
    let lists = proxy.requests(|request| request.is("list") && request.resource() != "events");
    assert!(
        lists
            .iter()
            .any(|request| request.resource() == "pods" && request.parameter("labelSelector") == Some("app%3Dweb"))
    );
    for list in lists {
        assert!(list.parameter("labelSelector").or(list.parameter("fieldSelector")).is_some(), "{}", list.path);
        assert_eq!(list.parameter("resourceVersion"), None);
    }
    assert_eq!(proxy.requests(|request| request.is("get ")).len(), 0, "these kinds need no discovery");
}

#[test]
fn a_gateways_date_does_not_count_as_uptime() {
    let bench = Bench::new();
    let (proxy, to_proxy) = start_proxy();
    proxy.always(|_| true, Fault::Dated("Fri, 01 Jan 2100 00:00:00 GMT"));
    let unprobed = deployment(template("v1").with("spec/containers/0/readinessProbe", json!(null)));
    bench.apply_with("--min-uptime 0s", &[&unprobed]).exits(0);
    bench.run(&format!("wait deployment/web --min-uptime 1h {to_proxy}")).says("must stay up for 3600s");
}
