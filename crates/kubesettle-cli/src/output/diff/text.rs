//! A diff for a terminal or a log.

use anstyle::{AnsiColor, Style};
use kubesettle::{ConsequenceKind, Diff, ObjectDiff};

use super::unified::{self, DiffLine, LineKind};
use super::{counts, label, prefix, with_fields};
use crate::output::line::{BAD, BOLD, BUSY, FAINT, GOOD, Line, PLAIN};
use crate::output::names::Names;
use crate::output::{sanitize, terminal};

const HEADING: Style = AnsiColor::Cyan.on_default();

pub fn print(diff: &Diff, names: &Names) {
    // On Windows, this is also what makes the console understand escapes.
    let has_colour = anstream::AutoStream::auto(std::io::stdout()).current_choice() != anstream::ColorChoice::Never;
    for object in with_fields(diff) {
        terminal::verbatim(&render_object(object, names, has_colour));
    }
    terminal::verbatim(
        &summary(diff).iter().map(|line| line.render(usize::MAX, has_colour) + "\n").collect::<String>(),
    );
}

pub fn print_summary_on_stderr(diff: &Diff) {
    summary(diff).iter().for_each(|line| terminal::note(&line.to_plain_text()));
}

/// Prints only the consequences, on stderr. With no change they are the hooks that run, and what was not checked.
pub fn print_notes(diff: &Diff) {
    for consequence in &diff.consequences {
        let prefix = if consequence.kind == ConsequenceKind::Effect { "note: " } else { prefix(consequence.kind) };
        terminal::note(&format!("{prefix}{}", consequence.message));
    }
}

fn render_object(object: &ObjectDiff, names: &Names, has_colour: bool) -> String {
    let name = names.of(&object.object);
    let old = if object.before.is_some() { "now" } else { "does not exist" };
    let mut text = String::new();
    for header in [format!("--- {name} ({old})"), format!("+++ {name} ({})", label(object))] {
        text += &Line::default().and(BOLD, &header).render(usize::MAX, has_colour);
        text.push('\n');
    }
    for line in unified::lines(object) {
        text += &render_line(&line, has_colour);
        text.push('\n');
    }
    text + "\n"
}

/// Unlike a [`Line`], it keeps tabs and trailing spaces, since they may be the change.
fn render_line(line: &DiffLine, has_colour: bool) -> String {
    let text = line.text();
    let safe = sanitize::content(&text);
    let style = match line.kind {
        _ if !has_colour => return safe,
        LineKind::Heading => HEADING,
        LineKind::Context => PLAIN,
        LineKind::Removed => BAD,
        LineKind::Added => GOOD,
    };
    if safe != text {
        return format!("{style}{safe}{style:#}");
    }
    let paint = |(differs, part): &(bool, String)| {
        let style = if *differs { style.invert() } else { style };
        format!("{style}{part}{style:#}")
    };
    line.parts.iter().map(paint).collect()
}

fn summary(diff: &Diff) -> Vec<Line> {
    let mut lines = vec![Line::default().and(BOLD, &counts(diff))];
    for consequence in &diff.consequences {
        let style = match consequence.kind {
            ConsequenceKind::Refusal => BAD.bold(),
            ConsequenceKind::Risk => BUSY.bold(),
            _ => FAINT,
        };
        lines.push(Line::plain("  ").and(style, prefix(consequence.kind)).and(PLAIN, &consequence.message));
    }
    lines.extend(diff.digest.as_ref().map(|digest| Line::plain(&format!("digest: {digest}"))));
    lines
}
