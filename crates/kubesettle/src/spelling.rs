//! Suggestions for a misspelt name.

/// The known name that takes the fewest edits to reach, and how many.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<(usize, &'a str)> {
    known.into_iter().map(|name| (strsim::osa_distance(given, name), name)).min()
}
