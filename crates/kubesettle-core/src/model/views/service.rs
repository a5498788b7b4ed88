//! Services and their EndpointSlices.

use super::load_balancer_address;
use super::pod::Pod;
use crate::json::{Json, items, text};
use crate::model::labels::Selector;
use crate::model::object::{Object, Uid};

#[derive(Clone, Copy)]
pub struct Service<'a>(pub &'a Object);

impl<'a> Service<'a> {
    pub fn is_external_name(self) -> bool {
        self.0.spec()["type"] == "ExternalName"
    }

    /// `None` if no controller fills in its endpoints.
    pub fn selector(self) -> Option<Selector> {
        let selector = Selector::from_map(&self.0.spec()["selector"]);
        if selector.is_empty() || self.is_external_name() { None } else { Some(selector) }
    }

    pub fn publishes_unready_pods(self) -> bool {
        self.0.spec()["publishNotReadyAddresses"] == true
    }

    pub fn lacks_address(self) -> bool {
        self.0.spec()["type"] == "LoadBalancer"
            && load_balancer_address(self.0.status()).is_none()
            && items(&self.0.spec()["externalIPs"]).is_empty()
    }

    /// The first `targetPort` that is a name and that none of these endpoints' slices has a number for, with its protocol.
    pub fn unlisted_port_name(self, endpoints: &[Endpoint<'_>]) -> Option<(&'a str, &'a str)> {
        let is_listed = |port: &Json| {
            let mut listed = endpoints
                .iter()
                .filter(|endpoint| endpoint.ready)
                .flat_map(|endpoint| items(&endpoint.slice.json()["ports"]));
            listed.any(|entry| is_entry_for(port, entry))
        };
        let port =
            items(&self.0.spec()["ports"]).iter().find(|port| port["targetPort"].is_string() && !is_listed(port))?;
        Some((text(&port["targetPort"]), text(&port["protocol"])))
    }

    /// The name and protocol of each `targetPort` that is a name.
    pub fn named_target_ports(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        items(&self.0.spec()["ports"])
            .iter()
            .filter_map(|port| Some((port["targetPort"].as_str()?, text(&port["protocol"]))))
    }

    /// The number and the `targetPort` of its TCP port with this name or number.
    pub fn tcp_port(self, wanted: &Json) -> Option<(u64, &'a Json)> {
        let mut ports = items(&self.0.spec()["ports"]).iter().filter(|port| port["protocol"] == "TCP");
        let port = ports.find(|port| port["name"] == *wanted || port["port"] == *wanted)?;
        // A headless Service is not proxied, so its clients use its own port.
        let is_headless = self.0.spec()["clusterIP"] == "None";
        let target = if is_headless { &port["port"] } else { &port["targetPort"] };
        Some((port["port"].as_u64()?, target))
    }

    /// Whether the slice sends each of the Service's present ports to the right port of this pod, and has no other.
    pub fn agrees_on_ports(self, slice: &Object, pod: Pod<'_>) -> bool {
        let wanted = items(&self.0.spec()["ports"]);
        let listed = items(&slice.json()["ports"]);
        let is_listed = |port: &Json| {
            let target = &port["targetPort"];
            // A name that the pod does not define is left out of the slice.
            let number = target.as_u64().or_else(|| pod.port(text(target), text(&port["protocol"])));
            number.is_none_or(|number| listed.iter().any(|entry| is_entry_for(port, entry) && entry["port"] == number))
        };
        wanted.iter().all(is_listed) && listed.iter().all(|entry| wanted.iter().any(|port| is_entry_for(port, entry)))
    }
}

/// Whether this entry in the ports of an EndpointSlice is for that port of its Service.
fn is_entry_for(port: &Json, entry: &Json) -> bool {
    text(&port["name"]) == text(&entry["name"]) && port["protocol"] == entry["protocol"]
}

/// One pod in an EndpointSlice.
pub struct Endpoint<'a> {
    pub slice: &'a Object,
    pub pod_uid: Uid,
    pub pod_name: &'a str,
    pub ready: bool,
}

/// Whether it lists an address that was not put there for a pod.
pub fn has_manual_endpoint(slice: &Object) -> bool {
    items(&slice.json()["endpoints"]).iter().any(|endpoint| endpoint["targetRef"]["kind"] != "Pod")
}

pub fn endpoints(slice: &Object) -> impl Iterator<Item = Endpoint<'_>> {
    items(&slice.json()["endpoints"]).iter().filter_map(move |endpoint| {
        Some(Endpoint {
            slice,
            pod_uid: Uid::read(&endpoint["targetRef"]["uid"])?,
            pod_name: text(&endpoint["targetRef"]["name"]),
            // The API defines an omitted `ready` as true.
            ready: endpoint["conditions"]["ready"] != false,
        })
    })
}
