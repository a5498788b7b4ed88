//! Durations as Go writes them.

use std::time::Duration;

/// A text is not a duration.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("give a number with its unit, such as 90s, 5m or 1h30m")]
pub struct InvalidDuration;

/// Parses a duration such as `1m30s`. kube's parser would also take an empty text and any number of signs.
pub fn parse_duration(text: &str) -> Result<Duration, InvalidDuration> {
    let begins_with_number = text.starts_with(|first: char| first.is_ascii_digit() || first == '.');
    match text.parse::<kube::core::Duration>() {
        Ok(duration) if begins_with_number => Ok(duration.into()),
        _ => Err(InvalidDuration),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_durations_are_accepted_without_a_sign() {
        for (text, milliseconds) in [("90s", 90_000), ("1h30m", 5_400_000), ("1.5s", 1500), ("250ms", 250), ("0", 0)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(milliseconds)), "{text}");
        }
        for text in ["", "30", "-5s", "--5s", "5 s", "1d", "s", ".", "1e3s", "99999999999999999999999999h"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
