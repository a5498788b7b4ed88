//! The functions that an expression can call.

use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, Expr, LiteralValue};
use cel::common::functions::Function;
use cel::common::types::{CelBool, CelInt, CelList, DYN_TYPE, LIST_TYPE, STRING_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Context, Env, ExecutionError, IdedExpr, extensions};

use super::{absence, meter, omit, values};

/// `condition(TYPE)` is called with this variable as a second argument. No expression can spell its name.
pub const CONDITIONS: &str = "@conditions";
pub const CONDITION: &str = "condition";
/// What comes before the dot in the name of a function such as `sets.contains`.
pub const NAMESPACES: [&str; 4] = ["sets", "strings", "base64", "optional"];

pub type Arguments<'b, 'v> = Vec<CowVal<'b, 'v>>;
pub type CallResult<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

pub fn environment() -> &'static Arc<Env> {
    static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
        let mut env = Env::stdlib();
        let own: [(&str, Vec<_>, Function); 7] = [
            (CONDITION, vec![STRING_TYPE, DYN_TYPE], condition),
            (absence::ADD_PLACEHOLDER, vec![DYN_TYPE, DYN_TYPE, DYN_TYPE, DYN_TYPE], absence::add_placeholder),
            ("omitEmpty", vec![DYN_TYPE], omit::omit_empty),
            ("omitNull", vec![DYN_TYPE], omit::omit_null),
            ("sets.contains", vec![LIST_TYPE, LIST_TYPE], |lists| compare_sets(&lists, includes)),
            ("sets.equivalent", vec![LIST_TYPE, LIST_TYPE], |lists| {
                compare_sets(&lists, |a, b| includes(a, b) && includes(b, a))
            }),
            ("sets.intersects", vec![LIST_TYPE, LIST_TYPE], |lists| {
                compare_sets(&lists, |a, b| a.iter().any(|item| b.contains(item)))
            }),
        ];
        // Only a name that is taken is refused, and the tests call each of these.
        let _ = env.add_extension(extensions::strings).and(env.add_extension(extensions::encoders));
        let meters = meter::FUNCTIONS.map(|(name, function)| (name, vec![DYN_TYPE, DYN_TYPE], function));
        for (name, arguments, function) in own.into_iter().chain(meters) {
            let _ = env.add_overload(name, name, arguments, function);
        }
        let _ = env.add_member_overload("sum", "sum", LIST_TYPE, Vec::new(), sum);
        Arc::new(env)
    });
    &ENVIRONMENT
}

/// How a function is called.
#[derive(Clone, Copy)]
pub enum CallStyle {
    /// As in `size(list)`.
    Function,
    /// As in `list.size()`.
    Method,
}

/// The `cel` crate tells an unknown function from wrong arguments only when it is called.
pub fn has_function(name: &str, style: CallStyle) -> bool {
    let target = match style {
        CallStyle::Function => None,
        CallStyle::Method => Some(Box::new(IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Null) })),
    };
    let call = IdedExpr { id: 0, expr: Expr::Call(CallExpr { func_name: name.to_owned(), target, args: Vec::new() }) };
    !matches!(Context::with_env(environment().clone()).resolve(&call), Err(ExecutionError::UndeclaredReference(_)))
}

fn condition<'b, 'v>(arguments: Arguments<'b, 'v>) -> CallResult<'b, 'v> {
    let found = match &arguments[..] {
        [name, all] => all.as_indexer().and_then(|all| all.get(name.as_ref()).ok()).map(CowVal::into_owned),
        _ => None,
    };
    Ok(CowVal::Owned(found.unwrap_or_else(|| values::condition("", "", ""))))
}

/// The sum of a list of whole numbers.
fn sum<'b, 'v>(arguments: Arguments<'b, 'v>) -> CallResult<'b, 'v> {
    let items = arguments.first().and_then(|list| list.downcast_ref::<CelList<'_>>());
    let add = |total: i64, item: &dyn Val| total.checked_add(*item.downcast_ref::<CelInt>()?.inner());
    let total = items.and_then(|items| items.iter().map(AsRef::as_ref).try_fold(0, add));
    let total = total.ok_or_else(|| ExecutionError::function_error("sum", "expected whole numbers"))?;
    Ok(CowVal::owned(CelInt::from(total)))
}

type Items<'v> = [Box<dyn Val + 'v>];

fn includes<'v>(all: &Items<'v>, some: &Items<'v>) -> bool {
    some.iter().all(|item| all.contains(item))
}

fn compare_sets<'b, 'v>(
    lists: &Arguments<'b, 'v>,
    test: impl Fn(&Items<'v>, &Items<'v>) -> bool,
) -> CallResult<'b, 'v> {
    let list = |index: usize| Some(lists.get(index)?.downcast_ref::<CelList<'_>>()?.inner());
    let (first, second) = list(0).zip(list(1)).ok_or(ExecutionError::MissingArgumentOrTarget)?;
    Ok(CowVal::owned(CelBool::from(test(first, second))))
}
