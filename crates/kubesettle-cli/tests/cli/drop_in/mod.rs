//! Each command line is run through the real kubectl and through kubesettle, and stdout and the exit code compared.
//!
//! The deliberate differences are read from the table in docs/kubectl.md, so that the page cannot go out of date.

mod fixture;
mod lines;

use std::process::Command;

use testkit::Stage::Start;

use crate::support::manifests::{Edit, template, workload};
use crate::support::{Bench, CLUSTER, Invocation, project};

#[derive(Debug, PartialEq)]
struct Answer {
    code: i32,
    stdout: String,
}

fn answer(mut command: Command, bench: &Bench<'_>, line: &str) -> Answer {
    let line = line.replace("NS", &bench.namespace).replace("GROUP", &bench.group());
    command.current_dir(bench.file("cwd", "").parent().unwrap());
    // kubectl refuses -n beside -A.
    if !line.contains(" -A") && !line.contains("--all-namespaces") {
        command.args(["-n", &bench.namespace]);
    }
    let output = command.args(line.split_whitespace()).output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap().replace(&bench.namespace, "NS");
    Answer { code: output.status.code().unwrap(), stdout }
}

/// kubectl's answer and ours. A line that deletes gets a fixture of its own for each.
fn answers(shared: &Bench<'_>, line: &str) -> [Answer; 2] {
    [true, false].map(|is_kubectl| {
        let own = line.starts_with("delete").then(fixture::disposable);
        let bench = own.as_ref().unwrap_or(shared);
        let mut command = if is_kubectl { CLUSTER.kubectl() } else { bench.kubesettle("") };
        command.arg("--cache-dir").arg(bench.file("cache/made", "").parent().unwrap());
        let mut answer = answer(command, bench, line);
        if own.is_some() {
            answer.stdout += &format!("left: {:?}", fixture::what_is_left(bench));
        }
        answer
    })
}

/// The errors that `check` finds. Many lines only sit out a timeout, so several run side by side.
fn faults<T: Sync>(cases: &[T], check: impl Fn(&T) -> Option<String> + Sync) -> Vec<String> {
    const LANES: usize = 6;
    std::thread::scope(|scope| {
        let lane = |first| cases.iter().skip(first).step_by(LANES).filter_map(&check).collect::<Vec<_>>();
        let lanes: Vec<_> = (0..LANES).map(|first| scope.spawn(move || lane(first))).collect();
        lanes.into_iter().flat_map(|lane| lane.join().unwrap()).collect()
    })
}

#[test]
fn these_lines_give_the_same_stdout_and_exit_code_as_kubectl() {
    let bench = fixture::shared();
    let with_code = |lines: &[&'static str], code| lines.iter().map(|line| (*line, code)).collect::<Vec<_>>();
    let lines = [with_code(lines::SUCCEED, 0), with_code(lines::FAIL, 1)].concat();
    assert!(lines.len() >= 80);
    let faults = faults(&lines, |(line, code)| {
        let [theirs, ours] = answers(&bench, line);
        (theirs != ours || ours.code != *code)
            .then(|| format!("{line}\n  kubectl:    {theirs:?}\n  kubesettle: {ours:?}"))
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_documented_difference_is_real_and_has_the_documented_exit_codes() {
    let page = project::read("docs/kubectl.md");
    let table = page
        .lines()
        .skip_while(|line| !line.starts_with("| Example |"))
        .skip(2)
        .take_while(|line| line.starts_with('|'));
    let rows: Vec<Vec<_>> = table
        .map(|row| row.replace("\\|", "\0").split('|').map(|cell| cell.trim().replace('\0', "|")).collect())
        .collect();
    assert!(rows.len() >= 20);
    let bench = fixture::shared();
    let faults = faults(&rows, |cells| {
        // The page quotes for a shell.
        let line = cells[1].trim_matches('`').replace('\'', "");
        let [theirs, ours] = answers(&bench, &line);
        (theirs == ours || [theirs.code, ours.code].map(|code| code.to_string()) != cells[2..4])
            .then(|| format!("{line}\n  kubectl:    {theirs:?}\n  kubesettle: {ours:?}"))
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn rollout_status_prints_kubectls_lines_as_the_rollout_goes_and_runs_as_its_plugin() {
    let bench = Bench::new();
    bench.create(&workload("Deployment", template("v1").held_at(Start)));
    let plugins = std::path::Path::new(env!("CARGO_BIN_EXE_kubectl-settle")).parent().unwrap();
    let mut kubectl = CLUSTER.kubectl();
    kubectl.env("PATH", plugins).args(["settle", "rollout", "status", "deploy/web", "-n", &bench.namespace]);
    crate::support::until("the controller counts the pod", || {
        bench.list("apps/v1", "Deployment")[0]["status"]["updatedReplicas"] == 1
    });
    let mut run = Invocation::start(&mut kubectl);
    run.says("container app is not ready");
    bench.release(Start);
    run.exits(0).results(&[
        r#"Waiting for deployment "web" rollout to finish: 0 of 1 updated replicas are available..."#,
        r#"deployment "web" successfully rolled out"#,
    ]);
}
