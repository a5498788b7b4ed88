//! A wait for a Kustomization, and for the Kustomizations and HelmReleases that it applies.

use serde_json::{Value, json};
use testkit::Stage::Start;

use super::{HELM_RELEASES, Kustomization, NEW, OLD, inventory, ready};
use crate::helm::helm_deploys;
use crate::support::manifests::{Edit, condition, crashing, deployment, object, template};
use crate::support::{Bench, until};

const REFRESH: &str = "reconcile.fluxcd.io/requestedAt";

fn create_helm_release(bench: &Bench<'_>, status: Value) -> Value {
    super::define_kinds();
    let release = object(&format!("{HELM_RELEASES}/v1"), "HelmRelease", "shop", json!({"spec": {"interval": "1h"}}));
    bench.create(&release);
    bench.report(&release, status);
    release
}

#[test]
fn a_commit_goes_from_the_source_through_a_child_and_its_helm_release_to_the_pods() {
    let bench = Bench::new();
    let web = deployment(template("v2").held_at(Start));
    let release = create_helm_release(&bench, ready(json!({"inventory": inventory(&bench, &[&web])})));
    let child = Kustomization::create(&bench, "child", OLD, &[]);
    let root = Kustomization::create(&bench, "root", OLD, &[&child.object]);
    let mut run = bench.run(&format!("wait kustomization/root --commit {NEW} --refresh --record run.jsonl"));
    run.says(&format!("Flux has {}, and not", &OLD[..12]));
    for object in [&root.source, &root.object] {
        until("a refresh is asked for", || bench.live(object)["metadata"]["annotations"][REFRESH].is_string());
    }
    root.fetch(NEW);
    run.says("/root progressing: Flux has seen");
    root.apply(NEW, &[&child.object]);
    run.says(&format!("/child progressing: Flux has seen {}, and has yet to apply it", &NEW[..12]));
    bench.create(&web);
    child.apply(NEW, &[&release]);
    run.says("container app is not ready");
    bench.release(Start);
    let live = run.exits(0).results(&[
        "kustomization.kustomize.toolkit.fluxcd.io/root ready",
        "kustomization.kustomize.toolkit.fluxcd.io/child ready",
        "helmrelease.helm.toolkit.fluxcd.io/shop ready",
        "deployment.apps/web ready",
    ]);
    assert_eq!(bench.run("replay run.jsonl").exits(0).stdout, live.stdout);
}

#[test]
fn a_crash_loop_is_found_while_flux_is_still_checking_health() {
    let bench = Bench::new();
    let web = deployment(crashing("no licence"));
    bench.create(&web);
    let shop = Kustomization::create(&bench, "shop", OLD, &[&web]);
    shop.fetch(NEW);
    let checking = format!("Running health checks for revision main@sha1:{NEW} with a timeout of 10m0s");
    let conditions = [condition("Ready", "Unknown", 1), condition("Reconciling", "True", 1).with("message", checking)];
    bench.report(&shop.object, json!({"lastAttemptedRevision": format!("main@sha1:{NEW}"), "conditions": conditions}));
    bench.run(&format!("wait kustomization/shop --commit {NEW} --patience 1s")).exits(1).error_has("| no licence");
}

#[test]
fn the_members_of_a_helm_release_with_no_inventory_come_from_helms_record() {
    let bench = Bench::new();
    helm_deploys(&bench, &[&deployment(template("v1").held_at(Start))]);
    let history = json!([{"name": "shop", "version": 1, "chartVersion": "1.0.0"}]);
    create_helm_release(&bench, ready(json!({"history": history})));
    bench.run("status helmrelease/shop --commit 2.0.0").exits(3);
    let mut run = bench.run("wait helmrelease/shop --commit 1.0.0 --strict");
    run.says("container app is not ready");
    bench.release(Start);
    run.exits(0);
}
