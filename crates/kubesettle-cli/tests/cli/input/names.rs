//! Files with odd names, and things that are not quite files.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::manifests::{config, plan};
use crate::support::{Bench, Invocation};

#[test]
fn odd_names_are_read_alone_and_in_a_folder() {
    let bench = Bench::new();
    let files = ["-dash.yaml", ".yaml", "a b.yaml", "a,b.yaml", "a[1]*?.yaml", "é'\"$x.yaml"];
    let mut all = Vec::new();
    for (index, file) in files.into_iter().enumerate() {
        bench.file(file, config(&format!("c{index}"), json!({})));
        all.push(format!("configmap/c{index}"));
        Invocation::start(bench.kubesettle("status --local -o name -f").arg(file)).exits(0).results(&[&all[index]]);
    }
    bench.file("LOUD.YAML", config("loud", json!({})));
    let all: Vec<_> = all.iter().map(String::as_str).collect();
    let printed = bench.run("apply -f . -o name").exits(0).results(&all);
    assert!(
        printed.stderr.contains("skipped ./LOUD.YAML, as its extension is not in lower case"),
        "{}",
        printed.stderr
    );
    assert_eq!(bench.kubectl("create --dry-run=client --validate=false -o name -f .").lines().collect::<Vec<_>>(), all);
    bench.run("apply -f LOUD.YAML -o name").exits(0).results(&["configmap/loud"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let bench = Bench::new();
    let file = std::ffi::OsStr::from_bytes(b"caf\xE9.yaml");
    bench.write(file, config("a", json!({})).to_string());
    for path in [file, ".".as_ref()] {
        Invocation::start(bench.kubesettle("status --local -o name -f").arg(path)).exits(0).results(&["configmap/a"]);
    }
}

#[test]
fn a_link_is_followed_and_one_that_dangles_is_an_error() {
    let bench = Bench::new();
    let real = bench.write("in/real.txt", config("a", json!({})).to_string());
    symlink("real.txt", real.with_file_name("a.yaml")).unwrap();
    symlink(".", real.with_file_name("loop")).unwrap();
    bench.run("status --local -o name -R -f in").exits(0).results(&["configmap/a"]);
    symlink("nowhere", real.with_file_name("b.yaml")).unwrap();
    for path in ["in", "in/b.yaml", "in/*.yaml"] {
        bench.run(&format!("status --local -f {path}")).exits(2).error_has("cannot read in/b.yaml");
    }
}

#[test]
fn each_file_of_a_mounted_config_map_is_read_once() {
    let bench = Bench::new();
    let mount = bench.file("in/..2030_01_01.7/a.yaml", config("a", json!({}))).ancestors().nth(2).unwrap().to_owned();
    bench.file("in/..2030_01_01.7/more/b.yaml", config("b", json!({})));
    bench.file("in/more2/..no-mount/c.yaml", config("c", json!({})));
    for (link, target) in
        [("..data", "..2030_01_01.7"), ("a.yaml", "..data/a.yaml"), ("more", "..data/more"), ("loop", ".")]
    {
        symlink(target, mount.join(link)).unwrap();
    }
    bench.run("apply -o name -f in").exits(0).results(&["configmap/a"]);
    bench.run("apply -o name -R -f in").exits(0).results(&["configmap/a", "configmap/b", "configmap/c"]);
}

#[test]
fn a_pipe_can_be_named_as_a_file() {
    let bench = Bench::new();
    bench.manifest(&[&config("a", json!({}))]);
    for script in [
        r#"cat app.yaml | "$0" status --local -o name -f /dev/fd/0"#,
        r#"mkfifo pipe; cat app.yaml > pipe & "$0" status --local -o name -f pipe"#,
    ] {
        let mut shell = bench.command("/bin/sh", "-c");
        Invocation::start(shell.args([script, env!("CARGO_BIN_EXE_kubesettle")])).exits(0).results(&["configmap/a"]);
    }
}

#[test]
fn the_folder_of_a_plan_is_not_a_pattern() {
    let bench = Bench::new();
    bench.file("[eu]/plan.yaml", plan("a", json!([{"name": "web", "apply": "app-*.yaml"}])));
    bench.file("[eu]/app-1.yaml", config("meant", json!({})));
    bench.file("e/app-1.yaml", config("other", json!({})));
    bench.run("run [eu]/plan.yaml -o name").exits(0).results(&["configmap/meant"]);
}
