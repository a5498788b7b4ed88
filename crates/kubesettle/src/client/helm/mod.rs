//! Helm: its record of a release in the cluster, and the user's `helm` program.
//!
//! | module | job |
//! | --- | --- |
//! | `record` | Unpacks the record of one revision |
//! | `history` | Lists and reads the records of a release |
//! | `program` | Runs `helm`, and checks its version |
//! | `render` | Has `helm` render a chart against our cluster |
//! | `values` | Hands a chart's values to `helm`, and keeps them out of its errors |

mod history;
mod program;
mod record;
mod render;
mod values;

pub use self::history::{HelmHistory, HelmRevision, HistoryError, last_deployed};
pub use self::program::is_helm;
pub use self::record::{HelmRecord, HookRecord};
pub use self::render::{RenderRequest, Renderer};
