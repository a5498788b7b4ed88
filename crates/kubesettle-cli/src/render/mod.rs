//! What the user sees: progress and the reasons for a failure on stderr, and the results on stdout.

mod board;
mod failure;
mod github;
pub mod junit;
mod kubectl;
mod lines;
mod results;
mod screen;
mod steps;
pub mod terminal;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod warnings;
pub mod writer;

use std::collections::HashMap;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use kubesettle::{ForwardedPort, ObjectRef, ObjectReport, Outcome, Report, State, Update};

use self::board::Board;
use self::lines::{HEARTBEAT, Lines, stamped};
use self::screen::Screen;
use self::terminal::{Line, note};
use crate::args::{DryRun, Format, Reporting};
use crate::{Exit, Stop};

const FRAME_PAUSE: Duration = Duration::from_millis(100);

/// Which lines stdout gets.
#[derive(Clone, Copy)]
pub enum Style {
    /// Each object's change and state.
    Plain { is_dry_run: bool },
    /// Each object's state, with its reason.
    Status,
    /// Those of `kubectl wait`, with this many conditions.
    Met { conditions: usize },
    /// Those of `kubectl rollout status`.
    RolledOut,
    /// Those of `kubectl delete`.
    Deleted { is_forced: bool, dry_run: DryRun },
    /// Those of `kubectl port-forward`, unless stdout is left to a command.
    Forwarding { has_command: bool },
}

impl Style {
    pub fn is_drop_in(self) -> bool {
        matches!(self, Self::Met { .. } | Self::RolledOut)
    }

    fn has_waited(self) -> bool {
        !matches!(
            self,
            Self::Status
                | Self::Forwarding { .. }
                | Self::Plain { is_dry_run: true }
                | Self::Deleted { dry_run: DryRun::Client | DryRun::Server, .. }
        )
    }
}

/// Names objects, leaving out the namespace that goes without saying.
struct Names(String);

impl Names {
    fn of(&self, object: &ObjectRef) -> String {
        match &object.namespace {
            Some(namespace) if *namespace != self.0 => format!("{object} in {namespace}"),
            _ => object.to_string(),
        }
    }

    fn verdict(&self, report: &ObjectReport) -> String {
        format!("{} {}{}: {}", self.of(&report.object), report.state, warning_names(report), report.message)
    }
}

pub struct Printer {
    names: Names,
    style: Style,
    format: Option<Format>,
    is_quiet: bool,
    junit: Option<PathBuf>,
    board: Board,
    lines: Lines,
    /// Where stderr is a terminal that someone is watching.
    screen: Option<Screen>,
    /// Whether the live tree stands in for the lines of progress.
    shows_tree: bool,
    /// Whether a port-forward has got past its wait.
    is_listening: bool,
    /// The last of kubectl's lines for each workload.
    rollout_lines: HashMap<ObjectRef, String>,
}

impl Printer {
    /// `is_live` says that updates come as they happen.
    pub fn new(namespace: &str, style: Style, reporting: &Reporting, is_live: bool) -> Result<Self, Stop> {
        let Reporting { output: format, quiet: is_quiet, verbose, junit, .. } = reporting.clone();
        junit.iter().try_for_each(|path| junit::check_path(path)).map_err(Stop::usage)?;
        let screen = Screen::open();
        let shares_the_terminal = matches!(format, Some(Format::JsonLines)) && std::io::stdout().is_terminal();
        let shows_tree = screen.is_some() && is_live && style.has_waited() && !is_quiet && !shares_the_terminal;
        let (names, board, rollout_lines, mut lines) =
            (Names(namespace.to_owned()), Board::default(), HashMap::new(), Lines::default());
        lines.is_verbose = verbose;
        Ok(Self {
            names,
            style,
            format,
            is_quiet,
            junit,
            board,
            lines,
            screen,
            shows_tree,
            is_listening: false,
            rollout_lines,
        })
    }

    pub fn progress(&mut self, elapsed: Duration, update: &Update) {
        let is_a_log = matches!(update, Update::Logged { .. });
        match (&self.format, update) {
            (Some(Format::JsonLines), _) => {
                let print = if is_a_log { terminal::json_log } else { terminal::json };
                update.to_json_line(elapsed).iter().for_each(|line| print(&line.to_string()));
            }
            (None, Update::Judged(report)) => self.rollout_progress(report),
            _ => {}
        }
        if let Update::Listening { ports, .. } = update {
            self.is_listening = true;
            let owns_stdout = self.format.is_none() && matches!(self.style, Style::Forwarding { has_command: false });
            for ForwardedPort { local, remote, .. } in ports.iter().filter(|_| owns_stdout || !self.is_quiet) {
                (if owns_stdout { terminal::result } else { note })(&format!("Forwarding from {local} -> {remote}"));
            }
        }
        let is_due = match update {
            Update::Logged { .. } => true,
            _ if self.is_quiet => false,
            Update::Notice { .. } | Update::Step(_) => true,
            _ => self.lines.is_verbose || !self.shows_tree && !matches!(self.style, Style::Status),
        };
        if is_due {
            for line in self.lines.of(update, &self.board, &self.names) {
                let line = stamped(elapsed, &line);
                match &mut self.screen {
                    Some(screen) if self.shows_tree && !writer::is_far_behind() => screen.keep(&Line::plain(&line)),
                    _ if is_a_log => terminal::log(&line),
                    _ => note(&line),
                }
            }
        }
        self.board.take(update, elapsed);
    }

    /// How often [`Self::tick`] is due.
    pub fn tick_period(&self) -> Duration {
        if self.shows_tree { FRAME_PAUSE } else { HEARTBEAT }
    }

    /// Shows that time has passed.
    pub fn tick(&mut self, elapsed: Duration) {
        match &mut self.screen {
            _ if writer::is_far_behind() => {}
            Some(screen) if self.shows_tree => {
                let room = screen.room();
                screen.paint(&tree::frame(&self.board, &self.names, elapsed, room), room);
            }
            _ if self.is_quiet || self.is_listening => {}
            _ => self
                .lines
                .heartbeat(&self.board, &self.names, elapsed)
                .iter()
                .for_each(|it| note(&stamped(elapsed, it))),
        }
    }

    /// The line that announces a success is kept for the end, since readiness can still be taken back.
    fn rollout_progress(&mut self, report: &ObjectReport) {
        let is_due = matches!(self.style, Style::RolledOut) && !report.settled && report.state != State::Failed;
        if let Some(line) = is_due.then(|| kubectl::rollout(report)).flatten()
            && self.rollout_lines.insert(report.object.clone(), line.clone()).as_ref() != Some(&line)
        {
            self.screen.iter_mut().for_each(Screen::clear);
            terminal::result(&line);
        }
    }

    pub fn conclude(&mut self, report: &Report) -> Result<Exit, Stop> {
        self.screen.iter_mut().for_each(Screen::clear);
        // On the same terminal, the summary says all that the plain results would.
        let is_plain = matches!(self.style, Style::Plain { .. }) && self.format.is_none();
        if !(self.shows_tree && is_plain && std::io::stdout().is_terminal()) {
            self.results(report)?;
        }
        if self.shows_tree {
            self.show(tree::summary(report, &self.names));
        }
        if self.format.is_none() {
            steps::tree(report).iter().for_each(|line| terminal::result(line));
        }
        warnings::lines(report, &self.names).iter().for_each(|line| note(line));
        match report.outcome {
            Outcome::Settled if self.style.has_waited() && !self.is_quiet => note(&failure::headline(report)),
            Outcome::Settled => {}
            // That is how a port-forward is meant to end.
            Outcome::Interrupted if self.is_listening => {}
            // Each line of a status has its reason.
            Outcome::Unsettled | Outcome::Failed
                if matches!(self.style, Style::Status) && self.format.is_none() && report.cause.is_none() => {}
            _ => self.show(failure::explain(report, &self.names)),
        }
        // The exit code is about the cluster alone, so a file that cannot be finished does not change it.
        report.recording_error.iter().for_each(|error| note(&format!("error: {error}")));
        self.junit.iter().for_each(|path| junit::write(path, report));
        if github::is_running_us() {
            github::conclude(report, &self.names);
        }
        Ok(match report.outcome {
            Outcome::Settled => Exit::Settled,
            Outcome::TimedOut | Outcome::Unsettled if !self.style.is_drop_in() => Exit::NotYet,
            Outcome::Unreachable => Exit::Unreachable,
            Outcome::Interrupted => Exit::Interrupted,
            _ => Exit::Failed,
        })
    }

    fn show(&self, lines: Vec<Line>) {
        let has_colour = self.screen.as_ref().is_some_and(|screen| screen.has_colour);
        lines.iter().for_each(|line| terminal::raw(&format!("{}\n", line.render(usize::MAX, has_colour))));
    }
}

fn warning_names(object: &ObjectReport) -> String {
    let mut names: Vec<_> = object.warnings.iter().map(|warning| format!(" [{}]", warning.name)).collect();
    names.dedup();
    names.concat()
}

/// The later lines quote the input, and get a margin so that none of it can start a line.
pub fn input_error(Stop { location, message }: &Stop) {
    let place = location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
    for (index, line) in format!("{place}{message}").split('\n').enumerate() {
        note(&format!("{}{line}", if index == 0 { "error: " } else { "  | " }));
    }
    if github::is_running_us() {
        github::annotate("error", location.as_ref(), "kubesettle", message);
    }
}
