//! Collects the lines of a diff's summary.

use std::collections::{BTreeMap, HashSet};

use crate::{Consequence, ConsequenceKind, ObjectRef};

/// How many objects a line names before it counts the rest.
const MAX_NAMED: usize = 3;

pub struct Summary {
    default_namespace: String,
    lines: Vec<Consequence>,
    /// The objects for which each check was not made. A user who may only read would get the same line for every object.
    unchecked: BTreeMap<String, Vec<ObjectRef>>,
}

impl Summary {
    pub fn new(default_namespace: &str) -> Self {
        Self { default_namespace: default_namespace.to_owned(), lines: Vec::new(), unchecked: BTreeMap::new() }
    }

    /// Has the namespace only if that is not the default one.
    pub fn name(&self, object: &ObjectRef) -> String {
        match &object.namespace {
            Some(namespace) if *namespace != self.default_namespace => format!("{object} in {namespace}"),
            _ => object.to_string(),
        }
    }

    /// Adds a sentence whose subject is the object, such as "… is pruned".
    pub fn add_sentence(&mut self, kind: ConsequenceKind, object: ObjectRef, predicate: &str) {
        let message = format!("{} {predicate}", self.name(&object));
        self.lines.push(Consequence { kind, object: Some(object), message });
    }

    /// Adds a remark on the object, such as "…: 3 pods are replaced".
    pub fn add_remark(&mut self, kind: ConsequenceKind, object: ObjectRef, remark: &str) {
        let message = format!("{}: {remark}", self.name(&object));
        self.lines.push(Consequence { kind, object: Some(object), message });
    }

    pub fn add_general(&mut self, kind: ConsequenceKind, message: String) {
        self.lines.push(Consequence { kind, object: None, message });
    }

    /// Objects with the same remark share a line.
    pub fn add_unchecked(&mut self, object: ObjectRef, remark: String) {
        let objects = self.unchecked.entry(remark).or_default();
        if objects.last() != Some(&object) {
            objects.push(object);
        }
    }

    pub fn into_consequences(mut self) -> Vec<Consequence> {
        for (remark, mut objects) in std::mem::take(&mut self.unchecked) {
            let mut names =
                objects.iter().take(MAX_NAMED).map(|object| self.name(object)).collect::<Vec<_>>().join(", ");
            if objects.len() > MAX_NAMED {
                names += &format!(" and {} more", objects.len() - MAX_NAMED);
            }
            let object = if objects.len() == 1 { objects.pop() } else { None };
            self.lines.push(Consequence {
                kind: ConsequenceKind::Unchecked,
                object,
                message: format!("{names}: {remark}"),
            });
        }
        // A hook of two phases, or a key that several containers read, gives the same line again.
        let mut seen = HashSet::new();
        self.lines.retain(|line| seen.insert(line.message.clone()));
        self.lines.sort_by_key(|line| line.kind);
        self.lines
    }
}
