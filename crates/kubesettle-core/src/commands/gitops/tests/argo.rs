use super::{EARLIER, LATER, MINE, REVERT, UNKNOWN, assert_stage, member_names, read};
use crate::WarningName;
use crate::commands::gitops::argo;
use crate::json::{Json, json};
use crate::tests::fixtures::{Edit, ago, object};

fn source() -> Json {
    json!({"repoURL": "https://git.test/shop", "targetRevision": "main"})
}

fn resource(kind: &str, name: &str, status: &str) -> Json {
    let group = if kind == "Job" { "batch" } else { "" };
    json!({"group": group, "kind": kind, "namespace": "shop", "name": name, "status": status})
}

pub fn synced(revision: &str) -> Json {
    let compared = json!({"source": source(), "destination": {"name": "in-cluster"}});
    let sync = json!({"status": "Synced", "revision": revision, "comparedTo": compared});
    let spec = compared.set("/syncPolicy/automated/prune", true);
    object("shop", json!({"spec": spec, "status": {"sync": sync, "resources": [resource("ConfigMap", "a", "Synced")]}}))
}

pub fn out_of_sync(revision: &str) -> Json {
    synced(revision).set("/status/sync/status", "OutOfSync").set("/status/resources/0/status", "OutOfSync")
}

pub fn after(application: Json, phase: &str, revision: &str) -> Json {
    let result = json!({"revision": revision, "source": source(), "resources": [resource("ConfigMap", "a", "Synced")]});
    application.set("/status/operationState", json!({"phase": phase, "message": "its words", "syncResult": result}))
}

fn manual(application: Json) -> Json {
    application.set("/spec/syncPolicy/automated/enabled", false)
}

fn with_error(application: Json, name: &str, age: i64) -> Json {
    let error = json!({"type": name, "message": "its words", "lastTransitionTime": ago(age)});
    application.set("/status/conditions", json!([error]))
}

fn unrendered(age: i64) -> Json {
    with_error(synced("main").set("/status/sync/status", "Unknown"), "ComparisonError", age)
}

fn with_sources(sources: Json, revisions: Json) -> Json {
    let application = synced("").set("/spec/sources", sources.clone());
    application.set("/status/sync/comparedTo/sources", sources).set("/status/sync/revisions", revisions)
}

#[test]
fn stages() {
    let retrying =
        |revision| after(out_of_sync(MINE), "Running", revision).set("/status/operationState/finishedAt", ago(1));
    let sync_field = |application: Json, field: &str, value: Json| {
        application.set(&format!("/status/operationState/operation/sync/{field}"), value)
    };
    for (case, application, expected) in [
        ("no status", synced(MINE).set("/status", Json::Null), "Waiting: has not compared"),
        ("the commit before", synced(EARLIER), "Waiting: has not seen bbbbbbbbbbbb yet; it has aaaaaaaaaaaa"),
        ("no object changed", after(synced(MINE), "Succeeded", EARLIER), "Applied: has applied bbbb"),
        ("a newer spec", synced(MINE).set("/spec/source/path", "other"), "Waiting: newest spec"),
        ("a sync is asked for", synced(MINE).set("/operation/sync", json!({})), "Waiting: starting a sync"),
        ("a hook runs after the writes", after(synced(MINE), "Running", MINE), "Waiting: is applying bbbb"),
        ("a retry is to come", retrying(MINE), "Failing: cannot apply bbbbbbbbbbbb: its words"),
        ("the commit before is retried", retrying(EARLIER), "Waiting: it is applying aaaa"),
        ("a hook has failed after the writes", after(synced(MINE), "Failed", MINE), "Failed: its words"),
        ("that, and then a commit that changes nothing", after(synced(LATER), "Failed", MINE), "Failed"),
        ("that, and then a fix", after(out_of_sync(LATER), "Failed", MINE), "Paused: has seen cccc"),
        ("a later one has failed, and is taken back", after(synced(MINE), "Failed", LATER), "Applied"),
        (
            "its parameters have been fixed since",
            after(synced(MINE), "Failed", MINE).set("/status/operationState/syncResult/source/path", "wrong"),
            "Applied",
        ),
        ("the commit before has failed", after(synced(MINE), "Failed", EARLIER), "Applied"),
        ("a dry run has failed", sync_field(after(synced(MINE), "Failed", MINE), "dryRun", true.into()), "Applied"),
        ("drift", after(out_of_sync(MINE), "Succeeded", MINE), "Failing: configmap/a to be in sync"),
        (
            "drift that comes back after each healing",
            sync_field(after(out_of_sync(MINE), "Succeeded", MINE), "resources", json!([{}]))
                .set("/status/history", json!([{"revision": MINE, "source": source()}])),
            "Failing: configmap/a to be in sync",
        ),
        ("it would prune all", with_error(out_of_sync(MINE), "SyncError", 1), "Failing: does not sync"),
        ("manual, and unseen", manual(synced(EARLIER)), "Paused: automatic sync is off"),
        ("manual, and seen", manual(out_of_sync(MINE)), "Paused: automatic sync is off"),
        (
            "manual, and a later one is seen",
            manual(after(out_of_sync(LATER), "Succeeded", MINE)),
            "Applied: applied bbbb",
        ),
        (
            "that, after a sync of some objects",
            sync_field(manual(after(out_of_sync(LATER), "Succeeded", MINE)), "resources", json!([{}])),
            "Paused",
        ),
        ("manual, and rolled back", manual(after(out_of_sync(MINE), "Succeeded", EARLIER)), "Paused"),
        ("no sync is started", out_of_sync(MINE), "Paused: sync window"),
        ("an error since the commit", unrendered(30), "Failing: cannot render or compare it: its words"),
        ("an error from before the commit", unrendered(90), "Waiting: may fix an earlier error"),
        ("that, and a poll since", unrendered(90).set("/status/reconciledAt", ago(0)), "Waiting"),
        ("a later commit does not render", after(unrendered(1), "Succeeded", MINE), "Applied"),
        ("its project refuses it", with_error(synced(EARLIER), "InvalidSpecError", 1), "Failing: does not accept it"),
        ("overtaken", synced(LATER), "Applied: cccccccccccc (which contains bbbbbbbbbbbb)"),
        ("reverted", after(synced(REVERT), "Succeeded", MINE), "Failed: was reverted"),
        ("Git cannot tell", synced(UNKNOWN), "Waiting: not known, since it is shallow"),
        (
            "that, and it has been applied",
            synced(UNKNOWN).set("/status/history", json!([{"revision": MINE, "source": source()}])),
            "Failing: overtaken by eeee",
        ),
    ] {
        assert_stage(&read(argo::read, Some(MINE), &application, &[]), expected, case);
    }
}

#[test]
fn with_no_commit_every_error_gets_the_patience() {
    for (case, application, expected) in [
        ("synced", synced(EARLIER), "Applied: has applied aaaa"),
        ("a failed sync", after(out_of_sync(MINE), "Failed", MINE), "Failing"),
        ("a failed sync of another revision", after(synced(MINE), "Failed", EARLIER), "Applied"),
        ("an old error", after(unrendered(900), "Succeeded", MINE), "Failing"),
    ] {
        assert_stage(&read(argo::read, None, &application, &[]), expected, case);
    }
}

#[test]
fn any_source_can_have_the_commit_or_its_tag_or_digest() {
    let chart = json!({"repoURL": "https://charts.test", "chart": "shop", "targetRevision": "1.*"});
    let artifact = json!({"repoURL": "oci://registry.test/shop", "targetRevision": "v7"});
    let other = source().set("/repoURL", "https://git.test/other");
    let digest = format!("sha256:{}", "f0".repeat(32));
    for (wanted, sources, revisions, expected) in [
        (MINE, json!([chart, source()]), json!(["1.2.3", MINE]), "Applied"),
        (&MINE[..7], json!([other, source()]), json!([UNKNOWN, MINE]), "Applied"),
        (&MINE[..6], json!([source()]), json!([MINE]), "Waiting: needs 7 digits"),
        (MINE, json!([other, source()]), json!([UNKNOWN, EARLIER]), "Waiting: has not seen"),
        (MINE, json!([other, source()]), json!([UNKNOWN, REVERT]), "Failed"),
        (MINE, json!([source(), source().set("/targetRevision", "HEAD")]), json!([MINE, EARLIER]), "Waiting"),
        ("main", json!([source()]), json!(["main"]), "Waiting"),
        ("v1.2.3", json!([chart, source()]), json!(["1.2.3", EARLIER]), "Applied"),
        ("1.2.4", json!([chart, source()]), json!(["1.2.3", LATER]), "Waiting"),
        ("202612312", json!([chart]), json!(["20261231"]), "Waiting"),
        (MINE, json!([chart]), json!([MINE[..8]]), "Applied"),
        (MINE, json!([source(), source().set("/targetRevision", "master")]), json!([MINE, EARLIER]), "Applied"),
        ("1.2", json!([chart]), json!(["1.2.3"]), "Waiting"),
        ("v7", json!([artifact]), json!([digest]), "Applied"),
        (&digest[..20], json!([artifact]), json!([digest]), "Applied"),
        ("sha256:f0f0f0f1", json!([artifact]), json!([digest]), "Waiting"),
    ] {
        let case = format!("{wanted} in {revisions}");
        assert_stage(&read(argo::read, Some(wanted), &with_sources(sources, revisions), &[]), expected, &case);
    }
}

#[test]
fn a_hydrated_commit_stands_for_the_one_that_it_was_made_from() {
    let hydrated = |dry: &str, phase: &str| {
        let hydrator = json!({"drySource": source()});
        let operation = json!({"phase": phase, "drySHA": dry, "hydratedSHA": UNKNOWN, "sourceHydrator": hydrator});
        let status = json!({"currentOperation": operation, "lastSuccessfulOperation": operation});
        synced(UNKNOWN).set("/spec/sourceHydrator", hydrator).set("/status/sourceHydrator", status)
    };
    for (dry, phase, expected) in [
        (MINE, "Hydrated", "Applied"),
        (EARLIER, "Hydrated", "Waiting: not seen"),
        (MINE, "Failed", "Failing: cannot hydrate"),
    ] {
        assert_stage(&read(argo::read, Some(MINE), &hydrated(dry, phase), &[]), expected, phase);
    }
}

#[test]
fn what_has_left_git_is_waited_for_only_if_it_will_be_pruned() {
    let left_over = resource("ConfigMap", "old", "OutOfSync").set("/requiresPruning", true);
    let hook = resource("Job", "hook", "").set("/hook", true);
    let resources = json!([resource("ConfigMap", "a", "Synced"), left_over, hook]);
    let pruning = after(out_of_sync(MINE), "Succeeded", MINE).set("/status/resources", resources);
    assert_stage(&read(argo::read, Some(MINE), &pruning, &[]), "Waiting: configmap/old to go", "pruning");

    let skipped = json!([resource("ConfigMap", "old", "PruneSkipped")]);
    for (case, application) in [
        ("pruning is off", pruning.clone().set("/spec/syncPolicy/automated/prune", false)),
        ("it is exempt", pruning.set("/status/operationState/syncResult/resources", skipped)),
    ] {
        let reading = read(argo::read, Some(MINE), &application, &[]);
        assert_stage(&reading, "Applied", case);
        assert_eq!((member_names(&reading), reading.warnings[0].name), (vec!["a"], WarningName::Kept));
    }
}

#[test]
fn during_a_sync_the_members_are_those_that_it_has_written() {
    let resources = json!([resource("ConfigMap", "a", "Synced"), resource("ConfigMap", "next-wave", "Synced")]);
    let syncing = |revision| after(out_of_sync(MINE), "Running", revision).set("/status/resources", resources.clone());
    assert_eq!(member_names(&read(argo::read, Some(MINE), &syncing(MINE), &[])), ["a"]);
    assert_eq!(member_names(&read(argo::read, Some(MINE), &syncing(EARLIER), &[])), [""; 0]);
}
