//! Writes that fail, and writes that are carried out though their reply is lost.

use serde_json::json;
use testkit::Fault;

use super::{assert_paced, start_proxy, transient_faults};
use crate::support::Bench;
use crate::support::manifests::{Edit, config, deployment, object, plan, template};

#[test]
fn a_write_that_fails_is_tried_until_the_deadline_and_never_taken_for_done() {
    let bench = Bench::new();
    let start = |(index, (fault, said)): (usize, (Fault, &'static str))| {
        let [(lasting, to_lasting), (passing, to_passing)] = [start_proxy(), start_proxy()];
        lasting.always(|request| request.is("patch"), fault.clone());
        passing.next(|request| request.is("patch"), [fault.clone(), fault]);
        bench.file(&format!("{index}.yaml"), config(&format!("c{index}"), json!({})));
        let apply = |flags| bench.run(&format!("apply -f {index}.yaml {flags}"));
        (apply(format!("--timeout 20s {to_lasting}")), apply(to_passing), said, lasting, passing)
    };
    let all: Vec<_> = transient_faults().into_iter().enumerate().map(start).collect();
    for (index, (mut stuck, mut delayed, said, lasting, _passing)) in all.into_iter().enumerate() {
        delayed.says(said).exits(0).results(&[&format!("configmap/c{index} created, ready")]);
        stuck.exits(3).error_has(said);
        assert_paced(&lasting.requests(|request| request.is("patch")));
    }
}

#[test]
fn a_write_whose_reply_is_lost_takes_effect_once_and_is_reported_as_it_was() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    let run = |pattern: &'static str, words: &str, result: &str| {
        let before = proxy.requests(|request| request.is(pattern)).len();
        proxy.next(move |request| request.is(pattern), [Fault::LostReply]);
        bench.run(&format!("{words} {through}")).exits(0).results(&[result]);
        assert!(matches!(proxy.requests(|request| request.is(pattern))[before].code, Some(200..300)), "{words}");
    };
    let web = |image| deployment(template(image));
    bench.manifest(&[&web("v1")]);
    run("patch", "apply -f app.yaml", "deployment.apps/web created, ready");
    bench.manifest(&[&web("v2")]);
    run("patch", "apply -f app.yaml", "deployment.apps/web configured, ready");
    run("patch", "scale deploy/web --current-replicas 1 --replicas 2", "deployment.apps/web scaled, ready");
    assert_eq!(
        (bench.pods(), &bench.live(&web("v2"))["metadata"]["generation"]),
        (vec!["v2".to_owned(); 2], &json!(3))
    );
    run("delete", "delete deploy/web -o name", "deployment.apps/web");
    assert_eq!(bench.pods(), [""; 0]);

    // Sent again, the precondition would fail on our own write.
    let settings = config("a", json!({"a": "1"}));
    bench.apply(&[&settings]).exits(0);
    let version = bench.live(&settings)["metadata"]["resourceVersion"].clone();
    bench.manifest(&[&settings.with("data/a", "2").with("metadata/resourceVersion", version)]);
    run("patch", "apply -f app.yaml", "configmap/a configured, ready");

    bench
        .manifest(&[&object("v1", "ServiceAccount", "", json!({})).with("metadata", json!({"generateName": "made-"}))]);
    proxy.next(|request| request.is("patch"), [Fault::LostReply]);
    bench.run(&format!("apply -f app.yaml {through}")).exits(0);
    assert_eq!(bench.list("v1", "ServiceAccount").len(), 2, "beside the default one");
}

#[test]
fn a_plan_gets_through_although_the_first_write_of_each_kind_loses_its_reply() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    let settings = config("a", json!({}));
    bench.manifest(&[&settings]);
    bench.file("plan.yaml", plan("a", json!([{"name": "settings", "apply": "app.yaml"}])));
    let mut lost = std::collections::HashSet::new();
    proxy.follow(move |request| {
        (request.method != "GET" && lost.insert((request.verb(), request.resource()))).then_some(Fault::LostReply)
    });
    bench.run(&format!("run plan.yaml -o name {through}")).exits(0).results(&["configmap/a"]);
    assert!(bench.exists(&settings));
    bench.run("run plan.yaml --status").exits(0);
}

#[test]
fn a_success_that_is_not_the_apis_reply_is_no_deletion_and_no_discovery() {
    let bench = Bench::new();
    let settings = config("a", json!({}));
    for pattern in ["delete", "get "] {
        let (proxy, through) = start_proxy();
        bench.create(&settings);
        proxy.next(
            move |request| request.is(pattern),
            vec![Fault::Body(r#"{"kind": "Status", "items": []}"#.into()); 2],
        );
        // A category is found only through discovery.
        bench.run(&format!("delete all,cm --all --wait=false {through}")).says("the reply is not").exits(0);
        assert!(!bench.exists(&settings), "{pattern}");
    }
}
