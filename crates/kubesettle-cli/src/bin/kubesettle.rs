//! The `kubesettle` command.

fn main() -> std::process::ExitCode {
    kubesettle_cli::main()
}
