//! What follows from a set of changes, and what would keep them from settling.
//!
//! | module | job |
//! | --- | --- |
//! | `facts` | The questions for the cluster, and its answers |
//! | `outlook` | The cluster as it would be afterwards |
//! | `summary` | Collects the lines |
//! | `rollout` | What happens to the pods of one workload |
//! | `effects` | The lines for what is done: pods that are replaced, hooks that run, objects that go |
//! | `configuration` | Pods that keep old configuration, and pruned configuration that they still use |
//! | `references` | ConfigMaps, Secrets, keys, ServiceAccounts and PVCs that pods need and will not have |
//! | `admission` | Pods that the server would refuse |
//! | `quota` | Pods that together exceed a quota |
//! | `services` | Services that would select no pod |

mod admission;
mod configuration;
mod effects;
mod facts;
mod outlook;
mod quota;
mod references;
mod rollout;
mod services;
mod summary;

pub use self::facts::{Answer, Facts, Obstacle, Question};
use self::outlook::Outlook;
pub use self::outlook::Settings;
pub(super) use self::summary::Summary;
use super::change::ObjectChange;
use crate::DiffAction;
use crate::model::resource::NAMESPACES;

/// Adds the consequences to the summary. It also corrects the changes where the rest of the cluster decides them.
pub(super) fn find(changes: &mut [ObjectChange], settings: Settings, facts: &Facts, summary: &mut Summary) {
    refuse_writes_to_terminating_namespaces(changes, facts);
    for (index, user) in configuration::pruned_but_in_use(&Outlook::new(changes, settings, facts)) {
        let pruned = &changes[index];
        let reason = format!("{user} uses it; it is pruned once no pod does");
        let kept = ObjectChange::kept(pruned.target.clone(), pruned.before.clone(), reason);
        changes[index] = ObjectChange { step: pruned.step.clone(), is_change: pruned.leaves_the_manifests, ..kept };
    }

    let outlook = Outlook::new(changes, settings, facts);
    effects::describe(&outlook, summary);
    configuration::find_stale_pods(&outlook, summary);
    references::find_missing(&outlook, summary);
    let admitted = admission::check(&outlook, summary);
    quota::check(&outlook, &admitted, summary);
    services::find_empty(&outlook, summary);
}

/// The server accepts updates there, and an apply checks the namespace itself.
fn refuse_writes_to_terminating_namespaces(changes: &mut [ObjectChange], facts: &Facts) {
    let is_written = |change: &&mut ObjectChange| {
        !matches!(change.action, DiffAction::Prune | DiffAction::Delete | DiffAction::Keep | DiffAction::Refuse)
    };
    let own: Vec<_> = changes.iter().filter(|change| change.target.resource == NAMESPACES).collect();
    let own: Vec<_> = own.into_iter().map(|change| change.target.name.clone()).collect();
    for change in changes.iter_mut().filter(is_written) {
        let Some(namespace) = change.target.namespace.as_ref().filter(|name| !own.contains(name)) else { continue };
        if let Some(Ok(live)) = facts.object(&NAMESPACES, "", namespace)
            && live["metadata"]["deletionTimestamp"].is_string()
        {
            change.refuse("its namespace is being deleted".to_owned());
        }
    }
}
