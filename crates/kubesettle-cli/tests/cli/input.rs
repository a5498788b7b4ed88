//! Where manifests come from, and what happens when they or the arguments are faulty.

use std::fs::File;

use serde_json::json;

use crate::support::manifests::{Edit, config, object};
use crate::support::{Bench, Invocation};

#[test]
fn files_folders_and_standard_input_can_be_mixed() {
    let bench = Bench::new();
    for (file, name) in [("a.txt", "a"), ("b", "b"), ("dir/c.yaml", "c"), ("dir/sub/d.json", "d"), ("dir/x.md", "x")] {
        bench.file(file, config(name, json!({})));
    }
    let names = |flags: &str| {
        let mut command = bench.kubesettle(&format!("apply -n {} -f a.txt,b -f dir -f - {flags}", bench.namespace));
        let stdin = File::open(bench.manifest(&[&config("e", json!({}))])).unwrap();
        let stdout = Invocation::start(command.stdin(stdin)).exits(0).stdout;
        stdout.lines().map(|line| line["configmap/".len()..][..1].to_owned()).collect::<String>()
    };
    assert_eq!([names(""), names("-R")], ["abce", "abcde"]);
}

#[test]
fn a_manifests_own_namespace_is_used_and_shown() {
    let bench = Bench::new();
    let settings = config("settings", json!({})).with("metadata/namespace", &*bench.namespace);
    bench.manifest(&[&settings]);
    let result = format!("configmap/settings in {} created, ready", bench.namespace);
    Invocation::start(&mut bench.kubesettle("apply -f app.yaml")).exits(0).results(&[&result]);
    assert!(bench.exists(&settings));
}

#[test]
fn a_fault_anywhere_in_the_input_is_named_before_anything_is_written() {
    let (bench, good) = (Bench::new(), config("good", json!({"a": "1"})));
    let second = |object: serde_json::Value| format!("# a comment\n---\n{object}");
    for (content, error) in [
        ("kind: Pod\nmetadata:\n  name: a\n name: b".to_owned(), "bad.yaml:4: invalid YAML"),
        (second(config("other", json!({"port": 80}))), r#"bad.yaml:3: "port" in data must be text"#),
        (second(good.clone().with("data/a", "2")), "bad.yaml:3: configmap/good is also at app.yaml:2"),
        (second(good.clone().with("metadata/namespace", "other")), "bad.yaml:3: ConfigMap good is in namespace other"),
        (second(object("example.com/v1", "Gadget", "a", json!({}))), "bad.yaml:3: the cluster does not serve Gadget"),
        (second(object("batch/v1beta1", "CronJob", "a", json!({}))), "it does serve CronJob in batch/v1"),
    ] {
        bench.file("bad.yaml", content);
        bench.apply_with("-f bad.yaml", &[&good]).exits(2).blames(error).results(&[]);
        assert!(!bench.exists(&good), "{error}");
    }
    bench.apply_with("-f missing.yaml", &[&good]).exits(2).blames("cannot read missing.yaml");
    assert!(!bench.exists(&good));
}

#[test]
fn faulty_arguments_give_exit_code_2() {
    let bench = Bench::new();
    bench.manifest(&[&config("a", json!({}))]);
    for (words, error) in [
        ("apply", "--filename"),
        ("apply -f -", "there are no objects in stdin"),
        ("apply -f app.yaml --timeout 30", "give a number with its unit"),
        ("apply -f app.yaml --timeout 0s", "longer than zero"),
        ("apply -f app.yaml --dry-run=client", "possible values: none, server"),
        ("apply -f app.yaml --field-manager=", "field manager"),
        ("apply -f app.yaml --strict=drained", "the names are undrained"),
        ("wait", "say what to wait for"),
        ("wait pods", "which pods?"),
        ("wait pod/a b", "b needs its kind"),
        ("wait pod/", "cannot be the name of a pod"),
        ("wait all/web", "several kinds"),
        ("wait gadget/a", r#"no kind called "gadget""#),
        ("wait -l app=web", "take kinds"),
        ("wait pods --selector=", "the selector is empty"),
        ("wait pods -l a=b=c", "is not a label test"),
    ] {
        bench.run(words).exits(2).blames(error);
    }
}
