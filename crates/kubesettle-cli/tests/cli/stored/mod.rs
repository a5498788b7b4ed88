//! What an earlier version has stored must stay usable: recordings, the state of plans, the annotation of a swap, and
//! the record of a release.
//!
//! The files here must never be edited or made again. All but `delete_namespace`, `plan-without-checks` and those
//! of releases were written by commit 0f4a703. Each `.stdout` is what the recorded command printed.

mod release;

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::manifests::{Edit, config, object};
use crate::support::{Bench, Invocation, project};

fn path(name: &str) -> PathBuf {
    project::path("crates/kubesettle-cli/tests/cli/stored").join(name)
}

fn read(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap()
}

fn read_object(name: &str) -> Value {
    serde_json::from_str(&read(name)).unwrap()
}

fn run_plan(bench: &Bench<'_>, flags: &str) -> Invocation {
    Invocation::start(bench.kubesettle(&format!("run {flags} -n {}", bench.namespace)).arg(path("plan/plan.yaml")))
}

/// The steps in the ConfigMap of a plan's state.
fn steps(config_map: &Value) -> Value {
    serde_json::from_str::<Value>(config_map["data"]["state"].as_str().unwrap()).unwrap()["steps"].take()
}

/// Creates a stored state, and the Deployment and the approval that its plan then had.
///
/// The namespace is part of each digest and of each object's key, so it must be the one that the plan ran in.
fn restore_plan(namespace: &str) -> (Bench<'static>, Value) {
    let bench = Bench::in_namespace(namespace);
    let state = read_object(&format!("plan/state-{namespace}.json"));
    bench.create(&state);
    bench.file("web.yaml", read("plan/web.yaml"));
    bench.run("apply -f web.yaml").exits(0);
    bench.run("scale deployment/web --replicas 2").exits(0);
    bench.create(&config("approval", json!({"approved": "yes"})));
    (bench, state)
}

#[test]
fn each_recording_replays_to_its_exit_code_and_results() {
    for (name, code) in [
        ("wait", 0),
        ("scale", 0),
        ("scale_several", 0),
        ("scale_refused", 1),
        ("swap_rolling", 0),
        ("swap_restored", 1),
        ("plan_all_steps", 0),
        ("plan_on_failure", 1),
        ("plan_resumed", 0),
        ("release_pruned", 0),
        ("release_rolled_back", 1),
    ] {
        let mut replay = Command::new(env!("CARGO_BIN_EXE_kubesettle"));
        replay.env_clear().arg("replay").arg(path(&format!("{name}.jsonl")));
        let printed = Invocation::start(&mut replay).exits(code);
        assert_eq!(printed.stdout, read(&format!("{name}.stdout")), "{name}: {}", printed.stderr);
    }
}

/// A process that is killed leaves such a file, with its requests for the Lease and the state unanswered.
#[test]
fn a_plans_recording_that_is_cut_short_ends_as_unsettled() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("cut.jsonl");
    let recording = read("plan_all_steps.jsonl");
    for line_count in [2, 8, 40, 300] {
        std::fs::write(&file, recording.split_inclusive('\n').take(line_count).collect::<String>()).unwrap();
        let mut replay = Command::new(env!("CARGO_BIN_EXE_kubesettle"));
        let printed = Invocation::start(replay.env_clear().arg("replay").arg(&file)).exits(3);
        assert!(printed.stderr.contains("the recording ends before the outcome"), "{line_count}: {}", printed.stderr);
    }
}

/// It was stopped in the step `release`, after that step's hook had finished.
#[test]
fn a_plan_that_was_stopped_half_way_resumes_without_repeating_what_had_finished() {
    let (bench, _) = restore_plan("half-way");
    assert!(run_plan(&bench, "--status").exits(3).stdout.contains("release [IN_PROGRESS]"));

    let printed = run_plan(&bench, "").exits(0);
    assert!(bench.list("batch/v1", "Job").is_empty(), "{}", printed.stderr);
    assert!(!printed.stderr.contains("scaled"), "{}", printed.stderr);
    assert!(bench.exists(&config("done", json!({}))));
    assert_eq!(bench.live(&config("settings", json!({})))["data"]["version"], "2");
}

/// The annotation and the digests hold `Phase::stored_name`, and the keys are `ObjectKey::stored_text`.
#[test]
fn a_finished_plan_is_not_repeated_and_a_restart_stores_the_same_digests_keys_and_annotations() {
    let (bench, stored) = restore_plan("finished");
    run_plan(&bench, "--status").exits(0);
    run_plan(&bench, "").exits(0);
    assert!(bench.list("batch/v1", "Job").is_empty());

    run_plan(&bench, "--restart").exits(0);
    let new_steps = steps(&bench.live(&stored));
    for (name, old) in steps(&stored).as_object().unwrap() {
        let new = &new_steps[name];
        assert_ne!(new["run"], old["run"], "{name}");
        let with_old_run = new.to_string().replace(new["run"].as_str().unwrap(), old["run"].as_str().unwrap());
        assert_eq!(with_old_run, old.to_string(), "{name}");
    }
    let run = new_steps["prepare/hooks"]["run"].as_str().unwrap();
    for (name, phase) in [("before", "pre"), ("during", "main"), ("after", "post")] {
        let hook = bench.live(&object("batch/v1", "Job", name, json!({})));
        assert_eq!(hook["metadata"]["annotations"]["kubesettle/run"], format!("{run}/{phase}"));
    }
}

/// It had moved one of two replicas. Without the annotation, the total would be taken to be one.
#[test]
fn an_unfinished_swap_continues_with_its_total() {
    let bench = Bench::new();
    let blue = read_object("unfinished_swap.json");
    let green = blue
        .clone()
        .with("metadata", json!({"name": "green"}))
        .with("spec/selector/matchLabels/app", "green")
        .with("spec/template/metadata/labels/app", "green")
        .with("spec/template/spec/containers/0/image", "v2");
    bench.create(&blue);
    bench.create(&green);

    bench.run("swap deployment/blue deployment/green --strategy rolling").exits(0);
    assert_eq!(bench.pods(), ["v2", "v2"]);
    assert!(bench.live(&blue)["metadata"]["annotations"]["kubesettle/swap"].is_null());
}
