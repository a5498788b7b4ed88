use super::{EARLIER, LATER, MINE, REVERT, Reader, assert_stage, member_names, read};
use crate::commands::gitops::flux::{helm_release, kustomization};
use crate::json::{Json, json};
use crate::tests::fixtures::{Edit, ago, object};

fn flux(kind: &str, spec: Json, status: Json) -> Json {
    let object = object("shop", json!({"kind": kind, "spec": spec, "status": status}));
    with_ready(object.set("/metadata/generation", 2).set("/status/observedGeneration", 2), "True", "Succeeded", 0)
}

fn condition(name: &str, status: &str, reason: &str, age: i64) -> Json {
    let condition = json!({"type": name, "status": status, "reason": reason, "message": "its words"});
    condition.set("/observedGeneration", 2).set("/lastTransitionTime", ago(age))
}

pub fn with_ready(object: Json, status: &str, reason: &str, age: i64) -> Json {
    object.set("/status/conditions", json!([condition("Ready", status, reason, age)]))
}

fn and(mut object: Json, name: &str, status: &str) -> Json {
    let ready = object["status"]["conditions"][0].take();
    object.set("/status/conditions", json!([ready, condition(name, status, "Reason", 0)]))
}

fn on_main(commit: &str) -> String {
    format!("main@sha1:{commit}")
}

pub fn git(commit: &str) -> Json {
    flux("GitRepository", json!({}), json!({"artifact": {"revision": on_main(commit)}}))
}

pub fn attempted(applied: &str, attempted: &str) -> Json {
    let status = json!({
        "lastAppliedRevision": on_main(applied), "lastAttemptedRevision": on_main(attempted),
        "inventory": {"entries": [{"id": "shop_web_apps_Deployment", "v": "v1"}]},
    });
    flux("Kustomization", json!({"sourceRef": {"kind": "GitRepository", "name": "shop"}}), status)
}

fn applied(commit: &str) -> Json {
    attempted(commit, commit)
}

#[test]
fn stages_of_a_kustomization() {
    let failed = |attempt, reason, age| with_ready(attempted(EARLIER, attempt), "False", reason, age);
    let suspended = |object: Json| object.set("/spec/suspend", true).set("/metadata/generation", 3);
    let unreachable = |age| with_ready(git(EARLIER), "False", "GitOperationFailed", age);
    for (case, object, source, expected, has_members) in [
        ("not fetched", applied(EARLIER), git(EARLIER), "Waiting: has not seen bbbbbbbbbbbb yet; it has aaaa", false),
        ("fetched", applied(EARLIER), git(MINE), "Waiting: has yet to apply it; it is on aaaa", false),
        (
            "being built",
            with_ready(attempted(EARLIER, MINE), "Unknown", "Progressing", 0),
            git(MINE),
            "Waiting: applying",
            false,
        ),
        ("only its conditions are written", attempted(EARLIER, MINE), git(MINE), "Waiting: applying", false),
        ("applied", applied(MINE), git(MINE), "Applied: has applied bbbb", true),
        ("with no source to read", applied(MINE), Json::Null, "Applied", true),
        (
            "in the earlier format",
            applied(EARLIER)
                .set("/status/lastAppliedRevision", format!("main/{MINE}"))
                .set("/status/lastAttemptedRevision", format!("main/{MINE}")),
            Json::Null,
            "Applied",
            true,
        ),
        ("a newer spec", applied(MINE).set("/metadata/generation", 3), git(MINE), "Waiting: newest spec", false),
        ("it does not build", failed(MINE, "BuildFailed", 900), git(MINE), "Failing: BuildFailed: its words", false),
        ("the one before does not build", failed(EARLIER, "BuildFailed", 0), git(MINE), "Waiting", false),
        ("it is not healthy", failed(MINE, "HealthCheckFailed", 0), git(MINE), "Failing", true),
        ("its path is missing", failed(EARLIER, "ArtifactFailed", 0), git(MINE), "Failing: ArtifactFailed", false),
        ("that, from before the commit", failed(EARLIER, "ArtifactFailed", 90), git(MINE), "Waiting: may fix", false),
        (
            "that, and the commit is not fetched",
            failed(EARLIER, "ArtifactFailed", 0),
            git(EARLIER),
            "Waiting: not seen",
            false,
        ),
        ("a dependency", failed(EARLIER, "DependencyNotReady", 0), git(MINE), "Waiting: another Kustomization", false),
        ("stalled", and(failed(EARLIER, "AccessDenied", 0), "Stalled", "True"), git(MINE), "Failed: given up", false),
        ("its source fails", applied(EARLIER), unreachable(0), "Failing: is not ready: GitOperationFailed", false),
        ("that, from before the commit", applied(EARLIER), unreachable(90), "Waiting: may fix", false),
        ("its source is suspended", applied(EARLIER), suspended(git(EARLIER)), "Paused: shop is suspended", false),
        ("suspended", suspended(applied(EARLIER)), git(MINE), "Paused: it is suspended", false),
        ("suspended since", suspended(applied(MINE)), git(LATER), "Applied", true),
        ("overtaken", applied(LATER), git(LATER), "Applied: which contains", true),
        (
            "a later one does not build",
            with_ready(attempted(MINE, LATER), "False", "BuildFailed", 0),
            git(LATER),
            "Applied",
            true,
        ),
        (
            "a later one is refused",
            with_ready(attempted(MINE, LATER), "False", "ReconciliationFailed", 0),
            git(LATER),
            "Failing",
            false,
        ),
        ("reverted", applied(MINE), git(REVERT), "Failed: was reverted", false),
    ] {
        let reading = read(kustomization::read, Some(MINE), &object, &[source]);
        assert_stage(&reading, expected, case);
        assert_eq!(member_names(&reading) == ["web"], has_members, "{case}");
    }
}

#[test]
fn with_no_commit_a_kustomization_must_have_what_its_source_has() {
    for (source, expected) in [
        (git(EARLIER), "Applied"),
        (git(MINE), "Waiting: has yet to apply it"),
        (git(EARLIER).set("/metadata/generation", 3), "Waiting: waiting for gitrepository"),
    ] {
        assert_stage(&read(kustomization::read, None, &applied(EARLIER), &[source]), expected, expected);
    }
}

#[test]
fn an_artifact_is_known_by_its_tag_its_digest_or_the_commit_that_it_declares() {
    let digest = format!("sha256:{}", "f0".repeat(32));
    let revision = format!("v7@{digest}");
    let object =
        applied(EARLIER).set("/spec/sourceRef/kind", "OCIRepository").set("/status/lastAppliedRevision", &*revision);
    let object = object.set("/status/lastAttemptedRevision", &*revision);
    let built = object.clone().set("/status/lastAppliedOriginRevision", on_main(MINE));
    for (wanted, object, expected) in [
        ("v7", &object, "Applied"),
        (&digest, &object, "Applied"),
        ("v8", &object, "Waiting: it has v7@sha256:f0f0"),
        (MINE, &object, "Waiting"),
        (MINE, &built, "Applied"),
    ] {
        assert_stage(&read(kustomization::read, Some(wanted), object, &[]), expected, wanted);
    }
}

#[test]
fn stages_of_a_helm_release() {
    let status = json!({
        "helmChart": "shop/shop", "lastAttemptedRevision": "1.0.0",
        "history": [{"name": "shop", "version": 3, "chartVersion": "1.0.0"}],
        "inventory": {"entries": [{"id": "shop_web_apps_Deployment", "v": "v1"}]},
    });
    let released = flux("HelmRelease", json!({}), status);
    let chart = |version: &str, commit| {
        let status = json!({"artifact": {"revision": version}, "observedSourceArtifactRevision": on_main(commit)});
        flux("HelmChart", json!({"sourceRef": {"kind": "GitRepository", "name": "shop"}}), status)
    };
    let current = chart("1.0.0", MINE);
    let failed = with_ready(released.clone(), "False", "UpgradeFailed", 0);
    let upgrading =
        with_ready(released.clone(), "Unknown", "Progressing", 0).set("/status/lastAttemptedRevision", "2.0.0");
    for (case, object, chart, expected, has_members) in [
        ("released", &released, &current, "Applied: has applied 1.0.0", true),
        ("a newer spec", &released.clone().set("/metadata/generation", 3), &current, "Waiting: newest spec", false),
        ("a newer commit", &released, &chart("1.0.0", EARLIER), "Waiting: has yet to build", false),
        ("a newer chart", &released, &chart("2.0.0", MINE), "Waiting: it is on 1.0.0", false),
        (
            "its chart fails",
            &released,
            &with_ready(current.clone(), "False", "InvalidChartReference", 0),
            "Failing: InvalidChart",
            false,
        ),
        (
            "its chart fails, and keeps the one before",
            &released,
            &and(with_ready(current.clone(), "False", "ChartPackageError", 0), "ArtifactInStorage", "True"),
            "Failing: ChartPackageError",
            false,
        ),
        (
            "that, and a fix is fetched",
            &released,
            &with_ready(chart("1.0.0", EARLIER), "False", "ChartPackageError", 0),
            "Waiting: has yet to build",
            false,
        ),
        ("upgrading", &upgrading, &chart("2.0.0", MINE), "Waiting: is applying", true),
        ("a retry is to come", &failed, &current, "Failing: UpgradeFailed", true),
        ("rolled back", &and(failed.clone(), "Remediated", "True"), &current, "Failing", false),
        ("stalled", &and(failed.clone(), "Stalled", "True"), &current, "Failed", true),
        ("that, and a fix is built", &and(failed.clone(), "Stalled", "True"), &chart("2.0.0", MINE), "Waiting", false),
        ("suspended", &released.clone().set("/spec/suspend", true), &current, "Paused", false),
    ] {
        let reading = read(helm_release::read, None, object, &[chart.clone(), git(MINE)]);
        assert_stage(&reading, expected, case);
        assert_eq!(member_names(&reading) == ["web"], has_members, "{case}");
        assert_eq!(reading.members.written_since.is_some(), case == "upgrading", "{case}");
    }
}

#[test]
fn values_that_have_changed_since_the_last_run_are_waited_for_until_the_next_must_have_come() {
    let references = json!([{"kind": "ConfigMap", "name": "values"}]);
    let object = with_ready(applied(MINE), "True", "Succeeded", 900).set("/spec/interval", "10m0s");
    let readers: [(Reader, Json); 2] = [
        (kustomization::read, object.clone().set("/spec/postBuild/substituteFrom", references.clone())),
        (helm_release::read, object.set("/spec/valuesFrom", references)),
    ];
    for (reader, object) in &readers {
        for (age, expected) in [(901, "Applied"), (601, "Applied"), (599, "Waiting: configmap/values has changed")] {
            let values = json!({"kind": "ConfigMap", "metadata": {"managedFields": [{"time": ago(age)}]}});
            assert_stage(&read(*reader, None, object, &[values]), expected, expected);
        }
    }
}
