//! Reads the server's messages about fields that do not fit a schema. Its messages quote values, and ours never do.

use kubesettle_core::internal::json::{Json, items};

use crate::yaml::describe_value;

/// How a server-side apply refuses, before a list of `.path: problem`. See
/// k8s.io/apimachinery/pkg/util/managedfields/internal/structuredmerge.go.
const APPLY_ERROR: &str = "failed to create typed patch object";
/// How strict decoding refuses, before a list of `unknown field "path"`. See k8s.io/apimachinery/pkg/runtime/error.go.
const DECODING_ERROR: &str = "strict decoding error";

/// A value of a manifest, and what is wrong with it.
pub struct FieldError<'a> {
    pub value: &'a Json,
    pub message: String,
    /// Whether the schema has no such field.
    pub is_unknown: bool,
}

/// The form in which the server reports one field.
#[derive(Clone, Copy)]
enum Format {
    /// A path, `: ` and the problem. A key can hold any character, so only the manifest shows where the path ends.
    Apply,
    /// Only the path of an unknown field.
    Decoding,
}

enum Problem<'t> {
    UnknownField,
    /// The list has several items with this key, such as `[port=80]`.
    DuplicateKey(&'t str),
    /// The server expects the type with this name.
    WrongType(&'t str),
}

impl<'t> Problem<'t> {
    /// Reads the text after a path. `None` if the path goes on, or the problem is not a known one.
    ///
    /// An apply's words are from typed/validate.go in kubernetes-sigs/structured-merge-diff.
    fn parse(after_path: &'t str, format: Format) -> Option<Self> {
        let text = match format {
            Format::Apply => after_path.strip_prefix(": ")?,
            Format::Decoding if after_path.is_empty() => return Some(Self::UnknownField),
            Format::Decoding => return None,
        };
        if text.starts_with("field not declared in schema") {
            return Some(Self::UnknownField);
        }
        if let Some(key) = text.strip_prefix("duplicate entries for key ") {
            return Some(Self::DuplicateKey(key));
        }
        text.strip_prefix("expected ")?.split([',', ' ']).next().map(Self::WrongType)
    }
}

/// There are none if the message is about something else, or names no field that the manifest has.
pub fn field_errors<'a>(message: &str, body: &'a Json) -> Vec<FieldError<'a>> {
    if let Some((_, rest)) = message.split_once(APPLY_ERROR) {
        // The object's name and kind come first, in parentheses.
        let Some((_, list)) = rest.split_once("): ") else { return Vec::new() };
        return list.lines().filter_map(|line| follow_path(line.trim(), Format::Apply, body, "")).collect();
    }
    if message.contains(DECODING_ERROR) {
        let paths = message.split("unknown field \"").skip(1).filter_map(|rest| rest.split_once('"'));
        return paths.filter_map(|(path, _)| follow_path(&format!(".{path}"), Format::Decoding, body, "")).collect();
    }
    Vec::new()
}

/// Follows the server's path down from `value`. `rest` is its unread text, and `path` is the way so far, with indexes.
fn follow_path<'a>(rest: &str, format: Format, value: &'a Json, path: &str) -> Option<FieldError<'a>> {
    if let Some(problem) = Problem::parse(rest, format) {
        return describe(&problem, value, path.trim_start_matches('.'));
    }
    if let Some(rest) = rest.strip_prefix('.') {
        // A key can have dots of its own, so each that fits is tried.
        let mut fields = value.as_object()?.iter();
        return fields
            .find_map(|(key, field)| follow_path(rest.strip_prefix(key)?, format, field, &format!("{path}.{key}")));
    }
    let (mut selected, rest) = select_items(rest, value)?;
    selected.find_map(|(index, item)| follow_path(rest, format, item, &format!("{path}[{index}]")))
}

/// The items that a leading `[2]`, `[=value]` or `[name="a",port=80]` can mean, and the text after it.
fn select_items<'a, 't>(text: &'t str, list: &'a Json) -> Option<(impl Iterator<Item = (usize, &'a Json)>, &'t str)> {
    let (selector, rest) = text.strip_prefix('[')?.split_once(']')?;
    let equals =
        |value: &Json, literal: &str| serde_json::from_str::<Json>(literal).is_ok_and(|parsed| parsed == *value);
    let is_selected = move |(index, item): &(usize, &Json)| {
        selector.split(',').all(|term| match term.split_once('=') {
            None => term.parse() == Ok(*index),
            Some(("", literal)) => equals(item, literal),
            // The server also names the keys that it has given their defaults.
            Some((key, literal)) => item.get(key).is_none_or(|value| equals(value, literal)),
        })
    };
    Some((items(list).iter().enumerate().filter(is_selected), rest))
}

fn describe<'a>(problem: &Problem<'_>, value: &'a Json, path: &str) -> Option<FieldError<'a>> {
    match *problem {
        Problem::UnknownField => Some(FieldError { value, message: format!("unknown field {path}"), is_unknown: true }),
        Problem::DuplicateKey(key) => {
            let (mut duplicates, _) = select_items(key, value)?;
            let (index, value) = duplicates.nth(1)?;
            Some(FieldError {
                value,
                message: format!("{path}[{index}] repeats an earlier item's name or key"),
                is_unknown: false,
            })
        }
        Problem::WrongType(type_name) => {
            let expected = match type_name {
                "string" => "text",
                "numeric" => "a number",
                "boolean" => "a boolean",
                "list" => "a list",
                "map" => "a map",
                _ => "of another type",
            };
            let found = describe_value(value);
            let needs_quotes = type_name == "string" && (value.is_number() || value.is_boolean());
            let advice = if needs_quotes { "; put it in quotes" } else { "" };
            Some(FieldError {
                value,
                message: format!("{path} must be {expected}, but it is {found}{advice}"),
                is_unknown: false,
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::json;

    use super::*;

    #[test]
    fn the_servers_path_leads_to_the_value_and_no_value_is_repeated() {
        let body = json!({
            "a": {"b": 1}, "a.b/c": 2, "set": ["x", 3], "type": ["hunter2"],
            "ports": [{"port": 81, "nme": 4}, {"port": 80, "nme": 5}, {"port": 80, "args": [6]}],
        });
        let apply = |problem| format!("{APPLY_ERROR} (n/a; /v1, Kind=A): {problem}");
        for (message, expected) in [
            (apply(".a.b: field not declared in schema"), vec!["1 unknown field a.b"]),
            (
                apply("errors:\n  .a.b/c: expected list, got &{2}\n  .set[=3]: expected map, got &{3}"),
                vec!["2 a.b/c must be a list, but it is a number", "3 set[1] must be a map, but it is a number"],
            ),
            (
                apply(r#".ports[port=80,protocol="TCP"].nme: field not declared in schema"#),
                vec!["5 unknown field ports[1].nme"],
            ),
            (
                apply(".ports[port=80].args[0]: expected string, got &{6}"),
                vec!["6 ports[2].args[0] must be text, but it is a number; put it in quotes"],
            ),
            (
                apply(".ports: duplicate entries for key [port=80]"),
                vec![r#"{"args":[6],"port":80} ports[2] repeats an earlier item's name or key"#],
            ),
            (apply(".type: expected string, got hunter2"), vec![r#"["hunter2"] type must be text, but it is a list"#]),
            (
                r#"strict decoding error: unknown field "a.b", unknown field "ports[0].nme""#.to_owned(),
                vec!["1 unknown field a.b", "4 unknown field ports[0].nme"],
            ),
            (apply(".absent: field not declared in schema"), vec![]),
            ("failed to create typed live object (n/a): .a.b: field not declared in schema".to_owned(), vec![]),
        ] {
            let found: Vec<_> = field_errors(&message, &body)
                .iter()
                .map(|error| format!("{} {}", error.value, error.message))
                .collect();
            assert_eq!(found, expected, "{message}");
        }
    }
}
