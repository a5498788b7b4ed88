//! The objects that a task names or selects, and what it waits for.

use std::time::Duration;

use super::nanos;
use crate::expr::jsonpath::Dialect;
use crate::model::labels::Selector;
use crate::model::resource::Resource;
use crate::recording::error::LineError;
use crate::recording::format;
use crate::recording::mask::Mask;
use crate::spec::annotations::{Skips, WaitAnnotations};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::tracker::selection::{Scope, Subjects};
use crate::{Condition, Location};

impl format::Subjects {
    pub fn record(subjects: &Subjects, mask: &mut Mask) -> Self {
        match subjects {
            Subjects::Objects(targets) => {
                Self::Objects(targets.iter().map(|target| format::Target::record(target, mask)).collect())
            }
            Subjects::Selected(resources, scope, goal) => {
                // All the kinds share one goal, so it is masked as for a Secret if that is among them.
                let most_private = resources.iter().max_by_key(|resource| resource.is("", "Secret"));
                Self::Selected {
                    resources: resources.iter().map(format::Resource::record).collect(),
                    namespace: scope.namespace.clone(),
                    labels: mask.selector(&scope.labels),
                    fields: scope.fields.clone(),
                    goal: match most_private {
                        Some(resource) => format::Goal::record(goal, resource, mask),
                        None => format::Goal::Settled,
                    },
                }
            }
        }
    }

    pub fn restore(self) -> Result<Subjects, LineError> {
        match self {
            Self::Objects(targets) => {
                Ok(Subjects::Objects(targets.into_iter().map(format::Target::restore).collect::<Result<_, _>>()?))
            }
            Self::Selected { resources, namespace, labels, fields, goal } => {
                let resources = resources.into_iter().map(format::Resource::restore).collect();
                let scope = Scope { namespace, labels: Selector::from_query(&labels)?, fields };
                Ok(Subjects::Selected(resources, scope, goal.restore()?))
            }
        }
    }
}

impl format::Target {
    pub fn record(spec: &TargetSpec, mask: &mut Mask) -> Self {
        let skips = spec.wait_annotations.skips;
        Self {
            resource: format::Resource::record(&spec.resource),
            namespace: spec.namespace.clone(),
            name: spec.name.clone(),
            goal: format::Goal::record(&spec.goal, &spec.resource, mask),
            wait_for: record_conditions(&spec.wait_annotations.conditions, &spec.resource, mask),
            skips: [skips.create, skips.update, skips.delete],
            limit: spec.limit.map(nanos),
            manifest: spec.manifest.as_ref().map(|manifest| mask.object(manifest.json(), &spec.resource)),
            has_whole_manifest: spec.has_whole_manifest,
            location: spec.location.clone().map(|location| (location.file, location.line)),
            written: spec.written.as_ref().map(|reply| mask.object(reply, &spec.resource)),
            tier: spec.tier,
            apply: format::ApplyFields::default(),
        }
    }

    pub fn restore(self) -> Result<TargetSpec, LineError> {
        let namespace = self.namespace.as_deref().unwrap_or_default();
        let [create, update, delete] = self.skips;
        let conditions = restore_conditions(&self.wait_for)?;
        let mut spec = TargetSpec::named(self.resource.restore(), namespace, &self.name);
        spec.goal = self.goal.restore()?;
        spec.wait_annotations = WaitAnnotations { conditions, skips: Skips { create, update, delete } };
        spec.limit = self.limit.map(Duration::from_nanos);
        spec.tier = self.tier;
        if let Some(reply) = self.written {
            return Ok(spec.as_written(reply));
        }
        let location = self.location.map(|(file, line)| Location::new(file, line));
        Ok(match (self.manifest, location) {
            (Some(manifest), Some(location)) if self.has_whole_manifest => {
                TargetSpec { location: Some(location), ..spec }.with_whole_manifest(manifest)
            }
            (Some(manifest), Some(location)) => spec.with_manifest(&manifest, location),
            (_, location) => TargetSpec { location, ..spec },
        })
    }
}

impl format::Resource {
    pub fn record(resource: &Resource) -> Self {
        Self {
            group: resource.group.to_string(),
            version: resource.version.to_string(),
            kind: resource.kind.to_string(),
            plural: resource.plural.to_string(),
            namespaced: resource.namespaced,
        }
    }

    pub fn restore(self) -> Resource {
        let Self { group, version, kind, plural, namespaced } = self;
        Resource { group: group.into(), version: version.into(), kind: kind.into(), plural: plural.into(), namespaced }
    }
}

impl format::Goal {
    fn record(goal: &Goal, resource: &Resource, mask: &mut Mask) -> Self {
        match goal {
            Goal::Settled => Self::Settled,
            Goal::RolledOut { revision } => Self::RolledOut { revision: *revision },
            Goal::Holds(conditions) => Self::Holds(record_conditions(conditions, resource, mask)),
            Goal::Gone { once_created } => Self::Gone { once_created: *once_created },
        }
    }

    fn restore(self) -> Result<Goal, LineError> {
        Ok(match self {
            Self::Settled => Goal::Settled,
            Self::RolledOut { revision } => Goal::RolledOut { revision },
            Self::Holds(conditions) => Goal::Holds(restore_conditions(&conditions)?),
            Self::Gone { once_created } => Goal::Gone { once_created },
        })
    }
}

impl format::Condition {
    pub fn record(condition: &Condition, resource: &Resource, mask: &mut Mask) -> Self {
        Self { source: mask.condition(condition, resource), rfc9535: condition.is_rfc9535() }
    }

    pub fn restore(&self) -> Result<Condition, LineError> {
        let dialect = if self.rfc9535 { Dialect::Rfc9535 } else { Dialect::ClientGo };
        Ok(Condition::read(&self.source, dialect)?)
    }
}

fn record_conditions(conditions: &[Condition], resource: &Resource, mask: &mut Mask) -> Vec<format::Condition> {
    conditions.iter().map(|condition| format::Condition::record(condition, resource, mask)).collect()
}

fn restore_conditions(conditions: &[format::Condition]) -> Result<Vec<Condition>, LineError> {
    conditions.iter().map(format::Condition::restore).collect()
}
