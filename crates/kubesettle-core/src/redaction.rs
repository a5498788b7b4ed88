//! Takes the values of the manifests' Secrets out of all that a command tells, wherever the cluster has echoed them.

use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::json::Json;
use crate::{Field, Finding, Grounds, Logs, ObjectReport, Report, Update};

/// Anything shorter is hidden only where it is quoted, or the message itself would be lost.
const SHORTEST_BARE: usize = 4;
const MARK: &str = "[hidden]";

/// Secrets also hold settings. Hiding these would garble our own sentences, and so give the value away.
const COMMON_WORDS: [&str; 14] = [
    "true", "false", "null", "none", "enabled", "disabled", "default", "ready", "failed", "error", "warning", "warn",
    "info", "debug",
];

/// The fields that hold an object's identity or the API's own words. Hiding part of one would change its meaning.
pub const STRUCTURAL_FIELDS: [&str; 13] = [
    "apiVersion",
    "kind",
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "type",
    "status",
    "phase",
    "restartPolicy",
    "operator",
    "operation",
    "manager",
];

/// The part of its base64 that does not depend on what is encoded around it, where it begins at this offset in a group.
fn encoded_within(bytes: &[u8], offset: usize) -> Option<String> {
    const SHORTEST: usize = 8;
    let encoded = BASE64_STANDARD.encode([&[0; 2][..offset], bytes].concat());
    let (start, end) = ((offset * 4).div_ceil(3), (offset + bytes.len()) * 4 / 3);
    encoded.get(start..end).filter(|part| part.len() >= SHORTEST).map(str::to_owned)
}

/// Knows each form in which a message can quote the values.
#[derive(Default)]
pub struct Redactor {
    forms: Vec<String>,
    /// Built when it is first needed.
    finder: OnceLock<Option<AhoCorasick>>,
}

impl Redactor {
    /// For these values. One that is part of any of the `names` is not hidden, as those are printed anyway.
    pub fn new(values: impl IntoIterator<Item = Vec<u8>>, names: &[&str]) -> Self {
        let mut forms = Vec::new();
        for bytes in values {
            let text = String::from_utf8_lossy(&bytes);
            let quoted = Json::from(&*text).to_string();
            let encoded = [&bytes[..], bytes.trim_ascii()].map(|bytes| BASE64_STANDARD.encode(bytes));
            forms.extend(encoded.into_iter().chain([quoted[1..quoted.len() - 1].to_owned(), quoted]));
            forms.extend((0..3).filter_map(|offset| encoded_within(bytes.trim_ascii(), offset)));
            forms.extend(text.lines().map(|line| line.trim().to_owned()));
        }
        forms.retain(|form| !COMMON_WORDS.iter().any(|word| form.trim_matches('"').eq_ignore_ascii_case(word)));
        let names = names.join("\n");
        forms.retain(|form| form.len() >= SHORTEST_BARE || form.len() == 3 && form.starts_with('"'));
        forms.retain(|form| {
            !names.contains(form.trim_matches('"')) || form.len() < SHORTEST_BARE + 2 && form.starts_with('"')
        });
        Self { forms, finder: OnceLock::new() }
    }

    /// Puts in place of each value what `stand_in` gives for it.
    pub(crate) fn replace(&self, text: &mut String, stand_in: &mut dyn FnMut(&str) -> String) {
        if self.forms.is_empty() {
            return;
        }
        let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&self.forms).ok();
        let Some(finder) = self.finder.get_or_init(build) else { return *text = stand_in(text) };
        let mut replaced = String::new();
        finder.replace_all_with(text, &mut replaced, |_, found, replaced| {
            replaced.push_str(&stand_in(found));
            true
        });
        // A text that was cut short can end in the first part of a value.
        *text = replaced.split_inclusive('…').map(|part| self.without_cut_value(part, stand_in)).collect();
    }

    fn without_cut_value(&self, part: &str, stand_in: &mut dyn FnMut(&str) -> String) -> String {
        let Some(cut) = part.strip_suffix('…') else { return part.to_owned() };
        let starts = cut.char_indices().map(|(start, _)| start).filter(|start| cut.len() - start >= SHORTEST_BARE);
        match starts.into_iter().find(|start| self.forms.iter().any(|form| form.starts_with(&cut[*start..]))) {
            Some(start) => format!("{}{}…", &cut[..start], stand_in(&cut[start..])),
            None => part.to_owned(),
        }
    }

    /// The same for each text in an object, other than its structure.
    pub(crate) fn replace_within(&self, json: &mut Json, stand_in: &mut dyn FnMut(&str) -> String) {
        match json {
            _ if self.forms.is_empty() => {}
            Json::String(text) if text.parse::<jiff::Timestamp>().is_err() => {
                let mut replaced = text.to_string();
                self.replace(&mut replaced, stand_in);
                *text = replaced.into();
            }
            Json::Array(items) => Arc::make_mut(items).iter_mut().for_each(|item| self.replace_within(item, stand_in)),
            Json::Object(fields) => {
                for (name, value) in fields.iter_mut() {
                    let is_word = value.as_str().is_some_and(|text| !text.contains(char::is_whitespace));
                    let is_reason = name == "reason"
                        && value.as_str().is_some_and(|it| {
                            it.chars().all(char::is_alphabetic) && it.starts_with(char::is_uppercase)
                        });
                    if !(is_word && STRUCTURAL_FIELDS.contains(&name) || is_reason) {
                        self.replace_within(value, stand_in);
                    }
                }
            }
            _ => {}
        }
    }

    /// Hides the values in this text.
    pub fn hide(&self, text: &mut String) {
        self.replace(text, &mut |_| MARK.to_owned());
    }

    /// Hides the values in all of its texts.
    pub fn clean_update(&self, update: &mut Update) {
        match update {
            Update::Written { .. } | Update::Unselected { .. } | Update::Step(_) | Update::Listening { .. } => {}
            Update::Judged(report) => self.clean_object(report),
            Update::Notice { message: text, .. } => self.hide(text),
            Update::Diagnosed { findings, .. } => findings.iter_mut().for_each(|finding| self.clean_finding(finding)),
            Update::Logged { logs, .. } => self.clean_logs(logs),
            Update::Pods(_, lines) => lines.iter_mut().for_each(|line| self.hide(&mut line.text)),
        }
    }

    /// Hides the values in all of its texts, and in the objects as they were last seen.
    pub fn clean_report(&self, report: &mut Report) {
        report.cause.iter_mut().for_each(|cause| self.hide(cause));
        for object in report.objects.iter_mut().filter(|_| !self.forms.is_empty()) {
            self.clean_object(object);
            if let Some(seen) = &mut object.last_seen {
                *seen = Arc::new(seen.edited(|json| self.replace_within(json, &mut |_| MARK.to_owned())));
            }
        }
    }

    fn clean_object(&self, report: &mut ObjectReport) {
        self.hide(&mut report.message);
        for Grounds { rule, fields } in report.grounds.iter_mut() {
            fields
                .iter_mut()
                .flat_map(|Field { path, value }| value.iter_mut().chain([path]))
                .chain([rule])
                .for_each(|text| self.hide(text));
        }
        report.warnings.iter_mut().for_each(|warning| self.hide(&mut warning.message));
        report.findings.iter_mut().for_each(|finding| self.clean_finding(finding));
    }

    fn clean_finding(&self, Finding { summary, evidence, logs, .. }: &mut Finding) {
        evidence.iter_mut().chain([summary]).for_each(|text| self.hide(text));
        logs.iter_mut().for_each(|logs| self.clean_logs(logs));
    }

    fn clean_logs(&self, logs: &mut Logs) {
        logs.lines.iter_mut().for_each(|line| self.hide(line));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::json::json;

    fn hidden(values: &[&str], text: &str) -> String {
        let mut text = text.to_owned();
        Redactor::new(values.iter().map(|value| value.as_bytes().to_vec()), &["postgres-main"]).hide(&mut text);
        text
    }

    #[test]
    fn a_value_is_hidden_in_each_form_that_a_message_can_quote() {
        for (message, expected) in [
            ("bad hunter2 in aHVudGVyMg==", "bad [hidden] in [hidden]"),
            (r#"got "line one\nline \"two\"""#, "got [hidden]"),
            ("near line \"two\"", "near [hidden]"),
            ("expected \"x\" or eA==", "expected [hidden] or [hidden]"),
            ("cut at \"so hunte…\", and at…", "cut at \"so [hidden]…\", and at…"),
            ("echoed: aHVudGVyMgo= dTpodW50ZXIy", "echoed: [hidden]go= dTp[hidden]"),
            ("an Error", "an Error"),
            ("pod postgres-main-0, user \"postgres\"", "pod postgres-main-0, user \"postgres\""),
        ] {
            assert_eq!(hidden(&["hunter2", "line one\nline \"two\"", "x", "postgres", "Error"], message), expected);
        }
    }

    #[test]
    fn a_value_that_is_also_a_word_of_the_api_leaves_an_objects_structure_alone() {
        let redactor = Redactor::new(["Running", "2030"].map(Vec::from), &[]);
        let mut object = json!({"phase": "Running", "at": "2030-01-01T00:00:00Z", "message": "Running in 2030"});
        redactor.replace_within(&mut object, &mut |_| "?".to_owned());
        assert_eq!(object, json!({"phase": "Running", "at": "2030-01-01T00:00:00Z", "message": "? in ?"}));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn no_value_survives(value in "[A-Zé…0-9\"\\\\]{4,12}", before in "[a-z …]{0,8}", after in "[a-z …]{0,8}") {
            prop_assert!(!hidden(&[&value], &[&*before, &value, &after].concat()).contains(&value));
        }
    }
}
