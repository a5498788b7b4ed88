//! The `scale` subresource, which reads alike for every kind that has one.

use super::count;
use crate::json::{Json, text};
use crate::model::labels::Selector;

#[derive(Clone, Copy)]
pub struct Scale<'a>(pub &'a Json);

impl<'a> Scale<'a> {
    pub fn wanted(self) -> usize {
        count(&self.0["spec"]["replicas"])
    }

    /// How many replicas its controller says that it has.
    pub fn reported(self) -> usize {
        count(&self.0["status"]["replicas"])
    }

    pub fn selector(self) -> Option<Selector> {
        text(&self.0["status"]["selector"]).parse().ok().filter(|selector: &Selector| !selector.is_empty())
    }

    pub fn version(self) -> &'a str {
        text(&self.0["metadata"]["resourceVersion"])
    }
}
