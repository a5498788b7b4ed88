//! An object's `managedFields`, in a form in which fields can be moved from one manager to another.

use crate::json::{Json, json, text};
use crate::model::field_path::FieldPath;
use crate::model::fieldset::FieldSet;
use crate::model::ownership::{KEPT_MANAGER, UNKNOWN_MANAGER, entries, is_for_main_resource};

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Apply,
    Update,
}

/// What one manager owns through one kind of write.
#[derive(Clone, PartialEq)]
pub struct Entry {
    /// The entry without its fields.
    header: Json,
    pub fields: FieldSet,
}

impl Entry {
    pub fn manager(&self) -> &str {
        text(&self.header["manager"])
    }

    pub fn operation(&self) -> Operation {
        if self.header["operation"] == "Apply" { Operation::Apply } else { Operation::Update }
    }

    /// The version in which its fields are named.
    pub fn api_version(&self) -> &str {
        text(&self.header["apiVersion"])
    }

    /// Whether it is about the object itself, and not a subresource.
    pub fn is_for_main_resource(&self) -> bool {
        is_for_main_resource(&self.header)
    }

    /// Whether its true manager is not known, so that its fields may be anyone's, or the server's defaults.
    pub fn has_unknown_author(&self) -> bool {
        [KEPT_MANAGER, UNKNOWN_MANAGER].contains(&self.manager())
    }

    pub fn is_scale_subresource(&self) -> bool {
        self.header["subresource"] == "scale"
    }

    pub fn is(&self, manager: &str, operation: Operation) -> bool {
        self.is_for_main_resource() && self.manager() == manager && self.operation() == operation
    }
}

/// All entries of an object.
#[derive(Clone, PartialEq)]
pub struct ManagedFields(pub Vec<Entry>);

impl ManagedFields {
    pub fn of(live: &Json) -> Self {
        let entry = |json: &Json| {
            let mut header = json.clone();
            let fields = FieldSet::parse(&header["fieldsV1"].take());
            Entry { header, fields }
        };
        Self(entries(live).iter().map(entry).collect())
    }

    /// The value for `metadata.managedFields`.
    pub fn to_json(&self) -> Json {
        let json = |entry: &Entry| {
            let mut json = entry.header.clone();
            json["fieldsV1"] = entry.fields.notation();
            json
        };
        self.0.iter().filter(|entry| !entry.fields.is_empty()).map(json).collect()
    }

    pub fn all_fields(&self) -> FieldSet {
        self.0.iter().flat_map(|entry| entry.fields.clone()).collect()
    }

    pub fn owners<'a>(&'a self, path: &'a FieldPath) -> impl Iterator<Item = &'a Entry> {
        self.0.iter().filter(|entry| entry.fields.contains(path))
    }

    /// Adds fields to a manager's entry, which is made if there is none.
    ///
    /// The server keeps one entry for a manager's applies, and one for each version that its updates have used.
    pub fn give(&mut self, fields: FieldSet, manager: &str, operation: Operation, api_version: &str) {
        if fields.is_empty() {
            return;
        }
        let is_theirs = |entry: &&mut Entry| {
            entry.is(manager, operation) && (operation == Operation::Apply || entry.api_version() == api_version)
        };
        if let Some(entry) = self.0.iter_mut().find(is_theirs) {
            entry.header["apiVersion"] = api_version.into();
            entry.fields.extend(fields);
            return;
        }
        // An entry's time is that of its last change to the object, and moving fields changes nothing.
        let time = self
            .0
            .iter()
            .filter(|entry| entry.is_for_main_resource())
            .filter_map(|entry| entry.header["time"].as_str())
            .max();
        let header = json!({
            "manager": manager,
            "operation": if operation == Operation::Apply { "Apply" } else { "Update" },
            "apiVersion": api_version,
            "time": time,
            "fieldsType": "FieldsV1",
        });
        self.0.push(Entry { header, fields });
    }
}
