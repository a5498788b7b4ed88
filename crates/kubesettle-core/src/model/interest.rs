//! What the tracker wants watched, and how many such interests are served by few streams.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::labels::Selector;
use super::object::{Detail, Object};
use super::resource::{DISCOVERY, Resource};
use crate::Condition;
use crate::json::{Json, Text};

/// Up to this many objects of a kind in a namespace are watched by name, each on its own.
const MAX_NAMED_STREAMS: usize = 4;
/// Past this many namespaces, one cluster-wide stream serves them all.
const MAX_NAMESPACES: usize = 8;
/// Where a stream for many objects is refused, up to this many are asked for by name. Each takes a connection.
const MAX_SEPARATE_NAMES: usize = 100;

/// Which objects the server should send.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filter {
    /// The object with this name.
    Name(String),
    /// The objects with these labels.
    Labels(Selector),
}

impl Filter {
    /// The filter that matches every object.
    pub fn all() -> Self {
        Self::Labels(Selector::default())
    }

    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Labels(ours), Self::Labels(theirs)) => ours.covers(theirs),
            (Self::Labels(ours), Self::Name(_)) => ours.is_empty(),
            (Self::Name(_), _) => self == other,
        }
    }

    pub(crate) fn merge(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self.covers(other) => self.clone(),
            (Self::Labels(ours), Self::Labels(theirs)) => Self::Labels(ours.merge(theirs)),
            _ => Self::all(),
        }
    }
}

/// A set of objects to list and watch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interest {
    /// Their kind.
    pub resource: Resource,
    /// `None` for the whole cluster.
    pub namespace: Option<String>,
    /// Which of them.
    pub filter: Filter,
    /// How much of each.
    pub detail: Detail,
    /// A field selector, or nothing. Only the server can test one, so such a stream serves no other interest.
    ///
    /// It is a `Text` because interests are compared often, and two empty `String`s are slow to compare with glibc.
    pub fields: Text,
    /// The conditions to test on a Secret before its values are dropped.
    pub(crate) secret_conditions: BTreeSet<Condition>,
}

impl Interest {
    /// The namespace is ignored for a kind that has none.
    pub fn new(resource: Resource, namespace: Option<&str>, filter: Filter, detail: Detail) -> Self {
        let namespace = if resource.namespaced { namespace.map(str::to_owned) } else { None };
        Self { resource, namespace, filter, detail, fields: Text::default(), secret_conditions: BTreeSet::new() }
    }

    pub(crate) fn all(resource: Resource, namespace: Option<&str>, detail: Detail) -> Self {
        Self::new(resource, namespace, Filter::all(), detail)
    }

    pub(crate) fn discovery() -> Self {
        Self::all(DISCOVERY, None, Detail::Related)
    }

    /// Asks for enough detail to test these conditions.
    pub(crate) fn with_conditions(mut self, conditions: &[Condition]) -> Self {
        for condition in conditions {
            if self.resource.is("", "Secret") {
                if condition.is_create() {
                    continue;
                }
                self.secret_conditions.insert(condition.clone());
            }
            self.detail = Detail::Full;
        }
        self
    }

    /// Reads one of its objects, and keeps only the detail that it asks for.
    pub fn read(&self, json: Json) -> Arc<Object> {
        Arc::new(Object::with_secret_conditions(json, &self.resource, self.detail, &self.secret_conditions))
    }

    /// Whether an object is among them, as far as can be told without the server.
    pub fn includes(&self, object: &Object) -> bool {
        let passes = match &self.filter {
            Filter::Name(name) => object.name() == name,
            Filter::Labels(selector) => selector.matches(object.labels()),
        };
        passes && (self.namespace.is_none() || self.namespace.as_deref() == object.namespace())
    }

    pub(crate) fn is_as_detailed_as(&self, other: &Self) -> bool {
        self.detail >= other.detail && self.secret_conditions.is_superset(&other.secret_conditions)
    }

    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.resource == other.resource && self.covers_within_resource(other)
    }

    /// Like [`Self::covers`], for an interest that is known to be in the same resource.
    fn covers_within_resource(&self, other: &Self) -> bool {
        (self.namespace.is_none() || self.namespace == other.namespace)
            && self.is_as_detailed_as(other)
            && self.fields == other.fields
            && self.filter.covers(&other.filter)
    }

    fn spans_namespaces(&self) -> bool {
        self.resource.namespaced && self.namespace.is_none()
    }

    /// The name of its one object, if it asks by name.
    pub fn name(&self) -> Option<&str> {
        if let Filter::Name(name) = &self.filter { Some(name) } else { None }
    }
}

/// How far the interests in one resource may share streams. RBAC can allow a narrow stream and refuse a wide one.
#[derive(Default)]
pub struct Sharing {
    keeps_namespaces_apart: bool,
    /// The namespaces in which each object that is wanted by name has a stream of its own, as a role with `resourceNames` needs.
    keeps_names_apart: BTreeSet<Option<String>>,
}

impl Sharing {
    /// Records that a stream was refused. Returns whether narrower ones are worth a try for these interests.
    pub fn narrow<'a>(&mut self, refused: &Interest, interests: impl Iterator<Item = &'a Interest>) -> bool {
        if refused.spans_namespaces() {
            let is_first_refusal = !self.keeps_namespaces_apart;
            self.keeps_namespaces_apart = true;
            return is_first_refusal;
        }
        let names = interests.filter(|interest| interest.name().is_some() && refused.covers(interest)).count();
        refused.name().is_none()
            && (1..=MAX_SEPARATE_NAMES).contains(&names)
            && self.keeps_names_apart.insert(refused.namespace.clone())
    }

    pub fn keeps_namespaces_apart(&self) -> bool {
        self.keeps_namespaces_apart
    }

    /// Whether this stream can serve that interest. Both must be in the one resource that this is about.
    pub fn serves(&self, stream: &Interest, interest: &Interest) -> bool {
        stream.covers_within_resource(interest)
            && (!self.keeps_namespaces_apart || stream.namespace == interest.namespace)
            && (!self.keeps_apart(interest) || stream.name().is_some())
    }

    fn keeps_apart(&self, interest: &Interest) -> bool {
        interest.name().is_some() && self.keeps_names_apart.contains(&interest.namespace)
    }
}

/// Streams that cover these interests, all in one resource.
///
/// They overlap only where a refusal, or a user's field selector or choice of all namespaces, calls for it.
pub fn plan_streams<'a>(interests: impl Iterator<Item = &'a Interest>, sharing: &Sharing) -> Vec<Interest> {
    let interests: Vec<_> = interests.collect();
    let namespaces: BTreeSet<_> = interests.iter().map(|interest| &interest.namespace).collect();
    let spans_namespaces = !sharing.keeps_namespaces_apart && namespaces.len() > MAX_NAMESPACES;
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for interest in interests {
        let namespace = if spans_namespaces { None } else { interest.namespace.as_deref() };
        let name = if sharing.keeps_apart(interest) { Some(&interest.filter) } else { None };
        groups.entry((namespace, &interest.fields, name)).or_default().push(interest);
    }
    groups.into_iter().flat_map(|((namespace, ..), interests)| plan_namespace(namespace, &interests)).collect()
}

fn plan_namespace(namespace: Option<&str>, interests: &[&Interest]) -> Vec<Interest> {
    let Some(most_detailed) = interests.iter().max_by_key(|interest| interest.detail) else { return Vec::new() };
    let filters: BTreeSet<&Filter> = interests.iter().map(|interest| &interest.filter).collect();
    let secret_conditions = interests.iter().flat_map(|interest| &interest.secret_conditions).cloned().collect();
    let shared = Interest { namespace: namespace.map(str::to_owned), secret_conditions, ..(*most_detailed).clone() };
    let stream = |filter| Interest { filter, ..shared.clone() };
    if filters.len() <= MAX_NAMED_STREAMS && filters.iter().all(|filter| matches!(filter, Filter::Name(_))) {
        return filters.into_iter().cloned().map(stream).collect();
    }
    vec![stream(filters.into_iter().fold(most_detailed.filter.clone(), |merged, filter| merged.merge(filter)))]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::resource::PODS;
    use crate::tests::fixtures::describe;

    fn interest(namespace: &str, filter: &str) -> Interest {
        let filter =
            if filter.contains('=') { Filter::Labels(filter.parse().unwrap()) } else { Filter::Name(filter.into()) };
        Interest::new(PODS, Some(namespace), filter, Detail::Related)
    }

    fn plan(interests: &[Interest], sharing: &Sharing) -> Vec<String> {
        let streams = plan_streams(interests.iter(), sharing);
        for interest in interests {
            assert_eq!(streams.iter().filter(|stream| stream.covers(interest)).count(), 1, "{interest:?}");
        }
        streams
            .iter()
            .map(|stream| format!("{}: {}", stream.namespace.as_deref().unwrap_or("*"), describe(stream)))
            .collect()
    }

    #[test]
    fn a_namespace_gets_one_stream_unless_it_needs_only_a_few_names() {
        let in_shop = |filters: &[&str]| {
            plan(&filters.iter().map(|filter| interest("shop", filter)).collect::<Vec<_>>(), &Sharing::default())
        };
        assert_eq!(in_shop(&["a", "b"]), ["shop: pods/a", "shop: pods/b"]);
        assert_eq!(in_shop(&["a", "b", "c", "d", "e"]), ["shop: pods"]);
        assert_eq!(in_shop(&["app=a", "app=b"]), ["shop: pods app in (a,b)"]);
        assert_eq!(in_shop(&["app=a", "b"]), ["shop: pods"]);
    }

    #[test]
    fn many_namespaces_share_a_stream_if_that_is_allowed() {
        let interests: Vec<_> = (0..9).map(|n| interest(&format!("ns{n}"), "app=a")).collect();
        assert_eq!(plan(&interests, &Sharing::default()), ["*: pods app=a"]);
        let apart = Sharing { keeps_namespaces_apart: true, ..Sharing::default() };
        assert_eq!(plan(&interests, &apart).len(), 9);
        assert_eq!(plan(&interests[..8], &Sharing::default()).len(), 8);
    }

    #[test]
    fn a_shared_stream_keeps_the_most_detail_that_is_asked_for() {
        let interests = [interest("shop", "app=a"), Interest { detail: Detail::Full, ..interest("shop", "a") }];
        assert_eq!(plan_streams(interests.iter(), &Sharing::default())[0].detail, Detail::Full);
    }
}
