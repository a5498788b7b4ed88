//! Asks the server whether it would accept a manifest as a new object, while one of its name still exists.

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::spec::TargetSpec;

use super::update;
use crate::client::api::{Call, Failure, Phrase, Transport, WriteMode};

/// How the server says that the existing object holds what the new one needs.
const TAKEN_BY_EXISTING_OBJECT: [Phrase; 4] =
    [Phrase::QuotaExceeded, Phrase::AlreadyAllocated, Phrase::AlreadyDefault, Phrase::AlreadyExists];

pub enum DryRunCreate {
    Accepted,
    Refused(Failure),
}

impl DryRunCreate {
    /// "Already exists" counts as accepted, since the server checks the name last, after validation and admission.
    pub async fn send(transport: &Transport, target: &TargetSpec, body: &Json, manager: &str) -> Result<Self, Failure> {
        let body = update::without_precondition(body);
        match transport.fetch(&Call::create(target, &body).written_by(manager, WriteMode::DryRun)).await {
            Ok(_) => Ok(Self::Accepted),
            Err(failure) if !failure.is_permanent() => Err(failure),
            Err(failure) if TAKEN_BY_EXISTING_OBJECT.iter().any(|phrase| failure.says(*phrase)) => Ok(Self::Accepted),
            Err(failure) => Ok(Self::Refused(failure)),
        }
    }
}
