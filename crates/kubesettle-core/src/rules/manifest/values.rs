//! Whether a value of the manifest and a live one mean the same, given how the server stores values.

use jiff::{SignedDuration, Timestamp};

use crate::json::{Json, text};
use crate::model::resource::{PODS, Resource};
use crate::model::views::BLANK_CA;
use crate::model::views::pod::is_same_image;
use crate::model::views::quantity::amount;

/// The fields that hold a quantity, or only quantities at any depth.
pub const QUANTITIES: [&str; 10] =
    ["resources", "limits", "requests", "hard", "capacity", "overhead", "target", "sizeLimit", "divisor", "tolerance"];
/// The maps whose keys are the user's own.
const FREE_MAPS: [&str; 7] = ["labels", "annotations", "data", "binaryData", "matchLabels", "nodeSelector", "selector"];

/// Kubernetes' own fields in which `false` or 0 is not stored. In the others it differs from being unset.
const OMITTED_WHEN_ZERO: [&str; 24] = [
    "deprecated",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "globalDefault",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "initialDelaySeconds",
    "insecureSkipTLSVerify",
    "minReadySeconds",
    "nullable",
    "partition",
    "paused",
    "preserveUnknownFields",
    "priority",
    "publishNotReadyAddresses",
    "readOnly",
    "stdin",
    "stdinOnce",
    "tty",
    "uniqueItems",
    "unschedulable",
    "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string",
];
/// The fields in which 0 or an empty text asks the server or a controller for a value. So does any `…Policy`.
const FILLED_IN_WHEN_ZERO: [&str; 23] = [
    "apiGroup",
    "apiVersion",
    "clusterIP",
    "failureThreshold",
    "healthCheckNodePort",
    "host",
    "hostPort",
    "image",
    "listKind",
    "nodeName",
    "nodePort",
    "path",
    "periodSeconds",
    "protocol",
    "schedulerName",
    "scheme",
    "sessionAffinity",
    "successThreshold",
    "targetPort",
    "terminationMessagePath",
    "timeoutSeconds",
    "type",
    "volumeName",
];

/// Where a value is in an object. The items of a list have the position of the list.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub depth: usize,
    pub name: &'a str,
    pub parent: &'a str,
    is_quantity: bool,
}

impl<'a> Position<'a> {
    pub const TOP: Self = Self { depth: 0, name: "", parent: "", is_quantity: false };

    pub fn field(self, name: &'a str) -> Self {
        let is_quantity = (self.is_quantity || QUANTITIES.contains(&name)) && !FREE_MAPS.contains(&self.name);
        Self { depth: self.depth + 1, name, parent: self.name, is_quantity }
    }

    pub fn is_in_a_free_map(self) -> bool {
        FREE_MAPS.contains(&self.parent)
    }
}

/// Whether the server stores `asked` as `found`. Unlike [`agree`], it allows for nothing that a controller or a webhook does.
pub fn is_stored_as(asked: &Json, found: &Json, position: Position<'_>, resource: &Resource) -> bool {
    if asked == found || asked.is_number() && asked.as_f64() == found.as_f64() {
        return true;
    }
    if !resource.is_built_in() {
        return false;
    }
    let is_secret_value = resource.is("", "Secret") && position.parent == "data";
    if is_secret_value || position.parent == "binaryData" || position.name == "caBundle" && found.is_string() {
        return is_same_base64(asked, found);
    }
    if position.is_in_a_free_map() {
        return asked.is_null() && *found == "";
    }
    let keeps_its_address = ["clusterIP", "nodePort"].contains(&position.name) && is_zero(asked);
    keeps_its_address
        || found.is_null() && is_omitted(asked, position, resource)
        || position.is_quantity && is_same_quantity(asked, found)
}

/// Base64 means the same with line breaks and without.
fn is_same_base64(asked: &Json, found: &Json) -> bool {
    found.as_str().is_some_and(|found| text(asked).split_whitespace().collect::<String>() == found)
}

/// Whether the two values mean the same. `asked` is text, a number or a boolean.
pub fn agree(asked: &Json, found: &Json, position: Position<'_>, resource: &Resource) -> bool {
    if asked == found || asked.is_number() && asked.as_f64() == found.as_f64() {
        return true;
    }
    if position.parent == "binaryData" || position.name == "caBundle" && !is_placeholder(asked, position, resource) {
        return is_same_base64(asked, found);
    }
    if position.is_in_a_free_map() {
        // An empty value in a Secret is a placeholder for a controller to fill.
        return resource.is("", "Secret") && position.parent == "data" && *asked == "" && found.is_string();
    }
    if is_placeholder(asked, position, resource) || found.is_null() && is_omitted(asked, position, resource) {
        return true;
    }
    // In a custom resource, 1.10 under `target` can be a version.
    let is_quantity =
        position.is_quantity && (resource.is_built_in() || ["limits", "requests"].contains(&position.parent));
    if is_quantity && is_same_quantity(asked, found) {
        return true;
    }
    let Some((asked, found)) = asked.as_str().zip(found.as_str()) else { return false };
    match position.name {
        // Admission often sends a pod to a mirror, but seldom touches a template.
        "image" if *resource == PODS => is_same_image(asked.trim(), found),
        "image" => is_same_reference(asked.trim(), found),
        "value" | "args" | "command" => false,
        // An operator that writes the object back spells these as Go does.
        _ => is_same_as::<SignedDuration>(asked, found) || is_same_as::<Timestamp>(asked, found),
    }
}

fn is_zero(value: &Json) -> bool {
    *value == "" || *value == false || value.as_f64() == Some(0.0)
}

fn is_placeholder(asked: &Json, position: Position<'_>, resource: &Resource) -> bool {
    if position.name == "caBundle" {
        return *asked == "" || *asked == BLANK_CA;
    }
    let has_defaults = resource.is_built_in() || resource.group.ends_with(".openshift.io");
    has_defaults
        && is_zero(asked)
        && (FILLED_IN_WHEN_ZERO.contains(&position.name) || position.name.ends_with("Policy"))
}

fn is_omitted(asked: &Json, position: Position<'_>, resource: &Resource) -> bool {
    if resource.is_built_in() {
        return *asked == "" || is_zero(asked) && OMITTED_WHEN_ZERO.contains(&position.name);
    }
    // An operator or its webhook leaves out most such values when it writes the object back.
    is_zero(asked) && position.name != "replicas"
}

/// The server rounds a quantity up to a thousandth.
fn is_same_quantity(asked: &Json, found: &Json) -> bool {
    let read = |value: &Json| value.as_f64().or_else(|| amount(value));
    let Some((asked, found)) = read(asked).zip(read(found)) else { return false };
    let thousandths = |amount: f64| (amount * 1e3 - 1e-6).ceil();
    thousandths(asked) == thousandths(found) || (asked - found).abs() <= found.abs() * 1e-15
}

fn is_same_as<Value: std::str::FromStr + PartialEq>(asked: &str, found: &str) -> bool {
    asked.parse::<Value>().is_ok_and(|asked| found.parse::<Value>().is_ok_and(|found| asked == found))
}

/// Whether two images are the same but for the defaults, and for a digest that admission has added to a tag.
fn is_same_reference(asked: &str, live: &str) -> bool {
    fn short(image: &str) -> &str {
        let image = image.strip_prefix("docker.io/").unwrap_or(image);
        let image = image.strip_prefix("library/").unwrap_or(image);
        image.strip_suffix(":latest").unwrap_or(image)
    }
    let live = match live.split_once('@') {
        Some((without_digest, _)) if !asked.contains('@') => without_digest,
        _ => live,
    };
    asked.is_empty() || short(asked) == short(live)
}
