//! The verdict of a rule in CEL.

use super::Expressions;
use super::judge::{Decision, NO_STATUS, failed, ready, stumbled};
use crate::expr::program::{AbsentCondition, Expression, Fault};
use crate::json::Json;
use crate::rules::{Context, Verdict, by_conventions, pass_as_unknown, paused, staleness};
use crate::status::{ObservedGeneration, remark, with_reason};
use crate::{Basis, Field, State};

fn generations(object: &Json) -> Vec<Field> {
    ["status.observedGeneration", "metadata.generation"].map(|path| Field::at(object, path)).into()
}

impl Expressions<Expression> {
    /// `None` if the rule is not for this object.
    pub(super) fn decide(&self, basis: Basis, cx: &Context<'_>) -> Option<Decision> {
        match self.when.as_ref().map(|when| (when, when.is_true_of(cx.object().json()))) {
            None | Some((_, Ok(true))) => {}
            Some((when, Err(fault))) => {
                let verdict = stumbled("its rule's when", &fault, when.reads(), cx.object().json());
                return Some(Decision(verdict, "when gives an error".to_owned(), Vec::new()));
            }
            Some((_, Ok(false))) => return None,
        }
        let mut decision = self.run(basis, cx);
        decision.0.is_dated = self.is_dated(cx.object().json());
        // Flux's rules have no word for a pause, which they would wait on without end.
        let is_open = basis == Basis::UserRule && self.suspended.is_none() && decision.0.state == State::Progressing;
        Some(match paused(cx).filter(|_| is_open) {
            Some((verdict, field)) => Decision(verdict, "its spec asks for a pause".to_owned(), vec![field]),
            None => decision,
        })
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
        // A controller that is told to leave an object alone never catches up with its generation.
        let suspended = |message: String, test: &Expression| {
            Verdict::suspended(cx.manifest.is_some_and(|it| test.is_true_of(it.json()) == Ok(true)), &message)
        };
        if let Some(decision) = self.try_test("suspended", &self.suspended, object, suspended) {
            return decision;
        }
        // A kind that nothing reports on can still have the status that an earlier controller left.
        let ignores_lag = self.ignores_observed_generation || basis == Basis::Catalogue && !self.reads_status();
        if !ignores_lag && let Some((lag, current)) = lag(basis, cx).zip(self.current.as_ref()) {
            let verdict =
                Verdict::progressing(format!("its status is {lag}; {}", self.explain(current, false, object)));
            return Decision(verdict, "the status must be for the present generation".to_owned(), generations(object));
        }
        // Such a rule of the catalogue is for a kind that gets a status only if something is wrong.
        let needs_no_status =
            basis == Basis::Catalogue && self.current.as_ref().is_some_and(|it| !it.reads().includes("status"));
        let in_progress = if needs_no_status && object["status"].is_null() { &None } else { &self.in_progress };
        let vintage = |test: &Expression| match self.ignores_observed_generation {
            true => test.reads().includes("status").then_some(ObservedGeneration(None)),
            false => test.reads().vintage(object),
        };
        let failed = |message: String, test: &Expression| failed(message, vintage(test), cx);
        let ready = |message: String, test: &Expression| ready(message, vintage(test), cx);
        let inconclusive = |message: String, test: &Expression| match ready(message, test) {
            fresh if fresh.settled => pass_as_unknown(&fresh.message, cx),
            stale => stale,
        };
        let decision = self.try_test("inProgress", in_progress, object, |message, _| Verdict::progressing(message));
        let decision = decision.or_else(|| self.try_test("failed", &self.failed, object, failed));
        let decision = decision.or_else(|| self.try_test("current", &self.current, object, ready));
        let decision = decision.or_else(|| self.try_test("unknown", &self.unknown, object, inconclusive));
        decision.unwrap_or_else(|| match &self.current {
            Some(current) => {
                let verdict = Verdict::progressing(self.explain(current, false, object));
                Decision(verdict, "current is false".to_owned(), current.reads().fields(object))
            }
            None => {
                let mut verdict = by_conventions(&self.awaits, cx);
                if !verdict.settled
                    && let Some(own) = self.own_message(object).filter(|own| !verdict.message.contains(own))
                {
                    verdict.message = with_reason(verdict.message, &own);
                }
                let fields = verdict.grounds.iter().flat_map(|grounds| grounds.fields.clone()).collect();
                Decision(verdict, format!("the conventions, awaiting {}", self.awaits.join(" and ")), fields)
            }
        })
    }

    /// `None` if there is no such test, or it is false.
    fn try_test(
        &self,
        key: &str,
        test: &Option<Expression>,
        object: &Json,
        if_true: impl FnOnce(String, &Expression) -> Verdict,
    ) -> Option<Decision> {
        let test = test.as_ref()?;
        let (verdict, result) = match test.is_true_of(object) {
            Ok(false) => return None,
            Err(Fault::Error(_)) if key == "suspended" && object["spec"].is_null() => return None,
            Ok(true) => {
                let absent = match key {
                    "suspended" => None,
                    "current" | "unknown" => test.awaited_condition(object),
                    _ => test.absent_condition(object),
                };
                match absent {
                    // Conditions such as Stalled and Reconciling are there only while they are true.
                    Some(absent) if absent.may_be_true && matches!(key, "inProgress" | "failed") => return None,
                    Some(absent) => (not_reported(&absent), "finds no condition to test"),
                    None => (if_true(self.explain(test, key == "current", object), test), "is true"),
                }
            }
            Err(fault) => (stumbled(&format!("its rule's {key}"), &fault, test.reads(), object), "gives an error"),
        };
        Some(Decision(verdict, format!("{key} {result}"), test.reads().fields(object)))
    }

    fn own_message(&self, object: &Json) -> Option<String> {
        Some(self.message.as_ref()?.text_for(object)?.trim().to_owned()).filter(|text| !text.is_empty())
    }

    fn explain(&self, test: &Expression, is_ready: bool, object: &Json) -> String {
        if !is_ready && object["status"].is_null() && test.reads().is_only_about("status") {
            return NO_STATUS.to_owned();
        }
        let seen = test.reads().describe(object, is_ready);
        let remark = if is_ready { None } else { self.own_message(object).or_else(|| remark(&object["status"])) };
        let remark = remark.filter(|remark| !seen.contains(remark.trim()));
        match (&*seen, remark) {
            ("", None) => (if is_ready { "it exists" } else { "its rule does not say that it is ready" }).to_owned(),
            ("", Some(remark)) => remark,
            (_, remark) => with_reason(seen, remark.unwrap_or_default().trim()),
        }
    }
}

fn not_reported(absent: &AbsentCondition) -> Verdict {
    Verdict::progressing(match &absent.name {
        Some(name) => format!("no controller has reported its {name} condition yet"),
        None => "no controller has reported the conditions that its rule tests yet".to_owned(),
    })
}

/// Both generations, if the status is not about the present one.
fn lag(basis: Basis, cx: &Context<'_>) -> Option<String> {
    let (status, generation) = (cx.object().status(), cx.object().generation());
    // Flux also holds a status that is ahead, as after a restore from a backup.
    let ahead = status["observedGeneration"]
        .as_u64()
        .zip(generation)
        .filter(|(observed, actual)| basis == Basis::UserRule && observed > actual);
    let ahead = ahead.map(|(observed, actual)| format!("for generation {observed}, and the object is at {actual}"));
    staleness(ObservedGeneration::of(status), cx).or(ahead)
}
