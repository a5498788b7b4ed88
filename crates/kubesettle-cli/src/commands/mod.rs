//! Turns each command's arguments into a call of the library.
//!
//! The input is read first, so that a fault in it is reported even where no cluster is configured.

mod forward;
mod manuals;
mod sequences;

use std::path::{Path, PathBuf};
use std::time::Duration;

use kubesettle::internal::Task;
use kubesettle::{
    ApplyOptions, Cascade, DeleteOptions, HelmEvent, Recording, Strictness, Targets, WaitOptions, read_rules,
};

use crate::args::{
    Action, Apply, Args, CascadeMode, Conditions, Delete, DryRun, Format, HelmEventName, Limits, Look, Rollout,
    RolloutStatus, ServerDryRun, Settling, Timeout, Wait, Writing,
};
use crate::inputs::{self, Defaults};
use crate::render::{Printer, Style, writer};
use crate::running::on_cluster;
use crate::{Exit, Stop};

/// kubectl's default for `wait`, and ample for the reads of one look.
const SHORT_TIMEOUT: Duration = Duration::from_secs(30);

pub fn run(args: &Args) -> Result<Exit, Stop> {
    crate::debug_log::install()?;
    let is_drop_in_wait = matches!(&args.action, Action::Wait(wait) if !wait.look.conditions.sources.is_empty());
    if args.reporting.output.as_ref().is_some_and(Format::shows_content) && !is_drop_in_wait {
        return Err(Stop::usage("only `wait --for` prints objects; here -o takes json, jsonl or name"));
    }
    let is_local = matches!(
        &args.action,
        Action::Replay { .. }
            | Action::Wait(Wait { look: Look { local: true, .. }, .. })
            | Action::Status(Look { local: true, .. })
    );
    if let Some(fault) = args.reporting.fault(!is_local) {
        return Err(Stop::usage(fault));
    }
    refuse_to_overwrite(args, args.action.inputs())?;
    match &args.action {
        Action::Apply(it) => apply(args, it),
        Action::Wait(Wait { look, zarf: Some(package), component }) => sequences::zarf(args, look, package, component),
        Action::Wait(it) => wait(args, &it.look),
        Action::Status(it) => look(args, it, Style::Status, Defaults { all: true, ..Defaults::default() }, true),
        Action::Delete(it) => delete(args, it),
        Action::Rollout(Rollout::Status(it)) => rollout_status(args, it),
        Action::Scale(it) => sequences::scale(args, it),
        Action::Swap(it) => sequences::swap(args, it),
        Action::Run(it) => sequences::run(args, it),
        Action::PortForward(it) => forward::run(args, it),
        Action::Replay { file } => replay(args, file),
        Action::Completion { shell } => manuals::completion(*shell),
        Action::ManPages { folder } => manuals::man_pages(folder),
    }
}

fn apply(args: &Args, apply: &Apply) -> Result<Exit, Stop> {
    let mut options = apply_options(&apply.writing, timed_options(args, &apply.settling, Some(&apply.conditions))?);
    options.dry_run = apply.dry_run == Some(ServerDryRun::Server);
    let manifests = inputs::manifests(&apply.files, Defaults::default())?;
    let manifests = manifests.ok_or_else(|| Stop::usage("say what to apply: -f FILE or -k DIR"))?;
    on_cluster(args, Style::Plain { is_dry_run: options.dry_run }, &options.wait, |cluster| {
        cluster.apply(&manifests, &options)
    })
}

fn wait(args: &Args, wait: &Look) -> Result<Exit, Stop> {
    let looks_once = matches!(wait.settling.limits.timeout, Some(Timeout::Zero));
    match wait.conditions.sources.len() {
        0 => look(args, wait, Style::Plain { is_dry_run: false }, Defaults::default(), looks_once),
        conditions => look(args, wait, Style::Met { conditions }, Defaults { recursive: true, all: false }, looks_once),
    }
}

fn look(args: &Args, look: &Look, style: Style, defaults: Defaults, looks_once: bool) -> Result<Exit, Stop> {
    let mut options = wait_options(args, &look.settling, Some(&look.conditions))?;
    (options.criteria.must_exist, options.criteria.any_revision) = (look.must_exist, look.any_revision);
    if looks_once || style.is_drop_in() {
        options.timeout = options.timeout.or(Some(SHORT_TIMEOUT));
    }
    refuse_what_takes_time(looks_once || look.local, &options)?;
    match inputs::targets(&look.objects, defaults)? {
        Targets::Manifests(saved) if look.local => {
            options.timeout.into_iter().for_each(writer::end_within);
            let namespace = options.namespace.as_deref().unwrap_or("default");
            Printer::new(namespace, style, &args.reporting, false)?.conclude(&saved.status(&options)?)
        }
        _ if look.local => Err(Stop::usage("--local judges saved objects, so it needs -f FILE")),
        targets => on_cluster(args, style, &options, |cluster| {
            if looks_once { cluster.status(targets, &options) } else { cluster.wait(targets, &options) }
        }),
    }
}

fn rollout_status(args: &Args, status: &RolloutStatus) -> Result<Exit, Stop> {
    let mut options = wait_options(args, &status.settling, None)?;
    // With no deadline, a misspelt name would be waited for without end.
    options.criteria.must_exist = status.must_exist || options.timeout.is_none();
    options.timeout = options.timeout.or(Some(if status.watch { Duration::MAX } else { SHORT_TIMEOUT }));
    refuse_what_takes_time(!status.watch, &options)?;
    let revision = Some(status.revision).filter(|revision| *revision > 0);
    let targets = inputs::targets(&status.objects, Defaults { all: true, ..Defaults::default() })?;
    on_cluster(args, Style::RolledOut, &options, |cluster| {
        cluster.rollout_status(targets, &options, revision, !status.watch)
    })
}

fn delete(args: &Args, delete: &Delete) -> Result<Exit, Stop> {
    let mut options = DeleteOptions::default();
    options.wait = limited(args, &delete.limits);
    options.wait.timeout = delete.limits.timeout.map(Timeout::or_unlimited);
    options.cascade = match delete.cascade {
        Some(CascadeMode::Foreground) => Cascade::Foreground,
        Some(CascadeMode::Orphan) => Cascade::Orphan,
        Some(CascadeMode::Background) | None => Cascade::Background,
    };
    options.with_contents = delete.with_contents;
    let asked = delete.grace_period.and_then(|seconds| u64::try_from(seconds).ok()).or(delete.now.then_some(1));
    options.grace_period_seconds = match (asked, delete.force) {
        (Some(1..), true) => return Err(Stop::usage("--force means no grace period, so it cannot be given one")),
        (_, true) => Some(0),
        (asked, false) => asked.map(|seconds| seconds.max(1)),
    };
    (options.dry_run, options.read_only) =
        (delete.dry_run == Some(DryRun::Server), delete.dry_run == Some(DryRun::Client));
    (options.no_wait, options.concurrency) = (!delete.wait, delete.pace.concurrency);

    if delete.objects.all && (delete.objects.files.selector.is_some() || delete.objects.field_selector.is_some()) {
        return Err(Stop::usage("--all and a selector contradict each other"));
    }
    let targets = inputs::targets(&delete.objects, Defaults::default())?;
    // A name that was typed may be a slip. Manifests and selectors describe a state, which then already holds.
    options.wait.criteria.must_exist = !delete.ignore_not_found.unwrap_or(!matches!(targets, Targets::Named(_)));
    let style = Style::Deleted { is_forced: delete.force, dry_run: delete.dry_run.unwrap_or(DryRun::None) };
    on_cluster(args, style, &options.wait, |cluster| cluster.delete(targets, &options))
}

fn limited(args: &Args, limits: &Limits) -> WaitOptions {
    let mut options = WaitOptions::default();
    (options.namespace, options.record) = (args.connection.namespace(), args.reporting.record_options());
    options.no_logs = args.reporting.no_logs;
    options.timeout = if let Some(Timeout::After(limit)) = limits.timeout { Some(limit) } else { None };
    options.criteria.strictness = match &limits.strict {
        None => Strictness::Lenient,
        Some(names) if names.is_empty() => Strictness::Strict,
        Some(names) => Strictness::About(names.clone()),
    };
    options
}

fn wait_options(args: &Args, settling: &Settling, conditions: Option<&Conditions>) -> Result<WaitOptions, Stop> {
    let mut options = limited(args, &settling.limits);
    options.criteria.min_uptime = settling.min_uptime.unwrap_or(options.criteria.min_uptime);
    options.criteria.stable_for = settling.stable_for.unwrap_or_default();
    options.criteria.patience = settling.patience.unwrap_or(options.criteria.patience);
    (options.criteria.fail_fast, options.follow_logs) = (!settling.no_fail_fast, settling.logs);
    refuse_to_overwrite(args, &settling.rules)?;
    (options.criteria.rules, options.criteria.use_catalogue) = (read_rules(&settling.rules)?, !settling.no_catalogue);
    let conditions = conditions.into_iter().flat_map(|it| &it.sources).map(|source| source.parse());
    options.conditions =
        conditions.collect::<Result<_, _>>().map_err(|error| Stop::usage(format!("--for: {error}")))?;
    Ok(options)
}

/// For the commands that have no use for one look.
fn timed_options(args: &Args, settling: &Settling, conditions: Option<&Conditions>) -> Result<WaitOptions, Stop> {
    if matches!(settling.limits.timeout, Some(Timeout::Zero)) {
        return Err(Stop::usage("the timeout of this command must be longer than zero"));
    }
    wait_options(args, settling, conditions)
}

fn apply_options(writing: &Writing, wait: WaitOptions) -> ApplyOptions {
    let mut options = ApplyOptions::default();
    (options.wait, options.force_conflicts) = (wait, writing.force_conflicts);
    (options.field_manager, options.take_over) = (writing.field_manager.clone(), writing.take_over.clone());
    options.concurrency = writing.pace.concurrency;
    options.helm_event = writing.helm_event.map(|event| match event {
        HelmEventName::Install => HelmEvent::Install,
        HelmEventName::Upgrade => HelmEvent::Upgrade,
    });
    options
}

fn refuse_to_overwrite(args: &Args, inputs: &[PathBuf]) -> Result<(), Stop> {
    match args.reporting.overwrites(inputs) {
        Some(path) => Err(Stop::usage(format!("{} is an input, and would be overwritten", path.display()))),
        None => Ok(()),
    }
}

fn refuse_what_takes_time(looks_once: bool, options: &WaitOptions) -> Result<(), Stop> {
    if looks_once && !options.criteria.stable_for.is_zero() {
        return Err(Stop::usage("one look cannot show what --stable-for asks; use `wait` with a timeout"));
    }
    if looks_once && options.follow_logs {
        return Err(Stop::usage("one look cannot follow logs; use `wait` with a timeout"));
    }
    Ok(())
}

fn replay(args: &Args, file: &Path) -> Result<Exit, Stop> {
    let recording = Recording::read(file)?;
    let (namespace, task) = recording.command();
    let style = match task {
        _ if task.looks_once() => Style::Status,
        Task::Apply { dry_run, .. } => Style::Plain { is_dry_run: *dry_run },
        Task::Delete { settings, .. } => Style::Plain { is_dry_run: settings.dry_run || settings.read_only },
        _ => Style::Plain { is_dry_run: false },
    };
    let mut printer = Printer::new(namespace, style, &args.reporting, false)?;
    let report = recording.replay_showing_pods(|elapsed, update| printer.progress(elapsed, &update));
    printer.conclude(&report)
}
