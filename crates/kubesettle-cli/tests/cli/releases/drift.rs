//! An object that is as the last run has left it gets no write, and any other is repaired.

use serde_json::{Value, json};

use super::*;
use crate::faults::start_proxy;
use crate::support::manifests::{custom, deployment, service};
use crate::support::until;

/// The names of the objects that a deploy has written. Sorted.
fn patched_by(bench: &Bench<'_>, objects: &[&Value]) -> Vec<String> {
    let (proxy, through) = start_proxy();
    deploy(bench, &through, objects).exits(0);
    patched_names(&proxy)
}

fn patched_names(proxy: &testkit::Proxy) -> Vec<String> {
    let mut names = sorted(member_writes(proxy).iter().map(|write| write.trim_start_matches("patch ")));
    names.dedup();
    names
}

#[test]
fn only_the_object_whose_manifest_has_changed_is_written() {
    let bench = Bench::new();
    let requests = json!({"cpu": 0.01, "memory": "1024Ki"});
    let web =
        deployment(template("v1").with("spec/containers/0/resources/requests", requests)).with("spec/replicas", 1);
    let (notes, note) = custom(&bench.group());
    let note = note.annotated("kubesettle/skip-wait", "true");
    let others = [web, service("web"), secret("login", "c0rrect-h0rse"), notes, note.clone()];
    let patched = |version| patched_by(&bench, &others.iter().chain([&settings(version)]).collect::<Vec<_>>());
    assert_eq!(patched("1").len(), 5);
    bench.report(&note, json!({"phase": "Ready"}));
    assert_eq!(patched("1"), [""; 0]);
    assert_eq!(patched("2"), ["settings"]);
}

#[test]
fn each_kind_of_drift_is_repaired() {
    let bench = Bench::new();
    let [edited, emptied, deleted, unmarked, untouched] =
        ["edited", "emptied", "deleted", "unmarked", "untouched"].map(|name| config(name, json!({"a": "1"})));
    let login = secret("login", "c0rrect-h0rse");
    let web = deployment(template("v1")).with("spec/replicas", 0);
    let objects = [&edited, &emptied, &deleted, &unmarked, &untouched, &login, &web];
    let contents = || {
        objects
            .map(|object| bench.live(object))
            .map(|live| json!([live["data"], live["spec"]["replicas"], live["metadata"]["annotations"][MARK]]))
    };
    deploy(&bench, "", &objects).exits(0);
    let expected = contents();

    let edit = |object: &Value, patch: Value| {
        bench.api.patch(&format!("{}?fieldManager=kubectl-edit", bench.path(object)), &patch).unwrap();
    };
    edit(&edited, json!({"data": {"a": "2"}}));
    edit(&emptied, json!({"data": null}));
    edit(&unmarked, json!({"metadata": {"annotations": null}}));
    edit(&login, json!({"stringData": {"password": "by-hand"}}));
    bench.delete(&deleted);
    bench.kubectl("scale deployment/web --replicas 1");
    assert_eq!(patched_by(&bench, &objects), ["deleted", "edited", "emptied", "login", "unmarked", "web"]);
    assert_eq!(contents(), expected);
    assert_eq!(patched_by(&bench, &objects), [""; 0]);
}

#[test]
fn what_changes_while_a_hook_runs_is_repaired_too() {
    let bench = Bench::new();
    let hook = passing_pod("migrate").held_at(Run).annotated(HELM_HOOK, "pre-upgrade");
    let objects = [&settings("1"), &empty_config("deleted"), &hook];
    deploy(&bench, "", &objects).exits(0);
    let mut run = deploy(&bench, "", &objects);
    until("the hook runs", || bench.exists(&hook));
    bench.kubectl(r#"patch configmap/settings -p {"data":{"version":"migrating"}}"#);
    bench.delete(objects[1]);
    bench.release(Run);
    run.exits(0);
    assert_eq!(live_version(&bench), "1");
    assert_eq!(config_maps(&bench), ["deleted", "settings"]);
}

/// With this many objects of a kind, the list that is read before the lock can serve the check and the streams.
#[test]
fn drift_is_repaired_among_many_objects_and_a_fresh_list_confirms_the_result() {
    let bench = Bench::new();
    let configs: Vec<_> = (0..12).map(|number| config(&format!("c{number}"), json!({"a": "1"}))).collect();
    // With only one kind, an event of its watch could confirm the result in place of a list.
    let login = secret("login", "c0rrect-h0rse");
    let objects: Vec<_> = configs.iter().chain([&login]).collect();
    deploy(&bench, "", &objects).exits(0);
    bench.kubectl(r#"patch configmap/c3 -p {"data":{"a":"2"}}"#);
    bench.delete(&configs[7]);

    let (proxy, through) = start_proxy();
    deploy(&bench, &through, &objects).exits(0);
    assert!(configs.iter().all(|config| bench.live(config)["data"] == config["data"]));
    assert_eq!(patched_names(&proxy), ["c3", "c7"]);
    let requests = proxy.requests(|request| request.is("patch configmaps") || request.is("list configmaps"));
    assert!(requests.last().unwrap().is("list configmaps"));
}
