//! An admission webhook that marks what passes through it.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::tls::Exchange;

pub async fn answer(mut exchange: Exchange) -> Result<()> {
    let request = serde_json::from_slice::<Value>(&exchange.body().await?)?["request"].take();
    let (path, value) = match request["kind"]["kind"].as_str() {
        Some("Deployment") => ("/spec/template/spec/containers/0/resources", json!({"limits": {"cpu": "123m"}})),
        _ => ("/spec/admitted", json!(true)),
    };
    let patch = BASE64_STANDARD.encode(json!([{"op": "add", "path": path, "value": value}]).to_string());
    let response = json!({"uid": request["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch});
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
    exchange.reply("application/json", &review.to_string()).await
}
