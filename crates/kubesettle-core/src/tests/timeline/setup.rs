//! How a timeline begins.

use std::time::Duration;

use super::{Recordings, Timeline};
use crate::Criteria;
use crate::json::Json;
use crate::model::resource::{DEPLOYMENTS, PODS, REPLICA_SETS, Resource};
use crate::model::time::Moment;
use crate::session::{DEFAULT_CONCURRENCY, Settings};
use crate::spec::target::TargetSpec;
use crate::task::Task;
use crate::tests::cluster::Cluster;
use crate::tests::fixtures::{apply_task, release, replica_set, target, wait_task};
use crate::tracker::selection::Subjects;

/// The timeout of every command, in seconds.
pub const DEADLINE: u64 = 600;

/// A cluster, and how a command is to be run on it.
pub struct Setup {
    pub cluster: Cluster,
    pub settings: Settings,
    pub delivery: Delivery,
    pub recordings: Recordings,
}

/// How lists and watch events reach the command.
#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    /// At once, except for the events of a resource that lags.
    Immediate,
    /// The test takes them from [`Timeline::watches`] and passes them on.
    Manual,
}

impl From<Cluster> for Setup {
    fn from(cluster: Cluster) -> Self {
        let settings = Settings {
            criteria: Criteria::default(),
            deadline: Moment(Duration::from_secs(DEADLINE)),
            follows_logs: false,
            concurrency: DEFAULT_CONCURRENCY,
        };
        Self { cluster, settings, delivery: Delivery::Immediate, recordings: Recordings::WithAndWithoutDetails }
    }
}

/// Starts a command on a [`Setup`], or on a [`Cluster`] with the default settings.
pub trait Start: Into<Setup> {
    fn with_criteria(self, criteria: Criteria) -> Setup {
        let mut setup = self.into();
        setup.settings.criteria = criteria;
        setup
    }

    fn following_logs(self) -> Setup {
        let mut setup = self.into();
        setup.settings.follows_logs = true;
        setup
    }

    fn with_recordings(self, recordings: Recordings) -> Setup {
        Setup { recordings, ..self.into() }
    }

    fn start(self, task: Task) -> Timeline {
        let mut timeline = Timeline::new(self.into(), task);
        timeline.advance();
        timeline
    }

    fn apply(self, manifests: impl IntoIterator<Item = (Resource, Json)>) -> Timeline {
        self.start(apply_task(manifests, "now"))
    }

    fn wait(self, resource: Resource, name: &str) -> Timeline {
        self.wait_for(vec![target(resource, name)])
    }

    fn wait_for(self, targets: Vec<TargetSpec>) -> Timeline {
        self.start(wait_task(Subjects::Objects(targets)))
    }
}

impl<T: Into<Setup>> Start for T {}

/// An apply of release 2 that has been accepted, and whose controller has created this pod.
pub fn rolling_out(setup: impl Start, pod: Json) -> Timeline {
    let mut run = setup.apply([(DEPLOYMENTS, release(2))]);
    run.accept(release(2)).put(REPLICA_SETS, replica_set(2)).put(PODS, pod);
    run
}
