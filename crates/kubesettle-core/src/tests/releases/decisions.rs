//! Whether a release may delete one of its members, for each reason that it can have.

use crate::commands::release::decision::{Context, Decision, Purpose, decide};
use crate::json::{Json, json};
use crate::model::annotations::RELEASE;
use crate::model::resource::{CONFIG_MAPS, CRDS, JOBS, NAMESPACES, PVCS, Resource, SECRETS, STATEFUL_SETS};
use crate::session::release::{DeletionBlocker, Inspected, LiveMember};
use crate::task::delete::DeleteSettings;
use crate::task::release::record::Member;
use crate::tests::fixtures::{Edit, object};

const MARK: &str = "shop/web";

fn member() -> Member {
    Member { name: "a".into(), uid: Some("uid-a".into()), ..Member::default() }
}

fn marked() -> Json {
    object("a", json!({})).set("/metadata/annotations", json!({RELEASE: MARK}))
}

fn annotated(key: &str, value: &str) -> Json {
    let mut object = marked();
    object["metadata"]["annotations"][key] = value.into();
    object
}

fn present(resource: Resource, live: Json) -> Inspected {
    Inspected::Present(Box::new(LiveMember::of(&live, &resource)))
}

fn blocked_by(blocker: DeletionBlocker) -> Inspected {
    Inspected::Present(Box::new(LiveMember { blocker: Some(blocker), ..LiveMember::of(&marked(), &CONFIG_MAPS) }))
}

/// The decisions for a prune, a delete of the release, and a hook's delete policy.
fn decisions(member: &Member, found: &Inspected) -> String {
    let in_short =
        |purpose| match decide(member, found, &Context { purpose, mark: MARK, staying: ["uid-staying"].into() }) {
            Decision::AlreadyGone => "gone",
            Decision::Forget(_) => "forget",
            Decision::Keep(_) => "keep",
            Decision::InUse(_) => "in-use",
            Decision::Unreadable(_) => "unreadable",
            Decision::Delete(_, uid) => {
                assert!(matches!(found, Inspected::Present(live) if live.uid == uid));
                "delete"
            }
        };
    [Purpose::Prune, Purpose::Delete(DeleteSettings::default()), Purpose::HookPolicy].map(in_short).join(" ")
}

#[test]
fn the_record_the_uid_and_the_annotation_must_agree() {
    let pending =
        |uid: Option<&str>| Member { uid: uid.map(str::to_owned), pending_write: Some("us".into()), ..member() };
    let written_by = |manager: &str| {
        marked().set("/metadata/uid", "uid-new").set("/metadata/managedFields", json!([{"manager": manager}]))
    };
    for (member, live, expected) in [
        (member(), marked(), "delete"),
        (member(), object("a", json!({})), "forget"),
        (member(), annotated(RELEASE, "shop/other"), "forget"),
        (member(), written_by("operator"), "forget"),
        (member(), written_by("us"), "forget"),
        (pending(None), written_by("us"), "delete"),
        (pending(Some("uid-a")), written_by("us"), "delete"),
        (pending(None), written_by("operator"), "forget"),
        (pending(None), written_by("us").set("/metadata/annotations", Json::Null), "forget"),
        // The same object, served under another kind, is a member that stays.
        (member(), marked().set("/metadata/uid", "uid-staying"), "gone"),
    ] {
        let found = present(CONFIG_MAPS, live);
        assert_eq!(decisions(&member, &found), [expected; 3].join(" "), "{member:?} {found:?}");
    }
}

#[test]
fn what_holds_data_or_is_marked_or_needed_stays() {
    let with_claims = |policy: &str| {
        let spec =
            json!({"volumeClaimTemplates": [{}], "persistentVolumeClaimRetentionPolicy": {"whenDeleted": policy}});
        marked().set("/spec", spec)
    };
    let argo = |option| annotated("argocd.argoproj.io/sync-options", option);
    for (found, expected) in [
        (Inspected::Gone, "gone gone gone"),
        (Inspected::Unreadable("forbidden".into()), "unreadable unreadable unreadable"),
        (present(PVCS, marked()), "keep keep keep"),
        (present(NAMESPACES, marked()), "keep keep keep"),
        (present(CRDS, marked()), "keep keep keep"),
        (present(STATEFUL_SETS, with_claims("Delete")), "keep keep keep"),
        (present(STATEFUL_SETS, with_claims("Retain")), "delete delete delete"),
        (present(CONFIG_MAPS, annotated("helm.sh/resource-policy", "keep")), "keep keep keep"),
        (present(CONFIG_MAPS, argo("Delete=false")), "keep keep keep"),
        (present(CONFIG_MAPS, argo("Prune=false")), "keep delete delete"),
        (blocked_by(DeletionBlocker::UsedBy("pod".into())), "in-use in-use in-use"),
        (blocked_by(DeletionBlocker::Owns("data".into())), "keep keep keep"),
        (blocked_by(DeletionBlocker::Unknown("pods cannot be listed".into())), "keep keep keep"),
    ] {
        assert_eq!(decisions(&member(), &found), expected, "{found:?}");
    }
}

#[test]
fn hooks_and_adopted_objects_go_only_where_that_is_meant() {
    let hook = Member { is_hook: true, ..member() };
    let adopted = Member { is_adopted: true, ..member() };
    for (member, resource, expected) in [
        (&hook, JOBS, "delete delete delete"),
        (&hook, CONFIG_MAPS, "keep delete delete"),
        (&hook, SECRETS, "keep keep delete"),
        (&hook, PVCS, "keep keep keep"),
        (&adopted, CONFIG_MAPS, "keep keep delete"),
    ] {
        assert_eq!(decisions(member, &present(resource.clone(), marked())), expected, "{member:?} {}", resource.kind);
    }
}
