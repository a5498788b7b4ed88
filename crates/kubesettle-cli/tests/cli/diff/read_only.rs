//! A user who may only read gets a comparison on the client.

use serde_json::{Value, json};

use super::{CHANGE, NO_CHANGE, secret, web, with_container};
use crate::releases::{assert_has, deploy, empty_config, settings};
use crate::support::Bench;
use crate::support::manifests::{Edit, object, service, template, workload};

/// Objects with values that the server spells differently, and lists in which it fills in defaults.
fn usual_objects() -> Vec<Value> {
    let env = json!([
        {"name": "EMPTY", "value": ""},
        {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        {"name": "CPU", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}},
    ]);
    let web = with_container(
        with_container(web("v1", 0), "env", env),
        "resources",
        json!({"limits": {"cpu": 0.5, "memory": "1024Mi"}}),
    );
    let token = json!([{"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}]);
    let web = web.with("spec/template/spec/volumes", token).with("spec/template/spec/hostNetwork", false);
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1024Mi"}}});
    let database = workload("StatefulSet", template("v1")).with("spec/replicas", 0);
    let policy = json!({"spec": {"podSelector": {}, "ingress": [{"ports": [{"port": 80}]}]}});
    let binding = json!({"roleRef": {"kind": "Role", "name": "a"}, "subjects": [{"kind": "User", "name": "a"}]});
    vec![
        web.with("metadata/annotations", json!({})),
        database.with("spec/volumeClaimTemplates", json!([{"metadata": {"name": "data"}, "spec": claim}])),
        service("web").annotated("kubesettle/skip-wait", "true"),
        secret("login", json!({"password": "tr0ub4dor"})),
        object("networking.k8s.io/v1", "NetworkPolicy", "web", policy),
        object("rbac.authorization.k8s.io/v1", "RoleBinding", "web", binding),
    ]
}

#[test]
fn it_finds_the_same_changes_and_the_same_digest_as_a_user_who_may_write() {
    let bench = Bench::new();
    let reader = bench.reader_of(&["*"]);
    let mut objects = usual_objects();
    bench.apply(&Vec::from_iter(&objects)).exits(0);
    let printed = bench.diff(&reader, &Vec::from_iter(&objects)).exits(NO_CHANGE);
    assert_has(&printed.stderr, "and 3 more: not checked by the server, as this user may only read");

    objects[0] =
        with_container(objects[0].take(), "env", json!([{"name": "A", "value": "1"}])).with("spec/replicas", 1);
    objects[3]["stringData"]["password"] = json!("c0rrect-h0rse");
    objects[4]["spec"]["ingress"][0] = json!({});
    objects.push(empty_config("new"));
    let objects = Vec::from_iter(&objects);
    let [ours, theirs] = ["", &reader].map(|flags| bench.json_diff(flags, &objects, CHANGE));
    assert_eq!(theirs.changes(), ["update web", "update login", "update web", "create new"]);
    for object in &objects {
        assert_eq!(ours.fields(object), theirs.fields(object));
    }
    assert_has(
        &theirs.lines("unchecked").join("\n"),
        "the admission of new pods was not checked, as this user may not create pods",
    );
    bench.apply_with(&format!("--expect {}", theirs.digest()), &objects).exits(0);
}

#[test]
fn a_selector_that_is_emptied_is_a_change() {
    let bench = Bench::new();
    let reader = bench.reader_of(&["*"]);
    let policy =
        |selector| object("networking.k8s.io/v1", "NetworkPolicy", "web", json!({"spec": {"podSelector": selector}}));
    let objects = |labels: Value| {
        [policy(json!({"matchLabels": labels})), web("v1", 0).with("spec/template/spec/nodeSelector", labels)]
    };
    bench.apply(&objects(json!({"a": "b"})).each_ref()).exits(0);
    let [_, web] = objects(json!({}));
    for flags in ["", &reader] {
        assert_eq!(bench.json_diff(flags, &[&policy(json!({})), &web], CHANGE).changes(), ["update web"; 2]);
    }
}

#[test]
fn a_change_that_depends_on_what_cannot_be_read_is_not_certain() {
    let bench = Bench::new();
    let reader = bench.reader_of(&["deployments"]);
    bench.create(&settings("1"));
    let reading = with_container(web("v1", 0), "envFrom", json!([{"configMapRef": {"name": "settings"}}]));
    bench.apply_with("--restart-on-change", &[&reading]).exits(0);
    for (flags, object, unread) in [
        ("--restart-on-change", reading.clone(), "restart-on-change cannot read configmap/settings"),
        ("", reading.with("spec/replicas", 2), "this user may not list the autoscalers"),
    ] {
        let diff = bench.json_diff(&format!("{reader} {flags}"), &[&object], CHANGE);
        assert_has(&diff.lines("unchecked").join("\n"), &format!("the changes are not certain, as {unread}"));
        assert_eq!(diff.0["digest"], Value::Null);
    }
}

#[test]
fn what_cannot_be_read_is_never_taken_for_unchanged() {
    let bench = Bench::new();
    let reader = bench.reader_of(&["configmaps"]);
    let login = secret("login", json!({"a": "1"}));
    deploy(&bench, "", &[&settings("1"), &login]).exits(0);

    let diff = bench.json_diff(&format!("{reader} --release shop"), &[&settings("2"), &login], CHANGE);
    assert_eq!(diff.changes(), ["update settings", "unknown login"]);
    let diff = bench.json_diff(&format!("{reader} --release shop"), &[&settings("1")], CHANGE);
    assert_has(&diff.lines("unchecked").join("\n"), "what would be pruned is not known");
    assert_eq!((&diff.0["incomplete"], &diff.0["digest"]), (&json!(true), &Value::Null));
}
