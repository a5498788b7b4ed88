//! An admission webhook that marks what passes through it.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::tls::Exchange;

pub async fn answer(mut exchange: Exchange) -> Result<()> {
    let uid = serde_json::from_slice::<Value>(&exchange.body().await?)?["request"]["uid"].take();
    let patch = BASE64_STANDARD.encode(json!([{"op": "add", "path": "/spec/admitted", "value": true}]).to_string());
    let response = json!({"uid": uid, "allowed": true, "patchType": "JSONPatch", "patch": patch});
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
    exchange.reply("application/json", &review.to_string()).await
}
