//! Finds the cause of a refused write. Each piece of advice is first tried as a dry run.

use kubesettle_core::internal::json::{Json, Map, text};
use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::rules::named;
use kubesettle_core::internal::session::ApplyRequest;
use kubesettle_core::internal::write::{WritePlan, WritePlanner};

use super::attempt::ManifestWrite;
use super::{DryRunCreate, WriteOutcome, conflict, pvc_resize};
use crate::client::api::{Failure, Phrase};

/// `FieldImmutableErrorMsg` in k8s.io/apimachinery/pkg/api/validation/objectmeta.go.
const IMMUTABLE: &str = "field is immutable";

/// A write that is refused for good.
pub struct Refusal {
    /// The text for the user, with any advice.
    pub reason: String,
    /// The server's reply to the write. `None` if the refusal is our own.
    pub failure: Option<Failure>,
    /// The server's reply to a dry run that creates the object again, if that was tried and refused too.
    create_failure: Option<Failure>,
}

impl Refusal {
    pub fn new(reason: String, failure: Failure) -> Self {
        Self { reason, failure: Some(failure), create_failure: None }
    }

    /// A refusal of our own, which the server has had no part in.
    pub fn local(reason: String) -> Self {
        Self { reason, failure: None, create_failure: None }
    }

    pub fn code(&self) -> Option<u16> {
        self.failure.as_ref()?.code()
    }

    /// Whether the server has mentioned this name, port or address.
    pub fn mentions(&self, name: &str) -> bool {
        self.failures().any(|failure| failure.mentions(name))
    }

    /// The ValidatingAdmissionPolicyBinding that has denied the write.
    pub fn policy_binding(&self) -> Option<&str> {
        self.failures().find_map(Failure::policy_binding)
    }

    fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.failure.iter().chain(&self.create_failure)
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::new(failure.to_string(), failure)
    }
}

impl ManifestWrite<'_> {
    /// Works out why the write was refused. That takes further requests, and the error is the failure of one of them.
    pub async fn explain(&self, failure: Failure) -> Result<WriteOutcome, Failure> {
        let ApplyRequest { target, body, ownership, .. } = &self.request;
        let transport = self.writer.transport;
        let refused = |reason, failure| Ok(WriteOutcome::Refused(Refusal::new(reason, failure)));
        if let Some(reason) = conflict::explain(&failure, ownership) {
            return refused(reason, failure);
        }
        // A policy that forbids a change is not to be got around by deleting the object.
        let is_invalid = failure.is_server_status(&[422])
            && !failure.is_admission_denial()
            && !failure.says(Phrase::AlreadyAllocated);
        let says_immutable = failure.says(Phrase::Immutable);
        if !is_invalid && !says_immutable {
            return Ok(WriteOutcome::refused_by(failure));
        }
        let fields = describe_fields(&failure);
        match &self.live {
            Some(live) => {
                let live = &self.with_managed_fields(live.clone()).await?;
                if let Some(advice) = self.advice_on_other_managers(live).await? {
                    return refused(format!("{failure}; {advice}"), failure);
                }
                if let Some(advice) = pvc_resize::advice(transport, target, body, live).await? {
                    return refused(format!("{fields}; {advice}"), failure);
                }
                if let Some(keys) = self.keys_lost_by_recreating(live).await? {
                    let reason = format!("{fields}; recreating it would lose {keys} that the manifest lacks");
                    return refused(reason, failure);
                }
            }
            None if !says_immutable => return Ok(WriteOutcome::refused_by(failure)),
            None => {}
        }
        // The server has no code for a field that cannot be changed, and each kind has its own words.
        let create_failure = match DryRunCreate::send(transport, target, body, &ownership.manager).await? {
            DryRunCreate::Accepted => return Ok(WriteOutcome::Immutable(fields)),
            DryRunCreate::Refused(create_failure) => create_failure,
        };
        if create_failure.code() == Some(422) && !create_failure.is_admission_denial() && !says_immutable {
            return Ok(WriteOutcome::refused_by(failure));
        }
        Ok(WriteOutcome::Refused(Refusal {
            reason: format!("{fields}; recreating it would be refused too: {create_failure}"),
            failure: Some(failure),
            create_failure: Some(create_failure),
        }))
    }

    /// Names the keys of a Secret or ConfigMap that a write would keep, and that a new object would not have.
    async fn keys_lost_by_recreating(&self, live: &Json) -> Result<Option<String>, Failure> {
        let ApplyRequest { target, ownership, .. } = &self.request;
        if !target.resource.is("", "Secret") && !target.resource.is("", "ConfigMap") {
            return Ok(None);
        }
        let WritePlan { expected, body, .. } = self.plan(live, ownership).await?;
        let mut keys = Vec::new();
        for map in ["data", "binaryData"] {
            let kept = expected[map].as_object().into_iter().flat_map(Map::keys);
            keys.extend(kept.filter(|key| body[map].get(key).is_none()));
        }
        if keys.is_empty() { Ok(None) } else { Ok(Some(named(keys, "key"))) }
    }

    /// Names the managers whose fields make the manifest invalid, if the write would be accepted without those.
    async fn advice_on_other_managers(&self, live: &Json) -> Result<Option<String>, Failure> {
        let ApplyRequest { target, body, ownership, .. } = &self.request;
        let authors = WritePlanner { resource: &target.resource, manifest: body, live, ownership }.other_authors();
        // Each manager is tried alone, and then all of them together.
        let mut choices: Vec<_> = authors.chunks(1).collect();
        if authors.len() > 1 {
            choices.push(&authors);
        }
        for managers in choices {
            let ownership = Ownership { take_over: [&ownership.take_over, managers].concat(), ..(**ownership).clone() };
            match self.preview(live, &self.plan(live, &ownership).await?, &ownership).await {
                Ok(_) => {
                    let names: Vec<_> = managers.iter().map(|manager| format!("{manager:?}")).collect();
                    let flags: Vec<_> = managers.iter().map(|manager| format!("--take-over {manager}")).collect();
                    return Ok(Some(format!(
                        "the manifest is valid, but not together with what {} has set; undo that change, or remove all \
                         that it has set with {}",
                        names.join(" and "),
                        flags.join(" ")
                    )));
                }
                Err(failure) if failure.is_permanent() => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(None)
    }
}

/// Describes each invalid field in one line. The server quotes the whole value, which for a pod template fills a
/// screen.
fn describe_fields(failure: &Failure) -> String {
    let describe = |cause: &Json| {
        let message = text(&cause["message"]);
        let brief = if message.ends_with(IMMUTABLE) { IMMUTABLE } else { message.lines().next().unwrap_or_default() };
        format!("{}: {brief}", text(&cause["field"]))
    };
    let causes: Vec<_> = failure.invalid_fields().iter().map(describe).collect();
    if causes.is_empty() || failure.is_admission_denial() { failure.to_string() } else { causes.join("; ") }
}
