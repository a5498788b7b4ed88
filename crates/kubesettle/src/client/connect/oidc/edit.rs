//! Changes the settings of a user's auth-provider in the text of a kubeconfig.
//!
//! To keep comments and layout, it tries small edits of the text, and takes one that parses to the intended content.

use serde_json::{Map, Value};

use super::error::SaveError;
use super::tokens::REFRESH_TOKEN;
use crate::yaml::{decode, parse_last_key_wins};

/// Each place that is tried costs one parse of the file.
const MAX_PLACES: usize = 100;

pub fn with_settings(content: &[u8], user: &str, changes: &[(&str, &str)]) -> Result<String, SaveError> {
    let mut text = decode(content)?.into_owned();
    let mut documents = parse_last_key_wins(content)?;
    for &(key, new) in changes {
        let settings = settings_of(&mut documents, user).ok_or(SaveError::ProviderRemoved)?;
        let old = settings.insert(key.to_owned(), new.into()).unwrap_or_default();
        let is_right = |edited: &String| parse_last_key_wins(edited.as_bytes()).is_ok_and(|parsed| parsed == documents);
        let edited = edits(&text, key, old.as_str().unwrap_or_default(), new).find(is_right);
        text = edited.unwrap_or_else(|| as_json(&documents));
    }
    Ok(text)
}

fn settings_of<'a>(documents: &'a mut [Value], user: &str) -> Option<&'a mut Map<String, Value>> {
    let mut users = documents.iter_mut().filter_map(|document| document.get_mut("users")?.as_array_mut()).flatten();
    users
        .find(|named| named["name"].as_str().unwrap_or_default() == user)?
        .pointer_mut("/user/auth-provider/config")?
        .as_object_mut()
}

/// Each result is the text with one edit that may be the right one.
fn edits(text: &str, key: &str, old: &str, new: &str) -> impl Iterator<Item = String> {
    let places = |part| text.match_indices(part).map(|(at, _)| at).take(MAX_PLACES);
    let mut edits = Vec::new();
    if !old.is_empty() {
        edits.extend(places(old).map(|at| (at..at + old.len(), new.to_owned())));
    }
    // A line of YAML in a JSON file may parse here, but does not in kubectl.
    if !text.trim_start().starts_with('{') {
        let field = format!("{key}: {}", Value::from(new));
        for at in places(key) {
            let line_end = text[at..].find(['\r', '\n']).map_or(text.len(), |length| at + length);
            edits.push((at..line_end, field.clone()));
        }
        let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
        for at in places(REFRESH_TOKEN) {
            let indent = text[..at].rsplit('\n').next().unwrap_or_default();
            edits.push((at..at, format!("{field}{line_break}{indent}")));
        }
    }
    edits.into_iter().map(move |(range, part)| format!("{}{part}{}", &text[..range.start], &text[range.end..]))
}

/// JSON is also YAML, and has no value that needs care in quoting.
fn as_json(documents: &[Value]) -> String {
    let texts: Vec<_> = documents.iter().map(|document| format!("{document:#}\n")).collect();
    texts.join("---\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHANGES: [(&str, &str); 2] = [("id-token", "new.id"), ("refresh-token", "new")];

    fn user(name: &str, settings: &[&str]) -> String {
        let settings: String = settings.iter().map(|line| format!("        {line}\n")).collect();
        format!("- name: {name} # mine\n  user:\n    auth-provider:\n      config:\n{settings}")
    }

    #[test]
    fn only_the_tokens_of_that_user_change() {
        for (before, after) in [
            (&["id-token: old # a", "refresh-token: 'old'"][..], ["id-token: new.id # a", "refresh-token: 'new'"]),
            (&["id-token: ''", "refresh-token: old"], ["id-token: \"new.id\"", "refresh-token: new"]),
            (&["refresh-token: old"], ["id-token: \"new.id\"", "refresh-token: new"]),
        ] {
            for line_break in ["\n", "\r\n"] {
                let file = |mine| format!("users:\n{}{}", user("other", before), user("me", mine));
                let edited = with_settings(file(before).replace('\n', line_break).as_bytes(), "me", &CHANGES);
                assert_eq!(edited.unwrap(), file(&after).replace('\n', line_break));
            }
        }
    }

    #[test]
    fn a_file_that_no_small_edit_fits_keeps_its_content() {
        let yaml = "{x: &a old, users: [{name: me, user: {auth-provider: {config: {refresh-token: *a}}}}]}";
        let edited: Value = serde_json::from_str(&with_settings(yaml.as_bytes(), "me", &CHANGES).unwrap()).unwrap();
        let provider = serde_json::json!({"config": {"id-token": "new.id", "refresh-token": "new"}});
        assert_eq!(
            edited,
            serde_json::json!({"x": "old", "users": [{"name": "me", "user": {"auth-provider": provider}}]})
        );
    }
}
