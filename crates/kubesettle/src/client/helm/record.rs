//! Helm's record of one revision: base64 of gzip of JSON. It holds the values of the release's Secrets.
//!
//! The fields are those of `pkg/release/v1` in Helm's source. Helm leaves out most that are empty.

use std::io::{self, Read};

use flate2::read::GzDecoder;
use jiff::Timestamp;
use kubesettle_core::internal::task::HookProgress;
use serde::Deserialize;

use crate::util::base64::decode_base64;
use crate::yaml::read_stream;
use crate::{InputError, Manifests};

const GZIP_HEADER: [u8; 3] = [0x1f, 0x8b, 0x08];

/// No variant quotes the record.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("its key \"release\" is missing or is not base64")]
    Encoding,
    #[error("it cannot be unpacked: {0}")]
    Compression(#[from] io::Error),
    #[error("its JSON is invalid at column {}", .0.column())]
    Json(#[from] serde_json::Error),
}

#[derive(Deserialize)]
pub struct HelmRecord {
    pub version: u32,
    /// That of the objects. Flux can keep the record in another.
    #[serde(default)]
    pub namespace: String,
    pub info: Info,
    /// The values that the user has given.
    #[serde(default)]
    pub config: Option<serde_json::Map<String, serde_json::Value>>,
    /// All objects other than the hooks and those of the `crds` folder.
    #[serde(default)]
    manifest: String,
    #[serde(default)]
    hooks: Option<Vec<HookRecord>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Info {
    /// Such as `Rollback to 2`, or Helm's error.
    pub description: String,
    pub notes: String,
    /// By the clock of the machine that ran Helm. Helm 3 stores an unset time as an empty text.
    last_deployed: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HookRecord {
    /// Empty if it has only a `generateName`.
    pub name: String,
    pub kind: String,
    path: String,
    manifest: String,
    events: Vec<String>,
    last_run: HookRun,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HookRun {
    started_at: String,
    phase: String,
}

impl HelmRecord {
    /// `encoded` is the text that Helm stores. A Secret has another base64 around it.
    pub fn decode(encoded: &str) -> Result<Self, RecordError> {
        let bytes = decode_base64(encoded).ok_or(RecordError::Encoding)?;
        let json: Box<dyn Read> =
            if bytes.starts_with(&GZIP_HEADER) { Box::new(GzDecoder::new(&*bytes)) } else { Box::new(&*bytes) };
        Ok(serde_json::from_slice(&read_stream(json)?)?)
    }

    /// The objects and the hooks of every event.
    pub fn manifests(&self, name: &str) -> Result<Manifests, InputError> {
        let hooks: String = self.hooks.iter().flatten().map(HookRecord::document).collect();
        Manifests::from_helm(name, &format!("{}\n{hooks}", self.manifest.trim_end_matches('\n')))
    }

    /// The objects that Helm writes as they are. Argo CD's hooks are among them. `namespace` is the release's.
    pub fn members(&self, name: &str, namespace: &str) -> Result<Manifests, InputError> {
        let mut manifests = Manifests::from_helm(name, &self.manifest)?;
        manifests.include_hooks();
        Ok(manifests.without_repeats(namespace))
    }

    pub fn drop_hooks(&mut self) {
        self.hooks = None;
    }

    /// Of the hooks for this event that Helm waits for.
    pub fn progress_of_hooks(&self, event: &str) -> HookProgress {
        let count = self.hooks_for(event).filter(|hook| hook.is_awaited()).count();
        let started = self.started_hooks().iter().filter(|hook| hook.is_for(event) && hook.is_awaited()).count();
        match count {
            0 => HookProgress::None,
            _ if started < count => HookProgress::NotAllStarted,
            _ => HookProgress::AllStarted,
        }
    }

    /// The hooks that Helm has started for this revision, in that order.
    ///
    /// A rollback copies the hooks of an earlier revision, with the times of their runs. `helm test` adds later runs.
    pub fn started_hooks(&self) -> Vec<&HookRecord> {
        let began_at = self.info.last_deployed.parse().ok();
        let has_started = |hook: &&HookRecord| hook.started_at().is_some() && hook.started_at() >= began_at;
        let is_for_a_deploy = |hook: &&HookRecord| hook.events.iter().any(|event| event != "test");
        let mut started: Vec<_> = self.hooks.iter().flatten().filter(has_started).filter(is_for_a_deploy).collect();
        started.sort_by_key(|hook| hook.started_at());
        started
    }

    /// The hooks for an event such as `pre-upgrade`.
    pub fn hooks_for<'a>(&'a self, event: &'a str) -> impl Iterator<Item = &'a HookRecord> {
        self.hooks.iter().flatten().filter(move |hook| hook.is_for(event))
    }

    /// The revision whose manifests it has, if it is a rollback. Only the description says so.
    pub fn rollback_to(&self) -> Option<u32> {
        self.info.description.strip_prefix("Rollback to ")?.parse().ok()
    }
}

impl HookRecord {
    /// The hook as an object to wait for.
    pub fn manifests(&self) -> Result<Manifests, InputError> {
        let mut manifests = Manifests::from_helm(&self.name, &self.document())?;
        manifests.include_hooks();
        Ok(manifests)
    }

    /// Its manifest, as `helm template` prints it.
    fn document(&self) -> String {
        format!("---\n# Source: {}\n{}\n", self.path, self.manifest.trim_end_matches('\n'))
    }

    pub fn is_for(&self, event: &str) -> bool {
        self.events.iter().any(|own| own == event)
    }

    /// Whether Helm waits until it has ended.
    pub fn is_awaited(&self) -> bool {
        matches!(&*self.kind, "Job" | "Pod")
    }

    pub fn started_at(&self) -> Option<Timestamp> {
        self.last_run.started_at.parse().ok()
    }

    /// Helm stores the end of a run only with its next change to the record.
    pub fn may_be_running(&self) -> bool {
        self.last_run.phase == "Running"
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use base64::prelude::{BASE64_STANDARD, Engine};
    use flate2::Compression;
    use flate2::write::GzEncoder;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::yaml::MAX_INPUT_BYTES;

    fn gzip(text: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text).unwrap();
        encoder.finish().unwrap()
    }

    fn sample() -> Vec<u8> {
        let hook = |name: &str, event: &str, started_at: &str| json!({"name": name, "events": [event], "last_run": {"started_at": started_at}});
        let hooks = [
            hook("second", "post-rollback", "2030-01-01T11:00:02.5+01:00"),
            hook("first", "pre-rollback", "2030-01-01T10:00:01Z"),
            hook("copied", "pre-upgrade", "2030-01-01T09:00:00Z"),
            hook("never", "pre-install", ""),
            hook("test", "test", "2030-01-01T12:00:00Z"),
        ];
        let info = json!({"description": "Rollback to 2", "last_deployed": "2030-01-01T10:00:00Z"});
        json!({"version": 4, "info": info, "config": {"password": "hunter2"}, "hooks": hooks}).to_string().into()
    }

    #[test]
    fn a_record_is_read_with_or_without_gzip_and_has_only_the_runs_of_its_own_deploy() {
        for bytes in [sample(), gzip(&sample())] {
            let record = HelmRecord::decode(&BASE64_STANDARD.encode(bytes)).unwrap();
            let started: Vec<_> = record.started_hooks().iter().map(|hook| &hook.name).collect();
            assert_eq!(started, ["first", "second"]);
            assert_eq!((record.version, record.rollback_to()), (4, Some(2)));
        }
    }

    #[test]
    fn a_record_is_not_unpacked_beyond_the_limit() {
        // One block of deflate that is repeated, as compressing that much would be slow.
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        let mut ends = Vec::new();
        for _ in 0..2 {
            encoder.write_all(&[b' '; 1 << 20]).unwrap();
            encoder.flush().unwrap();
            ends.push(encoder.get_ref().len());
        }
        let (start, block) = encoder.get_ref().split_at(ends[0]);
        let bomb = [start, &block.repeat(MAX_INPUT_BYTES >> 20)].concat();
        let error = HelmRecord::decode(&BASE64_STANDARD.encode(bomb)).err().unwrap();
        assert_eq!(error.to_string(), "it cannot be unpacked: it has more than 128 MiB");
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn a_damaged_record_is_never_quoted(position: prop::sample::Index, byte: u8, is_packed: bool) {
            let mut bytes = if is_packed { gzip(&sample()) } else { sample() };
            *position.get_mut(&mut bytes) = byte;
            if let Err(error) = HelmRecord::decode(&BASE64_STANDARD.encode(bytes)) {
                prop_assert!(!error.to_string().contains("hunter"));
            }
        }
    }
}
