//! Sends fewer writes at once while the server answers 429, and more again once it does not.

use std::num::NonZeroU16;
use std::sync::Mutex;

use tokio::sync::Semaphore;

use super::Failure;
use crate::util::lock::locked;

pub struct Throttle {
    turns: Semaphore,
    window: Mutex<Window>,
}

/// How many attempts may be under way: half as many after a 429, and one more after so many successes in a row.
struct Window {
    size: usize,
    largest: usize,
    successes: usize,
    /// How often it has been halved.
    cuts: u64,
    /// The turns that exist, which are more than `size` until the attempts from before a cut have ended.
    turns: usize,
}

impl Window {
    /// `cuts` is as it was when the attempt began. Those that were sent together are refused together, and count once.
    fn note(&mut self, is_throttled: bool, cuts: u64) {
        if is_throttled && cuts == self.cuts {
            (self.size, self.successes, self.cuts) = (self.size.div_ceil(2), 0, self.cuts + 1);
        } else if !is_throttled && self.size < self.largest {
            self.successes = (self.successes + 1) % self.size;
            self.size += usize::from(self.successes == 0);
        }
    }
}

impl Throttle {
    pub fn new(concurrency: NonZeroU16) -> Self {
        let size = concurrency.get().into();
        let window = Window { size, largest: size, successes: 0, cuts: 0, turns: size };
        Self { turns: Semaphore::new(size), window: Mutex::new(window) }
    }

    /// Makes the attempt once it is its turn.
    pub async fn admit<T>(&self, attempt: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let window = || locked(&self.window);
        let turn = self.turns.acquire().await;
        let cuts = window().cuts;
        let result = attempt.await;
        let (mut window, is_throttled) = (window(), result.as_ref().is_err_and(|it| it.code() == Some(429)));
        if is_throttled || result.is_ok() {
            window.note(is_throttled, cuts);
        }
        if window.turns < window.size {
            self.turns.add_permits(window.size - window.turns);
            window.turns = window.size;
        } else if let (Ok(turn), Some(surplus @ 1..)) = (turn, window.turns.checked_sub(window.size)) {
            turn.forget();
            window.turns -= 1 + self.turns.forget_permits(surplus - 1);
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures::future::join_all;
    use kubesettle_core::internal::json::Json;

    use super::*;
    use crate::client::api::Rejection;

    /// The most that were under way at once, of so many that all get this answer.
    async fn widest(throttle: &Throttle, attempts: usize, code: Option<u16>) -> usize {
        let (under_way, most) = (Cell::new(0), Cell::new(0));
        let attempt = async || {
            under_way.update(|it| it + 1);
            most.update(|it| it.max(under_way.get()));
            tokio::task::yield_now().await;
            under_way.update(|it| it - 1);
            code.map_or(Ok(()), |code| Err(Failure::Rejected(Box::new(Rejection::new(code, Json::Null, None)))))
        };
        join_all((0..attempts).map(|_| throttle.admit(attempt()))).await;
        most.get()
    }

    #[tokio::test]
    async fn a_429_halves_the_writes_under_way_and_successes_bring_them_back() {
        let throttle = Throttle::new(NonZeroU16::new(8).unwrap());
        assert_eq!(widest(&throttle, 8, Some(429)).await, 8);
        assert_eq!(widest(&throttle, 20, Some(500)).await, 4);
        widest(&throttle, 20, Some(429)).await;
        assert_eq!(widest(&throttle, 20, Some(429)).await, 1);
        assert_eq!(widest(&throttle, 3, None).await, 2);
        widest(&throttle, 30, None).await;
        assert_eq!(widest(&throttle, 30, None).await, 8);
    }
}
