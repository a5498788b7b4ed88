//! Records a command's inputs as text, so that it can be replayed with no cluster. docs/output.md has the format.
//!
//! - `format` has the stored types, and `convert` maps them to and from the types that commands use.
//! - `recorder` writes the lines, and `mask` keeps private values out of them.
//! - `parse` reads and checks the lines, and `replay` runs the command again on them.

mod convert;
mod error;
mod format;
mod mask;
mod parse;
mod recorder;
mod replay;
#[cfg(test)]
mod tests;

#[cfg(test)]
pub use mask::Mask;
pub use parse::Recording;
pub use recorder::Recorder;
