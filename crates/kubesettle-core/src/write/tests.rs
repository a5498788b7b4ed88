//! Tests of the write plans themselves. What the server makes of them is tested against a real one.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;
use regex::{Captures, Regex};

use super::managed_fields::ManagedFields;
use super::{Autoscaling, WritePlan, WritePlanner, clean_manifest};
use crate::json::{Json, items, json, text};
use crate::model::field_path::FieldPath;
use crate::model::ownership::Ownership;
use crate::model::resource::{CONFIG_MAPS, DEPLOYMENTS, PODS, Resource};

fn plan(resource: &Resource, manifest: &Json, live: &Json) -> WritePlan {
    let ownership = Ownership { manager: "us".into(), take_over: vec!["helm".into()], force: false };
    WritePlanner { resource, manifest, live, ownership: &ownership }.plan(Autoscaling::Off)
}

fn entry<'a>(manager: &str, operation: &str, keys: impl IntoIterator<Item = &'a str>) -> Json {
    let keys: Json = keys.into_iter().map(|key| (format!("f:{key}"), json!({}))).collect();
    json!({"manager": manager, "operation": operation, "apiVersion": "v1", "fieldsV1": {"f:data": keys}})
}

#[test]
fn what_manifests_have_set_becomes_ours_and_the_rest_stays() {
    let others =
        [entry("kubectl", "Update", ["d"]), entry("kubectl-create", "Update", ["e"]), entry("argocd", "Apply", ["f"])];
    let taken = [entry("kubectl", "Apply", ["a"]), entry("helm", "Update", ["b"]), entry("us", "Apply", ["c"])];
    let data: Json = ["a", "b", "c", "d", "e", "f"].into_iter().map(|key| (key, "1")).collect();
    let live = json!({"metadata": {"managedFields": ([others.clone(), taken].concat())}, "data": data});
    let plan = plan(&CONFIG_MAPS, &json!({"data": {"a": "2"}}), &live);
    let expected = [&others[..], &[entry("us", "Apply", ["a", "b", "c"])]].concat();
    assert_eq!(plan.managed_fields, Some(expected.into()));
    assert_eq!(plan.expected["data"], json!({"a": "2", "d": "1", "e": "1", "f": "1"}));
}

#[test]
fn the_items_of_others_keep_their_place_in_a_list() {
    let item = |name: &str| (format!(r#"k:{{"name":"{name}"}}"#), json!({".": {}, "f:name": {}}));
    let owning = |manager: &str, names: &[&str]| {
        let list: Json = names.iter().map(|name| item(name)).collect();
        json!({"manager": manager, "operation": "Apply", "apiVersion": "v1", "fieldsV1": {"f:list": list}})
    };
    let list = |names: &[&str]| names.iter().map(|name| json!({"name": name})).collect::<Json>();
    let managers = [owning("us", &["a", "b", "c"]), owning("injector", &["x"])];
    let live = json!({"metadata": {"managedFields": managers}, "list": list(&["a", "x", "b", "c"])});
    let plan = plan(&PODS, &json!({"list": list(&["new", "a", "c"])}), &live);
    assert_eq!(plan.expected["list"], list(&["new", "a", "x", "c"]));
}

/// The variables that a container gets, as the kubelet works them out.
fn environment(pod: &Json) -> BTreeMap<String, String> {
    let mut known = BTreeMap::<String, String>::new();
    let references = Regex::new(r"\$\((\w+)\)").unwrap();
    for variable in items(&pod["spec"]["containers"][0]["env"]) {
        let expand =
            |reference: &Captures<'_>| known.get(&reference[1]).map_or(&reference[0], |value| value).to_owned();
        let value = references.replace_all(text(&variable["value"]), expand).into_owned();
        known.insert(text(&variable["name"]).to_owned(), value);
    }
    known
}

fn any_json() -> impl Strategy<Value = Json> {
    let names = "(f:)?(metadata|spec|template|containers|env|name|replicas|data)|managedFields|fieldsV1|\\.|k:.|v:1";
    let leaf = prop_oneof![Just(Json::Null), (0..3u32).prop_map(Json::from), "|us|Apply".prop_map(Json::from)];
    leaf.prop_recursive(6, 64, 4, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Json::from),
            btree_map(names, inner, 0..5).prop_map(Json::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn a_key_stays_only_for_an_author_that_is_no_manifest_and_one_take_over_is_enough(
        owners in btree_map(
            select(vec!["us", "helm", "kubectl-client-side-apply", "kubectl-edit", "operator"]),
            btree_set(select(vec!["a", "b", "c", "d"]), 1..4),
            1..5,
        ),
        desired in btree_set(select(vec!["a", "b", "c", "d"]), 0..4),
    ) {
        let has = |manager: &str, key: &str| owners.get(manager).is_some_and(|keys| keys.contains(key));
        let entries: Json = owners.iter().map(|(manager, keys)| entry(manager, "Update", keys.iter().copied())).collect();
        let data: Json = owners.values().flatten().map(|key| (*key, "1")).collect();
        let mut live = json!({"metadata": {"managedFields": entries}, "data": data});
        let manifest = json!({"data": desired.iter().map(|key| (*key, "1")).collect::<Json>()});
        let first = plan(&CONFIG_MAPS, &manifest, &live);
        for key in ["a", "b", "c", "d"] {
            let was_deployed = ["us", "helm", "kubectl-client-side-apply"].iter().any(|manager| has(manager, key));
            let stays = desired.contains(key) || has("operator", key) || has("kubectl-edit", key) && !was_deployed;
            prop_assert_eq!(first.expected["data"][key].is_string(), stays, "{}", key);
        }
        if let Some(managed_fields) = first.managed_fields {
            live["metadata"]["managedFields"] = managed_fields;
        }
        prop_assert_eq!(plan(&CONFIG_MAPS, &manifest, &live).managed_fields, None);
        let owned = ManagedFields::of(&live).all_fields();
        prop_assert!(owners.values().flatten().all(|key| owned.contains(&FieldPath::of(&["data", key]))));
    }

    #[test]
    fn merging_repeated_variables_changes_no_value(env in vec(("[AB]", "([xy]|\\$\\([AB]\\)){0,2}"), 0..6)) {
        let env: Json = env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        let pod = json!({"spec": {"containers": [{"name": "app", "env": env}]}});
        let mut cleaned = pod.clone();
        clean_manifest(&PODS, &mut cleaned);
        prop_assert_eq!(environment(&cleaned), environment(&pod));
    }

    #[test]
    fn no_object_makes_a_plan_panic(mut manifest in any_json(), mut live in any_json(), fields in any_json()) {
        live["metadata"]["managedFields"] = json!([{"manager": "us", "apiVersion": "apps/v1", "fieldsV1": fields}]);
        clean_manifest(&DEPLOYMENTS, &mut manifest);
        let is_plain = plan(&DEPLOYMENTS, &manifest, &live).is_plain_for(&manifest);
        prop_assert!(!is_plain || ManagedFields::of(&live).all_fields().is_empty(), "an update of ours must become an apply");
    }
}
