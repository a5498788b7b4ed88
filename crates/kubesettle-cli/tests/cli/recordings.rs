//! `--record` and `replay`.

use rustix::process::Signal;
use serde_json::json;
use testkit::Stage::Start;

use crate::causes::recording;
use crate::support::manifests::{Edit, config, crashing, custom, deployment, job, service, template};
use crate::support::{Bench, Invocation};

fn replay(bench: &Bench<'_>, flags: &str) -> Invocation {
    Invocation::start(bench.kubesettle(&format!("replay run.jsonl {flags}")).env("KUBECONFIG", "none"))
}

#[test]
fn each_command_replays_with_the_same_report() {
    let bench = Bench::new();
    bench.manifest(&[&config("settings", json!({"a": "b"})), &deployment(template("v1")), &service("web")]);
    for (words, code) in [
        ("apply -f app.yaml --dry-run=server", 0),
        ("apply -f app.yaml --stable-for 1s", 0),
        ("apply -f app.yaml", 0),
        ("wait pods -l app=web --for condition=Ready", 0),
        ("rollout status deploy/web", 0),
        ("delete -f app.yaml", 0),
        ("status deploy/web", 3),
        ("wait deploy/web --timeout 3s", 3),
    ] {
        let live = bench.run(&format!("{words} -o json --record run.jsonl")).exits(code);
        assert_eq!(replay(&bench, "-o json").exits(code).stdout, live.stdout, "{words}");
    }
}

#[test]
fn logs_environment_values_and_data_are_kept_only_when_asked_for() {
    for (flags, is_kept) in [("", false), ("--record-details", true)] {
        let bench = Bench::new();
        let migrate =
            job(crashing("a line").with("spec/containers/0/env", json!([{"name": "A", "value": "an-address"}])));
        let objects = [&config("settings", json!({"a": "a-setting"})), &migrate];
        bench.manifest(&objects[..1]);
        bench.kubectl("apply -f app.yaml");
        bench.apply_with(&format!("--record run.jsonl {flags}"), &objects).exits(1);
        let text = bench.read("run.jsonl");
        assert_eq!([r#"["a line"]"#, "an-address", "a-setting"].map(|detail| text.contains(detail)), [is_kept; 3]);
        replay(&bench, "").exits(1).error_has(if is_kept { "| a line" } else { "it was left out of the recording" });
    }
}

#[test]
fn a_default_recording_has_no_text_that_a_replay_does_not_read() {
    let bench = Bench::new();
    let container = json!({
        "name": "app", "image": "v1", "command": ["private-1"], "args": ["--key", "private-2"],
        "lifecycle": {"preStop": {"exec": {"command": ["private-3"]}}},
        "livenessProbe": {"exec": {"command": ["private-4"]}}, "readinessProbe": {"exec": {"command": ["private-4"]}},
    });
    let web = deployment(template("v1").with("spec/containers/0", container).annotated("note", "private-5"));
    let (definition, note) = custom(&bench.group());
    let spec = json!({"size": 1, "login": "private-6", "values": {"db": {"name": "private-7"}}, "tier": "gold"});
    let note = note.with("spec", spec).annotated("note", "private-8");
    bench.apply(&[&definition, &note.clone().annotated("kubesettle/skip-wait", "true")]).exits(0);
    bench.report(&note, json!({"phase": "Ready", "observedGeneration": 1, "connection": "private-9"}));
    bench.manifest(&[&web, &note]);
    let on_a_field = format!("wait notes.{}/one --for cel=spec.tier=='gold'", bench.group());
    for words in ["apply -f app.yaml", "wait -f app.yaml", &on_a_field, "delete -f app.yaml"] {
        let live = bench.run(&format!("{words} -o json --record run.jsonl")).exits(0);
        assert!(!bench.read("run.jsonl").contains("private-"), "{}", bench.read("run.jsonl"));
        assert_eq!(replay(&bench, "-o json").exits(0).stdout, live.stdout, "{words}");
    }
}

#[test]
fn a_condition_on_values_that_were_not_recorded_replays_to_the_same() {
    let bench = Bench::new();
    let variable = json!([{"name": "A", "value": "private-1"}]);
    let web = deployment(template("v1").with("spec/containers/0/env", variable)).annotated("note", "private-2");
    bench.apply(&[&web, &config("settings", json!({"mode": "fast"}))]).exits(0);
    for (words, code) in [
        ("deploy/web --for jsonpath={.spec.template.spec.containers[0].env[0].name}=A", 0),
        ("deploy/web --for jsonpath={.spec.template.spec.containers[0].env[?(@.value=='private-1')].name}=A", 0),
        ("deploy/web --for cel=metadata.annotations.exists(k,metadata.annotations[k].endsWith('ate-2'))", 0),
        ("cm/settings --for cel='fast'==data.mode", 0),
        ("cm/settings --for cel='fast'!=data.mode", 3),
    ] {
        bench.run(&format!("status {words} --record run.jsonl")).exits(code);
        assert!(!bench.read("run.jsonl").contains("private-"), "{words}");
        replay(&bench, "").exits(code);
    }
}

#[test]
fn a_replay_sees_a_change_in_a_field_that_was_not_recorded() {
    let bench = Bench::new();
    let with_args = |argument| deployment(template("v1").with("spec/containers/0/args", json!([argument])));
    bench.apply(&[&with_args("before")]).exits(0);
    bench.manifest(&[&with_args("after")]);
    bench.run("status -f app.yaml --record run.jsonl").exits(3);
    assert!(replay(&bench, "").exits(3).stdout.contains("args[0] is not as in the manifest"));
}

#[test]
fn a_recording_that_cannot_be_written_is_an_error_even_with_no_progress() {
    let bench = Bench::new();
    let settings = config("settings", json!({}));
    bench.apply_with("-q --record /dev/full", &[&settings]).exits(2).error_has("cannot write the recording /dev/full");
    assert!(!bench.exists(&settings));

    // The limit is in blocks of 512 bytes. It leaves room for the first line, and not for the objects.
    bench.manifest(&[&deployment(template("v1"))]);
    let program = env!("CARGO_BIN_EXE_kubesettle");
    let words = format!(
        "trap '' XFSZ; ulimit -f 4; {program} apply -f app.yaml -n {} -q -o json --record run.jsonl",
        bench.namespace
    );
    let printed = Invocation::start(bench.command("/bin/sh", "-c").arg(words)).exits(0);
    assert!(printed.error_has("cannot write the recording run.jsonl").stdout.contains("recordingError"));
}

#[test]
fn an_interrupted_command_replays_as_one_and_a_cut_recording_never_as_a_success() {
    let bench = Bench::new();
    let mut run = bench.apply_with("--record run.jsonl", &[&deployment(template("v1").held_at(Start))]);
    run.says("is not ready").signal(Signal::INT).exits(130);
    replay(&bench, "").exits(130).error_has("0 of 1 pod ready");

    bench.release(Start);
    bench.apply_with("--record run.jsonl", &[&deployment(template("v2"))]).exits(0);
    let whole = bench.read("run.jsonl");
    bench.file("run.jsonl", &whole[..whole.len() - 10]);
    replay(&bench, "").exits(3).error_has("the recording ends before the outcome");
}

#[test]
fn an_invalid_recording_or_path_is_named() {
    let bench = Bench::new();
    let good = std::fs::read_to_string(recording("no_address")).unwrap();
    for (text, fault) in [
        (String::new(), "run.jsonl:1: this is not a recording"),
        ("kind: Pod".to_owned(), "run.jsonl:1: this is not a recording"),
        (good.replacen(r#""version":1"#, r#""version":2"#, 1), "run.jsonl:1: this recording has format 2"),
        (good.replacen("listStarted", "other", 1), "run.jsonl:3: this line of the recording is damaged"),
    ] {
        bench.file("run.jsonl", text);
        replay(&bench, "").exits(2).error_has(fault).results(&[]);
    }
    let settings = config("settings", json!({}));
    bench
        .apply_with("--record no/such/folder", &[&settings])
        .exits(2)
        .error_has("cannot write the recording no/such/folder");
    assert!(!bench.exists(&settings));
}

#[test]
fn a_recorded_delete_that_never_read_its_namespaces_contents_replays() {
    let bench = Bench::new();
    bench.file("run.jsonl", include_str!("stored/delete_namespace.jsonl"));
    replay(&bench, "-o name").exits(0).results(&["namespace/shop", "configmap/settings"]);
}
