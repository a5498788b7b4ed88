//! CEL as Flux has it: the object's top-level keys are the variables, with optionals, strings, sets and encoders.

mod absence;
mod analysis;
mod library;
mod meter;
mod omit;
#[cfg(test)]
mod tests;
mod values;

use cel::common::types::{CelBool, CelString};
use cel::common::value::Val;
use cel::{Context, ExecutionError, IdedExpr};

pub use self::absence::AbsentCondition;
use self::absence::WithPlaceholders;
use super::{EvalError, Reads};
use crate::expr::jsonpath::SyntaxError;
use crate::json::{Json, json};
use crate::status::{Condition, shortened};

const MAX_SOURCE_BYTES: usize = 16 * 1024;
/// Both the parser and the interpreter recurse, on whatever stack the caller has.
const MAX_DEPTH: u16 = 32;

#[derive(Debug)]
pub struct Expression {
    metered: IdedExpr,
    with_placeholders: Option<WithPlaceholders>,
    reads: Reads,
}

impl Expression {
    pub fn compile(source: &str) -> Result<Self, SyntaxError> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(SyntaxError::at(
                &shortened(source),
                0,
                format!("this is longer than {MAX_SOURCE_BYTES} bytes"),
            ));
        }
        let parser = library::environment().parser().max_recursion_depth(MAX_DEPTH).enable_ident_escape_syntax(true);
        let mut tree = parser.parse(source).map_err(|failure| syntax_error(source, &failure))?;
        let reads = analysis::analyze(&tree).map_err(|error| {
            let start = source.find(error.word()).unwrap_or_default();
            SyntaxError::at(source, source[..start].chars().count(), error.to_string())
        })?;
        let mut with_placeholders = WithPlaceholders::of(&tree);
        if let Some(copy) = &mut with_placeholders {
            meter::install(&mut copy.tree);
        }
        meter::install(&mut tree);
        Ok(Self { metered: tree, with_placeholders, reads })
    }

    pub fn reads(&self) -> &Reads {
        &self.reads
    }

    pub fn is_true_of(&self, object: &Json) -> Result<bool, EvalError> {
        evaluate(&self.metered, &self.variables(object), as_bool)?
    }

    /// `None` if it gives anything but text.
    pub fn text_for(&self, object: &Json) -> Option<String> {
        let as_text = |value: &dyn Val| value.downcast_ref::<CelString<'_>>().map(|text| text.inner().to_owned());
        evaluate(&self.metered, &self.variables(object), as_text).ok()?
    }

    /// For an expression that is true of the object, the condition whose absence is the reason.
    pub fn absent_condition(&self, object: &Json) -> Option<AbsentCondition> {
        let copy = self.with_placeholders.as_ref()?;
        let generation = &object["metadata"]["generation"];
        let placeholder =
            |status: &str| json!({"status": status, "reason": "", "message": "", "observedGeneration": generation});
        let is_false_with = |status: &str| {
            let placeholders = [placeholder(status), placeholder("Unknown")];
            let mut variables = self.variables(object);
            variables.add_variable_as_val(absence::PLACEHOLDER, values::of_json(&placeholders[0]));
            variables.add_variable_as_val(absence::UNKNOWN_PLACEHOLDER, values::of_json(&placeholders[1]));
            evaluate(&copy.tree, &variables, as_bool) == Ok(Ok(false))
        };
        let may_be_true = !is_false_with("True");
        let may_be_false = !is_false_with("False");
        if may_be_true && may_be_false {
            return None;
        }
        let name = copy.types.iter().find(|name| Condition::find(&object["status"], name).is_none()).cloned();
        Some(AbsentCondition { name, may_be_true, may_be_false })
    }

    /// The [absent condition](Self::absent_condition), if its absence keeps the expression from showing a success.
    ///
    /// A condition that may be false, such as Degraded, may never come. It need not, if there is other evidence.
    pub fn awaited_condition(&self, object: &Json) -> Option<AbsentCondition> {
        self.absent_condition(object).filter(|absent| !absent.may_be_false || !self.reads.has_evidence_in(object))
    }

    fn variables<'a>(&self, object: &'a Json) -> Context<'a, 'a> {
        let mut context = Context::with_env(library::environment().clone());
        for (name, value) in object.as_object().into_iter().flatten() {
            if self.reads.includes(name) && !value.is_null() {
                context.add_variable_as_val(name, values::of_json(value));
            }
        }
        if self.reads.has_conditions() {
            context.add_variable_as_val(library::CONDITIONS, values::of_conditions(&object["status"]));
        }
        context
    }
}

fn evaluate<T>(tree: &IdedExpr, variables: &Context<'_, '_>, read: impl FnOnce(&dyn Val) -> T) -> Result<T, EvalError> {
    let result = meter::within_budget(|| cel::Value::resolve_val(tree, variables));
    result
        .ok_or(EvalError::Overrun)?
        .map(|value| read(value.as_ref()))
        .map_err(|error| EvalError::Error(explain(&error)))
}

fn as_bool(value: &dyn Val) -> Result<bool, EvalError> {
    match value.downcast_ref::<CelBool>() {
        Some(answer) => Ok(*answer.inner()),
        None => Err(EvalError::NotBoolean(format!("a value of type {}", value.get_type().name()))),
    }
}

fn explain(error: &ExecutionError) -> String {
    match error {
        ExecutionError::NoSuchKey(name) | ExecutionError::UndeclaredReference(name) => {
            format!("no such key: {}", shortened(name))
        }
        ExecutionError::NoSuchOverload(overload) => {
            let (name, types) = (overload.function().trim_matches(['_', '@']), overload.argument_types().join(" and "));
            format!("{name} does not apply to {types}")
        }
        ExecutionError::IndexOutOfBounds(_) => "an index is out of bounds".to_owned(),
        other => shortened(&other.to_string()),
    }
}

/// The parser's first error, with its line and column turned into a position in the whole source.
fn syntax_error(source: &str, failure: &cel::ParseErrors) -> SyntaxError {
    let Some(first) = failure.errors.first() else { return SyntaxError::at(source, 0, "this is not CEL") };
    let (line, column) = first.pos;
    let earlier_lines = source.split_inclusive('\n').take(usize::try_from(line - 1).unwrap_or_default());
    let position = earlier_lines.flat_map(str::chars).count() + usize::try_from(column - 1).unwrap_or_default();
    SyntaxError::at(source, position, simplify(&first.msg))
}

/// Shortens a message of the parser, which lists every token that could have come.
fn simplify(message: &str) -> String {
    let message = message.trim_start_matches("Syntax error: ").replace("'<EOF>'", "the end");
    match message.split_once(" expecting {") {
        _ if message.contains("Recursion limit") => format!("this is nested more than {MAX_DEPTH} levels deep"),
        Some((found, _)) => {
            found.replace("mismatched input", "did not expect").replace("extraneous input", "did not expect")
        }
        None => message.replace("mismatched input", "did not expect").replace(" expecting ", ", but "),
    }
}
