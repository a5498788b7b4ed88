use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{EARLIER, LATER, MINE, REVERT, Reader, UNKNOWN, argo, flux, read};
use crate::commands::gitops::error_clock::ErrorClock;
use crate::commands::gitops::flux::{helm_release, kustomization, parse_id};
use crate::commands::gitops::stage::Stage;
use crate::json::{Json, json};
use crate::model::reference::ObjectKey;
use crate::model::time::Moment;
use crate::seeded;

fn any_commit() -> impl Strategy<Value = &'static str> {
    select(&[EARLIER, MINE, LATER, REVERT, UNKNOWN, "main", ""][..])
}

fn has_mine(commit: &str) -> bool {
    [MINE, LATER].contains(&commit)
}

/// Puts the value in place of one of the object's values, at any depth.
fn replace_one(json: &mut Json, path: &[Index], value: Json) {
    let names: Vec<_> = json.as_object().into_iter().flatten().map(|(name, _)| name.to_string()).collect();
    match (path.split_first(), json.as_array().map(<[Json]>::len)) {
        (Some((index, rest)), Some(length @ 1..)) => replace_one(&mut json[index.index(length)], rest, value),
        (Some((index, rest)), _) if !names.is_empty() => replace_one(&mut json[index.get(&names)], rest, value),
        _ => *json = value,
    }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn an_application_is_applied_only_at_a_revision_that_has_the_commit(
        compared in any_commit(),
        is_synced: bool,
        phase in select(&["Running", "Terminating", "Succeeded", "Failed", "Error"][..]),
        synced in any_commit(),
    ) {
        let application = if is_synced { argo::synced(compared) } else { argo::out_of_sync(compared) };
        let reading = read(super::super::argo::read, Some(MINE), &argo::after(application, phase, synced), &[]);
        if matches!(reading.stage, Stage::Applied(_)) {
            prop_assert!(is_synced && has_mine(compared) || phase == "Succeeded" && has_mine(synced));
            prop_assert!(phase == "Succeeded" || ["Failed", "Error"].contains(&phase) && synced != MINE);
            prop_assert_ne!(compared, REVERT);
        }
    }

    #[test]
    fn a_kustomization_is_applied_only_at_a_revision_that_has_the_commit(
        [fetched, attempted, applied] in [any_commit(), any_commit(), any_commit()],
        ready in select(&["True", "False", "Unknown"][..]),
        reason in select(&["BuildFailed", "HealthCheckFailed", "ArtifactFailed", "Succeeded"][..]),
    ) {
        let object = flux::with_ready(flux::attempted(applied, attempted), ready, reason, 0);
        if matches!(read(kustomization::read, Some(MINE), &object, &[flux::git(fetched)]).stage, Stage::Applied(_)) {
            prop_assert!(has_mine(applied) && fetched != REVERT);
            prop_assert!(ready == "True" && attempted == applied || reason == "BuildFailed");
        }
    }

    #[test]
    fn a_status_of_any_shape_has_a_stage(
        path in prop::collection::vec(any::<Index>(), 1..6),
        value in prop_oneof![select(vec![Json::Null, json!([]), json!({}), json!(-1), json!(true)]), ".{0,50}".prop_map(Json::from)],
        wanted in prop_oneof![Just(MINE.to_owned()), ".{1,20}"],
    ) {
        let application = argo::after(argo::out_of_sync(MINE), "Failed", MINE);
        let readers: [(Reader, Json); 3] = [
            (super::super::argo::read, application),
            (kustomization::read, flux::attempted(EARLIER, MINE)),
            (helm_release::read, flux::attempted(EARLIER, MINE)),
        ];
        for (reader, mut object) in readers {
            replace_one(&mut object, &path, value.clone());
            prop_assert_ne!(read(reader, Some(&wanted), &object, &[flux::git(MINE)]).stage, Stage::Unread);
        }
    }

    #[test]
    fn an_entry_of_an_inventory_gives_its_object_back(
        namespace in "[a-z-]{0,5}",
        name in "[a-z]{1,3}([:.-][a-z]{1,3}){0,3}",
        group in select(&["", "apps", "rbac.authorization.k8s.io"][..]),
    ) {
        let written = if group.starts_with("rbac") { name.replace(':', "__") } else { name.clone() };
        let expected = ObjectKey::new(group, "Role", Some(&*namespace).filter(|it| !it.is_empty()), &name);
        prop_assert_eq!(parse_id(&format!("{namespace}_{written}_{group}_Role")), Some(expected));
    }

    #[test]
    fn retries_without_end_run_out_of_patience_but_never_sooner_than_it(failing in 1..100u64, retrying in 1..50u64) {
        let patience = Duration::from_secs(60);
        let mut clock = ErrorClock::default();
        let failed_at = (0..1000).find(|second| {
            let now = Moment(Duration::from_secs(*second));
            clock.note(second % (failing + retrying) < failing, patience, now).is_some_and(|due| due <= now)
        });
        prop_assert!(failed_at >= Some(60));
        prop_assert!(failing > 60 || failed_at >= Some(2 * (failing + retrying) + 60));
    }
}
