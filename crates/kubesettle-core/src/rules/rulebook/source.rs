//! A rule as it is written.

use glob::Pattern;
use serde::Deserialize;

use super::{Logic, Readiness, WrittenRule};
use crate::Basis;
use crate::expr::program::{Expression, Function, Script};
use crate::json::Json;
use crate::model::resource::{Resource, group_of};

/// One item of Flux's `healthCheckExprs` or of a catalogue file, which has a few more keys.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a rule, with apiVersion, kind and current")]
pub struct Entry {
    api_version: Option<String>,
    group: Option<String>,
    #[serde(default)]
    kind: Json,
    when: Option<Json>,
    #[serde(default)]
    ignores_observed_generation: bool,
    suspended: Option<Json>,
    in_progress: Option<Json>,
    failed: Option<Json>,
    current: Option<Json>,
    unknown: Option<Json>,
    #[serde(default)]
    awaits: Vec<String>,
    dated: Option<Json>,
    message: Option<Json>,
}

/// A rule that has not been compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleSource {
    /// The API group. It can have wildcards, as can the kinds.
    pub group: String,
    /// The kinds. An empty list stands for all of the group.
    pub kinds: Vec<String>,
    /// Where the rule is written, such as `rules.yaml:12`.
    pub origin: String,
    /// What the rule says.
    pub body: Body,
}

/// What a rule says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// Expressions in CEL.
    Expressions(Expressions),
    /// One of Argo CD's health checks.
    Lua(String),
    /// A function in Rust.
    Function(Function<Readiness>),
}

impl Body {
    /// The text of the script, or of each expression.
    pub(crate) fn texts(&self) -> Vec<&str> {
        match self {
            Self::Expressions(Expressions {
                when,
                suspended,
                in_progress,
                failed,
                current,
                unknown,
                dated,
                message,
                ..
            }) => {
                let parts = [when, suspended, in_progress, failed, current, unknown, dated, message];
                parts.into_iter().flatten().map(String::as_str).collect()
            }
            Self::Lua(script) => vec![script],
            Self::Function(_) => Vec::new(),
        }
    }
}

/// The parts of a rule in CEL, as text or compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expressions<T = String> {
    /// The rule has no opinion on an object of which this is false.
    pub(crate) when: Option<T>,
    /// For a kind whose `status.observedGeneration` does not follow its generation.
    pub(crate) ignores_observed_generation: bool,
    pub(crate) suspended: Option<T>,
    pub(crate) in_progress: Option<T>,
    pub(crate) failed: Option<T>,
    /// Without it the conventions decide, given the conditions that it awaits.
    pub(crate) current: Option<T>,
    /// True where the object cannot show whether it is ready.
    pub(crate) unknown: Option<T>,
    pub(crate) awaits: Vec<String>,
    /// True where the status is known to describe the present spec.
    pub(crate) dated: Option<T>,
    pub(crate) message: Option<T>,
}

/// What a rule spells out of a kind that it is for. It covers the rest with wildcards.
pub(super) struct Fit {
    pub names_group: bool,
    pub names_kind: bool,
}

/// An error in a rule, with where it is.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct RuleError {
    /// The key that the error is under, if it is under one.
    pub key: Option<&'static str>,
    /// The line of a script, counted from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub message: String,
}

impl RuleError {
    fn under(key: &'static str, message: impl Into<String>) -> Self {
        Self { key: Some(key), line: None, message: message.into() }
    }
}

impl Entry {
    /// Checks all of the entry but its expressions.
    pub fn to_source(&self, origin: String) -> Result<RuleSource, RuleError> {
        let group = match (&self.api_version, &self.group) {
            (Some(version), None) if version.contains('/') || version == "v1" => group_of(version).to_owned(),
            (Some(_), None) => {
                return Err(RuleError::under("apiVersion", "expected GROUP/VERSION, such as example.com/v1"));
            }
            (None, Some(group)) if !group.contains('/') => group.clone(),
            (None, Some(_)) => return Err(RuleError::under("group", "a group has no version")),
            _ => return Err(RuleError::under("group", "a rule needs either apiVersion or group")),
        };
        let kinds = match &self.kind {
            Json::Null => Some(Vec::new()),
            Json::String(kind) if kind.is_empty() => Some(Vec::new()),
            Json::String(kind) => Some(vec![kind.to_string()]),
            list => Vec::<String>::deserialize(serde_json::Value::from(list)).ok().filter(|kinds| !kinds.is_empty()),
        };
        let kinds = kinds.ok_or_else(|| RuleError::under("kind", "expected a kind, or a list of them"))?;
        let text = |key, written: &Option<Json>| match written {
            Some(Json::String(text)) => Ok(Some(text.to_string()).filter(|text| !text.trim().is_empty())),
            Some(Json::Bool(flag)) => Ok(Some(flag.to_string())),
            Some(_) => Err(RuleError::under(key, format!("{key} must be text; put the expression in quotes"))),
            None => Ok(None),
        };
        let expressions = Expressions {
            when: text("when", &self.when)?,
            ignores_observed_generation: self.ignores_observed_generation,
            suspended: text("suspended", &self.suspended)?,
            in_progress: text("inProgress", &self.in_progress)?,
            failed: text("failed", &self.failed)?,
            current: text("current", &self.current)?,
            unknown: text("unknown", &self.unknown)?,
            awaits: self.awaits.clone(),
            dated: text("dated", &self.dated)?,
            message: text("message", &self.message)?,
        };
        Ok(RuleSource { group, kinds, origin, body: Body::Expressions(expressions) })
    }
}

impl RuleSource {
    /// `None` if the rule is not for this kind.
    pub(super) fn fit(&self, resource: &Resource) -> Option<Fit> {
        let matches = |pattern: &str, name: &str| {
            Pattern::new(&pattern.to_lowercase()).is_ok_and(|pattern| pattern.matches(&name.to_lowercase()))
        };
        let names_group = self.group.eq_ignore_ascii_case(&resource.group);
        let names_kind = self.kinds.iter().any(|kind| kind.eq_ignore_ascii_case(&resource.kind));
        let covers_kind =
            names_kind || self.kinds.is_empty() || self.kinds.iter().any(|kind| matches(kind, &resource.kind));
        if covers_kind && (names_group || matches(&self.group, &resource.group)) {
            Some(Fit { names_group, names_kind })
        } else {
            None
        }
    }

    /// Compiles it as one of the user's rules.
    pub fn compile(self) -> Result<WrittenRule, RuleError> {
        if self.group.is_empty() && self.kinds.iter().any(|kind| kind.eq_ignore_ascii_case("Secret")) {
            let message = "no rule sees a Secret's values; give the Secret a kubesettle/wait-for annotation with cel=…";
            return Err(RuleError::under("kind", message));
        }
        // A name that no object can have would leave the rule's objects to be judged by another rule.
        let is_name = |text: &str, signs: &str| {
            text.chars().all(|character| {
                character.is_ascii_alphanumeric() || "-*?".contains(character) || signs.contains(character)
            }) && !text.ends_with('.')
                && !text.contains("**")
        };
        let invalid =
            |key, name| RuleError::under(key, format!("{name:?} is not a {key}, nor a pattern with * for one"));
        if let Some(kind) = self.kinds.iter().find(|kind| !is_name(kind, "")) {
            return Err(invalid("kind", kind));
        }
        if !is_name(&self.group, ".") {
            return Err(invalid("group", &self.group));
        }
        self.compile_as(Basis::UserRule)
    }

    pub(super) fn compile_as(self, basis: Basis) -> Result<WrittenRule, RuleError> {
        let logic = match &self.body {
            Body::Expressions(expressions) => Logic::Expressions(Box::new(expressions.compile()?)),
            Body::Function(function) => Logic::Function(function.clone()),
            Body::Lua(script) => Logic::Script(Script::compile(script).map_err(|error| RuleError {
                key: None,
                line: Some(error.line),
                message: error.message,
            })?),
        };
        Ok(WrittenRule { source: self, basis, logic })
    }
}

impl Expressions {
    fn compile(&self) -> Result<Expressions<Expression>, RuleError> {
        match (&self.current, &self.awaits[..]) {
            (None, []) => return Err(RuleError::under("current", "a rule needs current, which says when it is ready")),
            (Some(_), [_, ..]) => return Err(RuleError::under("awaits", "a rule has either current or awaits")),
            (None, _) if self.ignores_observed_generation => {
                return Err(RuleError::under("awaits", "ignoresObservedGeneration needs current in place of awaits"));
            }
            _ => {}
        }
        let compile = |key, source: &Option<String>| {
            let compiled = source.as_deref().map(|source| Expression::compile(source.trim()));
            compiled.transpose().map_err(|error| RuleError::under(key, format!("{key}: {error}")))
        };
        Ok(Expressions {
            when: compile("when", &self.when)?,
            ignores_observed_generation: self.ignores_observed_generation,
            suspended: compile("suspended", &self.suspended)?,
            in_progress: compile("inProgress", &self.in_progress)?,
            failed: compile("failed", &self.failed)?,
            current: compile("current", &self.current)?,
            unknown: compile("unknown", &self.unknown)?,
            awaits: self.awaits.clone(),
            dated: compile("dated", &self.dated)?,
            message: compile("message", &self.message)?,
        })
    }
}
