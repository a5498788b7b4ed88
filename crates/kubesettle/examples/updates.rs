//! Prints a wait's progress as it happens: `cargo run --features kube5 --example updates LABELS`.

use futures::StreamExt;
use kubesettle::{Cluster, Error, Report, Selection, Update, WaitOptions};

/// Calls `log` with each verdict and each cause of delay.
pub async fn follow(client: kube::Client, labels: &str, mut log: impl FnMut(String)) -> Result<Report, Error> {
    let selection = Selection::new(["deployments", "services"], labels);
    let mut wait = Cluster::from_kube5(client).wait(selection, &WaitOptions::default());
    let updates = wait.updates().for_each(|update| {
        if matches!(update, Update::Judged(_) | Update::Diagnosed { .. }) {
            log(update.to_string());
        }
        std::future::ready(())
    });
    updates.await;
    wait.await
}

#[tokio::main(flavor = "current_thread")]
#[expect(clippy::print_stdout, reason = "it is a program")]
async fn main() -> anyhow::Result<()> {
    let labels = std::env::args().nth(1).unwrap_or_default();
    println!("{}", follow(kube::Client::try_default().await?, &labels, |line| println!("{line}")).await?);
    Ok(())
}
