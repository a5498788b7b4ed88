//! What a release does not delete, and names at each run until the user decides.

use serde_json::{Value, json};

use super::*;
use crate::support::manifests::{custom, workload};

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
