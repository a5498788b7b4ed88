//! Reads a path's steps.

use super::scanner::{Scanner, SyntaxError};
use super::{Dialect, Path, Pick, Step, filter};

/// What ends a field's name. Unlike in the RFC, `-` and `/` do not.
const ENDS_NAME: &str = ".,[]$@{}()=!<>&|'\"";

impl Path {
    /// Reads `{.a.b}`, or one of `{a.b}`, `.a.b` and `a.b`.
    pub fn read_relaxed(scanner: &mut Scanner<'_>) -> Result<Self, SyntaxError> {
        let has_braces = scanner.eat_spaced("{");
        if matches!(scanner.peek(), Some('\'' | '"')) {
            return Err(scanner.error("this quote is meant for the shell; leave it out here"));
        }
        let start = scanner.clone();
        let path = Self::read(scanner)?;
        if path.steps.is_empty() {
            return Err(start.error("expected a path, such as {.status.phase}"));
        }
        if has_braces {
            scanner.expect("}")?;
        }
        Ok(path)
    }

    pub(super) fn read(scanner: &mut Scanner<'_>) -> Result<Self, SyntaxError> {
        let has_dollar = scanner.eat("$");
        let mut steps = Vec::new();
        if !has_dollar && !scanner.eat("@") {
            steps.extend(field(scanner).map(|pick| Step { is_recursive: false, picks: vec![pick] }));
        }
        while let Some(step) = step(scanner)? {
            steps.push(step);
        }
        Ok(Self { is_absolute: has_dollar && scanner.dialect == Dialect::Rfc9535, steps })
    }
}

fn step(scanner: &mut Scanner<'_>) -> Result<Option<Step>, SyntaxError> {
    let is_recursive = scanner.eat("..");
    let has_dot = is_recursive || scanner.eat(".");
    let picks = if scanner.eat("[") {
        scanner.nested(brackets)?
    } else if has_dot {
        vec![field(scanner).ok_or_else(|| scanner.error("expected the name of a field"))?]
    } else {
        return Ok(None);
    };
    Ok(Some(Step { is_recursive, picks }))
}

fn field(scanner: &mut Scanner<'_>) -> Option<Pick> {
    if scanner.eat("*") {
        return Some(Pick::Every);
    }
    let mut name = String::new();
    loop {
        name.push_str(scanner.take_while(|c| !(c == '\\' || c.is_whitespace() || ENDS_NAME.contains(c))));
        if !scanner.eat("\\") {
            return if name.is_empty() { None } else { Some(Pick::Field(name)) };
        }
        name.extend(scanner.take());
    }
}

fn brackets(scanner: &mut Scanner<'_>) -> Result<Vec<Pick>, SyntaxError> {
    if scanner.eat("]") {
        return Ok(vec![Pick::Index(0)]);
    }
    let mut picks = vec![pick(scanner)?];
    while scanner.eat_spaced(",") {
        picks.push(pick(scanner)?);
    }
    scanner.expect("]")?;
    Ok(picks)
}

fn pick(scanner: &mut Scanner<'_>) -> Result<Pick, SyntaxError> {
    scanner.skip_spaces();
    if scanner.eat("*") {
        return Ok(Pick::Every);
    }
    if scanner.eat("?") {
        return filter::read(scanner).map(Pick::Filter);
    }
    if matches!(scanner.peek(), Some('\'' | '"')) {
        let pieces = scanner.quoted_pieces()?;
        let name = pieces.join(".");
        return Ok(if pieces.len() > 1 { Pick::Dotted(name, pieces) } else { Pick::Field(name) });
    }
    let start = integer(scanner)?;
    if !scanner.eat_spaced(":") {
        return start.map(Pick::Index).ok_or_else(|| scanner.error("expected an index, a name in quotes, * or ?(…)"));
    }
    let end = integer(scanner)?;
    if !scanner.eat_spaced(":") {
        return Ok(Pick::Slice { start, end, stride: 1 });
    }
    let at_stride = scanner.clone();
    let stride = integer(scanner)?.unwrap_or(1);
    if stride == 0 {
        return Err(at_stride.error("a step of 0 selects nothing"));
    }
    Ok(Pick::Slice { start, end, stride })
}

fn integer(scanner: &mut Scanner<'_>) -> Result<Option<i64>, SyntaxError> {
    let start = scanner.clone();
    match scanner.take_while(|c| c.is_ascii_digit() || c == '-') {
        "" => Ok(None),
        digits => {
            digits.parse::<i32>().map(|index| Some(index.into())).map_err(|_| start.error("this is not an index"))
        }
    }
}
