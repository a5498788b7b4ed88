//! A webhook configuration or an APIService has settled when the API server can call the server that it names.

use super::{Context, Dependency, Rule, Verdict};
use crate::model::object::Object;
use crate::model::views::extension::Extension;
use crate::status::Condition;

pub const CONFIGURATION: Rule = Rule { depends_on, ..Rule::new(judge_configuration) };
pub const API_SERVICE: Rule = Rule { depends_on, ..Rule::new(judge_api_service) }.reading(&["status.conditions"]);

pub fn depends_on(extension: &Object) -> Option<Dependency> {
    let services = Extension(extension).services();
    if services.is_empty() { None } else { Some(Dependency::Services(services)) }
}

/// Why a call would fail, as far as the targets show.
pub fn why_unreachable(cx: &Context<'_>) -> Option<Verdict> {
    if let Some(annotation) = Extension(cx.object()).awaited_injection() {
        let message = format!("the caBundle that {annotation} asks for has not been injected yet");
        return Some(Verdict::progressing(message));
    }
    for service in cx.dependencies {
        if service.verdict.as_ref().is_some_and(|verdict| verdict.has_no_ready_endpoint) {
            return Some(Verdict::progressing(format!("{} has no ready endpoint", service.object)));
        }
        if !service.is_settled() {
            return Some(Verdict::waiting_for(service));
        }
    }
    None
}

fn judge_configuration(cx: &Context<'_>) -> Verdict {
    if let Some(waiting) = why_unreachable(cx) {
        return waiting;
    }
    if cx.dependencies.iter().all(|service| service.is_skipped) {
        return Verdict::ready("it exists");
    }
    Verdict::ready("its Service is ready")
}

fn judge_api_service(cx: &Context<'_>) -> Verdict {
    if let Some(waiting) = why_unreachable(cx) {
        return waiting;
    }
    match Condition::find(cx.object().status(), "Available") {
        Some(available) if available.is_true() => Verdict::ready("it is available"),
        Some(unavailable) => Verdict::progressing(unavailable.describe()),
        None => Verdict::progressing("the API server has not checked it yet"),
    }
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::resource::SERVICES;
    use crate::rules::Verdict;
    use crate::tests::fixtures::{Edit, RuleTest, dependency_status, false_condition, kind, object, true_condition};

    fn injected(object: Json) -> Json {
        object.set("/metadata/annotations", json!({"cert-manager.io/inject-ca-from": "shop/ca"}))
    }

    const UNINJECTED: &str =
        "progressing: the caBundle that cert-manager.io/inject-ca-from asks for has not been injected yet";

    #[test]
    fn a_webhook_needs_its_bundle_and_an_endpoint() {
        let webhooks =
            || object("hook", json!({"webhooks": [{"clientConfig": {"caBundle": "eA=="}}, {"clientConfig": {}}]}));
        let scene = |live| RuleTest::of(kind("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"), live);
        scene(webhooks()).gives("ready: it exists");
        scene(injected(webhooks())).gives(UNINJECTED);
        scene(injected(webhooks()).set("/webhooks/1/clientConfig/caBundle", "eA==")).gives("ready: it exists");
        for (service, expected) in [
            (Verdict::ready(""), "ready: its Service is ready"),
            (Verdict::progressing(""), "progressing: waiting for service/web"),
            (
                Verdict { has_no_ready_endpoint: true, ..Verdict::ready("") },
                "progressing: service/web has no ready endpoint",
            ),
        ] {
            scene(webhooks()).depending_on(dependency_status(SERVICES, service)).gives(expected);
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
            RuleTest::of(kind("apiregistration.k8s.io", "APIService"), live).gives(expected);
        }
    }
}
