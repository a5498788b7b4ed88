//! Builds documents from the parser's events, with kubectl's reading of anchors and merge keys.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use granit_parser::{ErrorKind, Event, Options, Parser, ScalarStyle, StrInput, Tag};
use kubesettle_core::internal::json::{Json, Text};

use super::leniency::{self, Rewrite};
use super::node::{Fields, RepeatedKeys, check_depth, too_deep};
use super::{Budget, Content, LineError, Node, scalar};

/// The text between two separators. It usually has one document.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    text: &'a str,
    lines_above: usize,
}

/// As in kubectl, the text is split by its lines. That also keeps what is parsed again to one document.
pub fn split(text: &str) -> impl Iterator<Item = Part<'_>> {
    let mut lines = text.split_inclusive('\n').enumerate();
    // Where the next part starts, and the number of lines before it. `None` after the last part.
    let mut next = Some((0, 0));
    std::iter::from_fn(move || {
        let (start, lines_above) = next.take()?;
        let mut end = start;
        let mut has_directive = false;
        for (index, line) in lines.by_ref() {
            if is_separator(line) && has_directive {
                // The `---` after a directive belongs to the same document.
                has_directive = false;
            } else if is_separator(line) {
                next = Some((end + line.len(), index + 1));
                break;
            }
            has_directive |= line.starts_with('%');
            end += line.len();
        }
        Some(Part { text: &text[start..end], lines_above })
    })
}

fn is_separator(line: &str) -> bool {
    line.strip_prefix("---").map(str::trim).is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
}

/// Parses a part, and again after each rewrite of what only kubectl accepts.
pub fn parse(
    Part { text, lines_above }: Part<'_>,
    repeated_keys: RepeatedKeys,
    budget: &mut Budget,
) -> Result<Vec<Node>, LineError> {
    let mut text = Cow::from(text);
    loop {
        let mut options = Options::default();
        options.set_emit_comments(false);
        let parser = Parser::new_from_str_with_options(&text, options);
        let mut reader =
            Reader { text: &text, parser, lines_above, anchors: HashMap::new(), repeated_keys, budget, rewrite: None };
        let result = reader.documents();
        let rewrite = reader.rewrite.take();
        drop(reader);
        match rewrite {
            Some(rewrite) if budget.allows_rereading(text.len()) => {
                text.to_mut().replace_range(rewrite.range, &rewrite.text);
            }
            _ => return result,
        }
    }
}

struct Reader<'a, 'b> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    lines_above: usize,
    anchors: HashMap<usize, Node>,
    repeated_keys: RepeatedKeys,
    budget: &'b mut Budget,
    /// The rewrite that would fix the error at which the reader has stopped.
    rewrite: Option<Rewrite>,
}

impl<'a> Reader<'a, '_> {
    fn documents(&mut self) -> Result<Vec<Node>, LineError> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return Ok(documents),
                (Event::DocumentStart(..), _) => self.anchors.clear(),
                (Event::StreamStart | Event::DocumentEnd, _) => {}
                start => documents.push(self.node(start, 0)?),
            }
        }
    }

    /// The next event and its line.
    fn next(&mut self) -> Result<(Event<'a>, usize), LineError> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                let line = self.lines_above + span.start.line();
                if let (Some((scalar, ScalarStyle::Plain)), Some(bytes)) = (event.scalar(), span.byte_range()) {
                    self.rewrite = leniency::with_final_colon(self.text, bytes, scalar);
                }
                match self.rewrite {
                    Some(_) => Err(LineError::new(line, "this text ends in a colon; put it in quotes")),
                    None => Ok((event, line)),
                }
            }
            Some(Err(error)) => {
                self.rewrite = leniency::after_error(self.text, &error);
                let line = self.lines_above + error.marker().line();
                Err(match error.kind() {
                    // The parser reads ahead, and so can meet its own limit first.
                    ErrorKind::RecursionLimitExceeded => too_deep(line),
                    _ => LineError::new(line, format!("invalid YAML: {}", error.info())),
                })
            }
            None => Ok((Event::StreamEnd, 0)),
        }
    }

    fn node(&mut self, (event, line): (Event<'a>, usize), depth: usize) -> Result<Node, LineError> {
        check_depth(depth, line)?;
        let anchor = event.anchor_id();
        let content = match event {
            Event::Scalar(text, style, _, tag) => {
                let value = scalar::resolve(&text, style, tag_name(tag.as_deref()).as_deref());
                Content::Scalar(value.map_err(|error| LineError::new(line, error.to_string()))?)
            }
            Event::SequenceStart(..) => self.list(depth)?,
            Event::MappingStart(..) => self.map(depth)?,
            Event::Alias(id) => {
                let anchored =
                    self.anchors.get(&id).ok_or_else(|| LineError::new(line, "this alias is inside its anchor"))?;
                self.budget.count_copy(anchored, depth, line)?;
                anchored.content.clone()
            }
            _ => return Err(LineError::new(line, "invalid YAML: a value was expected")),
        };
        let node = Node { line, content };
        self.budget.count_node(&node)?;
        if let Some(id) = anchor {
            self.budget.count_copy(&node, depth, line)?;
            self.anchors.insert(id, node.clone());
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Content, LineError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => {
                    items.shrink_to_fit();
                    return Ok(Content::List(items));
                }
                start => items.push(self.node(start, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Content, LineError> {
        let mut fields = Fields::new();
        // Only the keys written in this map can be repeats: overriding a merged key is what merging is for.
        let mut only_merged = BTreeSet::new();
        loop {
            let start = self.next()?;
            let (is_merge, as_float) = match &start.0 {
                Event::MappingEnd => return Ok(Content::Map(fields)),
                Event::Scalar(text, ScalarStyle::Plain, _, None) => (text == "<<", scalar::float_key(text)),
                Event::Scalar(text, _, _, tag) => {
                    (text == "<<" && tag.as_ref().is_some_and(|tag| is_merge_tag(tag)), None)
                }
                _ => (false, None),
            };
            let key = self.node(start, depth + 1)?;
            let line = key.line;
            let key = match as_float {
                Some(text) => text.into(),
                None => key_text(key)?,
            };
            let start = self.next()?;
            let value = Node { line, ..self.node(start, depth + 1)? };
            if is_merge {
                merge(&mut fields, &mut only_merged, value)?;
                continue;
            }
            if !only_merged.remove(&key)
                && let Some(earlier) = fields.get(&key)
            {
                value.check_repeat(&key, earlier, self.repeated_keys)?;
            }
            fields.insert(key, value);
        }
    }
}

/// The name after `!!`, which is empty for any other tag.
fn tag_name(tag: Option<&Tag>) -> Option<Cow<'_, str>> {
    tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default())
}

fn is_merge_tag(tag: &Tag) -> bool {
    tag_name(Some(tag)).is_some_and(|name| name == "merge") || tag.to_string() == "!"
}

fn key_text(key: Node) -> Result<Text, LineError> {
    match key.content {
        Content::Scalar(Json::String(text)) => Ok(text),
        Content::Scalar(value) if !value.is_null() => Ok(value.to_string().into()),
        _ => Err(LineError::new(key.line, format!("a key must be text, but this one is {}", key.describe()))),
    }
}

/// A merge overrides the keys above it, and in a list of merges the first wins. New keys join `only_merged`.
fn merge(fields: &mut Fields, only_merged: &mut BTreeSet<Text>, source: Node) -> Result<(), LineError> {
    let line = source.line;
    let sources = if let Content::List(items) = source.content { items } else { vec![source] };
    for source in sources.into_iter().rev() {
        let Content::Map(merged) = source.content else {
            return Err(LineError::new(line, "<< takes a map or a list of maps"));
        };
        only_merged.extend(merged.keys().filter(|key| !fields.contains_key(*key)).cloned());
        fields.extend(merged);
    }
    Ok(())
}
