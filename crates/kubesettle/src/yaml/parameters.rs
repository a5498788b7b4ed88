//! Puts a plan's parameters into a document that has been parsed, so that no value can add structure to it.

use std::collections::BTreeMap;

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::redaction::STRUCTURAL_FIELDS;

use super::{Budget, Content, LineError, Node};
use crate::util::spelling::hint;

const OPEN: &str = "${{";
/// The API takes only text in these maps and lists.
const TEXT_ONLY: [&str; 6] = ["labels", "annotations", "matchLabels", "nodeSelector", "args", "command"];

/// Each parameter's value, which is never a list or a map.
#[derive(Clone, Default)]
pub struct Parameters(pub BTreeMap<String, Parameter>);

#[derive(Clone)]
pub struct Parameter {
    pub value: Json,
    /// The value as it was given, so that the number 1.30 does not become 1.3 in an image's tag.
    pub text: String,
    pub is_secret: bool,
}

/// Whether a document may use secret parameters.
#[derive(Clone, Copy, PartialEq)]
pub enum SecretUse {
    Allowed,
    Refused,
}

impl Parameter {
    /// A parameter whose text is the value's JSON, without quotes.
    pub fn new(value: Json, is_secret: bool) -> Self {
        Self { text: value.as_str().map_or_else(|| value.to_string(), str::to_owned), value, is_secret }
    }
}

impl Parameters {
    pub fn secrets(&self) -> impl Iterator<Item = String> {
        self.0.values().filter(|parameter| parameter.is_secret).map(|parameter| parameter.text.clone())
    }

    /// Replaces each `${{ params.NAME }}` in the document. Returns whether it has used a secret parameter.
    pub fn fill(&self, document: &mut Node, secret_use: SecretUse, budget: &mut Budget) -> Result<bool, LineError> {
        self.fill_at(document, &mut Vec::new(), secret_use, budget)
    }

    /// `path` has the keys that lead to the node.
    fn fill_at(
        &self,
        node: &mut Node,
        path: &mut Vec<String>,
        secret_use: SecretUse,
        budget: &mut Budget,
    ) -> Result<bool, LineError> {
        let mut has_secret = false;
        match &mut node.content {
            Content::Scalar(Json::String(text)) if text.contains(OPEN) => {
                let keys: Vec<_> = path.iter().map(String::as_str).collect();
                let (value, is_secret) = self.expand(text, &keys, node.line, budget)?;
                has_secret = is_secret;
                let is_shown = match keys[..] {
                    ["stringData", _] => false,
                    [.., last] => last == "generateName" || STRUCTURAL_FIELDS.contains(&last),
                    [] => false,
                };
                if has_secret && (is_shown || secret_use == SecretUse::Refused) {
                    return Err(LineError::new(
                        node.line,
                        "a secret parameter cannot be used here, as it would be stored and shown",
                    ));
                }
                node.content = Content::Scalar(value);
            }
            Content::Scalar(_) => {}
            Content::List(items) => {
                for item in items {
                    has_secret |= self.fill_at(item, path, secret_use, budget)?;
                }
            }
            Content::Map(fields) => {
                for (key, field) in fields {
                    if key.contains(OPEN) {
                        return Err(LineError::new(field.line, "a parameter can be used in a value, but not in a key"));
                    }
                    path.push(key.to_string());
                    has_secret |= self.fill_at(field, path, secret_use, budget)?;
                    path.pop();
                }
            }
        }
        Ok(has_secret)
    }

    /// Returns the value, and whether it has a secret. A text that is nothing but one parameter takes that parameter's
    /// type. A parameter's value is not expanded again.
    fn expand(&self, source: &str, path: &[&str], line: usize, budget: &mut Budget) -> Result<(Json, bool), LineError> {
        // The pieces are joined only at the end, so that a text that is over the budget takes no memory.
        let mut pieces = Vec::new();
        let mut rest = source;
        let mut has_secret = false;
        while let Some((before, after)) = rest.split_once(OPEN) {
            if let Some(before) = before.strip_suffix('$') {
                pieces.extend([before, OPEN]);
                rest = after;
                continue;
            }
            let reference = after
                .split_once("}}")
                .and_then(|(inside, after)| Some((inside.trim().strip_prefix("params.")?, after)));
            let Some((name, after)) = reference else {
                return Err(LineError::new(line, "expected ${{ params.NAME }}; for the text ${{ itself, write $${{"));
            };
            let Some(parameter) = self.0.get(name) else {
                return Err(LineError::new(line, unknown_parameter(name, self.0.keys())));
            };
            budget.count_copied_bytes(parameter.text.len(), line)?;
            let is_whole_text = rest.len() == source.len() && before.is_empty() && after.is_empty();
            if is_whole_text && !must_be_text(path) {
                return Ok((parameter.value.clone(), parameter.is_secret));
            }
            pieces.extend([before, &parameter.text]);
            rest = after;
            has_secret |= parameter.is_secret;
        }
        pieces.push(rest);
        Ok((pieces.concat().into(), has_secret))
    }
}

fn must_be_text(path: &[&str]) -> bool {
    let path = path.strip_prefix(&["items"]).unwrap_or(path);
    matches!(path, ["data" | "stringData", _] | [.., "env", "value"] | [.., "metadata", _])
        || path.iter().rev().take(2).any(|key| TEXT_ONLY.contains(key))
}

/// The message for a name that is none of the `known`.
pub fn unknown_parameter<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> String {
    format!("the plan has no parameter {name:?}{}", hint(name, known.map(String::as_str)))
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::json;
    use proptest::prelude::*;

    use super::*;
    use crate::yaml::parse_documents;

    fn fill(yaml: &str, text: &str) -> Result<Json, LineError> {
        let all = [("n", json!(3), false), ("text", json!(text), false), ("key", json!("hunter2"), true)];
        let parameters =
            Parameters(all.map(|(name, value, is_secret)| (name.to_owned(), Parameter::new(value, is_secret))).into());
        let mut document = parse_documents(yaml.as_bytes(), &mut Budget::default()).unwrap().remove(0);
        parameters.fill(&mut document, SecretUse::Allowed, &mut Budget::default())?;
        Ok(document.into_json())
    }

    #[test]
    fn a_whole_value_has_the_parameters_type_except_where_only_text_will_do() {
        for (yaml, expected) in [
            ("replicas: ${{ params.n }}", json!({"replicas": 3})),
            (r#"{"replicas": "${{params.n}}"}"#, json!({"replicas": 3})),
            ("image: web:${{ params.n }}-${{ params.text }}", json!({"image": "web:3-1"})),
            ("tag: ${{ params.text }}", json!({"tag": "1"})),
            ("data:\n  n: ${{ params.n }}", json!({"data": {"n": "3"}})),
            ("env:\n- value: ${{ params.n }}", json!({"env": [{"value": "3"}]})),
            ("args:\n- ${{ params.n }}", json!({"args": ["3"]})),
            ("run: echo $${{ github.sha }} $HOME", json!({"run": "echo ${{ github.sha }} $HOME"})),
        ] {
            assert_eq!(fill(&yaml.replace("  n:", "  'n':"), "1").unwrap(), expected);
        }
    }

    #[test]
    fn an_error_names_its_line_and_no_secret() {
        for (yaml, expected) in [
            ("a: 1\nb: ${{ params.txt }}", r#"f:2: the plan has no parameter "txt"; did you mean text?"#),
            ("a: ${{ param.n }}", "f:1: expected ${{ params.NAME }}"),
            ("a: ${{ params.key }}${{ params.n", "f:1: expected ${{ params.NAME }}"),
            ("${{ params.text }}: 1", "f:1: a parameter can be used in a value, but not in a key"),
            ("metadata:\n  name: a-${{ params.key }}", "f:2: a secret parameter cannot be used here"),
        ] {
            let error = fill(yaml, "").unwrap_err().in_file("f").to_string();
            assert!(error.starts_with(expected) && !error.contains("hunter2"), "{error}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn no_value_adds_structure_or_is_expanded_again(parts in prop::collection::vec(
            prop::sample::select(vec!["\n", "b: ", "- ", "\"", "'", "{", "}", "#", "${{ params.key }}", "---", "*a", "null"]), 0..8,
        )) {
            let text = parts.concat();
            let filled = fill("a: ${{ params.text }}\nc: x${{ params.text }}", &text);
            prop_assert_eq!(filled.unwrap(), json!({"a": text, "c": format!("x{text}")}));
        }
    }
}
