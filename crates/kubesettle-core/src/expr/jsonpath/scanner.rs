//! Steps through an expression, and points at an error in it.

use std::fmt;

use super::Dialect;

/// Far more than any real expression needs.
const MAX_SOURCE_BYTES: usize = 4096;
const MAX_DEPTH: usize = 32;

/// An expression that cannot be read. It displays as the cause, the expression, and a caret under the error.
#[derive(Debug, thiserror::Error)]
pub struct SyntaxError {
    message: String,
    expression: String,
    /// How many characters come before the error.
    column: usize,
}

impl SyntaxError {
    /// `column` characters come before the error.
    pub(crate) fn at(expression: &str, column: usize, message: impl Into<String>) -> Self {
        // A tab or a line break would move the text away from its caret.
        let expression = expression.replace(|c: char| c.is_whitespace() || c.is_control(), " ");
        Self { message: message.into(), expression, column }
    }

    /// Puts this text before the expression, and moves the caret to match.
    pub(crate) fn after(self, start: &str) -> Self {
        Self::at(&format!("{start}{}", self.expression), self.column + start.chars().count(), self.message)
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}\n{}^", self.message, self.expression, " ".repeat(self.column))
    }
}

#[derive(Clone)]
pub struct Scanner<'a> {
    source: &'a str,
    rest: &'a str,
    depth: usize,
    pub dialect: Dialect,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a str, dialect: Dialect) -> Result<Self, SyntaxError> {
        if source.len() > MAX_SOURCE_BYTES {
            let start = Self::new(&source[..source.floor_char_boundary(60)], dialect)?;
            return Err(start.error(format!("this is longer than {MAX_SOURCE_BYTES} bytes")));
        }
        Ok(Self { source, rest: source, depth: 0, dialect })
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn take(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    pub fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|next| !accepts(next)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    pub fn skip_spaces(&mut self) {
        self.rest = self.rest.trim_start();
    }

    /// Takes the token, if it comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    /// Takes the token and the spaces around it, if it comes next.
    pub fn eat_spaced(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(token) else { return false };
        self.rest = rest.trim_start();
        true
    }

    pub fn expect(&mut self, token: &str) -> Result<(), SyntaxError> {
        self.skip_spaces();
        if self.eat(token) { Ok(()) } else { Err(self.error(format!("expected {token} here"))) }
    }

    /// Reads something that can contain itself, within a limit that keeps the stack safe.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, SyntaxError>) -> Result<T, SyntaxError> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(format!("this is nested more than {MAX_DEPTH} levels deep")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// The text up to the closing quote, in the pieces that its unescaped dots divide it into.
    pub fn quoted_pieces(&mut self) -> Result<Vec<String>, SyntaxError> {
        let opening = self.clone();
        let quote = self.take();
        let mut pieces = Vec::new();
        let mut piece = String::new();
        loop {
            match self.take() {
                None => return Err(opening.error("this quote is never closed")),
                end if end == quote => {
                    pieces.push(piece);
                    return Ok(pieces);
                }
                Some('.') => pieces.push(std::mem::take(&mut piece)),
                Some('\\') => piece.extend(self.escaped()?),
                Some(other) => piece.push(other),
            }
        }
    }

    pub fn quoted(&mut self) -> Result<String, SyntaxError> {
        Ok(self.quoted_pieces()?.join("."))
    }

    fn escaped(&mut self) -> Result<Option<char>, SyntaxError> {
        Ok(match self.take() {
            Some('n') => Some('\n'),
            Some('r') => Some('\r'),
            Some('t') => Some('\t'),
            Some('u') => {
                let code = self.rest.get(..4).and_then(|digits| u32::from_str_radix(digits, 16).ok());
                let character = code.and_then(char::from_u32);
                let character = character.ok_or_else(|| self.error("expected the four hex digits of a character"))?;
                self.rest = &self.rest[4..];
                Some(character)
            }
            other => other,
        })
    }

    /// An error at the present position.
    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError::at(self.source, self.source[..self.source.len() - self.rest.len()].chars().count(), message)
    }
}
