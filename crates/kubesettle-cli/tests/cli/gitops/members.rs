//! Which objects are judged as members, where, and at what cost.

use std::collections::BTreeSet;
use std::thread;

use serde_json::{Value, json};
use testkit::Stage::Start;

use super::{Application, NEW, OLD};
use crate::faults::{start_proxy, until_watching};
use crate::support::manifests::{Edit, config, crashing, deployment, object, template};
use crate::support::{Bench, CLUSTER};

#[test]
fn a_crash_loop_in_a_grandchild_fails_a_plain_wait_though_the_applications_form_a_cycle() {
    let bench = Bench::new();
    let web = deployment(crashing("no licence"));
    bench.create(&web);
    let [root, child, grandchild] =
        ["root", "child", "grandchild"].map(|name| Application::create(&bench, name, NEW, &[]));
    root.list(&[&root.object, &child.object]);
    child.list(&[&grandchild.object]);
    grandchild.list(&[&root.object, &child.object]);
    bench.run("wait application/root").exits(0).results(&[
        "application.argoproj.io/root ready",
        "application.argoproj.io/child ready",
        "application.argoproj.io/grandchild ready",
    ]);
    grandchild.list(&[&child.object, &web]);
    let printed = bench.run("wait application/root --patience 1s").exits(1).error_has("| no licence");
    printed.error_has("application.argoproj.io/child has failed");
}

#[test]
fn a_child_must_have_the_commit_only_if_it_follows_the_same_branch() {
    let bench = Bench::new();
    let [same, other] = ["same", "other"].map(|name| Application::create(&bench, name, OLD, &[]));
    other.follow("stable");
    Application::create(&bench, "root", NEW, &[&same.object, &other.object]);
    let mut run = bench.run(&format!("wait application/root --commit {NEW}"));
    run.says(&format!("application.argoproj.io/same progressing: Argo CD has {}, and not", &OLD[..12]));
    same.compare(NEW, "Synced");
    run.exits(0);
}

#[test]
fn a_pause_passes_only_if_the_controller_has_written_it() {
    let bench = Bench::new();
    let paused = deployment(template("v1")).with("spec/paused", true);
    Application::create(&bench, "shop", NEW, &[&paused]);
    bench.manifest(&[&paused]);
    for (manager, code) in [("someone", 3), ("argocd-controller", 0)] {
        bench.kubectl(&format!("apply --server-side --field-manager {manager} -f app.yaml"));
        let printed = bench.run("wait application/shop --timeout 2s").exits(code);
        assert!(printed.stdout.contains("deployment.apps/web suspended"), "{}", printed.stdout);
    }
}

#[test]
fn members_that_cannot_be_read_are_left_to_the_controllers_health_unless_their_context_is_named() {
    let mut bench = Bench::new();
    let web = deployment(template("v1").held_at(Start));
    bench.create(&web);
    let (proxy, _) = start_proxy();
    let mut kubeconfig = CLUSTER.kubeconfig_for(json!({"token": bench.token(&["applications"])}));
    let admin: Value = serde_json::from_str(&std::fs::read_to_string(CLUSTER.kubeconfig()).unwrap()).unwrap();
    for (list, entry) in [
        ("clusters", kubeconfig["clusters"][0].clone().with("cluster/server", proxy.server())),
        ("users", admin["users"][0].clone()),
        ("contexts", json!({"context": {"cluster": "prod", "user": "prod"}})),
    ] {
        kubeconfig[list].as_array_mut().unwrap().push(entry.with("name", "prod"));
    }
    bench.kubeconfig = bench.file("kubeconfig", kubeconfig);
    let shop = Application::create(&bench, "shop", NEW, &[&web]);
    let wait = |flags: &str| bench.run(&format!("wait application/shop --commit {NEW} {flags}"));

    shop.report(json!({"health": {"status": "Progressing"}}));
    let mut run = wait("");
    run.says("its health is Progressing");
    shop.report(json!({"health": {"status": "Healthy"}}));
    let printed = run.exits(0).results(&["application.argoproj.io/shop ready [skipped-check]"]);
    assert!(printed.stderr.contains("cannot read deployments"), "{}", printed.stderr);

    shop.deploy_to("production");
    wait("--strict=skipped-check").exits(1).error_has("they are in the cluster production");
    assert!(proxy.requests(|_| true).is_empty());
    let mut run = wait("--members-context prod --strict --record run.jsonl");
    run.says("container app is not ready");
    until_watching(&proxy, "pods", 1);
    bench.release(Start);
    let results = ["application.argoproj.io/shop ready", "deployment.apps/web ready"];
    run.exits(0).results(&results);
    bench.run("replay run.jsonl").exits(0).results(&results);

    // One context cannot be two clusters.
    Application::create(&bench, "other", NEW, &[&web]).deploy_to("staging");
    bench.run("status applications --members-context prod --strict").exits(1);
}

#[test]
fn a_thousand_members_take_no_more_watches_than_a_hundred() {
    let bench = Bench::new();
    let web = deployment(template("v1").held_at(Start));
    bench.create(&web);
    let configs: Vec<_> = (1..1000).map(|number| config(&format!("settings-{number}"), json!({}))).collect();
    thread::scope(|scope| {
        for part in configs.chunks(250) {
            scope.spawn(|| part.iter().for_each(|config| bench.create(config)));
        }
    });
    let [few, many] = [100, 1000].map(|count| {
        let members: Vec<_> = [&web].into_iter().chain(&configs).take(count).collect();
        Application::create(&bench, &format!("of-{count}"), NEW, &members);
        let (proxy, through) = start_proxy();
        let mut run = bench.run(&format!("wait application/of-{count} --commit {NEW} {through}"));
        run.says("container app is not ready");
        // The events are read last.
        for resource in ["applications", "configmaps", "deployments", "replicasets", "pods", "events"] {
            until_watching(&proxy, resource, 1);
        }
        let watches = proxy.requests(|request| request.verb() == "watch");
        let selector = |request: &testkit::Request| request.parameter("fieldSelector").map(str::to_owned);
        watches.iter().map(|request| (request.resource(), selector(request))).collect::<BTreeSet<_>>().len()
    });
    assert_eq!([few, many], [6, 6]);
}

#[test]
fn a_child_whose_branch_may_be_the_commits_is_refreshed_or_else_gets_a_warning() {
    let bench = Bench::new();
    let child = Application::create(&bench, "child", OLD, &[]);
    let root = Application::create(&bench, "root", NEW, &[&child.object]);
    child.follow("HEAD");
    root.follow("develop");
    let wait = format!("wait application/root --commit {NEW} --strict");
    bench.run(&wait).exits(1).error_has("its branch may be the commit's");
    let mut run = bench.run(&format!("{wait} --refresh"));
    root.answer_refresh();
    child.answer_refresh();
    run.exits(0);
}

#[test]
fn the_applications_of_an_application_set_are_followed() {
    let bench = Bench::new();
    let generated = Application::create(&bench, "generated", OLD, &[]);
    let conditions = [json!({"type": "ResourcesUpToDate", "status": "True"})];
    let status = json!({"conditions": conditions, "resources": Application::entries(&bench, &[&generated.object])});
    let set = object("argoproj.io/v1alpha1", "ApplicationSet", "set", json!({"status": status}));
    bench.create(&set);
    Application::create(&bench, "root", NEW, &[&set]);
    let mut run = bench.run(&format!("wait application/root --commit {NEW}"));
    run.says("application.argoproj.io/generated progressing");
    generated.compare(NEW, "Synced");
    run.exits(0).results(&[
        "application.argoproj.io/root ready",
        "applicationset.argoproj.io/set ready",
        "application.argoproj.io/generated ready",
    ]);
}
