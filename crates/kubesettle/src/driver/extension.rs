//! What a command adds to the driver, where requests to the cluster are not enough.

use futures::FutureExt;
use futures::future::BoxFuture;
use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::session::{PrepareRequest, ReleaseRequest, Reply, Routes};
use kubesettle_core::internal::task::{Ancestry, AncestryRequest, HelmUpdate, Task};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::watch;

use crate::client::api::{Discovery, EarlyExit, RecentLists};
use crate::client::resolve::ResolveError;
use crate::{InputError, Report, Update};

/// Most commands need none of these methods.
pub trait Extension: Send + Sync {
    /// Works out the task of a step whose turn has come. `discovery` has nothing cached from before that.
    fn prepare_step(
        &self,
        _request: PrepareRequest,
        _discovery: Discovery,
    ) -> BoxFuture<'_, Result<Task, ResolveError>> {
        async { Err(InputError::new("this command has no steps").into()) }.boxed()
    }

    /// Gives the final reply to a request about a release. `discovery` is as for a step.
    fn answer_release(
        &self,
        _request: ReleaseRequest,
        _discovery: Discovery,
    ) -> BoxFuture<'_, Result<Reply, ResolveError>> {
        async { Err(InputError::new("this command has no release").into()) }.boxed()
    }

    /// Says what Helm's record has that the previous answer had not, once there is something.
    fn next_helm_update(&self, _discovery: Discovery) -> BoxFuture<'_, Result<HelmUpdate, ResolveError>> {
        async { Err(InputError::new("this command does not wait for Helm").into()) }.boxed()
    }

    /// Says how another commit is related to the one that is waited for.
    fn ancestry(&self, _request: AncestryRequest) -> BoxFuture<'_, Ancestry> {
        async { Ancestry::Unknown("this command does not wait for a commit".to_owned()) }.boxed()
    }

    /// The lists that a check has just read. The streams that open next begin with them, and no later stream does.
    fn take_recent_lists(&self) -> RecentLists {
        RecentLists::default()
    }

    /// Learns what an apply of this manifest has returned, before the command does. It is not called for a dry run.
    fn note_write(&self, _manifest: &Json, _ownership: &Ownership, _written: &Json) {}

    /// Runs beside the command until that ends, and is given the pods that the command routes to. An error halts it.
    fn serve(
        &self,
        _routes: watch::Receiver<Routes>,
        _updates: UnboundedSender<Update>,
    ) -> BoxFuture<'_, Result<(), EarlyExit>> {
        async { Ok(()) }.boxed()
    }

    /// Whether a command that has run out of time was waiting for the cluster, so that silence means it is unreachable.
    fn was_waiting_for_cluster(&self, _report: &Report) -> bool {
        true
    }
}

pub struct NoExtension;

impl Extension for NoExtension {}
