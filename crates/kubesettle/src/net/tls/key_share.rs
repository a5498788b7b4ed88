//! Chooses the key shares that begin a TLS handshake.

use rustls::NamedGroup;
use rustls::client::{KeyShareSelection, KeyShareSelector, PostQuantumAndClassical};
use rustls::crypto::SupportedKxGroup;

/// Makes rustls's default choice, except that the share that is not post-quantum is X25519, as in kubectl.
///
/// With ring, rustls would send P-384, which is slower for both the client and the server. All groups are still offered, so a
/// server that lacks X25519 asks for another.
#[derive(Debug)]
pub struct PreferX25519;

impl KeyShareSelector for PreferX25519 {
    fn select_key_shares(&self, hint: Option<usize>, supported: &[&'static dyn SupportedKxGroup]) -> KeyShareSelection {
        let x25519 = supported.iter().position(|group| group.name() == NamedGroup::X25519);
        let (None, Some(x25519)) = (hint, x25519) else {
            return PostQuantumAndClassical.select_key_shares(hint, supported);
        };
        let classical = KeyShareSelection::new().with(x25519);
        match supported.iter().position(|group| group.name().post_quantum_secure()) {
            Some(post_quantum) => classical.with(post_quantum),
            None => classical,
        }
    }
}

#[cfg(test)]
mod tests {
    use rustls::crypto::ActiveKeyExchange;

    use super::*;

    #[derive(Debug)]
    struct Group(NamedGroup);

    impl SupportedKxGroup for Group {
        fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
            Err(rustls::Error::General("only the name is used".to_owned()))
        }

        fn name(&self) -> NamedGroup {
            self.0
        }
    }

    const P384: &Group = &Group(NamedGroup::secp384r1);
    const X25519: &Group = &Group(NamedGroup::X25519);
    const POST_QUANTUM: &Group = &Group(NamedGroup::X25519MLKEM768);

    #[test]
    fn x25519_is_the_classical_share_unless_the_server_chose_another_before() {
        let only = |index| KeyShareSelection::new().with(index);
        assert_eq!(PreferX25519.select_key_shares(None, &[P384, X25519]), only(1));
        assert_eq!(PreferX25519.select_key_shares(None, &[POST_QUANTUM, P384, X25519]), only(0).with(2));
        assert_eq!(PreferX25519.select_key_shares(Some(0), &[P384, X25519]), only(0));
        assert_eq!(PreferX25519.select_key_shares(None, &[P384]), only(0));
    }
}
