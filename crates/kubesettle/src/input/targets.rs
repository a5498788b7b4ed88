//! The ways to say which objects a command is about.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::{InputError, Manifests};

/// The objects that a command such as [`Cluster::wait`](crate::Cluster::wait) is about.
///
/// It is seldom built by hand: [`Manifests`], an [`ObjectName`] or a `Vec` of them, a [`Selection`] and [`Written`] all
/// convert into it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Targets {
    /// The objects that these manifests name, once they have the manifests' images.
    Manifests(Manifests),
    /// The objects with these names, whatever spec they have now or get later.
    Named(Vec<ObjectName>),
    /// The objects that match a selection.
    Selected(Selection),
    /// The objects that the caller has just written.
    Written(Written),
    /// The release of this name in the command's namespace.
    Release(String),
    /// A revision that Helm deploys.
    Helm(HelmRelease),
}

impl Targets {
    pub(crate) fn manifests(&self) -> Option<&Manifests> {
        match self {
            Self::Manifests(manifests) | Self::Written(Written(manifests)) => Some(manifests),
            Self::Named(_) | Self::Selected(_) | Self::Release(_) | Self::Helm(_) => None,
        }
    }

    /// A note for each manifest that is left out.
    pub(crate) fn notes(&self) -> Result<Vec<String>, InputError> {
        match self.manifests() {
            Some(manifests) => Ok(manifests.to_find()?.notes),
            None => Ok(Vec::new()),
        }
    }
}

impl From<Manifests> for Targets {
    fn from(manifests: Manifests) -> Self {
        Self::Manifests(manifests)
    }
}

impl From<ObjectName> for Targets {
    fn from(name: ObjectName) -> Self {
        Self::Named(vec![name])
    }
}

impl From<Vec<ObjectName>> for Targets {
    fn from(names: Vec<ObjectName>) -> Self {
        Self::Named(names)
    }
}

impl From<Selection> for Targets {
    fn from(selection: Selection) -> Self {
        Self::Selected(selection)
    }
}

impl From<Written> for Targets {
    fn from(written: Written) -> Self {
        Self::Written(written)
    }
}

impl From<HelmRelease> for Targets {
    fn from(release: HelmRelease) -> Self {
        Self::Helm(release)
    }
}

/// A release of Helm's in the command's namespace.
///
/// It has settled once Helm has deployed the revision, and its objects have settled and are still that revision's. As
/// for Helm, `$HELM_DRIVER` says whether its record is in Secrets or in ConfigMaps.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HelmRelease {
    /// The release's name.
    pub name: String,
    /// The revision, which may be still to come. By default the latest, as of when the command begins.
    pub revision: Option<u32>,
}

impl HelmRelease {
    /// The latest revision of the release of this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), revision: None }
    }
}

/// An object in the command's namespace, as one names it to kubectl. It is parsed from `KIND/NAME`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ObjectName {
    /// Its kind, in any of kubectl's spellings, such as `deploy`, `Deployment` or `deployments.apps`.
    pub kind: String,
    /// Its `metadata.name`.
    pub name: String,
}

impl ObjectName {
    /// The object of this kind and name.
    pub fn new(kind: impl Into<String>, name: impl Into<String>) -> Self {
        Self { kind: kind.into(), name: name.into() }
    }
}

impl FromStr for ObjectName {
    type Err = InputError;

    fn from_str(word: &str) -> Result<Self, InputError> {
        let parsed = word.split_once('/').map(|(kind, name)| Self::new(kind, name));
        parsed.ok_or_else(|| InputError::new(format!("{word} needs its kind, as in KIND/{word}")))
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

/// Objects that are chosen by kind, labels and fields, as with `kubectl get KIND -l LABELS`.
///
/// The selectors are checked when a command uses them, which then fails with [`Error::Input`](crate::Error::Input) if
/// one is invalid.
///
/// ```no_run
/// let mut selection = kubesettle::Selection::new(["deploy", "sts"], "app=shop,tier!=cache");
/// selection.all_namespaces = true;
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// Their kinds, in any of kubectl's spellings. A category such as `all` stands for several.
    pub kinds: Vec<String>,
    /// A label selector, in the syntax of `kubectl -l`. Empty for any labels.
    pub labels: String,
    /// A field selector, in the syntax of `kubectl --field-selector`. Empty for any fields.
    pub fields: String,
    /// Whether to look in every namespace.
    pub all_namespaces: bool,
}

impl Selection {
    /// The objects of these kinds that have these labels.
    pub fn new(kinds: impl IntoIterator<Item = impl Into<String>>, labels: impl Into<String>) -> Self {
        let kinds = kinds.into_iter().map(Into::into).collect();
        Self { kinds, labels: labels.into(), fields: String::new(), all_namespaces: false }
    }
}

/// The server's replies to writes that the caller has made.
///
/// A wait for them is about those very writes, as after an apply. Nothing older than a reply counts, and an object has
/// failed if it is deleted or replaced, or if someone changes a field of its pod template or a custom resource's spec.
#[derive(Clone, Debug)]
pub struct Written(pub(crate) Manifests);

impl Written {
    /// Takes the whole object that a create, replace or patch returned.
    ///
    /// # Errors
    ///
    /// If it is not a valid object, or lacks the `name`, `uid` or `resourceVersion` that the server sets.
    pub fn new(reply: &impl Serialize) -> Result<Self, InputError> {
        Self(Manifests::default()).and(reply)
    }

    /// Adds the reply to the write of another object. They must then all be settled at one moment.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn and(mut self, reply: &impl Serialize) -> Result<Self, InputError> {
        self.0.add_object(reply)?;
        self.0.include_hooks();
        let last = self.0.objects()?.last();
        let lacks =
            |field: &&str| last.is_none_or(|object| object.body["metadata"][*field].as_str().is_none_or(str::is_empty));
        match ["name", "uid", "resourceVersion"].into_iter().find(lacks) {
            Some(field) => Err(InputError::new(format!(
                "the object has no metadata.{field}; give what the server returned, and not what was sent"
            ))),
            None => Ok(self),
        }
    }
}

/// Whether the text can be a name in a URL. This is the one rule that the names of all kinds share.
pub fn is_path_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..") && !text.contains(['/', '%'])
}
