//! JSON as CEL's values.

use std::collections::HashMap;

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;

use crate::json::{Json, text};
use crate::status::Condition;

/// The crate's own conversion makes a `uint` of a count, to which no `int` can be added.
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

/// By their types.
pub fn of_conditions<'a>(status: &'a Json) -> Box<dyn Val + 'a> {
    map(Condition::latest(status).into_iter().map(|it| {
        let state = match (it.is_true(), it.is_false()) {
            (true, _) => "True",
            (_, true) => "False",
            _ => text(&it.0["status"]),
        };
        (it.name(), condition(state, it.reason(), it.message()))
    }))
}

pub fn condition<'a>(status: &'a str, reason: &'a str, message: &'a str) -> Box<dyn Val + 'a> {
    let text = |(name, text): (&'a str, &'a str)| -> (_, Box<dyn Val + 'a>) { (name, Box::new(CelString::from(text))) };
    map([("status", status), ("reason", reason), ("message", message)].into_iter().map(text))
}

fn map<'a>(entries: impl Iterator<Item = (&'a str, Box<dyn Val + 'a>)>) -> Box<dyn Val + 'a> {
    Box::new(CelMap::from(entries.map(|(name, value)| (CelMapKey::from(name), value)).collect::<HashMap<_, _>>()))
}
