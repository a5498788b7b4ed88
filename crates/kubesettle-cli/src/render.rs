//! Plain lines: progress and the reasons for a failure on stderr, one result for each object on stdout.

use std::io::{self, Write};
use std::time::Instant;

use kubesettle::{ObjectRef, ObjectReport, Outcome, Report, State, Update};

pub struct Printer {
    began: Instant,
    /// The namespace that goes without saying.
    namespace: String,
    is_dry_run: bool,
}

impl Printer {
    pub fn new(namespace: &str, is_dry_run: bool) -> Self {
        Self { began: Instant::now(), namespace: namespace.to_owned(), is_dry_run }
    }

    pub fn progress(&self, update: &Update) {
        let text = match update {
            Update::Written(object, change) => format!("{} {change}", self.name(object)),
            Update::Judged(it) => {
                format!("{} {}{}: {}", self.name(&it.object), it.state, warning_names(it), it.message)
            }
            Update::Notice(Some(object), text) => format!("{}: {text}", self.name(object)),
            Update::Notice(None, text) => text.clone(),
            _ => return,
        };
        print(io::stderr(), &format!("{:>7}  {text}", self.elapsed()));
    }

    pub fn report(&self, report: &Report) {
        for object in &report.objects {
            print(
                io::stdout(),
                &format!("{} {}{}", self.name(&object.object), self.result(object), warning_names(object)),
            );
        }
        for object in &report.objects {
            for warning in &object.warnings {
                let name = self.name(&object.object);
                print(io::stderr(), &format!("warning [{}]: {name}: {}", warning.name, warning.message));
            }
        }
        let headline = match report.outcome {
            Outcome::Settled if self.is_dry_run => return,
            Outcome::Settled => return print(io::stderr(), &format!("settled in {}", self.elapsed())),
            Outcome::TimedOut => format!("timed out after {}", self.elapsed()),
            // The cause says it all, and would only be repeated for each object.
            Outcome::Unreachable if let Some(cause) = &report.cause => return error(cause),
            Outcome::Unreachable => "cannot read the cluster".to_owned(),
            _ => format!("failed after {}", self.elapsed()),
        };
        error(&report.cause.iter().fold(headline, |headline, cause| format!("{headline}: {cause}")));
        self.list_unsettled(report);
    }

    /// The failures come last, where a long log ends.
    fn list_unsettled(&self, report: &Report) {
        let mut unsettled: Vec<_> = report.objects.iter().filter(|object| !object.settled).collect();
        unsettled.sort_by_key(|object| object.state == State::Failed);
        for object in unsettled {
            let place = object.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
            print(io::stderr(), &format!("  {}{place}: {}", self.name(&object.object), object.message));
        }
    }

    fn result(&self, object: &ObjectReport) -> String {
        match object.change {
            Some(change) if self.is_dry_run => format!("{change} (server dry run)"),
            Some(change) => format!("{change}, {}", object.state),
            None => object.state.to_string(),
        }
    }

    fn name(&self, object: &ObjectRef) -> String {
        match &object.namespace {
            Some(namespace) if *namespace != self.namespace => format!("{object} in {namespace}"),
            _ => object.to_string(),
        }
    }

    fn elapsed(&self) -> String {
        format!("{:.1}s", self.began.elapsed().as_secs_f64())
    }
}

fn warning_names(object: &ObjectReport) -> String {
    let mut names: Vec<_> = object.warnings.iter().map(|warning| format!(" [{}]", warning.name)).collect();
    names.dedup();
    names.concat()
}

pub fn error(message: &str) {
    print(io::stderr(), &format!("error: {message}"));
}

/// A closed pipe is ignored: the exit code says whether the rollout worked, and nothing else.
fn print(mut stream: impl Write, line: &str) {
    let _ = stream.write_all(format!("{}\n", harmless(line)).as_bytes());
}

/// Text from the cluster must not start a line of its own, drive the terminal or reverse what follows it.
fn harmless(text: &str) -> String {
    let is_steering = |it: &char| it.is_control() || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|it| if it.is_whitespace() { ' ' } else { it }).filter(|it| !is_steering(it)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_from_the_cluster_stays_on_its_line() {
        assert_eq!(super::harmless("no\n::error::x\u{1b}[2J\u{9b}1m\u{202e}é"), "no ::error::x[2J1mé");
    }
}
