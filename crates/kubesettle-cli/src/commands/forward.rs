//! `port-forward`, and the command that it runs while the tunnel is up.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::pin::pin;
use std::process::ExitStatus;
use std::time::Duration;

use kubesettle::{ForwardOptions, ForwardedPort, ObjectName, Outcome, PortMapping, Update};
use tokio::process::{Child, Command};
use tokio::sync::mpsc::unbounded_channel;

use crate::args::{Args, PortForward, Timeout};
use crate::render::{Style, input_error};
use crate::running::{follow, on_cluster_with};
use crate::{Exit, Stop};

/// How long a command that has been told to end may take, before it is killed.
const GRACE: Duration = Duration::from_secs(5);

pub fn run(args: &Args, forward: &PortForward) -> Result<Exit, Stop> {
    let mut options = ForwardOptions::default();
    (options.wait.namespace, options.wait.record) = (args.connection.namespace(), args.reporting.record_options());
    options.wait.no_logs = args.reporting.no_logs;
    options.wait.timeout = forward.timeout.map(Timeout::or_unlimited);
    options.wait.criteria.min_uptime = forward.min_uptime.unwrap_or(options.wait.criteria.min_uptime);
    options.addresses = addresses(&forward.address)?;
    let ports = forward.ports.iter().map(|port| port.parse()).collect::<Result<Vec<PortMapping>, _>>()?;
    let object = forward.object.parse().unwrap_or_else(|_| ObjectName::new("pod", &forward.object));

    let (interrupt, running, own_exit) = (&options.wait.interrupt, Cell::new(None), Cell::new(None));
    let on_signal = |signal| match running.get() {
        None => interrupt.trigger(),
        // The terminal has told the command too, which may well go on, as a database shell does.
        Some(_) if matches!(signal, Exit::Interrupted) && io::stdin().is_terminal() => {}
        Some(process) => pass_on(signal, process),
    };
    let style = Style::Forwarding { has_command: !forward.command.is_empty() };
    let exit = on_cluster_with(args, style, &options.wait, on_signal, async |cluster, progress| {
        let (listening, mut has_begun) = unbounded_channel();
        let mut tunnel = pin!(follow(cluster.port_forward(&object, &ports, &options), |update| {
            if let Update::Listening { ports: addresses, .. } = &update {
                drop(listening.send(addresses.clone()));
            }
            progress(update);
        }));
        let addresses = tokio::select! {
            report = &mut tunnel => return report,
            Some(addresses) = has_begun.recv(), if !forward.command.is_empty() => addresses,
        };
        match start(&forward.command, &addresses) {
            Ok(mut child) => {
                running.set(child.id());
                tokio::select! {
                    status = child.wait() => own_exit.set(Some(exit_of(status))),
                    report = &mut tunnel => {
                        end(child).await;
                        return report;
                    }
                }
                running.set(None);
            }
            Err(error) => {
                input_error(&Stop::usage(format!("cannot run {}: {error}", forward.command[0].display())));
                own_exit.set(Some(Exit::OfCommand(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })));
            }
        }
        options.finish.trigger();
        let mut report = tunnel.await?;
        // The command has not succeeded if what it sent was lost, and a report must agree with the exit code.
        match (report.outcome, own_exit.get()) {
            (Outcome::Interrupted, Some(Exit::OfCommand(0))) => report.outcome = Outcome::Settled,
            (_, Some(Exit::OfCommand(0))) => own_exit.set(None),
            _ => {}
        }
        Ok(report)
    })?;
    Ok(own_exit.get().unwrap_or(exit))
}

/// None stands for loopback.
fn addresses(words: &[String]) -> Result<Vec<IpAddr>, Stop> {
    let mut addresses: Vec<IpAddr> = Vec::new();
    for word in words.iter().filter(|_| words != ["localhost"]) {
        match word.parse() {
            Ok(address) => addresses.push(address),
            Err(_) if word == "localhost" => {
                addresses.extend([IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()])
            }
            Err(_) => return Err(Stop::usage(format!("--address: {word:?} is neither an IP address nor localhost"))),
        }
    }
    addresses.sort();
    addresses.dedup();
    Ok(addresses)
}

/// The local ports are in its environment, for those that were left to chance.
fn start(command: &[OsString], listening: &[ForwardedPort]) -> io::Result<Child> {
    let mut ports: Vec<_> = listening.iter().map(|port| port.local.port().to_string()).collect();
    ports.dedup();
    let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let first = ports.first().map(|port| ("KUBESETTLE_PORT", port));
    Command::new(program)
        .args(arguments)
        .envs(first)
        .env("KUBESETTLE_PORTS", ports.join(" "))
        .kill_on_drop(true)
        .spawn()
}

async fn end(mut child: Child) {
    child.id().into_iter().for_each(|process| pass_on(Exit::Terminated, process));
    if tokio::time::timeout(GRACE, child.wait()).await.is_err() {
        drop(child.kill().await);
    }
}

/// As a shell gives it.
fn exit_of(status: io::Result<ExitStatus>) -> Exit {
    let code = status.ok().and_then(|status| {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Some(128 + signal);
        }
        status.code()
    });
    code.and_then(|code| code.try_into().ok()).map_or(Exit::Failed, Exit::OfCommand)
}

/// Elsewhere the console tells all of its processes.
fn pass_on(signal: Exit, process: u32) {
    #[cfg(unix)]
    if let Some(process) = i32::try_from(process).ok().and_then(rustix::process::Pid::from_raw) {
        use rustix::process::{Signal, kill_process};
        // It fails only if the command has just ended.
        let _ = kill_process(process, if matches!(signal, Exit::Interrupted) { Signal::INT } else { Signal::TERM });
    }
    #[cfg(not(unix))]
    let _ = (signal, process);
}
