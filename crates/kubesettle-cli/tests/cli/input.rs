//! Where manifests come from, and what happens when they or the arguments are invalid.

mod fields;
mod forms;
mod limits;
mod names;

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;

use serde_json::json;

use crate::support::manifests::{Edit, config, object};
use crate::support::{Bench, CLUSTER, Invocation};

#[test]
fn files_folders_and_standard_input_can_be_mixed() {
    let bench = Bench::new();
    for (file, name) in [("a.txt", "a"), ("b", "b"), ("dir/c.yaml", "c"), ("dir/sub/d.json", "d"), ("dir/x.md", "x")] {
        bench.file(file, config(name, json!({})));
    }
    let names = |flags: &str| {
        let mut command = bench.kubesettle(&format!("apply -n {} -f a.txt,b -f dir -f - {flags}", bench.namespace));
        let stdin = File::open(bench.manifest(&[&config("e", json!({}))])).unwrap();
        let stdout = Invocation::start(command.stdin(stdin)).exits(0).stdout;
        stdout.lines().map(|line| line["configmap/".len()..][..1].to_owned()).collect::<String>()
    };
    assert_eq!([names(""), names("-R")], ["abce", "abcde"]);
}

#[test]
fn a_manifests_own_namespace_is_used_and_shown() {
    let bench = Bench::new();
    let settings = config("settings", json!({})).with("metadata/namespace", &*bench.namespace);
    bench.manifest(&[&settings]);
    let result = format!("configmap/settings in {} created, ready", bench.namespace);
    Invocation::start(&mut bench.kubesettle("apply -f app.yaml")).exits(0).results(&[&result]);
    assert!(bench.exists(&settings));
}

#[test]
fn an_error_anywhere_in_the_input_is_named_before_anything_is_written() {
    let bench = Bench::new();
    let good = config("good", json!({"a": "1"}));
    let second = |object: serde_json::Value| format!("# a comment\n---\n{object}");
    let annotated = |key, value| config("other", json!({})).annotated(key, value);
    for (content, error) in [
        ("kind: Pod\nmetadata:\n  name: a\n name: b".to_owned(), "bad.yaml:4: invalid YAML"),
        (second(config("other", json!({"port": 80}))), r#"bad.yaml:3: "port" in data must be text"#),
        (second(good.clone().with("data/a", "2")), "bad.yaml:3: configmap/good is also at app.yaml:2"),
        (second(good.clone().with("metadata/namespace", "other")), "bad.yaml:3: ConfigMap good is in namespace other"),
        (second(object("example.com/v1", "Gadget", "a", json!({}))), "bad.yaml:3: the cluster does not serve Gadget"),
        (
            second(annotated("kubesettle/wait_for", "x")),
            "bad.yaml:3: there is no annotation kubesettle/wait_for; did you mean kubesettle/wait-for?",
        ),
        (second(annotated("kubesettle/timeout", "30")), "bad.yaml:3: kubesettle/timeout: give a number with its unit"),
        (second(annotated("pulumi.com/timeoutSeconds", "1m")), "give a number of seconds"),
        (
            second(annotated("pulumi.com/waitFor", "jsonpath={.a[x]}")),
            "bad.yaml:3: pulumi.com/waitFor: expected an index, a name in quotes, * or ?(…)\n  | jsonpath={.a[x]}\n  |              ^\n",
        ),
        (second(object("batch/v1beta1", "CronJob", "a", json!({}))), "it does serve CronJob in batch/v1"),
    ] {
        bench.file("bad.yaml", content);
        bench.apply_with("-f bad.yaml", &[&good]).exits(2).error_has(error).results(&[]);
        assert!(!bench.exists(&good), "{error}");
    }
    bench.apply_with("-f missing.yaml", &[&good]).exits(2).error_has("cannot read missing.yaml");
    assert!(!bench.exists(&good));
}

#[test]
fn invalid_arguments_give_exit_code_2() {
    let bench = Bench::new();
    bench.manifest(&[&config("a", json!({}))]);
    for (words, error) in [
        ("apply", "say what to apply"),
        ("apply -f -", "there are no objects in stdin"),
        ("apply -f app.yaml --timeout 30", "give a number with its unit"),
        ("apply -f app.yaml --timeout 0s", "longer than zero"),
        ("apply -f app.yaml --dry-run=client", "possible values: none, server"),
        ("apply -f app.yaml --field-manager=", "field manager"),
        ("apply -f app.yaml --strict=drained", "the names are undrained"),
        ("wait", "say which objects"),
        ("wait pods", "which pods?"),
        ("wait pod/a b", "b needs its kind"),
        ("wait pod/", "cannot be the name of a pod"),
        ("wait all/web", "several kinds"),
        ("status deploymnet/a", r#"no kind called "deploymnet" (the nearest is deployment)"#),
        ("wait pod/a -A", "-A takes no names"),
        ("wait pod/a --for delete --for condition=Ready", "cannot both be deleted and meet"),
        ("apply -f app.yaml --for delete", "cannot wait for its objects to be deleted"),
        ("wait pod/a --stable-for 1m --timeout 30s", "within a timeout of 30s"),
        ("wait pod/a --for delete --stable-for 1s", "no stability to wait for"),
        ("status pod/a --stable-for 1s", "checking only once"),
        ("status pod/a --local", "needs -f"),
        ("status pod/a -o yaml", "only `wait --for` prints objects"),
        ("delete pod/a --force --grace-period 5", "no grace period"),
        ("delete pods", "which pods?"),
        ("apply -k nowhere", "neither kustomize nor kubectl is on PATH"),
        ("wait -l app=web", "take kinds"),
        ("wait pods --selector=", "the selector is empty"),
        ("wait pods -l a=b=c", "is not a label selector requirement"),
    ] {
        Invocation::start(bench.kubesettle(words).env("PATH", "")).exits(2).error_has(error);
    }
}

#[test]
fn a_kustomization_is_rendered_by_the_kubectl_on_the_path() {
    let bench = Bench::new();
    bench.file("base/settings.yaml", config("settings", json!({})));
    bench.file("base/kustomization.yaml", json!({"resources": ["settings.yaml"], "namePrefix": "prod-"}));
    let kubectl = CLUSTER.kubectl();
    let tools = Path::new(kubectl.get_program()).parent().unwrap();
    let run = |words| Invocation::start(bench.kubesettle(words).args(["-n", &bench.namespace]).env("PATH", tools));
    run("apply -k base").exits(0).results(&["configmap/prod-settings created, ready"]);
    run("delete -k base -o name").exits(0).results(&["configmap/prod-settings"]);
    run("apply -k .").exits(2).error_has("cannot render .: kubectl failed");
}

#[test]
fn a_pattern_a_url_and_a_selector_choose_manifests() {
    let bench = Bench::new();
    let labelled = |name: &str, tier: &str| config(name, json!({})).with("metadata/labels/tier", tier);
    for (name, tier) in [("a", "front"), ("b", "back")] {
        bench.file(&format!("part-{name}.yaml"), labelled(name, tier));
    }
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/c.yaml", server.local_addr().unwrap());
    let answers = [("200 OK", labelled("c", "front").to_string()), ("404 Not Found", String::new())];
    std::thread::spawn(move || {
        for ((status, body), connection) in answers.into_iter().zip(server.incoming()) {
            let mut connection = connection.unwrap();
            BufReader::new(&connection).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(connection, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    });
    let apply = format!("apply -f part-*.yaml -f {url} -l tier=front -o name");
    bench.run(&apply).exits(0).results(&["configmap/a", "configmap/c"]);
    bench.run(&apply).exits(2).error_has(&format!("cannot download {url}")).error_has("404");
}

#[test]
fn hooks_that_are_no_part_of_a_deploy_are_skipped_with_a_note() {
    let bench = Bench::new();
    let hook = |name: &str, key: &str, events: &str| config(name, json!({})).annotated(key, events);
    let helm = "helm.sh/hook";
    let argo = "argocd.argoproj.io/hook";
    let nameless = hook("", argo, "SyncFail").with("metadata/generateName", "alarm-");
    let hooks = [
        hook("test", helm, "test"),
        hook("undo", helm, "pre-delete, POST-ROLLBACK"),
        hook("migrate", helm, "pre-upgrade,pre-rollback"),
        hook("off", helm, "post-install").annotated(argo, "Skip"),
        hook("seed", argo, "PostSync"),
        nameless,
    ];
    let printed = bench
        .apply_with("-o name --helm-event upgrade", &hooks.each_ref())
        .exits(0)
        .results(&["configmap/migrate", "configmap/seed"]);
    assert!(printed.stderr.contains(r#"app.yaml:2: skipped ConfigMap test, as "helm.sh/hook: test" is not part"#));
    assert_eq!(printed.stderr.matches("skipped ConfigMap").count(), 4);
    assert!(!bench.exists(&hooks[0]));

    bench.apply(&[&hooks[0]]).exits(2).error_has("except hooks that are not part of a deploy");
    bench.create(&hooks[0]);
    bench.run("wait -f app.yaml").exits(0).results(&["configmap/test ready"]);
}
