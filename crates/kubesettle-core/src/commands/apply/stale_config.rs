//! The warning `stale-config`: containers that had started when their configuration changed, and are still there.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::views::startup_config::ConfigName;
use crate::rules::{History, Verdict, apply_policy, named};
use crate::session::request::{Reply, Request};
use crate::session::{Session, Shared};
use crate::spec::target::TargetSpec;
use crate::task::readers::{ConfigChange, Reader, ReadersRequest, workload_name};
use crate::{ObjectReport, Outcome, Report, Update, Warning, WarningName};

/// What the writes of a command have left to be checked at its end. Its copies share their content.
#[derive(Clone, Default)]
pub struct StaleConfig(Arc<Shared<Found>>);

#[derive(Default)]
struct Found {
    /// The readers just after each group of changes, or why they are not known.
    readers: Vec<(ReadersRequest, Result<Vec<Reader>, String>)>,
    /// The namespace and name of each workload whose pods are being replaced with no wait for it.
    rolling_out: HashSet<(String, String)>,
    ignored_if_started_by: Option<Timestamp>,
}

impl StaleConfig {
    pub(super) fn add(&self, request: ReadersRequest, reply: Reply) {
        self.0.with(|found| found.readers.push((request, into_readers(reply))));
    }

    pub(super) fn ignore_pods_of(&self, workload: &TargetSpec) {
        let name = workload_name(&workload.resource.kind, &workload.name);
        self.0.with(|found| found.rolling_out.insert((workload.namespace.clone().unwrap_or_default(), name)));
    }

    /// For a rollback: the containers that had started by this time have the configuration that it restores.
    pub fn ignore_containers_started_by(&self, time: Timestamp) {
        self.0.with(|found| found.ignored_if_started_by = Some(time));
    }

    /// Gives the warning to each ConfigMap and Secret whose readers are still there, if the command has succeeded.
    pub async fn check(&self, session: &Session, report: &mut Report) {
        let Found { readers, rolling_out, ignored_if_started_by } = self.0.with(std::mem::take);
        if report.outcome != Outcome::Settled {
            return;
        }
        let mut warnings = HashMap::new();
        for (request, mut readers) in readers {
            if let Ok(readers) = &mut readers {
                let is_rolling_out = |name: &String| rolling_out.contains(&(request.namespace.clone(), name.clone()));
                readers.retain(|reader| {
                    !reader.workload.as_ref().is_some_and(is_rolling_out)
                        && !reader.has_started_by(ignored_if_started_by)
                });
            }
            let remaining = match readers {
                Ok(readers) if !readers.is_empty() => remaining(session, &request, readers).await,
                other => other,
            };
            for (config, change) in &request.changes {
                let Some(warning) = warning(config, change, &remaining) else { continue };
                let target = TargetSpec::named(config.resource(), &request.namespace, &config.name);
                warnings.insert(target.reference(), warning);
            }
        }
        // An object that is written twice has two reports, and the later one counts.
        for object in report.objects.iter_mut().rev() {
            if warnings.is_empty() {
                break;
            }
            let Some(warning) = warnings.remove(&object.object) else { continue };
            add_warning(object, warning, session);
            if !object.settled {
                report.outcome = Outcome::Failed;
            }
        }
    }
}

fn into_readers(reply: Reply) -> Result<Vec<Reader>, String> {
    match reply {
        Reply::Readers(readers) => Ok(readers),
        other => Err(other.into_refusal()),
    }
}

/// Those of the `earlier` readers that have been neither replaced nor restarted.
async fn remaining(session: &Session, request: &ReadersRequest, earlier: Vec<Reader>) -> Result<Vec<Reader>, String> {
    let reply = session.within_limits(session.send(Request::Readers(request.clone()), drop)).await;
    let present = into_readers(reply.map_err(|_| "the command ended before the server had answered".to_owned())?)?;
    let present: HashSet<_> = present.into_iter().collect();
    Ok(earlier.into_iter().filter(|reader| present.contains(reader)).collect())
}

fn warning(config: &ConfigName, change: &ConfigChange, readers: &Result<Vec<Reader>, String>) -> Option<Warning> {
    match (readers, change) {
        (Ok(readers), _) => {
            let config = config.to_string();
            let pods = describe_pods(readers.iter().filter(|reader| reader.config == config))?;
            let message = format!(
                "its new content has not reached {pods}; it is read only at start, so restart the pods, or apply \
                 their workload with --restart-on-change in future"
            );
            Some(Warning { name: WarningName::StaleConfig, message })
        }
        // Hardly any pod starts ahead of its configuration, and a warning for each first install would hide the others.
        (Err(_), ConfigChange::Created) => None,
        (Err(reason), ConfigChange::Keys(_)) => {
            let message = format!("it was not checked whether a pod still has the old content: {reason}");
            Some(Warning { name: WarningName::SkippedCheck, message })
        }
    }
}

/// Such as "2 pods (web-1, web-2) of deployment/web". `None` if there is no reader.
fn describe_pods<'a>(readers: impl Iterator<Item = &'a Reader>) -> Option<String> {
    let mut by_workload = BTreeMap::<_, BTreeSet<_>>::new();
    for reader in readers {
        by_workload.entry(reader.workload.as_deref()).or_default().insert(reader.pod.as_str());
    }
    let describe = |(workload, pods)| match workload {
        Some(workload) => format!("{} of {workload}", named(pods, "pod")),
        None => named(pods, "pod"),
    };
    let parts: Vec<_> = by_workload.into_iter().map(describe).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// Fails the object if the strictness refuses the warning.
fn add_warning(object: &mut ObjectReport, Warning { name, message }: Warning, session: &Session) {
    let strictness = &session.settings().criteria.strictness;
    let warned = Verdict::ready(object.message.clone()).warn(name, message);
    let verdict = apply_policy(warned, strictness, &mut History::default(), session.now().moment);
    if verdict.settled {
        object.warnings.extend(verdict.warnings);
    } else {
        object.settled = false;
        object.settled_after = None;
        object.state = verdict.state;
        object.message = verdict.message;
        object.warnings.clear();
    }
    session.notify(Update::Judged(Box::new(object.clone())));
}
