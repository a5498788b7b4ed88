//! Says in Rust what ready means: `cargo run --features kube5 --example own_rule NAME`.

use k8s_openapi::api::core::v1::ConfigMap;
use kubesettle::{Cluster, Condition, Error, ObjectName, Readiness, Report, WaitOptions};
use serde_json::Value;

/// A rule is for every object of its kind, and can say that one has failed.
pub async fn await_backup(client: kube::Client, name: &str) -> Result<Report, Error> {
    let mut options = WaitOptions::default();
    options.criteria.rules.add("example.com", "Backup", |backup: &Value| {
        match backup["status"]["copied"].as_i64() {
            Some(100) => Readiness::Ready("all is copied".to_owned()),
            Some(..0) => Readiness::Failed("the copy was given up".to_owned()),
            share => Readiness::Progressing(format!("{}% is copied", share.unwrap_or(0))),
        }
    })?;
    Cluster::from_kube5(client).wait(ObjectName::new("backups.example.com", name), &options).await
}

/// A condition is the goal of one command.
pub async fn await_address(client: kube::Client, name: &str) -> Result<Report, Error> {
    let has_address = |settings: &ConfigMap| settings.data.as_ref().is_some_and(|data| data.contains_key("address"));
    let mut options = WaitOptions::default();
    options.conditions.push(Condition::from_fn("it has an address", has_address));
    Cluster::from_kube5(client).wait(ObjectName::new("configmap", name), &options).await
}

#[tokio::main(flavor = "current_thread")]
#[expect(clippy::print_stdout, reason = "it is a program")]
async fn main() -> anyhow::Result<()> {
    let name = std::env::args().nth(1).ok_or_else(|| anyhow::anyhow!("name a ConfigMap and a Backup"))?;
    let client = kube::Client::try_default().await?;
    println!("{}", await_address(client.clone(), &name).await?);
    println!("{}", await_backup(client, &name).await?);
    Ok(())
}
