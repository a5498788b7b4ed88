//! Finds the cause of a refused write. Each piece of advice is first tried as a dry run.

use kubesettle_core::internal::json::{Json, Map, text};
use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::rules::named;
use kubesettle_core::internal::session::ApplyRequest;
use kubesettle_core::internal::write::{Subject, WritePlan};

use super::attempt::Write;
use super::{Creation, Ending, claims, conflict};
use crate::client::api::Failure;

const IMMUTABLE: &str = "field is immutable";

impl Write<'_> {
    /// The error is that of a request which may get through on another try.
    pub async fn explain(&self, failure: Failure) -> Result<Ending, Failure> {
        let ApplyRequest { target, body, ownership, .. } = &self.request;
        let transport = self.writer.transport;
        let refused = |reason, failure| Ok(Ending::Refused { reason, failure: Some(failure) });
        if let Some(reason) = conflict::explain(&failure, ownership) {
            return refused(reason, failure);
        }
        // A policy that forbids a change is not to be got around by deleting the object.
        let is_invalid =
            failure.is_the_servers(&[422]) && !failure.is_a_denial() && !failure.says(&["already allocated"]);
        let is_said_to_be_immutable = failure.says(&["immutable"]);
        if !is_invalid && !is_said_to_be_immutable {
            return Ok(Ending::refused_by(failure));
        }
        let fields = describe_fields(&failure);
        match &self.live {
            Some(live) => {
                let live = &self.with_managed_fields(live.clone()).await?;
                if let Some(advice) = self.advice_on_other_authors(live).await? {
                    return refused(format!("{failure}; {advice}"), failure);
                }
                if let Some(advice) = claims::advice_on_growth(transport, target, body, live).await? {
                    return refused(format!("{fields}; {advice}"), failure);
                }
                if let Some(keys) = self.keys_of_others(live).await? {
                    return refused(
                        format!("{fields}; recreating it would lose {keys} that the manifest lacks"),
                        failure,
                    );
                }
            }
            None if !is_said_to_be_immutable => return Ok(Ending::refused_by(failure)),
            None => {}
        }
        // The server has no code for a field that cannot be changed, and each kind has its own words.
        match Creation::check(transport, target, body, &ownership.manager).await? {
            Creation::Accepted => Ok(Ending::Immutable(fields)),
            Creation::Refused(as_new)
                if as_new.code() == Some(422) && !as_new.is_a_denial() && !is_said_to_be_immutable =>
            {
                Ok(Ending::refused_by(failure))
            }
            Creation::Refused(as_new) => {
                refused(format!("{fields}; a new one would be refused too: {as_new}"), failure)
            }
        }
    }

    /// Names the keys of a Secret or ConfigMap that a write would keep, and that a new object would not have.
    async fn keys_of_others(&self, live: &Json) -> Result<Option<String>, Failure> {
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
        Ok((!keys.is_empty()).then(|| named(keys, "key")))
    }

    /// Names the managers whose fields make the manifest invalid, if the write would be accepted without those.
    async fn advice_on_other_authors(&self, live: &Json) -> Result<Option<String>, Failure> {
        let ApplyRequest { target, body, ownership, .. } = &self.request;
        let authors = Subject { resource: &target.resource, manifest: body, live, ownership }.other_authors();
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
                Err(failure) if failure.is_final() => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(None)
    }
}

/// The server quotes the whole value, which for a pod template fills a screen.
fn describe_fields(failure: &Failure) -> String {
    let describe = |cause: &Json| {
        let message = text(&cause["message"]);
        let brief = if message.ends_with(IMMUTABLE) { IMMUTABLE } else { message.lines().next().unwrap_or_default() };
        format!("{}: {brief}", text(&cause["field"]))
    };
    let causes: Vec<_> = failure.invalid_fields().iter().map(describe).collect();
    if causes.is_empty() || failure.is_a_denial() { failure.to_string() } else { causes.join("; ") }
}
