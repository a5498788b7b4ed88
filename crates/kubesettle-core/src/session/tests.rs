//! The rules by which a command is polled. The lock and the store are tested through plans, with faults at each request.

use std::time::Duration;

use super::request::{Reply, Request, RequestId, Verb};
use super::{DEFAULT_CONCURRENCY, Either, Ending, Input, Output, Run, Session, Settings, Shared, first, join};
use crate::json::json;
use crate::model::resource::CONFIG_MAPS;
use crate::model::time::{Moment, Now};
use crate::spec::target::TargetSpec;
use crate::{Criteria, Outcome, Report};

fn at(seconds: u64) -> Now {
    Now::new(Moment(Duration::from_secs(seconds)), None)
}

/// The command's result becomes the report's cause.
fn start<F: Future<Output = &'static str> + Send + 'static>(command: impl FnOnce(Session) -> F) -> Run {
    let settings = Settings {
        criteria: Criteria::default(),
        deadline: at(60).moment,
        follows_logs: false,
        concurrency: DEFAULT_CONCURRENCY,
    };
    Run::start(settings, |session| {
        let command = command(session);
        async { Ending::new(Outcome::Failed, command.await).into_report(Vec::new(), None) }
    })
}

async fn patch(session: &Session) -> Reply {
    let target = TargetSpec::named(CONFIG_MAPS, "shop", "web");
    session.send(Request::Plain(Verb::Patch(json!({})).of(&target)), drop).await
}

#[track_caller]
fn only_request(run: &mut Run, now: Now) -> RequestId {
    match run.advance(now) {
        (outputs, None) if let [Output::Send(id, _)] = outputs[..] => id,
        _ => panic!("expected one request"),
    }
}

fn result((_, report): (Vec<Output>, Option<Report>)) -> Option<String> {
    report?.cause
}

async fn patch_within_five_seconds(session: Session) -> &'static str {
    match first(patch(&session), session.sleep_until(at(5).moment)).await {
        Either::Left(_) => "answered",
        Either::Right(()) => "late",
    }
}

#[test]
fn a_request_is_cancelled_when_its_future_is_dropped() {
    let mut run = start(patch_within_five_seconds);
    let id = only_request(&mut run, at(0));
    assert_eq!(run.next_wake(), at(5).moment);

    run.handle(Input::Replied(id, Reply::Retrying("503".into())), at(1));
    assert_eq!(result(run.advance(at(1))), None);

    let (outputs, report) = run.advance(at(5));
    assert!(matches!(outputs[..], [Output::Cancel(cancelled)] if cancelled == id));
    assert_eq!(report.unwrap().cause.unwrap(), "late");
}

#[test]
fn a_reply_that_arrives_with_the_deadline_counts() {
    let mut run = start(patch_within_five_seconds);
    let id = only_request(&mut run, at(0));
    run.handle(Input::Replied(id, Reply::Conflict), at(9));
    assert_eq!(result(run.advance(at(9))).unwrap(), "answered");
}

#[test]
fn a_write_that_is_dropped_at_once_never_reaches_the_driver() {
    let (outputs, report) = start(patch_within_five_seconds).advance(at(5));
    assert!(outputs.is_empty() && report.is_some());
}

#[test]
fn a_condition_is_checked_only_after_all_inputs_that_came_together() {
    let mut run = start(|session| async move {
        patch(&session).await;
        session.until(|| Some(if session.is_halted() { "halted" } else { "went on" })).await
    });
    let id = only_request(&mut run, at(0));
    run.handle(Input::Replied(id, Reply::Conflict), at(1));
    run.handle(Input::Halted(Outcome::Interrupted, String::new()), at(1));
    assert_eq!(result(run.advance(at(1))).unwrap(), "halted");
}

#[test]
fn a_future_sees_what_a_later_one_has_changed_in_the_same_advance() {
    let mut run = start(|session| async move {
        let is_set = Shared::new(false);
        let set = async {
            session.sleep_until(at(5).moment).await;
            is_set.set(true);
        };
        join(session.until_true(|| is_set.get()), set).await;
        "both"
    });
    assert_eq!(result(run.advance(at(0))), None);
    assert_eq!(result(run.advance(at(5))).unwrap(), "both");
}

#[test]
fn a_step_can_be_interrupted_without_the_command_that_runs_it() {
    let mut run = start(|session| async move {
        let step = session.for_step(at(30).moment);
        step.interrupt_step();
        if step.is_halted() && !session.is_halted() { "only the step" } else { "wrong" }
    });
    assert_eq!(result(run.advance(at(0))).unwrap(), "only the step");
}
