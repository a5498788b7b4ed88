//! Reads a container's log, line by line. A log only explains, so a failure is reported and not retried.

use std::time::Duration;

use kubesettle_core::internal::diagnoser::LogEvent;
use kubesettle_core::internal::tracker::LogRequest;

use crate::client::api::{Call, Failure, Transport};

/// The rest of a longer line is dropped.
const MAX_LINE_BYTES: usize = 2000;
/// How much of a log's tail is read, however long its lines are.
const MAX_TAIL_BYTES: usize = 4 << 20;
const TAIL_IDLE_TIMEOUT: Duration = Duration::from_secs(10);
/// The kubelet answers with success and this text once the container has been removed. See `GetContainerLogs` in
/// pkg/kubelet/kuberuntime/kuberuntime_container.go of kubernetes/kubernetes.
const CONTAINER_REMOVED: &str = "unable to retrieve container logs for ";

pub async fn read(transport: &Transport, request: &LogRequest, emit: impl Fn(LogEvent) + Sync) {
    emit(match emit_lines(transport, request, &emit).await {
        Ok(()) => LogEvent::Ended,
        Err(failure) => LogEvent::Unavailable(failure.to_string()),
    });
}

async fn emit_lines(transport: &Transport, request: &LogRequest, emit: &impl Fn(LogEvent)) -> Result<(), Failure> {
    let LogRequest { namespace, pod, container, previous, follow, tail, .. } = request;
    let mut call = Call::get_in("", "v1", ["namespaces", namespace, "pods", pod, "log"]).query("container", container);
    if *previous {
        call = call.query("previous", "true");
    }
    if *follow {
        call = call.query("follow", "true");
    }
    if let Some(lines) = tail {
        call = call.query("tailLines", &lines.to_string());
    }
    if !*follow {
        // The server counts from the start, so this must never be less than we would read.
        call = call.query("limitBytes", &MAX_TAIL_BYTES.to_string());
    }
    let mut body = transport.lines(&call, if *follow { Duration::MAX } else { TAIL_IDLE_TIMEOUT }).await?;
    let mut splitter = LineSplitter::default();
    let mut total = 0usize;
    while (*follow || total < MAX_TAIL_BYTES)
        && let Some(chunk) = body.chunk().await?
    {
        total = total.saturating_add(chunk.len());
        let lines = splitter.feed(&chunk);
        if !lines.is_empty() {
            emit(LogEvent::Lines(lines));
        }
    }
    match splitter.finish() {
        Some(last) if last.starts_with(CONTAINER_REMOVED) => {
            return Err(Failure::Connection("the node has removed the container".to_owned()));
        }
        Some(last) => emit(LogEvent::Lines(vec![last])),
        None => {}
    }
    if !*follow && total >= MAX_TAIL_BYTES {
        emit(LogEvent::Lines(vec![format!("[the log goes on, but only {} MiB are read]", MAX_TAIL_BYTES >> 20)]));
    }
    Ok(())
}

#[derive(Default)]
struct LineSplitter {
    line: Vec<u8>,
    is_truncated: bool,
}

impl LineSplitter {
    /// Gives the lines that this chunk completes.
    fn feed(&mut self, chunk: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            let text = piece.strip_suffix(b"\n").unwrap_or(piece);
            let room = MAX_LINE_BYTES - self.line.len();
            self.is_truncated |= text.len() > room;
            self.line.extend(text.iter().take(room));
            if piece.ends_with(b"\n") {
                lines.push(std::mem::take(self).into_text());
            }
        }
        lines
    }

    fn finish(self) -> Option<String> {
        if self.line.is_empty() { None } else { Some(self.into_text()) }
    }

    fn into_text(self) -> String {
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&self.line)).to_string();
        if self.is_truncated {
            format!("{}…", text.trim_end_matches(char::REPLACEMENT_CHARACTER))
        } else {
            text.trim_end().to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::sync::mpsc::channel;

    use proptest::prelude::*;

    use super::*;
    use crate::client::connect::Credentials;

    fn split<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Vec<String> {
        let mut splitter = LineSplitter::default();
        let lines: Vec<_> = chunks.into_iter().flat_map(|chunk| splitter.feed(chunk)).collect();
        lines.into_iter().chain(splitter.finish()).collect()
    }

    #[test]
    fn lines_lose_their_colours_and_what_is_past_the_limit() {
        let log = format!("\x1b[31mred\x1b[0m\r\n\nx{}\nno end", "é".repeat(MAX_LINE_BYTES));
        assert_eq!(
            split([log.as_bytes()]),
            ["red", "", &format!("x{}…", "é".repeat(MAX_LINE_BYTES / 2 - 1)), "no end"]
        );
    }

    #[tokio::test]
    async fn an_endless_tail_is_cut_off_and_says_so() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let config = kube::Config::new(format!("http://{}", server.local_addr().unwrap()).parse().unwrap());
        let (sender, request_head) = channel();
        std::thread::spawn(move || {
            let mut connection = server.accept().unwrap().0;
            let head = BufReader::new(&connection).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            sender.send(head.collect::<String>()).unwrap();
            connection.write_all(b"HTTP/1.1 200 OK\r\n\r\nfirst\n").unwrap();
            while connection.write_all(&[b'x'; 1 << 16]).is_ok() {}
        });
        let [namespace, pod, container] = ["a"; 3].map(str::to_owned);
        let secrets = Default::default();
        let request = LogRequest { namespace, pod, secrets, container, previous: false, follow: false, tail: Some(20) };
        let transport = Transport::new(Credentials::new(config), String::new(), None);
        let (sender, events) = channel();
        read(&transport, &request, |event| sender.send(event).unwrap()).await;
        let lines =
            events.try_iter().flat_map(|event| if let LogEvent::Lines(lines) = event { lines } else { Vec::new() });
        let cut = format!("{}…", "x".repeat(MAX_LINE_BYTES));
        assert_eq!(lines.collect::<Vec<_>>(), ["first", &cut, "[the log goes on, but only 4 MiB are read]"]);
        assert!(request_head.recv().unwrap().contains("tailLines=20&limitBytes=4194304"));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn the_chunks_do_not_matter(log in prop::collection::vec(prop_oneof![any::<u8>(), Just(b'\n')], 0..200), size in 1..20usize) {
            prop_assert_eq!(split(log.chunks(size)), split([&log[..]]));
        }
    }
}
