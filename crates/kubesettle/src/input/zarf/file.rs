//! The fields of a `zarf.yaml` that say what to wait for. All others are ignored.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Package {
    pub variables: Option<Vec<Variable>>,
    pub constants: Option<Vec<Variable>>,
    #[serde(rename = "components")]
    _components: Vec<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Variable {
    pub name: String,
    #[serde(alias = "value")]
    pub default: Option<kubesettle_core::internal::json::Json>,
    #[serde(default)]
    pub sensitive: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Component {
    pub name: String,
    pub import: Option<Import>,
    // These are read here to check their shape, and then one by one for their lines.
    #[serde(rename = "healthChecks")]
    _health_checks: Option<Vec<HealthCheck>>,
    #[serde(rename = "actions")]
    _actions: Option<Actions>,
}

#[derive(Deserialize)]
pub struct Import {
    pub name: Option<String>,
    pub path: Option<String>,
    pub url: Option<String>,
}

#[derive(Deserialize)]
struct Actions {
    #[serde(rename = "onDeploy")]
    _on_deploy: Option<ActionLists>,
}

#[derive(Deserialize)]
struct ActionLists {
    #[serde(rename = "before")]
    _before: Option<Vec<Action>>,
    #[serde(rename = "after")]
    _after: Option<Vec<Action>>,
    #[serde(rename = "onSuccess")]
    _on_success: Option<Vec<Action>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HealthCheck {
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Action {
    pub wait: Option<Wait>,
    pub max_total_seconds: Option<u64>,
}

#[derive(Deserialize)]
pub struct Wait {
    pub cluster: Option<ClusterWait>,
    pub network: Option<NetworkWait>,
}

#[derive(Deserialize)]
pub struct NetworkWait {
    pub protocol: String,
    pub address: String,
    pub code: Option<u16>,
}

#[derive(Deserialize)]
pub struct ClusterWait {
    pub kind: String,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub condition: Option<String>,
}
