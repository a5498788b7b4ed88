//! A release that Helm has, and `--take-over helm`.

use serde_json::{Value, json};

use super::{GENERATED, deploy, fact, helm, helm_deploys, helm_history, helm_record, hook, password, run, write_chart};
use crate::releases::{assert_has, claim, config_maps, empty_config, failing_pod, live_version, revisions, settings};
use crate::support::manifests::{Edit, deployment, template};
use crate::support::{Bench, until};

fn pod_uids(bench: &Bench<'_>) -> Vec<Value> {
    bench.list("v1", "Pod").iter().map(|pod| pod["metadata"]["uid"].clone()).collect()
}

#[test]
fn helms_release_is_refused_and_then_adopted_with_its_pods_its_values_and_its_revision() {
    let bench = Bench::new();
    let (web, seed) = (deployment(template("v1")), hook(empty_config("seed"), "pre-install"));
    let marked = empty_config("marked").annotated("helm.sh/resource-policy", "keep");
    write_chart(&bench, GENERATED, &[&web, &seed, &empty_config("dropped"), &claim("data"), &marked]);
    helm(&bench, "install shop chart --set size=3").exits(0);
    helm(&bench, "upgrade shop chart --set size=4").exits(0);
    bench.delete(&seed);
    until("the pod is ready", || bench.pods() == ["v1"]);
    let before = (password(&bench), pod_uids(&bench));

    write_chart(&bench, GENERATED, &[&web, &seed]);
    deploy(&bench, "").exits(1).error_has("--take-over helm");
    run(&bench, "diff --release shop --chart chart").exits(5).error_has("--take-over helm");
    bench.apply_with("--release shop", &[&web]).exits(1).error_has("--take-over helm");
    assert_has(&run(&bench, "diff --release shop --chart chart --take-over helm").exits(1).stdout, "dropped is pruned");
    assert_eq!(bench.list("v1", "Secret").len(), 3, "only the password and Helm's two records");

    let printed = deploy(&bench, "--take-over helm").exits(0);
    assert_has(&printed.stdout, "persistentvolumeclaim/data kept");
    assert_has(&printed.stderr, "`helm uninstall` would delete");
    assert_eq!(config_maps(&bench), ["facts", "marked"]);
    assert_eq!([fact(&bench, "release"), fact(&bench, "size")], ["3 upgrade", "4"]);
    assert_eq!(revisions(&bench), ["2 settled", "3 settled"]);

    deploy(&bench, "").exits(0);
    assert_eq!(fact(&bench, "size"), "4", "Helm's values stay until others are given");
    deploy(&bench, "--set other=1").exits(0);
    assert_eq!(fact(&bench, "size"), "none");

    bench.run("rollback shop --to 2").exits(0);
    assert_eq!([fact(&bench, "release"), fact(&bench, "size")], ["2 upgrade", "4"]);
    assert_eq!(config_maps(&bench), ["dropped", "facts", "marked"]);
    assert_eq!((password(&bench), pod_uids(&bench)), before);
    assert_eq!(helm_history(&bench), ["superseded", "deployed"]);
}

#[test]
fn a_take_over_that_fails_goes_back_to_helms_revision_and_the_next_deploy_finishes_it() {
    let bench = Bench::new();
    helm_deploys(&bench, &[&settings("1"), &empty_config("dropped")]);
    write_chart(&bench, "", &[&settings("2"), &failing_pod("broken", "")]);
    deploy(&bench, "--take-over helm --atomic").exits(1).error_has("rolled back to revision 1");
    assert_eq!(revisions(&bench), ["1 settled", "2 failed", "3 settled to 1"]);
    assert_eq!((live_version(&bench), config_maps(&bench).len()), ("1".to_owned(), 2));

    let other = Bench::new();
    helm_deploys(&other, &[&settings("1"), &empty_config("dropped")]);
    write_chart(&other, "", &[&settings("2"), &hook(failing_pod("broken", ""), "pre-upgrade")]);
    deploy(&other, "--take-over helm").exits(1);
    write_chart(&other, "", &[&settings("2")]);
    deploy(&other, "").exits(0);
    assert_eq!((live_version(&other), config_maps(&other)), ("2".to_owned(), vec!["settings".to_owned()]));
}

#[test]
fn what_a_failed_upgrade_has_left_is_pruned_and_what_is_no_longer_helms_is_not() {
    let bench = Bench::new();
    let replaced = empty_config("replaced");
    helm_deploys(&bench, &[&settings("1"), &replaced]);
    let failing = hook(failing_pod("broken", ""), "post-upgrade");
    write_chart(&bench, "", &[&settings("2"), &replaced, &empty_config("left"), &failing]);
    helm(&bench, "upgrade shop chart").exits(1);
    bench.delete(&replaced);
    bench.create(&replaced);

    write_chart(&bench, "", &[&settings("3")]);
    deploy(&bench, "--take-over helm").exits(0);
    assert_eq!(config_maps(&bench), ["replaced", "settings"]);
    bench.run("rollback shop").exits(0);
    assert_eq!(live_version(&bench), "1");
}

#[test]
fn helms_revision_can_be_rolled_back_to_although_the_server_has_dropped_some_of_its_fields() {
    let bench = Bench::new();
    let web = |image| deployment(template(image)).with("spec/replicas", 0);
    let misplaced = web("v1")
        .with("spec/template/spec/readOnlyRootFilesystem", true)
        .with("spec/template/spec/containers/0/port", 1);
    write_chart(&bench, "", &[&misplaced]);
    let is_helm_3 = helm(&bench, "version --short").exits(0).stdout.starts_with("v3");
    helm(
        &bench,
        if is_helm_3 {
            "install shop chart"
        } else {
            "install shop chart --server-side=false --disable-openapi-validation"
        },
    )
    .exits(0);
    write_chart(&bench, "", &[&web("v2")]);
    deploy(&bench, "--take-over helm").exits(0);
    bench.run("rollback shop").exits(0);
    assert_eq!(bench.live(&misplaced)["spec"]["template"]["spec"]["containers"][0]["image"], "v1");
}

#[test]
fn a_release_that_is_pending_is_not_taken_over_and_one_that_is_uninstalled_is_none() {
    let bench = Bench::new();
    helm_deploys(&bench, &[&settings("1")]);
    bench.patch(&helm_record(1), json!({"metadata": {"labels": {"status": "pending-install"}}}));
    deploy(&bench, "--take-over helm").exits(1).error_has("kubectl delete secret/sh.helm.release.v1.shop.v1");
    helm(&bench, "uninstall shop --keep-history").exits(0);
    deploy(&bench, "").exits(0);
    assert_eq!(revisions(&bench), ["1 settled"]);
}

#[test]
fn after_the_way_back_helm_changes_and_drops_fields_and_our_next_deploy_is_refused() {
    let bench = Bench::new();
    helm_deploys(&bench, &[&settings("1")]);
    let with_extra = settings("2").with("data/extra", "x");
    write_chart(&bench, "", &[&with_extra, &empty_config("added")]);
    deploy(&bench, "--take-over helm").exits(0);

    deploy(&bench, "--field-manager helm --take-over kubesettle").exits(0);
    helm(&bench, "upgrade shop chart --take-ownership").exits(0);
    helm_deploys(&bench, &[&settings("3")]);
    assert_eq!(bench.live(&with_extra)["data"], json!({"version": "3"}));
    assert_eq!(config_maps(&bench), ["settings"]);

    for words in ["apply --release shop --chart chart", "rollback shop", "delete --release shop"] {
        run(&bench, words).exits(1).error_has("at revision 3");
    }
    deploy(&bench, "--take-over helm").exits(0);
    assert_eq!(revisions(&bench).len(), 5);
}
