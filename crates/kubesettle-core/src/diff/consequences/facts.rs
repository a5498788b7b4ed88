//! What the consequences need to know about the cluster, beyond the objects that change.
//!
//! The core makes no request. It notes each question that has no answer yet, and goes on without. The library answers
//! those and has the consequences worked out again, until no question is left.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use crate::json::{Json, items};
use crate::model::resource::Resource;

/// A question for the cluster. None of them changes it.
#[derive(Clone, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the fields are named as in the API")]
pub enum Question {
    /// The answer is the object, or null if it does not exist.
    Object { resource: Resource, namespace: String, name: String },
    /// The answer is an array of the objects. That of pods leaves out those that have ended.
    List { resource: Resource, namespace: String },
    /// The answer is the pod as a dry run would create it from this JSON.
    Pod { namespace: String, name: String, manifest: String },
}

/// Why a question has no other answer.
pub enum Obstacle {
    /// The server cannot say, for this reason.
    Unchecked(String),
    /// Admission refuses the pod, for this reason.
    Refused(String),
    /// A quota has no room for the pod now.
    OverQuota(String),
}

impl Obstacle {
    pub(super) fn reason(&self) -> &str {
        let (Self::Unchecked(reason) | Self::Refused(reason) | Self::OverQuota(reason)) = self;
        reason
    }
}

/// The reply to a [`Question`].
pub type Answer = Result<Json, Obstacle>;

/// The answers so far, and the questions that are open.
#[derive(Default)]
pub struct Facts {
    answers: HashMap<Question, Answer>,
    open: RefCell<HashSet<Question>>,
}

impl Facts {
    /// The questions that have been asked since the last call, and have no answer.
    pub fn take_questions(&mut self) -> Vec<Question> {
        self.open.take().into_iter().collect()
    }

    /// Stores an answer.
    pub fn learn(&mut self, question: Question, answer: Answer) {
        self.answers.insert(question, answer);
    }

    /// `None` until it has been answered.
    pub(super) fn ask(&self, question: Question) -> Option<&Answer> {
        let answer = self.answers.get(&question);
        if answer.is_none() {
            self.open.borrow_mut().insert(question);
        }
        answer
    }

    pub(super) fn object(&self, resource: &Resource, namespace: &str, name: &str) -> Option<&Answer> {
        self.ask(Question::Object {
            resource: resource.clone(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        })
    }

    /// The error is why it cannot be read. Until there is an answer, the list is empty.
    pub(super) fn list(&self, resource: &Resource, namespace: &str) -> Result<&[Json], &str> {
        match self.ask(Question::List { resource: resource.clone(), namespace: namespace.to_owned() }) {
            Some(Ok(list)) => Ok(items(list)),
            Some(Err(obstacle)) => Err(obstacle.reason()),
            None => Ok(&[]),
        }
    }
}
