//! OpenShift's DeploymentConfig has settled as a Deployment has, with ReplicationControllers for its revisions.

use super::pods::{Pods, pods_through};
use super::rollout::Rollout;
use super::{Context, Related, Rule, Verdict, rollout};
use crate::WarningName;
use crate::model::interest::Filter;
use crate::model::labels::Selector;
use crate::model::object::Object;
use crate::model::resource::{PODS, REPLICATION_CONTROLLERS};
use crate::model::views::workload::{Deployment, DeploymentConfig, Workload};

pub const RULE: Rule = Rule {
    related: |_, live, pinned| rollout::related(live, pinned, children(live)),
    dependents: children,
    // An image trigger rewrites the template as a matter of course.
    release: |config| {
        if DeploymentConfig(config).has_trigger("ImageChange") { None } else { Some(&["spec", "template"]) }
    },
    ..rollout::rule(judge, pods)
}
.reading(&[
    "status.observedGeneration",
    "status.latestVersion",
    "spec.replicas",
    "status.replicas",
    "status.updatedReplicas",
    "status.availableReplicas",
    "status.conditions",
]);

fn children(config: &Object) -> Related {
    let controllers = Selector::equals("openshift.io/deployment-config.name", config.name());
    [vec![(REPLICATION_CONTROLLERS, Filter::Labels(controllers))], rollout::children(config, &[PODS])].concat()
}

fn judge(cx: &Context<'_>) -> Verdict {
    if let Some(unobserved) = rollout::unobserved(cx) {
        return unobserved;
    }
    let config = DeploymentConfig(cx.object());
    let version = config.latest_version();
    // The controller observes a new template first, and begins its rollout in a later step.
    let has_new_images = has_new_images(cx);
    let has_new_template = has_new_images || is_our_template_pending(cx);
    if Deployment(cx.object()).is_paused() && (version == 0 || has_new_template) {
        let is_in_manifest = cx.manifest.is_some_and(|manifest| Deployment(manifest).is_paused());
        return Verdict::suspended(is_in_manifest, "the rollout is paused");
    }
    let has_config_trigger = config.has_trigger("ConfigChange");
    let has_image_trigger = config.has_trigger("ImageChange");
    if version == 0 && !has_config_trigger && !has_image_trigger {
        return Verdict::failed("it has no trigger, so its first rollout must be started by hand");
    }
    if version == 0 || has_new_template && has_config_trigger || has_new_images && has_image_trigger {
        return Verdict::progressing("no trigger has started the rollout yet");
    }
    let verdict = judge_latest_rollout(cx);
    if has_new_template {
        return verdict
            .warn(WarningName::Outdated, "it has no ConfigChange trigger, so the new template is not rolled out");
    }
    verdict
}

/// Whether the template has other images than the latest ReplicationController.
fn has_new_images(cx: &Context<'_>) -> bool {
    let latest =
        cx.related(&REPLICATION_CONTROLLERS).and_then(|all| all.get(cx.object().namespace(), &latest_name(cx)));
    latest.is_some_and(|latest| !Workload(&latest.object).images().eq(Workload(cx.object()).images()))
}

/// Whether our write changed the template, and no rollout has begun since.
fn is_our_template_pending(cx: &Context<'_>) -> bool {
    cx.pin.before().is_some_and(|before| {
        before.spec()["template"] != cx.pin.object.spec()["template"]
            && DeploymentConfig(cx.object()).latest_version() <= DeploymentConfig(before).latest_version()
    })
}

fn latest_name(cx: &Context<'_>) -> String {
    format!("{}-{}", cx.object().name(), DeploymentConfig(cx.object()).latest_version())
}

fn pods<'a>(cx: &Context<'a>) -> Option<Pods<'a>> {
    let current = latest_name(cx);
    pods_through(&REPLICATION_CONTROLLERS, cx, |all| all.into_iter().find(|controller| controller.name() == current))
}

fn judge_latest_rollout(cx: &Context<'_>) -> Verdict {
    let config = DeploymentConfig(cx.object());
    let pinned = DeploymentConfig(&cx.pin.object);
    let progress = config.progress();
    if let Some(failure) = progress
        && ["ProgressDeadlineExceeded", "RolloutCancelled"].contains(&failure.reason())
    {
        let is_of_an_earlier_rollout =
            pinned.progress() == progress && pinned.latest_version() < config.latest_version();
        if is_of_an_earlier_rollout {
            return Verdict::progressing("the new rollout has not begun");
        }
        // The controller has gone back to the previous revision, and will not try this one again.
        return Verdict::failed(failure.explanation());
    }
    let verdict = Rollout::of(Workload(cx.object()), pods(cx)).judge(cx);
    let has_deployer_finished =
        progress.is_some_and(|progress| progress.reason() == "NewReplicationControllerAvailable");
    if verdict.settled && !has_deployer_finished {
        return Verdict::progressing(format!("the deployer has not finished {} yet", latest_name(cx)));
    }
    verdict
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::resource::{PODS, REPLICATION_CONTROLLERS};
    use crate::tests::fixtures::{Edit, RuleTest, kind, object, owned, pod, terminating, true_condition, workload};

    fn config(version: u32, reason: &str) -> Json {
        workload(1)
            .set("/spec/selector", json!({"app": "web"}))
            .set("/spec/triggers", json!([{"type": "ConfigChange"}]))
            .set("/status/latestVersion", version)
            .set("/status/conditions", json!([true_condition("Progressing", reason)]))
    }

    fn done() -> Json {
        config(2, "NewReplicationControllerAvailable")
    }

    fn of(version: u32, name: &str) -> Json {
        owned(pod(name), "ReplicationController", &format!("web-{version}"))
    }

    fn scene(config: Json, pods: Vec<Json>) -> RuleTest {
        let controllers = ["web-1", "web-2"]
            .map(|name| owned(object(name, json!({"spec": workload(1)["spec"]})), "DeploymentConfig", "web"));
        RuleTest::of(kind("apps.openshift.io", "DeploymentConfig"), config)
            .with(REPLICATION_CONTROLLERS, controllers)
            .with(PODS, pods)
    }

    #[test]
    fn table() {
        let untriggered = "progressing: no trigger has started the rollout yet";
        for (config, pods, expected) in [
            (done(), vec![of(2, "b")], "ready: 1 of 1 pod ready"),
            (done(), vec![of(1, "a")], "progressing: 0 of 1 new pod ready; 1 old pod not yet stopped"),
            (done(), vec![terminating(of(1, "a")), of(2, "b")], "ready: 1 of 1 pod ready [undrained]"),
            (
                config(2, "ReplicationControllerUpdated"),
                vec![of(2, "b")],
                "progressing: the deployer has not finished web-2 yet",
            ),
            (done().set("/spec/template/spec/containers/0/image", "web:2"), vec![of(2, "b")], untriggered),
            (config(2, "RolloutCancelled"), vec![of(1, "a")], "failed: RolloutCancelled"),
            (config(0, "").set("/spec/triggers/0/type", "ImageChange"), vec![], untriggered),
            (
                config(0, "").set("/spec/triggers", json!([])),
                vec![],
                "failed: it has no trigger, so its first rollout must be started by hand",
            ),
        ] {
            scene(config, pods).gives(expected);
        }
    }

    #[test]
    fn a_new_template_needs_a_new_rollout() {
        let before = |config: Json| config.set("/spec/template/spec/containers/0/image", "web:0");
        let updated = |live: Json| scene(live, vec![of(2, "b")]).before(before(done()));
        updated(done()).gives("progressing: no trigger has started the rollout yet");
        updated(done().set("/spec/triggers", json!([]))).gives("ready: 1 of 1 pod ready [outdated]");
        updated(done().set("/spec/paused", true))
            .gives("suspended: the rollout is paused; waiting for it to be resumed");
        scene(done(), vec![of(2, "b")]).before(before(config(1, ""))).gives("ready: 1 of 1 pod ready");
        scene(config(2, "RolloutCancelled"), vec![])
            .pinned(config(1, "RolloutCancelled"))
            .gives("progressing: the new rollout has not begun");
    }
}
