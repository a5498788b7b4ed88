//! A real Argo CD beside a local cluster: its application controller, its repository server and their Redis.

use std::fs;
use std::net::TcpStream;

use anyhow::Result;
use serde_json::{Value, json};

use crate::cluster::free_ports;
use crate::process::Supervisor;
use crate::{Api, LocalCluster, eventually, tools};

/// It ends when it is dropped, or when this process does.
pub struct ArgoCd {
    _supervisor: Supervisor,
}

impl ArgoCd {
    /// Where its Applications live. Their project is `default`.
    pub const NAMESPACE: &str = "argocd";

    /// Starts it. The first time, it is installed with a conda.
    pub fn start(cluster: &LocalCluster) -> Result<Self> {
        let programs = tools::argo_cd()?;
        create_objects(cluster.api())?;
        let mut supervisor = Supervisor::new()?;
        let folder = supervisor.folder().display().to_string();
        let mut kubeconfig: Value = serde_json::from_str(&fs::read_to_string(cluster.kubeconfig())?)?;
        kubeconfig["contexts"][0]["context"]["namespace"] = Self::NAMESPACE.into();
        fs::write(supervisor.folder().join("kubeconfig"), kubeconfig.to_string())?;

        let [redis, repository, repository_metrics, controller_metrics] = free_ports()?;
        supervisor.start(&programs.join("redis-server"), &format!("--bind 127.0.0.1 --port {redis}"))?;
        // One program has all the components. The repository server needs `git` on its PATH.
        let path = std::env::var("PATH")?;
        let mut start = |component: &str, arguments: String| {
            let variables = [
                ("ARGOCD_BINARY_NAME", component),
                ("ARGOCD_FAKE_IN_CLUSTER", "true"),
                ("ARGOCD_GPG_ENABLED", "false"),
                ("ARGOCD_ASK_PASS_SOCK", &format!("{folder}/{component}.sock")),
                ("ARGOCD_PLUGINSOCKFILEPATH", &folder),
                ("ARGOCD_SSH_DATA_PATH", &folder),
                ("ARGOCD_TLS_DATA_PATH", &folder),
                ("KUBECONFIG", &format!("{folder}/kubeconfig")),
                ("HOME", &folder),
                ("TMPDIR", &folder),
                ("PATH", &path),
            ];
            let arguments = format!("--redis 127.0.0.1:{redis} {arguments}");
            supervisor.start_as(component, &programs.join("argocd"), &arguments, &variables)
        };
        start(
            "argocd-repo-server",
            format!(
                "--address 127.0.0.1 --port {repository} --metrics-address 127.0.0.1 --metrics-port {repository_metrics}"
            ),
        )?;
        start(
            "argocd-application-controller",
            format!(
                "--repo-server 127.0.0.1:{repository} --commit-server 127.0.0.1:1 --metrics-port {controller_metrics}"
            ),
        )?;
        for port in [redis, repository, controller_metrics] {
            eventually("Argo CD listens", || match supervisor.check_running() {
                Ok(()) if TcpStream::connect(("127.0.0.1", port)).is_err() => None,
                result => Some(result),
            })??;
        }
        Ok(Self { _supervisor: supervisor })
    }

    /// Makes the cluster serve Argo CD's kinds. Like the real ones, they have no status subresource.
    pub fn define_kinds(api: &Api) -> Result<()> {
        for kind in ["Application", "ApplicationSet", "AppProject"] {
            let plural = format!("{}s", kind.to_lowercase());
            let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
            let spec = json!({
                "group": "argoproj.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}],
            });
            let definition = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.argoproj.io")}, "spec": spec});
            api.apply(
                &format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.argoproj.io"),
                &definition,
            )?;
            eventually("its kind is served", || api.get(&format!("/apis/argoproj.io/v1alpha1/{plural}")).ok())?;
        }
        Ok(())
    }
}

fn create_objects(api: &Api) -> Result<()> {
    ArgoCd::define_kinds(api)?;
    let namespace = ArgoCd::NAMESPACE;
    api.create("/api/v1/namespaces", &json!({"metadata": {"name": namespace}}))?;
    let metadata = |name: &str| json!({"name": name, "labels": {"app.kubernetes.io/part-of": "argocd"}});
    api.create(&format!("/api/v1/namespaces/{namespace}/configmaps"), &json!({"metadata": metadata("argocd-cm")}))?;
    let secret = json!({"metadata": metadata("argocd-secret"), "stringData": {"server.secretkey": "testkit"}});
    api.create(&format!("/api/v1/namespaces/{namespace}/secrets"), &secret)?;
    let project = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": {"name": "default"},
        "spec": {"sourceRepos": ["file://**"], "destinations": [{"server": "*", "namespace": "*"}]},
    });
    api.create(&format!("/apis/argoproj.io/v1alpha1/namespaces/{namespace}/appprojects"), &project).map(drop)
}
