//! The interpreter has no limit of its own, so each value that an expression makes is passed through a function that
//! charges its size. That bounds both time and memory.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cel::common::ast::operators::{INDEX, OPT_INDEX, OPT_SELECT};
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};
use cel::common::types::{CelBytes, CelInt, CelList, CelMap, CelOptional, CelString};
use cel::common::value::Val;
use cel::{ExecutionError, IdedExpr};

use super::library::{Answer, Arguments, CONDITION, CONDITIONS};
use super::survey::namespace;
use crate::program::budget::Budget;

pub const WEIGH: &str = "@weigh";
pub const NOTE_FACTOR: &str = "@note_factor";
pub const MULTIPLY: &str = "@multiply";

/// Enough to go through the largest object that a cluster stores several times over.
const MOST_BYTES: u64 = 64 << 20;
const BYTES_PER_VALUE: u64 = 32;
/// Their work or result can be as large as the product of their operands, which is charged before they begin.
const MULTIPLYING: [&str; 5] = ["replace", "join", "indexOf", "lastIndexOf", "matches"];

#[derive(Default)]
struct Meter {
    budget: Budget,
    /// For each call that multiplies, its largest operand so far.
    factors: BTreeMap<i64, u64>,
}

thread_local! {
    /// The crate's functions are plain pointers, which can carry no state.
    static METER: RefCell<Meter> = RefCell::default();
}

/// `None` if the budget ran out, even where the expression has swallowed the error, as `||` can.
pub fn within_budget<T>(evaluate: impl FnOnce() -> T) -> Option<T> {
    METER.set(Meter { budget: Budget::of(MOST_BYTES), factors: BTreeMap::new() });
    let result = evaluate();
    (METER.take().budget.left() > 0).then_some(result)
}

pub fn install(node: &mut IdedExpr) {
    install_within(node);
    wrap(node, WEIGH, None);
}

fn wrap(node: &mut IdedExpr, function: &str, call: Option<u64>) {
    let call = call.map(|id| IdedExpr { id, expr: Expr::Literal(LiteralValue::Int(CelInt::from(id.cast_signed()))) });
    let args = [std::mem::take(node)].into_iter().chain(call).collect();
    node.expr = Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args });
}

/// Looking into a map or list copies nothing, so only what is found there is charged.
fn install_in_container(node: &mut IdedExpr) {
    match &node.expr {
        Expr::Ident(_) | Expr::Select(_) => install_within(node),
        Expr::Call(call) if call.func_name == INDEX => install_within(node),
        _ => install(node),
    }
}

fn install_within(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::Select(select) => install_in_container(&mut select.operand),
        Expr::Call(call) => install_in_call(call, node.id),
        Expr::List(list) => list.elements.iter_mut().for_each(install),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    [&mut entry.key, &mut entry.value].into_iter().for_each(install);
                }
            }
        }
        Expr::Comprehension(it) => {
            [&mut it.iter_range, &mut it.accu_init, &mut it.result].into_iter().for_each(install);
            // `all` and `exists` go on after an error in their step, but not after one in their test.
            if !matches!(it.loop_cond.expr, Expr::Literal(_)) {
                install(&mut it.loop_cond);
            }
            install_in_step(&mut it.loop_step, &it.accu_var);
        }
        _ => {}
    }
}

/// The interpreter knows a macro by the shape of its step, which must therefore stay as it is.
fn install_in_step(node: &mut IdedExpr, accumulator: &str) {
    let is_accumulator = |node: &IdedExpr| matches!(&node.expr, Expr::Ident(name) if name == accumulator);
    match &mut node.expr {
        Expr::Call(call) if call.args.iter().any(is_accumulator) => {
            call.args.iter_mut().for_each(|part| install_in_step(part, accumulator));
        }
        Expr::List(_) => install_within(node),
        Expr::Ident(name) if name == accumulator => {}
        _ => install(node),
    }
}

fn install_in_call(call: &mut CallExpr, id: u64) {
    if let ([container, key], true) = (&mut call.args[..], [INDEX, OPT_INDEX, OPT_SELECT].contains(&&*call.func_name)) {
        install_in_container(container);
        return install(key);
    }
    let multiplies = MULTIPLYING.contains(&&*call.func_name) || namespace(call) == Some("sets");
    let has_operand_as_target = namespace(call).is_none();
    // In the order of their evaluation.
    let target = call.target.as_deref_mut().filter(|_| has_operand_as_target);
    let mut operands: Vec<_> = call.args.iter_mut().chain(target).collect();
    operands.iter_mut().for_each(|operand| install(operand));
    if let Some((last, others)) = operands.split_last_mut().filter(|_| multiplies) {
        others.iter_mut().for_each(|operand| wrap(operand, NOTE_FACTOR, Some(id)));
        wrap(last, MULTIPLY, Some(id));
    }
    if call.func_name == CONDITION {
        call.args.push(IdedExpr { id, expr: Expr::Ident(CONDITIONS.to_owned()) });
    }
}

fn size_of(value: &dyn Val) -> u64 {
    let content = if let Some(list) = value.downcast_ref::<CelList<'_>>() {
        list.iter().map(|item| size_of(item.as_ref())).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap<'_>>() {
        map.inner().iter().map(|(key, item)| size_of(key.inner()) + size_of(item.as_ref())).sum()
    } else if let Some(optional) = value.downcast_ref::<CelOptional<'_>>() {
        optional.inner().map_or(0, size_of)
    } else {
        let text = value.downcast_ref::<CelString<'_>>().map(|text| text.inner().len());
        text.or(value.downcast_ref::<CelBytes<'_>>().map(|bytes| bytes.inner().len())).unwrap_or_default() as u64
    };
    BYTES_PER_VALUE + content
}

/// Hands back the first argument, once what `cost` gives for its size and the second argument has been charged.
fn pass_on<'b, 'v>(arguments: Arguments<'b, 'v>, cost: impl FnOnce(&mut Meter, u64, i64) -> u64) -> Answer<'b, 'v> {
    let mut arguments = arguments.into_iter();
    let value = arguments.next().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    let call = arguments.next().and_then(|call| call.downcast_ref::<CelInt>().map(|call| *call.inner()));
    let is_affordable = METER.with_borrow_mut(|meter| {
        meter.budget.left() > 0 && {
            let cost = cost(meter, size_of(value.as_ref()), call.unwrap_or_default());
            meter.budget.charge(cost)
        }
    });
    if is_affordable { Ok(value) } else { Err(ExecutionError::InternalError(String::new())) }
}

pub fn weigh<'b, 'v>(arguments: Arguments<'b, 'v>) -> Answer<'b, 'v> {
    pass_on(arguments, |_, size, _| size)
}

pub fn note_factor<'b, 'v>(arguments: Arguments<'b, 'v>) -> Answer<'b, 'v> {
    pass_on(arguments, |meter, size, call| {
        let largest = meter.factors.entry(call).or_default();
        *largest = size.max(*largest);
        0
    })
}

pub fn multiply<'b, 'v>(arguments: Arguments<'b, 'v>) -> Answer<'b, 'v> {
    let beyond_one_value = |size: u64| size.saturating_sub(BYTES_PER_VALUE);
    pass_on(arguments, |meter, size, call| {
        beyond_one_value(size).saturating_mul(beyond_one_value(meter.factors.remove(&call).unwrap_or_default()))
    })
}
