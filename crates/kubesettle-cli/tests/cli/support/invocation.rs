//! One run of the binary, whose progress can be followed.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::{JoinHandle, spawn};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

/// Only a test that is failing waits this long for a line or the end. It is well short of kubesettle's default timeout.
const TIMEOUT: Duration = Duration::from_secs(150);

pub struct Invocation {
    child: Child,
    lines: Receiver<String>,
    stdout: Option<JoinHandle<String>>,
    stderr: String,
}

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Invocation {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdout = child.stdout.take().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let (sender, lines) = channel();
        spawn(move || stderr.lines().try_for_each(|line| sender.send(line.unwrap())));
        let stdout = spawn(move || {
            let mut text = String::new();
            stdout.read_to_string(&mut text).unwrap();
            text
        });
        Self { child, lines, stdout: Some(stdout), stderr: String::new() }
    }

    #[track_caller]
    fn next_line(&mut self, began: Instant) -> Option<String> {
        match self.lines.recv_timeout(TIMEOUT.saturating_sub(began.elapsed())) {
            Ok(line) => {
                self.stderr.push_str(&format!("{line}\n"));
                Some(line)
            }
            Err(RecvTimeoutError::Disconnected) => None,
            Err(RecvTimeoutError::Timeout) => panic!("it got no further than:\n{}", self.stderr),
        }
    }

    /// Reads on to the next line of progress that contains this. Fails if the command ends first.
    #[track_caller]
    pub fn says(&mut self, text: &str) -> &mut Self {
        self.line_with(text);
        self
    }

    /// Like [`Self::says`], and returns that line.
    #[track_caller]
    pub fn line_with(&mut self, text: &str) -> String {
        let began = Instant::now();
        while let Some(line) = self.next_line(began) {
            if line.contains(text) {
                return line;
            }
        }
        panic!("it ended without saying {text:?}:\n{}", self.stderr);
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self
    }

    #[track_caller]
    pub fn exits(&mut self, code: i32) -> Printed {
        let began = Instant::now();
        while self.next_line(began).is_some() {}
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.stderr);
        Printed { stdout: self.stdout.take().unwrap().join().unwrap(), stderr: self.stderr.clone() }
    }
}

impl Drop for Invocation {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Printed {
    #[track_caller]
    pub fn results(self, lines: &[&str]) -> Self {
        assert_eq!(self.stdout.lines().collect::<Vec<_>>(), lines, "{}", self.stderr);
        self
    }

    /// The closing error, and not just the progress before it, contains this.
    #[track_caller]
    pub fn error_has(self, text: &str) -> Self {
        let error = self.stderr.split_once("error: ").map_or("", |(_, error)| error);
        assert!(error.contains(text), "the error lacks {text:?}:\n{}", self.stderr);
        self
    }
}
