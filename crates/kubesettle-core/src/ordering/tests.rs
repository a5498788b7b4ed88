//! The order that annotations and kinds lead to.

use proptest::prelude::*;

use super::*;
use crate::Location;
use crate::json::{Json, json};
use crate::model::annotations::{DEPENDS_ON, WAVE};
use crate::model::resource::{CONFIG_MAPS, DEPLOYMENTS, JOBS, Resource, SERVICES, namespaced};
use crate::spec::annotations::{HelmEvent, Precedence};
use crate::tests::fixtures::{Edit, NAMESPACE, kind, object};

type Manifest = (Resource, Json);

fn with(resource: Resource, name: &str, annotations: Json) -> Manifest {
    (resource, object(name, json!({})).set("/metadata/annotations", annotations))
}

fn widget(name: &str, annotations: Json) -> Manifest {
    with(namespaced("example.com", "v1", "Widget", "widgets"), name, annotations)
}

fn orders_and_tiers(manifests: &[Manifest]) -> Result<(Vec<ApplyOrder>, Vec<usize>), OrderingError> {
    let read = |(resource, body): &Manifest| {
        let target = TargetSpec::named(resource.clone(), NAMESPACE, body["metadata"]["name"].as_str().unwrap());
        (
            target.with_manifest(body, Location::new("f", 1)),
            OrderingAnnotations::read(&body["metadata"]["annotations"], Precedence::Argo).unwrap(),
        )
    };
    let all: Vec<_> = manifests.iter().map(read).collect();
    let phase = |ordering_annotations: &OrderingAnnotations| {
        ordering_annotations.hook.as_ref().map(Hook::earliest_phase).unwrap_or_default()
    };
    let unplaced: Vec<_> = all
        .iter()
        .map(|(target, ordering_annotations)| OrderInput {
            target,
            ordering_annotations,
            phase: phase(ordering_annotations),
        })
        .collect();
    let orders = compute_order(&unplaced, IfMissing::Refuse)?;
    let tiers = tiers(&all.iter().map(|(target, _)| target).collect::<Vec<_>>(), &orders);
    Ok((orders, tiers))
}

/// Each object's wave and what it waits for, or the error.
fn describe_order(manifests: &[Manifest]) -> String {
    let line = |order: &ApplyOrder| format!("{} {:?}", order.wave, order.after);
    match orders_and_tiers(manifests) {
        Ok((orders, _)) => orders.iter().map(line).collect::<Vec<_>>().join(", "),
        Err(OrderingError(index, cause)) => format!("{index}: {cause}"),
    }
}

#[test]
fn our_wave_counts_before_argos_and_that_before_a_hooks_weight() {
    let argo = "argocd.argoproj.io/sync-wave";
    let weight = "helm.sh/hook-weight";
    for (annotations, expected) in [
        (json!({WAVE: "2", argo: "3"}), "wave 2 []"),
        (json!({argo: " -3 ", weight: "4"}), "wave -3 []"),
        (json!({weight: "4"}), "wave 0 []"),
        (json!({weight: "4", "helm.sh/hook": "Post-Install,post-upgrade"}), "wave 4 of the post-hooks []"),
        (
            json!({argo: "", "helm.sh/hook": "post-install", "argocd.argoproj.io/hook": "PreSync"}),
            "wave 0 of the pre-hooks []",
        ),
    ] {
        assert_eq!(describe_order(&[with(CONFIG_MAPS, "a", annotations)]), expected);
    }
}

#[test]
fn a_hook_needs_the_event_if_the_two_differ() {
    let phases = |events: &str, event: Option<HelmEvent>| {
        let hook = Hook::read(&json!({"helm.sh/hook": events}), Precedence::Argo).unwrap().unwrap();
        format!("{:?}", event.map_or_else(|| hook.phases_of_any_deploy(), |event| Some(hook.phases(event.into()))))
    };
    assert_eq!(phases("pre-install, pre-upgrade, test", None), "Some([Pre])");
    assert_eq!(phases("post-install", None), "None");
    assert_eq!(phases("post-install,pre-upgrade", None), "None");
    assert_eq!(phases("post-install", Some(HelmEvent::Upgrade)), "Some([])");
    assert_eq!(phases("post-upgrade,pre-upgrade", Some(HelmEvent::Upgrade)), "Some([Pre, Post])");
}

#[test]
fn a_dependency_is_found_in_our_form_and_in_kpts() {
    for (key, source, expected) in [
        (DEPENDS_ON, "deployment/db", "wave 0 [1], wave 0 [], wave 0 []"),
        (DEPENDS_ON, "Deployment.apps/db, configmap/db", "wave 0 [1, 2], wave 0 [], wave 0 []"),
        ("config.kubernetes.io/depends-on", "apps/namespaces/shop/Deployment/db", "wave 0 [1], wave 0 [], wave 0 []"),
        ("config.kubernetes.io/depends-on", "/namespaces/shop/ConfigMap/db", "wave 0 [2], wave 0 [], wave 0 []"),
        (
            DEPENDS_ON,
            "/namespaces/bar/ConfigMap/db",
            "0: job.batch/a depends on /namespaces/bar/ConfigMap/db, which is not",
        ),
        (DEPENDS_ON, "job/a", "0: these objects depend on each other in a cycle: job.batch/a -> job.batch/a"),
    ] {
        let all = [
            with(JOBS, "a", json!({key: source})),
            with(DEPLOYMENTS, "db", json!({})),
            with(CONFIG_MAPS, "db", json!({})),
        ];
        assert!(describe_order(&all).starts_with(expected), "{source}: {}", describe_order(&all));
    }
}

#[test]
fn a_cycle_is_named_without_what_only_leads_to_it() {
    let after = |name, first: &str| with(JOBS, name, json!({DEPENDS_ON: format!("job/{first}")}));
    assert_eq!(
        describe_order(&[after("a", "b"), after("b", "c"), after("c", "b")]),
        "1: these objects depend on each other in a cycle: job.batch/b -> job.batch/c -> job.batch/b"
    );
    assert_eq!(
        describe_order(&[after("a", "b"), with(JOBS, "b", json!({WAVE: "1"}))]),
        "0: these objects form a cycle: job.batch/a in wave 0 depends on job.batch/b in wave 1, which waits for it"
    );
}

#[test]
fn two_workloads_that_wait_for_each_others_service_are_a_cycle() {
    let pair = |name: &str, first: &str| {
        let (_, workload) = with(DEPLOYMENTS, name, json!({DEPENDS_ON: format!("service/{first}")}));
        let service = object(name, json!({"spec": {"selector": {"app": name}}}));
        [(DEPLOYMENTS, workload.set("/spec/template/metadata/labels/app", name)), (SERVICES, service)]
    };
    let cycle =
        "0: these objects depend on each other in a cycle: deployment.apps/a -> deployment.apps/b -> deployment.apps/a";
    assert_eq!(describe_order(&[pair("a", "b"), pair("b", "a")].concat()), cycle);
    assert!(orders_and_tiers(&[pair("a", "b"), pair("b", "b")].concat()).is_ok());
}

#[test]
fn a_namespace_and_a_definition_move_up_to_their_first_user() {
    let all = [
        widget("w", json!({"argocd.argoproj.io/hook": "PreSync"})),
        with(CRDS, "widgets.example.com", json!({WAVE: "5"})),
        with(NAMESPACES, NAMESPACE, json!({})),
    ];
    assert_eq!(
        describe_order(&all),
        "wave 0 of the pre-hooks [1], wave 0 of the pre-hooks [], wave 0 of the pre-hooks []"
    );
}

#[test]
fn helms_hooks_of_one_weight_run_by_name() {
    let hook = |name| with(JOBS, name, json!({"helm.sh/hook": "pre-install,pre-upgrade"}));
    let (orders, _) = orders_and_tiers(&[hook("2-seed"), hook("1-migrate")]).unwrap();
    assert_eq!([&orders[0].after[..], &orders[1].after], [&[1][..], &[]]);
}

#[test]
fn a_custom_resource_waits_for_the_webhooks_that_would_see_it() {
    let rule =
        |group: &str, resource: &str| json!({"apiGroups": [group], "resources": [resource], "operations": ["CREATE"]});
    for (rule, namespace, selector, waits) in [
        (rule("example.com", "widgets"), NAMESPACE, json!({}), true),
        (rule("*", "*"), "operator", json!({}), true),
        (rule("*", "*"), NAMESPACE, json!({}), false),
        (rule("example.com", "gadgets"), "operator", json!({}), false),
        (rule("example.com", "*"), "operator", json!({"matchLabels": {"app": "db"}}), false),
    ] {
        let webhook =
            json!({"rules": [rule], "objectSelector": selector, "clientConfig": {"service": {"namespace": namespace}}});
        let resource = kind("admissionregistration.k8s.io", "MutatingWebhookConfiguration");
        let all = [(resource, object("hook", json!({"webhooks": [&webhook]}))), widget("w", json!({WAVE: "1"}))];
        assert_eq!(!orders_and_tiers(&all).unwrap().0[1].after.is_empty(), waits, "{webhook}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn an_order_is_found_exactly_if_there_is_no_cycle(
        objects in prop::collection::vec((0..2i64, any::<bool>(), prop::collection::vec(0..6usize, 0..2)), 6),
    ) {
        let resource = |index: usize| if objects[index].1 { JOBS } else { CONFIG_MAPS };
        let manifest = |(index, (wave, _, after)): (usize, &(i64, bool, Vec<usize>))| {
            let after: Vec<_> = after.iter().map(|other| format!("{}/o{other}", resource(*other).kind)).collect();
            with(resource(index), &format!("o{index}"), json!({WAVE: wave.to_string(), DEPENDS_ON: after.join(",")}))
        };
        let waits = |a: usize, b: usize| objects[a].2.contains(&b) || objects[a].0 > objects[b].0;
        let mut unwritten: Vec<_> = (0..6).collect();
        while let Some(free) = unwritten.iter().position(|a| !unwritten.iter().any(|b| waits(*a, *b))) {
            unwritten.remove(free);
        }
        let found = orders_and_tiers(&objects.iter().enumerate().map(manifest).collect::<Vec<_>>());
        prop_assert_eq!(found.is_ok(), unwritten.is_empty());
        for (_, tiers) in found.iter() {
            prop_assert!((0..36).all(|pair| !waits(pair / 6, pair % 6) || tiers[pair / 6] > tiers[pair % 6]));
        }
    }
}
