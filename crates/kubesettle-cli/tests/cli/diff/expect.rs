//! `--expect` writes what was reviewed, and nothing else.

use serde_json::{Value, json};
use testkit::Stage::Start;

use super::{CHANGE, JsonDiff, NONE, helm_hook, quick_job, secret, web, with_container, with_generated_name};
use crate::faults::start_proxy;
use crate::releases::{deploy, live_version, parse, revisions, settings, writes};
use crate::support::manifests::{Edit, config, deployment, object, template};
use crate::support::{Bench, until};

const NO_LONGER: &str = "the changes are no longer those that were reviewed";

fn digest(bench: &Bench<'_>, flags: &str, objects: &[&Value]) -> String {
    bench.json_diff(flags, objects, CHANGE).digest().to_owned()
}

#[test]
fn other_manifests_or_a_changed_cluster_write_nothing() {
    for release in ["", "--release shop"] {
        let bench = Bench::new();
        let (proxy, through) = start_proxy();
        bench.apply_with(release, &[&settings("1")]).exits(0);
        let expect = format!("{release} {through} --expect {}", digest(&bench, release, &[&settings("2")]));
        let hook = helm_hook(quick_job("v1"), "pre-install,pre-upgrade");
        for other in [&[&settings("3")][..], &[&settings("2"), &config("more", json!({}))], &[&settings("2"), &hook]] {
            bench.apply_with(&expect, other).exits(1).error_has(NO_LONGER);
        }
        bench.kubectl(r#"patch configmap/settings -p {"data":{"version":"by-hand"}}"#);
        bench.apply_with(&expect, &[&settings("2")]).exits(1).error_has(NO_LONGER);
        assert_eq!(writes(&proxy), NONE);

        bench.kubectl(r#"patch configmap/settings -p {"data":{"version":"1","theirs":"stays"}}"#);
        bench.apply_with(&expect, &[&settings("2")]).exits(0);
        assert_eq!(live_version(&bench), "2");
    }
}

#[test]
fn what_is_random_or_left_to_others_does_not_change_the_digest() {
    let bench = Bench::new();
    let reader = |image| {
        let web = with_container(deployment(template(image)), "envFrom", json!([{"secretRef": {"name": "login"}}]));
        web.annotated("kubesettle/skip-wait", "true")
    };
    bench.apply(&[&secret("login", json!({"a": "old-value"})), &reader("v1")]).exits(0);
    let (login, web, hook) =
        (secret("login", json!({"a": "new-value"})), reader("v2"), with_generated_name(quick_job("v1"), "seed-"));
    let flags = "--release shop --restart-on-change";
    let reviewed = digest(&bench, flags, &[&login, &web, &hook]);
    bench.kubectl("scale deployment/web --replicas 2");
    bench.apply_with(&format!("{flags} --expect {reviewed}"), &[&hook, &web, &login]).exits(0);
}

#[test]
fn the_digest_follows_a_secrets_value_and_cannot_be_made_without_reading_the_secret() {
    let bench = Bench::new();
    let login = |password: &str| secret("login", json!({"password": password}));
    let app = |password: &str| [login(password), config("settings", json!({"login": password}))];
    let digest_with = |password| digest(&bench, "", &app(password).each_ref());
    assert_eq!(digest_with("first-guess"), digest_with("other-guess"), "a new Secret has nothing to key its digest");

    bench.apply(&[&login("old-value")]).exits(0);
    let reviewed = digest_with("new-value");
    bench.apply_with(&format!("--expect {reviewed}"), &app("not-that-one").each_ref()).exits(1).error_has(NO_LONGER);
    // Someone who knows all else, and has guessed both values, still lacks the UID.
    bench.delete(&login(""));
    bench.apply(&[&login("old-value")]).exits(0);
    assert_ne!(digest_with("new-value"), reviewed);
}

#[test]
fn what_only_looks_like_a_credential_in_a_new_object_is_in_the_digest() {
    let bench = Bench::new();
    let digest_with =
        |path: &str| digest(&bench, "", &[&config("agent", json!({"file": format!("secret: creds/{path}")}))]);
    assert_ne!(digest_with("read-only"), digest_with("admin"));
}

#[test]
fn a_prune_that_was_not_reviewed_is_not_made() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    let reviewed = digest(&bench, "--release shop", &[&settings("2")]);
    deploy(&bench, "", &[&settings("1"), &config("added", json!({}))]).exits(0);
    deploy(&bench, &format!("--expect {reviewed}"), &[&settings("2")]).exits(1).error_has(NO_LONGER);
    deploy(&bench, &format!("--expect {reviewed} --no-prune"), &[&settings("2")]).exits(0);
}

#[test]
fn it_is_compared_again_after_another_deploy_has_held_the_lock() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    let mut held = helm_hook(quick_job("v1"), "pre-upgrade");
    held["spec"]["template"] = held["spec"]["template"].take().held_at(Start);
    let mut first = deploy(&bench, "", &[&held, &settings("theirs")]);
    first.says("job.batch/migrate");
    until("the hook has a pod", || !bench.pods().is_empty());
    let reviewed = digest(&bench, "--release shop", &[&settings("2")]);
    let mut second = deploy(&bench, &format!("--expect {reviewed}"), &[&settings("2")]);
    second.says("holds");
    bench.release(Start);
    first.exits(0);
    second.exits(1).error_has(NO_LONGER);
    assert_eq!((live_version(&bench), revisions(&bench).len()), ("theirs".to_owned(), 2));
}

#[test]
fn a_first_install_into_its_own_namespace_is_as_reviewed() {
    let mut bench = Bench::new();
    bench.namespace = format!("{}-own", bench.namespace);
    let objects = [&object("v1", "Namespace", &bench.namespace, json!({})), &web("v1", 0)];
    assert_eq!(bench.json_diff("--release shop --create-namespace", &objects[1..], CHANGE).changes(), ["create web"]);
    deploy(&bench, &format!("--expect {}", digest(&bench, "--release shop", &objects)), &objects).exits(0);
}

#[test]
fn a_rollback_takes_it_too() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    deploy(&bench, "", &[&settings("2")]).exits(0);
    let diff = JsonDiff(parse(&bench.run("rollback shop --dry-run -o json").exits(0).stdout));
    bench.run(&format!("rollback shop --to 2 --expect {}", diff.digest())).exits(1).error_has(NO_LONGER);
    bench.run(&format!("rollback shop --expect {}", diff.digest())).exits(0);
    assert_eq!(live_version(&bench), "1");
}

#[test]
fn a_digest_that_is_empty_or_cut_short_is_bad_input() {
    let bench = Bench::new();
    for flag in ["--expect=", "--expect=abc123"] {
        bench.apply_with(flag, &[&settings("1")]).exits(2).error_has("32 hexadecimal digits");
    }
}
