//! A chart's `crds` folder.

use serde_json::{Value, json};

use super::{deploy, fact, run, write_chart};
use crate::releases::{assert_has, empty_config, members};
use crate::support::Bench;
use crate::support::manifests::{Edit, config, custom, definition};

fn note_of(group: &str) -> Value {
    custom(group).1.annotated("kubesettle/skip-wait", "true")
}

#[test]
fn the_crds_exist_when_the_chart_is_rendered_and_are_never_pruned_or_rolled_back() {
    let bench = Bench::new();
    let group = bench.group();
    let (notes, of_subchart) = (definition(&group, "Note"), definition(&group, "Page"));
    let of_disabled_subchart = definition(&group, "Book");
    let has_notes = format!("{{{{ .Capabilities.APIVersions.Has `{group}/v1/Note` }}}}");
    write_chart(&bench, "", &[&note_of(&group), &config("facts", json!({"has": has_notes}))]);
    let dependencies =
        json!([{"name": "used", "version": "1.0.0"}, {"name": "unused", "version": "1.0.0", "condition": "on"}]);
    bench.file(
        "chart/Chart.yaml",
        json!({"apiVersion": "v2", "name": "app", "version": "1.0.0", "dependencies": dependencies}),
    );
    bench.file("chart/values.yaml", json!({"on": false}));
    bench.file("chart/crds/notes.yaml", &notes);
    for (name, crd) in [("used", &of_subchart), ("unused", &of_disabled_subchart)] {
        bench.file(
            &format!("chart/charts/{name}/Chart.yaml"),
            json!({"apiVersion": "v2", "name": name, "version": "1.0.0"}),
        );
        bench.file(&format!("chart/charts/{name}/crds/crd.yaml"), crd);
    }

    assert_has(&run(&bench, "diff --release shop --chart chart").exits(1).stdout, "before its CRDs exist");
    assert!(!bench.exists(&notes));
    assert_has(&deploy(&bench, "").exits(0).stdout, &format!("/notes.{group} created, ready"));
    assert_eq!(fact(&bench, "has"), "true");
    assert_eq!([bench.exists(&of_subchart), bench.exists(&of_disabled_subchart)], [true, false]);
    assert_eq!(members(&bench), ["facts", "one"]);
    run(&bench, "diff --release shop --chart chart").exits(0);

    bench.file("chart/crds/notes.yaml", notes.clone().with("spec/names/shortNames", json!(["newer"])));
    deploy(&bench, "").exits(0);
    bench.run("rollback shop").exits(0);
    assert_eq!(bench.live(&notes)["spec"]["names"]["shortNames"], json!(["newer"]));

    bench.file("chart/crds/notes.yaml", "");
    deploy(&bench, "--strict=kept").exits(0);
    bench.run("delete --release shop").exits(0);
    assert!(bench.exists(&notes) && bench.exists(&of_subchart));
}

#[test]
fn two_releases_share_a_crd_and_a_deploy_that_is_refused_creates_none() {
    let [first, second] = [Bench::new(), Bench::new()];
    let notes = definition(&first.group(), "Note");
    let frozen = empty_config("frozen").with("immutable", true);
    first.create(&frozen);
    write_chart(&first, "", &[&frozen.with("data/new", "value")]);
    first.file("chart/crds/notes.yaml", &notes);
    deploy(&first, "").exits(1).error_has("configmap/frozen");
    assert!(!first.exists(&notes));

    for bench in [&first, &second] {
        write_chart(bench, "", &[&note_of(&first.group())]);
        bench.file("chart/crds/notes.yaml", &notes);
        deploy(bench, "").exits(0);
    }
}

#[test]
fn a_crd_is_not_given_a_schema_that_would_drop_a_field_in_use() {
    let bench = Bench::new();
    let with_fields = |names: &[&str]| {
        let fields: Value = names.iter().map(|name| (*name, json!({"type": "integer"}))).collect();
        let list = json!({"type": "array", "items": {"type": "object", "properties": fields}});
        let schema =
            json!({"type": "object", "properties": {"spec": {"type": "object", "properties": {"pages": list}}}});
        bench.file(
            "chart/crds/notes.yaml",
            definition(&bench.group(), "Note").with("spec/versions/0/schema/openAPIV3Schema", schema),
        );
    };
    write_chart(&bench, "", &[&note_of(&bench.group()).with("spec", json!({"pages": [{"used": 1}]}))]);
    with_fields(&["used", "unused"]);
    deploy(&bench, "").exits(0);
    with_fields(&["used"]);
    deploy(&bench, "").exits(0);

    with_fields(&["other"]);
    deploy(&bench, "").exits(1).error_has("would lose the field spec.pages.*.used, which Note one");
    bench.file("chart/templates/text.yaml", empty_config("hook").annotated("helm.sh/hook", "pre-upgrade"));
    deploy(&bench, "--helm-arg=--skip-crds --helm-arg=--no-hooks").exits(0);
    assert_eq!(bench.live(&note_of(&bench.group()))["spec"]["pages"][0]["used"], 1);
    assert!(!bench.exists(&empty_config("hook")));
}
