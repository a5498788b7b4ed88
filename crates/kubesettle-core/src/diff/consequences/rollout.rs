//! What one change does to the pods of its object, by the rules of Kubernetes' own controllers.

use crate::DiffAction;
use crate::diff::change::ObjectChange;
use crate::json::{Json, items, text};
use crate::model::annotations::DEPLOYMENT_REVISION;
use crate::model::resource::{DAEMON_SETS, DEPLOYMENTS, JOBS, PODS, Resource, STATEFUL_SETS};
use crate::task::readers::workload_name;
use crate::write::pod_spec_path;

pub struct Rollout<'a> {
    pub change: &'a ObjectChange,
    pub namespace: &'a str,
    /// The pod template afterwards, or the pod itself. Null if the object goes.
    pub template: &'a Json,
    /// The same as it is now.
    pub old_template: &'a Json,
    /// How many pods it has now.
    pub present: usize,
    /// How many pods it asks for now.
    pub wanted_before: usize,
    /// How many pods it asks for afterwards. A new DaemonSet counts as one.
    pub wanted: usize,
    /// How many of its pods give way to new ones.
    pub replaced: usize,
    /// How many pods keep a template that is out of date, and why.
    pub left_behind: Option<(usize, &'static str)>,
    pub ends_all_pods: bool,
}

fn count(json: &Json) -> Option<usize> {
    json.as_u64()?.try_into().ok()
}

/// `None` for a kind that has no pods, or none that we know of.
fn template_of<'a>(resource: &Resource, object: &'a Json) -> Option<&'a Json> {
    let (_spec, path) = pod_spec_path(resource)?.split_last()?;
    if resource.is("", "PodTemplate") || resource.is("apps", "ControllerRevision") {
        return None;
    }
    Some(path.iter().fold(object, |json, name| &json[name]))
}

fn wanted_pods(resource: &Resource, object: &Json) -> usize {
    let spec = &object["spec"];
    // A Deployment that has been paused from the start has no ReplicaSet to scale.
    let has_never_rolled = *resource == DEPLOYMENTS
        && spec["paused"] == true
        && object["metadata"]["annotations"][DEPLOYMENT_REVISION].is_null();
    if object.is_null() || resource.is("batch", "CronJob") || spec["suspend"] == true || has_never_rolled {
        0
    } else if *resource == JOBS {
        count(&spec["parallelism"]).unwrap_or(1).min(count(&spec["completions"]).unwrap_or(usize::MAX))
    } else if *resource == DAEMON_SETS {
        count(&object["status"]["desiredNumberScheduled"]).unwrap_or(1)
    } else {
        count(&spec["replicas"]).unwrap_or(1)
    }
}

fn present_pods(resource: &Resource, object: &Json) -> usize {
    let status = &object["status"];
    if *resource == PODS {
        return usize::from(matches!(text(&status["phase"]), "Pending" | "Running"));
    }
    let field = match &*resource.kind {
        "DaemonSet" => "currentNumberScheduled",
        "Job" => "active",
        _ => "replicas",
    };
    count(&status[field]).unwrap_or_default()
}

impl<'a> Rollout<'a> {
    pub fn of(change: &'a ObjectChange) -> Option<Self> {
        let ObjectChange { target, action, before, after, .. } = change;
        let resource = &target.resource;
        let present = present_pods(resource, before);
        let mut rollout = Self {
            change,
            namespace: target.namespace.as_deref()?,
            template: template_of(resource, after)?,
            old_template: template_of(resource, before)?,
            present,
            wanted_before: wanted_pods(resource, before),
            wanted: wanted_pods(resource, after),
            replaced: 0,
            left_behind: None,
            ends_all_pods: false,
        };
        if *resource == DAEMON_SETS && !before.is_null() && !after.is_null() {
            rollout.wanted = rollout.wanted_before.max(usize::from(rollout.selects_other_nodes()));
        }
        match action {
            DiffAction::Prune | DiffAction::Delete | DiffAction::Hook => rollout.ends_all_pods = true,
            DiffAction::Recreate => {
                rollout.replaced = present.min(rollout.wanted);
                rollout.ends_all_pods = true;
            }
            DiffAction::Update | DiffAction::Adopt => rollout.follow_the_update_strategy(),
            _ => {}
        }
        Some(rollout)
    }

    fn follow_the_update_strategy(&mut self) {
        let ObjectChange { target, before, after, .. } = self.change;
        let (resource, spec) = (&target.resource, &after["spec"]);
        let staying = self.present.min(self.wanted);
        let updated =
            count(&before["status"]["updatedReplicas"]).or(count(&before["status"]["updatedNumberScheduled"]));
        let has_new_template = self.template != self.old_template;
        // A pause, a partition or `OnDelete` may have kept an earlier template from the pods.
        let lifts_a_hold = ["paused", "updateStrategy"].iter().any(|field| before["spec"][field] != spec[field]);
        let outdated = match (has_new_template, lifts_a_hold) {
            (true, _) => staying,
            (false, true) => staying.saturating_sub(updated.unwrap_or_default()),
            (false, false) => 0,
        };
        let partition = count(&spec["updateStrategy"]["rollingUpdate"]["partition"]).unwrap_or_default();
        let rolls = [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS].contains(resource) || resource.kind == "DeploymentConfig";
        let (held_back, reason) = if self.change.target.runs_once() || *resource == PODS {
            return;
        } else if !rolls {
            (outdated, "its controller replaces no pod")
        } else if spec["paused"] == true {
            (outdated, "it is paused")
        } else if spec["updateStrategy"]["type"] == "OnDelete" {
            (outdated, "its update strategy is OnDelete")
        } else {
            (outdated.min(partition), "its partition holds them back")
        };
        self.replaced = outdated - held_back;
        if held_back > 0 {
            self.left_behind = Some((held_back, reason));
        }
        let is_scaled_to_zero = self.wanted == 0 && self.wanted_before > 0;
        self.ends_all_pods = is_scaled_to_zero || rolls && has_new_template && held_back == 0;
    }

    /// Whether it is a DaemonSet whose number of pods may change.
    pub fn selects_other_nodes(&self) -> bool {
        let differs = |field: &&str| self.template["spec"][field] != self.old_template["spec"][field];
        self.change.target.resource == DAEMON_SETS
            && ["nodeSelector", "affinity", "tolerations", "nodeName"].iter().any(differs)
    }

    /// The spec of its pods. A StatefulSet's `volumeClaimTemplates` take the place of its volumes of the same name.
    pub fn spec_without_claimed_volumes(&self) -> Json {
        let mut spec = self.template["spec"].clone();
        let claims = items(&self.change.after["spec"]["volumeClaimTemplates"]);
        let is_claimed = |volume: &Json| claims.iter().any(|claim| claim["metadata"]["name"] == volume["name"]);
        if items(&spec["volumes"]).iter().any(is_claimed) {
            spec["volumes"] = items(&spec["volumes"]).iter().filter(|volume| !is_claimed(volume)).cloned().collect();
        }
        spec
    }

    /// Whether it must create a pod before any of its old ones goes.
    pub fn needs_room_first(&self) -> bool {
        if self.replaced == 0 {
            return true;
        }
        let strategy = &self.change.after["spec"]["strategy"];
        let (limit, surge) = (&strategy["rollingUpdate"]["maxUnavailable"], &strategy["rollingUpdate"]["maxSurge"]);
        // The controller rounds a percentage down, and takes one pod if the surge is 0 too.
        let percent = text(limit).strip_suffix('%').and_then(|percent| percent.parse::<usize>().ok());
        let unavailable = count(limit).unwrap_or(percent.unwrap_or(25).saturating_mul(self.wanted) / 100);
        self.change.target.resource == DEPLOYMENTS
            && self.change.action != DiffAction::Recreate
            && strategy["type"] != "Recreate"
            && self.wanted >= self.present
            && unavailable == 0
            && surge.as_u64() != Some(0)
            && *surge != "0%"
    }

    /// Its namespace, and its name as its pods' owner.
    pub fn id(&self) -> (&'a str, String) {
        (self.namespace, workload_name(&self.change.target.resource.kind, &self.change.target.name))
    }

    /// Whether it is created or run, so that all of its pods are new.
    pub fn starts_afresh(&self) -> bool {
        matches!(self.change.action, DiffAction::Create | DiffAction::Recreate | DiffAction::Hook)
    }

    /// Whether the change leads to new pods, at once or at a CronJob's next run.
    pub fn creates_pods(&self) -> bool {
        let is_updated = matches!(self.change.action, DiffAction::Update | DiffAction::Adopt);
        if self.change.target.resource.is("batch", "CronJob") {
            return self.starts_afresh() || is_updated && self.template != self.old_template;
        }
        // A workload whose pods were refused so far has none to replace.
        let lacks_pods = self.wanted > self.present && !self.change.target.runs_once();
        self.wanted > 0 && self.starts_afresh()
            || is_updated && (self.replaced > 0 || self.wanted > self.wanted_before || lacks_pods)
    }

    /// Whether an earlier rollout is unfinished, so that some pods may have the new template already.
    pub fn is_between_templates(&self) -> bool {
        let status = &self.change.before["status"];
        count(&status["updatedReplicas"]).or(count(&status["updatedNumberScheduled"])).unwrap_or_default()
            < self.present
    }
}
