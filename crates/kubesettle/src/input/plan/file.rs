//! The fields of a plan file. The published schema is made from these types, so their comments are for its readers.

use std::collections::BTreeMap;

use kubesettle_core::internal::json::Json;
use serde::Deserialize;
use serde::de::IgnoredAny;

pub const API_VERSION: &str = "kubesettle/v1";
pub const KIND: &str = "Plan";

/// Phases of steps, for `kubesettle run`.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "kubesettle plan"))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PlanFile {
    #[cfg_attr(test, schemars(with = "String", extend("const" = API_VERSION)))]
    #[serde(rename = "apiVersion")]
    _api_version: IgnoredAny,
    #[cfg_attr(test, schemars(with = "String", extend("const" = KIND)))]
    #[serde(rename = "kind")]
    _kind: IgnoredAny,
    /// Its state is kept under this name, so plans in one namespace need different ones.
    pub name: String,
    /// What `${{ params.NAME }}` stands for, in the steps and in their manifests.
    #[serde(default)]
    pub params: BTreeMap<String, Declaration>,
    /// How the phases run.
    #[serde(default)]
    pub strategy: Order,
    pub phases: Vec<Phase>,
    /// Steps that run one after the other when the plan fails or times out.
    #[cfg_attr(test, schemars(with = "Vec<Step>"))]
    #[serde(default, rename = "onFailure")]
    _on_failure: Vec<IgnoredAny>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Serial,
    Parallel,
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Parameter"))]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    /// Its type is the parameter's.
    #[cfg_attr(test, schemars(extend("type" = ["string", "number", "boolean"])))]
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Option<serde_json::Value>"))]
    pub default: Option<Json>,
    /// Whether it must be given. One with no default always must.
    pub required: Option<bool>,
    /// For one with no default. Otherwise it is a string.
    #[serde(rename = "type")]
    pub kind: Option<Type>,
    /// It comes from the environment or a file, and is never stored or shown.
    #[serde(default)]
    pub secret: bool,
    /// The environment variable that gives it, in place of `KUBESETTLE_PARAM_<NAME>`.
    pub env: Option<String>,
    #[serde(rename = "description")]
    _description: Option<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Type {
    String,
    Integer,
    Number,
    Boolean,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Phase {
    pub name: String,
    /// How its steps run.
    #[serde(default)]
    pub strategy: Order,
    // A step is read once its parameters are known.
    #[cfg_attr(test, schemars(with = "Vec<Step>"))]
    #[serde(rename = "steps")]
    _steps: Vec<IgnoredAny>,
}

/// It has one of `apply`, `delete`, `wait`, `scale` and `swap`.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("oneOf" = [
    {"required": ["apply"]}, {"required": ["delete"]}, {"required": ["wait"]}, {"required": ["scale"]}, {"required": ["swap"]},
])))]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(rename = "name")]
    _name: String,
    /// Files and folders, relative to the plan.
    pub apply: Option<Texts>,
    /// For `apply`: the release that the manifests are the whole of.
    pub release: Option<Release>,
    /// Files and folders, or objects as `KIND/NAME`.
    pub delete: Option<Texts>,
    /// For `delete`: whether to delete a namespace or a CRD with all its contents, as with `--with-contents`.
    #[serde(rename = "withContents", default)]
    pub with_contents: bool,
    /// Files and folders, or objects as `KIND/NAME`. With a `selector`, kinds.
    pub wait: Option<Texts>,
    /// For `wait`: conditions as `--for` takes them.
    #[serde(rename = "for")]
    pub conditions: Option<Texts>,
    /// For `wait`: labels, as `-l` takes them.
    pub selector: Option<String>,
    pub scale: Option<Scale>,
    pub swap: Option<Swap>,
    /// The namespace of the objects that are named, and of manifests that have none, in place of the command's.
    pub namespace: Option<String>,
    /// Such as `90s` or `5m`.
    pub timeout: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Texts {
    One(String),
    Many(Vec<String>),
}

impl Texts {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }
}

/// A name, or a map with the name and the flags of `apply --release`.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a name, or a map with the field name")]
pub enum Release {
    Name(String),
    // It is read on its own, so that an error names its field.
    #[expect(dead_code, reason = "only its shape counts here")]
    Fields(#[cfg_attr(test, schemars(with = "ReleaseFields"))] BTreeMap<String, IgnoredAny>),
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ReleaseFields {
    pub name: String,
    /// The rollback gets the step's `timeout` again, or 5 minutes.
    #[serde(default)]
    pub rollback_on_failure: bool,
    /// Whether the test hooks run.
    #[serde(default)]
    pub test: bool,
    /// When the objects that have left the manifests are deleted.
    #[serde(default)]
    pub prune: PruneName,
    #[serde(default)]
    pub create_namespace: bool,
    /// Whether objects of another release are moved to this one.
    #[serde(default)]
    pub take_ownership: bool,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum PruneName {
    #[default]
    After,
    First,
    Never,
}

/// A number, or a string such as a percentage or a parameter.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a whole number that is not negative")]
pub enum Amount {
    Number(u32),
    Text(String),
}

impl Amount {
    pub fn text(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Scale {
    /// As `KIND/NAME`.
    pub object: String,
    pub replicas: Amount,
}

/// The arguments of `kubesettle swap`.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Swap {
    /// As `KIND/NAME`.
    pub old: String,
    /// As `KIND/NAME`.
    pub new: String,
    pub strategy: StrategyName,
    /// By default, what the old one has.
    pub replicas: Option<Amount>,
    pub max_surge: Option<Amount>,
    pub max_unavailable: Option<Amount>,
    /// Whether to swap despite a hazard, such as an autoscaler.
    #[serde(default)]
    pub force: bool,
    /// Whether the old one is restored if the new one fails, as it is by default.
    pub restore: Option<bool>,
}

#[derive(Deserialize, PartialEq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum StrategyName {
    Recreate,
    Rolling,
}

#[cfg(test)]
mod tests {
    use schemars::generate::SchemaSettings;

    /// `UPDATE_SCHEMAS=1` rewrites the file.
    #[test]
    fn the_published_schema_is_that_of_the_input() {
        let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<super::PlanFile>();
        let text = format!("{:#}\n", schema.to_value());
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../schemas/plan.schema.json");
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::write(path, &text).unwrap();
        }
        assert_eq!(std::fs::read_to_string(path).unwrap(), text, "run with UPDATE_SCHEMAS=1 to update it");
    }
}
