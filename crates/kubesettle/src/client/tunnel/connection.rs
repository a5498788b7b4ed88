//! Carries one local connection to a pod, and to another only if the first cannot have received any of it.
//!
//! The socket to the kubelet has two channels, for the data and for an error. Each message begins with its channel's
//! number, and the first on each channel only repeats the port.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::{FutureExt, SinkExt, StreamExt};
use kubesettle_core::internal::session::{Route, Routes};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::Tunnel;
use crate::client::api::{Call, Failure};

const DATA_CHANNEL: u8 = 0;
const CHUNK_BYTES: usize = 32 << 10;
/// A request that is longer than this is not kept, and so cannot be sent again.
const MAX_RESEND_BYTES: usize = 1 << 20;
/// How long after a pod has dropped a connection the watch event that it is going away may arrive.
const MAX_EVENT_LAG: Duration = Duration::from_secs(2);
/// The protocol cannot pass on that a client has finished sending. Such a connection ends after this long a silence.
const SILENCE_BEFORE_REPLY: Duration = Duration::from_secs(30);
/// The silence that ends such a connection once the reply has begun.
const SILENCE_DURING_REPLY: Duration = Duration::from_secs(2);

/// How long the far end may take to pass on what it has been sent, and to confirm the end.
const CLOSE_LIMIT: Duration = Duration::from_secs(30);
/// Once the tunnel is to finish, a client that is silent for this long has sent all.
const SILENCE_AT_FINISH: Duration = Duration::from_millis(200);

/// What a container runtime says when it has not connected to the pod's port. It reads no data before it has.
/// The words are those of containerd's `sandbox_portforward_linux.go`.
const NEVER_CONNECTED: [&str; 4] =
    ["failed to connect to localhost", "failed to dial", "failed to find sandbox", "network namespace for sandbox"];

/// Why no pod has answered a connection.
#[derive(Debug, thiserror::Error)]
pub enum ForwardError {
    #[error("no pod became ready in time")]
    NoPod,
    #[error("pod {pod}: {reason}")]
    Unanswered { pod: String, reason: AttemptError },
}

/// Why an attempt has brought no byte of a reply.
#[derive(Debug, thiserror::Error)]
pub enum AttemptError {
    #[error("{0}")]
    Upgrade(Failure),
    #[error("it has gone away")]
    PodGone,
    #[error("nothing listens on port {port}")]
    Refused { port: String },
    #[error("{message}")]
    NeverConnected { message: String },
    /// Any other message on the error channel.
    #[error("{message}")]
    Runtime { message: String },
    #[error("it closed the connection with no reply")]
    Closed,
}

impl AttemptError {
    /// Classifies the container runtime's message on the error channel.
    fn from_runtime(message: &[u8], port: &str) -> Self {
        let message = String::from_utf8_lossy(message).into_owned();
        if message.contains("connect: connection refused") {
            Self::Refused { port: port.to_owned() }
        } else if NEVER_CONNECTED.iter().any(|words| message.contains(words)) {
            Self::NeverConnected { message }
        } else {
            Self::Runtime { message }
        }
    }

    /// Whether the pod may have accepted the connection, and so read what was sent.
    fn may_have_connected(&self) -> bool {
        matches!(self, Self::Runtime { .. } | Self::Closed)
    }
}

pub struct Connection<'a> {
    tunnel: &'a Tunnel,
    client: TcpStream,
    /// The index of its port among those that were asked for.
    port_index: usize,
    routes: watch::Receiver<Routes>,
    /// All that the client has sent, for as long as it may have to be sent again.
    resend_buffer: Option<Vec<u8>>,
}

impl<'a> Connection<'a> {
    pub fn new(tunnel: &'a Tunnel, client: TcpStream, port_index: usize) -> Self {
        Self { tunnel, client, port_index, routes: tunnel.routes.clone(), resend_buffer: Some(Vec::new()) }
    }

    /// Forwards the connection until it ends.
    pub async fn forward(mut self) -> Result<(), ForwardError> {
        let mut tried = Vec::new();
        let mut error = ForwardError::NoPod;
        while let Some(route) = self.next_route(&mut tried).await {
            let Err(reason) = self.attempt(&route).await else { return Ok(()) };
            let may_have_connected = reason.may_have_connected();
            error = ForwardError::Unanswered { pod: route.pod.clone(), reason };
            let Some(sent) = &self.resend_buffer else { break };
            if may_have_connected {
                // Even a pod that is stopping may have acted on the request.
                if !sent.is_empty() {
                    break;
                }
                // A pod that is staying has closed an idle connection on purpose.
                if timeout(MAX_EVENT_LAG, route_removed(&mut self.routes, &route)).await.is_err() {
                    break;
                }
            }
            tried.push(route);
        }
        Err(error)
    }

    async fn next_route(&mut self, tried: &mut Vec<Route>) -> Option<Route> {
        loop {
            let routes = self.routes.borrow_and_update().clone();
            // A pod that has left and comes back has been restarted, so it is tried again.
            tried.retain(|route| routes.contains(route));
            if let Some(untried) = routes.iter().find(|route| !tried.contains(route)) {
                return Some(untried.clone());
            }
            let patience = if routes.is_empty() { self.tunnel.patience } else { MAX_EVENT_LAG };
            timeout(patience, self.routes.changed()).await.ok()?.ok()?;
        }
    }

    async fn attempt(&mut self, route: &Route) -> Result<(), AttemptError> {
        let port = route.ports.get(self.port_index).map(|(_, port)| port.to_string()).unwrap_or_default();
        let path = ["namespaces", &self.tunnel.namespace, "pods", &route.pod, "portforward"];
        let call = Call::get_in("", "v1", path).query("ports", &port);
        let (mut to_pod, mut from_pod) = tokio::select! {
            socket = self.tunnel.transport.upgrade(&call) => socket.map_err(AttemptError::Upgrade)?.split(),
            () = route_removed(&mut self.routes, route) => return Err(AttemptError::PodGone),
        };
        let (mut from_client, mut to_client) = self.client.split();
        let has_reply = AtomicBool::new(false);
        let has_closed = AtomicBool::new(false);
        let progress = tokio::sync::Notify::new();
        let resend_buffer = &mut self.resend_buffer;
        let finish = &self.tunnel.finish;
        let upload = async {
            let frame = |data: &[u8]| Message::binary([&[DATA_CHANNEL], data].concat());
            let mut chunk = resend_buffer.clone().unwrap_or_default();
            // A failure to send shows in the download too, along with what the pod had to say first.
            while chunk.is_empty() || to_pod.send(frame(&chunk)).await.is_ok() {
                chunk = Vec::with_capacity(CHUNK_BYTES);
                tokio::select! {
                    biased;
                    read = from_client.read_buf(&mut chunk) => if !matches!(read, Ok(1..)) { break },
                    () = finish.triggered().then(|()| sleep(SILENCE_AT_FINISH)) => break,
                }
                match resend_buffer {
                    Some(buffer) if buffer.len() < MAX_RESEND_BYTES && !has_reply.load(Ordering::Relaxed) => {
                        buffer.extend(&chunk)
                    }
                    _ => *resend_buffer = None,
                }
            }
            loop {
                let silence =
                    if has_reply.load(Ordering::Relaxed) { SILENCE_DURING_REPLY } else { SILENCE_BEFORE_REPLY };
                tokio::select! {
                    () = sleep(silence) => break,
                    () = finish.triggered() => break,
                    () = progress.notified() => {}
                }
            }
            // Dropping the socket could lose data that is still on its way. The far end confirms this only after that.
            has_closed.store(true, Ordering::Relaxed);
            drop(to_pod.close().await);
            sleep(CLOSE_LIMIT).await;
        };
        let download = async {
            // For the data channel and the error channel, whether its first message has come.
            let mut has_sent_port = [false; 2];
            let mut client_listens = true;
            let error = loop {
                let message = match from_pod.next().await {
                    Some(Ok(Message::Binary(message))) => message,
                    Some(Ok(Message::Close(_)) | Err(_)) | None => {
                        break AttemptError::Closed;
                    }
                    Some(Ok(_)) => continue,
                };
                let Some((channel, content)) = message.split_first().filter(|(_, content)| !content.is_empty()) else {
                    continue;
                };
                if !std::mem::replace(&mut has_sent_port[usize::from(*channel != DATA_CHANNEL)], true) {
                    continue;
                }
                if *channel != DATA_CHANNEL {
                    break AttemptError::from_runtime(content, &port);
                }
                has_reply.store(true, Ordering::Relaxed);
                if !client_listens {
                    continue;
                }
                // A client that is slow to read is not silent.
                let mut write = std::pin::pin!(to_client.write_all(content));
                client_listens = loop {
                    progress.notify_one();
                    if let Ok(written) = timeout(SILENCE_DURING_REPLY / 2, &mut write).await {
                        break written.is_ok();
                    }
                };
            };
            let has_ended_normally = has_closed.load(Ordering::Relaxed) && error.may_have_connected();
            if has_reply.load(Ordering::Relaxed) || has_ended_normally { Ok(()) } else { Err(error) }
        };
        tokio::select! {
            ending = download => ending,
            () = upload => Ok(()),
        }
    }
}

/// Returns once the pod is not among the routes.
async fn route_removed(routes: &mut watch::Receiver<Routes>, route: &Route) {
    drop(routes.wait_for(|routes| !routes.iter().any(|other| other.uid == route.uid)).await);
}
