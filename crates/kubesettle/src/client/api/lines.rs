//! A reply that goes on, such as a watch or a log.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use kube::client::Body;
use kubesettle_core::internal::json::{FieldFilter, Json};
use memchr::memchr;

use super::failure::Failure;
use super::transport::{not_the_api, parse, within};

/// Many times the largest object that a server stores.
const LONGEST_LINE: usize = 64 << 20;

pub struct Lines {
    body: Body,
    buffer: Vec<u8>,
    /// How much of the buffer has been given out.
    taken: usize,
    longest_silence: Duration,
}

impl Lines {
    pub(super) fn new(body: Body, longest_silence: Duration) -> Self {
        Self { body, buffer: Vec::new(), taken: 0, longest_silence }
    }

    /// The next bytes as they come, for a reply that is plain text.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        let frame = within(self.longest_silence, async { self.body.frame().await.transpose() }).await?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }

    /// The JSON value on the next line.
    pub async fn next(&mut self, sieve: impl FieldFilter) -> Result<Option<Json>, Failure> {
        let mut searched = self.taken;
        loop {
            if let Some(offset) = memchr(b'\n', &self.buffer[searched..]) {
                let line = self.taken..searched + offset + 1;
                self.taken = line.end;
                return parse(&self.buffer[line], sieve).map(Some).ok_or_else(not_the_api);
            }
            self.buffer.drain(..std::mem::take(&mut self.taken));
            searched = self.buffer.len();
            if searched > LONGEST_LINE {
                return Err(Failure::Garbled(format!("an event is larger than {} MiB", LONGEST_LINE >> 20)));
            }
            match self.chunk().await? {
                Some(chunk) => self.buffer.extend_from_slice(&chunk),
                None if self.buffer.is_empty() => return Ok(None),
                None => return Err(Failure::Broken("the reply broke off in the middle of a line".to_owned())),
            }
        }
    }
}
