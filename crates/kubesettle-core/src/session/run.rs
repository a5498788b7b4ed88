//! Polls one command, whenever the driver calls.

use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use super::{Input, Output, Session, Settings};
use crate::Report;
use crate::model::cluster::ClusterId;
use crate::model::time::{Moment, Now};

/// The command that the driver runs.
pub struct Run {
    session: Session,
    /// `None` once it has ended.
    command: Option<Pin<Box<dyn Future<Output = Report> + Send>>>,
    report: Option<Report>,
}

impl Run {
    /// Nothing happens until the first call of [`Self::advance`].
    pub(crate) fn start<F>(settings: Settings, command: impl FnOnce(Session) -> F) -> Self
    where
        F: Future<Output = Report> + Send + 'static,
    {
        let session = Session {
            exchange: Arc::default(),
            settings,
            started_at: Moment::default(),
            cluster: ClusterId::Own,
            step: None,
        };
        Self { command: Some(Box::pin(command(session.clone()))), session, report: None }
    }

    /// Takes an input. Nothing is judged until [`Self::advance`], so a burst of inputs costs one judgement.
    pub fn handle(&mut self, input: Input, now: Now) {
        let is_reply = matches!(input, Input::Replied(..));
        self.session.exchange.with(|exchange| {
            exchange.now = now;
            exchange.is_advancing = false;
            exchange.deliver(input);
        });
        // The command must see a reply after the observations that came before it, and before those that follow.
        if is_reply {
            self.poll();
        }
    }

    /// Acts on the inputs so far and on the time. A report ends the command.
    pub fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>) {
        self.session.exchange.with(|exchange| {
            exchange.now = now;
            exchange.is_advancing = true;
            exchange.wake = Moment(Duration::MAX);
        });
        self.poll();
        let outputs = self.session.exchange.with(|exchange| exchange.take_outputs());
        let report = self.report.take().map(|report| Report { elapsed: now.moment.0, ..report });
        (outputs, report)
    }

    /// When to call [`Self::advance`] even if nothing arrives.
    pub fn next_wake(&self) -> Moment {
        self.session.exchange.with(|exchange| exchange.wake)
    }

    fn poll(&mut self) {
        let Some(command) = &mut self.command else { return };
        if let Poll::Ready(report) = self.session.poll_until_stalled(|context| command.as_mut().poll(context)) {
            self.command = None;
            self.report = Some(report);
        }
    }
}
