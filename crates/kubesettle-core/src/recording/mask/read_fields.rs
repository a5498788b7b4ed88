//! Which texts of an object a replay reads. Of the other texts it needs to know only whether they are equal.
//!
//! The answer goes by a field's name and not by its path, so that a field and its copy elsewhere stay equal.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};

use crate::Criteria;
use crate::json::Json;
use crate::model::annotations::OUR_PREFIX;
use crate::model::annotations::TEMPLATE_GENERATION;
use crate::model::labels::Selector;
use crate::model::resource::Resource;
use crate::model::trim::is_kept_annotation;
use crate::model::views::quantity::amount;
use crate::rules::rulebook::{FLUX_SOURCES, WrittenRule};
use crate::rules::{QUANTITIES, Words, is_explanation, may_signal};
use crate::task::gitops::DeployerKind;

/// A field whose name ends in one of these words refers to an object or chooses among a few settings.
const IDENTIFIER_SUFFIXES: &str = "name names namespace kind group version uid type policy strategy mode image \
    protocol port plural scope operator revision generation digest replicas phase state status reason";
/// The other fields that rules read, and the annotations that they read only from a target.
const OTHER_FIELDS: [&str; 10] = [
    "caBundle",
    "clusterIP",
    "helmChart",
    "installedCSV",
    "jsonPath",
    "whenDeleted",
    "whenScaled",
    "kubernetes.io/ingress.class",
    "volume.beta.kubernetes.io/storage-class",
    TEMPLATE_GENERATION,
];
/// What a wait for a commit reads of the objects of Argo CD and Flux, in the form of a program that names those fields.
const GITOPS_FIELDS: &str = ".repoURL .url .branch .tag .semver .commit .chart .revisions .drySHA .hydratedSHA \
    .project .server .schedule .duration .hookType .hookPhase .id .'org.opencontainers.image.revision' \
    .lastHandledReconcileAt .interval";
/// Objects are selected by what is in these fields.
const SELECTOR_FIELDS: [&str; 5] = ["labels", "matchLabels", "matchExpressions", "selector", "nodeSelector"];
/// What a status has under a name with one of these words is a copy of what the user wrote.
const WORDS_OF_SPEC_COPIES: &str = "spec template values parameters source sources";
/// The keys of these maps are the user's own, so a key such as `db-name` says nothing.
const USER_KEYED_MAPS: [&str; 2] = ["annotations", "values"];
const MAX_IDENTIFIER_LENGTH: usize = 512;

/// Where a text is in an object.
#[derive(Clone, Copy, PartialEq)]
pub enum Area {
    /// The fields at the top of the object.
    Top,
    Metadata,
    /// What the user has written, and any copy of it.
    UserInput,
    /// A map or a tree in the input whose keys are the user's own.
    UserKeyed,
    Quantities,
    /// Labels, or a selector of them.
    Selector,
    /// The `httpGet` of a probe.
    HttpGet,
    /// The variables of a container, or the headers of a probe.
    Variables,
    /// The status of a custom resource.
    Status,
    /// A part of the object that is kept whole.
    Kept,
}

/// The fields that a replay reads, for each kind.
pub struct ReadFields {
    criteria: Criteria,
    pub keeps_gitops_fields: bool,
    kinds: HashMap<Resource, KindFields>,
}

pub struct KindFields {
    resource: Resource,
    /// The rules and conditions that are tested on this kind.
    programs: BTreeSet<String>,
    /// A field stays hidden once it has been, or a replay would see it change when a later step names it.
    names: HashMap<String, NameFacts>,
}

/// What follows from the name of a field.
#[derive(Clone, Copy)]
struct NameFacts {
    is_in_a_program: bool,
    is_an_identifier: bool,
    is_an_explanation: bool,
}

impl ReadFields {
    pub fn new(criteria: Criteria) -> Self {
        Self { criteria, keeps_gitops_fields: false, kinds: HashMap::new() }
    }

    pub fn of(&mut self, resource: &Resource) -> &mut KindFields {
        self.kinds.entry(resource.clone()).or_insert_with(|| {
            let rules = WrittenRule::all_for(resource, &self.criteria);
            let mut programs: BTreeSet<_> =
                rules.iter().flat_map(|rule| rule.source().body.texts()).map(str::to_owned).collect();
            let is_gitops = DeployerKind::of_member(resource).is_some()
                || resource.is("argoproj.io", "AppProject")
                || resource.group == FLUX_SOURCES;
            if self.keeps_gitops_fields && is_gitops {
                programs.insert(GITOPS_FIELDS.to_owned());
            }
            KindFields { resource: resource.clone(), programs, names: HashMap::new() }
        })
    }
}

impl KindFields {
    /// Keeps the fields that this condition names.
    pub fn add_condition(&mut self, source: &str) {
        self.programs.insert(source.replace('\\', ""));
    }

    /// The area of the field with this name, which is in the `outer` one.
    pub fn area_of(&self, name: &str, value: &Json, outer: Area) -> Area {
        match (outer, name) {
            (Area::Kept, _) => Area::Kept,
            (Area::Top, "metadata") => Area::Metadata,
            (Area::Top, "status") if self.resource.is_built_in() => Area::Kept,
            (Area::Top, "status") => Area::Status,
            (Area::Metadata, "annotations") => Area::UserKeyed,
            (Area::Metadata, _) => Area::Kept,
            (_, "env" | "httpHeaders") if !value.is_string() => Area::Variables,
            (Area::UserKeyed, _) => Area::UserKeyed,
            (Area::Variables, _) if !value.is_object() => Area::Variables,
            (Area::Status, "conditions") => Area::Kept,
            _ if outer == Area::Selector || SELECTOR_FIELDS.contains(&name) => Area::Selector,
            _ if USER_KEYED_MAPS.contains(&name) && value.is_object() => Area::UserKeyed,
            (Area::Status, _) if Words::of(name).has_any(WORDS_OF_SPEC_COPIES) && !value.is_string() => Area::UserInput,
            (Area::Status, _) => Area::Status,
            (Area::Quantities, _) => Area::Quantities,
            _ if QUANTITIES.contains(&name) => Area::Quantities,
            (_, "httpGet") => Area::HttpGet,
            _ => Area::UserInput,
        }
    }

    /// Whether a replay reads this text, which is in the field with this name or in its list.
    pub fn is_read(&mut self, name: &str, text: &str, area: Area) -> bool {
        let facts = self.facts_of(name);
        let is_an_identifier =
            facts.is_an_identifier && text.len() <= MAX_IDENTIFIER_LENGTH && !text.contains(['\n', '{']);
        let is_read_by_area = match area {
            Area::Kept => true,
            // A condition on a value gets the same placeholder, so the value is never needed.
            Area::Variables => return name == "name",
            Area::UserKeyed => name.starts_with(OUR_PREFIX) || is_kept_annotation(name),
            Area::Selector => is_a_label_or_selector(text),
            Area::Quantities => is_an_identifier || amount(&text.into()).is_some(),
            Area::HttpGet => is_an_identifier || name == "path",
            Area::Status => is_an_identifier || facts.is_an_explanation || may_signal(&self.resource.kind, name, text),
            Area::Top | Area::Metadata | Area::UserInput => is_an_identifier,
        };
        is_read_by_area
            || facts.is_in_a_program
            || OTHER_FIELDS.contains(&name)
            || is_a_time(text)
            || ["true", "false"].contains(&text)
    }

    fn facts_of(&mut self, name: &str) -> NameFacts {
        if let Some(facts) = self.names.get(name) {
            return *facts;
        }
        let facts = NameFacts {
            is_in_a_program: self.programs.iter().any(|program| names_field(program, name)),
            is_an_identifier: Words::of(name).ends_in(IDENTIFIER_SUFFIXES),
            is_an_explanation: is_explanation(name),
        };
        self.names.insert(name.to_owned(), facts);
        facts
    }
}

/// The Scale subresource has its selector as one text.
fn is_a_label_or_selector(text: &str) -> bool {
    let is_a_label = text.chars().all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character));
    is_a_label || Selector::from_query(text).is_ok()
}

/// A manifest and the live object can spell one time or duration in two ways.
fn is_a_time(text: &str) -> bool {
    text.starts_with(|character: char| character.is_ascii_digit())
        && (text.parse::<Timestamp>().is_ok() || text.parse::<SignedDuration>().is_ok())
}

/// Whether CEL, Lua or a JSONPath has the name after a dot or in quotes.
fn names_field(program: &str, field: &str) -> bool {
    !field.is_empty()
        && program.match_indices(field).any(|(start, _)| {
            let before = &program[..start];
            let after = &program[start + field.len()..];
            before.ends_with(['.', '?', '\'', '"', '{', '=']) && !after.starts_with(char::is_alphanumeric)
        })
}
