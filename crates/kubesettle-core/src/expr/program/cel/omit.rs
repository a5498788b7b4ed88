//! `omitEmpty` and `omitNull`, for comparing a spec with the copy of it that a controller keeps in the status.

use std::collections::HashMap;

use cel::ExecutionError;
use cel::common::types::{CelList, CelMap, CelNull};
use cel::common::value::{CowVal, Val};

use super::library::{Arguments, CallResult};

/// Drops the fields that Go's `omitempty` does, and the maps that this leaves empty.
pub fn omit_empty<'b, 'v>(arguments: Arguments<'b, 'v>) -> CallResult<'b, 'v> {
    omit(&arguments, |field| is_null(field) || field.as_zeroer().is_some_and(|field| field.is_zero_value()))
}

/// Drops the fields that a merge patch cannot set.
pub fn omit_null<'b, 'v>(arguments: Arguments<'b, 'v>) -> CallResult<'b, 'v> {
    omit(&arguments, is_null)
}

fn is_null(value: &dyn Val) -> bool {
    value.downcast_ref::<CelNull>().is_some()
}

fn omit<'b, 'v>(arguments: &Arguments<'b, 'v>, is_omitted: fn(&dyn Val) -> bool) -> CallResult<'b, 'v> {
    let value = arguments.first().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    Ok(CowVal::Owned(without(value.as_ref(), is_omitted)))
}

fn without<'v>(value: &(dyn Val + 'v), is_omitted: fn(&dyn Val) -> bool) -> Box<dyn Val + 'v> {
    if let Some(list) = value.downcast_ref::<CelList<'_>>() {
        let items: Vec<_> = list.iter().map(|item| without(item.as_ref(), is_omitted)).collect();
        return Box::new(CelList::from(items));
    }
    let Some(map) = value.downcast_ref::<CelMap<'_>>() else { return value.clone_as_boxed() };
    let fields = map.iter().map(|(name, field)| (name.clone(), without(field.as_ref(), is_omitted)));
    let kept: HashMap<_, _> = fields.filter(|(_, field)| !is_omitted(field.as_ref())).collect();
    Box::new(CelMap::from(kept))
}
