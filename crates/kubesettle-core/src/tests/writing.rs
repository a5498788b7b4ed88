//! The order of writes, and writes that are refused or retried.

use super::cluster::Cluster;
use super::fixtures::{dry_run_task, object, release};
use super::timeline::{DEADLINE, Start};
use crate::Outcome::{Failed, Settled, TimedOut};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, Resource, namespaced};
use crate::session::request::Reply;
use crate::{Change, Update};

fn bare(group: &'static str, kind: &'static str, name: &str) -> (Resource, Json) {
    (namespaced(group, "v1", kind, kind), object(name, json!({})))
}

fn config(name: &str) -> (Resource, Json) {
    bare("", "ConfigMap", name)
}

#[test]
fn each_group_is_written_concurrently_once_the_previous_group_is_accepted() {
    let widget = bare("example.com", "Widget", "w");
    let namespace = bare("", "Namespace", "shop");
    let all = [widget, (DEPLOYMENTS, release(1)), config("a"), config("b"), namespace.clone()];
    let mut run = Cluster::default().apply(all);
    assert_eq!(run.being_applied(), ["namespace/shop"]);
    assert_eq!(run.accept(namespace.1).being_applied(), ["configmap/a", "configmap/b"]);
    assert!(run.applies()[0].has_new_kind_or_namespace);
    assert_eq!(run.accept(config("a").1).being_applied(), ["configmap/b"]);
    assert_eq!(run.accept(config("b").1).being_applied(), ["deployment.apps/web"]);
    // The Deployment has no pod yet. Readiness does not hold back a later write.
    assert_eq!(run.accept(release(1)).being_applied(), ["widget.example.com/w"]);
}

#[test]
fn the_number_of_writes_in_flight_is_limited() {
    let mut run = Cluster::default().apply((0..40).map(|n| config(&n.to_string())));
    assert_eq!(run.applies().len(), 16);
    assert_eq!(run.accept(config("0").1).being_applied().last().unwrap(), "configmap/16");
}

#[test]
fn a_refusal_stops_the_later_groups_and_the_report_says_what_was_written() {
    let mut run = Cluster::default().apply([(DEPLOYMENTS, release(1)), config("a"), config("b")]);
    assert_eq!(run.reply(Reply::Refused("too big".into())).report, None);
    let lines = ["web: it was not written", "a: the write was refused: too big", "b: it exists"];
    let report = run.accept(config("b").1).ends(Failed, &lines);
    assert_eq!(
        report.objects.iter().map(|object| object.change).collect::<Vec<_>>(),
        [None, None, Some(Change::Created)]
    );
}

#[test]
fn a_write_that_is_still_retried_at_the_deadline_shows_its_last_error() {
    let mut run = Cluster::default().apply([config("a")]);
    for error in ["warming up", "warming up", "nearly there"] {
        run.reply(Reply::Retrying(error.into()));
    }
    assert_eq!(run.updates.iter().filter(|update| matches!(update, Update::Notice { .. })).count(), 2);
    run.at(DEADLINE).ends(TimedOut, &["a: the write has not been accepted; the last error was: nearly there"]);
}

#[test]
fn a_dry_run_reports_every_refusal_and_watches_nothing() {
    let manifests = [config("a"), (DEPLOYMENTS, release(1)), bare("example.com", "Widget", "w")];
    let mut run = Cluster::default().start(dry_run_task(manifests));
    run.reply(Reply::Refused("too big".into())).accept(release(1)).reply(Reply::Uncheckable).ends(
        Failed,
        &[
            "a: the write was refused: too big",
            "web: the server would accept it",
            "w: it was not checked [skipped-check]",
        ],
    );
    assert_eq!(run.reads, [""; 0]);
}

#[test]
fn the_reply_alone_proves_a_kind_that_only_has_to_exist() {
    let mut run = Cluster::default().denying("Secret").apply([bare("", "Secret", "s")]);
    run.accept(object("s", json!({}))).ends(Settled, &["s: it exists [skipped-check]"]);
}
