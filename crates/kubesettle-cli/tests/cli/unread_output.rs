//! A reader that has stopped delays neither the command nor its exit, and a slow one loses nothing.

use std::io::{PipeReader, Read, Write};
use std::process::{Child, Command, Stdio};

use rustix::fs::{CWD, FileType, Mode, OFlags, fcntl_setfl, mknodat};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use testkit::Stage::Start;

use crate::support::manifests::{Edit, config, deployment, template};
use crate::support::{Bench, until};

/// A pipe that takes no more until the reader reads.
fn full_pipe() -> (PipeReader, Stdio) {
    let (reader, mut writer) = std::io::pipe().unwrap();
    fcntl_setfl(&writer, OFlags::NONBLOCK).unwrap();
    while writer.write(b"\n").is_ok() {}
    fcntl_setfl(&writer, OFlags::empty()).unwrap();
    (reader, writer.into())
}

fn apply(bench: &Bench<'_>, object: &Value, flags: &str) -> Command {
    bench.manifest(&[object]);
    bench.kubesettle(&format!("apply -f app.yaml -n {} {flags}", bench.namespace))
}

fn exit_code(child: &mut Child) -> Option<i32> {
    testkit::eventually("the command ends", || child.try_wait().unwrap()).unwrap().code()
}

#[test]
fn the_timeout_ends_a_command_whose_progress_nobody_reads_and_the_results_are_still_written() {
    let bench = Bench::new();
    let (_reader, stderr) = full_pipe();
    let mut command = apply(&bench, &deployment(template("v1").held_at(Start)), "--timeout 5s -o json");
    let mut child = command.stdout(Stdio::piped()).stderr(stderr).spawn().unwrap();
    assert_eq!(exit_code(&mut child), Some(3));
    let report: Value = serde_json::from_reader(child.stdout.take().unwrap()).unwrap();
    assert_eq!(report["outcome"], "timed-out");
}

#[test]
fn a_signal_ends_a_command_whose_output_nobody_reads() {
    let bench = Bench::new();
    let unready = deployment(template("v1").held_at(Start));
    let settings = config("settings", json!({}));
    // The first signal comes during the wait, and the second when only the output is left.
    for (object, code) in [(&unready, 143), (&settings, 0)] {
        let (_first, stdout) = full_pipe();
        let (_second, stderr) = full_pipe();
        bench.file("out.xml", "");
        let mut child = apply(&bench, object, "--junit out.xml").stdout(stdout).stderr(stderr).spawn().unwrap();
        until("it has got that far", || bench.exists(object) && (code != 0 || !bench.read("out.xml").is_empty()));
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        assert_eq!(exit_code(&mut child), Some(code));
    }
}

#[test]
fn a_reader_that_comes_late_gets_all_the_output_in_its_order() {
    let bench = Bench::new();
    let (mut reader, stdout) = full_pipe();
    bench.manifest(&[&config("settings", json!({}))]);
    bench.file("out.xml", "");
    let words = format!(
        "exec {} apply -f app.yaml -n {} --junit out.xml 2>&1",
        env!("CARGO_BIN_EXE_kubesettle"),
        bench.namespace
    );
    let mut child = bench.command("/bin/sh", "-c").arg(words).stdout(stdout).spawn().unwrap();
    until("only the output is left", || !bench.read("out.xml").is_empty());
    let mut output = String::new();
    reader.read_to_string(&mut output).unwrap();
    assert_eq!(exit_code(&mut child), Some(0));
    let lines: Vec<_> = output.trim().lines().collect();
    let [first, .., result, last] = lines[..] else { panic!("{output}") };
    assert!(
        first.contains("created") && result == "configmap/settings created, ready" && last.contains("settled"),
        "{lines:?}"
    );
}

#[test]
fn a_report_or_a_recording_in_a_pipe_that_nobody_opens_does_not_outlast_the_timeout() {
    let bench = Bench::new();
    let settings = config("settings", json!({}));
    let pipe = bench.file("placeholder", "").with_file_name("pipe");
    mknodat(CWD, &pipe, FileType::Fifo, Mode::RUSR | Mode::WUSR, 0).unwrap();
    bench.apply_with("--record pipe --timeout 5s", &[&settings]).exits(2).error_has("cannot write the recording pipe");
    assert!(!bench.exists(&settings));
    let unready = deployment(template("v1").held_at(Start));
    bench.apply_with("--junit pipe --timeout 5s", &[&unready]).says("some output is lost").exits(3);
}
