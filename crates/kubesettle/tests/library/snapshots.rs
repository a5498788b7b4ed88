//! Checking an object that the caller holds, once and without a cluster.

use std::time::{Duration, SystemTime};

use kubesettle::{Condition, Criteria, ObjectReport, Snapshot, WarningName};
use serde_json::{Value, json};

use crate::support::{Fixture, web};

fn judge(snapshot: &Snapshot) -> ObjectReport {
    snapshot.judge(&Criteria::default(), SystemTime::now()).unwrap()
}

#[test]
fn pods_that_are_not_given_differ_from_pods_that_are_not_there() {
    let fixture = Fixture::new();
    fixture.deploy(&web("v1", &[]));
    let alone = Snapshot::new(&fixture.api.get(&fixture.path("apps/v1", "deployments/web")).unwrap()).unwrap();
    let verdict = judge(&alone);
    assert!(
        verdict.settled && verdict.warnings.iter().any(|warning| warning.name == WarningName::SkippedCheck),
        "{verdict}"
    );

    let owners = alone.with_related("apps/v1", "ReplicaSet", fixture.list("apps/v1", "replicasets")).unwrap();
    assert!(!judge(&owners.clone().with_related("v1", "Pod", Vec::<Value>::new()).unwrap()).settled);
    let verdict = judge(&owners.with_related("v1", "Pod", fixture.list("v1", "pods")).unwrap());
    assert!(verdict.settled && verdict.warnings.is_empty(), "{verdict}");
}

#[test]
fn a_custom_resource_with_no_status_is_not_settled_however_old_unless_a_condition_says_so() {
    let metadata = json!({"namespace": "shop", "name": "a", "creationTimestamp": "2001-01-01T00:00:00Z"});
    let snapshot =
        Snapshot::new(&json!({"apiVersion": "a.example/v1", "kind": "Database", "metadata": metadata})).unwrap();
    assert!(!judge(&snapshot).settled);
    assert!(judge(&snapshot.with_condition("create".parse::<Condition>().unwrap())).settled);
}

#[test]
fn invalid_input_is_explained() {
    let error_for = |object: Value| Snapshot::new(&object).unwrap_err().message;
    assert_eq!(error_for(json!([1])), "the object has no metadata");
    assert_eq!(error_for(json!({"kind": "Pod", "metadata": {"name": "a"}})), "the object has no apiVersion");
    assert_eq!(
        error_for(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {}})),
        "the object has no metadata.name"
    );
    let snapshot = Snapshot::new(&web("v1", &[])).unwrap();
    let error = snapshot.clone().with_related("v1", "Pod", [web("v1", &[])]).unwrap_err();
    assert_eq!(error.message, "there is a Deployment among the objects of kind Pod");
    let mut criteria = Criteria::default();
    criteria.stable_for = Duration::from_secs(1);
    assert!(snapshot.judge(&criteria, SystemTime::now()).is_err());
}
