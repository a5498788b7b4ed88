//! Hands a chart's values to Helm, and keeps the credentials among them out of Helm's errors.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::redaction::Redactor;

use crate::util::redact::hide_url_credentials;
use crate::yaml::{parse_value, read_error, read_file, read_stream};
use crate::{Chart, InputError};

/// The values of one chart. Helm is run more than once, so what can be read only once is kept here.
pub struct Values {
    pub chart: Chart,
    /// For each of the chart's files of values, its content if it is a pipe.
    piped: Vec<Option<Vec<u8>>>,
}

impl Values {
    pub fn read(chart: Chart) -> Result<Self, InputError> {
        let read_if_piped = |path: &Path| {
            if path == "-" {
                return read_stream(io::stdin()).map(Some).map_err(|error| read_error(path, &error));
            }
            if path.exists() && !path.is_file() { read_file(path).map(Some) } else { Ok(None) }
        };
        let piped = chart.values.iter().map(|path| read_if_piped(path)).collect::<Result<_, _>>()?;
        Ok(Self { chart, piped })
    }

    /// Helm's flags for these values. What was piped is written to `folder`.
    pub fn to_args(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let mut args = Vec::new();
        for (index, (path, piped)) in self.chart.values.iter().zip(&self.piped).enumerate() {
            let mut path = path.clone();
            if let Some(content) = piped {
                path = folder.join(name_of_copy(index));
                fs::write(&path, content)?;
            }
            args.extend(["--values".into(), path.into()]);
        }
        for (flag, values) in [("--set", &self.chart.set), ("--set-string", &self.chart.set_string)] {
            args.extend(values.iter().flat_map(|value| [flag.into(), value.into()]));
        }
        Ok(args)
    }

    /// Gives each pipe its own name again, where a message of Helm's has that of its copy in `folder`.
    pub fn rename_copies(&self, message: String, folder: &Path) -> String {
        self.chart.values.iter().enumerate().fold(message, |message, (index, path)| {
            let name = if path == "-" { "stdin".into() } else { path.to_string_lossy() };
            message.replace(&*folder.join(name_of_copy(index)).to_string_lossy(), &name)
        })
    }

    /// Hides the login in each URL that Helm was given, and each value whose key is that of a credential.
    pub fn hide_in(&self, message: &str) -> String {
        let Chart { reference, values, set, set_string, helm_args, .. } = &self.chart;
        let mut secrets = Vec::new();
        for argument in set.iter().chain(set_string).filter(|argument| has_a_credential(argument)) {
            // Helm splits the argument at each comma, also at one in a password, and quotes the piece that has no `=`.
            let pieces = argument.split(',').map(|piece| piece.split_once('=').map_or(piece, |(_, value)| value));
            secrets.extend(pieces.map(Vec::from));
        }
        for (path, piped) in values.iter().zip(&self.piped) {
            let content = piped.clone().or_else(|| read_file(path).ok());
            find_credentials("", &content.and_then(|content| parse_value(&content)).unwrap_or_default(), &mut secrets);
        }
        let mut message = message.to_owned();
        let files = values.iter().map(|path| path.as_os_str());
        for url in helm_args.iter().chain([reference]).map(OsString::as_os_str).chain(files) {
            message = hide_url_credentials(&message, &url.to_string_lossy());
        }
        Redactor::new(secrets, &[]).hide(&mut message);
        message
    }
}

fn name_of_copy(index: usize) -> String {
    format!("piped-values-{index}.yaml")
}

fn has_a_credential(assignment: &str) -> bool {
    let mut hidden = assignment.to_owned();
    Redactor::default().hide(&mut hidden);
    hidden != assignment
}

/// `value` is that of the field `key`, or an item of it.
fn find_credentials(key: &str, value: &Json, found: &mut Vec<Vec<u8>>) {
    match value {
        Json::String(text) if has_a_credential(&format!("{key}={text}")) => found.push(text.as_bytes().into()),
        Json::Array(items) => items.iter().for_each(|item| find_credentials(key, item, found)),
        Json::Object(fields) => fields.iter().for_each(|(key, field)| find_credentials(key, field, found)),
        _ => {}
    }
}
