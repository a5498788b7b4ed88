//! Gives up a wait by dropping it: `cargo run --features kube5 --example cancel KIND/NAME`.

use std::time::Duration;

use kubesettle::{Cluster, Error, Report, WaitOptions};

/// `None` if `shutdown` comes first. The wait's watches and tasks then end with it.
pub async fn wait_unless(client: kube::Client, object: &str, shutdown: impl Future) -> Result<Option<Report>, Error> {
    let wait = Cluster::from_kube5(client).wait(object.parse::<kubesettle::ObjectName>()?, &WaitOptions::default());
    tokio::select! {
        result = wait => result.map(Some),
        _ = shutdown => Ok(None),
    }
}

#[tokio::main(flavor = "current_thread")]
#[expect(clippy::print_stdout, reason = "it is a program")]
async fn main() -> anyhow::Result<()> {
    let object = std::env::args().nth(1).ok_or_else(|| anyhow::anyhow!("name an object"))?;
    let shutdown = tokio::time::sleep(Duration::from_secs(3));
    match wait_unless(kube::Client::try_default().await?, &object, shutdown).await? {
        Some(report) => println!("{report}"),
        None => println!("given up"),
    }
    Ok(())
}
