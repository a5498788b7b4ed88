//! `run`, and `wait --zarf`.

use rustix::process::Signal;
use serde_json::{Value, json};
use testkit::Stage::{Run, Start};
use testkit::{exit_code_annotation, log_annotation};

use crate::support::manifests::{Edit, config, crashing, custom, deployment, job, object, plan, template};
use crate::support::{Bench, Invocation, until};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/plan/plan.yaml");
const PASSWORD: &str = "correct-horse-battery";

fn state() -> Value {
    config("kubesettle-plan-shop", json!({}))
}

fn lease() -> Value {
    object("coordination.k8s.io/v1", "Lease", "kubesettle-plan-shop", json!({}))
}

impl Bench<'_> {
    /// Writes `plan.yaml`, with one phase whose steps each apply one object.
    fn plan(&self, steps: &[(&str, &Value)], more: impl FnOnce(Value) -> Value) {
        let step = |(name, object): &(&str, &Value)| {
            self.file(&format!("steps/{name}.yaml"), object);
            json!({"name": name, "apply": [format!("steps/{name}.yaml")]})
        };
        let phases = json!([{"name": "deploy", "steps": steps.iter().map(step).collect::<Value>()}]);
        self.file(
            "plan.yaml",
            more(json!({"apiVersion": "kubesettle/v1", "kind": "Plan", "name": "shop", "phases": phases})),
        );
    }

    fn run_with_password(&self, words: &str) -> Invocation {
        Invocation::start(self.kubesettle(words).args(["-n", &self.namespace]).env("SHOP_PASSWORD", PASSWORD))
    }

    /// Spares a test the wait for the Lease of a runner that is dead or stopped.
    fn expire_lease(&self) {
        self.patch(&lease(), json!({"spec": {"renewTime": "2001-01-01T00:00:00.000000Z"}}));
    }
}

#[test]
fn the_example_runs_and_then_only_what_a_parameter_affects() {
    let bench = Bench::new();
    let run = |flags: &str| bench.run_with_password(&format!("run {EXAMPLE} {flags}"));
    let migration = || bench.live(&job(json!({})))["metadata"]["uid"].clone();
    let tree = |status: &str| {
        let lines = [
            "plan shop",
            "├── prepare",
            "│   ├── settings",
            "│   └── migrate",
            "└── deploy",
            "    ├── web",
            "    └── grow",
        ];
        lines.map(|line| format!("{line} [{status}]\n")).concat()
    };
    assert_eq!(bench.run(&format!("run {EXAMPLE} --status")).exits(3).stdout, tree("PENDING"));
    bench.run(&format!("run {EXAMPLE}")).exits(2).error_has("the parameter password is required; set SHOP_PASSWORD");
    assert!(!bench.exists(&lease()));

    let printed = run("-v --record run.jsonl --record-details").exits(0);
    assert!(printed.stdout.ends_with(&tree("COMPLETE")), "{}", printed.stdout);
    assert_eq!(
        (bench.pods(), bench.run(&format!("run {EXAMPLE} --status")).exits(0).stdout),
        (vec!["nginx:1.27".to_owned(); 2], tree("COMPLETE"))
    );
    assert_eq!(bench.run("replay run.jsonl").exits(0).stdout, printed.stdout);
    assert!(![printed.stderr, bench.read("run.jsonl"), bench.live(&state()).to_string()].concat().contains(PASSWORD));

    let first = migration();
    run("-p replicas=3").exits(0);
    assert_eq!((migration(), bench.pods().len()), (first.clone(), 3));
    run("-p version=1.28").says("replicas=3 is kept from the last run").exits(0);
    assert!(migration() != first && bench.pods() == ["nginx:1.28"; 3]);
    bench.kubectl("set image deployment/shop web=by-hand");
    assert!(!run("").exits(0).stderr.contains("scaled"));
    assert_eq!(bench.pods(), ["nginx:1.28"; 3]);
    run("--reset-params").exits(0);
    assert_eq!(bench.pods(), ["nginx:1.27"; 2]);
}

#[test]
fn a_step_that_names_a_release_prunes_rolls_back_and_repeats_no_hook() {
    let bench = Bench::new();
    let dropped = config("dropped", json!({}));
    let settings = |mode: &str| config("settings", json!({"mode": mode, "password": "${{ params.password }}"}));
    let migration = job(template("v1").scripted(Run.release())).annotated("helm.sh/hook", "pre-install,pre-upgrade");
    let web = deployment(template("v1")).with("spec/replicas", 1);
    let steps = json!([
        {"name": "app", "apply": ["app.yaml"], "release": {"name": "app", "rollbackOnFailure": true}},
        {"name": "grow", "scale": {"object": "deployment/web", "replicas": 2}},
    ]);
    bench.file(
        "plan.yaml",
        plan("shop", steps).with("params", json!({"password": {"secret": true, "env": "SHOP_PASSWORD"}})),
    );
    let write =
        |objects: &[&Value]| bench.file("app.yaml", json!({"apiVersion": "v1", "kind": "List", "items": objects}));
    let run = |flags: &str| bench.run_with_password(&format!("run plan.yaml --patience 1s{flags}"));

    write(&[&settings("a"), &dropped, &migration, &web]);
    run("").exits(0);
    let first_migration = bench.live(&migration)["metadata"]["uid"].clone();
    bench.delete(&settings("a"));
    let checked = run("").exits(0);
    assert!(bench.exists(&settings("a")) && !checked.stderr.contains("scaled"), "{}", checked.stderr);
    assert_eq!((&bench.live(&migration)["metadata"]["uid"], bench.pods().len()), (&first_migration, 2));

    write(&[&settings("b"), &web]);
    let printed = run(" --record run.jsonl").exits(0);
    assert!(!bench.exists(&dropped) && printed.stdout.contains("configmap/dropped pruned"), "{}", printed.stdout);
    assert_eq!(bench.run("replay run.jsonl").exits(0).stdout, printed.stdout);

    write(&[&settings("c"), &deployment(crashing("no such mode"))]);
    let failed = run("").exits(1).error_has("rolled back to revision 3");
    assert!(failed.stdout.contains("release app, revision 5 (rollback to 3): apply settled"), "{}", failed.stdout);
    assert_eq!(bench.live(&settings("b"))["data"]["mode"], "b");
    let manifests = bench.run("history app --manifests").exits(0).stdout;
    assert!(manifests.contains("[hidden]") && !(manifests + &bench.read("run.jsonl")).contains(PASSWORD));
}

#[test]
fn the_check_of_a_release_step_repeats_no_job_and_is_an_install_once_the_release_has_gone() {
    let bench = Bench::new();
    let once = job(template("v1").scripted(Run.release())).with("spec/ttlSecondsAfterFinished", 0);
    let seed = config("seed", json!({})).annotated("helm.sh/hook", "pre-install");
    bench
        .file("app.yaml", json!({"apiVersion": "v1", "kind": "List", "items": [once, seed, config("app", json!({}))]}));
    bench.file("plan.yaml", plan("shop", json!([{"name": "app", "apply": ["app.yaml"], "release": "app"}])));
    bench.run("run plan.yaml").exits(0);
    until("the Job has expired", || !bench.exists(&once));
    assert!(!bench.run("run plan.yaml").exits(0).stderr.contains("job.batch"));

    bench.run("delete --release app").exits(0);
    assert!(!bench.exists(&seed));
    bench.run("run plan.yaml").exits(0);
    assert!(bench.exists(&seed));
}

#[test]
fn two_steps_cannot_deploy_one_release() {
    let bench = Bench::new();
    bench.file("a.yaml", config("a", json!({})));
    let step = |name: &str| json!({"name": name, "apply": ["a.yaml"], "release": "app"});
    bench.file("plan.yaml", plan("shop", json!([step("one"), step("two")])));
    bench.run("run plan.yaml").exits(2).error_has("each would prune the other's objects");
    assert!(!bench.exists(&lease()));
}

#[test]
fn after_a_kill_it_resumes_without_repeating_a_job_and_restores_what_has_gone() {
    let bench = Bench::new();
    let hook = job(template("v1").scripted(Run.release()))
        .annotated("argocd.argoproj.io/hook", "Sync")
        .with("spec/ttlSecondsAfterFinished", 0);
    let settings = config("settings", json!({}));
    let after = config("after", json!({}));
    let web = deployment(template("v1").held_at(Start));
    bench.plan(&[("settings", &settings), ("migrate", &hook), ("web", &web), ("after", &after)], |plan| plan);
    bench
        .run("run plan.yaml")
        .says("step deploy/web IN_PROGRESS")
        .says("deployment.apps/web created")
        .signal(Signal::KILL);
    assert!(
        bench.run("run plan.yaml --status").exits(3).stdout.contains("migrate [COMPLETE]\n    ├── web [IN_PROGRESS]")
    );
    until("the Job has expired", || !bench.exists(&hook));
    bench.delete(&settings);

    let mut again = bench.run("run plan.yaml");
    again.says("configmap/settings created").says("container app is not ready");
    assert!(!bench.exists(&after));
    bench.release(Start);
    assert!(!again.exits(0).stderr.contains("job.batch"));
    assert!(bench.run("run plan.yaml --restart").exits(0).stderr.contains("job.batch/migrate created"));
}

#[test]
fn a_second_runner_waits_and_one_that_has_lost_the_lease_writes_nothing_more() {
    let bench = Bench::new();
    let after = config("after", json!({"runner": "${{ params.runner }}"}));
    let steps = [("web", &deployment(template("v1").held_at(Start))), ("after", &after)];
    bench.plan(&steps, |plan| plan.with("params/runner/required", true));
    let mut first = bench.run("run plan.yaml -p runner=first");
    first.says("container app is not ready");
    let mut second = bench.run("run plan.yaml -p runner=second");
    second.says("another runner");

    first.signal(Signal::STOP);
    bench.expire_lease();
    second.says("container app is not ready");
    bench.release(Start);
    second.exits(0);
    first.signal(Signal::CONT).exits(1).error_has("so this runner has stopped");
    assert_eq!([&bench.live(&after)["data"]["runner"], &bench.live(&state())["data"]["param.runner"]], ["second"; 2]);
}

#[test]
fn a_failure_stops_the_plan_runs_its_own_steps_and_shows_no_secret() {
    let bench = Bench::new();
    let failing = template("v1")
        .scripted(Run.release())
        .scripted(exit_code_annotation(1))
        .scripted(log_annotation("bad ${{ params.key }}"));
    let alarm = config("alarm", json!({}));
    let after = config("after", json!({}));
    bench.file("alarm.yaml", &alarm);
    bench.file("key", format!("{PASSWORD}\n"));
    bench.plan(&[("migrate", &job(failing)), ("after", &after)], |plan| {
        plan.with("params/key/secret", true).with("onFailure", json!([{"name": "alarm", "apply": "alarm.yaml"}]))
    });
    bench.run("run plan.yaml -p key=x").exits(2).error_has("key is secret, and a command line is not");
    let printed = bench
        .run("run plan.yaml --param-file key=key -o json")
        .exits(1)
        .error_has("step deploy/migrate")
        .error_has("bad [hidden]");
    let steps = serde_json::from_str::<Value>(&printed.stdout).unwrap()["steps"].clone();
    assert_eq!([0, 1, 2].map(|index| steps[index]["status"].clone()), ["FATAL_ERROR", "PENDING", "COMPLETE"]);
    assert!(bench.exists(&alarm) && !bench.exists(&after) && !printed.stdout.contains(PASSWORD));
    assert!(
        bench
            .run("run plan.yaml --status")
            .exits(1)
            .stdout
            .contains("migrate [FATAL_ERROR]: job.batch/migrate has failed")
    );
}

#[test]
fn parallel_steps_run_side_by_side_and_may_not_share_an_object() {
    let bench = Bench::new();
    let web = deployment(template("v1").held_at(Start));
    let settings = config("settings", json!({}));
    let parallel = |plan: Value| plan.with("phases/0/strategy", "parallel");
    bench.plan(&[("a", &settings), ("b", &settings)], parallel);
    bench
        .run("run plan.yaml")
        .exits(2)
        .error_has("steps deploy/a and deploy/b run in parallel, and both write configmap/settings");
    bench.plan(&[("web", &web), ("settings", &settings)], parallel);
    let mut run = bench.run("run plan.yaml");
    let printed = run.says("step deploy/settings COMPLETE").signal(Signal::TERM).exits(143);
    assert!(printed.stdout.ends_with("web [IN_PROGRESS]\n    └── settings [COMPLETE]\n"), "{}", printed.stdout);
}

#[test]
fn a_step_waits_for_a_kind_that_comes_late_and_others_wait_swap_and_delete() {
    let bench = Bench::new();
    let (definition, note) = custom(&bench.group());
    let note = note.annotated("kubesettle/wait-for", "create");
    let new =
        deployment(template("v2").with("metadata/labels/app", "new")).with("spec/selector/matchLabels/app", "new");
    let steps = [
        ("old", &deployment(template("v1"))),
        ("new", &new.with("metadata/name", "new").with("spec/replicas", 0)),
        ("note", &note),
    ];
    bench.plan(&steps, |plan| {
        let later = json!([
            {"name": "swap", "swap": {"old": "deploy/web", "new": "deploy/new", "strategy": "rolling", "maxSurge": 1}},
            {"name": "look", "wait": "pods", "selector": "app=new", "for": "condition=Ready"},
            {"name": "tidy", "delete": ["deployment/web", format!("note.{}/one", bench.group())]},
            {"name": "uninstall", "delete": format!("crd/notes.{}", bench.group())},
        ]);
        let phases = json!([plan["phases"][0], {"name": "switch", "steps": later}]);
        plan.with("phases", phases)
    });
    let mut run = bench.run("run plan.yaml");
    run.says("the cluster does not serve Note");
    bench.create(&definition);
    run.says("/one created").exits(0);
    let again = bench.run("run plan.yaml").exits(0).stderr;
    assert!(!again.contains("created") && !again.contains("scaled"), "{again}");
    assert!(bench.pods() == ["v2"] && !bench.exists(&definition) && !bench.exists(steps[0].1));
}

#[test]
fn a_swap_that_a_changed_step_has_undone_is_made_again_with_its_total() {
    let bench = Bench::new();
    let old = deployment(template("v1")).with("spec/replicas", 2);
    let new = deployment(template("${{ params.image }}").with("metadata/labels/app", "new"))
        .with("spec/selector/matchLabels/app", "new");
    let new = new.with("metadata/name", "new").with("spec/replicas", 0);
    bench.apply(&[&old]).exits(0);
    bench.plan(&[("new", &new)], |plan| {
        let swap = json!({"name": "swap", "swap": {"old": "deploy/web", "new": "deploy/new", "strategy": "recreate"}});
        let steps = json!([plan["phases"][0]["steps"][0], swap]);
        plan.with("phases/0/steps", steps).with("params/image/default", "v2")
    });
    bench.run("run plan.yaml --field-manager ci").exits(0);
    bench.patch(&old, json!({"spec": {"replicas": 1}}));
    for image in ["v2", "v3"] {
        bench.run(&format!("run plan.yaml --field-manager ci -p image={image}")).exits(0);
        assert_eq!(bench.pods(), [image; 2]);
    }
}

#[test]
fn an_object_that_a_changed_step_gives_up_goes_back_to_the_step_before() {
    let bench = Bench::new();
    let a = config("a", json!({}));
    let b = config("b", json!({}));
    bench.plan(&[("a", &a), ("b", &b)], |plan| {
        let [a, b] = [0, 1].map(|index| plan["phases"][0]["steps"][index].clone());
        let steps = json!([a, b, {"name": "look", "wait": ["cm/a", "cm/b"]}, {"name": "tidy", "delete": "cm/${{ params.name }}"}]);
        plan.with("phases/0/steps", steps).with("params/name/required", true)
    });
    for (name, expected) in [("a", [false, true]), ("b", [true, false]), ("b", [true, false])] {
        bench.run(&format!("run plan.yaml -p name={name}")).exits(0);
        assert_eq!([&a, &b].map(|manifest| bench.exists(manifest)), expected, "{name}");
    }
}

#[test]
fn what_an_early_step_has_left_must_still_be_there_at_the_end() {
    let bench = Bench::new();
    let settings = config("settings", json!({}));
    bench.plan(&[("settings", &settings), ("web", &deployment(template("v1").held_at(Start)))], |plan| plan);
    let mut run = bench.run("run plan.yaml");
    run.says("container app is not ready");
    bench.delete(&settings);
    bench.release(Start);
    assert!(run.exits(1).error_has("step deploy/settings").stdout.contains("settings [FATAL_ERROR]"));
    bench.run("run plan.yaml").exits(0);
}

/// A Job that runs until it is released, and whose pods no workload selects.
fn held_job() -> Value {
    job(template("v1").with("metadata/labels/app", "job"))
}

impl Bench<'_> {
    /// Runs these steps and then a Job, and has `meanwhile` act while that Job runs.
    fn run_with_interference(&self, mut steps: Vec<Value>, meanwhile: impl FnOnce()) -> Invocation {
        self.file("job.yaml", held_job());
        steps.push(json!({"name": "job", "apply": "job.yaml"}));
        self.file("plan.yaml", plan("shop", steps.into()));
        let mut run = self.run("run plan.yaml --record run.jsonl");
        run.says("job.batch/migrate created");
        meanwhile();
        self.finish_job();
        run
    }

    fn finish_job(&self) {
        let job_pod = || self.list("v1", "Pod").into_iter().find(|pod| pod["metadata"]["labels"]["app"] == "job");
        until("the Job has a pod", || job_pod().is_some());
        self.patch(&job_pod().unwrap(), json!({}).scripted(Run.release()));
    }
}

#[test]
fn a_release_that_is_undone_during_a_later_step_fails_its_step() {
    let bench = Bench::new();
    bench.apply(&[&deployment(template("v1"))]).exits(0);
    bench.file("web.yaml", deployment(template("v2")));
    let steps = vec![
        json!({"name": "web", "apply": "web.yaml"}),
        json!({"name": "grow", "scale": {"object": "deploy/web", "replicas": 2}}),
    ];
    let mut run = bench.run_with_interference(steps, || drop(bench.kubectl("rollout undo deployment/web")));
    let cause = "superseded: someone else rolled it back";
    assert!(run.exits(1).error_has("step all/web").error_has(cause).stdout.contains("web [FATAL_ERROR]"));
    bench.run("replay run.jsonl").exits(1).error_has(cause);
    bench.run("run plan.yaml").exits(0);
    assert_eq!(bench.pods(), ["v2"; 2]);
}

#[test]
fn configuration_and_replicas_that_are_changed_during_a_later_step_fail_the_plan() {
    let bench = Bench::new();
    let secret = object("v1", "Secret", "login", json!({"stringData": {"password": PASSWORD}}));
    let [edited, emptied, extended] = ["edited", "emptied", "extended"].map(|name| config(name, json!({"a": "1"})));
    bench.manifest(&[&secret, &edited, &emptied, &extended, &deployment(template("v1"))]);
    let steps = vec![
        json!({"name": "app", "apply": "app.yaml"}),
        json!({"name": "stop", "scale": {"object": "deploy/web", "replicas": 0}}),
    ];
    let mut run = bench.run_with_interference(steps, || {
        bench.patch(&secret, json!({"stringData": {"password": "by-hand"}}));
        bench.kubectl(r#"patch configmap/edited -p {"data":{"a":"2"}}"#);
        bench.patch(&emptied, json!({"data": null}));
        bench.patch(&extended, json!({"data": {"b": "2"}}));
        bench.kubectl("scale deployment/web --replicas 1");
    });
    let printed = run.exits(1).error_has("step all/app").error_has("someone else scaled it from 0 to 1");
    let error = printed.stderr.split_once("error: ").unwrap().1;
    let named = ["secret/login", "configmap/edited", "configmap/emptied", "configmap/extended"];
    assert_eq!(named.map(|name| error.contains(name)), [true, true, true, false], "{error}");
    assert!(![printed.stderr, bench.read("run.jsonl")].concat().contains(PASSWORD));
}

#[test]
fn a_restart_a_label_and_an_autoscalers_count_during_a_later_step_undo_nothing() {
    let bench = Bench::new();
    let settings = config("settings", json!({"a": "1"}));
    bench.manifest(&[&settings, &deployment(template("v1"))]);
    let steps = vec![
        json!({"name": "app", "apply": "app.yaml"}),
        json!({"name": "size", "scale": {"object": "deploy/web", "replicas": 1}}),
    ];
    let mut run = bench.run_with_interference(steps, || {
        bench.kubectl("label configmap/settings team=shop");
        bench.kubectl("rollout restart deployment/web");
        bench.kubectl("autoscale deployment/web --min 2 --max 2");
        bench.kubectl("scale deployment/web --replicas 2");
    });
    run.exits(0);
    bench.run("replay run.jsonl").exits(0);
}

#[test]
fn a_wait_step_waits_for_each_new_run_of_its_job_and_for_none_twice() {
    let bench = Bench::new();
    let ending = template("v1").scripted(Run.release()).annotated(&exit_code_annotation(0).0, "${{ params.code }}");
    let started = job(ending).annotated("kubesettle/skip-wait", "true").annotated("argocd.argoproj.io/hook", "Sync");
    let settings = config("settings", json!({"note": "${{ params.note }}"}));
    bench.plan(&[("settings", &settings), ("start", &started)], |plan| {
        let [settings, start] = [0, 1].map(|index| plan["phases"][0]["steps"][index].clone());
        let steps = json!([settings, start, {"name": "join", "wait": "job/migrate"}]);
        let plan = plan.with("phases/0/steps", steps).with("phases/0/strategy", "parallel");
        plan.with("params/code/default", "0").with("params/note/default", "a")
    });
    bench.run("run plan.yaml").exits(0);
    bench.delete(&started);
    assert!(!bench.run("run plan.yaml -p note=b").exits(0).stderr.contains("job.batch"));
    bench.run("run plan.yaml -p code=1").exits(1).error_has("step deploy/join");
    until("the Job has failed", || bench.live(&started)["status"]["conditions"].to_string().contains(r#""Failed""#));
    // It is a hook, so the failure that the wait has seen has it run again.
    bench.run("run plan.yaml").says("job.batch/migrate recreated").exits(1).error_has("step deploy/join");

    let steps = json!([{"name": "join", "wait": "job/migrate"}, {"name": "start", "apply": "job.yaml"}]);
    bench.file("job.yaml", held_job());
    bench.file("plan.yaml", plan("other", steps).with("phases/0/strategy", "parallel"));
    bench.run("run plan.yaml").exits(2).error_has("so it must come after step all/start");
}

/// Interrupts a plan while its Job runs, and lets the Job end and expire.
fn expire_unwatched(bench: &Bench<'_>, exit_code: u8) {
    let pod = template("v1").with("metadata/labels/app", "job").scripted(exit_code_annotation(exit_code));
    let migrate = job(pod).with("spec/ttlSecondsAfterFinished", 0);
    bench.plan(&[("migrate", &migrate), ("after", &config("after", json!({})))], |plan| plan);
    bench.run("run plan.yaml").says("0 of 1 pod succeeded").signal(Signal::INT).exits(130);
    bench.finish_job();
    let has_last_event = || {
        let is_last = |event: &Value| event["reason"] == "Completed" || event["reason"] == "BackoffLimitExceeded";
        bench.list("v1", "Event").iter().any(is_last)
    };
    until("the Job has expired", || !bench.exists(&migrate) && has_last_event());
}

#[test]
fn a_job_that_has_expired_unwatched_is_judged_by_its_events_and_not_run_again() {
    let bench = Bench::new();
    expire_unwatched(&bench, 0);
    let printed = bench.run("run plan.yaml --record run.jsonl").says("configmap/after created").exits(0);
    assert!(!printed.stderr.contains("migrate created"), "{}", printed.stderr);
    assert_eq!(bench.run("replay run.jsonl").exits(0).stdout, printed.stdout);
    bench.kubectl("delete events --all");
    assert!(!bench.run("run plan.yaml").exits(0).stderr.contains("job.batch"));
}

#[test]
fn a_job_that_has_expired_unwatched_fails_the_plan_unless_it_is_known_to_have_succeeded() {
    let bench = Bench::new();
    expire_unwatched(&bench, 1);
    bench.run("run plan.yaml").exits(1).error_has("its events show that it failed (BackoffLimitExceeded)");
    bench.kubectl("delete events --all");
    // The failure has been reported, so this run starts the Job again.
    expire_unwatched(&bench, 1);
    bench.kubectl("delete events --all");
    for _ in 0..2 {
        bench.run("run plan.yaml").exits(1).error_has("no event shows how it ended");
    }
    assert!(bench.list("batch/v1", "Job").is_empty());
}

/// Its Job has a TTL, and its ConfigMap was labelled meanwhile. Each calls for a request that it does not have.
#[test]
fn a_recording_that_lacks_the_last_checks_replays_to_its_success() {
    let recording = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/stored/plan-without-checks.jsonl");
    let printed = Bench::new().run(&format!("replay {recording}")).exits(0);
    assert!(printed.stdout.contains("plan shop [COMPLETE]"), "{}", printed.stdout);
}

#[test]
fn a_new_migration_runs_with_the_workload_scaled_down_again() {
    let bench = Bench::new();
    bench.apply(&[&deployment(template("v1"))]).exits(0);
    let migrate = template("${{ params.image }}").scripted(Run.release()).with("metadata/labels/app", "job");
    bench.plan(&[("migrate", &job(migrate).annotated("kubesettle/recreate", "true"))], |plan| {
        let scale = |name: &str, replicas: Value| json!({"name": name, "scale": {"object": "deploy/web", "replicas": replicas}});
        let steps = json!([scale("down", json!(0)), plan["phases"][0]["steps"][0], scale("up", json!("${{ params.count }}"))]);
        plan.with("phases/0/steps", steps).with("params/image/required", true).with("params/count/default", 1)
    });
    for image in ["v1", "v2"] {
        let mut run = bench.run(&format!("run plan.yaml -p image={image}"));
        run.says("no pods wanted").says("created").says("deployment.apps/web scaled").exits(0);
    }
    assert!(!bench.run("run plan.yaml -p count=2").exits(0).stderr.contains("no pods wanted"));
}

#[test]
fn zarf_checks_run_component_by_component() {
    let bench = Bench::new();
    let check = json!({"apiVersion": "apps/v1", "kind": "Deployment", "namespace": bench.namespace, "name": "web"});
    let wait = |cluster: Value| json!({"onDeploy": {"after": [{"cmd": "false"}, {"wait": {"cluster": cluster}}]}});
    let components = json!([
        {"name": "registry", "healthChecks": [check]},
        {"name": "flag", "actions": wait(json!({"kind": "cm", "name": "flag", "condition": "'{.data.up}'=yes"}))},
        {"name": "late", "actions": wait(json!({"kind": "cm", "name": "absent"})).with("onDeploy/after/1/maxTotalSeconds", 1)},
    ]);
    bench.file("zarf.yaml", json!({"kind": "ZarfPackageConfig", "components": components}));
    bench.create(&deployment(template("v1").held_at(Start)));
    let mut run = bench.run("wait --zarf zarf.yaml --component registry,flag");
    run.says("container app is not ready");
    bench.release(Start);
    run.says("step registry/healthChecks COMPLETE").says("configmap/flag absent");
    bench.create(&config("flag", json!({"up": "yes"})));
    run.exits(0);
    bench.run("wait --zarf zarf.yaml").exits(3).error_has("step late/after[1]");
    assert!(bench.list("coordination.k8s.io/v1", "Lease").is_empty());
}
