//! Makes the README's picture of the live view, from one frame of a real deploy.

use std::fs::{self, File};
use std::io::Read;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};
use serde_json::{Value, json};
use testkit::{Delay, Stage, exit_code_annotation};

use super::demo::{build_program, start_cluster};
use crate::programs::{root, run};

const PICTURE: &str = "docs/live-view.svg";
const COMMAND: &str = "apply --release shop -f shop.yaml --rollback-on-failure";
const SERVICES: [&str; 8] = ["cart", "catalog", "checkout", "email", "front", "orders", "payment", "search"];
/// The frame that is taken is the first one that has all of these.
const WANTED: [&str; 3] = ["crashes with exit code", "✓ deployment.apps/search", "1 of 3 new pods ready"];
/// Each frame ends by erasing the rest of the screen.
const END_OF_FRAME: &str = "\x1b[J";

pub fn take() -> Result<()> {
    let program = build_program()?;
    let cluster = start_cluster()?;
    let folder = tempfile::tempdir()?;
    let deploy = |is_update: bool| -> Result<Command> {
        let objects = SERVICES.iter().flat_map(|name| objects_of(name, is_update));
        fs::write(
            folder.path().join("shop.yaml"),
            String::from_iter(objects.map(|object| format!("---\n{object}\n"))),
        )?;
        let mut command = Command::new(&program);
        command.env_clear().env("KUBECONFIG", cluster.kubeconfig()).env("TERM", "xterm");
        command.current_dir(&folder).args(COMMAND.split(' '));
        Ok(command)
    };
    run(deploy(false)?.arg("--quiet"))?;
    let frame = wanted_frame(deploy(true)?)?;
    let svg = anstyle_svg::Term::new().render_svg(&format!("$ kubesettle {COMMAND}\n{frame}"));
    fs::write(root().join(PICTURE), svg)?;
    println!("Wrote {PICTURE}.");
    Ok(())
}

/// In the update, `search` rolls out at once, `front` takes its time, `payment` crashes, and the rest are unchanged.
fn objects_of(name: &str, is_update: bool) -> [Value; 2] {
    let script = match name {
        "search" if is_update => vec![Stage::Start.release()],
        "front" if is_update => vec![Stage::Start.takes(Delay::For(std::time::Duration::from_secs(4)))],
        "payment" if is_update => vec![Stage::Run.release(), exit_code_annotation(1)],
        _ => Vec::new(),
    };
    let labels = json!({"app": name});
    let container = json!({"name": name, "image": name, "readinessProbe": {"tcpSocket": {"port": 80}}});
    let metadata = json!({"labels": labels, "annotations": Value::from_iter(script)});
    let template = json!({"metadata": metadata, "spec": {"containers": [container]}});
    let replicas = if name == "front" { 3 } else { 2 };
    let deployment = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
    let service = json!({"selector": labels, "ports": [{"port": 80}]});
    [("apps/v1", "Deployment", deployment), ("v1", "Service", service)].map(
        |(version, kind, spec)| json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}),
    )
}

/// Runs the command on a pseudo-terminal, until it has drawn the wanted frame.
fn wanted_frame(mut command: Command) -> Result<String> {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
    grantpt(&screen)?;
    unlockpt(&screen)?;
    tcsetwinsize(&screen, Winsize { ws_row: 24, ws_col: 104, ws_xpixel: 0, ws_ypixel: 0 })?;
    let terminal = File::options().write(true).open(ptsname(&screen, [])?.to_str()?)?;
    let mut child = command.stdout(Stdio::null()).stderr(terminal).spawn()?;
    // The screen is at its end only once no one else has the terminal open.
    drop(command);

    let mut screen = File::from(screen);
    let mut printed = Vec::new();
    let mut chunk = [0; 4096];
    loop {
        let count = screen.read(&mut chunk).context("the deploy has ended without the wanted frame")?;
        ensure!(count > 0, "the deploy has ended without the wanted frame");
        printed.extend(&chunk[..count]);
        let text = String::from_utf8_lossy(&printed);
        let Some((whole_frames, _)) = text.rsplit_once(END_OF_FRAME) else { continue };
        let frame = whole_frames.rsplit(END_OF_FRAME).next().unwrap_or_default();
        let plain = anstream::adapter::strip_str(frame).to_string();
        if WANTED.iter().all(|wanted| plain.contains(wanted)) {
            child.kill()?;
            child.wait()?;
            // The first line has only the movements of the cursor.
            return Ok(frame.lines().skip(1).collect::<Vec<_>>().join("\n"));
        }
    }
}
