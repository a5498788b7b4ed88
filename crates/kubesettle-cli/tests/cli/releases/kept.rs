//! What a release does not delete, and names at each run until the user decides.

use serde_json::{Value, json};

use super::*;
use crate::support::manifests::{custom, definition, deployment, workload};

/// The name of each object with the warning `kept` in a report, and the reason.
fn kept_in(report: &str) -> Vec<(String, String)> {
    let kept = |object: &Value| {
        let warning = object["warnings"].as_array().unwrap().iter().find(|warning| warning["name"] == "kept")?;
        Some((object["name"].as_str().unwrap().to_owned(), warning["message"].as_str().unwrap().to_owned()))
    };
    parse(report)["objects"].as_array().unwrap().iter().filter_map(kept).collect()
}

#[test]
fn data_and_marked_objects_are_kept_and_named_at_each_run() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    let namespace = object("v1", "Namespace", &format!("{}-more", bench.namespace), json!({}));
    let database = workload("StatefulSet", template("v1"))
        .with("spec/replicas", 0)
        .with("spec/persistentVolumeClaimRetentionPolicy/whenDeleted", "Delete")
        .with("spec/volumeClaimTemplates", json!([{"metadata": {"name": "data"}, "spec": claim("")["spec"]}]));
    let argo_options = "argocd.argoproj.io/sync-options";
    let not_pruned = empty_config("argo-prune").annotated(argo_options, "Prune=false");
    let cases = [
        (claim("data"), "deleting a PersistentVolumeClaim can delete data"),
        (namespace.clone(), "deleting a Namespace can delete data"),
        (notes, "deleting a CustomResourceDefinition can delete data"),
        (database, "its PersistentVolumeClaims would be deleted with it"),
        (note.clone().annotated("kubesettle/skip-wait", "true"), "would delete persistentvolumeclaim/owned"),
        (empty_config("helm").annotated("helm.sh/resource-policy", "keep"), "helm.sh/resource-policy: keep"),
        (empty_config("flux").annotated("kustomize.toolkit.fluxcd.io/prune", "disabled"), "prune: disabled"),
        (empty_config("argo-delete").annotated(argo_options, "Delete=false"), "Delete=false"),
        (not_pruned.clone(), "Prune=false"),
    ];
    deploy(&bench, "", &cases.iter().map(|(object, _)| object).collect::<Vec<_>>()).exits(0);
    let owner = json!({"apiVersion": note["apiVersion"], "kind": "Note", "name": "one", "uid": uid(&bench, &note)});
    bench.create(&claim("owned").with("metadata/ownerReferences", json!([owner])));

    for version in ["2", "3"] {
        let kept = kept_in(&deploy(&bench, "-o json", &[&settings(version)]).exits(0).stdout);
        assert_eq!(kept.len(), cases.len(), "{kept:?}");
        for (object, reason) in &cases {
            assert!(kept.iter().any(|kept| kept.0 == name(object) && kept.1.contains(reason)), "{reason}: {kept:?}");
            assert!(is_intact(&bench, object), "{reason}");
        }
    }
    deploy(&bench, "--strict=kept", &[&settings("3")]).exits(1).error_has("persistentvolumeclaim/data");

    // The two ways out that the warning offers.
    bench.delete(&empty_config("helm"));
    bench.patch(&claim("data"), json!({"metadata": {"annotations": {MARK: null}}}));
    deploy(&bench, "", &[&settings("3")]).exits(0);
    assert!(is_intact(&bench, &claim("data")));
    assert!(!members(&bench).iter().any(|name| name == "helm" || name == "data"));

    // Argo CD's Prune=false says nothing about the deletion of the whole.
    let kept = kept_in(&bench.run("delete --release shop -o json").exits(0).stdout);
    assert_eq!(kept.len(), cases.len() - 3, "{kept:?}");
    assert_eq!(config_maps(&bench), ["argo-delete", "flux"]);
    assert!(is_intact(&bench, &namespace));
    bench.delete(&namespace);
}

#[test]
fn a_marker_that_was_added_by_hand_keeps_the_object() {
    let bench = Bench::new();
    let old = empty_config("old");
    deploy(&bench, "", &[&settings("1"), &old]).exits(0);
    bench.kubectl("annotate configmap/old helm.sh/resource-policy=keep");
    let printed = deploy(&bench, "", &[&settings("1")]).exits(0);
    assert_has(&printed.stdout, "configmap/old kept\n");
    assert_has(&printed.stderr, "configmap/old: it is marked helm.sh/resource-policy: keep");
    bench.kubectl("annotate configmap/old helm.sh/resource-policy-");
    deploy(&bench, "", &[&settings("1")]).exits(0);
    assert!(!bench.exists(&old));
}

fn owned_by(bench: &Bench<'_>, owner: &Value) -> Value {
    json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name(owner), "uid": uid(bench, owner)}])
}

#[test]
fn a_custom_resource_is_kept_if_it_is_a_backup_or_data_would_go_with_it() {
    let bench = Bench::new();
    let group = bench.group();
    let instance = |kind: &str, name: &str| {
        object(&format!("{group}/v1"), kind, name, json!({})).annotated("kubesettle/skip-wait", "true")
    };
    let tenants = definition(&group, "Tenant").with("spec/scope", "Cluster");
    let definitions = [&definition(&group, "Backup"), &definition(&group, "Database"), &tenants];
    let backup = instance("Backup", "nightly").annotated(HELM_HOOK, "pre-install");
    let backup = backup.annotated("helm.sh/hook-delete-policy", "hook-succeeded");
    let (database, tenant, plain) =
        (instance("Database", "main"), instance("Tenant", "team"), instance("Database", "plain"));
    bench.apply(&definitions).exits(0);
    deploy(&bench, "", &[&settings("1"), &backup, &database, &tenant, &plain]).exits(0);

    let servers = workload("StatefulSet", template("v1")).with("spec/replicas", 0);
    bench.create(&servers.clone().with("metadata/ownerReferences", owned_by(&bench, &database)));
    bench.create(&claim("data").with("metadata/ownerReferences", owned_by(&bench, &servers)));
    let tenant_uid = bench.api.get(&format!("/apis/{group}/v1/tenants/team")).unwrap()["metadata"]["uid"].take();
    let owner = json!([{"apiVersion": tenant["apiVersion"], "kind": "Tenant", "name": "team", "uid": tenant_uid}]);
    let namespace = object("v1", "Namespace", &format!("{}-team", bench.namespace), json!({}));
    bench.create(&namespace.clone().with("metadata/ownerReferences", owner));

    let kept = kept_in(&deploy(&bench, "-o json", &[&settings("2")]).exits(0).stdout);
    let reasons = ["deleting a Backup can", "would delete persistentvolumeclaim/data", "would delete namespace/"];
    assert_eq!(kept.iter().map(|(name, _)| &**name).collect::<Vec<_>>(), ["nightly", "main", "team"]);
    kept.iter().zip(reasons).for_each(|((_, message), reason)| assert_has(message, reason));
    assert!(is_intact(&bench, &backup) && is_intact(&bench, &namespace) && !bench.exists(&plain));
    bench.delete(&namespace);
}

#[test]
fn the_owner_of_a_member_that_stays_is_kept() {
    let bench = Bench::new();
    let marked = empty_config("marked").annotated("helm.sh/resource-policy", "keep");
    let [first, second, third] = ["first", "second", "third"].map(empty_config);
    deploy(&bench, "", &[&settings("1"), &marked, &first, &second, &third]).exits(0);
    for (owned, owner) in [(&marked, &first), (&first, &second), (&settings("1"), &third)] {
        bench.patch(owned, json!({"metadata": {"ownerReferences": owned_by(&bench, owner)}}));
    }
    let printed = deploy(&bench, "", &[&settings("1")]).exits(0);
    assert_has(&printed.stderr, "configmap/second: deleting it would delete configmap/first, which stays");
    assert_eq!(config_maps(&bench), ["first", "marked", "second", "settings", "third"]);
}

#[test]
fn configuration_that_only_the_old_pods_use_does_not_fail_a_strict_prune_that_comes_first() {
    let bench = Bench::new();
    let web = |config: &str| {
        let template = template("v1").with("spec/containers/0/envFrom", json!([{"configMapRef": {"name": config}}]));
        deployment(template).with("spec/replicas", 1)
    };
    deploy(&bench, "", &[&empty_config("old"), &web("old")]).exits(0);
    deploy(&bench, "--prune-first --strict=kept", &[&empty_config("new"), &web("new")]).exits(0);
    assert_eq!(config_maps(&bench), ["new"]);
}

#[test]
fn a_plain_apply_says_that_a_member_leaves_its_release() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    assert!(!deploy(&bench, "", &[&settings("2")]).exits(0).stderr.contains("has left"));

    let notice = format!("configmap/settings: it has left release {}/shop", bench.namespace);
    assert_has(&bench.apply(&[&settings("2")]).exits(0).stderr, &notice);
    assert!(!bench.apply(&[&settings("3")]).exits(0).stderr.contains("has left"));
    deploy(&bench, "", &[&settings("3")]).exits(0);
    bench.run("delete --release shop").exits(0);
    assert!(!bench.exists(&settings("3")));
}
