//! The library as another program uses it. The command's tests cover what it does to a cluster.

use kube::config::Kubeconfig;
use kubesettle::{ApplyOptions, Change, Cluster, Manifests, Outcome, Targets, Update, WaitOptions};
use testkit::LocalCluster;
use tokio::runtime::Builder;

#[test]
fn a_callers_own_client_can_apply_from_a_spawned_task_and_cancel_a_wait() -> Result<(), Box<dyn std::error::Error>> {
    let local = LocalCluster::start()?;
    let mut config = kube::Config::try_from(Kubeconfig::read_from(local.kubeconfig())?)?;
    config.proxy_url = None;
    let mut manifests = Manifests::default();
    manifests.read_bytes("inline", b"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")?;

    Builder::new_current_thread().enable_all().build()?.block_on(async {
        let cluster = Cluster::from_kube5(kube::Client::try_from(config)?);
        let writer = cluster.clone();
        let apply = async move { writer.apply(&manifests, &ApplyOptions::default(), drop).await };
        let report = tokio::spawn(apply).await??;
        assert_eq!((report.outcome, report.objects[0].change), (Outcome::Settled, Some(Change::Created)));

        let (sender, mut updates) = tokio::sync::mpsc::unbounded_channel();
        let wait = tokio::spawn(async move {
            let targets = Targets::Named(vec![("cm".into(), "never".into())]);
            cluster.wait(&targets, &WaitOptions::default(), |update| drop(sender.send(update))).await
        });
        assert!(matches!(updates.recv().await, Some(Update::Judged(report)) if !report.settled));
        wait.abort();
        assert!(wait.await.is_err_and(|error| error.is_cancelled()));
        Ok(())
    })
}
