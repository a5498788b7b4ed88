//! What writing a Secret needs beyond any other kind.

use base64::prelude::{BASE64_STANDARD, Engine};
use kubesettle_core::internal::Resource;
use serde_json::{Map, Value};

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
