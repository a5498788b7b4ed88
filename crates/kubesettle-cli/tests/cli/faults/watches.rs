//! Watches that break, and what happens while they are broken.

use serde_json::json;
use testkit::Stage::{Start, Stop};
use testkit::{Api, Break, Fault, LocalCluster, Proxy, Request};

use super::{assert_paced, start_proxy, until_watching};
use crate::support::manifests::{Edit, config, custom, deployment, finalized, pod, service, template};
use crate::support::{Bench, Invocation, until};

/// A wait for a pod that is held back, once its watch is open.
fn watching() -> (Bench<'static>, Proxy, Invocation) {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    bench.create(&pod("solo", template("v1").held_at(Start)));
    let mut run = bench.run(&format!("wait pod/solo {through}"));
    run.says("container app is not ready");
    until_watching(&proxy, "pods", 1);
    (bench, proxy, run)
}

#[test]
fn a_watch_that_is_cut_ends_or_stops_in_mid_line_resumes_from_where_it_was() {
    for how in [Break::Cut, Break::End, Break::MidLine] {
        let (bench, proxy, mut run) = watching();
        proxy.break_watches(how);
        until_watching(&proxy, "pods", 2);
        assert_eq!(proxy.requests(|request| request.is("list pods")).len(), 1, "{how:?}");
        bench.release(Start);
        run.exits(0).results(&["pod/solo ready"]);
    }
}

#[test]
fn a_watch_that_goes_silent_is_given_up() {
    let (bench, proxy, mut run) = watching();
    proxy.break_watches(Break::Silence);
    bench.release(Start);
    run.says("the server has been silent").exits(0);
}

#[test]
fn watches_that_keep_failing_are_paced_and_then_replaced_by_polls() {
    let faults = [Fault::Body(String::new()), Fault::Body("<html>\n".into()), Fault::Status(410), Fault::Page(502)];
    let all = faults.map(|fault| {
        let (bench, proxy, run) = watching();
        proxy.always(|request| request.is("watch"), fault);
        proxy.break_watches(Break::Cut);
        (bench, proxy, run)
    });
    for (bench, proxy, mut run) in all {
        run.says("polling instead");
        bench.release(Start);
        run.exits(0);
        ["watch pods", "list pods"]
            .iter()
            .for_each(|pattern| assert_paced(&proxy.requests(|request| request.is(pattern))));
    }
}

#[test]
fn a_position_that_is_gone_leads_to_a_list_and_a_watch_from_that_list() {
    // The real server refuses a version that is too old inside the stream.
    let faults: [fn(&Request) -> Fault; 2] =
        [|_| Fault::Status(410), |request| Fault::Redirected(request.with_parameter("resourceVersion", "1"))];
    for fault in faults {
        // The history of a custom kind begins with its definition, so version 1 is too old.
        let bench = Bench::new();
        let (proxy, through) = start_proxy();
        let (definition, note) = custom(&bench.group());
        bench.apply_with("--for create", &[&definition, &note]).exits(0);
        let mut run = bench.run(&format!("wait notes.{}/one --for jsonpath={{.spec.done}} {through}", bench.group()));
        until_watching(&proxy, "notes", 1);
        // This takes the version of the next list past that of the note.
        bench.create(&note.clone().with("metadata/name", "other"));
        let before = proxy.requests(|request| request.resource() == "notes").len();
        let mut is_first = true;
        proxy.follow(move |request| {
            (request.is("watch notes") && std::mem::take(&mut is_first)).then(|| fault(request))
        });
        proxy.break_watches(Break::Cut);
        let since =
            || proxy.requests(|request| request.resource() == "notes").get(before..before + 3).map(<[_]>::to_vec);
        let requests = testkit::eventually("three more requests", since).unwrap();
        assert_eq!(requests.iter().map(Request::verb).collect::<Vec<_>>(), ["watch", "list", "watch"]);
        let number = |version: Option<&str>| version.unwrap().parse::<u64>().unwrap();
        let of_the_note = number(bench.live(&note)["metadata"]["resourceVersion"].as_str());
        assert!(number(requests[2].parameter("resourceVersion")) > of_the_note);
        bench.patch(&note, json!({"spec": {"done": true}}));
        run.says("too old resource version").exits(0);
    }
}

#[test]
fn a_deletion_during_an_outage_is_noticed_even_if_the_name_is_taken_again() {
    for (words, is_recreated, code, said) in [
        ("wait cm/a --for jsonpath={.data.a}=1", false, 1, "deleted during the wait"),
        ("wait cm/a --for jsonpath={.data.a}=1", true, 1, "deleted during the wait"),
        ("wait cm/a --for delete", true, 0, ""),
        ("delete cm/a", false, 0, ""),
    ] {
        let bench = Bench::new();
        let (proxy, through) = start_proxy();
        let held = finalized(config("a", json!({})));
        bench.create(&held);
        let mut run = bench.run(&format!("{words} {through}"));
        run.says(if words.starts_with("delete") { "finalizer" } else { "configmap/a" });
        until_watching(&proxy, "configmaps", 1);
        proxy.always(|_| true, Fault::Reset);
        proxy.break_watches(Break::Cut);
        run.says("trying again");
        bench.delete(&held);
        bench.remove_finalizers(&held);
        if is_recreated {
            bench.create(&config("a", json!({"a": "1"})));
        }
        // With its event lost, only a list can show the deletion.
        proxy.always(|request| request.is("watch"), Fault::Status(410));
        run.exits(code).error_has(said);
    }
}

#[test]
fn a_server_that_has_not_loaded_its_roles_does_not_make_us_skip_a_check() {
    // Behind a balancer, a restart may show only as the end of a watch.
    for how in [Break::Cut, Break::End] {
        let bench = Bench::new();
        let (proxy, through) = start_proxy();
        bench.apply(&[&deployment(template("v1").held_at(Stop))]).exits(0);
        let flags = format!("{through} --token {}", bench.token(&["*"]));
        let mut run = bench.apply_with(&flags, &[&deployment(template("v2"))]);
        run.says("still running");
        until_watching(&proxy, "pods", 1);
        // A watch that ends sooner than this has failed.
        std::thread::sleep(std::time::Duration::from_secs(2));
        let elsewhere = || Fault::Redirected("/api/v1/namespaces/kube-system/pods".into());
        proxy.next(|request| request.resource() == "pods", [elsewhere(), elsewhere(), elsewhere()]);
        proxy.break_watches(how);
        run.says("is forbidden");
        let has_recovered = || {
            let all = proxy.requests(|request| request.resource() == "pods");
            all.iter().skip_while(|request| request.code != Some(403)).any(|request| request.code == Some(200))
        };
        until("it reads pods again", has_recovered);
        bench.release(Stop);
        run.exits(0).results(&["deployment.apps/web configured, ready"]);
    }
}

#[test]
fn a_rollout_is_followed_through_a_restart_of_the_server() {
    let mut cluster = LocalCluster::start().unwrap();
    let api = Api::connect(&cluster.kubeconfig()).unwrap();
    let proxy = cluster.start_proxy().unwrap();
    let bench = Bench::on(&api, cluster.kubeconfig());
    bench.apply(&[&deployment(template("v1").held_at(Stop)), &service("web")]).exits(0);
    bench.apply(&[&deployment(template("v2")), &service("web")]).says("still running");
    // Being strict keeps the old pod from passing by outlasting its minute.
    let mut runs = [String::new(), format!("--server {}", proxy.server())].map(|flag| {
        let mut run = bench.run(&format!("apply -f app.yaml --strict=undrained {flag}"));
        run.says("still running");
        run
    });
    let all_notice = || runs.iter_mut().for_each(|run| _ = run.says("trying again"));
    cluster.restart_api_server(all_notice).unwrap();
    assert_eq!(bench.pods(), ["v1 stopping", "v2"]);
    bench.release(Stop);
    for mut run in runs {
        run.exits(0).results(&["deployment.apps/web unchanged, ready", "service/web unchanged, ready"]);
        assert_eq!(bench.pods(), ["v2"]);
    }
    assert_paced(&proxy.requests(|request| request.is("watch pods")));
}
