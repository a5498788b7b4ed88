//! Turns what a written rule says into a verdict, under the checks on freshness that hold for every rule.

use std::time::Duration;

use serde_json::Value;

use super::{Body, Logic, Tests, WrittenRule};
use crate::program::{Expression, Fault, Health, Reads, Script};
use crate::rules::{
    Context, Verdict, asks_for_a_pause, by_conventions, failed_unless_old, pass_as_unknown, staleness, unless_stale,
};
use crate::views::{Vintage, remark, with_reason};
use crate::{Basis, Field, Grounds};

/// How often a script that reads the clock is run again while nothing changes.
const CLOCK_PERIOD: Duration = Duration::from_secs(5);
const NO_STATUS: &str = "it has no status yet";

/// A verdict, the part of the rule that gave it, and what that part read.
struct Decision(Verdict, String, Vec<Field>);

impl WrittenRule {
    /// `None` if it has no opinion.
    pub(crate) fn judge(&self, cx: &Context<'_>) -> Option<Verdict> {
        let Decision(verdict, part, fields) = match &self.logic {
            Logic::Expressions(tests) => match tests.when.as_ref().map(|when| when.is_true_of(cx.object().json())) {
                None | Some(Ok(true)) => tests.decide(self.basis, cx),
                Some(Err(fault @ Fault::Overrun)) => Decision(
                    Verdict::overrun(format!("its rule's when gave no answer: {fault}")),
                    "when gives an error".to_owned(),
                    Vec::new(),
                ),
                Some(_) => return None,
            },
            Logic::Script(script) => {
                let Decision(verdict, part, fields) = by_script(script, cx)?;
                let reads_clock = matches!(&self.source.body, Body::Lua(text) if text.contains("os.time") || text.contains("os.date"));
                let again = (reads_clock && !verdict.settled).then_some(cx.now.moment + CLOCK_PERIOD);
                Decision(Verdict { wake: verdict.wake.into_iter().chain(again).min(), ..verdict }, part, fields)
            }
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

/// A rule that stumbles says "not yet", and says why in case that lasts.
fn stumbled(what: &str, fault: &Fault, reads: &Reads, object: &Value) -> Verdict {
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

fn generations(object: &Value) -> Vec<Field> {
    ["status.observedGeneration", "metadata.generation"].map(|path| Field::at(object, path)).into()
}

impl Tests {
    fn decide(&self, basis: Basis, cx: &Context<'_>) -> Decision {
        let object = cx.object().json();
        // A controller that is told to leave an object alone never catches up with its generation.
        let suspended = |message: String, test: &Expression| {
            Verdict::suspended(cx.manifest.is_some_and(|it| test.is_true_of(it.json()) == Ok(true)), &message)
        };
        if let Some(decision) = self.try_test("suspended", &self.suspended, object, suspended) {
            return decision;
        }
        if let Some((lag, current)) =
            lag(basis, cx).filter(|_| !self.ignores_observed_generation).zip(self.current.as_ref())
        {
            let verdict =
                Verdict::progressing(format!("its status is {lag}; {}", self.explain(current, false, object)));
            return Decision(verdict, "the status must be for the present generation".to_owned(), generations(object));
        }
        let vintage = |test: &Expression| match self.ignores_observed_generation {
            true => test.reads().includes("status").then_some(Vintage(None)),
            false => test.reads().vintage(object),
        };
        let failed = |message: String, test: &Expression| match vintage(test) {
            Some(vintage) => failed_unless_old(&message, vintage, cx),
            None => Verdict::failed(message),
        };
        let ready = |message: String, test: &Expression| match vintage(test) {
            Some(vintage) => unless_stale(Verdict::ready(message), vintage, cx),
            None => Verdict::ready(message),
        };
        let inconclusive = |message: String, test: &Expression| match ready(message, test) {
            fresh if fresh.settled => pass_as_unknown(&fresh.message, cx),
            stale => stale,
        };
        let decision =
            self.try_test("inProgress", &self.in_progress, object, |message, _| Verdict::progressing(message));
        let decision = decision.or_else(|| self.try_test("failed", &self.failed, object, failed));
        let decision = decision.or_else(|| self.try_test("current", &self.current, object, ready));
        let decision = decision.or_else(|| self.try_test("unknown", &self.unknown, object, inconclusive));
        decision.unwrap_or_else(|| match &self.current {
            Some(current) => {
                let verdict = Verdict::progressing(self.explain(current, false, object));
                Decision(verdict, "current is false".to_owned(), current.reads().fields(object))
            }
            None => {
                let verdict = by_conventions(&self.awaits, cx);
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
        object: &Value,
        if_true: impl FnOnce(String, &Expression) -> Verdict,
    ) -> Option<Decision> {
        let test = test.as_ref()?;
        let (verdict, result) = match test.is_true_of(object) {
            Ok(false) => return None,
            Ok(true) => (if_true(self.explain(test, key == "current", object), test), "is true"),
            Err(fault) => (stumbled(&format!("its rule's {key}"), &fault, test.reads(), object), "gives an error"),
        };
        Some(Decision(verdict, format!("{key} {result}"), test.reads().fields(object)))
    }

    fn explain(&self, test: &Expression, is_ready: bool, object: &Value) -> String {
        if !is_ready && object["status"].is_null() && test.reads().is_only_about("status") {
            return NO_STATUS.to_owned();
        }
        let own = self.message.as_ref().and_then(|message| message.text_for(object)).filter(|it| !it.trim().is_empty());
        let seen = test.reads().describe(object, is_ready);
        let remark =
            own.or_else(|| remark(&object["status"])).filter(|remark| !is_ready && !seen.contains(remark.trim()));
        with_reason(seen, remark.unwrap_or_default().trim())
    }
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
    staleness(Vintage::of(status), cx).or(ahead)
}

fn by_script(script: &Script, cx: &Context<'_>) -> Option<Decision> {
    let (object, now) = (cx.object().json(), cx.now.server.unwrap_or_default());
    let mut fields = script.reads().fields(object);
    fields.retain(|field| field.value.is_some());
    let Health { status, message } = match script.run(object, now) {
        Ok(health) => health,
        Err(fault) => {
            return Some(Decision(
                stumbled("its health check", &fault, script.reads(), object),
                "an error".to_owned(),
                fields,
            ));
        }
    };
    let said = with_reason(format!("its health check says {status}"), &message);
    let vintage = script.reads().vintage(object).filter(|_| !object["status"].is_null());
    let verdict = match &*status {
        "" => return None,
        "Healthy" => vintage.into_iter().fold(Verdict::ready(said), |pass, vintage| unless_stale(pass, vintage, cx)),
        "Degraded" => vintage.map_or(Verdict::failed(&said), |vintage| failed_unless_old(&said, vintage, cx)),
        "Suspended" => {
            let says_so = |manifest: &Value| script.run(manifest, now).is_ok_and(|health| health.status == status);
            Verdict::suspended(cx.manifest.is_some_and(|it| asks_for_a_pause(it) || says_so(it.json())), &said)
        }
        "Progressing" | "Missing" | "Unknown" => Verdict::progressing(said),
        _ => Verdict::progressing(format!("{said}, which is not a status that Argo CD knows")),
    };
    Some(Decision(verdict, format!("it returns {status}"), fields))
}
