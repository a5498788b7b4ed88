//! `kubesettle port-forward`, and the child process that it can run while the ports are forwarded.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::pin::pin;
use std::process::ExitStatus;
use std::time::Duration;

use kubesettle::{ForwardOptions, ForwardedPort, InputError, ObjectName, Outcome, PortMapping, Update};
use tokio::process::Child;
use tokio::sync::mpsc::unbounded_channel;

use super::Command;
use super::flags::GlobalFlags;
use super::flags::values::{Timeout, duration};
use super::runner::{Signal, follow, run_on_cluster_with};
use crate::output::{Exit, ResultStyle, print_input_error};

const EXAMPLES: &str = "\
Examples:
  kubesettle port-forward service/web 8080:80
  kubesettle port-forward deployment/web :http -- sh -c 'curl -f localhost:$KUBESETTLE_PORT/healthz'";

/// How long the child process may take after SIGTERM, before it is killed.
const GRACE_PERIOD: Duration = Duration::from_secs(5);
/// A shell's exit codes for a command that it cannot start.
const EXIT_NOT_FOUND: u8 = 127;
const EXIT_NOT_EXECUTABLE: u8 = 126;

/// Forward local ports to a ready pod, and switch to another when that pod goes away
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PortForward {
    /// service/NAME, deployment/NAME or another workload, pod/NAME, or just a pod's name
    object: String,

    /// [LOCAL:]REMOTE, where REMOTE is a number or a name and an empty LOCAL is any free port
    #[arg(value_name = "PORT", required = true)]
    ports: Vec<String>,

    /// Run this command while the ports are forwarded, and exit with its code
    #[arg(last = true)]
    command: Vec<OsString>,

    /// The IP addresses to listen on, or localhost
    #[arg(long, value_name = "ADDRESSES", value_delimiter = ',', default_value = "localhost")]
    address: Vec<String>,

    /// How long to wait for a ready pod [default: 10m]
    #[arg(long, alias = "pod-running-timeout", value_name = "DURATION", value_parser = Timeout::parse, allow_hyphen_values = true)]
    timeout: Option<Timeout>,

    /// How long a container with no readiness probe must stay up before it counts as ready [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = duration, allow_hyphen_values = true)]
    min_uptime: Option<Duration>,
}

impl Command for PortForward {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let options = self.options(global)?;
        let ports = self.ports.iter().map(|port| port.parse()).collect::<Result<Vec<PortMapping>, _>>()?;
        let object = self.object.parse().unwrap_or_else(|_| ObjectName::new("pod", &self.object));

        let child_id = Cell::new(None);
        let child_exit = Cell::new(None);
        let on_signal = |signal| match child_id.get() {
            None => options.wait.interrupt.trigger(),
            // The terminal has sent Ctrl-C to the child too, which may well keep running, as a database shell does.
            Some(_) if signal == Signal::Interrupt && io::stdin().is_terminal() => {}
            Some(id) => send_signal(signal, id),
        };
        let has_command = !self.command.is_empty();
        let style = ResultStyle::PortForward { has_command };
        let exit = run_on_cluster_with(global, style, &options.wait, on_signal, async |cluster, progress| {
            let (ports_sender, mut ports_receiver) = unbounded_channel();
            let mut forwarding = pin!(follow(cluster.port_forward(&object, &ports, &options), |update| {
                if let Update::Listening { ports, .. } = &update {
                    drop(ports_sender.send(ports.clone()));
                }
                progress(update);
            }));
            let listening = tokio::select! {
                report = &mut forwarding => return report,
                Some(listening) = ports_receiver.recv(), if has_command => listening,
            };
            match spawn_child(&self.command, &listening) {
                Ok(mut child) => {
                    child_id.set(child.id());
                    tokio::select! {
                        status = child.wait() => child_exit.set(Some(exit_of(status))),
                        report = &mut forwarding => {
                            terminate(child).await;
                            return report;
                        }
                    }
                    child_id.set(None);
                }
                Err(error) => {
                    print_input_error(&InputError::new(format!("cannot run {}: {error}", self.command[0].display())));
                    let code =
                        if error.kind() == io::ErrorKind::NotFound { EXIT_NOT_FOUND } else { EXIT_NOT_EXECUTABLE };
                    child_exit.set(Some(Exit::Child(code)));
                }
            }
            options.finish.trigger();
            let mut report = forwarding.await?;
            // The child has not succeeded if what it sent was lost, and the report must agree with the exit code.
            if child_exit.get() == Some(Exit::Child(0)) {
                if report.outcome == Outcome::Interrupted {
                    report.outcome = Outcome::Settled;
                } else {
                    child_exit.set(None);
                }
            }
            Ok(report)
        })?;
        Ok(child_exit.get().unwrap_or(exit))
    }
}

impl PortForward {
    fn options(&self, global: &GlobalFlags) -> Result<ForwardOptions, InputError> {
        let mut options = ForwardOptions::default();
        options.wait = global.wait_options();
        options.wait.timeout = self.timeout.map(Timeout::or_unlimited);
        options.wait.criteria.min_uptime = self.min_uptime.unwrap_or(options.wait.criteria.min_uptime);
        options.addresses = parse_addresses(&self.address)?;
        Ok(options)
    }
}

/// An empty list stands for the library's default, which is loopback.
fn parse_addresses(words: &[String]) -> Result<Vec<IpAddr>, InputError> {
    let mut addresses: Vec<IpAddr> = Vec::new();
    if words == ["localhost"] {
        return Ok(addresses);
    }
    for word in words {
        if word == "localhost" {
            addresses.extend([IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()]);
        } else if let Ok(address) = word.parse() {
            addresses.push(address);
        } else {
            return Err(InputError::new(format!("--address: {word:?} is neither an IP address nor localhost")));
        }
    }
    addresses.sort();
    addresses.dedup();
    Ok(addresses)
}

/// The child gets the local ports in its environment, since the system may have chosen them.
fn spawn_child(command: &[OsString], listening: &[ForwardedPort]) -> io::Result<Child> {
    let mut ports: Vec<_> = listening.iter().map(|port| port.local.port().to_string()).collect();
    ports.dedup();
    let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let first = ports.first().map(|port| ("KUBESETTLE_PORT", port));
    tokio::process::Command::new(program)
        .args(arguments)
        .envs(first)
        .env("KUBESETTLE_PORTS", ports.join(" "))
        .kill_on_drop(true)
        .spawn()
}

async fn terminate(mut child: Child) {
    if let Some(id) = child.id() {
        send_signal(Signal::Terminate, id);
    }
    if tokio::time::timeout(GRACE_PERIOD, child.wait()).await.is_err() {
        drop(child.kill().await);
    }
}

/// The exit code that a shell would give: the child's own, or 128 plus the signal that ended it.
fn exit_of(status: io::Result<ExitStatus>) -> Exit {
    let code = status.ok().and_then(|status| {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Some(128 + signal);
        }
        status.code()
    });
    code.and_then(|code| code.try_into().ok()).map_or(Exit::Failed, Exit::Child)
}

#[cfg(unix)]
fn send_signal(signal: Signal, process_id: u32) {
    use rustix::process::{self, Pid};
    let Some(pid) = i32::try_from(process_id).ok().and_then(Pid::from_raw) else { return };
    let signal = match signal {
        Signal::Interrupt => process::Signal::INT,
        Signal::Terminate => process::Signal::TERM,
    };
    // This fails only if the child has just ended.
    let _ = process::kill_process(pid, signal);
}

/// On Windows, the console signals all of its processes itself.
#[cfg(not(unix))]
fn send_signal(_signal: Signal, _process_id: u32) {}
