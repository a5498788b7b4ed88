//! What a network wait must reach.

/// Something on the network that must answer.
#[derive(Clone)]
pub struct Endpoint {
    /// What users and recordings are shown. It has no password or token.
    pub name: String,
    /// How to reach it.
    pub probe: Probe,
}

/// One attempt to reach an [`Endpoint`].
#[derive(Clone)]
pub enum Probe {
    /// A connection must be accepted.
    Tcp {
        /// `HOST:PORT`.
        address: String,
    },
    /// A GET must be answered with a certain status.
    Http {
        /// With any login and query.
        url: String,
        /// The status code.
        code: u16,
    },
}
