//! Whether a later commit still has the changes of an earlier one.
//!
//! The files decide where they can, since a revert need not say that it is one, and can itself be taken back.

use std::collections::{BTreeMap, BTreeSet};

use kubesettle_core::internal::task::Ancestry;

use super::{Git, Missing};

/// Each file that differs between two commits, with the ids of its content before and after.
type ChangedFiles = BTreeMap<String, [String; 2]>;

/// `later` comes from `commit`, whose first parent is `parent`.
pub async fn find(git: &Git, parent: Option<&str>, commit: &str, later: &str) -> Result<Ancestry, Missing> {
    let range = format!("{commit}..{later}");
    let log = git
        .output(&["log", "--reverse", "--topo-order", "--no-show-signature", "-z", "--format=%H%n%B", &range, "--"])
        .await?;
    let by_message = reverted_by(commit, &log);
    let own = match parent {
        Some(parent) => changed_files(git, parent, commit).await?,
        None => ChangedFiles::new(),
    };
    let since = changed_files(git, commit, later).await?;
    if !own.is_empty() && !own.keys().any(|file| since.contains_key(file)) {
        return Ok(Ancestry::Contains);
    }
    let mut is_undone = !own.is_empty();
    for (file, [before, after]) in &own {
        is_undone = is_undone
            && match since.get(file) {
                Some([_, now]) => now == before || has_old_lines_back(git, [before, after, now]).await?,
                None => false,
            };
    }
    Ok(if is_undone || by_message.is_some() { Ancestry::Reverts(by_message) } else { Ancestry::Contains })
}

/// The commit whose message says that it reverts this one, unless that has been reverted in turn. The log begins with
/// the oldest.
fn reverted_by(commit: &str, log: &str) -> Option<String> {
    let mut applying = vec![commit];
    let mut reverting = Vec::new();
    let mut revert = None;
    for (hash, message) in log.split('\0').filter_map(|entry| entry.split_once('\n')) {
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
        }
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

/// Whether a file that has other changes too has regained each line that the commit took out, and lost each that it put in.
async fn has_old_lines_back(git: &Git, versions: [&str; 3]) -> Result<bool, Missing> {
    let mut contents = Vec::new();
    for id in versions {
        // A file that does not exist has an id of zeros, and a submodule's is that of a commit.
        let output = git.run(&["cat-file", "blob", id]).await?;
        contents.push(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let count = |version: usize, line: &str| contents[version].lines().filter(|other| *other == line).count();
    let lines: BTreeSet<_> = contents[0].lines().chain(contents[1].lines()).collect();
    let changed: Vec<_> = lines.into_iter().filter(|line| count(0, line) != count(1, line)).collect();
    // A line that the commit has only added, and that has since been edited, is not taken back.
    let has_removed_one = changed.iter().any(|line| count(0, line) > count(1, line));
    Ok(has_removed_one && changed.iter().all(|line| count(2, line) == count(0, line)))
}
