//! What a user can ask of an object in place of our own rule.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::jsonpath::{Dialect, Found, Path, Scanner, SyntaxError};
use super::program::{EvalError, Expression, Function};
use crate::error::InputError;
use crate::json::{Json, as_text, items, text};
use crate::status::{self, Field, ObservedGeneration, shortened, with_reason};

const CEL: &str = "cel=";

/// Something to wait for in place of the rule of an object's kind.
///
/// It is parsed from the text that `--for` takes, or made in Rust with [`Self::from_fn`].
///
/// | text | holds when |
/// | --- | --- |
/// | `condition=TYPE[=VALUE]` | that entry of `status.conditions` has this status, by default `True` |
/// | `jsonpath={PATH}[=VALUE]` | the field is set, or has this value |
/// | `cel=EXPRESSION` | the CEL expression is true of the object |
/// | `create` | the object exists |
/// | `delete` | the object has gone |
///
/// Parsing fails with an [`InputError`], whose message has a caret under the place that cannot be read.
///
/// ```no_run
/// use kubesettle_core::Condition;
///
/// let ready: Condition = "condition=Ready".parse()?;
/// let running: Condition = "jsonpath={.status.phase}=Running".parse()?;
/// let has_url = Condition::from_fn("it has a URL", |object: &serde_json::Value| object["status"]["url"].is_string());
/// # Ok::<(), kubesettle_core::InputError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Condition {
    source: Arc<str>,
    dialect: Dialect,
    form: Arc<Form>,
}

#[derive(Debug)]
enum Form {
    Create,
    Delete,
    /// An entry of `status.conditions`.
    Status {
        name: String,
        value: String,
    },
    /// A JSONPath. `spelled` is the path as the user wrote it.
    Field {
        path: Path,
        spelled: String,
        value: Option<String>,
    },
    Cel(Expression),
    Function(Function<bool>),
}

/// Whether a message may quote an object's values.
#[derive(Clone, Copy, PartialEq)]
pub enum Secrecy {
    Public,
    /// It quotes neither the object's values nor the expected one.
    Secret,
}

/// The result of testing a condition on one version of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reading {
    /// It holds. If it read the status, this is the generation that the status describes.
    Met(Option<ObservedGeneration>),
    /// It does not hold yet, for this reason.
    Unmet(String),
    /// The condition does not fit the object, so waiting cannot help.
    Misfit(String),
    /// Its expression ran past its limits.
    Overrun,
}

impl FromStr for Condition {
    type Err = InputError;

    fn from_str(source: &str) -> Result<Self, InputError> {
        Self::read(source, Dialect::ClientGo).map_err(|error| InputError::new(error.to_string()))
    }
}

impl Condition {
    /// Holds where `test` is true of the object, read as its type or as a `serde_json::Value`.
    ///
    /// Messages call it by its `description`, such as "it has an address". An object that does not fit the type does not
    /// meet it, and nor does one whose status is about an earlier spec. The test is called often, and must not block.
    pub fn from_fn<Object: DeserializeOwned>(
        description: &str,
        test: impl Fn(&Object) -> bool + Send + Sync + 'static,
    ) -> Self {
        let form = Arc::new(Form::Function(Function::new(test)));
        Self { source: description.into(), dialect: Dialect::ClientGo, form }
    }

    pub(crate) fn function(&self) -> Option<&Function<bool>> {
        if let Form::Function(function) = &*self.form { Some(function) } else { None }
    }

    pub(crate) fn read(source: &str, dialect: Dialect) -> Result<Self, SyntaxError> {
        if let Some(expression) = source.strip_prefix(CEL) {
            let form = Form::Cel(Expression::compile(expression).map_err(|error| error.after(CEL))?);
            return Ok(Self { source: source.into(), dialect, form: Arc::new(form) });
        }
        let scanner = &mut Scanner::new(source, dialect)?;
        let form = if source.eq_ignore_ascii_case("create") {
            Form::Create
        } else if source.eq_ignore_ascii_case("delete") {
            Form::Delete
        } else if scanner.eat("condition=") {
            let name = scanner.take_while(|c| c != '=').to_owned();
            if name.is_empty() {
                return Err(scanner.error("expected the condition's type, such as Ready"));
            }
            Form::Status { name, value: expected_value(scanner)?.unwrap_or("True").to_owned() }
        } else if scanner.eat("jsonpath=") {
            let start = scanner.rest();
            let path = Path::read_relaxed(scanner)?;
            let spelled = start[..start.len() - scanner.rest().len()].to_owned();
            let value = expected_value(scanner)?.map(|value| value.trim_matches(['\'', '"']).trim().to_owned());
            Form::Field { path, spelled, value }
        } else {
            return Err(scanner
                .error("expected condition=TYPE[=VALUE], jsonpath={PATH}[=VALUE], cel=EXPRESSION, create or delete"));
        };
        Ok(Self { source: source.into(), dialect, form: Arc::new(form) })
    }

    /// Its text, with the value that a field must have replaced by what `replace` gives for the path and that value.
    pub(crate) fn with_expected(&self, replace: impl FnOnce(&str, &str) -> String) -> String {
        match &*self.form {
            Form::Field { spelled, value: Some(value), .. } if !value.is_empty() => {
                format!("jsonpath={spelled}={}", replace(spelled, value))
            }
            _ => self.source.to_string(),
        }
    }

    /// Another condition in the same dialect, if that is one.
    pub(crate) fn with_source(&self, source: &str) -> Option<Self> {
        Self::read(source, self.dialect).ok()
    }

    pub(crate) fn is_rfc9535(&self) -> bool {
        self.dialect == Dialect::Rfc9535
    }

    pub(crate) fn is_cel(&self) -> bool {
        matches!(*self.form, Form::Cel(_))
    }

    /// What it reads of an object that is not a Secret.
    pub(crate) fn fields(&self, object: &Json) -> Vec<Field> {
        match &*self.form {
            Form::Create | Form::Delete | Form::Function(_) => Vec::new(),
            Form::Status { name, .. } => {
                let found = items(&object["status"]["conditions"])
                    .iter()
                    .find(|entry| text(&entry["type"]).eq_ignore_ascii_case(name));
                vec![Field::of_condition("status", name, found.map(status::Condition))]
            }
            Form::Field { path, spelled, .. } => {
                let found = path.find(object).unwrap_or_default().first().map_or(&Json::Null, |found| found.value);
                vec![Field::new(spelled.trim_matches(['{', '}', '$', '.']), found)]
            }
            Form::Cel(expression) => expression.reads().fields(object),
        }
    }

    pub(crate) fn is_create(&self) -> bool {
        matches!(*self.form, Form::Create)
    }

    pub(crate) fn is_delete(&self) -> bool {
        matches!(*self.form, Form::Delete)
    }

    pub(crate) fn reads_status(&self) -> bool {
        match &*self.form {
            Form::Create | Form::Delete | Form::Function(_) => false,
            Form::Status { .. } => true,
            Form::Field { spelled, .. } => spelled.trim_start_matches(['{', '$', '.', ' ']).starts_with("status"),
            Form::Cel(expression) => expression.reads().includes("status"),
        }
    }

    /// Whether it is meant for an object that is being deleted, as `{.status.phase}=Terminating` is.
    pub(crate) fn is_about_deletion(&self) -> bool {
        let source = self.source.to_lowercase();
        self.function().is_none() && ["deletion", "terminating", "finalizer"].iter().any(|word| source.contains(word))
    }

    /// Tests it on one version of an object.
    pub(crate) fn evaluate(&self, object: &Json, secrecy: Secrecy) -> Reading {
        let is_secret = secrecy == Secrecy::Secret;
        match &*self.form {
            Form::Create | Form::Delete => Reading::Met(None),
            Form::Status { name, value } => test_status(&object["status"], name, value),
            Form::Cel(expression) => test_expression(expression, &self.expression_name(is_secret), object, secrecy),
            Form::Function(function) => match function.call(object) {
                Ok(true) => Reading::Met(function.observed_generation(object)),
                Ok(false) => Reading::Unmet(format!("waiting until {self}")),
                Err(error) => {
                    let reason = if is_secret { String::new() } else { error.to_string() };
                    Reading::Unmet(with_reason(format!("waiting until {self}; it does not fit the type yet"), &reason))
                }
            },
            Form::Field { path, spelled, value } => {
                let found = match path.find(object) {
                    Ok(found) => found,
                    Err(error) => return Reading::Misfit(format!("{spelled}: {error}")),
                };
                match (&found[..], self.dialect) {
                    ([], _) => Reading::Unmet(format!("{spelled} is not set")),
                    // Pulumi, whose annotation is read in this dialect, goes by the first.
                    ([only], _) | ([only, ..], Dialect::Rfc9535) => {
                        test_field(*only, spelled, value.as_deref(), secrecy)
                    }
                    (several, _) => Reading::Misfit(format!(
                        "{spelled} matches {} values, and must match one; add an index or a filter",
                        several.len()
                    )),
                }
            }
        }
    }

    /// What messages call its CEL expression. Any part of an expression on a Secret can be a value.
    fn expression_name(&self, is_secret: bool) -> String {
        if is_secret { "the expression".to_owned() } else { shortened(self.source.trim_start_matches(CEL)) }
    }

    /// Says in words that it holds, such as "condition Ready is True".
    pub(crate) fn describe(&self, is_secret: bool) -> String {
        match &*self.form {
            Form::Create | Form::Delete => "it exists".to_owned(),
            Form::Status { name, value } => format!("condition {name} is {value}"),
            Form::Function(_) => self.to_string(),
            Form::Cel(_) => format!("{} is true", self.expression_name(is_secret)),
            Form::Field { spelled, value: None, .. } => format!("{spelled} is set"),
            Form::Field { spelled, .. } if is_secret => format!("{spelled} has the expected value"),
            Form::Field { spelled, value: Some(value), .. } => format!("{spelled} is {}", quote(value)),
        }
    }
}

/// All that follows the `=`, if there is one.
fn expected_value<'a>(scanner: &mut Scanner<'a>) -> Result<Option<&'a str>, SyntaxError> {
    match (scanner.eat("="), scanner.peek()) {
        (false, None) => Ok(None),
        (false, Some(_)) => Err(scanner.error("expected =VALUE or nothing more here")),
        (true, None) => Err(scanner.error("expected a value after the =")),
        (true, Some('=')) => Err(scanner.error("one = comes before the value")),
        (true, Some(_)) => Ok(Some(scanner.rest())),
    }
}

fn test_status(status: &Json, name: &str, expected: &str) -> Reading {
    let equals_in_any_case = |a: &str, b: &str| a.to_lowercase() == b.to_lowercase();
    let all = items(&status["conditions"]);
    let Some(found) =
        all.iter().find(|entry| equals_in_any_case(text(&entry["type"]), name) && entry["status"].is_string())
    else {
        let others: Vec<_> = all.iter().map(|entry| text(&entry["type"])).collect();
        let others = if others.is_empty() { String::new() } else { format!(", only {}", others.join(", ")) };
        return Reading::Unmet(format!("it has no condition {name}{others}"));
    };
    if equals_in_any_case(text(&found["status"]), expected) {
        Reading::Met(Some(ObservedGeneration::of(status).within(found)))
    } else {
        Reading::Unmet(status::Condition(found).describe())
    }
}

fn test_expression(expression: &Expression, name: &str, object: &Json, secrecy: Secrecy) -> Reading {
    match expression.is_true_of(object) {
        Ok(true) => match expression.awaited_condition(object).map(|absent| absent.name) {
            Some(Some(absent)) => Reading::Unmet(format!("it has no condition {absent}")),
            Some(None) => Reading::Unmet(format!("it has none of the conditions that {name} tests")),
            None => Reading::Met(expression.reads().observed_generation(object)),
        },
        Err(EvalError::Overrun) => Reading::Overrun,
        Err(error @ EvalError::NotBoolean(_)) => Reading::Misfit(format!("{name}: {error}")),
        _ if secrecy == Secrecy::Secret => Reading::Unmet(format!("{name} is not true")),
        Ok(false) => {
            Reading::Unmet(with_reason(format!("{name} is false"), &expression.reads().describe(object, false)))
        }
        Err(error) => Reading::Unmet(format!("{name} cannot be evaluated yet ({error})")),
    }
}

fn test_field(
    Found { value, observed_generation }: Found<'_>,
    spelled: &str,
    expected: Option<&str>,
    secrecy: Secrecy,
) -> Reading {
    let is_met = match (value, expected) {
        (Json::Null, expected) => matches!(expected, Some("null" | "<nil>")),
        (_, None) => true,
        (Json::Array(_) | Json::Object(_), Some(_)) => {
            return Reading::Misfit(format!("{spelled} is a list or a map, which cannot equal a value"));
        }
        // Go prints 2500000.5 as 2.5000005e+06, and either spelling is meant.
        (Json::Number(number), Some(expected)) if number.is_f64() => expected.parse().ok() == number.as_f64(),
        (_, Some(expected)) => as_text(value).trim() == expected,
    };
    match expected {
        _ if is_met => Reading::Met(observed_generation),
        Some(_) if secrecy == Secrecy::Secret => Reading::Unmet(format!("{spelled} does not have the expected value")),
        Some(expected) => Reading::Unmet(format!("{spelled} is {}, not {}", quote(&as_text(value)), quote(expected))),
        None => Reading::Unmet(format!("{spelled} is null")),
    }
}

fn quote(value: &str) -> String {
    format!("\"{}\"", shortened(value))
}

/// The text that it was read from, or its description.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

impl Ord for Condition {
    fn cmp(&self, other: &Self) -> Ordering {
        let [ours, theirs] = [self, other]
            .map(|condition| (&condition.source, condition.dialect, condition.function().map(Function::identity)));
        ours.cmp(&theirs)
    }
}

impl PartialOrd for Condition {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Condition {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Condition {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    fn test(source: &str, dialect: Dialect) -> String {
        let object = json!({
            "spec": {"size": 3, "ratio": 2500000.5, "on": true, "query": " a=b ", "none": null, "list": [1, 2]},
            "status": {"observedGeneration": 4, "url": "", "conditions": [
                {"type": "Ready", "status": "True", "observedGeneration": 3},
                {"type": "Synced", "status": "False", "reason": "Denied", "message": "no"},
            ]},
        });
        match Condition::read(source, dialect).map(|condition| condition.evaluate(&object, Secrecy::Public)) {
            Ok(Reading::Met(None)) => "met".to_owned(),
            Ok(Reading::Met(Some(observed_generation))) => format!("met at {}", observed_generation.0.unwrap()),
            Ok(Reading::Unmet(why)) => why,
            Ok(Reading::Overrun) => "overrun".to_owned(),
            Ok(Reading::Misfit(why)) => format!("misfit: {why}"),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn each_form_is_read_and_tested() {
        for (source, expected) in [
            ("CREATE", "met"),
            ("condition=ready", "met at 3"),
            ("condition=Synced=false", "met at 4"),
            ("condition=Synced", "condition Synced is False: Denied: no"),
            ("condition=Gone=false", "it has no condition Gone, only Ready, Synced"),
            ("jsonpath={.spec.size}=3", "met"),
            ("jsonpath=spec.size='3'", "met"),
            ("jsonpath={.spec.size}=4", r#"{.spec.size} is "3", not "4""#),
            ("jsonpath={.spec.on}=True", r#"{.spec.on} is "true", not "True""#),
            ("jsonpath={.spec.ratio}=2.5000005e+06", "met"),
            ("jsonpath={.spec.ratio}=2500000.5", "met"),
            ("jsonpath=.spec.query=a=b", "met"),
            ("jsonpath={.spec.none}", "{.spec.none} is null"),
            ("jsonpath={.spec.none}=<nil>", "met"),
            ("jsonpath={.spec.list}", "met"),
            ("jsonpath={.spec.list[2]}", "{.spec.list[2]} is not set"),
            ("jsonpath={.spec.list}=1", "misfit: {.spec.list} is a list or a map"),
            ("jsonpath={.spec.list[*]}=1", "misfit: {.spec.list[*]} matches 2 values"),
            ("jsonpath={.status.url}", "met at 4"),
            ("jsonpath={['status.url']}", "met at 4"),
            ("jsonpath={..url}", "met at 4"),
            ("jsonpath={.status.conditions[?(@.type!='Synced')].status}=True", "met at 3"),
            ("jsonpath={.status.conditions[?(@.observedGeneration>=3)].type}=Ready", "met at 3"),
            ("jsonpath={.status.conditions[?(@.observedGeneration<=3)].type}=Ready", "met at 3"),
            ("cel=spec.size == 3", "met"),
            ("cel=status.url == ''", "met at 4"),
            ("cel=condition('Ready').status == 'True'", "met at 3"),
            ("cel=spec.size > 3", "spec.size > 3 is false: spec.size is 3"),
            ("cel=status.phase == 'Up'", "status.phase == 'Up' cannot be evaluated yet (no such key: phase)"),
            ("cel=spec.size", "misfit: spec.size: it returns a value of type int"),
            ("cel=", "did not expect the end"),
            ("Condition=Ready", "expected condition=TYPE"),
            ("condition=", "expected the condition's type"),
            ("condition=Ready=", "expected a value after the ="),
            ("jsonpath={.a}==1", "one = comes before the value"),
            ("jsonpath={.a}{.b}", "expected =VALUE or nothing more"),
        ] {
            let found = test(source, Dialect::ClientGo);
            assert!(
                found == expected || !expected.starts_with("met") && found.starts_with(expected),
                "{source}: {found}"
            );
        }
        assert_eq!(test("jsonpath={.spec.list[*]}=1", Dialect::Rfc9535), "met");
    }
}
