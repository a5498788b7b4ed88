//! Objects get a random history, and then a new manifest. The result must equal a fresh creation from that manifest, plus
//! what was set by hand. `PASTS=500` tries more seeds.

use fastrand::Rng;
use serde_json::{Value, json};
use testkit::Tools;

use crate::support::manifests::{Edit, config, deployment, object, service};
use crate::support::{Bench, CLUSTER};

const DEFAULT_SEEDS: usize = 24;
const THREADS: usize = 3;
/// No manifest has this count, or this name for a key or a variable.
const SCALED_TO: u32 = 5;
const BY_HAND: &str = "BY_HAND";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tool {
    Create,
    Apply,
    ServerSideApply,
    Helm,
    Kubesettle,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Deploy(Tool),
    Edit,
    Scale,
    /// As a restore from a backup does.
    ClearManagedFields,
}

/// Sets each field to one of its values, or leaves it out.
fn vary(rng: &mut Rng, mut object: Value, fields: Value) -> Value {
    for (path, values) in fields.as_object().unwrap() {
        let values = values.as_array().unwrap();
        if let Some(value) = values.get(rng.usize(..=values.len())) {
            object = object.with(path, value.clone());
        }
    }
    object
}

/// A Deployment, a Service, a ConfigMap and a Secret.
fn manifests(rng: &mut Rng) -> [Value; 4] {
    let variable = |name: &str, value: &str| json!({"name": name, "value": value});
    let from_field = json!({"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}});
    let container = vary(
        rng,
        json!({"name": "app", "image": "app:1"}),
        json!({
            "image": ["app:2", "app:latest"],
            "args": [["a"], ["a", "b"]],
            "env": [[variable("A", "1")], [variable("B", "1"), variable("A", "2")], [from_field, variable("B", "1")]],
            "ports": [[{"name": "http", "containerPort": 80}], [{"name": "http", "containerPort": 81}, {"containerPort": 80, "protocol": "UDP"}]],
            "resources": [{}, {"limits": {"cpu": "1"}}, {"limits": {"memory": "1Gi"}, "requests": {"cpu": "0.1"}}],
            "livenessProbe": [{"tcpSocket": {"port": 80}}, {"httpGet": {"port": 80}, "periodSeconds": 3}],
        }),
    );
    let sidecar = json!({"name": "proxy", "image": "proxy:1"});
    let containers = if rng.bool() { json!([container]) } else { json!([container, sidecar]) };
    // No node has the label, so the pods stay pending.
    let pod = vary(
        rng,
        json!({"containers": containers, "nodeSelector": {"pool": "none"}}),
        json!({
            "serviceAccountName": ["a", "b"],
            "nodeSelector/zone": ["a"],
            "tolerations": [[{"key": "a", "operator": "Exists"}]],
            "volumes": [[{"name": "v", "emptyDir": {}}], [{"name": "v", "configMap": {"name": "settings"}}]],
        }),
    );
    let metadata = json!({"metadata/labels/tier": ["a", "b"], "metadata/annotations/note": ["a"]});
    let web = vary(
        rng,
        deployment(json!({"metadata": {"labels": {"app": "web"}}, "spec": pod})),
        json!({
            "spec/replicas": [0, 2],
            "spec/strategy": [{"type": "Recreate"}, {"rollingUpdate": {"maxSurge": 2}}],
            "spec/minReadySeconds": [3],
        }),
    );
    let front = vary(
        rng,
        service("web"),
        json!({
            "spec/ports": [[{"name": "http", "port": 80}], [{"name": "http", "port": 81, "targetPort": 80}, {"name": "dns", "port": 53}]],
            "spec/sessionAffinity": ["ClientIP"],
            "spec/selector/track": ["stable"],
        }),
    );
    let settings = vary(
        rng,
        config("settings", json!({"a": "0"})),
        json!({"data/a": ["1"], "data/b": ["1", "2"], "data/c": ["1"]}),
    );
    let login = object("v1", "Secret", "login", json!({"data": {"a": "MA=="}}));
    let login = vary(rng, login, json!({"data/a": ["MQ=="], "data/b": ["MQ==", "Mg=="]}));
    [web, front, settings, login].map(|object| vary(rng, object, metadata.clone()))
}

fn past(rng: &mut Rng) -> Vec<Step> {
    let first = rng.choice([Tool::Create, Tool::Apply, Tool::ServerSideApply, Tool::Helm, Tool::Kubesettle]).unwrap();
    let mut steps = vec![Step::Deploy(first)];
    if first == Tool::Apply && rng.bool() {
        steps.push(Step::ClearManagedFields);
    }
    let again = if first == Tool::Helm { Tool::Helm } else { Tool::Apply };
    let later = [
        Step::Deploy(again),
        Step::Deploy(Tool::ServerSideApply),
        Step::Deploy(Tool::Kubesettle),
        Step::Edit,
        Step::Scale,
    ];
    let later = if matches!(steps[..], [_, _]) { &later[2..] } else { &later[..] };
    steps.extend((0..rng.usize(..4)).map(|_| *rng.choice(later).unwrap()));
    steps
}

/// Another tool may refuse some of the objects, as it would in a real history.
fn deploy(bench: &Bench<'_>, tool: Tool, objects: &[Value]) {
    let file = bench.manifest(&Vec::from_iter(objects));
    let kubectl = |words: &[&str]| {
        CLUSTER.kubectl().args(words).args(["-n", &bench.namespace, "-f"]).arg(&file).output().unwrap();
    };
    match tool {
        Tool::Create => kubectl(&["create", "--save-config"]),
        Tool::Apply => kubectl(&["apply"]),
        Tool::ServerSideApply => kubectl(&["apply", "--server-side", "--force-conflicts"]),
        Tool::Helm => {
            bench.file("chart/Chart.yaml", json!({"apiVersion": "v2", "name": "shop", "version": "1.0.0"}));
            for (index, object) in objects.iter().enumerate() {
                bench.file(&format!("chart/templates/{index}.yaml"), format!("{object:#}"));
            }
            let words = format!("upgrade --install shop ./chart -n {}", bench.namespace);
            bench.command(Tools::find().unwrap().path("helm"), &words).output().unwrap();
        }
        Tool::Kubesettle => drop(bench.run("apply -f app.yaml --take-over helm --for create").exits(0)),
    }
}

fn edit(bench: &Bench<'_>) {
    bench.kubectl(&format!("set env deployment/web -c app {BY_HAND}=1"));
    bench.kubectl("set image deployment/web app=hotfix:1");
    bench.kubectl(&format!("annotate --overwrite service/web {BY_HAND}=1"));
    for object in ["configmap/settings", "secret/login"] {
        bench.kubectl(&format!(
            r#"patch {object} --field-manager kubectl-edit -p {{"data":{{"{BY_HAND}":"MQ==","a":"OQ=="}}}}"#
        ));
    }
}

/// Removes what was set by hand, and what is left empty by that. Returns how many things that were.
fn remove_hand_edits(value: &mut Value) -> usize {
    let mut count = 0;
    match value {
        Value::Array(items) => {
            count += items.extract_if(.., |item| item["name"] == BY_HAND).count();
            count += items.iter_mut().map(remove_hand_edits).sum::<usize>();
        }
        Value::Object(fields) => {
            count += usize::from(fields.remove(BY_HAND).is_some());
            count += fields.values_mut().map(remove_hand_edits).sum::<usize>();
            fields.retain(|_, field| *field != json!([]));
        }
        _ => {}
    }
    count
}

/// All that a manifest decides.
fn content(object: &Value) -> Value {
    let mut annotations = object["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    annotations.remove("deployment.kubernetes.io/revision");
    let mut spec = object["spec"].clone();
    if let Some(fields) = spec.as_object_mut() {
        fields.retain(|name, _| !name.starts_with("clusterIP"));
    }
    json!({"labels": object["metadata"]["labels"], "annotations": annotations, "spec": spec, "data": object["data"]})
}

/// The objects from `kubectl create` of which another tool has since wiped the record that a manifest had them.
fn keys_that_look_hand_made(object: &Value) -> Vec<String> {
    let last_applied = object["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"].as_str();
    let last_applied: Value = serde_json::from_str(last_applied.unwrap_or("{}")).unwrap();
    let entries = object["metadata"]["managedFields"].as_array().cloned().unwrap_or_default();
    let is_hand_made = |key: &&String| {
        let mut owners = entries.iter().filter(|entry| entry["fieldsV1"]["f:data"][format!("f:{key}")].is_object());
        owners.next().is_some_and(|owner| owner["manager"] == "kubectl-create")
            && owners.next().is_none()
            && last_applied["data"][key].is_null()
    };
    object["data"].as_object().into_iter().flat_map(|data| data.keys()).filter(is_hand_made).cloned().collect()
}

fn try_seed(seed: usize) {
    let bench = Bench::new();
    let mut rng = Rng::with_seed(seed as u64);
    let mut last = manifests(&mut rng);
    let steps = past(&mut rng);
    // Without a new image, a default pull policy from the past would stay, so as to start no rollout.
    last[0]["spec"]["template"]["spec"]["containers"][0]["image"] = rng.choice(["new:1", "new:latest"]).into();
    let fresh = last.each_ref().map(|object| {
        let collection = bench.collection(object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
        content(&bench.api.create(&format!("{collection}?dryRun=All"), object).unwrap())
    });
    let case = format!("seed {seed}, {steps:?}");
    for step in &steps {
        match step {
            Step::Deploy(tool) => deploy(&bench, *tool, &manifests(&mut rng)),
            Step::Edit => edit(&bench),
            Step::Scale => drop(bench.kubectl(&format!("scale deployment/web --replicas {SCALED_TO}"))),
            Step::ClearManagedFields => last.iter().for_each(|object| bench.clear_managed_fields(object)),
        }
    }
    let before = last.each_ref().map(|object| bench.live(object));
    deploy(&bench, Tool::Kubesettle, &last);

    for ((manifest, mut expected), before) in last.iter().zip(fresh).zip(before) {
        for key in keys_that_look_hand_made(&before) {
            if expected["data"][&key].is_null() {
                expected["data"][&key] = before["data"][&key].clone();
            }
        }
        let mut before = content(&before);
        if before["spec"]["replicas"] == SCALED_TO && manifest["spec"]["replicas"].is_null() {
            expected["spec"]["replicas"] = SCALED_TO.into();
        }
        let mut after = content(&bench.live(manifest));
        assert_eq!(remove_hand_edits(&mut after), remove_hand_edits(&mut before), "{case}: {manifest}");
        assert!(after == expected, "{case}:\nit is {after}\nnot   {expected}\nwas   {before}");
    }
    let again = bench.run("apply -f app.yaml --for create").exits(0).stdout;
    assert!(again.lines().all(|line| line.contains(" unchanged")), "{case}: {again}");
}

#[test]
fn any_past_and_a_new_manifest_give_what_a_fresh_creation_does_and_the_hand_edits() {
    let count = std::env::var("PASTS").map_or(DEFAULT_SEEDS, |count| count.parse().unwrap());
    // The scope fails if any of its threads has, once all have ended.
    std::thread::scope(|scope| {
        for first in 0..THREADS {
            scope.spawn(move || (first..count).step_by(THREADS).for_each(try_seed));
        }
    });
}
