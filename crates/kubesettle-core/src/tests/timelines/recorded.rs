//! Records every timeline, so that each of them also shows that a replay comes to the same.

use std::sync::Arc;

use crate::commands::task::Task;
use crate::commands::{Input, Output, Run, Settings};
use crate::json::Json;
use crate::model::time::{Moment, Now};
use crate::recording::{Recorder, Recording};
use crate::tests::fixtures::NAMESPACE;
use crate::{Report, Update};

pub struct RecordedRun {
    run: Run,
    recorder: Recorder,
    pub text: String,
    /// Without details.
    default_recorder: Recorder,
    default_text: String,
}

impl RecordedRun {
    pub fn new(task: Task, settings: Settings) -> Self {
        let [recorder, default_recorder] = [true, false]
            .map(|keeps_details| Recorder::new(&task, &settings, NAMESPACE, Arc::default(), keeps_details));
        Self {
            run: Run::new(task, settings),
            recorder,
            text: String::new(),
            default_recorder,
            default_text: String::new(),
        }
    }

    pub fn handle(&mut self, input: Input, now: Now) {
        self.recorder.input(&input);
        self.default_recorder.input(&input);
        self.run.handle(input, now);
    }

    pub fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>) {
        let (outputs, report) = self.run.advance(now);
        let carried_out = if report.is_some() { &[] } else { &outputs[..] };
        self.text += &self.recorder.step(now, carried_out, self.run.next_wake());
        self.default_text += &self.default_recorder.step(now, carried_out, self.run.next_wake());
        (outputs, report)
    }

    pub fn next_wake(&self) -> Moment {
        self.run.next_wake()
    }

    #[track_caller]
    pub fn assert_replays_as(&self, updates: &[Update], report: &Report) {
        let as_json = |updates: &[Update]| -> Vec<Json> {
            updates.iter().filter_map(|update| update.to_json_line(Default::default())).map(Json::from).collect()
        };
        let mut replayed = Vec::new();
        let replayed_report = Recording::parse(&self.text).unwrap().replay(|_, update| replayed.push(update));
        assert_eq!(replayed_report.to_json(), report.to_json());
        assert_eq!(as_json(&replayed), as_json(updates));

        let verdicts = |report: &Report| {
            let objects = report.objects.iter().map(|it| (it.object.key(), it.state, it.change, it.settled_after));
            (report.outcome, report.elapsed, Vec::from_iter(objects))
        };
        let without_details = Recording::parse(&self.default_text).unwrap().replay(|_, _| {});
        assert_eq!(verdicts(&without_details), verdicts(report));
    }
}
