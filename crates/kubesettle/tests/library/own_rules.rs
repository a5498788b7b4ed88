//! Rules and conditions in Rust.

use k8s_openapi::api::core::v1::Secret;
use kubesettle::{Basis, Condition, Error, ObjectName, Readiness, RecordOptions, WaitOptions};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Bench, web};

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
    let (mut by_rule, mut by_condition) = (WaitOptions::default(), WaitOptions::default());
    let rule = |it: &Backup| if it.status.done { Readiness::Ready("done".into()) } else { Readiness::Undecided };
    by_rule.criteria.rules.add("example.com", "Backup", rule).unwrap();
    by_condition.conditions.push(Condition::from_fn("done", |it: &Backup| it.status.done));
    for (options, basis) in [(by_rule, Basis::UserRule), (by_condition, Basis::UserCondition)] {
        let bench = Bench::new();
        let path = bench.backup(json!({"observedGeneration": 1}));
        bench.api.patch(&path, &json!({"spec": {"size": 2}})).unwrap();
        let mut wait = bench.cluster().wait(ObjectName::new("backup", "nightly"), &options);
        bench.hears(&mut wait, "missing field `done`");
        bench.report(&path, json!({"done": true}));
        bench.hears(&mut wait, "done, but only for generation 1, and the object is at 2");
        bench.report(&path, json!({"observedGeneration": 2}));
        assert_eq!(bench.finish(wait).unwrap().objects[0].basis, basis);
    }
}

#[test]
fn an_undecided_rule_leaves_the_object_to_the_built_in_one() {
    let (bench, mut options) = (Bench::new(), WaitOptions::default());
    let needs_approval = |it: &Value| match it["metadata"]["labels"]["approved"].is_string() {
        true => Readiness::Undecided,
        false => Readiness::Progressing("it is not approved".into()),
    };
    options.criteria.rules.add("apps", "Deployment", |_: &Value| Readiness::Failed("it was replaced".into())).unwrap();
    options.criteria.rules.add("apps", "Deployment", needs_approval).unwrap();
    bench.deploy(&web("v1", &[]));
    let mut wait = bench.cluster().wait(ObjectName::new("deployment", "web"), &options);
    bench.hears(&mut wait, "it is not approved");
    let approval = json!({"metadata": {"labels": {"approved": "yes"}}});
    bench.api.patch(&bench.path("apps/v1", "deployments/web"), &approval).unwrap();
    assert_eq!(bench.finish(wait).unwrap().objects[0].basis, Basis::BuiltIn);
}

#[test]
fn two_conditions_with_one_description_each_see_a_secrets_values() {
    let (bench, mut options) = (Bench::new(), WaitOptions::default());
    for key in ["user", "password"] {
        let is_filled =
            move |it: &Secret| it.data.as_ref().and_then(|data| data.get(key)).is_some_and(|it| it.0 == b"x");
        options.conditions.push(Condition::from_fn("it is filled", is_filled));
    }
    let secret = json!({"metadata": {"name": "login"}, "stringData": {"user": "x"}});
    bench.api.create(&bench.path("v1", "secrets"), &secret).unwrap();
    let mut wait = bench.cluster().wait(ObjectName::new("secret", "login"), &options);
    bench.hears(&mut wait, "waiting until it is filled");
    bench.api.patch(&bench.path("v1", "secrets/login"), &json!({"stringData": {"password": "x"}})).unwrap();
    bench.finish(wait).unwrap();
}

#[test]
fn what_could_not_work_is_refused() {
    let (bench, folder, mut options) = (Bench::new(), tempfile::tempdir().unwrap(), WaitOptions::default());
    for (group, kind) in [("apps/v1", "Deployment"), ("apps", ""), ("", "Secret")] {
        assert!(options.criteria.rules.add(group, kind, |_: &Value| Readiness::Undecided).is_err(), "{group} {kind}");
    }
    options.conditions.push(Condition::from_fn("anything", |_: &Value| true));
    options.record = Some(RecordOptions::new(folder.path().join("recording")));
    assert!(matches!(bench.finish(bench.cluster().wait(ObjectName::new("cm", "a"), &options)), Err(Error::Input(_))));
    assert!(!folder.path().join("recording").exists());
}
