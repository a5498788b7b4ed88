//! What a release prints for machines is as the published schemas describe it.

use serde_json::{Value, json};

use super::*;
use crate::support::project;

/// Checks the keywords that our schemas use. A field that the schema does not describe is an error too.
fn is_valid(value: &Value, schema: &Value, root: &Value) -> bool {
    if let Some(reference) = schema["$ref"].as_str() {
        let mut target = root.pointer(&reference[1..]).unwrap().clone();
        // A line of `-o jsonl` has its `type` beside the fields of what it refers to.
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            target["properties"][name] = property.clone();
        }
        return is_valid(value, &target, root);
    }
    if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        return choices.iter().any(|choice| is_valid(value, choice, root));
    }
    let allows =
        |name: &str| schema["type"] == name || schema["type"].as_array().is_some_and(|all| all.contains(&json!(name)));
    match value {
        _ if schema.get("const").is_some() => *value == schema["const"],
        Value::Null => allows("null"),
        Value::Bool(_) => allows("boolean"),
        Value::Number(number) => allows("number") || allows("integer") && number.is_i64(),
        Value::String(_) => allows("string"),
        Value::Array(items) => allows("array") && items.iter().all(|item| is_valid(item, &schema["items"], root)),
        Value::Object(fields) => {
            let mut required = schema["required"].as_array().into_iter().flatten();
            required.all(|name| fields.contains_key(name.as_str().unwrap()))
                && fields.iter().all(|(name, field)| is_valid(field, &schema["properties"][name], root))
        }
    }
}

#[track_caller]
fn valid(text: &str, schema: &str) -> Value {
    let (value, schema) = (parse(text), parse(&project::read(&format!("schemas/{schema}.schema.json"))));
    assert!(is_valid(&value, &schema, &schema), "{value:#}");
    assert!(!is_valid(&value.clone().with("seconds", "text"), &schema, &schema));
    value
}

#[test]
fn reports_and_updates_have_the_stages_and_the_rollback() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1"), &empty_config("old"), &claim("data")]).exits(0);
    let report = valid(&deploy(&bench, "-o json", &[&settings("2")]).exits(0).stdout, "report");
    let stages = json!([{"name": "apply", "outcome": "settled"}, {"name": "prune", "outcome": "settled"}]);
    let release = json!({
        "name": "shop", "namespace": bench.namespace, "revision": 2, "rollbackTo": null, "stages": stages,
        "rollback": null,
    });
    assert_eq!(report["release"], release);
    let changes = report["objects"].as_array().unwrap().iter().map(|object| json!([object["name"], object["change"]]));
    assert_eq!(Value::from_iter(changes), json!([["settings", "configured"], ["data", null], ["old", "pruned"]]));

    let printed = deploy(&bench, "--atomic -o jsonl", &[&settings("3"), &failing_pod("check", "no")]).exits(1);
    let lines: Vec<_> = printed.stdout.lines().map(|line| valid(line, "update")).collect();
    let stages = lines.iter().filter(|line| line["type"] == "stage" && line["stage"]["outcome"].is_string());
    assert_eq!(
        Value::from_iter(stages.map(|line| json!([line["revision"], line["stage"]["name"], line["stage"]["outcome"]]))),
        json!([[3, "apply", "failed"], [4, "apply", "settled"], [4, "prune", "settled"]])
    );
    let report = lines.last().unwrap();
    let rollback = &report["release"]["rollback"];
    assert_eq!(
        json!([report["outcome"], rollback["outcome"], rollback["release"]["rollbackTo"]]),
        json!(["failed", "settled", 2])
    );

    for words in ["rollback shop --to 1", "wait --release shop", "status --release shop", "delete --release shop"] {
        assert_eq!(valid(&bench.run(&format!("{words} -o json")).exits(0).stdout, "report")["outcome"], "settled");
    }
}
