//! Carries one local connection to a pod, and to another only if the first cannot have received any of it.
//!
//! The socket to the kubelet has two channels, for the data and for an error. Each message begins with its channel's
//! number, and the first on each channel only repeats the port.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::{FutureExt, SinkExt, StreamExt};
use kubesettle_core::internal::commands::{Route, Routes};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::Tunnel;
use crate::client::api::Call;

const DATA: u8 = 0;
const CHUNK: usize = 32 << 10;
/// A request that is longer than this is not kept, and so cannot be sent again.
const MAX_KEPT: usize = 1 << 20;
/// How long the news that a pod is going away may trail a connection that it has dropped.
const NEWS_LAG: Duration = Duration::from_secs(2);
/// The protocol cannot pass on that a client has finished sending. Such a connection ends after this long a silence,
/// before and after the reply has begun.
const SILENCE_AFTER_END: [Duration; 2] = [Duration::from_secs(30), Duration::from_secs(2)];

/// How long the far end may take to pass on what it has been sent, and to confirm the end.
const CLOSE_LIMIT: Duration = Duration::from_secs(30);
/// Once the tunnel is to finish, a client that is silent for this long has sent all.
const SILENCE_AT_FINISH: Duration = Duration::from_millis(200);

/// What a container runtime says when it has not connected to the pod's port. It reads no data before it has.
/// The words are those of containerd's `sandbox_portforward_linux.go`.
const NEVER_CONNECTED: [&str; 4] =
    ["failed to connect to localhost", "failed to dial", "failed to find sandbox", "network namespace for sandbox"];

/// An attempt that brought no byte of a reply.
struct Unanswered {
    reason: String,
    /// Whether the pod may have accepted the connection, and so read what was sent.
    may_have_connected: bool,
}

pub struct Connection<'a> {
    tunnel: &'a Tunnel,
    client: TcpStream,
    /// Which of the ports that were asked for.
    port: usize,
    routes: watch::Receiver<Routes>,
    /// All that the client has sent, for as long as it may have to be sent again.
    kept: Option<Vec<u8>>,
}

impl<'a> Connection<'a> {
    pub fn new(tunnel: &'a Tunnel, client: TcpStream, port: usize) -> Self {
        Self { tunnel, client, port, routes: tunnel.routes.clone(), kept: Some(Vec::new()) }
    }

    /// Gives the reason if no pod took it.
    pub async fn carry(mut self) -> Result<(), String> {
        let (mut tried, mut reason) = (Vec::new(), "no pod became ready in time".to_owned());
        while let Some(route) = self.next_route(&mut tried).await {
            let Err(unanswered) = self.attempt(&route).await else { return Ok(()) };
            reason = format!("pod {}: {}", route.pod, unanswered.reason);
            let Some(sent) = &self.kept else { break };
            if unanswered.may_have_connected {
                // Even a pod that is stopping may have acted on the request.
                if !sent.is_empty() {
                    break;
                }
                // A pod that is staying has closed an idle connection on purpose.
                if timeout(NEWS_LAG, leaves(&mut self.routes, &route)).await.is_err() {
                    break;
                }
            }
            tried.push(route);
        }
        Err(reason)
    }

    async fn next_route(&mut self, tried: &mut Vec<Route>) -> Option<Route> {
        loop {
            let routes = self.routes.borrow_and_update().clone();
            // One that has left and comes back has been restarted, and gets another chance.
            tried.retain(|route| routes.contains(route));
            if let Some(untried) = routes.iter().find(|route| !tried.contains(route)) {
                return Some(untried.clone());
            }
            let patience = if routes.is_empty() { self.tunnel.patience } else { NEWS_LAG };
            timeout(patience, self.routes.changed()).await.ok()?.ok()?;
        }
    }

    async fn attempt(&mut self, route: &Route) -> Result<(), Unanswered> {
        let unsent = |reason| Unanswered { reason, may_have_connected: false };
        let port = route.ports.get(self.port).map(|(_, port)| port.to_string()).unwrap_or_default();
        let path = ["namespaces", &self.tunnel.namespace, "pods", &route.pod, "portforward"];
        let call = Call::get_in("", "v1", path).query("ports", &port);
        let (mut to_pod, mut from_pod) = tokio::select! {
            socket = self.tunnel.transport.upgrade(&call) => socket.map_err(|failure| unsent(failure.to_string()))?.split(),
            () = leaves(&mut self.routes, route) => return Err(unsent("it has gone away".to_owned())),
        };
        let (mut from_client, mut to_client) = self.client.split();
        let (has_reply, progress) = (AtomicBool::new(false), tokio::sync::Notify::new());
        let (kept, finish, has_closed) = (&mut self.kept, &self.tunnel.finish, AtomicBool::new(false));
        let upward = async {
            let frame = |data: &[u8]| Message::binary([&[DATA], data].concat());
            let mut chunk = kept.clone().unwrap_or_default();
            // A failure to send shows on the way down too, along with what the pod had to say first.
            while chunk.is_empty() || to_pod.send(frame(&chunk)).await.is_ok() {
                chunk = Vec::with_capacity(CHUNK);
                tokio::select! {
                    biased;
                    read = from_client.read_buf(&mut chunk) => if !matches!(read, Ok(1..)) { break },
                    () = finish.triggered().then(|()| sleep(SILENCE_AT_FINISH)) => break,
                }
                let is_needed = |kept: &Vec<u8>| kept.len() < MAX_KEPT && !has_reply.load(Ordering::Relaxed);
                *kept = kept.take().filter(is_needed);
                kept.iter_mut().for_each(|kept| kept.extend(&chunk));
            }
            loop {
                tokio::select! {
                    () = sleep(SILENCE_AFTER_END[usize::from(has_reply.load(Ordering::Relaxed))]) => break,
                    () = finish.triggered() => break,
                    () = progress.notified() => {}
                }
            }
            // Dropping the socket could lose data that is still on its way. The far end confirms this only after that.
            has_closed.store(true, Ordering::Relaxed);
            drop(to_pod.close().await);
            sleep(CLOSE_LIMIT).await;
        };
        let downward = async {
            let (mut has_greeted, mut client_listens) = ([false; 2], true);
            let reason = loop {
                let message = match from_pod.next().await {
                    Some(Ok(Message::Binary(message))) => message,
                    Some(Ok(Message::Close(_)) | Err(_)) | None => {
                        break "it closed the connection with no reply".to_owned();
                    }
                    Some(Ok(_)) => continue,
                };
                let Some((channel, content)) = message.split_first().filter(|(_, content)| !content.is_empty()) else {
                    continue;
                };
                if !std::mem::replace(&mut has_greeted[usize::from(*channel != DATA)], true) {
                    continue;
                }
                if *channel != DATA {
                    break String::from_utf8_lossy(content).into_owned();
                }
                has_reply.store(true, Ordering::Relaxed);
                if !client_listens {
                    continue;
                }
                // A client that is slow to read is not silent.
                let mut write = std::pin::pin!(to_client.write_all(content));
                client_listens = loop {
                    progress.notify_one();
                    if let Ok(written) = timeout(SILENCE_AFTER_END[1] / 2, &mut write).await {
                        break written.is_ok();
                    }
                };
            };
            if has_reply.load(Ordering::Relaxed) {
                Ok(())
            } else if reason.contains("connect: connection refused") {
                Err(unsent(format!("nothing listens on port {port}")))
            } else if NEVER_CONNECTED.iter().any(|words| reason.contains(words)) {
                Err(unsent(reason))
            } else if has_closed.load(Ordering::Relaxed) {
                Ok(())
            } else {
                Err(Unanswered { reason, may_have_connected: true })
            }
        };
        tokio::select! {
            ending = downward => ending,
            () = upward => Ok(()),
        }
    }
}

/// Returns once the pod is not among the routes.
async fn leaves(routes: &mut watch::Receiver<Routes>, route: &Route) {
    drop(routes.wait_for(|routes| !routes.iter().any(|other| other.uid == route.uid)).await);
}
