//! The interpreter has no limit of its own, so each value that an expression makes is passed through a function that
//! charges its size. That bounds both time and memory.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cel::common::ast::operators::{IN, INDEX, OPT_INDEX, OPT_SELECT};
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};
use cel::common::functions::Function;
use cel::common::types::{CelBytes, CelInt, CelList, CelMap, CelOptional, CelString};
use cel::common::value::Val;
use cel::{ExecutionError, IdedExpr};

use super::analysis::namespace;
use super::library::{Arguments, CONDITION, CONDITIONS, CallResult};
use crate::expr::program::budget::Budget;

const CHARGE_COPY: &str = "@weigh";
const CHARGE_COMPARISON: &str = "@skim";
const NOTE_TEXT: &str = "@note_text";
const NOTE_SET: &str = "@note_set";
const NOTE_PATTERN: &str = "@note_pattern";
const NOTE_SEPARATOR: &str = "@note_separator";
const MULTIPLY: &str = "@multiply";

/// Each takes a value and the number of its place in the expression, and hands the value back.
pub const FUNCTIONS: [(&str, Function); 7] = [
    (CHARGE_COPY, |args| pass_on(args, |_, value, _| size_of(value))),
    // Comparing takes far less time than copying, and no memory.
    (CHARGE_COMPARISON, |args| pass_on(args, |_, value, _| size_of(value) / BYTES_PER_VALUE)),
    (NOTE_TEXT, |args| note(args, content_of)),
    (NOTE_SET, |args| note(args, |set| size_of(set) / BYTES_PER_VALUE.pow(2))),
    (NOTE_PATTERN, |args| note(args, states_of)),
    // Each character can become a value.
    (NOTE_SEPARATOR, |args| note(args, |_| 2 * BYTES_PER_VALUE)),
    (MULTIPLY, |args| {
        pass_on(args, |meter, value, call| {
            content_of(value).saturating_mul(meter.factors.remove(&call).unwrap_or_default())
        })
    }),
];

/// Enough to go through the largest object that a cluster stores several times over.
const MAX_BYTES: u64 = 64 << 20;
const BYTES_PER_VALUE: u64 = 32;
/// As many states as the engine for patterns will make of one.
const MAX_STATES: u64 = 250_000;

/// The work or result of some calls can be as large as the product of their operands, which is charged beforehand. This
/// gives the function that notes what the other operands contribute.
fn factor_of(call: &CallExpr) -> Option<&'static str> {
    match &*call.func_name {
        _ if namespace(call) == Some("sets") => Some(NOTE_SET),
        "replace" | "join" | "indexOf" | "lastIndexOf" => Some(NOTE_TEXT),
        "matches" => Some(NOTE_PATTERN),
        "split" => Some(NOTE_SEPARATOR),
        _ => None,
    }
}

#[derive(Default)]
struct Meter {
    budget: Budget,
    /// For each call that multiplies, its largest operand so far.
    factors: BTreeMap<i64, u64>,
}

thread_local! {
    /// The `cel` crate's functions are plain pointers, which can carry no state.
    static METER: RefCell<Meter> = RefCell::default();
}

/// `None` if the budget ran out, even where the expression has swallowed the error, as `||` can.
pub fn within_budget<T>(evaluate: impl FnOnce() -> T) -> Option<T> {
    METER.set(Meter { budget: Budget::of(MAX_BYTES), factors: BTreeMap::new() });
    let result = evaluate();
    if METER.take().budget.left() > 0 { Some(result) } else { None }
}

/// Rewrites an expression so that each value that it makes is charged to the budget.
pub fn install(node: &mut IdedExpr) {
    install_within(node);
    wrap(node, CHARGE_COPY, 0);
}

fn wrap(node: &mut IdedExpr, function: &str, id: u64) {
    let place = IdedExpr { id, expr: Expr::Literal(LiteralValue::Int(CelInt::from(id.cast_signed()))) };
    node.expr =
        Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args: vec![std::mem::take(node), place] });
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
                    install(&mut entry.key);
                    install(&mut entry.value);
                }
            }
        }
        Expr::Comprehension(comprehension) => {
            install(&mut comprehension.iter_range);
            install(&mut comprehension.accu_init);
            install(&mut comprehension.result);
            // `all` and `exists` go on after an error in their step, but not after one in their test.
            if !matches!(comprehension.loop_cond.expr, Expr::Literal(_)) {
                install(&mut comprehension.loop_cond);
            }
            install_in_step(&mut comprehension.loop_step, &comprehension.accu_var);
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
    if let ([container, key], INDEX | OPT_INDEX | OPT_SELECT) = (&mut call.args[..], &*call.func_name) {
        install_in_container(container);
        return install(key);
    }
    if let ([item, container], IN) = (&mut call.args[..], &*call.func_name) {
        install_in_container(container);
        wrap(container, CHARGE_COMPARISON, id);
        return install(item);
    }
    let factor = factor_of(call);
    let has_operand_as_target = namespace(call).is_none();
    // As a function, `matches` has its pattern last.
    if call.func_name == "matches" && call.target.is_none() && !call.args.is_empty() {
        call.target = Some(Box::new(call.args.remove(0)));
    }
    let target = if has_operand_as_target { call.target.as_deref_mut() } else { None };
    // The operands are in the order of their evaluation.
    let mut operands: Vec<_> = call.args.iter_mut().chain(target).collect();
    operands.iter_mut().for_each(|operand| install(operand));
    if let Some(((last, others), factor)) = operands.split_last_mut().zip(factor) {
        others.iter_mut().for_each(|operand| wrap(operand, factor, id));
        wrap(last, MULTIPLY, id);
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

fn content_of(value: &dyn Val) -> u64 {
    size_of(value) - BYTES_PER_VALUE
}

/// An upper bound on the states of a pattern: each count in braces may repeat all the rest.
fn states_of(pattern: &dyn Val) -> u64 {
    let text = pattern.downcast_ref::<CelString<'_>>().map_or("", |text| text.inner());
    let counts = text
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split('}').next()?.split(',').filter_map(|count| count.parse().ok()).max());
    content_of(pattern)
        + counts.fold(1, |product: u64, count: u64| product.saturating_mul(count.max(1))).min(MAX_STATES)
}

fn note<'b, 'v>(arguments: Arguments<'b, 'v>, factor: fn(&dyn Val) -> u64) -> CallResult<'b, 'v> {
    pass_on(arguments, |meter, value, call| {
        let largest = meter.factors.entry(call).or_default();
        *largest = factor(value).max(*largest);
        0
    })
}

/// Hands back the first argument, once what `cost` gives for it and the second has been charged.
fn pass_on<'b, 'v>(
    arguments: Arguments<'b, 'v>,
    cost: impl FnOnce(&mut Meter, &dyn Val, i64) -> u64,
) -> CallResult<'b, 'v> {
    let mut arguments = arguments.into_iter();
    let value = arguments.next().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    let call = arguments.next().and_then(|call| call.downcast_ref::<CelInt>().map(|call| *call.inner()));
    let is_affordable = METER.with_borrow_mut(|meter| {
        if meter.budget.left() == 0 {
            return false;
        }
        let cost = cost(meter, value.as_ref(), call.unwrap_or_default());
        meter.budget.charge(cost)
    });
    if is_affordable { Ok(value) } else { Err(ExecutionError::InternalError(String::new())) }
}
