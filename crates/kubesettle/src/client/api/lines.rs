//! A streamed reply, such as a watch or a log.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use kube::client::Body;
use kubesettle_core::internal::json::{FieldFilter, Json};
use memchr::memchr;

use super::failure::Failure;
use super::transport::{not_an_api_object, parse, with_timeout};

/// Many times the largest object that a server stores.
const MAX_LINE_BYTES: usize = 64 << 20;

pub struct Lines {
    body: Body,
    buffer: Vec<u8>,
    /// How much of the buffer has been returned.
    consumed: usize,
    idle_timeout: Duration,
}

impl Lines {
    pub(super) fn new(body: Body, idle_timeout: Duration) -> Self {
        Self { body, buffer: Vec::new(), consumed: 0, idle_timeout }
    }

    /// The next bytes as they come, for a reply that is plain text.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        let frame = with_timeout(self.idle_timeout, async { self.body.frame().await.transpose() }).await?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }

    /// The JSON value on the next line.
    pub async fn next(&mut self, filter: impl FieldFilter) -> Result<Option<Json>, Failure> {
        let mut searched = self.consumed;
        loop {
            if let Some(offset) = memchr(b'\n', &self.buffer[searched..]) {
                let line = self.consumed..searched + offset + 1;
                self.consumed = line.end;
                return parse(&self.buffer[line], filter).map(Some).ok_or_else(not_an_api_object);
            }
            self.buffer.drain(..self.consumed);
            self.consumed = 0;
            searched = self.buffer.len();
            if searched > MAX_LINE_BYTES {
                return Err(Failure::InvalidReply(format!("an event is larger than {} MiB", MAX_LINE_BYTES >> 20)));
            }
            match self.chunk().await? {
                Some(chunk) => self.buffer.extend_from_slice(&chunk),
                None if self.buffer.is_empty() => return Ok(None),
                None => return Err(Failure::Connection("the reply ended in the middle of a line".to_owned())),
            }
        }
    }
}
