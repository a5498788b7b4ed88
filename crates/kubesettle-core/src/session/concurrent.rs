//! Runs futures side by side, and shares state between them.
//!
//! The combinators of the `futures` crate poll only the futures that have been woken, and nothing here uses a waker.

use std::future::{pending, poll_fn};
use std::pin::pin;
use std::sync::{Mutex, PoisonError};
use std::task::Poll;

/// State that futures of one command share. They never run at the same time, so the mutex only makes them `Send`.
#[derive(Default)]
pub struct Shared<T>(Mutex<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// `access` must not use this same value again, or it would wait for itself.
    pub fn with<R>(&self, access: impl FnOnce(&mut T) -> R) -> R {
        access(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn set(&self, value: T) {
        self.with(|old| *old = value);
    }

    pub fn get(&self) -> T
    where
        T: Clone,
    {
        self.with(|value| value.clone())
    }
}

/// Which of two futures ended first.
pub enum Either<L, R> {
    Left(L),
    Right(R),
}

/// Waits for whichever ends first, and drops the other. If both can end, `left` does.
pub fn first<L, R>(
    left: impl Future<Output = L>,
    right: impl Future<Output = R>,
) -> impl Future<Output = Either<L, R>> {
    // On the heap, or each level of nesting would double the size of a command's future.
    let mut left = Box::pin(left);
    let mut right = Box::pin(right);
    poll_fn(move |context| match left.as_mut().poll(context) {
        Poll::Ready(value) => Poll::Ready(Either::Left(value)),
        Poll::Pending => right.as_mut().poll(context).map(Either::Right),
    })
}

/// Waits for `work`, and runs `background` until then. `background` is polled first.
pub async fn alongside<T>(background: impl Future<Output = ()>, work: impl Future<Output = T>) -> T {
    let background = async {
        background.await;
        pending::<T>().await
    };
    let (Either::Left(value) | Either::Right(value)) = first(background, work).await;
    value
}

/// Waits for both.
pub async fn join<L, R>(left: impl Future<Output = L>, right: impl Future<Output = R>) -> (L, R) {
    let mut left = pin!(left);
    let mut right = pin!(right);
    match first(left.as_mut(), right.as_mut()).await {
        Either::Left(left) => (left, right.await),
        Either::Right(right) => (left.await, right),
    }
}

/// Waits for all, which are polled in the order given.
pub fn join_all<F: Future<Output = ()>>(futures: Vec<F>) -> impl Future<Output = ()> {
    let mut unfinished: Vec<_> = futures.into_iter().map(Box::pin).collect();
    poll_fn(move |context| {
        unfinished.retain_mut(|future| future.as_mut().poll(context).is_pending());
        if unfinished.is_empty() { Poll::Ready(()) } else { Poll::Pending }
    })
}
