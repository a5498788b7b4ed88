//! Turns a task into its recorded form.

use super::format;
use super::format::Writing;
use super::mask::Mask;
use super::recorder::{nanos, resource};
use crate::commands::apply::planned::{Forecast, Planned, Replacement};
use crate::commands::delete::DeleteSettings;
use crate::commands::network::Probe;
use crate::commands::plan::{Keeping, Step};
use crate::commands::scale::ScaleOrder;
use crate::commands::task::Task;
use crate::model::resource::Resource;
use crate::rules::rulebook::{Body, RuleSource};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::tracker::selection::Subjects;
use crate::{Cascade, Condition, SwapStrategy};

pub fn describe(task: &Task, mask: &mut Mask) -> format::Task {
    note_conditions(task, mask);
    match task {
        Task::Apply { objects, ownership, dry_run } => format::Task::Apply {
            targets: objects
                .iter()
                .map(|it| {
                    // A refusal can quote the manifest, whose stand-ins must be known by then.
                    let target = target(&it.target, mask);
                    format::Target { writing: writing(it, mask), ..target }
                })
                .collect(),
            manager: ownership.manager.clone(),
            take_over: ownership.take_over.clone(),
            force: ownership.force,
            dry_run: *dry_run,
        },
        Task::Wait { subjects: all, looks_once } => {
            format::Task::Wait { subjects: subjects(all, mask), looks_once: *looks_once }
        }
        Task::Reach(endpoint) => format::Task::Reach {
            endpoint: mask.message(&endpoint.name),
            code: match endpoint.probe {
                Probe::Tcp { .. } => None,
                Probe::Http { code, .. } => Some(code),
            },
        },
        Task::Delete { subjects: all, settings } => {
            let DeleteSettings { cascade, minds_absence, dry_run, read_only, no_wait, with_contents, .. } = *settings;
            let (subjects, orphans) = (subjects(all, mask), cascade == Cascade::Orphan);
            format::Task::Delete { subjects, orphans, minds_absence, dry_run, read_only, no_wait, with_contents }
        }
        Task::Scale { targets, order } => {
            let ScaleOrder { replicas, current, version } = order.clone();
            format::Task::Scale {
                targets: targets.iter().map(|it| target(it, mask)).collect(),
                replicas,
                current,
                version,
            }
        }
        Task::Swap(order) => format::Task::Swap {
            workloads: Box::new([&order.old, &order.new].map(|it| target(it, mask))),
            rolling: match order.strategy {
                SwapStrategy::Recreate => None,
                SwapStrategy::Rolling { max_surge, max_unavailable } => {
                    Some([max_surge, max_unavailable].map(|it| it.to_string()))
                }
            },
            replicas: order.replicas,
            force: order.force,
            restore_within: order.restore_within.map(nanos),
        },
        Task::Plan(outline) => {
            let step = |Step { phase, name, after, timeout, digest, touches }| format::PlanStep {
                phase,
                name,
                after,
                timeout: timeout.map(nanos),
                digest,
                touches,
            };
            let keeping =
                outline.keeping.clone().map(|Keeping { plan, namespace, runner, parameters, inherited, restarts }| {
                    let parameters =
                        parameters.into_iter().map(|(name, value)| (name, mask.parameter(&value))).collect();
                    format::Keeping { plan, namespace, runner, parameters, inherited, restarts }
                });
            format::Task::Plan { steps: outline.steps.iter().cloned().map(step).collect(), keeping }
        }
        // It has no verdict to judge again, so what is recorded is a wait for its object.
        Task::Forward { target: object, .. } => {
            format::Task::Wait { subjects: format::Subjects::Objects(vec![target(object, mask)]), looks_once: false }
        }
    }
}

fn note_conditions(task: &Task, mask: &mut Mask) {
    let specs = match task {
        Task::Apply { objects, .. } => objects.iter().map(|planned| &planned.target).collect(),
        Task::Wait { subjects: Subjects::Objects(specs), .. } => specs.iter().collect(),
        Task::Wait { subjects: Subjects::Selected(resources, _, Goal::Holds(conditions)), .. } => {
            resources.iter().for_each(|resource| mask.note_conditions(resource, conditions));
            Vec::new()
        }
        _ => Vec::new(),
    };
    for spec in specs {
        mask.note_conditions(&spec.resource, &spec.directives.conditions);
        if let Goal::Holds(conditions) = &spec.goal {
            mask.note_conditions(&spec.resource, conditions);
        }
    }
}

fn writing(planned: &Planned, mask: &mut Mask) -> Writing {
    let Planned { kind_is_new, place, replacement, is_written_again, forecast, .. } = planned;
    Writing {
        kind_is_new: *kind_is_new,
        phase: place.wave.phase as i8 - 1,
        wave: place.wave.number,
        after: place.after.clone(),
        recreates: *replacement == Replacement::IfImmutable,
        run: if let Replacement::EachRun(run) = replacement { Some(run.clone()) } else { None },
        is_written_again: *is_written_again,
        refusal: if let Forecast::Refused(reason) = forecast { Some(mask.message_about_a_write(reason)) } else { None },
    }
}

fn subjects(subjects: &Subjects, mask: &mut Mask) -> format::Subjects {
    match subjects {
        Subjects::Objects(specs) => format::Subjects::Objects(specs.iter().map(|it| target(it, mask)).collect()),
        Subjects::Selected(resources, scope, shared) => {
            let most_private = resources.iter().max_by_key(|resource| resource.is("", "Secret"));
            format::Subjects::Selected {
                resources: resources.iter().map(resource).collect(),
                namespace: scope.namespace.clone(),
                labels: mask.selector(&scope.labels),
                fields: scope.fields.clone(),
                goal: most_private.map_or(format::Goal::Settled, |resource| goal(shared, resource, mask)),
            }
        }
    }
}

fn target(spec: &TargetSpec, mask: &mut Mask) -> format::Target {
    let skips = spec.directives.skips;
    format::Target {
        resource: resource(&spec.resource),
        namespace: spec.namespace.clone(),
        name: spec.name.clone(),
        goal: goal(&spec.goal, &spec.resource, mask),
        wait_for: spec.directives.conditions.iter().map(|it| condition(it, &spec.resource, mask)).collect(),
        skips: [skips.create, skips.update, skips.delete],
        limit: spec.limit.map(nanos),
        manifest: spec.manifest.as_ref().map(|manifest| mask.object(manifest.json(), &spec.resource)),
        has_whole_manifest: spec.has_whole_manifest,
        location: spec.location.clone().map(|location| (location.file, location.line)),
        written: spec.written.as_ref().map(|reply| mask.object(reply, &spec.resource)),
        tier: spec.tier,
        writing: Writing::default(),
    }
}

fn goal(goal: &Goal, resource: &Resource, mask: &mut Mask) -> format::Goal {
    match *goal {
        Goal::Settled => format::Goal::Settled,
        Goal::RolledOut { revision } => format::Goal::RolledOut { revision },
        Goal::Holds(ref all) => format::Goal::Holds(all.iter().map(|it| condition(it, resource, mask)).collect()),
        Goal::Gone { once_created } => format::Goal::Gone { once_created },
    }
}

pub fn condition(condition: &Condition, resource: &Resource, mask: &mut Mask) -> format::Condition {
    format::Condition { source: mask.condition(condition, resource), rfc9535: condition.is_rfc9535() }
}

/// `None` for one in Rust.
pub fn rule(RuleSource { group, kinds, origin, body }: &RuleSource, mask: &mut Mask) -> Option<format::Rule> {
    let is_core = group.is_empty();
    let body = match body {
        Body::Function(_) => return None,
        Body::Lua(script) => format::RuleBody::Lua(mask.program(script, is_core)),
        Body::Expressions(it) => {
            let mut masked = |source: &Option<String>| Some(mask.program(source.as_ref()?, is_core));
            format::RuleBody::Cel {
                when: masked(&it.when),
                ignores_observed_generation: it.ignores_observed_generation,
                suspended: masked(&it.suspended),
                in_progress: masked(&it.in_progress),
                failed: masked(&it.failed),
                current: masked(&it.current),
                unknown: masked(&it.unknown),
                awaits: it.awaits.clone(),
                dated: masked(&it.dated),
                message: masked(&it.message),
            }
        }
    };
    Some(format::Rule { group: group.clone(), kinds: kinds.clone(), origin: origin.clone(), body })
}
