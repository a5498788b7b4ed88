//! `delete` destroys nothing by implication, and lets a controller outlive what needs it.

use serde_json::{Value, json};

use crate::support::manifests::{Edit, config, custom, deployment, finalized, object, plan, template};
use crate::support::{Bench, Invocation, cluster_with_idle_namespace_controller, until};

fn own_namespace(bench: &Bench<'_>) -> Value {
    object("v1", "Namespace", &bench.namespace, json!({}))
}

fn is_going(bench: &Bench<'_>, object: &Value) -> bool {
    bench.live(object)["metadata"]["deletionTimestamp"].is_string()
}

#[test]
fn a_definition_with_instances_that_are_not_listed_is_refused_before_anything_is_deleted() {
    let bench = Bench::new();
    let settings = config("settings", json!({}));
    let (notes, ours) = custom(&bench.group());
    bench.apply(&[&notes, &ours, &settings]).exits(0);
    let owner = json!({"apiVersion": ours["apiVersion"], "kind": "Note", "name": "one", "uid": bench.live(&ours)["metadata"]["uid"]});
    bench.create(&ours.clone().with("metadata/name", "child").with("metadata/ownerReferences", json!([owner])));
    bench.create(&ours.clone().with("metadata/name", "theirs"));

    bench.file("plan.yaml", plan("shop", json!([{"name": "all", "delete": "app.yaml"}])));
    let lost = format!("1 object that this command does not list: note/theirs in {}; --with-contents", bench.namespace);
    for words in ["delete -f app.yaml --record run.jsonl", "delete -f app.yaml --dry-run", "run plan.yaml"] {
        bench.run(words).exits(1).error_has(&lost);
    }
    Invocation::start(&mut bench.kubesettle("replay run.jsonl")).exits(1).error_has(&lost);
    assert!(bench.exists(&ours) && bench.exists(&settings));

    bench.file("plan.yaml", plan("shop", json!([{"name": "all", "delete": "app.yaml", "withContents": true}])));
    bench.run("run plan.yaml").exits(0);
    assert!(!bench.exists(&notes));
}

#[test]
fn a_namespace_or_a_named_definition_is_refused_if_it_holds_something_that_is_marked() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    let ledger =
        config("ledger", json!({})).with("metadata/labels", json!({"kustomize.toolkit.fluxcd.io/prune": "disabled"}));
    bench.apply(&[&notes, &note.annotated("helm.sh/resource-policy", "keep"), &ledger]).exits(0);
    bench.run(&format!("delete crd/notes.{}", bench.group())).exits(1).error_has("1 object to be kept: note/one");
    let delete = format!("delete namespace/{}", bench.namespace);
    bench
        .run(&delete)
        .exits(1)
        .error_has("2 objects to be kept: configmap/ledger")
        .error_has("(helm.sh/resource-policy: keep)");
    assert!(!is_going(&bench, &own_namespace(&bench)));
    bench.run(&format!("{delete} --with-contents --wait=false")).exits(0);
    assert!(!bench.exists(&own_namespace(&bench)) || is_going(&bench, &own_namespace(&bench)));
}

#[test]
fn contents_that_cannot_be_read_are_a_doubt_that_strict_refuses() {
    let mut bench = Bench::new();
    bench.log_in_with(json!({"token": bench.token(&["namespaces"])}));
    let delete = format!("delete namespace/{} --dry-run=server", bench.namespace);
    assert!(bench.run(&delete).exits(0).stderr.contains("could be checked for a keep marker"));
    bench.run(&format!("{delete} --strict")).exits(1).error_has("cannot be listed");
}

#[test]
fn pulumis_annotation_orphans_the_pods() {
    let bench = Bench::new();
    bench.apply(&[&deployment(template("v1")).annotated("pulumi.com/deletionPropagationPolicy", "Orphan")]).exits(0);
    bench.run("delete deployment/web").exits(0);
    assert_eq!(bench.pods(), ["v1"]);
}

#[test]
fn what_needs_a_controller_goes_before_the_workloads() {
    let cluster = cluster_with_idle_namespace_controller();
    for case in ["a finalizer", "a claim", "a definition", "another namespace", "the controller's namespace"] {
        let bench = Bench::on(cluster.api(), cluster.kubeconfig());
        let other = Bench::on(cluster.api(), cluster.kubeconfig());
        let operator = deployment(template("v1"));
        let (notes, note) = custom(&bench.group());
        let settings = config("held", json!({}));
        let pvc = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        let pvc = object("v1", "PersistentVolumeClaim", "held", json!({"spec": pvc}));
        let (listed, held, home) = match case {
            "a finalizer" => (finalized(settings.clone()), settings, &bench),
            "a claim" => (finalized(pvc.clone()).annotated("kubesettle/skip-wait", "create"), pvc, &bench),
            "a definition" => (notes.annotated("kubesettle/wave", "-1"), note, &bench),
            "another namespace" => (own_namespace(&other), settings, &other),
            _ => (own_namespace(&bench), settings, &bench),
        };
        bench.apply(&[&listed, &operator]).exits(0);
        if !home.exists(&held) {
            home.create(&finalized(held.clone()));
        }
        let mut run = bench.run("delete -f app.yaml --with-contents");
        run.says("example.com/backup");
        until("it is being deleted", || is_going(home, &held));
        assert_eq!(bench.pods(), ["v1"], "{case}");
        home.remove_finalizers(&held);
        run.exits(0);
    }
}
