//! Judges a Deployment without waiting, as a reconcile loop must:
//! `kubectl get deployments,replicasets,pods -o json | cargo run --example reconcile`.

use std::time::{Duration, SystemTime};

use kubesettle_core::{Criteria, InputError, Snapshot, State};
use serde_json::Value;

/// What the loop does next.
#[derive(Debug, PartialEq)]
pub enum Next {
    /// Go on to what needs the Deployment.
    Proceed,
    /// Put this in the owner's status, and come back.
    Requeue(String, Duration),
    /// Put this in the owner's status, and wait for a new spec.
    GiveUp(String),
}

/// The objects can as well be k8s-openapi's, straight from a reply and the controller's caches.
pub fn reconcile(deployment: &Value, replica_sets: &[Value], pods: &[Value]) -> Result<Next, InputError> {
    let snapshot = Snapshot::new(deployment)?.with_related("apps/v1", "ReplicaSet", replica_sets)?;
    let verdict = snapshot.with_related("v1", "Pod", pods)?.judge(&Criteria::default(), SystemTime::now())?;
    Ok(match verdict.state {
        _ if verdict.settled => Next::Proceed,
        State::Failed => Next::GiveUp(verdict.to_string()),
        _ => Next::Requeue(verdict.to_string(), Duration::from_secs(5)),
    })
}

#[expect(clippy::print_stdout, reason = "it is a program")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let list: Value = serde_json::from_reader(std::io::stdin())?;
    let items = list["items"].as_array().ok_or("expected a List")?;
    let all = |kind: &str| items.iter().filter(|item| item["kind"] == kind).cloned().collect::<Vec<_>>();
    for deployment in all("Deployment") {
        println!("{:?}", reconcile(&deployment, &all("ReplicaSet"), &all("Pod"))?);
    }
    Ok(())
}
