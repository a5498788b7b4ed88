//! What writing a Secret needs beyond any other kind.

use base64::prelude::{BASE64_STANDARD, Engine};
use kubesettle_core::internal::{Json, Map, Resource, text};

/// Turns `stringData` into `data`. The server would too, but then nobody owns the key and it can never be removed.
pub fn move_string_data(resource: &Resource, manifest: &mut Json) {
    let Some(secret) = manifest.as_object_mut().filter(|_| resource.is("", "Secret")) else { return };
    let Some(Json::Object(plain)) = secret.remove("stringData") else { return };
    let mut data = if let Some(Json::Object(data)) = secret.remove("data") { data } else { Map::default() };
    data.extend(plain.iter().map(|(key, value)| (key, BASE64_STANDARD.encode(text(value)).into())));
    secret.insert("data", data.into());
}
