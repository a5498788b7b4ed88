//! What is a result and what is an error, and how updates relate to both.

use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use kubesettle::{
    ApplyOptions, Change, Error, InputErrorKind, Manifests, ObjectName, Outcome, State, Update, WaitOptions,
};
use serde_json::json;
use testkit::Stage;

use crate::support::{Bench, manifests, web};

#[test]
fn a_typed_object_is_applied_from_a_spawned_task() {
    let (bench, mut settings, mut all) = (Bench::new(), ConfigMap::default(), Manifests::default());
    settings.metadata.name = Some("settings".to_owned());
    all.add_object(&settings).unwrap();
    let task = bench.runtime.spawn(bench.cluster().apply(&all, &ApplyOptions::default()));
    assert_eq!(bench.runtime.block_on(task).unwrap().unwrap().objects[0].change, Some(Change::Created));
    assert_eq!(
        all.add_object(&ConfigMap::default()).unwrap_err().to_string(),
        "object 2:1: this ConfigMap has no metadata.name"
    );
}

#[test]
fn an_interrupt_before_the_start_blames_nothing() {
    let (bench, options) = (Bench::new(), WaitOptions::default());
    options.interrupt.trigger();
    let error = bench.finish(bench.cluster().wait(ObjectName::new("deploy", "web"), &options)).unwrap_err();
    assert!(matches!(&error, Error::Interrupted(report) if report.cause.is_none()), "{error}");
}

#[test]
fn whatever_has_not_settled_is_an_error_but_to_a_single_look() {
    let (bench, name) = (Bench::new(), ObjectName::new("deploy", "web"));
    let (cluster, mut options) = (bench.cluster(), WaitOptions::default());
    options.criteria.must_exist = true;
    assert!(matches!(bench.finish(cluster.wait(name.clone(), &options)), Err(Error::Failed(_))));

    let mut apply = ApplyOptions::default();
    let mut operation = cluster.apply(&manifests(&web("v1", &[Stage::Start])), &apply);
    bench.hears(&mut operation, "container web is not ready");
    apply.wait.interrupt.trigger();
    let error = bench.finish(operation).unwrap_err();
    assert!(matches!(error, Error::Interrupted(_)), "{error}");
    let object = &error.report().unwrap().objects[0];
    assert_eq!((object.change, object.state), (Some(Change::Created), State::Progressing));

    assert_eq!(bench.finish(cluster.status(name.clone(), &options)).unwrap().outcome, Outcome::Unsettled);
    options.timeout = Some(Duration::from_secs(1));
    assert!(matches!(bench.finish(cluster.wait(name, &options)), Err(Error::TimedOut(_))));
    apply = ApplyOptions::default();
    apply.field_manager.clear();
    assert!(matches!(bench.finish(cluster.apply(&Manifests::default(), &apply)), Err(Error::Input(_))));
}

#[test]
fn an_input_error_says_what_would_mend_it() {
    let bench = Bench::new();
    let unknown =
        manifests(&json!({"apiVersion": "absent.example.com/v1", "kind": "Thing", "metadata": {"name": "a"}}));
    let Err(Error::Input(error)) = bench.finish(bench.cluster().apply(&unknown, &ApplyOptions::default())) else {
        panic!("it was applied");
    };
    assert_eq!(error.kind, InputErrorKind::UnknownKind);
    assert_eq!(Manifests::default().read_path("absent.yaml").unwrap_err().kind, InputErrorKind::Inaccessible);
    assert_eq!(Manifests::default().read_bytes("a", b"kind: [").unwrap_err().kind, InputErrorKind::Invalid);
}

#[test]
fn every_update_comes_before_the_end_and_the_result_waits() {
    let bench = Bench::new();
    let mut apply = bench.cluster().apply(&manifests(&web("v1", &[])), &ApplyOptions::default());
    let updates: Vec<_> = std::iter::from_fn(|| bench.runtime.block_on(apply.next_update())).collect();
    assert!(matches!(updates.first(), Some(Update::Written { change: Change::Created, .. })), "{updates:?}");
    let verdicts = updates.iter().filter_map(|it| if let Update::Judged(it) = it { Some(it.settled) } else { None });
    assert_eq!(verdicts.into_iter().next_back(), Some(true));
    assert_eq!(bench.runtime.block_on(apply.next_update()), None);
    assert_eq!(bench.finish(apply).unwrap().outcome, Outcome::Settled);
}
