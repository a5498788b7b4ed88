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
            return Err(scanner.fault("this quote is meant for the shell; leave it out here"));
        }
        let start = scanner.clone();
        let path = Self::read(scanner)?;
        if path.steps.is_empty() {
            return Err(start.fault("expected a path, such as {.status.phase}"));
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
        vec![field(scanner).ok_or_else(|| scanner.fault("expected the name of a field"))?]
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
        name.push_str(scanner.take_while(|it| !(it == '\\' || it.is_whitespace() || ENDS_NAME.contains(it))));
        if !scanner.eat("\\") {
            return (!name.is_empty()).then_some(Pick::Field(name));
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
        return start.map(Pick::Index).ok_or_else(|| scanner.fault("expected an index, a name in quotes, * or ?(…)"));
    }
    let end = integer(scanner)?;
    let (has_stride, at_stride) = (scanner.eat_spaced(":"), scanner.clone());
    match if has_stride { integer(scanner)? } else { None } {
        Some(0) => Err(at_stride.fault("a step of 0 selects nothing")),
        stride => Ok(Pick::Slice { start, end, stride: stride.unwrap_or(1) }),
    }
}

fn integer(scanner: &mut Scanner<'_>) -> Result<Option<i64>, SyntaxError> {
    let start = scanner.clone();
    match scanner.take_while(|it| it.is_ascii_digit() || it == '-') {
        "" => Ok(None),
        digits => digits.parse::<i32>().map(|it| Some(it.into())).map_err(|_| start.fault("this is not an index")),
    }
}
