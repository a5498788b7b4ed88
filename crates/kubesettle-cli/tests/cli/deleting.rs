//! `delete`, and `wait --for delete`.

use serde_json::{Value, json};
use testkit::Stage::Stop;

use crate::support::manifests::{Edit, config, custom, deployment, finalized, job, object, pod, template, workload};
use crate::support::{Bench, Invocation, cluster_with_idle_namespace_controller, name, until};

fn slow() -> Value {
    template("v1").held_at(Stop)
}

fn pvc_and_its_user() -> (Value, Value) {
    let pvc = json!({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    let user = pod("user", template("v1").with("spec/volumes", volumes).with("spec/nodeName", "node-a"));
    (object("v1", "PersistentVolumeClaim", "data", pvc), user)
}

#[test]
fn each_kind_of_workload_is_gone_only_with_its_pods() {
    let bench = Bench::new();
    let workloads =
        ["Deployment", "StatefulSet", "DaemonSet", "ReplicationController"].map(|kind| workload(kind, slow()));
    for (owner, cascade) in workloads.iter().chain([&job(slow())]).zip(["background", "foreground"].iter().cycle()) {
        bench.create(owner);
        until("a pod is ready", || bench.pods().contains(&"v1".to_owned()));
        bench.manifest(&[owner]);
        let mut run = bench.run(&format!("delete -f app.yaml --cascade={cascade}"));
        run.says(" remain");
        bench.release(Stop);
        run.exits(0);
        assert!(bench.list("v1", "Pod").is_empty() && !bench.exists(owner), "{}", owner["kind"]);
    }
}

#[test]
fn pods_that_outlive_an_earlier_deletion_are_still_waited_for() {
    let bench = Bench::new();
    bench.apply(&[&deployment(slow())]).exits(0);
    bench.kubectl("delete deployment/web");
    let mut runs =
        ["delete -f app.yaml", "wait --for delete deployment/web --timeout 10m"].map(|words| bench.run(words));
    runs.iter_mut().for_each(|run| _ = run.says("it is gone, but"));
    bench.release(Stop);
    runs.iter_mut().for_each(|run| _ = run.exits(0).results(&[]));
    assert_eq!(bench.pods(), [""; 0]);
}

#[test]
fn orphans_stay_and_an_annotation_or_a_flag_skips_the_wait() {
    for (flags, annotation, left) in
        [("--cascade=orphan", "false", "v1"), ("--wait=false", "false", "v1 stopping"), ("", "delete", "v1 stopping")]
    {
        let bench = Bench::new();
        bench.apply(&[&deployment(slow()).annotated("kubesettle/skip-wait", annotation)]).exits(0);
        bench.run(&format!("delete deployment/web {flags}")).exits(0);
        until("the pod is as the deletion leaves it", || bench.pods() == [left]);
    }
}

#[test]
fn the_grace_period_is_passed_on_and_force_removes_a_pod_at_once() {
    let bench = Bench::new();
    let solo = pod("solo", slow());
    bench.apply(&[&solo]).exits(0);
    for (flags, seconds) in [("--grace-period 17", 17), ("--grace-period 0", 1)] {
        bench.run(&format!("delete pod/solo --wait=false {flags}")).exits(0);
        assert_eq!(bench.live(&solo)["metadata"]["deletionGracePeriodSeconds"], seconds);
    }
    bench.run("delete pod/solo --force").exits(0);
    assert!(!bench.exists(&solo));
}

#[test]
fn an_operator_outlives_its_resources_and_their_pods() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    let note = finalized(note);
    let operator = deployment(template("operator"));
    bench.apply_with("--for create", &[&notes, &operator, &note]).exits(0);
    let uid = bench.live(&note)["metadata"]["uid"].clone();
    let owner =
        json!([{"apiVersion": note["apiVersion"], "kind": "Note", "name": "one", "uid": uid, "controller": true}]);
    let child = pod("child", slow()).with("metadata/labels", Value::Null).with("metadata/ownerReferences", owner);
    bench.create(&child);
    until("both pods are ready", || bench.pods() == ["operator", "v1"]);

    let mut run = bench.run("delete -f app.yaml");
    run.says("held by the finalizer example.com/backup; 1 pod (child) remains");
    bench.remove_finalizers(&note);
    run.says("it is gone, but 1 pod (child) remains");
    assert!(bench.exists(&operator));
    // The garbage collector learns of a new kind only twice a minute.
    bench.delete(&child);
    bench.release(Stop);
    run.exits(0);
    assert!(!bench.exists(&notes) && bench.pods().is_empty());
    bench.run("delete -f app.yaml").exits(0).results(&[]);
}

#[test]
fn a_new_object_of_the_same_name_counts_as_gone_and_is_spared() {
    let bench = Bench::new();
    bench.apply(&[&workload("StatefulSet", template("v1"))]).exits(0);
    let uid = || bench.list("v1", "Pod").pop().map(|pod| pod["metadata"]["uid"].clone());
    for words in ["delete pod/web-0", "delete pods -l app=web"] {
        let before = uid();
        bench.run(words).exits(0);
        bench.run("wait pod/web-0").exits(0);
        assert_ne!(uid(), before);
    }
}

#[test]
fn what_is_marked_to_be_kept_stays_and_so_does_its_namespace() {
    let bench = Bench::new();
    let by_helm = config("helm", json!({})).annotated("helm.sh/resource-policy", "keep");
    let by_argo = config("argo", json!({}));
    let plain = config("plain", json!({}));
    let namespace = object("v1", "Namespace", &bench.namespace, json!({}));
    bench.apply(&[&namespace, &by_helm, &by_argo, &plain]).exits(0);
    bench.patch(&by_argo, json!({}).annotated("argocd.argoproj.io/sync-options", "Prune=false,Delete=false"));

    let printed = bench.run("delete -f app.yaml -o name --strict").exits(0).results(&["configmap/plain"]);
    assert_eq!(printed.stderr.matches("warning [kept]").count(), 3);
    assert!(bench.exists(&by_helm) && bench.exists(&by_argo) && !bench.exists(&plain));
    assert_eq!(bench.live(&namespace)["status"]["phase"], "Active");
}

#[test]
fn a_stuck_namespace_pvc_or_definition_names_what_is_left() {
    let cluster = cluster_with_idle_namespace_controller();
    let bench = Bench::on(cluster.api(), cluster.kubeconfig());
    let (notes, note) = custom(&bench.group());
    let (pvc, user) = pvc_and_its_user();
    let held = finalized(config("held", json!({})));
    let objects = [&notes, &finalized(note.clone()), &pvc, &user, &held];
    bench.apply_with("--for create", &objects).exits(0);

    bench.run("delete pvc/data").says("held by the finalizer kubernetes.io/pvc-protection; it is used by 1 pod (user)");
    let mut run = bench.run(&format!("delete crd/{}", name(&notes)));
    run.says("1 note (one) remains, held by the finalizer example.com/backup");
    bench.remove_finalizers(&note);
    run.exits(0);

    let mut run = Invocation::start(&mut bench.kubesettle(&format!("delete namespace/{}", bench.namespace)));
    run.says("1 configmap (held) remains, held by the finalizer example.com/backup");
    bench.remove_finalizers(&held);
    run.exits(0);
}

#[test]
fn a_timeout_or_a_refusal_leaves_the_later_groups_alone() {
    let bench = Bench::new();
    let held = finalized(config("held", json!({})));
    let account = object("v1", "ServiceAccount", "app", json!({}));
    bench.apply(&[&account, &held]).exits(0);
    let reader = format!("--as system:serviceaccount:{}:deployer", bench.namespace);
    bench.token(&["configmaps"]);
    bench.run(&format!("delete -f app.yaml {reader}")).exits(4).error_has("cannot read serviceaccounts");
    bench.kubectl("create role reader --verb list,watch --resource secrets,serviceaccounts");
    bench.kubectl(&format!("create rolebinding reader --role reader --serviceaccount {}:deployer", bench.namespace));
    until("the role counts", || {
        bench.kubesettle(&format!("status sa/app -n {} {reader}", bench.namespace)).output().unwrap().status.success()
    });
    bench.run(&format!("delete sa/app {reader}")).exits(1).error_has("the deletion was refused").results(&[]);
    assert!(bench.live(&held)["metadata"]["deletionTimestamp"].is_null());

    let printed = bench.run("delete -f app.yaml --timeout 10s").exits(3).results(&[]);
    printed
        .error_has("held by the finalizer example.com/backup")
        .error_has("serviceaccount/app (app.yaml:2): it was not deleted");
    assert!(bench.exists(&account));
    bench.remove_finalizers(&held);
}

#[test]
fn an_object_goes_with_its_definition() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    bench.apply_with("--for create", &[&notes, &note]).exits(0);
    let mut run = bench.run(&format!("wait --for delete --timeout 10m notes.{}/one", bench.group()));
    run.says("it still exists");
    bench.delete(&notes);
    run.exits(0);
}

#[test]
fn a_pvc_that_only_its_namespace_can_free_does_not_hold_that_up() {
    let cluster = cluster_with_idle_namespace_controller();
    let bench = Bench::on(cluster.api(), cluster.kubeconfig());
    let (pvc, user) = pvc_and_its_user();
    bench.apply_with("--for create", &[&object("v1", "Namespace", &bench.namespace, json!({})), &pvc]).exits(0);
    bench.create(&user);
    assert_eq!(bench.run("delete -f app.yaml").exits(0).stdout.lines().count(), 2);
    assert!(!bench.exists(&pvc));
}

#[test]
fn the_owner_of_a_kept_object_stays_unless_it_leaves_orphans() {
    let bench = Bench::new();
    let owner = config("owner", json!({}));
    bench.create(&owner);
    let reference =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": bench.live(&owner)["metadata"]["uid"]});
    let kept = config("kept", json!({})).annotated("helm.sh/resource-policy", "keep");
    bench.create(&kept.clone().with("metadata/ownerReferences", json!([reference])));
    bench.run("delete cm owner kept -o name").exits(0).results(&[]);
    bench.run("delete cm owner kept -o name --cascade=orphan").exits(0).results(&["configmap/owner"]);
    assert!(bench.exists(&kept));
}

#[test]
fn a_kind_that_is_not_served_is_gone_with_a_warning_unless_it_is_plainly_misspelt() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    bench.apply_with("--for create", &[&notes, &note]).exits(0);
    bench.run(&format!("wait crd/{}", name(&notes))).exits(0);
    bench.manifest(&[&note.clone().with("kind", "NOTE")]);
    bench.run("delete -f app.yaml").exits(2).error_has("it does serve Note");
    bench.manifest(&[&note.with("kind", "Memo")]);
    assert!(bench.run("delete -f app.yaml").exits(0).stderr.contains("the cluster does not serve Memo"));
}
