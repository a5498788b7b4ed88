//! Whether the revisions that a controller has include the commit that is waited for.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

use super::revision::{Branch, MIN_PREFIX_LENGTH, Revision, is_a_version, is_hex, listed, short};
use super::stage::Stage;
use crate::model::time::{Moment, Now};
use crate::task::gitops::{Ancestry, AncestryRequest, Commit};
use crate::tracker::streams::NotSynced;

/// Something else can fetch a commit that Git lacks.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(15);

/// How the revisions of one object stand to the commit.
#[derive(Clone, Debug, PartialEq)]
pub enum Inclusion {
    /// No commit was given, or the object is a member whose sources have nothing to do with it.
    NotRequired,
    Same,
    /// This later commit contains it.
    Overtaken(String),
    /// A later commit has reverted it, as this message says.
    Reverted(String),
    Earlier,
    Unrelated,
    /// Git cannot tell, since this is missing.
    Unknown(String),
}

impl Inclusion {
    pub fn is_required(&self) -> bool {
        *self != Self::NotRequired
    }

    pub fn has_commit(&self) -> bool {
        matches!(self, Self::Same | Self::Overtaken(_))
    }

    /// Whether these revisions will do.
    pub fn suffices(&self) -> bool {
        self.has_commit() || !self.is_required()
    }

    /// Among sources of which only one can be the commit's, the one that Git knows most about is taken for it.
    fn certainty(&self) -> u8 {
        match self {
            Self::Same => 5,
            Self::Overtaken(_) => 4,
            Self::Reverted(_) => 3,
            Self::Earlier => 2,
            Self::Unrelated => 1,
            Self::Unknown(_) | Self::NotRequired => 0,
        }
    }
}

/// The revisions of all the sources of one object, with how they stand to the commit.
pub struct Checked {
    pub revisions: Vec<Revision>,
    pub inclusion: Inclusion,
    /// For messages.
    pub name: String,
}

impl Checked {
    /// An object that the user has named must have the commit in some source. It is pending while Git is being asked.
    pub fn new(revisions: Vec<Revision>, is_named: bool, commit: &mut CommitCheck) -> Result<Self, NotSynced> {
        let inclusion = commit.inclusion(&revisions, is_named)?;
        let name = match &inclusion {
            Inclusion::Same => commit.name(),
            Inclusion::Overtaken(later) => format!("{later} (which contains {})", commit.name()),
            _ => listed(&revisions),
        };
        Ok(Self { revisions, inclusion, name })
    }

    pub fn if_reverted(&self) -> Option<Stage> {
        if let Inclusion::Reverted(message) = &self.inclusion { Some(Stage::Failed(message.clone())) } else { None }
    }
}

struct Answer {
    /// `None` until Git has answered for the first time.
    ancestry: Option<Ancestry>,
    /// When to ask, unless the answer is final or has been asked for.
    due: Option<Moment>,
}

pub struct CommitCheck {
    commit: Option<Commit>,
    /// The branches that have been seen to have the commit. A member that follows one must have it too.
    branches: BTreeSet<Branch>,
    /// By the hash of the other commit.
    answers: BTreeMap<String, Answer>,
    may_fetch: bool,
}

impl CommitCheck {
    pub fn new(commit: Option<Commit>) -> Self {
        Self { commit, branches: BTreeSet::new(), answers: BTreeMap::new(), may_fetch: false }
    }

    pub fn is_given(&self) -> bool {
        self.commit.is_some()
    }

    /// The commit, as messages show it.
    pub fn name(&self) -> String {
        match &self.commit {
            Some(Commit { name, hash: Some(hash), .. }) if is_hex(name) => short(hash).to_owned(),
            Some(Commit { name, hash: Some(hash), .. }) => format!("{name} ({})", short(hash)),
            Some(Commit { name, .. }) => short(name).to_owned(),
            None => String::new(),
        }
    }

    /// Changes whenever an object that needed no commit so far may need it.
    pub fn branch_count(&self) -> usize {
        self.branches.len()
    }

    fn inclusion(&mut self, revisions: &[Revision], is_named: bool) -> Result<Inclusion, NotSynced> {
        let Some(commit) = self.commit.clone() else { return Ok(Inclusion::NotRequired) };
        if is_named && self.followed(revisions).is_empty() {
            let mut candidates = Vec::new();
            for revision in candidates_for(&commit, revisions) {
                candidates.push((self.of_one(revision, &commit)?, &revision.branches));
            }
            match candidates.into_iter().max_by_key(|(inclusion, _)| inclusion.certainty()) {
                Some((inclusion, branches)) if inclusion.has_commit() && !branches.is_empty() => {
                    self.branches.extend(branches.iter().cloned());
                }
                Some((inclusion, _)) => return Ok(inclusion),
                None => return Ok(Inclusion::Unrelated),
            }
        }
        let mut all = Vec::new();
        for revision in self.followed(revisions) {
            all.push(self.of_one(revision, &commit)?);
        }
        Ok(all.into_iter().min_by_key(Inclusion::certainty).unwrap_or(Inclusion::NotRequired))
    }

    fn followed<'a>(&self, revisions: &'a [Revision]) -> Vec<&'a Revision> {
        let is_followed = |revision: &&Revision| self.is_on_a_branch(revision, Branch::is);
        revisions.iter().filter(is_followed).collect()
    }

    fn is_on_a_branch(&self, revision: &Revision, are_same: fn(&Branch, &Branch) -> bool) -> bool {
        revision.branches.iter().any(|branch| self.branches.iter().any(|known| are_same(branch, known)))
    }

    /// Whether one of these revisions lacks the commit, and its branch may be the commit's under another name.
    pub fn may_be_required_of(&self, revisions: &[Revision]) -> bool {
        let Some(commit) = &self.commit else { return false };
        revisions.iter().any(|revision| self.is_on_a_branch(revision, Branch::may_be) && !revision.is(commit))
    }

    fn of_one(&mut self, revision: &Revision, commit: &Commit) -> Result<Inclusion, NotSynced> {
        if revision.is(commit) {
            return Ok(Inclusion::Same);
        }
        let Some(other) = &revision.commit else { return Ok(Inclusion::Unrelated) };
        let unasked = Answer { ancestry: None, due: Some(Moment::default()) };
        let ancestry = self.answers.entry(other.clone()).or_insert(unasked).ancestry.clone();
        let name = self.name();
        let other = short(other);
        Ok(match ancestry.ok_or(NotSynced::Pending)? {
            Ancestry::Earlier => Inclusion::Earlier,
            Ancestry::Contains => Inclusion::Overtaken(other.to_owned()),
            Ancestry::Reverts(Some(revert)) => {
                Inclusion::Reverted(format!("{name} was reverted by {}", short(&revert)))
            }
            Ancestry::Reverts(None) => {
                Inclusion::Reverted(format!("{name} was reverted: {other} lacks some or all of its changes"))
            }
            Ancestry::Unrelated => Inclusion::Unrelated,
            Ancestry::Unknown(missing) => Inclusion::Unknown(missing),
        })
    }

    /// Says that the controller has seen the commit, or what it has in its place.
    pub fn seen_or_not(&self, controller: &str, newest: &Checked) -> String {
        let name = self.name();
        let has = &newest.name;
        let is_too_short = name.len() < MIN_PREFIX_LENGTH && has.starts_with(&name);
        match &newest.inclusion {
            Inclusion::Unknown(_) if is_too_short => {
                format!("{controller} has {has}; a prefix that Git does not know needs {MIN_PREFIX_LENGTH} digits")
            }
            Inclusion::Unknown(missing) => {
                format!(
                    "{controller} has {has}, and not {name}; whether that contains it is not known, since {missing}"
                )
            }
            inclusion if inclusion.suffices() => format!("{controller} has seen {has}"),
            _ => format!("{controller} has not seen {name} yet; it has {has}"),
        }
    }

    /// The stage, if the controller has moved on from the commit and Git cannot say to what. Waiting will not help.
    pub fn if_overtaken_unchecked(&self, newest: &Checked, applied_before: Vec<Revision>) -> Option<Stage> {
        let commit = self.commit.as_ref()?;
        let Inclusion::Unknown(missing) = &newest.inclusion else { return None };
        if !applied_before.iter().any(|revision| revision.is(commit)) {
            return None;
        }
        Some(Stage::Failing(format!(
            "{} was applied and then overtaken by {}; whether that reverts it is not known, since {missing}",
            self.name(),
            newest.name
        )))
    }

    /// Whether an error that names no commit is new enough to be about this one, and is not what this one fixes.
    pub fn may_have_caused(&self, error_at: Option<Timestamp>, now: Now) -> bool {
        let made_at = self.commit.as_ref().and_then(|commit| commit.made_at);
        let earliest = made_at.into_iter().chain(now.server_time_at(Moment::default())).min();
        // The times in objects are in whole seconds.
        error_at.zip(earliest).is_some_and(|(error_at, earliest)| error_at.as_second() >= earliest.as_second())
    }

    /// Lets Git fetch the commits that it lacks, and asks again about each of them.
    pub fn allow_fetching(&mut self) {
        if self.may_fetch {
            return;
        }
        self.may_fetch = true;
        for answer in self.answers.values_mut().filter(|answer| answer.due.is_some()) {
            answer.due = Some(Moment::default());
        }
    }

    pub fn take_questions(&mut self, now: Moment) -> Vec<AncestryRequest> {
        let mut questions = Vec::new();
        for (other, answer) in &mut self.answers {
            if answer.due.take_if(|due| *due <= now).is_some() {
                questions.push(AncestryRequest { other: other.clone(), may_fetch: self.may_fetch });
            }
        }
        questions
    }

    pub fn note_answer(&mut self, question: AncestryRequest, ancestry: Ancestry, now: Moment) {
        let due = match ancestry {
            Ancestry::Unknown(_) if self.may_fetch && !question.may_fetch => Some(now),
            Ancestry::Unknown(_) => Some(now + ASK_AGAIN_AFTER),
            _ => None,
        };
        self.answers.insert(question.other, Answer { ancestry: Some(ancestry), due });
    }

    pub fn next_wake(&self) -> Option<Moment> {
        self.answers.values().filter_map(|answer| answer.due).min()
    }
}

/// The sources that the commit can be meant for.
fn candidates_for<'a>(commit: &Commit, revisions: &'a [Revision]) -> Vec<&'a Revision> {
    let mut candidates: Vec<_> = revisions.iter().filter(|revision| revision.is_known()).collect();
    // The repository with a chart's values can have a tag of the same name as the chart's version.
    if is_a_version(&commit.name) && candidates.iter().any(|revision| revision.version.is_some()) {
        candidates.retain(|revision| revision.version.is_some());
    }
    // An exact match spares the questions about the other sources, whose repositories Git does not have.
    match candidates.iter().find(|revision| revision.is(commit)) {
        Some(exact) => vec![exact],
        None => candidates,
    }
}
