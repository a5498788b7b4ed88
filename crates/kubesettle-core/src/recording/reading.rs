//! Reads a recording, and checks all of it before any is replayed.

use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::format;
use super::format::{Entry, Header};
use crate::commands::Settings;
use crate::commands::apply::planned::{Forecast, Planned, Replacement};
use crate::commands::delete::DeleteSettings;
use crate::commands::network::{Endpoint, Probe};
use crate::commands::plan::{Keeping, PlanSpec, Step};
use crate::commands::scale::ScaleOrder;
use crate::commands::swap::SwapOrder;
use crate::commands::task::Task;
use crate::expr::condition::Reading;
use crate::expr::jsonpath::Dialect;
use crate::json::Json;
use crate::model::authorship::Authorship;
use crate::model::interest::Interest;
use crate::model::labels::Selector;
use crate::model::object::{Object, ResourceVersion};
use crate::model::ownership::{Manager, Ownership};
use crate::model::resource::Resource;
use crate::model::time::Moment;
use crate::ordering::{ApplyOrder, Phase, Wave};
use crate::rules::rulebook::{Body, Expressions, RuleSource, WrittenRule};
use crate::spec::annotations::{Skips, WaitAnnotations};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::status::ObservedGeneration;
use crate::tracker::selection::{Scope, Subjects};
use crate::{Allowance, Cascade, Condition, Criteria, Location, Rules, Strictness, SwapStrategy, WarningName};

/// A fault in a recording.
#[derive(Debug)]
pub struct RecordingError {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}

/// A command and all that it was told.
pub struct Recording {
    /// The one that goes without saying.
    pub namespace: String,
    /// What was to be done.
    pub task: Task,
    pub(super) settings: Settings,
    pub(super) entries: Vec<Entry>,
    pub(super) has_plan_checks: bool,
}

impl Recording {
    /// A last line that breaks off is left out: that is how the recording of a killed process can end.
    pub fn parse(text: &str) -> Result<Self, RecordingError> {
        let mut lines = (1..).zip(text.split_inclusive('\n')).filter(|(_, line)| !line.trim().is_empty());
        let (number, first) = lines.next().unwrap_or((1, ""));
        let mut recording = header(first).map_err(|message| RecordingError { line: number, message })?;
        let mut last_step = 0;
        for (number, line) in lines {
            let fault = |message| RecordingError { line: number, message };
            let entry = match parse(line) {
                Err(_) if !line.ends_with('\n') && serde_json::from_str::<Json>(line).is_err_and(|it| it.is_eof()) => {
                    break;
                }
                other => other.map_err(fault)?,
            };
            check(&entry, &mut last_step).map_err(fault)?;
            recording.entries.push(entry);
        }
        Ok(recording)
    }
}

fn parse<T: DeserializeOwned>(line: &str) -> Result<T, String> {
    serde_json::from_str(line.trim_end()).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        format!("this line of the recording is damaged at column {}: {cause}", error.column())
    })
}

fn header(line: &str) -> Result<Recording, String> {
    let loose: Json = if line.contains(format::NAME) { parse(line)? } else { Json::Null };
    if loose["format"] != format::NAME {
        return Err("this is not a recording; make one with --record FILE".to_owned());
    }
    if loose["version"].as_u64().is_some_and(|version| version != format::VERSION) {
        let (version, producer) = (&loose["version"], &loose["producer"]);
        return Err(format!("this recording has format {version}, from kubesettle {producer}; upgrade to read it"));
    }
    let Header { namespace, settings, task: recorded, has_plan_checks, .. } = parse(line)?;
    if let format::Task::Wait { subjects, .. } | format::Task::Delete { subjects, .. } = &recorded
        && matches!(subjects, format::Subjects::Objects(targets) if targets.is_empty())
    {
        return Err("the recording names no object".to_owned());
    }
    let strictness = match settings.strict {
        None => Strictness::Lenient,
        Some(names) if names.is_empty() => Strictness::Strict,
        Some(names) => Strictness::About(all(names, |name| name.parse::<WarningName>().map_err(|it| it.to_string()))?),
    };
    let criteria = Criteria {
        strictness,
        min_uptime: Duration::from_nanos(settings.min_uptime),
        stable_for: Duration::from_nanos(settings.stable_for),
        must_exist: settings.must_exist,
        any_revision: settings.any_revision,
        patience: Duration::from_nanos(settings.patience),
        fail_fast: settings.fail_fast,
        rules: Rules::new(all(settings.rules, rule)?),
        use_catalogue: !settings.no_catalogue,
        judges_saved_objects: false,
    };
    let (deadline, follows_logs) = (Moment(Duration::from_nanos(settings.timeout)), settings.follows_logs);
    let settings = Settings { criteria, deadline, follows_logs, concurrency: settings.concurrency };
    Ok(Recording { namespace, task: task(&recorded)?, settings, entries: Vec::new(), has_plan_checks })
}

fn check(entry: &Entry, last_step: &mut format::Nanos) -> Result<(), String> {
    let step = match entry {
        Entry::Step(step) => step,
        Entry::Reply(_, format::Reply::Prepared(recorded)) => return task(recorded).map(drop),
        _ => return Ok(()),
    };
    if step.at < std::mem::replace(last_step, step.at) {
        return Err("this step of the recording is earlier than the one before".to_owned());
    }
    match &step.server {
        Some(text) if time(&step.server).is_none() => Err(format!("the server's time {text:?} is not a time")),
        _ => Ok(()),
    }
}

fn all<A, B>(items: Vec<A>, read: impl FnMut(A) -> Result<B, String>) -> Result<Vec<B>, String> {
    items.into_iter().map(read).collect()
}

pub(super) fn task(task: &format::Task) -> Result<Task, String> {
    Ok(match task.clone() {
        format::Task::Apply { targets, manager, take_over, force, dry_run } => {
            let count = targets.len();
            let plan = |it| planned(it, count);
            Task::Apply { objects: all(targets, plan)?, ownership: Ownership { manager, take_over, force }, dry_run }
        }
        format::Task::Wait { subjects: recorded, looks_once } => {
            Task::Wait { subjects: subjects(recorded)?, looks_once }
        }
        format::Task::Delete {
            subjects: recorded,
            orphans,
            minds_absence,
            dry_run,
            read_only,
            no_wait,
            with_contents,
        } => {
            let cascade = if orphans { Cascade::Orphan } else { Cascade::Background };
            let settings = DeleteSettings {
                cascade,
                grace_period: None,
                minds_absence,
                dry_run,
                read_only,
                no_wait,
                with_contents,
            };
            Task::Delete { subjects: subjects(recorded)?, settings }
        }
        format::Task::Reach { endpoint: name, code } => {
            let probe = match code {
                None => Probe::Tcp { address: name.clone() },
                Some(code) => Probe::Http { url: name.clone(), code },
            };
            Task::Reach(Endpoint { name, probe })
        }
        format::Task::Scale { targets, replicas, current, version } => {
            Task::Scale { targets: all(targets, target)?, order: ScaleOrder { replicas, current, version } }
        }
        format::Task::Swap { workloads, rolling, replicas, force, restore_within } => {
            let strategy = match rolling {
                None => SwapStrategy::Recreate,
                Some([surge, down]) => {
                    let allowance = |text: &str| text.parse::<Allowance>().map_err(|error| error.message);
                    SwapStrategy::Rolling { max_surge: allowance(&surge)?, max_unavailable: allowance(&down)? }
                }
            };
            let ([old, new], restore_within) = (workloads.map(target), restore_within.map(Duration::from_nanos));
            Task::Swap(Box::new(SwapOrder {
                old: old?,
                new: new?,
                strategy,
                replicas,
                force,
                restore_within,
                earlier: None,
            }))
        }
        format::Task::Plan { steps, keeping } => {
            let count = steps.len();
            let step = |format::PlanStep { phase, name, after, timeout, digest, touches }| {
                Ok(Step {
                    phase,
                    name,
                    after: indexes(after, count)?,
                    timeout: timeout.map(Duration::from_nanos),
                    digest,
                    touches,
                })
            };
            let keeping =
                keeping.map(|format::Keeping { plan, namespace, runner, parameters, inherited, restarts }| Keeping {
                    plan,
                    namespace,
                    runner,
                    parameters,
                    inherited,
                    restarts,
                });
            Task::Plan(Box::new(PlanSpec { steps: all(steps, step)?, keeping }))
        }
    })
}

fn indexes(indexes: Vec<usize>, count: usize) -> Result<Vec<usize>, String> {
    let are_known = indexes.iter().all(|index| *index < count);
    are_known.then_some(indexes).ok_or_else(|| "something in the recording waits for what is not in it".to_owned())
}

fn planned(mut recorded: format::Target, count: usize) -> Result<Planned, String> {
    let format::Writing { kind_is_new, phase, wave, after, recreates, run, is_written_again, refusal } =
        std::mem::take(&mut recorded.writing);
    let mut planned = Planned::new(target(recorded)?, Json::Null, kind_is_new);
    planned.is_written_again = is_written_again;
    planned.forecast = refusal.map(Forecast::Refused).unwrap_or_default();
    let phase = match phase {
        ..0 => Phase::Pre,
        0 => Phase::Main,
        1.. => Phase::Post,
    };
    planned.place = ApplyOrder { wave: Wave { phase, number: wave }, after: indexes(after, count)? };
    let otherwise = if recreates { Replacement::IfImmutable } else { Replacement::Never };
    planned.replacement = run.map_or(otherwise, Replacement::EachRun);
    Ok(planned)
}

fn subjects(subjects: format::Subjects) -> Result<Subjects, String> {
    Ok(match subjects {
        format::Subjects::Objects(targets) => Subjects::Objects(all(targets, target)?),
        format::Subjects::Selected { resources, namespace, labels, fields, goal: recorded } => {
            let labels = Selector::from_query(&labels).map_err(|error| error.to_string())?;
            let scope = Scope { namespace, labels, fields };
            Subjects::Selected(resources.into_iter().map(resource).collect(), scope, goal(recorded)?)
        }
    })
}

fn target(recorded: format::Target) -> Result<TargetSpec, String> {
    let format::Target { namespace, name, skips: [create, update, delete], .. } = recorded;
    let mut spec = TargetSpec::named(resource(recorded.resource), namespace.as_deref().unwrap_or_default(), &name);
    let conditions = all(recorded.wait_for, |it| condition(&it))?;
    (spec.goal, spec.directives) =
        (goal(recorded.goal)?, WaitAnnotations { conditions, skips: Skips { create, update, delete } });
    (spec.limit, spec.tier) = (recorded.limit.map(Duration::from_nanos), recorded.tier);
    if let Some(reply) = recorded.written {
        return Ok(spec.as_written(reply));
    }
    let location = recorded.location.map(|(file, line)| Location::new(file, line));
    Ok(match (recorded.manifest, location) {
        (Some(manifest), Some(location)) if recorded.has_whole_manifest => {
            TargetSpec { location: Some(location), ..spec }.with_whole_manifest(manifest)
        }
        (Some(manifest), Some(location)) => spec.with_manifest(&manifest, location),
        (_, location) => TargetSpec { location, ..spec },
    })
}

fn resource(format::Resource { group, version, kind, plural, namespaced }: format::Resource) -> Resource {
    Resource { group: group.into(), version: version.into(), kind: kind.into(), plural: plural.into(), namespaced }
}

fn goal(goal: format::Goal) -> Result<Goal, String> {
    Ok(match goal {
        format::Goal::Settled => Goal::Settled,
        format::Goal::RolledOut { revision } => Goal::RolledOut { revision },
        format::Goal::Holds(conditions) => Goal::Holds(all(conditions, |it| condition(&it))?),
        format::Goal::Gone { once_created } => Goal::Gone { once_created },
    })
}

fn rule(format::Rule { group, kinds, origin, body }: format::Rule) -> Result<WrittenRule, String> {
    let body = match body {
        format::RuleBody::Lua(script) => Body::Lua(script),
        format::RuleBody::Cel {
            when,
            ignores_observed_generation,
            suspended,
            in_progress,
            failed,
            current,
            unknown,
            awaits,
            dated,
            message,
        } => Body::Expressions(Expressions {
            when,
            ignores_observed_generation,
            suspended,
            in_progress,
            failed,
            current,
            unknown,
            awaits,
            dated,
            message,
        }),
    };
    let source = RuleSource { group, kinds, origin: origin.clone(), body };
    source.compile().map_err(|error| format!("the rule from {origin} cannot be used: {}", error.message))
}

fn condition(condition: &format::Condition) -> Result<Condition, String> {
    let dialect = if condition.rfc9535 { Dialect::Rfc9535 } else { Dialect::ClientGo };
    Condition::read(&condition.source, dialect).map_err(|error| error.to_string())
}

pub(super) fn time(text: &Option<String>) -> Option<Timestamp> {
    text.as_ref()?.parse().ok()
}

/// The object as a stream with this interest would have delivered it.
pub(super) fn object(recorded: &format::Object, interest: &Interest) -> Object {
    let managers = recorded.managers.iter().map(|(name, at)| Manager { name: name.clone(), wrote_at: time(at) });
    let authorship = Authorship {
        spec_written_at: time(&recorded.spec_written_at),
        status_written_at: time(&recorded.status_written_at),
        status_moves_generation: recorded.status_moves_generation,
        replicas_are_scaled: recorded.replicas_are_scaled,
        spec_was_written_again: recorded.spec_was_written_again,
    };
    let readings = recorded.readings.iter().filter_map(|(probe, reading)| {
        Some((
            condition(probe).ok()?,
            match reading {
                format::Reading::Overrun => Reading::Overrun,
                format::Reading::Met => Reading::Met(None),
                format::Reading::MetFor(generation) => Reading::Met(Some(ObservedGeneration(*generation))),
                format::Reading::Unmet(reason) => Reading::Unmet(reason.clone()),
                format::Reading::Misfit(reason) => Reading::Misfit(reason.clone()),
            },
        ))
    });
    let version = ResourceVersion(recorded.resource_version.clone());
    let object = Object::new(recorded.json.clone(), &interest.resource, interest.detail);
    object.restored(version, managers.collect(), authorship, readings.collect())
}
