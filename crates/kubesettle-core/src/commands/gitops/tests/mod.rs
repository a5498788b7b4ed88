//! The reading of one deployer's status, as tables. This file has the way to read one.

mod argo;
mod flux;
mod properties;

use std::sync::Arc;

use super::commit::CommitCheck;
use super::reading::{Inputs, Reading, Stage};
use crate::json::Json;
use crate::model::object::{Detail, Object};
use crate::model::time::{Moment, Now};
use crate::task::gitops::{Ancestry, Commit};
use crate::tests::fixtures::{ago, at_second, kind};
use crate::tracker::streams::NotSynced;

const EARLIER: &str = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
const MINE: &str = "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb";
const LATER: &str = "cccccccccccccccccccccccccccccccccccccccc";
const REVERT: &str = "dddddddddddddddddddddddddddddddddddddddd";
/// Git does not have it.
const UNKNOWN: &str = "eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee";

type Reader = fn(&mut Inputs<'_>, &mut Reading) -> Result<Stage, NotSynced>;

fn ancestry(other: &str) -> Ancestry {
    match other {
        EARLIER => Ancestry::Earlier,
        LATER => Ancestry::Contains,
        REVERT => Ancestry::Reverts(None),
        _ => Ancestry::Unknown("it is shallow".to_owned()),
    }
}

/// Reads the object for a wait with this `--commit`. [`MINE`] was committed a minute before the wait.
fn read(reader: Reader, wanted: Option<&str>, json: &Json, linked: &[Json]) -> Reading {
    let as_object = |json: &Json| Object::new(json.clone(), &kind("example.com", "Any"), Detail::Full);
    let made_at = ago(60).parse().ok();
    let mut commit = CommitCheck::new(wanted.map(|name| Commit { name: name.to_owned(), hash: None, made_at }));
    let now = Now::new(Moment::default(), at_second(0).parse().ok());
    loop {
        let mut reading = Reading::default();
        let mut inputs = Inputs {
            object: &as_object(json),
            is_named: true,
            was_refreshed: false,
            was_source_refreshed: false,
            commit: &mut commit,
            read: &mut |key| Ok(linked.iter().find(|json| json["kind"] == *key.kind).map(as_object).map(Arc::new)),
            now,
        };
        if let Ok(stage) = reader(&mut inputs, &mut reading) {
            return Reading { stage, ..reading };
        }
        let questions = commit.take_questions(now.moment);
        assert!(!questions.is_empty(), "it is pending on nothing");
        for question in questions {
            let answer = ancestry(&question.other);
            commit.note_answer(question, answer, now.moment);
        }
    }
}

/// `expected` is the name of the stage, a colon, and a part of its message.
#[track_caller]
fn assert_stage(reading: &Reading, expected: &str, case: &str) {
    let (stage, part) = expected.split_once(": ").unwrap_or((expected, ""));
    let actual = format!("{:?}", reading.stage);
    assert!(actual.starts_with(stage) && actual.contains(part), "{case}: {actual}");
}

fn member_names(reading: &Reading) -> Vec<&str> {
    let mut names: Vec<_> = reading.members.objects.iter().map(|key| &*key.name).collect();
    names.sort_unstable();
    names.dedup();
    names
}
