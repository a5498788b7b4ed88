//! Ingresses and the Gateway API.

use super::{Condition, items, text};
use crate::api::object::Object;
use crate::json::Json;

pub const GATEWAY_GROUP: &str = "gateway.networking.k8s.io";

pub fn ingress_class_name(ingress: &Object) -> Option<&str> {
    ingress.spec()["ingressClassName"].as_str().or(ingress.annotations()["kubernetes.io/ingress.class"].as_str())
}

pub fn is_default_ingress_class(class: &Object) -> bool {
    class.annotations()["ingressclass.kubernetes.io/is-default-class"] == "true"
}

/// The name of a listener of a Gateway that its controller has turned down, and why.
pub fn faulty_listener(gateway: &Object) -> Option<(&str, Condition<'_>)> {
    items(&gateway.status()["listeners"]).iter().find_map(|listener| {
        let conditions = ["Accepted", "ResolvedRefs", "Programmed"].map(|name| Condition::find(listener, name));
        Some((text(&listener["name"]), conditions.into_iter().flatten().find(|it| it.is_false())?))
    })
}

/// A route's reference to a parent, with the defaults filled in.
#[derive(PartialEq)]
pub struct Parent<'a> {
    group: &'a str,
    pub kind: &'a str,
    namespace: &'a str,
    pub name: &'a str,
    section: &'a Json,
    port: &'a Json,
}

#[derive(Clone, Copy)]
pub struct Route<'a>(pub &'a Object);

impl<'a> Route<'a> {
    fn parent(self, reference: &'a Json) -> Parent<'a> {
        let field = |name: &str, default| reference[name].as_str().unwrap_or(default);
        Parent {
            group: field("group", GATEWAY_GROUP),
            kind: field("kind", "Gateway"),
            namespace: field("namespace", self.0.namespace().unwrap_or_default()),
            name: field("name", ""),
            section: &reference["sectionName"],
            port: &reference["port"],
        }
    }

    pub fn parents(self) -> impl Iterator<Item = Parent<'a>> {
        items(&self.0.spec()["parentRefs"]).iter().map(move |reference| self.parent(reference))
    }

    /// The statuses for this parent: one from each controller that has ever answered for it.
    pub fn answers(self, parent: &Parent<'_>) -> impl Iterator<Item = &'a Json> {
        items(&self.0.status()["parents"]).iter().filter(move |entry| self.parent(&entry["parentRef"]) == *parent)
    }
}
