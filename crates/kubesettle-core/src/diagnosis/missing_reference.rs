//! Reads the kubelet's and admission's words for something that a pod names and that does not exist.

use super::problem::Problem;
use crate::Cause;

/// The next step for an object that a pod names and that does not exist.
pub const CREATE_IT: &str = "create it in the pod's namespace or add it to the manifests, or correct the name";

/// The problem that a message shows, if it is about a missing object or key.
pub fn from_message(message: &str) -> Option<Problem> {
    if let Some(summary) = missing_object(message) {
        return Some(Problem::new(Cause::MissingReference, summary, CREATE_IT));
    }
    let summary = missing_key_of_variable(message).or_else(|| missing_key_of_volume(message))?;
    let next_step = "add the key, correct its name, or mark the reference optional";
    Some(Problem::new(Cause::MissingReference, summary, next_step))
}

/// Reads `secret "db" not found`.
fn missing_object(message: &str) -> Option<String> {
    for (word, kind) in [("secret", "Secret"), ("configmap", "ConfigMap"), ("serviceaccount", "ServiceAccount")] {
        if let Some((_, rest)) = message.split_once(&format!("{word} \""))
            && let Some((name, rest)) = rest.split_once('"')
            && rest.starts_with(" not found")
        {
            return Some(format!("{kind} {name} does not exist"));
        }
    }
    None
}

/// Reads `couldn't find key url in Secret shop/db`, from pkg/kubelet/kubelet_pods.go.
fn missing_key_of_variable(message: &str) -> Option<String> {
    let (key, owner) = message.split_once("couldn't find key ")?.1.split_once(" in ")?;
    let (kind, path) = owner.split_once(' ')?;
    Some(format!("{kind} {} has no key {key}", path.rsplit('/').next()?))
}

/// Reads `… volume "tls" : references non-existent secret key: ca`, from pkg/volume/secret and pkg/volume/configmap.
fn missing_key_of_volume(message: &str) -> Option<String> {
    let volume = message.split('"').nth(1)?;
    for (word, kind) in [("secret", "Secret"), ("config", "ConfigMap")] {
        if let Some((_, key)) = message.split_once(&format!("references non-existent {word} key: ")) {
            return Some(format!("the {kind} of volume {volume} has no key {key}"));
        }
    }
    None
}
