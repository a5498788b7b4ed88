//! After any history, an apply does exactly what the diff before it has said, and the diff after it is empty.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{JsonDiff, NO_CHANGE, helm_hook, quick_job, secret, text, web, with_container};
use crate::releases::{claim, parse};
use crate::support::manifests::{Edit, config, service};
use crate::support::{Bench, name};

const ROUNDS: usize = 6;
const KINDS: [(&str, &str); 6] = [
    ("v1", "ConfigMap"),
    ("v1", "Secret"),
    ("v1", "Service"),
    ("v1", "PersistentVolumeClaim"),
    ("apps/v1", "Deployment"),
    ("batch/v1", "Job"),
];

fn some_entries(rng: &mut Rng) -> Value {
    let keys: Vec<_> = ["a", "b", "c"].into_iter().filter(|_| rng.u8(..4) > 0).collect();
    keys.into_iter().map(|key| (key, format!("value-{}", rng.u8(..2)))).collect()
}

/// Its values are in no other object, where they would be hidden.
fn login(rng: &mut Rng) -> Value {
    let entries = some_entries(rng).with("own", "tr0ub4dor").to_string().replace("value", "password");
    secret("login", parse(&entries))
}

/// One of a few variants of each object. The first is always there.
fn random_manifests(rng: &mut Rng) -> Vec<Value> {
    let entries = some_entries(rng);
    let env: Value =
        entries.as_object().unwrap().iter().map(|(key, value)| json!({"name": key, "value": value})).collect();
    let reads = json!([{"configMapRef": {"name": rng.choice(["first", "second"]), "optional": true}}]);
    let cpu = rng.choice([json!("10m"), json!(0.01), json!("20m")]).unwrap();
    let web = with_container(with_container(web("v1", rng.u32(..3)), "env", env), "envFrom", reads);
    let strategy = rng.choice(["Recreate", "RollingUpdate"]);
    let frozen = config("frozen", json!({"a": rng.u8(..2).to_string()})).with("immutable", true);
    let optional = [
        config("second", some_entries(rng)),
        login(rng),
        frozen.annotated("kubesettle/recreate", "true"),
        service("web").with("spec/ports/0/port", 80 + rng.u8(..2)).annotated("kubesettle/skip-wait", "true"),
        claim("data"),
        with_container(web, "resources/requests/cpu", cpu).with("spec/strategy/type", strategy),
        helm_hook(quick_job(rng.choice(["v1", "v2"]).unwrap()), "pre-install,pre-upgrade"),
    ];
    let mut manifests = vec![config("first", some_entries(rng)).with("metadata/labels", some_entries(rng))];
    manifests.extend(optional.into_iter().filter(|_| rng.u8(..4) > 0));
    manifests
}

/// Changes the objects as people and other tools do.
fn meddle(bench: &Bench<'_>, rng: &mut Rng) {
    let first = config("first", json!({}));
    match rng.u8(..6) {
        0 if bench.exists(&first) => {
            drop(bench.kubectl(r#"patch configmap/first -p {"data":{"a":"by-hand","z":"1"}}"#))
        }
        1 if bench.exists(&web("", 0)) => drop(bench.kubectl("label --overwrite deployment/web by=hand")),
        2 if bench.exists(&first) => bench.delete(&first),
        3 => {
            bench.manifest(&[&config("second", some_entries(rng)), &login(rng)]);
            bench.kubectl("apply -f app.yaml");
        }
        _ => {}
    }
}

/// Each object by its kind and name.
fn snapshot(bench: &Bench<'_>) -> BTreeMap<(String, String), Value> {
    let mut all = BTreeMap::new();
    for (api_version, kind) in KINDS {
        for object in bench.list(api_version, kind) {
            let object = object.with("apiVersion", api_version).with("kind", kind);
            all.insert((kind.to_owned(), name(&object).to_owned()), object);
        }
    }
    all.retain(|(_, name), _| !name.starts_with("kube"));
    all
}

/// The object without what the manual says a diff leaves out.
fn content(object: &Value) -> Value {
    let mut object = object.clone();
    let remove = |map: &mut Value, is_removed: &dyn Fn(&str) -> bool| {
        map.as_object_mut()
            .into_iter()
            .for_each(|map| map.retain(|key, value| !is_removed(key) && *value != json!({})));
    };
    object.as_object_mut().unwrap().remove("status");
    if let Some(annotations) = object["metadata"].get_mut("annotations") {
        remove(annotations, &|key| key.contains("kubernetes.io/") || key.starts_with("kubesettle/config-"));
    }
    remove(&mut object["metadata"], &|key| {
        ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"].contains(&key)
    });
    object
}

/// A Secret's value as the diff shows it beside the `other` version.
fn hidden(mut secret: Value, other: Option<&Value>, if_changed: &str) -> Value {
    let is_secret = secret["kind"] == "Secret";
    for (key, value) in
        secret.get_mut("data").filter(|_| is_secret).and_then(Value::as_object_mut).into_iter().flatten()
    {
        let has_changed = other.and_then(|other| other["data"].get(key)).is_some_and(|other| other != value);
        *value = if has_changed { if_changed } else { "[hidden]" }.into();
    }
    secret
}

#[track_caller]
fn assert_is_as_said(said: &Value, before: Option<&Value>, after: Option<&Value>) {
    let uid = |object: Option<&Value>| object.map(|object| object["metadata"]["uid"].clone());
    let is_same_object = uid(before) == uid(after);
    let has_the_action = match text(&said["action"]) {
        "create" => before.is_none() && after.is_some(),
        "update" | "adopt" => is_same_object && before.map(content) != after.map(content),
        "recreate" => before.is_some() && after.is_some() && !is_same_object,
        "hook" => return assert!(after.is_some() && !is_same_object, "{said}"),
        "prune" => before.is_some() && after.is_none(),
        "unchanged" | "keep" => return assert!(is_same_object && before.map(content) == after.map(content), "{said}"),
        other => panic!("{other}: {said}"),
    };
    assert!(has_the_action, "{said}\n{before:?}\n{after:?}");
    if said["before"].is_null() && said["after"].is_null() {
        return assert_eq!(said["kind"], "Job", "only the earlier run of a hook is pruned with no fields");
    }
    let shown = |object: Option<&Value>, other, marker| object.map(|object| hidden(content(object), other, marker));
    let mut real_after = shown(after, before, "[hidden, new]").unwrap_or_default();
    if before.is_none() && said["kind"] == "Service" {
        real_after["spec"].as_object_mut().unwrap().retain(|field, _| !field.starts_with("clusterIP"));
    }
    assert_eq!(said["before"], shown(before, after, "[hidden, old]").unwrap_or_default());
    assert_eq!(said["after"], real_after);
}

fn web_pods(bench: &Bench<'_>) -> BTreeSet<String> {
    let pods = bench.list("v1", "Pod").into_iter().filter(|pod| pod["metadata"]["labels"]["app"] == "web");
    pods.map(|pod| name(&pod).to_owned()).collect()
}

/// The number of pods before these words in the summary.
fn said_count(diff: &JsonDiff, words: &str) -> usize {
    let lines = diff.lines("effect");
    let parts =
        lines.iter().filter_map(|line| line.strip_prefix("deployment.apps/web")).flat_map(|line| line.split(';'));
    let mut parts = parts.filter(|part| part.contains(words));
    parts.next().and_then(|part| part.split(' ').find_map(|word| word.parse().ok())).unwrap_or_default()
}

#[expect(clippy::print_stdout, reason = "the output of a failed test then names the seed and the round")]
fn run_history(seed: u64, flags: &str) -> BTreeSet<String> {
    let (bench, mut rng) = (Bench::new(), Rng::with_seed(seed));
    let mut actions = BTreeSet::new();
    for round in 0..ROUNDS {
        meddle(&bench, &mut rng);
        let manifests = random_manifests(&mut rng);
        let manifests = Vec::from_iter(&manifests);
        let (before, old_pods) = (snapshot(&bench), web_pods(&bench));
        bench.manifest(&manifests);
        let printed =
            bench.kubesettle(&format!("diff -f app.yaml -n {} {flags} -o json", bench.namespace)).output().unwrap();
        let diff = JsonDiff(parse(&String::from_utf8(printed.stdout).unwrap()));
        println!("seed {seed}, round {round}: {}", diff.0);
        assert_eq!(printed.status.code(), Some(i32::from(!diff.changes().is_empty())));

        bench.apply_with(&format!("{flags} --expect {}", diff.digest()), &manifests).exits(0);
        let (after, new_pods) = (snapshot(&bench), web_pods(&bench));
        let mut unlisted: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        for said in diff.objects() {
            let key = (text(&said["kind"]).to_owned(), text(&said["name"]).to_owned());
            assert_is_as_said(said, before.get(&key), after.get(&key));
            unlisted.retain(|other| **other != key);
            actions.insert(text(&said["action"]).to_owned());
        }
        for key in unlisted {
            assert_eq!(before.get(key).map(content), after.get(key).map(content), "it is not in the diff");
        }
        let [replaced, started, stopped, pruned] =
            ["replaced", "started", "stopped", "pruned"].map(|words| said_count(&diff, words));
        let gone_and_new = [old_pods.difference(&new_pods).count(), new_pods.difference(&old_pods).count()];
        assert_eq!(gone_and_new, [replaced + stopped + pruned, replaced + started]);
        assert_eq!(bench.diff(flags, &manifests).exits(NO_CHANGE).stdout, "");
    }
    actions
}

/// `expected` are the actions that the histories must have between them, so that the test covers what it claims to.
fn run_histories(seeds: std::ops::Range<u64>, flags: &str, expected: &str) {
    let actions: BTreeSet<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = seeds.map(|seed| scope.spawn(move || run_history(seed, flags))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(Vec::from_iter(actions).join(" "), expected);
}

#[test]
fn in_a_plain_apply() {
    run_histories(0..3, "", "create hook recreate unchanged update");
}

#[test]
fn in_a_release() {
    run_histories(3..7, "--release shop", "adopt create hook keep prune recreate unchanged update");
}
