//! Whether an object that someone else writes has all that its manifest sets.
//!
//! No dry run is sent and no schema is read, so permission to read the object is enough.

mod lists;
#[cfg(test)]
mod tests;
mod values;

pub use self::values::{Position, QUANTITIES, is_stored_as};
use crate::json::{Json, as_text};
use crate::model::annotations::OUR_PREFIX;
use crate::model::object::Object;
use crate::model::resource::{PODS, Resource};
use crate::model::views::workload::DeploymentConfig;

/// Helm and Argo CD overwrite these labels with their own values.
const OVERWRITTEN_LABELS: [&str; 2] = ["app.kubernetes.io/managed-by", "app.kubernetes.io/instance"];
/// These annotations are for the tool that reads the manifest, and need not be in the cluster.
const CLIENT_ANNOTATION_PREFIXES: [&str; 2] = [OUR_PREFIX, "pulumi.com/"];

/// Whether a field that is set must have the manifest's value.
#[derive(Clone, Copy, PartialEq)]
pub enum ValueCheck {
    MustAgree,
    /// The object is known to come from this manifest, so another value is admission's.
    MayDiffer,
}

/// Says which of the manifest's fields the live object does not have yet, if there is one.
pub fn awaited_field(resource: &Resource, manifest: &Object, live: &Object, values: ValueCheck) -> Option<String> {
    let comparison = Comparison { resource, manifest, live, values };
    let Difference { path, asked, found } = comparison.compare(manifest.json(), live.json(), Position::TOP)?;
    let path: String = path.into_iter().rev().collect();
    let path = path.trim_start_matches('.');
    // Other text, such as a variable or an argument, can be private.
    let is_shown = asked.is_number() || asked.is_boolean() || path.ends_with(".image") && !resource.is("", "Secret");
    let difference = match found {
        Json::Null => format!("it has no {path}, which the manifest sets"),
        _ if is_shown => format!("{path} is {}, and the manifest asks for {}", as_text(found), as_text(asked)),
        _ => format!("{path} is not as in the manifest"),
    };
    Some(format!("{difference}; --any-revision would accept that"))
}

struct Difference<'a> {
    /// The steps to the field, the last one first.
    path: Vec<String>,
    asked: &'a Json,
    found: &'a Json,
}

impl<'a> Difference<'a> {
    fn new(asked: &'a Json, found: &'a Json) -> Self {
        Self { path: Vec::new(), asked, found }
    }

    fn with_parent(mut self, step: String) -> Self {
        self.path.push(step);
        self
    }
}

struct Comparison<'a> {
    resource: &'a Resource,
    manifest: &'a Object,
    live: &'a Object,
    values: ValueCheck,
}

impl<'a> Comparison<'a> {
    /// The first difference, or `None` if `found` has all of `asked`.
    fn compare(&self, asked: &'a Json, found: &'a Json, position: Position<'_>) -> Option<Difference<'a>> {
        match asked {
            Json::Null => None,
            Json::Object(fields) => fields.iter().find_map(|(name, value)| {
                let position = position.field(name);
                if self.is_left_to_others(position) || found[name].is_null() && self.may_be_dropped(position) {
                    return None;
                }
                // An empty value is not stored, so its absence shows nothing while the variable has a source.
                if name == "value" && *value == "" && found["valueFrom"].is_object() {
                    return Some(Difference::new(value, &found["valueFrom"]).with_parent(format!(".{name}")));
                }
                Some(self.compare(value, &found[name], position)?.with_parent(format!(".{name}")))
            }),
            Json::Array(_) => self.compare_lists(asked, found, position),
            _ if values::agree(asked, found, position, self.resource) => None,
            _ if self.values == ValueCheck::MayDiffer && !found.is_null() => None,
            _ => Some(Difference::new(asked, found)),
        }
    }

    /// Whether the server, admission or a controller may give the field another value.
    fn is_left_to_others(&self, position: Position<'_>) -> bool {
        let Position { depth, name, parent, .. } = position;
        match (depth, parent, name) {
            (1, _, "apiVersion" | "kind" | "status") => true,
            // Another version of the kind can have other fields.
            (1, _, _) if name != "metadata" && self.is_in_another_version() => true,
            (1, _, "rules") => self.manifest.json()["aggregationRule"].is_object(),
            (2, "metadata", _) => !["labels", "annotations"].contains(&name),
            (2, "spec", "replicas") => self.live.authorship().replicas_are_scaled,
            (3, "labels", _) => OVERWRITTEN_LABELS.contains(&name),
            (3, "annotations", _) => CLIENT_ANNOTATION_PREFIXES.iter().any(|prefix| name.starts_with(prefix)),
            (_, _, "image") => self.has_image_triggers(),
            // Admission rewrites these in a pod, which cannot be updated to have them.
            (2, "spec", _) if *self.resource == PODS => !["containers", "initContainers"].contains(&name),
            _ => false,
        }
    }

    /// The server drops these fields where they do not apply, or where a feature gate is off.
    fn may_be_dropped(&self, position: Position<'_>) -> bool {
        matches!(
            (&*self.resource.kind, position.parent, position.name),
            ("Service", "spec", "sessionAffinityConfig" | "internalTrafficPolicy")
                | ("StatefulSet", "rollingUpdate", "maxUnavailable")
                | ("ServiceAccount", "secrets", "namespace")
        )
    }

    fn is_in_another_version(&self) -> bool {
        self.manifest.json()["apiVersion"].as_str().is_some_and(|version| version != self.resource.api_version())
    }

    /// OpenShift's triggers replace whatever image the manifest has.
    fn has_image_triggers(&self) -> bool {
        DeploymentConfig(self.live).has_trigger("ImageChange")
            || self.live.annotations()["image.openshift.io/triggers"].is_string()
    }
}
