//! kubectl's connection flags, and how they override a kubeconfig.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use kube::Config;
use kube::config::{AuthInfo, Cluster, Kubeconfig};

use crate::util::redact::credential_path;

/// Which cluster to use, and as whom. The default is what kubectl would use, and each field is one of its flags.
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
    /// For basic authentication.
    pub username: Option<String>,
    /// For basic authentication.
    pub password: Option<String>,
    /// A file with a client certificate.
    pub client_certificate: Option<PathBuf>,
    /// A file with that certificate's key.
    pub client_key: Option<PathBuf>,
    /// A user to impersonate.
    pub as_user: Option<String>,
    /// That user's UID.
    pub as_uid: Option<String>,
    /// That user's groups.
    pub as_groups: Vec<String>,
    /// That user's extra attributes, as pairs of key and value.
    pub as_user_extra: Vec<(String, String)>,
    /// How long to wait for one reply before trying again.
    pub request_timeout: Option<Duration>,
    /// Whether to ask for replies that are not compressed.
    pub disable_compression: bool,
}

/// Shows no credentials.
impl fmt::Debug for ConnectOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("ConnectOptions");
        let kubeconfig = self.kubeconfig.as_deref().map(credential_path);
        shown.field("kubeconfig", &kubeconfig).field("context", &self.context).finish_non_exhaustive()
    }
}

impl ConnectOptions {
    /// The chosen context with the options laid over it. An error continues a sentence about the kubeconfig.
    pub(super) fn complete(&self, file: Kubeconfig) -> Result<Config, String> {
        let chosen = self.context.as_ref().or(file.current_context.as_ref());
        let context = file.contexts.iter().find(|it| Some(&it.name) == chosen).and_then(|it| it.context.clone());
        let context = context.unwrap_or_default();
        let cluster_name = self.cluster.as_ref().unwrap_or(&context.cluster);
        let cluster = match file.clusters.into_iter().find(|it| it.name == *cluster_name) {
            None if self.cluster.is_some() || self.server.is_none() => {
                return Err(format!("has no cluster {cluster_name:?}"));
            }
            found => self.over_cluster(found.and_then(|it| it.cluster).unwrap_or_default()),
        };
        let user_name = self.user.as_ref().or(context.user.as_ref());
        let user = match (file.auth_infos.into_iter().find(|it| Some(&it.name) == user_name), &self.user) {
            (None, Some(name)) => return Err(format!("has no user {name:?}")),
            (found, _) => self.over_user(found.and_then(|it| it.auth_info).unwrap_or_default()),
        };
        if user.impersonate.is_none()
            && (self.as_uid.is_some() || !self.as_groups.is_empty() || !self.as_user_extra.is_empty())
        {
            return Err(
                "impersonates no user, which --as-uid, --as-group and --as-user-extra need; add --as".to_owned()
            );
        }
        super::settings::of(cluster, user, context.namespace)
    }

    fn over_cluster(&self, mut cluster: Cluster) -> Cluster {
        if let Some(server) = &self.server {
            cluster.server = Some(if server.contains("://") { server.clone() } else { format!("https://{server}") });
            cluster.tls_server_name = None;
        }
        // Either way of deciding whom to trust replaces both.
        if self.insecure_skip_tls_verify || self.certificate_authority.is_some() {
            cluster.insecure_skip_tls_verify =
                Some(self.insecure_skip_tls_verify && self.certificate_authority.is_none());
            (cluster.certificate_authority, cluster.certificate_authority_data) =
                (file_name(&self.certificate_authority), None);
        }
        cluster.tls_server_name = self.tls_server_name.clone().or(cluster.tls_server_name);
        cluster.disable_compression = self.disable_compression.then_some(true).or(cluster.disable_compression);
        cluster
    }

    fn over_user(&self, mut user: AuthInfo) -> AuthInfo {
        if let Some(token) = &self.token {
            (user.token, user.token_file, user.auth_provider) = (Some(token.clone().into()), None, None);
        }
        if self.client_certificate.is_some() {
            (user.client_certificate, user.client_certificate_data) = (file_name(&self.client_certificate), None);
        }
        if self.client_key.is_some() {
            (user.client_key, user.client_key_data) = (file_name(&self.client_key), None);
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
