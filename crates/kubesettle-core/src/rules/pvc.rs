//! A PersistentVolumeClaim has settled when it is bound and as large as it asks, or rightly waits for its first pod.

use super::freshness::after_grace;
use super::{Context, Related, Rule, Verdict};
use crate::WarningName;
use crate::model::interest::Filter;
use crate::model::object::Object;
use crate::model::resource::{PODS, Resource, STORAGE_CLASSES};
use crate::model::views::storage::{Pvc, waits_for_first_consumer};
use crate::status::with_reason;

pub const RULE: Rule =
    Rule { related, ..Rule::new(judge) }.reading(&["status.phase", "status.capacity.storage", "status.conditions"]);

/// The server cannot select pods by their volumes, so they are read only while they can decide something.
fn related(_: &Resource, pvc: &Object, _pinned: &Object) -> Related {
    let pvc = Pvc(pvc);
    match (pvc.phase(), pvc.class_name()) {
        ("Pending", Some(class)) if pvc.volume_name().is_empty() => {
            vec![(STORAGE_CLASSES, Filter::Name(class.to_owned())), (PODS, Filter::all())]
        }
        ("Bound", _) if pvc.awaits_mount() => vec![(PODS, Filter::all())],
        _ => Vec::new(),
    }
}

fn judge(cx: &Context<'_>) -> Verdict {
    let pvc = Pvc(cx.object());
    let mut users = cx.related(&PODS).into_iter().flat_map(|pods| pods.users_of(cx.object()));
    let user = users.find(|pod| !pod.has_ended()).map(|pod| pod.0.name());
    match pvc.phase() {
        "Lost" => Verdict::failed(format!("its volume {} no longer exists", pvc.volume_name())),
        "Bound" => judge_bound(pvc, user.is_some()),
        _ => judge_unbound(pvc, user, cx),
    }
}

fn judge_bound(pvc: Pvc<'_>, is_used: bool) -> Verdict {
    if let Some(attributes) = pvc.awaited_attributes() {
        let unmodified = format!("its volume does not have the attributes {attributes} yet");
        return Verdict::progressing(with_reason(unmodified, &pvc.remark()));
    }
    let ready = Verdict::ready(format!("it is bound to {}", pvc.volume_name()));
    let Some((capacity, request)) = pvc.growth() else { return ready };
    if pvc.awaits_mount() && !is_used {
        let warning = format!("its file system will grow to {request} when a pod mounts it");
        return ready.warn(WarningName::ResizePending, warning);
    }
    let too_small = format!("it has {capacity}, and is not resized to {request} yet");
    Verdict::progressing(with_reason(too_small, &pvc.remark()))
}

/// `user` is the name of a pod that mounts the PVC.
fn judge_unbound(pvc: Pvc<'_>, user: Option<&str>, cx: &Context<'_>) -> Verdict {
    let waiting = |why: &str| Verdict::progressing(format!("it is not bound: {why}"));
    if !pvc.volume_name().is_empty() {
        return waiting(&format!("it waits for the volume {}", pvc.volume_name()));
    }
    let Some(name) = pvc.class_name() else {
        return waiting("it has no storage class, so it needs a volume that fits");
    };
    let unprovided = waiting(&format!("storage class {name} has not provided a volume yet"));
    let classes = cx.related(&STORAGE_CLASSES);
    if let Some(classes) = classes {
        let Some(class) = classes.get(None, name) else {
            return waiting(&format!("there is no storage class {name}"));
        };
        if !waits_for_first_consumer(&class.object) {
            return unprovided;
        }
    }
    if let Some(pod) = user {
        return waiting(&format!("pod {pod} needs a volume of class {name}"));
    }
    if pvc.is_being_provisioned() {
        return unprovided;
    }
    if classes.is_none() {
        // With the class unreadable, the only sign of late binding is that no provisioning begins.
        return after_grace(unprovided, Verdict::unjudged("it is not bound, and no pod uses it"), cx);
    }
    Verdict::ready("it will be bound when its first pod is scheduled")
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::resource::{PODS, STORAGE_CLASSES};
    use crate::tests::fixtures::{Edit, RuleTest, kind, object, pod, true_condition};

    fn pvc(class: &str, phase: &str) -> Json {
        let spec = json!({"storageClassName": class, "resources": {"requests": {"storage": "2Gi"}}});
        object("data", json!({"spec": spec, "status": {"phase": phase}}))
    }

    #[test]
    fn table() {
        let user = || pod("a").set("/spec/volumes", json!([{"persistentVolumeClaim": {"claimName": "data"}}]));
        let bound =
            |size: &str| pvc("now", "Bound").set("/spec/volumeName", "pv").set("/status/capacity/storage", size);
        let offline = || bound("1Gi").set("/status/conditions", json!([true_condition("FileSystemResizePending", "")]));
        let unused = "ready: it will be bound when its first pod is scheduled";
        let growing = "progressing: it has 1Gi, and is not resized to 2Gi yet";
        for (pvc, pods, expected) in [
            (bound("2048Mi"), vec![], "ready: it is bound to pv"),
            (bound("10Gi"), vec![], "ready: it is bound to pv"),
            (bound("1Gi"), vec![], growing),
            (offline(), vec![user()], growing),
            (offline().set("/status/allocatedResources/storage", "1500Mi"), vec![], growing),
            (offline(), vec![], "ready: it is bound to pv [resize-pending]"),
            (
                bound("2Gi").set("/spec/volumeAttributesClassName", "fast"),
                vec![],
                "progressing: its volume does not have the attributes fast yet",
            ),
            (bound("2Gi").set("/status/phase", "Lost"), vec![], "failed: its volume pv no longer exists"),
            (pvc("late", "Pending"), vec![pod("other"), user().set("/status/phase", "Succeeded")], unused),
            (pvc("late", "Pending"), vec![user()], "progressing: it is not bound: pod a needs a volume of class late"),
            (
                pvc("late", "Pending").set("/spec/volumeName", "pv"),
                vec![],
                "progressing: it is not bound: it waits for the volume pv",
            ),
            (
                pvc("now", "Pending"),
                vec![],
                "progressing: it is not bound: storage class now has not provided a volume yet",
            ),
            (pvc("typo", "Pending"), vec![], "progressing: it is not bound: there is no storage class typo"),
            (
                pvc("", "Pending"),
                vec![],
                "progressing: it is not bound: it has no storage class, so it needs a volume that fits",
            ),
        ] {
            let classes = [("now", "Immediate"), ("late", "WaitForFirstConsumer")]
                .map(|(name, mode)| json!({"metadata": {"name": name}, "volumeBindingMode": mode}));
            RuleTest::of(kind("", "PersistentVolumeClaim"), pvc)
                .with(STORAGE_CLASSES, classes)
                .with(PODS, pods)
                .gives(expected);
        }
    }

    #[test]
    fn with_its_class_unreadable_it_passes_only_if_no_provisioning_begins() {
        let passes =
            |pvc: Json, seconds| RuleTest::of(kind("", "PersistentVolumeClaim"), pvc).after(seconds).verdict().settled;
        let provisioned = json!({"volume.kubernetes.io/storage-provisioner": "disk"});
        assert!(!passes(pvc("late", "Pending"), 4) && passes(pvc("late", "Pending"), 5));
        assert!(!passes(pvc("late", "Pending").set("/metadata/annotations", provisioned), 99));
    }
}
