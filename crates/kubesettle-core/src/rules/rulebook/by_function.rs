//! The verdict of a rule in Rust.

use super::judge::{Decision, failed, ready};
use crate::expr::program::Function;
use crate::rules::{Context, Verdict};

/// What a rule in Rust says of one version of an object. See [`Rules::add`](crate::Rules::add) for an example.
///
/// Each text becomes the object's message in updates and in the report, so it should say what was seen, such as
/// "2 of 3 shards are online". `Ready` and `Failed` count only once the status is about the present spec.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Readiness {
    /// The object is ready. The text says what shows that.
    Ready(String),
    /// The object is not ready yet. The text says what is awaited.
    Progressing(String),
    /// The object will not become ready, so the wait for it ends. The text says why.
    Failed(String),
    /// The rule has no opinion, so the catalogue, the conventions or the built-in rule decide. Return this in place of
    /// `Ready` to add a check to one of them.
    Undecided,
}

/// `None` if the function has no opinion.
pub fn decide(function: &Function<Readiness>, cx: &Context<'_>) -> Option<Decision> {
    let object = cx.object().json();
    let (verdict, answer) = match function.call(object) {
        Ok(Readiness::Ready(message)) => (ready(message, function.observed_generation(object), cx), "it returns Ready"),
        Ok(Readiness::Progressing(message)) => (Verdict::progressing(message), "it returns Progressing"),
        Ok(Readiness::Failed(message)) => {
            (failed(message, function.observed_generation(object), cx), "it returns Failed")
        }
        Ok(Readiness::Undecided) => return None,
        Err(error) => (Verdict::progressing(format!("it does not fit its rule's type yet ({error})")), "an error"),
    };
    Some(Decision::new(verdict, answer, Vec::new()))
}
