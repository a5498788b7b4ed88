//! Unknown fields, values of the wrong type, and templates that were not rendered.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::manifests::{Edit, config, custom, deployment, object, plan, template};
use crate::support::{Bench, Invocation};

const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: first, image: v1}
      - name: second
        image: v1
";

/// A `Note` whose spec may have only these fields.
fn strict(definition: &Value, fields: &[&str]) -> Value {
    let fields: Value = fields.iter().map(|name| (*name, json!({"type": "integer"}))).collect();
    let schema = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}});
    definition.clone().with("spec/versions/0/schema/openAPIV3Schema", schema)
}

#[test]
fn a_field_that_does_not_fit_is_named_with_its_line_and_nothing_is_written() {
    let bench = Bench::new();
    let good = config("good", json!({}));
    let fine = deployment(template("v1")).with("metadata/name", "fine");
    bench.manifest(&[&good, &fine]);
    bench
        .file("plan.yaml", plan("a", json!(["app.yaml", "web.yaml"].map(|file| json!({"name": file, "apply": file})))));
    let second = "spec.template.spec.containers[1]";
    for (lines, error) in [
        ("        imagePolicy: Never", format!("13: Deployment web: unknown field {second}.imagePolicy")),
        (
            "        ports:\n        - containerPort: 80\n          nmae: http",
            format!("15: Deployment web: unknown field {second}.ports[0].nmae"),
        ),
        (
            "        env:\n        - name: A\n          value: yes",
            format!("15: Deployment web: {second}.env[0].value must be text, but it is a boolean; put it in quotes"),
        ),
    ] {
        bench.file("web.yaml", format!("{WEB}{lines}\n"));
        for words in [
            "apply -f app.yaml,web.yaml",
            "apply -f web.yaml",
            "apply -f app.yaml,web.yaml --dry-run=server",
            "run plan.yaml",
        ] {
            bench.run(words).exits(2).error_has(&format!("web.yaml:{error}")).results(&[]);
        }
    }
    assert!(bench.list("apps/v1", "Deployment").is_empty() && !bench.exists(&good));
    assert!(!bench.exists(&config("kubesettle-plan-a", json!({}))));
}

#[test]
fn errors_are_listed_together_without_values_and_in_a_namespace_that_is_yet_to_come() {
    let bench = Bench::new();
    let fresh = format!("{}-new", bench.namespace);
    let namespace = object("v1", "Namespace", &fresh, json!({}));
    let secret = object("v1", "Secret", "key", json!({"type": {"password": "hunter2"}}));
    bench.manifest(&[&namespace, &secret, &config("a", json!({})).with("date", "1")]);
    let printed = Invocation::start(&mut bench.kubesettle(&format!("apply -f app.yaml -n {fresh}"))).exits(2);
    let printed = printed.error_has("app.yaml:4: Secret key: type must be text, but it is a map\n");
    let printed = printed.error_has("app.yaml:6: ConfigMap a: unknown field date");
    assert!(!printed.stderr.contains("hunter2") && !bench.exists(&namespace), "{}", printed.stderr);
}

#[test]
fn a_custom_resource_is_checked_first_unless_its_definition_may_change() {
    let bench = Bench::new();
    let good = config("good", json!({}));
    let (definition, note) = custom(&bench.group());
    bench.apply(&[&strict(&definition, &["size"])]).exits(0);
    let wider = note.clone().with("spec/width", 2);
    bench.apply(&[&good, &wider]).exits(2).error_has("app.yaml:4: Note one: unknown field spec.width");
    assert!(!bench.exists(&good));

    // Whatever the first wave starts could change the definition, so only the write can tell.
    bench.file("late.json", format!("{:#}", wider.clone().annotated("kubesettle/wave", "1")));
    let printed = bench.apply_with("-f late.json", &[&good]).exits(1);
    printed.error_has("(late.json:12): the write was refused: unknown field spec.width");

    bench.apply_with("--for create", &[&wider, &strict(&definition, &["size", "width"])]).exits(0);
    assert_eq!(bench.live(&note)["spec"]["width"], 2);
}

#[test]
fn objects_of_one_shape_cost_one_dry_run_and_a_silent_server_does_not_stop_the_rest() {
    let bench = Bench::new();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let web = |n| deployment(template(&format!("v{n}"))).with("metadata/name", format!("web-{n}"));
    let all: Vec<_> = (0..50).map(web).collect();
    let _run = bench.apply_with(&format!("-s http://{}", server.local_addr().unwrap()), &Vec::from_iter(&all));
    let mut held = Vec::new();
    let requests = server.incoming().map(|connection| {
        let connection = connection.unwrap();
        let request = BufReader::new(&connection).lines().next().unwrap().unwrap();
        held.push(connection);
        request
    });
    assert_eq!(requests.take_while(|request| request.contains("dryRun=All")).count(), 1);
}

#[test]
fn an_unrendered_template_is_named_with_its_line() {
    let bench = Bench::new();
    for (from, to, line) in [
        ("{name: web}", "\n  name: {{ .Release.Name }}-web", 4),
        ("{name: web}", "{name: '{{ .Release.Name }}'}", 3),
        ("{name: web}", "{name: web, labels: {version: 'v{{ .Chart.Version }}'}}", 3),
        ("apiVersion", "{{- if .Values.enabled }}\napiVersion", 1),
        ("  template:", "  {{- if .Values.replicas }}\n  template:", 6),
        ("  template:", "{% if replicas %}\n  template:", 6),
        ("{labels: {app: web}}", "{labels: {app: '{{ app }}'}}", 7),
        ("        image: v1", "        image: \"{{ .Values.image }}\"", 12),
        ("        image: v1", "        image: web:{{ .Values.tag }}", 12),
        ("        image: v1", "        env: [{name: A, value: '{{ .Values.a }}'}]", 12),
    ] {
        bench.file("web.yaml", WEB.replace(from, to));
        let printed = bench.run("apply -f web.yaml").exits(2);
        printed.error_has(&format!("web.yaml:{line}: ")).error_has("is this a template that has not been rendered?");
    }
}

#[test]
fn a_template_that_is_data_passes() {
    let bench = Bench::new();
    let text = "{{ .Values.a }} {{ $labels.pod }}";
    let (definition, note) = custom(&bench.group());
    let settings = config("a", json!({"image": text})).annotated("name", text);
    let note = note.with("spec", json!({"image": text, "labels": {"a": text}}));
    let container = json!({"name": "a", "image": "v1", "args": [text], "env": [{"name": "A", "value": "{{ .Time }}"}]});
    let web = deployment(template("v1").with("spec/containers/0", container));
    bench.apply_with("--for create", &[&definition, &note, &settings, &web]).exits(0);
    assert_eq!([&bench.live(&note)["spec"]["image"], &bench.live(&settings)["data"]["image"]], [text; 2]);
}
