//! Each Role in the manual is enough for its command, and has no permission that the command does not use.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use testkit::Stage::{Start, Stop};
use testkit::{Fault, Proxy};

use crate::faults::start_proxy;
use crate::forwarding::ask;
use crate::gitops::{Application, Kustomization, NEW, OLD};
use crate::helm::helm_deploys;
use crate::support::manifests::{Edit, crashing, deployment, plan, service, template};
use crate::support::{Bench, Invocation, name, project, until};

fn rules_of(role: &str) -> Vec<Value> {
    let manual = project::read("docs/permissions.md");
    let blocks = project::blocks(&manual).filter(|(language, _)| *language == "yaml");
    let mut roles = blocks.map(|(_, block)| serde_saphyr::from_str::<Value>(block).unwrap());
    roles.find(|candidate| name(candidate) == format!("kubesettle-{role}")).unwrap()["rules"]
        .as_array()
        .unwrap()
        .clone()
}

/// Each permission as a verb and a resource.
fn permissions(rules: &[Value]) -> BTreeSet<String> {
    let words = |rule: &Value, field: &str| serde_json::from_value::<Vec<String>>(rule[field].clone()).unwrap();
    let of_rule = |rule| {
        let resources = words(rule, "resources");
        words(rule, "verbs")
            .into_iter()
            .flat_map(move |verb| resources.clone().into_iter().map(move |resource| format!("{verb} {resource}")))
    };
    rules.iter().flat_map(of_rule).collect()
}

/// A namespace in which commands run with exactly these Roles, and each request is seen.
struct Trial {
    bench: Bench<'static>,
    proxy: Proxy,
    flags: String,
    token: String,
    granted: BTreeSet<String>,
}

impl Trial {
    fn of(roles: &[&str]) -> Self {
        Self::with(&roles.iter().flat_map(|role| rules_of(role)).collect::<Vec<_>>())
    }

    fn with(rules: &[Value]) -> Self {
        let bench = Bench::new();
        let (proxy, through) = start_proxy();
        let token = bench.token_with("deployer", &json!(rules));
        Self { bench, proxy, flags: format!("{through} --token {token}"), token, granted: permissions(rules) }
    }

    /// Being strict makes a check that is skipped a failure.
    fn run(&self, words: &str) -> Invocation {
        self.bench.run(&format!("{words} --strict=skipped-check {}", self.flags))
    }

    fn deploy(&self, template: Value) {
        self.bench.apply(&[&deployment(template), &service("web")]).exits(0);
    }

    fn used(&self) -> BTreeSet<String> {
        // Every user may read discovery, and ask who it is.
        let needs_a_role = |request: &testkit::Request| !["", "selfsubjectreviews"].contains(&&*request.resource());
        let allowed =
            self.proxy.requests(|request| matches!(request.code, Some(200..300 | 404)) && needs_a_role(request));
        // An apply that creates its object needs that permission too.
        let verbs =
            |request: &testkit::Request| [Some(request.verb()), (request.code == Some(201)).then_some("create")];
        allowed
            .iter()
            .flat_map(|request| {
                verbs(request).into_iter().flatten().map(|verb| format!("{verb} {}", request.resource()))
            })
            .collect()
    }

    /// A command that is over quickly need not have watched at all.
    fn until_watching(&self) {
        let watches = || self.granted.iter().filter(|permission| permission.starts_with("watch"));
        let _ = testkit::eventually("it watches", || {
            watches().all(|permission| self.used().contains(permission)).then_some(())
        });
    }

    /// Only what the manual calls optional may have been refused.
    #[track_caller]
    fn assert_is_exact(&self) {
        assert_eq!(self.used(), self.granted);
        let is_optional = |resource: String| ["namespaces", "events", "pods/log"].contains(&&*resource);
        let refused = self.proxy.requests(|request| request.code == Some(403) && !is_optional(request.resource()));
        assert_eq!(refused.iter().map(|request| &*request.path).collect::<Vec<_>>(), [""; 0]);
    }

    /// Runs it until the pods are held at this stage and all is watched, and then to its end.
    fn run_past(&self, words: &str, said: &str, stage: testkit::Stage) {
        let mut run = self.run(words);
        run.says(said);
        self.until_watching();
        self.bench.release(stage);
        run.exits(0);
    }
}

const UNREADY: &str = "container app is not ready";

#[test]
fn helm() {
    let trial = Trial::of(&["wait", "helm"]);
    helm_deploys(&trial.bench, &[&deployment(template("v1").held_at(Start)), &service("web")]);
    trial.run_past("wait --helm shop", UNREADY, Start);
    trial.assert_is_exact();
}

#[test]
fn status() {
    let trial = Trial::of(&["status"]);
    trial.deploy(template("v1"));
    trial.run("status -f app.yaml").exits(0);
    trial.assert_is_exact();
}

#[test]
fn wait_and_rollout_status() {
    let trial = Trial::of(&["wait"]);
    [deployment(template("v1").held_at(Start)), service("web")]
        .iter()
        .for_each(|manifest| trial.bench.create(manifest));
    trial.run_past("wait deployment/web service/web", UNREADY, Start);
    trial.run("rollout status deployment/web").exits(0);
    trial.assert_is_exact();
}

#[test]
fn the_init_container() {
    let role = project::object("examples/in-cluster/rbac.yaml", "Role");
    let trial = Trial::with(role["rules"].as_array().unwrap());
    for object in [deployment(template("v1").held_at(Start)), service("web")] {
        trial.bench.create(&object.with("metadata/name", "shop"));
    }
    trial.run_past("wait deployment/shop service/shop", UNREADY, Start);
    trial.assert_is_exact();
}

#[test]
fn apply() {
    let trial = Trial::of(&["apply"]);
    trial.bench.manifest(&[&deployment(template("v1").held_at(Start)), &service("web")]);
    trial.run_past("apply -f app.yaml", UNREADY, Start);
    trial.bench.kubectl("apply -f app.yaml");
    trial.run("apply -f app.yaml").exits(0);
    trial.assert_is_exact();
}

#[test]
fn diff() {
    let trial = Trial::of(&["diff"]);
    trial.deploy(template("v1"));
    trial.bench.manifest(&[&deployment(template("v2")).with("spec/replicas", 2), &service("web")]);
    assert!(trial.run("diff -f app.yaml").exits(1).stdout.contains("1 pod is replaced"));
    assert_eq!(trial.used(), trial.granted);
}

#[test]
fn release() {
    let trial = Trial::of(&["apply", "release"]);
    let web = deployment(template("v1").held_at(Start));
    trial.bench.manifest(&[&web, &service("web")]);
    trial.run_past("apply -f app.yaml --release shop", UNREADY, Start);
    trial.bench.manifest(&[&web]);
    for words in ["apply -f app.yaml --release shop", "rollback shop", "delete --release shop"] {
        trial.run(words).exits(0);
    }
    assert!(trial.bench.list("v1", "Secret").is_empty());
    trial.assert_is_exact();
}

#[test]
fn history() {
    let trial = Trial::of(&["history", "status"]);
    let mut deploy =
        trial.bench.apply_with("--release shop", &[&deployment(template("v1").held_at(Start)), &service("web")]);
    deploy.says(UNREADY);
    assert!(trial.bench.run(&format!("history {}", trial.flags)).exits(0).stdout.contains("in-progress"));
    trial.bench.release(Start);
    deploy.exits(0);
    trial.run("status --release shop").exits(0);
    trial.assert_is_exact();
}

#[test]
fn delete() {
    let trial = Trial::of(&["delete"]);
    trial.deploy(template("v1").held_at(Stop));
    trial.run_past("delete -f app.yaml", "pod", Stop);
    trial.assert_is_exact();
}

#[test]
fn scale() {
    let trial = Trial::of(&["scale"]);
    trial.bench.apply(&[&deployment(template("v1").held_at(Start)).with("spec/replicas", 0)]).exits(0);
    trial.run_past("scale deployment/web --current-replicas 0 --replicas 1", UNREADY, Start);
    trial.assert_is_exact();
}

#[test]
fn swap() {
    let trial = Trial::of(&["swap"]);
    let next = deployment(template("v2").held_at(Start).with("metadata/labels/app", "next"));
    let next =
        next.with("metadata/name", "next").with("spec/selector/matchLabels/app", "next").with("spec/replicas", 0);
    trial.bench.apply(&[&deployment(template("v1")), &next]).exits(0);
    // The watch then shows that it is empty before the swap has the reply to its own write.
    trial.proxy.next(|request| request.is("patch") && request.path.contains("/web/scale"), [Fault::LostReply]);
    trial.run_past("swap deployment/web deployment/next --strategy rolling", UNREADY, Start);
    trial.assert_is_exact();
}

#[test]
fn run() {
    let trial = Trial::of(&["run", "status", "wait"]);
    trial.bench.manifest(&[&deployment(template("v1").held_at(Start)), &service("web")]);
    trial.bench.kubectl("create -f app.yaml");
    trial.bench.file("plan.yaml", plan("shop", json!([{"name": "web", "wait": "app.yaml"}])));
    trial.run_past("run plan.yaml", UNREADY, Start);
    trial.assert_is_exact();
}

#[test]
fn argo_cd() {
    let trial = Trial::of(&["argo-cd", "wait"]);
    [deployment(template("v1").held_at(Start)), service("web")].iter().for_each(|member| trial.bench.create(member));
    let shop = Application::create(&trial.bench, "shop", OLD, &[&deployment(template("v1")), &service("web")]);
    shop.create_project(json!([]));
    let mut run = trial.run(&format!("wait application/shop --commit {NEW} --refresh"));
    shop.answer_refresh();
    shop.compare(NEW, "OutOfSync");
    run.says("has not started a sync");
    shop.compare(NEW, "Synced");
    run.says(UNREADY);
    trial.until_watching();
    trial.bench.release(Start);
    run.exits(0);
    trial.assert_is_exact();
}

#[test]
fn flux() {
    let trial = Trial::of(&["flux", "wait"]);
    [deployment(template("v1").held_at(Start)), service("web")].iter().for_each(|member| trial.bench.create(member));
    Kustomization::create(&trial.bench, "shop", NEW, &[&deployment(template("v1")), &service("web")]);
    trial.run_past(&format!("wait kustomization/shop --commit {NEW} --refresh"), UNREADY, Start);
    trial.assert_is_exact();
}

#[test]
fn port_forward() {
    let mut trial = Trial::of(&["port-forward"]);
    trial.deploy(template("v1"));
    let through_the_proxy = trial.bench.forward(&format!("service/web :8080 {}", trial.flags));
    trial.until_watching();
    drop(through_the_proxy);
    // The proxy carries no tunnel.
    trial.granted.retain(|permission| !permission.ends_with("pods/portforward"));
    trial.assert_is_exact();
    trial.bench.log_in_with(json!({"token": trial.token}));
    let (_tunnel, address) = trial.bench.forward("service/web :8080");
    assert_eq!(ask(address, "ping"), "v1:8080 ping");
}

#[test]
fn diagnosis() {
    let trial = Trial::of(&["wait", "diagnosis"]);
    [deployment(crashing("no licence")), service("web")].iter().for_each(|manifest| trial.bench.create(manifest));
    let mut run = trial.run("wait deployment/web service/web -v --no-fail-fast");
    run.says("no licence");
    until("it has used every permission", || trial.used() == trial.granted);
    trial.assert_is_exact();
}
