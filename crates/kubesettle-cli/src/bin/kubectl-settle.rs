//! The `kubectl settle` command.
//!
//! It runs the `kubesettle` that is installed beside it, under this name. As a second copy of the program, it would
//! double the time of the link-time optimisation.

use std::process::ExitCode;

#[cfg(unix)]
fn main() -> ExitCode {
    use std::io::Write;

    let Err(error) = run_kubesettle();
    let advice = "keep the two in one folder, or copy kubesettle to the name kubectl-settle";
    let _ = writeln!(std::io::stderr(), "error: cannot run the kubesettle beside kubectl-settle: {error}; {advice}");
    ExitCode::from(2)
}

#[cfg(unix)]
fn run_kubesettle() -> std::io::Result<std::convert::Infallible> {
    use std::os::unix::process::CommandExt;

    let program = std::env::current_exe()?.canonicalize()?.with_file_name("kubesettle");
    Err(std::process::Command::new(program).arg0("kubectl-settle").args(std::env::args_os().skip(1)).exec())
}

/// Windows cannot replace a process, and a parent would have to pass on Ctrl-C, so there this is the whole program.
#[cfg(not(unix))]
fn main() -> ExitCode {
    kubesettle_cli::main()
}
