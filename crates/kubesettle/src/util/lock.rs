//! Locking that cannot panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A poisoned lock is taken all the same.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
