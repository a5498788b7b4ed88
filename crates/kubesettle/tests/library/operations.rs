//! What is a result and what is an error, and how updates relate to both.

use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use kubesettle::{
    ApplyOptions, Change, Error, InputErrorKind, Manifests, ObjectName, Outcome, State, Update, WaitOptions,
};
use serde_json::json;
use testkit::Stage;

use crate::support::{Fixture, manifests, web};

#[test]
fn a_typed_object_is_applied_from_a_spawned_task() {
    let fixture = Fixture::new();
    let mut settings = ConfigMap::default();
    let mut all = Manifests::default();
    settings.metadata.name = Some("settings".to_owned());
    all.add_object(&settings).unwrap();
    let task = fixture.runtime.spawn(fixture.cluster().apply(&all, &ApplyOptions::default()));
    assert_eq!(fixture.runtime.block_on(task).unwrap().unwrap().objects[0].change, Some(Change::Created));
    assert_eq!(
        all.add_object(&ConfigMap::default()).unwrap_err().to_string(),
        "object 2:1: this ConfigMap has no metadata.name"
    );
}

#[test]
fn an_interrupt_before_the_start_has_no_cause() {
    let fixture = Fixture::new();
    let options = WaitOptions::default();
    options.interrupt.trigger();
    let error = fixture.finish(fixture.cluster().wait(ObjectName::new("deploy", "web"), &options)).unwrap_err();
    assert!(matches!(&error, Error::Interrupted(report) if report.cause.is_none()), "{error}");
}

#[test]
fn an_unsettled_object_is_an_error_except_for_status() {
    let fixture = Fixture::new();
    let name = ObjectName::new("deploy", "web");
    let cluster = fixture.cluster();
    let mut options = WaitOptions::default();
    options.criteria.must_exist = true;
    assert!(matches!(fixture.finish(cluster.wait(name.clone(), &options)), Err(Error::Failed(_))));

    let mut apply = ApplyOptions::default();
    let mut operation = cluster.apply(&manifests(&web("v1", &[Stage::Start])), &apply);
    fixture.wait_for_update(&mut operation, "container web is not ready");
    apply.wait.interrupt.trigger();
    let error = fixture.finish(operation).unwrap_err();
    assert!(matches!(error, Error::Interrupted(_)), "{error}");
    let object = &error.report().unwrap().objects[0];
    assert_eq!((object.change, object.state), (Some(Change::Created), State::Progressing));

    assert_eq!(fixture.finish(cluster.status(name.clone(), &options)).unwrap().outcome, Outcome::Unsettled);
    options.timeout = Some(Duration::from_secs(1));
    assert!(matches!(fixture.finish(cluster.wait(name, &options)), Err(Error::TimedOut(_))));
    apply = ApplyOptions::default();
    apply.field_manager.clear();
    assert!(matches!(fixture.finish(cluster.apply(&Manifests::default(), &apply)), Err(Error::Input(_))));
}

#[test]
fn an_input_error_has_the_right_kind() {
    let fixture = Fixture::new();
    let unknown =
        manifests(&json!({"apiVersion": "absent.example.com/v1", "kind": "Thing", "metadata": {"name": "a"}}));
    let Err(Error::Input(error)) = fixture.finish(fixture.cluster().apply(&unknown, &ApplyOptions::default())) else {
        panic!("it was applied");
    };
    assert_eq!(error.kind, InputErrorKind::UnknownKind);
    assert_eq!(Manifests::default().read_path("absent.yaml").unwrap_err().kind, InputErrorKind::Inaccessible);
    assert_eq!(Manifests::default().read_bytes("a", b"kind: [").unwrap_err().kind, InputErrorKind::Invalid);
}

#[test]
fn every_update_comes_before_the_end_and_the_result_waits() {
    let fixture = Fixture::new();
    let mut apply = fixture.cluster().apply(&manifests(&web("v1", &[])), &ApplyOptions::default());
    let updates: Vec<_> = std::iter::from_fn(|| fixture.runtime.block_on(apply.next_update())).collect();
    assert!(matches!(updates.first(), Some(Update::Written { change: Change::Created, .. })), "{updates:?}");
    let verdicts = updates
        .iter()
        .filter_map(|update| if let Update::Judged(object) = update { Some(object.settled) } else { None });
    assert_eq!(verdicts.into_iter().next_back(), Some(true));
    assert_eq!(fixture.runtime.block_on(apply.next_update()), None);
    assert_eq!(fixture.finish(apply).unwrap().outcome, Outcome::Settled);
}
