//! What the API server asks of a kubelet here: a container's log, and a connection to a pod's port.

use anyhow::{Context, Result};
use futures::{SinkExt, StreamExt};
use http::Method;
use kube::Client;
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::script;
use crate::api::send;
use crate::tls::Exchange;

/// To `GET /containerLogs/NAMESPACE/POD/CONTAINER?…` or `GET /portForward/NAMESPACE/POD?port=PORT`.
pub async fn answer(exchange: Exchange, client: Client) -> Result<()> {
    let target = exchange.head.split(' ').nth(1).context("not a request")?.to_owned();
    let [_, endpoint, namespace, name, ..] = target.split(['/', '?']).collect::<Vec<_>>()[..] else { return Ok(()) };
    let pod = send(&client, Method::GET, &format!("/api/v1/namespaces/{namespace}/pods/{name}"), None).await?;
    match target.split_once("port=") {
        Some((_, port)) if endpoint == "portForward" => forward(exchange, &pod, port.parse()?).await,
        // Every instance of every container has printed the same.
        _ => exchange.reply("text/plain", script::log(&pod)).await,
    }
}

/// The pod answers the first message with its image, the port and that message, and closes the connection.
async fn forward(mut exchange: Exchange, pod: &Value, port: u16) -> Result<()> {
    let key = derive_accept_key(exchange.header("Sec-WebSocket-Key").context("not a WebSocket")?.as_bytes());
    let headers = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Protocol: v4.channel.k8s.io";
    let head = format!("HTTP/1.1 101 Switching Protocols\r\n{headers}\r\nSec-WebSocket-Accept: {key}\r\n\r\n");
    exchange.stream.write_all(head.as_bytes()).await?;
    let mut socket = WebSocketStream::from_raw_socket(exchange.stream, Role::Server, None).await;
    let frame = |channel: u8, content: &[u8]| Message::binary([&[channel], content].concat());
    for channel in [0, 1] {
        socket.send(frame(channel, &port.to_le_bytes())).await?;
    }
    let request = socket.next().await.context("no request")??.into_data();
    let image = pod["spec"]["containers"][0]["image"].as_str().unwrap_or_default();
    match script::port_fault(pod) {
        Some("refuse") => socket.send(frame(1, b"dial tcp4 127.0.0.1: connect: connection refused")).await?,
        Some(_) => {}
        None => socket.send(frame(0, &[format!("{image}:{port} ").as_bytes(), &request[1..]].concat())).await?,
    }
    Ok(socket.close(None).await?)
}
