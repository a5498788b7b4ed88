//! Records a run, so that a timeline also shows that a replay gives the same result.

use std::sync::Arc;

use proptest::prelude::*;

use crate::json::Json;
use crate::model::time::{Moment, Now};
use crate::recording::{Recorder, Recording};
use crate::session::{Input, Output, Run, Settings};
use crate::task::Task;
use crate::tests::fixtures::NAMESPACE;
use crate::{Report, Update};

/// Which recordings to make and replay. Each costs about as much as the run itself, so tests with many runs make fewer.
#[derive(Clone, Copy, Debug)]
pub enum Recordings {
    WithAndWithoutDetails,
    WithDetails,
    None,
}

impl Recordings {
    /// For a property test: both recordings in one case of eight, and none in the others.
    pub fn sampled() -> impl Strategy<Value = Self> {
        prop_oneof![7 => Just(Self::None), 1 => Just(Self::WithAndWithoutDetails)].no_shrink()
    }
}

pub struct RecordedRun {
    run: Run,
    with_details: Option<Transcript>,
    without_details: Option<Transcript>,
}

/// A recorder, and the lines that it has written.
struct Transcript {
    recorder: Recorder,
    text: String,
}

impl RecordedRun {
    pub fn new(task: Task, settings: Settings, recordings: Recordings) -> Self {
        let transcript = |keeps_details| {
            let recorder = Recorder::new(&task, &settings, NAMESPACE, Arc::default(), keeps_details);
            Some(Transcript { recorder, text: String::new() })
        };
        let (with_details, without_details) = match recordings {
            Recordings::WithAndWithoutDetails => (transcript(true), transcript(false)),
            Recordings::WithDetails => (transcript(true), None),
            Recordings::None => (None, None),
        };
        Self { run: Run::new(task, settings), with_details, without_details }
    }

    fn transcripts(&mut self) -> impl Iterator<Item = &mut Transcript> {
        self.with_details.iter_mut().chain(&mut self.without_details)
    }

    pub fn handle(&mut self, input: Input, now: Now) {
        for transcript in self.transcripts() {
            transcript.recorder.input(&input);
        }
        self.run.handle(input, now);
    }

    pub fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>) {
        let (outputs, report) = self.run.advance(now);
        let carried_out = if report.is_some() { &[] } else { &outputs[..] };
        let wake = self.run.next_wake();
        for transcript in self.transcripts() {
            transcript.text += &transcript.recorder.step(now, carried_out, wake);
        }
        (outputs, report)
    }

    pub fn next_wake(&self) -> Moment {
        self.run.next_wake()
    }

    pub fn recording_with_details(&self) -> &str {
        &self.with_details.as_ref().expect("the run is not recorded").text
    }

    /// With details, a replay must give the same updates and report. Without, it must give the same verdicts.
    #[track_caller]
    pub fn assert_replays_as(&self, updates: &[Update], report: &Report) {
        if let Some(transcript) = &self.with_details {
            let mut replayed_updates = Vec::new();
            let recording = Recording::parse(&transcript.text).unwrap();
            let replayed = recording.replay(|_, update| replayed_updates.push(update));
            assert_eq!(replayed.to_json(), report.to_json());
            assert_eq!(json_lines(&replayed_updates), json_lines(updates));
        }
        if let Some(transcript) = &self.without_details {
            let verdicts = |report: &Report| -> Vec<_> {
                let objects = report.objects.iter();
                objects
                    .map(|object| {
                        (object.object.object_key().stored_text(), object.state, object.change, object.settled_after)
                    })
                    .collect()
            };
            let replayed = Recording::parse(&transcript.text).unwrap().replay(|_, _| {});
            assert_eq!((replayed.outcome, replayed.elapsed), (report.outcome, report.elapsed));
            assert_eq!(verdicts(&replayed), verdicts(report));
        }
    }
}

fn json_lines(updates: &[Update]) -> Vec<Json> {
    updates.iter().filter_map(|update| update.to_json_line(Default::default())).map(Json::from).collect()
}
