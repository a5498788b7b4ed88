//! Finds the cluster and the credentials for it, as kubectl does.

mod client;
mod credentials;
mod error;
mod exec;
mod export;
mod in_cluster;
mod kubeconfig;
mod kubeconfig_file;
mod oidc;
mod options;
mod pool;
mod settings;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use kube::Config;
use kube::config::Kubeconfig;
use tracing::debug;

pub use self::credentials::{Credentials, Login, LoginError};
use self::error::FindError;
pub use self::options::ConnectOptions;
use crate::net::address;
pub use crate::net::dial::{HANDSHAKE_LIMIT, SlowHandshake};
use crate::net::proxy::ProxyVariables;
use crate::util::redact::looks_like_content;

/// What the process's environment says. Tests make their own, since they share one environment.
#[derive(Default)]
pub struct Environment {
    /// The value of `$KUBECONFIG`.
    file_list: OsString,
    default_file: Option<PathBuf>,
    pod: Option<in_cluster::Pod>,
    proxies: ProxyVariables,
}

impl Environment {
    pub fn from_env() -> Self {
        Self {
            file_list: env::var_os("KUBECONFIG").unwrap_or_default(),
            default_file: env::home_dir().map(|home| home.join(".kube").join("config")),
            pod: in_cluster::Pod::from_env(),
            proxies: ProxyVariables::from_env(),
        }
    }
}

/// The client's configuration, and a description of its server and source for messages.
pub fn find(options: &ConnectOptions, environment: &Environment) -> Result<(Config, String), FindError> {
    let named = named_files(options, environment)?;
    let candidates = if named.is_empty() { environment.default_file.as_slice() } else { &named };
    let files: Vec<_> = candidates.iter().filter(|file| file.try_exists().unwrap_or(true)).cloned().collect();
    let needs_no_file = named.is_empty() && options.context.is_none();
    let (mut config, source) = match &environment.pod {
        _ if !files.is_empty() => kubeconfig::load(&files, options)?,
        // The pod's token is for its own cluster, and must not be sent to another.
        _ if needs_no_file && options.server.is_some() => {
            let config =
                options.to_config(Kubeconfig::default()).map_err(|error| error.with_origin("the command line"))?;
            (config, "--server".to_owned())
        }
        // A pipeline whose kubeconfig has gone missing must not deploy to the cluster that it happens to run in.
        Some(pod) if needs_no_file => pod.load(options)?,
        _ => return Err(FindError::NoKubeconfig { places: kubeconfig::names(candidates) }),
    };
    let server = address::redacted(&config.cluster_url);
    debug!(%server, source, namespace = %config.default_namespace, "found the cluster");
    let proxy_source = if config.proxy_url.is_some() { "proxy-url" } else { "environment" };
    if config.proxy_url.is_none() {
        config.proxy_url = environment.proxies.choose(&config.cluster_url)?;
    }
    let description = match &config.proxy_url {
        Some(proxy) => {
            debug!(proxy = %address::redacted(proxy), source = %proxy_source, "using a proxy");
            format!("{server} ({source}, through the proxy {})", address::host_and_port(proxy))
        }
        None => {
            debug!("using no proxy");
            format!("{server} ({source})")
        }
    };
    Ok((config, description))
}

/// The files that `--kubeconfig` or else `$KUBECONFIG` names. All of them can be shown in a message.
fn named_files(options: &ConnectOptions, environment: &Environment) -> Result<Vec<PathBuf>, FindError> {
    let list = &environment.file_list;
    let (setting, value, mut files) = match &options.kubeconfig {
        Some(file) => ("--kubeconfig", file.as_os_str(), vec![file.clone()]),
        None => ("KUBECONFIG", list.as_os_str(), env::split_paths(list).collect()),
    };
    files.retain(|file| !file.as_os_str().is_empty());
    let value = value.to_string_lossy();
    // The whole value is checked, since a piece of it between two colons can be a bare password.
    if looks_like_content(&value) || value.contains("://") {
        files.retain(|file| file.exists());
        if files.is_empty() {
            let found = if looks_like_content(&value) { "a kubeconfig's content" } else { "a URL" };
            return Err(FindError::NotAPath { setting, found });
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;

    struct Files(tempfile::TempDir);

    impl Files {
        fn new() -> Self {
            Self(tempfile::tempdir().unwrap())
        }

        fn text(&self, name: &str, text: &str) -> PathBuf {
            fs::write(self.0.path().join(name), text).unwrap();
            self.0.path().join(name)
        }

        fn kubeconfig(&self, name: &str, current: &str) -> PathBuf {
            let config = json!({
                "current-context": current,
                "contexts": [{"name": name, "context": {"cluster": name, "namespace": format!("in-{name}")}}],
                "clusters": [{"name": name, "cluster": {"server": format!("https://{name}.test")}}],
            });
            self.text(name, &config.to_string())
        }

        fn pod(&self) -> Option<in_cluster::Pod> {
            self.text("namespace", "mine\n");
            self.text("ca.crt", &pem::encode(&pem::Pem::new("CERTIFICATE", [0])));
            let service_account = self.0.path().to_owned();
            Some(in_cluster::Pod { host: "::1".into(), port: "6443".into(), namespace: None, service_account })
        }
    }

    fn chosen(options: &ConnectOptions, environment: &Environment) -> String {
        match find(options, environment) {
            Ok((config, _)) => format!("{} {}", config.cluster_url, config.default_namespace),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn the_precedence_is_flag_then_variable_then_default_file_then_pod() {
        let files = Files::new();
        let mut options = ConnectOptions::default();
        let mut environment = Environment { pod: files.pod(), ..Environment::default() };
        assert_eq!(chosen(&options, &environment), "https://[::1]:6443/ mine");
        environment.default_file = Some(files.kubeconfig("home", "home"));
        assert_eq!(chosen(&options, &environment), "https://home.test/ in-home");
        environment.file_list = env::join_paths([
            "missing".into(),
            files.text("empty", ""),
            files.kubeconfig("a", ""),
            files.kubeconfig("b", "b"),
            files.kubeconfig("c", "c"),
        ])
        .unwrap();
        assert_eq!(chosen(&options, &environment), "https://b.test/ in-b");
        options.context = Some("a".into());
        assert_eq!(chosen(&options, &environment), "https://a.test/ in-a");
        options = ConnectOptions { kubeconfig: Some(files.kubeconfig("flag", "flag")), ..ConnectOptions::default() };
        assert_eq!(chosen(&options, &environment), "https://flag.test/ in-flag");
    }

    #[test]
    fn a_missing_or_broken_kubeconfig_never_selects_the_pods_own_cluster() {
        let files = Files::new();
        let broken = files.text("broken", "users:\n- user: {token: hunter2\n  name: [");
        for (listed, context, expected) in [
            (vec!["gone".into()], None, "there is no kubeconfig at gone"),
            (vec![], Some("prod"), "there is no kubeconfig"),
            (vec![broken], None, "cannot read the kubeconfig"),
            (vec![files.kubeconfig("a", "")], None, "has no current context; choose one with --context (it has: a)"),
            (vec![files.kubeconfig("a", "")], Some("prod"), r#"has no context "prod""#),
        ] {
            let options = ConnectOptions { context: context.map(str::to_owned), ..ConnectOptions::default() };
            let error = chosen(
                &options,
                &Environment {
                    file_list: env::join_paths(listed).unwrap(),
                    pod: files.pod(),
                    ..Environment::default()
                },
            );
            assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
        }
    }
}
