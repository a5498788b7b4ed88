//! Suggestions for a misspelt name.

/// A comparison costs the product of the two lengths, so a long name is cut.
const MAX_COMPARED_CHARS: usize = 100;

/// The known name that takes the fewest edits to reach, and how many.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<(usize, &'a str)> {
    let given: String = given.chars().take(MAX_COMPARED_CHARS).collect();
    known.into_iter().map(|name| (strsim::osa_distance(&given, name), name)).min()
}

/// The end of a message that suggests the nearest name. It is empty if `known` is.
pub fn hint<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(given, known).map(|(_, near)| format!("; did you mean {near}?")).unwrap_or_default()
}
