//! Parsers for the values of flags.

use std::time::Duration;

use kubesettle::InputError;
use kubesettle::internal::parse_duration;

const ONE_WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Copy)]
pub enum Timeout {
    After(Duration),
    /// As in kubectl, some commands then check once, and others have no limit.
    Zero,
}

impl Timeout {
    pub fn parse(text: &str) -> Result<Self, InputError> {
        // kubectl reads any negative duration as a week.
        if let Some(magnitude) = text.strip_prefix('-') {
            duration(magnitude)?;
            return Ok(Self::After(ONE_WEEK));
        }
        let limit = duration(text)?;
        Ok(if limit.is_zero() { Self::Zero } else { Self::After(limit) })
    }

    /// For the commands in which zero means no limit.
    pub fn or_unlimited(self) -> Duration {
        match self {
            Self::After(limit) => limit,
            Self::Zero => Duration::MAX,
        }
    }
}

pub fn duration(text: &str) -> Result<Duration, InputError> {
    parse_duration(text).map_err(|error| InputError::new(error.to_string()))
}

/// Unlike other durations, `--request-timeout` can be a bare number of seconds.
pub fn request_timeout(text: &str) -> Result<Duration, InputError> {
    text.parse().map(Duration::from_secs).or_else(|_| duration(text))
}

pub fn key_and_value(text: &str) -> Result<(String, String), InputError> {
    let (key, value) = text.split_once('=').ok_or_else(|| InputError::new("write KEY=VALUE"))?;
    Ok((key.to_owned(), value.to_owned()))
}
