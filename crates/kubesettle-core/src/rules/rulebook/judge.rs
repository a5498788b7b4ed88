//! What the verdicts of rules in CEL, Lua and Rust share.

use super::{Logic, WrittenRule, by_function, by_script};
use crate::expr::program::{Fault, Reads};
use crate::json::Json;
use crate::rules::{Context, Verdict, failed_unless_old, unless_stale};
use crate::status::{ObservedGeneration, remark, with_reason};
use crate::{Basis, Field, Grounds};

pub const NO_STATUS: &str = "it has no status yet";

/// A verdict, the part of the rule that gave it, and what that part read.
pub struct Decision(pub Verdict, pub String, pub Vec<Field>);

impl WrittenRule {
    /// `None` if it has no opinion.
    pub(crate) fn judge(&self, cx: &Context<'_>) -> Option<Verdict> {
        let (object, namespace) = (cx.object(), cx.object().namespace().unwrap_or_default());
        let Some((check, dependencies)) =
            self.check(cx.resource).zip(self.dependencies(cx.resource, namespace, object))
        else {
            return self.judge_alone(cx);
        };
        // A grace period waits for the backends as for an operator that is starting, which these are not.
        let own = self.judge_alone(&Context { backends: &[], related: cx.related.clone(), ..*cx })?;
        Some(check.judge(own, &dependencies, cx))
    }

    fn judge_alone(&self, cx: &Context<'_>) -> Option<Verdict> {
        let Decision(verdict, part, fields) = match &self.logic {
            Logic::Expressions(tests) => tests.decide(self.basis, cx)?,
            Logic::Script(script) => by_script::decide(script, cx)?,
            Logic::Function(function) => by_function::decide(function, cx)?,
        };
        // Only its author has a use for the words of an error that comes down to this.
        let is_plain = self.basis == Basis::Catalogue && verdict.message.starts_with(NO_STATUS);
        let verdict = if is_plain { Verdict::progressing(NO_STATUS) } else { verdict };
        let rule = match self.basis {
            Basis::Catalogue => format!("the catalogue's rule in {}: {part}", self.source.origin),
            _ => format!("the rule at {}: {part}", self.source.origin),
        };
        Some(verdict.resting_on(self.basis, Grounds::new(rule, fields)))
    }
}

/// `vintage` is `None` where the evidence is not in the status, and so cannot be stale.
pub fn ready(message: String, vintage: Option<ObservedGeneration>, cx: &Context<'_>) -> Verdict {
    match vintage {
        Some(vintage) => unless_stale(Verdict::ready(message), vintage, cx),
        None => Verdict::ready(message),
    }
}

/// The same for a failure.
pub fn failed(message: String, vintage: Option<ObservedGeneration>, cx: &Context<'_>) -> Verdict {
    match vintage {
        Some(vintage) => failed_unless_old(&message, vintage, cx),
        None => Verdict::failed(message),
    }
}

/// A rule that stumbles says "not yet", and says why in case that lasts.
pub fn stumbled(what: &str, fault: &Fault, reads: &Reads, object: &Json) -> Verdict {
    match fault {
        Fault::Overrun => Verdict::overrun(format!("{what} gave no answer: {fault}")),
        _ if reads.includes("status") && object["status"].is_null() => {
            Verdict::progressing(format!("{NO_STATUS} ({what}: {fault})"))
        }
        _ => Verdict::progressing(with_reason(
            format!("{what} cannot be evaluated yet ({fault})"),
            &remark(&object["status"]).unwrap_or_default(),
        )),
    }
}
