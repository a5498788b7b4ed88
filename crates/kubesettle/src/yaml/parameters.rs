//! Puts a plan's parameters into a document that has been parsed, so that no value can add structure to it.

use std::collections::BTreeMap;

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::redaction::STRUCTURAL_FIELDS;

use super::budget::Budget;
use super::node::{Content, Fault, Node};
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
    /// As it was given, so that the number 1.30 does not become 1.3 in an image's tag.
    pub text: String,
    pub is_secret: bool,
}

impl Parameter {
    /// Spelled as JSON spells it.
    pub fn new(value: Json, is_secret: bool) -> Self {
        Self { text: value.as_str().map_or_else(|| value.to_string(), str::to_owned), value, is_secret }
    }
}

impl Parameters {
    pub fn secrets(&self) -> impl Iterator<Item = String> {
        self.0.values().filter(|parameter| parameter.is_secret).map(|parameter| parameter.text.clone())
    }

    /// Returns whether a secret was among them. Without `allows_secrets`, that is a fault.
    pub fn fill(&self, document: &mut Node, allows_secrets: bool, budget: &mut Budget) -> Result<bool, Fault> {
        self.fill_at(document, &mut Vec::new(), allows_secrets, budget)
    }

    /// `path` has the keys that lead to the node.
    fn fill_at(
        &self,
        node: &mut Node,
        path: &mut Vec<String>,
        allows_secrets: bool,
        budget: &mut Budget,
    ) -> Result<bool, Fault> {
        let mut has_secret = false;
        match &mut node.content {
            Content::Scalar(Json::String(text)) if text.contains(OPEN) => {
                let keys: Vec<_> = path.iter().map(String::as_str).collect();
                let charge = |bytes| budget.copy_bytes(bytes, node.line).map_err(|fault| fault.message);
                let value;
                (value, has_secret) =
                    self.expand(text, wants_text(&keys), charge).map_err(|it| Fault::new(node.line, it))?;
                let is_shown = match keys[..] {
                    ["stringData", _] => false,
                    [.., last] => last == "generateName" || STRUCTURAL_FIELDS.contains(&last),
                    [] => false,
                };
                if has_secret && (is_shown || !allows_secrets) {
                    return Err(Fault::new(
                        node.line,
                        "a secret parameter cannot be used here, as it would be stored and shown",
                    ));
                }
                node.content = Content::Scalar(value);
            }
            Content::Scalar(_) => {}
            Content::List(items) => {
                for item in items {
                    has_secret |= self.fill_at(item, path, allows_secrets, budget)?;
                }
            }
            Content::Map(fields) => {
                for (key, field) in fields {
                    if key.contains(OPEN) {
                        return Err(Fault::new(field.line, "a parameter can be used in a value, but not in a key"));
                    }
                    path.push(key.clone());
                    has_secret |= self.fill_at(field, path, allows_secrets, budget)?;
                    path.pop();
                }
            }
        }
        Ok(has_secret)
    }

    /// A text that is nothing but one parameter takes its type. What a parameter brings is not looked at again.
    fn expand(
        &self,
        source: &str,
        wants_text: bool,
        mut charge: impl FnMut(usize) -> Result<(), String>,
    ) -> Result<(Json, bool), String> {
        // Joined only at the end, so that a text that is over the budget takes no memory.
        let (mut pieces, mut rest, mut has_secret) = (Vec::new(), source, false);
        while let Some((before, after)) = rest.split_once(OPEN) {
            if let Some(before) = before.strip_suffix('$') {
                pieces.extend([before, OPEN]);
                rest = after;
                continue;
            }
            let reference = after
                .split_once("}}")
                .and_then(|(inside, after)| Some((inside.trim().strip_prefix("params.")?, after)));
            let (name, after) = reference.ok_or("expected ${{ params.NAME }}; for the text ${{ itself, write $${{")?;
            let parameter = self.0.get(name).ok_or_else(|| unknown(name, self.0.keys()))?;
            charge(parameter.text.len())?;
            if rest.len() == source.len() && before.is_empty() && after.is_empty() && !wants_text {
                return Ok((parameter.value.clone(), parameter.is_secret));
            }
            pieces.extend([before, &parameter.text]);
            (rest, has_secret) = (after, has_secret || parameter.is_secret);
        }
        pieces.push(rest);
        Ok((pieces.concat().into(), has_secret))
    }
}

fn wants_text(path: &[&str]) -> bool {
    let path = path.strip_prefix(&["items"]).unwrap_or(path);
    matches!(path, ["data" | "stringData", _] | [.., "env", "value"] | [.., "metadata", _])
        || path.iter().rev().take(2).any(|key| TEXT_ONLY.contains(key))
}

/// The error for a name that is none of the `known`.
pub fn unknown<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> String {
    format!("the plan has no parameter {name:?}{}", hint(name, known.map(String::as_str)))
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::json;
    use proptest::prelude::*;

    use super::*;
    use crate::yaml::documents;

    fn fill(yaml: &str, text: &str) -> Result<Json, String> {
        let all = [("n", json!(3), false), ("text", json!(text), false), ("key", json!("hunter2"), true)];
        let parameters =
            Parameters(all.map(|(name, value, is_secret)| (name.to_owned(), Parameter::new(value, is_secret))).into());
        let mut document = documents(yaml.as_bytes(), &mut Budget::default()).unwrap().remove(0);
        parameters
            .fill(&mut document, true, &mut Budget::default())
            .map_err(|fault| format!("{}: {}", fault.line, fault.message))?;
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
            assert_eq!(fill(&yaml.replace("  n:", "  'n':"), "1"), Ok(expected));
        }
    }

    #[test]
    fn a_fault_names_its_line_and_no_secret() {
        for (yaml, expected) in [
            ("a: 1\nb: ${{ params.txt }}", r#"2: the plan has no parameter "txt"; did you mean text?"#),
            ("a: ${{ param.n }}", "1: expected ${{ params.NAME }}"),
            ("a: ${{ params.key }}${{ params.n", "1: expected ${{ params.NAME }}"),
            ("${{ params.text }}: 1", "1: a parameter can be used in a value, but not in a key"),
            ("metadata:\n  name: a-${{ params.key }}", "2: a secret parameter cannot be used here"),
        ] {
            let error = fill(yaml, "").unwrap_err();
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
            prop_assert_eq!(filled, Ok(json!({"a": text, "c": format!("x{text}")})));
        }
    }
}
