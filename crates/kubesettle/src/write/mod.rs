//! Carries out one server-side apply, with the take-over of fields that it may need.

mod conflict;
mod delete;
mod immutable;
mod plain;
mod secret;
mod strategy;

pub use delete::delete;
use kubesettle_core::internal::{Applied, ApplyRequest, Json, Reply, has_same_content, json};
pub use plain::plain;

use crate::api::{Answer, Call, Circumstances, Failure, GaveUp, Horizon, Retry, Throttle, Transport, Unreachable};

/// Gives `reply` any number of retries and warnings, and then one final answer.
pub async fn apply(
    transport: &Transport,
    horizon: &Horizon,
    throttle: &Throttle,
    mut request: ApplyRequest,
    reply: impl Fn(Reply) + Sync,
) -> Result<(), Unreachable> {
    secret::move_string_data(&request.target.resource, &mut request.body);
    let (ownership, awaits_earlier_write) = (request.ownership.clone(), request.rests_on_this_run);
    let is_dry_run = request.dry_run;
    let circumstances = Circumstances {
        may_appear: awaits_earlier_write && !is_dry_run,
        after_change: request.follows_a_change,
        has_precondition: request.body["metadata"]["resourceVersion"].is_string(),
        ..Circumstances::default()
    };
    let mut retry = Retry::new(transport, circumstances);
    let mut write = Write { transport, request, first_read: None, has_switched: false, may_have_landed: false };
    let last = loop {
        let failure = match throttle.admit(write.attempt()).await {
            Ok(Answer { created, warnings, body }) => {
                warnings.into_iter().for_each(|warning| reply(Reply::Warning(warning)));
                horizon.note_object(&write.request.target.resource, &body);
                let created = created || write.may_have_landed && write.first_read == Some(None);
                break Reply::Applied(Applied { object: body, created, before: write.first_read.flatten() });
            }
            Err(failure) => failure,
        };
        write.may_have_landed |= failure.code().is_none_or(|code| code >= 500);
        match retry.after(failure, |reason| reply(Reply::Retrying(reason))).await {
            Ok(()) => {}
            Err(GaveUp::Unreachable(unreachable)) => return Err(unreachable),
            Err(GaveUp::Refused(failure)) if is_dry_run && awaits_earlier_write && failure.code() == Some(404) => {
                break Reply::Uncheckable;
            }
            Err(GaveUp::Refused(failure)) => {
                if let Some(fields) = immutable::explain(&failure) {
                    break Reply::Immutable(fields);
                }
                let reason = conflict::explain(&failure, &ownership).unwrap_or_else(|| failure.to_string());
                break Reply::Refused(reason);
            }
        }
    };
    reply(last);
    Ok(())
}

struct Write<'a> {
    transport: &'a Transport,
    request: ApplyRequest,
    /// The object or its absence, from the first read only: after a lost reply, a later one shows our own write.
    first_read: Option<Option<Json>>,
    /// Whether an attempt has ended without word of what became of it.
    may_have_landed: bool,
    /// Whether we have patched the strategy. That is on record apart from our apply, and must be taken over in turn.
    has_switched: bool,
}

impl Write<'_> {
    /// Without a precondition every step can safely be repeated, so a retry starts from the top.
    async fn attempt(&mut self) -> Result<Answer, Failure> {
        if let Some(landed) = self.landed().await? {
            return Ok(landed);
        }
        let failure = match self.take_over_and_send().await {
            Ok(answer) => return Ok(answer),
            Err(failure) => failure,
        };
        let switch = strategy::switch(&failure, &self.request.body).ok_or(failure)?;
        self.has_switched = true;
        let switched = self.transport.fetch(&self.patch("application/merge-patch+json", &switch)).await?;
        if self.request.dry_run { Ok(switched) } else { self.take_over_and_send().await }
    }

    /// The object, if an attempt whose reply was lost has already written it. Sent again, the user's precondition would
    /// fail on our own write.
    async fn landed(&self) -> Result<Option<Answer>, Failure> {
        let ApplyRequest { target, body, ownership, dry_run, .. } = &self.request;
        if !self.may_have_landed || *dry_run || body["metadata"]["resourceVersion"].is_null() {
            return Ok(None);
        }
        let mut body = body.clone();
        body["metadata"].as_object_mut().map(|metadata| metadata.remove("resourceVersion"));
        let rehearsal = Call::apply(target, &body, &ownership.manager, true);
        let compare = async {
            let live = self.transport.fetch(&Call::get_object(target)).await?;
            let is_as_asked = has_same_content(&live.body, &self.transport.fetch(&rehearsal).await?.body);
            Ok::<_, Failure>(is_as_asked.then_some(live))
        };
        match compare.await {
            // The write itself will show whether that matters.
            Err(failure) if failure.is_the_servers(&[403, 404, 409]) => Ok(None),
            other => other,
        }
    }

    async fn take_over_and_send(&mut self) -> Result<Answer, Failure> {
        let Some(live) = self.read().await? else { return self.send().await };
        // Taking over first lets one write, and so one rollout, both change fields and drop those that have gone.
        match self.take_over(&live).await {
            Ok(_) => self.send().await,
            // Admission also sees the take-over, and can object to the very thing that this manifest mends.
            Err(failure) if matches!(failure.code(), Some(400 | 403 | 422)) => {
                let answer = self.send().await?;
                if self.take_over(&answer.body).await? { self.send().await } else { Ok(answer) }
            }
            Err(failure) => Err(failure),
        }
    }

    async fn read(&mut self) -> Result<Option<Json>, Failure> {
        if !self.request.read_first && !self.has_switched {
            return Ok(None);
        }
        let live = match self.transport.fetch(&Call::get_object(&self.request.target)).await {
            Ok(answer) => Some(answer.body),
            Err(failure) if failure.is_absence_of(&self.request.target.name) => None,
            // The write itself will show whether that matters.
            Err(failure) if failure.is_the_servers(&[403, 404]) => return Ok(None),
            Err(failure) => return Err(failure),
        };
        if !self.has_switched {
            self.first_read.get_or_insert_with(|| live.clone());
        }
        Ok(live)
    }

    /// Returns whether there was anything to take.
    async fn take_over(&mut self, live: &Json) -> Result<bool, Failure> {
        let ApplyRequest { ownership, dry_run, .. } = &self.request;
        let Some(managed_fields) = ownership.after_take_over(live).filter(|_| !*dry_run) else { return Ok(false) };
        let version = &live["metadata"]["resourceVersion"];
        // Replacing the version, where testing it would give 422, makes a lost race an ordinary conflict.
        let patch = json!([
            {"op": "replace", "path": "/metadata/managedFields", "value": managed_fields},
            {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
        ]);
        let taken = self.transport.fetch(&self.patch("application/json-patch+json", &patch)).await?.body;
        // The user's precondition held until our own patch moved the version.
        let expected = self.request.body.at_mut(&["metadata", "resourceVersion"]);
        if let Some(expected) = expected.filter(|expected| *expected == version) {
            *expected = taken["metadata"]["resourceVersion"].clone();
        }
        Ok(true)
    }

    fn patch(&self, content_type: &'static str, patch: &Json) -> Call {
        Call::patch(&self.request.target, content_type, patch).by(&self.request.ownership.manager, self.request.dry_run)
    }

    async fn send(&self) -> Result<Answer, Failure> {
        let ApplyRequest { target, body, ownership, dry_run, .. } = &self.request;
        let call = Call::apply(target, body, &ownership.manager, *dry_run);
        let forced = call.clone().query("force", "true");
        match self.transport.fetch(if ownership.force { &forced } else { &call }).await {
            Err(failure) if conflict::is_ours_to_win(&failure, ownership) => self.transport.fetch(&forced).await,
            other => other,
        }
    }
}
