//! Label and field selectors, as the user writes them.

use kubesettle_core::internal::model::Selector;

use crate::InputError;

/// A selector of this length still fits in the URL of a request once it is escaped.
const MAX_SELECTOR_BYTES: usize = 16 << 10;

/// An empty text selects everything.
pub fn parse_labels(text: &str) -> Result<Selector, InputError> {
    Selector::from_query(check_selector_length(text)?).map_err(|error| InputError::new(error.to_string()))
}

pub fn check_selector_length(selector: &str) -> Result<&str, InputError> {
    if selector.len() > MAX_SELECTOR_BYTES {
        return Err(InputError::new(format!("the selector is longer than {MAX_SELECTOR_BYTES} bytes")));
    }
    Ok(selector)
}
