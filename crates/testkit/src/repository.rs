//! A Git repository that is removed when it is dropped.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

/// Its branch is `main`. None of the developer's settings applies to it.
pub struct Repository {
    folder: TempDir,
}

impl Repository {
    /// An empty one.
    pub fn new() -> Result<Self> {
        let repository = Self { folder: tempfile::tempdir()? };
        repository.git("init --initial-branch main")?;
        Ok(repository)
    }

    /// A clone with only so many of the latest commits.
    pub fn shallow_clone(&self, depth: usize) -> Result<Self> {
        let clone = Self { folder: tempfile::tempdir()? };
        clone.git(&format!("clone --depth {depth} {} .", self.url()))?;
        Ok(clone)
    }

    /// Its working tree.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Its address as a remote.
    pub fn url(&self) -> String {
        format!("file://{}", self.path().display())
    }

    /// Writes these files, commits all, and returns the commit's hash.
    pub fn commit(&self, files: &[(&str, &str)]) -> Result<String> {
        for (name, content) in files {
            let path = self.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(self.path()))?;
            fs::write(path, content)?;
        }
        self.git("add --all")?;
        self.git("commit --allow-empty --message change")?;
        self.git("rev-parse HEAD")
    }

    /// Reverts a commit, and returns the new one's hash.
    pub fn revert(&self, commit: &str) -> Result<String> {
        self.git(&format!("revert --no-edit {commit}"))?;
        self.git("rev-parse HEAD")
    }

    /// Runs Git in it, and returns what that prints.
    pub fn git(&self, words: &str) -> Result<String> {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var("PATH")?).env("GIT_CONFIG_NOSYSTEM", "1").current_dir(self.path());
        git.args(["-c", "user.name=testkit", "-c", "user.email=testkit@example.com"]).args(words.split_whitespace());
        let output = git.output()?;
        ensure!(output.status.success(), "git {words}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?.trim().to_owned())
    }
}
