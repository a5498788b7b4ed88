//! `wait`, and what a timeout says.

use serde_json::json;
use testkit::Stage::{Pull, Start, Stop};

use crate::support::manifests::{Edit, config, custom, deployment, object, pod, service, template};
use crate::support::{Bench, Invocation};

#[test]
fn objects_can_be_named_in_each_of_kubectls_ways() {
    let bench = Bench::new();
    let labelled = deployment(template("v1")).with("metadata/labels/tier", "front");
    bench.apply(&[&labelled, &service("web"), &config("web", json!({}))]).exits(0);
    let web = "deployment.apps/web ready";
    let front = "service/web ready";
    let settings = "configmap/web ready";
    for (words, results) in [
        ("deploy/web svc/web deployments.apps/web", vec![web, front]),
        ("Deployment web", vec![web]),
        ("cm,service web", vec![settings, front]),
        ("deployments.v1.apps,jobs -l tier=front", vec![web]),
        ("services --all", vec![front]),
        ("-f app.yaml", vec![web, front, settings]),
    ] {
        bench.run(&format!("wait {words}")).exits(0).results(&results);
    }
    assert_eq!(bench.run("wait all --all").exits(0).stdout.lines().count(), 4);
    bench.run("wait node/node-a").exits(0).results(&["node/node-a ready"]);
}

#[test]
fn an_object_that_is_not_there_yet_is_waited_for_and_never_written() {
    let bench = Bench::new();
    let web = deployment(template("v1"));
    bench.manifest(&[&web]);
    let mut run = bench.run("wait -f app.yaml");
    run.says("deployment.apps/web absent: it does not exist");
    bench.create(&web);
    run.exits(0);
    assert_eq!(bench.pods(), ["v1"]);
}

#[test]
fn a_namespace_and_a_kind_that_are_not_there_yet_are_waited_for() {
    let bench = Bench::new();
    let later = object("v1", "Namespace", &format!("{}-later", bench.namespace), json!({}));
    let mut run = Invocation::start(&mut bench.kubesettle(&format!("wait sa/default -n {}-later", bench.namespace)));
    run.says("serviceaccount/default absent");
    bench.create(&later);
    run.exits(0);
    bench.delete(&later);

    let group = bench.group();
    let (definition, note) = custom(&group);
    bench.file("note.yaml", &note);
    bench.file("both.yaml", format!("{definition}{note}"));
    let by_word = format!("wait --for create --timeout 10m notes.{group}/one");
    let mut runs = [&by_word, "wait -f note.yaml", "wait -f both.yaml"].map(|words| bench.run(words));
    runs.iter_mut().for_each(|run| _ = run.says("waiting for it to appear"));
    bench.apply(&[&definition, &note]).exits(0);
    runs.iter_mut().for_each(|run| _ = run.exits(0));
}

#[test]
fn must_exist_fails_on_what_is_not_there() {
    let bench = Bench::new();
    bench.apply(&[&config("here", json!({}))]).exits(0);
    bench.file("note.yaml", custom("nowhere.example.com").1);
    bench.run("wait --must-exist cm/here cm/gone").exits(1).results(&["configmap/here ready", "configmap/gone failed"]);
    for (words, error) in [
        ("pods -l app=none", "there are no pods with labels app=none"),
        ("gadget/a", r#"no kind called "gadget""#),
        ("-f note.yaml", "the cluster does not serve its kind"),
    ] {
        bench.run(&format!("wait --must-exist {words}")).exits(1).error_has(error);
    }
}

#[test]
fn a_wait_for_a_manifest_does_not_approve_the_release_before() {
    let bench = Bench::new();
    bench.apply(&[&deployment(template("v1").held_at(Stop))]).exits(0);
    bench.file("next.yaml", deployment(template("v2")));
    bench.run("wait -f next.yaml --any-revision").exits(0);

    let mut run = bench.run("wait -f next.yaml");
    run.says("containers[app].image is v1, and the manifest asks for v2");
    bench.kubectl("set image deployment/web app=v2");
    run.says("still running");
    bench.release(Stop);
    run.exits(0);
    assert_eq!(bench.pods(), ["v2"]);
}

#[test]
fn a_wait_for_manifests_needs_all_that_they_set_however_the_server_spells_it() {
    let release = |value: &str| {
        let container = json!({
            "env": [{"name": "MODE", "value": value}, {"name": "EMPTY", "value": ""}], "tty": false, "args": [],
            "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}}, "name": "app", "image": "v1",
        });
        [
            deployment(template("v1").with("spec/containers/0", container)).with("spec/replicas", 1),
            config("settings", json!({"mode": value})),
            object("v1", "Secret", "login", json!({"stringData": {"password": value}})),
            service("web").with("spec/clusterIP", "").with("spec/ports/0/targetPort", 0),
        ]
    };
    let bench = Bench::new();
    bench.apply_with("--min-uptime 0s", &release("c0rrect-h0rse").each_ref()).exits(0);
    bench.kubectl("scale deployment/web --replicas 0");
    assert!(bench.run("wait -f app.yaml").exits(0).stdout.contains("deployment.apps/web ready [scaled-to-zero]"));

    bench.manifest(&release("battery-st4ple").each_ref());
    let mut run = bench.run("wait -f app.yaml --min-uptime 0s --record run.jsonl");
    for field in ["containers[app].env[MODE].value", "data.mode", "data.password"] {
        bench.run("status -f app.yaml").exits(3).stdout.find(&format!("{field} is not as in the manifest")).unwrap();
    }
    run.says("is not as in the manifest");
    bench.kubectl("apply --server-side --force-conflicts -f app.yaml");
    let printed = run.exits(0);
    assert_eq!(bench.run("replay run.jsonl").exits(0).stdout, printed.stdout);
    let all = format!("{}{}{}", printed.stdout, printed.stderr, bench.read("run.jsonl"));
    assert!(!all.contains("h0rse") && !all.contains("st4ple"));
}

#[test]
fn stability_is_counted_afresh_after_a_lapse() {
    let bench = Bench::new();
    let settings = config("settings", json!({"up": "yes"}));
    bench.create(&settings);
    let wait = "wait cm/settings --for jsonpath={.data.up}=yes --stable-for";
    let mut run = bench.run(&format!("{wait} 5m --timeout 10m"));
    run.says("must now stay so for 300s");
    for up in ["no", "yes"] {
        bench.patch(&settings, json!({"data": {"up": up}}));
    }
    run.says(r#"is "no""#).says("must now stay so for 300s");
    bench.run(&format!("{wait} 1s --timeout 10m")).says("must now stay so for 1s").exits(0);
}

#[test]
fn a_selection_follows_its_members() {
    let bench = Bench::new();
    let mut run = bench.run("wait pods -l app=web");
    run.says("there are no pods with labels app=web");
    let stuck = pod("stuck", template("v1").held_at(Pull));
    let slow = pod("slow", template("v1").held_at(Start));
    bench.create(&stuck);
    run.says("pod/stuck progressing");
    bench.create(&slow);
    run.says("pod/slow progressing");
    bench.delete(&stuck);
    run.says("pod/stuck: no longer selected");
    bench.release(Start);
    run.exits(0).results(&["pod/slow ready"]);
}

#[test]
fn a_timeout_lists_each_unsettled_object_with_what_it_waited_for() {
    let bench = Bench::new();
    let objects = [&config("settings", json!({})), &deployment(template("v1").held_at(Pull)), &service("web")];
    bench.apply(&objects).says("ErrImagePull");

    let printed = bench.apply_with("--timeout 10s", &objects).exits(3).error_has("timed out after").results(&[
        "configmap/settings unchanged, ready",
        "deployment.apps/web unchanged, progressing",
        "service/web unchanged, progressing",
    ]);
    let pod = &bench.kubectl("get pods -o jsonpath={.items[0].metadata.name}");
    let listed: Vec<_> = printed.stderr.lines().skip_while(|line| !line.starts_with("error")).skip(1).collect();
    assert_eq!(
        listed,
        [
            "  deployment.apps/web (app.yaml:4): 0 of 1 pod ready",
            "    cause: image v1 was not found",
            &format!("      in pod {pod}"),
            r#"      container app: failed to pull image "v1": not found"#,
            "      next: check its name and tag, and that it has been pushed",
            "  service/web (app.yaml:6): waiting for deployment.apps/web",
        ]
    );
}

#[test]
fn a_list_of_several_pages_is_read_whole() {
    let bench = Bench::new();
    let many: Vec<_> =
        (0..520).map(|n| config(&format!("c{n}"), json!({})).with("metadata/labels/set", "many")).collect();
    bench.apply(&many.iter().collect::<Vec<_>>()).exits(0);
    assert_eq!(bench.run("wait configmaps -l set=many").exits(0).stdout.lines().count(), 520);
}

#[test]
fn the_plugin_is_the_same_program_and_a_closed_pipe_does_not_change_its_exit_code() {
    let bench = Bench::new();
    let plugin = |words| bench.command(env!("CARGO_BIN_EXE_kubectl-settle"), words);
    assert!(Invocation::start(&mut plugin("wait --help")).exits(0).stdout.contains("Usage: kubectl settle wait"));

    let (_, closed) = std::io::pipe().unwrap();
    let mut wait = plugin("wait namespace/default");
    assert_eq!(wait.stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap().code(), Some(0));
}
