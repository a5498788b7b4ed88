//! The text, the Markdown, and the program in `KUBECTL_EXTERNAL_DIFF`.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{CHANGE, NO_CHANGE, web};
use crate::releases::{assert_has, settings};
use crate::support::manifests::{Edit, config};
use crate::support::{Bench, CLUSTER, Invocation};

fn diff_with(bench: &Bench<'_>, variable: &str, value: &str) -> Invocation {
    Invocation::start(bench.kubesettle(&format!("diff -f app.yaml -n {}", bench.namespace)).env(variable, value))
}

#[test]
fn the_text_is_a_unified_diff_with_the_summary_and_the_digest_last() {
    let bench = Bench::new();
    let file = |mode: &str| config("settings", json!({"app.conf": format!("listen 80\nthe mode is {mode} today\n")}));
    bench.apply(&[&file("slow"), &web("v1", 0)]).exits(0);
    let digest = bench.json_diff("", &[&file("swift"), &web("v1", 0)], CHANGE).digest().to_owned();
    bench.run("diff -f app.yaml").exits(CHANGE).results(&[
        "--- configmap/settings (now)",
        "+++ configmap/settings (update)",
        "@@ -2,7 +2,7 @@ data.app.conf",
        " data:",
        "   app.conf: |",
        "     listen 80",
        "-    the mode is slow today",
        "+    the mode is swift today",
        " kind: ConfigMap",
        " metadata:",
        "   name: settings",
        "",
        "1 to update, 1 unchanged",
        &format!("digest: {digest}"),
    ]);
    bench.run("diff -f app.yaml -o name").exits(CHANGE).results(&["configmap/settings"]);

    let coloured = diff_with(&bench, "CLICOLOR_FORCE", "1").exits(CHANGE).stdout;
    assert_has(&coloured, "\x1b[7m\x1b[31mslow\x1b[0m\x1b[31m today");
    assert_has(&coloured, "\x1b[7m\x1b[32mswift\x1b[0m\x1b[32m today");
}

#[test]
fn text_from_the_manifests_stays_text_and_an_invisible_change_is_seen() {
    let bench = Bench::new();
    let hostile = "```\n````\n</details>\n@everyone\n::error::x\n##[error]y\n";
    let data = |tail: &str| json!({"a": format!("{hostile}{tail}\n"), "b": format!("\u{1b}[2J{tail}")});
    bench.apply(&[&config("settings", data("end"))]).exits(0);
    let invalid = config("invalid", json!({})).with("metadata/labels/a", "`[link](x) <b>\n# heading");
    let objects = [&config("settings", data("end\u{200b}\u{202e}")), &invalid];
    for format in ["", "-o markdown", "-o json"] {
        let text = bench.diff(format, &objects).exits(5).stdout;
        assert!(!text.contains(['\u{1b}', '\u{202e}']) && !text.contains("##[error]"), "{text}");
        assert!(text.lines().all(|line| !line.trim_start().starts_with("::")), "{text}");
        assert_has(&text.to_lowercase(), "\\u202e");
    }

    bench.manifest(&[&config("new", json!({"a": hostile})), &invalid]);
    let markdown = bench.run("diff -f app.yaml -o markdown").exits(5).stdout;
    let mut fence = None;
    let mut outside = Vec::new();
    for line in markdown.lines() {
        match (fence, line.strip_suffix("diff").filter(|start| start.starts_with("```"))) {
            (None, Some(opening)) => fence = Some(opening),
            (None, None) => outside.push(line),
            (Some(opening), _) if line.trim().starts_with(opening) => fence = None,
            (Some(_), _) => {}
        }
    }
    outside.retain(|line| !line.is_empty());
    assert!(
        outside[1].starts_with("- **error:** `` configmap/invalid would be refused") && outside[1].ends_with(" ``")
    );
    let sections = ["new (create)", "invalid (refused)"]
        .map(|title| [format!("<details><summary><code>configmap/{title}</code></summary>"), "</details>".to_owned()]);
    assert_eq!(outside[2..], sections.concat());
}

#[test]
fn the_markdown_fits_a_comment_and_keeps_the_small_changes_and_the_digest() {
    let bench = Bench::new();
    let large = |index| config(&format!("large-{index}"), json!({"a": "a line of some length\n".repeat(400)}));
    let mut objects: Vec<Value> = (0..60).map(large).collect();
    objects.push(settings("the-last-one"));
    let markdown = bench.diff("-o markdown", &Vec::from_iter(&objects)).exits(CHANGE).stdout;
    assert!((50_000..65_536).contains(&markdown.len()), "{}", markdown.len());
    assert_eq!(markdown.matches("<details>").count(), markdown.matches("</details>").count());
    for part in [
        "### kubesettle: 61 to create",
        "the-last-one",
        "more lines do not fit",
        "more objects do not fit",
        "\ndigest: `",
    ] {
        assert_has(&markdown, part);
    }
    bench.apply(&[&settings("1")]).exits(0);
    assert_has(&bench.diff("-o markdown", &[&settings("1")]).exits(NO_CHANGE).stdout, "### kubesettle: no changes");
}

#[test]
fn a_change_late_in_a_long_line_or_a_crlf_file_is_in_the_markdown() {
    let bench = Bench::new();
    let files = |last: &str| {
        let data = json!({"crlf": format!("{}{last}\r\n", "line\r\n".repeat(500)), "long": format!("{}={last}", "x".repeat(9000))});
        config("files", data)
    };
    bench.apply(&[&files("slow")]).exits(0);
    let markdown = bench.diff("-o markdown", &[&files("swift")]).exits(CHANGE).stdout;
    for part in ["\n-    slow\\r\n-…x", "x=slow\n+    swift\\r\n+…x", "x=swift\n"] {
        assert_has(&markdown, part);
    }
}

#[test]
fn an_external_program_gets_the_folders_and_the_files_that_kubectl_gives_it() {
    let bench = Bench::new();
    let script = bench.file("compare", "#!/bin/sh\nfor d in \"$1\" \"$2\"; do d=${d##*/}; echo \"${d%%-*}\"; done\n/bin/ls \"$1\" \"$2\" | /bin/grep -v /\nshift 2\necho \"$@\"\nexit 1\n");
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    bench.apply(&[&settings("1")]).exits(0);
    bench.manifest(&[&settings("2"), &web("v1", 0)]);
    let command = format!("{} --one two", script.display());
    let mut kubectl = CLUSTER.kubectl();
    kubectl.args(["diff", "-n", &bench.namespace, "-f"]).arg(script.with_file_name("app.yaml"));
    let theirs = Invocation::start(kubectl.env("KUBECTL_EXTERNAL_DIFF", &command)).exits(1).stdout;
    let ours = diff_with(&bench, "KUBECTL_EXTERNAL_DIFF", &command).exits(CHANGE);
    assert_eq!(ours.stdout, theirs);
    assert_has(&ours.stdout, &format!("apps.v1.Deployment.{}.web", bench.namespace));
    assert_has(&ours.stderr, "1 to create, 1 to update\ndigest: ");
    diff_with(&bench, "KUBECTL_EXTERNAL_DIFF", "no-such-program").exits(2).error_has("cannot run no-such-program");
}

#[test]
fn flags_that_mean_nothing_for_a_diff_or_without_one_are_refused() {
    let bench = Bench::new();
    bench.manifest(&[&settings("1")]);
    for words in
        ["diff -f app.yaml --junit a.xml", "diff -f app.yaml --record a.jsonl", "apply -f app.yaml -o markdown", "diff"]
    {
        bench.run(words).exits(2);
    }
    assert!(!bench.exists(&settings("1")));
}
