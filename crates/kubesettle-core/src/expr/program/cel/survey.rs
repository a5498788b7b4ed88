//! Finds what an expression reads, and what in it can never work.

use cel::IdedExpr;
use cel::common::ast::operators::{EQUALS, INDEX, OPT_INDEX, OPT_SELECT};
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};

use super::library::{CONDITION, NAMESPACES, has_function};
use crate::expr::program::Reads;

/// The word to point at, and what is wrong with it.
type Flaw = (String, String);

pub fn survey(tree: &IdedExpr) -> Result<Reads, Flaw> {
    let mut survey = Survey::default();
    survey.visit(tree)?;
    Ok(survey.reads)
}

/// Such as `sets` in `sets.contains(a, b)`.
pub fn namespace(call: &CallExpr) -> Option<&str> {
    let Expr::Ident(name) = &call.target.as_ref()?.expr else { return None };
    NAMESPACES.contains(&name.as_str()).then_some(name)
}

pub fn quoted(node: &IdedExpr) -> Option<&str> {
    if let Expr::Literal(LiteralValue::String(text)) = &node.expr { Some(text.inner()) } else { None }
}

/// The names in a chain such as `status.?a['b']`.
pub fn path(node: &IdedExpr) -> Option<Vec<String>> {
    let (operand, name) = match &node.expr {
        Expr::Ident(name) => return Some(vec![name.clone()]),
        Expr::Select(select) => (&*select.operand, select.field.as_str()),
        Expr::Call(call) if [INDEX, OPT_INDEX, OPT_SELECT].contains(&&*call.func_name) => {
            (call.args.first()?, quoted(call.args.get(1)?)?)
        }
        _ => return None,
    };
    Some([path(operand)?, vec![name.to_owned()]].concat())
}

#[derive(Default)]
struct Survey {
    reads: Reads,
    /// The variables of the macros around the present node.
    bound: Vec<String>,
}

impl Survey {
    fn visit(&mut self, node: &IdedExpr) -> Result<(), Flaw> {
        const TYPES: [&str; 10] =
            ["int", "uint", "double", "bool", "string", "bytes", "list", "map", "null_type", "google"];
        if let Some(path) = path(node) {
            match path[0].as_str() {
                root if self.bound.iter().any(|name| name == root) || TYPES.contains(&root) => {}
                "self" => return Err(("self".into(), "there is no self; begin with metadata, spec or status".into())),
                _ => self.reads.note_path(path),
            }
            return Ok(());
        }
        match &node.expr {
            Expr::Call(call) => self.visit_call(call),
            Expr::Select(select) => self.visit(&select.operand),
            Expr::List(list) => list.elements.iter().try_for_each(|item| self.visit(item)),
            Expr::Map(map) => map.entries.iter().try_for_each(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => self.visit(&entry.key).and_then(|()| self.visit(&entry.value)),
                EntryExpr::StructField(field) => self.visit(&field.value),
            }),
            Expr::Struct(message) => {
                Err((message.type_name.clone(), format!("there is no type {}", message.type_name)))
            }
            Expr::Comprehension(it) => {
                [&it.iter_range, &it.accu_init].into_iter().try_for_each(|part| self.visit(part))?;
                let outer = self.bound.len();
                self.bound.extend([it.iter_var.clone(), it.accu_var.clone()]);
                [&it.loop_cond, &it.loop_step, &it.result].into_iter().try_for_each(|part| self.visit(part))?;
                self.bound.truncate(outer);
                Ok(())
            }
            Expr::Literal(_) => {
                self.reads.texts.extend(quoted(node).map(str::to_owned));
                Ok(())
            }
            Expr::Ident(_) | Expr::Unspecified => Err((String::new(), "this is not CEL".to_owned())),
        }
    }

    fn visit_call(&mut self, call: &CallExpr) -> Result<(), Flaw> {
        let target = call.target.as_deref().filter(|_| namespace(call).is_none());
        let name = namespace(call).map_or(call.func_name.clone(), |space| format!("{space}.{}", call.func_name));
        if name.starts_with(char::is_alphabetic) && !has_function(&name, target.is_some()) {
            let message = format!("there is no function {name} that can be called like this");
            return Err((call.func_name.clone(), message));
        }
        let condition_type = match (&*name, &call.args[..]) {
            (CONDITION, [only]) => {
                self.reads.note_path(["status", "conditions"].map(str::to_owned).into());
                quoted(only)
            }
            (CONDITION, _) => return Err((name, "condition takes one argument, such as 'Ready'".to_owned())),
            _ => None,
        };
        let compares_type =
            |it: &IdedExpr| path(it).is_some_and(|it| it.len() == 2 && it[1] == "type" && self.bound.contains(&it[0]));
        let lists_conditions = self.reads.paths.iter().any(|path| *path == ["status", "conditions"]);
        let compared = call
            .args
            .iter()
            .find_map(quoted)
            .filter(|_| name == EQUALS && lists_conditions && call.args.iter().any(compares_type));
        self.reads.condition_types.extend(condition_type.or(compared).map(str::to_owned));
        target.into_iter().chain(&call.args).try_for_each(|operand| self.visit(operand))
    }
}
