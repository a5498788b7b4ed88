//! What one run of a program costs.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub elapsed: Duration,
    pub cpu: Duration,
    /// The peak of its resident memory.
    pub bytes: u64,
}

impl Cost {
    pub fn megabytes(self) -> f64 {
        self.bytes as f64 / 1e6
    }

    pub fn median(runs: &[Self]) -> Self {
        fn middle<T: Ord + Copy + Default>(values: impl Iterator<Item = T>) -> T {
            let mut values: Vec<_> = values.collect();
            values.sort();
            values.get(values.len() / 2).copied().unwrap_or_default()
        }
        Self {
            elapsed: middle(runs.iter().map(|run| run.elapsed)),
            cpu: middle(runs.iter().map(|run| run.cpu)),
            bytes: middle(runs.iter().map(|run| run.bytes)),
        }
    }
}

/// Runs a program as the child of a small process, since a child's peak memory starts from that of its parent.
pub fn in_this_process(words: &[String]) -> Result<()> {
    let (program, arguments) = words.split_first().context("no program was given")?;
    let began = Instant::now();
    let child = Command::new(program).args(arguments).stdout(std::io::stderr()).spawn()?;
    let ended = child.wait4()?;
    let elapsed = began.elapsed();
    let cpu = ended.rusage.utime + ended.rusage.stime;
    ensure!(ended.status.success(), "{} failed ({})", words.join(" "), ended.status);
    println!("{} {} {}", elapsed.as_micros(), cpu.as_micros(), ended.rusage.maxrss);
    Ok(())
}

pub struct Measurement {
    child: Child,
    output: tempfile::NamedTempFile,
}

impl Measurement {
    /// The command gets only the variables that are set on it.
    pub fn start(command: &Command) -> Result<Self> {
        let output = tempfile::NamedTempFile::new()?;
        let mut parent = Command::new(std::env::current_exe()?);
        parent.args(["measure", "--"]).arg(command.get_program()).args(command.get_args());
        parent.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Ok(Self { child: parent.stdout(Stdio::piped()).stderr(output.reopen()?).spawn()?, output })
    }

    pub fn finish(mut self) -> Result<Cost> {
        let mut line = String::new();
        BufReader::new(self.child.stdout.take().context("it has no output")?).read_line(&mut line)?;
        self.child.wait()?;
        let numbers: Vec<u64> = line.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        let [elapsed, cpu, bytes] = numbers[..] else {
            let output = std::fs::read_to_string(self.output.path())?;
            let last_lines = Vec::from_iter(output.lines().rev().take(10));
            anyhow::bail!("{}", Vec::from_iter(last_lines.into_iter().rev()).join("\n"));
        };
        Ok(Cost { elapsed: Duration::from_micros(elapsed), cpu: Duration::from_micros(cpu), bytes })
    }
}

pub fn measure(command: &Command) -> Result<Cost> {
    Measurement::start(command)?.finish()
}

/// A program that is sampled while it runs, through Linux's `/proc`. It ends when this is dropped.
pub struct Running(Child);

impl Running {
    pub fn start(mut command: Command) -> Result<Self> {
        Ok(Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
    }

    /// The CPU time of its main thread so far, and what it has resident now.
    pub fn sample(&mut self) -> Result<Cost> {
        ensure!(self.0.try_wait()?.is_none(), "the wait has ended too soon");
        let number_after = |file: &str, label: &str| -> Result<u64> {
            let content = std::fs::read_to_string(format!("/proc/{}/{file}", self.0.id()))?;
            let word = content.split_once(label).and_then(|(_, rest)| rest.split_whitespace().next());
            Ok(word.context("this kernel does not say")?.parse()?)
        };
        let cpu = Duration::from_nanos(number_after("schedstat", "")?);
        let bytes = number_after("status", "VmRSS:")? << 10;
        Ok(Cost { cpu, bytes, ..Cost::default() })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
