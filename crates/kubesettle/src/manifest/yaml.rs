//! Builds documents from the parser's events, with kubectl's reading of anchors and merge keys.

use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Options, Parser, ScalarStyle, StrInput};
use serde_json::Value;

use super::node::{Content, Fault, Fields, Node, check_depth};
use super::scalar;

/// How many bytes anchors and aliases may copy. A few lines of aliases of aliases could otherwise fill any memory.
const MOST_COPIED: usize = 256 << 20;
/// Roughly what a node takes beside its text, with its share of a map.
const NODE_BYTES: usize = 128;

pub fn parse(text: &str) -> Result<Vec<Node>, Fault> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    let mut reader =
        Reader { parser: Parser::new_from_str_with_options(text, options), anchors: HashMap::new(), copied: 0 };
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (Event::DocumentStart(..), _) => reader.anchors.clear(),
            (Event::StreamStart | Event::DocumentEnd, _) => {}
            start => documents.push(reader.node(start, 0)?),
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    copied: usize,
}

impl<'a> Reader<'a> {
    /// The next event and its line.
    fn next(&mut self) -> Result<(Event<'a>, usize), Fault> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, span.start.line())),
            Some(Err(error)) => Err(Fault::new(error.marker().line(), format!("invalid YAML: {}", error.info()))),
            None => Ok((Event::StreamEnd, 0)),
        }
    }

    fn node(&mut self, (event, line): (Event<'a>, usize), depth: usize) -> Result<Node, Fault> {
        check_depth(depth, line)?;
        let anchor = event.anchor_id();
        let content = match event {
            Event::Scalar(text, style, _, tag) => {
                let tag = tag.as_ref().map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default());
                let value = scalar::resolve(&text, style == ScalarStyle::Plain, tag.as_deref());
                Content::Scalar(value.map_err(|message| Fault::new(line, message))?)
            }
            Event::SequenceStart(..) => self.list(depth)?,
            Event::MappingStart(..) => self.map(depth)?,
            Event::Alias(id) => {
                let anchored =
                    self.anchors.get(&id).ok_or_else(|| Fault::new(line, "this alias is inside its anchor"))?;
                charge(&mut self.copied, anchored, depth, line)?;
                anchored.content.clone()
            }
            _ => return Err(Fault::new(line, "invalid YAML: a value was expected")),
        };
        let node = Node { line, content };
        if let Some(id) = anchor {
            charge(&mut self.copied, &node, depth, line)?;
            self.anchors.insert(id, node.clone());
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Content, Fault> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Content::List(items)),
                start => items.push(self.node(start, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Content, Fault> {
        let mut fields = Fields::new();
        // Only these can be repeats: overriding a merged key is what merging is for.
        let mut written_here = HashSet::new();
        loop {
            let start = self.next()?;
            let is_merge = match &start.0 {
                Event::MappingEnd => return Ok(Content::Map(fields)),
                event => event.scalar() == Some(("<<", ScalarStyle::Plain)),
            };
            let key = self.node(start, depth + 1)?;
            let (line, key) = (key.line, key_text(key)?);
            let start = self.next()?;
            let value = Node { line, ..self.node(start, depth + 1)? };
            if is_merge {
                merge(&mut fields, value)?;
                continue;
            }
            if let (false, Some(earlier)) = (written_here.insert(key.clone()), fields.get(&key)) {
                value.check_repeat(&key, earlier)?;
            }
            fields.insert(key, value);
        }
    }
}

fn key_text(key: Node) -> Result<String, Fault> {
    match key.content {
        Content::Scalar(Value::String(text)) => Ok(text),
        Content::Scalar(value) if !value.is_null() => Ok(value.to_string()),
        _ => Err(Fault::new(key.line, format!("a key must be text, but this one is {}", key.describe()))),
    }
}

/// A merge overrides the keys above it, and in a list of merges the first wins.
fn merge(fields: &mut Fields, source: Node) -> Result<(), Fault> {
    let line = source.line;
    let sources = if let Content::List(items) = source.content { items } else { vec![source] };
    for source in sources.into_iter().rev() {
        let Content::Map(merged) = source.content else {
            return Err(Fault::new(line, "<< takes a map or a list of maps"));
        };
        fields.extend(merged);
    }
    Ok(())
}

/// Accounts for a copy of `node` at this depth, before it is made.
fn charge(copied: &mut usize, node: &Node, depth: usize, line: usize) -> Result<(), Fault> {
    check_depth(depth, line)?;
    *copied += NODE_BYTES + node.text().map_or(0, str::len);
    if *copied > MOST_COPIED {
        return Err(Fault::new(line, format!("its aliases expand to more than {} MiB", MOST_COPIED >> 20)));
    }
    match &node.content {
        Content::Scalar(_) => Ok(()),
        Content::List(items) => items.iter().try_for_each(|item| charge(copied, item, depth + 1, line)),
        Content::Map(fields) => fields.iter().try_for_each(|(key, field)| {
            *copied += key.len();
            charge(copied, field, depth + 1, line)
        }),
    }
}
