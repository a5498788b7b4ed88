//! Releases: what is pruned and kept, the rollback, the hooks, and the record in its Secrets.
//!
//! Each file has one subject. This one has the objects and the ways to read a release that they share.

mod damage;
mod deleting;
mod drift;
mod faults;
mod flags;
mod history;
mod hooks;
mod json;
mod kept;
mod prune;
mod rollback;
mod secrets;
mod size;
mod waiting;

use serde_json::{Value, json};
use testkit::Stage::Run;
use testkit::{Proxy, Request};

use crate::support::manifests::{Edit, config, crashing, object, pod, template};
use crate::support::{Bench, Invocation, name};

/// The name of the Lease and of the record's Secret. The release of these tests is called `shop`.
const RECORD: &str = "kubesettle-release-shop";
const MARK: &str = "kubesettle/release";
const HELM_HOOK: &str = "helm.sh/hook";
const ARGO_HOOK: &str = "argocd.argoproj.io/hook";

pub fn deploy(bench: &Bench<'_>, flags: &str, objects: &[&Value]) -> Invocation {
    bench.apply_with(&format!("--release shop {flags}"), objects)
}

/// The ConfigMap that most revisions have.
pub fn settings(version: &str) -> Value {
    config("settings", json!({"version": version}))
}

pub fn live_version(bench: &Bench<'_>) -> String {
    bench.live(&settings(""))["data"]["version"].as_str().unwrap().to_owned()
}

pub fn empty_config(name: &str) -> Value {
    config(name, json!({}))
}

fn secret(name: &str, password: &str) -> Value {
    object("v1", "Secret", name, json!({"stringData": {"password": password}}))
}

/// A PVC that nothing binds, and so nothing waits for.
pub fn claim(name: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    object("v1", "PersistentVolumeClaim", name, json!({"spec": spec})).annotated("kubesettle/skip-wait", "true")
}

fn passing_pod(name: &str) -> Value {
    pod(name, template("v1").scripted(Run.release())).with("spec/restartPolicy", "Never")
}

/// The quickest way to fail a revision after its writes.
pub fn failing_pod(name: &str, log: &str) -> Value {
    pod(name, crashing(log)).with("spec/restartPolicy", "Never")
}

fn record_secret() -> Value {
    object("v1", "Secret", RECORD, json!({}))
}

fn lease() -> Value {
    object("coordination.k8s.io/v1", "Lease", RECORD, json!({}))
}

/// Ends a run as SIGKILL does, and spares the test the time that its Lease would take to expire.
fn kill(bench: &Bench<'_>, run: Invocation) {
    drop(run);
    bench.patch(&lease(), json!({"spec": {"renewTime": "2001-01-01T00:00:00.000000Z", "leaseDurationSeconds": 1}}));
}

/// The Secrets that have the manifests.
fn parts(bench: &Bench<'_>) -> Vec<Value> {
    let secrets = bench.list("v1", "Secret").into_iter().filter(|secret| secret["type"] == "kubesettle/release-part");
    secrets.map(|secret| secret.with("apiVersion", "v1").with("kind", "Secret")).collect()
}

pub fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

pub fn history(bench: &Bench<'_>) -> Value {
    parse(&bench.run("history shop -o json").exits(0).stdout)
}

/// Each revision, as in `2 failed` or `3 settled to 1`.
pub fn revisions(bench: &Bench<'_>) -> Vec<String> {
    let describe = |revision: &Value| {
        let rollback = revision["rollbackTo"].as_u64().map(|to| format!(" to {to}")).unwrap_or_default();
        format!("{} {}{rollback}", revision["revision"], revision["status"].as_str().unwrap())
    };
    history(bench)["revisions"].as_array().unwrap().iter().map(describe).collect()
}

/// The names of the objects that the record lists. Sorted.
pub fn members(bench: &Bench<'_>) -> Vec<String> {
    let objects = history(bench)["objects"].take();
    sorted(objects.as_array().unwrap().iter().map(|object| object["name"].as_str().unwrap()))
}

/// The names of the ConfigMaps in the cluster, without the one that every namespace has. Sorted.
pub fn config_maps(bench: &Bench<'_>) -> Vec<String> {
    sorted(bench.list("v1", "ConfigMap").iter().map(name).filter(|name| *name != "kube-root-ca.crt"))
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    names.sort();
    names
}

fn uid(bench: &Bench<'_>, object: &Value) -> Value {
    bench.live(object)["metadata"]["uid"].take()
}

/// Whether it exists, and nobody has asked for its deletion.
fn is_intact(bench: &Bench<'_>, object: &Value) -> bool {
    bench.api.get(&bench.path(object)).is_ok_and(|live| live["metadata"]["deletionTimestamp"].is_null())
}

/// Whether it could change anything. A review only asks who the user is.
fn is_write(request: &Request) -> bool {
    request.method != "GET" && request.is("*") && request.resource() != "selfsubjectreviews"
}

/// The writes so far, as in `patch settings` or, with no name in the path, `create secrets`.
pub fn writes(proxy: &Proxy) -> Vec<String> {
    let describe = |request: &Request| {
        let path = request.path.split('?').next().unwrap();
        format!("{} {}", request.verb(), path.rsplit('/').next().unwrap())
    };
    proxy.requests(is_write).iter().map(describe).collect()
}

/// Like [`writes`], without those of the Lease and the record.
fn member_writes(proxy: &Proxy) -> Vec<String> {
    let is_own = |write: &String| write.starts_with("create ") || write.contains(" kubesettle-");
    writes(proxy).into_iter().filter(|write| !is_own(write)).collect()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
