//! Runs futures side by side, and shares state between them.
//!
//! The combinators of the `futures` crate poll only the futures that have been woken, and nothing here uses a waker.
//! Each function puts its futures on the heap at once, or every level of nesting would double the size of a command's future.

use std::future::poll_fn;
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
    let mut left = Box::pin(left);
    let mut right = Box::pin(right);
    poll_fn(move |context| match left.as_mut().poll(context) {
        Poll::Ready(value) => Poll::Ready(Either::Left(value)),
        Poll::Pending => right.as_mut().poll(context).map(Either::Right),
    })
}

/// Waits for `work`, and runs `background` until then. `background` is polled first.
pub fn alongside<T>(background: impl Future<Output = ()>, work: impl Future<Output = T>) -> impl Future<Output = T> {
    let mut background = Box::pin(background);
    let mut work = Box::pin(work);
    async move {
        match first(&mut background, &mut work).await {
            Either::Left(()) => work.await,
            Either::Right(value) => value,
        }
    }
}

/// Waits for both.
pub fn join<L, R>(left: impl Future<Output = L>, right: impl Future<Output = R>) -> impl Future<Output = (L, R)> {
    let mut left = Box::pin(left);
    let mut right = Box::pin(right);
    async move {
        match first(&mut left, &mut right).await {
            Either::Left(left) => (left, right.await),
            Either::Right(right) => (left.await, right),
        }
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
