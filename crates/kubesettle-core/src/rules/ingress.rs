//! An Ingress has settled when it has an address.

use super::freshness::unless_unchanged;
use super::{Context, Related, Rule, Verdict};
use crate::WarningName;
use crate::model::interest::Filter;
use crate::model::object::Object;
use crate::model::resource::{DISCOVERY, INGRESS_CLASSES, Resource, namespaced};
use crate::model::views::load_balancer_address;
use crate::model::views::routing::{
    annotated_ingress_class, has_gke_annotation, has_ingress_finalizer, ingress_class_name, is_default_ingress_class,
};

/// GKE's controller installs this kind. It has no IngressClass, and serves every Ingress that names no class.
const GKE_BACKEND_CONFIGS: Resource = namespaced("cloud.google.com", "v1", "BackendConfig", "backendconfigs");

pub const RULE: Rule = Rule { related: |_, ingress, _| related(ingress), ..Rule::new(judge) }
    .reading(&["spec.ingressClassName", "status.loadBalancer.ingress"]);

fn related(ingress: &Object) -> Related {
    if load_balancer_address(ingress.status()).is_some() || annotated_ingress_class(ingress).is_some() {
        return Vec::new();
    }
    let mut related = vec![(INGRESS_CLASSES, Filter::all())];
    if ingress_class_name(ingress).is_none() {
        related.push((DISCOVERY, Filter::all()));
    }
    related
}

/// Whether there is a sign of a controller that needs no IngressClass.
fn is_served_without_a_class(cx: &Context<'_>) -> bool {
    let ingress = cx.object();
    let served = cx.related(&DISCOVERY);
    let is_on_gke = served.is_some_and(|served| served.get(None, &GKE_BACKEND_CONFIGS.discovery_name()).is_some());
    annotated_ingress_class(ingress).is_some()
        || has_ingress_finalizer(ingress)
        || ingress_class_name(ingress).is_none() && (is_on_gke || has_gke_annotation(ingress))
}

fn judge(cx: &Context<'_>) -> Verdict {
    let class_name = ingress_class_name(cx.object());
    if let Some(address) = load_balancer_address(cx.object().status()) {
        let pass = Verdict::ready(format!("its address is {address}"));
        // An address outlives a change of rules, but one from another class's controller says nothing.
        let has_new_class = cx.pin.before().is_some_and(|before| ingress_class_name(before) != class_name);
        return if has_new_class { unless_unchanged(pass, cx) } else { pass };
    }
    let classes = cx.related(&INGRESS_CLASSES);
    let is_its_class = |class: &&Object| match class_name {
        Some(name) => class.name() == name,
        None => is_default_ingress_class(class),
    };
    let class = classes.and_then(|classes| classes.all().map(|class| &*class.object).find(is_its_class));
    // Classes that cannot be read may exist.
    if classes.is_some() && class.is_none() && !is_served_without_a_class(cx) {
        return judge_unserved(class_name);
    }
    let controller = match class_name.or(class.map(|class| class.name())) {
        Some(name) => format!("the controller of class {name}"),
        None => "its controller".to_owned(),
    };
    Verdict::progressing(format!(
        "it has no address yet from {controller}; if that publishes none, annotate it with kubesettle/skip-wait: \"true\""
    ))
}

/// The verdict on an Ingress whose class the cluster does not have.
fn judge_unserved(class_name: Option<&str>) -> Verdict {
    if let Some(name @ ("gce" | "gce-internal")) = class_name {
        return Verdict::progressing(format!(
            "it has no address, and GKE ignores spec.ingressClassName; \
             annotate it with kubernetes.io/ingress.class: {name}"
        ));
    }
    let missing = class_name.map_or("no default IngressClass".to_owned(), |name| format!("no IngressClass {name}"));
    Verdict::ready("it exists, with no address")
        .warn(WarningName::Unserved, format!("the cluster has {missing}, so no address was waited for"))
}

#[cfg(test)]
mod tests {
    use super::GKE_BACKEND_CONFIGS;
    use crate::json::{Json, json};
    use crate::model::resource::{DISCOVERY, INGRESS_CLASSES, PODS};
    use crate::tests::fixtures::{Edit, RuleTest, kind, object};

    fn ingress(class: Option<&str>) -> Json {
        object("web", json!({"spec": {"ingressClassName": class}})).set("/metadata/generation", 2)
    }

    fn scene(ingress: Json) -> RuleTest {
        RuleTest::of(kind("networking.k8s.io", "Ingress"), ingress)
    }

    #[test]
    fn an_address_is_awaited_from_a_class_that_exists() {
        let class = |is_default: &str| json!({"metadata": {"name": "nginx", "annotations": {"ingressclass.kubernetes.io/is-default-class": is_default}}});
        let legacy = ingress(None).set("/metadata/annotations", json!({"kubernetes.io/ingress.class": "nginx"}));
        for (ingress, is_default, waits) in [
            (ingress(Some("nginx")), "false", true),
            (legacy, "false", true),
            (ingress(None), "true", true),
            (ingress(None), "false", false),
            (ingress(Some("other")), "true", false),
        ] {
            let scene = scene(ingress).with(INGRESS_CLASSES, [class(is_default)]);
            if waits {
                assert!(
                    scene.verdict().message.starts_with("it has no address yet from the controller of class nginx")
                );
            } else {
                scene.gives("ready: it exists, with no address [unserved]");
            }
        }
        assert!(!scene(ingress(None)).verdict().settled, "classes that cannot be read may exist");
    }

    #[test]
    fn an_address_is_awaited_from_a_controller_that_needs_no_class() {
        let annotated = |key: &str, value: &str| ingress(None).set("/metadata/annotations", json!({key: value}));
        let finalized = |name: &str| ingress(Some("other")).set("/metadata/finalizers", json!([name]));
        for (ingress, served, waits) in [
            (annotated("kubernetes.io/ingress.class", "gce-internal"), PODS, true),
            (annotated("kubernetes.io/ingress.class", "azure/application-gateway"), PODS, true),
            (annotated("networking.gke.io/managed-certificates", "web"), PODS, true),
            (finalized("ingress.k8s.aws/resources"), PODS, true),
            (finalized("example.com/backup"), PODS, false),
            (ingress(None), GKE_BACKEND_CONFIGS, true),
            (ingress(None), PODS, false),
            (ingress(Some("other")), GKE_BACKEND_CONFIGS, false),
            (ingress(Some("gce")), GKE_BACKEND_CONFIGS, true),
        ] {
            let scene = scene(ingress.clone()).with(INGRESS_CLASSES, []).with(DISCOVERY, [served.to_discovery_entry()]);
            assert_eq!(scene.verdict().settled, !waits, "{ingress}");
        }
    }

    #[test]
    fn an_address_counts_unless_it_is_that_of_the_class_before() {
        let served = || scene(ingress(Some("new")).set("/status/loadBalancer/ingress", json!([{"ip": "192.0.2.1"}])));
        let before = |class| ingress(None).set("/metadata/annotations", json!({"kubernetes.io/ingress.class": class}));
        served().before(before("new")).gives("ready: its address is 192.0.2.1");
        assert!(!served().before(before("old")).verdict().settled);
    }
}
