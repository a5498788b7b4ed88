//! Gives each parameter its value: from the command, else the environment, else the last run, else its default.

use std::collections::BTreeMap;

use kubesettle_core::internal::json::Json;

use super::file::{Declaration, Type};
use crate::yaml::{Parameter, Parameters, content_of, decode_text, unknown_parameter};
use crate::{InputError, PlanOptions};

#[derive(Default)]
pub struct Values {
    pub parameters: Parameters,
    /// What the state is to keep.
    pub to_store: BTreeMap<String, String>,
    /// The names of those that were left to the state.
    pub inherited: Vec<String>,
    pub notes: Vec<String>,
}

impl Declaration {
    /// Its type, or what is wrong with it.
    pub fn check(&self, name: &str) -> Result<Type, String> {
        if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it)) {
            return Err(format!("{name:?} cannot be the name of a parameter; use letters, digits, _ and -"));
        }
        if ["true", "false"].contains(&name) {
            return Err("YAML reads the names y, n, yes, no, on and off as booleans; put this one in quotes".to_owned());
        }
        let of_default = match &self.default {
            None if self.required == Some(false) => {
                return Err(format!("{name} is not required, so it needs a default"));
            }
            None if self.secret && self.kind.is_some_and(|kind| kind != Type::String) => {
                return Err(format!("{name} is secret, and only a string can be hidden"));
            }
            None => return Ok(self.kind.unwrap_or(Type::String)),
            Some(_) if self.secret => return Err(format!("{name} is secret, so it cannot have a default in the plan")),
            Some(Json::String(_)) => Type::String,
            Some(Json::Bool(_)) => Type::Boolean,
            Some(Json::Number(number)) if number.is_f64() || self.kind == Some(Type::Number) => Type::Number,
            Some(Json::Number(_)) => Type::Integer,
            Some(_) => return Err(format!("the default of {name} must be text, a number or a boolean")),
        };
        Some(of_default)
            .filter(|it| self.kind.is_none_or(|kind| kind == *it))
            .ok_or_else(|| format!("the default of {name} is not of its type"))
    }

    fn variable(&self, name: &str) -> String {
        self.env.clone().unwrap_or_else(|| format!("KUBESETTLE_PARAM_{}", name.to_uppercase().replace('-', "_")))
    }
}

impl Type {
    /// The error does not quote the text, which may be secret.
    fn read(self, text: &str) -> Result<Json, &'static str> {
        match self {
            Self::String => Ok(text.into()),
            Self::Boolean => text.parse::<bool>().map(Json::from).map_err(|_| "true or false"),
            Self::Integer => text.parse::<i64>().map(Json::from).map_err(|_| "an integer"),
            Self::Number => text.parse().map(Json::Number).map_err(|_| "a number"),
        }
    }
}

/// What the command and the environment give, checked. It needs no cluster.
pub fn given(
    declared: &BTreeMap<String, Declaration>,
    options: &PlanOptions,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<BTreeMap<String, String>, InputError> {
    let find =
        |name: &String| declared.get(name).ok_or_else(|| InputError::new(unknown_parameter(name, declared.keys())));
    // A CI system gives an empty text for a secret that is not set.
    let from_variable = |(name, it): (&String, &Declaration)| {
        Some((name.clone(), variable(&it.variable(name)).filter(|it| !it.is_empty())?))
    };
    let mut given: BTreeMap<_, _> = declared.iter().filter_map(from_variable).collect();
    for (name, path) in &options.parameter_files {
        find(name)?;
        let text = decode_text(&path.display().to_string(), &content_of(path)?)?;
        let line =
            text.strip_suffix('\n').map(|line| line.strip_suffix('\r').unwrap_or(line)).filter(|it| !it.contains('\n'));
        given.insert(name.clone(), line.unwrap_or(&text).to_owned());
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
            Some(text) => drop(typed(name, declaration, text)?),
            None if declaration.secret => return Err(missing(name, declaration)),
            None => {}
        }
    }
    Ok(given)
}

/// `stored` is `None` if the parameters of the last run do not count.
pub fn settle(
    declared: &BTreeMap<String, Declaration>,
    given: &BTreeMap<String, String>,
    stored: Option<&BTreeMap<String, String>>,
) -> Result<Values, InputError> {
    let mut values = Values::default();
    for (name, declaration) in declared {
        let kept = stored.filter(|_| !given.contains_key(name)).and_then(|stored| stored.get(name));
        values.inherited.extend((stored.is_some() && !given.contains_key(name)).then(|| name.clone()));
        values.notes.extend(
            kept.map(|text| {
                format!("{name}={text} is kept from the last run; --reset-params goes back to the defaults")
            }),
        );
        let parameter = match (given.get(name).or(kept), &declaration.default) {
            (Some(text), _) => {
                values.to_store.extend((!declaration.secret).then(|| (name.clone(), text.clone())));
                Parameter { value: typed(name, declaration, text)?, text: text.clone(), is_secret: declaration.secret }
            }
            (None, Some(default)) => Parameter::new(default.clone(), false),
            (None, None) => return Err(missing(name, declaration)),
        };
        values.parameters.0.insert(name.clone(), parameter);
    }
    Ok(values)
}

fn typed(name: &str, declaration: &Declaration, text: &str) -> Result<Json, InputError> {
    let kind = declaration.check(name).map_err(InputError::new)?;
    kind.read(text).map_err(|expected| InputError::new(format!("the parameter {name} must be {expected}")))
}

fn missing(name: &str, declaration: &Declaration) -> InputError {
    InputError::new(format!("the parameter {name} is required; {}", how_to_give(name, declaration)))
}

fn how_to_give(name: &str, declaration: &Declaration) -> String {
    match declaration.secret {
        true => format!("set {}, or give --param-file {name}=FILE", declaration.variable(name)),
        false => format!("give -p {name}=VALUE"),
    }
}
