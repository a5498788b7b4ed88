//! The faults that the proxy can inject.

use serde_json::{Value, json};

/// A fault of one request. Unless the variant says otherwise, the request does not reach the server.
#[derive(Clone, Debug)]
pub enum Fault {
    /// The connection is closed with no reply.
    Reset,
    /// The server carries the request out, and then the connection is closed with no reply.
    LostReply,
    /// The connection stays open, and nothing comes.
    Silence,
    /// The server's own error with this code.
    Status(u16),
    /// The server's own 429, with a `Retry-After` of so many seconds.
    Throttled(u64),
    /// A page of HTML with this code, as from a load balancer.
    Page(u16),
    /// Success with this body, as from the server.
    Body(String),
    /// The server gets the request with this path and query instead.
    Redirected(String),
    /// The server gets the request as if from a client that accepts only plain JSON.
    PlainJson,
    /// The server gets the request, and its reply comes with this `Date` header.
    Dated(&'static str),
}

/// How an open watch is broken.
#[derive(Clone, Copy, Debug)]
pub enum Break {
    /// The connection is closed in mid-reply.
    Cut,
    /// The reply ends as it should.
    End,
    /// Half of an event comes, and the reply ends as it should.
    MidLine,
    /// The connection stays open, and nothing more comes.
    Silence,
}

pub fn status(code: u16) -> Value {
    let (reason, message) = match code {
        401 => ("Unauthorized", "Unauthorized"),
        410 => ("Expired", "too old resource version"),
        429 => ("TooManyRequests", "too many requests, please try again later"),
        503 => ("ServiceUnavailable", "the server is currently unable to handle the request"),
        504 => ("Timeout", "request did not complete within the allotted timeout"),
        _ => ("InternalError", "etcdserver: leader changed"),
    };
    json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "reason": reason, "message": message})
}
