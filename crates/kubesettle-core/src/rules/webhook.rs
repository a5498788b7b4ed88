//! What sends the API server to another server has settled when that server can be called.

use super::{Context, Reliance, Rule, Verdict};
use crate::model::object::Object;
use crate::model::views::extension::Extension;
use crate::status::Condition;

pub const CONFIGURATION: Rule = Rule { relies_on, ..Rule::new(configuration) };
pub const API_SERVICE: Rule = Rule { relies_on, ..Rule::new(api_service) }.reading(&["status.conditions"]);

pub fn relies_on(extension: &Object) -> Option<Reliance> {
    Some(Extension(extension).services()).filter(|services| !services.is_empty()).map(Reliance::Services)
}

/// Why a call would fail, as far as the targets show.
pub fn uncallable(cx: &Context<'_>) -> Option<Verdict> {
    if let Some(annotation) = Extension(cx.object()).awaited_injection() {
        return Some(Verdict::progressing(format!(
            "the caBundle that {annotation} asks for has not been injected yet"
        )));
    }
    cx.backends.iter().find_map(|service| match &service.verdict {
        Some(verdict) if verdict.serves_nothing => {
            Some(Verdict::progressing(format!("{} has no ready endpoint", service.object)))
        }
        _ => (!service.is_settled()).then(|| Verdict::progressing(format!("waiting for {}", service.object))),
    })
}

fn configuration(cx: &Context<'_>) -> Verdict {
    let is_checked = cx.backends.iter().any(|service| !service.is_skipped);
    uncallable(cx).unwrap_or_else(|| Verdict::ready(if is_checked { "its Service is ready" } else { "it exists" }))
}

fn api_service(cx: &Context<'_>) -> Verdict {
    uncallable(cx).unwrap_or_else(|| match Condition::find(cx.object().status(), "Available") {
        Some(available) if available.is_true() => Verdict::ready("it is available"),
        Some(unavailable) => Verdict::progressing(unavailable.describe()),
        None => Verdict::progressing("the API server has not checked it yet"),
    })
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::resource::SERVICES;
    use crate::rules::Verdict;
    use crate::tests::fixtures::{Edit, Scene, backend, false_condition, kind, object, true_condition};

    fn injected(object: Json) -> Json {
        object.set("/metadata/annotations", json!({"cert-manager.io/inject-ca-from": "shop/ca"}))
    }

    const UNINJECTED: &str =
        "progressing: the caBundle that cert-manager.io/inject-ca-from asks for has not been injected yet";

    #[test]
    fn a_webhook_needs_its_bundle_and_an_endpoint() {
        let webhooks =
            || object("hook", json!({"webhooks": [{"clientConfig": {"caBundle": "eA=="}}, {"clientConfig": {}}]}));
        let scene = |live| Scene::of(kind("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"), live);
        scene(webhooks()).gives("ready: it exists");
        scene(injected(webhooks())).gives(UNINJECTED);
        scene(injected(webhooks()).set("/webhooks/1/clientConfig/caBundle", "eA==")).gives("ready: it exists");
        for (service, expected) in [
            (Verdict::ready(""), "ready: its Service is ready"),
            (Verdict::progressing(""), "progressing: waiting for service/web"),
            (Verdict { serves_nothing: true, ..Verdict::ready("") }, "progressing: service/web has no ready endpoint"),
        ] {
            scene(webhooks()).relying_on(backend(SERVICES, service)).gives(expected);
        }
    }

    #[test]
    fn an_api_service_must_be_available() {
        let with =
            |conditions: Json| object("v1.a", json!({"spec": {"service": {}}, "status": {"conditions": conditions}}));
        for (live, expected) in [
            (with(json!([true_condition("Available", "")])), "ready: it is available"),
            (injected(with(json!([true_condition("Available", "")]))), UNINJECTED),
            (
                with(json!([false_condition("Available", "MissingEndpoints")])),
                "progressing: condition Available is False: MissingEndpoints",
            ),
            (with(json!([])), "progressing: the API server has not checked it yet"),
        ] {
            Scene::of(kind("apiregistration.k8s.io", "APIService"), live).gives(expected);
        }
    }
}
