use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;

use crate::Criteria;
use crate::json::{Json, json, text};
use crate::model::object::{Detail, Object};
use crate::model::resource::{CONFIG_MAPS, DEPLOYMENTS, Resource, group_of};
use crate::model::store::Seen;
use crate::model::time::Moment;
use crate::rules::{DependencyStatus, Verdict};
use crate::snapshot::{Kind, judge_saved_objects};
use crate::spec::target::TargetSpec;
use crate::tests::fixtures::{Edit, NAMESPACE, RuleTest, START, dependency_status, object, true_condition, workload};

fn custom(api_version: &str, kind: &str, name: &str, fields: Json) -> Json {
    object(name, fields).set("/apiVersion", api_version).set("/kind", kind).set("/metadata/generation", 1)
}

fn resource_of(object: &Json) -> Resource {
    let api_version = text(&object["apiVersion"]);
    Resource::guess(group_of(api_version), api_version.rsplit('/').next().unwrap(), text(&object["kind"]), true)
}

/// What a single check says of the first of the targets, in a cluster that also holds the others.
fn check(targets: &[&Json], others: &[&Json]) -> String {
    let kind = |object: &&Json| {
        let resource = resource_of(object);
        let objects = vec![(*object).clone()];
        Kind { group: resource.group.into(), name: resource.kind.into(), objects, is_complete: true }
    };
    let kinds: Vec<_> = targets.iter().chain(others).map(kind).collect();
    let spec = |object: &&Json| TargetSpec::named(resource_of(object), NAMESPACE, text(&object["metadata"]["name"]));
    let later = START + SignedDuration::from_hours(1);
    let report = judge_saved_objects(targets.iter().map(spec).collect(), &kinds, &Criteria::default(), later);
    let first = report.objects.iter().find(|line| targets[0]["kind"] == *line.object.kind).unwrap();
    let warnings: String = first.warnings.iter().map(|warning| format!(" [{}]", warning.name)).collect();
    format!("{}: {}{warnings}", first.state, first.message)
}

const READY: &str = "ready: condition Ready is True";

fn ready(object: Json) -> Json {
    object.set("/status/observedGeneration", 1).set("/status/conditions", json!([true_condition("Ready", "")]))
}

fn source(kind: &str, revision: &str) -> Json {
    ready(custom("source.toolkit.fluxcd.io/v1", kind, "app", json!({"status": {"artifact": {"revision": revision}}})))
}

fn release(spec: Json, status: Json) -> Json {
    ready(custom("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", json!({"spec": spec, "status": status})))
}

#[test]
fn a_kustomization_waits_for_the_revision_of_a_source_among_the_targets() {
    let fields = json!({
        "spec": {"sourceRef": {"kind": "GitRepository", "name": "app"}},
        "status": {"lastAppliedRevision": "v1@sha1:aa"},
    });
    let app = ready(custom("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "app", fields));
    let same = source("GitRepository", "v1@sha1:aa");
    let moved = source("GitRepository", "v2@sha1:bb");
    assert_eq!(check(&[&app, &same], &[]), READY);
    assert_eq!(check(&[&app], &[&moved]), READY);
    assert_eq!(
        check(&[&app, &moved], &[]),
        "progressing: it is on v1@sha1:aa, and gitrepository.source.toolkit.fluxcd.io/app has v2@sha1:bb"
    );
    let fetching = same.set("/metadata/generation", 2);
    assert!(check(&[&app, &fetching], &[]).starts_with("progressing: waiting for gitrepository"));
    let elsewhere = app.set("/spec/sourceRef/namespace", "other");
    assert_eq!(check(&[&elsewhere, &moved], &[]), READY);
}

#[test]
fn a_release_is_followed_through_its_chart_to_its_source() {
    let from_git = json!({"sourceRef": {"kind": "GitRepository", "name": "app"}});
    let status = json!({"helmChart": "shop/app", "history": [{"chartVersion": "1.0.0+aaaa"}]});
    let app = release(json!({"chart": {"spec": from_git}}), status);
    let chart = |version: &str| {
        let chart = source("HelmChart", version).set("/spec", from_git.clone());
        chart.set("/status/observedSourceArtifactRevision", "v1@sha1:aaaa00")
    };
    let same = source("GitRepository", "v1@sha1:aaaa00");
    let moved = source("GitRepository", "v2@sha1:bbbb00");
    assert_eq!(check(&[&app, &same], &[&chart("v1.0.0_aaaa")]), READY);
    assert!(check(&[&app], &[&chart("1.1.0")]).starts_with("progressing: it is on 1.0.0+aaaa, and helmchart"));
    assert!(check(&[&app, &moved], &[&chart("1.0.0+aaaa")]).ends_with("has v2@sha1:bbbb00"));
    // Without the chart, only a version that names its commit can tell.
    assert_eq!(check(&[&app, &moved], &[]), READY);
    let by_commit = app.set("/spec/chart/spec/reconcileStrategy", "Revision");
    assert_eq!(check(&[&by_commit, &same], &[]), READY);
    assert!(check(&[&by_commit, &moved], &[]).starts_with("progressing: it is on 1.0.0+aaaa"));
}

#[test]
fn a_release_neither_passes_nor_fails_on_the_artifact_before() {
    let spec = json!({"chartRef": {"kind": "OCIRepository", "name": "app"}});
    let app = release(spec, json!({"lastAttemptedRevisionDigest": "sha256:aa"}));
    let stalled = app.clone().set("/status/conditions", json!([true_condition("Stalled", "RetriesExceeded")]));
    let same = source("OCIRepository", "1.0.0@sha256:aa");
    let moved = source("OCIRepository", "1.0.0@sha256:bb");
    assert_eq!(check(&[&app, &same], &[]), READY);
    assert!(check(&[&stalled, &same], &[]).starts_with("failed"));
    for app in [app, stalled] {
        assert!(check(&[&app, &moved], &[]).starts_with("progressing: it is on sha256:aa"));
    }
}

fn deployment(name: &str, image: &str) -> Json {
    let deployment = workload(0).set("/apiVersion", "apps/v1").set("/kind", "Deployment");
    deployment
        .set("/metadata/name", name)
        .set("/metadata/uid", name)
        .set("/spec/template/spec/containers/0/image", image)
}

#[test]
fn a_rollout_waits_until_its_status_is_about_the_deployment_that_it_refers_to() {
    let rollout = |observed: &str| {
        let status = json!({"phase": "Healthy", "workloadObservedGeneration": observed});
        let spec = json!({"workloadRef": {"kind": "Deployment", "name": "web"}});
        custom("argoproj.io/v1alpha1", "Rollout", "web", json!({"spec": spec, "status": status}))
    };
    let web = deployment("web", "web:2");
    assert!(check(&[&rollout("2")], &[&web]).starts_with("ready"));
    assert!(check(&[&rollout("1")], &[]).ends_with("[skipped-check]"));
    assert_eq!(
        check(&[&rollout("1")], &[&web]),
        "progressing: its status is for generation 1 of deployment.apps/web, which is at 2"
    );
}

#[test]
fn a_subscription_stands_or_falls_with_the_version_that_it_has_installed() {
    let olm = |kind, name, status| custom("operators.coreos.com/v1alpha1", kind, name, json!({"status": status}));
    let status = json!({"state": "AtLatestKnown", "installedCSV": "db.v2", "currentCSV": "db.v2"});
    let subscription = olm("Subscription", "db", status);
    for (name, status, expected) in [
        ("db.v2", json!({"phase": "Succeeded"}), "ready"),
        ("db.v2", json!({"phase": "Installing"}), "progressing: waiting for clusterserviceversion"),
        ("db.v2", json!({"phase": "Failed", "reason": "InstallComponentFailedNoRetry"}), "failed"),
        ("db.v1", json!({"phase": "Succeeded"}), "progressing: waiting for clusterserviceversion"),
    ] {
        let found = check(&[&subscription], &[&olm("ClusterServiceVersion", name, status)]);
        assert!(found.starts_with(expected), "{found}");
    }
    assert!(check(&[&subscription], &[]).ends_with("[skipped-check]"));
}

#[test]
fn a_node_pool_waits_for_its_kafka_and_its_pods() {
    let fields = json!({"spec": {"replicas": 2}, "status": {"replicas": 2, "labelSelector": "pool=a"}});
    let pool = custom("kafka.strimzi.io/v1", "KafkaNodePool", "a", fields)
        .set("/metadata/labels", json!({"strimzi.io/cluster": "bus"}));
    let kafka = |pool: &str| {
        ready(custom("kafka.strimzi.io/v1", "Kafka", "bus", json!({"status": {"kafkaNodePools": [{"name": pool}]}})))
    };
    let pod_set = |pods: u64, current: u64| {
        let spec = json!({"pods": vec![json!({}); pods as usize]});
        let status = json!({"pods": pods, "readyPods": pods, "currentPods": current});
        custom("core.strimzi.io/v1", "StrimziPodSet", "bus-a", json!({"spec": spec, "status": status}))
    };
    for (kafka, pod_set, expected) in [
        (kafka("a"), pod_set(2, 2), "ready"),
        (kafka("a").set("/metadata/generation", 2), pod_set(2, 2), "progressing: waiting for kafka."),
        (kafka("b"), pod_set(2, 2), "progressing: kafka.kafka.strimzi.io/bus does not list it"),
        (kafka("a"), pod_set(2, 1), "progressing: waiting for strimzipodset."),
        (kafka("a"), pod_set(1, 1), "progressing: strimzipodset.core.strimzi.io/bus-a has 1 of its 2 pods"),
    ] {
        let found = check(&[&pool], &[&kafka, &pod_set]);
        assert!(found.starts_with(expected), "{found}");
    }
}

fn canary(phase: &str) -> Json {
    let spec = json!({"targetRef": {"kind": "Deployment", "name": "web"}, "analysis": {"interval": "30s"}});
    let status = json!({"phase": phase, "trackedConfigs": {"configmap/web": "0a"}});
    custom("flagger.app/v1beta1", "Canary", "web", json!({"spec": spec, "status": status}))
}

#[test]
fn a_canary_waits_until_its_primary_runs_the_template_of_its_target() {
    let with_config = |deployment: Json, name: &str| {
        deployment.set("/spec/template/spec/volumes", json!([{"configMap": {"name": name}}]))
    };
    let target = with_config(deployment("web", "web:2"), "web")
        .set("/spec/template/spec/nodeSelector", json!({"flagger.app/scale-to-zero": "true"}));
    let primary = with_config(deployment("web-primary", "web:2"), "web-primary")
        .set("/spec/template/metadata", json!({"labels": {"app": "web-primary"}, "annotations": {"flagger-id": "1"}}));
    let check_with = |target: &Json, primary: &Json| check(&[&canary("Succeeded")], &[target, primary]);
    assert_eq!(check_with(&target, &primary), "ready: status.phase is Succeeded");
    for changed in [
        target.clone().set("/spec/template/spec/containers/0/image", "web:3"),
        target.clone().set("/spec/template/spec/volumes", Json::Null),
        target.clone().set("/spec/template/metadata/annotations/checksum", "b"),
    ] {
        assert!(check_with(&changed, &primary).ends_with("has not been promoted to deployment.apps/web-primary"));
    }
    let rolling = primary.set("/metadata/generation", 3);
    assert!(check_with(&target, &rolling).starts_with("progressing: waiting for deployment.apps/web-primary"));
}

/// An object called `web` that our write changed at second 5.
fn written(resource: Resource, before: Json, after: Json) -> DependencyStatus {
    let read = |json| Arc::new(Object::new(json, &resource, Detail::Full));
    let replaced = Some(Seen { object: read(before), at: Moment(Duration::from_secs(5)) });
    DependencyStatus { live: Some(read(after)), replaced, ..dependency_status(resource.clone(), Verdict::ready("up")) }
}

fn new_image() -> DependencyStatus {
    written(DEPLOYMENTS, deployment("web", "web:1"), deployment("web", "web:2"))
}

fn scene(phase: &str) -> RuleTest {
    RuleTest::of(resource_of(&canary(phase)), canary(phase))
}

#[test]
fn after_our_change_the_success_before_counts_only_once_flagger_has_had_its_interval() {
    let new_config = || written(CONFIG_MAPS, object("web", json!({})), object("web", json!({})));
    for change in [new_image, new_config] {
        let waiting = "progressing: Flagger has not seen the change to its target yet";
        scene("Succeeded").depending_on(change()).after(44).gives(waiting);
        assert!(scene("Succeeded").depending_on(change()).after(45).verdict().settled);
        assert!(scene("Succeeded").depending_on(change()).seen_earlier_as(canary("Progressing")).verdict().settled);
    }
    let scaled = written(DEPLOYMENTS, workload(1), workload(2));
    assert!(scene("Succeeded").depending_on(scaled).verdict().settled);
}

#[test]
fn a_failed_analysis_is_final_unless_it_may_be_about_the_revision_before() {
    scene("Failed").pinned(canary("Progressing")).gives("failed: status.phase is Failed");
    let fixed = || scene("Failed").depending_on(new_image());
    fixed().after(44).gives("progressing: status.phase is Failed, which may be about the previous revision");
    fixed().after(45).gives("failed: status.phase is Failed, and Flagger has started no other analysis");
}
