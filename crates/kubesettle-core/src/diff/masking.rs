//! Hides the secrets in an object before and after a change, in a way that still shows which of them change.

use std::collections::HashSet;

use crate::json::{Json, items, text};
use crate::model::trim::is_kept_annotation;
use crate::redaction::{HIDDEN, Redactor, Replacer};

const HIDDEN_BEFORE: &str = "[hidden, old]";
const HIDDEN_AFTER: &str = "[hidden, new]";

/// Returns both without their secrets. Either is null if the object does not exist then.
pub fn masked(before: &Json, after: &Json, redactor: &Redactor) -> (Json, Json) {
    let mut masked_before = masked_side(before, after, HIDDEN_BEFORE, redactor);
    let masked_after = masked_side(after, before, HIDDEN_AFTER, redactor);
    hide_replaced_values(&mut masked_before, &masked_after);
    (masked_before, masked_after)
}

/// `if_changed` takes the place of a secret that the `other` side has with another value.
fn masked_side(object: &Json, other: &Json, if_changed: &str, redactor: &Redactor) -> Json {
    let mut on_other_side = HashSet::new();
    replace_in_texts(&mut other.clone(), redactor, &mut |secret| {
        on_other_side.insert(secret.to_owned());
        String::new()
    });
    let mut masked = object.clone();
    replace_in_texts(&mut masked, redactor, &mut |secret| {
        if other.is_null() || on_other_side.contains(secret) { HIDDEN } else { if_changed }.to_owned()
    });
    hide_whole_values(&mut masked, object, other, if_changed);
    masked
}

/// Replaces the values of known Secrets, and whatever has the form of a credential.
fn replace_in_texts(json: &mut Json, redactor: &Redactor, replacer: Replacer<'_>) {
    match json {
        Json::String(original) => {
            let mut replaced = original.to_string();
            redactor.replace_in_message(&mut replaced, replacer);
            *original = replaced.into();
        }
        Json::Array(_) => {
            for item in json.as_array_mut().into_iter().flatten() {
                replace_in_texts(item, redactor, replacer);
            }
        }
        Json::Object(fields) => {
            let variable = fields.get("name").map(text).unwrap_or_default().to_owned();
            for (name, field) in fields.iter_mut() {
                match field.as_str() {
                    Some(value) if name == "value" && Redactor::is_a_credential(&variable, value) => {
                        *field = replacer(value).into();
                    }
                    _ => replace_in_texts(field, redactor, replacer),
                }
            }
        }
        _ => {}
    }
}

/// Hides what is secret because of where it stands. `masked` has the shape of `original`.
///
/// It goes to any depth, since a custom resource can hold the manifest of a Secret.
fn hide_whole_values(masked: &mut Json, original: &Json, other: &Json, if_changed: &str) {
    let mut hide_in = |path: &[&str], is_secret: fn(&str) -> bool| {
        let [ours, theirs] = [original, other].map(|object| path.iter().fold(object, |json, name| &json[name]));
        for (key, value) in masked.fields_at_mut(path).filter(|(key, _)| is_secret(key)) {
            let has_changed = theirs.get(key).is_some_and(|theirs| *theirs != ours[key]);
            *value = if has_changed { if_changed } else { HIDDEN }.into();
        }
    };
    if original["kind"] == "Secret" {
        hide_in(&["data"], |_| true);
        hide_in(&["stringData"], |_| true);
        // Deploy tools keep a copy of the whole manifest in an annotation, and operators a hash of the values.
        hide_in(&["metadata", "annotations"], |key| !is_kept_annotation(key));
    } else {
        hide_in(&["metadata", "annotations"], is_checksum_of_a_secret);
    }
    for (index, item) in masked.as_array_mut().into_iter().flatten().enumerate() {
        hide_whole_values(item, &original[index], counterpart(&original[index], index, other), if_changed);
    }
    for (name, field) in masked.fields_at_mut(&[]) {
        hide_whole_values(field, &original[name], &other[name], if_changed);
    }
}

/// The item of the other list that has the same name, or else the same index.
fn counterpart<'a>(item: &Json, index: usize, other: &'a Json) -> &'a Json {
    match item["name"].as_str() {
        Some(name) => items(other).iter().find(|other| other["name"] == name).unwrap_or(&Json::Null),
        None => &other[index],
    }
}

/// Hides the text whose place a new secret takes. It is likely to be the old secret, which nothing else may have now.
fn hide_replaced_values(before: &mut Json, after: &Json) {
    if let (Some(old), Some(new)) = (before.as_str(), after.as_str()) {
        let beginnings: Vec<_> = new.lines().filter_map(|line| Some(line.split_once(HIDDEN_AFTER)?.0)).collect();
        if beginnings.is_empty() {
            return;
        }
        let staying: HashSet<_> = new.lines().collect();
        let hide = |line: &str| match beginnings.iter().find(|beginning| line.starts_with(**beginning)) {
            Some(beginning) if !staying.contains(line) && !line[beginning.len()..].starts_with(HIDDEN_BEFORE) => {
                format!("{beginning}{HIDDEN_BEFORE}")
            }
            _ => line.to_owned(),
        };
        *before = old
            .split('\n')
            .map(|line| if line.is_empty() { String::new() } else { hide(line) })
            .collect::<Vec<_>>()
            .join("\n")
            .into();
    }
    for (index, item) in before.as_array_mut().into_iter().flatten().enumerate() {
        hide_replaced_values(item, counterpart(item, index, after));
    }
    for (name, field) in before.fields_at_mut(&[]) {
        hide_replaced_values(field, &after[name]);
    }
}

/// Charts put a plain hash of a Secret in the pod template, against which its reader could test guesses.
fn is_checksum_of_a_secret(annotation: &str) -> bool {
    let annotation = annotation.to_lowercase();
    let has_one_of = |words: &[&str]| words.iter().any(|word| annotation.contains(word));
    has_one_of(&["checksum", "hash"]) && has_one_of(&["secret", "password", "credential", "token"])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    #[test]
    fn a_secret_shows_which_keys_change_and_no_value() {
        let secret = |data, note| json!({"kind": "Secret", "metadata": {"annotations": {"copy": note}}, "data": data});
        let before = secret(json!({"same": "MQ==", "swapped": "Mg==", "too": "Mw==", "removed": "NA=="}), "a");
        let after = secret(json!({"same": "MQ==", "swapped": "Mw==", "too": "Mg==", "added": "NQ=="}), "b");
        let (old, new) = (HIDDEN_BEFORE, HIDDEN_AFTER);
        let expected = (
            secret(json!({"same": HIDDEN, "swapped": old, "too": old, "removed": HIDDEN}), old),
            secret(json!({"same": HIDDEN, "swapped": new, "too": new, "added": HIDDEN}), new),
        );
        assert_eq!(masked(&before, &after, &Redactor::default()), expected);
        let [before, after] = [before, after].map(|secret| json!({"spec": {"objects": [secret]}}));
        assert_eq!(masked(&before, &after, &Redactor::default()).1["spec"]["objects"][0], expected.1);
    }

    #[test]
    fn an_old_value_that_is_not_known_is_hidden_where_a_secret_takes_its_place() {
        let redactor = Redactor::new([Vec::from("c0rrect-h0rse")], &[]);
        let config = |login: &str, mode: &str| json!({"env": [{"name": "A", "value": login}], "file": format!("mode {mode}\nlogin {login}\n")});
        let expected = (config(HIDDEN_BEFORE, "slow"), config(HIDDEN_AFTER, "swift"));
        assert_eq!(masked(&config("tr0ub4dor", "slow"), &config("c0rrect-h0rse", "swift"), &redactor), expected);
    }

    #[test]
    fn a_secret_in_another_object_is_hidden_where_it_stands() {
        let redactor = Redactor::new(["tr0ub4dor", "c0rrect-h0rse", "unchanging"].map(Vec::from), &[]);
        let pod = |password: &str, typed: &str, checksum: &str, user: &str| {
            let env = json!([{"name": "DB_PASSWORD", "value": typed}, {"name": "MODE", "value": "swift"}]);
            let annotations = json!({"checksum/secret": checksum, "checksum/config": "abc"});
            json!({"metadata": {"annotations": annotations}, "args": [format!("login {user} {password}")], "env": env})
        };
        let before = pod("tr0ub4dor", "by-hand", "123", "unchanging");
        let after = pod("c0rrect-h0rse", "by-hand", "456", "unchanging");
        let expected =
            (pod(HIDDEN_BEFORE, HIDDEN, HIDDEN_BEFORE, HIDDEN), pod(HIDDEN_AFTER, HIDDEN, HIDDEN_AFTER, HIDDEN));
        assert_eq!(masked(&before, &after, &redactor), expected);
        assert_eq!(masked(&Json::Null, &after, &redactor), (Json::Null, pod(HIDDEN, HIDDEN, HIDDEN, HIDDEN)));
    }
}
