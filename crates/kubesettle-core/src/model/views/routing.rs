//! Ingresses and the Gateway API.

use crate::json::{Json, items, text};
use crate::model::annotations::{GKE_INGRESS_PREFIXES, IS_DEFAULT_INGRESS_CLASS, LEGACY_INGRESS_CLASS};
use crate::model::object::Object;
use crate::model::reference::ObjectKey;
use crate::status::Condition;

pub const GATEWAY_GROUP: &str = "gateway.networking.k8s.io";

pub fn ingress_class_name(ingress: &Object) -> Option<&str> {
    ingress.spec()["ingressClassName"].as_str().or(annotated_ingress_class(ingress))
}

/// The class in the older annotation, which a controller compares with its own name, and with no IngressClass.
pub fn annotated_ingress_class(ingress: &Object) -> Option<&str> {
    ingress.annotations()[LEGACY_INGRESS_CLASS].as_str().filter(|name| !name.is_empty())
}

/// Whether it has a finalizer such as GKE's `networking.gke.io/ingress-finalizer-V2` or `ingress.k8s.aws/resources`.
pub fn has_ingress_finalizer(ingress: &Object) -> bool {
    ingress.finalizers().any(|name| name.contains("ingress"))
}

/// Whether it has an annotation that only GKE's controller reads.
pub fn has_gke_annotation(ingress: &Object) -> bool {
    let mut annotations = ingress.annotations().as_object().into_iter().flatten();
    annotations.any(|(key, _)| GKE_INGRESS_PREFIXES.iter().any(|prefix| key.starts_with(prefix)))
}

pub fn is_default_ingress_class(class: &Object) -> bool {
    class.annotations()[IS_DEFAULT_INGRESS_CLASS] == "true"
}

/// The name of a listener of a Gateway that its controller has rejected, and why.
pub fn rejected_listener(gateway: &Object) -> Option<(&str, Condition<'_>)> {
    items(&gateway.status()["listeners"]).iter().find_map(|listener| {
        let conditions = ["Accepted", "ResolvedRefs", "Programmed"].map(|name| Condition::find(listener, name));
        Some((text(&listener["name"]), conditions.into_iter().flatten().find(|condition| condition.is_false())?))
    })
}

/// A route's reference to a parent, with the defaults filled in.
#[derive(PartialEq)]
pub struct Parent<'a> {
    pub key: ObjectKey,
    section: Option<&'a str>,
    port: Option<u64>,
}

impl Parent<'_> {
    /// Whether a status with this reference can be about that parent.
    ///
    /// The conformance suite compares only group, kind, namespace and name (`parentsForRouteMatch` in
    /// `conformance/utils/kubernetes/helpers.go`), so a controller may add or leave out a section or port. A status
    /// that names a different one is about another listener.
    fn fits(&self, other: &Self) -> bool {
        self.key == other.key
            && self.section.zip(other.section).is_none_or(|(own, other)| own == other)
            && self.port.zip(other.port).is_none_or(|(own, other)| own == other)
    }
}

#[derive(Clone, Copy)]
pub struct Route<'a>(pub &'a Object);

impl<'a> Route<'a> {
    fn parent(self, reference: &'a Json) -> Parent<'a> {
        let field = |name: &str, default| reference[name].as_str().unwrap_or(default);
        // Linkerd calls the core group by name.
        let group = match field("group", GATEWAY_GROUP) {
            "core" => "",
            group => group,
        };
        let namespace = field("namespace", self.0.namespace().unwrap_or_default());
        Parent {
            key: ObjectKey::new(group, field("kind", "Gateway"), Some(namespace), field("name", "")),
            section: reference["sectionName"].as_str(),
            port: reference["port"].as_u64(),
        }
    }

    pub fn parents(self) -> impl Iterator<Item = Parent<'a>> {
        items(&self.0.spec()["parentRefs"]).iter().map(move |reference| self.parent(reference))
    }

    /// The statuses that can be about this parent, from each controller that has ever reported on it.
    pub fn statuses_for(self, parent: &Parent<'_>) -> impl Iterator<Item = &'a Json> {
        items(&self.0.status()["parents"]).iter().filter(move |status| {
            let named = self.parent(&status["parentRef"]);
            let is_for_another = || named != *parent && self.parents().any(|other| other == named);
            named.fits(parent) && !is_for_another()
        })
    }

    /// Whether the status repeats this reference with its section and port.
    pub fn is_exact_status(self, status: &'a Json, parent: &Parent<'_>) -> bool {
        self.parent(&status["parentRef"]) == *parent
    }
}
