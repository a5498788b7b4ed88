//! Deploys that go wrong, each in one way.

use std::io::{Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::containers::{IMAGES, SERVE, running, unprobed};
use crate::support::manifests::{Edit, config, custom, deployment, finalized, job, object, pod, service, workload};
use crate::support::{Bench, FAR_AHEAD, until};

pub struct Scenario {
    pub objects: Vec<Value>,
    pub command: &'static str,
}

const CONTAINER: &str = "spec/containers/0";
const CRASH: &str = "echo starting; echo 'fatal: DATABASE_URL is not set'; exit 1";

fn failing(object: Value) -> Scenario {
    Scenario { objects: vec![object], command: "apply --timeout 150s" }
}

fn stuck(objects: Vec<Value>) -> Scenario {
    Scenario { objects, command: "apply --timeout 20s" }
}

fn server() -> Value {
    running(0, &format!("trap exit TERM; echo listening on 8080; {SERVE}"))
}

fn server_with(field: &str, value: Value) -> Value {
    server().with(&format!("{CONTAINER}/{field}"), value)
}

fn helper(name: &str, script: &str) -> Value {
    json!({"name": name, "image": IMAGES[0], "command": ["sh", "-c", script]})
}

fn mounting(source: Value) -> Value {
    let mount = json!([{"name": "data", "mountPath": "/data"}]);
    server_with("volumeMounts", mount).with("spec/volumes", json!([source.with("name", "data")]))
}

fn reading(source: Value) -> Value {
    server_with("env", json!([{"name": "SETTING", "valueFrom": source}]))
}

pub fn crash_loop(_: &Bench<'_>) -> Scenario {
    failing(deployment(running(0, CRASH)).with("spec/replicas", 2))
}

pub fn crashing_init_container(_: &Bench<'_>) -> Scenario {
    failing(deployment(server().with("spec/initContainers", json!([helper("migrate", CRASH)]))))
}

pub fn crashing_sidecar(_: &Bench<'_>) -> Scenario {
    let proxy = helper("proxy", "sleep 1; echo 'no route to the mesh'; exit 4").with("restartPolicy", "Always");
    failing(deployment(server().with("spec/initContainers", json!([proxy]))))
}

pub fn out_of_memory(_: &Bench<'_>) -> Scenario {
    let hungry = running(0, "echo filling the cache; sleep 1; exec tail /dev/zero");
    failing(deployment(hungry.with(&format!("{CONTAINER}/resources/limits/memory"), "32Mi")))
}

pub fn command_not_found(_: &Bench<'_>) -> Scenario {
    failing(deployment(server_with("command", json!(["/bin/shop"]))))
}

/// The registry is on loopback, so a node that does not share ours finds it down instead.
pub fn image_not_found(_: &Bench<'_>) -> Scenario {
    let registry = TcpListener::bind("127.0.0.1:0").unwrap();
    let image = format!("{}/shop/web:2", registry.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut connection in registry.incoming().flatten() {
            let reply = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
            let _ = connection.read(&mut [0; 8192]).and_then(|_| connection.write_all(reply));
        }
    });
    failing(deployment(server_with("image", image.into())))
}

pub fn registry_down(_: &Bench<'_>) -> Scenario {
    failing(deployment(server_with("image", "127.0.0.1:1/shop/web:2".into())))
}

pub fn invalid_image_name(_: &Bench<'_>) -> Scenario {
    failing(deployment(server_with("image", "shop/web:${TAG}".into())))
}

pub fn missing_secret(_: &Bench<'_>) -> Scenario {
    failing(deployment(reading(json!({"secretKeyRef": {"name": "db-login", "key": "password"}}))))
}

pub fn missing_key(bench: &Bench<'_>) -> Scenario {
    bench.create(&config("settings", json!({"color": "red"})));
    failing(deployment(reading(json!({"configMapKeyRef": {"name": "settings", "key": "colour"}}))))
}

pub fn missing_config_map_volume(_: &Bench<'_>) -> Scenario {
    failing(deployment(mounting(json!({"configMap": {"name": "settings"}}))))
}

pub fn missing_service_account(_: &Bench<'_>) -> Scenario {
    failing(workload("StatefulSet", server().with("spec/serviceAccountName", "shop")))
}

pub fn quota(bench: &Bench<'_>) -> Scenario {
    let quota = object("v1", "ResourceQuota", "small", json!({"spec": {"hard": {"pods": "1"}}}));
    bench.create(&quota);
    until("the quota is counted", || bench.live(&quota)["status"]["used"].is_object());
    failing(deployment(server()).with("spec/replicas", 2))
}

pub fn admission(bench: &Bench<'_>) -> Scenario {
    let namespace = object("v1", "Namespace", &bench.namespace, json!({}));
    bench.patch(&namespace, json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}}));
    let on_the_host = server().with("spec/hostPID", true);
    bench.until_refused(&pod("sample", on_the_host.clone()), "violates PodSecurity");
    failing(job(on_the_host))
}

pub fn unschedulable(_: &Bench<'_>) -> Scenario {
    stuck(vec![deployment(server_with("resources/requests/cpu", "5000".into())).with("spec/replicas", 4)])
}

pub fn failing_readiness_probe(_: &Bench<'_>) -> Scenario {
    let probe = json!({"httpGet": {"port": 8080, "path": "/healthz"}, "periodSeconds": 2});
    stuck(vec![deployment(server_with("readinessProbe", probe))])
}

pub fn failing_liveness_probe(_: &Bench<'_>) -> Scenario {
    let probe = json!({"tcpSocket": {"port": 9090}, "periodSeconds": 1});
    failing(deployment(server_with("livenessProbe", probe.clone()).with(&format!("{CONTAINER}/readinessProbe"), probe)))
}

pub fn volume_not_mounting(_: &Bench<'_>) -> Scenario {
    stuck(vec![deployment(mounting(json!({"hostPath": {"path": "/srv/shop", "type": "Directory"}})))])
}

pub fn unbound_claim(bench: &Bench<'_>) -> Scenario {
    let spec = json!({"storageClassName": "fast", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    bench.create(&object("v1", "PersistentVolumeClaim", "data", json!({"spec": spec})));
    stuck(vec![deployment(mounting(json!({"persistentVolumeClaim": {"claimName": "data"}})))])
}

pub fn eviction(_: &Bench<'_>) -> Scenario {
    let script = "trap exit TERM; head -c 4000000 /dev/zero > /data/cache; sleep 9999 & wait";
    let filling = mounting(json!({"emptyDir": {"sizeLimit": "1Mi"}})).with(&format!("{CONTAINER}/command/2"), script);
    failing(pod("cache", filling))
}

pub fn failed_job(_: &Bench<'_>) -> Scenario {
    failing(job(unprobed("echo applying 0042_orders; echo 'error: column total already exists'; exit 3")))
}

pub fn job_past_its_deadline(_: &Bench<'_>) -> Scenario {
    failing(
        job(unprobed("trap 'sleep 3; exit' TERM; echo waiting for a lock; sleep 9999 & wait"))
            .with("spec/activeDeadlineSeconds", 8),
    )
}

pub fn hanging_init_container(_: &Bench<'_>) -> Scenario {
    let waiting = helper("await-db", "trap exit TERM; echo 'waiting for db:5432'; sleep 9999 & wait");
    stuck(vec![deployment(server().with("spec/initContainers", json!([waiting])))])
}

pub fn progress_deadline(_: &Bench<'_>) -> Scenario {
    let slow = server_with("readinessProbe/initialDelaySeconds", 600.into());
    failing(deployment(slow).with("spec/progressDeadlineSeconds", 15))
}

pub fn stateful_set_behind_old_pod(bench: &Bench<'_>) -> Scenario {
    bench.apply_with("--patience 1s", &[&workload("StatefulSet", running(0, CRASH))]).exits(1);
    failing(workload("StatefulSet", server()))
}

pub fn no_controller(bench: &Bench<'_>) -> Scenario {
    let (definition, note) = custom(&bench.group());
    bench.apply(&[&definition]).exits(0);
    stuck(vec![note.annotated("kubesettle/wait-for", "condition=Ready")])
}

pub fn no_address(_: &Bench<'_>) -> Scenario {
    let unserved = service("web").with("spec/type", "LoadBalancer").with("spec/loadBalancerClass", "example.com/none");
    stuck(vec![unserved.with("spec/selector", Value::Null)])
}

pub fn readiness_gate(_: &Bench<'_>) -> Scenario {
    stuck(vec![deployment(server().with("spec/readinessGates", json!([{"conditionType": "example.com/registered"}])))])
}

pub fn warning_event(bench: &Bench<'_>) -> Scenario {
    let (definition, note) = custom(&bench.group());
    bench.apply(&[&definition, &note.clone().annotated("kubesettle/skip-wait", "true")]).exits(0);
    bench.warn_about(&note, "IssuerMissing", "issuer main does not exist", FAR_AHEAD);
    stuck(vec![note.annotated("kubesettle/wait-for", "condition=Ready")])
}

/// The finalizer is removed once the scenario has run, so that its namespace can go.
pub fn finalizer(bench: &Bench<'_>) -> Scenario {
    let held = finalized(config("settings", json!({})));
    bench.create(&held);
    Scenario { objects: vec![held], command: "delete --timeout 15s" }
}
