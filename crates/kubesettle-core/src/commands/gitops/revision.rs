//! What a controller has fetched from a source: a commit, a chart's version, or an artifact's tag and digest.

use std::fmt;

use crate::model::reference::ObjectKey;
use crate::rules::rulebook::is_same_version;
use crate::task::gitops::Commit;

/// A shorter prefix must be made whole by Git, since it could also be the start of another hash.
pub const MIN_PREFIX_LENGTH: usize = 7;
/// How much of a hash a message shows.
const SHOWN_LENGTH: usize = 12;
const DEFAULT_BRANCH: &str = "HEAD";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Revision {
    /// A commit's hash, or its start.
    pub commit: Option<String>,
    /// A chart's version or an artifact's tag.
    pub version: Option<String>,
    /// Without the name of its algorithm.
    pub digest: Option<String>,
    /// Where it came from. Whoever else follows that branch will get the same commits.
    pub branches: Vec<Branch>,
}

/// Identifies a source that moves on to new revisions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Branch {
    InRepository {
        url: String,
        name: String,
    },
    /// One of Flux's source objects.
    OfSource(ObjectKey),
}

impl Branch {
    /// Gives the spellings of one repository and of one branch the same value.
    pub fn new(url: &str, name: &str) -> Self {
        let url = url.split_once("://").map_or(url, |(_scheme, rest)| rest);
        let url = url.rsplit_once('@').map_or(url, |(_user, rest)| rest);
        let url = url.trim_end_matches('/').trim_end_matches(".git").replace(':', "/").to_lowercase();
        let name = if name.is_empty() { DEFAULT_BRANCH } else { name.trim_start_matches("refs/heads/") };
        Self::InRepository { url, name: name.to_owned() }
    }

    /// The default branch is taken to be `main` or `master`.
    pub fn is(&self, other: &Self) -> bool {
        self == other || matches!(self.name_beside_default(other), Some("main" | "master"))
    }

    /// Whether one is the default branch, whose name we do not know, and the other a branch of the same repository.
    pub fn may_be(&self, other: &Self) -> bool {
        self.name_beside_default(other).is_some_and(|name| !is_hex(name) && !is_a_version(name))
    }

    fn name_beside_default<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        let (Self::InRepository { url, name }, Self::InRepository { url: other_url, name: other_name }) = (self, other)
        else {
            return None;
        };
        match (&**name, &**other_name) {
            (DEFAULT_BRANCH, name) | (name, DEFAULT_BRANCH) if url == other_url => Some(name),
            _ => None,
        }
    }
}

/// Whether it looks like the name of a release, and not like that of a branch.
pub fn is_a_version(name: &str) -> bool {
    name.contains('.')
}

/// The text, if it is a whole hash of SHA-1 or SHA-256.
pub fn whole_hash(text: &str) -> Option<String> {
    if [40, 64].contains(&text.len()) && is_hex(text) { Some(text.to_ascii_lowercase()) } else { None }
}

pub fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A hash as a message shows it. Any other text stays whole.
pub fn short(text: &str) -> &str {
    if is_hex(text) { text.get(..SHOWN_LENGTH).unwrap_or(text) } else { text }
}

fn are_same_hash(one: &str, other: &str) -> bool {
    let length = one.len().min(other.len());
    is_hex(one) && is_hex(other) && length >= MIN_PREFIX_LENGTH && one[..length].eq_ignore_ascii_case(&other[..length])
}

impl Revision {
    /// Whether it is that very commit, tag or digest.
    pub fn is(&self, wanted: &Commit) -> bool {
        let name = wanted.name.as_str();
        let hash = wanted.hash.as_deref().unwrap_or(name);
        let is_that_commit = self.commit.as_deref().map(|commit| are_same_hash(commit, hash));
        // A tag such as `main` moves, so the commit that its artifact declares comes first.
        let is_another_commit = wanted.hash.is_some() && is_that_commit == Some(false) && !is_a_version(name);
        // An artifact is often tagged with the hash of the commit that it was built from.
        let is_named_after_it = |tag: &str| whole_hash(hash).is_some() && are_same_hash(tag, hash);
        let is_version =
            |version: &str| (is_version_of(version, name) && !is_another_commit) || is_named_after_it(version);
        is_that_commit == Some(true)
            || self.version.as_deref().is_some_and(is_version)
            || self.digest.as_deref().is_some_and(|digest| are_same_hash(digest, name.trim_start_matches("sha256:")))
    }

    pub fn is_known(&self) -> bool {
        self.commit.is_some() || self.version.is_some() || self.digest.is_some()
    }
}

/// Flux adds a digest or a generation to a chart's version, after a plus.
fn is_version_of(version: &str, wanted: &str) -> bool {
    let without_metadata = version.split_once('+').map_or(version, |(version, _)| version);
    [version, without_metadata].into_iter().any(|version| is_same_version(version, wanted))
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.version, &self.digest, &self.commit) {
            (Some(version), Some(digest), _) => write!(f, "{version}@sha256:{}", short(digest)),
            (Some(version), None, _) => f.write_str(version),
            (None, Some(digest), _) => write!(f, "sha256:{}", short(digest)),
            (None, None, Some(commit)) => f.write_str(short(commit)),
            (None, None, None) => f.write_str("no revision"),
        }
    }
}

/// The revisions of all the sources of one object.
pub fn listed(revisions: &[Revision]) -> String {
    let known: Vec<_> = revisions.iter().filter(|revision| revision.is_known()).map(Revision::to_string).collect();
    if known.is_empty() { Revision::default().to_string() } else { known.join(" and ") }
}
