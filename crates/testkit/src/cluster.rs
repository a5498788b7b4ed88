//! Starts etcd, the API server, the controller manager and the scheduler.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use kube::Config;
use kube::config::Kubeconfig;
use serde_json::{Value, json};

use crate::api::Retries;
use crate::pki::{Authority, Identity};
use crate::process::Supervisor;
use crate::{Api, IdentityProvider, Proxy, Tools, Tunnel, api, eventually, node, tls, webhook};

/// A control plane with two simulated nodes. It ends when it is dropped, or when this process does.
pub struct LocalCluster {
    api: Api,
    authority: Authority,
    port: u16,
    minor_version: u32,
    tools: Tools,
    supervisor: Supervisor,
}

impl LocalCluster {
    /// Returns once pods can be created.
    pub fn start() -> Result<Self> {
        // Another process can take a port between our finding it free and the server's binding it.
        for _ in 0..3 {
            match Self::start_once() {
                Err(error) if error.to_string().contains("address already in use") => {}
                result => return result,
            }
        }
        Self::start_once()
    }

    fn start_once() -> Result<Self> {
        let tools = Tools::find()?;
        let mut supervisor = Supervisor::new()?;
        let authority = Authority::new()?;
        let [etcd, etcd_peer, port] = free_ports()?;
        let etcd = format!("http://127.0.0.1:{etcd}");
        let etcd_peer = format!("http://127.0.0.1:{etcd_peer}");
        write_credentials(supervisor.folder(), &authority, port)?;

        let minor_version = tools.minor_version()?;
        // The tests make admission refuse with a ValidatingAdmissionPolicy, which is in beta and off before 1.30.
        let beta_features = match minor_version {
            ..30 => {
                "--feature-gates ValidatingAdmissionPolicy=true --runtime-config admissionregistration.k8s.io/v1beta1=true"
            }
            30.. => "",
        };

        let mut start = |program: &str, arguments: &str| supervisor.start(&tools.path(program), arguments);
        start(
            "etcd",
            &format!(
                "--data-dir etcd --unsafe-no-fsync --listen-client-urls {etcd} --advertise-client-urls {etcd}
             --listen-peer-urls {etcd_peer} --initial-advertise-peer-urls {etcd_peer}
             --initial-cluster default={etcd_peer}"
            ),
        )?;
        // The `kubernetes` Service cannot have a loopback endpoint, and no controller would untaint a new node.
        start(
            "kube-apiserver",
            &format!(
                "--etcd-servers {etcd} --bind-address 127.0.0.1 --secure-port {port} --authorization-mode RBAC
             --tls-cert-file server.crt --tls-private-key-file server.key --client-ca-file ca.crt
             --service-account-issuer https://testkit --service-account-key-file accounts.pub
             --service-account-signing-key-file accounts.key --service-cluster-ip-range 10.96.0.0/16
             --advertise-address 127.0.0.1 --endpoint-reconciler-type none
             --disable-admission-plugins TaintNodesByCondition {beta_features}"
            ),
        )?;
        let api = Api::connect(&supervisor.folder().join("kubeconfig"))?;
        wait_for(&mut supervisor, &api, "/readyz")?;

        // The simulated nodes send no heartbeats, so nothing may evict their pods for that.
        let common =
            "--kubeconfig kubeconfig --leader-elect=false --secure-port 0 --kube-api-qps 200 --kube-api-burst 400";
        supervisor.start(
            &tools.path("kube-controller-manager"),
            &format!(
                "{common} --controllers *,-node-lifecycle-controller --root-ca-file ca.crt
             --service-account-private-key-file accounts.key --flex-volume-plugin-dir plugins"
            ),
        )?;
        supervisor.start(&tools.path("kube-scheduler"), common)?;
        node::start(&api, &authority.server()?)?;
        wait_for(&mut supervisor, &api, "/api/v1/namespaces/default/serviceaccounts/default")?;
        Ok(Self { api, authority, port, minor_version, tools, supervisor })
    }

    /// A client with all permissions.
    pub fn api(&self) -> &Api {
        &self.api
    }

    /// Such as 34, for Kubernetes 1.34.
    pub fn minor_version(&self) -> u32 {
        self.minor_version
    }

    /// A kubeconfig with all permissions, through a client certificate.
    pub fn kubeconfig(&self) -> PathBuf {
        self.supervisor.folder().join("kubeconfig")
    }

    /// The content of a kubeconfig for this cluster, with `user` as its credentials.
    pub fn kubeconfig_for(&self, user: Value) -> Value {
        kubeconfig(self.supervisor.folder(), self.port, user)
    }

    /// A new client certificate with all permissions.
    pub fn issue_certificate(&self) -> Result<Identity> {
        self.authority.administrator()
    }

    /// A new client certificate with all permissions, in X.509 v1.
    pub fn issue_v1_certificate(&self) -> Result<Identity> {
        self.authority.administrator_v1()
    }

    /// Starts an identity provider that gives this ID token. The cluster's CA signs its certificate.
    pub fn start_identity_provider(&self, id_token: &str) -> Result<IdentityProvider> {
        IdentityProvider::start(&self.api, &self.authority.server()?, id_token)
    }

    /// Starts a mutating webhook that sets `spec.admitted`, or a Deployment's limits, and gives its `clientConfig`.
    pub fn start_webhook(&self) -> Result<Value> {
        let port = tls::serve(&self.api, &self.authority.server()?, webhook::answer)?;
        Ok(
            json!({"url": format!("https://127.0.0.1:{port}"), "caBundle": BASE64_STANDARD.encode(self.authority.certificate())}),
        )
    }

    /// Starts a proxy that can inject faults. The cluster's CA signs its certificate.
    pub fn start_proxy(&self) -> Result<Proxy> {
        self.start_proxy_as(&self.authority.server()?)
    }

    /// Starts a proxy that can inject faults, with this certificate or chain of certificates.
    pub fn start_proxy_as(&self, identity: &Identity) -> Result<Proxy> {
        // The server's 429 and 503 are for the command to see.
        let client =
            |kubeconfig: Kubeconfig| api::client(&self.api.runtime, &Config::try_from(kubeconfig)?, Retries::Never);
        let anonymous = client(serde_json::from_value(self.kubeconfig_for(json!({})))?)?;
        Proxy::start(&self.api, client(Kubeconfig::read_from(self.kubeconfig())?)?, anonymous, identity)
    }

    /// Starts a forward proxy that leads to the API server.
    pub fn start_tunnel(&self) -> Result<Tunnel> {
        Tunnel::start(&self.api, self.port)
    }

    /// Kills the API server, runs `meanwhile`, and returns once a new one is ready.
    pub fn restart_api_server(&mut self, meanwhile: impl FnOnce()) -> Result<()> {
        self.supervisor.restart(&self.tools.path("kube-apiserver"), meanwhile)?;
        wait_for(&mut self.supervisor, &self.api, "/readyz")
    }

    /// The kubectl of the cluster's own version, pointed at it and at nothing of the developer's.
    pub fn kubectl(&self) -> Command {
        let mut kubectl = Command::new(self.tools.path("kubectl"));
        kubectl.env_clear().env("HOME", self.supervisor.folder()).env("KUBECONFIG", self.kubeconfig());
        kubectl
    }

    /// Runs `during` while no controller acts.
    pub fn with_controllers_paused<T>(&self, during: impl FnOnce() -> T) -> Result<T> {
        self.supervisor.signal("kube-controller-manager", "STOP")?;
        let result = during();
        self.supervisor.signal("kube-controller-manager", "CONT")?;
        Ok(result)
    }
}

pub fn free_ports<const N: usize>() -> Result<[u16; N]> {
    // Each is held until all are found, so that they differ.
    let mut listeners = Vec::new();
    let mut ports = [0; N];
    for port in &mut ports {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        *port = listener.local_addr()?.port();
        listeners.push(listener);
    }
    Ok(ports)
}

fn write_credentials(folder: &Path, authority: &Authority, port: u16) -> Result<()> {
    let serving = authority.server()?;
    let administrator = authority.administrator()?;
    let service_account_key = rcgen::KeyPair::generate()?;
    let user = json!({"client-certificate": folder.join("admin.crt"), "client-key": folder.join("admin.key")});
    for (name, content) in [
        ("ca.crt", authority.certificate()),
        ("server.crt", serving.certificate),
        ("server.key", serving.key),
        ("admin.crt", administrator.certificate),
        ("admin.key", administrator.key),
        ("accounts.key", service_account_key.serialize_pem()),
        ("accounts.pub", service_account_key.public_key_pem()),
        ("kubeconfig", kubeconfig(folder, port, user).to_string()),
    ] {
        fs::write(folder.join(name), content)?;
    }
    Ok(())
}

fn kubeconfig(folder: &Path, port: u16, user: Value) -> Value {
    let server = format!("https://127.0.0.1:{port}");
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "local",
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        "clusters": [{"name": "local", "cluster": {"server": server, "certificate-authority": folder.join("ca.crt")}}],
        "users": [{"name": "local", "user": user}],
    })
}

fn wait_for(supervisor: &mut Supervisor, api: &Api, path: &str) -> Result<()> {
    eventually(&format!("the cluster serves {path}"), || {
        let is_served = api.get(path).is_ok();
        match supervisor.check_running() {
            Ok(()) if !is_served => None,
            result => Some(result),
        }
    })?
}
