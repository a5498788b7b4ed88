//! Kinds of which only the existence is checked.

use super::{Rule, Verdict};
use crate::api::object::Detail;
use crate::{Basis, State, WarningName};

/// For a kind that needs nothing more, such as a ConfigMap.
pub const RULE: Rule = Rule { detail: Detail::Metadata, ..Rule::new(|_| Verdict::ready("it exists")) };

/// For a kind that may need more, but has no rule.
pub const UNKNOWN: Rule = Rule {
    judge: |cx| {
        let doubt =
            format!("kubesettle has no readiness rule for {}, so only its existence was checked", cx.resource.kind);
        Verdict { state: State::Unknown, basis: Basis::Assumed, ..Verdict::ready("it exists") }
            .warn(WarningName::Unknown, doubt)
    },
    ..RULE
};

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::api::resource::namespaced;
    use crate::fixtures::{Scene, object};

    #[test]
    fn only_a_kind_that_needs_nothing_more_is_called_ready() {
        for (group, kind, expected) in [
            ("", "ConfigMap", "ready: it exists"),
            ("rbac.authorization.k8s.io", "Role", "ready: it exists"),
            ("", "PersistentVolumeClaim", "unknown: it exists [unknown]"),
            ("gateway.networking.k8s.io", "Gateway", "unknown: it exists [unknown]"),
            ("example.com", "Deployment", "unknown: it exists [unknown]"),
        ] {
            Scene::of(namespaced(group, "v1", kind, "things"), object("one", json!({}))).gives(expected);
        }
    }
}
