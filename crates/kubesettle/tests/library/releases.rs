//! A release is deployed, compared, read, rolled back and deleted.

use std::process::{Command, Stdio};

use kubesettle::{
    ApplyOptions, Change, Chart, DiffAction, Error, HelmRelease, HelmStatus, HistoryOptions, Outcome, ReleaseOptions,
    RevisionStatus, RollbackOptions, Stage, Targets,
};
use serde_json::{Value, json};
use testkit::Tools;

use crate::support::{Fixture, LOCAL, manifests};

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})
}

#[test]
fn a_release_prunes_has_a_history_and_goes_back() {
    let fixture = Fixture::new();
    let cluster = fixture.cluster();
    let reading = HistoryOptions::default();
    let history = || fixture.runtime.block_on(cluster.history("shop", &reading));
    let exists = |name: &str| fixture.api.get(&fixture.path("v1", &format!("configmaps/{name}"))).is_ok();
    assert!(matches!(history(), Err(Error::Failed(_))));

    let mut options = ApplyOptions::default();
    options.release = Some(ReleaseOptions::new("shop"));
    fixture.finish(cluster.apply(&manifests(&config_map("first")), &options)).unwrap();
    let diff = fixture.runtime.block_on(cluster.diff(&manifests(&config_map("second")), &options)).unwrap();
    let actions: Vec<_> = diff.objects.iter().map(|object| (&*object.object.name, object.action)).collect();
    assert_eq!(actions, [("second", DiffAction::Create), ("first", DiffAction::Prune)]);
    options.expect = diff.digest;
    assert!(matches!(fixture.finish(cluster.apply(&manifests(&config_map("third")), &options)), Err(Error::Failed(_))));
    let report = fixture.finish(cluster.apply(&manifests(&config_map("second")), &options)).unwrap();
    let changes: Vec<_> = report.objects.iter().map(|object| (&*object.object.name, object.change)).collect();
    assert_eq!(changes, [("second", Some(Change::Created)), ("first", Some(Change::Pruned))]);
    let stages: Vec<_> = report.release.unwrap().stages.iter().map(|stage| stage.stage).collect();
    assert_eq!(stages, [Stage::Apply, Stage::Prune]);

    let rollback = fixture.finish(cluster.rollback("shop", &RollbackOptions::default())).unwrap().release.unwrap();
    assert_eq!((rollback.revision, rollback.rollback_to), (Some(3), Some(1)));
    assert_eq!([exists("first"), exists("second")], [true, false]);

    let release = history().unwrap();
    let revisions: Vec<_> = release.revisions.iter().map(|revision| (revision.status, revision.rollback_to)).collect();
    assert_eq!(revisions, [None, None, Some(1)].map(|to| (RevisionStatus::Settled, to)));
    assert_eq!(fixture.runtime.block_on(cluster.releases(&reading)).unwrap(), [release]);
    let stored = fixture.runtime.block_on(cluster.revision_manifests("shop", Some(2), &reading)).unwrap();
    assert_eq!(stored, [config_map("second")]);

    fixture.finish(cluster.delete(Targets::Release("shop".to_owned()), &Default::default())).unwrap();
    assert!(!exists("first") && history().is_err());
}

#[test]
fn a_chart_needs_a_login_that_helm_can_be_given_and_helm_can_be_run_and_waited_for() {
    let fixture = Fixture::new();
    let cluster = fixture.cluster();
    let chart = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/chart");
    let mut options = ApplyOptions::default();
    options.release = Some(ReleaseOptions::new("shop"));
    let refused = fixture.finish(cluster.apply_chart(&Chart::new(chart), &options));
    assert!(matches!(refused, Err(Error::Input(error)) if error.message.contains("Cluster::new")));

    let mut helm = Command::new(Tools::find().unwrap().path("helm"));
    helm.args(["install", "shop", chart, "-n", &fixture.namespace, "--kubeconfig"]).arg(LOCAL.kubeconfig());
    helm.stdout(Stdio::null());
    let report = fixture.finish(cluster.run_helm("shop", helm, &Default::default())).unwrap();
    assert_eq!((report.objects.len(), report.helm.unwrap().exit_code), (2, Some(0)));
    let report = fixture.finish(cluster.status(HelmRelease::new("shop"), &Default::default())).unwrap();
    assert_eq!((report.outcome, report.helm.unwrap().status), (Outcome::Settled, Some(HelmStatus::Deployed)));
}
