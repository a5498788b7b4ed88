//! The verdict of a rule in CEL.

use super::Expressions;
use super::judge::{Decision, NO_STATUS, failed, ready};
use crate::expr::program::{AbsentCondition, EvalError, Expression};
use crate::json::Json;
use crate::rules::phrases::{condition_not_reported, generation_mismatch};
use crate::rules::{Context, Verdict, by_conventions, pass_as_unknown, paused, staleness};
use crate::status::{ObservedGeneration, remark, with_reason};
use crate::{Basis, Field, State};

/// The expressions that give a verdict when they are true, in the order in which they are tried.
#[derive(Clone, Copy, PartialEq)]
enum Test {
    Suspended,
    InProgress,
    Failed,
    Current,
    Unknown,
}

impl Test {
    /// Its key in a rule file.
    fn key(self) -> &'static str {
        match self {
            Self::Suspended => "suspended",
            Self::InProgress => "inProgress",
            Self::Failed => "failed",
            Self::Current => "current",
            Self::Unknown => "unknown",
        }
    }
}

impl Expressions<Expression> {
    /// `None` if the rule is not for this object.
    pub(super) fn decide(&self, basis: Basis, cx: &Context<'_>) -> Option<Decision> {
        let object = cx.object().json();
        if let Some(when) = &self.when {
            match when.is_true_of(object) {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => {
                    return Some(Decision::of_error(
                        "its rule's when",
                        "when gives an error",
                        &error,
                        when.reads(),
                        object,
                    ));
                }
            }
        }
        let mut decision = self.run(basis, cx);
        decision.verdict.is_dated = self.is_dated(object);
        // Flux's rules have no word for a pause, which they would wait on without end.
        if basis == Basis::UserRule
            && self.suspended.is_none()
            && decision.verdict.state == State::Progressing
            && let Some((verdict, field)) = paused(cx)
        {
            return Some(Decision::new(verdict, "its spec asks for a pause", vec![field]));
        }
        Some(decision)
    }

    /// An error counts as false, which only makes the wait more careful.
    fn is_dated(&self, object: &Json) -> bool {
        !self.reads_status() || self.dated.as_ref().is_some_and(|dated| dated.is_true_of(object) == Ok(true))
    }

    pub(super) fn reads_status(&self) -> bool {
        let tests = [&self.in_progress, &self.failed, &self.current, &self.unknown];
        !self.awaits.is_empty() || tests.into_iter().flatten().any(|test| test.reads().includes("status"))
    }

    fn run(&self, basis: Basis, cx: &Context<'_>) -> Decision {
        let object = cx.object().json();
        // This comes first, as a controller that is told to leave an object alone never catches up with its generation.
        if let Some(decision) = self.try_test(Test::Suspended, cx) {
            return decision;
        }
        // A kind that nothing reports on can still have the status that an earlier controller left.
        let ignores_lag = self.ignores_observed_generation || basis == Basis::Catalogue && !self.reads_status();
        if !ignores_lag
            && let Some(current) = &self.current
            && let Some(lag) = lag(basis, cx)
        {
            let verdict =
                Verdict::progressing(format!("its status is {lag}; {}", self.explain_unready(current, object)));
            let fields = ["status.observedGeneration", "metadata.generation"].map(|path| Field::at(object, path));
            return Decision::new(verdict, "the status must be for the current generation", fields.into());
        }
        // Such a rule of the catalogue is for a kind that gets a status only if something is wrong.
        let needs_no_status = basis == Basis::Catalogue
            && self.current.as_ref().is_some_and(|current| !current.reads().includes("status"));
        for test in [Test::InProgress, Test::Failed, Test::Current, Test::Unknown] {
            if test == Test::InProgress && needs_no_status && object["status"].is_null() {
                continue;
            }
            if let Some(decision) = self.try_test(test, cx) {
                return decision;
            }
        }
        let Some(current) = &self.current else { return self.decide_by_conventions(cx) };
        let verdict = Verdict::progressing(self.explain_unready(current, object));
        let decision = Decision::new(verdict, "current is false", current.reads().fields(object));
        Decision { lacks_status: lacks_status(current, object), ..decision }
    }

    fn decide_by_conventions(&self, cx: &Context<'_>) -> Decision {
        let mut verdict = by_conventions(&self.awaits, cx);
        if !verdict.settled
            && let Some(own) = self.own_message(cx.object().json())
            && !verdict.message.contains(&own)
        {
            verdict.message = with_reason(verdict.message, &own);
        }
        let fields = verdict.grounds.iter().flat_map(|grounds| grounds.fields.clone()).collect();
        Decision::new(verdict, format!("the conventions, awaiting {}", self.awaits.join(" and ")), fields)
    }

    fn expression(&self, test: Test) -> Option<&Expression> {
        match test {
            Test::Suspended => self.suspended.as_ref(),
            Test::InProgress => self.in_progress.as_ref(),
            Test::Failed => self.failed.as_ref(),
            Test::Current => self.current.as_ref(),
            Test::Unknown => self.unknown.as_ref(),
        }
    }

    /// `None` if the rule has no such test, or it is false.
    fn try_test(&self, test: Test, cx: &Context<'_>) -> Option<Decision> {
        let expression = self.expression(test)?;
        let object = cx.object().json();
        let key = test.key();
        let fields = || expression.reads().fields(object);
        match expression.is_true_of(object) {
            Ok(true) => {}
            Ok(false) => return None,
            Err(EvalError::Error(_)) if test == Test::Suspended && object["spec"].is_null() => return None,
            Err(error) => {
                let subject = format!("its rule's {key}");
                let part = format!("{key} gives an error");
                let decision = Decision::of_error(&subject, part, &error, expression.reads(), object);
                return Some(Decision { fields: fields(), ..decision });
            }
        }
        let absent = match test {
            Test::Suspended => None,
            Test::InProgress | Test::Failed => expression.absent_condition(object),
            Test::Current | Test::Unknown => expression.awaited_condition(object),
        };
        if let Some(absent) = absent {
            // Conditions such as Stalled and Reconciling are there only while they are true.
            if absent.may_be_true && matches!(test, Test::InProgress | Test::Failed) {
                return None;
            }
            return Some(Decision::new(not_reported(&absent), format!("{key} finds no condition to test"), fields()));
        }
        let decision = Decision::new(self.verdict_if_true(test, expression, cx), format!("{key} is true"), fields());
        Some(Decision { lacks_status: test != Test::Current && lacks_status(expression, object), ..decision })
    }

    fn verdict_if_true(&self, test: Test, expression: &Expression, cx: &Context<'_>) -> Verdict {
        let object = cx.object().json();
        let why_unready = || self.explain_unready(expression, object);
        let observed = || self.observed_generation(expression, object);
        match test {
            Test::Suspended => {
                let is_in_manifest =
                    cx.manifest.is_some_and(|manifest| expression.is_true_of(manifest.json()) == Ok(true));
                Verdict::suspended(is_in_manifest, &why_unready())
            }
            Test::InProgress => Verdict::progressing(why_unready()),
            Test::Failed => failed(why_unready(), observed(), cx),
            Test::Current => ready(explain_ready(expression, object), observed(), cx),
            Test::Unknown => match ready(why_unready(), observed(), cx) {
                fresh if fresh.settled => pass_as_unknown(&fresh.message, cx),
                stale => stale,
            },
        }
    }

    /// The generation that an expression's evidence is about. `None` if that evidence is not in the status.
    fn observed_generation(&self, expression: &Expression, object: &Json) -> Option<ObservedGeneration> {
        if !self.ignores_observed_generation {
            expression.reads().observed_generation(object)
        } else if expression.reads().includes("status") {
            Some(ObservedGeneration(None))
        } else {
            None
        }
    }

    /// What the rule's `message` expression gives.
    fn own_message(&self, object: &Json) -> Option<String> {
        Some(self.message.as_ref()?.text_for(object)?.trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// The values that the expression read, with the reason that the rule or the status gives.
    fn explain_unready(&self, expression: &Expression, object: &Json) -> String {
        if lacks_status(expression, object) {
            return NO_STATUS.to_owned();
        }
        let seen = expression.reads().describe(object, false);
        let remark = self.own_message(object).or_else(|| remark(&object["status"]));
        let remark = remark.filter(|remark| !seen.contains(remark.trim()));
        if seen.is_empty() {
            return remark.unwrap_or_else(|| "its rule does not say that it is ready".to_owned());
        }
        with_reason(seen, remark.unwrap_or_default().trim())
    }
}

fn explain_ready(expression: &Expression, object: &Json) -> String {
    let seen = expression.reads().describe(object, true);
    if seen.is_empty() { "it exists".to_owned() } else { seen }
}

/// Whether the expression reads only the status, and the object has none.
fn lacks_status(expression: &Expression, object: &Json) -> bool {
    object["status"].is_null() && expression.reads().is_only_about("status")
}

fn not_reported(absent: &AbsentCondition) -> Verdict {
    Verdict::progressing(match &absent.name {
        Some(name) => condition_not_reported(name),
        None => "no controller has reported the conditions that its rule tests yet".to_owned(),
    })
}

/// A phrase with both generations, if the status is not about the present one.
fn lag(basis: Basis, cx: &Context<'_>) -> Option<String> {
    let status = cx.object().status();
    if let Some(staleness) = staleness(ObservedGeneration::of(status), cx) {
        return Some(staleness);
    }
    let observed = status["observedGeneration"].as_u64()?;
    let actual = cx.object().generation()?;
    // Flux also holds a status that is ahead, as after a restore from a backup.
    if basis == Basis::UserRule && observed > actual { Some(generation_mismatch(observed, actual)) } else { None }
}
