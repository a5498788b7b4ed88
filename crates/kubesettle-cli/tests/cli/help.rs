//! The help, completions and man pages. The snapshots in `api/` are what a release has promised.

use std::process::{Command, Stdio};

use crate::support::{Invocation, project};

fn stdout_of(program: &str, words: &[&str]) -> String {
    Invocation::start(Command::new(program).env_clear().stdin(Stdio::null()).args(words)).exits(0).stdout
}

fn kubesettle(words: &[&str]) -> String {
    stdout_of(env!("CARGO_BIN_EXE_kubesettle"), words)
}

/// The words of this command and of each below it, with its help.
fn helps(command: &[&str]) -> Vec<(String, String)> {
    let help = kubesettle(&[command, &["--help"]].concat());
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let below = names.filter(|name| !["", "help"].contains(name)).flat_map(|name| helps(&[command, &[name]].concat()));
    [([&["kubesettle"], command].concat().join(" "), help.clone())].into_iter().chain(below).collect()
}

#[test]
fn every_help_has_examples_and_is_that_of_its_snapshot() {
    let helps = helps(&[]);
    let folder = project::path("api/help");
    for (command, help) in &helps {
        let examples = help.split_once("\nExamples:\n").map_or("", |(_, examples)| examples);
        assert!(examples.contains(command), "{command} has no example");
        insta::with_settings!({snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(command.replace(' ', "-"), help);
        });
    }
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), helps.len(), "a command has gone");
}

#[test]
fn the_plugin_goes_by_its_own_name() {
    let help = stdout_of(env!("CARGO_BIN_EXE_kubectl-settle"), &["apply", "--help"]);
    assert!(help.contains("Usage: kubectl settle apply"), "{help}");
}

#[test]
fn a_copy_of_the_program_is_a_whole_plugin_and_the_launcher_alone_says_what_it_lacks() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let plugin = folder.path().join("kubectl-settle");
    std::fs::hard_link(env!("CARGO_BIN_EXE_kubesettle"), &plugin).unwrap();
    assert!(stdout_of(plugin.to_str().unwrap(), &["apply", "--help"]).contains("Usage: kubectl settle apply"));

    std::fs::remove_file(&plugin).unwrap();
    std::fs::hard_link(env!("CARGO_BIN_EXE_kubectl-settle"), &plugin).unwrap();
    Invocation::start(Command::new(plugin).arg("--help")).exits(2).error_has("keep the two in one folder");
}

#[test]
fn bash_completes_commands_and_flags() {
    let script = r#"eval "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _kubesettle kubesettle "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo "${COMPREPLY[*]}""#;
    let completion = kubesettle(&["completion", "bash"]);
    let complete = |words: &[&str]| stdout_of("/bin/bash", &[&["-c", script, "", &completion], words].concat());
    assert_eq!(complete(&["kubesettle", "po"]), "port-forward\n");
    assert_eq!(complete(&["kubesettle", "roll"]), "rollback rollout\n");
    assert_eq!(complete(&["kubesettle", "wait", "--comm"]), "--commit\n");
    assert_eq!(complete(&["kubesettle", "apply", "--take"]), "--take-over --take-ownership\n");
}

#[test]
fn every_command_has_a_man_page_with_all_of_its_help() {
    let folder = tempfile::tempdir().unwrap();
    kubesettle(&["man-pages", folder.path().to_str().unwrap()]);
    let helps = helps(&[]);
    for (command, help) in &helps {
        let page = std::fs::read_to_string(folder.path().join(format!("{}.1", command.replace(' ', "-")))).unwrap();
        assert!(page.contains("Examples:"), "{page}");
        let is_plain = |line: &&str| line.chars().all(|character| character.is_ascii_alphabetic() || character == ' ');
        let descriptions: Vec<_> =
            help.lines().filter_map(|line| line.strip_prefix("          ")).filter(is_plain).collect();
        assert!(!descriptions.is_empty(), "{help}");
        descriptions.iter().for_each(|line| assert!(page.contains(line.trim()), "{command} lacks {line:?}"));
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), helps.len());
}
