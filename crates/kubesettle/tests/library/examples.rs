//! Runs the code of each example.

#![expect(dead_code, reason = "their main functions only read arguments")]

#[path = "../../examples/apply.rs"]
mod apply;
#[path = "../../examples/cancel.rs"]
mod cancel;
#[path = "../../examples/own_rule.rs"]
mod own_rule;
#[path = "../../examples/own_write.rs"]
mod own_write;
#[path = "../../../kubesettle-core/examples/reconcile.rs"]
mod reconcile;
#[path = "../../examples/updates.rs"]
mod updates;

use kubesettle::{Change, Error};
use serde_json::json;
use testkit::{Stage, eventually};

use self::reconcile::Next;
use crate::support::{Fixture, LOCAL, web};

#[test]
fn a_deploy_and_a_change_of_image_each_end_with_their_own_pods() {
    let fixture = Fixture::new();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, web("v1", &[]).to_string()).unwrap();
    let report = fixture.runtime.block_on(apply::deploy(fixture.client(), file.path().to_str().unwrap())).unwrap();
    assert_eq!((report.objects[0].change, fixture.images()), (Some(Change::Created), vec![json!("v1")]));

    fixture.runtime.block_on(own_write::set_image(fixture.client(), "web", "v2")).unwrap();
    assert_eq!(fixture.images(), ["v2"]);
}

#[test]
fn updates_come_while_the_wait_goes_on() {
    let fixture = Fixture::new();
    fixture.api.create(&fixture.path("apps/v1", "deployments"), &web("v1", &[Stage::Start])).unwrap();
    let (sender, lines) = std::sync::mpsc::channel();
    let wait = fixture.runtime.spawn(updates::follow(fixture.client(), "app=web", move |line| drop(sender.send(line))));
    assert!(lines.iter().any(|line| line.contains("container web is not ready")));
    fixture.release(Stage::Start);
    fixture.runtime.block_on(wait).unwrap().unwrap();
    assert!(lines.iter().last().unwrap().starts_with("deployment.apps/web is ready"));
}

#[test]
fn a_rule_and_a_condition_in_rust_decide() {
    let fixture = Fixture::new();
    let backup = fixture.backup(json!({"copied": 100}));
    let report = fixture.runtime.block_on(own_rule::await_backup(fixture.client(), "nightly")).unwrap();
    assert_eq!(report.objects[0].message, "all is copied");
    fixture.set_status(&backup, json!({"copied": -1}));
    let error = fixture.runtime.block_on(own_rule::await_backup(fixture.client(), "nightly")).unwrap_err();
    assert!(
        matches!(error, Error::Failed(_)) && error.to_string().ends_with("is failed: the copy was given up"),
        "{error}"
    );

    let settings = json!({"metadata": {"name": "db"}, "data": {"address": "db:5432"}});
    fixture.api.create(&fixture.path("v1", "configmaps"), &settings).unwrap();
    let report = fixture.runtime.block_on(own_rule::await_address(fixture.client(), "db")).unwrap();
    assert_eq!(report.objects[0].message, "it has an address");
}

#[test]
fn a_dropped_wait_leaves_no_watch_and_no_task() {
    let fixture = Fixture::new();
    let proxy = LOCAL.start_proxy().unwrap();
    fixture.api.create(&fixture.path("apps/v1", "deployments"), &web("v1", &[Stage::Start])).unwrap();
    let mut config = fixture.config();
    config.cluster_url = proxy.server().parse().unwrap();
    let client = fixture.runtime.block_on(async { kube::Client::try_from(config) }).unwrap();
    let (shut_down, shutdown) = tokio::sync::oneshot::channel::<()>();
    let wait = fixture.runtime.spawn(cancel::wait_unless(client.clone(), "deployment/web", shutdown));
    eventually("it watches", || (proxy.open_watches() >= 3).then_some(())).unwrap();

    drop(shut_down);
    assert_eq!(fixture.runtime.block_on(wait).unwrap().unwrap(), None);
    eventually("the watches have ended", || (proxy.open_watches() == 0).then_some(())).unwrap();
    // The client has tasks of its own, for its idle connections.
    drop(client);
    eventually("no task is left", || (fixture.runtime.metrics().num_alive_tasks() == 0).then_some(())).unwrap();
}

#[test]
fn a_reconcile_loop_goes_on_only_once_the_old_pod_has_gone() {
    let fixture = Fixture::new();
    let path = fixture.path("apps/v1", "deployments/web");
    let next = |deployment| {
        reconcile::reconcile(&deployment, &fixture.list("apps/v1", "replicasets"), &fixture.list("v1", "pods")).unwrap()
    };
    fixture.deploy(&web("v1", &[Stage::Stop]));
    assert_eq!(next(fixture.api.get(&path).unwrap()), Next::Proceed);

    let reply = fixture.api.patch(&path, &web("v2", &[])).unwrap();
    assert!(matches!(next(reply), Next::Requeue(..)));
    let is_draining =
        |next| matches!(next, Next::Requeue(why, _) if why.contains("old pod") && why.contains("still running"));
    eventually("only the old pod is awaited", || is_draining(next(fixture.api.get(&path).unwrap())).then_some(()))
        .unwrap();
    fixture.release(Stage::Stop);
    eventually("it goes on", || (next(fixture.api.get(&path).unwrap()) == Next::Proceed).then_some(())).unwrap();
    assert_eq!(fixture.images(), ["v2"]);
}
