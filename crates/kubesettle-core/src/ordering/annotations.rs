//! The annotations that the order is worked out from.

pub use crate::model::annotations::{DEPENDS_ON, RECREATE, WAVE};
pub use crate::spec::annotations::{HelmEvent, Hook, OrderingAnnotations, Precedence};
