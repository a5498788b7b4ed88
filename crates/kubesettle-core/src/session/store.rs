//! A value that a command keeps in the `data` of one object, such as a ConfigMap. Each write names the version before it.

use std::convert::Infallible;

use super::request::{RequestError, Verb};
use super::{Session, Shared};
use crate::ObjectRef;
use crate::json::{Json, json};
use crate::spec::target::TargetSpec;

/// What a [`StateStore`] can keep.
pub trait Stored: Default {
    /// What messages call it, such as `the plan's state`.
    const DESCRIPTION: &'static str;

    /// The object's `data`.
    fn to_data(&self) -> Json;

    /// The runner that saved this object, if its content says.
    fn last_writer(object: &Json) -> Option<String>;
}

/// Why nothing more can be saved.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot store {description} in {object}: {error}")]
    Refused { description: &'static str, object: Box<ObjectRef>, error: RequestError },
    #[error("someone else has changed {0}, so this runner has stopped")]
    ChangedByOthers(Box<ObjectRef>),
}

/// Changes are saved in the background by [`StateStore::keep`], and those that come during a save go into one next save.
pub struct StateStore<T> {
    session: Session,
    /// `None` if the value is only kept in memory.
    object: Option<TargetSpec>,
    /// Names this process among all that may write the object.
    writer: String,
    value: Shared<T>,
    state: Shared<State>,
}

#[derive(Default)]
struct State {
    /// The object as it was last read or written, which is `Null` if it does not exist. `None` until it has been read.
    live: Option<Json>,
    has_unsaved_changes: bool,
    is_request_under_way: bool,
    last_retry: Option<String>,
    error: Option<StoreError>,
}

impl<T: Stored> StateStore<T> {
    pub fn new(session: &Session, object: TargetSpec, writer: &str) -> Self {
        Self { object: Some(object), writer: writer.to_owned(), ..Self::in_memory(session) }
    }

    /// For a command that writes nothing, and so has nothing to resume.
    pub fn in_memory(session: &Session) -> Self {
        Self {
            session: session.clone(),
            object: None,
            writer: String::new(),
            value: Shared::default(),
            state: Shared::default(),
        }
    }

    pub fn read<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        self.value.with(|value| read(value))
    }

    /// Changes the value, which is then saved.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        self.mark_unsaved();
        self.value.with(change)
    }

    /// Like [`Self::update`], for frequent calls that seldom change anything. `change` returns whether it has.
    pub fn update_if(&self, change: impl FnOnce(&mut T) -> bool) {
        if self.value.with(change) {
            self.mark_unsaved();
        }
    }

    /// Whether the object has been read, and has every change since.
    pub fn is_saved(&self) -> bool {
        let is_saved = |state: &mut State| {
            state.live.is_some() && !state.has_unsaved_changes && !state.is_request_under_way && state.error.is_none()
        };
        self.object.is_none() || self.state.with(is_saved)
    }

    /// The object in the cluster, if it has been read and exists.
    pub fn live(&self) -> Option<Json> {
        self.state.with(|state| state.live.clone()).filter(|live| !live.is_null())
    }

    /// Whether this runner was the last to save this object.
    pub fn is_ours(&self, object: &Json) -> bool {
        T::last_writer(object).is_some_and(|writer| writer == self.writer)
    }

    pub fn error(&self) -> Option<StoreError> {
        self.state.with(|state| state.error.clone())
    }

    /// Why the value is not saved yet. `None` if it is.
    pub fn obstacle(&self) -> Option<String> {
        let object = self.object.as_ref()?.reference();
        if self.is_saved() {
            return None;
        }
        let last_retry = self.state.with(|state| state.last_retry.clone());
        let reason = last_retry.as_deref().unwrap_or("the server has not answered");
        Some(format!("cannot store {} in {object}: {reason}", T::DESCRIPTION))
    }

    /// Reads the object, and then saves each change. It ends only with an [error](Self::error).
    pub async fn keep(&self) {
        let Some(object) = &self.object else { return };
        let Err(error) = self.load_and_save(object).await;
        self.state.with(|state| state.error = Some(error));
    }

    /// Forgets what was read and what is unsaved, after [`Self::keep`] has been dropped.
    pub fn reset(&self) {
        self.state.with(|state| *state = State { error: state.error.take(), ..State::default() });
    }

    fn mark_unsaved(&self) {
        self.state.with(|state| state.has_unsaved_changes = true);
    }

    async fn load_and_save(&self, object: &TargetSpec) -> Result<Infallible, StoreError> {
        let mut live = self.load(object).await?;
        loop {
            self.state.with(|state| state.live = Some(live.clone()));
            self.session.until_true(|| self.state.with(|state| std::mem::take(&mut state.has_unsaved_changes))).await;
            let data = self.read(T::to_data);
            if live["data"] != data {
                live = self.save(object, live, data).await?;
            }
        }
    }

    async fn load(&self, object: &TargetSpec) -> Result<Json, StoreError> {
        match self.send(object, Verb::Get).await {
            Err(RequestError::NotFound(_)) => Ok(Json::Null),
            other => other.map_err(|error| Self::refused(object, error)),
        }
    }

    /// Returns the object as it then is.
    async fn save(&self, object: &TargetSpec, live: Json, data: Json) -> Result<Json, StoreError> {
        let resource = &object.resource;
        let body = |metadata: &Json| json!({"apiVersion": resource.api_version(), "kind": resource.kind, "metadata": metadata, "data": data});
        let verb = if live.is_null() {
            Verb::Create(body(&json!({"name": object.name, "labels": {"app.kubernetes.io/managed-by": "kubesettle"}})))
        } else {
            Verb::Replace(body(&live["metadata"]))
        };
        match self.send(object, verb).await {
            Ok(saved) => return Ok(saved),
            Err(RequestError::Conflict) => {}
            Err(RequestError::NotFound(_)) if !live.is_null() => {}
            Err(error) => return Err(Self::refused(object, error)),
        }
        // The conflict may be only with a write of our own, whose reply was lost.
        let found = self.load(object).await?;
        if !self.is_ours(&found) && !found.is_null() && found["data"] != live["data"] {
            return Err(StoreError::ChangedByOthers(Box::new(object.reference())));
        }
        self.mark_unsaved();
        Ok(found)
    }

    async fn send(&self, object: &TargetSpec, verb: Verb) -> Result<Json, RequestError> {
        self.state.with(|state| state.is_request_under_way = true);
        let on_retry = |reason| self.state.with(|state| state.last_retry = Some(reason));
        let result = self.session.call(verb, object, on_retry).await;
        self.state.with(|state| {
            state.is_request_under_way = false;
            state.last_retry = None;
        });
        result
    }

    fn refused(object: &TargetSpec, error: RequestError) -> StoreError {
        StoreError::Refused { description: T::DESCRIPTION, object: Box::new(object.reference()), error }
    }
}
