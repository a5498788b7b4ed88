//! Does the writing on threads of its own, so that a blocked reader delays neither the command nor its exit.

use std::io::{self, Write};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use same_file::Handle;

/// With this many bytes unwritten, logs and frames are dropped.
const MAX_BACKLOG: usize = 32 << 20;
/// One write blocks until all of it is taken, so a slow reader shows its progress only between small ones.
const CHUNK_SIZE: usize = 4096;
/// Once the time is up, a reader that takes nothing for this long is given up on.
const MAX_STALL: Duration = Duration::from_secs(1);
/// A reader that still reads gets no more lines of logs after this long, so that the report reaches it.
const MAX_DELAY_FOR_LOGS: Duration = Duration::from_secs(1);
/// A reader that still reads is given up on after this long.
const MAX_DELAY: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    fn thread(self) -> &'static Sender<Job> {
        match self {
            Self::Stdout => &STDOUT,
            Self::Stderr => &STDERR,
        }
    }
}

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Backlog {
    jobs: usize,
    bytes: usize,
    last_progress: Option<Instant>,
    /// When the command has to end. `None` while it has no limit.
    deadline: Option<Instant>,
    /// When [`finish`] was called.
    finishing_since: Option<Instant>,
}

impl Backlog {
    /// The time since which the command is past its deadline, and is only waiting for its reader.
    fn late_since(&self) -> Option<Instant> {
        Some(self.deadline?.max(self.finishing_since?))
    }

    fn drops_logs(&self, now: Instant) -> bool {
        self.late_since().is_some_and(|late_since| now > late_since + MAX_DELAY_FOR_LOGS)
    }

    fn gives_up_at(&self) -> Option<Instant> {
        let late_since = self.late_since()?;
        let stalled_since = self.last_progress.map_or(late_since, |progress| progress.max(late_since));
        Some((stalled_since + MAX_STALL).min(late_since + MAX_DELAY))
    }
}

static BACKLOG: LazyLock<Mutex<Backlog>> = LazyLock::new(Mutex::default);
static CHANGED: Condvar = Condvar::new();

static STDERR: LazyLock<Sender<Job>> = LazyLock::new(start_thread);
/// Where both streams go to one place, one thread keeps their lines in order.
static STDOUT: LazyLock<Sender<Job>> = LazyLock::new(|| match (Handle::stdout(), Handle::stderr()) {
    (Ok(stdout), Ok(stderr)) if stdout != stderr => start_thread(),
    _ => STDERR.clone(),
});
static FILES: LazyLock<Sender<Job>> = LazyLock::new(start_thread);

fn backlog() -> MutexGuard<'static, Backlog> {
    BACKLOG.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start_thread() -> Sender<Job> {
    let (sender, jobs) = channel::<Job>();
    // If the thread cannot be started, sending fails, and the caller does the job itself.
    drop(thread::Builder::new().spawn(move || jobs.into_iter().for_each(|job| job())));
    sender
}

fn submit(thread: &Sender<Job>, work: impl FnOnce() + Send + 'static) {
    backlog().jobs += 1;
    let job = Box::new(|| {
        work();
        let mut backlog = backlog();
        backlog.jobs -= 1;
        if backlog.jobs == 0 {
            CHANGED.notify_all();
        }
    });
    if let Err(unsent) = thread.send(job) {
        (unsent.0)();
    }
}

pub fn write(stream: Stream, text: String) {
    backlog().bytes += text.len();
    submit(stream.thread(), move || write_now(stream, &text));
}

/// For a line of a container's log, which is dropped if the reader is too slow for it.
pub fn write_log(stream: Stream, text: String) {
    if is_far_behind() {
        return warn_of_lost_logs();
    }
    backlog().bytes += text.len();
    submit(stream.thread(), move || {
        let is_dropped = backlog().drops_logs(Instant::now());
        if is_dropped { warn_of_lost_logs() } else { write_now(stream, &text) }
    });
}

fn warn_of_lost_logs() {
    static WARNING: Once = Once::new();
    WARNING
        .call_once(|| write(Stream::Stderr, "warning: lines of logs were not read in time, and are left out\n".into()));
}

/// For a file that the user has named, since that can be a pipe too.
pub fn write_file(work: impl FnOnce() + Send + 'static) {
    submit(&FILES, work);
}

/// The exit code says whether the rollout worked, and nothing else. A closed pipe needs no warning either.
fn write_now(stream: Stream, text: &str) {
    static WARNING: Once = Once::new();
    let stream: &mut dyn Write = match stream {
        Stream::Stdout => &mut io::stdout(),
        Stream::Stderr => &mut io::stderr(),
    };
    let mut rest = text;
    while !rest.is_empty() {
        let (chunk, later) = rest.split_at(rest.floor_char_boundary(CHUNK_SIZE));
        if let Err(error) = stream.write_all(chunk.as_bytes()).and_then(|()| stream.flush()) {
            if error.kind() != io::ErrorKind::BrokenPipe {
                WARNING.call_once(|| write(Stream::Stderr, format!("warning: some output is lost: {error}\n")));
            }
            break;
        }
        backlog().last_progress = Some(Instant::now());
        rest = later;
    }
    backlog().bytes -= text.len();
}

/// Whether so much is waiting for the reader that optional output must be dropped.
pub fn is_far_behind() -> bool {
    backlog().bytes > MAX_BACKLOG
}

/// Limits how long [`finish`] waits. An earlier deadline stays in force.
pub fn end_within(limit: Duration) {
    let Some(deadline) = Instant::now().checked_add(limit) else { return };
    let mut backlog = backlog();
    backlog.deadline = Some(backlog.deadline.map_or(deadline, |earlier| earlier.min(deadline)));
    CHANGED.notify_all();
}

/// Waits until all is written, or the time is up. Returns whether all is written.
fn wait_until_written() -> bool {
    let mut backlog = backlog();
    backlog.finishing_since = Some(Instant::now());
    while backlog.jobs > 0 {
        let time_left =
            backlog.gives_up_at().map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
        if time_left.is_zero() {
            return false;
        }
        backlog = CHANGED.wait_timeout(backlog, time_left).unwrap_or_else(PoisonError::into_inner).0;
    }
    true
}

/// Call it last. Whatever has not been written by the deadline is lost.
pub fn finish() {
    /// For a stderr that still has a reader.
    const TIME_FOR_THE_WARNING: Duration = Duration::from_millis(100);
    if !wait_until_written() {
        write(Stream::Stderr, "warning: some output is lost, as it was not read in time\n".to_owned());
        thread::sleep(TIME_FOR_THE_WARNING);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_has_until_the_deadline_and_a_slow_one_then_gets_the_rest_without_the_logs() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut backlog = Backlog { deadline: Some(at(10)), ..Backlog::default() };
        // A command can run past its deadline, as for the steps that follow a failure.
        assert_eq!((backlog.gives_up_at(), backlog.drops_logs(at(99))), (None, false));

        backlog.finishing_since = Some(at(2));
        assert_eq!((backlog.gives_up_at(), backlog.drops_logs(at(10))), (Some(at(11)), false));
        backlog.last_progress = Some(at(12));
        assert_eq!((backlog.gives_up_at(), backlog.drops_logs(at(12))), (Some(at(13)), true));
        backlog.last_progress = Some(at(15));
        assert_eq!(backlog.gives_up_at(), Some(at(15)));
    }
}
