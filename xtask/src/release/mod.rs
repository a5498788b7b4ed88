//! Builds what a release consists of.

pub mod krew;
mod licences;
mod platform;

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::{Metadata, MetadataCommand};
use flate2::Compression;
use flate2::write::GzEncoder;
use ring::digest::{SHA256, digest};

use self::platform::Platform;
use crate::programs::{cargo, command, root, run, stdout_of};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const PROGRAMS: [&str; 2] = ["kubesettle", "kubectl-settle"];
const PACKAGE: &str = "kubesettle-cli";
/// Each shell, and the name under which it looks for a script.
const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "kubesettle.bash"),
    ("zsh", "_kubesettle"),
    ("fish", "kubesettle.fish"),
    ("powershell", "kubesettle.ps1"),
];

pub fn dist(target: Option<&str>) -> Result<()> {
    let host = stdout_of(command("rustc").args(["--print", "host-tuple"]))?;
    let triple = target.unwrap_or(host.trim());
    let platform = Platform::of(triple)?;
    let mut build = cargo("build");
    build.args(["--release", "--package", PACKAGE, "--bin", PROGRAMS[0]]);
    run(build.args(target.map(|target| format!("--target={target}"))))?;

    let metadata = metadata(&["--filter-platform", triple])?;
    let built = metadata.target_directory.as_std_path().join(target.unwrap_or_default()).join("release");
    // The image and the wheels take from this folder.
    let content = metadata.target_directory.as_std_path().join("unpacked");
    if content.exists() {
        fs::remove_dir_all(&content)?;
    }
    fs::create_dir(&content)?;
    gather(&built, &content)?;
    fs::write(content.join("LICENSES-OF-DEPENDENCIES"), licences::of_dependencies(&metadata, PACKAGE)?)?;

    let folder = dist_folder(&metadata);
    fs::create_dir_all(&folder)?;
    let archive = folder.join(platform.archive());
    pack(&content, &platform.folder(), &archive)?;
    let checksum: String =
        digest(&SHA256, &fs::read(&archive)?).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    fs::write(folder.join(platform.checksum_file()), format!("{checksum}  {}\n", platform.archive()))?;
    println!("Wrote {} and its checksum.", archive.display());
    Ok(())
}

fn metadata(flags: &[&str]) -> Result<Metadata> {
    Ok(MetadataCommand::parse(stdout_of(cargo("metadata").args(["--format-version", "1"]).args(flags))?)?)
}

fn dist_folder(metadata: &Metadata) -> PathBuf {
    metadata.target_directory.join("dist").into()
}

/// Puts the programs in a folder, with their completions and man pages.
fn gather(built: &Path, content: &Path) -> Result<()> {
    let program = built.join(format!("{}{EXE_SUFFIX}", PROGRAMS[0]));
    // krew installs the plugin alone, so here it is a copy of the whole program.
    for name in PROGRAMS {
        fs::copy(&program, content.join(format!("{name}{EXE_SUFFIX}")))
            .with_context(|| format!("cannot copy {name}"))?;
    }
    for name in ["LICENSE", "README.md"] {
        fs::copy(root().join(name), content.join(name)).with_context(|| format!("cannot copy {name}"))?;
    }
    let kubesettle = || command(&program);
    fs::create_dir(content.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        fs::write(content.join("completions").join(file), stdout_of(kubesettle().args(["completion", shell]))?)?;
    }
    run(kubesettle().arg("man-pages").arg(content.join("man/man1")))
}

fn pack(content: &Path, top_folder: &str, archive: &Path) -> Result<()> {
    let mut tar = tar::Builder::new(GzEncoder::new(File::create(archive)?, Compression::default()));
    // With the builder's own owner and modes, others could not read what root has unpacked.
    tar.mode(tar::HeaderMode::Deterministic);
    tar.append_dir_all(top_folder, content)?;
    tar.into_inner()?.finish()?;
    Ok(())
}
