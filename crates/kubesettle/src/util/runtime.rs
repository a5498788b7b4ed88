//! Runs asynchronous code from blocking code.

use std::io;

/// Runs the future on a runtime of its own. The calling thread must not be running another.
pub fn block_on<T>(future: impl Future<Output = T>) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let output = runtime.block_on(future);
    // A name lookup that hangs would otherwise hold the thread.
    runtime.shutdown_background();
    Ok(output)
}
