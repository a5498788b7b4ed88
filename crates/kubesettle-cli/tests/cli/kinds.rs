//! The kinds beside workloads and Services. Where the control plane has no controller for one, the test acts as one.

use serde_json::{Value, json};
use testkit::Stage::{Run, Start};
use testkit::exit_code_annotation;

use crate::support::manifests::{Edit, condition, definition, deployment, job, object, pod, service, template};
use crate::support::{Bench, FAR_AHEAD, until};

fn spec(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    object(api_version, kind, name, json!({"spec": spec}))
}

#[test]
fn what_the_control_plane_fills_in_is_there_when_the_apply_ends() {
    let bench = Bench::new();
    let quota = |pods: &str| spec("v1", "ResourceQuota", "limits", json!({"hard": {"pods": pods, "cpu": "1500m"}}));
    let budget = spec("policy/v1", "PodDisruptionBudget", "web", json!({"maxUnavailable": 0, "selector": {}}));
    let token = object("v1", "Secret", "token", json!({"type": "kubernetes.io/service-account-token"}))
        .annotated("kubernetes.io/service-account.name", "default");
    let schedule =
        json!({"schedule": "0 0 1 1 *", "suspend": true, "jobTemplate": {"spec": job(template("v1"))["spec"]}});
    bench.apply(&[&quota("1"), &budget, &token, &spec("batch/v1", "CronJob", "report", schedule)]).exits(0).results(&[
        "resourcequota/limits created, ready",
        "poddisruptionbudget.policy/web created, ready",
        "secret/token created, ready",
        "cronjob.batch/report created, suspended [suspended]",
    ]);
    assert_eq!(bench.live(&budget)["status"]["observedGeneration"], 1);
    assert!(bench.live(&token)["data"]["token"].is_string());
    bench.run("status secret/token").exits(0).results(&["secret/token ready: the token is filled in"]);
    bench.apply(&[&quota("2")]).exits(0);
    assert_eq!(bench.live(&quota("2"))["status"]["hard"]["pods"], "2");
}

#[test]
fn a_pvc_may_wait_for_its_first_pod_but_must_then_be_bound_and_resized() {
    let bench = Bench::new();
    let class = json!({"provisioner": "example.com/disk", "volumeBindingMode": "WaitForFirstConsumer", "allowVolumeExpansion": true});
    let class = object("storage.k8s.io/v1", "StorageClass", &bench.namespace, class);
    let common = json!({"storageClassName": bench.namespace, "accessModes": ["ReadWriteOnce"]});
    let pvc = |size: &str| {
        spec("v1", "PersistentVolumeClaim", "data", common.clone().with("resources/requests/storage", size))
    };
    bench.apply_with("-v", &[&pvc("1Gi"), &class]).says("bound when its first pod is scheduled").exits(0);

    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    let mut run = bench.apply(&[&pvc("1Gi"), &pod("user", template("v1").with("spec/volumes", volumes))]);
    run.says("pod user needs a volume");
    let reserved = common.clone().with("claimRef", json!({"namespace": bench.namespace, "name": "data"}));
    let volume = reserved.with("capacity/storage", "1Gi").with("hostPath/path", "/data");
    bench.apply(&[&spec("v1", "PersistentVolume", &bench.namespace, volume)]).exits(0);
    run.exits(0);
    assert_eq!(bench.live(&pvc("1Gi"))["status"]["phase"], "Bound");

    let mut run = bench.apply(&[&pvc("2Gi")]);
    run.says("it has 1Gi, and is not resized to 2Gi yet");
    bench.report(&pvc("2Gi"), json!({"capacity": {"storage": "2Gi"}}));
    run.exits(0);
}

#[test]
fn a_load_balancer_and_an_ingress_that_a_class_serves_need_an_address() {
    let bench = Bench::new();
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let ingress = spec(
        "networking.k8s.io/v1",
        "Ingress",
        "web",
        json!({"ingressClassName": bench.namespace, "defaultBackend": backend}),
    );
    bench.apply(&[&ingress]).exits(0).results(&["ingress.networking.k8s.io/web created, ready [unserved]"]);

    let class =
        spec("networking.k8s.io/v1", "IngressClass", &bench.namespace, json!({"controller": "example.com/proxy"}));
    for (waiting, lack) in [
        (ingress, "no address yet from the controller of class"),
        (service("web").with("spec/type", "LoadBalancer"), "has no address yet"),
    ] {
        let mut run = bench.apply(&[&waiting, &class]);
        let advice = if waiting["kind"] == "Ingress" { "kubesettle/skip-wait" } else { "" };
        assert!(run.line_with(lack).contains(advice));
        bench.warn_about(&waiting, "SyncFailed", "out of addresses", FAR_AHEAD);
        run.says("out of addresses");
        bench.report(&waiting, json!({"loadBalancer": {"ingress": [{"hostname": "lb.test"}]}}));
        run.exits(0);
    }
}

#[test]
fn a_gateway_and_its_route_wait_for_their_controller() {
    const GROUP: &str = "gateway.networking.k8s.io";
    let bench = Bench::new();
    let approved = |kind| definition(GROUP, kind).annotated("api-approved.kubernetes.io", "unapproved, a test");
    let gateway = spec(&format!("{GROUP}/v1"), "Gateway", "edge", json!({"gatewayClassName": "a"}));
    let route = spec(&format!("{GROUP}/v1"), "HTTPRoute", "web", json!({"parentRefs": [{"name": "edge"}]}));
    let answer = |generation| {
        let conditions = ["Accepted", "ResolvedRefs"].map(|name| condition(name, "True", generation));
        json!({"parents": [{"parentRef": {"name": "edge"}, "conditions": conditions}]})
    };
    let mut run = bench.apply(&[&route, &approved("HTTPRoute"), &approved("Gateway")]);
    assert!(run.line_with("Gateway edge: no controller has answered yet").contains("kubesettle/skip-wait"));
    bench.report(&route, answer(1));
    run.exits(0);

    let mut run = bench.apply(&[&route.clone().with("spec/hostnames", json!(["a.test"]))]);
    run.says("but only for generation 1, and the object is at 2");
    bench.report(&route, answer(2));
    run.exits(0);

    let mut run = bench.apply(&[&gateway]);
    run.says("no controller has reported its Programmed condition");
    bench.report(&gateway, json!({"conditions": [condition("Programmed", "True", 1)]}));
    run.exits(0);
}

#[test]
fn an_autoscaler_waits_for_its_workload_to_settle_within_the_bounds() {
    let bench = Bench::new();
    bench.create(&deployment(template("v1").held_at(Start)));
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let bounds = json!({"minReplicas": 3, "maxReplicas": 5, "scaleTargetRef": target});
    let mut run = bench.apply(&[&spec("autoscaling/v2", "HorizontalPodAutoscaler", "web", bounds)]);
    run.says("waiting for deployment.apps/web: 0 of 3 pods ready");
    until("three pods exist", || bench.pods().len() == 3);
    bench.release(Start);
    run.exits(0).results(&["horizontalpodautoscaler.autoscaling/web created, ready [no-metrics]"]);
    assert_eq!(bench.pods(), ["v1"; 3]);
}

#[test]
fn a_definition_is_ready_once_clients_can_find_its_kind() {
    let bench = Bench::new();
    let notes = definition(&bench.group(), "Note");
    bench.apply(&[&notes]).exits(0);
    assert_eq!(bench.kubectl(&format!("get notes.{} -o name", bench.group())), "");

    let rival = definition(&bench.group(), "Memo").with("spec/names/kind", "Note");
    bench.apply(&[&rival]).exits(1).error_has("its names are not accepted");
}

#[test]
fn a_webhook_waits_for_its_bundle_and_for_an_endpoint() {
    let bench = Bench::new();
    let webhooks = json!({"webhooks": [{
        "name": "check.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": {"namespace": bench.namespace, "name": "web"}},
    }]});
    let webhook =
        object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", &bench.namespace, webhooks)
            .annotated("cert-manager.io/inject-ca-from", "a/b");
    let mut run = bench.apply(&[&webhook, &service("web")]);
    run.says("has not been injected yet");
    bench.patch(&webhook, json!({"webhooks": webhook["webhooks"].clone().with("0/clientConfig/caBundle", "eA==")}));
    run.says("service/web has no ready endpoint");
    bench.create(&pod("server", template("v1")));
    run.exits(0);
    bench.delete(&webhook);
}

#[test]
fn an_api_service_must_be_available() {
    let bench = Bench::new();
    bench.run("wait apiservice/v1.apps").exits(0);
    // In a file only: a dead API service would hold up every namespace that is being deleted.
    let mut dead: Value = serde_json::from_str(&bench.kubectl("get apiservice/v1.apps -o json")).unwrap();
    dead = dead.with("status/conditions/0/status", "False");
    bench.manifest(&[&dead]);
    assert!(bench.run("status --local -f app.yaml").exits(3).stdout.contains("condition Available is False"));
}

#[test]
fn a_deployment_config_is_judged_by_the_pods_of_its_latest_version() {
    let bench = Bench::new();
    let fields = json!({"replicas": 1, "selector": {"app": "web"}, "template": template("v1"), "triggers": [{"type": "ConfigChange"}]});
    let config = spec("apps.openshift.io/v1", "DeploymentConfig", "web", fields.clone());
    let mut run = bench.apply(&[&config, &definition("apps.openshift.io", "DeploymentConfig")]);
    run.says("the controller has not seen generation 1 yet");
    let done = condition("Progressing", "True", 1).with("reason", "NewReplicationControllerAvailable");
    let counts = json!({"observedGeneration": 1, "latestVersion": 1, "replicas": 1, "updatedReplicas": 1, "availableReplicas": 1});
    bench.report(&config, counts.with("conditions", json!([done])));
    run.says("0 of 1 pod ready");

    let uid = bench.live(&config)["metadata"]["uid"].clone();
    let owner = json!({"apiVersion": config["apiVersion"], "kind": config["kind"], "name": "web", "uid": uid, "controller": true});
    let controller = spec("v1", "ReplicationController", "web-1", json!({"template": fields["template"]}))
        .with("metadata/labels", json!({"openshift.io/deployment-config.name": "web"}));
    bench.create(&controller.with("metadata/ownerReferences", json!([owner])));
    run.exits(0);
    bench
        .run("rollout status deploymentconfig/web")
        .exits(0)
        .results(&[r#"deployment config "web" successfully rolled out"#]);
}

#[test]
fn a_job_is_followed_through_a_suspension_a_retry_and_its_indexes() {
    let bench = Bench::new();
    let indexed = job(template("v1"))
        .with("spec/completionMode", "Indexed")
        .with("spec/completions", 2)
        .with("spec/backoffLimit", 1)
        .with("spec/suspend", true);
    bench.apply(&[&indexed]).exits(0).results(&["job.batch/migrate created, suspended [suspended]"]);

    let mut run = bench.run("wait job/migrate");
    run.says("waiting for it to be resumed");
    bench.patch(&indexed, json!({"spec": {"suspend": false}}));
    for (progress, code) in [
        ("0 of 2 pods succeeded, 1 active", 1),
        ("0 of 2 pods succeeded, 1 active, 1 failed", 0),
        ("1 of 2 pods succeeded, 1 active", 0),
    ] {
        run.says(progress);
        let running = || bench.list("v1", "Pod").into_iter().find(|pod| pod["status"]["phase"] == "Running");
        let running = testkit::eventually("a pod runs", running).unwrap();
        bench.patch(&running, json!({}).scripted(exit_code_annotation(code)).scripted(Run.release()));
    }
    run.says("complete, 2 pods succeeded").exits(0);
}

#[test]
fn the_lifting_of_a_scheduling_gate_is_no_other_release() {
    let bench = Bench::new();
    let gated = pod("gated", template("v1").with("spec/schedulingGates", json!([{"name": "queue"}])));
    let mut run = bench.apply(&[&gated]);
    run.says("SchedulingGated");
    bench.patch(&gated, json!({"spec": {"schedulingGates": null}}));
    run.exits(0);
}
