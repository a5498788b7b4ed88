//! Reads the API server's error messages, for the causes that have no status code or reason of their own.
//!
//! The paths in the comments name the source of each text in kubernetes/kubernetes. `apiserver/`, `apimachinery/` and
//! `apiextensions-apiserver/` are under `staging/src/k8s.io/`. Schema errors are read in `schema::field_error`.

use std::collections::BTreeMap;

use kubesettle_core::internal::json::text;

use super::{Failure, StatusReason};

/// A known phrase in a message of the server. One message can have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phrase {
    /// The authorizer has denied the request.
    UserForbidden,
    /// The authorizer has denied a request that had no credentials.
    AnonymousForbidden,
    /// A role or binding would grant permissions that the user does not have.
    RbacEscalation,
    /// An admission plugin cannot decide yet. It answers 403, just as for a denial.
    AdmissionNotReady,
    WebhookCallFailed,
    WebhookDenied,
    /// A ValidatingAdmissionPolicy is named.
    AdmissionPolicy,
    PolicyDenied,
    DryRunUnsupported,
    QuotaExceeded,
    /// The object lacks what a quota demands, such as resource limits, or a scope that no quota allows.
    QuotaUnmet,
    /// A server-side apply does not fit the schema. The code is 500.
    SchemaMismatch,
    /// One kind of `SchemaMismatch`.
    UndeclaredField,
    Immutable,
    /// The `resourceVersion` is out of date.
    ObjectModified,
    /// Another Service has the port or address.
    AlreadyAllocated,
    /// Another PriorityClass is the default.
    AlreadyDefault,
    AlreadyExists,
    TooLarge,
}

const PHRASES: &[(Phrase, &str)] = &[
    // apiserver/pkg/endpoints/handlers/responsewriters/errors.go
    (Phrase::UserForbidden, r#"is forbidden: User ""#),
    (Phrase::AnonymousForbidden, r#"User "system:anonymous" cannot"#),
    // pkg/registry/rbac/validation/rule.go
    (Phrase::RbacEscalation, "attempting to grant RBAC permissions"),
    // apiserver/pkg/admission/plugin/namespace/lifecycle/admission.go, and other plugins whose caches are still loading
    (Phrase::AdmissionNotReady, "not yet ready to handle request"),
    // plugin/pkg/admission/serviceaccount/admission.go, until a controller has filled in a new namespace
    (Phrase::AdmissionNotReady, r#"serviceaccount "default" not found"#),
    // apiserver/pkg/admission/plugin/resourcequota/controller.go; the first until a controller has filled in a new
    // quota
    (Phrase::AdmissionNotReady, "status unknown for quota"),
    (Phrase::QuotaExceeded, "exceeded quota"),
    (Phrase::QuotaUnmet, "failed quota"),
    (Phrase::QuotaUnmet, "insufficient quota"),
    // apiserver/pkg/util/webhook/error.go
    (Phrase::WebhookCallFailed, "failed calling webhook"),
    // apiserver/pkg/admission/plugin/webhook/errors/statuserror.go
    (Phrase::WebhookDenied, "denied the request"),
    (Phrase::DryRunUnsupported, "does not support dry run"),
    // apiserver/pkg/endpoints/handlers/rest.go
    (Phrase::DryRunUnsupported, "dryRun is not supported"),
    // apiserver/pkg/admission/plugin/policy/validating/dispatcher.go
    (Phrase::AdmissionPolicy, "ValidatingAdmissionPolicy"),
    (Phrase::PolicyDenied, "denied request"),
    // apimachinery/pkg/util/managedfields/internal/structuredmerge.go
    (Phrase::SchemaMismatch, "failed to create typed patch object"),
    (Phrase::SchemaMismatch, "failed to create typed live object"),
    (Phrase::SchemaMismatch, "failed to convert new object"),
    // typed/validate.go in kubernetes-sigs/structured-merge-diff
    (Phrase::UndeclaredField, "field not declared in schema"),
    // apimachinery/pkg/api/validation/objectmeta.go, and the validation of many kinds in other words
    (Phrase::Immutable, "immutable"),
    // apiserver/pkg/registry/generic/registry/store.go
    (Phrase::ObjectModified, "the object has been modified"),
    // pkg/registry/core/service/{ipallocator,portallocator}
    (Phrase::AlreadyAllocated, "already allocated"),
    // plugin/pkg/admission/priority/admission.go
    (Phrase::AlreadyDefault, "is already marked as default"),
    // apimachinery/pkg/api/errors/errors.go
    (Phrase::AlreadyExists, "already exists"),
    // api/v3rpc/rpctypes/error.go in etcd-io/etcd, and the gRPC client through which the server talks to etcd
    (Phrase::TooLarge, "request is too large"),
    (Phrase::TooLarge, "larger than max"),
];

impl Phrase {
    pub(super) fn find_all(message: &str) -> Vec<Self> {
        PHRASES.iter().filter(|(_, words)| message.contains(words)).map(|(phrase, _)| *phrase).collect()
    }
}

impl Failure {
    /// Whether the server's message has this phrase.
    pub fn says(&self, phrase: Phrase) -> bool {
        self.rejection().is_some_and(|rejection| rejection.phrases.contains(&phrase))
    }

    /// Whether a webhook or an admission policy has denied the request. Each chooses its own status code.
    pub fn is_admission_denial(&self) -> bool {
        self.says(Phrase::WebhookDenied) || self.says(Phrase::PolicyDenied)
    }

    /// Whether the server's message has this name, port or address as a whole word.
    pub fn mentions(&self, name: &str) -> bool {
        let is_separator = |character: char| !character.is_alphanumeric() && !"-.:".contains(character);
        let Some(rejection) = self.rejection() else { return false };
        rejection.message().split(is_separator).any(|word| word.trim_end_matches(['.', ':']) == name)
    }

    /// Whether the server's message has the address of a Service in this namespace, as that of a webhook that is down.
    pub fn mentions_service_in(&self, namespace: &str) -> bool {
        self.rejection().is_some_and(|rejection| rejection.message().contains(&format!(".{namespace}.svc")))
    }

    /// Whether a deletion was refused because the object with this UID has been replaced by another of its name.
    ///
    /// See `BeforeDelete` in apiserver/pkg/registry/rest/delete.go.
    pub fn is_uid_mismatch(&self, uid: &str) -> bool {
        self.rejection()
            .is_some_and(|rejection| rejection.reason() == StatusReason::Conflict && rejection.message().contains(uid))
    }

    /// The ValidatingAdmissionPolicyBinding that has denied the request.
    ///
    /// See apiserver/pkg/admission/plugin/policy/validating/dispatcher.go.
    pub fn policy_binding(&self) -> Option<&str> {
        let (_, rest) = self.rejection()?.message().split_once("with binding '")?;
        let (name, _) = rest.split_once('\'')?;
        Some(name)
    }

    /// The API version to which a custom resource could not be converted, since its CRD no longer has it.
    ///
    /// See apiextensions-apiserver/pkg/apiserver/conversion.
    pub fn removed_version(&self) -> Option<&str> {
        let message = self.rejection()?.message();
        let (_, version) = message.split_once("request to convert CR to an invalid group/version: ")?;
        Some(version.trim())
    }

    /// The fields of an apply that other managers own, by manager.
    ///
    /// Each cause reads like `conflict with "helm" using apps/v1`; see
    /// apimachinery/pkg/util/managedfields/internal/conflict.go. If it does not, the whole text stands for the manager,
    /// so that the conflict is never forced by mistake.
    pub fn field_conflicts(&self) -> BTreeMap<String, Vec<&str>> {
        let mut by_manager = BTreeMap::<_, Vec<_>>::new();
        let Some(rejection) = self.rejection() else { return by_manager };
        for cause in rejection.causes("FieldManagerConflict") {
            let message = text(&cause["message"]);
            let quoted = message.strip_prefix("conflict with ").unwrap_or_default();
            let manager = serde_json::Deserializer::from_str(quoted).into_iter::<String>().next().and_then(Result::ok);
            let field = text(&cause["field"]).trim_start_matches('.');
            by_manager.entry(manager.unwrap_or_else(|| message.to_owned())).or_default().push(field);
        }
        by_manager
    }
}
