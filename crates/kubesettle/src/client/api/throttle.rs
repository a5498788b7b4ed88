//! Sends fewer writes at once while the server answers 429, and more again once it does not.

use std::num::NonZeroU16;
use std::sync::Mutex;

use tokio::sync::Semaphore;

use super::Failure;
use crate::util::lock::locked;

pub struct Throttle {
    semaphore: Semaphore,
    window: Mutex<Window>,
}

/// How many attempts may be in flight: half as many after a 429, and one more after `size` successes in a row.
struct Window {
    size: usize,
    max_size: usize,
    successes: usize,
    /// How often the size has been halved.
    halvings: u64,
    /// The semaphore's permits, in use or not. There are more than `size` until the attempts from before a halving end.
    permits: usize,
}

impl Window {
    /// Attempts that were sent together are throttled together, so only the first of them halves the size.
    fn note_throttled(&mut self, halvings_at_start: u64) {
        if halvings_at_start == self.halvings {
            self.size = self.size.div_ceil(2);
            self.successes = 0;
            self.halvings += 1;
        }
    }

    fn note_success(&mut self) {
        if self.size < self.max_size {
            self.successes += 1;
            if self.successes == self.size {
                self.successes = 0;
                self.size += 1;
            }
        }
    }
}

impl Throttle {
    pub fn new(concurrency: NonZeroU16) -> Self {
        let size = concurrency.get().into();
        let window = Window { size, max_size: size, successes: 0, halvings: 0, permits: size };
        Self { semaphore: Semaphore::new(size), window: Mutex::new(window) }
    }

    /// Makes the attempt once there is room for it.
    pub async fn run<T>(&self, attempt: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let permit = self.semaphore.acquire().await;
        let halvings_at_start = locked(&self.window).halvings;
        let result = attempt.await;

        let mut window = locked(&self.window);
        match &result {
            Ok(_) => window.note_success(),
            Err(failure) if failure.code() == Some(429) => window.note_throttled(halvings_at_start),
            Err(_) => {}
        }
        if window.permits < window.size {
            self.semaphore.add_permits(window.size - window.permits);
            window.permits = window.size;
        } else if window.permits > window.size
            && let Ok(permit) = permit
        {
            permit.forget();
            window.permits -= 1;
            window.permits -= self.semaphore.forget_permits(window.permits - window.size);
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

    /// The most attempts in flight at once, when each fails with this code or succeeds.
    async fn max_in_flight(throttle: &Throttle, attempts: usize, code: Option<u16>) -> usize {
        let in_flight = Cell::new(0);
        let max = Cell::new(0);
        let attempt = async || {
            in_flight.set(in_flight.get() + 1);
            max.set(max.get().max(in_flight.get()));
            tokio::task::yield_now().await;
            in_flight.set(in_flight.get() - 1);
            code.map_or(Ok(()), |code| Err(Rejection::new(code, Json::Null, None).into()))
        };
        join_all((0..attempts).map(|_| throttle.run(attempt()))).await;
        max.get()
    }

    #[tokio::test]
    async fn a_429_halves_the_writes_under_way_and_successes_bring_them_back() {
        let throttle = Throttle::new(NonZeroU16::new(8).unwrap());
        assert_eq!(max_in_flight(&throttle, 8, Some(429)).await, 8);
        assert_eq!(max_in_flight(&throttle, 20, Some(500)).await, 4);
        max_in_flight(&throttle, 20, Some(429)).await;
        assert_eq!(max_in_flight(&throttle, 20, Some(429)).await, 1);
        assert_eq!(max_in_flight(&throttle, 3, None).await, 2);
        max_in_flight(&throttle, 30, None).await;
        assert_eq!(max_in_flight(&throttle, 30, None).await, 8);
    }
}
