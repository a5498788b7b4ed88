//! The one function that decides whether a failure is worth another try. Every request goes through it.

use super::failure::{Failure, Rejection};

/// What the failure alone does not tell.
#[derive(Clone, Copy, Debug, Default)]
pub struct Circumstances {
    /// The kind or namespace has only just been written, so that "not found" may mean "not yet".
    pub may_appear: bool,
    /// Its CRD or a quota has only just been changed, and the server may still go by the old one.
    pub after_change: bool,
    /// It was refused before a write that has only just been made, and that may remove the reason.
    pub was_refused_before: bool,
    /// The manifest gives a `resourceVersion`, so that a conflict is the user's own check at work.
    pub has_precondition: bool,
    /// The server has only just come back, and may not have loaded its accounts and roles.
    pub after_outage: bool,
    /// A refusal would only make us do without a check, so it must be the API server's own.
    pub only_reads: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Try again until the deadline.
    Passing,
    /// The server has refused this request.
    Final,
    /// No request will get through with these credentials.
    NotLoggedIn,
}

/// Admission that cannot decide yet answers 403, just as a denial does. Only the words differ.
const NOT_DECIDED_YET: [&str; 4] = [
    "not yet ready to handle request",
    "failed calling webhook",
    // The controllers have not yet filled in a new namespace or quota.
    r#"serviceaccount "default" not found"#,
    "status unknown for quota",
];

/// A server-side apply of a manifest that does not fit its schema is answered with 500.
const FAULTS_OF_THE_MANIFEST: [&str; 3] =
    ["failed to create typed patch object", "failed to convert new object", "failed to create typed live object"];

/// How etcd, and the server's client for it, refuse an object above their limit.
const TOO_LARGE: [&str; 2] = ["request is too large", "larger than max"];

impl Failure {
    /// Whether the same request would be refused again, where nothing special has happened before it.
    pub fn is_final(&self) -> bool {
        classify(self, Circumstances::default()) == Class::Final
    }
}

pub fn classify(failure: &Failure, circumstances: Circumstances) -> Class {
    match failure {
        Failure::Login(_) => Class::NotLoggedIn,
        Failure::Broken(_) | Failure::Silent(_) | Failure::Garbled(_) => Class::Passing,
        Failure::Rejected(rejection) => classify_rejection(rejection, circumstances),
    }
}

fn classify_rejection(rejection: &Rejection, circumstances: Circumstances) -> Class {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| rejection.message().contains(phrase));
    let is_passing = match rejection.code {
        401 if circumstances.after_outage => true,
        401 => return Class::NotLoggedIn,
        300..=399 | 404 if rejection.is_foreign => true,
        _ if rejection.is_foreign && circumstances.only_reads => true,
        403 if says(&[r#"User "system:anonymous" cannot"#]) => return Class::NotLoggedIn,
        _ if says(&NOT_DECIDED_YET) => true,
        _ if says(&TOO_LARGE) => false,
        400 | 403 | 404 | 422 | 500 if circumstances.was_refused_before => true,
        400 | 422 if circumstances.after_change => true,
        403 | 500 if circumstances.after_change && says(&["exceeded quota", "field not declared in schema"]) => true,
        403 => circumstances.after_outage && says(&[r#"is forbidden: User ""#]),
        404 => circumstances.may_appear,
        409 => says(&["the object has been modified"]) && !circumstances.has_precondition,
        408 | 410 | 429 => true,
        // A webhook chooses the code of its denial.
        500 => !says(&FAULTS_OF_THE_MANIFEST) && !says(&["denied the request"]),
        code => code > 500,
    };
    if is_passing { Class::Passing } else { Class::Final }
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::json;

    use super::Class::{Final, NotLoggedIn, Passing};
    use super::*;

    #[test]
    fn table() {
        let usual = Circumstances::default();
        let back = Circumstances { after_outage: true, ..usual };
        let changed = Circumstances { after_change: true, ..usual };
        let no_rights = r#"pods is forbidden: User "ci" cannot list resource "pods""#;
        let modified = "Operation cannot be fulfilled: the object has been modified; please apply your changes";
        for (code, message, circumstances, expected) in [
            (403, r#"pods "a" is forbidden: not yet ready to handle request"#, usual, Passing),
            (403, r#"error looking up service account a/default: serviceaccount "default" not found"#, usual, Passing),
            (403, r#"error looking up service account a/mine: serviceaccount "mine" not found"#, usual, Final),
            (403, "status unknown for quota: tight", usual, Passing),
            (403, "exceeded quota: tight", usual, Final),
            (403, "exceeded quota: tight", changed, Passing),
            (403, no_rights, changed, Final),
            (422, "spec.size: Invalid value", changed, Passing),
            (500, "failed to create typed patch object: .spec.x: field not declared in schema", changed, Passing),
            (403, "denied request: images must be signed", back, Final),
            (403, no_rights, usual, Final),
            (403, no_rights, back, Passing),
            (403, r#"pods is forbidden: User "system:anonymous" cannot list"#, usual, NotLoggedIn),
            (401, "Unauthorized", usual, NotLoggedIn),
            (401, "Unauthorized", back, Passing),
            (404, r#"namespaces "a" not found"#, usual, Final),
            (404, r#"namespaces "a" not found"#, Circumstances { may_appear: true, ..usual }, Passing),
            (409, modified, usual, Passing),
            (409, modified, Circumstances { has_precondition: true, ..usual }, Final),
            (409, r#"Apply failed with 1 conflict: conflict with "helm""#, usual, Final),
            (400, r#"admission webhook "a" denied the request: no"#, usual, Final),
            (422, "field is immutable", usual, Final),
            (429, "slow down", usual, Passing),
            (500, r#"Internal error occurred: failed calling webhook "a": connection refused"#, usual, Passing),
            (500, "etcdserver: request is too large", usual, Final),
            (500, "rpc error: trying to send message larger than max (2200000 vs. 2097152)", usual, Final),
            (403, "violates PodSecurity", Circumstances { was_refused_before: true, ..usual }, Passing),
            (500, "etcdserver: leader changed", usual, Passing),
            (500, "failed to create typed patch object (a/b; apps/v1): .spec.x: field not declared", usual, Final),
            (500, r#"admission webhook "a" denied the request: no"#, usual, Final),
            (504, "Timeout: request did not complete within requested timeout", usual, Passing),
            (502, "", usual, Passing),
            (302, "", usual, Final),
        ] {
            let rejection = Rejection::new(code, json!({"kind": "Status", "message": message}), None);
            assert_eq!(classify(&Failure::Rejected(Box::new(rejection)), circumstances), expected, "{code} {message}");
        }
    }

    #[test]
    fn a_proxys_page_refuses_only_a_write_and_only_if_it_is_about_the_request() {
        let class = |code, only_reads| {
            let page = Rejection { is_foreign: true, ..Rejection::new(code, json!(null), None) };
            classify(&Failure::Rejected(Box::new(page)), Circumstances { only_reads, ..Circumstances::default() })
        };
        let codes = [302, 401, 403, 404, 413, 502];
        assert_eq!(codes.map(|code| class(code, true)), [Passing, NotLoggedIn, Passing, Passing, Passing, Passing]);
        assert_eq!(codes.map(|code| class(code, false)), [Passing, NotLoggedIn, Final, Passing, Final, Passing]);
    }
}
