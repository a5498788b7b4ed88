//! The texts in pods and events that come from a container, and so can hold the values of the Secrets that it uses.

use std::collections::BTreeSet;

use super::event::without_merge_prefix;
use super::pod::{Pod, container_specs};
use crate::json::{Json, items, text};

/// With these reasons, a waiting container's message can quote its command, its environment or what a hook printed.
const REASONS_WITH_OUTPUT: [&str; 3] = ["CreateContainerError", "PostStartHookError", "RunContainerError"];
/// The words of a runtime or a kubelet that has timed out, and will succeed on a later try.
const SLOW_NODE: [&str; 5] =
    ["deadline exceeded", "failed to reserve container name", "name is reserved", "timed out", "is already in use"];
/// How the output of a probe begins if the kubelet has written it, and not the container.
const KUBELET_PROBE_OUTPUTS: [&str; 3] = ["HTTP probe failed with statuscode", "dial tcp ", "Get \"http"];

/// Texts that a pod's containers have given, and the Secrets whose values they may hold.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodOutput {
    /// The namespace of the pod and its Secrets.
    pub namespace: String,
    /// The pod's name.
    pub pod: String,
    /// The names of the Secrets.
    pub secrets: BTreeSet<String>,
    /// Termination messages, and what probes and hooks printed.
    pub texts: BTreeSet<String>,
}

impl PodOutput {
    /// `None` if the pod uses no Secret, or has given no such text.
    pub(crate) fn of<'a>(pod: Pod<'a>, events: impl IntoIterator<Item = &'a Json>) -> Option<Self> {
        let secrets = secret_names(pod.0.spec());
        if secrets.is_empty() {
            return None;
        }
        let mut texts: Vec<_> = events.into_iter().filter_map(|event| Some(split_event(event)?.1)).collect();
        for container in pod.containers() {
            texts.extend(container.exit().into_iter().chain(container.last_exit()).map(|exit| exit.message()));
            if let Some((reason, message)) = container.waiting()
                && may_quote_secrets(reason)
            {
                texts.push(message);
            }
        }
        let texts: BTreeSet<_> = texts.into_iter().filter(|text| !text.is_empty()).map(str::to_owned).collect();
        if texts.is_empty() {
            return None;
        }
        let namespace = pod.0.namespace().unwrap_or_default().to_owned();
        Some(Self { namespace, pod: pod.0.name().to_owned(), secrets, texts })
    }
}

/// Whether the message of a container that is waiting for this reason can hold a Secret's value.
pub fn may_quote_secrets(reason: &str) -> bool {
    REASONS_WITH_OUTPUT.contains(&reason)
}

/// The words in a waiting container's message which show that the node is only slow.
pub fn slow_node_message(message: &str) -> Option<&'static str> {
    SLOW_NODE.into_iter().find(|words| message.contains(words))
}

/// The Secrets that any container of the pod can read. A volume or a connection can carry a value to the others.
pub fn secret_names(pod_spec: &Json) -> BTreeSet<String> {
    let mut names = Vec::new();
    for container in container_specs(pod_spec) {
        names.extend(items(&container["env"]).iter().map(|variable| &variable["valueFrom"]["secretKeyRef"]["name"]));
        names.extend(items(&container["envFrom"]).iter().map(|source| &source["secretRef"]["name"]));
    }
    for volume in items(&pod_spec["volumes"]) {
        names.push(&volume["secret"]["secretName"]);
        names.extend(items(&volume["projected"]["sources"]).iter().map(|source| &source["secret"]["name"]));
    }
    names.into_iter().map(text).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// What the kubelet says in an event about a pod, and then the part that comes from a container.
fn split_event(event: &Json) -> Option<(&str, &str)> {
    let message = without_merge_prefix(text(&event["message"])).trim();
    match text(&event["reason"]) {
        "Unhealthy" | "ProbeWarning" => {
            let (probe, output) = message.split_once(": ")?;
            let is_from_kubelet = KUBELET_PROBE_OUTPUTS.iter().any(|start| output.starts_with(start));
            if is_from_kubelet { None } else { Some((probe, output.trim())) }
        }
        // Older kubelets quote the hook's command and its output. Newer ones say only that it failed.
        "FailedPostStartHook" | "FailedPreStopHook" if !message.ends_with("Hook failed") => {
            Some(("A hook failed", message))
        }
        // A single word after the colon is a reason, such as `ErrImagePull`.
        "Failed" if event["involvedObject"]["kind"] == "Pod" => {
            Some(("Error", message.strip_prefix("Error: ").filter(|error| error.contains(' '))?))
        }
        _ => None,
    }
}

/// Puts the `replacement` in place of what a container has given to this event.
pub fn remove_from_event(event: &mut Json, replacement: &str) {
    if let Some((statement, _)) = split_event(event) {
        event["message"] = format!("{statement}: {replacement}").into();
    }
}

/// Removes the messages from containers' states. These can be at any depth, since many operators copy them.
pub fn remove_from_states(json: &mut Json) {
    for (name, value) in json.as_object_mut().into_iter().flat_map(|fields| fields.iter_mut()) {
        let has_output = name == "terminated" || name == "waiting" && may_quote_secrets(text(&value["reason"]));
        // The diagnosis needs these words, or it would give up on a pod that is going to start.
        let kept =
            if value["reason"] == "CreateContainerError" { slow_node_message(text(&value["message"])) } else { None };
        match (value.as_object_mut(), kept) {
            (Some(state), Some(words)) if has_output => state.insert("message", words.into()),
            (Some(state), None) if has_output => {
                state.remove("message");
            }
            _ => remove_from_states(value),
        }
    }
    for item in json.as_array_mut().unwrap_or_default() {
        remove_from_states(item);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;
    use crate::model::object::{Detail, Object};
    use crate::model::resource::PODS;

    #[test]
    fn a_related_pod_keeps_the_name_of_each_secret_that_it_can_read() {
        let variable = json!({"name": "A", "valueFrom": {"secretKeyRef": {"name": "by-key", "key": "a"}}});
        let spec = json!({
            "initContainers": [{"name": "setup", "env": [{"name": "B", "value": "plain"}, variable]}],
            "containers": [{"name": "app", "envFrom": [{"configMapRef": {"name": "no"}}, {"secretRef": {"name": "whole"}}]}],
            "volumes": [
                {"secret": {"secretName": "mounted"}},
                {"projected": {"sources": [{"configMap": {"name": "no"}}, {"secret": {"name": "projected"}}]}},
            ],
            "imagePullSecrets": [{"name": "no"}],
        });
        let pod = Object::new(json!({"spec": spec}), &PODS, Detail::Related);
        assert_eq!(Vec::from_iter(secret_names(pod.spec())), ["by-key", "mounted", "projected", "whole"]);
        assert!(!pod.json().to_string().contains("plain"));
    }

    #[test]
    fn a_state_loses_only_a_message_that_can_quote_the_container() {
        let waiting = |reason, message| json!({"waiting": {"reason": reason, "message": message}});
        let mut states = json!([
            waiting("ErrImagePull", "not found"),
            waiting("CreateContainerError", "A=secret: context deadline exceeded"),
            waiting("CreateContainerError", "A=secret is invalid"),
            {"terminated": {"exitCode": 1, "message": "secret"}},
        ]);
        remove_from_states(&mut states);
        let expected = json!([
            waiting("ErrImagePull", "not found"),
            waiting("CreateContainerError", "deadline exceeded"),
            {"waiting": {"reason": "CreateContainerError"}},
            {"terminated": {"exitCode": 1}},
        ]);
        assert_eq!(states, expected);
    }

    #[test]
    fn an_event_loses_only_what_a_container_gave() {
        for (reason, message, expected) in [
            ("Unhealthy", "Liveness probe failed: login as me", "Liveness probe failed: gone"),
            ("Unhealthy", "Readiness probe failed: dial tcp 10.0.0.1:80: refused", ""),
            ("ProbeWarning", "Readiness probe warning: a page", "Readiness probe warning: gone"),
            ("FailedPostStartHook", "Exec lifecycle hook ([login me]) failed", "A hook failed: gone"),
            ("FailedPreStopHook", "PreStopHook failed", ""),
            ("Failed", "Error: failed to create containerd task: exec: \"login me\"", "Error: gone"),
            ("Failed", "Error: ErrImagePull", ""),
            ("Failed", "Failed to pull image \"web\": not found", ""),
        ] {
            let mut event = json!({"reason": reason, "message": message, "involvedObject": {"kind": "Pod"}});
            remove_from_event(&mut event, "gone");
            assert_eq!(event["message"], if expected.is_empty() { message } else { expected });
        }
    }
}
