//! The service account of the pod that we run in.

use std::path::PathBuf;
use std::{env, fs};

use kube::Config;
use kube::config::Kubeconfig;
use serde_json::json;

use crate::{ConnectError, ConnectOptions};

pub struct Pod {
    pub host: String,
    pub port: String,
    pub namespace: Option<String>,
    /// The folder that the kubelet mounts.
    pub account: PathBuf,
}

impl Pod {
    pub fn of_this_process() -> Option<Self> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let account = PathBuf::from("/var/run/secrets/kubernetes.io/serviceaccount");
        let (host, port) = (variable("KUBERNETES_SERVICE_HOST")?, variable("KUBERNETES_SERVICE_PORT")?);
        account.join("token").is_file().then(|| Self { host, port, namespace: variable("POD_NAMESPACE"), account })
    }

    /// The configuration, and words that say where it came from.
    pub fn load(&self, options: &ConnectOptions) -> Result<(Config, String), ConnectError> {
        let source = "the pod's service account";
        let Self { host, port, account, .. } = self;
        let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        let namespace = self.namespace.clone().or_else(|| fs::read_to_string(account.join("namespace")).ok());
        let file = |name| account.join(name).display().to_string();
        let kubeconfig = json!({
            "current-context": "pod",
            "contexts": [{"name": "pod", "context": {
                "cluster": "pod", "user": "pod", "namespace": namespace.as_deref().map(str::trim),
            }}],
            "clusters": [{"name": "pod", "cluster": {
                "server": format!("https://{host}:{port}"), "certificate-authority": file("ca.crt"),
            }}],
            "users": [{"name": "pod", "user": {"tokenFile": file("token")}}],
        });
        let kubeconfig =
            serde_json::from_value::<Kubeconfig>(kubeconfig).map_err(|error| format!("is not usable: {error}"));
        let config = kubeconfig.and_then(|kubeconfig| options.complete(kubeconfig));
        Ok((config.map_err(|fault| ConnectError(format!("{source} {fault}")))?, source.to_owned()))
    }
}
