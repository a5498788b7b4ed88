//! The local end of a port-forward. It moves bytes; the core says to which pods.

mod connection;
mod ports;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::future::select_all;
use kubesettle_core::internal::session::{Route, Routes};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use self::connection::Connection;
pub use self::ports::PortMapping;
use super::api::{Call, EarlyExit, Transport};
use crate::{Interrupt, Outcome, Update};

/// The pause after a connection could not be accepted, as when the process is out of files.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// How long the connections that are open get to pass on their data, once the tunnel is to finish.
const FINISH_LIMIT: Duration = Duration::from_secs(60);

/// What is to be listened on.
#[derive(Clone)]
pub struct ListenConfig {
    pub namespace: String,
    /// With no addresses, it listens on loopback.
    pub addresses: Vec<IpAddr>,
    pub ports: Vec<PortMapping>,
    /// How long a connection waits while no pod is ready.
    pub patience: Duration,
    pub finish: Interrupt,
}

struct Tunnel {
    transport: Arc<Transport>,
    namespace: String,
    patience: Duration,
    finish: Interrupt,
    routes: watch::Receiver<Routes>,
}

/// Begins to listen once there is a route, so that a client that can connect is also served.
pub async fn run(
    transport: Arc<Transport>,
    ListenConfig { namespace, addresses, ports, patience, finish }: ListenConfig,
    mut routes: watch::Receiver<Routes>,
    emit: impl Fn(Update) + Clone + Send + 'static,
) -> Result<(), EarlyExit> {
    let Some(first) =
        routes.wait_for(|routes| !routes.is_empty()).await.ok().and_then(|routes| routes.first().cloned())
    else {
        return Ok(());
    };
    check_permission(&transport, &namespace, &first).await?;
    let mut listeners = Vec::new();
    let mut listening = Vec::new();
    for (index, (mapping, (declared, remote))) in ports.iter().zip(first.ports).enumerate() {
        let bound = ports::listen(&addresses, mapping.local.unwrap_or(declared)).await;
        for listener in bound.map_err(|error| EarlyExit(Outcome::Failed, error.to_string()))? {
            listening.extend(listener.local_addr().map(|address| (address, remote)));
            listeners.push((index, listener));
        }
    }
    emit(Update::listening(listening));
    let tunnel = Arc::new(Tunnel { transport, namespace, patience, finish, routes });
    let mut connections = JoinSet::new();
    loop {
        let accepts =
            listeners.iter().map(|(index, listener)| Box::pin(async move { (*index, listener.accept().await) }));
        // A connection that was made just before the end may still be waiting to be accepted.
        let has_finished = async {
            tunnel.finish.triggered().await;
            sleep(ACCEPT_PAUSE).await;
        };
        let (port, accepted) = tokio::select! {
            biased;
            (accepted, ..) = select_all(accepts) => accepted,
            () = has_finished => break,
        };
        let Ok((client, _)) = accepted else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        drop(client.set_nodelay(true));
        while connections.try_join_next().is_some() {}
        let tunnel = tunnel.clone();
        let emit = emit.clone();
        connections.spawn(async move {
            if let Err(error) = Connection::new(&tunnel, client, port).forward().await {
                emit(Update::notice(format!("a connection was not forwarded: {error}")));
            }
        });
    }
    drop(listeners);
    Err(match timeout(FINISH_LIMIT, connections.join_all()).await {
        Ok(_) => EarlyExit(Outcome::Interrupted, String::new()),
        Err(_) => {
            EarlyExit(Outcome::Failed, format!("connections were cut, as they had not ended after {FINISH_LIMIT:?}"))
        }
    })
}

/// A request with no port is authorized like any other and then refused, so it reaches no container.
async fn check_permission(transport: &Transport, namespace: &str, route: &Route) -> Result<(), EarlyExit> {
    let call = Call::get_in("", "v1", ["namespaces", namespace, "pods", &route.pod, "portforward"]);
    match transport.upgrade(&call).await {
        Err(failure) if failure.code() == Some(403) => {
            Err(EarlyExit(Outcome::Unreachable, format!("cannot forward ports: {failure}")))
        }
        _ => Ok(()),
    }
}
