//! Finds unknown fields and values of the wrong type before anything is written.
//!
//! The server is the authority: it is given a few of the objects as dry runs. Its schemas could be downloaded, but they
//! run to megabytes, and our reading of them could refuse what it would accept.

mod misfit;
mod sample;

use std::collections::HashSet;
use std::num::NonZeroU16;
use std::time::Duration;

use futures::{StreamExt, stream};
use kubesettle_core::internal::commands::Planned;
use kubesettle_core::internal::model::Resource;
use kubesettle_core::internal::write::clean_manifest;
use tokio::time::{Instant, timeout_at};

use self::misfit::misfits;
use self::sample::Sample;
use super::api::{Call, Circumstances, Failure, GaveUp, Retry, Transport};
use super::resolve::ResolveError;
use crate::input::manifest::Manifest;
use crate::{InputError, Location, ObjectRef, Outcome, Report, State};

/// The writes will meet whatever keeps the server from answering, and they know what to do about it.
const LONGEST_CHECK: Duration = Duration::from_secs(10);
const MAX_LISTED: usize = 20;

/// The check of all that one command writes.
pub struct SchemaCheck<'a> {
    manifests: Vec<&'a Manifest>,
    /// The groups and kinds whose CRDs are among the manifests, and so may be about to change.
    defined: HashSet<(String, String)>,
    sample: Sample,
    dry_runs: Vec<DryRun>,
}

struct DryRun {
    call: Call,
    object: ObjectRef,
    location: Option<Location>,
}

struct Refusal<'a> {
    manifest: &'a Manifest,
    /// In the order of their lines.
    faults: Vec<(Location, String)>,
}

impl<'a> SchemaCheck<'a> {
    pub fn of(manifests: impl IntoIterator<Item = &'a Manifest>) -> Self {
        let manifests: Vec<_> = manifests.into_iter().collect();
        let defined = manifests.iter().flat_map(|it| it.defines()).map(|it| group_and_kind(&it)).collect();
        Self { manifests, defined, sample: Sample::default(), dry_runs: Vec::new() }
    }

    /// Takes in the objects of one apply. `comes_first` if nothing else is done before that.
    ///
    /// An operator can change its own CRDs as it starts, so a custom resource that waits for anything is left out.
    pub fn include(&mut self, objects: &[Planned], manager: &str, comes_first: bool) {
        let first_wave = objects.iter().map(|it| it.place.wave).min();
        let has_webhook = objects.iter().any(|it| it.target.resource.kind.ends_with("WebhookConfiguration"));
        for Planned { target, body, place, .. } in objects {
            let waits = !comes_first || has_webhook || Some(place.wave) != first_wave || !place.after.is_empty();
            let resource = &target.resource;
            let has_final_schema =
                resource.is_built_in() || !waits && !self.defined.contains(&group_and_kind(resource));
            if has_final_schema && self.sample.adds_to(resource, body) {
                let mut body = body.clone();
                clean_manifest(resource, &mut body);
                let call = Call::apply(target, &body, manager, true);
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
        if let Err(failure) = transport.log_in().await
            && let Err(GaveUp::Unreachable(unreachable)) =
                Retry::new(transport, Circumstances::default()).after(failure, drop).await
        {
            return Err(unreachable.into());
        }
        let end = Instant::now() + LONGEST_CHECK.min(timeout / 4);
        let send = |index: usize| async move { (index, transport.fetch(&self.dry_runs[index].call).await.err()) };
        let mut answers = stream::iter(0..self.dry_runs.len()).map(send).buffer_unordered(concurrency.get().into());
        let (mut refusals, mut retry) = (Vec::new(), Retry::new(transport, Circumstances::default()));
        while let Ok(Some((index, failure))) = timeout_at(end, answers.next()).await {
            let DryRun { object, location, .. } = &self.dry_runs[index];
            match failure {
                Some(Failure::Rejected(it)) => {
                    refusals.extend(self.explain(object, location, it.message()).map(|it| (index, it)))
                }
                Some(failure) => match retry.after(failure, drop).await {
                    Err(GaveUp::Unreachable(unreachable)) => return Err(unreachable.into()),
                    _ => break,
                },
                None => {}
            }
        }
        refusals.sort_by_key(|(index, _)| *index);
        as_error(refusals.iter().map(|(_, refusal)| refusal)).map_or(Ok(()), |error| Err(error.into()))
    }

    /// Points each write that was refused for a field at that field's line.
    ///
    /// With `wrote_nothing`, a command that has failed for no other reason becomes a fault of the input.
    pub fn review(&self, mut report: Report, wrote_nothing: bool) -> Result<Report, InputError> {
        let (mut refusals, mut is_only_cause) = (Vec::new(), report.outcome == Outcome::Failed);
        for failed in report.objects.iter_mut().filter(|it| it.state == State::Failed) {
            let Some(refusal) = self.explain(&failed.object, &failed.location, &failed.message) else {
                is_only_cause = false;
                continue;
            };
            let faults: Vec<_> = refusal.faults.iter().take(MAX_LISTED).map(|(_, fault)| fault.as_str()).collect();
            failed.message = format!("the write was refused: {}", faults.join("; "));
            failed.location = refusal.faults.first().map(|(location, _)| location.clone());
            refusals.push(refusal);
        }
        as_error(&refusals).filter(|_| wrote_nothing && is_only_cause).map_or(Ok(report), Err)
    }

    /// `None` unless the server's message names fields of this object.
    fn explain(&self, object: &ObjectRef, location: &Option<Location>, message: &str) -> Option<Refusal<'a>> {
        let is_its = |it: &&&Manifest| {
            let has_name = it.is_nameless || it.name == object.name;
            Some(&it.location) == location.as_ref() && it.kind == object.kind && has_name
        };
        let manifest = *self.manifests.iter().find(is_its)?;
        let located = misfits(message, &manifest.body).map(|it| (manifest.location_of(it.value), it.message));
        let mut faults: Vec<_> = located.collect();
        faults.sort_by_key(|(location, _)| location.line);
        (!faults.is_empty()).then_some(Refusal { manifest, faults })
    }
}

fn group_and_kind(resource: &Resource) -> (String, String) {
    (resource.group.to_string(), resource.kind.to_string())
}

/// The first fault, with a line for each of the others.
fn as_error<'a>(refusals: impl IntoIterator<Item = &'a Refusal<'a>>) -> Option<InputError> {
    let mut faults = refusals.into_iter().flat_map(|Refusal { manifest: Manifest { kind, name, .. }, faults }| {
        faults.iter().map(move |(location, fault)| InputError::at(location.clone(), format!("{kind} {name}: {fault}")))
    });
    let mut first = faults.next()?;
    first.message.extend(faults.by_ref().take(MAX_LISTED - 1).map(|other| format!("\n{other}")));
    first.message.extend(Some(faults.count()).filter(|more| *more > 0).map(|more| format!("\nand {more} more")));
    Some(first)
}
