//! Faults of the control plane, injected by a proxy in front of the real API server.

mod discovery;
mod reads;
mod watches;
mod writes;

use testkit::{Fault, Proxy, Request};

use crate::support::{CLUSTER, until};

/// Also returns the flag that sends a command through it.
pub fn start_proxy() -> (Proxy, String) {
    let proxy = CLUSTER.start_proxy().unwrap();
    let flag = format!("--server {}", proxy.server());
    (proxy, flag)
}

/// Waits until the server has accepted so many watches of this resource, in all.
pub fn until_watching(proxy: &Proxy, resource: &str, count: usize) {
    let pattern = format!("watch {resource}");
    until(&pattern, || proxy.requests(|request| request.is(&pattern) && request.code == Some(200)).len() >= count);
}

/// Each way in which a request can fail for a while, with the message for it.
fn transient_faults() -> Vec<(Fault, &'static str)> {
    vec![
        (Fault::Reset, "connection"),
        (Fault::Status(500), "etcdserver: leader changed"),
        (Fault::Status(503), "currently unable to handle the request"),
        (Fault::Status(504), "did not complete within the allotted timeout"),
        (Fault::Throttled(1), "too many requests"),
        (Fault::Page(502), "something other than the API server answered 502"),
        (Fault::Page(404), "something other than the API server answered 404"),
        (Fault::Page(302), "something other than the API server answered 302"),
        (Fault::Page(200), "the reply is not an object of the API"),
        (Fault::Body(r#"{"kind": "Status", "items": []}"#.into()), "the reply"),
    ]
}

/// A loop with no pause makes hundreds of requests a second. A slow machine only makes fewer.
#[track_caller]
pub fn assert_paced(requests: &[Request]) {
    let seconds = (requests[requests.len() - 1].at - requests[0].at).as_secs_f64();
    assert!(requests.len() as f64 <= 10.0 + 5.0 * seconds, "{} requests in {seconds} s", requests.len());
}
