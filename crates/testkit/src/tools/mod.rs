//! Finds or fetches the control plane's programs, at pinned versions.

mod releases;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use anyhow::{Context, Result, bail, ensure};

const DEFAULT_KUBERNETES: &str = "1.34.3";
/// The tests compare kubesettle with this kubectl, whatever the version of the servers.
const KUBECTL: &str = "1.34.3";
const ETCD: &str = "3.4.16";
const HELM: &str = "4.2.0";
const ARGO_CD: &str = "3.4.3";
const SERVERS: [&str; 3] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];
const FOLDER_VARIABLE: &str = "KUBESETTLE_TEST_BIN_DIR";

/// A folder with etcd, the Kubernetes servers, kubectl and Helm.
pub struct Tools {
    folder: PathBuf,
}

impl Tools {
    /// The environment variable that names another version of the Kubernetes servers, such as `1.29.4`.
    pub const VERSION_VARIABLE: &str = "KUBESETTLE_TEST_KUBERNETES";

    /// Uses the folder in `$KUBESETTLE_TEST_BIN_DIR`, or else a cache, which it fills the first time.
    pub fn find() -> Result<Self> {
        Self::find_version(env::var(Self::VERSION_VARIABLE).ok().as_deref())
    }

    /// Like [`Self::find`], for this version of the Kubernetes servers or else the default one.
    pub fn find_version(kubernetes: Option<&str>) -> Result<Self> {
        let folder = match env::var_os(FOLDER_VARIABLE) {
            Some(_) if kubernetes.is_some() => {
                bail!("{FOLDER_VARIABLE} names the servers, so no version can be chosen")
            }
            Some(named) => std::path::absolute(named)?,
            None => control_plane(kubernetes.unwrap_or(DEFAULT_KUBERNETES))
                .with_context(|| format!("cannot install the test cluster; {FOLDER_VARIABLE} can name one"))?,
        };
        for program in SERVERS.into_iter().chain(["kubectl", "etcd", "helm"]) {
            ensure!(folder.join(program).is_file(), "there is no {program} in {}", folder.display());
        }
        Ok(Self { folder })
    }

    /// Such as 34, if the servers are those of Kubernetes 1.34.
    pub fn minor_version(&self) -> Result<u32> {
        let output = Command::new(self.path("kube-apiserver")).arg("--version").output()?;
        let version = String::from_utf8(output.stdout)?;
        let minor = version.split('.').nth(1).and_then(|minor| minor.parse().ok());
        minor.with_context(|| format!("cannot read the API server's version from {version:?}"))
    }

    /// The path of one program.
    pub fn path(&self, program: &str) -> PathBuf {
        self.folder.join(program)
    }

    /// The folder that has all the programs.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

fn control_plane(kubernetes: &str) -> Result<PathBuf> {
    let numbers: Result<Vec<u32>, _> = kubernetes.split('.').map(str::parse).collect();
    ensure!(numbers.is_ok_and(|numbers| numbers.len() == 3), "{kubernetes:?} is not a version such as 1.29.4");
    cached(&format!("kubernetes-{kubernetes}-helm-{HELM}"), |prefix| {
        let packages = [
            format!("kubernetes-server={kubernetes}"),
            format!("kubernetes-client={KUBECTL}"),
            format!("etcd={ETCD}"),
            format!("kubernetes-helm={HELM}"),
        ];
        if !install_with_conda(prefix, &packages)? {
            releases::install(&releases::Sources::official(kubernetes)?, &prefix.join("bin"))?;
        }
        Ok(())
    })
}

/// The folder with `argocd` and `redis-server`.
pub fn argo_cd() -> Result<PathBuf> {
    cached(&format!("argo-cd-{ARGO_CD}"), |prefix| {
        let packages = [format!("argocd-cli={ARGO_CD}"), "redis-server".to_owned()];
        ensure!(install_with_conda(prefix, &packages)?, "Argo CD needs micromamba, mamba or conda to be installed");
        Ok(())
    })
}

/// The programs in the cache folder of this name, which `install` fills the first time.
fn cached(name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let home = || Some(env::home_dir()?.join(".cache"));
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home).context("there is no home folder")?;
    let root = cache.join("kubesettle").join(name);
    fs::create_dir_all(&root)?;
    let lock = File::create(root.join("lock"))?;
    lock.lock()?;
    let prefix = root.join("tools");
    let marker = root.join("complete");
    if !marker.exists() {
        if prefix.exists() {
            fs::remove_dir_all(&prefix)?;
        }
        install(&prefix)?;
        File::create(marker)?;
    }
    Ok(prefix.join("bin"))
}

/// Returns false if no conda of any kind is installed.
fn install_with_conda(prefix: &Path, packages: &[String]) -> Result<bool> {
    for conda in ["micromamba", "mamba", "conda"] {
        let status = Command::new(conda)
            .args(["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(prefix)
            .args(packages)
            .stdin(Stdio::null())
            .stdout(io::stderr())
            .status();
        match status {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            status => {
                ensure!(status?.success(), "{conda} failed");
                return Ok(true);
            }
        }
    }
    Ok(false)
}
