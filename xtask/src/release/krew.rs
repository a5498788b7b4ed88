//! Fills in the krew manifest.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Platform, VERSION, dist_folder, metadata};

const TEMPLATE: &str = include_str!("../../../packaging/krew.yaml");
const PLATFORMS: &str = "  platforms:\n";

pub fn write_manifest(homepage: &str) -> Result<()> {
    let folder = dist_folder(&metadata(&["--no-deps"])?);
    // krew wants the file to have the plugin's name.
    let path = folder.join("settle.yaml");
    fs::write(&path, manifest(&folder, homepage)?)?;
    println!("Wrote {}.", path.display());
    Ok(())
}

fn manifest(archives: &Path, homepage: &str) -> Result<String> {
    let (_comment, template) = TEMPLATE.split_once('\n').unwrap_or_default();
    let (head, entry) = template.split_once(PLATFORMS).context("the template has no platforms")?;
    let mut entries = String::new();
    for platform in Platform::all().filter(|platform| archives.join(platform.checksum_file()).exists()) {
        let checksum = fs::read_to_string(archives.join(platform.checksum_file()))?;
        entries += &entry
            .replace("${OS}", platform.system)
            .replace("${ARCH}", platform.processor)
            .replace("${ARCHIVE}", &platform.archive())
            .replace("${SHA256}", checksum.split(' ').next().unwrap_or_default())
            .replace("${EXE}", if platform.system == "windows" { ".exe" } else { "" });
    }
    ensure!(!entries.is_empty(), "{} has no archive of {VERSION}; run `cargo xtask dist` first", archives.display());
    let manifest = format!("{head}{PLATFORMS}{entries}");
    Ok(manifest.replace("${VERSION}", VERSION).replace("${HOMEPAGE}", homepage.trim_end_matches('/')))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn each_archive_gets_an_entry_with_its_checksum() -> Result<()> {
        let archives = tempfile::tempdir()?;
        assert!(manifest(archives.path(), "").is_err_and(|error| error.to_string().contains("has no archive")));
        for (triple, checksum) in [("aarch64-apple-darwin", "11"), ("x86_64-pc-windows-msvc", "22")] {
            let platform = Platform::of(triple)?;
            fs::write(archives.path().join(platform.checksum_file()), format!("{checksum}  {}\n", platform.archive()))?;
        }

        let text = manifest(archives.path(), "https://example.com/it/")?;
        assert!(!text.contains("${"), "{text}");
        let plugin: Value = serde_saphyr::from_str(&text)?;
        let entry = |os: &str, arch: &str, checksum: &str, program: &str| {
            json!({
                "selector": {"matchLabels": {"os": os, "arch": arch}},
                "uri": format!("https://example.com/it/releases/download/v{VERSION}/kubesettle-{VERSION}-{os}-{arch}.tar.gz"),
                "sha256": checksum,
                "files": [{"from": format!("*/{program}"), "to": "."}, {"from": "*/LICENSE*", "to": "."}],
                "bin": program,
            })
        };
        let expected =
            [entry("darwin", "arm64", "11", "kubectl-settle"), entry("windows", "amd64", "22", "kubectl-settle.exe")];
        assert_eq!(plugin["spec"]["platforms"], json!(expected));
        Ok(())
    }
}
