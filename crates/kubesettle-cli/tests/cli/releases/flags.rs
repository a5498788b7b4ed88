//! The namespace of a release, dry runs, and the input that is refused.

use serde_json::json;

use super::*;
use crate::faults::start_proxy;

#[test]
fn input_that_may_be_partial_or_is_invalid_is_refused_with_nothing_written() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1").with("metadata/labels/app", "web"), &empty_config("other")]).exits(0);
    bench.file("empty.yaml", "# nothing was rendered\n---\n");
    bench.file("list.yaml", json!({"apiVersion": "v1", "kind": "List", "items": []}));
    bench.file("unknown.yaml", object("absent.example.com/v1", "Thing", "one", json!({})));
    bench.file("hook.yaml", empty_config("hook").annotated(HELM_HOOK, "pre-upgrade"));
    let (proxy, through) = start_proxy();
    let too_long = format!("apply -f app.yaml --release {}", "a".repeat(64));
    for (words, error) in [
        ("apply -f empty.yaml --release shop", "no objects"),
        ("apply -f list.yaml --release shop", "no objects"),
        ("apply -f app.yaml --release shop -l app=web", "no selector"),
        ("apply -f app.yaml -f unknown.yaml --release shop", "Thing"),
        ("apply -f app.yaml --release Shop", "cannot be the name of a release"),
        ("apply -f app.yaml --release=", "cannot be the name of a release"),
        (&too_long, "cannot be the name of a release"),
        ("rollback a/b", "cannot be the name of a release"),
        ("history a..b", "cannot be the name of a release"),
        ("delete --release shop-", "cannot be the name of a release"),
        ("apply -f app.yaml --atomic", "needs --release NAME"),
        ("apply -f app.yaml --prune", "needs --release NAME"),
        ("apply -f app.yaml --release shop --prune-first --no-prune", "contradict"),
        ("delete --release shop --wait=false", "must wait"),
        ("delete --release shop --with-contents", "never deletes a namespace"),
        ("delete --release shop -l app=web", "--release"),
        ("wait --release shop --for delete", "use delete"),
    ] {
        bench.run(&format!("{words} {through}")).exits(2).error_has(error);
        assert_eq!(writes(&proxy), [""; 0], "{words}");
    }
    bench.run(&format!("apply -f hook.yaml --release shop {through}")).exits(1).error_has("only hooks");
    assert_eq!(member_writes(&proxy), [""; 0]);
    assert_eq!(revisions(&bench), ["1 settled"]);
}

#[test]
fn one_refused_write_stops_all_the_others_and_adds_no_revision() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1"), &empty_config("old")]).exits(0);
    let invalid = config("invalid", json!({"no spaces": "x"}));
    deploy(&bench, "--atomic --prune-first", &[&settings("2"), &invalid]).exits(1).error_has("configmap/invalid");
    assert_eq!(live_version(&bench), "1");
    assert_eq!([config_maps(&bench), members(&bench)], [["old", "settings"]; 2]);
    assert_eq!(revisions(&bench), ["1 settled"]);
}

#[test]
fn a_dry_run_says_what_would_go_and_writes_nothing() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    let dry_run = format!("--dry-run=server {through}");
    let hook = empty_config("hook").annotated(HELM_HOOK, "pre-install,pre-upgrade,pre-rollback,pre-delete");
    deploy(&bench, &dry_run, &[&settings("1"), &hook]).exits(0);
    deploy(&bench, "", &[&settings("1"), &hook]).exits(0);
    deploy(&bench, "", &[&settings("2"), &hook, &empty_config("extra")]).exits(0);

    let pruned = "configmap/extra pruned (server dry run)";
    assert_has(&deploy(&bench, &dry_run, &[&settings("3"), &hook]).exits(0).stdout, pruned);
    let stdout = bench.run(&format!("rollback shop {dry_run}")).exits(0).stdout;
    assert!(stdout.contains("configmap/extra is pruned") && !stdout.contains("settled"), "{stdout}");
    for mode in ["server", "client"] {
        let printed = bench.run(&format!("delete --release shop --dry-run={mode} {through}")).exits(0);
        assert_has(&printed.stdout, "\"extra\" deleted");
    }
    // A deletion asks for its dry run in the body, which the proxy does not keep.
    assert!(writes(&proxy).iter().all(|write| write.starts_with("delete ")), "{:?}", writes(&proxy));
    assert_eq!(config_maps(&bench), ["extra", "hook", "settings"]);
    assert_eq!(revisions(&bench), ["1 settled", "2 settled"]);
}

#[test]
fn the_namespace_is_created_only_when_asked_for_and_is_a_default_for_the_objects() {
    let bench = Bench::new();
    let [asked, listed] = ["asked", "listed"].map(|how| format!("{}-{how}", bench.namespace));
    let namespace = |name: &str| object("v1", "Namespace", name, json!({}));
    let run = |words: &str| Invocation::start(&mut bench.kubesettle(&format!("{words} --release shop")));
    let elsewhere = empty_config("elsewhere").with("metadata/namespace", bench.namespace.clone());

    bench.manifest(&[&settings("1"), &elsewhere]);
    run(&format!("apply -f app.yaml -n {asked}")).exits(1).error_has("--create-namespace");
    run(&format!("apply -f app.yaml -n {asked} --create-namespace --dry-run=server")).exits(0);
    assert!(!bench.exists(&namespace(&asked)));
    run(&format!("apply -f app.yaml -n {asked} --create-namespace")).exits(0);
    assert!(bench.api.get(&format!("/api/v1/namespaces/{asked}/configmaps/settings")).is_ok());
    assert_eq!(config_maps(&bench), ["elsewhere"]);
    run(&format!("status -n {asked}")).exits(0);

    bench.manifest(&[&namespace(&listed), &settings("1")]);
    run(&format!("apply -f app.yaml -n {listed}")).exits(0);
    for name in [asked, listed] {
        assert!(bench.api.get(&format!("/api/v1/namespaces/{name}/secrets/{RECORD}")).is_ok());
        bench.delete(&namespace(&name));
    }
}
