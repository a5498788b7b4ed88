//! A command's input as text, so that it can be judged again with no cluster. docs/recordings.md has the format.

mod format;
mod mask;
mod reading;
mod recorder;
mod replay;
mod tasks;

#[cfg(test)]
pub use mask::Mask;
pub use reading::Recording;
pub use recorder::Recorder;
