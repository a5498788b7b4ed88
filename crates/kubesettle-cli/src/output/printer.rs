//! Decides what is printed for each update, and when a command ends.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::time::Duration;

use kubesettle::{Diff, ForwardedPort, InputError, ObjectRef, ObjectReport, Outcome, Report, State, Update};

use super::board::Board;
use super::line::Line;
use super::log_section::{CiSystem, LogSection};
use super::names::Names;
use super::progress::{HEARTBEAT, ProgressLines, with_elapsed};
use super::screen::Screen;
use super::terminal::note;
use super::{
    Exit, Format, PrintOptions, ResultStyle, diff, failure, github, junit, kubectl, live_tree, release, results, steps,
    terminal, warnings, writer,
};

const FRAME_INTERVAL: Duration = Duration::from_millis(100);

pub struct Printer {
    names: Names,
    style: ResultStyle,
    options: PrintOptions,
    board: Board,
    progress_lines: ProgressLines,
    /// `Some` if stderr is a terminal that someone is watching.
    screen: Option<Screen>,
    /// Whether the live tree replaces the lines of progress.
    shows_tree: bool,
    /// The CI system that is to fold the progress, until the first line of it has opened `log_section`.
    folded_by: Option<CiSystem>,
    log_section: Option<LogSection>,
    /// Whether a port-forward has finished waiting for its pod.
    is_listening: bool,
    /// The last line of `rollout status` for each workload.
    rollout_lines: HashMap<ObjectRef, String>,
}

impl Printer {
    /// For a command whose updates come all at once, such as a replay. Fails if the JUnit report cannot be written.
    pub fn new(default_namespace: &str, style: ResultStyle, options: PrintOptions) -> Result<Self, InputError> {
        if let Some(path) = &options.junit {
            junit::check_path(path).map_err(|error| InputError::new(error.to_string()))?;
        }
        Ok(Self {
            names: Names::new(default_namespace),
            style,
            progress_lines: ProgressLines::new(options.is_verbose),
            options,
            board: Board::default(),
            screen: Screen::open(),
            shows_tree: false,
            folded_by: None,
            log_section: None,
            is_listening: false,
            rollout_lines: HashMap::new(),
        })
    }

    /// For a command whose updates come as they happen. On a terminal, it shows them as a live tree.
    pub fn live(default_namespace: &str, style: ResultStyle, options: PrintOptions) -> Result<Self, InputError> {
        let json_uses_terminal = matches!(options.format, Some(Format::JsonLines)) && std::io::stdout().is_terminal();
        let wants_tree = style.waits() && !options.is_quiet && !options.shares_terminal && !json_uses_terminal;
        // What a child process prints must not be hidden, as it may be the only account of a failure.
        let wants_fold = style.waits() && !options.shares_terminal;
        let mut printer = Self::new(default_namespace, style, options)?;
        printer.folded_by = if wants_fold { CiSystem::from_env() } else { None };
        printer.shows_tree = wants_tree && printer.screen.is_some();
        Ok(printer)
    }

    pub fn progress(&mut self, elapsed: Duration, update: &Update) {
        match (&self.options.format, update) {
            (Some(Format::JsonLines), _) => print_json_line(elapsed, update),
            (None, Update::Judged(report)) => self.print_rollout_progress(report),
            _ => {}
        }
        if let Update::Listening { ports, .. } = update {
            self.is_listening = true;
            self.print_ports(ports);
        }
        if self.wants_lines_for(update) {
            for line in self.progress_lines.for_update(update, &self.board, &self.names) {
                self.start_log_section();
                let line = with_elapsed(elapsed, &line);
                match &mut self.screen {
                    Some(screen) if self.shows_tree && !writer::is_far_behind() => {
                        screen.print_above_frame(&Line::plain(&line))
                    }
                    _ if matches!(update, Update::Logged { .. }) => terminal::log(&line),
                    _ => note(&line),
                }
            }
        }
        self.board.handle(update, elapsed);
    }

    fn start_log_section(&mut self) {
        if let Some(system) = self.folded_by.take() {
            self.log_section = Some(LogSection::start(system));
        }
    }

    fn wants_lines_for(&self, update: &Update) -> bool {
        match update {
            Update::Logged { .. } => true,
            _ if self.options.is_quiet => false,
            Update::Notice { .. } | Update::Step(_) | Update::Stage { .. } => true,
            _ => self.options.is_verbose || (!self.shows_tree && self.style != ResultStyle::Status),
        }
    }

    fn print_ports(&self, ports: &[ForwardedPort]) {
        let owns_stdout =
            self.options.format.is_none() && self.style == ResultStyle::PortForward { has_command: false };
        for ForwardedPort { local, remote, .. } in ports {
            let line = format!("Forwarding from {local} -> {remote}");
            if owns_stdout {
                terminal::result(&line);
            } else if !self.options.is_quiet {
                note(&line);
            }
        }
    }

    /// The line that announces a success is kept for the end, since a ready workload can still become unready.
    fn print_rollout_progress(&mut self, report: &ObjectReport) {
        if self.style != ResultStyle::KubectlRollout || report.settled || report.state == State::Failed {
            return;
        }
        let Some(line) = kubectl::rollout(report) else { return };
        let previous = self.rollout_lines.insert(report.object.clone(), line.clone());
        if previous.as_ref() != Some(&line) {
            self.clear_screen();
            terminal::result(&line);
        }
    }

    /// How often to call [`Self::tick`].
    pub fn tick_period(&self) -> Duration {
        if self.shows_tree { FRAME_INTERVAL } else { HEARTBEAT }
    }

    /// Shows that time has passed.
    pub fn tick(&mut self, elapsed: Duration) {
        if writer::is_far_behind() {
            return;
        }
        if self.shows_tree
            && let Some(screen) = &mut self.screen
        {
            let size = screen.frame_size();
            screen.paint(&live_tree::frame(&self.board, &self.names, elapsed, size), size);
        } else if !self.options.is_quiet && !self.is_listening {
            for line in self.progress_lines.heartbeat(&self.board, &self.names, elapsed) {
                self.start_log_section();
                note(&with_elapsed(elapsed, &line));
            }
        }
    }

    /// Prints the results, the warnings and any failure, writes the reports for CI, and returns the exit code.
    pub fn finish(&mut self, report: &Report) -> Result<Exit, InputError> {
        self.clear_screen();
        self.log_section = None;
        self.print_results(report)?;
        if let Some(rollback) = release::rollback_of(report) {
            // JSON has the rollback within the deploy's report.
            if self.options.format.is_none() {
                self.print_results(rollback)?;
            }
            if rollback.outcome != Outcome::Settled {
                self.print_styled(failure::explain_rollback(rollback, &self.names));
            }
        }
        self.print_outcome(report);
        // The exit code is about the cluster alone, so a file that cannot be finished does not change it.
        if let Some(error) = &report.recording_error {
            note(&format!("error: {error}"));
        }
        if let Some(path) = &self.options.junit {
            junit::write(path, report);
        }
        if github::is_in_actions() {
            github::publish(report, &self.names);
        }
        Ok(match report.outcome {
            Outcome::Settled => Exit::Success,
            Outcome::TimedOut | Outcome::Unsettled if !self.style.has_kubectl_exit_codes() => Exit::NotSettled,
            Outcome::Unreachable => Exit::Unreachable,
            Outcome::Interrupted => Exit::Interrupted,
            _ => helms_own_failure(report).map_or(Exit::Failed, Exit::Child),
        })
    }

    /// Prints the result of a diff. The caller chooses the exit code.
    pub fn finish_diff(&mut self, result: &Diff) -> Result<(), InputError> {
        diff::print(result, self.options.format.as_ref(), &self.names)
    }

    fn print_results(&self, report: &Report) -> Result<(), InputError> {
        let is_text = self.options.format.is_none();
        // On the same terminal, the tree's summary says all that the plain results would.
        let summary_replaces_results =
            self.shows_tree && is_text && self.style == ResultStyle::Plain && std::io::stdout().is_terminal();
        if !summary_replaces_results {
            results::print(report, self.style, &self.options, &self.names)?;
        }
        if self.shows_tree {
            self.print_styled(live_tree::summary(report, &self.names));
        }
        if is_text {
            // A dry run waits for nothing, so no stage of it has settled.
            let summary = if self.style.waits() { release::summary(report) } else { None };
            steps::tree(report).iter().chain(&summary).for_each(|line| terminal::result(line));
        }
        if is_text && !self.options.is_quiet {
            release::notes(report).iter().for_each(|line| note(line));
        }
        warnings::lines(report, &self.names).iter().for_each(|line| note(line));
        Ok(())
    }

    fn print_outcome(&self, report: &Report) {
        let results_have_reasons = self.style == ResultStyle::Status && self.options.format.is_none();
        match report.outcome {
            Outcome::Settled if self.style.waits() && !self.options.is_quiet => note(&failure::headline(report)),
            Outcome::Settled => {}
            // An interrupt is how a port-forward is meant to end.
            Outcome::Interrupted if self.is_listening => {}
            Outcome::Unsettled | Outcome::Failed if results_have_reasons && report.cause.is_none() => {}
            _ => self.print_styled(failure::explain(report, &self.names)),
        }
    }

    fn print_styled(&self, lines: Vec<Line>) {
        let has_colour = self.screen.as_ref().is_some_and(|screen| screen.has_colour);
        for line in lines {
            terminal::raw(&format!("{}\n", line.render(usize::MAX, has_colour)));
        }
    }

    fn clear_screen(&mut self) {
        if let Some(screen) = &mut self.screen {
            screen.clear();
        }
    }
}

/// The exit code of Helm's command, if it has failed without being told to stop.
fn helms_own_failure(report: &Report) -> Option<u8> {
    let helm = report.helm.as_ref().filter(|helm| !helm.was_stopped)?;
    u8::try_from(helm.exit_code?).ok().filter(|code| *code != 0)
}

fn print_json_line(elapsed: Duration, update: &Update) {
    let Some(line) = update.to_json_line(elapsed) else { return };
    if matches!(update, Update::Logged { .. }) {
        terminal::json_log(&line.to_string());
    } else {
        terminal::json(&line.to_string());
    }
}
