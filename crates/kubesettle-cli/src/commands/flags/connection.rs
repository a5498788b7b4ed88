//! kubectl's connection flags. The rarer ones are only in the long help.

use std::path::PathBuf;
use std::time::Duration;

use kubesettle::ConnectOptions;

use super::values::{key_and_value, request_timeout};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ConnectionFlags {
    /// The namespace [default: the context's]
    #[arg(short, long, global = true)]
    pub namespace: Option<String>,

    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, or the pod's ServiceAccount]
    #[arg(long, global = true, value_name = "FILE", allow_hyphen_values = true)]
    pub kubeconfig: Option<String>,

    /// The context in the kubeconfig [default: the current context]
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,

    /// A cluster in the kubeconfig, instead of the context's
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    cluster: Option<String>,

    /// A user in the kubeconfig, instead of the context's
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    user: Option<String>,

    /// The address of the API server
    #[arg(short, long, global = true, value_name = "URL", hide_short_help = true)]
    server: Option<String>,

    /// The certificates to trust
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    certificate_authority: Option<String>,

    /// Trust any certificate
    #[arg(long, global = true, hide_short_help = true)]
    insecure_skip_tls_verify: bool,

    /// The name that the server's certificate must have
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    tls_server_name: Option<String>,

    /// A bearer token
    #[arg(long, global = true, hide_short_help = true, allow_hyphen_values = true)]
    token: Option<String>,

    /// A name for basic authentication
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    username: Option<String>,

    /// A password for basic authentication
    #[arg(long, global = true, hide_short_help = true, allow_hyphen_values = true)]
    password: Option<String>,

    /// A client certificate
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    client_certificate: Option<String>,

    /// The client certificate's key
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true, allow_hyphen_values = true)]
    client_key: Option<String>,

    /// A user to impersonate
    #[arg(long = "as", global = true, value_name = "USER", hide_short_help = true)]
    as_user: Option<String>,

    /// The UID of the impersonated user
    #[arg(long, global = true, value_name = "UID", hide_short_help = true)]
    as_uid: Option<String>,

    /// A group of the impersonated user; repeatable
    #[arg(long, global = true, value_name = "GROUP", hide_short_help = true)]
    as_group: Vec<String>,

    /// An extra attribute of the impersonated user; repeatable
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = key_and_value, hide_short_help = true)]
    as_user_extra: Vec<(String, String)>,

    /// How long to wait for one reply before trying again
    #[arg(long, global = true, value_name = "DURATION", value_parser = request_timeout, hide_short_help = true)]
    request_timeout: Option<Duration>,

    /// Ask for replies that are not compressed
    #[arg(long, global = true, hide_short_help = true)]
    disable_compression: bool,

    // These three are kubectl's and have no effect here. They are accepted so that a command line can stay as it is.
    #[arg(long = "cache-dir", global = true, hide = true)]
    _cache_dir: Option<String>,
    #[arg(long = "kuberc", global = true, hide = true)]
    _kuberc: Option<String>,
    #[arg(long = "match-server-version", global = true, hide = true)]
    _match_server_version: bool,
}

/// As for kubectl, an empty value is no value: scripts pass variables that may not be set.
fn non_empty(value: &Option<String>) -> Option<String> {
    value.clone().filter(|value| !value.is_empty())
}

impl ConnectionFlags {
    pub fn namespace(&self) -> Option<String> {
        non_empty(&self.namespace)
    }

    pub fn options(&self) -> ConnectOptions {
        let file = |value| non_empty(value).map(PathBuf::from);
        let mut options = ConnectOptions::default();
        options.kubeconfig = file(&self.kubeconfig);
        options.context = non_empty(&self.context);
        options.cluster = non_empty(&self.cluster);
        options.user = non_empty(&self.user);
        options.server = non_empty(&self.server);
        options.certificate_authority = file(&self.certificate_authority);
        options.insecure_skip_tls_verify = self.insecure_skip_tls_verify;
        options.tls_server_name = non_empty(&self.tls_server_name);
        options.token = non_empty(&self.token);
        options.username = non_empty(&self.username);
        options.password = non_empty(&self.password);
        options.client_certificate = file(&self.client_certificate);
        options.client_key = file(&self.client_key);
        options.as_user = non_empty(&self.as_user);
        options.as_uid = non_empty(&self.as_uid);
        options.as_groups = self.as_group.clone();
        options.as_user_extra = self.as_user_extra.clone();
        options.request_timeout = self.request_timeout;
        options.disable_compression = self.disable_compression;
        options
    }
}
