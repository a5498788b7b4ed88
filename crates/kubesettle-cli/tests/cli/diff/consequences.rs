//! The summary: what happens to pods, and what would keep the deploy from settling.

use serde_json::{Value, json};

use super::{CHANGE, NO_CHANGE, NONE, helm_hook, quick_job, secret, web, with_container};
use crate::releases::assert_has;
use crate::support::manifests::{Edit, config, crashing, custom, job, object, pod, service, template, workload};
use crate::support::{Bench, until};

#[test]
fn pods_are_counted_as_the_controller_would_replace_them() {
    let bench = Bench::new();
    let named = |kind, name| {
        workload(kind, template("v1").with("metadata/labels/app", name))
            .with("metadata/name", name)
            .with("spec/selector/matchLabels/app", name)
    };
    let database = named("StatefulSet", "db").with("spec/replicas", 3).with("spec/podManagementPolicy", "Parallel");
    let effects = |object: &Value| bench.json_diff("", &[object], CHANGE).lines("effect").join(" | ");
    assert_eq!(effects(&web("v1", 3)), "deployment.apps/web: 3 pods are started");
    bench.apply(&[&web("v1", 3), &database]).exits(0);

    let database = with_container(database, "image", json!("v2"));
    for (object, expected) in [
        (web("v2", 3), "3 pods are replaced"),
        (web("v2", 4), "3 pods are replaced; 1 pod is started"),
        (web("v1", 1), "2 pods are stopped, which leaves 1"),
        (web("v2", 3).with("spec/strategy/type", "Recreate"), "3 pods are replaced, and none runs in between"),
        (web("v2", 3).with("spec/paused", true), "3 pods keep the old template, as it is paused"),
        (web("v1", 3).with("metadata/labels/a", "b"), ""),
        (
            database.clone().with("spec/updateStrategy/rollingUpdate/partition", 2),
            "1 pod is replaced; 2 pods keep the old template, as its partition holds them back",
        ),
        (
            database.with("spec/updateStrategy/type", "OnDelete"),
            "3 pods keep the old template, as its update strategy is OnDelete",
        ),
    ] {
        let effects = effects(&object);
        assert_eq!(effects.split_once(": ").unwrap_or_default().1, expected);
    }
}

#[test]
fn the_claims_of_a_stateful_set_count_against_a_quota_and_go_with_a_scale_down() {
    let bench = Bench::new();
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let database = workload("StatefulSet", template("v1"))
        .with("spec/volumeClaimTemplates", json!([{"metadata": {"name": "data"}, "spec": claim}]))
        .with("spec/persistentVolumeClaimRetentionPolicy/whenScaled", "Delete")
        .with("spec/template/spec/containers/0/volumeMounts", json!([{"name": "data", "mountPath": "/data"}]));
    let database = database.with(
        "spec/template/spec/volumes",
        json!([{"name": "data", "persistentVolumeClaim": {"claimName": "unused"}}]),
    );
    let quota = object("v1", "ResourceQuota", "disks", json!({"spec": {"hard": {"requests.storage": "2Gi"}}}));
    let diff = bench.json_diff("", &[&quota, &database.clone().with("spec/replicas", 3)], CHANGE);
    assert_has(diff.lines("risk")[0], "requests.storage comes to 3072Mi and the quota is 2Gi");
    let diff = bench.json_diff("", &[&database], CHANGE);
    assert_eq!([diff.lines("risk"), diff.lines("unchecked")], [NONE; 2]);
    bench.manifest(&[&database.clone().with("spec/replicas", 3)]);
    bench.kubectl("apply -f app.yaml");
    assert_eq!(
        bench.json_diff("", &[&database.with("spec/replicas", 1)], CHANGE).lines("effect"),
        ["statefulset.apps/web: 2 pods are stopped, which leaves 1; that deletes 2 PersistentVolumeClaims"]
    );
}

#[test]
fn a_pause_a_suspension_and_the_nodes_of_a_daemon_set_are_allowed_for() {
    let bench = Bench::new();
    let daemon = |pool: &str| workload("DaemonSet", template("v1").with("spec/nodeSelector/pool", pool));
    let objects = |is_held: bool, pool| {
        [web("v1", 2).with("spec/paused", is_held), quick_job("v1").with("spec/suspend", is_held), daemon(pool)]
    };
    let effects = |objects: [Value; 3]| bench.json_diff("", &objects.each_ref(), CHANGE).lines("effect").join(" | ");
    assert_eq!(effects(objects(true, "a")), "daemonset.apps/web: a pod is started on each node that it selects");
    bench.manifest(&objects(true, "a").each_ref());
    bench.kubectl("apply -f app.yaml");
    assert_eq!(
        effects(objects(false, "b")),
        "deployment.apps/web: 2 pods are started | job.batch/migrate runs | \
         daemonset.apps/web: its pods are replaced, on the nodes that it now selects"
    );
}

#[test]
fn a_job_that_has_failed_and_is_unchanged_is_a_warning() {
    let bench = Bench::new();
    let failing = job(crashing("no"));
    bench.apply(&[&failing]).exits(1);
    assert_has(&bench.diff("", &[&failing]).exits(NO_CHANGE).stderr, "warning: job.batch/migrate has failed");
}

#[test]
fn pods_keep_the_old_configuration_unless_they_are_replaced() {
    let bench = Bench::new();
    let settings = |mode: &str| config("settings", json!({"MODE": mode}));
    let reader = |image| with_container(web(image, 2), "envFrom", json!([{"configMapRef": {"name": "settings"}}]));
    bench.apply(&[&settings("a"), &reader("v1")]).exits(0);
    let effects = |flags, objects: &[&Value]| bench.json_diff(flags, objects, CHANGE).lines("effect").join(" | ");
    let stale = "configmap/settings: 2 pods keep the old configuration until restarted (deployment/web)";
    assert_eq!(effects("", &[&settings("b"), &reader("v1")]), stale);
    assert_eq!(effects("", &[&settings("b")]), stale);
    assert_eq!(effects("", &[&settings("b"), &reader("v2")]), "deployment.apps/web: 2 pods are replaced");
    assert_eq!(
        effects("--restart-on-change", &[&settings("b"), &reader("v1")]),
        "deployment.apps/web: 2 pods are replaced"
    );
    assert_has(
        &effects("", &[&settings("b"), &reader("v1").with("spec/replicas", 1)]),
        "settings: 1 pod keeps the old",
    );
    assert_has(&effects("", &[&settings("b").annotated("kubesettle/wave", "1"), &reader("v2")]), stale);
    bench.diff("--restart-on-change", &[&settings("a"), &reader("v1")]).exits(NO_CHANGE);
}

#[test]
fn pods_that_admission_or_pod_security_would_refuse_are_a_warning() {
    let bench = Bench::new();
    bench.admit_only(
        "object.spec.containers[0].image != 'unsigned'",
        &pod("sample", template("unsigned")),
        "must be signed",
    );
    // The pod must get as far as admission, though its ServiceAccount does not exist yet.
    let account = object("v1", "ServiceAccount", "app", json!({}));
    let risks = |image| {
        let web = web(image, 1).with("spec/template/spec/serviceAccountName", "app");
        bench.json_diff("", &[&account, &web], CHANGE).lines("risk").join(" | ")
    };
    assert_eq!(risks("v1"), "");
    assert_has(&risks("unsigned"), "deployment.apps/web: its pods would be refused: ValidatingAdmissionPolicy");
    bench.kubectl(&format!("label namespace/{} pod-security.kubernetes.io/enforce=restricted", bench.namespace));
    bench.until_refused(&pod("sample", template("v1")), "PodSecurity");
    assert_has(&risks("v1"), "its pods would be refused: violates PodSecurity \"restricted:latest\"");
    assert_eq!(bench.pods(), NONE);
}

#[test]
fn pods_that_do_not_fit_a_quota_are_a_warning() {
    let bench = Bench::new();
    let web = |image, replicas| with_container(web(image, replicas), "resources/requests/cpu", json!("10m"));
    let quota = |cpu: &str| object("v1", "ResourceQuota", "cpu", json!({"spec": {"hard": {"requests.cpu": cpu}}}));
    let risks = |objects: &[&Value]| bench.json_diff("", objects, CHANGE).lines("risk").join(" | ");
    bench.apply(&[&quota("20m")]).exits(0);
    until("the quota counts", || bench.live(&quota(""))["status"]["used"].is_object());
    assert_eq!(risks(&[&web("v1", 2)]), "");
    let too_many = "resourcequota/cpu: some pods would be refused, as requests.cpu comes to 0.03 and the quota is 20m";
    assert_eq!(risks(&[&web("v1", 3)]), too_many);
    assert_eq!(risks(&[&web("v1", 3), &quota("30m")]), "");

    bench.apply(&[&web("v1", 2)]).exits(0);
    let sample = pod("sample", web("v1", 0)["spec"]["template"].clone());
    bench.until_refused(&sample, "exceeded quota");
    assert_has(&risks(&[&web("v2", 2)]), "its pods would be refused: exceeded quota: cpu");
    assert_eq!(risks(&[&web("v2", 2).with("spec/strategy/rollingUpdate/maxUnavailable", 1)]), "");
    assert_eq!(risks(&[&web("v2", 2).with("spec/strategy/type", "Recreate")]), "");
    assert_has(&risks(&[&web("v2", 2), &quota("25m")]), "the first new pod of a rolling update would be refused");
    let hook =
        helm_hook(with_container(quick_job("v1"), "resources/requests/cpu", json!("10m")), "post-install,post-upgrade");
    assert_has(&bench.diff("", &[&web("v1", 2), &hook]).exits(NO_CHANGE).stderr, "migrate: its pods would be refused");
    assert_eq!(risks(&[&web("v1", 1), &hook]), "");
}

#[test]
fn what_pods_need_and_will_not_have_is_a_warning() {
    let bench = Bench::new();
    bench.create(&secret("outside", json!({"a": "1"})));
    let key_of =
        |name: &str, key: &str| json!([{"name": "A", "valueFrom": {"secretKeyRef": {"name": name, "key": key}}}]);
    let reader = |name, key| with_container(web("v1", 1), "env", key_of(name, key));
    let inside = secret("inside", json!({"a": "1"}));
    let token = secret("token", json!({})).with("type", "kubernetes.io/service-account-token");
    let token = token.annotated("kubernetes.io/service-account.name", "default");
    let early = helm_hook(with_container(quick_job("v1"), "env", key_of("inside", "a")), "pre-install,pre-upgrade");
    let mounting =
        web("v1", 1).with("spec/template/spec/volumes", json!([{"name": "v", "configMap": {"name": "files"}}]));
    let optional = with_container(reader("absent", "a"), "env/0/valueFrom/secretKeyRef/optional", json!(true));
    for (object, expected) in [
        (reader("outside", "a"), ""),
        (reader("inside", "a"), ""),
        (optional, ""),
        (reader("token", "token"), ""),
        (mounting.clone(), ""),
        (reader("absent", "a"), "secret/absent, which does not exist"),
        (reader("outside", "b"), "key b of secret/outside, which does not exist"),
        (reader("inside", "b"), "key b of secret/inside, which does not exist"),
        (early, "secret/inside, which does not exist until a later wave or step"),
        (web("v1", 1).with("spec/template/spec/serviceAccountName", "app"), "serviceaccount/app, which does not exist"),
        (
            with_container(mounting, "volumeMounts", json!([{"name": "v", "mountPath": "/v"}])),
            "configmap/files, which does not exist",
        ),
    ] {
        let risks = bench.json_diff("", &[&inside, &token, &object], CHANGE).lines("risk").join(" | ");
        assert_eq!(risks.split_once("its pods need ").map_or(&*risks, |(_, rest)| rest), expected);
    }

    let (notes, note) = custom(&bench.group());
    let diff = bench.json_diff("", &[&notes, &note.with("spec/secretName", "absent"), &reader("absent", "a")], CHANGE);
    assert_eq!(diff.lines("risk"), NONE);
    assert_has(diff.lines("note")[0], "/one names it, and may create it");
}

#[test]
fn a_key_that_is_removed_under_running_pods_is_a_warning() {
    let bench = Bench::new();
    let variable = json!([{"name": "A", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "a"}}}]);
    let reader = with_container(web("v1", 1), "env", variable);
    bench.apply(&[&config("settings", json!({"a": "1"})), &reader]).exits(0);
    let renamed = config("settings", json!({"b": "1"}));
    assert_eq!(
        bench.json_diff("", &[&renamed, &reader], CHANGE).lines("risk"),
        ["deployment.apps/web: its pods need key a of configmap/settings, which is removed, and so will be missing"]
    );
    assert_eq!(
        bench.json_diff("", &[&renamed], CHANGE).lines("risk"),
        ["configmap/settings: key a is removed, and will be missing when deployment/web restarts"]
    );
}

#[test]
fn a_service_that_would_select_no_pod_is_a_warning() {
    let bench = Bench::new();
    let labelled = |tier: &str| web("v1", 1).with("spec/template/metadata/labels/tier", tier);
    let front = |tier: &str| service("front").with("spec/selector/tier", tier);
    let risks = |objects: &[&Value]| bench.json_diff("", objects, CHANGE).lines("risk").join(" | ");
    assert_eq!(risks(&[&front("a"), &labelled("a").with("spec/replicas", 0)]), "");
    assert_eq!(
        risks(&[&front("b"), &labelled("a")]),
        "service/front would select no pod: none has the labels app=web,tier=b"
    );
    bench.apply(&[&front("a"), &labelled("a")]).exits(0);
    assert_eq!(risks(&[&service("other")]), "");
    let idle = labelled("b").with("metadata/name", "idle").with("spec/replicas", 0);
    assert_has(&risks(&[&front("b"), &labelled("a"), &idle]), "service/front would select no pod");
    assert_eq!(risks(&[&front("b"), &labelled("b")]), "");
    assert_eq!(risks(&[&labelled("b")]), "service/front would select no pod: none has the labels app=web,tier=a");
}
