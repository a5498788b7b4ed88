//! What a deploy would change, and what would follow from that. All of it is worked out from what the library has read.
//!
//! | module | job |
//! | --- | --- |
//! | `change` | What would happen to one object |
//! | `writes` | That change, from the check of the object's write |
//! | `hooks` | Whether a hook differs from its previous run |
//! | `content` | The part of an object that is compared |
//! | `client_side` | The object after a write that the server has not been asked about |
//! | `fields` | The fields in which two objects differ |
//! | `masking` | Hides Secrets' values in both objects, and still shows which have changed |
//! | `digest` | What `--expect` compares |
//! | `consequences` | Pods that are replaced, and what would keep the deploy from settling |
//! | `preview` | Joins these to a [`Diff`](crate::Diff) |
//! | `result`, `json` | The public types, and their form for other programs |

pub mod change;
mod client_side;
pub mod consequences;
mod content;
pub mod digest;
mod fields;
pub mod hooks;
mod json;
mod masking;
pub mod preview;
pub mod result;
pub mod writes;
