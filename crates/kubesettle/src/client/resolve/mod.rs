//! Turns what the user gave into objects that can be addressed, with discovery where the kind is not well known.

mod hook_and_ordinary;
mod kinds;
mod manifests;
mod order;

use std::collections::HashSet;

use kubesettle_core::internal::model::Resource;
use kubesettle_core::internal::ordering::IfMissing;
use kubesettle_core::internal::spec::{Goal, TargetSpec};
use kubesettle_core::internal::task::Planned;
use kubesettle_core::internal::tracker::{Scope, Subjects};

use self::manifests::{Purpose, Resolved};
use super::api::{Discovery, EarlyExit, Unreachable};
use crate::input::manifest::Picked;
use crate::input::selector::{check_selector_length, parse_labels};
use crate::input::targets::is_path_segment;
use crate::{InputError, ObjectName, Selection, Targets};

/// Why a command could not begin.
pub enum ResolveError {
    Input(InputError),
    /// An error in the input too, unless something is about to add the kind.
    UnknownKind(InputError),
    Cluster(EarlyExit),
}

impl From<InputError> for ResolveError {
    fn from(error: InputError) -> Self {
        Self::Input(error)
    }
}

impl From<Unreachable> for ResolveError {
    fn from(unreachable: Unreachable) -> Self {
        Self::Cluster(unreachable.into())
    }
}

/// What to do about a kind that the cluster does not serve.
#[derive(Clone, Copy, PartialEq)]
pub enum IfUnserved {
    /// Its CRD may be on its way.
    Wait,
    Fail,
    /// A manifest's object then counts as absent. A kind that the user typed is refused, as it may be misspelt.
    DoNotWait,
}

/// What a step does about a custom kind that the cluster does not serve.
#[derive(Clone, Copy, PartialEq)]
pub enum LateKinds {
    Refuse,
    /// The step is not about to act on it. A manifest's resource is guessed, and an object that is only named is left out.
    Assume,
    /// An operator from an earlier step may be about to add it.
    Await,
}

#[derive(Clone)]
pub struct Resolver {
    discovery: Discovery,
    namespace: String,
    /// Whether the user chose the namespace, so that no manifest may name another.
    namespace_is_chosen: bool,
    goal: Goal,
    late_kinds: LateKinds,
    if_missing: IfMissing,
    restarts_on_change: bool,
}

impl Resolver {
    pub fn new(discovery: Discovery, chosen: Option<&str>, default: &str, goal: Goal) -> Result<Self, InputError> {
        let resolver = Self {
            discovery,
            namespace: default.to_owned(),
            namespace_is_chosen: false,
            goal,
            late_kinds: LateKinds::Refuse,
            if_missing: IfMissing::Refuse,
            restarts_on_change: false,
        };
        resolver.in_namespace(chosen)
    }

    /// Uses the namespace that the user has chosen, if there is one.
    pub fn in_namespace(self, chosen: Option<&str>) -> Result<Self, InputError> {
        let namespace = chosen.unwrap_or(&self.namespace).to_owned();
        if !is_path_segment(&namespace) {
            return Err(InputError::new(format!("{namespace:?} cannot be the name of a namespace")));
        }
        Ok(Self { namespace, namespace_is_chosen: self.namespace_is_chosen || chosen.is_some(), ..self })
    }

    /// Makes the namespace only a default, as it is for a release.
    pub fn allowing_other_namespaces(self) -> Self {
        Self { namespace_is_chosen: false, ..self }
    }

    /// Lets a `depends-on` name an object that is not written.
    pub fn ignoring_missing_dependencies(self) -> Self {
        Self { if_missing: IfMissing::Ignore, ..self }
    }

    /// Whether the workloads that it writes restart on change, where no annotation decides.
    pub fn with_restart_on_change(self, restarts_on_change: bool) -> Self {
        Self { restarts_on_change, ..self }
    }

    pub fn restarts_on_change(&self) -> bool {
        self.restarts_on_change
    }

    pub fn with_goal(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }

    pub fn with_late_kinds(self, late_kinds: LateKinds) -> Self {
        Self { late_kinds, ..self }
    }

    pub fn with_discovery(self, discovery: Discovery) -> Self {
        Self { discovery, ..self }
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn assumes_kinds(&self) -> bool {
        self.late_kinds == LateKinds::Assume
    }

    pub fn if_unserved(&self) -> IfUnserved {
        if self.late_kinds == LateKinds::Await { IfUnserved::Wait } else { IfUnserved::DoNotWait }
    }

    /// `run` names this apply, and decides the names that are generated.
    pub async fn writes(&self, picked: &Picked<'_>, run: &str) -> Result<Vec<Planned>, ResolveError> {
        Ok(order::for_writing(self.manifests(picked, Purpose::Write { run }).await?, run, self.if_missing)?)
    }

    pub async fn subjects(&self, targets: &Targets, if_unserved: IfUnserved) -> Result<Subjects, ResolveError> {
        match targets {
            Targets::Manifests(manifests) => {
                let mut resolved = self.manifests(&manifests.to_find()?, Purpose::Read(if_unserved)).await?;
                if self.goal.is_gone() {
                    order::set_tiers(&mut resolved);
                }
                let awaited = resolved
                    .into_iter()
                    .map(|Resolved { planned, .. }| planned.target.with_whole_manifest(planned.body));
                Ok(Subjects::Objects(awaited.collect()))
            }
            Targets::Named(names) => self.named(names, if_unserved).await.map(Subjects::Objects),
            Targets::Written(_) if self.goal.is_gone() => {
                Err(InputError::new("a deletion takes the object's name, not the reply to a write").into())
            }
            Targets::Written(replies) => {
                let resolved = self.manifests(&replies.0.to_find()?, Purpose::Read(if_unserved)).await?;
                let pinned =
                    resolved.into_iter().map(|Resolved { planned, .. }| planned.target.as_written(planned.body));
                Ok(Subjects::Objects(pinned.collect()))
            }
            Targets::Release(_) | Targets::Helm(_) => {
                Err(InputError::new("this command does not take a release").into())
            }
            Targets::Selected(selection) => self.selected(selection, if_unserved).await,
        }
    }

    async fn selected(&self, selection: &Selection, if_unserved: IfUnserved) -> Result<Subjects, ResolveError> {
        let scope = Scope {
            namespace: if selection.all_namespaces { None } else { Some(self.namespace.clone()) },
            labels: parse_labels(&selection.labels)?,
            fields: check_selector_length(&selection.fields)?.to_owned(),
        };
        let words: Vec<_> = selection.kinds.iter().map(String::as_str).collect();
        let mut resources: Vec<Resource> = Vec::new();
        for resource in kinds::resolve(&self.discovery, &words, if_unserved).await?.into_iter().flatten() {
            if !resources.iter().any(|known| known.is(&resource.group, &resource.kind)) {
                resources.push(resource);
            }
        }
        Ok(Subjects::Selected(resources, scope, self.goal.clone()))
    }

    pub async fn named(&self, names: &[ObjectName], if_unserved: IfUnserved) -> Result<Vec<TargetSpec>, ResolveError> {
        if let Some(ObjectName { kind, name }) = names.iter().find(|object| !is_path_segment(&object.name)) {
            return Err(InputError::new(format!("{name:?} cannot be the name of a {kind}")).into());
        }
        let words: Vec<_> = names.iter().map(|object| object.kind.as_str()).collect();
        let mut targets = Vec::new();
        let mut known = HashSet::new();
        for (ObjectName { kind: word, name }, resources) in
            names.iter().zip(kinds::resolve(&self.discovery, &words, if_unserved).await?)
        {
            let Ok([resource]) = <[Resource; 1]>::try_from(resources) else {
                return Err(InputError::new(format!("{word} stands for several kinds, so it takes no name")).into());
            };
            if known.insert((resource.clone(), name)) {
                let mut target = TargetSpec::named(resource, &self.namespace, name);
                target.goal = self.goal.clone();
                targets.push(target);
            }
        }
        Ok(targets)
    }
}
