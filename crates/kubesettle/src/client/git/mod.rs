//! Asks the user's `git` about commits.

mod revert;
#[cfg(test)]
mod tests;

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::Duration;

use jiff::Timestamp;
use kubesettle_core::internal::task::{Ancestry, AncestryRequest, Commit};
use tokio::process::Command;
use tokio::time::timeout;

use crate::InputError;

/// A fetch, or any read in a partial clone, waits for the network.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Why Git cannot answer. Each continues "that is not known, since".
#[derive(Debug, thiserror::Error)]
enum Missing {
    #[error("git is not on PATH")]
    Program,
    #[error("git cannot be run: {0}")]
    CannotRun(io::Error),
    #[error("git has not answered within {TIME_LIMIT:?}")]
    TimedOut,
    #[error("git has failed: {0}")]
    Failed(String),
    #[error("there is no Git checkout here ({0})")]
    Checkout(String),
    #[error("the Git checkout lacks {0}; `git fetch` would get it")]
    Commit(String),
    #[error("the Git checkout is shallow and lacks {0}; `git fetch --unshallow` would get it")]
    Shallow(String),
}

/// A checkout, which need not exist.
pub struct Git {
    /// `None` for the working directory.
    folder: Option<PathBuf>,
}

impl Git {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder }
    }

    /// Adds what Git knows of the name. A name that it does not know may be a chart's version or an artifact's digest.
    pub async fn commit(&self, name: &str) -> Result<Commit, InputError> {
        if name.is_empty() || name.starts_with('-') || name.contains(|it: char| it.is_whitespace() || it.is_control()) {
            return Err(InputError::new(format!("{name:?} cannot be a commit, a tag or a digest")));
        }
        let mut commit = Commit { name: name.to_owned(), hash: None, made_at: None };
        if let Ok(Some(hash)) = self.hash_of(name).await {
            let time = self.output(&["log", "-1", "--no-show-signature", "--format=%ct", &hash, "--"]).await;
            commit.made_at = time.ok().and_then(|time| Timestamp::from_second(time.trim().parse().ok()?).ok());
            commit.hash = Some(hash);
        } else if self.is_ambiguous(name).await {
            return Err(InputError::new(format!("{name} is the start of several commits; give more of the hash")));
        }
        Ok(commit)
    }

    async fn is_ambiguous(&self, name: &str) -> bool {
        let Ok(objects) = self.output(&["rev-parse", &format!("--disambiguate={name}")]).await else { return false };
        let mut commits = 0;
        for object in objects.lines() {
            commits += usize::from(matches!(self.hash_of(object).await, Ok(Some(_))));
        }
        commits > 1
    }

    pub async fn ancestry(&self, commit: &Commit, request: &AncestryRequest) -> Ancestry {
        let name = commit.hash.as_deref().unwrap_or(&commit.name);
        self.relate(name, request).await.unwrap_or_else(|missing| Ancestry::Unknown(missing.to_string()))
    }

    async fn relate(
        &self,
        name: &str,
        AncestryRequest { other, may_fetch }: &AncestryRequest,
    ) -> Result<Ancestry, Missing> {
        let is_shallow = match self.output(&["rev-parse", "--is-shallow-repository"]).await {
            Err(Missing::Failed(message)) => return Err(Missing::Checkout(message)),
            answer => answer?.trim() == "true",
        };
        let lacks =
            |what: &str| if is_shallow { Missing::Shallow(what.to_owned()) } else { Missing::Commit(what.to_owned()) };
        let commit = self.hash_of(name).await?.ok_or_else(|| lacks("the commit that is waited for"))?;
        if *may_fetch && self.hash_of(other).await?.is_none() {
            self.try_to_fetch(other).await;
        }
        let other = self.hash_of(other).await?.ok_or_else(|| lacks("that commit"))?;
        if self.is_ancestor(&commit, &other).await? {
            let parent = self.hash_of(&format!("{commit}^")).await?;
            if parent.is_none() && is_shallow {
                return Err(lacks("the commit before the one that is waited for"));
            }
            return revert::find(self, parent.as_deref(), &commit, &other).await;
        }
        if self.is_ancestor(&other, &commit).await? {
            return Ok(Ancestry::Earlier);
        }
        if is_shallow { Err(lacks("the history between the two")) } else { Ok(Ancestry::Unrelated) }
    }

    /// The commit can be of another repository, so a failure only means that it stays missing.
    async fn try_to_fetch(&self, hash: &str) {
        let args =
            ["fetch", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules", "origin", hash];
        drop(self.run(&args).await);
    }

    /// `None` if the name is not that of exactly one commit.
    async fn hash_of(&self, name: &str) -> Result<Option<String>, Missing> {
        let output = self.run(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]).await?;
        let hash = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        // A range such as `^main` is printed as it is.
        Ok(Some(hash).filter(|hash| output.status.success() && hash.bytes().all(|byte| byte.is_ascii_hexdigit())))
    }

    async fn is_ancestor(&self, earlier: &str, later: &str) -> Result<bool, Missing> {
        let output = self.run(&["merge-base", "--is-ancestor", earlier, later]).await?;
        match output.status.code() {
            Some(0) => Ok(true),
            Some(1) => Ok(false),
            _ => Err(failure(&output)),
        }
    }

    /// What the command prints, if it succeeds.
    async fn output(&self, args: &[&str]) -> Result<String, Missing> {
        let output = self.run(args).await?;
        if output.status.success() {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        } else {
            Err(failure(&output))
        }
    }

    async fn run(&self, args: &[&str]) -> Result<Output, Missing> {
        let mut command = Command::new("git");
        if let Some(folder) = &self.folder {
            command.arg("-C").arg(folder);
        }
        command.args(args).env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null()).kill_on_drop(true);
        match timeout(TIME_LIMIT, command.output()).await.map_err(|_| Missing::TimedOut)? {
            Ok(output) => Ok(output),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Missing::Program),
            Err(error) => Err(Missing::CannotRun(error)),
        }
    }
}

fn failure(output: &Output) -> Missing {
    let message = String::from_utf8_lossy(&output.stderr);
    Missing::Failed(message.lines().next().unwrap_or_default().trim_start_matches("fatal: ").to_owned())
}
