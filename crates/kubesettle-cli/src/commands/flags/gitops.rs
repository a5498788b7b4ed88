//! The flags of a wait for Argo CD or Flux.

use kubesettle::{Cluster, ConnectOptions, GitOpsOptions, InputError, WaitOptions};

use super::GlobalFlags;

/// These say what to wait for, or what it must reach, in another way.
const NOT_WITH_GITOPS: [&str; 4] = ["helm", "release", "local", "sources"];

#[derive(clap::Args)]
#[command(next_help_heading = "Argo CD and Flux")]
pub struct GitOpsFlags {
    /// The commit that the Application or Kustomization must have deployed; or a chart's or artifact's tag or digest
    #[arg(long, value_name = "SHA", conflicts_with_all = NOT_WITH_GITOPS)]
    commit: Option<String>,

    /// Ask the controller to look at its source now, and let Git fetch a later commit
    #[arg(long, conflicts_with_all = NOT_WITH_GITOPS)]
    refresh: bool,

    /// The context of the cluster that the controller deploys to, if that is another
    #[arg(long, value_name = "NAME", conflicts_with_all = NOT_WITH_GITOPS)]
    members_context: Option<String>,
}

impl GitOpsFlags {
    pub fn is_any_set(&self) -> bool {
        self.commit.is_some() || self.refresh || self.members_context.is_some()
    }

    pub fn options(&self, global: &GlobalFlags, wait: &WaitOptions) -> Result<GitOpsOptions, InputError> {
        let mut options = GitOpsOptions::default();
        options.wait = wait.clone();
        options.commit = self.commit.clone();
        options.refresh = self.refresh;
        if let Some(context) = self.members_context.as_ref().filter(|context| !context.is_empty()) {
            // The other flags of the connection can have credentials that are only for the first cluster.
            let ConnectOptions { kubeconfig, request_timeout, .. } = global.connection.options();
            let mut connection = ConnectOptions::default();
            connection.kubeconfig = kubeconfig;
            connection.request_timeout = request_timeout;
            connection.context = Some(context.clone());
            let cluster =
                Cluster::new(&connection).map_err(|error| InputError::new(format!("--members-context: {error}")))?;
            options.members_cluster = Some(cluster);
        }
        Ok(options)
    }
}
