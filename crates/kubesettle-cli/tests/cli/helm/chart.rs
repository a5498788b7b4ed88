//! `--chart`: what Helm renders for us, what it is given, and its errors.

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use testkit::Stage::Run;

use super::{GENERATED, deploy, fact, helm, hook, kubesettle, password, run, write_chart};
use crate::releases::{assert_has, config_maps, empty_config, parse, revisions};
use crate::support::manifests::{Edit, config, deployment, job, object, template};
use crate::support::{Bench, Invocation};

#[test]
fn a_chart_is_rendered_as_an_install_and_then_as_an_upgrade_that_keeps_its_password() {
    let bench = Bench::new();
    let seed = hook(empty_config("seed"), "pre-install");
    write_chart(&bench, GENERATED, &[&seed, &empty_config("dropped")]);
    deploy(&bench, "--set size=1").exits(0);
    assert_eq!([fact(&bench, "release"), fact(&bench, "size")], ["1 install", "1"]);
    let first = password(&bench);

    bench.delete(&seed);
    write_chart(&bench, GENERATED, &[&seed]);
    let diff = run(&bench, "diff --release shop --chart chart -o json").exits(1).stdout;
    assert!(diff.contains("2 upgrade") && diff.contains("prune") && !diff.contains(&first), "{diff}");
    deploy(&bench, &format!("--expect {}", parse(&diff)["digest"].as_str().unwrap())).exits(0);
    assert_eq!([fact(&bench, "release"), fact(&bench, "size"), password(&bench)], ["2 upgrade", "none", &first]);
    assert_eq!(config_maps(&bench), ["facts"]);
    assert_eq!(helm(&bench, "list -q").exits(0).stdout, "");

    // The record has the manifests, so a rollback needs no Helm.
    bench.run("rollback shop").exits(0);
    assert_eq!([fact(&bench, "release"), password(&bench)], ["1 install", &first]);
}

#[test]
fn the_capabilities_are_the_clusters() {
    let bench = Bench::new();
    let has = |api: &str| format!("{{{{ .Capabilities.APIVersions.Has `{api}` }}}}");
    let facts = json!({
        "version": "{{ .Capabilities.KubeVersion.Version }}",
        "has": format!("{} {}", has("apps/v1/Deployment"), has("extensions/v1beta1")),
    });
    write_chart(&bench, "", &[&config("facts", facts)]);
    deploy(&bench, "").exits(0);
    assert_eq!(fact(&bench, "version"), bench.api.get("/version").unwrap()["gitVersion"]);
    assert_eq!(fact(&bench, "has"), "true false");
}

#[test]
fn a_first_revision_that_adopts_a_workload_is_rendered_as_an_upgrade() {
    let bench = Bench::new();
    let web = deployment(template("v1")).with("spec/replicas", 0);
    bench.apply(&[&web]).exits(0);
    write_chart(&bench, GENERATED, &[&web]);
    deploy(&bench, "").exits(0);
    assert_eq!(fact(&bench, "release"), "2 upgrade");
}

#[test]
fn a_deploy_that_has_waited_for_the_lock_keeps_the_password_of_the_one_before() {
    let bench = Bench::new();
    write_chart(&bench, GENERATED, &[&hook(job(template("v1")), "pre-install")]);
    let mut first = deploy(&bench, "");
    first.says("1 active");
    let mut second = deploy(&bench, "");
    second.says("waiting");
    bench.release(Run);
    first.exits(0);
    assert_has(&second.exits(0).stdout, "secret/db unchanged");
    assert_eq!(fact(&bench, "release"), "2 upgrade");
    assert_eq!(revisions(&bench), ["1 settled", "2 settled"]);
}

#[test]
fn values_reach_helm_as_they_are_from_flags_files_and_pipes() {
    let bench = Bench::new();
    write_chart(
        &bench,
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: facts}\ndata: {all: {{ toJson .Values | quote }}}",
        &[],
    );
    bench.file("first.yaml", "a: first\nb: first\nc: first\n");
    let text = "$(touch ran); `touch ran` 'it' \"is\" -n é";
    let mut command = kubesettle(&bench, "apply --release shop --chart chart --values first.yaml --values - --set c=1");
    command.args(["--set", &format!("d={text}"), "--set-string", "e=1", "--helm-arg", "--set-json=f=[1]"]);
    Invocation::start(command.stdin(File::open(bench.file("piped", "b: piped\nc: piped")).unwrap())).exits(0);
    assert_eq!(parse(&fact(&bench, "all")), json!({"a": "first", "b": "piped", "c": 1, "d": text, "e": "1", "f": [1]}));
}

#[test]
fn a_chart_can_be_an_archive_a_url_or_a_version_in_a_repository() {
    let bench = Bench::new();
    write_chart(&bench, "", &[&config("facts", json!({"version": "{{ .Chart.Version }}"}))]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let folder = bench.file("repository/empty", "").with_file_name("");
    for version in ["1.0.0", "2.0.0"] {
        helm(&bench, &format!("package chart --version {version} -d repository")).exits(0);
    }
    helm(&bench, "repo index repository").exits(0);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let file = fs::read(folder.join(head[0].split(['/', ' ']).nth(2).unwrap())).unwrap();
            let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", file.len());
            stream.write_all(&[head.as_bytes(), &file].concat()).unwrap();
        }
    });
    helm(&bench, &format!("repo add local {url}")).exits(0);
    for (chart, version) in [
        ("repository/app-1.0.0.tgz", "1.0.0"),
        (&format!("{url}/app-2.0.0.tgz"), "2.0.0"),
        ("local/app --version 1.0.0", "1.0.0"),
    ] {
        run(&bench, &format!("apply --release shop --chart {chart}")).exits(0);
        assert_eq!(fact(&bench, "version"), version, "{chart}");
    }
}

#[test]
fn helm_has_our_cluster_and_our_login_whatever_its_environment_says() {
    let mut bench = Bench::new();
    write_chart(&bench, r#"{{ $_ := lookup "v1" "Secret" "kube-system" "" }}"#, &[&empty_config("facts")]);
    let token = bench.token(&["configmaps", "secrets", "leases"]);
    let account = format!("system:serviceaccount:{}:deployer", bench.namespace);
    let temporary = bench.file("tmp/empty", "").with_file_name("");
    let render = |bench: &Bench<'_>, flags: &str| {
        let mut command = kubesettle(bench, &format!("apply --release shop --chart chart {flags}"));
        command
            .env("HELM_KUBEAPISERVER", "https://127.0.0.1:1")
            .env("HELM_KUBEASUSER", "other")
            .env("TMPDIR", &temporary);
        Invocation::start(&mut command)
    };
    render(&bench, &format!("--as {account}")).exits(2).error_has(&account);
    render(&bench, "").exits(0);

    let credential =
        json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": token}});
    let script = format!("echo ran >>calls; echo '{credential}'");
    bench.log_in_with(
        json!({"exec": {"apiVersion": credential["apiVersion"], "command": "/bin/sh", "args": ["-c", script]}}),
    );
    render(&bench, "").exits(2).error_has(&account);
    assert_eq!(bench.read("calls"), "ran\n");
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 1, "the kubeconfig for Helm has been deleted");
}

#[test]
fn without_a_helm_that_is_new_enough_nothing_is_written() {
    let bench = Bench::new();
    write_chart(&bench, GENERATED, &[]);
    let old = bench.file("old/helm", "#!/bin/sh\necho v3.16.4+g7877b45\n");
    fs::set_permissions(&old, Permissions::from_mode(0o755)).unwrap();
    for (path, error) in [("missing", "helm is not on PATH; install Helm 3.17"), ("old", "helm 3.16 is too old")] {
        let mut command = kubesettle(&bench, "apply --release shop --chart chart");
        Invocation::start(command.env("PATH", path)).exits(2).error_has(error);
    }
    assert!(bench.list("v1", "Secret").is_empty() && bench.list("coordination.k8s.io/v1", "Lease").is_empty());
}

#[test]
fn an_error_names_the_template_and_no_password() {
    let bench = Bench::new();
    let misspelt = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: facts\ndate: {}\n";
    write_chart(&bench, misspelt, &[&empty_config("other")]);
    let error = "app/templates/text.yaml (rendered):5: ConfigMap facts: unknown field date";
    deploy(&bench, "").exits(2).error_has(error);
    let rendered = bench.file("rendered.yaml", helm(&bench, "template shop chart").exits(0).stdout);
    Invocation::start(kubesettle(&bench, "apply -f -").stdin(File::open(rendered).unwrap())).exits(2).error_has(error);
    bench.run("apply -f rendered.yaml").exits(2).error_has("rendered.yaml:");

    write_chart(&bench, r#"{{ fail (printf "cannot use %s" .Values.db.password) }}"#, &[]);
    bench.file("values.yaml", "db: {password: tr0ub4dor}");
    for flags in ["--values values.yaml", "--set db.password=tr0ub4dor"] {
        deploy(&bench, flags).exits(2).error_has("app/templates/text.yaml").error_has("cannot use [hidden]");
    }
    deploy(&bench, "--set db.password=tr0u,b4dor").exits(2).error_has(r#"key "[hidden]" has no value"#);
    let mut piped = kubesettle(&bench, "apply --release shop --chart chart --values -");
    Invocation::start(piped.stdin(File::open(bench.file("piped", "a: [")).unwrap())).exits(2).error_has("parse stdin");
    write_chart(&bench, "", &[]);
    deploy(&bench, "").exits(2).error_has("there are no objects in chart chart");
    run(&bench, "apply --chart chart").exits(2).error_has("needs --release");
    assert!(bench.list("v1", "Secret").is_empty());
}

#[test]
fn the_notes_are_shown_with_their_commands_and_without_the_password() {
    let bench = Bench::new();
    write_chart(&bench, GENERATED, &[]);
    let command = "export PASSWORD=$(kubectl get secret db); mysql --password=$PASSWORD";
    bench.create(&object("v1", "Secret", "existing", json!({"stringData": {"key": "not-the-charts-own"}})));
    let existing = r#"{{ (lookup "v1" "Secret" .Release.Namespace "existing").data.key | b64dec }}"#;
    bench.file(
        "chart/templates/NOTES.txt",
        format!("Log in with {{{{ .Values.password }}}} or {existing}.\n{command}\n"),
    );
    let notes = format!("Log in with [hidden] or [hidden].\n{command}");
    let printed = deploy(&bench, "--record run.jsonl --record-details").exits(0);
    assert_has(&printed.stderr, &format!("NOTES:\n{notes}\n"));
    assert_eq!(parse(&deploy(&bench, "-o json").exits(0).stdout)["release"]["notes"], notes);

    let plain = String::from_utf8(BASE64_STANDARD.decode(password(&bench)).unwrap()).unwrap();
    assert!(!bench.read("run.jsonl").contains(&plain) && !bench.read("run.jsonl").contains(&password(&bench)));
    assert_eq!(Invocation::start(&mut bench.kubesettle("replay run.jsonl")).exits(0).stdout, printed.stdout);
}
