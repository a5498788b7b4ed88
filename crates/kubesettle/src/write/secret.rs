//! What writing a Secret needs beyond any other kind.

use base64::prelude::{BASE64_STANDARD, Engine};
use kubesettle_core::internal::Resource;
use serde_json::{Map, Value};

use crate::manifest::decode_base64;

/// Anything shorter is hidden only where it is quoted, or the message itself would be lost.
const SHORTEST_BARE: usize = 4;

/// Turns `stringData` into `data`. The server would too, but then nobody owns the key and it can never be removed.
pub fn move_string_data(resource: &Resource, manifest: &mut Value) {
    let Some(secret) = manifest.as_object_mut().filter(|_| resource.is("", "Secret")) else { return };
    let Some(Value::Object(plain)) = secret.remove("stringData") else { return };
    let mut data = if let Some(Value::Object(data)) = secret.remove("data") { data } else { Map::new() };
    for (key, value) in plain {
        data.insert(key, BASE64_STANDARD.encode(value.as_str().unwrap_or_default()).into());
    }
    secret.insert("data".to_owned(), data.into());
}

/// Takes a Secret's values out of what the server or a webhook says about it.
pub struct Redactor {
    /// Longest first, so that a value is not left half shown because it contains another.
    hidden: Vec<String>,
}

impl Redactor {
    pub fn for_manifest(resource: &Resource, manifest: &Value) -> Self {
        let values = |field: &str| {
            let map = manifest[field].as_object().filter(|_| resource.is("", "Secret"));
            map.into_iter().flat_map(Map::values).filter_map(Value::as_str)
        };
        let decoded = values("data").filter_map(decode_base64);
        let mut hidden: Vec<String> = values("data").map(str::to_owned).collect();
        for bytes in decoded.chain(values("stringData").map(Vec::from)) {
            let text = String::from_utf8_lossy(&bytes);
            let quoted = Value::from(&*text).to_string();
            hidden.extend([BASE64_STANDARD.encode(&bytes), quoted[1..quoted.len() - 1].to_owned(), quoted]);
            hidden.extend(text.lines().map(|line| line.trim().to_owned()));
        }
        hidden.retain(|text| text.len() >= SHORTEST_BARE || text.len() == 3 && text.starts_with('"'));
        hidden.sort_by_key(|text| std::cmp::Reverse(text.len()));
        Self { hidden }
    }

    pub fn redact(&self, message: &str) -> String {
        self.hidden.iter().fold(message.to_owned(), |message, value| message.replace(value, "[hidden]"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn kind(kind: &'static str) -> Resource {
        Resource { group: "".into(), version: "v1".into(), kind: kind.into(), plural: "".into(), namespaced: true }
    }

    #[test]
    fn a_value_is_hidden_in_each_form_that_a_message_can_quote() {
        let manifest = json!({"data": {"a": "aHVudGVyMg=="}, "stringData": {"b": "line one\nline \"two\"", "c": "x"}});
        let redactor = Redactor::for_manifest(&kind("Secret"), &manifest);
        for (message, expected) in [
            ("bad hunter2 in aHVudGVyMg==", "bad [hidden] in [hidden]"),
            (r#"got "line one\nline \"two\"""#, "got [hidden]"),
            ("near line \"two\"", "near [hidden]"),
            ("expected \"x\" or eA==", "expected [hidden] or [hidden]"),
        ] {
            assert_eq!(redactor.redact(message), expected);
        }
        assert_eq!(Redactor::for_manifest(&kind("ConfigMap"), &manifest).redact("aHVudGVyMg=="), "aHVudGVyMg==");
    }
}
