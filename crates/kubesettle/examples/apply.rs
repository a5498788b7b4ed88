//! Applies manifests, and ends once they have settled: `cargo run --features kube5 --example apply FILE`.

use std::time::Duration;

use kubesettle::{ApplyOptions, Cluster, Error, Manifests, Report};

/// `Ok` means that the new pods are ready and the old ones have gone.
pub async fn deploy(client: kube::Client, path: &str) -> Result<Report, Error> {
    let mut manifests = Manifests::default();
    manifests.read_path(path)?;
    let mut options = ApplyOptions::default();
    options.field_manager = "my-deployer".to_owned();
    options.wait.timeout = Some(Duration::from_secs(300));
    Cluster::from_kube5(client).apply(&manifests, &options).await
}

#[tokio::main(flavor = "current_thread")]
#[expect(clippy::print_stdout, reason = "it is a program")]
async fn main() -> anyhow::Result<()> {
    let path = std::env::args().nth(1).ok_or_else(|| anyhow::anyhow!("say which file to apply"))?;
    println!("{}", deploy(kube::Client::try_default().await?, &path).await?);
    Ok(())
}
