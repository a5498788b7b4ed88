//! What only a real kubelet can show. `cargo xtask e2e --kubeconfig FILE` runs these.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::{Value, json};
use testkit::Api;

use crate::forwarding::ask;
use crate::support::manifests::{Edit, deployment, job, pod, service, template, workload};
use crate::support::{Bench, Invocation, is_ready, until};

pub const SERVE: &str = "touch /tmp/index.html; httpd -p 8080 -h /tmp; sleep 9999 & wait";

static KUBECONFIG: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::var_os("KUBESETTLE_E2E_KUBECONFIG").expect("run this through `cargo xtask e2e`").into());
static API: LazyLock<Api> = LazyLock::new(|| Api::connect(&KUBECONFIG).unwrap());

/// Two names of busybox. Names that a node already has are preferred, so that a cluster with no registry will do.
pub static IMAGES: LazyLock<[String; 2]> = LazyLock::new(|| {
    let nodes = API.get("/api/v1/nodes").unwrap();
    let images = nodes["items"][0]["status"]["images"].as_array().into_iter().flatten();
    let names = images.flat_map(|image| image["names"].as_array().into_iter().flatten()).filter_map(Value::as_str);
    let mut names = names.filter(|name| name.contains("/busybox:")).chain(["busybox:1.36", "busybox:1.37"]);
    [(); 2].map(|()| names.next().unwrap().to_owned())
});

pub fn bench() -> Bench<'static> {
    Bench::on(&API, KUBECONFIG.clone())
}

pub fn running(release: usize, script: &str) -> Value {
    template(&IMAGES[release])
        .with("spec/containers/0/command", json!(["sh", "-c", script]))
        .with("spec/dnsPolicy", "Default")
}

pub fn unprobed(script: &str) -> Value {
    running(0, script).with("spec/containers/0/readinessProbe", Value::Null)
}

fn slow_server(release: usize) -> Value {
    running(release, &format!("trap 'sleep 5; exit' TERM; sleep 2; {SERVE}"))
}

#[test]
#[ignore = "needs real containers"]
fn an_update_ends_with_only_the_new_pods_running() {
    for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
        let bench = bench();
        for release in [0, 1] {
            bench.apply_with("--strict", &[&workload(kind, slow_server(release)), &service("web")]).exits(0);
            let mut pods = bench.pods();
            pods.dedup();
            assert_eq!(pods, [&*IMAGES[release]], "{kind}");
        }
    }
}

#[test]
#[ignore = "needs real containers"]
fn a_container_with_no_probe_passes_only_if_it_stays_up() {
    bench().apply(&[&deployment(unprobed("trap exit TERM; sleep 9999 & wait"))]).says("no readiness probe").exits(0);
    bench().apply_with("--timeout 30s", &[&deployment(unprobed("sleep 1; exit 1"))]).exits(3);
}

#[test]
#[ignore = "needs real containers"]
fn a_job_ends_as_its_container_does() {
    bench().apply(&[&job(unprobed("sleep 2"))]).exits(0).results(&["job.batch/migrate created, ready"]);
    bench().apply(&[&job(unprobed("exit 3"))]).exits(1).error_has("BackoffLimitExceeded");
}

#[test]
#[ignore = "needs real containers"]
fn a_pod_is_ready_on_a_changed_image_only_after_its_restart() {
    let bench = bench();
    let solo = |release| pod("solo", slow_server(release));
    let state = || {
        let live = bench.live(&solo(0));
        (live["status"]["containerStatuses"][0]["restartCount"].as_u64(), is_ready(&live))
    };
    bench.apply(&[&solo(0)]).exits(0);
    bench.apply(&[&solo(1)]).exits(0);
    assert_eq!(state(), (Some(1), true));
}

#[test]
#[ignore = "needs real containers"]
fn init_containers_sidecars_and_readiness_gates_are_all_awaited() {
    let helper = |name: &str, script: &str| json!({"name": name, "image": IMAGES[0], "command": ["sh", "-c", script]});
    let sidecar = helper("proxy", "trap 'exit 9' TERM; sleep 9999 & wait").with("restartPolicy", "Always");
    let helpers = json!([helper("setup", "sleep 3"), sidecar]);
    let gated = running(0, &format!("trap exit TERM; {SERVE}")).with("spec/initContainers", helpers.clone());
    let gated = pod("gated", gated.with("spec/readinessGates", json!([{"conditionType": "example.com/lb"}])));
    let bench = bench();

    let mut run = bench.apply(&[&gated]);
    run.says("is running init container setup").says("waits for its readiness gate example.com/lb");
    let mut conditions = bench.live(&gated)["status"]["conditions"].as_array().unwrap().clone();
    conditions.push(json!({"type": "example.com/lb", "status": "True"}));
    bench.report(&gated, json!({"conditions": conditions}));
    run.exits(0);
    assert!(is_ready(&bench.live(&gated)));

    // The sidecar's exit code as it is shut down is no failure.
    bench.apply(&[&job(unprobed("true").with("spec/initContainers", helpers))]).exits(0);
}

#[test]
#[ignore = "needs real containers"]
fn a_container_that_holds_a_job_open_is_named() {
    let work = json!({"name": "work", "image": IMAGES[0], "command": ["true"]});
    let proxy = unprobed("trap exit TERM; sleep 9999 & wait")["spec"]["containers"][0].clone();
    let proxied = job(unprobed("").with("spec/containers", json!([work, proxy])));
    bench().apply(&[&proxied]).says("is held open by container app, though container work has finished");
}

#[test]
#[ignore = "needs real containers"]
fn a_followed_log_is_printed_as_it_comes_and_to_its_end() {
    let bench = bench();
    let mut run = bench.apply_with("--logs", &[&job(unprobed("echo first; sleep 4; echo last"))]);
    run.says("/app | first").says("/app | last").exits(0);
}

#[test]
#[ignore = "needs real containers"]
fn a_delete_ends_with_no_pod_left() {
    let bench = bench();
    bench.apply(&[&deployment(slow_server(0))]).exits(0);
    bench.run("delete -f app.yaml").says("it is gone, but").exits(0);
    assert_eq!(bench.list("v1", "Pod"), [Value::Null; 0]);
}

#[test]
#[ignore = "needs real containers"]
fn a_port_forward_loses_no_request_while_all_pods_are_replaced() {
    for strategy in ["RollingUpdate", "Recreate"] {
        let bench = bench();
        let release = |n: usize| {
            let script = format!("trap exit TERM; echo release-{n} >/tmp/index.html; {SERVE}");
            deployment(running(n, &script)).with("spec/strategy/type", strategy)
        };
        bench.apply(&[&release(0), &service("web")]).exits(0);
        let (_tunnel, address) = bench.forward("service/web :8080");
        let mut update = bench.apply(&[&release(1), &service("web")]);
        let mut answers = Vec::new();
        while answers.last().is_none_or(|last| last != "release-1") {
            answers.push(ask(address, "GET / HTTP/1.0\r\n\r\n").lines().last().unwrap_or_default().to_owned());
            assert!(answers.iter().all(|answer| answer.starts_with("release-")), "{strategy}: {answers:?}");
        }
        update.exits(0);
    }
}

#[test]
#[ignore = "needs real containers"]
fn what_a_command_has_sent_arrives_although_it_ends_at_once() {
    let bench = bench();
    let counter = format!("nc -ll -p 9000 -e sh -c 'wc -c >>/tmp/index.html' & {SERVE}");
    bench.apply(&[&pod("sink", running(0, &counter))]).exits(0);
    let send = "/usr/bin/head -c 20000000 /dev/zero >/dev/tcp/127.0.0.1/$KUBESETTLE_PORT";
    let words = format!("port-forward -n {} sink :9000 -- /bin/bash -c", bench.namespace);
    Invocation::start(bench.kubesettle(&words).arg(send)).exits(0);
    let (_tunnel, address) = bench.forward("sink :8080");
    let count =
        || ask(address, "GET / HTTP/1.0\r\n\r\n").split("\r\n\r\n").nth(1).unwrap_or_default().trim().to_owned();
    until("the pod has counted", || !count().is_empty());
    assert_eq!(count(), "20000000");
}
