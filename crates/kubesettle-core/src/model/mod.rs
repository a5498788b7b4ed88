//! The vocabulary of the Kubernetes API: resources, objects, selectors and field ownership.

pub mod annotations;
pub mod authorship;
pub mod field_path;
pub mod fieldset;
pub mod index_key;
pub mod interest;
pub mod labels;
pub mod object;
pub mod ownership;
pub mod pin;
pub mod reference;
pub mod resource;
pub mod store;
pub mod time;
pub mod trim;
pub mod views;
