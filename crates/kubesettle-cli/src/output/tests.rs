//! The live tree and the heartbeat, on the updates of a recorded crash loop.

use std::time::Duration;

use kubesettle::{Recording, State, Update};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use unicode_width::UnicodeWidthStr;

use super::board::Board;
use super::live_tree;
use super::names::Names;
use super::progress::ProgressLines;
use super::screen::Size;

/// Makes a property test try the same cases in every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// One copy of the crashing Deployment, after this many that have settled and this many that are only starting.
fn board(settled: usize, starting: usize) -> (Board, Names) {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/causes/recordings/crash_loop.jsonl");
    let recording = Recording::read(path).unwrap();
    let names = Names::new(recording.command().0);
    let mut board = Board::default();
    let mut updates = Vec::new();
    let sample = recording.replay_showing_pods(|_, update| updates.push(update)).objects.remove(0);
    for index in 0..settled + starting {
        let mut other = Box::new(sample.clone());
        other.object.name = format!("other-{index}");
        other.settled = index < settled;
        other.state = if other.settled { State::Ready } else { State::Progressing };
        other.message =
            if other.settled { "2 of 2 pods ready" } else { "起動中, with a message that is wider than most" }.into();
        board.handle(&Update::Judged(other), Duration::from_secs(3));
    }
    let is_failure = |update: &Update| matches!(update, Update::Judged(report) if report.state == State::Failed);
    updates.iter().take_while(|update| !is_failure(update)).for_each(|update| board.handle(update, Duration::ZERO));
    (board, names)
}

fn frame((board, names): &(Board, Names), columns: usize, rows: usize) -> Vec<String> {
    let lines = live_tree::frame(board, names, Duration::from_secs(8), Size { columns, rows });
    lines.iter().map(|line| line.render(columns, false)).collect()
}

#[test]
fn among_hundreds_those_with_findings_come_first_and_the_settled_are_only_counted() {
    let lines = frame(&board(300, 2), 79, 9);
    let starts = [
        "| 8.0s  300 of 303 objects settled",
        "! deployment.apps/web        0 of 2 pods ready",
        "  ├ container app crashes with exit code 1 (2 pods)",
        "  ├ web-",
        "  └ web-",
        "• deployment.apps/other-300  起動中",
        "• deployment.apps/other-301  起動中",
        "… 300 more settled",
    ];
    assert!(
        lines.len() == starts.len() && lines.iter().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{lines:#?}"
    );
    assert_eq!(frame(&board(300, 100), 79, 5)[4], "… 98 more unsettled, 300 more settled");
}

#[test]
fn the_heartbeat_comes_twice_a_minute_and_names_what_is_unsettled() {
    let (board, names) = board(10, 6);
    let mut lines = ProgressLines::new(false);
    let mut beat = |millis| lines.heartbeat(&board, &names, Duration::from_millis(millis));
    assert_eq!(beat(29_000), [""; 0]);
    let first = beat(30_400);
    assert_eq!(
        first[..2],
        ["still waiting for 7 of 17 objects", "  deployment.apps/web: container app crashes with exit code 1"]
    );
    assert_eq!(first[6], "  and 2 more");
    assert_eq!(beat(45_000), [""; 0]);
    // A late beat does not put off the next.
    assert_eq!(beat(60_001), ["still waiting for 7 of 17 objects, for the same reasons"]);
    assert_eq!([300_000, 301_000].map(|millis| beat(millis).len()), [1, 0]);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_frame_fits_and_accounts_for_every_object(settled in 0..40usize, starting in 0..40usize, columns in 0..120usize) {
        let board = board(settled, starting);
        for rows in 0..50 {
            let lines = frame(&board, columns, rows);
            prop_assert!(lines.len() <= rows && lines.iter().all(|line| line.width() <= columns), "{lines:#?}");
            let wide = frame(&board, 200, rows);
            let counted = wide.iter().filter(|line| line.starts_with('…')).flat_map(|line| line.split(' '));
            let named = wide.iter().filter(|line| line.contains("deployment.apps/")).count();
            prop_assert!(rows < 2 || named + counted.filter_map(|word| word.parse::<usize>().ok()).sum::<usize>() == settled + starting + 1);
        }
    }
}
