//! The user's command, which runs Helm.

use std::ffi::OsStr;
use std::io;
use std::process::ExitStatus;

use tokio::process::{Child, Command};
use tokio::sync::Mutex;

use crate::client::helm::is_helm;
use crate::util::lock::locked;

/// Dropping it leaves the process running, since a Helm that is killed leaves its release pending.
pub struct HelmProcess {
    /// The program's name, for messages. Its arguments can have secrets.
    pub name: String,
    /// Whether Helm may roll a failed upgrade back. That cannot be ruled out for a script.
    pub may_roll_back: bool,
    /// `None` once it has been started.
    command: std::sync::Mutex<Option<Command>>,
    child: Mutex<Option<Child>>,
}

impl HelmProcess {
    pub fn new(command: std::process::Command) -> Self {
        let name = command.get_program().to_string_lossy().into_owned();
        let asks_for_a_rollback =
            |arg: &OsStr| matches!(arg.to_string_lossy().split('=').next(), Some("--atomic" | "--rollback-on-failure"));
        let may_roll_back = !is_helm(command.get_program()) || command.get_args().any(asks_for_a_rollback);
        Self { name, may_roll_back, command: Some(command.into()).into(), child: Mutex::default() }
    }

    /// Only the first call does anything.
    pub async fn start(&self) -> io::Result<()> {
        let mut child = self.child.lock().await;
        if let Some(mut command) = locked(&self.command).take() {
            *child = Some(command.spawn()?);
        }
        Ok(())
    }

    pub async fn has_started(&self) -> bool {
        self.child.lock().await.is_some()
    }

    /// `None` unless it has ended.
    pub async fn status(&self) -> Option<ExitStatus> {
        self.child.lock().await.as_mut()?.try_wait().ok()?
    }

    /// Waits for its end. The other methods wait for as long as this does.
    pub async fn wait(&self) {
        if let Some(child) = self.child.lock().await.as_mut() {
            drop(child.wait().await);
        }
    }

    /// Sends SIGTERM, which `helm install` and `helm upgrade` turn into a failure. Returns whether it was sent.
    #[cfg(unix)]
    pub async fn stop(&self) -> bool {
        use rustix::process::{Pid, Signal, kill_process};
        let child = self.child.lock().await;
        let pid = child.as_ref().and_then(Child::id).and_then(|id| Pid::from_raw(id.try_into().ok()?));
        pid.is_some_and(|pid| kill_process(pid, Signal::TERM).is_ok())
    }

    /// Windows can only kill a single process.
    #[cfg(not(unix))]
    pub async fn stop(&self) -> bool {
        false
    }
}
