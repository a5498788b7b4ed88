//! A line of styled text, and the styles.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthChar;

use super::sanitize;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BUSY: Style = AnsiColor::Yellow.on_default();

/// A line whose parts have styles.
#[derive(Clone, Default)]
pub struct Line(Vec<(Style, String)>);

impl Line {
    pub fn plain(text: &str) -> Self {
        Self::default().and(PLAIN, text)
    }

    pub fn and(mut self, style: Style, text: &str) -> Self {
        self.0.push((style, text.to_owned()));
        self
    }

    /// Sanitized, whole and with no colour.
    pub fn to_plain_text(&self) -> String {
        self.render(usize::MAX, false)
    }

    /// Sanitized, and cut to this many columns.
    pub fn render(&self, columns: usize, has_colour: bool) -> String {
        let whole = sanitize::one_line(&self.0.iter().map(|(_, part)| &**part).collect::<String>());
        let whole = truncate(whole.trim_end(), columns);
        if !has_colour {
            return whole;
        }
        // The line is sanitized as a whole, so that two parts cannot form a command between them.
        let mut characters = whole.chars();
        let mut styled = String::new();
        for (style, part) in &self.0 {
            let part: String = characters.by_ref().take(sanitize::one_line(part).chars().count()).collect();
            styled += &format!("{style}{part}{style:#}");
        }
        styled + characters.as_str()
    }
}

fn truncate(text: &str, columns: usize) -> String {
    // Terminals disagree on the width of a character that a selector turns into an emoji, so that gets the larger one.
    let width = |character: char| if character == '\u{fe0f}' { 1 } else { character.width().unwrap_or_default() };
    if text.chars().map(width).sum::<usize>() <= columns {
        return text.to_owned();
    }
    if columns == 0 {
        return String::new();
    }
    // The ellipsis takes one column.
    let mut used = 1;
    let fits = |character: &char| {
        used += width(*character);
        used <= columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
