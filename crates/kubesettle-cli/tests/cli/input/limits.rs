//! Input past a limit is refused within a cap on memory and processor time. The kernel enforces both.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use serde_json::json;

use crate::support::manifests::config;
use crate::support::{Bench, Invocation};

/// In KiB and seconds. They leave room for a build without optimisation.
const CAPS: &str = "ulimit -d 600000 && ulimit -t 30";
const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

fn capped(bench: &Bench<'_>, words: &str) -> Command {
    let mut shell = bench.command("/bin/sh", "-c");
    shell.args([&format!(r#"{CAPS} && exec "$0" "$@""#), env!("CARGO_BIN_EXE_kubesettle")]);
    shell.args(words.split_whitespace()).args(["-n", &bench.namespace]);
    shell
}

#[track_caller]
fn assert_refused(bench: &Bench<'_>, words: &str, error: &str) {
    Invocation::start(&mut capped(bench, words)).exits(2).error_has(error);
}

/// It takes no room on the disk.
fn file_of_size(bench: &Bench<'_>, name: &str, bytes: u64) {
    File::create(bench.file(name, "")).unwrap().set_len(bytes).unwrap();
}

fn plan(rest: &str) -> String {
    format!("apiVersion: kubesettle/v1\nkind: Plan\nname: a\n{rest}")
}

#[test]
fn endless_and_oversized_files_are_refused() {
    let bench = Bench::new();
    bench.file("a.yaml", HEAD);
    bench.file("plan.yaml", plan("params: {a: {}}\nphases: [{name: a, steps: [{name: a, apply: a.yaml}]}]"));
    for words in ["apply -f ", "run ", "run plan.yaml --param-file a=", "wait --zarf ", "wait pod/a --rules "] {
        assert_refused(&bench, &format!("{words}/dev/zero"), "cannot read /dev/zero: it has more than 128 MiB");
    }
    file_of_size(&bench, "huge", (1 << 30) + 1);
    assert_refused(&bench, "apply -f huge", "cannot read huge: it has more than 128 MiB");
    assert_refused(&bench, "replay huge", "cannot read huge: it has more than 1024 MiB");
    file_of_size(&bench, "full", 128 << 20);
    assert_refused(&bench, "apply -f a.yaml -f full", "full:1: with this, the input has more than 128 MiB");
}

#[test]
fn endless_standard_input_downloads_and_kustomizations_are_refused() {
    let bench = Bench::new();
    let mut from_stdin = capped(&bench, "apply -f -");
    from_stdin.stdin(File::open("/dev/zero").unwrap());
    Invocation::start(&mut from_stdin).exits(2).error_has("cannot read standard input: it has more than 128 MiB");

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/a.yaml", server.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut connection = server.accept().unwrap().0;
        BufReader::new(&connection).lines().find(|line| line.as_ref().unwrap().is_empty());
        connection.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        while connection.write_all(&[b'#'; 1 << 16]).is_ok() {}
    });
    assert_refused(&bench, &format!("apply -f {url}"), &format!("cannot download {url}: it has more than 128 MiB"));

    // `kustomize build` is then the shell, running this file.
    let script = bench.file("build", "exec cat /dev/zero");
    std::os::unix::fs::symlink("/bin/sh", script.with_file_name("kustomize")).unwrap();
    let mut rendering = capped(&bench, "apply -k base");
    rendering.env("PATH", format!("{}:/usr/bin:/bin", script.parent().unwrap().display()));
    Invocation::start(&mut rendering).exits(2).error_has("cannot render base: it has more than 128 MiB");
}

#[test]
fn deep_nesting_is_refused() {
    let bench = Bench::new();
    for (open, close) in
        [("{\"a\":", "}"), ("[", "]"), ("- ", ""), ("? ", ""), ("{\"kind\":\"List\",\"items\":[", "]}")]
    {
        bench.file("deep.yaml", format!("{}1{}", open.repeat(100_000), close.repeat(100_000)));
        assert_refused(&bench, "apply -f deep.yaml", "deep.yaml:1: it is nested more than 100 levels deep");
    }
}

#[test]
fn aliases_and_parameters_cannot_multiply_the_input() {
    const ERROR: &str = "aliases or parameters expand to more than 256 MiB";
    let bench = Bench::new();
    for seed in ["x", "{a: {b: c}}"] {
        let links = (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
        bench.file("bomb.yaml", format!("a0: &a0 {seed}\n{}", links.collect::<String>()));
        assert_refused(&bench, "apply -f bomb.yaml", ERROR);
    }
    let long = "x".repeat(100_000);
    bench.file("half.yaml", format!("{HEAD}a: &a {long}\nb: [{}]", "*a,".repeat(1500)));
    assert_refused(&bench, "apply -f half.yaml -f half.yaml", &format!("half.yaml:5: {ERROR}"));

    bench.file("a.yaml", config("a", json!({"a": "${{ params.a }}".repeat(10_000)})));
    let steps = "phases: [{name: a, steps: [{name: a, apply: a.yaml}]}]";
    bench.file("plan.yaml", plan(&format!("params: {{a: {{default: {long}}}}}\n{steps}")));
    assert_refused(&bench, "run plan.yaml", &format!("a.yaml:1: {ERROR}"));
}

#[test]
fn too_many_objects_are_refused() {
    let bench = Bench::new();
    bench.file("many.json", format!("{}\n", config("a", json!({}))).repeat(50_001));
    assert_refused(&bench, "apply -f many.json", "many.json:50001: with this, the input has more than 50000 objects");
}

#[test]
fn too_many_steps_and_rules_are_refused() {
    let bench = Bench::new();
    let lines = |count, line: &str| (0..count).map(|n| line.replace('@', &format!("{n}")) + "\n").collect::<String>();
    bench.file("plan.yaml", plan("phases:\n- name: a\n  steps:\n") + &lines(1001, "  - {name: s@, wait: pod/a}"));
    assert_refused(&bench, "run plan.yaml", "plan.yaml:1007: with this, there are more than 1000 steps");
    let components = lines(1001, "- {name: c@, healthChecks: [{apiVersion: v1, kind: Pod, name: a}]}");
    bench.file("zarf.yaml", format!("kind: ZarfPackageConfig\ncomponents:\n{components}"));
    assert_refused(&bench, "wait --zarf .", "zarf.yaml:1003: with this, there are more than 1000 steps");
    bench.file("rules.yaml", lines(5001, "- {apiVersion: a.test/v1, kind: K@, current: 'true'}"));
    assert_refused(
        &bench,
        "wait pod/a --rules rules.yaml",
        "rules.yaml:5001: with this, there are more than 5000 rules",
    );
}

#[test]
fn long_and_deep_expressions_are_refused() {
    let bench = Bench::new();
    let long = "a".repeat(20_000);
    for (flag, error) in [
        (format!("-l {long}"), "the selector is longer than 16384 bytes"),
        (format!("--field-selector a={long}"), "the selector is longer than 16384 bytes"),
        (format!("--all --for jsonpath={{.{long}}}"), "4096 bytes"),
        (format!("--all --for condition={long}"), "4096 bytes"),
        (format!("--all --for cel={long}"), "longer than 16384 bytes"),
        (format!("--all --for jsonpath={{.a{}}}", "[?(@".repeat(500)), "nested"),
        (format!("--all --for cel={}", "(".repeat(5000)), "nested"),
    ] {
        assert_refused(&bench, &format!("wait pods {flag}"), error);
    }
}
