//! Answers one request, on a connection of its own.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use http::Response;
use http_body_util::BodyExt;
use kube::client::Body;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::broadcast::Receiver;

use super::fault::status;
use super::{Break, Fault, PREFIX, Request, Shared, locked};
use crate::tls::Exchange;

const JSON: &str = "Content-Type: application/json\r\nAudit-Id: injected\r\n";
const HTML: &str = "Content-Type: text/html\r\n";
const PAGE: &str = "<html><head><title>Error</title></head>\n<body><h1>Error</h1></body></html>\n";

pub async fn answer(mut exchange: Exchange, shared: Arc<Shared>) -> Result<()> {
    let body = exchange.body().await?;
    let mut words = exchange.head.split(' ');
    let (method, path) = words.next().zip(words.next()).context("no request line")?;
    let Some(path) = path.strip_prefix(PREFIX) else { return exchange.respond(404, HTML, PAGE).await };
    let token = exchange.header("Authorization").and_then(|value| value.strip_prefix("Bearer ")).map(str::to_owned);
    let request = Request { method: method.to_owned(), path: path.to_owned(), token, at: Instant::now(), code: None };
    // Before the rule is asked, so that no watch can slip between a test's change of the rule and its break.
    let breaks = if request.is("watch") { Some(shared.breaks.subscribe()) } else { None };
    let fault = locked(&shared.rule)(&request);
    let index = {
        let mut log = locked(&shared.log);
        log.push(request.clone());
        log.len() - 1
    };
    let mut path = &request.path;
    let mut accept = exchange.header("Accept");
    match &fault {
        Some(Fault::Reset) => return Ok(()),
        Some(Fault::Silence) => return stay_silent(exchange).await,
        Some(Fault::Status(code)) => return exchange.respond(*code, JSON, &status(*code).to_string()).await,
        Some(Fault::Throttled(seconds)) => {
            return exchange.respond(429, &format!("{JSON}Retry-After: {seconds}\r\n"), &status(429).to_string()).await;
        }
        Some(Fault::Page(code)) => return exchange.respond(*code, HTML, PAGE).await,
        Some(Fault::Body(body)) => return exchange.respond(200, JSON, body).await,
        Some(Fault::Redirected(other)) => path = other,
        Some(Fault::PlainJson) => accept = Some("application/json"),
        Some(Fault::LostReply | Fault::Dated(_)) | None => {}
    }
    let copied = ["Authorization", "Content-Type", "User-Agent"].map(|name| Some((name, exchange.header(name)?)));
    let headers =
        copied.into_iter().chain([accept.map(|value| ("Accept", value)), Some(("Accept-Encoding", "identity"))]);
    let upstream = http::Request::builder().method(&*request.method).uri(path);
    let upstream = headers.flatten().fold(upstream, |builder, (name, value)| builder.header(name, value));
    let client = if request.token.is_some() { &shared.anonymous } else { &shared.administrator };
    let mut response = client.send(upstream.body(body.into())?).await?;
    if let Some(Fault::Dated(date)) = fault {
        response.headers_mut().insert(http::header::DATE, date.parse()?);
    }
    locked(&shared.log)[index].code = Some(response.status().as_u16());
    if matches!(fault, Some(Fault::LostReply)) { Ok(()) } else { relay(exchange, response, breaks).await }
}

async fn relay(mut exchange: Exchange, response: Response<Body>, mut breaks: Option<Receiver<Break>>) -> Result<()> {
    let (parts, mut body) = response.into_parts();
    let mut head = format!("HTTP/1.1 {}\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n", parts.status);
    for (name, value) in &parts.headers {
        if !["connection", "content-length", "transfer-encoding"].contains(&name.as_str()) {
            head += &format!("{name}: {}\r\n", value.to_str()?);
        }
    }
    exchange.stream.write_all(format!("{head}\r\n").as_bytes()).await?;
    loop {
        exchange.stream.flush().await?;
        let next_break = async { breaks.as_mut()?.recv().await.ok() };
        tokio::select! {
            biased;
            Some(how) = next_break => match how {
                Break::Cut => return Ok(()),
                Break::End => break,
                Break::MidLine => break send_chunk(&mut exchange, br#"{"type":"DELETED","object":{"meta"#).await?,
                Break::Silence => return stay_silent(exchange).await,
            },
            frame = body.frame() => match frame.transpose()?.map(|frame| frame.into_data().unwrap_or_default()) {
                Some(data) if data.is_empty() => {}
                Some(data) => send_chunk(&mut exchange, &data).await?,
                None => break,
            },
            // The client has hung up.
            _ = exchange.stream.read_u8() => return Ok(()),
        }
    }
    send_chunk(&mut exchange, b"").await?;
    Ok(exchange.stream.shutdown().await?)
}

async fn send_chunk(exchange: &mut Exchange, data: &[u8]) -> Result<()> {
    Ok(exchange.stream.write_all(&[format!("{:x}\r\n", data.len()).as_bytes(), data, b"\r\n"].concat()).await?)
}

/// Until the client hangs up.
async fn stay_silent(mut exchange: Exchange) -> Result<()> {
    exchange.stream.read_u8().await?;
    Ok(())
}
