//! JSON as CEL's values.

use std::collections::HashMap;

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;

use crate::json::{Json, text};
use crate::status::Condition;

/// The `cel` crate's own conversion makes a `uint` of a count, to which no `int` can be added.
pub fn of_json<'a>(json: &'a Json) -> Box<dyn Val + 'a> {
    match json {
        Json::Null => Box::new(CelNull),
        Json::Bool(flag) => Box::new(CelBool::from(*flag)),
        Json::Number(number) => match number.as_i64() {
            Some(integer) => Box::new(CelInt::from(integer)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
        },
        Json::String(text) => Box::new(CelString::from(text.as_str())),
        Json::Array(items) => Box::new(CelList::from(items.iter().map(of_json).collect::<Vec<_>>())),
        Json::Object(fields) => map(fields.iter().map(|(name, value)| (name, of_json(value)))),
    }
}

/// A map from each type of condition to the latest condition of that type.
pub fn of_conditions<'a>(status: &'a Json) -> Box<dyn Val + 'a> {
    map(Condition::latest(status).into_iter().map(|latest| {
        let state = if latest.is_true() {
            "True"
        } else if latest.is_false() {
            "False"
        } else {
            text(&latest.0["status"])
        };
        (latest.name(), condition(state, latest.reason(), latest.message()))
    }))
}

pub fn condition<'a>(status: &'a str, reason: &'a str, message: &'a str) -> Box<dyn Val + 'a> {
    let text = |(name, text): (&'a str, &'a str)| -> (_, Box<dyn Val + 'a>) { (name, Box::new(CelString::from(text))) };
    map([("status", status), ("reason", reason), ("message", message)].into_iter().map(text))
}

fn map<'a>(entries: impl Iterator<Item = (&'a str, Box<dyn Val + 'a>)>) -> Box<dyn Val + 'a> {
    Box::new(CelMap::from(entries.map(|(name, value)| (CelMapKey::from(name), value)).collect::<HashMap<_, _>>()))
}
