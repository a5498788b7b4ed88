//! An admission webhook that marks what passes through it.

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use crate::tls::Exchange;

pub async fn answer(mut exchange: Exchange) -> Result<()> {
    let mut body = vec![0; exchange.header("Content-Length").context("no length")?.parse()?];
    exchange.stream.read_exact(&mut body).await?;
    let uid = serde_json::from_slice::<Value>(&body)?["request"]["uid"].take();
    let patch = BASE64_STANDARD.encode(json!([{"op": "add", "path": "/spec/admitted", "value": true}]).to_string());
    let response = json!({"uid": uid, "allowed": true, "patchType": "JSONPatch", "patch": patch});
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
    exchange.reply("application/json", &review.to_string()).await
}
