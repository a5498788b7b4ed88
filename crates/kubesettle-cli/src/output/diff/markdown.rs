//! A diff as a comment on a pull request: the summary, and each object folded.
//!
//! All text from the manifests or the cluster is code, where Markdown has no links, mentions or HTML.

use std::cmp::Reverse;

use kubesettle::internal::counted;
use kubesettle::{Consequence, ConsequenceKind, Diff, ObjectDiff};

use super::unified::{self, DiffLine, LineKind};
use super::{counts, label, prefix, with_fields};
use crate::output::markdown::{code_block, code_span};
use crate::output::names::Names;
use crate::output::sanitize;

/// GitHub refuses a comment of more than 65,536 characters. The rest is for what a pipeline adds.
const MAX_BYTES: usize = 64_000;
const MAX_SUMMARY_BYTES: usize = 20_000;
const MAX_LINE_CHARS: usize = 2_000;
const CHARS_BEFORE_A_CHANGE: usize = 100;
/// With less room than this, an object is left out rather than cut short.
const MIN_OBJECT_BYTES: usize = 1_500;
/// For the line that says how many objects are left out.
const RESERVED_BYTES: usize = 200;

pub fn render(diff: &Diff, names: &Names) -> String {
    let title = if diff.has_changes() { counts(diff) } else { "no changes".to_owned() };
    let mut markdown = format!("### kubesettle: {title}\n\n{}", summary(diff));
    let digest = diff.digest.as_ref().map(|digest| format!("digest: `{digest}`\n")).unwrap_or_default();
    let sections: Vec<_> = with_fields(diff).map(|object| Section::of(object, names)).collect();
    let rooms = bytes_per_section(&sections, MAX_BYTES - RESERVED_BYTES - markdown.len() - digest.len());
    for (section, room) in sections.iter().zip(&rooms) {
        markdown += &room.map(|room| section.render_within(room)).unwrap_or_default();
    }
    let left_out = rooms.iter().filter(|room| room.is_none()).count();
    if left_out > 0 {
        markdown += &format!("The fields of {} do not fit in a comment.\n\n", counted(left_out, "more object"));
    }
    markdown + &digest
}

/// The most serious lines come first, so that they are the last to be left out.
fn summary(diff: &Diff) -> String {
    let mut consequences: Vec<_> = diff.consequences.iter().collect();
    consequences.sort_by_key(|consequence| Reverse(consequence.kind));
    let mut list = String::new();
    for (index, Consequence { kind, message, .. }) in consequences.iter().enumerate() {
        if list.len() > MAX_SUMMARY_BYTES {
            list += &format!("- and {} more\n", consequences.len() - index);
            break;
        }
        let prefix = match kind {
            ConsequenceKind::Refusal | ConsequenceKind::Risk => format!("**{}** ", prefix(*kind).trim_end()),
            _ => prefix(*kind).to_owned(),
        };
        list += &format!("- {prefix}{}\n", code_span(&shortened(message)));
    }
    if list.is_empty() { list } else { list + "\n" }
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}… ({} more bytes)", &line[..end], line.len() - end),
        None => line.to_owned(),
    }
}

/// Shortens the long lines. One that replaces another is shown from just before the place where the two differ.
fn around_the_changes(lines: &[DiffLine]) -> Vec<String> {
    let mut texts: Vec<_> = lines.iter().map(DiffLine::text).collect();
    let mut start = 0;
    for run in lines
        .chunk_by(|one, next| one.kind == next.kind || one.kind == LineKind::Removed && next.kind == LineKind::Added)
    {
        let removed = run.iter().filter(|line| line.kind == LineKind::Removed).count();
        for (old, new) in (start..start + removed).zip(start + removed..start + run.len()) {
            let shared =
                texts[old].chars().zip(texts[new].chars()).skip(1).take_while(|(one, other)| one == other).count();
            if shared > MAX_LINE_CHARS / 2 {
                for index in [old, new] {
                    let rest: String = texts[index].chars().skip(shared - CHARS_BEFORE_A_CHANGE).collect();
                    texts[index] = format!("{}…{rest}", &texts[index][..1]);
                }
            }
        }
        start += run.len();
    }
    texts.iter().map(|text| shortened(text)).collect()
}

/// One object.
struct Section {
    title: String,
    lines: Vec<String>,
}

impl Section {
    fn of(object: &ObjectDiff, names: &Names) -> Self {
        let title = sanitize::one_line(&format!("{} ({})", names.of(&object.object), label(object)));
        let lines = around_the_changes(&unified::lines(object)).iter().map(|line| sanitize::content(line)).collect();
        Self { title: html_escape::encode_text(&shortened(&title)).into_owned(), lines }
    }

    fn render(&self, shown_lines: usize) -> String {
        let block = code_block("diff", &self.lines[..shown_lines].join("\n"));
        let remark = match self.lines.len() - shown_lines {
            0 => String::new(),
            left_out => format!("\n{} do not fit in a comment.\n", counted(left_out, "more line")),
        };
        format!("<details><summary><code>{}</code></summary>\n\n{block}{remark}\n</details>\n\n", self.title)
    }

    /// Returns an empty string if not even the section's title fits.
    fn render_within(&self, room: usize) -> String {
        let counts: Vec<_> = (0..=self.lines.len().min(room)).collect();
        // The whole needs no remark, and so can be shorter than a part.
        let whole = self.render(self.lines.len());
        match counts.partition_point(|count| self.render(*count).len() <= room).checked_sub(1) {
            _ if whole.len() <= room => whole,
            Some(count) => self.render(count),
            None => String::new(),
        }
    }
}

/// How many bytes each section gets. The smallest come first, so that one large CRD does not take all the room.
fn bytes_per_section(sections: &[Section], mut free: usize) -> Vec<Option<usize>> {
    let mut sizes: Vec<_> =
        sections.iter().map(|section| section.render(section.lines.len()).len()).enumerate().collect();
    sizes.sort_by_key(|(_, size)| *size);
    let mut rooms = vec![None; sections.len()];
    for (served, (index, size)) in sizes.iter().enumerate() {
        let room = (free / (sizes.len() - served)).max(MIN_OBJECT_BYTES + sections[*index].title.len()).min(*size);
        if room <= free {
            rooms[*index] = Some(room);
            free -= room;
        }
    }
    rooms
}
