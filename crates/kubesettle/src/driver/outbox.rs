//! Keeps updates back while the Secrets of a pod that they may quote are being read.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use futures::future::{BoxFuture, ready};
use futures::stream::FuturesOrdered;
use futures::{FutureExt, StreamExt};
use kubesettle_core::internal::model::PodOutput;
use kubesettle_core::internal::redaction::Redactor;
use tokio::sync::oneshot;

use crate::Update;
use crate::client::pod_secrets::PodSecrets;
use crate::interrupt::Interrupt;

pub struct Outbox {
    redactor: Arc<Redactor>,
    /// The reads and the updates behind them, in their order.
    queue: FuturesOrdered<BoxFuture<'static, Item>>,
    /// The hashes of the outputs that have had their read. The diagnosis names each again whenever it is made.
    handled: HashSet<u64>,
    hasher: RandomState,
    give_up: Interrupt,
}

/// What comes out of the queue.
enum Item {
    Update(Update),
    /// It is dropped to show that all before it is done.
    Marker(oneshot::Sender<()>),
    /// A read has succeeded.
    Nothing,
}

impl Outbox {
    pub fn new(redactor: Arc<Redactor>) -> Self {
        Self {
            redactor,
            queue: FuturesOrdered::new(),
            handled: HashSet::new(),
            hasher: RandomState::new(),
            give_up: Interrupt::default(),
        }
    }

    /// Gives the update back if it need not wait.
    pub fn hold(&mut self, update: Update) -> Option<Update> {
        if self.queue.is_empty() {
            return Some(update);
        }
        self.queue.push_back(ready(Item::Update(update)).boxed());
        None
    }

    /// If the Secrets cannot be read in time, the pod's texts are hidden whole.
    pub fn read_secrets(&mut self, secrets: Arc<PodSecrets>, output: PodOutput) {
        if !self.handled.insert(self.hasher.hash_one(&output)) {
            return;
        }
        let redactor = self.redactor.clone();
        let give_up = self.give_up.clone();
        self.queue.push_back(Box::pin(async move {
            let PodOutput { namespace, pod, secrets: names, texts } = output;
            let reason = tokio::select! {
                result = secrets.learn(&namespace, &pod, &names) => match result {
                    Ok(()) => return Item::Nothing,
                    Err(unread) => unread.to_string(),
                },
                () = give_up.triggered() => "its Secrets were not read in time".to_owned(),
            };
            redactor.learn(texts.into_iter().map(String::into_bytes), &[]);
            Item::Update(Update::notice(format!("what pod {pod} printed is hidden: {reason}")))
        }));
    }

    /// Ends once the reads that have been asked for so far have.
    pub fn reads_so_far(&mut self) -> impl Future<Output = ()> + use<> {
        let (done, is_done) = oneshot::channel::<()>();
        if !self.queue.is_empty() {
            self.queue.push_back(ready(Item::Marker(done)).boxed());
        }
        // The sender is dropped when its turn comes.
        is_done.map(drop)
    }

    /// The next update that has been waiting. `None` once nothing is.
    pub async fn next(&mut self) -> Option<Update> {
        loop {
            match self.queue.next().await? {
                Item::Update(update) => return Some(update),
                Item::Marker(done) => drop(done),
                Item::Nothing => {}
            }
        }
    }

    /// Passes on all that is left. The reads have until `limit` ends.
    pub async fn flush(mut self, limit: impl Future<Output = ()>, on_update: &mut impl FnMut(Update)) {
        let give_up = self.give_up.clone();
        let give_up_in_time = async {
            limit.await;
            give_up.trigger();
            std::future::pending().await
        };
        let pass_on = async {
            while let Some(update) = self.next().await {
                on_update(update);
            }
        };
        tokio::select! {
            biased;
            () = pass_on => {}
            () = give_up_in_time => {}
        }
    }
}
