//! Suggestions for a misspelt name.

/// The work is the product of the two lengths.
const MAX_COMPARED: usize = 100;

/// The known name that takes the fewest edits to reach, and how many.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<(usize, &'a str)> {
    let given: String = given.chars().take(MAX_COMPARED).collect();
    known.into_iter().map(|name| (strsim::osa_distance(&given, name), name)).min()
}

/// The end of a message that suggests the nearest name. It is empty if none is known.
pub fn hint<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(given, known).map(|(_, near)| format!("; did you mean {near}?")).unwrap_or_default()
}
