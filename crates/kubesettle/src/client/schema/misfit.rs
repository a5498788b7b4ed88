//! Reads the server's words on fields that do not fit a schema. They quote values, and ours never do.

use kubesettle_core::internal::json::{Json, items};

use crate::yaml::describe_value;

/// How a server-side apply refuses, before a list of `.path: complaint`.
const OF_AN_APPLY: &str = "failed to create typed patch object";
/// How strict decoding refuses, before each path.
const OF_DECODING: &str = "unknown field \"";

/// A value of a manifest, and what is wrong with it.
pub struct Misfit<'a> {
    pub value: &'a Json,
    pub message: String,
}

/// There are none if the message is about something else, or names no field that the manifest has.
pub fn misfits<'a>(message: &str, body: &'a Json) -> impl Iterator<Item = Misfit<'a>> {
    let complaints: Vec<String> = match message.split_once(OF_AN_APPLY) {
        Some((_, rest)) => rest.split_once("): ").map_or("", |it| it.1).lines().map(|it| it.trim().into()).collect(),
        None if message.contains("strict decoding error") => {
            let paths = message.split(OF_DECODING).skip(1).filter_map(|rest| rest.split_once('"'));
            paths.map(|(path, _)| format!(".{path}: field not declared in schema")).collect()
        }
        None => Vec::new(),
    };
    complaints.into_iter().filter_map(move |complaint| follow(&complaint, body, ""))
}

/// `rest` is what is left of a complaint whose path has led to this value. `path` spells that with indexes.
fn follow<'a>(rest: &str, value: &'a Json, path: &str) -> Option<Misfit<'a>> {
    if let Some(complaint) = rest.strip_prefix(": ") {
        return describe(complaint, value, path.trim_start_matches('.'));
    }
    if let Some(rest) = rest.strip_prefix('.') {
        // A key can have dots of its own, so each that fits is tried.
        let mut fields = value.as_object()?.iter();
        return fields.find_map(|(key, field)| follow(rest.strip_prefix(key)?, field, &format!("{path}.{key}")));
    }
    let (mut chosen, rest) = choose(rest, value)?;
    chosen.find_map(|(index, item)| follow(rest, item, &format!("{path}[{index}]")))
}

/// The items that a leading `[2]`, `[=value]` or `[name="a",port=80]` can mean, and the text after it.
fn choose<'a, 't>(text: &'t str, list: &'a Json) -> Option<(impl Iterator<Item = (usize, &'a Json)>, &'t str)> {
    let (choice, rest) = text.strip_prefix('[')?.split_once(']')?;
    let is_spelt =
        |value: &Json, spelling: &str| serde_json::from_str::<Json>(spelling).is_ok_and(|parsed| parsed == *value);
    let is_meant = move |(index, item): &(usize, &Json)| {
        choice.split(',').all(|test| match test.split_once('=') {
            None => test.parse() == Ok(*index),
            Some(("", spelling)) => is_spelt(item, spelling),
            // The server also names the keys that it has given their defaults.
            Some((key, spelling)) => item.get(key).is_none_or(|value| is_spelt(value, spelling)),
        })
    };
    Some((items(list).iter().enumerate().filter(is_meant), rest))
}

fn describe<'a>(complaint: &str, value: &'a Json, path: &str) -> Option<Misfit<'a>> {
    if complaint.starts_with("field not declared in schema") {
        return Some(Misfit { value, message: format!("unknown field {path}") });
    }
    if let Some(key) = complaint.strip_prefix("duplicate entries for key ") {
        let (index, value) = choose(key, value)?.0.nth(1)?;
        return Some(Misfit { value, message: format!("{path}[{index}] repeats an earlier item's name or key") });
    }
    let expected = match complaint.strip_prefix("expected ")?.split([',', ' ']).next()? {
        "string" => "text",
        "numeric" => "a number",
        "boolean" => "a boolean",
        "list" => "a list",
        "map" => "a map",
        _ => "of another type",
    };
    let found = describe_value(value);
    let advice =
        if expected == "text" && (value.is_number() || value.is_boolean()) { "; put it in quotes" } else { "" };
    Some(Misfit { value, message: format!("{path} must be {expected}, but it is {found}{advice}") })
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
        let apply = |complaint| format!("{OF_AN_APPLY} (n/a; /v1, Kind=A): {complaint}");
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
            let found: Vec<_> = misfits(&message, &body).map(|it| format!("{} {}", it.value, it.message)).collect();
            assert_eq!(found, expected, "{message}");
        }
    }
}
