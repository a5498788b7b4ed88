//! Reading Zarf packages, with no cluster.

use std::fs;

use kubesettle_core::internal::spec::Goal;
use kubesettle_core::internal::task::{Endpoint, Probe};

use super::ZarfChecks;
use crate::Targets;
use crate::input::steps::{Action, Group};

const HEAD: &str = "kind: ZarfPackageConfig\nvariables: [{name: SPACE, default: shop}, {name: UNSET}]\ncomponents:\n";
const CHECK: &str =
    "healthChecks: [{apiVersion: apps/v1, kind: Deployment, namespace: '###ZARF_VAR_SPACE###', name: web}]";

/// A line for each step, or the error. The first component is on line 4.
fn read(components: &str, wanted: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("common")).unwrap();
    fs::write(folder.path().join("zarf.yaml"), format!("{HEAD}{components}")).unwrap();
    fs::write(folder.path().join("common/zarf.yaml"), format!("{HEAD}- {{name: base, {CHECK}}}")).unwrap();
    let checks = match ZarfChecks::read(folder.path(), wanted) {
        Ok(checks) => checks,
        Err(error) => return error.to_string().replace(&format!("{}/", folder.path().display()), ""),
    };
    let group = |Group(namespace, targets): &Group| match targets {
        Targets::Named(names) => format!("{namespace:?} {}", names[0]),
        Targets::Selected(selection) => format!("{namespace:?} {} -l {:?}", selection.kinds[0], selection.labels),
        _ => unreachable!(),
    };
    let lines = checks.plan_spec.steps.iter().zip(&checks.script.0).map(|(step, spec)| {
        let (groups, goal) = match &spec.action {
            Action::Wait(groups, goal) => (groups, goal),
            Action::Reach(Endpoint { name, probe }) => {
                let code = if let Probe::Http { code, .. } = probe { format!(" {code}") } else { String::new() };
                return format!("{} {:?} {name}{code}", step.key(), step.timeout);
            }
            _ => unreachable!(),
        };
        let goal = if let Goal::Holds(conditions) = goal { conditions[0].to_string() } else { format!("{goal:?}") };
        format!("{} {:?} {} {goal}", step.key(), step.timeout, groups.iter().map(group).collect::<Vec<_>>().join(", "))
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn waiting(cluster: &str) -> String {
    format!("- {{name: a, actions: {{onDeploy: {{after: [{{wait: {{cluster: {{{cluster}}}}}}}]}}}}}}")
}

#[test]
fn the_checks_come_in_zarfs_order_with_those_of_an_import() {
    let component = "- name: web
  import: {path: common, name: base}
  actions:
    onCreate: {after: [{wait: {cluster: {kind: pod, name: never}}}]}
    onDeploy:
      onSuccess: [{wait: {cluster: {kind: svc, name: last}}}]
      after: [{cmd: make}, {wait: {network: {protocol: tcp, address: 'a:1'}}}]
      before: [{wait: {cluster: {kind: ns, name: '${ZARF_VAR_SPACE}'}}, maxTotalSeconds: 5}]
- {name: other, healthChecks: [{apiVersion: v1, kind: Pod, name: a}]}";
    let expected = "web/before[0] Some(5s) None ns/shop create
web/after[1] Some(300s) tcp://a:1
web/healthChecks None Some(\"shop\") Deployment.apps/web Settled
web/onSuccess[0] Some(300s) None svc/last create";
    assert_eq!(read(component, &["web"]), expected);
    assert!(read(component, &[]).contains("other/healthChecks None None Pod/a Settled"));
}

#[test]
fn names_and_conditions_are_read_as_zarf_reads_them() {
    for (cluster, expected) in [
        ("kind: pod, name: app=web, condition: ready", r#"pod -l "app=web" condition=ready"#),
        ("kind: pvc", r#"pvc -l "" create"#),
        ("kind: pod, name: a, condition: Exists", "pod/a create"),
        ("kind: pod, name: a, condition: delete", "pod/a Gone { once_created: false }"),
        (r#"kind: pod, name: a, condition: "'{.status.phase}'=Running""#, "pod/a jsonpath={.status.phase}=Running"),
    ] {
        assert_eq!(read(&waiting(cluster), &[]), format!("a/after[0] Some(300s) None {expected}"));
    }
}

#[test]
fn network_waits_are_read_as_zarf_reads_them() {
    for (network, expected) in [
        ("protocol: TCP, address: ':80'", "a/after[0] Some(300s) tcp://localhost:80"),
        ("protocol: http, address: '${ZARF_VAR_SPACE}.test'", "a/after[0] Some(300s) http://shop.test/ 200"),
        ("protocol: https, address: 'me:pw@a:8/b?key=c', code: 401", "a/after[0] Some(300s) https://a:8/b 401"),
        ("protocol: udp, address: 'a:1'", r#"zarf.yaml:4: protocol: expected tcp, http or https, but found "udp""#),
        ("protocol: tcp, address: a", "zarf.yaml:4: address: expected HOST:PORT"),
        ("protocol: http, address: 'http://a'", "zarf.yaml:4: address: leave out the scheme, as protocol gives it"),
        ("protocol: http, address: a, code: 20", "zarf.yaml:4: code: 20 is not an HTTP status"),
    ] {
        assert_eq!(read(&waiting(network).replace("cluster", "network"), &[]), expected);
    }
    let misspelt = waiting("protocol: tcp").replace("cluster", "netwrok");
    assert_eq!(read(&misspelt, &[]), "zarf.yaml:4: a wait needs cluster or network");
}

#[test]
fn nothing_to_check_is_an_error_like_any_other() {
    for (components, wanted, expected) in [
        ("- {name: a}".to_owned(), &[][..], "zarf.yaml:3: there is no health check or wait in the package"),
        (waiting("kind: pod"), &["b"], r#"zarf.yaml:3: the package has no component "b"; did you mean a?"#),
        (waiting("name: a"), &[], "zarf.yaml:4: cluster: missing field kind"),
        (waiting("kind: pod, name: $ZARF_VAR_UNSET"), &[], "zarf.yaml:4: ZARF_VAR_UNSET has no value"),
        ("- {name: a, healthChecks: web}".to_owned(), &[], "zarf.yaml:4: healthChecks: invalid type"),
        ("- {name: a, import: {url: 'oci://a'}}".to_owned(), &[], "zarf.yaml:4: the checks of a are in a registry"),
        (
            "- {name: a, import: {path: common}}".to_owned(),
            &[],
            r#"zarf.yaml:4: common/zarf.yaml has no component "a""#,
        ),
    ] {
        assert!(read(&components, wanted).starts_with(expected), "{}", read(&components, wanted));
    }
    assert!(read("- {name: a, import: {path: .}}", &[]).ends_with("its imports form a cycle"));
}
