//! Label selectors: reading, matching, and finding one that covers several.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use crate::json::{Json, Text, items, text};

/// Past this many values a merged selector asks only for the key, which keeps its URL short.
const MAX_MERGED_VALUES: usize = 64;

/// A sorted slice without repeats. Each target has a few selectors, and a `BTreeSet` of one has room for eleven.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Set<Member>(Arc<[Member]>);

impl<Member> Default for Set<Member> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<Member: Ord> FromIterator<Member> for Set<Member> {
    fn from_iter<Members: IntoIterator<Item = Member>>(members: Members) -> Self {
        let mut members = Vec::from_iter(members);
        members.sort();
        members.dedup();
        Self(members.into())
    }
}

impl<Member> Deref for Set<Member> {
    type Target = [Member];

    fn deref(&self) -> &[Member] {
        &self.0
    }
}

/// What a selector requires of one label.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Test {
    In(Set<Text>),
    NotIn(Set<Text>),
    Exists,
    Missing,
    Above(i64),
    Below(i64),
}

impl Test {
    fn equals(value: &str) -> Self {
        Self::In(Set::from_iter([value.into()]))
    }

    fn accepts(&self, value: Option<&str>) -> bool {
        let number = || value.and_then(|value| value.parse::<i64>().ok());
        match self {
            Self::In(values) => value.is_some_and(|value| values.iter().any(|listed| listed == value)),
            Self::NotIn(values) => !value.is_some_and(|value| values.iter().any(|listed| listed == value)),
            Self::Exists => value.is_some(),
            Self::Missing => value.is_none(),
            Self::Above(bound) => number().is_some_and(|number| number > *bound),
            Self::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }

    fn implies(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::In(values), _) => values.iter().all(|value| other.accepts(Some(value))),
            (_, Self::Exists) => !self.accepts(None),
            _ => self == other,
        }
    }
}

/// Tests on labels, all of which must pass. With none, it selects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Selector(Set<(Text, Test)>);

impl Selector {
    fn of<'a>(tests: impl IntoIterator<Item = (&'a str, Test)>) -> Self {
        Self(tests.into_iter().map(|(key, test)| (key.into(), test)).collect())
    }

    pub(crate) fn equals(key: &str, value: &str) -> Self {
        Self::of([(key, Test::equals(value))])
    }

    pub(crate) fn has(key: &str) -> Self {
        Self::of([(key, Test::Exists)])
    }

    /// Reads it as a list request gives it, where an empty text selects everything.
    pub fn from_query(text: &str) -> Result<Self, SelectorError> {
        if text.is_empty() { Ok(Self::default()) } else { text.parse() }
    }

    /// Reads a plain map of labels, as in a Service.
    pub(crate) fn from_map(map: &Json) -> Self {
        Self::of(pairs(map).map(|(key, value)| (key, Test::equals(value))))
    }

    /// Reads `matchLabels` and `matchExpressions`, as in a Deployment.
    pub(crate) fn from_structured(json: &Json) -> Self {
        let mut tests: Vec<_> = pairs(&json["matchLabels"]).map(|(key, value)| (key, Test::equals(value))).collect();
        for expression in items(&json["matchExpressions"]) {
            let values = items(&expression["values"]).iter().map(|value| text(value).into()).collect();
            let test = match text(&expression["operator"]) {
                "In" => Test::In(values),
                "NotIn" => Test::NotIn(values),
                "Exists" => Test::Exists,
                "DoesNotExist" => Test::Missing,
                _ => continue,
            };
            tests.push((text(&expression["key"]), test));
        }
        Self::of(tests)
    }

    /// A copy in which each value is replaced by what `replace` gives for it.
    pub(crate) fn with_values(&self, mut replace: impl FnMut(&str) -> String) -> Self {
        let mut tests = self.0.to_vec();
        for (_, test) in &mut tests {
            if let Test::In(values) | Test::NotIn(values) = test {
                *values = values.iter().map(|value| replace(value).into()).collect();
            }
        }
        Self(tests.into_iter().collect())
    }

    /// Whether it selects everything.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the server would accept it. One from a manifest that is not written yet can be anything.
    pub(crate) fn is_valid(&self) -> bool {
        self.0.iter().all(|(key, test)| match test {
            Test::In(values) | Test::NotIn(values) => {
                is_key(key) && !values.is_empty() && values.iter().all(|value| is_value(value))
            }
            _ => is_key(key),
        })
    }

    /// Whether it selects an object with this map of labels.
    pub fn matches(&self, labels: &Json) -> bool {
        self.0.iter().all(|(key, test)| test.accepts(labels[key].as_str()))
    }

    /// The labels that every match must carry, for looking it up in an index.
    pub(crate) fn required_labels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(key, test)| match test {
            Test::In(values) if values.len() == 1 => Some((key.as_str(), values.first()?.as_str())),
            _ => None,
        })
    }

    /// Whether it is sure to select all that `other` selects.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.0.iter().all(|(key, test)| other.tests_of(key).any(|theirs| theirs.implies(test)))
    }

    /// A narrow selector that covers both. The API has no "or", so it can select more than the two do.
    pub(crate) fn merge(&self, other: &Self) -> Self {
        let mut merged = Vec::new();
        for (key, ours) in self.0.iter() {
            let shared = other.tests_of(key).find_map(|theirs| match (ours, theirs) {
                _ if theirs.implies(ours) => Some(ours.clone()),
                _ if ours.implies(theirs) => Some(theirs.clone()),
                (Test::In(a), Test::In(b)) if a.len() + b.len() <= MAX_MERGED_VALUES => {
                    Some(Test::In(a.iter().chain(b.iter()).cloned().collect()))
                }
                _ if ours.implies(&Test::Exists) && theirs.implies(&Test::Exists) => Some(Test::Exists),
                _ => None,
            });
            merged.extend(shared.map(|test| (key.clone(), test)));
        }
        Self(merged.into_iter().collect())
    }

    fn tests_of(&self, wanted: &str) -> impl Iterator<Item = &Test> {
        self.0.iter().filter(move |(key, _)| key == wanted).map(|(_, test)| test)
    }
}

/// The entries of a map of labels.
pub(crate) fn pairs(labels: &Json) -> impl Iterator<Item = (&str, &str)> {
    labels.as_object().into_iter().flatten().map(|(key, value)| (key, text(value)))
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |values: &Set<Text>| values.join(",");
        let terms = self.0.iter().map(|(key, test)| match test {
            Test::In(values) if values.len() == 1 => format!("{key}={}", list(values)),
            Test::In(values) => format!("{key} in ({})", list(values)),
            Test::NotIn(values) => format!("{key} notin ({})", list(values)),
            Test::Exists => key.to_string(),
            Test::Missing => format!("!{key}"),
            Test::Above(bound) => format!("{key}>{bound}"),
            Test::Below(bound) => format!("{key}<{bound}"),
        });
        f.write_str(&terms.collect::<Vec<_>>().join(","))
    }
}

/// A term of a selector that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error(
    "{term:?} is not a label selector requirement; write key=value, key!=value, key in (a,b), key notin (a,b), key or !key"
)]
pub struct SelectorError {
    term: String,
}

impl FromStr for Selector {
    type Err = SelectorError;

    fn from_str(source: &str) -> Result<Self, Self::Err> {
        let mut in_list = false;
        let terms = source.split(|c| {
            in_list = (in_list || c == '(') && c != ')';
            c == ',' && !in_list
        });
        let read = |term| {
            let test = read_term(str::trim(term)).filter(|test| Self::of([test.clone()]).is_valid());
            test.ok_or_else(|| SelectorError { term: term.to_owned() })
        };
        terms.map(read).collect::<Result<Vec<_>, _>>().map(Self::of)
    }
}

fn read_term(term: &str) -> Option<(&str, Test)> {
    if let Some(key) = term.strip_prefix('!') {
        return Some((key.trim(), Test::Missing));
    }
    let end_of_key = term.find(|c: char| c.is_whitespace() || "=!<>(".contains(c)).unwrap_or(term.len());
    let (key, rest) = term.split_at(end_of_key);
    let after = |operator| rest.trim_start().strip_prefix(operator).map(str::trim);
    let list = |list: &str| {
        let inner = list.strip_prefix('(')?.strip_suffix(')')?;
        Some(inner.split(',').map(|value| value.trim().into()).collect())
    };
    let test = if rest.is_empty() {
        Test::Exists
    } else if let Some(value) = after("==").or_else(|| after("=")) {
        Test::equals(value)
    } else if let Some(value) = after("!=") {
        Test::NotIn(Set::from_iter([value.into()]))
    } else if let Some(bound) = after(">") {
        Test::Above(bound.parse::<u32>().ok()?.into())
    } else if let Some(bound) = after("<") {
        Test::Below(bound.parse::<u32>().ok()?.into())
    } else if let Some(values) = after("notin") {
        Test::NotIn(list(values)?)
    } else {
        Test::In(list(after("in")?)?)
    };
    Some((key, test))
}

fn is_value(value: &str) -> bool {
    const PUNCTUATION: [char; 3] = ['-', '_', '.'];
    value.len() <= 63
        && value.chars().all(|c| c.is_ascii_alphanumeric() || PUNCTUATION.contains(&c))
        && value.trim_matches(PUNCTUATION) == value
}

fn is_key(key: &str) -> bool {
    let is_domain_part =
        |part: &str| !part.is_empty() && is_value(part) && !part.contains(|c: char| c == '_' || c.is_uppercase());
    let is_name = |name: &str| !name.is_empty() && is_value(name);
    match key.split_once('/') {
        Some((domain, name)) => is_name(name) && domain.split('.').all(is_domain_part),
        None => is_name(key),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::json::json;

    fn selector(source: &str) -> Selector {
        source.parse().unwrap()
    }

    #[test]
    fn kubectls_forms_match_as_they_do_on_the_server() {
        let labels = json!({"app": "web", "example.com/tier": "3", "blank": ""});
        for (source, expected) in [
            ("app=web", true),
            ("app == web , blank=", true),
            ("app!=web", false),
            ("other!=web", true),
            ("app in (db, web),!other", true),
            ("app notin(db,web)", false),
            ("example.com/tier", true),
            ("example.com/tier>2,example.com/tier<4", true),
            ("app>2", false),
        ] {
            assert_eq!(selector(source).matches(&labels), expected, "{source}");
        }
    }

    #[test]
    fn a_bad_term_is_refused() {
        for source in ["", "app=web,", "=web", "app in web", "app in (a", "app=a b", "app web", "a/b/c", "app>x"] {
            assert!(source.parse::<Selector>().is_err(), "{source}");
        }
    }

    #[test]
    fn a_merge_stays_narrow() {
        assert_eq!(selector("app=a,team=x").merge(&selector("app=b,team=x,z=1")).to_string(), "app in (a,b),team=x");
        assert!(selector("app=a").merge(&selector("name=b")).is_empty());
        let many = (0..200).map(|n| selector(&format!("app=a{n}"))).reduce(|all, one| all.merge(&one)).unwrap();
        assert_eq!(many.to_string(), "app");
    }

    const TERM: &str = "![ab]|[ab](=[123]|!=[123]| in \\([12],[23]\\)| notin \\([12],3\\)|>1|<3|)";

    fn any_selector() -> impl Strategy<Value = Selector> {
        prop::collection::vec(TERM, 1..4).prop_map(|terms| selector(&terms.join(",")))
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn a_merge_loses_no_match(
            a in any_selector(),
            b in any_selector(),
            labels in prop::collection::btree_map("[ab]", "[123]", 0..3),
        ) {
            let merged = a.merge(&b);
            let labels = json!(labels);
            prop_assert!(merged.covers(&a) && merged.covers(&b));
            prop_assert!(merged.matches(&labels) || !(a.matches(&labels) || b.matches(&labels)));
            prop_assert!(!a.covers(&b) || !b.matches(&labels) || a.matches(&labels));
        }

        #[test]
        fn what_is_read_prints_back_the_same(source in "[ab1=!<>(),é in]{0,12}") {
            if let Ok(read) = source.parse::<Selector>() {
                prop_assert_eq!(selector(&read.to_string()), read);
            }
        }
    }
}
