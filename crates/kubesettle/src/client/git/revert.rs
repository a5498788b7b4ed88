//! Whether a later commit still has the changes of an earlier one.
//!
//! The files decide where they can, since a revert need not say that it is one, and can itself be taken back.

use std::collections::{BTreeMap, HashMap, HashSet};

use kubesettle_core::internal::task::Ancestry;

use super::{Git, Missing};

/// Each file that differs between two commits, with the ids of its content before and after.
type ChangedFiles = BTreeMap<String, [String; 2]>;

/// What has become of a commit's change to one file.
#[derive(Clone, Copy, PartialEq)]
enum FileState {
    Kept,
    Undone,
    /// Its lines have been changed again, or it may have been moved.
    Replaced,
}

/// `later` comes from `commit`, whose first parent is `parent`.
pub async fn find(git: &Git, parent: Option<&str>, commit: &str, later: &str) -> Result<Ancestry, Missing> {
    let own = match parent {
        Some(parent) => changed_files(git, parent, commit).await?,
        None => ChangedFiles::new(),
    };
    let since = changed_files(git, commit, later).await?;
    let new_contents: HashSet<_> = since.values().map(|[_, now]| now).collect();
    let mut states = Vec::new();
    for (file, [before, after]) in &own {
        states.push(match since.get(file) {
            None => FileState::Kept,
            Some([_, now]) if !exists(now) && exists(after) && new_contents.contains(after) => FileState::Replaced,
            Some([_, now]) if now == before => FileState::Undone,
            Some([_, now]) => {
                state_of_lines(&content(git, before).await?, &content(git, after).await?, &content(git, now).await?)
            }
        });
    }
    if !states.is_empty() && states.iter().all(|state| *state == FileState::Kept) {
        return Ok(Ancestry::Contains);
    }
    let range = format!("{commit}..{later}");
    let order = ["--ancestry-path", "--reverse", "--topo-order"];
    let format = ["--no-show-signature", "-z", "--format=%H %P%n%B"];
    let log = git.output(&[&["log"][..], &order, &format, &[&range, "--"]].concat()).await?;
    Ok(match reverted_by(commit, &log) {
        None if !states.contains(&FileState::Undone) => Ancestry::Contains,
        revert => Ancestry::Reverts(revert),
    })
}

/// The commit whose message says that it reverts this one, or the merge that brought it in, unless that has been
/// reverted in turn. The log has the commits that come from this one, and begins with the oldest.
fn reverted_by(commit: &str, log: &str) -> Option<String> {
    let mut descendants = HashSet::from([commit]);
    let mut applying = vec![commit];
    let mut reverting = Vec::new();
    let mut revert = None;
    for (hashes, message) in log.split('\0').filter_map(|entry| entry.split_once('\n')) {
        let [hash, first_parent, ..] = hashes.split(' ').collect::<Vec<_>>()[..] else { continue };
        let named = message.split("This reverts commit ").skip(1);
        let named: Vec<_> = named.filter_map(|rest| rest.split(|it: char| !it.is_ascii_hexdigit()).next()).collect();
        let names_one_of = |hashes: &[&str]| {
            named.iter().any(|name| !name.is_empty() && hashes.iter().any(|hash| hash.starts_with(name)))
        };
        if names_one_of(&applying) {
            reverting.push(hash);
            revert = Some(hash.to_owned());
        } else if names_one_of(&reverting) {
            applying.push(hash);
            revert = None;
        } else if !descendants.contains(first_parent) {
            applying.push(hash);
        }
        descendants.insert(hash);
    }
    revert
}

async fn changed_files(git: &Git, from: &str, to: &str) -> Result<ChangedFiles, Missing> {
    // Each file has two fields: `:MODE MODE BEFORE AFTER STATUS`, and its path.
    let listing = git.output(&["diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", from, to]).await?;
    let fields: Vec<_> = listing.split('\0').collect();
    let files = fields.as_chunks().0.iter().filter_map(|[change, path]| {
        let [_, _, before, after, _] = change.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(((*path).to_owned(), [before.to_owned(), after.to_owned()]))
    });
    Ok(files.collect())
}

/// The id of a file that does not exist has only zeros.
fn exists(id: &str) -> bool {
    id.bytes().any(|digit| digit != b'0')
}

/// A submodule's id is that of a commit in another repository, and stands for its content.
async fn content(git: &Git, id: &str) -> Result<String, Missing> {
    if !exists(id) {
        return Ok(String::new());
    }
    match git.output(&["cat-file", "blob", id]).await {
        Err(Missing::Failed(_)) => Ok(id.to_owned()),
        other => other,
    }
}

/// Goes by how often each line that the commit has added or removed is in the file now.
fn state_of_lines(before: &str, after: &str, now: &str) -> FileState {
    let mut counts = HashMap::<&str, [usize; 3]>::new();
    for (version, text) in [before, after, now].into_iter().enumerate() {
        for line in text.lines() {
            counts.entry(line).or_default()[version] += 1;
        }
    }
    let key_of = |line: &str| line.split([':', '=']).next().unwrap_or_default().to_owned();
    let new_keys: HashSet<_> = counts
        .iter()
        .filter(|(_, [before, after, now])| now > before.max(after))
        .map(|(line, _)| key_of(line))
        .collect();
    counts.retain(|_, [before, after, _]| before != after);
    let is_kept = |&[before, after, now]: &[usize; 3]| if after > before { now >= after } else { now <= after };
    if !counts.is_empty() && counts.values().all(is_kept) {
        return FileState::Kept;
    }
    let is_as_before = !counts.is_empty() && counts.values().all(|[before, _, now]| now == before);
    // A line that the commit has only added is also gone if it has been given another value.
    let has_only_added = counts.values().all(|[before, after, _]| after > before);
    let has_other_values = has_only_added && counts.keys().any(|line| new_keys.contains(&key_of(line)));
    if is_as_before && !has_other_values { FileState::Undone } else { FileState::Replaced }
}
