//! Waits for what the caller has written.

use kubesettle::{Error, Operation, RecordOptions, Recording, WaitOptions, WarningName, Written};
use serde_json::{Value, json};
use testkit::Stage;

use crate::support::{Bench, web};

fn wait_for(bench: &Bench, reply: &Value) -> Operation {
    bench.cluster().wait(Written::new(reply).unwrap(), &WaitOptions::default())
}

#[track_caller]
fn fails(bench: &Bench, wait: Operation, cause: &str) {
    let error = bench.finish(wait).unwrap_err();
    assert!(matches!(error, Error::Failed(_)) && error.to_string().contains(cause), "{error}");
}

#[test]
fn the_status_from_before_the_write_does_not_count() {
    let bench = Bench::new();
    bench.deploy(&web("v1", &[]));
    let reply = bench.api.patch(&bench.path("apps/v1", "deployments/web"), &web("v2", &[Stage::Start])).unwrap();
    assert_eq!(reply["status"]["readyReplicas"], 1);
    let mut wait = wait_for(&bench, &reply);
    bench.hears(&mut wait, "container web is not ready");
    bench.release(Stage::Start);
    bench.finish(wait).unwrap();
    assert_eq!(bench.images(), ["v2"]);
}

#[test]
fn what_befell_the_object_before_the_wait_began_is_found() {
    let bench = Bench::new();
    let path = bench.path("apps/v1", "deployments/web");
    bench.deploy(&web("v1", &[]));
    let reply = bench.api.patch(&path, &web("v2", &[])).unwrap();
    bench.api.patch(&path, &web("v3", &[])).unwrap();
    fails(&bench, wait_for(&bench, &reply), "someone else changed spec.template.spec.containers[web].image");

    let reply = bench.api.get(&path).unwrap();
    bench.api.delete(&path).unwrap();
    bench.api.create(&bench.path("apps/v1", "deployments"), &web("v3", &[])).unwrap();
    fails(&bench, wait_for(&bench, &reply), "it was deleted");
}

#[test]
fn a_change_of_replicas_is_followed_and_a_recording_replays() {
    let (bench, file) = (Bench::new(), tempfile::NamedTempFile::new().unwrap());
    let reply = bench.api.create(&bench.path("apps/v1", "deployments"), &web("v1", &[])).unwrap();
    let path = bench.path("apps/v1", "deployments/web");
    bench.api.patch(&path, &json!({"spec": {"replicas": 2}})).unwrap();
    let mut options = WaitOptions::default();
    options.record = Some(RecordOptions::new(file.path()));
    let live_and_replayed = || {
        let result = bench.finish(bench.cluster().wait(Written::new(&reply).unwrap(), &options));
        let live = result.unwrap_or_else(|error| error.report().unwrap().clone());
        let replayed = Recording::read(&file).unwrap().replay(|_, _| {});
        assert_eq!(live.to_json()["objects"], replayed.to_json()["objects"]);
        live.objects[0].settled
    };
    assert!(live_and_replayed());
    assert_eq!(bench.images(), ["v1", "v1"]);
    bench.api.patch(&path, &web("v2", &[])).unwrap();
    assert!(!live_and_replayed());
}

#[test]
fn a_status_that_names_no_generation_must_move_or_passes_in_doubt() {
    let bench = Bench::new();
    let ready = |note| json!({"conditions": [{"type": "Ready", "status": "True", "message": note}]});
    let path = bench.backup(ready("of the first spec"));
    let reply = bench.api.patch(&path, &json!({"spec": {"size": 2}})).unwrap();
    let warnings = |wait| Vec::from_iter(bench.finish(wait).unwrap().objects[0].warnings.iter().map(|it| it.name));
    assert_eq!(warnings(wait_for(&bench, &reply)), [WarningName::Undated]);
    bench.report(&path, ready("of the second spec"));
    assert_eq!(warnings(wait_for(&bench, &reply)), []);
}

#[test]
fn only_a_pause_that_the_object_was_created_with_passes() {
    let (bench, mut paused) = (Bench::new(), web("v1", &[]));
    paused["spec"]["paused"] = true.into();
    let reply = bench.api.create(&bench.path("apps/v1", "deployments"), &paused).unwrap();
    assert_eq!(bench.finish(wait_for(&bench, &reply)).unwrap().objects[0].warnings[0].name, WarningName::Suspended);
    let reply = bench.api.patch(&bench.path("apps/v1", "deployments/web"), &web("v2", &[])).unwrap();
    bench.hears(&mut wait_for(&bench, &reply), "waiting for it to be resumed");
}

#[test]
fn a_write_to_an_object_that_is_being_deleted_has_failed() {
    let bench = Bench::new();
    let (held, path) = (json!({"metadata": {"name": "a", "finalizers": ["a.b/c"]}}), bench.path("v1", "configmaps/a"));
    bench.api.create(&bench.path("v1", "configmaps"), &held).unwrap();
    bench.api.delete(&path).unwrap();
    let reply = bench.api.patch(&path, &json!({"data": {"a": "b"}})).unwrap();
    fails(&bench, wait_for(&bench, &reply), "being deleted");
    let deletion = bench.cluster().delete(Written::new(&reply).unwrap(), &Default::default());
    assert!(matches!(bench.finish(deletion), Err(Error::Input(_))));
}

#[test]
fn what_was_sent_is_no_reply() {
    assert!(Written::new(&web("v1", &[])).unwrap_err().message.starts_with("the object has no metadata.uid"));
}
