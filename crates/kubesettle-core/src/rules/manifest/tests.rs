use proptest::proptest;

use super::{ValueCheck, awaited_field};
use crate::json::{Json, json};
use crate::model::object::{Detail, Object};
use crate::model::resource::{CONFIG_MAPS, DEPLOYMENTS, PODS, Resource, SERVICES, namespaced};
use crate::tests::fixtures::{Edit, kind, workload};

/// The reason for waiting without its advice, or nothing.
fn awaited(resource: &Resource, manifest: Json, live: Json) -> String {
    let [manifest, live] = [manifest, live].map(|json| Object::new(json, resource, Detail::Full));
    let awaited = awaited_field(resource, &manifest, &live, ValueCheck::MustAgree).unwrap_or_default();
    awaited.trim_end_matches("; --any-revision would accept that").replace("spec.template.spec.containers[app].", "")
}

fn with_container(field: &str, value: Json) -> Json {
    workload(1).set(&format!("/spec/template/spec/containers/0/{field}"), value)
}

#[test]
fn a_container_must_have_what_the_manifest_sets() {
    let env = |value: &str| json!([{"name": "MODE", "value": value}]);
    let cpu = |value: Json| json!({"limits": {"cpu": value}});
    for (field, asked, live, expected) in [
        ("image", json!("web"), json!("docker.io/library/web:latest"), ""),
        ("image", json!("web:2"), json!("web:2@sha256:aa"), ""),
        ("image", json!(" "), json!("web:1"), ""),
        ("image", json!("web:2"), json!("web:1"), "image is web:1, and the manifest asks for web:2"),
        ("image", json!("a/web:2"), json!("b/web:2"), "image is b/web:2, and the manifest asks for a/web:2"),
        ("image", json!("w@sha256:b"), json!("w:1"), "image is w:1, and the manifest asks for w@sha256:b"),
        ("env", env("b"), env("a"), "env[MODE].value is not as in the manifest"),
        ("env", env("60s"), env("1m"), "env[MODE].value is not as in the manifest"),
        ("env", env("1"), env("1000m"), "env[MODE].value is not as in the manifest"),
        ("env", env(""), env("a"), "env[MODE].value is not as in the manifest"),
        ("env", env(""), json!([{"name": "MODE"}]), ""),
        ("env", env("a"), Json::Null, "it has no env[MODE], which the manifest sets"),
        ("env", env("a"), json!([{"name": "INJECTED"}, {"name": "MODE", "value": "a"}]), ""),
        ("env", env(""), json!([{"name": "MODE", "valueFrom": {}}]), "env[MODE].value is not as in the manifest"),
        ("env", json!([]), env("injected"), ""),
        ("args", json!(["-a"]), json!(["-a", "-b"]), "args is not as in the manifest"),
        ("args", json!(["-a", "-b"]), json!(["-b", "-a"]), "args[0] is not as in the manifest"),
        ("args", json!([]), json!(["-a"]), "args is not as in the manifest"),
        ("args", json!([]), Json::Null, ""),
        ("resources", cpu(json!(0.5)), cpu(json!("500m")), ""),
        ("resources", cpu(json!("1024Mi")), cpu(json!("1Gi")), ""),
        ("resources", cpu(json!("0.1m")), cpu(json!("1m")), ""),
        ("resources", cpu(json!(1.1)), cpu(json!("1100m")), ""),
        ("resources", cpu(json!("1G")), cpu(json!("1Gi")), "resources.limits.cpu is not as in the manifest"),
        ("tty", json!(false), Json::Null, ""),
        ("tty", json!(false), json!(true), "tty is true, and the manifest asks for false"),
        (
            "securityContext",
            json!({"runAsUser": 0}),
            Json::Null,
            "it has no securityContext.runAsUser, which the manifest sets",
        ),
        ("imagePullPolicy", json!(""), json!("Always"), ""),
        (
            "ports",
            json!([{"containerPort": 53, "protocol": "UDP"}]),
            json!([{"containerPort": 53, "protocol": "TCP"}, {"containerPort": 53, "protocol": "UDP"}]),
            "",
        ),
    ] {
        let case = format!("{asked} {live}");
        let awaited = awaited(&DEPLOYMENTS, with_container(field, asked), with_container(field, live));
        assert_eq!(awaited, expected, "{case}");
    }
}

#[test]
fn other_kinds_are_compared_too() {
    let secrets = namespaced("", "v1", "Secret", "secrets");
    let widgets = kind("example.com", "Widget");
    let data = |value: &str| json!({"data": {"key": value}});
    let label = |key: &str, value: &str| json!({"metadata": {"labels": {key: value}}});
    let annotation = |key: &str, value: &str| json!({"metadata": {"annotations": {key: value}}});
    let spec = |field: &str, value: Json| json!({"spec": {field: value}});
    let init = |names: [&str; 2]| spec("initContainers", names.map(|name| json!({"name": name})).to_vec().into());
    let port = |number: u32| spec("ports", json!([{"port": 80, "nodePort": number}]));
    for (resource, asked, live, expected) in [
        (&CONFIG_MAPS, data("2"), data("1"), "data.key is not as in the manifest"),
        (&CONFIG_MAPS, data(""), data("1"), "data.key is not as in the manifest"),
        (&CONFIG_MAPS, data(""), json!({}), "it has no data.key, which the manifest sets"),
        (&secrets, data("bmV3"), data("b2xk"), "data.key is not as in the manifest"),
        (&secrets, data("bm\nV3\n"), data("bmV3"), ""),
        (&secrets, data(""), data("b2xk"), ""),
        (&secrets, annotation("a", "2"), annotation("a", "1"), "metadata.annotations.a is not as in the manifest"),
        (&SERVICES, port(0), port(30001), ""),
        (&SERVICES, spec("clusterIP", json!("")), spec("clusterIP", json!("10.0.0.1")), ""),
        (&SERVICES, label("tier", "b"), label("tier", "a"), "metadata.labels.tier is not as in the manifest"),
        (&SERVICES, label("app.kubernetes.io/instance", "web"), label("app.kubernetes.io/instance", "argo"), ""),
        (&SERVICES, annotation("kubesettle/timeout", "9s"), json!({}), ""),
        (&SERVICES, json!({"status": {"a": 1}, "metadata": {"uid": "x"}}), json!({}), ""),
        (&PODS, spec("priority", json!(1)), spec("priority", json!(2)), ""),
        (&widgets, spec("renew", json!("48h")), spec("renew", json!("48h0m0s")), ""),
        (&widgets, spec("size", json!(2.0)), spec("size", json!(2)), ""),
        (&widgets, spec("type", json!("")), spec("type", json!("old")), "spec.type is not as in the manifest"),
        (&widgets, spec("paused", json!(false)), json!({}), ""),
        (&widgets, spec("replicas", json!(0)), json!({}), "it has no spec.replicas, which the manifest sets"),
        (
            &widgets,
            spec("target", json!("1.10")),
            spec("target", json!("1.1")),
            "spec.target is not as in the manifest",
        ),
        (&CONFIG_MAPS, json!({"binaryData": {"a": "bm\nV3\n"}}), json!({"binaryData": {"a": "bmV3"}}), ""),
        (&secrets, json!({"data": {"key": null}}), json!({}), ""),
        (&SERVICES, spec("sessionAffinityConfig", json!({"clientIP": {"timeoutSeconds": 9}})), json!({}), ""),
        (&PODS, init(["a", "b"]), init(["b", "a"]), "spec.initContainers is not as in the manifest"),
        (&widgets, spec("size", json!(2)).set("/apiVersion", "example.com/v0"), json!({}), ""),
    ] {
        let case = format!("{asked} {live}");
        assert_eq!(awaited(resource, asked, live), expected, "{case}");
    }
}

#[test]
fn a_replica_count_is_awaited_unless_someone_else_has_set_it() {
    let owned_with = |manager: &str, fields: Json| {
        workload(5).set("/metadata/managedFields", json!([{"manager": manager, "fieldsV1": {"f:spec": fields}}]))
    };
    assert_eq!(awaited(&DEPLOYMENTS, workload(2), owned_with("scaler", json!({"f:replicas": {}}))), "");
    assert_ne!(awaited(&DEPLOYMENTS, workload(2), owned_with("helm", json!({"f:replicas": {}}))), "");
    assert_eq!(
        awaited(&DEPLOYMENTS, workload(2), owned_with("them", json!({"f:replicas": {}, "f:template": {}}))),
        "spec.replicas is 5, and the manifest asks for 2"
    );
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn an_object_has_its_own_manifest_and_no_other(
        list in "env|args|ports|tolerations|rules",
        key in "name|port|other",
        values in proptest::collection::vec("[a-c]", 1..5),
    ) {
        let object = |values: &[String]| {
            let items: Vec<_> = values.iter().map(|value| json!({&*key: "same", "field": value})).collect();
            json!({"spec": {&*list: items}})
        };
        assert_eq!(awaited(&DEPLOYMENTS, object(&values), object(&values)), "");
        let mut changed = values.clone();
        changed[0] = "new".to_owned();
        assert!(awaited(&DEPLOYMENTS, object(&changed), object(&values)).contains(&format!("spec.{list}[")));
    }
}
