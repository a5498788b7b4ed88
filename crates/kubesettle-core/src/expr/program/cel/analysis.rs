//! Finds what an expression reads, and what in it can never work.

use cel::IdedExpr;
use cel::common::ast::operators::{EQUALS, INDEX, OPT_INDEX, OPT_SELECT};
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};

use super::library::{CONDITION, CallStyle, NAMESPACES, has_function};
use crate::expr::program::Reads;

/// Something that parses, but can never be evaluated.
#[derive(Debug, thiserror::Error)]
pub enum AnalysisError {
    #[error("there is no self; begin with metadata, spec or status")]
    UsesSelf,
    #[error("there is no type {name}")]
    UnknownType { name: String },
    #[error("there is no function {full_name} that can be called like this")]
    UnknownFunction { name: String, full_name: String },
    #[error("condition takes one argument, such as 'Ready'")]
    ConditionArguments,
    #[error("this is not CEL")]
    NotCel,
}

impl AnalysisError {
    /// The word in the source to point at.
    pub fn word(&self) -> &str {
        match self {
            Self::UsesSelf => "self",
            Self::UnknownType { name } | Self::UnknownFunction { name, .. } => name,
            Self::ConditionArguments => CONDITION,
            Self::NotCel => "",
        }
    }
}

pub fn analyze(tree: &IdedExpr) -> Result<Reads, AnalysisError> {
    let mut analyzer = Analyzer::default();
    analyzer.visit(tree)?;
    Ok(analyzer.reads)
}

/// The namespace of a function, such as `sets` in `sets.contains(a, b)`.
pub fn namespace(call: &CallExpr) -> Option<&str> {
    let Expr::Ident(name) = &call.target.as_ref()?.expr else { return None };
    if NAMESPACES.contains(&name.as_str()) { Some(name) } else { None }
}

/// The text of a string literal.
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
struct Analyzer {
    reads: Reads,
    /// The variables of the macros around the present node.
    bound: Vec<String>,
}

impl Analyzer {
    fn visit(&mut self, node: &IdedExpr) -> Result<(), AnalysisError> {
        const TYPES: [&str; 10] =
            ["int", "uint", "double", "bool", "string", "bytes", "list", "map", "null_type", "google"];
        if let Some(path) = path(node) {
            match path[0].as_str() {
                root if self.bound.iter().any(|name| name == root) || TYPES.contains(&root) => {}
                "self" => return Err(AnalysisError::UsesSelf),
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
            Expr::Struct(message) => Err(AnalysisError::UnknownType { name: message.type_name.clone() }),
            Expr::Comprehension(comprehension) => {
                self.visit(&comprehension.iter_range)?;
                self.visit(&comprehension.accu_init)?;
                let outer = self.bound.len();
                self.bound.extend([comprehension.iter_var.clone(), comprehension.accu_var.clone()]);
                self.visit(&comprehension.loop_cond)?;
                self.visit(&comprehension.loop_step)?;
                self.visit(&comprehension.result)?;
                self.bound.truncate(outer);
                Ok(())
            }
            Expr::Literal(_) => {
                self.reads.texts.extend(quoted(node).map(str::to_owned));
                Ok(())
            }
            Expr::Ident(_) | Expr::Unspecified => Err(AnalysisError::NotCel),
        }
    }

    fn visit_call(&mut self, call: &CallExpr) -> Result<(), AnalysisError> {
        let (name, target) = match namespace(call) {
            Some(namespace) => (format!("{namespace}.{}", call.func_name), None),
            None => (call.func_name.clone(), call.target.as_deref()),
        };
        let style = if target.is_some() { CallStyle::Method } else { CallStyle::Function };
        if name.starts_with(char::is_alphabetic) && !has_function(&name, style) {
            return Err(AnalysisError::UnknownFunction { name: call.func_name.clone(), full_name: name });
        }
        let condition_type = match (&*name, &call.args[..]) {
            (CONDITION, [only]) => {
                self.reads.note_path(["status", "conditions"].map(str::to_owned).into());
                quoted(only)
            }
            (CONDITION, _) => return Err(AnalysisError::ConditionArguments),
            (EQUALS, operands) if self.compares_condition_type(operands) => operands.iter().find_map(quoted),
            _ => None,
        };
        self.reads.condition_types.extend(condition_type.map(str::to_owned));
        target.into_iter().chain(&call.args).try_for_each(|operand| self.visit(operand))
    }

    /// Whether an operand is the `type` of a loop's variable, in an expression that reads the list of conditions.
    fn compares_condition_type(&self, operands: &[IdedExpr]) -> bool {
        let is_type_of_item = |path: Vec<String>| path.len() == 2 && path[1] == "type" && self.bound.contains(&path[0]);
        let reads_conditions = self.reads.paths.iter().any(|path| *path == ["status", "conditions"]);
        reads_conditions && operands.iter().filter_map(path).any(is_type_of_item)
    }
}
