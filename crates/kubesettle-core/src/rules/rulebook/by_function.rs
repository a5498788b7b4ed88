//! The verdict of a rule in Rust.

use super::judge::{Decision, failed, ready};
use crate::expr::program::Function;
use crate::rules::{Context, Verdict};

/// What a rule in Rust says of one version of an object. Each text is shown to the user.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Readiness {
    /// It is ready, and this shows it.
    Ready(String),
    /// It is not ready yet, and this is awaited.
    Progressing(String),
    /// It will not become ready, for this reason.
    Failed(String),
    /// The catalogue, the conventions or the built-in rule decide. This is how to add a check to one of them.
    Undecided,
}

/// `None` if it has no opinion.
pub fn decide(function: &Function<Readiness>, cx: &Context<'_>) -> Option<Decision> {
    let object = cx.object().json();
    let (verdict, answer) = match function.call(object) {
        Ok(Readiness::Ready(message)) => (ready(message, function.vintage(object), cx), "it returns Ready"),
        Ok(Readiness::Progressing(message)) => (Verdict::progressing(message), "it returns Progressing"),
        Ok(Readiness::Failed(message)) => (failed(message, function.vintage(object), cx), "it returns Failed"),
        Ok(Readiness::Undecided) => return None,
        Err(error) => (Verdict::progressing(format!("it does not fit its rule's type yet ({error})")), "an error"),
    };
    Some(Decision(verdict, answer.to_owned(), Vec::new()))
}
