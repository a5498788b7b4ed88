//! The task of each command.
//!
//! A new command needs a variant of [`format::Task`] with its struct, and here an `impl` of that struct and an arm in
//! each of the first two functions. If its targets can have conditions, it also needs an arm in `register_conditions`.

use std::time::Duration;

use super::nanos;
use crate::json::Json;
use crate::model::ownership::Ownership;
use crate::ordering::{ApplyOrder, Phase, Wave};
use crate::recording::error::LineError;
use crate::recording::format;
use crate::recording::mask::Mask;
use crate::spec::annotations::DeletePolicy;
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::task::Task;
use crate::task::apply::{Planned, Precheck, Presence, Replacement, Unchanged};
use crate::task::delete::DeleteSettings;
use crate::task::network::{Endpoint, Probe};
use crate::task::plan::{PlanSpec, PlanStorage, Step};
use crate::task::scale::ScaleSpec;
use crate::task::swap::SwapSpec;
use crate::tracker::selection::Subjects;
use crate::{Cascade, SwapStrategy};

impl format::Task {
    pub fn record(task: &Task, mask: &mut Mask) -> Self {
        register_conditions(task, mask);
        match task {
            Task::Apply { objects, ownership, dry_run } => {
                Self::Apply(format::Apply::record(objects, ownership, *dry_run, mask))
            }
            Task::Wait { subjects, checks_once } => Self::Wait(format::Wait::record(subjects, *checks_once, mask)),
            Task::Reach(endpoint) => Self::Reach(format::Reach::record(endpoint, mask)),
            Task::Delete { subjects, settings } => Self::Delete(format::Delete::record(subjects, settings, mask)),
            Task::Scale { targets, spec } => Self::Scale(format::Scale::record(targets, spec, mask)),
            Task::Swap(spec) => Self::Swap(format::Swap::record(spec, mask)),
            Task::Plan(plan) => Self::Plan(format::Plan::record(plan, mask)),
            Task::Release(spec) => Self::Release(format::Release::record(spec)),
            Task::Helm(spec) => Self::Helm(format::HelmWait::record(spec)),
            Task::GitOps(wait) => Self::GitOps(format::GitOpsWait::record(wait, mask)),
            // A port-forward has no verdict to judge again, so it is recorded as a wait for its object.
            Task::Forward { target, .. } => {
                let subjects = format::Subjects::Objects(vec![format::Target::record(target, mask)]);
                Self::Wait(format::Wait { subjects, check_once: false })
            }
        }
    }

    pub fn restore(self) -> Result<Task, LineError> {
        match self {
            Self::Apply(apply) => apply.restore(),
            Self::Wait(wait) => wait.restore(),
            Self::Reach(reach) => Ok(reach.restore()),
            Self::Delete(delete) => delete.restore(),
            Self::Scale(scale) => scale.restore(),
            Self::Swap(swap) => swap.restore(),
            Self::Plan(plan) => plan.restore(),
            Self::Release(release) => Ok(release.restore()),
            Self::Helm(wait) => Ok(wait.restore()),
            Self::GitOps(wait) => wait.restore(),
        }
    }
}

/// The mask keeps the fields that a condition names, so it must know all conditions before it sees the first manifest.
fn register_conditions(task: &Task, mask: &mut Mask) {
    let mut register = |target: &TargetSpec| register_conditions_of(target, mask);
    match (task, task.awaited_subjects()) {
        (Task::Apply { objects, .. }, _) => objects.iter().for_each(|planned| register(&planned.target)),
        (_, Some(Subjects::Objects(targets))) => targets.iter().for_each(register),
        (_, Some(Subjects::Selected(resources, _, Goal::Holds(conditions)))) => {
            for resource in resources {
                mask.register_conditions(resource, conditions);
            }
        }
        _ => {}
    }
}

pub(super) fn register_conditions_of(target: &TargetSpec, mask: &mut Mask) {
    mask.register_conditions(&target.resource, &target.wait_annotations.conditions);
    if let Goal::Holds(conditions) = &target.goal {
        mask.register_conditions(&target.resource, conditions);
    }
}

impl format::Apply {
    pub(super) fn record(objects: &[Planned], ownership: &Ownership, dry_run: bool, mask: &mut Mask) -> Self {
        let mut targets = Vec::with_capacity(objects.len());
        for planned in objects {
            // The manifest comes first: a refusal can quote it, and its placeholders must be known by then.
            let mut target = format::Target::record(&planned.target, mask);
            target.apply = format::ApplyFields::record(planned, mask);
            targets.push(target);
        }
        let Ownership { manager, take_over, force } = ownership.clone();
        Self { targets, manager, take_over, force, dry_run }
    }

    fn restore(self) -> Result<Task, LineError> {
        let dry_run = self.dry_run;
        let (objects, ownership) = self.restore_objects()?;
        Ok(Task::Apply { objects, ownership, dry_run })
    }

    pub(super) fn restore_objects(self) -> Result<(Vec<Planned>, Ownership), LineError> {
        let Self { targets, manager, take_over, force, .. } = self;
        let count = targets.len();
        let mut objects = Vec::with_capacity(count);
        for mut target in targets {
            let apply = std::mem::take(&mut target.apply);
            objects.push(apply.restore(target.restore()?, count)?);
        }
        Ok((objects, Ownership { manager, take_over, force }))
    }
}

impl format::ApplyFields {
    fn record(planned: &Planned, mask: &mut Mask) -> Self {
        Self {
            kind_is_new: planned.kind_is_new,
            phase: match planned.order.wave.phase {
                Phase::Pre => -1,
                Phase::Main => 0,
                Phase::Post => 1,
            },
            wave: planned.order.wave.number,
            after: planned.order.after.clone(),
            recreates: planned.replacement == Replacement::IfImmutable,
            run: match &planned.replacement {
                Replacement::EachRun(run) => Some(run.clone()),
                _ => None,
            },
            is_written_again: planned.is_written_again,
            refusal: match &planned.precheck {
                Precheck::Refused(reason) => Some(mask.message_about_a_write(reason)),
                _ => None,
            },
            stuck_at: planned.stuck_at.clone(),
            unchangeable: match &planned.precheck {
                Precheck::Unchangeable(reason) => Some(mask.message_about_a_write(reason)),
                _ => None,
            },
            presence: match planned.presence.clone() {
                Presence::Unknown => None,
                Presence::Absent => Some(format::Presence::Absent),
                Presence::Present { uid, is_marked, unchanged } => {
                    let unchanged = unchanged.map(|Unchanged { version, fields }| (version, fields));
                    Some(format::Presence::Present { uid, is_marked, unchanged })
                }
            },
            hook: planned.hook.map(|DeletePolicy { on_success, on_failure, needs_whole_success }| {
                format::DeletePolicy { on_success, on_failure, needs_whole_success }
            }),
            checks_readers: planned.checks_readers,
            is_from_crds_folder: planned.is_from_crds_folder,
            content_before: planned
                .content_before
                .as_ref()
                .map(|content| mask.object(content, &planned.target.resource)),
        }
    }

    fn restore(self, target: TargetSpec, target_count: usize) -> Result<Planned, LineError> {
        check_dependencies(&self.after, target_count)?;
        let phase = match self.phase {
            ..0 => Phase::Pre,
            0 => Phase::Main,
            1.. => Phase::Post,
        };
        let mut planned = Planned::new(target, Json::Null, self.kind_is_new);
        planned.is_written_again = self.is_written_again;
        planned.checks_readers = self.checks_readers;
        planned.is_from_crds_folder = self.is_from_crds_folder;
        planned.content_before = self.content_before;
        planned.stuck_at = self.stuck_at;
        let unchangeable = self.unchangeable.map(Precheck::Unchangeable);
        planned.precheck = self.refusal.map(Precheck::Refused).or(unchangeable).unwrap_or_default();
        planned.presence = match self.presence {
            None => Presence::Unknown,
            Some(format::Presence::Absent) => Presence::Absent,
            Some(format::Presence::Present { uid, is_marked, unchanged }) => {
                let unchanged = unchanged.map(|(version, fields)| Unchanged { version, fields });
                Presence::Present { uid, is_marked, unchanged }
            }
        };
        planned.hook = self.hook.map(|format::DeletePolicy { on_success, on_failure, needs_whole_success }| {
            DeletePolicy { on_success, on_failure, needs_whole_success }
        });
        planned.order = ApplyOrder { wave: Wave { phase, number: self.wave }, after: self.after };
        planned.replacement = match self.run {
            Some(run) => Replacement::EachRun(run),
            None if self.recreates => Replacement::IfImmutable,
            None => Replacement::Never,
        };
        Ok(planned)
    }
}

impl format::Wait {
    fn record(subjects: &Subjects, check_once: bool, mask: &mut Mask) -> Self {
        Self { subjects: format::Subjects::record(subjects, mask), check_once }
    }

    fn restore(self) -> Result<Task, LineError> {
        Ok(Task::Wait { subjects: self.subjects.restore()?, checks_once: self.check_once })
    }
}

impl format::Reach {
    fn record(endpoint: &Endpoint, mask: &mut Mask) -> Self {
        let code = match endpoint.probe {
            Probe::Tcp { .. } => None,
            Probe::Http { code, .. } => Some(code),
        };
        Self { endpoint: mask.message(&endpoint.name), code }
    }

    fn restore(self) -> Task {
        let name = self.endpoint;
        let probe = match self.code {
            None => Probe::Tcp { address: name.clone() },
            Some(code) => Probe::Http { url: name.clone(), code },
        };
        Task::Reach(Endpoint { name, probe })
    }
}

impl format::Delete {
    fn record(subjects: &Subjects, settings: &DeleteSettings, mask: &mut Mask) -> Self {
        Self {
            subjects: format::Subjects::record(subjects, mask),
            orphans: settings.cascade == Cascade::Orphan,
            fails_if_absent: settings.must_exist,
            dry_run: settings.dry_run,
            read_only: settings.read_only,
            no_wait: settings.no_wait,
            with_contents: settings.with_contents,
        }
    }

    fn restore(self) -> Result<Task, LineError> {
        let settings = DeleteSettings {
            cascade: if self.orphans { Cascade::Orphan } else { Cascade::Background },
            grace_period: None,
            must_exist: self.fails_if_absent,
            dry_run: self.dry_run,
            read_only: self.read_only,
            no_wait: self.no_wait,
            with_contents: self.with_contents,
        };
        Ok(Task::Delete { subjects: self.subjects.restore()?, settings })
    }
}

impl format::Scale {
    fn record(targets: &[TargetSpec], spec: &ScaleSpec, mask: &mut Mask) -> Self {
        let ScaleSpec { replicas, current, version } = spec.clone();
        let targets = targets.iter().map(|target| format::Target::record(target, mask)).collect();
        Self { targets, replicas, current, version }
    }

    fn restore(self) -> Result<Task, LineError> {
        let Self { targets, replicas, current, version } = self;
        let targets = targets.into_iter().map(format::Target::restore).collect::<Result<_, _>>()?;
        Ok(Task::Scale { targets, spec: ScaleSpec { replicas, current, version } })
    }
}

impl format::Swap {
    fn record(spec: &SwapSpec, mask: &mut Mask) -> Self {
        Self {
            workloads: Box::new([format::Target::record(&spec.old, mask), format::Target::record(&spec.new, mask)]),
            rolling: match spec.strategy {
                SwapStrategy::Recreate => None,
                SwapStrategy::Rolling { max_surge, max_unavailable } => {
                    Some([max_surge.to_string(), max_unavailable.to_string()])
                }
            },
            replicas: spec.replicas,
            force: spec.force,
            restore_within: spec.restore_within.map(nanos),
        }
    }

    fn restore(self) -> Result<Task, LineError> {
        let strategy = match self.rolling {
            None => SwapStrategy::Recreate,
            Some([max_surge, max_unavailable]) => {
                SwapStrategy::Rolling { max_surge: max_surge.parse()?, max_unavailable: max_unavailable.parse()? }
            }
        };
        let [old, new] = *self.workloads;
        Ok(Task::Swap(Box::new(SwapSpec {
            old: old.restore()?,
            new: new.restore()?,
            strategy,
            replicas: self.replicas,
            force: self.force,
            restore_within: self.restore_within.map(Duration::from_nanos),
            earlier: None,
        })))
    }
}

impl format::Plan {
    fn record(plan: &PlanSpec, mask: &mut Mask) -> Self {
        Self {
            steps: plan.steps.iter().map(format::PlanStep::record).collect(),
            state: plan.storage.as_ref().map(|state| format::PlanState::record(state, mask)),
        }
    }

    fn restore(self) -> Result<Task, LineError> {
        let count = self.steps.len();
        let steps = self.steps.into_iter().map(|step| step.restore(count)).collect::<Result<_, _>>()?;
        Ok(Task::Plan(Box::new(PlanSpec { steps, storage: self.state.map(format::PlanState::restore) })))
    }
}

impl format::PlanStep {
    fn record(step: &Step) -> Self {
        let Step { phase, name, after, timeout, digest, touches } = step.clone();
        Self { phase, name, after, timeout: timeout.map(nanos), digest, touches }
    }

    fn restore(self, step_count: usize) -> Result<Step, LineError> {
        let Self { phase, name, after, timeout, digest, touches } = self;
        check_dependencies(&after, step_count)?;
        Ok(Step { phase, name, after, timeout: timeout.map(Duration::from_nanos), digest, touches })
    }
}

impl format::PlanState {
    fn record(state: &PlanStorage, mask: &mut Mask) -> Self {
        let PlanStorage { plan, namespace, runner, parameters, inherited, restarts } = state.clone();
        let parameters = parameters.into_iter().map(|(name, value)| (name, mask.parameter(&value))).collect();
        Self { plan, namespace, runner, parameters, inherited, restarts }
    }

    fn restore(self) -> PlanStorage {
        let Self { plan, namespace, runner, parameters, inherited, restarts } = self;
        PlanStorage { plan, namespace, runner, parameters, inherited, restarts }
    }
}

/// A command would panic on an index that is out of range.
fn check_dependencies(indexes: &[usize], count: usize) -> Result<(), LineError> {
    if indexes.iter().any(|index| *index >= count) {
        return Err(LineError::UnknownDependency);
    }
    Ok(())
}
