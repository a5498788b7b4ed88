//! The commands that the manual shows are run as they stand, and its links are followed.

use std::path::Path;

use serde_json::{Value, json};
use testkit::Tools;

use crate::gitops;
use crate::support::manifests::Edit;
use crate::support::{Bench, CLUSTER, Invocation, project};

/// A shell in a folder with the examples. It has kubesettle, kubectl and Helm, and a namespace of its own.
struct Reader(Bench<'static>);

impl Reader {
    fn new() -> Self {
        let mut bench = Bench::new();
        let kubeconfig = serde_saphyr::from_str::<Value>(&std::fs::read_to_string(CLUSTER.kubeconfig()).unwrap());
        bench.kubeconfig =
            bench.file("config", kubeconfig.unwrap().with("contexts/0/context/namespace", &*bench.namespace));
        std::os::unix::fs::symlink(project::path("examples"), bench.kubeconfig.with_file_name("examples")).unwrap();
        Self(bench)
    }

    /// It must succeed, unless it ends with a comment such as `# exits 1`. Returns all that it has printed.
    #[track_caller]
    fn runs(&self, line: &str) -> String {
        let ours = Path::new(env!("CARGO_BIN_EXE_kubesettle")).with_file_name("");
        let path = std::env::join_paths([ours, Tools::find().unwrap().path(""), "/bin".into()]).unwrap();
        // GitHub's command would need its server, so it only checks that it is given a comment.
        let line = &format!("gh() {{ grep '^### kubesettle' \"$5\"; }}; {line}");
        let code = line.split_once("# exits ").map_or(0, |(_, rest)| rest[..1].parse().unwrap());
        // A failure then shows which line it was.
        let mut bash = self.0.command("/bin/bash", "--norc -x -o pipefail -c");
        let printed = Invocation::start(bash.arg(line).env("PATH", path).env("GITHUB_SHA", gitops::NEW)).exits(code);
        printed.stdout + &printed.stderr
    }
}

/// The lines of its shell blocks, and the commands in its workflows and playbooks.
fn commands(markdown: &str) -> Vec<String> {
    let of_block = |(language, text): (&str, &str)| match language {
        "sh" => text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect(),
        "yaml" => commands_in(&serde_saphyr::from_str(text).unwrap(), false),
        _ => Vec::new(),
    };
    project::blocks(markdown).flat_map(of_block).collect()
}

fn commands_in(value: &Value, is_command: bool) -> Vec<String> {
    match value {
        Value::String(command) if is_command => vec![command.clone()],
        Value::Array(items) => items.iter().flat_map(|item| commands_in(item, is_command)).collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, value)| commands_in(value, ["run", "script", "cmd"].contains(&&**key)))
            .collect(),
        _ => Vec::new(),
    }
}

/// Each section stands alone, but for the page's opening, which comes before it.
fn follow_each_section(page: &str) {
    let page = project::read(page);
    let mut sections = page.split("\n## ");
    let opening = commands(sections.next().unwrap());
    for section in sections {
        let reader = Reader::new();
        let lines = commands(section);
        assert!(!lines.is_empty(), "there is nothing to run in {section}");
        for line in opening.iter().chain(&lines) {
            reader.runs(line);
        }
    }
}

#[test]
fn the_readme_works() {
    let reader = Reader::new();
    let ci = project::read(".ci/run");
    for line in commands(&project::read("README.md")) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["cargo" | "pip", "install", ..] => assert!(ci.contains("cargo xtask installs")),
            ["cargo", "xtask", task, ..] => assert!(ci.contains(&format!("cargo xtask {task}")), "{line}"),
            _ => drop(reader.runs(&line)),
        }
    }
    assert_eq!(json!(reader.0.list("v1", "Service")), json!([]), "it ends by cleaning up");
}

/// Each `text` block is what the command before it prints. Numbers, digests and the names of pods can differ.
#[test]
fn the_first_steps_work_and_print_what_the_page_shows() {
    let reader = Reader::new();
    let page = project::read("docs/getting-started.md");
    let (set_up, steps) = page.split_once("\n## Deploy a release").unwrap();
    assert_eq!(commands(set_up), ["cargo install --locked --path crates/kubesettle-cli", "cargo xtask cluster"]);
    let mut printed = String::new();
    for (language, block) in project::blocks(steps) {
        match language {
            "yaml" => drop(reader.0.file("hello.yaml", block)),
            "sh" => block.lines().for_each(|line| printed = reader.runs(line)),
            _ => {
                let words = |line: &str| -> Vec<String> {
                    let words = line.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
                    words.map(str::to_owned).collect()
                };
                for shown in block.lines().filter(|line| line.trim() != "…") {
                    assert!(printed.lines().any(|line| words(line) == words(shown)), "no {shown:?} in:\n{printed}");
                }
            }
        }
    }
    assert_eq!(json!(reader.0.list("apps/v1", "Deployment")), json!([]), "it ends by cleaning up");
}

#[test]
fn the_recipes_work() {
    gitops::while_the_shop_is_deployed(|| follow_each_section("docs/ci.md"));
}

#[test]
fn the_ways_of_moving_from_other_tools_work() {
    follow_each_section("docs/migrating.md");
}

#[test]
fn each_example_of_a_release_works_on_its_own() {
    follow_each_example("docs/releases.md");
}

#[test]
fn each_example_of_a_diff_works_on_its_own() {
    follow_each_example("docs/diff.md");
}

#[test]
fn each_example_for_helm_works_on_its_own() {
    follow_each_example("docs/helm.md");
}

fn follow_each_example(page: &str) {
    let page = project::read(page);
    let examples: Vec<_> = page.split("\n## ").map(commands).filter(|lines| !lines.is_empty()).collect();
    assert!(!examples.is_empty());
    for lines in examples {
        let reader = Reader::new();
        for line in &lines {
            reader.runs(line);
        }
    }
}

#[test]
fn a_generated_password_outlives_the_way_out_of_helm_and_back() {
    let reader = Reader::new();
    let page = project::read("docs/helm.md");
    let section = page.split("\n## ").find(|section| section.starts_with("Taking over")).unwrap();
    let mut passwords = Vec::new();
    for line in commands(section) {
        reader.runs(&line);
        let secret = reader.0.live(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "web"}}));
        passwords.push(secret["data"]["password"].as_str().unwrap().to_owned());
    }
    passwords.dedup();
    assert_eq!(passwords.len(), 1);
}

#[test]
fn every_recipe_renders_a_chart_against_the_cluster() {
    let help = "api/help/kubesettle-apply.snap".to_owned();
    for page in pages().into_iter().chain(["README.md".to_owned(), help]) {
        for line in project::read(&page).lines().filter(|line| line.trim_start().starts_with("helm template")) {
            assert!(line.contains("--dry-run=server --take-ownership"), "{page}: {line}");
        }
    }
}

fn pages() -> Vec<String> {
    let docs = std::fs::read_dir(project::path("docs")).unwrap();
    let files = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    files.filter(|file| file.ends_with(".md")).collect()
}

#[test]
fn the_readme_lists_every_page() {
    let readme = project::read("README.md");
    let missing: Vec<_> = pages().into_iter().filter(|page| !readme.contains(&format!("]({page})"))).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn every_link_leads_somewhere() {
    let anchor_of = |heading: &str| {
        let kept = heading
            .trim_start_matches(['#', ' '])
            .chars()
            .filter(|character| character.is_alphanumeric() || " -_".contains(*character));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for page in pages().into_iter().chain(["README.md", "CHANGELOG.md"].map(str::to_owned)) {
        let text = project::read(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { project::path(&page) } else { project::path(&page).with_file_name(file) };
            let target = std::fs::read_to_string(&path).unwrap_or_default();
            let mut headings = target.lines().filter(|line| line.starts_with('#'));
            if !path.exists() || !anchor.is_empty() && !headings.any(|heading| anchor_of(heading) == anchor) {
                broken.push(format!("{page}: {link}"));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
