//! Reads the kubelet's and admission's words for something that a pod names and that does not exist.

use super::symptom::Symptom;
use crate::Cause;

/// The symptom that this message shows, if it is about such a thing.
pub fn missing(message: &str) -> Option<Symptom> {
    let object = [("secret", "Secret"), ("configmap", "ConfigMap"), ("serviceaccount", "service account")]
        .into_iter()
        .find_map(|(word, kind)| {
            let (name, rest) = message.split_once(&format!("{word} \""))?.1.split_once('"')?;
            rest.starts_with(" not found").then(|| format!("{kind} {name} does not exist"))
        });
    if let Some(summary) = object {
        let next_step = "create it in the pod's namespace or add it to the manifests, or correct the name";
        return Some(Symptom::new(Cause::MissingReference, summary, next_step));
    }
    let of_variable = || {
        let (key, owner) = message.split_once("couldn't find key ")?.1.split_once(" in ")?;
        let (kind, path) = owner.split_once(' ')?;
        Some(format!("{kind} {} has no key {key}", path.rsplit('/').next()?))
    };
    let of_volume = |(word, kind)| {
        let key = message.split_once(&format!("references non-existent {word} key: "))?.1;
        Some(format!("the {kind} of volume {} has no key {key}", message.split('"').nth(1)?))
    };
    let summary =
        of_variable().or_else(|| [("secret", "Secret"), ("config", "ConfigMap")].into_iter().find_map(of_volume))?;
    Some(Symptom::new(
        Cause::MissingReference,
        summary,
        "add the key, correct its name, or mark the reference optional",
    ))
}
