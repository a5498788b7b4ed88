//! No output of a diff has a value of a Secret, old or new.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{CHANGE, REFUSED, secret, web, with_container};
use crate::releases::deploy;
use crate::support::manifests::{Edit, config, plan};
use crate::support::{Bench, Invocation};

const OLD: &str = "was-tr0ub4dor";
const NEW: &str = "now-c0rrect-h0rse";

/// Runs the command with each output, and returns what the text one has printed.
#[track_caller]
fn assert_hides(bench: &Bench<'_>, words: &str, code: i32, values: &[&str]) -> String {
    let mut all = Vec::new();
    for (format, external) in [("", ""), ("-o json", ""), ("-o markdown", ""), ("", "/usr/bin/diff -u -N")] {
        let mut command = bench.kubesettle(&format!("{words} {format} -n {}", bench.namespace));
        command.env("KUBECTL_EXTERNAL_DIFF", external).env("KUBESETTLE_LOG", "debug").env("TOKEN", NEW);
        let printed = Invocation::start(&mut command).exits(code);
        for value in values.iter().flat_map(|value| [(*value).to_owned(), BASE64_STANDARD.encode(value)]) {
            assert!(!printed.stdout.contains(&value) && !printed.stderr.contains(&value), "{}", printed.stdout);
        }
        all.push(printed.stdout);
    }
    all.remove(0)
}

/// A Secret, and two objects that repeat its value.
fn app(password: &str) -> [Value; 3] {
    let login = secret("login", json!({"password": password, "same": "unchanging"}));
    let settings = config("settings", json!({"file": format!("user shop\nlogin {password}\n")}));
    [login, settings, with_container(web("v1", 0), "args", json!(["--login", password]))]
}

#[test]
fn the_keys_are_shown_and_no_value_not_even_in_kubectls_annotation() {
    let bench = Bench::new();
    let [login, settings, web] = app(OLD);
    bench.manifest(&[&login.with("stringData/dropped", "long-gone").annotated("copy", OLD), &settings, &web]);
    bench.kubectl("apply -f app.yaml");
    let [login, settings, web] = app(NEW);
    let login = login.with("stringData/added", "x");
    let diff = bench.json_diff("", &[&login, &settings, &web], CHANGE);
    assert_eq!(
        diff.fields(&login),
        [
            r#"data.added: null -> "[hidden]""#,
            r#"data.dropped: "[hidden]" -> null"#,
            r#"data.password: "[hidden, old]" -> "[hidden, new]""#,
            r#"metadata.annotations: {"copy":"[hidden]"} -> null"#,
        ]
    );
    assert_eq!(
        diff.fields(&settings),
        [r#"data.file: "user shop\nlogin [hidden, old]\n" -> "user shop\nlogin [hidden, new]\n""#]
    );
    assert_hides(&bench, "diff -f app.yaml", CHANGE, &[OLD, NEW, "unchanging", "long-gone"]);
}

#[test]
fn a_refusal_that_quotes_the_values_does_not_show_them() {
    let bench = Bench::new();
    bench.apply(&[&secret("login", json!({"password": OLD})).with("immutable", true)]).exits(0);
    let invalid = config("settings", json!({})).with("metadata/labels/a", format!("{OLD}!{NEW}"));
    bench.manifest(&[&secret("login", json!({"password": NEW})).with("immutable", true), &invalid]);
    let text = assert_hides(&bench, "diff -f app.yaml", REFUSED, &[OLD, NEW]);
    assert!(text.contains("2 refused") && text.contains("Invalid value: \"[hidden]![hidden]\""), "{text}");
}

#[test]
fn a_prune_and_a_rollback_show_no_value() {
    let bench = Bench::new();
    deploy(&bench, "", &app(OLD).each_ref()).exits(0);
    deploy(&bench, "", &app(NEW).each_ref()).exits(0);
    assert!(assert_hides(&bench, "rollback shop --dry-run", 0, &[OLD, NEW]).contains("3 to update"));
    bench.manifest(&[&config("other", json!({}))]);
    assert!(assert_hides(&bench, "diff -f app.yaml --release shop", CHANGE, &[OLD, NEW]).contains("3 to prune"));
}

#[test]
fn the_old_value_of_a_plans_secret_parameter_is_hidden_though_nothing_stores_it() {
    let bench = Bench::new();
    let settings = |token: &str| config("settings", json!({"address": format!("db:5432 {token}")}));
    bench.apply(&[&settings(OLD)]).exits(0);
    bench.manifest(&[&settings("${{ params.token }}")]);
    let plan = plan("shop", json!([{"name": "settings", "apply": ["app.yaml"]}]));
    bench.file("plan.yaml", plan.with("params/token", json!({"required": true, "secret": true, "env": "TOKEN"})));
    assert!(assert_hides(&bench, "run plan.yaml --dry-run", 0, &[OLD, NEW]).contains("db:5432 [hidden, old]"));
}
