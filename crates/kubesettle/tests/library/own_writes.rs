//! Waits for what the caller has written.

use kubesettle::{Error, Operation, RecordOptions, Recording, WaitOptions, WarningName, Written};
use serde_json::{Value, json};
use testkit::Stage;

use crate::support::{Fixture, web};

fn wait_for(fixture: &Fixture, reply: &Value) -> Operation {
    fixture.cluster().wait(Written::new(reply).unwrap(), &WaitOptions::default())
}

#[track_caller]
fn assert_fails(fixture: &Fixture, wait: Operation, cause: &str) {
    let error = fixture.finish(wait).unwrap_err();
    assert!(matches!(error, Error::Failed(_)) && error.to_string().contains(cause), "{error}");
}

#[test]
fn the_status_from_before_the_write_does_not_count() {
    let fixture = Fixture::new();
    fixture.deploy(&web("v1", &[]));
    let reply = fixture.api.patch(&fixture.path("apps/v1", "deployments/web"), &web("v2", &[Stage::Start])).unwrap();
    assert_eq!(reply["status"]["readyReplicas"], 1);
    let mut wait = wait_for(&fixture, &reply);
    fixture.wait_for_update(&mut wait, "container web is not ready");
    fixture.release(Stage::Start);
    fixture.finish(wait).unwrap();
    assert_eq!(fixture.images(), ["v2"]);
}

#[test]
fn changes_from_before_the_wait_began_are_found() {
    let fixture = Fixture::new();
    let path = fixture.path("apps/v1", "deployments/web");
    fixture.deploy(&web("v1", &[]));
    let reply = fixture.api.patch(&path, &web("v2", &[])).unwrap();
    fixture.api.patch(&path, &web("v3", &[])).unwrap();
    assert_fails(&fixture, wait_for(&fixture, &reply), "someone else changed spec.template.spec.containers[web].image");

    let reply = fixture.api.get(&path).unwrap();
    fixture.api.delete(&path).unwrap();
    fixture.api.create(&fixture.path("apps/v1", "deployments"), &web("v3", &[])).unwrap();
    assert_fails(&fixture, wait_for(&fixture, &reply), "it was deleted");
}

#[test]
fn a_change_of_replicas_is_followed_and_a_recording_replays() {
    let fixture = Fixture::new();
    let file = tempfile::NamedTempFile::new().unwrap();
    let reply = fixture.api.create(&fixture.path("apps/v1", "deployments"), &web("v1", &[])).unwrap();
    let path = fixture.path("apps/v1", "deployments/web");
    fixture.api.patch(&path, &json!({"spec": {"replicas": 2}})).unwrap();
    let mut options = WaitOptions::default();
    options.record = Some(RecordOptions::new(file.path()));
    let live_and_replayed = || {
        let result = fixture.finish(fixture.cluster().wait(Written::new(&reply).unwrap(), &options));
        let live = result.unwrap_or_else(|error| error.report().unwrap().clone());
        let replayed = Recording::read(&file).unwrap().replay(|_, _| {});
        assert_eq!(live.to_json()["objects"], replayed.to_json()["objects"]);
        live.objects[0].settled
    };
    assert!(live_and_replayed());
    assert_eq!(fixture.images(), ["v1", "v1"]);
    fixture.api.patch(&path, &web("v2", &[])).unwrap();
    assert!(!live_and_replayed());
}

#[test]
fn a_status_without_a_generation_must_change_or_passes_with_a_warning() {
    let fixture = Fixture::new();
    let ready = |note| json!({"conditions": [{"type": "Ready", "status": "True", "message": note}]});
    let path = fixture.backup(ready("of the first spec"));
    let reply = fixture.api.patch(&path, &json!({"spec": {"size": 2}})).unwrap();
    let warnings =
        |wait| Vec::from_iter(fixture.finish(wait).unwrap().objects[0].warnings.iter().map(|warning| warning.name));
    assert_eq!(warnings(wait_for(&fixture, &reply)), [WarningName::Undated]);
    fixture.set_status(&path, ready("of the second spec"));
    assert_eq!(warnings(wait_for(&fixture, &reply)), []);
}

#[test]
fn only_a_pause_that_the_object_was_created_with_passes() {
    let fixture = Fixture::new();
    let mut paused = web("v1", &[]);
    paused["spec"]["paused"] = true.into();
    let reply = fixture.api.create(&fixture.path("apps/v1", "deployments"), &paused).unwrap();
    assert_eq!(fixture.finish(wait_for(&fixture, &reply)).unwrap().objects[0].warnings[0].name, WarningName::Suspended);
    let reply = fixture.api.patch(&fixture.path("apps/v1", "deployments/web"), &web("v2", &[])).unwrap();
    fixture.wait_for_update(&mut wait_for(&fixture, &reply), "waiting for it to be resumed");
}

#[test]
fn a_write_to_an_object_that_is_being_deleted_has_failed() {
    let fixture = Fixture::new();
    let held = json!({"metadata": {"name": "a", "finalizers": ["a.b/c"]}});
    let path = fixture.path("v1", "configmaps/a");
    fixture.api.create(&fixture.path("v1", "configmaps"), &held).unwrap();
    fixture.api.delete(&path).unwrap();
    let reply = fixture.api.patch(&path, &json!({"data": {"a": "b"}})).unwrap();
    assert_fails(&fixture, wait_for(&fixture, &reply), "being deleted");
    let deletion = fixture.cluster().delete(Written::new(&reply).unwrap(), &Default::default());
    assert!(matches!(fixture.finish(deletion), Err(Error::Input(_))));
}

#[test]
fn a_manifest_is_not_accepted_as_a_write_reply() {
    assert!(Written::new(&web("v1", &[])).unwrap_err().message.starts_with("the object has no metadata.uid"));
}
