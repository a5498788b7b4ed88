//! Hides the secrets in an object before and after a change, in a way that still shows which of them change.

use std::collections::HashSet;

use crate::json::{Json, items, text};
use crate::model::trim::is_kept_annotation;
use crate::redaction::{HIDDEN, Redactor, Replacer};

const HIDDEN_BEFORE: &str = "[hidden, old]";
const HIDDEN_AFTER: &str = "[hidden, new]";
/// A value of so few lower-case letters is likely to be the name of a user or a database, such as `postgres`.
const MAX_WORD_LENGTH: usize = 10;

/// Returns both without their secrets, and without whatever looks like a credential. Either is null if the object does
/// not exist then.
pub fn masked(before: &Json, after: &Json, redactor: &Redactor) -> (Json, Json) {
    let mask = |object, other: &Json, if_changed| {
        let if_changed = if other.is_null() { HIDDEN } else { if_changed };
        Mask { redactor, if_changed, hides_credentials: true }.apply(object, other, "")
    };
    let (mut masked_before, masked_after) = (mask(before, after, HIDDEN_BEFORE), mask(after, before, HIDDEN_AFTER));
    hide_replaced_values(&mut masked_before, &masked_after);
    (masked_before, masked_after)
}

/// The object without the values of Secrets. What only looks like a credential stays.
pub fn without_secrets(object: &Json, redactor: &Redactor) -> Json {
    Mask { redactor, if_changed: HIDDEN, hides_credentials: false }.apply(object, &Json::Null, "")
}

/// Hides the secrets of one version of an object.
struct Mask<'a> {
    redactor: &'a Redactor,
    /// Takes the place of a secret that the other version does not have in the same place.
    if_changed: &'a str,
    hides_credentials: bool,
}

impl Mask<'_> {
    /// `other` is the same place in the other version, and `field` the name of that place.
    fn apply(&self, json: &Json, other: &Json, field: &str) -> Json {
        match json {
            Json::String(original) => self.in_text(original, text(other), field).into(),
            Json::Array(list) => {
                let mask = |(index, item)| self.apply(item, counterpart(item, index, other), field);
                list.iter().enumerate().map(mask).collect()
            }
            Json::Object(fields) => {
                let mut masked =
                    fields.iter().map(|(name, value)| (name, self.apply(value, &other[name], name))).collect();
                self.hide_whole_values(&mut masked, json, other);
                masked
            }
            _ => json.clone(),
        }
    }

    fn in_text(&self, original: &str, other: &str, field: &str) -> String {
        let (plain, secrets) = self.secrets_in(original, field);
        if secrets.is_empty() || original == other {
            return plain;
        }
        let (other_plain, other_secrets) = self.secrets_in(other, field);
        // Secrets that have only changed places must still show as a change.
        let unchanged: HashSet<_> = if plain == other_plain {
            secrets.iter().zip(&other_secrets).filter(|(one, other)| one == other).map(|(one, _)| &**one).collect()
        } else {
            other_secrets.iter().map(String::as_str).collect()
        };
        self.replace(original, field, &mut |secret| {
            if unchanged.contains(secret) { HIDDEN } else { self.if_changed }.to_owned()
        })
    }

    /// The text with the same placeholder for each secret, and those secrets.
    fn secrets_in(&self, original: &str, field: &str) -> (String, Vec<String>) {
        let mut secrets = Vec::new();
        let plain = self.replace(original, field, &mut |secret| {
            secrets.push(secret.to_owned());
            HIDDEN.to_owned()
        });
        (plain, secrets)
    }

    fn replace(&self, original: &str, field: &str, replacer: Replacer<'_>) -> String {
        // `[hidden]:16` would give the word away, and keep the image from the reviewer.
        let is_part_of_an_image = |secret: &str| {
            field == "image" && secret.len() <= MAX_WORD_LENGTH && secret.bytes().all(|byte| byte.is_ascii_lowercase())
        };
        let mut replacer =
            |secret: &str| if is_part_of_an_image(secret) { secret.to_owned() } else { replacer(secret) };
        let mut replaced = original.to_owned();
        if self.hides_credentials {
            self.redactor.replace_in_message(&mut replaced, &mut replacer);
        } else {
            self.redactor.replace(&mut replaced, &mut replacer);
        }
        replaced
    }

    /// Hides what is secret because of where it stands. This is done at any depth, since a custom resource can hold the
    /// manifest of a Secret.
    fn hide_whole_values(&self, masked: &mut Json, original: &Json, other: &Json) {
        let mut hide_in = |path: &[&str], is_secret: &dyn Fn(&str) -> bool| {
            let [ours, theirs] = [original, other].map(|object| path.iter().fold(object, |json, name| &json[name]));
            for (key, value) in masked.fields_at_mut(path).filter(|(key, _)| is_secret(key)) {
                let has_changed = theirs.get(key).is_some_and(|theirs| *theirs != ours[key]);
                *value = if has_changed { self.if_changed } else { HIDDEN }.into();
            }
        };
        if original["kind"] == "Secret" {
            hide_in(&["data"], &|_| true);
            hide_in(&["stringData"], &|_| true);
            // Deploy tools keep a copy of the whole manifest in an annotation, and operators a hash of the values.
            hide_in(&["metadata", "annotations"], &|key| !is_kept_annotation(key));
        } else {
            hide_in(&["metadata", "annotations"], &is_checksum_of_a_secret);
        }
        if self.hides_credentials && Redactor::is_a_credential(text(&original["name"]), text(&original["value"])) {
            hide_in(&[], &|key| key == "value");
        }
    }
}

/// The item of the other list that has the same name, or else the one at the same index.
fn counterpart<'a>(item: &Json, index: usize, other: &'a Json) -> &'a Json {
    match item["name"].as_str() {
        Some(name) => items(other).iter().find(|other| other["name"] == name).unwrap_or(&Json::Null),
        None => &other[index],
    }
}

/// Hides the text whose place a new secret takes. It is likely to be the old secret, which nothing else may have now.
///
/// An item or a field that has gone is compared with each that is new, since it may have been moved or renamed.
fn hide_replaced_values(before: &mut Json, after: &Json) {
    if *before == *after || !has_a_new_secret(after) {
        return;
    }
    let original = before.clone();
    if let (Some(old), Some(new)) = (original.as_str(), after.as_str()) {
        *before = without_replaced_lines(old, new).into();
    }
    let new_items: Vec<_> = items(after).iter().filter(|item| has_a_new_secret(item)).collect();
    for item in before.as_array_mut().into_iter().flatten().filter(|item| !items(after).contains(item)) {
        match items(after).iter().find(|other| item["name"].is_string() && other["name"] == item["name"]) {
            Some(namesake) => hide_replaced_values(item, namesake),
            None => new_items.iter().for_each(|new| hide_replaced_values(item, new)),
        }
    }
    let new_fields: Vec<_> =
        after.as_object().into_iter().flatten().filter(|(name, _)| original.get(name).is_none()).collect();
    for (name, field) in before.fields_at_mut(&[]) {
        match after.get(name) {
            Some(same_field) => hide_replaced_values(field, same_field),
            None => new_fields.iter().for_each(|(_, new)| hide_replaced_values(field, new)),
        }
    }
}

fn has_a_new_secret(masked: &Json) -> bool {
    text(masked).contains(HIDDEN_AFTER)
        || items(masked).iter().any(has_a_new_secret)
        || masked.as_object().is_some_and(|fields| fields.values().any(has_a_new_secret))
}

/// Hides the rest of each old line that begins as a new line does before its secret.
fn without_replaced_lines(old: &str, new: &str) -> String {
    let beginnings: Vec<_> = new.lines().filter_map(|line| Some(line.split_once(HIDDEN_AFTER)?.0)).collect();
    let staying: HashSet<_> = new.split('\n').collect();
    let hide = |line: &str| {
        let is_replaced = |beginning: &&&str| {
            line.strip_prefix(**beginning).is_some_and(|rest| !rest.is_empty() && !rest.starts_with(HIDDEN_BEFORE))
        };
        match beginnings.iter().find(is_replaced) {
            Some(beginning) if !staying.contains(line) => format!("{beginning}{HIDDEN_BEFORE}"),
            _ => line.to_owned(),
        }
    };
    old.split('\n').map(hide).collect::<Vec<_>>().join("\n")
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
    fn an_old_value_is_also_hidden_where_the_secret_has_moved_or_been_renamed() {
        let redactor = Redactor::new([Vec::from("c0rrect-h0rse")], &[]);
        let before = json!({"args": ["-a", "tr0ub4dor"], "env": [{"name": "A", "value": "tr0ub4dor"}], "data": {"a": "tr0ub4dor"}});
        let after = json!({"args": ["-v", "-a", "c0rrect-h0rse"], "env": [{"name": "B", "value": "c0rrect-h0rse"}], "data": {"b": "c0rrect-h0rse"}});
        let expected = json!({"args": ["-a", HIDDEN_BEFORE], "env": [{"name": "A", "value": HIDDEN_BEFORE}], "data": {"a": HIDDEN_BEFORE}});
        assert_eq!(masked(&before, &after, &redactor).0, expected);
    }

    #[test]
    fn secrets_that_change_places_are_a_change() {
        let redactor = Redactor::new(["db-main.internal", "db-copy.internal"].map(Vec::from), &[]);
        let pod =
            |write: &str, read: &str| json!({"args": [write, read], "both": format!("write {write}, read {read}")});
        let (before, after) =
            (pod("db-main.internal", "db-copy.internal"), pod("db-copy.internal", "db-main.internal"));
        assert_eq!(
            masked(&before, &after, &redactor),
            (pod(HIDDEN_BEFORE, HIDDEN_BEFORE), pod(HIDDEN_AFTER, HIDDEN_AFTER))
        );
    }

    #[test]
    fn an_image_and_a_script_that_mentions_a_key_stay_readable() {
        let redactor = Redactor::new([Vec::from("postgres")], &[]);
        let container =
            json!({"image": "postgres:16", "args": ["grep -- '-----BEGIN PRIVATE KEY-----' tls.key\nmigrate"]});
        assert_eq!(masked(&Json::Null, &container, &redactor).1, container);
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
