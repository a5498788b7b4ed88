//! Processes and a folder that cannot outlive us, even if we are killed and no destructor runs.
//!
//! The kernel closes our end of a pipe however we end. A small shell waits for that beside each process.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Runs its arguments, and kills its whole process group when standard input closes.
const GUARD: &str = r#"exec 3<&0; (trap "" HUP; read _ <&3; kill -KILL 0) & exec "$@""#;
/// Removes a folder once everything that holds its standard input open has ended.
const CLEANER: &str = r#"cat >/dev/null; rm -rf "$0""#;

/// A temporary folder and the processes that run in it.
pub struct Supervisor {
    folder: PathBuf,
    processes: Vec<(String, Child)>,
    arguments: HashMap<PathBuf, String>,
    cleaner: Child,
    /// Each process gets a copy as its standard output.
    in_use: Option<PipeWriter>,
}

impl Supervisor {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("kubesettle-cluster-").tempdir()?;
        let (reader, writer) = io::pipe()?;
        let cleaner =
            shell(CLEANER).arg(folder.path()).stdin(reader).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self {
            folder: folder.keep(),
            processes: Vec::new(),
            arguments: HashMap::new(),
            cleaner,
            in_use: Some(writer),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Starts a program in the folder, with its log in `NAME.log`.
    pub fn start(&mut self, program: &Path, arguments: &str) -> Result<()> {
        let name = program.file_name().unwrap_or_default().display().to_string();
        self.start_as(&name, program, arguments, &[])
    }

    /// Like [`Self::start`], under another name and with these environment variables.
    pub fn start_as(&mut self, name: &str, program: &Path, arguments: &str, variables: &[(&str, &str)]) -> Result<()> {
        let child = shell(GUARD)
            .arg(name)
            .arg(program)
            .args(arguments.split_whitespace())
            .current_dir(&self.folder)
            // No ETCD_* variable, proxy or KUBECONFIG of the developer's may reach it.
            .env_clear()
            .envs(if cfg!(target_arch = "aarch64") { Some(("ETCD_UNSUPPORTED_ARCH", "arm64")) } else { None })
            .envs(variables.iter().copied())
            .stdin(Stdio::piped())
            .stdout(self.in_use.as_ref().context("the folder is being removed")?.try_clone()?)
            .stderr(File::create(self.folder.join(format!("{name}.log")))?)
            .spawn()?;
        self.processes.push((name.to_owned(), child));
        self.arguments.insert(program.to_owned(), arguments.to_owned());
        Ok(())
    }

    /// Kills a program, runs `meanwhile`, and starts it as before.
    pub fn restart(&mut self, program: &Path, meanwhile: impl FnOnce()) -> Result<()> {
        let arguments = self.arguments.get(program).context("no such process")?.clone();
        for (_, mut child) in self.processes.extract_if(.., |(name, _)| program.ends_with(name)) {
            child.wait()?;
        }
        meanwhile();
        self.start(program, &arguments)
    }

    /// Fails with the end of its log if a process has ended.
    pub fn check_running(&mut self) -> Result<()> {
        for (name, child) in &mut self.processes {
            if let Some(status) = child.try_wait()? {
                let log = std::fs::read_to_string(self.folder.join(format!("{name}.log")))?;
                let lines: Vec<_> = log.lines().collect();
                anyhow::bail!("{name} ended ({status}):\n{}", lines[lines.len().saturating_sub(10)..].join("\n"));
            }
        }
        Ok(())
    }

    /// Sends a signal, such as `STOP`, to the program of that name.
    pub fn signal(&self, program: &str, signal: &str) -> Result<()> {
        let (_, child) = self.processes.iter().find(|(name, _)| name == program).context("no such process")?;
        ensure!(shell(&format!("kill -{signal} {}", child.id())).status()?.success(), "cannot signal {program}");
        Ok(())
    }
}

/// In a process group of its own, so that Ctrl-C does not end it before it has done its job.
fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).process_group(0);
    command
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // `wait` first closes standard input, which triggers the guard.
        for (_, child) in &mut self.processes {
            let _ = child.wait();
        }
        self.in_use = None;
        let _ = self.cleaner.wait();
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;
    use crate::eventually;

    const ROLE: &str = "TESTKIT_OWNER_TO_BE_KILLED";

    /// A process that ignores every signal that it can, and is stopped as well. Returns its ID.
    fn start_ignoring_signals(supervisor: &mut Supervisor) -> u32 {
        std::fs::write(supervisor.folder().join("stubborn"), "trap '' HUP INT TERM; : >trapped; exec /bin/sleep 600")
            .unwrap();
        supervisor.start(Path::new("/bin/sh"), "stubborn").unwrap();
        eventually("it has set its traps", || supervisor.folder().join("trapped").exists().then_some(())).unwrap();
        supervisor.signal("sh", "STOP").unwrap();
        supervisor.processes[0].1.id()
    }

    /// A zombie has ended; reaping an orphan is the system's job.
    fn is_running(id: &str) -> bool {
        if cfg!(target_os = "linux") {
            return std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z"));
        }
        shell(&format!("kill -0 {id}")).status().unwrap().success()
    }

    #[test]
    fn nothing_outlives_a_drop() {
        let mut supervisor = Supervisor::new().unwrap();
        let id = start_ignoring_signals(&mut supervisor).to_string();
        let folder = supervisor.folder().to_owned();
        assert!(is_running(&id));
        drop(supervisor);
        assert!(!is_running(&id) && !folder.exists());
    }

    /// Runs itself again, as the owner that gets killed.
    #[test]
    fn nothing_outlives_an_owner_that_is_killed() {
        if std::env::var_os(ROLE).is_some() {
            let mut supervisor = Supervisor::new().unwrap();
            eprintln!("{} {}", start_ignoring_signals(&mut supervisor), supervisor.folder().display());
            io::stdin().read_line(&mut String::new()).unwrap();
            return;
        }
        let mut owner = Command::new(std::env::current_exe().unwrap())
            .args(["nothing_outlives_an_owner_that_is_killed", "--nocapture"])
            .env(ROLE, "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(owner.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        let (id, folder) = line.split_once(' ').unwrap();
        assert!(is_running(id) && Path::new(folder).exists());
        owner.kill().unwrap();
        owner.wait().unwrap();
        eventually("all has gone", || (!is_running(id) && !Path::new(folder).exists()).then_some(())).unwrap();
    }
}
