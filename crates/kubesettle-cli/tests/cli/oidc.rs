//! The `oidc` auth-provider. The identity provider is a mock, whose ID token is a ServiceAccount's real token.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use rustix::process::Signal;
use serde_json::json;
use testkit::IdentityProvider;

use crate::support::manifests::config;
use crate::support::{Bench, CLUSTER, Invocation, until};

const WAIT: &str = "wait cm/a cm/b --for=delete";

struct Login {
    bench: Bench<'static>,
    provider: IdentityProvider,
    id_token: String,
    /// The content of the file `users`, which comes second in `$KUBECONFIG`.
    users: String,
}

fn jwt(expiry: u64) -> String {
    format!("e30.{}.x", BASE64_URL_SAFE_NO_PAD.encode(json!({"exp": expiry}).to_string()))
}

fn authority_file() -> String {
    CLUSTER.kubeconfig_for(json!({}))["clusters"][0]["cluster"]["certificate-authority"].as_str().unwrap().to_owned()
}

impl Login {
    /// Its ID token has expired.
    fn new() -> Self {
        let mut bench = Bench::new();
        let id_token = bench.token(&["configmaps"]);
        let provider = CLUSTER.start_identity_provider(&id_token).unwrap();
        let users = format!(
            "# My logins
unknown: [field]
users:
- name: other
  user: {{token: refresh-0}}
- name: local
  user:
    auth-provider:
      name: oidc
      config:
        idp-issuer-url: {}/
        idp-certificate-authority: {}
        client-id: basic
        client-secret: hunter2
        id-token: {}
        refresh-token: refresh-0 # rotates
",
            provider.url(),
            authority_file(),
            jwt(1),
        );
        let mut clusters = CLUSTER.kubeconfig_for(json!({}));
        clusters["users"].take();
        let files = [bench.file("clusters", clusters), bench.file("users", &users)];
        bench.kubeconfig = std::env::join_paths(files).unwrap().into();
        Self { bench, provider, id_token, users }
    }

    fn edit(&mut self, old: &str, new: &str) {
        self.users = self.users.replace(old, new);
        self.bench.file("users", &self.users);
    }

    fn refreshed_users(&self) -> String {
        self.users.replace(&jwt(1), &self.id_token).replace("refresh-0 #", "refresh-1 #")
    }

    fn start_with_log(&self) -> Invocation {
        Invocation::start(
            self.bench.kubesettle(WAIT).args(["-n", &self.bench.namespace]).env("KUBESETTLE_LOG", "trace"),
        )
    }
}

#[test]
fn new_tokens_are_saved_where_the_user_is_defined_and_nothing_else_changes() {
    let login = Login::new();
    let bench = &login.bench;
    let target = bench.file("elsewhere/users", &login.users);
    let link = bench.file("users", "");
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    fs::remove_file(&link).unwrap();
    symlink(&target, &link).unwrap();
    let clusters = bench.read("clusters");

    for _ in 0..2 {
        bench.apply(&[&config("a", json!({})), &config("b", json!({})), &config("c", json!({}))]).exits(0);
        assert_eq!(login.provider.refreshes(), 1);
    }
    assert_eq!(bench.read("elsewhere/users"), login.refreshed_users());
    assert_eq!(bench.read("clusters"), clusters);
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink() && !link.with_added_extension("lock").exists());

    // kubectl can go on from the saved refresh token.
    bench.file("users", bench.read("users").replace(&login.id_token, &jwt(1)));
    let mut kubectl = CLUSTER.kubectl();
    Invocation::start(kubectl.env("KUBECONFIG", &bench.kubeconfig).args(["get", "cm", "-n", &bench.namespace]))
        .exits(0);
    assert_eq!(login.provider.refreshes(), 2);
}

#[test]
fn the_authority_can_be_data_the_client_can_log_in_by_form_and_the_id_token_can_be_missing() {
    let mut login = Login::new();
    let data = BASE64_STANDARD.encode(fs::read(authority_file()).unwrap());
    login.edit(&format!("authority: {}", authority_file()), &format!("authority-data: {data}"));
    login.edit("client-id: basic", "client-id: form");
    login.edit(&format!("        id-token: {}\n", jwt(1)), "");
    let log = login.start_with_log().exits(0).stderr;
    assert!(login.bench.read("users").contains(&login.id_token));
    for secret in ["hunter2", "refresh-0", "refresh-1", &login.id_token] {
        assert!(!log.contains(secret), "{log}");
    }
}

#[test]
fn an_id_token_that_the_server_refuses_is_refreshed() {
    let mut login = Login::new();
    login.edit(&jwt(1), &jwt(9_000_000_000));
    login.bench.run(WAIT).exits(0);
    assert_eq!(login.provider.refreshes(), 1);
}

#[test]
fn a_refresh_that_fails_says_why_and_changes_nothing() {
    let login = Login::new();
    for (old, new, reason) in [
        ("refresh-0 #", "spent-hunter2 #", "(invalid_grant); log in again"),
        ("refresh-token:", "other:", "has no refresh-token"),
        ("idp-certificate-authority:", "other:", "cannot reach https://127.0.0.1"),
        ("ca.crt", "missing.crt", "idp-certificate-authority cannot be used"),
    ] {
        let users = login.users.replace(old, new);
        let file = login.bench.file("users", &users);
        assert!(!login.bench.run(WAIT).exits(4).error_has(reason).stderr.contains("hunter2"));
        assert_eq!(login.bench.read("users"), users);
        assert!(!file.with_added_extension("lock").exists());
    }
}

#[test]
fn the_refresh_token_is_not_spent_if_the_result_cannot_be_saved() {
    let login = Login::new();
    let bench = &login.bench;
    let script = format!("cat users | KUBECONFIG=clusters:/dev/stdin \"$0\" {WAIT}");
    let mut piped = bench.command("/bin/sh", "-c");
    Invocation::start(piped.args([&script, env!("CARGO_BIN_EXE_kubesettle")])).exits(4).error_has("not a regular file");

    let lock = bench.file("users.lock", "");
    bench.run(WAIT).exits(4).error_has("is locked by").error_has("users.lock");
    assert!(lock.exists());
    assert_eq!(login.provider.refreshes(), 0);
}

#[test]
fn processes_wait_for_the_lock_and_share_one_refresh() {
    let login = Login::new();
    login.provider.hold_replies();
    let mut first = login.start_with_log();
    until("the refresh token is spent", || login.provider.refreshes() == 1);
    let mut second = login.start_with_log();
    second.says("waiting for the kubeconfig's lock");
    login.provider.release_replies();
    first.exits(0);
    second.exits(0);
    assert_eq!(login.provider.refreshes(), 1);
}

#[test]
fn an_interrupt_does_not_lose_the_new_tokens() {
    let login = Login::new();
    login.provider.hold_replies();
    let mut run = login.start_with_log();
    until("the refresh token is spent", || login.provider.refreshes() == 1);
    run.signal(Signal::INT).says("waiting for the reply to the refresh token");
    login.provider.release_replies();
    run.exits(130);
    assert_eq!(login.bench.read("users"), login.refreshed_users());
}
