//! The report of each cause.
//!
//! Each scenario runs on a cluster with real containers, where it can also be recorded. The recordings are kept, and
//! their replays are compared with snapshots. So the reports are tested on a real kubelet's words, with no cluster, and
//! every later version is shown to read what this format holds.

mod scenarios;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::containers::bench;
use crate::support::{Bench, Invocation};

pub fn recording(scenario: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("tests/cli/causes/recordings/{scenario}.jsonl"))
}

pub fn replay(scenario: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubesettle"));
    command.env_clear().arg("replay").arg(recording(scenario));
    command
}

fn assert_has_cause(json: &str, cause: &str) {
    let report: Value = serde_json::from_str(json).unwrap();
    let findings =
        report["objects"].as_array().unwrap().iter().flat_map(|object| object["findings"].as_array().unwrap());
    assert!(findings.into_iter().any(|finding| finding["cause"] == cause), "no {cause} in {json}");
}

/// With `KUBESETTLE_RECORD_SCENARIOS` set, a scenario that has no recording yet gets one.
fn run_scenario(name: &str, scenario: fn(&Bench<'_>) -> scenarios::Scenario, cause: &str, code: i32) {
    let bench = bench();
    let scenarios::Scenario { objects, command } = scenario(&bench);
    bench.manifest(&objects.iter().collect::<Vec<_>>());
    let patience = if command.starts_with("apply") { "--patience 8s" } else { "" };
    let live =
        bench.run(&format!("{command} -f app.yaml {patience} -o json --record run.jsonl --record-details")).exits(code);
    objects
        .iter()
        .filter(|manifest| manifest["metadata"]["finalizers"].is_array())
        .for_each(|held| bench.remove_finalizers(held));
    assert_has_cause(&live.stdout, cause);
    assert_eq!(bench.run("replay run.jsonl -o json").exits(code).stdout, live.stdout);
    if std::env::var_os("KUBESETTLE_RECORD_SCENARIOS").is_some() && !recording(name).exists() {
        std::fs::write(recording(name), bench.read("run.jsonl")).unwrap();
    }
}

macro_rules! scenarios {
    ($($name:ident: $cause:literal, $code:literal;)*) => {
        mod reports {
            use super::*;
            $(
                #[test]
                fn $name() {
                    let name = stringify!($name);
                    assert_has_cause(&Invocation::start(replay(name).arg("-ojson")).exits($code).stdout, $cause);
                    let report = Invocation::start(replay(name).arg("-q")).exits($code).stderr;
                    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
                        insta::assert_snapshot!(name, report);
                    });
                }
            )*
        }

        mod live {
            $(
                #[test]
                #[ignore = "needs real containers"]
                fn $name() {
                    super::run_scenario(stringify!($name), super::scenarios::$name, $cause, $code);
                }
            )*
        }
    };
}

scenarios! {
    crash_loop: "crash-loop", 1;
    crashing_init_container: "crash-loop", 1;
    crashing_sidecar: "crash-loop", 1;
    out_of_memory: "out-of-memory", 1;
    command_not_found: "cannot-start", 1;
    image_not_found: "image-pull", 1;
    registry_down: "image-pull", 1;
    invalid_image_name: "invalid-image-name", 1;
    missing_secret: "missing-reference", 1;
    missing_key: "missing-reference", 1;
    missing_config_map_volume: "missing-reference", 1;
    missing_service_account: "missing-reference", 1;
    quota: "quota", 1;
    admission: "admission", 1;
    unschedulable: "unschedulable", 3;
    failing_readiness_probe: "failing-probe", 3;
    failing_liveness_probe: "failing-probe", 1;
    volume_not_mounting: "volume-not-mounted", 3;
    unbound_claim: "unbound-claim", 3;
    eviction: "eviction", 1;
    failed_job: "failed-pod", 1;
    job_past_its_deadline: "failed-job", 1;
    hanging_init_container: "still-running", 3;
    progress_deadline: "progress-deadline", 1;
    stateful_set_behind_old_pod: "blocked-by-old-pod", 1;
    no_controller: "not-observed", 3;
    no_address: "no-address", 3;
    readiness_gate: "readiness-gate", 3;
    warning_event: "warning-event", 3;
    finalizer: "finalizer", 3;
}
