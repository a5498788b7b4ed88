//! A flag of kubectl's or Helm's is either accepted or answered with what to use in its place.

use std::process::{Command, Stdio};

use serde_json::json;
use testkit::Tools;

use crate::support::manifests::config;
use crate::support::{Bench, Invocation};

/// The flags that the other tool's help lists for this command.
fn flags_of(command: &str) -> Vec<String> {
    let (tool, words) = command.split_once(' ').unwrap();
    let mut help = Command::new(Tools::find().unwrap().path(tool));
    help.env_clear().args(words.split(' '));
    if words != "options" {
        help.arg("--help");
    }
    let help = Invocation::start(&mut help).exits(0).stdout;
    let names = help.lines().filter(|line| line.starts_with("  ")).filter_map(|line| {
        let first_two = line.split_whitespace().take(2);
        let name = first_two.take_while(|word| word.starts_with('-')).find(|word| word.starts_with("--"))?;
        name.split(['=', ':']).next()
    });
    names.map(str::to_owned).collect()
}

/// `--help` after the words keeps a valid command from running.
fn error_for(words: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubesettle"));
    let output = command.env_clear().stdin(Stdio::null()).args(words.split(' ')).arg("--help").output().unwrap();
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn no_flag_of_kubectls_or_helms_is_left_to_the_nearest_spelling() {
    let mut unanswered = Vec::new();
    for (ours, theirs) in [
        ("apply", &["kubectl apply", "kubectl options", "helm install", "helm upgrade"][..]),
        ("diff", &["kubectl diff", "helm upgrade"]),
        ("wait", &["kubectl wait"]),
        ("delete", &["kubectl delete", "helm uninstall"]),
        ("rollout status", &["kubectl rollout status"]),
        ("rollback", &["helm rollback"]),
        ("history", &["helm history"]),
        ("scale", &["kubectl scale"]),
        ("port-forward", &["kubectl port-forward"]),
    ] {
        for command in theirs {
            let flags = flags_of(command);
            assert!(flags.len() >= 2, "{command} has only {flags:?}");
            for flag in flags {
                let error = error_for(&format!("{ours} {flag}"));
                // Only clap's own answer has a usage line.
                if error.contains("unexpected argument") && (error.contains("Usage:") || !error.contains("tip:")) {
                    unanswered.push(format!("{ours} {flag}"));
                }
            }
        }
    }
    assert_eq!(unanswered, [""; 0]);
}

#[test]
fn the_answer_names_the_equivalent() {
    let bench = Bench::new();
    for (words, advice) in [
        ("apply -f app.yaml --force", "kubesettle/recreate"),
        ("apply -f app.yaml --wait=true", "always waits"),
        ("apply --release web --chart web --repo https://charts.example.com", "--helm-arg=--FLAG=VALUE"),
        ("apply --release web --chart web -f values.yaml", "with --values"),
        ("apply web ./chart", "--release NAME --chart CHART"),
        ("--kube-context prod apply -f app.yaml", "use --context"),
        ("apply -f app.yaml --dry-run", "--dry-run=server"),
        ("apply -f app.yaml --dry-run=client", "`kubesettle diff`"),
        ("rollback --release web", "with no flag"),
        ("history --release web", "with no flag"),
        ("delete web", "--release web"),
        ("rollback web 3", "--to NUMBER"),
        ("upgrade web ./chart", "`kubesettle apply --release NAME --chart CHART`"),
        ("rollout undo deployment/web", "`kubesettle rollback NAME`"),
    ] {
        let printed = bench.run(words).exits(2).error_has(advice);
        assert!(!printed.stderr.contains("similar"), "{}", printed.stderr);
    }
    bench.run("apply -f app.yaml --timeuot 5m").exits(2).error_has("a similar argument exists: '--timeout'");
}

#[test]
fn server_side_is_accepted_and_cannot_be_turned_off() {
    let bench = Bench::new();
    let settings = config("settings", json!({}));
    bench.apply_with("--server-side=false", &[&settings]).exits(2).error_has("every apply is server-side");
    assert!(!bench.exists(&settings));
    bench.apply_with("--server-side", &[&settings]).exits(0).results(&["configmap/settings created, ready"]);
    bench.run("diff --server-side=true -f app.yaml").exits(0);
}
