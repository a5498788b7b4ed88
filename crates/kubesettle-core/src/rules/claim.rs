//! A PersistentVolumeClaim has settled when it is bound and as large as it asks, or rightly waits for its first pod.

use super::freshness::after_grace;
use super::{Context, Related, Rule, Verdict};
use crate::WarningName;
use crate::model::interest::Filter;
use crate::model::object::Object;
use crate::model::resource::{PODS, Resource, STORAGE_CLASSES};
use crate::model::views::storage::{Claim, waits_for_first_consumer};
use crate::status::with_reason;

pub const RULE: Rule =
    Rule { related, ..Rule::new(judge) }.reading(&["status.phase", "status.capacity.storage", "status.conditions"]);

/// The server cannot select pods by their volumes, so they are read only while they can decide something.
fn related(_: &Resource, claim: &Object, _pinned: &Object) -> Related {
    let claim = Claim(claim);
    match (claim.phase(), claim.class_name()) {
        ("Pending", Some(class)) if claim.volume_name().is_empty() => {
            vec![(STORAGE_CLASSES, Filter::Name(class.to_owned())), (PODS, Filter::all())]
        }
        ("Bound", _) if claim.awaits_a_mount() => vec![(PODS, Filter::all())],
        _ => Vec::new(),
    }
}

fn judge(cx: &Context<'_>) -> Verdict {
    let claim = Claim(cx.object());
    let mut users = cx.related(&PODS).into_iter().flat_map(|pods| pods.users_of(cx.object()));
    let user = users.find(|pod| !pod.has_ended()).map(|pod| pod.0.name());
    match claim.phase() {
        "Lost" => Verdict::failed(format!("its volume {} no longer exists", claim.volume_name())),
        "Bound" => bound(claim, user.is_some()),
        _ => unbound(claim, user, cx),
    }
}

fn bound(claim: Claim<'_>, is_used: bool) -> Verdict {
    let ready = Verdict::ready(format!("it is bound to {}", claim.volume_name()));
    if let Some(attributes) = claim.awaited_attributes() {
        let unmodified = format!("its volume does not have the attributes {attributes} yet");
        return Verdict::progressing(with_reason(unmodified, &claim.remark()));
    }
    match claim.growth() {
        None => ready,
        Some((_, asks)) if claim.awaits_a_mount() && !is_used => {
            ready.warn(WarningName::ResizePending, format!("its file system will grow to {asks} when a pod mounts it"))
        }
        Some((has, asks)) => Verdict::progressing(with_reason(
            format!("it has {has}, and is not resized to {asks} yet"),
            &claim.remark(),
        )),
    }
}

fn unbound(claim: Claim<'_>, user: Option<&str>, cx: &Context<'_>) -> Verdict {
    let waiting = |why: String| Verdict::progressing(format!("it is not bound: {why}"));
    if !claim.volume_name().is_empty() {
        return waiting(format!("it waits for the volume {}", claim.volume_name()));
    }
    let Some(name) = claim.class_name() else {
        return waiting("it has no storage class, so it needs a volume that fits".to_owned());
    };
    let unprovided = waiting(format!("storage class {name} has not provided a volume yet"));
    let is_wanted = user.is_some() || claim.is_being_provisioned();
    let pass = Verdict::ready("it will be bound when its first pod is scheduled");
    match cx.related(&STORAGE_CLASSES).map(|classes| classes.get(None, name)) {
        Some(None) => waiting(format!("there is no storage class {name}")),
        Some(Some(class)) if !waits_for_first_consumer(&class.object) => unprovided,
        _ if is_wanted => user.map_or(unprovided, |pod| waiting(format!("pod {pod} needs a volume of class {name}"))),
        Some(Some(_)) => pass,
        // With the class unreadable, the only sign of late binding is that no provisioning begins.
        None => after_grace(unprovided, Verdict::unjudged("it is not bound, and no pod uses it"), cx),
    }
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::resource::{PODS, STORAGE_CLASSES};
    use crate::tests::fixtures::{Edit, Scene, kind, object, pod, true_condition};

    fn claim(class: &str, phase: &str) -> Json {
        let spec = json!({"storageClassName": class, "resources": {"requests": {"storage": "2Gi"}}});
        object("data", json!({"spec": spec, "status": {"phase": phase}}))
    }

    #[test]
    fn table() {
        let user = || pod("a").set("/spec/volumes", json!([{"persistentVolumeClaim": {"claimName": "data"}}]));
        let bound =
            |size: &str| claim("now", "Bound").set("/spec/volumeName", "pv").set("/status/capacity/storage", size);
        let offline = || bound("1Gi").set("/status/conditions", json!([true_condition("FileSystemResizePending", "")]));
        let (unused, growing) = (
            "ready: it will be bound when its first pod is scheduled",
            "progressing: it has 1Gi, and is not resized to 2Gi yet",
        );
        for (claim, pods, expected) in [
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
            (claim("late", "Pending"), vec![pod("other"), user().set("/status/phase", "Succeeded")], unused),
            (
                claim("late", "Pending"),
                vec![user()],
                "progressing: it is not bound: pod a needs a volume of class late",
            ),
            (
                claim("late", "Pending").set("/spec/volumeName", "pv"),
                vec![],
                "progressing: it is not bound: it waits for the volume pv",
            ),
            (
                claim("now", "Pending"),
                vec![],
                "progressing: it is not bound: storage class now has not provided a volume yet",
            ),
            (claim("typo", "Pending"), vec![], "progressing: it is not bound: there is no storage class typo"),
            (
                claim("", "Pending"),
                vec![],
                "progressing: it is not bound: it has no storage class, so it needs a volume that fits",
            ),
        ] {
            let classes = [("now", "Immediate"), ("late", "WaitForFirstConsumer")]
                .map(|(name, mode)| json!({"metadata": {"name": name}, "volumeBindingMode": mode}));
            Scene::of(kind("", "PersistentVolumeClaim"), claim)
                .with(STORAGE_CLASSES, classes)
                .with(PODS, pods)
                .gives(expected);
        }
    }

    #[test]
    fn with_its_class_unreadable_it_passes_only_if_no_provisioning_begins() {
        let passes =
            |claim: Json, seconds| Scene::of(kind("", "PersistentVolumeClaim"), claim).after(seconds).verdict().settled;
        let provisioned = json!({"volume.kubernetes.io/storage-provisioner": "disk"});
        assert!(!passes(claim("late", "Pending"), 4) && passes(claim("late", "Pending"), 5));
        assert!(!passes(claim("late", "Pending").set("/metadata/annotations", provisioned), 99));
    }
}
