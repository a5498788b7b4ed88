//! What the diffs of an apply, a release and a plan share: the digest, the consequences, and the hiding of secrets.

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::diff::{DigestInput, Facts, Preview, Question};
use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::SECRETS;
use kubesettle_core::internal::redaction::Redactor;

use super::operation::OnUpdate;
use crate::client::api::{EarlyExit, Unreachable};
use crate::client::facts;
use crate::client::release::Requests;
use crate::client::resolve::ResolveError;
use crate::driver::{Driver, Prepared};
use crate::input::manifest::{secret_keys, secret_values};
use crate::util::digest::fingerprint;
use crate::{Diff, DiffDigest, Error, InputError, Outcome, Update, WaitOptions};

/// Names the run of the hooks, so that a generated name is the same in each diff.
pub const RUN: &str = "diff";

/// `None` if not all changes are known. `redactor` must know the secrets of the manifests, and no others.
pub fn digest_of(preview: &Preview, redactor: &Redactor) -> Option<DiffDigest> {
    let DigestInput { text, has_secrets } = preview.digest_input(redactor)?;
    // The text has the UID of each such Secret, so it needs no other salt.
    let salt = if has_secrets { Some("kubesettle diff") } else { None };
    fingerprint(&text, salt).parse().ok()
}

/// Ends the command unless the changes are those that `expected` stands for.
pub fn check_digest(preview: &Preview, redactor: &Redactor, expected: &DiffDigest) -> Result<(), ResolveError> {
    let cause = match digest_of(preview, redactor) {
        Some(digest) if digest == *expected => return Ok(()),
        Some(_) => format!(
            "the changes are no longer those that were reviewed with the digest {expected}, so nothing was written; \
             review a new diff"
        ),
        None => {
            format!("an object cannot be read, so the digest {expected} cannot be checked, and nothing was written")
        }
    };
    Err(ResolveError::Cluster(EarlyExit(Outcome::Failed, cause)))
}

pub fn refuse_recording(options: &WaitOptions) -> Result<(), InputError> {
    if options.record.is_some() {
        Err(InputError::new("a diff judges nothing, so it cannot be recorded"))
    } else {
        Ok(())
    }
}

/// Awaits the changes and their digest, and adds the consequences. The driver's deadline covers all of it.
pub async fn run(
    mut driver: Driver,
    namespace: &str,
    changes: impl Future<Output = Result<(Preview, Option<DiffDigest>), ResolveError>>,
    mut on_update: OnUpdate,
) -> Result<Diff, Error> {
    let (transport, discovery, redactor) = (driver.transport(), driver.discovery(), driver.redactor.clone());
    let requests = Requests { transport: &transport, discovery: &discovery };
    let concurrency = driver.concurrency().get().into();
    let work = async {
        let (mut preview, digest) = changes.await?;
        let changed_secrets = preview.changes.iter().filter(|change| change.target.resource == SECRETS);
        let names: Vec<_> = preview.changes.iter().map(|change| change.target.name.as_str()).collect();
        redactor.learn([], &names);
        hide_values(changed_secrets.flat_map(|change| [&change.before, &change.after]), &redactor);

        let mut facts = Facts::default();
        loop {
            let consequences = preview.consequences(&facts, namespace);
            let questions = facts.take_questions();
            if questions.is_empty() {
                return Ok(preview.into_diff(consequences, digest, &redactor));
            }
            let ask = async |question| Ok::<_, Unreachable>((facts::answer(requests, &question).await?, question));
            let answers: Vec<_> = questions.into_iter().map(ask).collect();
            for (answer, question) in
                stream::iter(answers).buffer_unordered(concurrency).try_collect::<Vec<_>>().await?
            {
                if matches!(&question, Question::Object { resource, .. } if *resource == SECRETS) {
                    hide_values(answer.iter(), &redactor);
                }
                facts.learn(question, answer);
            }
        }
    };
    let mut on_update = |mut update| {
        redactor.redact_update(&mut update);
        on_update(update);
    };
    driver.notes.drain(..).for_each(|note| on_update(Update::notice(note)));
    match driver.prepare(work, &mut on_update).await? {
        Prepared::Ready(diff) => Ok(diff),
        Prepared::Ended(report) => Err(Error::of(report)),
    }
}

/// Another object, or a message of the server, can repeat a value that a Secret has now.
fn hide_values<'a>(secrets: impl Iterator<Item = &'a Json> + Clone, redactor: &Redactor) {
    let keys: Vec<_> = secrets.clone().flat_map(secret_keys).collect();
    redactor.learn(secrets.flat_map(secret_values), &keys);
}
