//! The `kubectl settle` command.

fn main() -> std::process::ExitCode {
    kubesettle_cli::main("kubectl settle")
}
