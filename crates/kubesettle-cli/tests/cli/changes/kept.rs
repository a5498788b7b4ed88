//! What others have set on purpose stays.

use serde_json::{Value, json};

use super::secret;
use crate::support::Bench;
use crate::support::manifests::{Edit, config, deployment, object, template};

fn web(replicas: Option<u32>) -> Value {
    let web = deployment(template("v1"));
    replicas.map_or(web.clone(), |replicas| web.with("spec/replicas", replicas))
}

/// No autoscaling controller runs in the tests' cluster. Were there one, these bounds would give it nothing to do.
fn autoscaler() -> Value {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 9});
    object("autoscaling/v2", "HorizontalPodAutoscaler", "web", json!({"spec": spec}))
}

impl Bench<'_> {
    fn web_replicas(&self) -> Value {
        self.live(&web(None))["spec"]["replicas"].clone()
    }

    fn autoscale_to(&self, replicas: u32) {
        let scale = format!("{}/scale?fieldManager=kube-controller-manager", self.path(&web(None)));
        self.api.patch(&scale, &json!({"spec": {"replicas": replicas}})).unwrap();
    }
}

#[test]
fn what_an_imperative_kubectl_command_has_set_stays() {
    let bench = Bench::new();
    let settings = config("settings", json!({"a": "1"}));
    bench.kubectl_with("apply --server-side", &[&settings.clone().with("data/old", "1")]);
    // `kubectl cordon` and `kubectl debug` update under the name that a server-side apply has too.
    bench.patch_as("kubectl", &settings, json!({"data": {"cordoned": "yes"}}));
    bench.apply(&[&settings]).exits(0);
    assert_eq!(bench.live(&settings)["data"], json!({"a": "1", "cordoned": "yes"}));
}

#[test]
fn the_keys_of_a_hand_made_secret_stay_unless_a_manifest_has_had_them() {
    let bench = Bench::new();
    let login = secret(json!({}));
    bench.kubectl("create secret generic login --type example.com/login --from-literal a=1 --from-literal b=2");
    for (values, expected) in [
        (json!({}), json!({"a": "MQ==", "b": "Mg=="})),
        (json!({"a": "", "b": "2"}), json!({"a": "MQ==", "b": "Mg=="})),
        (json!({}), json!({"a": "MQ=="})),
    ] {
        bench.apply(&[&secret(values).with("metadata/labels/team", "shop")]).exits(0);
        assert_eq!(bench.live(&login)["data"], expected);
    }

    let settings = config("settings", json!({"a": "1", "b": "2"}));
    bench.kubectl_with("create --save-config", &[&settings]);
    bench.apply(&[&config("settings", json!({"a": "1"}))]).exits(0);
    assert_eq!(bench.live(&settings)["data"], json!({"a": "1"}));
}

#[test]
fn a_dropped_count_stays_only_for_an_autoscaler() {
    for (place, expected) in [("among the manifests", 4), ("in the cluster", 4), ("nowhere", 1)] {
        let bench = Bench::new();
        bench.apply_with("--for create", &[&web(Some(4))]).exits(0);
        let mut objects = vec![web(None)];
        match place {
            "among the manifests" => objects.push(autoscaler()),
            "in the cluster" => bench.create(&autoscaler()),
            _ => {}
        }
        for _ in 0..2 {
            bench.apply_with("--for create", &Vec::from_iter(&objects)).exits(0);
            assert_eq!(bench.web_replicas(), expected, "{place}");
        }
    }
}

#[test]
fn an_autoscalers_count_is_left_to_it_but_for_a_zero_and_until_it_is_deleted() {
    let bench = Bench::new();
    let apply = |flags: &str, replicas| bench.apply_with(&format!("--for create {flags}"), &[&web(Some(replicas))]);
    apply("", 2).exits(0);
    bench.create(&autoscaler());
    apply("", 3).exits(0);
    assert_eq!(bench.web_replicas(), 3, "it has not set the count yet");

    bench.autoscale_to(5);
    for flags in ["", "--force-conflicts"] {
        apply(flags, 3).says("spec.replicas stays at 5: it is left to its autoscaler").exits(0);
        assert_eq!(bench.web_replicas(), 5);
    }
    apply("", 0).exits(0);
    assert_eq!(bench.web_replicas(), 0);
    apply("", 1).exits(0);
    assert_ne!(bench.web_replicas(), 0, "an autoscaler does not start what is at zero");

    bench.autoscale_to(5);
    bench.delete(&autoscaler());
    apply("", 3).exits(0);
    assert_eq!(bench.web_replicas(), 3);
}

#[test]
fn a_user_that_cannot_see_autoscalers_does_not_reset_a_count() {
    let mut bench = Bench::new();
    bench.log_in_with(json!({"token": bench.token(&["deployments"])}));
    bench.apply_with("--for create", &[&web(Some(3))]).exits(0);
    bench.apply_with("--for create", &[&web(None)]).says("there is no RBAC permission to list autoscalers").exits(0);
    assert_eq!(bench.web_replicas(), 3);
    bench.autoscale_to(4);
    bench.apply_with("--for create", &[&web(Some(2))]).exits(0);
    assert_eq!(bench.web_replicas(), 4);
}

#[test]
fn an_injected_ca_outlives_its_placeholder_under_any_flag() {
    let bench = Bench::new();
    let webhook = json!({"webhooks": [{
        "name": "idle.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": {"url": "https://127.0.0.1:1/", "caBundle": ""},
    }]});
    let webhook =
        object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", &bench.namespace, webhook);
    for injector in ["injector", "kubectl-patch", "kubectl-replace"] {
        bench.apply(&[&webhook]).exits(0);
        let inject = r#"[{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"Y2E="}]"#;
        let kind = "validatingwebhookconfiguration";
        bench.kubectl(&format!("patch {kind} {} --type json --field-manager {injector} -p {inject}", bench.namespace));
        for flags in ["", "--force-conflicts", "--take-over injector", ""] {
            bench.apply_with(flags, &[&webhook]).says("caBundle is empty in the manifest, and keeps").exits(0);
            assert_eq!(bench.live(&webhook)["webhooks"][0]["clientConfig"]["caBundle"], "Y2E=", "{injector} {flags}");
        }
        bench.delete(&webhook);
    }
}

#[test]
fn an_empty_value_is_written_over_a_manifests_own_and_over_a_hand_edit() {
    let bench = Bench::new();
    let empty = config("settings", json!({"a": "", "b": "", "c": ""}));
    bench.apply(&[&empty.clone().with("data/a", "ours")]).exits(0);
    bench.patch_as("kubectl-edit", &empty, json!({"data": {"b": "edited"}}));
    bench.patch_as("operator", &empty, json!({"data": {"c": "filled in"}}));
    bench.apply(&[&empty]).exits(0);
    assert_eq!(bench.live(&empty)["data"], json!({"a": "", "b": "", "c": "filled in"}));
    bench.apply_with("--force-conflicts", &[&empty]).exits(0);
    assert_eq!(bench.live(&empty)["data"], empty["data"]);

    let role = object("rbac.authorization.k8s.io/v1", "Role", "reader", json!({"rules": []}));
    bench.create(&role.clone().with("rules", json!([{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}])));
    bench.apply(&[&role]).exits(1).error_has("owns rules");
}
