//! A Secret's values reach no output, and text from the cluster acts on nothing.

use serde_json::{Value, json};

use crate::outputs::{cases, in_github_actions};
use crate::support::manifests::{Edit, config, crashing, custom, job, object};
use crate::support::{Bench, FAR_AHEAD};

const PASSWORD: &str = "hunter2-s3cret";
const ENCODED: &str = "aHVudGVyMi1zM2NyZXQ=";
const EVERY_OUTPUT: &str = "-v -o jsonl --junit out.xml --record run.jsonl --record-details";

fn secret() -> Value {
    object("v1", "Secret", "login", json!({"stringData": {"password": PASSWORD}}))
}

/// Runs the command, and gives stdout, stderr and each file.
pub fn outputs(bench: &Bench<'_>, words: &str, code: i32) -> [String; 5] {
    let printed = in_github_actions(bench, &format!("{words} {EVERY_OUTPUT}")).exits(code);
    bench.run("replay run.jsonl").exits(code);
    [printed.stdout, printed.stderr, bench.read("out.xml"), bench.read("summary.md"), bench.read("run.jsonl")]
}

#[track_caller]
fn assert_no_value(outputs: &[String]) {
    for output in outputs {
        assert!(!output.contains(PASSWORD) && !output.contains(ENCODED), "{output}");
    }
}

#[test]
fn a_value_is_hidden_in_logs_environments_and_annotations() {
    let bench = Bench::new();
    let talkative = crashing(&format!("login with {PASSWORD} failed\nor {ENCODED}"));
    let talkative =
        talkative.with("spec/containers/0/env", json!([{"name": "URL", "value": format!("db://me:{PASSWORD}@db")}]));
    bench.manifest(&[&secret().annotated("copy", PASSWORD), &job(talkative).annotated("copy", ENCODED)]);
    let all = outputs(&bench, "apply -f app.yaml --logs", 1);
    assert_no_value(&all);
    assert!(all[..4].iter().all(|output| output.contains("login with [hidden] failed")));
    assert!(all[4].contains("login with hidden-"));
}

#[test]
fn a_value_is_hidden_where_the_server_echoes_it_about_another_object() {
    let bench = Bench::new();
    let settings = config("settings", json!({"password": PASSWORD}));
    bench.admit_only("!has(object.data)", &settings, &format!("{PASSWORD} is too weak"));
    bench.manifest(&[&secret(), &settings]);
    let all = outputs(&bench, "apply -f app.yaml", 1);
    assert_no_value(&all);
    assert!(all[1].contains("[hidden] is too weak"));
}

#[test]
fn a_secret_that_is_only_in_the_cluster_is_judged_and_replayed_without_its_values() {
    let bench = Bench::new();
    let expecting = format!("jsonpath={{.data.password}}={ENCODED}");
    bench.manifest(&[&secret().annotated("kubesettle/wait-for", &expecting)]);
    bench.kubectl("apply -f app.yaml");
    assert_no_value(&outputs(&bench, "wait secret/login", 0));
    assert_no_value(&outputs(&bench, &format!("status secrets --for {expecting}"), 0));
    assert_no_value(&outputs(&bench, "status secret/login --for jsonpath={.data.password}=b3RoZXI=", 3));

    // Its value before the write is in no manifest.
    bench.manifest(&[&secret().with("stringData/password", "another-one")]);
    let all = outputs(&bench, "apply -f app.yaml", 0);
    assert_no_value(&all);
    bench.run("replay run.jsonl").exits(0).results(&["secret/login configured, ready"]);
}

#[test]
fn text_from_the_cluster_is_no_escape_command_or_markup() {
    const HOSTILE: &str = "a\u{1b}]0;title\u{7}\u{1b}[2J\u{9b}0m\r\n::add-mask::b\n  ::stop-commands::c ##[error]d ##vso[task.complete]\n\
        ```\n</failure><b>e</b> ]]> | [link](https://example.com) `\u{202e}\u{ffff}";
    let bench = Bench::new();
    let (definition, note) = custom(&bench.group());
    bench.apply(&[&definition, &note.clone().annotated("kubesettle/skip-wait", "true")]).exits(0);
    bench.warn_about(&note, "::Evil::", HOSTILE, FAR_AHEAD);
    bench.report(&note, json!({"conditions": [{"type": "Ready", "status": "False", "message": HOSTILE}]}));
    bench.manifest(&[&note, &job(crashing(&HOSTILE.replace(['\u{9b}', '\u{ffff}'], "")))]);

    let [stdout, stderr, junit, summary, _] =
        outputs(&bench, "apply -f app.yaml --logs --no-fail-fast --timeout 20s", 1);
    for output in [&stdout, &stderr, &junit, &summary] {
        assert!(output.contains("stop-commands"), "{output}");
        assert!(
            !output.contains(|character: char| character.is_control() && character != '\n' || character == '\u{202e}'),
            "{output:?}"
        );
        assert!(!output.contains("##[") && !output.contains("##vso["), "{output}");
    }
    let commands = stderr.lines().chain(stdout.lines()).filter(|line| line.trim_start().starts_with("::"));
    let starts: Vec<_> = commands.filter_map(|line| line.split(',').next()).collect();
    assert_eq!(
        starts,
        ["::group::kubesettle: progress", "::endgroup::", "::error file=app.yaml", "::error file=app.yaml"]
    );
    let report: Value = serde_json::from_str(stdout.lines().last().unwrap()).unwrap();
    assert!(report["objects"][0]["message"].as_str().unwrap().ends_with(HOSTILE), "JSON loses nothing");
    assert!(cases(&junit).len() == 2 && !junit.contains("<b>"));

    // Outside its one fence, the summary has such text only as code, in cells that it cannot leave.
    let [table, _, after] = summary.split("\n````").collect::<Vec<_>>()[..] else { panic!("{summary}") };
    assert_eq!(after, "\n");
    for row in table.lines().filter(|line| line.contains("stop-commands")) {
        assert_eq!((row.matches('|').count(), row.matches('`').count()), (6, 4), "{row}");
    }
}
