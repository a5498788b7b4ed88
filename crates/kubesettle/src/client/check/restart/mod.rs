//! `restart-on-change`: changes a workload's pod template when the configuration that its pods read at start changes.
//!
//! It edits the manifests ahead of the dry runs, so the rest of an apply sees an ordinary change of a template.
//!
//! | module | job |
//! | --- | --- |
//! | `configs` | What each ConfigMap and Secret holds before and after the apply |
//! | `digest` | The digest of what a workload reads, from which no Secret can be guessed |
//! | `stamps` | From the digests to the workload's annotations |

mod configs;
mod digest;
mod stamps;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::model::{CONFIG_BASELINE, ConfigName, Ownership, SECRETS, StartupRead, startup_reads};
use kubesettle_core::internal::spec::{TargetSpec, restart_on_change};
use kubesettle_core::internal::task::{Live, Planned};

use self::configs::{Config, ConfigId};
use self::stamps::{Digests, Stamps};
use super::WriteCheck;
use crate::client::api::Unreachable;
use crate::input::targets::is_path_segment;

/// Why an object cannot be written as `restart-on-change` asks.
#[derive(Debug, thiserror::Error)]
pub enum RestartError {
    #[error("restart-on-change needs to get {0}, which cannot be read")]
    Unreadable(String),
    /// It is no refusal. The pods are then not restarted for that ConfigMap or Secret.
    #[error("restart-on-change cannot read {0}, which is not among the manifests")]
    UnreadableOutside(ConfigName),
    #[error("restart-on-change would restart its pods before {0} has been written; name that in kubesettle/depends-on")]
    WrittenLater(ConfigName),
    #[error("restart-on-change needs a random key for it, and the system provides none")]
    NoRandomness,
}

/// A workload that restarts on change.
struct Workload {
    index: usize,
    namespace: String,
    reads: BTreeMap<ConfigName, Vec<StartupRead>>,
}

impl Workload {
    /// `None` for another kind, and if the pods read nothing at start.
    fn of(index: usize, planned: &Planned) -> Option<Self> {
        if !is_restartable(planned) {
            return None;
        }
        let mut reads = BTreeMap::<_, Vec<_>>::new();
        for read in startup_reads(&planned.body["spec"]["template"]["spec"]) {
            reads.entry(read.config.clone()).or_default().push(read);
        }
        let namespace = planned.target.namespace.clone()?;
        (!reads.is_empty()).then_some(Self { index, namespace, reads })
    }

    fn id_of(&self, config: &ConfigName) -> ConfigId {
        (self.namespace.clone(), config.clone())
    }
}

fn is_restartable(planned: &Planned) -> bool {
    ["Deployment", "StatefulSet", "DaemonSet"].iter().any(|kind| planned.target.resource.is("apps", kind))
}

/// The annotation decides, and without one `default` does. An invalid one was refused when the manifest was read.
fn asks(planned: &Planned, default: bool) -> bool {
    restart_on_change(&planned.body["metadata"]["annotations"]).ok().flatten().unwrap_or(default)
}

/// Whether the object is a workload to restart on change, or a Secret that is to get a key for a later apply of one.
pub fn is_asked_of(planned: &Planned) -> bool {
    (is_restartable(planned) || planned.target.resource == SECRETS) && asks(planned, planned.restarts_on_change)
}

/// A rollback also restarts the pods that the revision which it undoes has restarted.
pub fn extend_to_rollback(objects: &mut [Planned], live: &[Live]) {
    for (planned, live) in objects.iter_mut().zip(live) {
        planned.restarts_on_change |=
            matches!(live, Live::Present(live) if live["metadata"]["annotations"][CONFIG_BASELINE].is_string());
    }
}

impl WriteCheck<'_> {
    /// Adds the annotations to the manifests. Returns the index of each object that cannot have them, with the reason.
    pub(super) async fn add_restart_annotations(
        &self,
        objects: &mut [Planned],
        live: &[Live],
        ownership: &Ownership,
    ) -> Result<Vec<(usize, RestartError)>, Unreachable> {
        let asking: Vec<_> = (0..objects.len()).filter(|index| is_asked_of(&objects[*index])).collect();
        if asking.is_empty() {
            return Ok(Vec::new());
        }
        let workloads: Vec<_> = asking.iter().filter_map(|index| Workload::of(*index, &objects[*index])).collect();
        let read: BTreeSet<_> =
            workloads.iter().flat_map(|workload| workload.reads.keys().map(|name| workload.id_of(name))).collect();
        let written = configs::among(objects);

        let mut errors = Vec::new();
        let mut secrets: BTreeSet<_> = read.iter().filter_map(|id| written.get(id)).flatten().chain(&asking).collect();
        secrets.retain(|index| objects[**index].target.resource == SECRETS);
        for &index in secrets {
            if let Err(error) = configs::add_key(&mut objects[index], &live[index]) {
                errors.push((index, error));
            }
        }

        let last_write = |id: &ConfigId| written.get(id)?.last().copied();
        let mut configs = self.read_unwritten(read.iter().filter(|id| last_write(id).is_none())).await?;
        for id in &read {
            if let Some(config) =
                last_write(id).and_then(|index| Config::written(&objects[index], &live[index], ownership))
            {
                configs.insert(id.clone(), config);
            }
        }
        for workload in workloads {
            let is_unread = |name: &&ConfigName| {
                let id = workload.id_of(name);
                last_write(&id).is_none() && !configs.contains_key(&id)
            };
            let unread = workload.reads.keys().find(is_unread).cloned();
            errors.extend(unread.map(|name| (workload.index, RestartError::UnreadableOutside(name))));
            if let Err(error) = stamp(&workload, &live[workload.index], &configs, last_write, objects) {
                errors.push((workload.index, error));
            }
        }
        Ok(errors)
    }

    /// Leaves out those that cannot be read.
    async fn read_unwritten(
        &self,
        ids: impl Iterator<Item = &ConfigId>,
    ) -> Result<HashMap<ConfigId, Config>, Unreachable> {
        let read = async |id: ConfigId| {
            let target = TargetSpec::named(id.1.resource(), &id.0, &id.1.name);
            let live = self.read_targets(&[target]).await?.pop().unwrap_or(Live::Unknown);
            Ok::<_, Unreachable>(Config::unwritten(live).map(|config| (id, config)))
        };
        let reads: Vec<_> = ids.filter(|(_, config)| is_path_segment(&config.name)).cloned().map(read).collect();
        let found: Vec<_> = stream::iter(reads).buffer_unordered(self.concurrency.get().into()).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }
}

/// Annotates the workload's manifest. `last_write` gives the index of a ConfigMap or Secret that the apply writes.
fn stamp(
    workload: &Workload,
    live: &Live,
    configs: &HashMap<ConfigId, Config>,
    last_write: impl Fn(&ConfigId) -> Option<usize>,
    objects: &mut [Planned],
) -> Result<(), RestartError> {
    let (live_stamps, exists) = match live {
        Live::Present(live) => (Stamps::of(live), true),
        Live::Absent => (Stamps::default(), false),
        Live::Unknown => return Err(RestartError::Unreadable(objects[workload.index].target.reference().to_string())),
    };
    let mut stamps = Stamps::default();
    let mut result = Ok(());
    for (name, reads) in &workload.reads {
        let id = workload.id_of(name);
        let mut digests = match (configs.get(&id), last_write(&id)) {
            (Some(config), _) => config.digests(name, reads),
            (None, Some(_)) => return Err(RestartError::Unreadable(name.to_string())),
            (None, None) => Digests { before: None, after: None },
        };
        // Without an earlier content that lets them start, the pods wait for the write by themselves.
        if let Some(config) = last_write(&id)
            && digests.before.is_some()
            && digests.before != digests.after
            && !write_ahead_of(objects, config, workload.index)
        {
            result = Err(RestartError::WrittenLater(name.clone()));
        }
        if !exists {
            digests.before = None;
        }
        stamps.add(&name.to_string(), digests, &live_stamps);
    }
    stamps.write_to(&mut objects[workload.index].body);
    result
}

/// Moves a ConfigMap or Secret up to the workload's wave if need be. Returns whether it is then written first.
fn write_ahead_of(objects: &mut [Planned], config: usize, workload: usize) -> bool {
    let (config_order, workload_order) = (&objects[config].order, &objects[workload].order);
    if config_order.wave < workload_order.wave || workload_order.after.contains(&config) {
        return true;
    }
    // Within a wave the order of kinds puts it first, unless it waits for something that the workload does not.
    let may_move = config_order.wave.phase == workload_order.wave.phase
        && config_order.after.iter().all(|other| workload_order.after.contains(other));
    if may_move {
        objects[config].order.wave = workload_order.wave;
    }
    may_move
}
