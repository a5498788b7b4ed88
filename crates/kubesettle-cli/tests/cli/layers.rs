//! In each crate, a top-level module imports only from the modules that are listed before it.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, UseTree};

use crate::support::project;

const LAYERS: [(&str, &str); 3] = [
    (
        "kubesettle-core",
        "json error status expr model write report redaction rules diagnosis spec ordering tracker diagnoser task \
         session commands diff recording snapshot",
    ),
    ("kubesettle", "util error interrupt yaml net options input client driver commands"),
    ("kubesettle-cli", "output commands"),
];

/// This module re-exports items of every layer for our other crates, so it belongs to none.
const INTERNAL: &str = "internal";

type Path = Vec<String>;

/// Returns the text of a file, given its path below the crate's `src`.
type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Walks a crate from its `lib.rs`, and collects the paths that its code names. It skips `#[cfg(test)]` items.
struct Imports<'a> {
    read_file: ReadFile<'a>,
    current_module: Path,
    top_level_modules: Vec<String>,
    /// For each name that `lib.rs` imports or re-exports, the first segment of the path that it comes from.
    root_names: BTreeMap<String, String>,
    /// Each module with a path that it names. Both are counted from the crate root.
    paths: BTreeSet<(Path, Path)>,
}

impl Imports<'_> {
    fn visit_file_at(&mut self, candidates: &[String]) {
        let text = candidates.iter().find_map(|file| (self.read_file)(file));
        let text = text.unwrap_or_else(|| panic!("found none of {candidates:?}"));
        self.visit_file(&syn::parse_file(&text).unwrap_or_else(|error| panic!("{candidates:?}: {error}")));
    }

    /// Only a path that begins with `crate`, `self` or `super` can reach another top-level module with no `use`.
    fn add(&mut self, path: &[String]) {
        if !path.first().is_some_and(|first| ["crate", "self", "super"].contains(&first.as_str())) {
            return;
        }
        self.paths.insert((self.current_module.clone(), self.resolve(path)));
    }

    fn resolve(&self, path: &[String]) -> Path {
        let mut resolved = self.current_module.clone();
        for segment in path {
            match segment.as_str() {
                "crate" => resolved.clear(),
                "super" => drop(resolved.pop()),
                "self" => {}
                _ => resolved.push(segment.clone()),
            }
        }
        resolved
    }

    fn add_use_tree(&mut self, mut path: Path, tree: &UseTree) {
        let (last_segment, name) = match tree {
            UseTree::Path(tree) => {
                path.push(tree.ident.to_string());
                return self.add_use_tree(path, &tree.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add_use_tree(path.clone(), tree)),
            UseTree::Name(tree) => (tree.ident.to_string(), tree.ident.to_string()),
            UseTree::Rename(tree) => (tree.ident.to_string(), tree.rename.to_string()),
            UseTree::Glob(_) => ("*".to_owned(), "*".to_owned()),
        };
        path.push(last_segment);
        if !self.current_module.is_empty() {
            self.add(&path);
        } else if let Some(source) = self.resolve(&path).first() {
            self.root_names.insert(name, source.clone());
        }
    }

    /// Finds the paths in the arguments of a macro or an attribute, which `syn` does not parse.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let mut path = Path::new();
        let mut colons = 0;
        for token in tokens {
            if matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':') {
                colons += 1;
                continue;
            }
            if colons != 2 {
                self.add(&std::mem::take(&mut path));
            }
            colons = 0;
            match token {
                TokenTree::Ident(segment) => path.push(segment.to_string()),
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
        self.add(&path);
    }
}

impl Visit<'_> for Imports<'_> {
    fn visit_item(&mut self, item: &Item) {
        if !is_test_only(attributes(item)) {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(method) if is_test_only(&method.attrs)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if self.current_module.is_empty() {
            if module.ident == INTERNAL {
                return;
            }
            self.top_level_modules.push(module.ident.to_string());
        }
        self.current_module.push(module.ident.to_string());
        if module.content.is_some() {
            visit::visit_item_mod(self, module);
        } else {
            let path = self.current_module.join("/");
            self.visit_file_at(&[format!("{path}.rs"), format!("{path}/mod.rs")]);
        }
        self.current_module.pop();
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use_tree(Path::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(&path.segments.iter().map(|segment| segment.ident.to_string()).collect::<Path>());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.add_tokens(call.tokens.clone());
        visit::visit_macro(self, call);
    }

    fn visit_meta_list(&mut self, attribute: &syn::MetaList) {
        self.add_tokens(attribute.tokens.clone());
    }
}

fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

fn is_test_only(attributes: &[Attribute]) -> bool {
    let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

/// Describes each way in which a crate departs from this order of its top-level modules.
fn violations(read_file: ReadFile<'_>, layers: &str) -> Vec<String> {
    let mut imports = Imports {
        read_file,
        current_module: Path::new(),
        top_level_modules: Vec::new(),
        root_names: BTreeMap::new(),
        paths: BTreeSet::new(),
    };
    imports.visit_file_at(&["lib.rs".to_owned()]);
    let position = |module: &str| layers.split_whitespace().position(|layer| layer == module);

    let mut violations = Vec::new();
    for module in &imports.top_level_modules {
        if position(module).is_none() {
            violations.push(format!("{module} is not listed"));
        }
    }
    for layer in layers.split_whitespace() {
        if !imports.top_level_modules.iter().any(|module| module == layer) {
            violations.push(format!("{layer} is listed, but is not a module"));
        }
    }
    if imports.root_names.contains_key("*") {
        violations.push("lib.rs has a glob import, whose names cannot be traced".to_owned());
    }
    for (module, path) in &imports.paths {
        let (Some(importer), Some(name)) = (module.first(), path.first()) else { continue };
        let source = imports.root_names.get(name).unwrap_or(name);
        if name == "*" {
            violations.push(format!("{} imports crate::*, which includes every layer", module.join("::")));
        } else if position(importer).is_some() && position(source) > position(importer) {
            violations.push(format!("{} imports crate::{} from {source}", module.join("::"), path.join("::")));
        }
    }
    violations
}

#[test]
fn each_module_imports_only_from_the_layers_before_it() {
    let mut all = Vec::new();
    for (name, layers) in LAYERS {
        let read_file = |file: &str| std::fs::read_to_string(project::path(&format!("crates/{name}/src/{file}"))).ok();
        all.extend(violations(&read_file, layers).iter().map(|violation| format!("{name}: {violation}")));
    }
    assert!(all.is_empty(), "the modules do not match the layers that {} lists:\n{}", file!(), all.join("\n"));
}

/// Checks a crate whose module `low::inner` has this code.
fn violations_with(code: &str, layers: &str) -> Vec<String> {
    let files = BTreeMap::from([
        ("lib.rs", "mod low; mod high; mod internal; #[cfg(test)] mod tests; pub use crate::high::{A, B as Renamed};"),
        ("low/mod.rs", "mod inner;"),
        ("low/inner.rs", code),
        ("high.rs", "use crate::low::inner::Allowed;"),
    ]);
    violations(&|file| files.get(file).map(ToString::to_string), layers)
}

#[test]
fn a_wrong_import_is_found_in_each_form() {
    for (code, path) in [
        ("use crate::high::A;", "high::A"),
        ("pub use crate::{low::X, high::{deep::A as Other}};", "high::deep::A"),
        ("use crate::high::{self};", "high"),
        ("use crate::high::*;", "high::*"),
        ("use super::super::high::A;", "high::A"),
        ("use crate::A;", "A"),
        ("use super::super::Renamed;", "Renamed"),
        ("fn f() { use crate::high::A; }", "high::A"),
        ("fn f(all: Vec<crate::high::A>) {}", "high::A"),
        ("fn f() { super::super::high::f() }", "high::f"),
        ("fn f() { vec![S { field: (crate::high::f()) }]; }", "high::f"),
        ("macro_rules! m { () => { $crate::high::A } }", "high::A"),
        ("#[arg(default_value_t = crate::high::A)] struct S;", "high::A"),
        ("#[cfg(not(test))] use crate::high::A;", "high::A"),
        ("#[cfg(test)] mod tests {} use crate::high::A;", "high::A"),
    ] {
        assert_eq!(
            violations_with(code, "low high"),
            [format!("low::inner imports crate::{path} from high")],
            "{code}"
        );
    }
    let nested = violations_with("mod deep { use super::super::super::high::A; }", "low high");
    assert_eq!(nested, ["low::inner::deep imports crate::high::A from high"]);
    assert_eq!(
        violations_with("use crate::*;", "low high"),
        ["low::inner imports crate::*, which includes every layer"]
    );
    assert_eq!(violations_with("", "low gone"), ["high is not listed", "gone is listed, but is not a module"]);
}

#[test]
fn test_code_comments_and_paths_within_a_layer_are_allowed() {
    for code in [
        "#[cfg(test)] mod tests { use crate::high::A; }",
        "#[cfg(test)] use crate::high::A;",
        "impl S { #[cfg(test)] fn f() -> crate::high::A {} }",
        "/// See [`crate::high::A`].\nconst TEXT: &str = \"crate::high::A\";",
        "use super::high::A; use other_crate::high::B; use crate::internal::C;",
        "mod deep { use super::super::high::A; }",
    ] {
        assert_eq!(violations_with(code, "low high"), [""; 0], "{code}");
    }
}
