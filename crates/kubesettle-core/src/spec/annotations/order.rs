//! The annotations that say when an object is written, under our names and those of Argo CD, Helm and kpt.

use super::lookup::{Blank, first_set};
use super::{AnnotationCause, AnnotationError, Hook, Precedence};
use crate::json::Json;
use crate::model::annotations::{ARGO_WAVE, DEPENDS_ON, HELM_WEIGHT, KPT_DEPENDS_ON, RECREATE, WAVE};
use crate::model::reference::ObjectKey;

/// What an object's annotations say about when and how it is written.
#[derive(Clone, Debug, Default)]
pub struct OrderingAnnotations {
    /// Its wave within its phase.
    pub number: i64,
    /// What makes it a hook, if it is one.
    pub hook: Option<Hook>,
    /// Whether it is deleted and created again when an immutable field differs.
    pub recreates: bool,
    pub(crate) depends_on: Vec<ObjectPattern>,
}

impl OrderingAnnotations {
    /// Reads a map of annotations. Where several names are set, ours counts.
    pub fn read(annotations: &Json, precedence: Precedence) -> Result<Self, AnnotationError> {
        let mut read = Self { hook: Hook::read(annotations, precedence)?, ..Self::default() };
        let wave_keys: &[_] = match &read.hook {
            Some(hook) if hook.is_from_helm() && precedence == Precedence::Helm => &[WAVE, HELM_WEIGHT, ARGO_WAVE],
            Some(_) => &[WAVE, ARGO_WAVE, HELM_WEIGHT],
            None => &[WAVE, ARGO_WAVE],
        };
        if let Some(found) = first_set(annotations, wave_keys, Blank::IsUnset) {
            read.number = found.parse(parse_integer)?;
        }
        if let Some(found) = first_set(annotations, &[DEPENDS_ON, KPT_DEPENDS_ON], Blank::IsUnset) {
            read.depends_on = found.parse(parse_dependencies)?;
        }
        if let Some(found) = first_set(annotations, &[RECREATE], Blank::IsUnset) {
            read.recreates = found.parse(parse_boolean)?;
        }
        Ok(read)
    }
}

fn parse_integer(value: &str) -> Result<i64, AnnotationCause> {
    value.parse().map_err(|_| AnnotationCause::NotAnInteger(value.to_owned()))
}

pub(super) fn parse_boolean(value: &str) -> Result<bool, AnnotationCause> {
    value.parse().map_err(|_| AnnotationCause::NotABoolean(value.to_owned()))
}

fn parse_dependencies(list: &str) -> Result<Vec<ObjectPattern>, AnnotationCause> {
    list.split(',').map(str::trim).filter(|source| !source.is_empty()).map(ObjectPattern::parse).collect()
}

/// One entry of a `depends-on`. Unlike an [`ObjectKey`], it can leave out the group and spell the kind in any case.
#[derive(Clone, Debug)]
pub(crate) struct ObjectPattern {
    /// The entry as it was written.
    pub source: String,
    /// `None` for any group.
    group: Option<String>,
    kind: String,
    /// `None` for the namespace of the dependent object, or for none at all.
    namespace: Option<String>,
    pub name: String,
}

impl ObjectPattern {
    fn parse(source: &str) -> Result<Self, AnnotationCause> {
        let invalid = || AnnotationCause::InvalidDependency(source.to_owned());
        let parts: Vec<_> = source.split('/').collect();
        let (group, namespace, kind, name) = match parts[..] {
            [kind, name] => match kind.split_once('.') {
                Some((kind, group)) => (Some(group), None, kind, name),
                None => (None, None, kind, name),
            },
            [group, kind, name] => (Some(group), None, kind, name),
            [group, "namespaces", namespace, kind, name] => (Some(group), Some(namespace), kind, name),
            _ => return Err(invalid()),
        };
        if kind.is_empty() || name.is_empty() {
            return Err(invalid());
        }
        Ok(Self {
            source: source.to_owned(),
            group: group.map(str::to_owned),
            kind: kind.to_owned(),
            namespace: namespace.map(str::to_owned),
            name: name.to_owned(),
        })
    }

    /// Whether it names that object. `default_namespace` is that of the object that has the annotation.
    pub fn matches(&self, object: &ObjectKey, default_namespace: Option<&str>) -> bool {
        let namespace = self.namespace.as_deref().or(default_namespace);
        object.name == self.name
            && object.kind.eq_ignore_ascii_case(&self.kind)
            && self.group.as_ref().is_none_or(|group| *group == object.group)
            && (object.namespace.is_none() || namespace.is_none() || object.namespace.as_deref() == namespace)
    }
}
