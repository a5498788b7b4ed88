//! A release deletes what has left its manifests, and nothing else.

use rustix::process::Signal;
use serde_json::{Value, json};
use testkit::Fault;
use testkit::Stage::{Start, Stop};

use super::*;
use crate::faults::start_proxy;
use crate::support::manifests::{custom, definition, deployment, finalized, service};
use crate::support::until;

#[test]
fn a_workload_that_has_left_the_manifests_is_waited_for_until_its_pods_have_gone() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1"), &deployment(template("v1").held_at(Stop))]).exits(0);
    let mut run = deploy(&bench, "", &[&settings("1")]);
    run.says("prune started").says("1 pod");
    assert_eq!(members(&bench), ["settings", "web"]);
    bench.release(Stop);
    run.exits(0).results(&[
        "configmap/settings unchanged, ready",
        "deployment.apps/web pruned, absent",
        "release shop, revision 2: apply settled, prune settled",
    ]);
    assert_eq!(bench.pods(), [""; 0]);
    assert_eq!(members(&bench), ["settings"]);
}

#[test]
fn a_copy_of_the_releases_annotation_is_no_reason_to_delete() {
    let bench = Bench::new();
    let [parent, replaced] = ["parent", "replaced"].map(empty_config);
    deploy(&bench, "", &[&settings("1"), &parent, &replaced]).exits(0);
    let annotations = bench.live(&parent)["metadata"]["annotations"].take();
    assert_eq!(annotations[MARK], format!("{}/shop", bench.namespace));
    bench.delete(&replaced);
    for copy in [empty_config("child"), replaced] {
        bench.create(&copy.with("metadata/annotations", annotations.clone()));
    }

    let printed = deploy(&bench, "", &[&settings("1")]).exits(0);
    assert_has(&printed.stderr, "someone else has made the object that has this name");
    assert_eq!(config_maps(&bench), ["child", "replaced", "settings"]);
    assert_eq!(members(&bench), ["settings"]);
}

#[test]
fn an_object_that_is_replaced_just_before_its_deletion_stays() {
    let bench = Bench::new();
    let old = empty_config("old");
    deploy(&bench, "", &[&settings("1"), &old]).exits(0);
    let annotations = bench.live(&old)["metadata"]["annotations"].take();
    let (proxy, through) = start_proxy();
    proxy.always(|request| request.is("delete configmaps"), Fault::Status(503));
    let mut run = deploy(&bench, &through, &[&settings("1")]);
    run.says("currently unable to handle the request");
    bench.delete(&old);
    bench.create(&old.clone().with("metadata/annotations", annotations));
    proxy.heal();
    run.exits(0);
    assert!(bench.exists(&old));
    assert_eq!(members(&bench), ["settings"]);
}

#[test]
fn an_object_moves_to_another_release_only_when_asked_and_the_first_then_leaves_it() {
    let bench = Bench::new();
    let shared = empty_config("shared");
    deploy(&bench, "", &[&settings("1"), &shared]).exits(0);
    let refusal = format!("it belongs to release {}/shop; --take-ownership", bench.namespace);
    bench.apply_with("--release blog", &[&empty_config("posts"), &shared]).exits(1).error_has(&refusal);
    assert_eq!(config_maps(&bench), ["settings", "shared"]);
    bench.apply_with("--release blog --take-ownership", &[&shared]).exits(0);

    let printed = deploy(&bench, "", &[&settings("1")]).exits(0);
    assert_has(&printed.stderr, &format!("it now belongs to release {}/blog", bench.namespace));
    assert!(bench.exists(&shared));
    assert_eq!(members(&bench), ["settings"]);

    bench.run("rollback shop").exits(1).error_has("it belongs to release");
    bench.run("rollback shop --take-ownership").exits(0);
    assert_eq!(members(&bench), ["settings", "shared"]);
}

/// Events are the one kind that the API server has in two groups.
#[test]
fn an_object_that_moves_to_another_api_version_or_group_stays() {
    let bench = Bench::new();
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"spec": {"scaleTargetRef": target, "maxReplicas": 5}});
    let autoscaler = |version| object(version, "HorizontalPodAutoscaler", "web", spec.clone());
    let event = json!({
        "eventTime": "2001-01-01T00:00:00.000000Z", "action": "Test", "reason": "Test", "type": "Normal",
        "reportingInstance": "one",
    });
    let subject = json!({"kind": "Pod", "namespace": bench.namespace, "name": "web"});
    let old_event = object("v1", "Event", "note", event.clone())
        .with("involvedObject", subject.clone())
        .with("reportingComponent", "example.com/test");
    let new_event = object("events.k8s.io/v1", "Event", "note", event)
        .with("regarding", subject)
        .with("reportingController", "example.com/test");

    let old = [&autoscaler("autoscaling/v1"), &old_event];
    let new = [&autoscaler("autoscaling/v2"), &new_event];
    deploy(&bench, "--for create", &old).exits(0);
    let uids = old.map(|object| uid(&bench, object));
    deploy(&bench, "--for create", &new).exits(0);
    assert_eq!(new.map(|object| uid(&bench, object)), uids);
    assert_eq!(members(&bench), ["note", "web"]);
}

#[test]
fn a_kind_of_the_same_name_in_another_group_is_another_object() {
    let bench = Bench::new();
    let [(old_kind, old), (new_kind, new)] = ["old", "new"].map(|age| custom(&format!("{age}.{}", bench.group())));
    bench.apply(&[&old_kind, &new_kind]).exits(0);
    deploy(&bench, "--for create", &[&old]).exits(0);
    deploy(&bench, "--for create", &[&new]).exits(0);
    assert_eq!([bench.exists(&old), bench.exists(&new)], [false, true]);
}

#[test]
fn old_configuration_goes_only_after_the_rollout_and_not_while_a_pod_uses_it() {
    let bench = Bench::new();
    let using =
        |name: &str| template("v1").with("spec/containers/0/envFrom", json!([{"configMapRef": {"name": name}}]));
    deploy(&bench, "", &[&empty_config("env-1"), &empty_config("tools"), &deployment(using("env-1"))]).exits(0);
    let debug = pod("debug", using("tools").with("metadata/labels/app", "debug"));
    bench.create(&debug);

    let second = [&empty_config("env-2"), &deployment(using("env-2").held_at(Start))];
    let mut run = deploy(&bench, "", &second);
    run.says("container app is not ready");
    assert_eq!(config_maps(&bench), ["env-1", "env-2", "tools"]);
    bench.release(Start);
    assert_has(&run.exits(0).stderr, "pod debug uses it");
    assert_eq!(config_maps(&bench), ["env-2", "tools"]);

    bench.run("delete pod/debug").exits(0);
    deploy(&bench, "", &second).exits(0);
    assert_eq!(config_maps(&bench), ["env-2"]);
}

#[test]
fn the_last_object_of_a_kind_and_of_a_namespace_is_pruned() {
    let (bench, other) = (Bench::new(), Bench::new());
    let account = object("v1", "ServiceAccount", "robot", json!({}));
    let elsewhere = empty_config("elsewhere").with("metadata/namespace", other.namespace.clone());
    let class = object("scheduling.k8s.io/v1", "PriorityClass", &bench.namespace, json!({"value": 1}));
    deploy(&bench, "", &[&settings("1"), &account, &elsewhere, &class]).exits(0);
    let existing = || [bench.exists(&account), other.exists(&elsewhere), bench.exists(&class)];
    assert_eq!(existing(), [true; 3]);
    deploy(&bench, "", &[&settings("1")]).exits(0);
    assert_eq!(existing(), [false; 3]);
}

#[test]
fn a_failed_or_killed_run_prunes_nothing_and_what_it_made_is_pruned_later() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1"), &empty_config("first")]).exits(0);
    deploy(&bench, "", &[&empty_config("failed"), &failing_pod("check", "no")]).exits(1);
    let held = pod("held", template("v1").held_at(Start));
    let mut run = deploy(&bench, "", &[&empty_config("killed"), &held]);
    run.says("container app is not ready");
    kill(&bench, run);
    assert_eq!(config_maps(&bench), ["failed", "first", "killed", "settings"]);
    assert_eq!(revisions(&bench), ["1 settled", "2 failed", "3 interrupted"]);

    deploy(&bench, "", &[&settings("4")]).exits(0);
    assert_eq!(config_maps(&bench), ["settings"]);
    assert_eq!(bench.list("v1", "Pod"), [Value::Null; 0]);
    assert_eq!(revisions(&bench), ["1 settled", "2 failed", "3 interrupted", "4 settled"]);
}

#[test]
fn an_object_that_does_not_go_stays_in_the_record_and_causes_no_rollback() {
    let bench = Bench::new();
    let [refused, stuck] = [empty_config("refused"), finalized(empty_config("stuck"))];
    deploy(&bench, "", &[&settings("1"), &refused]).exits(0);
    let (proxy, through) = start_proxy();
    proxy.always(|request| request.method == "DELETE" && request.path.contains("/refused"), Fault::Status(403));
    deploy(&bench, &format!("--atomic {through}"), &[&settings("2"), &stuck]).exits(1).error_has("configmap/refused");
    assert_eq!(revisions(&bench), ["1 settled", "2 unpruned"]);
    assert_eq!(members(&bench), ["refused", "settings", "stuck"]);

    let mut run = deploy(&bench, "", &[&settings("3")]);
    run.says("example.com/backup").signal(Signal::INT).exits(130);
    assert!(members(&bench).contains(&"stuck".to_owned()));
    bench.remove_finalizers(&stuck);
    deploy(&bench, "", &[&settings("3")]).exits(0);
    assert_eq!([config_maps(&bench), members(&bench)], [["settings"]; 2]);
}

#[test]
fn a_version_or_kind_that_is_no_longer_served_blocks_nothing_but_failed_discovery_forgets_nothing() {
    let bench = Bench::new();
    let group = bench.group();
    let (notes, note) = custom(&group);
    let alpha = notes["spec"]["versions"][0].clone().with("name", "v1alpha1").with("storage", false);
    let both_versions = notes.clone().with("spec/versions", json!([alpha, notes["spec"]["versions"][0]]));
    let alpha_note = note.clone().with("apiVersion", format!("{group}/v1alpha1"));
    let (memos, memo) = (definition(&group, "Memo"), object(&format!("{group}/v1"), "Memo", "two", json!({})));
    bench.apply(&[&both_versions, &memos]).exits(0);
    deploy(&bench, "--for create", &[&settings("1"), &alpha_note, &memo]).exits(0);
    bench.apply(&[&notes]).exits(0);
    bench.run(&format!("delete crd/memos.{group}")).exits(0);
    until("discovery has neither", || {
        let has_memos = bench.api.get(&format!("/apis/{group}/v1")).unwrap().to_string().contains("memos");
        !has_memos && bench.api.get(&format!("/apis/{group}/v1alpha1")).is_err()
    });

    let (proxy, through) = start_proxy();
    proxy.always(|request| request.resource().is_empty() && request.path.starts_with("/apis"), Fault::Status(403));
    deploy(&bench, &through, &[&settings("2")]).exits(1).error_has("it cannot be read");
    assert_eq!(members(&bench), ["one", "settings", "two"]);

    deploy(&bench, "", &[&settings("2")]).exits(0);
    assert!(!bench.exists(&note));
    assert_eq!(members(&bench), ["settings"]);
}

#[test]
fn prune_first_frees_a_node_port_for_a_renamed_service() {
    let bench = Bench::new();
    let exposed = |name: &str| service(name).with("spec/type", "NodePort").annotated("kubesettle/skip-wait", "true");
    deploy(&bench, "", &[&exposed("old")]).exits(0);
    let port_of = |name: &str| bench.live(&service(name))["spec"]["ports"][0]["nodePort"].take();
    let port = port_of("old");
    let renamed = exposed("new").with("spec/ports/0/nodePort", port.clone());
    deploy(&bench, "", &[&renamed]).exits(1).error_has("already allocated");
    assert!(bench.exists(&service("old")));
    deploy(&bench, "--prune-first", &[&renamed]).exits(0);
    assert_eq!(port_of("new"), port);
    assert_eq!(members(&bench), ["new"]);
}

#[test]
fn no_prune_names_what_it_leaves_for_a_later_run() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1"), &empty_config("old")]).exits(0);
    for flag in ["--no-prune", "--prune=false"] {
        assert_has(&deploy(&bench, flag, &[&settings("1")]).exits(0).stderr, "this run does not prune");
        assert_eq!(config_maps(&bench), ["old", "settings"]);
    }
    deploy(&bench, "--prune", &[&settings("1")]).exits(0);
    assert_eq!(config_maps(&bench), ["settings"]);
}
