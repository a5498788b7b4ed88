//! A command under way, as both a future and a stream.

use std::fmt;
use std::pin::Pin;
use std::sync::mpsc::{Receiver, channel};
use std::task::{Context, Poll};

use futures::future::{BoxFuture, MaybeDone, maybe_done};
use futures::{FutureExt, Stream, StreamExt};

use crate::{Error, InputError, Outcome, Report, Update};

/// A command. Await it for its result, which is a [`Report`] or a [`Diff`](crate::Diff), before or after reading its updates.
///
/// ```no_run
/// # async fn deploy(cluster: kubesettle::Cluster, manifests: kubesettle::Manifests) -> Result<(), kubesettle::Error> {
/// let mut apply = cluster.apply(&manifests, &Default::default());
/// while let Some(update) = apply.next_update().await {
///     println!("{update}");
/// }
/// let report = apply.await?;
/// # Ok(())
/// # }
/// ```
///
/// It needs a tokio runtime, and can be spawned. It begins when it is first polled, and judges only while it or its
/// updates are awaited. Dropping it stops all that it has started; what was written stays, and a swap or plan is left for
/// the next run to finish. To end it early and still get a report, use an [`Interrupt`](crate::Interrupt).
#[must_use = "a command does nothing unless it is awaited"]
pub struct Operation<T = Report> {
    work: MaybeDone<BoxFuture<'static, Result<T, Error>>>,
    updates: Receiver<Update>,
    shows_pods: bool,
}

/// Which outcomes are no error.
#[derive(Clone, Copy)]
pub(super) enum Success {
    Settled,
    /// Any verdict of a single check.
    Answered,
    /// The command goes on until it is interrupted.
    Interrupted,
}

pub(super) type OnUpdate = Box<dyn FnMut(Update) + Send>;

impl Operation {
    pub(super) fn new<Work>(success: Success, begin: impl FnOnce(OnUpdate) -> Work) -> Self
    where
        Work: Future<Output = Result<Report, InputError>> + Send + 'static,
    {
        let judge = move |report: Result<Report, InputError>| {
            let report = report?;
            match (report.outcome, success) {
                (Outcome::Settled, _)
                | (Outcome::Unsettled | Outcome::Failed, Success::Answered)
                | (Outcome::Interrupted, Success::Interrupted) => Ok(report),
                _ => Err(Error::of(report)),
            }
        };
        Self::of(|on_update| begin(on_update).map(judge))
    }
}

impl<T: Send> Operation<T> {
    pub(super) fn of<Work>(begin: impl FnOnce(OnUpdate) -> Work) -> Self
    where
        Work: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let (sender, updates) = channel();
        let work = begin(Box::new(move |update| drop(sender.send(update))));
        Self { work: maybe_done(work.boxed()), updates, shows_pods: false }
    }

    /// The next thing that happens, or `None` once the command has ended. Giving up this future loses no update.
    pub async fn next_update(&mut self) -> Option<Update> {
        self.updates().next().await
    }

    /// The updates as a stream. Its end says nothing of success, so await the command afterwards.
    pub fn updates(&mut self) -> impl Stream<Item = Update> + Send + Unpin + '_ {
        futures::stream::poll_fn(|context| self.poll_update(context))
    }

    /// Adds [`Update::Pods`].
    #[doc(hidden)]
    pub fn showing_pods(self) -> Self {
        Self { shows_pods: true, ..self }
    }

    // Only polling the work makes updates, so nothing else has to wake the reader.
    fn poll_update(&mut self, context: &mut Context<'_>) -> Poll<Option<Update>> {
        if let Some(update) = self.waiting_update() {
            return Poll::Ready(Some(update));
        }
        let has_ended = matches!(self.work, MaybeDone::Gone) || self.work.poll_unpin(context).is_ready();
        match self.waiting_update() {
            None if !has_ended => Poll::Pending,
            next => Poll::Ready(next),
        }
    }

    fn waiting_update(&self) -> Option<Update> {
        self.updates.try_iter().find(|update| self.shows_pods || !matches!(update, Update::Pods(..)))
    }
}

/// Updates that have not been read are dropped.
impl<T: Send> Future for Operation<T> {
    type Output = Result<T, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        while std::task::ready!(self.poll_update(context)).is_some() {}
        Pin::new(&mut self.work).take_output().map_or(Poll::Pending, Poll::Ready)
    }
}

impl<T> fmt::Debug for Operation<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation").finish_non_exhaustive()
    }
}
