//! Reading plans, with no cluster.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;

use super::{Plan, RenderedPlan, values};
use crate::{InputError, PlanOptions};

const HEAD: &str = "apiVersion: kubesettle/v1\nkind: Plan\nname: shop\n";
const PARAMS: &str = "params: {version: {default: '1'}, count: {default: 2}, key: {secret: true}}\n";
const WEB: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  version: ${{ params.version }}\n";

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn render(plan: &str, given: Pairs<'_>, stored: Pairs<'_>) -> Result<RenderedPlan, InputError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in
        [("plan.yaml", plan), ("web.yaml", WEB), ("key.yaml", &WEB.replace("params.version", "params.key"))]
    {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let owned =
        |pairs: Pairs<'_>| pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect::<Vec<_>>();
    let (secrets, parameters) = owned(given).into_iter().partition::<Vec<_>, _>(|(name, _)| name == "key");
    let options = PlanOptions { parameters, ..PlanOptions::default() };
    let key = secrets.first().map_or("hunter2", |(_, value)| value);
    let secret = |name: &str| if name == "KUBESETTLE_PARAM_KEY" { Some(key.to_owned()) } else { None };
    let rendered = Plan::read(folder.path().join("plan.yaml")).and_then(|plan| {
        let given = values::given(&plan.declared, &options, secret)?;
        plan.render(&options, ["shop"; 2], &given, &BTreeMap::from_iter(owned(stored)))
    });
    // The temporary folder differs from run to run.
    let prefix = format!("{}/", folder.path().display());
    rendered.map_err(|mut error| {
        error.message = error.message.replace(&prefix, "");
        if let Some(location) = &mut error.location {
            location.file = location.file.replace(&prefix, "");
        }
        error
    })
}

/// The first step is on line 8.
fn with_steps(steps: &str) -> String {
    format!(
        "{HEAD}{PARAMS}phases:\n- name: deploy\n  steps:\n{}",
        steps.lines().map(|line| format!("  {line}\n")).collect::<String>()
    )
}

#[test]
fn an_error_names_its_file_line_and_cause() {
    let step = |fields: &str| with_steps(&format!("- name: a\n  {fields}"));
    for (plan, expected) in [
        (String::new(), "plan.yaml:1: expected a plan, but the file is empty"),
        (WEB.to_owned(), "plan.yaml:2: this is not a plan: its kind must be Plan"),
        (format!("{HEAD}phases: []"), "plan.yaml:4: the plan has no phases"),
        (format!("{HEAD}phase: []"), "plan.yaml:4: unknown field phase, expected one of"),
        (
            format!("{HEAD}strategy: both\nphases: []"),
            "plan.yaml:4: strategy: unknown variant both, expected serial or parallel",
        ),
        (step("apply: web.yaml").replace("name: shop", "name: My Shop"), "plan.yaml:3: a plan's name has up to 63"),
        (
            step("apply: web.yaml").replace("default: 2", "default: [2]"),
            "plan.yaml:4: the default of count must be text",
        ),
        (
            step("apply: web.yaml").replace("secret: true", "secret: true, default: a"),
            "plan.yaml:4: key is secret, so it cannot",
        ),
        (step("aply: web.yaml"), "plan.yaml:9: unknown field aply, expected one of name, apply"),
        (step("timeout: 5m"), "plan.yaml:8: a step has exactly one of"),
        (step("apply: web.yaml\n  wait: job/a"), "plan.yaml:8: a step has exactly one of"),
        (step("apply: web.yaml\n  timeout: '5'"), "plan.yaml:10: timeout: give a number with its unit"),
        (step("apply: web.yaml\n  for: create"), "plan.yaml:10: for belongs with wait"),
        (step("apply: absent.yaml"), "plan.yaml:9: cannot read absent.yaml"),
        (step("apply: []"), "plan.yaml:8: no manifests were given"),
        (step("wait: [web]"), r#"plan.yaml:9: expected KIND/NAME, but found "web""#),
        (step("wait: job/${{ params.key }}"), "plan.yaml:9: a secret parameter cannot be used here"),
        (step("scale: {object: a/b, replicas: -1}"), "plan.yaml:9: replicas: expected a whole number"),
        (step("swap: {old: a/b, new: a/c, strategy: recreate, maxSurge: 1}"), "plan.yaml:9: maxSurge belongs with"),
        (with_steps("- {name: a, wait: a/b}\n- {name: a, wait: a/b}"), "plan.yaml:9: the name a is taken"),
        (
            step("apply: web.yaml").replace("version: {", "release: {"),
            r#"web.yaml:5: the plan has no parameter "version""#,
        ),
    ] {
        let error = render(&plan, &[], &[]).err().unwrap().to_string();
        assert!(error.starts_with(expected), "{plan}\ngave {error:?}");
    }
    let given = |pairs| render(&step("apply: web.yaml"), pairs, &[]).err().unwrap().to_string();
    assert_eq!(given(&[("count", "two")]), "the parameter count must be an integer");
    assert_eq!(given(&[("verison", "2")]), r#"the plan has no parameter "verison"; did you mean version?"#);
}

#[test]
fn strategies_decide_what_each_step_comes_after() {
    let phase = |name: &str, strategy: &str| {
        format!("- {{name: {name}, strategy: {strategy}, steps: [{{name: a, wait: a/b}}, {{name: b, wait: a/b}}]}}\n")
    };
    for (strategy, expected) in [("serial", "[] [] [0, 1] [0, 1, 2] [] [4]"), ("parallel", "[] [] [] [2] [] [4]")] {
        let on_failure = "onFailure: [{name: a, wait: a/b}, {name: b, wait: a/b}]";
        let plan = format!(
            "{HEAD}strategy: {strategy}\nphases:\n{}{}{on_failure}",
            phase("p", "parallel"),
            phase("s", "serial")
        );
        let after: Vec<_> =
            render(&plan, &[], &[]).unwrap().plan_spec.steps.iter().map(|step| format!("{:?}", step.after)).collect();
        assert_eq!(after.join(" "), expected);
    }
}

#[test]
fn a_digest_changes_only_with_what_its_step_uses_and_no_secret_is_stored() {
    let plan = with_steps(
        "- {name: a, apply: web.yaml}\n- {name: b, scale: {object: a/b, replicas: '${{ params.count }}'}}\n- {name: c, apply: key.yaml}",
    );
    let first = render(&plan, &[], &[]).unwrap().plan_spec.steps;
    let changes = |plan: &str, given, stored| {
        let plan_spec = render(plan, given, stored).unwrap().plan_spec;
        let changed = plan_spec.steps.iter().zip(&first).filter(|(now, before)| now.digest != before.digest);
        format!(
            "{} {:?}",
            changed.map(|(step, _)| &*step.name).collect::<String>(),
            plan_spec.storage.unwrap().parameters
        )
    };
    assert_eq!(
        changes(&plan.replace("name: a,", "timeout: 1m, name: a,"), &[("version", "1")], &[]),
        r#" {"version": "1"}"#
    );
    assert_eq!(
        changes(&plan, &[("count", "3")], &[("version", "2"), ("count", "4"), ("gone", "5")]),
        r#"ab {"count": "3", "version": "2"}"#
    );
    assert_eq!(changes(&plan, &[("key", "other")], &[]), "c {}");
}

#[test]
fn a_number_keeps_its_spelling_inside_a_text() {
    let plan = with_steps("- {name: a, apply: web.yaml}").replace("default: '1'", "default: 1.27");
    let rendered = render(&plan, &[("version", "1.30")], &[]).unwrap();
    assert_eq!(rendered.script.0[0].picked().unwrap()[0].objects[0].manifest.body["data"]["version"], "1.30");
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn a_damaged_plan_is_read_or_refused_with_a_line(at in 0..400usize, cut in 0..12usize, text in "[-:{}\\[\\]$ \na1]{0,4}") {
        let mut plan = with_steps("- {name: a, apply: [web.yaml], timeout: 1m}\n- name: b\n  swap: {old: a/b, new: a/c, strategy: rolling, maxSurge: 10%}");
        let at = at % plan.len();
        plan.replace_range(at..plan.len().min(at + cut), &text);
        if let Err(error) = render(&plan, &[], &[]) {
            prop_assert!(error.location.is_some() || error.message.contains("is required"), "{}", error);
        }
    }
}
