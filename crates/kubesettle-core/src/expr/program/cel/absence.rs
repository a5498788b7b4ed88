//! Finds out whether an expression is true only because a condition is absent.
//!
//! `conditions.filter(c, c.type == 'Synced').all(…)` is true where there is no such condition, and there are many
//! other ways to write it. So a copy of the expression is run in which each loop that finds none of its types gets a
//! placeholder of that type. If that makes it false, it was true for lack of anything to test.

use cel::common::ast::operators::{CONDITIONAL, EQUALS, IN, LOGICAL_AND, NOT_EQUALS};
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, ListExpr};
use cel::common::types::{CelList, CelMap, CelMapKey, CelString};
use cel::common::value::{CowVal, Val};
use cel::{ExecutionError, IdedExpr};

use super::analysis::{path, quoted};
use super::library::{Arguments, CallResult};

/// The function that adds a placeholder to a list of conditions. No expression can spell these three names.
pub const ADD_PLACEHOLDER: &str = "@add_placeholder";
/// The variable with the placeholder for a loop that ends in `all`.
pub const PLACEHOLDER: &str = "@placeholder";
/// The placeholder for any other loop. Its status is `Unknown`, since "none is False" is meant to allow for absence.
pub const UNKNOWN_PLACEHOLDER: &str = "@unknown_placeholder";

/// A condition that is absent, and whose absence makes an expression true.
#[derive(Debug, PartialEq, Eq)]
pub struct AbsentCondition {
    /// `None` if the expression does not name its type.
    pub name: Option<String>,
    /// Whether the expression would still be true if the condition came as `True`.
    pub may_be_true: bool,
    /// Whether the expression would still be true if the condition came as `False`.
    pub may_be_false: bool,
}

/// The copy of an expression that adds placeholders.
#[derive(Debug)]
pub struct WithPlaceholders {
    pub tree: IdedExpr,
    /// The types of condition that its loops name.
    pub types: Vec<String>,
}

impl WithPlaceholders {
    /// `None` if the expression has no loop that tests conditions.
    pub fn of(tree: &IdedExpr) -> Option<Self> {
        let mut copy = tree.clone();
        let mut types = Vec::new();
        rewrite(&mut copy, &mut types);
        if copy == *tree { None } else { Some(Self { tree: copy, types }) }
    }
}

fn rewrite(node: &mut IdedExpr, types: &mut Vec<String>) {
    match &mut node.expr {
        Expr::Comprehension(outermost) => {
            let is_all = matches!(&outermost.loop_step.expr, Expr::Call(step) if step.func_name == LOGICAL_AND);
            let placeholder = if is_all { PLACEHOLDER } else { UNKNOWN_PLACEHOLDER };
            rewrite_loops(outermost, Tests::default(), placeholder, types);
        }
        Expr::Call(call) => {
            for operand in call.target.as_deref_mut().into_iter().chain(&mut call.args) {
                rewrite(operand, types);
            }
        }
        Expr::Select(select) => rewrite(&mut select.operand, types),
        Expr::List(list) => list.elements.iter_mut().for_each(|item| rewrite(item, types)),
        _ => {}
    }
}

/// Follows a chain such as `LIST.filter(…).map(…).all(…)` inwards, to its list.
fn rewrite_loops(outer: &mut ComprehensionExpr, mut tests: Tests, placeholder: &str, types: &mut Vec<String>) {
    tests.note(&outer.loop_step, &outer.iter_var);
    rewrite(&mut outer.loop_step, types);
    let list = &mut outer.iter_range;
    if let Expr::Comprehension(inner) = &mut list.expr {
        return rewrite_loops(inner, tests, placeholder, types);
    }
    rewrite(list, types);
    // A loop that reads nothing but the type asks whether a condition is there, and gets a true answer.
    if !is_conditions(list) || !tests.reads_other_fields {
        return;
    }
    types.extend(tests.types.iter().filter_map(quoted).map(str::to_owned));
    let node = |expr| IdedExpr { id: 0, expr };
    let args = vec![
        std::mem::take(list),
        node(Expr::List(ListExpr::new(tests.types))),
        node(Expr::List(ListExpr::new(tests.parts_of_types))),
        node(Expr::Ident(placeholder.to_owned())),
    ];
    *list = node(Expr::Call(CallExpr { func_name: ADD_PLACEHOLDER.to_owned(), target: None, args }));
}

fn is_conditions(list: &IdedExpr) -> bool {
    match &list.expr {
        Expr::Select(select) => select.field == "conditions",
        Expr::Call(call) if call.func_name == "orValue" => call.target.as_deref().is_some_and(is_conditions),
        Expr::Call(call) if call.func_name == CONDITIONAL => call.args.iter().skip(1).any(is_conditions),
        // As in `status.?conditions` and `status['conditions']`.
        Expr::Call(call) => call.args.get(1).and_then(quoted) == Some("conditions"),
        _ => false,
    }
}

/// What a chain of loops asks of each item.
#[derive(Default)]
struct Tests {
    /// What the type is compared with: texts, and the variables of the loops around the chain.
    types: Vec<IdedExpr>,
    /// The arguments of `startsWith` and its like.
    parts_of_types: Vec<IdedExpr>,
    reads_other_fields: bool,
}

impl Tests {
    fn note(&mut self, node: &IdedExpr, item: &str) {
        if let Some(path) = path(node) {
            self.reads_other_fields |= matches!(&path[..], [root, field, ..] if root == item && field != "type");
            return;
        }
        match &node.expr {
            Expr::Call(call) => self.note_call(call, item),
            Expr::List(list) => list.elements.iter().for_each(|element| self.note(element, item)),
            Expr::Select(select) => self.note(&select.operand, item),
            _ => {}
        }
    }

    fn note_call(&mut self, call: &CallExpr, item: &str) {
        match (&*call.func_name, call.target.as_deref(), &call.args[..]) {
            (EQUALS | NOT_EQUALS | IN, _, [left, right]) if is_type_of(left, item) => self.note_types(right),
            (EQUALS | NOT_EQUALS, _, [left, right]) if is_type_of(right, item) => self.note_types(left),
            ("startsWith" | "endsWith" | "contains", Some(target), [part]) if is_type_of(target, item) => {
                self.parts_of_types.push(part.clone());
            }
            (_, target, args) => target.into_iter().chain(args).for_each(|operand| self.note(operand, item)),
        }
    }

    fn note_types(&mut self, compared: &IdedExpr) {
        match &compared.expr {
            Expr::List(list) => self.types.extend(list.elements.iter().cloned()),
            _ => self.types.push(compared.clone()),
        }
    }
}

/// Such as `c.type` or `c.?type.orValue('').lowerAscii()`.
fn is_type_of(node: &IdedExpr, item: &str) -> bool {
    match &node.expr {
        Expr::Call(CallExpr { target: Some(target), .. }) => is_type_of(target, item),
        _ => path(node).is_some_and(|path| path == [item, "type"]),
    }
}

/// Takes the conditions, the types that a loop names, the parts of types that it names, and the placeholder.
pub fn add_placeholder<'b, 'v>(arguments: Arguments<'b, 'v>) -> CallResult<'b, 'v> {
    let list = |index: usize| arguments.get(index)?.downcast_ref::<CelList<'_>>();
    let placeholder = arguments.get(3).and_then(|placeholder| placeholder.downcast_ref::<CelMap<'_>>());
    let (Some(conditions), Some(types), Some(parts), Some(placeholder)) = (list(0), list(1), list(2), placeholder)
    else {
        return Err(ExecutionError::MissingArgumentOrTarget);
    };
    let types: Vec<_> = types.iter().filter_map(|name| text(name.as_ref())).collect();
    let parts: Vec<_> = parts.iter().filter_map(|part| text(part.as_ref())).collect();
    let is_named = |name: String| {
        types.iter().any(|named| named.eq_ignore_ascii_case(&name)) || parts.iter().any(|part| name.contains(part))
    };
    let mut added = Vec::new();
    if !conditions.iter().filter_map(|condition| type_of(condition.as_ref())).any(is_named) {
        added.extend(types.first().or(parts.first()).cloned());
    }
    // For a loop that names no type, or only those that it leaves out.
    if conditions.is_empty() {
        added.push(String::new());
    }
    let mut all = conditions.inner().to_vec();
    for name in added {
        let mut fields = placeholder.inner().clone();
        fields.insert(CelMapKey::from("type"), Box::new(CelString::from(name)));
        all.push(Box::new(CelMap::from(fields)));
    }
    Ok(CowVal::owned(CelList::from(all)))
}

fn text(value: &dyn Val) -> Option<String> {
    Some(value.downcast_ref::<CelString<'_>>()?.inner().to_owned())
}

fn type_of(condition: &dyn Val) -> Option<String> {
    text(condition.downcast_ref::<CelMap<'_>>()?.get(&CelMapKey::from("type"))?.as_ref())
}
