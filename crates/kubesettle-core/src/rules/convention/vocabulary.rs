//! What operators mean by the words in their phases, reasons, and names of conditions and fields.

use self::Sentiment::{Bad, Busy, Good, Paused};
use super::words::{Words, is_among};

/// What a word or phrase says of an object. Where a phrase has several, the least decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sentiment {
    Paused,
    Bad,
    Busy,
    Good,
}

/// Words that speak for the whole object. Where several are there, the first counts.
const CONCLUSIVE: &str = "ready succeeded successful success complete completed finished done";
/// Words that say that the object works, though a part of it may not.
const WORKING: &str = "available healthy established programmed deployed installed online operational running active bound \
    provisioned green ok up live serving stable steady normal";
/// Words that say that one step has gone well.
const ACCOMPLISHED: &str = "synced sync synchronized synchronised reconciled applied accepted admitted valid validated \
    verified configured connected reachable resolved issued published registered updated upgraded uptodate current \
    exists present enforced compliant passed approved attached loaded imported ensured fulfilled satisfied promoted \
    released allocated assigned enabled built consistent converged succeed successfully processed served matching formed";
/// Words that give the result of a check, so that their negation is an error. "Not running" can be a normal state.
const CHECKS: &str = "valid validated verified healthy ok synced synchronized synchronised reconciled uptodate applied \
    accepted admitted approved allowed authorized passed compliant compatible consistent connected reachable satisfied \
    success succeeded successful";
/// Words for steps that come early in an object's life, and so show nothing of the end.
const PRELIMINARY: &str = "initialized initialised scheduled created started submitted launched observed";
const BAD: &str = "fail fails failed failing failure failures error errors errored err erroring degraded unhealthy \
    invalid unavailable unready unreachable unschedulable unrecoverable unauthorized unsupported unsuccessful unable \
    unsatisfiable unresolved unsynced unbound unstable unresponsive denied rejected refused forbidden declined blocked \
    stalled stuck broken crash crashed crashing crashloop backoff conflict conflicted conflicting missing lost down \
    offline disconnected expired exceeded timeout timedout aborted canceled cancelled red critical fatal terminal \
    faulted fault abnormal misconfigured insufficient incompatible inconsistent mismatch noncompliant orphaned \
    cannot exception problem problems bad dead killed evicted revoked rollback rolledback outofsync outdated stale \
    notready notfound inaccessible irreconcilable corrupted fallback";
const BUSY: &str = "pending progress inprogress queued queue new init unknown wait initial requested yellow partial \
    partially incomplete retry rollout bootstrap setup deleted terminated warning warn required needed undefined \
    readyto readyfor scaleup scaledown cleanup startup warmup";
const PAUSED: &str = "paused suspended hibernated hibernating halted stopped";
/// Words that end in -ing, and yet name a thing or a lasting state.
const NOT_ACTIVITIES: &str = "running serving listening streaming watching working monitoring logging networking \
    routing binding peering mapping sharding autoscaling tracing alerting billing messaging eventing string ring ping \
    thing existing remaining replicating mirroring tracking operating functioning passing accepting enforcing \
    managing leading following protecting";
const NEGATIONS: &str = "not no non never without";
/// Words that add nothing to the word beside them: `ResourceReady` is `Ready`, and `UpgradeFailed` is `Failed`.
const FILLERS: &str = "is all overall resource resources cluster app application instance operator custom cr ack \
    condition status reconcile reconciliation update upgrade install installation deploy release apply create creation \
    config configuration spec validation to use";
/// A reason or state with such a phrase is about something that was not asked for.
const NOT_ASKED_FOR: [&str; 12] = [
    "disabled",
    "not enabled",
    "not required",
    "not needed",
    "not applicable",
    "not requested",
    "not specified",
    "not used",
    "not in use",
    "unused",
    "skipped",
    "unmanaged",
];

/// Reads words as they are meant for one kind.
pub struct Vocabulary {
    kind: Words,
    /// Whether the kind does one piece of work and ends, so that "running" means "not yet".
    pub runs_once: bool,
    /// Whether the kind is named as settings are, which something else reads and few controllers report on.
    pub is_settings: bool,
}

impl Vocabulary {
    pub fn of(kind: &str) -> Self {
        const TASKS: &str = "job run backup restore workflow task build migration snapshot test experiment scan \
            request execution operation export import";
        let kind = Words::of(kind);
        let runs_once = kind.without("set").ends_in(TASKS) && !kind.has_any("cron scheduled schedule scaled recurring");
        let is_settings = kind.ends_in("template config configuration settings profile class hook schedule");
        Self { kind, runs_once, is_settings }
    }

    fn sentiment_of_word(&self, word: &str) -> Option<Sentiment> {
        if self.runs_once && is_among(word, "running active started created scheduled submitted accepted") {
            Some(Busy)
        } else if is_among(word, BAD) {
            Some(Bad)
        } else if is_among(word, PAUSED) {
            Some(Paused)
        } else if [CONCLUSIVE, WORKING, ACCOMPLISHED].iter().any(|list| is_among(word, list)) {
            Some(Good)
        } else {
            let is_activity = word.ends_with("ing") && !is_among(word, NOT_ACTIVITIES) && !self.kind.has_any(word);
            if is_activity || is_among(word, BUSY) { Some(Busy) } else { None }
        }
    }

    /// The sentiment of a phase or a reason, such as `UpgradeFailed` or "Cluster in healthy state".
    pub fn sentiment(&self, words: &Words) -> Option<Sentiment> {
        let mut negation = None;
        let mut sentiments = Vec::new();
        for (position, word) in words.as_slice().iter().enumerate() {
            // In NoQuotaFailed the failure stands, but not in NoErrors or NoSyncErrors.
            let is_negated = negation.is_some_and(|at| at + 1 == position || word.ends_with('s'));
            match self.sentiment_of_word(word) {
                _ if is_among(word, NEGATIONS) => negation = Some(position),
                Some(Good) if negation.is_some() => return Some(Bad),
                _ if negation.is_some()
                    && (is_among(word, PRELIMINARY) || is_among(word, "found running active accepted")) =>
                {
                    return Some(Bad);
                }
                Some(Bad) if is_negated => sentiments.push(Good),
                Some(_) if is_negated => {}
                sentiment => sentiments.extend(sentiment),
            }
        }
        // Alone these are stages. Beside other words they only name what those are about.
        if words.count() == 1
            && words.has_any("initialization initialisation creation installation preparation reconciliation")
        {
            return Some(Busy);
        }
        let is_awaited = words.has_any("waiting awaiting wait pending partially");
        let is_over = words.ends_in("complete completed succeeded successful success finished done");
        match sentiments.into_iter().min() {
            Some(Busy) if is_over && !is_awaited => Some(Good),
            sentiment => sentiment,
        }
    }

    /// Whether the words deny something that `sentiment` does not know, as `RequirementsNotMet` and `Inactive` do.
    pub fn is_denial(&self, words: &Words) -> bool {
        let is_opposite_of_good = |word: &String| {
            let mut stems = ["un", "in", "non", "dis"].into_iter().filter_map(|prefix| word.strip_prefix(prefix));
            // InSync is also written as one word.
            stems.any(|stem| {
                stem != "sync" && (self.sentiment_of_word(stem) == Some(Good) || is_among(stem, PRELIMINARY))
            })
        };
        let denies_unknown_word = |pair: &[String]| pair[0] == "not" && self.sentiment_of_word(&pair[1]).is_none();
        !is_not_asked_for(words)
            && (words.as_slice().iter().any(is_opposite_of_good)
                || words.as_slice().windows(2).any(denies_unknown_word))
    }

    /// Whether a state or reason says that something is broken. Other bad words, such as "down", can be meant to last.
    pub fn is_broken(&self, words: &Words) -> bool {
        const BROKEN: &str = "fail failed failing failure error errored err crash crashed crashloop backoff timedout \
            unhealthy degraded faulted broken invalid rejected denied unschedulable";
        words.has_any(BROKEN) && self.sentiment(words) == Some(Bad)
    }

    /// What a condition or flag of this name says when it is true. In a name the last word is the verb, so
    /// `ScalingActive` is good and `ErrorPagesReady` too.
    pub fn polarity(&self, name: &Words) -> Option<Sentiment> {
        if name.has_any("warning warnings warn deprecated") || name.ends_in("enabled unknown") {
            return None;
        }
        let last = self.sentiment_of_word(name.as_slice().last()?);
        match self.sentiment(name) {
            sentiment if name.has_any(NEGATIONS) || name.has_any("waiting awaiting pending partially") => sentiment,
            _ if last == Some(Good) && !name.has_any("failed rollback") => last,
            Some(Busy) if last.is_none() && !name.has_any("rolling") => None,
            sentiment => sentiment,
        }
    }

    /// How much these words show, if they are good ones.
    pub fn rank(&self, words: &Words) -> Rank {
        match self.main_word(words).map_or(Rank::Partial, |main_word| Rank::of(&main_word)) {
            _ if words.has_any(NEGATIONS) => Rank::Partial,
            // That the controller has done its round says little of what it has started.
            Rank::Conclusive(_) if words.has_any("reconcile reconciliation apply config configuration validation") => {
                Rank::WEAKEST_WORKING
            }
            rank => rank,
        }
    }

    /// Whether these words name nothing narrower than the object.
    pub fn is_about_the_whole(&self, words: &Words) -> bool {
        words.without(FILLERS).has_only(&self.kind.joined())
    }

    pub fn names_the_kind(&self, name: &Words) -> bool {
        name.has_any(&self.kind.joined())
    }

    /// The one word that a name comes down to, if it is about the object as a whole.
    pub fn main_word(&self, name: &Words) -> Option<String> {
        let rest = name.without(FILLERS).without(NEGATIONS).without("in");
        let own = rest.without(&self.kind.joined());
        match (rest.as_slice(), own.as_slice()) {
            ([only], _) | (_, [only]) => Some(only.clone()),
            _ => None,
        }
    }
}

/// How much a good word shows. The least is the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// With the word's position in its list.
    Conclusive(usize),
    Working(usize),
    Partial,
}

impl Rank {
    pub const WEAKEST_WORKING: Self = Self::Working(usize::MAX);

    fn of(word: &str) -> Self {
        let position = |list: &str| list.split(' ').position(|listed| listed == word);
        position(CONCLUSIVE).map(Self::Conclusive).or(position(WORKING).map(Self::Working)).unwrap_or(Self::Partial)
    }
}

pub fn is_preliminary(name: &Words) -> bool {
    name.ends_in(PRELIMINARY)
}

pub fn is_check(name: &Words) -> bool {
    name.ends_in(CHECKS) && !name.has_any(NEGATIONS)
}

pub fn is_not_asked_for(reason: &Words) -> bool {
    let reason = reason.joined();
    NOT_ASKED_FOR.iter().any(|phrase| reason.contains(phrase))
}

pub fn is_failure(text: &str) -> bool {
    let words = Words::of(text);
    words.has_any("failed failure error errored aborted canceled cancelled timedout")
        && !words.has_any("retry retrying")
}

/// Whether the name is that of a step that nothing ends with. Some kinds do end with "created" or "started".
pub fn is_only_a_beginning(name: &Words) -> bool {
    is_preliminary(name) && !name.ends_in("created started")
}
