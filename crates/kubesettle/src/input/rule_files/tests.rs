use std::fs;

use kubesettle_core::internal::json::json;
use tempfile::TempDir;

use super::read_rules;
use crate::{Manifests, WaitOptions};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

/// The rule that decides on an object of that group and kind, or else the error.
fn deciding_rule(folder: &TempDir, paths: &[&str], group_kind: &str) -> String {
    let (api_version, kind) =
        group_kind.split_once('/').map_or(("v1".into(), group_kind), |(group, kind)| (format!("{group}/v1"), kind));
    let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "one"}, "data": {"up": "yes"}, "status": {"up": true}});
    let mut manifests = Manifests::default();
    let mut options = WaitOptions::default();
    manifests.read_bytes("saved.json", object.to_string().as_bytes()).unwrap();
    let result = read_rules(paths.iter().map(|path| folder.path().join(path))).map(|rules| {
        options.criteria.rules = rules;
        manifests.status(&options).unwrap().objects[0].grounds.clone().unwrap().rule
    });
    result.unwrap_or_else(|error| error.to_string()).replace(&format!("{}/", folder.path().display()), "")
}

fn of_file(content: &str, group_kind: &str) -> String {
    deciding_rule(&folder(&[("r.yaml", content)]), &["r.yaml"], group_kind)
}

const WIDGET: &str = "example.com/Widget";
const RULE: &str = "{apiVersion: example.com/v2, kind: Widget, current: status.up}";

#[test]
fn flux_rules_are_found_in_each_form() {
    let kustomization = format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: a}}\nspec:\n  healthCheckExprs:\n  - {RULE}\n"
    );
    for (content, line) in [
        (format!("- {RULE}"), 1),
        (RULE.to_owned(), 1),
        (RULE.replace("Widget", "widget"), 1),
        (format!("healthCheckExprs:\n- {RULE}"), 2),
        (format!("{kustomization}---\n{kustomization}"), 6),
        (format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: a}}}}\n---\n{kustomization}"), 8),
        (format!("kind: List\nitems:\n- {{metadata: {{}}, spec: {{healthCheckExprs: [{RULE}]}}}}"), 3),
        (format!("- {{apiVersion: example.com/v1, current: 'false'}}\n- {RULE}"), 2),
    ] {
        assert_eq!(of_file(&content, WIDGET), format!("the rule at r.yaml:{line}: current is true"), "{content}");
    }
    let on_data = "- {apiVersion: v1, kind: ConfigMap, current: data.up == 'yes'}";
    assert_eq!(of_file(on_data, "ConfigMap"), "the rule at r.yaml:1: current is true");
}

#[test]
fn an_invalid_rule_is_refused_with_its_line() {
    let start = "- apiVersion: example.com/v1\n  kind: Widget\n";
    for (content, expected) in [
        (format!("{start}  current: status.up ==\n"), "r.yaml:3: current: did not expect the end"),
        (
            format!("{start}  current: 'true'\n  failed: status.isDown()\n"),
            "r.yaml:4: failed: there is no function isDown",
        ),
        (format!("{start}  currnet: status.up\n"), "r.yaml:3: unknown field currnet"),
        (format!("{start}  failed: status.down\n"), "r.yaml:1: a rule needs current"),
        (format!("{start}  current: [a]\n"), "r.yaml:3: current must be text"),
        (
            format!("{start}  current: 'false'\n- {RULE}"),
            "r.yaml:4: there is another rule for example.com/Widget at r.yaml:1",
        ),
        (format!("- {RULE}\n- words"), "r.yaml:2: invalid type: string"),
        ("- {apiVersion: example.com, current: 'true'}".to_owned(), "r.yaml:1: expected GROUP/VERSION"),
        (
            "- {apiVersion: v1, kind: Secret, current: has(data.a)}".to_owned(),
            "r.yaml:1: no rule sees a Secret's values",
        ),
        (RULE.replace("Widget", "Widget."), r#"r.yaml:1: "Widget." is not a kind"#),
        ("healthCheckExprs: yes".to_owned(), "r.yaml:1: expected a list of rules"),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}".to_owned(), "there are no rules in r.yaml"),
        (String::new(), "there are no rules in r.yaml"),
    ] {
        let found = of_file(&content, WIDGET);
        assert!(found.starts_with(expected), "{found}");
    }
    assert!(deciding_rule(&folder(&[]), &["gone.yaml"], WIDGET).starts_with("cannot read gone.yaml"));
}

#[test]
fn a_template_in_a_folder_is_ignored_unless_it_may_hold_rules() {
    let beside =
        |template| deciding_rule(&folder(&[("all/a.yaml", RULE), ("all/chart/t.yaml", template)]), &["all"], WIDGET);
    assert_eq!(beside("{{- if .Values.on }}"), "the rule at all/a.yaml:1: current is true");
    assert!(beside("{{- if .Values.on }}\nhealthCheckExprs: []").starts_with("all/chart/t.yaml:"));
}

#[test]
fn a_later_argument_overrides_an_earlier_one() {
    let files = folder(&[("a.yaml", RULE), ("b.yaml", "{apiVersion: example.com/v1, kind: Widget, current: 'false'}")]);
    assert_eq!(deciding_rule(&files, &["a.yaml", "b.yaml"], WIDGET), "the rule at b.yaml:1: current is false");
    assert_eq!(deciding_rule(&files, &["b.yaml", "a.yaml"], WIDGET), "the rule at a.yaml:1: current is true");
}

#[cfg(feature = "lua")]
mod argo {
    use super::*;

    const CONFIG_MAP: &str = r#"kind: ConfigMap
data:
  resource.customizations: |
    "*.com/*":
      health.lua: return {status = "Missing"}
    "*.example.com/*":
      health.lua.useOpenLibs: true
      health.lua: |
        return {status = "Progressing"}
    example.com/Widget:
      health.lua: return {status = "Unknown"}
    example.com/Gadget:
      ignoreDifferences: x
  resource.customizations.useOpenLibs.example.com_Widget: "true"
  resource.customizations.health.example.com_Widget: |
    local hs = {}
    hs.status = obj.status.up and "Healthy" or "Degraded"
    return hs
  resource.customizations.health.ConfigMap: return {status = "Suspended"}
  resource.customizations.health.all: return {status = "Degraded"}
"#;

    #[test]
    fn a_config_map_has_split_keys_and_wildcards() {
        for (kind, expected) in [
            (WIDGET, "16: it returns Healthy"),
            ("a.b.example.com/Widget", "9: it returns Progressing"),
            ("example.com/Gadget", "5: it returns Missing"),
            ("ConfigMap", "19: it returns Suspended"),
            ("example.org/Widget", "20: it returns Degraded"),
        ] {
            assert_eq!(of_file(CONFIG_MAP, kind), format!("the rule at r.yaml:{expected}"));
        }
    }

    #[test]
    fn an_error_in_a_script_has_the_line_of_the_file() {
        for (right, wrong, expected) in [
            ("hs.status = obj", "hs.status = = obj", "r.yaml:17: unexpected symbol near '=' (line 2 of the script)"),
            ("{status = \"Progressing\"}", "{status = }", "r.yaml:9: unexpected symbol near '}'"),
            (
                "health.example.com_Widget",
                "health.example.com.Widget",
                "r.yaml:15: expected resource.customizations.health.GROUP_KIND",
            ),
        ] {
            let found = of_file(&CONFIG_MAP.replace(right, wrong), WIDGET);
            assert!(found.starts_with(expected), "{found}");
        }
    }

    #[test]
    fn a_tree_names_the_kinds_by_its_folders() {
        let healthy = "\u{feff}-- saved on Windows\r\nreturn {status = 'Healthy'}";
        let files = folder(&[
            ("tree/example.com/Widget/health.lua", healthy),
            ("tree/example.com/Widget/health_test.yaml", "tests: ["),
            ("tree/example.com/Gadget/actions/discovery.lua", "not Lua"),
            ("tree/example.com/Gadget/testdata/a.yaml", "["),
            ("tree/_.example.com/_/health.lua", healthy),
            ("tree/batch/CronJob/health.lua", healthy),
            ("tree/ConfigMap/health.lua", healthy),
            ("loose/health.lua", healthy),
            ("empty/example.com/Widget/health.lua", ""),
        ]);
        for (kind, script) in [
            (WIDGET, WIDGET),
            ("a.example.com/Tool", "_.example.com/_"),
            ("batch/CronJob", "batch/CronJob"),
            ("ConfigMap", "ConfigMap"),
        ] {
            assert_eq!(
                deciding_rule(&files, &["tree"], kind),
                format!("the rule at tree/{script}/health.lua:1: it returns Healthy")
            );
        }
        assert_eq!(deciding_rule(&files, &["tree"], "example.com/Gadget"), "the conventions");
        assert!(deciding_rule(&files, &["tree/example.com/Widget/health.lua"], WIDGET).ends_with("Healthy"));
        assert!(deciding_rule(&files, &["empty"], WIDGET).ends_with("health.lua:1: the script is empty"));
        assert!(deciding_rule(&files, &["loose"], WIDGET).starts_with("loose/health.lua:1: nothing says which kind"));
    }
}

#[cfg(not(feature = "lua"))]
#[test]
fn a_script_is_refused_by_a_build_without_lua() {
    let found = of_file("{kind: ConfigMap, data: {resource.customizations.health.all: return nil}}", WIDGET);
    assert!(found.starts_with("r.yaml:1: this build has no Lua"), "{found}");
}
