//! A rule or condition that a user of the library has written in Rust.

use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::Reads;
use crate::json::Json;
use crate::status::ObservedGeneration;

type Call<Output> = dyn Fn(&Json) -> serde_json::Result<Output> + Send + Sync;

pub struct Function<Output>(Arc<Call<Output>>);

impl<Output> Function<Output> {
    pub fn new<Object: DeserializeOwned>(function: impl Fn(&Object) -> Output + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |json| serde_json::from_value(json.into()).map(|object| function(&object))))
    }

    /// The error says why the object does not fit the function's type, as it may not before its status is written.
    pub fn call(&self, object: &Json) -> serde_json::Result<Output> {
        (self.0)(object)
    }

    /// The generation that its result is about. We cannot see what it reads, so we take that to be the status.
    pub fn observed_generation(&self, object: &Json) -> Option<ObservedGeneration> {
        let paths = vec![vec!["status".to_owned(), "conditions".to_owned()]];
        Reads { paths, texts: vec!["Ready".to_owned()], ..Reads::default() }.observed_generation(object)
    }

    /// Tells it from every other function that exists at the same time.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl<Output> Clone for Function<Output> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<Output> fmt::Debug for Function<Output> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Function")
    }
}

impl<Output> PartialEq for Function<Output> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl<Output> Eq for Function<Output> {}
