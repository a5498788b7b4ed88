//! The ports that a port-forward leads to.

use std::fmt;

/// A port of a Service, or of a pod's containers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemotePort {
    /// By its number.
    Number(u16),
    /// By its name.
    Name(String),
}

impl fmt::Display for RemotePort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Name(name) => f.write_str(name),
        }
    }
}
