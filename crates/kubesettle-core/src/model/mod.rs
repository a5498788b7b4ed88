//! The vocabulary of the Kubernetes API.
//!
//! - Kinds and names: [`kinds`], [`resource`], [`mod@reference`], [`annotations`] and [`labels`].
//! - One object: [`object`], which [`trim`] cuts down as it arrives, and typed [`views`] of it.
//! - Who wrote which field: [`field_path`], [`fieldset`], [`ownership`] and [`authorship`].
//! - What is watched and kept: [`interest`], [`store`], [`index_key`] and [`pin`].
//! - Our clock and the server's: [`time`].

pub mod annotations;
pub mod authorship;
pub mod cluster;
pub mod field_path;
pub mod fieldset;
pub mod index_key;
pub mod interest;
pub mod kinds;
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
