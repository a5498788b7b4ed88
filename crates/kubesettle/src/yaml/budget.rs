//! What all the input of a command may take, so that no input can exhaust the memory.

use super::node::{Content, Fault, Node, check_depth};

pub const MAX_INPUT_BYTES: usize = 128 << 20;
const MAX_OBJECTS: usize = 50_000;
/// Two bytes of text can be a value, and four a map, so the size of the text is no bound on this.
const MAX_PARSED_BYTES: usize = 2 << 30;
/// A few lines of aliases of aliases could otherwise take all of the above.
const MAX_COPIED_BYTES: usize = 256 << 20;
const MAX_REREAD_BYTES: usize = 32 << 20;

/// Roughly what a value takes beside its text.
const VALUE_BYTES: usize = 64;
/// Even a map with one field has room for eleven.
const MAP_BYTES: usize = 800;

/// What has been spent so far.
#[derive(Clone, Copy, Default)]
pub struct Budget {
    input: usize,
    objects: usize,
    parsed: usize,
    copied: usize,
    reread: usize,
}

impl Budget {
    pub fn read(&mut self, bytes: usize) -> Result<(), Fault> {
        check(spend(&mut self.input, bytes, MAX_INPUT_BYTES), 1, || {
            format!("with this, the input has more than {} MiB", MAX_INPUT_BYTES >> 20)
        })
    }

    pub fn count_object(&mut self, line: usize) -> Result<(), Fault> {
        check(spend(&mut self.objects, 1, MAX_OBJECTS), line, || {
            format!("with this, the input has more than {MAX_OBJECTS} objects")
        })
    }

    /// Accounts for a node, without those inside it.
    pub fn keep(&mut self, node: &Node) -> Result<(), Fault> {
        check(spend(&mut self.parsed, own_size(node), MAX_PARSED_BYTES), node.line, || {
            format!("the values of the input would take more than {} GiB of memory", MAX_PARSED_BYTES >> 30)
        })
    }

    /// Accounts for a copy of `node` at this depth, before it is made.
    pub fn copy(&mut self, node: &Node, depth: usize, line: usize) -> Result<(), Fault> {
        check_depth(depth, line)?;
        self.copy_bytes(own_size(node), line)?;
        match &node.content {
            Content::Scalar(_) => Ok(()),
            Content::List(items) => items.iter().try_for_each(|item| self.copy(item, depth + 1, line)),
            Content::Map(fields) => fields.iter().try_for_each(|(key, field)| {
                self.copy_bytes(VALUE_BYTES + key.len(), line)?;
                self.copy(field, depth + 1, line)
            }),
        }
    }

    pub fn copy_bytes(&mut self, bytes: usize, line: usize) -> Result<(), Fault> {
        check(spend(&mut self.copied, bytes, MAX_COPIED_BYTES), line, || {
            format!("aliases or parameters expand to more than {} MiB", MAX_COPIED_BYTES >> 20)
        })
    }

    /// Whether a document of this size may be parsed once more.
    pub fn allows_rereading(&mut self, bytes: usize) -> bool {
        spend(&mut self.reread, bytes, MAX_REREAD_BYTES)
    }

    /// One with only this much left for parsed values and for parsing again.
    #[cfg(test)]
    pub fn nearly_spent(left: usize) -> Self {
        Self { parsed: MAX_PARSED_BYTES - left, reread: MAX_REREAD_BYTES - left, ..Self::default() }
    }
}

fn own_size(node: &Node) -> usize {
    match &node.content {
        Content::Map(fields) if !fields.is_empty() => MAP_BYTES,
        _ => VALUE_BYTES + node.text().map_or(0, str::len),
    }
}

fn spend(spent: &mut usize, amount: usize, most: usize) -> bool {
    *spent = spent.saturating_add(amount);
    *spent <= most
}

fn check(is_within: bool, line: usize, message: impl FnOnce() -> String) -> Result<(), Fault> {
    if is_within { Ok(()) } else { Err(Fault::new(line, message())) }
}
