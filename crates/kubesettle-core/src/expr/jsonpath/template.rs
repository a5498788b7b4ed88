//! The templates of `-o jsonpath=…`: text, with paths, quoted text and `range` in braces.

use std::str::FromStr;

use super::eval::{Found, Search, TooCostly};
use super::scanner::{Scanner, SyntaxError};
use super::{Dialect, Path};
use crate::json::{Json, as_text};

/// What to print of an object.
#[derive(Debug)]
pub struct Template(Vec<Part>);

#[derive(Debug)]
enum Part {
    Text(String),
    Values(Path),
    Range(Path, Vec<Part>),
}

impl FromStr for Template {
    type Err = SyntaxError;

    fn from_str(source: &str) -> Result<Self, SyntaxError> {
        parts(&mut Scanner::new(source, Dialect::ClientGo)?, Until::EndOfText).map(Self)
    }
}

/// What ends a list of parts.
#[derive(Clone, Copy, PartialEq)]
enum Until {
    EndOfText,
    /// The `{end}` of a `range`.
    EndOfRange,
}

fn parts(scanner: &mut Scanner<'_>, until: Until) -> Result<Vec<Part>, SyntaxError> {
    let in_range = until == Until::EndOfRange;
    let mut all = Vec::new();
    loop {
        all.push(Part::Text(scanner.take_while(|c| c != '{').to_owned()));
        if !scanner.eat_spaced("{") {
            return if in_range { Err(scanner.error("expected {end} here")) } else { Ok(all) };
        }
        if in_range && scanner.eat("end") {
            scanner.expect("}")?;
            return Ok(all);
        }
        let is_range = scanner.eat_spaced("range ");
        let part = match scanner.peek() {
            Some('\'' | '"') if !is_range => Part::Text(scanner.quoted()?),
            Some('.' | '$' | '@' | '[') => Part::Values(Path::read(scanner)?),
            _ => return Err(scanner.error("expected a path, such as .status.phase")),
        };
        scanner.expect("}")?;
        all.push(match part {
            Part::Values(path) if is_range => {
                Part::Range(path, scanner.nested(|scanner| parts(scanner, Until::EndOfRange))?)
            }
            other => other,
        });
    }
}

impl Template {
    /// A field that the object lacks prints as nothing.
    pub fn fill(&self, object: &Json) -> Result<String, TooCostly> {
        fill(&self.0, &mut Search::of(object), Found { value: object, observed_generation: None })
    }
}

fn fill<'a>(parts: &[Part], search: &mut Search<'a>, at: Found<'a>) -> Result<String, TooCostly> {
    let fill_one = |part: &Part| match part {
        Part::Text(text) => Ok(text.clone()),
        Part::Values(path) => {
            Ok(search.path(path, at)?.iter().map(|found| as_text(found.value)).collect::<Vec<_>>().join(" "))
        }
        Part::Range(path, body) => search.path(path, at)?.into_iter().map(|each| fill(body, search, each)).collect(),
    };
    parts.iter().map(fill_one).collect()
}
