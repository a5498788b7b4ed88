//! Reads what `-f` and the positional words point to, by kubectl's conventions.

use std::io::Read;
use std::path::{Path, PathBuf};

use kubesettle::{Manifests, Targets};

use crate::Stop;
use crate::args::Wait;

pub fn manifests(files: &[PathBuf], recursive: bool) -> Result<Manifests, Stop> {
    let mut manifests = Manifests::default();
    for path in files.iter().flat_map(|list| split_at_commas(list)) {
        match path.to_str() {
            Some("-") => {
                let mut content = Vec::new();
                let read = std::io::stdin().read_to_end(&mut content);
                read.map_err(|error| Stop::usage(format!("cannot read standard input: {error}")))?;
                manifests.read_bytes("stdin", &content)?;
            }
            Some(url) if url.starts_with("https://") || url.starts_with("http://") => {
                return Err(Stop::usage(format!("-f takes no URL; download {url} first, or pipe it to -f -")));
            }
            _ => manifests.read_path(&path, recursive)?,
        }
    }
    Ok(manifests)
}

fn split_at_commas(path: &Path) -> Vec<PathBuf> {
    match path.to_str() {
        Some(list) if !path.exists() => list.split(',').map(PathBuf::from).collect(),
        _ => vec![path.to_owned()],
    }
}

pub fn targets(wait: &Wait) -> Result<Targets, Stop> {
    if !wait.files.is_empty() {
        return Ok(Targets::Manifests(manifests(&wait.files, wait.recursive)?));
    }
    let kinds = |list: &str| list.split(',').map(str::to_owned).collect::<Vec<_>>();
    let selector = wait.selector.clone().or(wait.all.then(String::new));
    match (wait.words.as_slice(), selector) {
        // An unset variable must not widen the wait to everything.
        (_, Some(selector)) if selector.trim().is_empty() && !wait.all => {
            Err(Stop::usage("the selector is empty; to wait for every object, use --all"))
        }
        ([list], Some(selector)) if !list.contains('/') => Ok(Targets::Selected { kinds: kinds(list), selector }),
        (_, Some(_)) => Err(Stop::usage("-l and --all take kinds and no names, as in: wait deploy,svc -l app=web")),
        ([], None) => Err(Stop::usage("say what to wait for: KIND/NAME, KIND -l LABELS, KIND --all or -f FILE")),
        (words, None) if words.iter().any(|word| word.contains('/')) => {
            let pair = |word: &String| match word.split_once('/') {
                Some((kind, name)) => Ok((kind.to_owned(), name.to_owned())),
                None => {
                    Err(Stop::usage(format!("{word} needs its kind, as in KIND/{word}, since the others have one")))
                }
            };
            words.iter().map(pair).collect::<Result<_, _>>().map(Targets::Named)
        }
        ([list], None) => Err(Stop::usage(format!("which {list}? Give a name, -l LABELS or --all"))),
        ([list, names @ ..], None) => {
            let pairs =
                kinds(list).into_iter().flat_map(|kind| names.iter().map(move |name| (kind.clone(), name.clone())));
            Ok(Targets::Named(pairs.collect()))
        }
    }
}
