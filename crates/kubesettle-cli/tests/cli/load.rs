//! How many connections, requests and writes at once a command asks of the server.

use std::collections::HashSet;
use std::time::Instant;

use serde_json::{Value, json};
use testkit::{Fault, Tunnel};

use crate::faults::start_proxy;
use crate::support::manifests::{Edit, config, deployment, template};
use crate::support::{Bench, CLUSTER, Invocation};

fn configs(bench: &Bench<'_>, count: usize) -> Vec<Value> {
    let all: Vec<_> = (0..count).map(|number| config(&format!("c{number}"), json!({}))).collect();
    bench.manifest(&Vec::from_iter(&all));
    all
}

/// With the flag that sends a command through it.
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
        let began = Instant::now();
        Invocation::start(command.env("DISABLE_HTTP2", disables)).exits(0);
        (tunnel.take_requests().len() as u64, began.elapsed().as_secs())
    };
    // On a machine that stalls, a connection that has been quiet for 2 s is joined by another.
    let (shared, seconds) = connections("");
    assert!((1..=1 + seconds / 2).contains(&shared), "{shared} connections in {seconds} s");
    assert!(connections("1").0 > 2);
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
    let (token, all) = (bench.token_with("named", &json!([rule])), configs(&bench, 100));
    let kubeconfig = bench.file("named", CLUSTER.kubeconfig_for(json!({"token": token})));
    let mut run = bench.run(&format!("wait -f app.yaml --kubeconfig {}", kubeconfig.display()));
    run.says("configmap/c99 absent");
    all.iter().for_each(|it| bench.create(it));
    assert!(!run.exits(0).stderr.contains("trying again"));
}

#[test]
fn a_wait_on_what_has_settled_reads_each_kind_once() {
    let (bench, (proxy, through)) = (Bench::new(), start_proxy());
    bench.apply(&[&deployment(template("v1"))]).exits(0);
    let began = Instant::now();
    bench.run(&format!("wait -f app.yaml {through}")).exits(0);
    let mut reads =
        Vec::from_iter(proxy.requests(|it| !it.is("watch") && !it.is("* events")).iter().map(|it| it.resource()));
    reads.sort();
    // On a machine that stalls, lists that have grown 2 s old are read again.
    if began.elapsed().as_secs() >= 2 {
        reads.dedup();
    }
    assert_eq!(reads, ["deployments", "pods", "replicasets"]);
}

#[test]
fn no_more_writes_are_under_way_than_concurrency_allows() {
    let bench = Bench::new();
    configs(&bench, 10).iter().for_each(|it| bench.create(it));
    let start = |(command, verb): (&str, &'static str)| {
        let (proxy, through) = start_proxy();
        proxy.always(move |it| it.is(verb), Fault::Silence);
        (bench.run(&format!("{command} -f app.yaml --concurrency 3 --timeout 15s {through}")), proxy, verb)
    };
    for (mut run, proxy, verb) in [("apply", "patch"), ("delete", "delete")].map(start) {
        run.exits(3);
        assert_eq!(proxy.requests(|it| it.is(verb)).len(), 3, "{verb}");
    }
    for faulty in ["0", "-1", "many", "65536"] {
        bench.run(&format!("apply -f app.yaml --concurrency {faulty}")).exits(2).blames("a number from 1 to 65535");
    }
}

#[test]
fn after_a_429_half_as_many_writes_are_under_way() {
    let (bench, (proxy, through)) = (Bench::new(), start_proxy());
    configs(&bench, 20);
    let mut tried = HashSet::new();
    proxy.follow(move |it| {
        it.is("patch").then(|| if tried.insert(it.path.clone()) { Fault::Throttled(0) } else { Fault::Silence })
    });
    bench.run(&format!("apply -f app.yaml --concurrency 8 --timeout 15s {through}")).exits(3);
    assert_eq!(proxy.requests(|it| it.is("patch")).len(), 8 + 4);
}
