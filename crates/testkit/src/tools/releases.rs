//! Downloads the programs from their projects' release pages, and checks them against the published checksums.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::{ETCD, HELM, KUBECTL, SERVERS};

pub struct Sources {
    /// The address of each program that comes unpacked. Its checksum is beside it, with `.sha256` added.
    programs: Vec<String>,
    archives: Vec<Archive>,
}

/// A program that comes packed.
struct Archive {
    url: String,
    /// The address of a file as `sha256sum` prints it.
    checksums: String,
    /// The program's path in the archive.
    member: String,
}

impl Sources {
    pub fn official(kubernetes: &str) -> Result<Self> {
        let architecture = match (std::env::consts::OS, std::env::consts::ARCH) {
            ("linux", "x86_64") => "amd64",
            ("linux", "aarch64") => "arm64",
            _ => bail!("Kubernetes publishes no servers for this platform; install micromamba"),
        };
        let etcd_page = format!("https://github.com/etcd-io/etcd/releases/download/v{ETCD}");
        let etcd = format!("etcd-v{ETCD}-linux-{architecture}");
        let helm = format!("https://get.helm.sh/helm-v{HELM}-linux-{architecture}.tar.gz");
        let archives = vec![
            Archive {
                url: format!("{etcd_page}/{etcd}.tar.gz"),
                checksums: format!("{etcd_page}/SHA256SUMS"),
                member: format!("{etcd}/etcd"),
            },
            Archive { checksums: format!("{helm}.sha256sum"), url: helm, member: format!("linux-{architecture}/helm") },
        ];
        let url = |version, program| format!("https://dl.k8s.io/release/v{version}/bin/linux/{architecture}/{program}");
        let servers = SERVERS.into_iter().map(|server| url(kubernetes, server));
        Ok(Self { programs: servers.chain([url(KUBECTL, "kubectl")]).collect(), archives })
    }
}

pub fn install(sources: &Sources, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for url in &sources.programs {
        let program = url.rsplit('/').next().unwrap_or_default();
        let checksum = String::from_utf8(download(&format!("{url}.sha256"))?)?;
        fs::write(folder.join(program), download_checked(url, &checksum)?)?;
        fs::set_permissions(folder.join(program), Permissions::from_mode(0o755))?;
    }
    sources.archives.iter().try_for_each(|archive| archive.install(folder))
}

impl Archive {
    fn install(&self, folder: &Path) -> Result<()> {
        let name = self.url.rsplit('/').next().unwrap_or_default();
        let checksums = String::from_utf8(download(&self.checksums)?)?;
        let checksum = checksums.lines().find(|line| line.ends_with(name));
        let content = download_checked(&self.url, checksum.with_context(|| format!("{name} has no checksum"))?)?;
        fs::write(folder.join(name), content)?;
        output(Command::new("tar").current_dir(folder).args(["-xzf", name, "--strip-components=1", &self.member]))?;
        Ok(fs::remove_file(folder.join(name))?)
    }
}

fn download(url: &str) -> Result<Vec<u8>> {
    output(Command::new("curl").args(["--fail", "--silent", "--show-error", "--location", "--retry", "3", url]))
}

/// `checksum` is a line as `sha256sum` prints it, with or without the name.
fn download_checked(url: &str, checksum: &str) -> Result<Vec<u8>> {
    let content = download(url)?;
    ensure!(checksum.split_whitespace().next() == Some(&sha256(&content)), "{url} does not match its checksum");
    Ok(content)
}

fn sha256(content: &[u8]) -> String {
    ring::digest::digest(&ring::digest::SHA256, content).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_matches_its_checksum_is_installed() -> Result<()> {
        let site = tempfile::tempdir()?;
        let page = |name: &str| site.path().join(name);
        fs::write(page("kubectl"), "kubectl")?;
        fs::write(page("kubectl.sha256"), sha256(b"kubectl"))?;
        fs::create_dir(page("release"))?;
        fs::write(page("release/etcd"), "etcd")?;
        output(Command::new("tar").current_dir(&site).args(["-czf", "release.tar.gz", "release"]))?;
        let checksum = sha256(&fs::read(page("release.tar.gz"))?);
        fs::write(page("SHA256SUMS"), format!("00  other.zip\n{checksum}  release.tar.gz\n"))?;
        let url = format!("file://{}", site.path().display());
        let checksums = format!("{url}/SHA256SUMS");
        let member = "release/etcd".to_owned();
        let archives = vec![Archive { url: format!("{url}/release.tar.gz"), checksums, member }];
        let sources = Sources { programs: vec![format!("{url}/kubectl")], archives };

        install(&sources, &page("good"))?;
        assert_eq!(fs::read_to_string(page("good/etcd"))? + &fs::read_to_string(page("good/kubectl"))?, "etcdkubectl");

        fs::write(page("kubectl"), "tampered")?;
        let error = install(&sources, &page("bad")).unwrap_err().to_string();
        assert!(error.ends_with("kubectl does not match its checksum") && !page("bad/kubectl").exists(), "{error}");
        Ok(())
    }
}
