//! The order of writes, and writes that are refused or retried.

use super::{Cluster, DEADLINE, Reply, release};
use crate::Outcome::{Failed, Settled, TimedOut};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, Resource, namespaced};
use crate::tests::fixtures::object;
use crate::{Change, Update};

fn bare(group: &'static str, kind: &'static str, name: &str) -> (Resource, Json) {
    (namespaced(group, "v1", kind, kind), object(name, json!({})))
}

fn config(name: &str) -> (Resource, Json) {
    bare("", "ConfigMap", name)
}

#[test]
fn each_group_is_written_side_by_side_once_the_one_before_is_accepted() {
    let (widget, namespace) = (bare("example.com", "Widget", "w"), bare("", "Namespace", "shop"));
    let all = [widget, (DEPLOYMENTS, release(1)), config("a"), config("b"), namespace.clone()];
    let mut run = Cluster::default().apply(all);
    assert_eq!(run.unanswered(), ["namespace/shop"]);
    assert_eq!(run.accept(namespace.1).unanswered(), ["configmap/a", "configmap/b"]);
    assert!(run.writes[0].1.rests_on_this_run);
    assert_eq!(run.accept(config("a").1).unanswered(), ["configmap/b"]);
    assert_eq!(run.accept(config("b").1).unanswered(), ["deployment.apps/web"]);
    // The Deployment has no pod yet. Readiness does not hold back a later write.
    assert_eq!(run.accept(release(1)).unanswered(), ["widget.example.com/w"]);
}

#[test]
fn only_so_many_writes_are_in_flight() {
    let mut run = Cluster::default().apply((0..40).map(|n| config(&n.to_string())));
    assert_eq!(run.writes.len(), 16);
    assert_eq!(run.accept(config("0").1).unanswered().last().unwrap(), "configmap/16");
}

#[test]
fn a_refusal_stops_the_later_groups_and_the_report_says_what_was_written() {
    let mut run = Cluster::default().apply([(DEPLOYMENTS, release(1)), config("a"), config("b")]);
    assert_eq!(run.reply(Reply::Refused("too big".into())).report, None);
    let lines = ["web: it was not written", "a: the write was refused: too big", "b: it exists"];
    let report = run.accept(config("b").1).ends(Failed, &lines);
    assert_eq!(report.objects.iter().map(|it| it.change).collect::<Vec<_>>(), [None, None, Some(Change::Created)]);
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
    let cluster = Cluster { dry_run: true, ..Cluster::default() };
    let mut run = cluster.apply([config("a"), (DEPLOYMENTS, release(1)), bare("example.com", "Widget", "w")]);
    run.reply(Reply::Refused("too big".into())).accept(release(1)).reply(Reply::Uncheckable).ends(
        Failed,
        &[
            "a: the write was refused: too big",
            "web: the server would accept it",
            "w: it was not checked [skipped-check]",
        ],
    );
    assert_eq!(run.lists, [""; 0]);
}

#[test]
fn the_reply_alone_proves_a_kind_that_only_has_to_exist() {
    let mut run = Cluster::default().denying("Secret").apply([bare("", "Secret", "s")]);
    run.accept(object("s", json!({}))).ends(Settled, &["s: it exists [skipped-check]"]);
}
