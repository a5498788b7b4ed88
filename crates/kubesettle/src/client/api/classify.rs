//! The one function that decides whether a failure is worth another try. Every request goes through it.

use super::{Failure, Phrase, Rejection};

/// What is known about a request, beyond its failure, that decides whether to retry it.
#[derive(Clone, Copy, Debug, Default)]
pub struct RetryContext {
    /// The kind or namespace has only just been written, so that "not found" may mean "not yet".
    pub may_appear: bool,
    /// The object's CRD or a quota has only just been changed, and the server may still use the old one.
    pub after_change: bool,
    /// The dry run was refused, and a write that has only just been made may fix the cause.
    pub was_refused_before: bool,
    /// The manifest gives a `resourceVersion`, so that a conflict is the user's own check at work.
    pub has_precondition: bool,
    /// The server has only just come back, and may not have loaded its ServiceAccounts and roles.
    pub after_outage: bool,
    /// The request only reads. A refusal would make us skip a check, so only the API server's own counts.
    pub is_read: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureClass {
    /// Try again until the deadline.
    Transient,
    /// The server has refused this request.
    Permanent,
    /// No request will get through with these credentials.
    NotLoggedIn,
}

impl Failure {
    /// Whether the same request would be refused again, in the default context.
    pub fn is_permanent(&self) -> bool {
        classify(self, RetryContext::default()) == FailureClass::Permanent
    }
}

pub fn classify(failure: &Failure, context: RetryContext) -> FailureClass {
    match failure {
        Failure::Login(_) => FailureClass::NotLoggedIn,
        Failure::Connection(_) | Failure::Timeout(_) | Failure::InvalidReply(_) => FailureClass::Transient,
        Failure::Rejected(rejection) => classify_rejection(rejection, context),
    }
}

fn classify_rejection(rejection: &Rejection, context: RetryContext) -> FailureClass {
    let says = |phrase| rejection.phrases.contains(&phrase);
    let is_transient = match rejection.code {
        401 if context.after_outage => true,
        401 => return FailureClass::NotLoggedIn,
        300..=399 | 404 if rejection.is_from_proxy => true,
        _ if rejection.is_from_proxy && context.is_read => true,
        403 if says(Phrase::AnonymousForbidden) => return FailureClass::NotLoggedIn,
        _ if says(Phrase::AdmissionNotReady) || says(Phrase::WebhookCallFailed) => true,
        _ if says(Phrase::TooLarge) => false,
        400 | 403 | 404 | 422 | 500 if context.was_refused_before => true,
        400 | 422 if context.after_change => true,
        403 | 500 if context.after_change && (says(Phrase::QuotaExceeded) || says(Phrase::UndeclaredField)) => true,
        403 => context.after_outage && says(Phrase::UserForbidden),
        404 => context.may_appear,
        409 => says(Phrase::ObjectModified) && !context.has_precondition,
        408 | 410 | 429 => true,
        // A webhook chooses the code of its denial.
        500 => !says(Phrase::SchemaMismatch) && !says(Phrase::WebhookDenied),
        code => code > 500,
    };
    if is_transient { FailureClass::Transient } else { FailureClass::Permanent }
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::json;

    use super::FailureClass::{NotLoggedIn, Permanent, Transient};
    use super::*;

    #[test]
    fn code_message_and_context_decide_the_class() {
        let usual = RetryContext::default();
        let after_outage = RetryContext { after_outage: true, ..usual };
        let changed = RetryContext { after_change: true, ..usual };
        let forbidden = r#"pods is forbidden: User "ci" cannot list resource "pods""#;
        let modified = "Operation cannot be fulfilled: the object has been modified; please apply your changes";
        for (code, message, context, expected) in [
            (403, r#"pods "a" is forbidden: not yet ready to handle request"#, usual, Transient),
            (
                403,
                r#"error looking up service account a/default: serviceaccount "default" not found"#,
                usual,
                Transient,
            ),
            (403, r#"error looking up service account a/mine: serviceaccount "mine" not found"#, usual, Permanent),
            (403, "status unknown for quota: tight", usual, Transient),
            (403, "exceeded quota: tight", usual, Permanent),
            (403, "exceeded quota: tight", changed, Transient),
            (403, forbidden, changed, Permanent),
            (422, "spec.size: Invalid value", changed, Transient),
            (500, "failed to create typed patch object: .spec.x: field not declared in schema", changed, Transient),
            (403, "denied request: images must be signed", after_outage, Permanent),
            (403, forbidden, usual, Permanent),
            (403, forbidden, after_outage, Transient),
            (403, r#"pods is forbidden: User "system:anonymous" cannot list"#, usual, NotLoggedIn),
            (401, "Unauthorized", usual, NotLoggedIn),
            (401, "Unauthorized", after_outage, Transient),
            (404, r#"namespaces "a" not found"#, usual, Permanent),
            (404, r#"namespaces "a" not found"#, RetryContext { may_appear: true, ..usual }, Transient),
            (409, modified, usual, Transient),
            (409, modified, RetryContext { has_precondition: true, ..usual }, Permanent),
            (409, r#"Apply failed with 1 conflict: conflict with "helm""#, usual, Permanent),
            (400, r#"admission webhook "a" denied the request: no"#, usual, Permanent),
            (422, "field is immutable", usual, Permanent),
            (429, "slow down", usual, Transient),
            (500, r#"Internal error occurred: failed calling webhook "a": connection refused"#, usual, Transient),
            (500, "etcdserver: request is too large", usual, Permanent),
            (500, "rpc error: trying to send message larger than max (2200000 vs. 2097152)", usual, Permanent),
            (403, "violates PodSecurity", RetryContext { was_refused_before: true, ..usual }, Transient),
            (500, "etcdserver: leader changed", usual, Transient),
            (500, "failed to create typed patch object (a/b; apps/v1): .spec.x: field not declared", usual, Permanent),
            (500, r#"admission webhook "a" denied the request: no"#, usual, Permanent),
            (504, "Timeout: request did not complete within requested timeout", usual, Transient),
            (502, "", usual, Transient),
            (302, "", usual, Permanent),
        ] {
            let rejection = Rejection::new(code, json!({"kind": "Status", "message": message}), None);
            assert_eq!(classify(&rejection.into(), context), expected, "{code} {message}");
        }
    }

    #[test]
    fn a_proxys_page_refuses_only_a_write_and_only_if_it_is_about_the_request() {
        let class = |code, is_read| {
            let page = Rejection { is_from_proxy: true, ..Rejection::new(code, json!(null), None) };
            classify(&page.into(), RetryContext { is_read, ..RetryContext::default() })
        };
        let codes = [302, 401, 403, 404, 413, 502];
        assert_eq!(
            codes.map(|code| class(code, true)),
            [Transient, NotLoggedIn, Transient, Transient, Transient, Transient]
        );
        assert_eq!(
            codes.map(|code| class(code, false)),
            [Transient, NotLoggedIn, Permanent, Transient, Permanent, Transient]
        );
    }
}
