//! Stands in for the kubelet: it runs no containers, but reports each pod's status as the pod's script says.

mod kubelet;
mod lifecycle;
mod script;
mod status;

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::Result;
use futures::{AsyncBufReadExt, TryStreamExt};
use kube::Client;
pub use script::{Delay, PortFault, Stage, exit_code_annotation, log_annotation, port_annotation};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::{Api, Identity, tls};

pub fn start(api: &Api, identity: &Identity) -> Result<()> {
    let client = api.client.clone();
    let port = tls::serve(api, identity, move |exchange| kubelet::answer(exchange, client.clone()))?;
    for name in ["node-a", "node-b"] {
        let capacity = json!({"cpu": "1000", "memory": "1Ti", "pods": "10000"});
        let status = json!({
            "capacity": capacity, "allocatable": capacity, "conditions": [{"type": "Ready", "status": "True"}],
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
        });
        let metadata = json!({"name": name, "labels": {"kubernetes.io/hostname": name}});
        api.create("/api/v1/nodes", &json!({"metadata": metadata, "status": status}))?;
    }
    let mut nodes = Nodes { client: api.client.clone(), pods: HashMap::new(), next_ip: Ipv4Addr::new(10, 88, 0, 1) };
    api.runtime.spawn(async move {
        loop {
            // A new watch begins with every pod that exists, so a broken one only has to be replaced.
            let _ = nodes.watch().await;
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    });
    Ok(())
}

struct Nodes {
    client: Client,
    /// By UID. Dropping the sender ends the pod's task.
    pods: HashMap<String, watch::Sender<Value>>,
    next_ip: Ipv4Addr,
}

impl Nodes {
    async fn watch(&mut self) -> Result<()> {
        let request = http::Request::get("/api/v1/pods?watch=true&fieldSelector=spec.nodeName!%3D");
        let client = self.client.clone();
        let mut lines =
            client.request_stream(request.header("Accept-Encoding", "identity").body(Vec::new())?).await?.lines();
        while let Some(line) = lines.try_next().await? {
            let event: Value = serde_json::from_str(&line)?;
            let pod = event["object"].clone();
            let Some(uid) = pod["metadata"]["uid"].as_str().map(str::to_owned) else { continue };
            if event["type"] == "DELETED" {
                self.pods.remove(&uid);
            } else if let Some(running) = self.pods.get(&uid) {
                running.send_replace(pod);
            } else {
                let (sender, receiver) = watch::channel(pod);
                self.pods.insert(uid, sender);
                self.next_ip = Ipv4Addr::from_bits(self.next_ip.to_bits() + 1);
                tokio::spawn(lifecycle::run_pod(self.client.clone(), receiver, self.next_ip));
            }
        }
        Ok(())
    }
}
