//! Label and field selectors, as the user writes them.

use kubesettle_core::internal::model::Selector;

use crate::InputError;

/// Escaped, it still fits in the address of a request.
const LONGEST_SELECTOR: usize = 16 << 10;

/// An empty text selects everything.
pub fn parse_labels(text: &str) -> Result<Selector, InputError> {
    Selector::from_query(short_enough(text)?).map_err(|error| InputError::new(error.to_string()))
}

pub fn short_enough(selector: &str) -> Result<&str, InputError> {
    if selector.len() > LONGEST_SELECTOR {
        return Err(InputError::new(format!("the selector is longer than {LONGEST_SELECTOR} bytes")));
    }
    Ok(selector)
}
