//! What Helm's list of revisions means for the revision that is waited for.

use std::process::ExitStatus;

use kubesettle_core::internal::task::{HelmState, ReleaseId};

use crate::HelmStatus;
use crate::client::helm::HelmRevision;

/// Which revision is waited for.
#[derive(Clone, Debug, PartialEq)]
pub enum WantedRevision {
    /// The latest, once there is one.
    Latest,
    Number(u32),
    /// The first that is not among those with these UIDs.
    NotAmong(Vec<String>),
    /// This one, which has been seen. A wait stays with it, or Helm's rollback would pass for its success.
    Seen {
        number: u32,
        uid: String,
    },
}

impl WantedRevision {
    pub fn find<'a>(&self, revisions: &'a [HelmRevision]) -> Option<&'a HelmRevision> {
        match self {
            Self::Latest => revisions.last(),
            Self::Number(number) => revisions.iter().find(|revision| revision.number == *number),
            Self::NotAmong(uids) => revisions.iter().find(|revision| !uids.contains(&revision.uid)),
            Self::Seen { uid, .. } => revisions.iter().find(|revision| revision.uid == *uid),
        }
    }
}

/// The user's command, where there is one.
#[derive(Clone, Copy)]
pub struct CommandState<'a> {
    pub name: &'a str,
    /// As of before the revisions were listed. `None` while it runs.
    pub exit: Option<ExitStatus>,
}

/// The state of the wanted revision, and a sentence about it.
#[derive(Clone, PartialEq)]
pub struct RevisionVerdict {
    pub state: HelmState,
    pub message: String,
}

/// What a verdict on the wanted revision is made from.
pub struct RevisionFacts<'a> {
    pub id: &'a ReleaseId,
    pub wanted: &'a WantedRevision,
    /// Oldest first.
    pub revisions: &'a [HelmRevision],
    /// Helm's description of the wanted revision, which is its error if it has failed.
    pub description: &'a str,
    /// The revision that the latest goes back to, if it is a rollback.
    pub latest_goes_back_to: Option<u32>,
    pub command: Option<CommandState<'a>>,
}

impl RevisionFacts<'_> {
    pub fn judge(&self) -> RevisionVerdict {
        let (state, message) = self.judge_with_command();
        RevisionVerdict { state, message }
    }

    fn judge_with_command(&self) -> (HelmState, String) {
        let (state, message) = self.judge_record();
        let Some(CommandState { name, exit }) = self.command else { return (state, message) };
        match (exit, state) {
            // The command can still fail.
            (None, HelmState::Deployed) => (HelmState::Pending, message),
            (None, _) => (state, message),
            (Some(exit), HelmState::Absent) if exit.success() => (
                HelmState::Failed,
                format!(
                    "{name} has succeeded, but has added no revision to Helm's {}; it must be given the same release, \
                     namespace and cluster",
                    self.id
                ),
            ),
            (Some(exit), HelmState::Absent) => {
                (HelmState::Failed, format!("{name} has failed ({exit}), and has left no revision"))
            }
            (Some(exit), HelmState::Deployed) if exit.success() => (state, message),
            (Some(exit), HelmState::Deployed | HelmState::Pending) => {
                (HelmState::Failed, format!("{name} has ended ({exit}), and {message}"))
            }
            (Some(_), HelmState::Failed) => (state, message),
        }
    }

    fn judge_record(&self) -> (HelmState, String) {
        let Some(revision) = self.wanted.find(self.revisions) else { return self.judge_absence() };
        let HelmRevision { number, status, .. } = revision;
        let mut message = format!("revision {number} of Helm's release {} is {status}", self.id.name);
        if *status == HelmStatus::Failed && !self.description.is_empty() {
            message += &format!(" ({})", self.description);
        }
        if let Some(latest) = self.revisions.last().filter(|latest| latest.number > *number) {
            return (HelmState::Failed, format!("{message}; {}", self.describe_later(latest)));
        }
        if let Some(target) = self.latest_goes_back_to {
            message += &format!(", as a rollback to revision {target}");
        }
        match status {
            HelmStatus::Deployed => (HelmState::Deployed, message),
            status if status.is_pending() => (HelmState::Pending, message),
            _ => (HelmState::Failed, message),
        }
    }

    fn describe_later(&self, HelmRevision { number, status, .. }: &HelmRevision) -> String {
        match self.latest_goes_back_to {
            Some(target) if *status == HelmStatus::Deployed => {
                format!("Helm has rolled back to revision {target}, as revision {number}")
            }
            Some(target) => format!("its rollback to revision {target}, which is revision {number}, is {status}"),
            None => format!("revision {number} has come after it, and is {status}"),
        }
    }

    fn judge_absence(&self) -> (HelmState, String) {
        let id = self.id;
        match (self.wanted, self.revisions.last()) {
            (WantedRevision::Seen { number, .. }, _) => (
                HelmState::Failed,
                format!("revision {number} of Helm's release {} has been uninstalled or deleted", id.name),
            ),
            (WantedRevision::Number(number), Some(latest)) if latest.number > *number => (
                HelmState::Failed,
                format!("Helm no longer has revision {number} of its {id}, which is at revision {}", latest.number),
            ),
            (WantedRevision::Number(number), Some(HelmRevision { number: latest, status, .. })) => {
                (HelmState::Absent, format!("Helm's {id} has no revision {number} yet; revision {latest} is {status}"))
            }
            (WantedRevision::NotAmong(_), _) => {
                (HelmState::Absent, format!("Helm has not added a revision to its {id} yet"))
            }
            _ => (HelmState::Absent, format!("Helm has no {id}")),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use proptest::prelude::*;

    use super::*;

    const STATUSES: [&str; 9] = [
        "pending-install",
        "pending-upgrade",
        "pending-rollback",
        "deployed",
        "superseded",
        "failed",
        "uninstalling",
        "uninstalled",
        "new-in-helm-5",
    ];

    fn revisions(statuses: &[&str]) -> Vec<HelmRevision> {
        let revision = |(status, number): (&&str, u32)| HelmRevision {
            number,
            status: HelmStatus::parse(status),
            uid: number.to_string(),
            resource_version: String::new(),
            created_at: None,
            updated_at: None,
        };
        statuses.iter().zip(2..).map(revision).collect()
    }

    /// `exit` is `Some(None)` for a command that still runs.
    fn judge(wanted: &WantedRevision, statuses: &[&str], exit: Option<Option<i32>>) -> (HelmState, String) {
        let id = &ReleaseId { namespace: "shop".to_owned(), name: "web".to_owned() };
        let command =
            exit.map(|code| CommandState { name: "helm", exit: code.map(|code| ExitStatus::from_raw(code << 8)) });
        let revisions = &revisions(statuses);
        RevisionFacts { id, wanted, revisions, description: "why", latest_goes_back_to: None, command }
            .judge_with_command()
    }

    #[test]
    fn a_revision_that_is_not_there_is_awaited_only_if_it_can_still_come() {
        let seen = WantedRevision::Seen { number: 2, uid: "before an uninstall".to_owned() };
        let new = WantedRevision::NotAmong(vec!["2".to_owned()]);
        for (wanted, exit, state, message) in [
            (&WantedRevision::Number(3), None, HelmState::Absent, "has no revision 3 yet; revision 2 is deployed"),
            (&WantedRevision::Number(1), None, HelmState::Failed, "no longer has revision 1"),
            (&seen, None, HelmState::Failed, "has been uninstalled"),
            (&new, Some(None), HelmState::Absent, "has not added a revision"),
            (&new, Some(Some(0)), HelmState::Failed, "has succeeded, but has added no revision"),
            (&new, Some(Some(1)), HelmState::Failed, "helm has failed (exit status: 1)"),
        ] {
            let judged = judge(wanted, &["deployed"], exit);
            assert!(judged.0 == state && judged.1.contains(message), "{wanted:?}: {judged:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn only_the_latest_revision_counts_as_deployed_and_only_after_a_command_has_succeeded(
            statuses in prop::collection::vec(prop::sample::select(&STATUSES[..]), 0..4),
            number in 1..6u32,
            exit in prop::option::of(prop::option::of(0..2)),
        ) {
            let (state, _) = judge(&WantedRevision::Number(number), &statuses, exit);
            let is_latest_and_deployed = number as usize == statuses.len() + 1 && statuses.last() == Some(&"deployed");
            prop_assert_eq!(state == HelmState::Deployed, is_latest_and_deployed && matches!(exit, None | Some(Some(0))));
            if matches!(exit, Some(Some(_))) {
                prop_assert!(matches!(state, HelmState::Deployed | HelmState::Failed), "nothing is left to wait for");
            }
        }
    }
}
