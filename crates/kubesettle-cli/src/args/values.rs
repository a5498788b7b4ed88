//! The values of flags.

use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use clap::ValueEnum;
use kubesettle::internal::{Template, parse_duration};

#[derive(Clone, Copy)]
pub enum Timeout {
    After(Duration),
    /// What this means depends on the command.
    Zero,
}

impl Timeout {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        match text.strip_prefix('-') {
            // kubectl reads any negative duration as a week.
            Some(rest) => parse_duration(rest).map(|_| Self::After(Duration::from_secs(7 * 24 * 3600))),
            None => parse_duration(text).map(|limit| if limit.is_zero() { Self::Zero } else { Self::After(limit) }),
        }
    }

    /// For the commands in which zero means no limit.
    pub fn or_unlimited(self) -> Duration {
        if let Self::After(limit) = self { limit } else { Duration::MAX }
    }
}

/// Unlike other durations, this one can be a bare number of seconds.
pub fn request_timeout(text: &str) -> Result<Duration, &'static str> {
    text.parse().map(Duration::from_secs).or_else(|_| parse_duration(text))
}

pub fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("write KEY=VALUE")
}

#[derive(Clone)]
pub enum Format {
    Json,
    JsonLines,
    Name,
    Yaml,
    JsonPath(Arc<Template>),
}

impl Format {
    pub fn parse(text: &str) -> Result<Self, String> {
        match (text, text.strip_prefix("jsonpath=")) {
            ("json", _) => Ok(Self::Json),
            ("jsonl", _) => Ok(Self::JsonLines),
            ("name", _) => Ok(Self::Name),
            ("yaml", _) => Ok(Self::Yaml),
            (_, Some(template)) => template.parse().map(|it| Self::JsonPath(Arc::new(it))).map_err(|it| it.to_string()),
            _ => Err("the formats are json, jsonl, name, yaml and jsonpath=TEMPLATE".to_owned()),
        }
    }

    /// Whether it prints the content of objects, and not a report on them.
    pub fn shows_content(&self) -> bool {
        matches!(self, Self::Yaml | Self::JsonPath(_))
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CascadeMode {
    #[value(alias = "true")]
    Background,
    Foreground,
    #[value(alias = "false")]
    Orphan,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum DryRun {
    #[value(alias = "false")]
    None,
    #[value(alias = "true")]
    Client,
    Server,
}

pub fn concurrency(text: &str) -> Result<NonZeroU16, String> {
    text.parse().map_err(|_| format!("expected a number from 1 to {}", NonZeroU16::MAX))
}
