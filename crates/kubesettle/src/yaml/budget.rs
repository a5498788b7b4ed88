//! Limits on all the input of a command together, so that no input can exhaust the memory.

use super::node::check_depth;
use super::{Content, LineError, Node};

pub const MAX_INPUT_BYTES: usize = 128 << 20;
const MAX_OBJECTS: usize = 50_000;
/// Two bytes of text can be a value, and four a map, so the size of the text does not bound the memory.
const MAX_PARSED_BYTES: usize = 2 << 30;
/// A few lines of aliases of aliases could otherwise take all of `MAX_PARSED_BYTES`.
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
    pub fn count_input(&mut self, bytes: usize) -> Result<(), LineError> {
        if spend(&mut self.input, bytes, MAX_INPUT_BYTES) {
            return Ok(());
        }
        Err(LineError::new(1, format!("with this, the input has more than {} MiB", MAX_INPUT_BYTES >> 20)))
    }

    pub fn count_object(&mut self, line: usize) -> Result<(), LineError> {
        if spend(&mut self.objects, 1, MAX_OBJECTS) {
            return Ok(());
        }
        Err(LineError::new(line, format!("with this, the input has more than {MAX_OBJECTS} objects")))
    }

    /// Counts a node, without the nodes inside it.
    pub fn count_node(&mut self, node: &Node) -> Result<(), LineError> {
        if spend(&mut self.parsed, own_size(node), MAX_PARSED_BYTES) {
            return Ok(());
        }
        let message = format!("the values of the input would take more than {} GiB of memory", MAX_PARSED_BYTES >> 30);
        Err(LineError::new(node.line, message))
    }

    /// Counts a copy of `node` at this depth, before it is made.
    pub fn count_copy(&mut self, node: &Node, depth: usize, line: usize) -> Result<(), LineError> {
        check_depth(depth, line)?;
        self.count_copied_bytes(own_size(node), line)?;
        match &node.content {
            Content::Scalar(_) => Ok(()),
            Content::List(items) => items.iter().try_for_each(|item| self.count_copy(item, depth + 1, line)),
            Content::Map(fields) => fields.iter().try_for_each(|(key, field)| {
                self.count_copied_bytes(VALUE_BYTES + key.len(), line)?;
                self.count_copy(field, depth + 1, line)
            }),
        }
    }

    pub fn count_copied_bytes(&mut self, bytes: usize, line: usize) -> Result<(), LineError> {
        if spend(&mut self.copied, bytes, MAX_COPIED_BYTES) {
            return Ok(());
        }
        Err(LineError::new(line, format!("aliases or parameters expand to more than {} MiB", MAX_COPIED_BYTES >> 20)))
    }

    /// Whether a document of this size may be parsed once more.
    pub fn allows_rereading(&mut self, bytes: usize) -> bool {
        spend(&mut self.reread, bytes, MAX_REREAD_BYTES)
    }

    /// Adds what a copy of the budget has spent between these two states. If that is too much, it adds nothing.
    pub fn add_spending(&mut self, before: &Self, after: &Self) -> bool {
        let mut total = *self;
        let is_within_limits = spend(&mut total.objects, after.objects - before.objects, MAX_OBJECTS)
            && spend(&mut total.parsed, after.parsed - before.parsed, MAX_PARSED_BYTES)
            && spend(&mut total.copied, after.copied - before.copied, MAX_COPIED_BYTES)
            && spend(&mut total.reread, after.reread - before.reread, MAX_REREAD_BYTES);
        if is_within_limits {
            *self = total;
        }
        is_within_limits
    }

    /// A budget with only this much left for parsed values and for parsing again.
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

/// Returns whether the total is still within the limit.
fn spend(spent: &mut usize, amount: usize, limit: usize) -> bool {
    *spent = spent.saturating_add(amount);
    *spent <= limit
}
