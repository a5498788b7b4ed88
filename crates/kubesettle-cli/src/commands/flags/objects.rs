//! The arguments that name or select objects, read by kubectl's conventions.

use kubesettle::{InputError, ObjectName, Selection, Targets};

use super::files::{FileFlags, Subfolders, is_url, non_empty_selector};

#[derive(clap::Args)]
pub struct ObjectFlags {
    /// KIND/NAME..., or KIND NAME..., or with a selector or --all, KIND[,KIND...]
    #[arg(value_name = "OBJECT", conflicts_with_all = ["paths", "kustomize"])]
    pub words: Vec<String>,

    #[command(flatten)]
    pub files: FileFlags,

    /// The release of this name, as `apply --release` has deployed it
    #[arg(long, value_name = "NAME", conflicts_with_all = ["words", "paths", "kustomize", "selector", "field_selector"])]
    pub release: Option<String>,

    /// Only the objects with these fields, such as status.phase=Running
    #[arg(long, value_name = "FIELDS", conflicts_with_all = ["paths", "kustomize"])]
    pub field_selector: Option<String>,

    /// Every object of the kinds
    #[arg(long)]
    pub all: bool,

    /// Select in every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
}

/// What a command assumes when a flag is not given. kubectl's commands differ in this.
#[derive(Clone, Copy, Default)]
pub struct Defaults {
    pub subfolders: Subfolders,
    /// Whether a kind with no name means every object of that kind.
    pub kind_means_all: bool,
}

impl ObjectFlags {
    pub fn has_selector(&self) -> bool {
        self.files.selector.is_some() || self.field_selector.is_some()
    }

    pub fn targets(&self, defaults: Defaults) -> Result<Targets, InputError> {
        if let Some(name) = &self.release {
            if self.all || self.all_namespaces {
                return Err(InputError::new("--release names its objects, so it takes neither --all nor -A"));
            }
            return Ok(Targets::Release(name.clone()));
        }
        if let Some(mut manifests) = self.files.read(defaults.subfolders)? {
            // Hooks are usually left out, but a user who gives nothing else means them.
            if manifests.is_empty() {
                manifests.include_hooks();
            }
            return Ok(Targets::Manifests(manifests));
        }
        let labels = non_empty_selector(&self.files.selector)?;
        let fields = non_empty_selector(&self.field_selector)?;
        let selects = self.all || self.has_selector();
        match self.words.as_slice() {
            [kinds] if !kinds.contains('/') && (selects || defaults.kind_means_all) => {
                let mut selection = Selection::new(kinds.split(','), labels.unwrap_or_default());
                selection.fields = fields.unwrap_or_default().to_owned();
                selection.all_namespaces = self.all_namespaces;
                Ok(Targets::Selected(selection))
            }
            _ if selects => {
                Err(InputError::new("selectors and --all take kinds and no names, as in: deploy,svc -l app=web"))
            }
            [] => Err(InputError::new(
                "say which objects: KIND/NAME, KIND -l LABELS, KIND --all, -f FILE or --release NAME",
            )),
            [kinds] if !kinds.contains('/') => Err(InputError::new(format!(
                "which {kinds}? Give a name, -l LABELS or --all. If it is a release, use --release {kinds}"
            ))),
            _ if self.all_namespaces => {
                Err(InputError::new("-A takes no names; use --field-selector metadata.name=NAME"))
            }
            words => parse_names(words).map(Targets::Named),
        }
    }
}

/// The objects in `KIND/NAME...` or `KIND[,KIND...] NAME...`.
pub fn parse_names(words: &[String]) -> Result<Vec<ObjectName>, InputError> {
    // The error does not quote the URL, since it can hold a password.
    if words.iter().any(|word| is_url(word)) {
        return Err(InputError::new("a URL is not an object's name; give a manifest's URL with -f"));
    }
    let has_slash = words.iter().any(|word| word.contains('/'));
    match words {
        [kinds, names @ ..] if !names.is_empty() && !has_slash => {
            Ok(kinds.split(',').flat_map(|kind| names.iter().map(move |name| ObjectName::new(kind, name))).collect())
        }
        _ => words.iter().map(|word| word.parse()).collect(),
    }
}
