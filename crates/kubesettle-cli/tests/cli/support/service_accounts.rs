//! ServiceAccounts with few permissions.

use serde_json::{Value, json};

use super::manifests::object;
use super::{Bench, until};

const RBAC: &str = "rbac.authorization.k8s.io/v1";

impl Bench<'_> {
    /// A token for the ServiceAccount `deployer`, with all verbs on these resources of this namespace and no other permissions.
    pub fn token(&self, resources: &[&str]) -> String {
        self.token_with("deployer", &json!([{"apiGroups": ["*"], "resources": resources, "verbs": ["*"]}]))
    }

    /// A token for a new ServiceAccount, whose Role has these rules.
    pub fn token_with(&self, name: &str, rules: &Value) -> String {
        let account = object("v1", "ServiceAccount", name, json!({}));
        self.create(&account);
        self.grant(name, &self.namespace, rules);
        let request = self.api.create(&format!("{}/token", self.path(&account)), &json!({"spec": {}})).unwrap();
        request["status"]["token"].as_str().unwrap().to_owned()
    }

    /// Gives the ServiceAccount of that name and namespace a Role in this namespace.
    pub fn grant(&self, name: &str, namespace: &str, rules: &Value) {
        self.create(&object(RBAC, "Role", name, json!({"rules": rules})));
        let subjects = json!([{"kind": "ServiceAccount", "name": name, "namespace": namespace}]);
        let binding = json!({"roleRef": {"kind": "Role", "name": name}, "subjects": subjects});
        self.create(&object(RBAC, "RoleBinding", name, binding));
        let first = |field: &str| &rules[0][field][0];
        let review = json!({"spec": {
            "user": format!("system:serviceaccount:{namespace}:{name}"),
            "resourceAttributes": {
                "namespace": self.namespace, "group": first("apiGroups"), "resource": first("resources"),
                "name": first("resourceNames"), "verb": first("verbs"),
            },
        }});
        until("the role counts", || {
            self.api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", &review).unwrap()["status"]["allowed"]
                == true
        });
    }
}
