//! Writes to stdout and stderr. All text that may come from the cluster is made harmless on its way.

use anstyle::Style;
use unicode_width::UnicodeWidthChar;

use super::text;
use super::writer::Stream::{Stderr, Stdout};
use super::writer::{write, write_log};

pub fn result(line: &str) {
    write(Stdout, format!("{}\n", text::one_line(line)));
}

pub fn results(lines: impl Iterator<Item = String>) {
    write(Stdout, String::from_iter(lines.map(|line| text::one_line(&line) + "\n")));
}

pub fn note(line: &str) {
    write(Stderr, format!("{}\n", text::one_line(line)));
}

/// For a line that a container has printed.
pub fn log(line: &str) {
    write_log(Stderr, format!("{}\n", text::one_line(line)));
}

/// For an update in JSON that has such lines.
pub fn json_log(json: &str) {
    write_log(Stdout, format!("{}\n", text::json(json)));
}

pub fn content(content: &str) {
    write(Stdout, text::content(content));
}

/// For a text that has nothing from the cluster.
pub fn verbatim(text: &str) {
    write(Stdout, text.to_owned());
}

pub fn json(json: &str) {
    write(Stdout, format!("{}\n", text::json(json)));
}

/// For our own escapes and commands, around text that is already harmless.
pub fn raw(text: &str) {
    write(Stderr, text.to_owned());
}

/// A line whose parts have styles.
#[derive(Clone, Default)]
pub struct Line(Vec<(Style, String)>);

impl Line {
    pub fn plain(text: &str) -> Self {
        Self::default().and(Style::new(), text)
    }

    pub fn and(mut self, style: Style, text: &str) -> Self {
        self.0.push((style, text.to_owned()));
        self
    }

    /// Harmless, and cut to this many columns.
    pub fn render(&self, columns: usize, has_colour: bool) -> String {
        let whole = text::one_line(&self.0.iter().map(|(_, part)| &**part).collect::<String>());
        let whole = fit(whole.trim_end(), columns);
        if !has_colour {
            return whole;
        }
        // The line is made harmless as a whole, so that two parts cannot form a command between them.
        let (mut characters, mut styled) = (whole.chars(), String::new());
        for (style, part) in &self.0 {
            let part: String = characters.by_ref().take(text::one_line(part).chars().count()).collect();
            styled += &format!("{style}{part}{style:#}");
        }
        styled + characters.as_str()
    }
}

fn fit(text: &str, columns: usize) -> String {
    // Terminals disagree on the width of a character that a selector turns into an emoji, so that gets the larger one.
    let width = |character: char| if character == '\u{fe0f}' { 1 } else { character.width().unwrap_or_default() };
    if text.chars().map(width).sum::<usize>() <= columns {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += width(*character);
        used <= columns
    };
    text.chars().take_while(fits).chain((columns > 0).then_some('…')).collect()
}
