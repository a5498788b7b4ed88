//! A part of the log that GitHub Actions or GitLab shows folded, so that the result is what a reader sees first.

use std::time::SystemTime;

use super::{github, terminal};

const TITLE: &str = "kubesettle: progress";
const GITLAB_NAME: &str = "kubesettle_progress";
/// GitLab's markers are followed by this, so that a terminal does not show them.
const ERASE_LINE: &str = "\x1b[0K";

#[derive(Clone, Copy)]
pub enum CiSystem {
    GitHub,
    GitLab,
}

impl CiSystem {
    pub fn from_env() -> Option<Self> {
        if github::is_in_actions() {
            Some(Self::GitHub)
        } else if std::env::var("GITLAB_CI").is_ok_and(|value| value == "true") {
            Some(Self::GitLab)
        } else {
            None
        }
    }
}

/// The section ends when this is dropped, so that no error can be printed inside it.
pub struct LogSection(CiSystem);

impl LogSection {
    pub fn start(system: CiSystem) -> Self {
        terminal::raw(&match system {
            CiSystem::GitHub => format!("::group::{TITLE}\n"),
            CiSystem::GitLab => {
                format!(
                    "{ERASE_LINE}section_start:{}:{GITLAB_NAME}[collapsed=true]\r{ERASE_LINE}{TITLE}\n",
                    unix_time()
                )
            }
        });
        Self(system)
    }
}

impl Drop for LogSection {
    fn drop(&mut self) {
        terminal::raw(&match self.0 {
            CiSystem::GitHub => "::endgroup::\n".to_owned(),
            CiSystem::GitLab => format!("{ERASE_LINE}section_end:{}:{GITLAB_NAME}\r{ERASE_LINE}\n", unix_time()),
        });
    }
}

fn unix_time() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
