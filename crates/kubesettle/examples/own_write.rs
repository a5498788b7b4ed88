//! Writes with kube, and waits for that very write: `cargo run --features kube5 --example own_write DEPLOYMENT IMAGE`.

use k8s_openapi::api::apps::v1::Deployment;
use kube::api::{Api, Patch, PatchParams};
use kubesettle::{Cluster, Report, WaitOptions, Written};
use serde_json::json;

/// It fails if someone rolls the image back meanwhile, where a wait by name would approve their release.
pub async fn set_image(client: kube::Client, name: &str, image: &str) -> anyhow::Result<Report> {
    let patch = json!({"spec": {"template": {"spec": {"containers": [{"name": "web", "image": image}]}}}});
    let deployments = Api::<Deployment>::default_namespaced(client.clone());
    let reply = deployments.patch(name, &PatchParams::default(), &Patch::Strategic(patch)).await?;
    Ok(Cluster::from_kube5(client).wait(Written::new(&reply)?, &WaitOptions::default()).await?)
}

#[tokio::main(flavor = "current_thread")]
#[expect(clippy::print_stdout, reason = "it is a program")]
async fn main() -> anyhow::Result<()> {
    let args: Vec<_> = std::env::args().collect();
    let [_, name, image] = &args[..] else { anyhow::bail!("name a Deployment, and an image for its container web") };
    println!("{}", set_image(kube::Client::try_default().await?, name, image).await?);
    Ok(())
}
