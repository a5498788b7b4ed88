//! `KUBESETTLE_LOG`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use testkit::Fault;

use crate::faults::start_proxy;
use crate::support::manifests::{Edit, object};
use crate::support::{Bench, CLUSTER, Invocation};

fn run(bench: &Bench<'_>, level: &str, words: &str) -> Invocation {
    Invocation::start(bench.kubesettle(words).args(["-n", &bench.namespace]).env("KUBESETTLE_LOG", level))
}

#[test]
fn it_shows_requests_and_retries_and_no_credential_or_value() {
    let mut bench = Bench::new();
    let token = bench.token(&["secrets"]);
    bench.log_in_with(json!({"token": token}));
    bench.manifest(&[&object("v1", "Secret", "a", json!({"stringData": {"password": "hunter2"}}))]);
    let (proxy, through) = start_proxy();
    proxy.next(|request| request.is("patch secrets"), [Fault::Status(500), Fault::Reset]);

    let printed =
        run(&bench, "trace", &format!("apply -f app.yaml {through}")).exits(0).results(&["secret/a created, ready"]);
    let path = format!("method=PATCH path=/api/v1/namespaces/{}/secrets/a?", bench.namespace);
    for expected in [
        "context local in",
        "using no proxy",
        "chose the login kind=token",
        "connected host=127.0.0.1:",
        &path,
        "status=201 ms=",
        r#"retrying reason="status 500" delay_ms="#,
        r#"retrying reason="the connection failed""#,
    ] {
        assert!(printed.stderr.contains(expected), "{expected}: {}", printed.stderr);
    }
    let selected = run(&bench, "DEBUG", "wait --for=delete secrets -l key=hunter2").exits(0);
    assert!(selected.stderr.contains("labelSelector=***") && !selected.stderr.contains("TRACE"), "{}", selected.stderr);

    let lines = printed.stderr.lines().chain(selected.stderr.lines());
    let own_messages = ["found", "using", "chose", "got", "sending", "connected", "request", "retrying"];
    for (_, event) in lines.filter_map(|line| line.split_once(" DEBUG ").or(line.split_once(" TRACE "))) {
        assert!(own_messages.iter().any(|message| event.starts_with(message)), "{event}");
        for secret in ["hunter2", &BASE64_STANDARD.encode("hunter2"), &token, "etcdserver"] {
            assert!(!event.contains(secret), "{event}");
        }
    }
}

#[test]
fn it_shows_the_proxy_without_its_login() {
    let bench = Bench::new();
    let tunnel = CLUSTER.start_tunnel().unwrap();
    let kubeconfig = CLUSTER.kubeconfig_for(json!({"token": bench.token(&["configmaps"])}));
    let url = format!("http://me:hunter2@{}", tunnel.address());
    bench.file("kubeconfig", kubeconfig.with("clusters/0/cluster/proxy-url", url));
    let log = run(&bench, "trace", "wait --for=delete cm/a --kubeconfig kubeconfig").exits(0).stderr;
    assert!(log.contains(&format!("proxy=http://{} source=proxy-url", tunnel.address())), "{log}");
    assert!(!log.contains("hunter2"), "{log}");
}

#[test]
fn it_is_off_by_default_and_refuses_any_other_value() {
    let bench = Bench::new();
    for level in ["", "off"] {
        assert!(!run(&bench, level, "wait --for=delete cm/a").exits(0).stderr.contains("DEBUG"));
    }
    for level in ["yes", "h2=trace"] {
        run(&bench, level, "wait --for=delete cm/a").exits(2).error_has("KUBESETTLE_LOG must be debug, trace or off");
    }
}
