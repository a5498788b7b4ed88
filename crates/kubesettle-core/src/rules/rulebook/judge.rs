//! What the verdicts of rules in CEL, Lua and Rust share.

use super::{Logic, WrittenRule, by_function, by_script};
use crate::expr::program::{EvalError, Reads};
use crate::json::Json;
use crate::rules::{Context, Verdict, failed_unless_old, unless_stale};
use crate::status::{ObservedGeneration, remark, with_reason};
use crate::{Basis, Field, Grounds, State};

pub const NO_STATUS: &str = "it has no status yet";

/// A written rule's verdict, with what is needed for its grounds.
pub struct Decision {
    pub verdict: Verdict,
    /// The part of the rule that gave the verdict, such as "current is true".
    pub part: String,
    /// What that part read.
    pub fields: Vec<Field>,
    /// Whether the verdict comes down to the object having no status.
    pub lacks_status: bool,
}

impl Decision {
    pub fn new(verdict: Verdict, part: impl Into<String>, fields: Vec<Field>) -> Self {
        Self { verdict, part: part.into(), fields, lacks_status: false }
    }

    /// A rule that cannot be evaluated says "not yet", and says why in case that lasts.
    ///
    /// `subject` names the failed code in the message, and `part` names it in the grounds.
    pub fn of_error(subject: &str, part: impl Into<String>, error: &EvalError, reads: &Reads, object: &Json) -> Self {
        let decision = |verdict| Self::new(verdict, part, Vec::new());
        if *error == EvalError::Overrun {
            return decision(Verdict::overrun(format!("{subject} gave no answer: {error}")));
        }
        if reads.includes("status") && object["status"].is_null() {
            let verdict = Verdict::progressing(format!("{NO_STATUS} ({subject}: {error})"));
            return Self { lacks_status: true, ..decision(verdict) };
        }
        let message = format!("{subject} cannot be evaluated yet ({error})");
        decision(Verdict::progressing(with_reason(message, &remark(&object["status"]).unwrap_or_default())))
    }
}

impl WrittenRule {
    /// `None` if the rule has no opinion.
    pub(crate) fn judge(&self, cx: &Context<'_>) -> Option<Verdict> {
        let namespace = cx.object().namespace().unwrap_or_default();
        let Some((check, linked)) = self.check(cx.resource).zip(self.dependencies(cx.resource, namespace, cx.object()))
        else {
            return self.judge_alone(cx);
        };
        // A grace period would wait for the linked objects as for an operator that is starting, which they are not.
        let own = self.judge_alone(&Context { dependencies: &[], related: cx.related.clone(), ..*cx })?;
        Some(check.judge(own, &linked, cx))
    }

    fn judge_alone(&self, cx: &Context<'_>) -> Option<Verdict> {
        let Decision { mut verdict, part, fields, lacks_status } = match &self.logic {
            Logic::Expressions(tests) => tests.decide(self.basis, cx)?,
            Logic::Script(script) => by_script::decide(script, cx)?,
            Logic::Function(function) => by_function::decide(function, cx)?,
        };
        // Only a rule's author has a use for the text of an error that comes down to a missing status.
        if self.basis == Basis::Catalogue && lacks_status && verdict.state != State::Unknown {
            verdict = Verdict::progressing(NO_STATUS);
        }
        let rule = match self.basis {
            Basis::Catalogue => format!("the catalogue's rule in {}: {part}", self.source.origin),
            _ => format!("the rule at {}: {part}", self.source.origin),
        };
        Some(verdict.with_grounds(self.basis, Grounds::new(rule, fields)))
    }
}

/// A pass, unless its evidence is stale. `observed` is `None` where the evidence is not in the status, and cannot be.
pub fn ready(message: String, observed: Option<ObservedGeneration>, cx: &Context<'_>) -> Verdict {
    match observed {
        Some(observed) => unless_stale(Verdict::ready(message), observed, cx),
        None => Verdict::ready(message),
    }
}

/// A failure, unless its evidence is stale. `observed` is as for [`ready`].
pub fn failed(message: String, observed: Option<ObservedGeneration>, cx: &Context<'_>) -> Verdict {
    match observed {
        Some(observed) => failed_unless_old(&message, observed, cx),
        None => Verdict::failed(message),
    }
}
