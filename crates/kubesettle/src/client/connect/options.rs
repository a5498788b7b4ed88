//! kubectl's connection flags, and how they override a kubeconfig.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use kube::Config;
use kube::config::{AuthInfo, Cluster, Kubeconfig};

use super::error::ConfigError;
use crate::util::redact::credential_path;

/// Which cluster to use, and as whom. [`Cluster::new`](crate::Cluster::new) takes it.
///
/// The default is what kubectl would use: the files in `$KUBECONFIG`, else `~/.kube/config`, else the ServiceAccount of
/// the pod that the program runs in. Each field is one of kubectl's flags, and overrides the kubeconfig as that flag
/// does. Its `Debug` form shows no credentials.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ConnectOptions {
    /// A file to read in place of `$KUBECONFIG` and `~/.kube/config`.
    pub kubeconfig: Option<PathBuf>,
    /// A context to use in place of the current one.
    pub context: Option<String>,
    /// A cluster of the kubeconfig, in place of the context's.
    pub cluster: Option<String>,
    /// A user of the kubeconfig, in place of the context's.
    pub user: Option<String>,
    /// The API server's address. With this, no kubeconfig is needed.
    pub server: Option<String>,
    /// A file with the certificates to trust.
    pub certificate_authority: Option<PathBuf>,
    /// Whether to trust any certificate.
    pub insecure_skip_tls_verify: bool,
    /// The name that the server's certificate must have, in place of its host.
    pub tls_server_name: Option<String>,
    /// A bearer token.
    pub token: Option<String>,
    /// A user name for basic authentication.
    pub username: Option<String>,
    /// A password for basic authentication.
    pub password: Option<String>,
    /// A file with a client certificate.
    pub client_certificate: Option<PathBuf>,
    /// A file with the client certificate's key.
    pub client_key: Option<PathBuf>,
    /// A user to impersonate.
    pub as_user: Option<String>,
    /// The impersonated user's UID.
    pub as_uid: Option<String>,
    /// The impersonated user's groups.
    pub as_groups: Vec<String>,
    /// The impersonated user's extra attributes, as pairs of key and value.
    pub as_user_extra: Vec<(String, String)>,
    /// How long to wait for one reply before trying again.
    pub request_timeout: Option<Duration>,
    /// Whether to ask for replies that are not compressed.
    pub disable_compression: bool,
}

/// Shows no credentials.
impl fmt::Debug for ConnectOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut output = f.debug_struct("ConnectOptions");
        let kubeconfig = self.kubeconfig.as_deref().map(credential_path);
        output.field("kubeconfig", &kubeconfig).field("context", &self.context).finish_non_exhaustive()
    }
}

impl ConnectOptions {
    /// The client's configuration for the chosen context, with the options laid over it.
    pub(super) fn to_config(&self, file: Kubeconfig) -> Result<Config, ConfigError> {
        let context_name = self.context.as_ref().or(file.current_context.as_ref());
        let context = file.contexts.into_iter().find(|named| Some(&named.name) == context_name);
        let context = context.and_then(|named| named.context).unwrap_or_default();

        let cluster_name = self.cluster.as_ref().unwrap_or(&context.cluster);
        let cluster = file.clusters.into_iter().find(|named| named.name == *cluster_name);
        if cluster.is_none() && (self.cluster.is_some() || self.server.is_none()) {
            return Err(ConfigError::NoCluster { name: cluster_name.clone() });
        }
        let cluster = self.override_cluster(cluster.and_then(|named| named.cluster).unwrap_or_default());

        let user_name = self.user.as_ref().or(context.user.as_ref());
        let user = file.auth_infos.into_iter().find(|named| Some(&named.name) == user_name);
        if user.is_none()
            && let Some(name) = &self.user
        {
            return Err(ConfigError::NoUser { name: name.clone() });
        }
        let user = self.override_user(user.and_then(|named| named.auth_info).unwrap_or_default());

        let needs_impersonation = self.as_uid.is_some() || !self.as_groups.is_empty() || !self.as_user_extra.is_empty();
        if needs_impersonation && user.impersonate.is_none() {
            return Err(ConfigError::NoImpersonatedUser);
        }
        super::settings::to_config(cluster, user, context.namespace)
    }

    fn override_cluster(&self, mut cluster: Cluster) -> Cluster {
        if let Some(server) = &self.server {
            cluster.server = Some(if server.contains("://") { server.clone() } else { format!("https://{server}") });
            cluster.tls_server_name = None;
        }
        // Either way of deciding whom to trust replaces both.
        if self.insecure_skip_tls_verify || self.certificate_authority.is_some() {
            cluster.insecure_skip_tls_verify =
                Some(self.insecure_skip_tls_verify && self.certificate_authority.is_none());
            cluster.certificate_authority = file_name(&self.certificate_authority);
            cluster.certificate_authority_data = None;
        }
        cluster.tls_server_name = self.tls_server_name.clone().or(cluster.tls_server_name);
        if self.disable_compression {
            cluster.disable_compression = Some(true);
        }
        cluster
    }

    fn override_user(&self, mut user: AuthInfo) -> AuthInfo {
        if let Some(token) = &self.token {
            user.token = Some(token.clone().into());
            user.token_file = None;
            user.auth_provider = None;
        }
        if self.client_certificate.is_some() {
            user.client_certificate = file_name(&self.client_certificate);
            user.client_certificate_data = None;
        }
        if self.client_key.is_some() {
            user.client_key = file_name(&self.client_key);
            user.client_key_data = None;
        }
        user.username = self.username.clone().or(user.username);
        user.password = self.password.clone().map(Into::into).or(user.password);
        user.impersonate = self.as_user.clone().or(user.impersonate);
        user.impersonate_uid = self.as_uid.clone().or(user.impersonate_uid);
        if !self.as_groups.is_empty() {
            user.impersonate_groups = Some(self.as_groups.clone());
        }
        for (key, value) in &self.as_user_extra {
            user.impersonate_user_extra.get_or_insert_default().entry(key.clone()).or_default().push(value.clone());
        }
        user
    }
}

fn file_name(path: &Option<PathBuf>) -> Option<String> {
    path.as_ref().map(|path| path.display().to_string())
}
