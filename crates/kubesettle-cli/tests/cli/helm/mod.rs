//! The real Helm: a chart that we deploy, a release that we take over, and one that Helm deploys while we wait.
//!
//! Each file has one subject. This one has the ways to write a chart and to run Helm. The release is called `shop`.

mod chart;
mod command;
mod crds;
mod take_over;
mod waiting;

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use testkit::Tools;

use crate::releases::parse;
use crate::support::manifests::{Edit, config, object};
use crate::support::{Bench, Invocation};

/// A password that is made once, and a ConfigMap that shows what the chart was rendered with.
const GENERATED: &str = r#"
apiVersion: v1
kind: Secret
metadata: {name: db}
{{- $old := lookup "v1" "Secret" .Release.Namespace "db" }}
{{- $_ := set .Values "password" (dig "data" "password" (randAlphaNum 16 | b64enc) $old | b64dec) }}
data: {password: {{ b64enc .Values.password }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: facts}
data:
  release: {{ .Release.Revision }} {{ ternary "upgrade" "install" .Release.IsUpgrade }}
  size: {{ .Values.size | default "none" | quote }}
"#;

fn tools() -> PathBuf {
    Tools::find().unwrap().path("")
}

/// Writes the chart `chart`, with this text and these objects as its templates.
pub fn write_chart(bench: &Bench<'_>, text: &str, objects: &[&Value]) {
    bench.file("chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n");
    bench.file("chart/templates/text.yaml", text);
    bench.file(
        "chart/templates/objects.yaml",
        objects.iter().map(|object| format!("---\n{object}\n")).collect::<String>(),
    );
}

/// kubesettle with Helm on its `PATH`.
fn kubesettle(bench: &Bench<'_>, words: &str) -> Command {
    let mut command = bench.kubesettle(&format!("-n {} {words}", bench.namespace));
    command.env("PATH", tools());
    command
}

fn run(bench: &Bench<'_>, words: &str) -> Invocation {
    Invocation::start(&mut kubesettle(bench, words))
}

fn deploy(bench: &Bench<'_>, flags: &str) -> Invocation {
    run(bench, &format!("apply --release shop --chart chart {flags}"))
}

fn helm_command(bench: &Bench<'_>, words: &str) -> Command {
    bench.command(tools().join("helm"), &format!("{words} -n {}", bench.namespace))
}

pub fn helm(bench: &Bench<'_>, words: &str) -> Invocation {
    Invocation::start(&mut helm_command(bench, words))
}

/// Has Helm deploy these objects, without waiting for them.
pub fn helm_deploys(bench: &Bench<'_>, objects: &[&Value]) {
    write_chart(bench, "", objects);
    helm(bench, "upgrade --install shop chart").exits(0);
}

/// The status of each of Helm's revisions.
fn helm_history(bench: &Bench<'_>) -> Vec<String> {
    let history = parse(&helm(bench, "history shop -o json").exits(0).stdout);
    history.as_array().unwrap().iter().map(|revision| revision["status"].as_str().unwrap().to_owned()).collect()
}

fn helm_record(revision: u32) -> Value {
    object("v1", "Secret", &format!("sh.helm.release.v1.shop.v{revision}"), json!({}))
}

fn hook(object: Value, events: &str) -> Value {
    object.annotated("helm.sh/hook", events)
}

/// A field of the ConfigMap in [`GENERATED`].
fn fact(bench: &Bench<'_>, key: &str) -> String {
    bench.live(&config("facts", json!({})))["data"][key].as_str().unwrap().to_owned()
}

/// The password in [`GENERATED`], in base64.
fn password(bench: &Bench<'_>) -> String {
    bench.live(&object("v1", "Secret", "db", json!({})))["data"]["password"].as_str().unwrap().to_owned()
}
