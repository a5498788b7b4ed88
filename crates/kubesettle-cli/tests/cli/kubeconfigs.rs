//! The forms of a kubeconfig that kubectl takes, and credentials that are given in the wrong place.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::faults::start_proxy;
use crate::support::manifests::{Edit, config};
use crate::support::{Bench, CLUSTER, Invocation};

#[track_caller]
fn both_take(bench: &Bench<'_>, kubeconfig: impl AsRef<[u8]>) {
    let file = bench.write("kubeconfig", kubeconfig);
    for mut command in [CLUSTER.kubectl(), bench.kubesettle("")] {
        command.args(["wait", "serviceaccount/default", "--for=create", "-n", &bench.namespace]);
        Invocation::start(command.env("KUBECONFIG", &file)).exits(0);
    }
}

fn wrapped_base64(content: &str, line_break: &str) -> String {
    let encoded = BASE64_STANDARD.encode(content);
    encoded.as_bytes().chunks(64).map(|line| format!("{}{line_break}", str::from_utf8(line).unwrap())).collect()
}

fn cluster_field(name: &str) -> String {
    CLUSTER.kubeconfig_for(json!({}))["clusters"][0]["cluster"][name].as_str().unwrap().to_owned()
}

#[test]
fn a_field_that_is_empty_or_null_is_not_set() {
    let bench = Bench::new();
    let version = "client.authentication.k8s.io/v1beta1";
    let status = json!({"token": bench.token(&["serviceaccounts"])});
    let credential = json!({"apiVersion": version, "kind": "ExecCredential", "status": status}).to_string();
    for empty in [json!(""), Value::Null] {
        let plugin = json!({
            "apiVersion": version, "command": "/bin/sh", "args": ["-c", r#"echo "${EMPTY-unset}$1""#, empty, credential],
            "env": [{"name": "EMPTY", "value": empty}], "provideClusterInfo": null,
        });
        let mut kubeconfig = CLUSTER.kubeconfig_for(json!({"exec": plugin, "as-groups": null, "auth-provider": null}));
        for (parent, fields) in [
            ("clusters/0/cluster", "certificate-authority-data proxy-url tls-server-name"),
            ("contexts/0/context", "namespace"),
            ("users/0/user", "token tokenFile username password as as-uid"),
            ("users/0/user", "client-certificate client-certificate-data client-key client-key-data"),
            ("users/0/user/exec", "installHint interactiveMode"),
        ] {
            for field in fields.split(' ') {
                kubeconfig = kubeconfig.with(&format!("{parent}/{field}"), empty.clone());
            }
        }
        both_take(&bench, kubeconfig.to_string());
        let insecure = kubeconfig.with("clusters/0/cluster/insecure-skip-tls-verify", true);
        both_take(&bench, insecure.with("clusters/0/cluster/certificate-authority", empty).to_string());
    }
}

#[test]
fn a_token_counts_only_while_the_token_file_beside_it_cannot_be_read() {
    let bench = Bench::new();
    let token = bench.token(&["serviceaccounts"]);
    bench.file("token", &token);
    for user in [json!({"token": token, "tokenFile": "missing"}), json!({"token": "wrong", "tokenFile": "token"})] {
        both_take(&bench, CLUSTER.kubeconfig_for(user).to_string());
    }
}

#[test]
fn the_file_may_come_from_windows_or_from_cat_and_have_wrapped_base64() {
    let bench = Bench::new();
    let identity = CLUSTER.issue_certificate().unwrap();
    let authority = std::fs::read_to_string(cluster_field("certificate-authority")).unwrap();
    let damaged = "-----BEGIN CERTIFICATE-----\n!\n-----END CERTIFICATE-----\n";
    let yaml = format!(
        "current-context: a
preferences:
clusters:
- name: a
  cluster:
    server: {}
    extensions: [{{name: bare}}]
    certificate-authority-data: |
      {}
contexts:
- {{name: a, context: {{cluster: a, user: a}}}}
- {{name: incomplete, context: {{namespace: b}}}}
users:
- {{name: a, user: {{client-certificate-data: {:?}, client-key-data: {:?}}}}}
",
        cluster_field("server"),
        wrapped_base64(&format!("{damaged}{authority}"), "\n      "),
        wrapped_base64(&identity.certificate, "\r\n"),
        wrapped_base64(&identity.key, "\n"),
    );
    let from_windows = format!("\u{feff}{}", yaml.replace('\n', "\r\n"));
    both_take(&bench, &yaml);
    both_take(&bench, &from_windows);
    both_take(&bench, from_windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    both_take(&bench, format!("current-context: other\nusers: []\n{yaml}"));
}

#[test]
fn an_authority_beside_insecure_skip_tls_verify_is_refused() {
    let bench = Bench::new();
    bench.file("both", CLUSTER.kubeconfig_for(json!({})).with("clusters/0/cluster/insecure-skip-tls-verify", true));
    bench.run("wait cm/a --kubeconfig both").exits(4).error_has("both a certificate authority and insecure");
}

/// Every output of the command, of which none may have `secret`.
#[track_caller]
fn hides(bench: &Bench<'_>, words: &[&str], variables: &[(&str, &str)], secret: &str) -> String {
    let report = bench.file("report.xml", "");
    let mut command = bench.kubesettle("wait -o json --junit report.xml");
    command.args(words).envs(variables.iter().copied()).env("GITHUB_ACTIONS", "true").env("KUBESETTLE_LOG", "trace");
    let output = command.output().unwrap();
    let all = String::from_utf8([output.stdout, output.stderr, std::fs::read(report).unwrap()].concat()).unwrap();
    assert!(!output.status.success() && !all.contains(secret), "{all}");
    all
}

#[test]
fn content_in_place_of_a_file_name_is_not_shown() {
    let bench = Bench::new();
    let json = CLUSTER.kubeconfig_for(json!({"token": "hunter2"})).to_string();
    let yaml = "---\nusers:\n- name: a\n  user:\n    token: hunter2\n".to_owned();
    let encoded = BASE64_STANDARD.encode(&json);
    for (content, secret) in [
        (&json, "hunter2"),
        (&yaml, "hunter2"),
        (&yaml.replace('\n', " "), "hunter2"),
        (&encoded, &encoded[70..90]),
        (&wrapped_base64(&json, "\n"), &encoded[70..90]),
    ] {
        let printed = hides(&bench, &["cm/a"], &[("KUBECONFIG", content)], secret);
        assert!(printed.contains("KUBECONFIG seems to hold a kubeconfig's content, but must name a file"), "{printed}");
        let printed = hides(&bench, &["cm/a", "--kubeconfig", content], &[], secret);
        assert!(printed.contains("--kubeconfig seems to hold"), "{printed}");
        for flag in ["--certificate-authority", "--client-certificate", "--client-key", "--server"] {
            hides(&bench, &["cm/a", &format!("{flag}={content}")], &[], secret);
        }
    }
    for (content, secret, reason) in [
        (encoded.clone(), &encoded[70..90], "if it is in base64, decode it"),
        (json!({"users": [{"user": "hunter2"}]}).to_string(), "hunter2", "users[0].user has the wrong type"),
        (CLUSTER.kubeconfig_for(json!({"tokenFile": encoded})).to_string(), &encoded[70..90], "seems to be a file's"),
        (CLUSTER.kubeconfig_for(json!({"token": "hunter2\nx"})).to_string(), "hunter2", "an invalid character"),
    ] {
        bench.file("kubeconfig", content);
        let printed = hides(&bench, &["cm/a"], &[("KUBECONFIG", "kubeconfig")], secret);
        assert!(printed.contains(reason), "{printed}");
    }
}

#[test]
fn credentials_in_a_url_are_not_shown() {
    let bench = Bench::new();
    // No program may listen on this port without privileges.
    for url in [
        "https://me:hunter2@127.0.0.1:1/a?token=x,hunter2#hunter2",
        "https://hunter2,hunter2@127.0.0.1:1",
        "https://me:hunter2/x@127.0.0.1:1",
        "https://me:hunter2",
        "https://127.0.0.1:1/hunter2AndMoreLettersOfALongRandomToken",
        "https://me:hunter2 @127.0.0.1:1:1",
        "ftp://me:hunter2@127.0.0.1:1/?token=hunter2",
    ] {
        hides(&bench, &["cm/a", "--server", url], &[], "hunter2");
        hides(&bench, &["cm/a", "--kubeconfig", url], &[], "hunter2");
        hides(&bench, &["-f", url], &[], "hunter2");
        let kubeconfig = CLUSTER.kubeconfig_for(json!({})).with("clusters/0/cluster/proxy-url", url);
        bench.file("kubeconfig", kubeconfig);
        hides(&bench, &["cm/a"], &[("KUBECONFIG", "kubeconfig")], "hunter2");
    }
    let url = "https://me:hunter2@127.0.0.1:1/app.yaml";
    assert!(hides(&bench, &[url], &[], "hunter2").contains("give a manifest's URL with -f"));
    assert!(!bench.run(&format!("apply {url}")).exits(2).error_has("unexpected argument").stderr.contains("hunter2"));
    hides(&bench, &["-k", "https://hunter2@127.0.0.1:1/repository"], &[], "hunter2");
    let printed = hides(&bench, &["cm/a", "--server", "https://hunter2/x@127.0.0.1:1"], &[], "hunter2");
    assert!(printed.contains("write / as %2F"), "{printed}");
}

#[test]
fn a_login_in_the_servers_url_replaces_the_token() {
    let bench = Bench::new();
    let (proxy, _) = start_proxy();
    let server = proxy.server().replace("://", "://me:pw@");
    bench.apply_with(&format!("--server {server}?a=b --token wrong"), &[&config("a", json!({}))]).exits(0);
    assert!(proxy.requests(|request| request.token.is_some()).is_empty());
}
