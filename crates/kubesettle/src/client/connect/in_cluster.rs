//! The ServiceAccount of the pod that the program runs in.

use std::path::PathBuf;
use std::{env, fs};

use kube::Config;
use kube::config::Kubeconfig;
use serde_json::json;

use super::error::{ConfigError, FindError};
use crate::ConnectOptions;

pub struct Pod {
    pub host: String,
    pub port: String,
    pub namespace: Option<String>,
    /// The folder that the kubelet mounts.
    pub service_account: PathBuf,
}

impl Pod {
    pub fn from_env() -> Option<Self> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let service_account = PathBuf::from("/var/run/secrets/kubernetes.io/serviceaccount");
        let host = variable("KUBERNETES_SERVICE_HOST")?;
        let port = variable("KUBERNETES_SERVICE_PORT")?;
        if !service_account.join("token").is_file() {
            return None;
        }
        Some(Self { host, port, namespace: variable("POD_NAMESPACE"), service_account })
    }

    /// The configuration, and a description of its source.
    pub fn load(&self, options: &ConnectOptions) -> Result<(Config, String), FindError> {
        let source = "the pod's ServiceAccount";
        let Self { host, port, service_account, .. } = self;
        let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        let namespace = self.namespace.clone().or_else(|| fs::read_to_string(service_account.join("namespace")).ok());
        let file = |name| service_account.join(name).display().to_string();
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
        let kubeconfig = serde_json::from_value::<Kubeconfig>(kubeconfig).map_err(ConfigError::ServiceAccount);
        let config = kubeconfig.and_then(|kubeconfig| options.to_config(kubeconfig));
        Ok((config.map_err(|error| error.with_origin(source))?, source.to_owned()))
    }
}
