//! A command that runs as part of another. Its streams and requests reach the driver under its parent's names.

use std::collections::BTreeMap;

use super::request::RequestId;
use crate::Report;
use crate::commands::{Input, Machine, Output};
use crate::model::time::Now;
use crate::tracker::Effect;
use crate::tracker::stream::StreamId;

/// Gives out a parent's names for streams and requests.
#[derive(Default)]
pub struct Numbers(usize);

impl Numbers {
    pub fn request(&mut self) -> RequestId {
        self.0 += 1;
        RequestId(self.0)
    }

    fn stream(&mut self) -> StreamId {
        StreamId::relayed(self.request().0)
    }
}

pub(crate) struct Child<M: ?Sized = dyn Machine> {
    /// From the parent's name to the child's.
    streams: BTreeMap<StreamId, StreamId>,
    /// From the child's name to the parent's.
    relayed_streams: BTreeMap<StreamId, StreamId>,
    requests: BTreeMap<RequestId, RequestId>,
    pub machine: Box<M>,
}

impl<M: Machine + ?Sized> Child<M> {
    pub fn new(machine: Box<M>) -> Self {
        Self { streams: BTreeMap::new(), relayed_streams: BTreeMap::new(), requests: BTreeMap::new(), machine }
    }

    /// Gives back an input that is not for this child alone.
    pub fn handle(&mut self, input: Input, now: Now) -> Option<Input> {
        let (ours, rest) = match input {
            Input::Observed(id, news) if let Some(own) = self.streams.get(&id) => (Input::Observed(*own, news), None),
            Input::Logged(id, news) if let Some(own) = self.streams.get(&id) => (Input::Logged(*own, news), None),
            Input::Replied(id, reply) if let Some(own) = self.requests.get(&id).copied() => {
                if reply.is_final() {
                    self.requests.remove(&id);
                }
                (Input::Replied(own, reply), None)
            }
            Input::Halted(outcome, ref reason) => (Input::Halted(outcome, reason.clone()), Some(input)),
            other => return Some(other),
        };
        self.machine.handle(ours, now);
        rest
    }

    /// With its report, all that it had started is stopped.
    pub fn advance(&mut self, numbers: &mut Numbers, outputs: &mut Vec<Output>, now: Now) -> Option<Report> {
        let (asked, report) = self.machine.advance(now);
        for output in asked {
            let mut relay = |own| {
                let id = numbers.stream();
                self.streams.insert(id, own);
                self.relayed_streams.insert(own, id);
                id
            };
            match output {
                Output::Effect(Effect::Update(_) | Effect::ReadSecrets(_)) | Output::JobEnded { .. } => {
                    outputs.push(output)
                }
                _ if report.is_some() => {}
                Output::Effect(Effect::Open(own, it)) => outputs.push(Output::Effect(Effect::Open(relay(own), it))),
                Output::Effect(Effect::ReadLog(own, it)) => {
                    outputs.push(Output::Effect(Effect::ReadLog(relay(own), it)))
                }
                Output::Effect(Effect::Close(own)) => {
                    if let Some(id) = self.relayed_streams.remove(&own) {
                        self.streams.remove(&id);
                        outputs.push(Output::Effect(Effect::Close(id)));
                    }
                }
                Output::Send(own, request) => {
                    let id = numbers.request();
                    self.requests.insert(id, own);
                    outputs.push(Output::Send(id, request));
                }
                Output::Cancel(own) => {
                    outputs.extend(self.requests.extract_if(.., |_, it| *it == own).map(|(id, _)| Output::Cancel(id)));
                }
                Output::Permit(_) | Output::Route(_) | Output::Swapping(_) => outputs.push(output),
            }
        }
        if report.is_some() {
            self.stop(outputs);
        }
        report
    }

    pub fn stop(&mut self, outputs: &mut Vec<Output>) {
        self.relayed_streams.clear();
        outputs.extend(std::mem::take(&mut self.requests).into_keys().map(Output::Cancel));
        outputs.extend(std::mem::take(&mut self.streams).into_keys().map(|id| Output::Effect(Effect::Close(id))));
    }
}
