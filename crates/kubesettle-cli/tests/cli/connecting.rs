//! Finding the cluster and logging in. The other tests all use a client certificate.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::{Break, Fault};

use crate::faults::{start_proxy, until_watching};
use crate::support::manifests::{Edit, config};
use crate::support::{Bench, CLUSTER, Invocation};

fn apply_two(bench: &Bench<'_>) -> Invocation {
    bench.apply(&[&config("a", json!({})), &config("b", json!({}))])
}

/// A plugin that prints the next of these each time it runs, and keeps what it was told in the file `calls`.
fn plugin(bench: &Bench<'_>, statuses: &[Value]) -> Value {
    let version = "client.authentication.k8s.io/v1";
    let credential =
        |status| format!("{}\n", json!({"apiVersion": version, "kind": "ExecCredential", "status": status}));
    bench.file("answers", statuses.iter().map(credential).collect::<String>());
    bench.file("calls", "");
    let script = r#"echo "$KUBERNETES_EXEC_INFO" >>calls; sed -n "$(grep -c . calls)p" answers"#;
    json!({"exec": {
        "apiVersion": version, "command": "/bin/sh", "args": ["-c", script], "provideClusterInfo": true,
        "env": [{"name": "PATH", "value": "/usr/bin:/bin"}],
    }})
}

fn plugin_calls(bench: &Bench<'_>) -> Vec<Value> {
    let calls = std::fs::read_to_string(bench.kubeconfig.with_file_name("calls")).unwrap();
    calls.lines().map(|call| serde_json::from_str(call).unwrap()).collect()
}

#[test]
fn a_token_can_be_in_the_kubeconfig_or_in_a_file_beside_it() {
    let mut bench = Bench::new();
    let token = bench.token(&["configmaps"]);
    bench.file("token", format!("{token}\n"));
    for user in [json!({"token": token}), json!({"tokenFile": "token"})] {
        bench.log_in_with(user);
        apply_two(&bench).exits(0);
    }
}

#[test]
fn an_exec_plugin_runs_once_and_again_only_when_its_token_is_refused_or_has_expired() {
    let mut bench = Bench::new();
    let token = json!({"token": bench.token(&["configmaps"])});
    let identity = CLUSTER.issue_certificate().unwrap();
    let certificate = json!({"clientCertificateData": identity.certificate, "clientKeyData": identity.key});
    let expired = token.clone().with("expirationTimestamp", "2020-01-01T00:00:00Z");
    for answers in [
        vec![token.clone()],
        vec![certificate.clone()],
        vec![json!({"token": "revoked"}), token],
        vec![expired, certificate],
    ] {
        bench.log_in_with(plugin(&bench, &answers));
        apply_two(&bench).exits(0);
        let calls = plugin_calls(&bench);
        assert_eq!(calls.len(), answers.len());
        assert!(calls[0]["spec"]["cluster"]["server"].is_string() && calls[0]["spec"]["interactive"] == false);
    }
}

#[test]
fn a_token_that_is_revoked_during_the_wait_is_renewed_and_only_a_failed_renewal_ends_it() {
    let mut bench = Bench::new();
    let rules = json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list", "watch"]}]);
    let [first, second] = ["first", "second"].map(|name| bench.token_with(name, &rules));
    let file = json!({"tokenFile": "token"});
    let answers = [&first, &second].map(|token| json!({"token": token}));
    for (name, user, rotated, code) in
        [("a", file.clone(), &second, 0), ("b", plugin(&bench, &answers), &first, 0), ("c", file, &first, 4)]
    {
        let (proxy, through) = start_proxy();
        bench.file("token", &first);
        bench.log_in_with(user);
        let mut run = bench.run(&format!("wait cm/{name} {through}"));
        until_watching(&proxy, "configmaps", 1);
        bench.file("token", rotated);
        let revoked = Some(first.clone());
        proxy.always(move |request| request.token == revoked, Fault::Status(401));
        proxy.break_watches(Break::End);
        if code == 0 {
            until_watching(&proxy, "configmaps", 2);
            bench.create(&config(name, json!({})));
        }
        run.exits(code).error_has(if code == 0 { "" } else { "cannot log in" });
    }
    assert_eq!(plugin_calls(&bench).len(), 2);
}

#[test]
fn kubeconfigs_are_merged_and_a_context_can_be_chosen() {
    let bench = Bench::new();
    let context = json!({"cluster": "local", "user": "local", "namespace": bench.namespace});
    let mine =
        bench.file("mine", json!({"current-context": "mine", "contexts": [{"name": "mine", "context": context}]}));
    let settings = config("settings", json!({}));
    bench.manifest(&[&settings]);
    let run = |files: [&std::path::Path; 2], words| {
        Invocation::start(bench.kubesettle(words).env("KUBECONFIG", std::env::join_paths(files).unwrap()))
    };

    run([&mine, &bench.kubeconfig], "apply -f app.yaml").exits(0);
    assert!(bench.exists(&settings));
    run([&bench.kubeconfig, &mine], "wait cm/settings --context mine").exits(0);
    run([&bench.kubeconfig, &mine], "wait cm/settings").says("configmap/settings absent");
    run([&bench.kubeconfig, &mine], "--kubeconfig mine wait cm/settings").exits(4).error_has("the kubeconfig mine");
}

#[test]
fn a_cluster_that_cannot_be_used_gives_exit_code_4_and_says_which() {
    let bench = Bench::new();
    let as_user = |user| CLUSTER.kubeconfig_for(user);
    let served_by = |server: String| as_user(json!({})).with("clusters/0/cluster/server", server);
    // It accepts connections and never answers.
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let failing = json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "/bin/sh", "args": ["-c", "exit 9"]}});
    let trusting = |file: &str| as_user(json!({})).with("clusters/0/cluster/certificate-authority", file);
    bench.file("text.crt", "not a certificate");
    bench.file("other.crt", CLUSTER.issue_certificate().unwrap().certificate);
    for (kubeconfig, flags, error) in [
        // No program may listen on this port without privileges.
        (
            served_by("https://127.0.0.1:1".into()),
            "",
            "https://127.0.0.1:1 (context local in broken): Connection refused",
        ),
        (trusting("other.crt"), "", "(context local in broken): invalid peer certificate"),
        (trusting("text.crt"), "", "broken has a certificate authority for https://127.0.0.1"),
        (trusting("missing.crt"), "", "missing.crt"),
        (json!("not a kubeconfig"), "", "the kubeconfig broken"),
        (served_by(format!("https://{}", mute.local_addr().unwrap())), "--timeout 25s", "silent for 15s"),
        (
            served_by(format!("https://{}", mute.local_addr().unwrap())),
            "--timeout 1s",
            "cannot reach https://127.0.0.1",
        ),
        (as_user(json!({})).with("clusters/0/cluster/tls-server-name", "other.test"), "", "invalid peer certificate"),
        (as_user(json!({"token": "wrong"})), "", "(context local in broken): Unauthorized"),
        (as_user(json!({})), "", "cannot log in"),
        (as_user(json!({"tokenFile": "/no/such/file"})), "", "cannot read /no/such/file"),
        (as_user(failing), "", "the exec plugin /bin/sh failed (exit status: 9)"),
        (as_user(json!({})), "--context other", r#"has no context "other""#),
    ] {
        bench.file("broken", kubeconfig);
        bench.run(&format!("wait deployment/web --kubeconfig broken {flags}")).exits(4).error_has(error);
    }
    let mut homeless = bench.kubesettle("wait deployment/web");
    Invocation::start(homeless.env_remove("KUBECONFIG")).exits(4).error_has("there is no kubeconfig at");
}

#[test]
fn flags_alone_can_say_where_the_cluster_is_and_who_we_are() {
    let bench = Bench::new();
    let token = bench.token(&["configmaps"]);
    let cluster = &CLUSTER.kubeconfig_for(json!({}))["clusters"][0]["cluster"];
    let [server, authority] = ["server", "certificate-authority"].map(|field| cluster[field].as_str().unwrap());
    let identity = CLUSTER.issue_certificate().unwrap();
    bench.file("me.crt", identity.certificate);
    bench.file("me.key", identity.key);
    bench.create(&config("a", json!({})));
    let trusting = format!("--certificate-authority {authority}");
    let admin = format!("{trusting} --client-certificate me.crt --client-key me.key");
    for (flags, code, error) in [
        (format!("{trusting} --token {token}"), 0, ""),
        (format!("--insecure-skip-tls-verify --token {token} --request-timeout 60 --disable-compression"), 0, ""),
        (admin.clone(), 0, ""),
        (format!("{admin} --as eve --as-uid 7 --as-user-extra a=b --as-group system:masters"), 0, ""),
        (format!("{admin} --as eve"), 4, r#"User "eve" cannot list"#),
        (format!("{admin} --tls-server-name other.test"), 4, "invalid peer certificate"),
        (format!("{trusting} --token hunter2"), 4, "Unauthorized"),
        (format!("{admin} --as-group a"), 4, "add --as"),
        (format!("{admin} --user other"), 4, r#"has no user "other""#),
    ] {
        let mut command = bench.kubesettle(&format!("wait cm/a -n {} -s {server} {flags}", bench.namespace));
        let printed = Invocation::start(command.env_remove("KUBECONFIG")).exits(code).error_has(error);
        assert!(!printed.stderr.contains("hunter2"));
    }
}

#[test]
fn a_server_that_has_accepted_the_connection_is_tried_until_the_deadline() {
    let bench = Bench::new();
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let wait = format!("wait cm/a --server http://{} --request-timeout 100ms", mute.local_addr().unwrap());
    let began = Instant::now();
    bench.run(&format!("{wait} --timeout 8s")).exits(4).error_has("cannot reach").error_has("silent for 100ms");
    assert!(began.elapsed() >= Duration::from_secs(8));
}
