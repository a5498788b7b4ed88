//! Pods on old configuration: the warning `stale-config`, and `restart-on-change`.

use serde_json::{Value, json};
use testkit::Stage::{Run, Start};

use crate::faults::start_proxy;
use crate::support::manifests::{Edit, config, deployment, job, object, plan, pod, template, workload};
use crate::support::{Bench, FAR_AHEAD, Invocation, is_ready, name, until};

const RESTART: &str = "kubesettle/restart-on-change";
const WARNING: &str = "warning [stale-config]";

fn settings(mode: &str) -> Value {
    config("settings", json!({"mode": mode, "other": "1"}))
}

fn login(password: &str) -> Value {
    object("v1", "Secret", "login", json!({"stringData": {"password": password}}))
}

/// A pod template that reads the key `mode` of the settings.
fn reading(image: &str) -> Value {
    let source = json!({"configMapKeyRef": {"name": "settings", "key": "mode"}});
    template(image).with("spec/containers/0/env", json!([{"name": "MODE", "valueFrom": source}]))
}

fn reading_login() -> Value {
    template("v1").with("spec/containers/0/envFrom", json!([{"secretRef": {"name": "login"}}]))
}

fn mounting(mount: &Value) -> Value {
    let volumes = json!([{"name": "settings", "configMap": {"name": "settings"}}]);
    let mount = mount.clone().with("name", "settings").with("mountPath", "/etc/app");
    template("v1").with("spec/volumes", volumes).with("spec/containers/0/volumeMounts", json!([mount]))
}

fn restarting(template: Value) -> Value {
    deployment(template).annotated(RESTART, "true")
}

impl Bench<'_> {
    fn pod_uids(&self) -> Vec<Value> {
        let pods = self.list("v1", "Pod").into_iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        pods.map(|pod| pod["metadata"]["uid"].clone()).collect()
    }

    /// Whether an apply that succeeds gives the warning.
    #[track_caller]
    fn warns(&self, flags: &str, objects: &[&Value]) -> bool {
        self.apply_with(flags, objects).exits(0).stderr.contains(WARNING)
    }

    /// Whether an apply that succeeds without the warning replaces the pods.
    #[track_caller]
    fn restarts(&self, flags: &str, objects: &[&Value]) -> bool {
        let before = self.pod_uids();
        assert!(!self.warns(flags, objects));
        self.pod_uids() != before
    }

    /// Writes `plan.yaml`, with a step that applies each object.
    fn steps_that_apply(&self, objects: &[&Value]) {
        let step = |(index, object): (usize, &&Value)| {
            self.file(&format!("{index}.yaml"), object);
            json!({"name": format!("step-{index}"), "apply": [format!("{index}.yaml")]})
        };
        self.file("plan.yaml", plan("shop", objects.iter().enumerate().map(step).collect()));
    }
}

#[test]
fn pods_that_keep_the_old_content_are_named_and_a_replay_names_them_too() {
    let bench = Bench::new();
    let web = deployment(reading("v1"));
    assert!(!bench.warns("", &[&settings("a"), &web]));
    let pods = bench.list("v1", "Pod");
    let named = format!("has not reached 1 pod ({}) of deployment/web", name(&pods[0]));
    for objects in [&[&settings("b"), &web][..], &[&settings("c")]] {
        let live = bench.apply_with("-o json --record run.jsonl", objects).exits(0);
        assert!(live.stdout.contains("stale-config") && live.stdout.contains(&named), "{}", live.stdout);
        let replay = Invocation::start(&mut bench.kubesettle("replay run.jsonl -o json")).exits(0);
        assert_eq!(replay.stdout, live.stdout);
    }
    assert!(!bench.warns("", &[&settings("c"), &web]));
    bench.apply_with("--strict", &[&settings("d"), &web]).exits(1).error_has("strict about stale-config");
}

#[test]
fn only_a_change_of_what_a_remaining_pod_has_read_at_start_counts() {
    let bench = Bench::new();
    let web = deployment(reading("v1"));
    bench.apply(&[&settings("a"), &web]).exits(0);
    assert!(!bench.warns("", &[&settings("a").with("metadata/labels/tier", "1"), &web]));
    assert!(!bench.warns("", &[&settings("a").with("data/other", "2"), &web]));
    assert!(!bench.warns("", &[&settings("b"), &deployment(reading("v2"))]));
    assert!(!bench.warns("", &[&settings("c"), &deployment(reading("v2")).with("spec/replicas", 0)]));
    let migrate = job(reading("v1").scripted(Run.release()));
    bench.apply(&[&migrate]).exits(0);
    assert!(!bench.warns("", &[&settings("d"), &migrate]));
}

#[test]
fn a_mounted_file_is_stale_only_with_a_sub_path() {
    for (mount, is_stale) in
        [(json!({}), false), (json!({"subPath": "other"}), false), (json!({"subPath": "mode"}), true)]
    {
        let bench = Bench::new();
        let reader = pod("reader", mounting(&mount));
        bench.apply(&[&settings("a"), &reader]).exits(0);
        assert_eq!(bench.warns("", &[&settings("b"), &reader]), is_stale, "{mount}");
    }
}

#[test]
fn a_created_object_counts_if_it_was_optional_and_a_recreated_one_by_its_keys() {
    let bench = Bench::new();
    let optional = reading("v1").with("spec/containers/0/env/0/valueFrom/configMapKeyRef/optional", true);
    bench.apply(&[&deployment(optional)]).exits(0);
    let fixed = |mode| settings(mode).with("immutable", true).annotated("kubesettle/recreate", "true");
    assert!(bench.warns("", &[&fixed("a")]));
    assert!(!bench.warns("", &[&fixed("a").with("data/other", "2")]));
    assert!(bench.warns("", &[&fixed("b")]));
}

#[test]
fn a_rollout_that_is_not_waited_for_leaves_no_stale_pods() {
    let bench = Bench::new();
    bench.apply(&[&settings("a"), &deployment(reading("v1"))]).exits(0);
    let unawaited = deployment(reading("v2").held_at(Start)).annotated("kubesettle/skip-wait", "true");
    assert!(!bench.warns("", &[&settings("b"), &unawaited]));
}

#[test]
fn pods_are_listed_only_after_a_change_and_need_not_be_readable() {
    let mut bench = Bench::new();
    let (proxy, through) = start_proxy();
    bench.apply(&[&settings("a"), &login("first")]).exits(0);
    bench.apply_with(&through, &[&settings("a").with("metadata/labels/tier", "1"), &login("first")]).exits(0);
    assert_eq!(proxy.requests(|request| request.is("list pods")).len(), 0);
    bench.apply_with(&through, &[&settings("b"), &login("second")]).exits(0);
    assert_eq!(proxy.requests(|request| request.is("list pods")).len(), 1);

    bench.log_in_with(json!({"token": bench.token(&["configmaps"])}));
    let printed = bench.apply(&[&settings("c")]).exits(0);
    assert!(printed.stderr.contains("[skipped-check]: configmap/settings"), "{}", printed.stderr);
}

#[test]
fn a_rollback_names_only_the_pods_that_started_after_the_revision_that_it_restores() {
    let bench = Bench::new();
    let web = deployment(reading("v1"));
    bench.apply_with("--release shop", &[&settings("a"), &web]).exits(0);
    let strict = "--release shop --strict --rollback-on-failure";
    let printed = bench.apply_with(strict, &[&settings("b"), &web]).exits(1).error_has("strict about stale-config");
    assert!(!printed.error_has("rolled back to revision 1").stderr.contains("NOT rolled back"));
    assert_eq!(bench.live(&settings(""))["data"]["mode"], "a");

    assert!(bench.warns("--release shop", &[&settings("c"), &web]));
    let pod = bench.list("v1", "Pod").remove(0);
    let mut status = pod["status"]["containerStatuses"].clone();
    status[0]["state"]["running"]["startedAt"] = FAR_AHEAD.into();
    bench.report(&pod, json!({"containerStatuses": status}));
    let printed = bench.run("rollback shop").exits(0);
    assert!(printed.stderr.contains(WARNING), "{}", printed.stderr);
}

#[test]
fn each_kind_restarts_when_and_only_when_what_it_reads_changes() {
    for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
        let bench = Bench::new();
        let web = workload(kind, reading("v1")).annotated(RESTART, "true");
        bench.apply(&[&settings("a"), &web]).exits(0);
        assert!(!bench.restarts("", &[&settings("a").with("data/other", "2"), &web]), "{kind}");
        assert!(bench.restarts("", &[&settings("b"), &web]), "{kind}");
        assert!(!bench.restarts("", &[&settings("b"), &web]), "{kind}");
        assert!(!bench.restarts("", &[&web]), "{kind}");
        bench.run("wait -f app.yaml").exits(0);
    }
}

#[test]
fn adding_or_dropping_the_flag_restarts_nothing_and_the_annotation_comes_first() {
    let bench = Bench::new();
    let web = deployment(reading("v1"));
    let flag = "--restart-on-change";
    bench.apply(&[&settings("a"), &web]).exits(0);
    assert!(!bench.restarts(flag, &[&settings("a"), &web]));
    assert!(!bench.restarts("", &[&settings("a"), &web]));
    assert!(bench.restarts(flag, &[&settings("b"), &web]));
    assert!(!bench.restarts("", &[&web]));
    assert!(!bench.restarts("", &[&settings("b"), &web]));
    assert!(!bench.restarts(flag, &[&settings("b"), &web]));
    assert!(bench.restarts(flag, &[&settings("a"), &web]));
    assert!(bench.warns(flag, &[&settings("c"), &web.clone().annotated(RESTART, "false")]));
    bench.apply(&[&settings("a"), &web.annotated(RESTART, "yes")]).exits(2).error_has("app.yaml:4");
}

#[test]
fn a_change_that_an_earlier_run_has_written_restarts_and_a_new_image_adds_no_rollout() {
    let bench = Bench::new();
    bench.apply(&[&settings("a"), &restarting(reading("v1"))]).exits(0);
    assert!(bench.warns("", &[&settings("b")]));
    assert!(bench.restarts("", &[&settings("b"), &restarting(reading("v1"))]));
    assert!(bench.restarts("", &[&settings("c"), &restarting(reading("v2"))]));
    assert_eq!(bench.list("apps/v1", "ReplicaSet").len(), 3);
}

#[test]
fn a_job_keeps_its_template() {
    let bench = Bench::new();
    let migrate = job(reading("v1").scripted(Run.release())).annotated(RESTART, "true");
    bench.apply(&[&settings("a"), &migrate]).exits(0);
    assert!(!bench.restarts("--restart-on-change", &[&settings("b"), &migrate]));
    assert!(!bench.live(&migrate).to_string().contains("kubesettle/config-"));
}

#[test]
fn equal_secrets_give_different_stamps_and_a_recording_has_no_digest_or_key() {
    let web = restarting(reading_login());
    let stamps = [Bench::new(), Bench::new()].map(|bench| {
        bench.apply(&[&login("123"), &web]).exits(0);
        let encoded = object("v1", "Secret", "login", json!({"data": {"password": "MTIz"}}));
        assert!(!bench.restarts("", &[&encoded, &web]));
        // The Secret must keep its key when it is applied alone.
        assert!(!bench.restarts("", &[&login("123")]));
        assert!(!bench.restarts("", &[&login("123"), &web]));
        assert!(bench.restarts("--record run.jsonl --record-details", &[&login("456"), &web]));

        let live = bench.live(&web);
        let entry = |annotation: &Value| {
            serde_json::from_str::<Value>(annotation.as_str().unwrap()).unwrap()["secret/login"].clone()
        };
        let stamp = entry(&live["spec"]["template"]["metadata"]["annotations"]["kubesettle/config-stamp"]);
        let baseline = entry(&live["metadata"]["annotations"]["kubesettle/config-baseline"])["digest"].clone();
        let key = bench.live(&encoded)["metadata"]["annotations"]["kubesettle/config-key"].clone();
        assert!(!live.to_string().contains(key.as_str().unwrap()));
        for private in [&stamp, &baseline, &key] {
            assert!(!bench.read("run.jsonl").contains(private.as_str().unwrap()), "{private}");
        }
        (stamp, baseline)
    });
    assert!(stamps[0].0 != stamps[1].0 && stamps[0].1 != stamps[1].1);
}

#[test]
fn configuration_in_a_later_wave_is_written_first_or_refused() {
    let bench = Bench::new();
    let web = restarting(reading("v1"));
    bench.apply(&[&settings("a"), &web]).exits(0);
    let (proxy, through) = start_proxy();
    assert!(bench.restarts(&through, &[&web, &settings("b").annotated("kubesettle/wave", "1")]));
    let writes = proxy.requests(|request| request.is("patch"));
    assert_eq!(writes.iter().map(testkit::Request::resource).collect::<Vec<_>>(), ["configmaps", "deployments"]);

    let dependent = settings("c").annotated("kubesettle/depends-on", "deployment/web");
    bench.apply(&[&web, &dependent]).exits(1).error_has("before configmap/settings has been written");
    assert_eq!(bench.live(&dependent)["data"]["mode"], "b");
}

#[test]
fn a_rollback_restarts_by_the_flag_of_either_revision() {
    for flags in [["--restart-on-change", ""], ["", "--restart-on-change"]] {
        let bench = Bench::new();
        let web = deployment(reading("v1"));
        for (flag, mode) in flags.into_iter().zip(["a", "b"]) {
            bench.apply_with(&format!("--release shop {flag}"), &[&settings(mode), &web]).exits(0);
        }
        let before = bench.pod_uids();
        let printed = bench.run("rollback shop").exits(0);
        assert!(bench.pod_uids() != before && !printed.stderr.contains(WARNING), "{}", printed.stderr);
    }
}

#[test]
fn an_unchanged_release_is_not_written_and_a_failed_one_returns_to_the_pods_that_serve() {
    let bench = Bench::new();
    let flags = "--release shop --restart-on-change --rollback-on-failure";
    let web = deployment(reading("v1").with("spec/containers/0/envFrom", json!([{"secretRef": {"name": "login"}}])));
    bench.apply_with(flags, &[&settings("a"), &login("first"), &web]).exits(0);
    let objects = [&settings("b"), &login("second"), &web];
    assert!(bench.restarts(flags, &objects));
    let (proxy, through) = start_proxy();
    bench.apply_with(&format!("{flags} {through}"), &objects).exits(0);
    assert_eq!(proxy.requests(|request| request.is("patch")).len(), 0);

    let serving = bench.pod_uids();
    let broken = web.clone().with("spec/template", web["spec"]["template"].clone().held_at(Start));
    let broken = broken.with("spec/progressDeadlineSeconds", 1);
    let printed = bench.apply_with(flags, &[&settings("c"), &login("third"), &broken]).exits(1);
    assert!(!printed.error_has("rolled back to revision 3").stderr.contains(WARNING));
    until("only the pods that served are left", || bench.pod_uids() == serving);
    assert!(bench.list("v1", "Pod").iter().any(is_ready));
}

#[test]
fn a_plan_names_the_pods_that_no_later_step_has_replaced() {
    let bench = Bench::new();
    let warns = |objects: &[&Value]| {
        bench.steps_that_apply(objects);
        bench.run("run plan.yaml").exits(0).stderr.contains(WARNING)
    };
    assert!(!warns(&[&settings("a"), &deployment(reading("v1"))]));
    assert!(warns(&[&settings("b"), &deployment(reading("v1"))]));
    assert!(!warns(&[&settings("c"), &deployment(reading("v2"))]));

    bench.steps_that_apply(&[&settings("d"), &deployment(reading("v2"))]);
    assert!(bench.run("run plan.yaml --strict").exits(1).stdout.contains("plan shop [FATAL_ERROR]"));
}

#[test]
fn a_plan_restarts_a_workload_for_the_secret_of_an_earlier_step() {
    let bench = Bench::new();
    let run = |password| {
        bench.steps_that_apply(&[&login(password), &deployment(reading_login())]);
        bench.run("run plan.yaml --restart-on-change --strict").exits(0);
        bench.pod_uids()
    };
    assert_ne!(run("first"), run("second"));
}
