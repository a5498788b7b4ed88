//! The rules that come before a kind's own: the user's, and those of the catalogue.

mod by_expressions;
mod by_function;
mod by_script;
mod catalogue;
mod dependencies;
mod judge;
mod source;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::de::DeserializeOwned;

pub use self::by_function::Readiness;
use self::dependencies::Check;
pub use self::dependencies::{FLUX_SOURCES, LinkedObjects, commit_in_version, is_same_version, outdated_chart_version};
pub use self::source::{Body, Entry, Expressions, RuleError, RuleSource};
use super::Rule;
use crate::expr::program::{Expression, Function, Script};
use crate::model::object::Object;
use crate::model::resource::Resource;
use crate::{Basis, Criteria, InputError};

/// The user's own rules, which come before the catalogue, the conventions and the built-in rules.
///
/// The default has none. Add a rule in Rust with [`Rules::add`], and put the set in [`Criteria::rules`]. A clone is
/// cheap. No rule applies to a Secret, whose values are dropped as it is read.
#[derive(Clone, Debug, Default)]
pub struct Rules(Arc<Vec<Arc<WrittenRule>>>);

impl Rules {
    /// Adds a rule in Rust for one kind, in place of any earlier one. `group` is empty for the core group.
    ///
    /// The object is read as the rule's type, or as a `serde_json::Value`, and is waited for while it does not fit. An
    /// answer counts only once the status is about the present spec. The rule is called often, and must not block.
    ///
    /// ```no_run
    /// use kubesettle_core::{Criteria, Readiness};
    ///
    /// let mut criteria = Criteria::default();
    /// criteria.rules.add("example.com", "Database", |database: &serde_json::Value| {
    ///     match database["status"]["phase"].as_str() {
    ///         Some("Online") => Readiness::Ready("it is online".to_owned()),
    ///         Some("Corrupt") => Readiness::Failed("its data is corrupt".to_owned()),
    ///         _ => Readiness::Progressing("it is not online yet".to_owned()),
    ///     }
    /// })?;
    /// # Ok::<(), kubesettle_core::InputError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `kind` is empty or is the core group's `Secret`, or if `group` or `kind` is neither a name nor a pattern with
    /// `*` for one.
    #[track_caller]
    pub fn add<Object: DeserializeOwned>(
        &mut self,
        group: &str,
        kind: &str,
        rule: impl Fn(&Object) -> Readiness + Send + Sync + 'static,
    ) -> Result<(), InputError> {
        if kind.is_empty() {
            return Err(InputError::new("a rule needs a kind"));
        }
        let caller = std::panic::Location::caller();
        let body = Body::Function(Function::new(rule));
        let origin = format!("{}:{}", caller.file(), caller.line());
        let rule = RuleSource { group: group.to_owned(), kinds: vec![kind.to_owned()], origin, body }.compile();
        Arc::make_mut(&mut self.0).insert(0, Arc::new(rule.map_err(|error| InputError::new(error.message))?));
        Ok(())
    }

    /// A rule for the exact kind comes before any with a wildcard. Among equals the first counts.
    #[doc(hidden)]
    pub fn new(rules: impl IntoIterator<Item = WrittenRule>) -> Self {
        Self(Arc::new(rules.into_iter().map(Arc::new).collect()))
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &RuleSource> {
        self.0.iter().map(|rule| &rule.source)
    }

    fn find(&self, resource: &Resource) -> Option<Arc<WrittenRule>> {
        // A Secret's values are gone before any rule could read them.
        if resource.is("", "Secret") {
            return None;
        }
        let fits = self.0.iter().filter_map(|rule| Some((rule.source.fit(resource)?, rule)));
        // What is meant for every operator must not replace the checks on a Deployment.
        let fits = fits.filter(|(fit, _)| fit.names_group || Rule::is_by_convention(resource));
        fits.min_by_key(|(fit, _)| (!(fit.names_group && fit.names_kind), !fit.names_kind))
            .map(|(_, rule)| rule.clone())
    }
}

/// A rule in CEL, Lua or Rust, ready to run.
#[derive(Debug)]
pub struct WrittenRule {
    source: RuleSource,
    basis: Basis,
    logic: Logic,
}

#[derive(Debug)]
enum Logic {
    Expressions(Box<Expressions<Expression>>),
    Script(Script),
    Function(Function<Readiness>),
}

impl WrittenRule {
    /// The rule as it was written.
    pub fn source(&self) -> &RuleSource {
        &self.source
    }

    /// The rules for a kind, of which the first that has an opinion decides.
    pub(crate) fn all_for(resource: &Resource, criteria: &Criteria) -> Vec<Arc<Self>> {
        let mut rules = Vec::from_iter(criteria.rules.find(resource));
        let is_decided = rules.iter().any(|rule| rule.always_decides());
        if !is_decided && criteria.use_catalogue && Rule::is_by_convention(resource) {
            rules.extend(catalogue::find(resource));
        }
        rules
    }

    /// The other objects that the rule's verdict on this object depends on.
    pub(crate) fn dependencies(&self, resource: &Resource, namespace: &str, object: &Object) -> Option<LinkedObjects> {
        self.check(resource)?.linked_objects(resource, namespace, object)
    }

    fn check(&self, resource: &Resource) -> Option<&'static Check> {
        if self.basis == Basis::Catalogue { Check::of(resource) } else { None }
    }

    /// A script can return nothing, and expressions can be for only some objects.
    pub(crate) fn always_decides(&self) -> bool {
        matches!(&self.logic, Logic::Expressions(expressions) if expressions.when.is_none())
    }

    /// Whether the catalogue knows the kind as one that no controller reports on or runs anything for.
    pub(crate) fn is_for_a_kind_without_controller(&self) -> bool {
        let reads_no_status = matches!(&self.logic, Logic::Expressions(expressions) if !expressions.reads_status());
        self.basis == Basis::Catalogue && self.always_decides() && reads_no_status
    }

    pub(crate) fn ignores_observed_generation(&self) -> bool {
        matches!(&self.logic, Logic::Expressions(expressions) if expressions.ignores_observed_generation)
    }

    /// Whether the catalogue's rule for this kind finds that the object's controller is at work on it, or has yet to be.
    pub(crate) fn catalogue_says_in_progress(resource: &Resource, object: &Object) -> bool {
        let Some(rule) = catalogue::find(resource) else { return false };
        let Logic::Expressions(expressions) = &rule.logic else { return false };
        expressions.in_progress.as_ref().is_some_and(|test| test.is_true_of(object.json()) != Ok(false))
    }

    pub(crate) fn basis(&self) -> Basis {
        self.basis
    }

    pub(crate) fn is_user_rule(&self) -> bool {
        self.basis == Basis::UserRule
    }
}
