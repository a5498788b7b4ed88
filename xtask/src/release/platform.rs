//! The names of a release's files. `packaging/install.sh` builds the same ones.

use anyhow::{Context, Result};

use super::VERSION;

const SYSTEMS: [&str; 3] = ["linux", "darwin", "windows"];
/// Each processor as Rust and as Kubernetes call it.
const PROCESSORS: [(&str, &str); 2] = [("x86_64", "amd64"), ("aarch64", "arm64")];

#[derive(Clone, Copy)]
pub struct Platform {
    pub system: &'static str,
    pub processor: &'static str,
}

impl Platform {
    pub fn of(triple: &str) -> Result<Self> {
        let has = |name: &str| triple.split('-').any(|part| part == name);
        let found = SYSTEMS.into_iter().find(|name| has(name)).zip(PROCESSORS.into_iter().find(|(name, _)| has(name)));
        let (system, (_, processor)) = found.with_context(|| format!("no release is made for {triple}"))?;
        Ok(Self { system, processor })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        SYSTEMS.into_iter().flat_map(|system| PROCESSORS.map(|(_, processor)| Self { system, processor }))
    }

    /// The folder at the top of the archive.
    pub fn folder(self) -> String {
        format!("kubesettle-{VERSION}-{}-{}", self.system, self.processor)
    }

    pub fn archive(self) -> String {
        format!("{}.tar.gz", self.folder())
    }

    pub fn checksum_file(self) -> String {
        format!("{}.sha256", self.archive())
    }
}
