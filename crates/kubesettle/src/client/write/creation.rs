//! Asks the server whether it would accept a manifest as a new object, while one of its name still exists.

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::spec::TargetSpec;

use super::update;
use crate::client::api::{Call, Failure, Transport};

/// How the server says that the object which exists has, or counts against, what the new one needs.
const TAKEN_BY_THE_OLD_ONE: [&str; 4] =
    ["exceeded quota", "already allocated", "is already marked as default", "already exists"];

pub enum Creation {
    Accepted,
    Refused(Failure),
}

impl Creation {
    /// The server looks for the name last, after validation and admission.
    pub async fn check(
        transport: &Transport,
        target: &TargetSpec,
        body: &Json,
        manager: &str,
    ) -> Result<Self, Failure> {
        let body = update::without_precondition(body);
        match transport.fetch(&Call::create(target, &body).by(manager, true)).await {
            Ok(_) => Ok(Self::Accepted),
            Err(failure) if !failure.is_final() => Err(failure),
            Err(failure) if failure.says(&TAKEN_BY_THE_OLD_ONE) => Ok(Self::Accepted),
            Err(failure) => Ok(Self::Refused(failure)),
        }
    }
}
