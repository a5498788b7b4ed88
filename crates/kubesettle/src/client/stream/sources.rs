//! What a command's streams of one resource share. A stream is opened again for each fresh read, and must not forget it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use kubesettle_core::internal::model::Resource;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::reader::STABLE_AFTER;
use crate::client::api::Failure;
use crate::util::lock::locked;

const MAX_READS_AT_ONCE: usize = 16;
/// Watches that have failed for this long are given up, if a list gets through.
const GIVE_UP_AFTER: Duration = Duration::from_secs(5);
/// A failure that comes later than this after the last one starts a new series. It is just above the longest back-off.
const MAX_FAILURE_GAP: Duration = Duration::from_secs(3);
const POLL_FOR: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Sources(HashMap<Resource, Arc<Source>>);

impl Sources {
    pub fn of(&mut self, resource: &Resource) -> Arc<Source> {
        let new = || {
            Arc::new(Source {
                read_permits: Semaphore::new(MAX_READS_AT_ONCE),
                watches: Mutex::default(),
                allowed: Mutex::default(),
            })
        };
        self.0.entry(resource.clone()).or_insert_with(new).clone()
    }
}

/// The shared state of the streams of one resource.
pub struct Source {
    read_permits: Semaphore,
    watches: Mutex<WatchHealth>,
    allowed: Mutex<HashSet<Access>>,
}

/// A read, as far as RBAC can tell one from another.
#[derive(PartialEq, Eq, Hash)]
pub struct Access {
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub is_list: bool,
}

#[derive(Default)]
struct WatchHealth {
    /// When the first of the failures in a row began, and when the last ended.
    failing: Option<(Instant, Instant)>,
    /// Until when no watch is tried, and why.
    suspension: Option<(Instant, String)>,
}

impl Source {
    /// Limits the reads in flight. Hold the permit for the length of a read.
    pub async fn read_permit(&self) -> Option<SemaphorePermit<'_>> {
        self.read_permits.acquire().await.ok()
    }

    pub fn note_allowed(&self, access: Access) {
        locked(&self.allowed).insert(access);
    }

    pub fn has_allowed(&self, access: &Access) -> bool {
        locked(&self.allowed).contains(access)
    }

    /// Returns whether watches have now failed for so long that polling may do better.
    pub fn note_failed_watch(&self, began: Instant, failure: &Failure) -> bool {
        let now = Instant::now();
        let mut watches = self.watches();
        let has_worked = now - began >= STABLE_AFTER && !matches!(failure, Failure::Timeout(_));
        // A server that asks for less must not get lists in place of a watch, and a refusal is handled by the stream.
        if has_worked || matches!(failure.code(), Some(401 | 403 | 404 | 429)) {
            watches.failing = None;
            return false;
        }
        let first = match watches.failing {
            Some((first, last)) if began <= last + MAX_FAILURE_GAP => first,
            _ => began,
        };
        watches.failing = Some((first, now));
        now - first >= GIVE_UP_AFTER
    }

    pub fn suspend_watches(&self, reason: String) {
        *self.watches() = WatchHealth { failing: None, suspension: Some((Instant::now() + POLL_FOR, reason)) };
    }

    /// Why no watch should be tried just now.
    pub fn suspension_reason(&self) -> Option<String> {
        let (until, reason) = self.watches().suspension.clone()?;
        if Instant::now() < until { Some(reason) } else { None }
    }

    fn watches(&self) -> MutexGuard<'_, WatchHealth> {
        locked(&self.watches)
    }
}
