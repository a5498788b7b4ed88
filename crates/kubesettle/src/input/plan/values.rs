//! Gives each parameter its value: from the command, else the environment, else the last run, else its default.

use std::collections::BTreeMap;

use kubesettle_core::internal::json::Json;

use super::file::{Declaration, Type};
use crate::yaml::{Parameter, Parameters, decode_text, read_file, unknown_parameter};
use crate::{InputError, PlanOptions};

#[derive(Default)]
pub struct Values {
    pub parameters: Parameters,
    /// The values that the plan's state is to keep.
    pub to_store: BTreeMap<String, String>,
    /// The names of the parameters that were not given, and so keep what the state has.
    pub inherited: Vec<String>,
    pub notes: Vec<String>,
}

impl Declaration {
    /// Checks the declaration, and returns the parameter's type.
    pub fn check(&self, name: &str) -> Result<Type, InputError> {
        let invalid = |message: String| Err(InputError::new(message));
        let is_allowed = |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);
        if name.is_empty() || !name.chars().all(is_allowed) {
            return invalid(format!("{name:?} cannot be the name of a parameter; use letters, digits, _ and -"));
        }
        if ["true", "false"].contains(&name) {
            return invalid(
                "YAML reads the names y, n, yes, no, on and off as booleans; put this one in quotes".into(),
            );
        }
        let type_of_default = match &self.default {
            None if self.required == Some(false) => {
                return invalid(format!("{name} is not required, so it needs a default"));
            }
            None if self.secret && self.kind.is_some_and(|kind| kind != Type::String) => {
                return invalid(format!("{name} is secret, and only a string can be hidden"));
            }
            None => return Ok(self.kind.unwrap_or(Type::String)),
            Some(_) if self.secret => {
                return invalid(format!("{name} is secret, so it cannot have a default in the plan"));
            }
            Some(Json::String(_)) => Type::String,
            Some(Json::Bool(_)) => Type::Boolean,
            Some(Json::Number(number)) if number.is_f64() || self.kind == Some(Type::Number) => Type::Number,
            Some(Json::Number(_)) => Type::Integer,
            Some(_) => return invalid(format!("the default of {name} must be text, a number or a boolean")),
        };
        if self.kind.is_some_and(|kind| kind != type_of_default) {
            return invalid(format!("the default of {name} is not of its type"));
        }
        Ok(type_of_default)
    }

    /// Parses a text as the parameter's type. An error does not quote the text, which may be secret.
    fn parse(&self, name: &str, text: &str) -> Result<Json, InputError> {
        let must_be = |expected: &str| InputError::new(format!("the parameter {name} must be {expected}"));
        match self.check(name)? {
            Type::String => Ok(text.into()),
            Type::Boolean => text.parse::<bool>().map(Json::from).map_err(|_| must_be("true or false")),
            Type::Integer => text.parse::<i64>().map(Json::from).map_err(|_| must_be("an integer")),
            Type::Number => text.parse().map(Json::Number).map_err(|_| must_be("a number")),
        }
    }

    /// The environment variable that gives the parameter.
    fn variable(&self, name: &str) -> String {
        self.env.clone().unwrap_or_else(|| format!("KUBESETTLE_PARAM_{}", name.to_uppercase().replace('-', "_")))
    }
}

/// The values that the command and the environment give, checked. It needs no cluster.
pub fn given(
    declared: &BTreeMap<String, Declaration>,
    options: &PlanOptions,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<BTreeMap<String, String>, InputError> {
    let find =
        |name: &String| declared.get(name).ok_or_else(|| InputError::new(unknown_parameter(name, declared.keys())));
    let mut given = BTreeMap::new();
    for (name, declaration) in declared {
        // A CI system gives an empty text for a secret that is not set.
        if let Some(text) = variable(&declaration.variable(name)).filter(|text| !text.is_empty()) {
            given.insert(name.clone(), text);
        }
    }
    for (name, path) in &options.parameter_files {
        find(name)?;
        let text = decode_text(&path.display().to_string(), &read_file(path)?)?;
        given.insert(name.clone(), trim_single_line(&text).to_owned());
    }
    for (name, value) in &options.parameters {
        let declaration = find(name)?;
        if declaration.secret {
            return Err(InputError::new(format!(
                "{name} is secret, and a command line is not; {}",
                how_to_give(name, declaration)
            )));
        }
        given.insert(name.clone(), value.clone());
    }
    for (name, declaration) in declared {
        match given.get(name) {
            Some(text) => drop(declaration.parse(name, text)?),
            None if declaration.secret => return Err(missing(name, declaration)),
            None => {}
        }
    }
    Ok(given)
}

/// A file of one line loses its line end. A longer one, such as a certificate, stays as it is.
fn trim_single_line(text: &str) -> &str {
    match text.strip_suffix('\n') {
        Some(line) if !line.contains('\n') => line.strip_suffix('\r').unwrap_or(line),
        _ => text,
    }
}

/// The value of every parameter. `stored` is `None` if the parameters of the last run do not count.
pub fn resolve(
    declared: &BTreeMap<String, Declaration>,
    given: &BTreeMap<String, String>,
    stored: Option<&BTreeMap<String, String>>,
) -> Result<Values, InputError> {
    let mut values = Values::default();
    for (name, declaration) in declared {
        let mut text = given.get(name);
        if text.is_none()
            && let Some(stored) = stored
        {
            values.inherited.push(name.clone());
            text = stored.get(name);
            if let Some(text) = text {
                let note = format!("{name}={text} is kept from the last run; --reset-params goes back to the defaults");
                values.notes.push(note);
            }
        }
        let parameter = match (text, &declaration.default) {
            (Some(text), _) => {
                if !declaration.secret {
                    values.to_store.insert(name.clone(), text.clone());
                }
                Parameter { value: declaration.parse(name, text)?, text: text.clone(), is_secret: declaration.secret }
            }
            (None, Some(default)) => Parameter::new(default.clone(), false),
            (None, None) => return Err(missing(name, declaration)),
        };
        values.parameters.0.insert(name.clone(), parameter);
    }
    Ok(values)
}

fn missing(name: &str, declaration: &Declaration) -> InputError {
    InputError::new(format!("the parameter {name} is required; {}", how_to_give(name, declaration)))
}

fn how_to_give(name: &str, declaration: &Declaration) -> String {
    if declaration.secret {
        format!("set {}, or give --param-file {name}=FILE", declaration.variable(name))
    } else {
        format!("give -p {name}=VALUE")
    }
}
