//! Runs a command against the cluster, with the clock that keeps the progress alive and the signals that end it.

use std::cell::RefCell;
use std::pin::pin;
use std::time::Duration;

use kubesettle::internal::DEFAULT_TIMEOUT;
use kubesettle::{Cluster, Error, InputError, Operation, Outcome, Report, Update, WaitOptions};
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use crate::args::Args;
use crate::render::{Printer, Style, writer};
use crate::{Exit, Stop};

/// `options` are those of the command, for their timeout and their interrupt.
pub fn on_cluster(
    args: &Args,
    style: Style,
    options: &WaitOptions,
    command: impl FnOnce(&Cluster) -> Operation,
) -> Result<Exit, Stop> {
    on_cluster_with(
        args,
        style,
        options,
        |_| options.interrupt.trigger(),
        async |cluster, progress| follow(command(cluster), progress).await,
    )
}

/// Every outcome is a report here, as each is printed.
pub async fn follow(operation: Operation, progress: impl Fn(Update)) -> Result<Report, InputError> {
    let mut operation = operation.showing_pods();
    while let Some(update) = operation.next_update().await {
        progress(update);
    }
    match operation.await {
        Ok(report) => Ok(report),
        Err(Error::Input(error)) => Err(error),
        Err(error) => Ok(error
            .report()
            .cloned()
            .unwrap_or_else(|| Report::without_objects(Outcome::Unreachable, error.to_string()))),
    }
}

/// `on_signal` gets the exit code of each signal that comes.
pub fn on_cluster_with(
    args: &Args,
    style: Style,
    options: &WaitOptions,
    on_signal: impl Fn(Exit),
    command: impl AsyncFnOnce(&Cluster, &dyn Fn(Update)) -> Result<Report, InputError>,
) -> Result<Exit, Stop> {
    writer::end_within(options.timeout.unwrap_or(DEFAULT_TIMEOUT));
    let cluster = Cluster::new(&args.connection.options()).map_err(|error| error.to_string());
    let namespace = args.connection.namespace().or(cluster.as_ref().ok().map(|it| it.default_namespace().to_owned()));
    let printer = RefCell::new(Printer::new(&namespace.unwrap_or_default(), style, &args.reporting, true)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let (report, signal) = match (cluster, runtime.map_err(|error| format!("cannot set up the network: {error}"))) {
        (Ok(cluster), Ok(runtime)) => {
            let ending =
                runtime.block_on(attend(&printer, on_signal, async |progress| command(&cluster, progress).await));
            // A name lookup that hangs would otherwise hold the process past its deadline.
            runtime.shutdown_background();
            stop_writing_on_signal();
            ending
        }
        (Err(cause), _) | (_, Err(cause)) => (Ok(Report::without_objects(Outcome::Unreachable, cause)), None),
    };
    let exit = printer.borrow_mut().conclude(&report?)?;
    Ok(signal.filter(|_| matches!(exit, Exit::Interrupted)).unwrap_or(exit))
}

/// Also gives the exit code of the signal that came, if one did.
async fn attend<T>(
    printer: &RefCell<Printer>,
    on_signal: impl Fn(Exit),
    command: impl AsyncFnOnce(&dyn Fn(Update)) -> T,
) -> (T, Option<Exit>) {
    let (began, period) = (Instant::now(), printer.borrow().tick_period());
    let progress = |update| printer.borrow_mut().progress(began.elapsed(), &update);
    let (mut command, mut next_signal, mut received) = (pin!(command(&progress)), pin!(signal()), None);
    let mut ticks = interval_at(began + period, period);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    loop {
        // The signals come first, so that they are caught before anything is written.
        tokio::select! {
            biased;
            exit = &mut next_signal => {
                received.get_or_insert(exit);
                on_signal(exit);
                writer::end_within(Duration::ZERO);
                next_signal.set(signal());
            }
            result = &mut command => return (result, received),
            _ = ticks.tick() => printer.borrow_mut().tick(began.elapsed()),
        }
    }
}

/// Signals that have once been caught no longer end the process, and the last output may never be read.
fn stop_writing_on_signal() {
    let listen = || {
        if let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() {
            runtime.block_on(signal());
            writer::end_within(Duration::ZERO);
        }
    };
    // Without the thread, the timeout still ends the wait.
    drop(std::thread::Builder::new().spawn(listen));
}

/// A signal that cannot be caught keeps its usual effect.
async fn signal() -> Exit {
    #[cfg(unix)]
    let terminate =
        async { tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()).ok()?.recv().await };
    #[cfg(not(unix))]
    let terminate = async { None::<()> };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => Exit::Interrupted,
        Some(()) = terminate => Exit::Terminated,
        else => std::future::pending().await,
    }
}
