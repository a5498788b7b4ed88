//! Reads the test in `[?…]`.

use regex::RegexBuilder;

use super::scanner::{Scanner, SyntaxError};
use super::{Operand, Operator, Path, Test};
use crate::json::Json;

/// Longest first, so that `<=` is not taken for `<`.
const OPERATORS: [(&str, Operator); 6] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("<", Operator::Less),
    (">", Operator::Greater),
];
const MAX_COMPILED_PATTERN_BYTES: usize = 1 << 20;

pub fn read(scanner: &mut Scanner<'_>) -> Result<Test, SyntaxError> {
    joined(scanner, "||", |scanner| joined(scanner, "&&", single).map(Test::All)).map(Test::Any)
}

/// Reads one or more parts with this operator between them.
fn joined(
    scanner: &mut Scanner<'_>,
    operator: &str,
    part: fn(&mut Scanner<'_>) -> Result<Test, SyntaxError>,
) -> Result<Vec<Test>, SyntaxError> {
    let mut parts = vec![part(scanner)?];
    while scanner.eat_spaced(operator) {
        parts.push(part(scanner)?);
    }
    Ok(parts)
}

fn single(scanner: &mut Scanner<'_>) -> Result<Test, SyntaxError> {
    if scanner.eat_spaced("!") {
        return Ok(Test::Not(Box::new(scanner.nested(single)?)));
    }
    if scanner.eat_spaced("(") {
        return closed(scanner, read);
    }
    for (function, is_anchored) in [("match(", true), ("search(", false)] {
        if scanner.eat_spaced(function) {
            return closed(scanner, |scanner| pattern_test(scanner, is_anchored));
        }
    }
    let left = operand(scanner)?;
    if let Some((_, operator)) = OPERATORS.into_iter().find(|(token, _)| scanner.eat_spaced(token)) {
        return Ok(Test::Compare(left, operator, operand(scanner)?, scanner.dialect));
    }
    scanner.skip_spaces();
    match left {
        _ if scanner.peek() == Some('=') => Err(scanner.error("a filter compares with ==")),
        Operand::Path(path) => Ok(Test::Exists(path)),
        _ => Err(scanner.error("expected one of == != < <= > >= here")),
    }
}

/// Reads what is inside a parenthesis that has been opened, and its end.
fn closed<'a, T>(
    scanner: &mut Scanner<'a>,
    inner: impl FnOnce(&mut Scanner<'a>) -> Result<T, SyntaxError>,
) -> Result<T, SyntaxError> {
    let inner = scanner.nested(inner)?;
    scanner.expect(")")?;
    Ok(inner)
}

fn pattern_test(scanner: &mut Scanner<'_>, is_anchored: bool) -> Result<Test, SyntaxError> {
    let subject = operand(scanner)?;
    scanner.expect(",")?;
    scanner.skip_spaces();
    let start = scanner.clone();
    let Operand::Literal(Json::String(pattern)) = operand(scanner)? else {
        return Err(start.error("expected a regular expression in quotes"));
    };
    let pattern = if is_anchored { format!("^(?:{pattern})$") } else { pattern.into() };
    let pattern = RegexBuilder::new(&pattern).size_limit(MAX_COMPILED_PATTERN_BYTES).build();
    Ok(Test::Matches(subject, pattern.map_err(|_| start.error("this is not a usable regular expression"))?))
}

fn operand(scanner: &mut Scanner<'_>) -> Result<Operand, SyntaxError> {
    if scanner.eat_spaced("length(") {
        return Ok(Operand::Length(Box::new(closed(scanner, operand)?)));
    }
    if scanner.eat_spaced("count(") {
        return closed(scanner, Path::read).map(Operand::Count);
    }
    if scanner.eat_spaced("value(") {
        return closed(scanner, Path::read).map(Operand::Path);
    }
    scanner.skip_spaces();
    match scanner.peek() {
        Some('@' | '$' | '.') => Path::read(scanner).map(Operand::Path),
        Some('\'' | '"') => Ok(Operand::Literal(scanner.quoted()?.into())),
        _ => {
            let start = scanner.clone();
            let word = scanner.take_while(|c| c.is_alphanumeric() || "+-._".contains(c));
            serde_json::from_str(word).map(Operand::Literal).map_err(|_| match word {
                "" => start.error("expected a path such as @.name, a number, or text in quotes"),
                _ => start.error(format!(r#"put {word} in quotes, as in "{word}"; a shell may have removed them"#)),
            })
        }
    }
}
