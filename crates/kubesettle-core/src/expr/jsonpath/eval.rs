//! Finds what a path selects.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Dialect, Operand, Operator, Path, Pick, Step, Test};
use crate::json::{Json, items};
use crate::status::ObservedGeneration;

/// Each `..` multiplies the work, so a short expression could otherwise run for hours.
const MAX_VISITS: usize = 1_000_000;

/// An expression that visits too many values.
#[derive(Debug, thiserror::Error)]
#[error("the expression visits more than {MAX_VISITS} values")]
pub struct TooCostly;

/// A selected value.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub value: &'a Json,
    /// Which generation it describes. `None` outside the status.
    pub observed_generation: Option<ObservedGeneration>,
}

impl Path {
    pub fn find<'a>(&self, object: &'a Json) -> Result<Vec<Found<'a>>, TooCostly> {
        Search::of(object).path(self, Found { value: object, observed_generation: None })
    }
}

/// One evaluation on one object, which counts the values that it visits.
pub(super) struct Search<'a> {
    object: &'a Json,
    visits: usize,
}

impl<'a> Search<'a> {
    pub fn of(object: &'a Json) -> Self {
        Self { object, visits: 0 }
    }

    pub fn path(&mut self, path: &Path, from: Found<'a>) -> Result<Vec<Found<'a>>, TooCostly> {
        let mut found =
            vec![if path.is_absolute { Found { value: self.object, observed_generation: None } } else { from }];
        for step in &path.steps {
            let mut next = Vec::new();
            for parent in found {
                self.step(step, parent, &mut next)?;
            }
            found = next;
        }
        Ok(found)
    }

    fn step(&mut self, step: &Step, parent: Found<'a>, found: &mut Vec<Found<'a>>) -> Result<(), TooCostly> {
        for pick in &step.picks {
            for value in candidates(pick, parent.value) {
                let child = self.visit(parent, value)?;
                let is_selected = match pick {
                    Pick::Filter(test) => self.passes(test, child)?,
                    _ => true,
                };
                if is_selected {
                    found.push(child);
                }
            }
        }
        if step.is_recursive {
            for value in children(parent.value) {
                let child = self.visit(parent, value)?;
                self.step(step, child, found)?;
            }
        }
        Ok(())
    }

    fn visit(&mut self, parent: Found<'a>, value: &'a Json) -> Result<Found<'a>, TooCostly> {
        self.visits += 1;
        let status = &self.object["status"];
        let observed_generation = match parent.observed_generation {
            Some(outer) if value["type"].is_string() && value["status"].is_string() => Some(outer.within(value)),
            // A dotted name can reach into the status in one step.
            None if std::ptr::eq(parent.value, self.object) && contains(status, value) => {
                Some(ObservedGeneration::of(status))
            }
            outer => outer,
        };
        if self.visits > MAX_VISITS { Err(TooCostly) } else { Ok(Found { value, observed_generation }) }
    }

    fn passes(&mut self, test: &Test, element: Found<'a>) -> Result<bool, TooCostly> {
        Ok(match test {
            Test::Any(tests) => tests.iter().try_fold(false, |any, test| Ok(any || self.passes(test, element)?))?,
            Test::All(tests) => tests.iter().try_fold(true, |all, test| Ok(all && self.passes(test, element)?))?,
            Test::Not(test) => !self.passes(test, element)?,
            Test::Exists(path) => !self.path(path, element)?.is_empty(),
            Test::Matches(subject, pattern) => self
                .operand(subject, element)?
                .is_some_and(|value| value.as_str().is_some_and(|text| pattern.is_match(text))),
            Test::Compare(left, operator, right, dialect) => {
                match (self.operand(left, element)?, self.operand(right, element)?) {
                    (Some(left), Some(right)) => compare(&left, *operator, &right),
                    _ if *dialect == Dialect::ClientGo => false,
                    (left, right) => compare(&left.is_some().into(), *operator, &right.is_some().into()),
                }
            }
        })
    }

    /// `None` unless it comes to exactly one value.
    fn operand<'b>(&mut self, operand: &'b Operand, element: Found<'a>) -> Result<Option<Cow<'b, Json>>, TooCostly>
    where
        'a: 'b,
    {
        Ok(match operand {
            Operand::Literal(value) => Some(Cow::Borrowed(value)),
            Operand::Path(path) => match self.path(path, element)?[..] {
                [only] => Some(Cow::Borrowed(only.value)),
                _ => None,
            },
            Operand::Count(path) => Some(Cow::Owned(self.path(path, element)?.len().into())),
            Operand::Length(inner) => match self.operand(inner, element)?.as_deref() {
                Some(Json::String(text)) => Some(Cow::Owned(text.chars().count().into())),
                Some(parent @ (Json::Array(_) | Json::Object(_))) => Some(Cow::Owned(children(parent).len().into())),
                _ => None,
            },
        })
    }
}

fn children(parent: &Json) -> Vec<&Json> {
    parent.as_object().into_iter().flat_map(|fields| fields.values()).chain(items(parent)).collect()
}

fn contains(outer: &Json, inner: &Json) -> bool {
    std::ptr::eq(outer, inner)
        || outer.as_object().is_some_and(|fields| fields.values().any(|field| contains(field, inner)))
}

fn candidates<'a>(pick: &Pick, parent: &'a Json) -> Vec<&'a Json> {
    let list = items(parent);
    let length = list.len() as i64;
    let absolute = |index: i64| if index < 0 { index + length } else { index };
    let at = |index: i64| list.get(usize::try_from(index).ok()?);
    match pick {
        Pick::Field(name) => parent.get(name).into_iter().collect(),
        Pick::Dotted(name, path) => {
            parent.get(name).or_else(|| path.iter().try_fold(parent, |json, name| json.get(name))).into_iter().collect()
        }
        Pick::Every | Pick::Filter(_) => children(parent),
        Pick::Index(index) => at(absolute(*index)).into_iter().collect(),
        &Pick::Slice { start, end, stride } => {
            let step = stride.unsigned_abs() as usize;
            if stride > 0 {
                let start = start.map_or(0, absolute).clamp(0, length);
                let end = end.map_or(length, absolute).clamp(0, length);
                (start..end).step_by(step).filter_map(at).collect()
            } else {
                let start = start.map_or(length, absolute).clamp(-1, length - 1);
                let end = end.map_or(-1, absolute).clamp(-1, length - 1);
                (end + 1..=start).rev().step_by(step).filter_map(at).collect()
            }
        }
    }
}

fn compare(left: &Json, operator: Operator, right: &Json) -> bool {
    let order = match (left, right) {
        (Json::Number(a), Json::Number(b)) => match a.as_i128().zip(b.as_i128()) {
            Some((a, b)) => Some(a.cmp(&b)),
            None => a.as_f64().partial_cmp(&b.as_f64()),
        },
        (Json::String(a), Json::String(b)) => Some(a.cmp(b)),
        _ if left == right => Some(Ordering::Equal),
        _ => None,
    };
    let Some(order) = order else { return operator == Operator::NotEqual };
    match operator {
        Operator::Equal => order.is_eq(),
        Operator::NotEqual => order.is_ne(),
        Operator::Less => order.is_lt(),
        Operator::AtMost => order.is_le(),
        Operator::Greater => order.is_gt(),
        Operator::AtLeast => order.is_ge(),
    }
}
