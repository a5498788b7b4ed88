//! Installs a fresh clone as a user would, and deploys with the result from outside the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::json;
use tempfile::TempDir;
use testkit::LocalCluster;

use super::install_tools;
use crate::programs::{command, root, run, stdout_of};
use crate::release::{PROGRAMS, VERSION};

const CRATES: [&str; 3] = ["kubesettle-core", "kubesettle", "kubesettle-cli"];
const REPOSITORY_IN_THE_MANUAL: &str = "https://github.com/OWNER/kubesettle";

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Method {
    /// `cargo install --git`
    Git,
    /// `cargo install` from what `cargo package` builds
    Package,
    /// `cargo install --path`
    Path,
    /// `pip install`, of a wheel that maturin builds
    Wheel,
    /// `cargo xtask dist`, and the step of the GitHub Action
    Archive,
}

pub fn try_each(methods: &[Method], quick: bool) -> Result<()> {
    install_tools()?;
    let user = User::with_a_clone(quick)?;
    user.remove_earlier_builds()?;
    let methods = if methods.is_empty() { Method::value_variants() } else { methods };
    // All are built first, so that the cluster has the processor to itself.
    let installed = methods.iter().map(|method| user.install(*method)).collect::<Result<Vec<_>>>()?;
    let cluster = LocalCluster::start()?;
    for (method, folder) in methods.iter().zip(installed) {
        deploy_with(&folder, &cluster).with_context(|| format!("what {method:?} has installed does not work"))?;
        println!("{method:?}: both commands have deployed.");
    }
    Ok(())
}

struct User {
    home: TempDir,
    quick: bool,
    /// The target folder is shared, so that the dependencies are built once.
    target: PathBuf,
}

impl User {
    /// The clone also has what is not committed yet.
    fn with_a_clone(quick: bool) -> Result<Self> {
        let user = Self { home: tempfile::tempdir()?, quick, target: root().join("target/installs") };
        let script = r#"
            git init --quiet --bare origin
            git --git-dir origin --work-tree "$CHECKOUT" add --all
            git --git-dir origin --work-tree "$CHECKOUT" -c user.name=xtask -c user.email= commit --quiet --message copy
            git clone --quiet origin clone"#;
        let mut git = user.shell("", script);
        run(git.env("CHECKOUT", root()).env("GIT_CONFIG_GLOBAL", "/dev/null"))?;
        Ok(user)
    }

    /// For a git source, cargo can reuse an earlier run's build of our crates although their code has changed.
    fn remove_earlier_builds(&self) -> Result<()> {
        let packages = CRATES.map(|name| format!("--package {name}")).join(" ");
        run(&mut self.shell("clone", &format!("cargo clean --locked --release {packages}")))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn shell(&self, folder: &str, script: &str) -> Command {
        let mut shell = command("bash");
        shell.args(["-e", "-c", script]).current_dir(self.path(folder)).env("CARGO_TARGET_DIR", &self.target);
        // The checkout sets this, and a user would not have it.
        shell.env_remove("K8S_OPENAPI_ENABLED_VERSION");
        if self.quick {
            let settings = [("OPT_LEVEL", "0"), ("LTO", "off"), ("CODEGEN_UNITS", "256")];
            shell.envs(settings.map(|(name, value)| (format!("CARGO_PROFILE_RELEASE_{name}"), value)));
        }
        shell
    }

    /// Gives the folder that the commands are then in.
    fn install(&self, method: Method) -> Result<PathBuf> {
        println!("\n# {method:?}");
        let prefix = self.path(&format!("{method:?}"));
        let mut installer = match method {
            Method::Path => self.shell("clone", &line_of("README.md", "cargo install")?),
            Method::Git => {
                let line = line_of("docs/installing.md", "cargo install --locked --git")?;
                self.shell("", &line.replace(REPOSITORY_IN_THE_MANUAL, "\"file://$PWD/origin\""))
            }
            Method::Package => self.unpack_crates()?,
            Method::Wheel => {
                let line = line_of("README.md", "pip install")?;
                self.shell("clone", &format!("python3 -m venv ../Wheel; . ../Wheel/bin/activate; {line}"))
            }
            Method::Archive => return self.set_up_as_the_action_does(),
        };
        run(installer.env("CARGO_INSTALL_ROOT", &prefix))?;
        Ok(prefix.join("bin"))
    }

    /// The libraries' packages stand in for a registry. Gives the command that installs the last one.
    fn unpack_crates(&self) -> Result<Command> {
        let packages = CRATES.map(|name| format!("--package {name}")).join(" ");
        run(&mut self.shell("clone", &format!("cargo package --locked --no-verify {packages}")))?;
        fs::create_dir_all(self.path("crates/.cargo"))?;
        for name in CRATES {
            run(&mut self.shell("crates", &format!("tar -xzmf \"$CARGO_TARGET_DIR/package/{name}-{VERSION}.crate\"")))?;
            ensure!(self.path(&format!("crates/{name}-{VERSION}/LICENSE")).is_file(), "{name} has no licence");
        }
        let patch = |name| format!("patch.crates-io.{name}.path = '{name}-{VERSION}'\n");
        fs::write(self.path("crates/.cargo/config.toml"), patch(CRATES[0]) + &patch(CRATES[1]))?;
        let folder = format!("crates/{}-{VERSION}", CRATES[2]);
        Ok(self.shell(&folder, "cargo update --workspace; cargo install --locked --path ."))
    }

    fn set_up_as_the_action_does(&self) -> Result<PathBuf> {
        let script = format!(
            r#"rm -rf "$CARGO_TARGET_DIR/dist"; "$0" dist; mkdir releases; cp -R "$CARGO_TARGET_DIR/dist" releases/v{VERSION}
            tar -tzf releases/*/*.tar.gz >listing"#
        );
        run(self.shell("", &script).arg(std::env::current_exe()?))?;
        let listing = fs::read_to_string(self.path("listing"))?;
        for file in ["completions/_kubesettle", "man/man1/kubesettle-rollback.1", "LICENSES-OF-DEPENDENCIES"] {
            ensure!(listing.lines().any(|path| path.ends_with(file)), "the archive has no {file}");
        }

        let action = fs::read_to_string(root().join("action.yml"))?;
        let (_, step) = action.split_once("run: |\n").context("the action has no step")?;
        let mut step = self.shell("", step);
        step.env("RELEASES", format!("file://{}", self.path("releases").display())).env("VERSION", "");
        step.env("GITHUB_ACTION_PATH", self.path("clone")).env("GITHUB_PATH", self.path("path"));
        run(step.env("RUNNER_TEMP", self.path("runner")))?;
        let folder = fs::read_to_string(self.path("path"))?.trim().into();

        run(&mut self.shell("", "printf x >>releases/*/*.tar.gz"))?;
        let refusal = step.stderr(std::process::Stdio::piped()).output()?;
        let is_refused = String::from_utf8_lossy(&refusal.stderr).contains("does not match its checksum");
        ensure!(is_refused && !refusal.status.success(), "the action has installed an archive that was changed");
        Ok(folder)
    }
}

fn line_of(page: &str, start: &str) -> Result<String> {
    let text = fs::read_to_string(root().join(page))?;
    text.lines()
        .find(|line| line.starts_with(start))
        .map(str::to_owned)
        .with_context(|| format!("{page} lacks `{start}`"))
}

fn deploy_with(installed: &Path, cluster: &LocalCluster) -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::copy(root().join("examples/shop-v1.yaml"), folder.path().join("shop.yaml"))?;
    let mut plugin = cluster.kubectl();
    plugin.arg("settle");
    for mut program in [Command::new(installed.join(PROGRAMS[0])), plugin] {
        let namespace = cluster.api().create("/api/v1/namespaces", &json!({"metadata": {"generateName": "shop-"}}))?;
        program.env_clear().env("PATH", installed).env("KUBECONFIG", cluster.kubeconfig()).current_dir(&folder);
        program.args(["apply", "--quiet", "-f", "shop.yaml", "-n"]).args(namespace["metadata"]["name"].as_str());
        let results = stdout_of(&mut program)?;
        ensure!(results == "service/shop created, ready\ndeployment.apps/shop created, ready\n", "it said {results:?}");
    }
    Ok(())
}
