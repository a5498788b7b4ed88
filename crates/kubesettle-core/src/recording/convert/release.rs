//! The task of a release, and the replies that only it gets.

use std::time::Duration;

use super::nanos;
use crate::recording::error::LineError;
use crate::recording::format;
use crate::recording::mask::Mask;
use crate::session::release::Writes;
use crate::task::Task;
use crate::task::delete::DeleteSettings;
use crate::task::release::record::Record;
use crate::task::release::{DeploySettings, Prune, ReleaseAction, ReleaseId, ReleaseSpec};
use crate::{Cascade, HelmEvent};

impl format::Release {
    pub(super) fn record(spec: &ReleaseSpec) -> Self {
        let ReleaseSpec { id: ReleaseId { namespace, name }, runner, action, .. } = spec.clone();
        let action = match action {
            ReleaseAction::Deploy(settings) => format::ReleaseAction::Deploy(format::Deploy::record(settings)),
            ReleaseAction::Rollback { to, settings } => {
                format::ReleaseAction::Rollback { to, settings: format::Deploy::record(settings) }
            }
            ReleaseAction::Delete { settings, runs_hooks } => format::ReleaseAction::Delete {
                orphans: settings.cascade == Cascade::Orphan,
                dry_run: settings.dry_run,
                read_only: settings.read_only,
                runs_hooks,
            },
        };
        Self { namespace, name, runner, action }
    }

    pub(super) fn restore(self) -> Task {
        let Self { namespace, name, runner, action } = self;
        let action = match action {
            format::ReleaseAction::Deploy(settings) => ReleaseAction::Deploy(settings.restore()),
            format::ReleaseAction::Rollback { to, settings } => {
                ReleaseAction::Rollback { to, settings: settings.restore() }
            }
            format::ReleaseAction::Delete { orphans, dry_run, read_only, runs_hooks } => {
                let cascade = if orphans { Cascade::Orphan } else { Cascade::Background };
                let settings = DeleteSettings { cascade, dry_run, read_only, ..DeleteSettings::default() };
                ReleaseAction::Delete { settings, runs_hooks }
            }
        };
        Task::Release(Box::new(ReleaseSpec::new(ReleaseId { namespace, name }, runner, action)))
    }
}

impl format::Deploy {
    fn record(settings: DeploySettings) -> Self {
        Self {
            is_install: settings.event.map(|event| event == HelmEvent::Install),
            prune: match settings.prune {
                Prune::After => format::Prune::After,
                Prune::First => format::Prune::First,
                Prune::Never => format::Prune::Never,
            },
            runs_tests: settings.runs_tests,
            rollback_within: settings.rollback_within.map(nanos),
            creates_namespace: settings.creates_namespace,
            dry_run: settings.dry_run,
        }
    }

    fn restore(self) -> DeploySettings {
        DeploySettings {
            event: self.is_install.map(|is_install| if is_install { HelmEvent::Install } else { HelmEvent::Upgrade }),
            prune: match self.prune {
                format::Prune::After => Prune::After,
                format::Prune::First => Prune::First,
                format::Prune::Never => Prune::Never,
            },
            runs_tests: self.runs_tests,
            rollback_within: self.rollback_within.map(Duration::from_nanos),
            creates_namespace: self.creates_namespace,
            dry_run: self.dry_run,
        }
    }
}

impl format::Writes {
    pub(super) fn record(writes: &Writes, mask: &mut Mask) -> Self {
        // The manifests of an earlier revision have Secrets that were not known when the recording began.
        mask.learn_for_objects();
        for planned in &writes.objects {
            super::task::register_conditions_of(&planned.target, mask);
        }
        let apply = format::Apply::record(&writes.objects, &writes.ownership, false, mask);
        Self { apply, other_hooks: writes.other_hooks.clone(), restores_configuration: writes.restores_configuration }
    }

    pub fn restore(self) -> Result<Writes, LineError> {
        let (objects, ownership) = self.apply.restore_objects()?;
        Ok(Writes {
            objects,
            ownership,
            other_hooks: self.other_hooks,
            restores_configuration: self.restores_configuration,
        })
    }
}

/// Leaves out what a replay does not read: who deployed, and the diagnoses, which can quote a container.
pub(super) fn masked_record(record: &Record) -> Record {
    let mut record = record.clone();
    for revision in &mut record.revisions {
        revision.user = None;
        revision.cause = None;
        revision.failures.clear();
    }
    record
}
