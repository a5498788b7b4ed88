//! Sorts the refusals of dry runs by their cause.

use crate::client::api::{Failure, Phrase};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RefusalCause {
    /// The server could not give an answer. The real write will show more.
    Unchecked,
    /// The object's namespace or kind does not exist.
    Missing,
    /// The object does not fit its schema, or the rules of its kind.
    Invalid,
    Immutable,
    /// Another Service has its port or address.
    Allocated,
    Rbac,
    Quota,
    /// A built-in admission plugin.
    Admission,
    /// A ValidatingAdmissionPolicy.
    Policy,
    Webhook,
    /// No write of another object can fix it.
    Unfixable,
}

impl RefusalCause {
    pub fn of(failure: &Failure) -> Self {
        match failure.code() {
            _ if !failure.is_permanent() || failure.says(Phrase::DryRunUnsupported) => Self::Unchecked,
            _ if failure.says(Phrase::AdmissionPolicy) => Self::Policy,
            _ if failure.is_admission_denial() => Self::Webhook,
            _ if failure.says(Phrase::AlreadyAllocated) => Self::Allocated,
            Some(404) => Self::Missing,
            Some(403) if failure.says(Phrase::UserForbidden) || failure.says(Phrase::RbacEscalation) => Self::Rbac,
            Some(403) if failure.says(Phrase::QuotaExceeded) || failure.says(Phrase::QuotaUnmet) => Self::Quota,
            Some(403) => Self::Admission,
            Some(400 | 422 | 500) => Self::Invalid,
            _ => Self::Unfixable,
        }
    }
}
