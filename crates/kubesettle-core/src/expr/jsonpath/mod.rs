//! JSONPath: client-go's dialect with kubectl's relaxed forms, and the spellings of RFC 9535.
//!
//! One grammar takes both. A step that finds nothing is never an error: the field may not be set yet.

mod eval;
mod filter;
mod parse;
mod scanner;
mod template;
#[cfg(test)]
mod tests;

pub use eval::Found;
use regex::Regex;
pub use scanner::{Scanner, SyntaxError};
pub use template::Template;

use crate::json::Json;

/// Decides the few expressions that are valid in both dialects and mean different things.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    /// In a filter, `$` is the element, and an element that lacks an operand fails even `!=`.
    ClientGo,
    /// In a filter, `$` is the whole object, and a missing operand differs from any value.
    Rfc9535,
}

#[derive(Debug)]
pub struct Path {
    /// Whether it starts at the whole object even inside a filter.
    is_absolute: bool,
    steps: Vec<Step>,
}

#[derive(Debug)]
struct Step {
    /// Whether it applies at every depth, as after `..`.
    is_recursive: bool,
    picks: Vec<Pick>,
}

/// Which children of a value a step selects.
#[derive(Debug)]
enum Pick {
    Field(String),
    /// A quoted name with dots: one field to the RFC, and a path to client-go. The first is tried first.
    Dotted(String, Vec<String>),
    Every,
    Index(i64),
    Slice {
        start: Option<i64>,
        end: Option<i64>,
        stride: i64,
    },
    Filter(Test),
}

#[derive(Debug)]
enum Test {
    Any(Vec<Test>),
    All(Vec<Test>),
    Not(Box<Test>),
    Exists(Path),
    Compare(Operand, Operator, Operand, Dialect),
    Matches(Operand, Regex),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Debug)]
enum Operand {
    Literal(Json),
    Path(Path),
    Length(Box<Operand>),
    Count(Path),
}
