//! Runs a command against the cluster: connects, prints its progress, handles signals and prints its report.

use std::cell::RefCell;
use std::io;
use std::pin::pin;
use std::time::Duration;

use kubesettle::internal::DEFAULT_TIMEOUT;
use kubesettle::{Cluster, Diff, Error, InputError, Operation, Outcome, Report, Update, WaitOptions};
use tokio::runtime::Runtime;
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::flags::GlobalFlags;
use crate::output::{Exit, Printer, ResultStyle, writer};

#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    /// Ctrl-C.
    Interrupt,
    /// SIGTERM.
    Terminate,
}

/// Runs one operation of the library. `options` are those of the operation, for their timeout and their interrupt.
pub fn run_on_cluster(
    global: &GlobalFlags,
    style: ResultStyle,
    options: &WaitOptions,
    start: impl FnOnce(&Cluster) -> Operation,
) -> Result<Exit, InputError> {
    let on_signal = |_| options.interrupt.trigger();
    run_on_cluster_with(global, style, options, on_signal, async |cluster, progress| {
        follow(start(cluster), progress).await
    })
}

/// Passes each update to `progress`. Any error but one of the input becomes a report, since it is printed as one.
pub async fn follow(operation: Operation, progress: impl Fn(Update)) -> Result<Report, InputError> {
    result_of(operation.showing_pods(), progress).await.or_else(report_of)
}

async fn result_of<T: Send>(mut operation: Operation<T>, progress: impl Fn(Update)) -> Result<T, Error> {
    while let Some(update) = operation.next_update().await {
        progress(update);
    }
    operation.await
}

/// Like [`run_on_cluster`], for a command that handles signals itself or does more than one operation.
pub fn run_on_cluster_with(
    global: &GlobalFlags,
    style: ResultStyle,
    options: &WaitOptions,
    on_signal: impl Fn(Signal),
    command: impl AsyncFnOnce(&Cluster, &dyn Fn(Update)) -> Result<Report, InputError>,
) -> Result<Exit, InputError> {
    let command = async |cluster: &Cluster, progress: &dyn Fn(Update)| Ok(command(cluster, progress).await?);
    run_and_print(global, style, options, on_signal, command, |printer, report| printer.finish(&report))
}

/// Runs an operation that gives a diff, and prints that. `exit_of` chooses the exit code for a diff.
pub fn run_diff(
    global: &GlobalFlags,
    options: &WaitOptions,
    start: impl FnOnce(&Cluster) -> Operation<Diff>,
    exit_of: fn(&Diff) -> Exit,
) -> Result<Exit, InputError> {
    let command = async |cluster: &Cluster, progress: &dyn Fn(Update)| result_of(start(cluster), progress).await;
    let print = |printer: &mut Printer, diff| printer.finish_diff(&diff).map(|()| exit_of(&diff));
    run_and_print(global, ResultStyle::Diff, options, |_| options.interrupt.trigger(), command, print)
}

/// `print` is for the command's result. Its error is printed as a report.
fn run_and_print<T>(
    global: &GlobalFlags,
    style: ResultStyle,
    options: &WaitOptions,
    on_signal: impl Fn(Signal),
    command: impl AsyncFnOnce(&Cluster, &dyn Fn(Update)) -> Result<T, Error>,
    print: impl FnOnce(&mut Printer, T) -> Result<Exit, InputError>,
) -> Result<Exit, InputError> {
    writer::end_within(options.timeout.unwrap_or(DEFAULT_TIMEOUT));
    let cluster = Cluster::new(&global.connection.options());
    let default_namespace = cluster.as_ref().map(Cluster::default_namespace).unwrap_or_default();
    let namespace = global.connection.namespace().unwrap_or_else(|| default_namespace.to_owned());
    let mut printer = Printer::live(&namespace, style, global.output.print_options())?;
    let cluster = match cluster {
        Ok(cluster) => cluster,
        Err(error) => return printer.finish(&unreachable_report(error.to_string())),
    };
    let runtime = match new_runtime() {
        Ok(runtime) => runtime,
        Err(error) => return printer.finish(&unreachable_report(format!("cannot set up the network: {error}"))),
    };

    let (result, first_signal) =
        runtime.block_on(drive(&mut printer, on_signal, async |progress| command(&cluster, progress).await));
    // A name lookup that hangs would otherwise hold the process past its deadline.
    runtime.shutdown_background();
    stop_writing_on_signal();
    let exit = match result {
        Ok(result) => print(&mut printer, result)?,
        Err(error) => printer.finish(&report_of(error)?)?,
    };
    match exit {
        Exit::Interrupted if first_signal == Some(Signal::Terminate) => Ok(Exit::Terminated),
        exit => Ok(exit),
    }
}

/// Runs a command that only reads, and prints its own result. Its error is printed as that of any other command.
pub fn read_cluster(
    global: &GlobalFlags,
    options: &WaitOptions,
    command: impl AsyncFnOnce(&Cluster) -> Result<Exit, Error>,
) -> Result<Exit, InputError> {
    writer::end_within(options.timeout.unwrap_or(DEFAULT_TIMEOUT));
    let report = match new_runtime() {
        Ok(runtime) => {
            let result = runtime.block_on(async { command(&Cluster::new(&global.connection.options())?).await });
            runtime.shutdown_background();
            match result {
                Ok(exit) => return Ok(exit),
                Err(error) => report_of(error)?,
            }
        }
        Err(error) => unreachable_report(format!("cannot set up the network: {error}")),
    };
    Printer::new("", ResultStyle::Plain, global.output.print_options())?.finish(&report)
}

fn report_of(error: Error) -> Result<Report, InputError> {
    match error {
        Error::Input(error) => Err(error),
        error => Ok(error.report().cloned().unwrap_or_else(|| unreachable_report(error.to_string()))),
    }
}

fn unreachable_report(cause: String) -> Report {
    Report::without_objects(Outcome::Unreachable, cause)
}

fn new_runtime() -> io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// Polls the command, the signals and the printer's timer. Returns the command's result, and the first signal.
async fn drive<T>(
    printer: &mut Printer,
    on_signal: impl Fn(Signal),
    command: impl AsyncFnOnce(&dyn Fn(Update)) -> T,
) -> (T, Option<Signal>) {
    let began = Instant::now();
    let period = printer.tick_period();
    let mut ticks = interval_at(began + period, period);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);

    let printer = RefCell::new(printer);
    let progress = |update| printer.borrow_mut().progress(began.elapsed(), &update);
    let mut command = pin!(command(&progress));
    let mut pending_signal = pin!(next_signal());
    let mut first_signal = None;
    loop {
        // The signals come first, so that they are caught before anything is written.
        tokio::select! {
            biased;
            signal = &mut pending_signal => {
                first_signal.get_or_insert(signal);
                on_signal(signal);
                writer::end_within(Duration::ZERO);
                pending_signal.set(next_signal());
            }
            result = &mut command => return (result, first_signal),
            _ = ticks.tick() => printer.borrow_mut().tick(began.elapsed()),
        }
    }
}

/// Signals that have once been caught no longer end the process, and the last output may never be read.
fn stop_writing_on_signal() {
    let listen = || {
        if let Ok(runtime) = new_runtime() {
            runtime.block_on(next_signal());
            writer::end_within(Duration::ZERO);
        }
    };
    // Without the thread, the timeout still ends the wait.
    drop(std::thread::Builder::new().spawn(listen));
}

/// A signal that cannot be caught keeps its usual effect.
async fn next_signal() -> Signal {
    #[cfg(unix)]
    let terminate =
        async { tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()).ok()?.recv().await };
    #[cfg(not(unix))]
    let terminate = async { None::<()> };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => Signal::Interrupt,
        Some(()) = terminate => Signal::Terminate,
        else => std::future::pending().await,
    }
}
