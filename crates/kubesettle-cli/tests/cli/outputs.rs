//! What is printed for logs and for machines, and what a signal or a closed pipe does to it.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};
use testkit::Stage::{Run, Start};
use testkit::log_annotation;

use crate::causes::replay;
use crate::support::manifests::{Edit, config, crashing, deployment, job, template};
use crate::support::{Bench, Invocation};

#[test]
fn quiet_leaves_the_results_and_verbose_adds_the_pods_and_the_evidence() {
    let printed = Bench::new().apply_with("-q", &[&deployment(template("v1"))]).exits(0);
    assert_eq!(printed.results(&["deployment.apps/web created, ready"]).stderr, "");

    let progress = |flags: &[&str]| {
        let stderr = Invocation::start(replay("crash_loop").args(flags)).exits(1).stderr;
        stderr.split_once("error: ").unwrap().0.to_owned()
    };
    let plain = progress(&[]);
    let verbose = progress(&["-v"]);
    assert_eq!(plain.matches("web: container app crashes with exit code 1").count(), 1, "{plain}");
    assert!(!plain.contains("DATABASE_URL") && !plain.contains("web: web-"), "{plain}");
    assert!(verbose.contains("DATABASE_URL") && verbose.contains("web: web-"), "{verbose}");
}

#[test]
fn logs_are_followed_even_for_a_job_that_is_over_at_once() {
    let quick = job(template("v1").scripted(Run.release()).scripted(log_annotation("one\ntwo")));
    Bench::new().apply_with("--logs -q", &[&quick]).says("/app | one").says("/app | two").exits(0);
}

#[test]
fn json_lines_give_each_update_and_end_with_the_report() {
    let printed = Bench::new().apply_with("-o jsonl", &[&job(crashing("boom"))]).exits(1);
    let lines: Vec<Value> = printed.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let first = &lines[0];
    let last = lines.last().unwrap();
    assert_eq!(
        json!([first["type"], first["change"], first["object"]["name"]]),
        json!(["written", "created", "migrate"])
    );
    assert!(["judged", "diagnosed"].iter().all(|kind| lines.iter().any(|line| line["type"] == *kind)));
    assert_eq!(json!([last["type"], last["outcome"]]), json!(["report", "failed"]));
    assert_eq!(last["objects"][0]["findings"][0]["logs"]["lines"], json!(["boom"]));
}

/// Each case's name, and the type of its failure, or else whether it has passed or was skipped.
pub fn cases(xml: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let describe = |case: roxmltree::Node<'_, '_>| {
        let is_skipped = case.children().any(|child| child.has_tag_name("skipped"));
        let status = if is_skipped { "skipped" } else { "passed" };
        let fault = case.children().find_map(|child| child.attribute("type")).unwrap_or(status);
        format!("{}: {fault}", case.attribute("name").unwrap())
    };
    document.descendants().filter(|node| node.has_tag_name("testcase")).map(describe).collect()
}

#[test]
fn junit_has_a_case_for_each_object_and_is_never_green_after_a_failure() {
    let bench = Bench::new();
    let settings = config("settings", json!({}));
    bench.apply_with("--junit no/such/folder.xml", &[&settings]).exits(2).error_has("no/such/folder.xml");
    bench.apply_with("--junit ./app.yaml", &[&settings]).exits(2).error_has("is an input");
    assert!(!bench.exists(&settings));

    bench.apply_with("--junit out.xml", &[&settings, &job(crashing("boom"))]).exits(1);
    assert_eq!(cases(&bench.read("out.xml")), ["job.batch/migrate: failed-pod", "configmap/settings: passed"]);
    assert!(bench.read("out.xml").contains("| boom"));

    bench.run("status pods --context none --junit out.xml").exits(4);
    assert_eq!(cases(&bench.read("out.xml")), ["the command: unreachable"]);
}

#[test]
fn bad_input_leaves_no_earlier_junit_report_and_harms_no_other_file() {
    let bench = Bench::new();
    bench.file("bad.yaml", "kind: [");
    for words in [
        "apply -f bad.yaml --junit out.xml",
        "apply --no-such-flag --junit=out.xml",
        "wait widget/a -q -v --junit out.xml",
    ] {
        bench.apply_with("--junit out.xml", &[&config("settings", json!({}))]).exits(0);
        assert_eq!(cases(&bench.read("out.xml")), ["configmap/settings: passed"]);
        bench.run(words).exits(2);
        assert_eq!(cases(&bench.read("out.xml")), ["the command: not-run"], "{words}");
    }
    bench.run("apply --junit bad.yaml").exits(2);
    assert_eq!(bench.read("bad.yaml"), "kind: [");
}

pub fn in_github_actions(bench: &Bench<'_>, words: &str) -> Invocation {
    let workspace = bench.file("summary.md", "earlier\n").parent().unwrap().to_owned();
    let mut command = bench.kubesettle(words);
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "summary.md").env("GITHUB_WORKSPACE", workspace);
    Invocation::start(command.args(["-n", &bench.namespace]))
}

#[test]
fn github_gets_an_annotation_at_the_manifest_and_a_summary() {
    let bench = Bench::new();
    let file = bench.manifest(&[&config("settings", json!({})), &job(crashing("100% broken"))]);
    let printed = in_github_actions(&bench, &format!("apply -f {}", file.display())).exits(1);
    let commands: Vec<_> = printed.stderr.lines().filter(|line| line.starts_with("::")).collect();
    let ["::group::kubesettle: progress", "::endgroup::", annotation] = commands[..] else {
        panic!("{}", printed.stderr)
    };
    assert!(annotation.starts_with("::error file=app.yaml,line=4,title=job.batch/migrate::BackoffLimitExceeded"));
    assert!(annotation.contains("%0A    | 100%25 broken%0A"), "{annotation}");
    let summary = bench.read("summary.md");
    for part in ["earlier\n\n### kubesettle: failed", "| ` configmap/settings ` | created | ready |", "| 100% broken"] {
        assert!(summary.contains(part), "{summary}");
    }

    bench.file("bad.yaml", "kind: Pod\nmetadata: [\n");
    in_github_actions(&bench, "apply -f bad.yaml").says("::error file=bad.yaml,line=").exits(2);
}

#[test]
fn a_signal_ends_the_wait_with_the_report_so_far() {
    let bench = Bench::new();
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let mut run = bench.apply_with("-o json --junit out.xml", &[&deployment(template("v1").held_at(Start))]);
        let printed = run
            .says("is not ready")
            .signal(signal)
            .exits(code)
            .error_has("interrupted after")
            .error_has("0 of 1 pod ready");
        assert_eq!(serde_json::from_str::<Value>(&printed.stdout).unwrap()["outcome"], "interrupted");
        assert_eq!(cases(&bench.read("out.xml")).len(), 1);
    }
}

#[test]
fn closed_pipes_change_no_exit_code() {
    let bench = Bench::new();
    for (object, code) in [(deployment(template("v1")), 0), (job(crashing("boom")), 1)] {
        bench.manifest(&[&object]);
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let mut command = bench.kubesettle(&format!("apply -f app.yaml -o jsonl --logs -n {}", bench.namespace));
        assert_eq!(command.stdout(closed()).stderr(closed()).status().unwrap().code(), Some(code));
    }
}
