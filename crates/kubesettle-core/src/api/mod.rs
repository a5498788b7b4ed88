//! The vocabulary of the Kubernetes API: resources, objects, selectors and field ownership.

pub mod authorship;
pub mod field_path;
pub mod fieldset;
pub mod labels;
pub mod object;
pub mod ownership;
pub mod reference;
pub mod resource;
pub mod trim;
