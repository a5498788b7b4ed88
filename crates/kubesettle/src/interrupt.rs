//! Ends a command early, with a report.

use tokio::sync::watch;

/// Ends the commands whose options hold a clone of it. Each then gives its report so far.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(watch::Sender<bool>);

impl Interrupt {
    /// Ends the commands. This cannot be undone, so it also ends a command that begins later.
    pub fn trigger(&self) {
        self.0.send_replace(true);
    }

    pub(crate) fn is_triggered(&self) -> bool {
        *self.0.borrow()
    }

    pub(crate) async fn triggered(&self) {
        // It fails only once every sender has gone, and this is one.
        drop(self.0.subscribe().wait_for(|is_triggered| *is_triggered).await);
    }
}
