//! Finds unknown fields and values of the wrong type before anything is written.
//!
//! The server is the authority: it is given a few of the objects as dry runs. Its schemas could be downloaded, but they
//! run to megabytes, and our reading of them could refuse what it would accept.

mod field_error;
mod sample;
mod unknown_fields;

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroU16;
use std::time::Duration;

use futures::{StreamExt, stream};
use kubesettle_core::internal::model::Resource;
use kubesettle_core::internal::task::Planned;
use kubesettle_core::internal::write::clean_manifest;
use tokio::time::{Instant, timeout_at};

use self::field_error::field_errors;
use self::sample::Sample;
pub use self::unknown_fields::without_unknown_fields;
use super::api::{Call, Failure, Transport, WriteMode, check_reachable};
use super::resolve::ResolveError;
use crate::input::manifest::Manifest;
use crate::{InputError, Location, ObjectRef, Outcome, Report, State};

/// The check is given up after this long. Whatever keeps the server from answering is left to the writes, which retry.
const MAX_CHECK_TIME: Duration = Duration::from_secs(10);
const MAX_LISTED_ERRORS: usize = 20;

/// The check of all that one command writes.
pub struct SchemaCheck<'a> {
    manifests: Vec<&'a Manifest>,
    /// The groups and kinds whose CRDs are among the manifests, and so may be about to change.
    kinds_with_crd: HashSet<(String, String)>,
    sample: Sample,
    dry_runs: Vec<DryRun>,
}

struct DryRun {
    call: Call,
    object: ObjectRef,
    location: Option<Location>,
}

struct InvalidManifest<'a> {
    manifest: &'a Manifest,
    /// The field errors, in the order of their lines.
    errors: Vec<(Location, String)>,
}

impl<'a> SchemaCheck<'a> {
    pub fn of(manifests: impl IntoIterator<Item = &'a Manifest>) -> Self {
        let manifests: Vec<_> = manifests.into_iter().collect();
        let kinds_with_crd = manifests
            .iter()
            .flat_map(|manifest| manifest.defines())
            .map(|resource| group_and_kind(&resource))
            .collect();
        Self { manifests, kinds_with_crd, sample: Sample::default(), dry_runs: Vec::new() }
    }

    /// Adds the objects of one apply. `comes_first` if nothing else is done before that.
    ///
    /// An operator can change its own CRDs as it starts, so a custom resource that waits for anything is left out.
    pub fn include(&mut self, objects: &[Planned], manager: &str, comes_first: bool) {
        let first_wave = objects.iter().map(|object| object.order.wave).min();
        let has_webhook = objects.iter().any(|object| object.target.resource.kind.ends_with("WebhookConfiguration"));
        for Planned { target, body, order, .. } in objects {
            let waits = !comes_first || has_webhook || Some(order.wave) != first_wave || !order.after.is_empty();
            let resource = &target.resource;
            let has_final_schema =
                resource.is_built_in() || !waits && !self.kinds_with_crd.contains(&group_and_kind(resource));
            if has_final_schema && self.sample.insert(resource, body) {
                let mut body = body.clone();
                clean_manifest(resource, &mut body);
                let call = Call::apply(target, &body, manager, WriteMode::DryRun);
                self.dry_runs.push(DryRun { call, object: target.reference(), location: target.location.clone() });
            }
        }
    }

    /// Sends each dry run once. Only an answer that names a field counts. `timeout` is that of the whole command.
    pub async fn run(
        &self,
        transport: &Transport,
        timeout: Duration,
        concurrency: NonZeroU16,
    ) -> Result<(), ResolveError> {
        if self.dry_runs.is_empty() {
            return Ok(());
        }
        // A plugin may be waiting for the user, and must neither be cut short nor be run twice.
        if let Err(failure) = transport.log_in().await {
            check_reachable(transport, failure).await?;
        }
        let deadline = Instant::now() + MAX_CHECK_TIME.min(timeout / 4);
        let send = |index: usize| async move { (index, transport.fetch(&self.dry_runs[index].call).await.err()) };
        let mut replies = stream::iter(0..self.dry_runs.len()).map(send).buffer_unordered(concurrency.get().into());
        let mut invalid = BTreeMap::new();
        while let Ok(Some((index, failure))) = timeout_at(deadline, replies.next()).await {
            let DryRun { object, location, .. } = &self.dry_runs[index];
            match failure {
                None => {}
                Some(Failure::Rejected(rejection)) => {
                    if let Some(manifest) = self.locate_errors(object, location, rejection.message()) {
                        invalid.insert(index, manifest);
                    }
                }
                Some(failure) => {
                    check_reachable(transport, failure).await?;
                    break;
                }
            }
        }
        match to_input_error(invalid.values()) {
            Some(error) => Err(error.into()),
            None => Ok(()),
        }
    }

    /// Points each write that was refused for a field at that field's line.
    ///
    /// With `refusal_means_no_write`, a command that has failed for no other reason becomes an input error.
    pub fn review(&self, mut report: Report, refusal_means_no_write: bool) -> Result<Report, InputError> {
        let mut invalid = Vec::new();
        let mut is_only_cause = report.outcome == Outcome::Failed;
        for failed in report.objects.iter_mut().filter(|object| object.state == State::Failed) {
            // Secrets' values have already been redacted from the refusal.
            let located =
                failed.refusal().and_then(|refusal| self.locate_errors(&failed.object, &failed.location, refusal));
            let Some(manifest) = located else {
                is_only_cause = false;
                continue;
            };
            let listed = manifest.errors.iter().take(MAX_LISTED_ERRORS);
            let messages: Vec<_> = listed.map(|(_, message)| message.as_str()).collect();
            failed.message = format!("the write was refused: {}", messages.join("; "));
            failed.location = manifest.errors.first().map(|(location, _)| location.clone());
            invalid.push(manifest);
        }
        match to_input_error(&invalid) {
            Some(error) if refusal_means_no_write && is_only_cause => Err(error),
            _ => Ok(report),
        }
    }

    /// `None` unless the server's message names fields of this object.
    fn locate_errors(
        &self,
        object: &ObjectRef,
        location: &Option<Location>,
        message: &str,
    ) -> Option<InvalidManifest<'a>> {
        let manifest = self.manifests.iter().copied().find(|manifest| {
            let has_name = manifest.is_nameless || manifest.name == object.name;
            Some(&manifest.location) == location.as_ref() && manifest.kind == object.kind && has_name
        })?;
        let mut errors = Vec::new();
        for error in field_errors(message, &manifest.body) {
            errors.push((manifest.location_of(error.value), error.message));
        }
        errors.sort_by_key(|(location, _)| location.line);
        if errors.is_empty() { None } else { Some(InvalidManifest { manifest, errors }) }
    }
}

fn group_and_kind(resource: &Resource) -> (String, String) {
    (resource.group.to_string(), resource.kind.to_string())
}

/// The first field error, with a line for each of the others.
fn to_input_error<'a>(invalid: impl IntoIterator<Item = &'a InvalidManifest<'a>>) -> Option<InputError> {
    let mut errors = invalid.into_iter().flat_map(|InvalidManifest { manifest, errors }| {
        let Manifest { kind, name, .. } = manifest;
        errors
            .iter()
            .map(move |(location, message)| InputError::at(location.clone(), format!("{kind} {name}: {message}")))
    });
    let mut first = errors.next()?;
    for other in errors.by_ref().take(MAX_LISTED_ERRORS - 1) {
        first.message.push_str(&format!("\n{other}"));
    }
    let unlisted = errors.count();
    if unlisted > 0 {
        first.message.push_str(&format!("\nand {unlisted} more"));
    }
    Some(first)
}
