//! How many connections, requests and writes at once a command asks of the server.

use std::collections::HashSet;
use std::fmt::Debug;

use serde_json::{Value, json};
use testkit::{Fault, Tunnel};

use crate::faults::start_proxy;
use crate::support::manifests::{Edit, config, deployment, template};
use crate::support::{Bench, CLUSTER, Invocation};

const ATTEMPTS: usize = 10;

/// Passes if any attempt gives exactly the expected result.
///
/// kubesettle distrusts a connection or a list after 2 s of silence, so a stalled machine adds to what it asks of the
/// server. A stall never takes anything away, so an implementation that asks for too much fails every attempt.
#[track_caller]
fn assert_at_best<T: PartialEq + Debug>(expected: T, mut attempt: impl FnMut() -> T) {
    let mut results = Vec::new();
    for _ in 0..ATTEMPTS {
        let result = attempt();
        if result == expected {
            return;
        }
        results.push(result);
    }
    panic!("expected {expected:?}, but got {results:?}");
}

fn configs(bench: &Bench<'_>, count: usize) -> Vec<Value> {
    let all: Vec<_> = (0..count).map(|number| config(&format!("c{number}"), json!({}))).collect();
    bench.manifest(&Vec::from_iter(&all));
    all
}

/// Also returns the flag that sends a command through it.
fn start_tunnel(bench: &Bench<'_>, resources: &[&str]) -> (Tunnel, String) {
    let tunnel = CLUSTER.start_tunnel().unwrap();
    let kubeconfig = CLUSTER.kubeconfig_for(json!({"token": bench.token(resources)}));
    let kubeconfig = kubeconfig.with("clusters/0/cluster/proxy-url", format!("http://{}", tunnel.address()));
    (tunnel, format!("--kubeconfig {}", bench.file("tunnelled", kubeconfig).display()))
}

#[test]
fn requests_share_a_connection_unless_http2_is_turned_off() {
    let bench = Bench::new();
    let (tunnel, through) = start_tunnel(&bench, &["configmaps"]);
    configs(&bench, 16);
    let connections = |disables: &str| {
        let mut command = bench.kubesettle(&format!("apply -f app.yaml {through} -n {}", bench.namespace));
        Invocation::start(command.env("DISABLE_HTTP2", disables)).exits(0);
        tunnel.take_requests().len()
    };
    assert_at_best(1, || connections(""));
    assert!(connections("1") > 2);
}

#[test]
fn a_fresh_read_does_not_share_a_dead_connection_with_the_watch() {
    let bench = Bench::new();
    let (tunnel, through) = start_tunnel(&bench, &["configmaps"]);
    bench.create(&config("a", json!({})));
    let mut run = bench.run(&format!("wait cm/a --stable-for 8s {through}"));
    run.says("must now stay so");
    tunnel.freeze();
    let printed = run.exits(0);
    assert!(!printed.stderr.contains("cannot read"), "{}", printed.stderr);
    assert!(tunnel.take_requests().len() >= 2);
}

#[test]
fn more_watches_than_a_connection_carries_do_not_wait_for_each_other() {
    let bench = Bench::new();
    let names: Vec<_> = (0..100).map(|number| format!("c{number}")).collect();
    let rule =
        json!({"apiGroups": [""], "resources": ["configmaps"], "resourceNames": names, "verbs": ["list", "watch"]});
    let token = bench.token_with("named", &json!([rule]));
    let all = configs(&bench, 100);
    let kubeconfig = bench.file("named", CLUSTER.kubeconfig_for(json!({"token": token})));
    let mut run = bench.run(&format!("wait -f app.yaml --kubeconfig {}", kubeconfig.display()));
    run.says("configmap/c99 absent");
    all.iter().for_each(|manifest| bench.create(manifest));
    assert!(!run.exits(0).stderr.contains("trying again"));
}

#[test]
fn a_wait_on_what_has_settled_reads_each_kind_once() {
    let bench = Bench::new();
    bench.apply(&[&deployment(template("v1"))]).exits(0);
    assert_at_best("deployments pods replicasets".to_owned(), || {
        let (proxy, through) = start_proxy();
        bench.run(&format!("wait -f app.yaml {through}")).exits(0);
        let reads = proxy.requests(|request| !request.is("watch") && !request.is("* events"));
        let mut resources: Vec<_> = reads.iter().map(|request| request.resource()).collect();
        resources.sort();
        resources.join(" ")
    });
}

#[test]
fn no_more_writes_are_under_way_than_concurrency_allows() {
    let bench = Bench::new();
    configs(&bench, 10).iter().for_each(|manifest| bench.create(manifest));
    let start = |(command, verb): (&str, &'static str)| {
        let (proxy, through) = start_proxy();
        proxy.always(move |request| request.is(verb), Fault::Silence);
        (bench.run(&format!("{command} -f app.yaml --concurrency 3 --timeout 15s {through}")), proxy, verb)
    };
    for (mut run, proxy, verb) in [("apply", "patch"), ("delete", "delete")].map(start) {
        run.exits(3);
        assert_eq!(proxy.requests(|request| request.is(verb)).len(), 3, "{verb}");
    }
    for invalid in ["0", "-1", "many", "65536"] {
        bench.run(&format!("apply -f app.yaml --concurrency {invalid}")).exits(2).error_has("a number from 1 to 65535");
    }
}

#[test]
fn after_a_429_half_as_many_writes_are_under_way() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    configs(&bench, 20);
    let mut tried = HashSet::new();
    proxy.follow(move |request| {
        request
            .is("patch")
            .then(|| if tried.insert(request.path.clone()) { Fault::Throttled(0) } else { Fault::Silence })
    });
    bench.run(&format!("apply -f app.yaml --concurrency 8 --timeout 15s {through}")).exits(3);
    assert_eq!(proxy.requests(|request| request.is("patch")).len(), 8 + 4);
}
