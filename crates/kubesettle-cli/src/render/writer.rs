//! Does the writing on threads of its own, so that a reader who has stopped holds up neither the command nor its end.

use std::io::{self, Write};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use same_file::Handle;

/// With this much unwritten, whatever can be left out is.
const MAX_BACKLOG: usize = 32 << 20;
/// One write blocks until all of it is taken, so a slow reader shows its progress only between small ones.
const CHUNK_SIZE: usize = 4096;
/// Once the time is up, a reader that takes nothing for this long is given up on.
const MAX_STALL: Duration = Duration::from_secs(1);
/// And so is one that still reads, this long after.
const MAX_DELAY: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub enum Stream {
    Stdout,
    Stderr,
}

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Backlog {
    jobs: usize,
    bytes: usize,
    last_progress: Option<Instant>,
    /// When the command has to end. `None` while it has no limit.
    deadline: Option<Instant>,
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
    // If there is no thread to be had, sending fails, and the caller does the job itself.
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
    match stream {
        Stream::Stdout => submit(&STDOUT, move || write_now(io::stdout(), &text)),
        Stream::Stderr => submit(&STDERR, move || write_now(io::stderr(), &text)),
    }
}

/// For a file that the user has named, since that can be a pipe too.
pub fn write_file(work: impl FnOnce() + Send + 'static) {
    submit(&FILES, work);
}

/// The exit code says whether the rollout worked, and nothing else. A reader that has gone needs no word either.
fn write_now(mut stream: impl Write, text: &str) {
    static WARNING: Once = Once::new();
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

/// Whether so much is waiting for the reader that memory must be spared.
pub fn is_far_behind() -> bool {
    backlog().bytes > MAX_BACKLOG
}

/// Limits how long [`finish`] waits. An earlier limit stands.
pub fn end_by(deadline: Instant) {
    let mut backlog = backlog();
    backlog.deadline = Some(backlog.deadline.map_or(deadline, |earlier| earlier.min(deadline)));
    CHANGED.notify_all();
}

/// Waits until all is written, or the time is up. Returns whether all is written.
fn wait_until_written() -> bool {
    let began = Instant::now();
    let mut backlog = backlog();
    while backlog.jobs > 0 {
        let limit = backlog.deadline.map(|deadline| {
            let time_is_up = deadline.max(began);
            let stalled_since = backlog.last_progress.map_or(time_is_up, |progress| progress.max(time_is_up));
            (stalled_since + MAX_STALL).min(time_is_up + MAX_DELAY)
        });
        let time_left = limit.map_or(Duration::MAX, |limit| limit.saturating_duration_since(Instant::now()));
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
