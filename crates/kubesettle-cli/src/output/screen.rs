//! Keeps a frame at the bottom of a terminal, below the lines that stay.
//!
//! The cursor rests on an empty row above the frame, and stays visible. Erasing from there down then works however the
//! terminal has rewrapped the frame, and no mode is left to restore if the process is killed or suspended.

use std::io::{self, IsTerminal};

use terminal_size::{Height, Width, terminal_size_of};

use super::line::Line;
use super::{debug_log, terminal};

/// From the second column, since tmux copies the screen to its history when it is erased from the top left corner.
const ERASE_FRAME: &str = "\r \x1b[J\r";
const ERASE_BELOW: &str = "\x1b[J";
const ERASE_REST_OF_ROW: &str = "\x1b[K";

#[derive(Clone, Copy)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

pub struct Screen {
    pub has_colour: bool,
    /// Lines that stay, and go out with the next frame so that the screen does not flicker.
    pending: String,
    has_frame: bool,
}

impl Screen {
    /// `None` unless a person is watching stderr.
    pub fn open() -> Option<Self> {
        let is_set = |name| std::env::var(name).is_ok_and(|value| !matches!(&*value, "" | "0" | "false"));
        let is_dumb = std::env::var("TERM").map_or(!cfg!(windows), |term| term == "dumb");
        let is_watched = io::stderr().is_terminal() && !is_dumb && !is_set("CI") && !is_set("GITHUB_ACTIONS");
        if !is_watched || debug_log::is_on() {
            return None;
        }
        // On Windows, this is also what makes the console understand escapes.
        let has_colour = anstream::AutoStream::auto(io::stderr()).current_choice() != anstream::ColorChoice::Never;
        Some(Self { has_colour, pending: String::new(), has_frame: false })
    }

    /// The space for a frame. The last column stays free, since some terminals wrap as soon as it is written to.
    pub fn frame_size(&self) -> Size {
        let (columns, rows) = terminal_size_of(io::stderr()).map_or((80, 24), |(Width(x), Height(y))| (x, y));
        Size { columns: usize::from(columns).saturating_sub(1), rows: usize::from(rows).saturating_sub(1) }
    }

    pub fn print_above_frame(&mut self, line: &Line) {
        self.pending += &format!("{}\n", line.render(usize::MAX, self.has_colour));
    }

    pub fn paint(&mut self, frame: &[Line], size: Size) {
        let pending = std::mem::take(&mut self.pending);
        let mut output = if pending.is_empty() && !frame.is_empty() {
            format!("\r{ERASE_REST_OF_ROW}")
        } else {
            format!("{ERASE_FRAME}{pending}")
        };
        for line in frame {
            output += &format!("\n{}{ERASE_REST_OF_ROW}", line.render(size.columns, self.has_colour));
        }
        if !frame.is_empty() {
            output += &format!("{ERASE_BELOW}\r\x1b[{}A", frame.len());
        }
        terminal::raw(&output);
        self.has_frame = !frame.is_empty();
    }

    /// Erases the frame, and leaves the cursor where ordinary output continues.
    pub fn clear(&mut self) {
        if self.has_frame || !self.pending.is_empty() {
            self.paint(&[], Size { columns: 0, rows: 0 });
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.clear();
    }
}
