//! `wait --commit` for Argo CD and Flux.
//!
//! Except in `real_argo_cd`, the tests write what the controller would. This file has the ways to do that.

mod argo_cd;
mod flux;
mod members;
mod real_argo_cd;

use std::sync::Once;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use testkit::ArgoCd;

use crate::support::manifests::{Edit, condition, config, definition, object};
use crate::support::{Bench, CLUSTER, name, until};

pub const OLD: &str = "a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1";
pub const NEW: &str = "b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2";
const ARGO_REFRESH: &str = "argocd.argoproj.io/refresh";
const SOURCES: &str = "source.toolkit.fluxcd.io";
const KUSTOMIZATIONS: &str = "kustomize.toolkit.fluxcd.io";
const HELM_RELEASES: &str = "helm.toolkit.fluxcd.io";

/// Makes the shared cluster serve the kinds of Argo CD and Flux.
pub fn define_kinds() {
    static DEFINED: Once = Once::new();
    DEFINED.call_once(|| {
        let api = CLUSTER.api();
        ArgoCd::define_kinds(api).unwrap();
        for (group, kind, plural) in [
            (SOURCES, "GitRepository", "gitrepositories"),
            (SOURCES, "HelmChart", "helmcharts"),
            (KUSTOMIZATIONS, "Kustomization", "kustomizations"),
            (HELM_RELEASES, "HelmRelease", "helmreleases"),
        ] {
            let definition = definition(group, kind).with("spec/names/plural", plural);
            let definition = definition.with("metadata/name", format!("{plural}.{group}"));
            api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition).unwrap();
            until("its kind is served", || api.get(&format!("/apis/{group}/v1/{plural}")).is_ok());
        }
        until("discovery has them", || api.get("/apis").unwrap().to_string().contains(HELM_RELEASES));
    });
}

fn group_and_version(object: &Value) -> (&str, &str) {
    let api_version = object["apiVersion"].as_str().unwrap();
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// An Application in the bench's namespace, which has its members too.
pub struct Application<'a> {
    bench: &'a Bench<'a>,
    object: Value,
}

impl<'a> Application<'a> {
    /// It is synced and healthy at this commit. The members are only listed.
    pub fn create(bench: &'a Bench<'a>, name: &str, commit: &str, members: &[&Value]) -> Self {
        define_kinds();
        let compared = json!({
            "source": {"repoURL": "https://git.example.com/shop", "targetRevision": "main", "path": name},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": bench.namespace},
        });
        let spec = compared.clone().with("syncPolicy/automated/prune", true);
        let sync = json!({"status": "Synced", "revision": commit, "comparedTo": compared});
        let status = json!({"sync": sync, "health": {"status": "Healthy"}, "resources": Self::entries(bench, members)});
        let object = object("argoproj.io/v1alpha1", "Application", name, json!({"spec": spec, "status": status}));
        bench.create(&object);
        Self { bench, object }
    }

    /// The objects as `status.resources` and the result of a sync list them.
    fn entries(bench: &Bench<'_>, objects: &[&Value]) -> Vec<Value> {
        let entry = |object: &&Value| {
            let (group, version) = group_and_version(object);
            let entry = json!({"group": group, "version": version, "kind": object["kind"], "name": name(object)});
            entry.with("namespace", &*bench.namespace).with("status", "Synced")
        };
        objects.iter().map(entry).collect()
    }

    fn patch(&self, patch: Value) {
        self.bench.patch(&self.object, patch);
    }

    fn report(&self, status: Value) {
        self.patch(json!({"status": status}));
    }

    fn list(&self, members: &[&Value]) {
        self.report(json!({"resources": Self::entries(self.bench, members)}));
    }

    pub fn compare(&self, commit: &str, status: &str) {
        self.report(json!({"sync": {"status": status, "revision": commit}}));
    }

    fn deploy_to(&self, cluster: &str) {
        self.change_spec(json!({"destination": {"server": null, "name": cluster}}));
    }

    fn follow(&self, branch: &str) {
        self.change_spec(json!({"source": {"targetRevision": branch}}));
    }

    /// Its status is at once about the new spec.
    fn change_spec(&self, spec: Value) {
        self.patch(json!({"spec": spec, "status": {"sync": {"comparedTo": spec}}}));
    }

    /// Waits until a refresh has been asked for.
    pub fn answer_refresh(&self) {
        until("a refresh is asked for", || {
            self.bench.live(&self.object)["metadata"]["annotations"][ARGO_REFRESH] == "normal"
        });
        self.patch(json!({"metadata": {"annotations": {ARGO_REFRESH: null}}}));
    }

    pub fn create_project(&self, sync_windows: Value) {
        let spec = json!({"spec": {"syncWindows": sync_windows}});
        self.bench.create(&object("argoproj.io/v1alpha1", "AppProject", "default", spec));
    }
}

/// The status of one of Flux's objects whose last run has succeeded.
fn ready(status: Value) -> Value {
    status.with("observedGeneration", 1).with("conditions", json!([condition("Ready", "True", 1)]))
}

fn inventory(bench: &Bench<'_>, members: &[&Value]) -> Value {
    let entry = |member: &&Value| {
        let (group, version) = group_and_version(member);
        let kind = member["kind"].as_str().unwrap();
        json!({"id": format!("{}_{}_{group}_{kind}", bench.namespace, name(member)), "v": version})
    };
    json!({"entries": members.iter().map(entry).collect::<Vec<_>>()})
}

/// A Kustomization in the bench's namespace, whose source is the GitRepository `git`.
pub struct Kustomization<'a> {
    bench: &'a Bench<'a>,
    object: Value,
    source: Value,
}

impl<'a> Kustomization<'a> {
    /// It has applied this commit. The members are only listed.
    pub fn create(bench: &'a Bench<'a>, name: &str, commit: &str, members: &[&Value]) -> Self {
        define_kinds();
        let spec = json!({"spec": {"url": "https://git.example.com/shop", "ref": {"branch": "main"}}});
        let source = object(&format!("{SOURCES}/v1"), "GitRepository", "git", spec);
        let spec = json!({"spec": {"sourceRef": {"kind": "GitRepository", "name": "git"}}});
        let object = object(&format!("{KUSTOMIZATIONS}/v1"), "Kustomization", name, spec);
        let kustomization = Self { bench, object, source };
        if !bench.exists(&kustomization.source) {
            bench.create(&kustomization.source);
            kustomization.fetch(commit);
        }
        bench.create(&kustomization.object);
        kustomization.apply(commit, members);
        kustomization
    }

    fn fetch(&self, commit: &str) {
        self.bench.report(&self.source, ready(json!({"artifact": {"revision": format!("main@sha1:{commit}")}})));
    }

    fn apply(&self, commit: &str, members: &[&Value]) {
        let revision = format!("main@sha1:{commit}");
        let status = json!({"lastAttemptedRevision": revision, "lastAppliedRevision": revision});
        self.bench.report(&self.object, ready(status.with("inventory", inventory(self.bench, members))));
    }
}

/// Runs `during` while Argo CD and Flux each have `shop` at [`NEW`], in the namespaces that they are usually in.
pub fn while_the_shop_is_deployed(during: impl FnOnce()) {
    let benches = ["argocd", "flux-system"].map(Bench::in_namespace);
    let member = config("settings", json!({}));
    benches.iter().for_each(|bench| bench.create(&member));
    let application = Application::create(&benches[0], "shop", NEW, &[&member]);
    Kustomization::create(&benches[1], "shop", NEW, &[&member]);
    thread::scope(|scope| {
        let (running, ended) = channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(500)) == Err(RecvTimeoutError::Timeout) {
                application.patch(json!({"metadata": {"annotations": {ARGO_REFRESH: null}}}));
            }
        });
        during();
        drop(running);
    });
}
