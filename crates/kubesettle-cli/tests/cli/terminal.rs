//! The live view, on a pseudo-terminal.

use std::fs::File;
use std::io::Read;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use testkit::Stage::Start;

use crate::support::Bench;
use crate::support::manifests::{Edit, deployment, service, template};

struct OnTerminal {
    child: Child,
    screen: File,
    printed: Vec<u8>,
}

impl OnTerminal {
    fn start(bench: &Bench<'_>, variables: &[(&str, &str)]) -> Self {
        let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
        let device = File::options().write(true).open(ptsname(&screen, []).unwrap().to_str().unwrap()).unwrap();
        bench.manifest(&[&deployment(template("v1").held_at(Start)), &service("web")]);
        let mut command = bench.kubesettle(&format!("apply -f app.yaml --timeout 2m -n {}", bench.namespace));
        command.env("TERM", "xterm").envs(variables.iter().copied()).stdout(device.try_clone().unwrap()).stderr(device);
        Self { child: command.spawn().unwrap(), screen: screen.into(), printed: Vec::new() }
    }

    /// Returns whether the text came before the end.
    fn read_until(&mut self, text: &str) -> bool {
        let mut chunk = [0; 4096];
        while !String::from_utf8_lossy(&self.printed).contains(text) {
            let Ok(count @ 1..) = self.screen.read(&mut chunk) else { return false };
            self.printed.extend(&chunk[..count]);
        }
        true
    }

    /// All that was printed, and the part of it that came after the tree was last erased.
    fn exits(mut self, code: i32) -> (String, String) {
        self.read_until("\0");
        let printed = String::from_utf8(self.printed).unwrap();
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{printed}");
        let left = printed.rsplit("\x1b[J").next().unwrap().to_owned();
        (printed, left)
    }
}

fn has_colour(text: &str) -> bool {
    text.contains("\x1b[0m")
}

#[test]
fn the_tree_gives_way_to_a_summary_with_times() {
    let bench = Bench::new();
    let mut run = OnTerminal::start(&bench, &[("NO_COLOR", "1")]);
    assert!(run.read_until("└ web-") && run.read_until("is not ready"));
    bench.release(Start);
    let (all, left) = run.exits(0);
    assert!(!has_colour(&all), "{all:?}");
    let shape =
        left.replace(|character: char| character.is_ascii_digit(), "").split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        shape,
        "✓ deployment.apps/web .s created; of pod ready ✓ service/web .s created; it routes to pod settled in .s"
    );
}

#[test]
fn an_interrupt_erases_the_tree_and_leaves_no_mode_set() {
    let bench = Bench::new();
    let mut run = OnTerminal::start(&bench, &[]);
    assert!(run.read_until("is not ready"));
    kill_process(Pid::from_child(&run.child), Signal::INT).unwrap();
    let (all, left) = run.exits(130);
    assert!(has_colour(&all) && !all.contains("\x1b[?"), "{all:?}");
    assert!(left.contains("interrupted after") && !left.contains("└"), "{left:?}");
}

#[test]
fn a_terminal_in_ci_gets_plain_lines() {
    let bench = Bench::new();
    let mut run = OnTerminal::start(&bench, &[("CI", "true")]);
    assert!(run.read_until("is not ready"));
    bench.release(Start);
    assert!(!run.exits(0).0.contains('\x1b'));
}

#[test]
fn the_debug_log_turns_the_tree_off() {
    let bench = Bench::new();
    let mut run = OnTerminal::start(&bench, &[("KUBESETTLE_LOG", "debug")]);
    assert!(run.read_until("DEBUG request") && run.read_until("is not ready"));
    bench.release(Start);
    assert!(!run.exits(0).0.contains('\x1b'));
}
