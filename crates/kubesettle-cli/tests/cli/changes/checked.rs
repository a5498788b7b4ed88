//! A refusal that can be foreseen comes before the first write.

use serde_json::{Value, json};
use testkit::Stage::Run;

use super::idle;
use crate::faults::start_proxy;
use crate::support::manifests::{Edit, config, job, object, plan, pod, service, template};
use crate::support::{Bench, Invocation, until};

/// A Service and a Deployment that share this label.
fn app(label: &str) -> [Value; 2] {
    let labels = json!({"app": label});
    let web = idle(template("v1").with("metadata/labels", labels.clone()));
    [service("web").with("spec/selector", labels.clone()), web.with("spec/selector/matchLabels", labels)]
}

fn settings(value: &str) -> Value {
    config("settings", json!({"a": value}))
}

#[test]
fn all_refusals_are_reported_together_and_nothing_is_written() {
    let bench = Bench::new();
    let [front, web] = app("one");
    let frozen = config("frozen", json!({"a": "1"})).with("immutable", true);
    bench.apply(&[&front, &web, &frozen]).exits(0);
    let [new_front, new_web] = app("two");
    let hook = job(template("v1")).annotated("helm.sh/hook", "pre-install,pre-upgrade");
    let late = frozen.with("data/a", "2").annotated("kubesettle/wave", "5");
    let printed = bench.apply_with("--record run.jsonl", &[&new_front, &new_web, &late, &hook]).exits(1);
    let replayed = Invocation::start(&mut bench.kubesettle("replay run.jsonl")).exits(1);
    for printed in [printed, replayed] {
        printed
            .error_has(
                "deployment.apps/web (app.yaml:4): the write would be refused: spec.selector: field is immutable",
            )
            .error_has("configmap/frozen (app.yaml:6): the write would be refused: data: ")
            .error_has("service/web (app.yaml:2): it was not written, as another write would be refused");
    }
    assert_eq!(bench.live(&front)["spec"]["selector"], json!({"app": "one"}));
    assert!(!bench.exists(&hook));

    bench.file("plan.yaml", plan("shop", json!([{"name": "all", "apply": "app.yaml"}])));
    bench.run("run plan.yaml").exits(1).error_has("the write would be refused");
    assert_eq!(bench.live(&front)["spec"]["selector"], json!({"app": "one"}));
}

#[test]
fn a_policy_a_conflict_and_a_lack_of_permissions_are_foreseen() {
    let mut bench = Bench::new();
    let web = idle(template("v1"));
    bench.apply(&[&settings("1"), &web]).exits(0);
    let changed = [&settings("2"), &idle(template("v2"))];
    bench.patch_as("operator", &web, json!({"spec": {"template": template("theirs")}}));
    bench.apply(&changed).exits(1).error_has("\"operator\" owns");
    bench.admit_only("false", &web, "it must be signed");
    bench.apply_with("--force-conflicts", &changed).exits(1).error_has("it must be signed");
    bench.log_in_with(json!({"token": bench.token(&["configmaps"])}));
    bench.apply(&changed).exits(1).error_has("cannot patch resource \"deployments\"");
    assert_eq!(bench.live(&settings(""))["data"]["a"], "1");
}

#[test]
fn a_hook_whose_successor_would_be_refused_is_not_deleted() {
    let bench = Bench::new();
    let hook = job(template("v1").scripted(Run.release())).annotated("argocd.argoproj.io/hook", "PostSync");
    bench.apply(&[&settings("1"), &hook]).exits(0);
    let uid = bench.live(&hook)["metadata"]["uid"].clone();
    bench.apply(&[&settings("2"), &hook.clone().with("spec/backoffLimit", -1)]).exits(1).error_has("spec.backoffLimit");
    assert_eq!((&bench.live(&hook)["metadata"]["uid"], &bench.live(&settings(""))["data"]["a"]), (&uid, &json!("1")));
}

#[test]
fn what_an_earlier_write_makes_possible_is_not_refused() {
    let bench = Bench::new();
    let namespace = |level: &str| {
        let labels = json!({"pod-security.kubernetes.io/enforce": level});
        object("v1", "Namespace", &bench.namespace, json!({"metadata": {"labels": labels}}))
    };
    let plain = pod("plain", template("v1"));
    bench.apply(&[&namespace("restricted"), &settings("1")]).exits(0);
    bench.until_refused(&plain, "violates PodSecurity");
    bench.apply(&[&namespace("restricted"), &settings("2"), &plain]).exits(1).error_has("would be refused");
    bench.apply(&[&namespace("baseline"), &settings("2"), &plain]).exits(0);

    let own = pod("own", template("v1").with("spec/serviceAccountName", "app"));
    bench.apply(&[&settings("3"), &own]).exits(1).error_has("would be refused");
    bench.apply(&[&settings("3"), &own, &object("v1", "ServiceAccount", "app", json!({}))]).exits(0);
}

#[test]
fn an_immutable_field_is_left_to_a_hook_that_may_delete_the_object() {
    let bench = Bench::new();
    let [_, web] = app("one");
    bench.apply(&[&web]).exits(0);
    let rules = json!([{"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["delete"]}]);
    let [role, hook] = [
        object("rbac.authorization.k8s.io/v1", "Role", "hook", json!({"rules": rules})),
        job(template("v1").held_at(Run)),
    ]
    .map(|manifest| manifest.annotated("argocd.argoproj.io/hook", "PreSync"));
    let mut run = bench.apply(&[&role, &hook, &app("two")[1]]);
    until("the hook has a pod", || !bench.pods().is_empty());
    bench.delete(&web);
    bench.release(Run);
    run.exits(0);
}

#[test]
fn only_a_change_to_what_exists_pays_for_dry_runs() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    let mut all: Vec<_> = (0..12).map(|number| config(&format!("c{number}"), json!({"a": "1"}))).collect();
    let mut seen = 0;
    let mut dry_runs = |all: &[Value]| {
        bench.apply_with(&through, &Vec::from_iter(all)).exits(0);
        let before =
            std::mem::replace(&mut seen, proxy.requests(|request| request.parameter("dryRun").is_some()).len());
        seen - before
    };
    // One of each shape is always checked against the schema.
    assert_eq!([dry_runs(&all), dry_runs(&all)], [1, 1]);
    all[7]["data"]["a"] = "2".into();
    assert_eq!(dry_runs(&all), 1 + 12);
    assert_eq!(proxy.requests(|request| request.is("get configmaps")).len(), 0);
}

#[test]
fn an_earlier_write_that_has_no_bearing_on_a_refusal_does_not_let_it_through() {
    let bench = Bench::new();
    let other = Bench::new();
    let exposed = |name: &str| service(name).with("spec/type", "NodePort");
    other.create(&exposed("theirs"));
    let taken = other.live(&exposed("theirs"))["spec"]["ports"][0]["nodePort"].clone();
    let rules = json!([{"apiGroups": [""], "resources": ["*"], "verbs": ["*"]}]);
    let role = object("rbac.authorization.k8s.io/v1", "Role", "hook", json!({"rules": rules}));
    let [role, hook] =
        [role, job(template("v1"))].map(|manifest| manifest.annotated("argocd.argoproj.io/hook", "PreSync"));
    let fresh = format!("{}-new", bench.namespace);
    let invalid = idle(template("v1").with("spec/containers/0/name", "BAD")).with("metadata/namespace", &*fresh);
    let account = object("v1", "ServiceAccount", "unrelated", json!({}));
    let [front, web] = app("one");
    bench.apply(&[&front, &web]).exits(0);
    for (others, cause) in [
        (vec![role, hook, app("two")[1].clone()], "field is immutable"),
        (vec![exposed("ours").with("spec/ports/0/nodePort", taken)], "already allocated"),
        (vec![account, pod("own", template("v1").with("spec/serviceAccountName", "absent"))], "not found"),
        (vec![object("v1", "Namespace", &fresh, json!({})), invalid], "Invalid value: \"BAD\""),
    ] {
        let place = |object: Value| match object["metadata"]["namespace"] {
            Value::Null => object.with("metadata/namespace", &*bench.namespace),
            _ => object,
        };
        let all: Vec<_> = [app("two")[0].clone()].into_iter().chain(others).map(place).collect();
        bench.manifest(&Vec::from_iter(&all));
        Invocation::start(&mut bench.kubesettle("apply -f app.yaml")).exits(1).error_has(cause);
        assert_eq!(bench.live(&front)["spec"]["selector"], json!({"app": "one"}), "{cause}");
    }
}
