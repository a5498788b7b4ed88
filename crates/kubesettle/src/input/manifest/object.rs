//! Finds the Kubernetes objects in parsed documents, and checks what needs no schema.

use std::time::Duration;

use kubesettle_core::internal::json::{Json, Text, items};
use kubesettle_core::internal::model::Resource;
use kubesettle_core::internal::spec::{Hook, OrderingAnnotations, WaitAnnotations};

use super::helm::Templates;
use super::{annotations, hooks, template};
use crate::input::targets::is_path_segment;
use crate::util::base64::decode_base64;
use crate::yaml::{Budget, Content, LineError, Node};
use crate::{InputError, Location, ObjectRef};

/// One object of the input.
#[derive(Clone)]
pub struct Manifest {
    pub location: Location,
    pub group: String,
    pub version: String,
    pub kind: String,
    pub namespace: Option<String>,
    /// Its `name`, or its `generateName` if it is nameless.
    pub name: String,
    pub is_nameless: bool,
    pub wait_annotations: WaitAnnotations,
    pub ordering_annotations: OrderingAnnotations,
    /// Its own time limit, from an annotation.
    pub limit: Option<Duration>,
    /// Whether it is from a chart's `crds` folder.
    pub is_from_crds_folder: bool,
    pub body: Json,
    /// The line of each value in the body, the outer ones first.
    lines: Vec<usize>,
}

impl Manifest {
    pub fn is(&self, resource: &Resource) -> bool {
        resource.is(&self.group, &self.kind) && resource.version == self.version
    }

    pub fn is_core(&self, kind: &str) -> bool {
        self.group.is_empty() && self.kind == kind
    }

    pub fn is_configuration(&self) -> bool {
        self.is_core("ConfigMap") || self.is_core("Secret")
    }

    /// The location of a value, which must be a reference into `body` and not a copy.
    pub fn location_of(&self, part: &Json) -> Location {
        let mut pending = vec![&self.body];
        let mut values = std::iter::from_fn(|| {
            let value = pending.pop()?;
            pending.extend(items(value).iter().rev());
            pending.extend(value.as_object().into_iter().flat_map(|fields| fields.values().rev()));
            Some(value)
        });
        let line = values.position(|value| std::ptr::eq(value, part)).and_then(|index| self.lines.get(index));
        Location::new(&self.location.file, line.copied().unwrap_or(self.location.line))
    }

    /// Its body, with this namespace or with none.
    pub fn body_in(&self, namespace: Option<&str>) -> Json {
        let mut body = self.body.clone();
        if let Some(metadata) = body["metadata"].as_object_mut() {
            metadata.remove("namespace");
            metadata.extend(namespace.map(|namespace| ("namespace".to_owned(), namespace.into())));
        }
        body
    }

    /// The resources that it will make the server serve, if it is a CustomResourceDefinition.
    pub fn defines(&self) -> Vec<Resource> {
        let is_definition = self.group == "apiextensions.k8s.io" && self.kind == "CustomResourceDefinition";
        if is_definition { Resource::defined_by(&self.body) } else { Vec::new() }
    }

    /// The error for a second manifest of an object that does not agree with the first.
    pub fn differs_from(&self, first: &Location, object: &ObjectRef) -> InputError {
        InputError::at(self.location.clone(), format!("{object} is also at {first}, and the two differ"))
    }

    /// A guess at its resource, for when there is no server to ask.
    pub fn guess_resource(&self) -> Resource {
        Resource::guess(&self.group, &self.version, &self.kind, self.namespace.is_some())
    }
}

/// The objects of one file, or of a share of it.
#[derive(Default)]
pub struct Found {
    pub manifests: Vec<Manifest>,
    /// The hooks that are no part of a deploy.
    pub hooks: Vec<Manifest>,
    pub invalid_hooks: Vec<(Hook, InputError)>,
    pub notes: Vec<String>,
    pub uses_secret_parameter: bool,
}

impl Found {
    /// `templates` gives the document another file than `name`, if it has one.
    pub fn add_document(
        &mut self,
        name: &str,
        templates: &Templates,
        mut document: Node,
        budget: &mut Budget,
    ) -> Result<(), InputError> {
        if document.is_null() {
            return Ok(());
        }
        let Location { file, line, .. } = templates.locate(name, document.line);
        if line < document.line {
            document.subtract_lines(document.line - line);
        }
        collect_objects(&file, document, self, budget).map_err(|error| error.in_file(&file))
    }
}

/// Adds the object to `found`, or if it is a list, each object in it.
fn collect_objects(file: &str, mut node: Node, found: &mut Found, budget: &mut Budget) -> Result<(), LineError> {
    if !matches!(node.content, Content::Map(_)) {
        let message = format!("expected an object with apiVersion, kind and metadata, but this is {}", node.describe());
        return Err(LineError::new(node.line, message));
    }
    if let Some(notice) = node.field("Pulled").filter(|notice| notice.text().is_some()) {
        let message = "\"Pulled:\" and \"Digest:\" are notices that Helm prints for a chart in a registry, and not a manifest; use --chart, or remove them with `grep -v -e '^Pulled: ' -e '^Digest: '`";
        return Err(LineError::new(notice.line, message));
    }
    let item_kind = required(&node, "kind")?.1.strip_suffix("List").map(str::to_owned);
    let is_list = item_kind.is_some() || is_list_of_another_name(&node);
    let items = match &mut node.content {
        Content::Map(fields) if is_list => fields.remove("items"),
        _ => None,
    };
    match items {
        // kubectl takes it for empty, which loses the objects under a misspelt key.
        None if item_kind.as_deref() == Some("")
            && node.field("metadata").and_then(|metadata| metadata.field("name")).is_none() =>
        {
            return Err(LineError::new(node.line, "this List has no items"));
        }
        None => {
            budget.count_object(node.line)?;
            match hooks::why_skipped(&node) {
                Some((hook, note)) => {
                    found.notes.push(format!("{}: {note}", Location::new(file, node.line)));
                    match read(file, node) {
                        Ok(manifest) => found.hooks.push(manifest),
                        Err(error) => found.invalid_hooks.push((hook, error.in_file(file))),
                    }
                }
                None => found.manifests.push(read(file, node)?),
            }
        }
        Some(Node { content: Content::List(items), .. }) => {
            for mut item in items {
                if let Some(kind) = &item_kind {
                    inherit_type(&mut item, &node, kind, budget)?;
                }
                collect_objects(file, item, found, budget)?;
            }
        }
        Some(items) if items.is_null() => {}
        Some(items) => return Err(wrong_type("items", "a list", &items)),
    }
    Ok(())
}

/// In a typed list, such as the server's own PodList, the items need not repeat their type.
fn inherit_type(item: &mut Node, list: &Node, kind: &str, budget: &mut Budget) -> Result<(), LineError> {
    let Content::Map(fields) = &mut item.content else { return Ok(()) };
    let Some(api_version) = list.field("apiVersion") else { return Ok(()) };
    if fields.contains_key("kind") {
        return Ok(());
    }
    let kind = Node { line: item.line, content: Content::Scalar(kind.into()) };
    budget.count_copy(&kind, 0, item.line)?;
    budget.count_copy(api_version, 0, item.line)?;
    fields.entry("apiVersion".into()).or_insert_with(|| api_version.clone());
    fields.insert("kind".into(), kind);
    Ok(())
}

/// A CRD's listKind need not end in `List`. Such a list differs from an object with `items` in having no name.
fn is_list_of_another_name(node: &Node) -> bool {
    let has = |field| node.field("metadata").and_then(|metadata| metadata.field(field)).is_some();
    let has_items = node.field("items").is_some_and(|items| matches!(items.content, Content::List(_)));
    has_items && !has("name") && !has("generateName")
}

fn read(file: &str, node: Node) -> Result<Manifest, LineError> {
    template::check_identity(&node)?;
    let (line, api_version) = required(&node, "apiVersion")?;
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    if !is_path_segment(version) || api_version.contains('/') && !is_path_segment(group) {
        return Err(LineError::new(
            line,
            "apiVersion must be a version, such as v1, or a group and one, such as apps/v1",
        ));
    }
    let kind = required(&node, "kind")?.1;
    let metadata =
        node.field("metadata").ok_or_else(|| LineError::new(node.line, format!("this {kind} has no metadata")))?;
    if !matches!(metadata.content, Content::Map(_)) {
        return Err(wrong_type("metadata", "a map", metadata));
    }
    let (name, is_nameless) = match name_in(metadata, "name")? {
        Some(name) => (Some(name), false),
        None => (name_in(metadata, "generateName")?, true),
    };
    let name = name.ok_or_else(|| LineError::new(metadata.line, format!("this {kind} has no metadata.name")))?;
    let namespace = name_in(metadata, "namespace")?;

    check_texts(metadata, "labels")?;
    check_texts(metadata, "annotations")?;
    let (wait_annotations, ordering_annotations, limit) = annotations::read(metadata, kind)?;
    match (group, kind) {
        ("", "Secret") => {
            check_texts(&node, "stringData")?;
            check_base64(&node, "data")?;
        }
        ("", "ConfigMap") => {
            check_texts(&node, "data")?;
            check_base64(&node, "binaryData")?;
        }
        _ => {}
    }

    let mut lines = Vec::new();
    node.list_lines(&mut lines);
    let manifest = Manifest {
        location: Location::new(file, node.line),
        group: group.to_owned(),
        version: version.to_owned(),
        kind: kind.to_owned(),
        namespace,
        name,
        is_nameless,
        wait_annotations,
        ordering_annotations,
        limit,
        is_from_crds_folder: false,
        body: node.into_json(),
        lines,
    };
    template::check_fields(&manifest)?;
    Ok(manifest)
}

fn wrong_type(what: &str, expected: &str, found: &Node) -> LineError {
    let can_be_quoted = expected == "text" && matches!(found.content, Content::Scalar(_));
    let advice = if can_be_quoted { "; put it in quotes" } else { "" };
    LineError::new(found.line, format!("{what} must be {expected}, but it is {}{advice}", found.describe()))
}

/// The line and text of a field, unless it is missing or empty.
fn optional<'a>(parent: &'a Node, name: &str) -> Result<Option<(usize, &'a str)>, LineError> {
    let Some(field) = parent.field(name) else { return Ok(None) };
    let text = field.text().ok_or_else(|| wrong_type(name, "text", field))?;
    Ok(if text.is_empty() { None } else { Some((field.line, text)) })
}

fn required<'a>(object: &'a Node, name: &str) -> Result<(usize, &'a str), LineError> {
    optional(object, name)?.ok_or_else(|| LineError::new(object.line, format!("this object has no {name}")))
}

fn name_in(metadata: &Node, field: &str) -> Result<Option<String>, LineError> {
    match optional(metadata, field)? {
        Some((line, name)) if !is_path_segment(name) => {
            Err(LineError::new(line, format!("{name:?} cannot be a {field}")))
        }
        name => Ok(name.map(|(_, name)| name.to_owned())),
    }
}

/// The entries of a map that may only hold text. `version: 1.10` and `enabled: yes` are the usual mistakes.
fn check_texts<'a>(parent: &'a Node, field: &str) -> Result<Vec<(&'a Text, &'a Node)>, LineError> {
    let Some(map) = parent.field(field) else { return Ok(Vec::new()) };
    let Content::Map(entries) = &map.content else { return Err(wrong_type(field, "a map", map)) };
    match entries.iter().find(|(_, value)| value.text().is_none() && !value.is_null()) {
        Some((key, value)) => Err(wrong_type(&format!("{key:?} in {field}"), "text", value)),
        None => Ok(entries.iter().collect()),
    }
}

fn check_base64(parent: &Node, field: &str) -> Result<(), LineError> {
    let is_invalid = |value: &Node| decode_base64(value.text().unwrap_or_default()).is_none();
    match check_texts(parent, field)?.into_iter().find(|(_, value)| is_invalid(value)) {
        Some((key, value)) => Err(LineError::new(value.line, format!("{key:?} in {field} is not base64"))),
        None => Ok(()),
    }
}
