//! What a release keeps in the cluster, and what it reads about its members.
//!
//! | module | job |
//! | --- | --- |
//! | `format` | The Secrets of a record, and how a text is compressed and split over them |
//! | `store` | Reads and writes those Secrets |
//! | `fingerprints` | Shows which members need no write |
//! | `inspect` | Reads what decides whether a member may be deleted |
//! | `owned_data` | Finds the data that would be deleted with a custom resource |
//! | `requests` | Sends the requests of all these, with retries |

mod fingerprints;
mod format;
mod inspect;
mod owned_data;
mod requests;
mod store;

pub use self::fingerprints::Fingerprints;
pub use self::format::{PART_TYPE, RECORD_TYPE};
pub use self::inspect::inspect;
pub use self::requests::Requests;
pub use self::store::{ReleaseStore, StoreError, release_ids};
