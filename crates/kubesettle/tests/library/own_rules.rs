//! Rules and conditions in Rust.

use k8s_openapi::api::core::v1::Secret;
use kubesettle::{Basis, Condition, Error, ObjectName, Readiness, RecordOptions, WaitOptions};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Fixture, web};

#[derive(Deserialize)]
struct Backup {
    status: BackupStatus,
}

#[derive(Deserialize)]
struct BackupStatus {
    done: bool,
}

#[test]
fn an_answer_counts_only_for_the_present_spec() {
    let mut by_rule = WaitOptions::default();
    let mut by_condition = WaitOptions::default();
    let rule =
        |backup: &Backup| if backup.status.done { Readiness::Ready("done".into()) } else { Readiness::Undecided };
    by_rule.criteria.rules.add("example.com", "Backup", rule).unwrap();
    by_condition.conditions.push(Condition::from_fn("done", |backup: &Backup| backup.status.done));
    for (options, basis) in [(by_rule, Basis::UserRule), (by_condition, Basis::UserCondition)] {
        let fixture = Fixture::new();
        let path = fixture.backup(json!({"observedGeneration": 1}));
        fixture.api.patch(&path, &json!({"spec": {"size": 2}})).unwrap();
        let mut wait = fixture.cluster().wait(ObjectName::new("backup", "nightly"), &options);
        fixture.wait_for_update(&mut wait, "missing field `done`");
        fixture.set_status(&path, json!({"done": true}));
        fixture.wait_for_update(&mut wait, "done, but only for generation 1, and the object is at 2");
        fixture.set_status(&path, json!({"observedGeneration": 2}));
        assert_eq!(fixture.finish(wait).unwrap().objects[0].basis, basis);
    }
}

#[test]
fn an_undecided_rule_leaves_the_object_to_the_built_in_one() {
    let fixture = Fixture::new();
    let mut options = WaitOptions::default();
    let needs_approval = |deployment: &Value| {
        if deployment["metadata"]["labels"]["approved"].is_string() {
            Readiness::Undecided
        } else {
            Readiness::Progressing("it is not approved".into())
        }
    };
    options.criteria.rules.add("apps", "Deployment", |_: &Value| Readiness::Failed("it was replaced".into())).unwrap();
    options.criteria.rules.add("apps", "Deployment", needs_approval).unwrap();
    fixture.deploy(&web("v1", &[]));
    let mut wait = fixture.cluster().wait(ObjectName::new("deployment", "web"), &options);
    fixture.wait_for_update(&mut wait, "it is not approved");
    let approval = json!({"metadata": {"labels": {"approved": "yes"}}});
    fixture.api.patch(&fixture.path("apps/v1", "deployments/web"), &approval).unwrap();
    assert_eq!(fixture.finish(wait).unwrap().objects[0].basis, Basis::BuiltIn);
}

#[test]
fn two_conditions_with_one_description_each_see_a_secrets_values() {
    let fixture = Fixture::new();
    let mut options = WaitOptions::default();
    for key in ["user", "password"] {
        let is_filled = move |secret: &Secret| {
            secret.data.as_ref().and_then(|data| data.get(key)).is_some_and(|value| value.0 == b"x")
        };
        options.conditions.push(Condition::from_fn("it is filled", is_filled));
    }
    let secret = json!({"metadata": {"name": "login"}, "stringData": {"user": "x"}});
    fixture.api.create(&fixture.path("v1", "secrets"), &secret).unwrap();
    let mut wait = fixture.cluster().wait(ObjectName::new("secret", "login"), &options);
    fixture.wait_for_update(&mut wait, "waiting until it is filled");
    fixture.api.patch(&fixture.path("v1", "secrets/login"), &json!({"stringData": {"password": "x"}})).unwrap();
    fixture.finish(wait).unwrap();
}

#[test]
fn invalid_rules_and_recorded_rust_conditions_are_refused() {
    let fixture = Fixture::new();
    let folder = tempfile::tempdir().unwrap();
    let mut options = WaitOptions::default();
    for (group, kind) in [("apps/v1", "Deployment"), ("apps", ""), ("", "Secret")] {
        assert!(options.criteria.rules.add(group, kind, |_: &Value| Readiness::Undecided).is_err(), "{group} {kind}");
    }
    options.conditions.push(Condition::from_fn("anything", |_: &Value| true));
    options.record = Some(RecordOptions::new(folder.path().join("recording")));
    assert!(matches!(
        fixture.finish(fixture.cluster().wait(ObjectName::new("cm", "a"), &options)),
        Err(Error::Input(_))
    ));
    assert!(!folder.path().join("recording").exists());
}
