//! A proxy in front of the real API server, which breaks what a test tells it to and keeps a log of the requests.

mod fault;
mod relay;
mod request;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
pub use fault::{Break, Fault};
use kube::Client;
pub use request::Request;
use tokio::sync::broadcast;

use crate::{Api, Identity, tls};

/// It serves the API below this path, as a gateway to several clusters does.
const PREFIX: &str = "/clusters/local";

type FaultRule = Box<dyn FnMut(&Request) -> Option<Fault> + Send>;

/// A request with no token gets all permissions. A request with a token gets that token's.
pub struct Proxy {
    port: u16,
    shared: Arc<Shared>,
}

struct Shared {
    administrator: Client,
    anonymous: Client,
    rule: Mutex<FaultRule>,
    log: Mutex<Vec<Request>>,
    /// Each watch that is being relayed has a receiver.
    breaks: broadcast::Sender<Break>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Proxy {
    pub(crate) fn start(api: &Api, administrator: Client, anonymous: Client, identity: &Identity) -> Result<Self> {
        let shared = Arc::new(Shared {
            administrator,
            anonymous,
            rule: Mutex::new(Box::new(|_| None)),
            log: Mutex::default(),
            breaks: broadcast::channel(16).0,
        });
        let for_requests = shared.clone();
        Ok(Self {
            port: tls::serve(api, identity, move |exchange| relay::answer(exchange, for_requests.clone()))?,
            shared,
        })
    }

    /// The address for a kubeconfig.
    pub fn server(&self) -> String {
        format!("https://127.0.0.1:{}{PREFIX}", self.port)
    }

    /// From now on `rule` decides which fault each request gets.
    pub fn follow(&self, rule: impl FnMut(&Request) -> Option<Fault> + Send + 'static) {
        *locked(&self.shared.rule) = Box::new(rule);
    }

    /// From now on every request that matches gets this fault, and the others get none.
    pub fn always(&self, matches: impl Fn(&Request) -> bool + Send + 'static, fault: Fault) {
        self.follow(move |request| if matches(request) { Some(fault.clone()) } else { None });
    }

    /// The next requests that match get these faults, one each.
    pub fn next(&self, matches: impl Fn(&Request) -> bool + Send + 'static, faults: impl Into<Vec<Fault>>) {
        let mut faults = faults.into().into_iter();
        self.follow(move |request| if matches(request) { faults.next() } else { None });
    }

    /// Lets every request through again.
    pub fn heal(&self) {
        self.follow(|_| None);
    }

    /// Breaks the watches that are open.
    pub fn break_watches(&self, how: Break) {
        // It fails only if there are none.
        let _ = self.shared.breaks.send(how);
    }

    /// How many watches it is relaying now.
    pub fn open_watches(&self) -> usize {
        self.shared.breaks.receiver_count()
    }

    /// The requests so far that match, in order.
    pub fn requests(&self, matches: impl Fn(&Request) -> bool) -> Vec<Request> {
        locked(&self.shared.log).iter().filter(|request| matches(request)).cloned().collect()
    }
}
