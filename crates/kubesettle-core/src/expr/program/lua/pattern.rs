//! Counts the steps that Lua's matcher would take, before it is allowed to run.
//!
//! It backtracks and cannot be interrupted, so a short pattern could hold it for years. This one goes the same way but
//! can stop. Only the count is used: the result comes from Lua.

/// Lua gives up beyond this, with an error of its own.
const MAX_DEPTH: usize = 200;

/// The steps have run out, or Lua would raise an error here.
struct Stop;

/// The steps that a search would take, up to `max_steps`.
///
/// `start` is as Lua takes it: from 1, or from the end if it is negative.
pub fn steps(text: &[u8], pattern: &[u8], start: isize, finds_all: bool, max_steps: u64) -> u64 {
    let mut matcher = Matcher::new(text, max_steps);
    let start =
        if start < 0 { text.len().saturating_add_signed(start) } else { start.unsigned_abs().saturating_sub(1) };
    let _ = matcher.search(pattern, start, |_, _| finds_all);
    matcher.steps.min(max_steps)
}

struct Matcher<'a> {
    text: &'a [u8],
    /// Where each capture begins, and ends once it is closed.
    captures: Vec<(usize, Option<usize>)>,
    steps: u64,
    max_steps: u64,
}

impl<'a> Matcher<'a> {
    fn new(text: &'a [u8], max_steps: u64) -> Self {
        Self { text, captures: Vec::new(), steps: 0, max_steps }
    }

    /// Calls `goes_on` with the start and end of each match, until it returns false.
    fn search(
        &mut self,
        pattern: &[u8],
        mut start: usize,
        mut goes_on: impl FnMut(usize, usize) -> bool,
    ) -> Result<(), Stop> {
        let is_anchored = pattern.starts_with(b"^");
        let pattern = if is_anchored { &pattern[1..] } else { pattern };
        while start <= self.text.len() {
            self.captures.clear();
            let end = self.end_of_match(start, pattern, 0)?;
            if end.is_some_and(|end| !goes_on(start, end)) || is_anchored {
                break;
            }
            start = end.unwrap_or_default().max(start + 1);
        }
        Ok(())
    }

    fn count(&mut self, steps: usize) -> Result<(), Stop> {
        self.steps += steps as u64;
        if self.steps < self.max_steps { Ok(()) } else { Err(Stop) }
    }

    fn accepts(&mut self, class: &[u8], at: usize) -> Result<bool, Stop> {
        self.count(class.len().div_ceil(8))?;
        Ok(self.text.get(at).is_some_and(|byte| is_in_class(*byte, class)))
    }

    fn end_of_match(&mut self, mut at: usize, mut pattern: &[u8], depth: usize) -> Result<Option<usize>, Stop> {
        if depth > MAX_DEPTH {
            return Err(Stop);
        }
        loop {
            self.count(1)?;
            let (next, rest) = match pattern {
                [] => return Ok(Some(at)),
                [b'$'] => return Ok(if at == self.text.len() { Some(at) } else { None }),
                [b'(' | b')', ..] => return self.with_capture(at, pattern, depth),
                [b'%', b'b', open, close, rest @ ..] => (self.end_of_balanced(at, *open, *close)?, rest),
                [b'%', b'f', rest @ ..] => {
                    if !rest.starts_with(b"[") {
                        return Err(Stop);
                    }
                    let (set, rest) = split_class(rest).ok_or(Stop)?;
                    (self.end_of_frontier(at, set)?, rest)
                }
                [b'%', digit @ b'0'..=b'9', rest @ ..] => (self.end_of_back_reference(at, digit - b'0')?, rest),
                _ => match split_class(pattern).ok_or(Stop)? {
                    (class, [suffix @ (b'*' | b'+' | b'-' | b'?'), rest @ ..]) => {
                        if let Some(end) = self.end_of_repeats(at, class, *suffix, rest, depth)? {
                            return Ok(Some(end));
                        }
                        // What remains is to repeat it no times.
                        let may_skip = *suffix == b'?' || *suffix != b'+' && !self.accepts(class, at)?;
                        (if may_skip { Some(at) } else { None }, rest)
                    }
                    (class, rest) => (if self.accepts(class, at)? { Some(at + 1) } else { None }, rest),
                },
            };
            let Some(next) = next else { return Ok(None) };
            at = next;
            pattern = rest;
        }
    }

    /// Matches `%f[SET]`: the place where a byte that is not in the set is followed by one that is.
    fn end_of_frontier(&mut self, at: usize, set: &[u8]) -> Result<Option<usize>, Stop> {
        self.count(set.len())?;
        let byte = |at: Option<usize>| at.and_then(|at| self.text.get(at)).copied().unwrap_or_default();
        let is_frontier = !is_in_class(byte(at.checked_sub(1)), set) && is_in_class(byte(Some(at)), set);
        Ok(if is_frontier { Some(at) } else { None })
    }

    /// Matches `%1` to `%9`: the text of that capture.
    fn end_of_back_reference(&mut self, at: usize, number: u8) -> Result<Option<usize>, Stop> {
        let index = usize::from(number).checked_sub(1);
        let &(start, end) = index.and_then(|index| self.captures.get(index)).ok_or(Stop)?;
        let end = end.ok_or(Stop)?;
        // A position capture is stored backwards, so that it has no text and never matches.
        let captured = self.text.get(start..end);
        self.count(captured.map_or(0, <[u8]>::len) / 8)?;
        match captured {
            Some(captured) if self.text[at..].starts_with(captured) => Ok(Some(at + captured.len())),
            _ => Ok(None),
        }
    }

    /// Matches one or more repeats of the class, and then the rest. It tries nothing if the class does not accept the first byte.
    fn end_of_repeats(
        &mut self,
        at: usize,
        class: &[u8],
        suffix: u8,
        rest: &[u8],
        depth: usize,
    ) -> Result<Option<usize>, Stop> {
        if !self.accepts(class, at)? {
            return Ok(None);
        }
        let mut end = at;
        if suffix == b'-' {
            loop {
                let found = self.end_of_match(end, rest, depth + 1)?;
                if found.is_some() || !self.accepts(class, end)? {
                    return Ok(found);
                }
                end += 1;
            }
        }
        end += 1;
        while suffix != b'?' && self.accepts(class, end)? {
            end += 1;
        }
        for start in (at + usize::from(suffix != b'*')..=end).rev() {
            if let Some(found) = self.end_of_match(start, rest, depth + 1)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn with_capture(&mut self, at: usize, pattern: &[u8], depth: usize) -> Result<Option<usize>, Stop> {
        let before = self.captures.clone();
        let rest = match pattern {
            [b'(', b')', rest @ ..] => {
                self.captures.push((at + 1, Some(at)));
                rest
            }
            [b'(', rest @ ..] => {
                self.captures.push((at, None));
                rest
            }
            _ => {
                self.captures.iter_mut().rfind(|(_, end)| end.is_none()).ok_or(Stop)?.1 = Some(at);
                &pattern[1..]
            }
        };
        let end = self.end_of_match(at, rest, depth + 1)?;
        self.captures = before;
        Ok(end)
    }

    fn end_of_balanced(&mut self, at: usize, open: u8, close: u8) -> Result<Option<usize>, Stop> {
        if self.text.get(at) != Some(&open) {
            return Ok(None);
        }
        let mut unclosed = 1_usize;
        for (index, byte) in self.text.iter().enumerate().skip(at + 1) {
            self.count(1)?;
            if *byte == close {
                unclosed -= 1;
            } else if *byte == open {
                unclosed += 1;
            }
            if unclosed == 0 {
                return Ok(Some(index + 1));
            }
        }
        Ok(None)
    }
}

/// The part of a pattern that stands for one byte, and what follows it.
fn split_class(pattern: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = match pattern.first()? {
        b'%' => 2,
        b'[' => {
            // The first member can be a ].
            let mut end = if pattern.get(1) == Some(&b'^') { 2 } else { 1 };
            loop {
                end += if *pattern.get(end)? == b'%' { 2 } else { 1 };
                if *pattern.get(end)? == b']' {
                    break end + 1;
                }
            }
        }
        _ => 1,
    };
    pattern.split_at_checked(length)
}

fn is_in_class(byte: u8, class: &[u8]) -> bool {
    match class {
        [b'.'] => true,
        [b'%', letter] => is_in_named_class(byte, *letter),
        [b'[', b'^', members @ .., b']'] => !is_member(byte, members),
        [b'[', members @ .., b']'] => is_member(byte, members),
        _ => class == [byte],
    }
}

fn is_member(byte: u8, mut members: &[u8]) -> bool {
    loop {
        members = match members {
            [] => return false,
            [b'%', letter, rest @ ..] if !is_in_named_class(byte, *letter) => rest,
            [b'%', _, ..] => return true,
            [low, b'-', high, rest @ ..] if !(*low..=*high).contains(&byte) => rest,
            [_, b'-', _, ..] => return true,
            [single, rest @ ..] if *single != byte => rest,
            _ => return true,
        };
    }
}

fn is_in_named_class(byte: u8, letter: u8) -> bool {
    let is_in = match letter.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'g' => byte.is_ascii_graphic(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => matches!(byte, b' ' | b'\t'..=b'\r'),
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        b'z' => byte == 0,
        _ => return byte == letter,
    };
    is_in != letter.is_ascii_uppercase()
}

#[cfg(test)]
mod tests {
    use mlua::Lua;
    use proptest::prelude::*;

    use super::Matcher;

    proptest! {
        #![proptest_config(crate::seeded(4000))]

        /// If it ended its search before Lua does, its count would be too low.
        #[test]
        fn it_finds_the_match_that_lua_finds(
            text in "[ab1 ()]{0,8}",
            pattern in r"\^?(([ab1.]|%[adsS(]|\[\^?(\]|a-b|%d|1|-){1,2}\])[*+?-]?|[()]|\(\)|\(.\)|%b\(\)|%f\[%a\]|%1){0,5}\$?",
        ) {
            let lua = Lua::new();
            let by_lua = lua.load("return string.find(...)").call::<(Option<usize>, Option<usize>)>((&*text, &*pattern));
            let mut ours = None;
            let ended = Matcher::new(text.as_bytes(), u64::MAX).search(pattern.as_bytes(), 0, |start, end| {
                ours = Some((start + 1, end));
                false
            });
            // A pattern with no special character is searched for as plain text.
            let is_plain = !pattern.contains(['^', '$', '*', '+', '?', '.', '(', '[', '%', '-']);
            if let (Ok((start, end)), false) = (by_lua, is_plain) {
                prop_assert!(ended.is_ok());
                prop_assert_eq!(ours, start.zip(end));
            }
        }
    }
}
