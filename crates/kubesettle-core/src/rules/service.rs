//! A Service has settled when its EndpointSlices list exactly its ready, current pods.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::drain::Drain;
use super::phrases::{counted, named};
use super::{Context, Dependency, Pods, Related, RoutingError, Rule, Verdict};
use crate::WarningName;
use crate::model::interest::Filter;
use crate::model::labels::Selector;
use crate::model::object::{Object, Uid};
use crate::model::pin::Pin;
use crate::model::resource::{ENDPOINT_SLICES, PODS, Resource};
use crate::model::views::pod::{DEFAULT_GRACE_PERIOD, Pod};
use crate::model::views::service::{Endpoint, Service, endpoints, has_manual_endpoint};
use crate::model::views::workload::Workload;

pub const RULE: Rule = Rule {
    related,
    pods: Some(pods),
    depends_on: |service| Service(service).selector().map(Dependency::Pods),
    ..Rule::new(judge)
}
.reading(&["spec.type", "spec.selector", "status.loadBalancer.ingress"]);

fn related(_: &Resource, service: &Object, _pinned: &Object) -> Related {
    let Some(pods) = Service(service).selector() else { return Vec::new() };
    vec![(PODS, Filter::Labels(pods)), (ENDPOINT_SLICES, Filter::Labels(slices_of(service)))]
}

fn slices_of(service: &Object) -> Selector {
    Selector::equals("kubernetes.io/service-name", service.name())
}

/// What shows whether our write of a Service has cut it off, beside what its rule reads anyway.
pub fn related_to_former_selector(pin: &Pin) -> Related {
    let Some(former) = former_selector(pin) else { return Vec::new() };
    let mut related = vec![(PODS, Filter::Labels(former))];
    if Service(&pin.object).selector().is_none() {
        related.push((ENDPOINT_SLICES, Filter::Labels(slices_of(&pin.object))));
    }
    related
}

/// If the EndpointSlices cannot be read, the Service is taken to have such endpoints.
fn has_manual_endpoints(cx: &Context<'_>) -> bool {
    cx.related(&ENDPOINT_SLICES).is_none_or(|slices| {
        let own = slices.select(cx.object().namespace(), &slices_of(cx.object()));
        own.iter().any(|slice| has_manual_endpoint(&slice.object))
    })
}

/// A workload among the targets is diagnosed itself. Other pods are no release of the Service, so none is current.
fn pods<'a>(cx: &Context<'a>) -> Option<Pods<'a>> {
    if !cx.dependencies.is_empty() {
        return None;
    }
    let selector = Service(cx.object()).selector()?;
    Some(Pods::current_or_kept(cx.related(&PODS)?.select(cx.object().namespace(), &selector), |_| false))
}

fn judge(cx: &Context<'_>) -> Verdict {
    let service = Service(cx.object());
    let verdict = match service.selector() {
        Some(selector) => judge_routing(service, &selector, cx),
        None if service.is_external_name() => Verdict::ready("it is an alias for an external name"),
        None if was_cut_off(cx) && !has_manual_endpoints(cx) => Verdict::misrouted(
            RoutingError::NoSelector,
            "it had ready pods, and now has no selector and no other endpoints",
        ),
        None => Verdict::ready("it has no selector, so its endpoints are not waited for"),
    };
    if verdict.settled && service.lacks_address() {
        return Verdict::progressing("the load balancer has no address yet");
    }
    verdict
}

fn judge_routing(service: Service<'_>, selector: &Selector, cx: &Context<'_>) -> Verdict {
    let workloads = cx.dependencies;
    // Until its workloads have settled, the pods that it lists may be the ones on their way out.
    if let Some(unsettled) = workloads.iter().find(|workload| !workload.is_settled()) {
        return Verdict::waiting_for(unsettled);
    }
    if let Some(first) = workloads.first()
        && workloads.iter().all(|workload| workload.is_skipped)
    {
        let warning = format!("its pods are those of {}, which is not waited for", first.object);
        return Verdict::unjudged("it exists").warn(WarningName::SkippedWait, warning);
    }
    let (Some(pods), Some(slices)) = (cx.related(&PODS), cx.related(&ENDPOINT_SLICES)) else {
        return Verdict::ready("it exists");
    };
    let selected = pods.select(cx.object().namespace(), selector);
    let (ended, selected): (Vec<_>, Vec<_>) =
        selected.iter().map(|pod| Pod(&pod.object)).partition(|pod| pod.has_ended());
    let staying: Vec<_> = selected.iter().copied().filter(|pod| !pod.0.is_terminating()).collect();
    let routable: Vec<_> = selected.iter().copied().filter(|pod| is_routable(service, *pod)).collect();
    let listed: Vec<_> = slices.owned_by(cx.object()).flat_map(|slice| endpoints(&slice.object)).collect();

    if let Some(mismatch) = mismatch(service, &routable, &listed) {
        return Verdict::progressing(mismatch);
    }
    let verdict = if routable.is_empty() {
        judge_no_endpoints(selector, &staying, cx)
    } else if let Some((name, protocol)) = service.unlisted_port_name(&listed) {
        judge_unlisted_port(name, protocol, &staying)
    } else {
        Verdict::ready(format!("it routes to {}", counted(routable.len(), "pod")))
    };
    if !verdict.settled {
        return verdict;
    }

    // A pod that is stopping stays listed, and gets traffic wherever no ready pod is at hand.
    // A pod that has ended, such as a Job's, can stay listed for good, but gets none.
    let harmless: HashSet<&Uid> = staying.iter().chain(&ended).map(|pod| pod.0.uid()).collect();
    let leaving: BTreeSet<_> = listed
        .iter()
        .filter(|endpoint| !harmless.contains(&endpoint.pod_uid))
        .map(|endpoint| endpoint.pod_name)
        .collect();
    if leaving.is_empty() {
        return verdict;
    }
    let known: Option<Vec<_>> = leaving.iter().map(|name| pods.get(cx.object().namespace(), name)).collect();
    let drain = match known {
        Some(known) => Drain::of_pods(known, cx),
        None => Drain::of_unseen_pods(DEFAULT_GRACE_PERIOD, cx),
    };
    verdict.after_drain(drain, format!("{} still listed", named(leaving, "old pod")))
}

/// The verdict on a Service that routes to no pod. `staying` are the selected pods that are not being deleted.
fn judge_no_endpoints(selector: &Selector, staying: &[Pod<'_>], cx: &Context<'_>) -> Verdict {
    if !staying.is_empty() {
        return Verdict::progressing(format!("0 of {} ready", counted(staying.len(), "selected pod")));
    }
    if was_cut_off(cx) {
        let message = format!("it had ready pods, and its new selector {selector} matches no pod");
        return Verdict::misrouted(RoutingError::CutOff, message);
    }
    let pass = match cx.dependencies.first() {
        Some(workload) => Verdict::ready(format!("no endpoints, as {} has no pod to serve", workload.object)),
        None => Verdict::ready("no endpoints").warn(WarningName::NoEndpoints, format!("no pod matches {selector}")),
    };
    Verdict { has_no_ready_endpoint: true, ..pass }
}

/// The selector that the Service had before our write, if that was another.
fn former_selector(pin: &Pin) -> Option<Selector> {
    Service(pin.before()?).selector().filter(|former| Some(former) != Service(&pin.object).selector().as_ref())
}

fn was_cut_off(cx: &Context<'_>) -> bool {
    let former_pods = former_selector(cx.pin).map(|former| selected_pods(&former, cx)).unwrap_or_default();
    cx.history.was_cut_off || former_pods.iter().any(|pod| pod.is_ready())
}

/// Each selector that is read for a target can have a stream of its own.
fn selected_pods<'a>(selector: &Selector, cx: &Context<'a>) -> Vec<Pod<'a>> {
    let filter = Filter::Labels(selector.clone());
    let held = cx.related.iter().find(|(interest, _)| interest.resource == PODS && interest.filter == filter);
    let pods = held.into_iter().flat_map(|(_, store)| store.select(cx.object().namespace(), selector));
    pods.map(|seen| Pod(&seen.object)).filter(|pod| !pod.has_ended()).collect()
}

/// Holds a workload whose new pods break one of the `services`, which selected its pods before our write.
pub fn unless_cut_off(verdict: Verdict, services: &[Arc<Object>], cx: &Context<'_>) -> Verdict {
    if !verdict.settled || cx.related(&PODS).is_none() {
        return verdict;
    }
    for service in services {
        let Some(selector) = Service(service).selector() else { continue };
        let mut pods = selected_pods(&selector, cx);
        pods.retain(|pod| !pod.0.is_terminating());
        let name = service.name();
        if pods.is_empty() {
            let message = format!("its new pods do not match {selector}, which leaves service/{name} with no pod");
            return Verdict::misrouted(RoutingError::CutOff, message);
        }
        let had_port = |port: &(&str, &str)| {
            cx.pin.before().is_some_and(|before| Workload(before).named_ports().any(|old| old == *port))
        };
        let is_lost = |(port, protocol): &(&str, &str)| {
            pods.iter().all(|pod| pod.port(port, protocol).is_none() && !pod.sidecar_has_port(port, protocol))
        };
        if let Some((port, _)) = Service(service).named_target_ports().filter(had_port).find(is_lost) {
            let message =
                format!("its new pods have no port {port}, so that targetPort of service/{name} matches nothing");
            return Verdict::misrouted(RoutingError::UnknownPort, message);
        }
    }
    verdict
}

/// The verdict on a `targetPort` name that the EndpointSlices have no number for.
fn judge_unlisted_port(name: &str, protocol: &str, pods: &[Pod<'_>]) -> Verdict {
    if pods.iter().any(|pod| pod.port(name, protocol).is_some()) {
        return Verdict::progressing(format!("no pod that has the port {name} is ready"));
    }
    if pods.iter().any(|pod| pod.sidecar_has_port(name, protocol)) {
        // Older controllers do not look for a name there, and a newer one may be about to.
        return Verdict::progressing(format!("its EndpointSlices leave out the port {name}, which is a sidecar's"));
    }
    let message =
        format!("its targetPort {name} matches nothing, as no selected pod has a {protocol} port of that name");
    Verdict::misrouted(RoutingError::UnknownPort, message)
}

/// Whether the EndpointSlice controller lists this pod as ready.
fn is_routable(service: Service<'_>, pod: Pod<'_>) -> bool {
    pod.has_ip() && (service.publishes_unready_pods() || pod.is_ready() && !pod.0.is_terminating())
}

/// How the EndpointSlices differ from the pods that they should list, if they do.
fn mismatch(service: Service<'_>, routable: &[Pod<'_>], listed: &[Endpoint<'_>]) -> Option<String> {
    let by_uid: HashMap<&Uid, Pod<'_>> = routable.iter().map(|pod| (pod.0.uid(), *pod)).collect();
    let ready = || listed.iter().filter(|endpoint| endpoint.ready);
    let routed: HashSet<&Uid> = ready().map(|endpoint| &endpoint.pod_uid).collect();

    let missing: Vec<_> = routable.iter().filter(|pod| !routed.contains(pod.0.uid())).map(|pod| pod.0.name()).collect();
    if !missing.is_empty() {
        return Some(format!("its EndpointSlices do not route to {} yet", named(missing, "ready pod")));
    }
    let stale: BTreeSet<_> =
        ready().filter(|endpoint| !by_uid.contains_key(&endpoint.pod_uid)).map(|endpoint| endpoint.pod_name).collect();
    if !stale.is_empty() {
        return Some(format!("its EndpointSlices still route to {}", named(stale, "old or unready pod")));
    }
    // A Service has no generation, so the ports are the only sign that the controller has seen a change to them.
    let agrees = |endpoint: &Endpoint<'_>| {
        by_uid.get(&endpoint.pod_uid).is_some_and(|pod| service.agrees_on_ports(endpoint.slice, *pod))
    };
    if !ready().all(agrees) {
        return Some("its EndpointSlices do not have its current ports yet".to_owned());
    }
    None
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::resource::{ENDPOINT_SLICES, PODS, SERVICES};
    use crate::tests::fixtures::{Edit, RuleTest, owned, pod, service, slice, terminating, unready};

    fn scene(service: Json, pods: Vec<Json>, slice: Json) -> RuleTest {
        RuleTest::of(SERVICES, service).with(PODS, pods).with(ENDPOINT_SLICES, [slice])
    }

    #[test]
    fn table() {
        let routes = "ready: it routes to 1 pod";
        let unrouted = "progressing: its EndpointSlices do not route to 1 ready pod (b) yet";
        let old_ports = "progressing: its EndpointSlices do not have its current ports yet";
        let with = |field: &str, value: Json| service().set(&format!("/spec/{field}"), value);
        let b = || slice(&[("b", true)]);
        let named_port = |number: u32| {
            pod("b")
                .set("/spec/containers/0/ports", json!([{"name": "http", "containerPort": number, "protocol": "TCP"}]))
        };
        let sidecar =
            json!([{"name": "proxy", "restartPolicy": "Always", "ports": [{"name": "http", "protocol": "TCP"}]}]);
        let with_sidecar = || pod("b").set("/spec/initContainers", sidecar.clone());
        let balancer = || with("type", json!("LoadBalancer"));
        for (service, pods, slice, expected) in [
            (service(), vec![pod("b")], b(), routes),
            (service(), vec![pod("b")], slice(&[("a", true)]), unrouted),
            (service(), vec![pod("b")], slice(&[("b", false)]), unrouted),
            (service(), vec![pod("b")], owned(b(), "Service", "an-earlier-web"), unrouted),
            (service(), vec![pod("b").set("/metadata/uid", "same-name-new-pod")], b(), unrouted),
            (
                service(),
                vec![terminating(pod("a")), pod("b")],
                slice(&[("a", true), ("b", true)]),
                "progressing: its EndpointSlices still route to 1 old or unready pod (a)",
            ),
            (service(), vec![pod("b")], slice(&[("a", false), ("b", true)]), "ready: it routes to 1 pod [undrained]"),
            (service(), vec![unready(pod("a")), pod("b")], slice(&[("a", false), ("b", true)]), routes),
            (service(), vec![unready(pod("b"))], slice(&[("b", false)]), "progressing: 0 of 1 selected pod ready"),
            (with("publishNotReadyAddresses", json!(true)), vec![unready(pod("b"))], b(), routes),
            (with("ports/0/targetPort", json!(9090)), vec![pod("b")], b(), old_ports),
            (with("ports", json!([])), vec![pod("b")], b(), old_ports),
            (with("ports/0/targetPort", json!("http")), vec![named_port(9090)], b(), old_ports),
            (with("ports/0/targetPort", json!("http")), vec![named_port(8080)], b(), routes),
            (
                service(),
                vec![pod("b").set("/metadata/labels/app", "db")],
                slice(&[]),
                "ready: no endpoints [no-endpoints]",
            ),
            (
                service(),
                vec![pod("b").set("/status/phase", "Succeeded")],
                slice(&[]),
                "ready: no endpoints [no-endpoints]",
            ),
            (
                with("selector", Json::Null),
                vec![],
                b(),
                "ready: it has no selector, so its endpoints are not waited for",
            ),
            (with("type", json!("ExternalName")), vec![pod("a")], b(), "ready: it is an alias for an external name"),
            (
                with("ports/0/targetPort", json!("htpp")),
                vec![named_port(8080)],
                b().set("/ports", json!([])),
                "progressing: its targetPort htpp matches nothing, as no selected pod has a TCP port of that name",
            ),
            (
                service(),
                vec![pod("job").set("/status/phase", "Succeeded"), pod("b")],
                slice(&[("job", false), ("b", true)]),
                routes,
            ),
            (with("ports/0/targetPort", json!("http")), vec![with_sidecar()], b(), routes),
            (
                with("ports/0/targetPort", json!("http")),
                vec![with_sidecar()],
                b().set("/ports", json!([])),
                "progressing: its EndpointSlices leave out the port http, which is a sidecar's",
            ),
            (balancer(), vec![pod("b")], b(), "progressing: the load balancer has no address yet"),
            (balancer().set("/status/loadBalancer/ingress", json!([{"hostname": "lb"}])), vec![pod("b")], b(), routes),
            (balancer().set("/spec/externalIPs", json!(["192.0.2.1"])), vec![pod("b")], b(), routes),
        ] {
            scene(service, pods, slice).gives(expected);
        }
    }

    #[test]
    fn a_workload_of_the_same_command_is_awaited_and_explains_an_empty_service() {
        scene(service(), vec![pod("a")], slice(&[("a", true)]))
            .depending_on_a_deployment(false)
            .gives("progressing: waiting for deployment.apps/web");
        scene(service(), vec![], slice(&[]))
            .depending_on_a_deployment(true)
            .gives("ready: no endpoints, as deployment.apps/web has no pod to serve");
        scene(service(), vec![unready(pod("of-another"))], slice(&[]))
            .depending_on_a_deployment(true)
            .gives("progressing: 0 of 1 selected pod ready");
    }
}
