//! What operators mean by the words in their phases, reasons, and names of conditions and fields.

use self::Tone::{Bad, Busy, Good, Paused};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Paused,
    Bad,
    Busy,
    Good,
}

/// Each speaks for the whole object. Where several are there, the first counts.
const CONCLUSIVE: &str = "ready succeeded successful success complete completed finished done";
/// Each says that the object works, though a part of it may not.
const WORKING: &str = "available healthy established programmed deployed installed online operational running active bound \
    provisioned green ok up live serving stable steady normal";
/// Each says that one step has gone well.
const ACCOMPLISHED: &str = "synced sync synchronized synchronised reconciled applied accepted admitted valid validated \
    verified configured connected reachable resolved issued published registered updated upgraded uptodate current \
    exists present enforced compliant passed approved attached loaded imported ensured fulfilled satisfied promoted \
    released allocated assigned enabled built consistent converged succeed successfully processed served matching formed";
/// Each is the answer to a check, so its denial is a fault. That of "running" or "attached" can be a normal state.
const CHECKS: &str = "valid validated verified healthy ok synced synchronized synchronised reconciled uptodate applied \
    accepted admitted approved allowed authorized passed compliant compatible consistent connected reachable satisfied \
    success succeeded successful";
/// Each comes early in an object's life, so it shows nothing of the end.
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
/// They end in -ing, and yet name a thing or a lasting state.
const NOT_ACTIVITIES: &str = "running serving listening streaming watching working monitoring logging networking \
    routing binding peering mapping sharding autoscaling tracing alerting billing messaging eventing string ring ping \
    thing existing remaining replicating mirroring tracking operating functioning passing accepting enforcing \
    managing leading following protecting";
const NEGATIONS: &str = "not no non never without";
/// In a name, these add nothing to the word beside them: `ResourceReady` is `Ready`, and `UpgradeFailed` is `Failed`.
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
/// Phrases that are read as one word. The first that fits counts.
const IDIOMS: [(&str, &str); 16] = [
    (" ready to use ", " ready "),
    (" ready for use ", " ready "),
    (" ready to serve ", " ready "),
    (" up to date ", " uptodate "),
    (" out of sync ", " outofsync "),
    (" timed out ", " timedout "),
    (" back off ", " backoff "),
    (" rolled back ", " rolledback "),
    (" roll back ", " rollback "),
    (" ready to ", " readyto "),
    (" ready for ", " readyfor "),
    (" scale up ", " scaleup "),
    (" scale down ", " scaledown "),
    (" clean up ", " cleanup "),
    (" start up ", " startup "),
    (" warm up ", " warmup "),
];

fn is_among(word: &str, list: &str) -> bool {
    let is_edge = |at: Option<usize>| at.and_then(|at| list.as_bytes().get(at)).is_none_or(|byte| *byte == b' ');
    list.match_indices(word).any(|(at, _)| is_edge(at.checked_sub(1)) && is_edge(Some(at + word.len())))
}

/// A name or phrase as its words, in lower case.
#[derive(Clone, Debug)]
pub struct Words(Vec<String>);

impl Words {
    /// Splits `HEALTH_OK`, `TLSReady` and `in-progress` alike. Numbers are dropped.
    pub fn of(text: &str) -> Self {
        const MAX_LETTERS: usize = 200;
        let start: String = text.chars().take(MAX_LETTERS).collect();
        let letters: Vec<_> = start.replace("n't", "n not").chars().collect();
        let mut spaced = String::new();
        for (index, letter) in letters.iter().enumerate() {
            let follows_lower = index > 0 && letters[index - 1].is_lowercase();
            if letter.is_uppercase() && (follows_lower || letters.get(index + 1).is_some_and(|it| it.is_lowercase())) {
                spaced.push(' ');
            }
            spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
        }
        let mut spaced = format!(" {} ", spaced.split_whitespace().collect::<Vec<_>>().join(" "));
        for (idiom, word) in IDIOMS {
            if spaced.contains(idiom) {
                spaced = spaced.replace(idiom, word);
            }
        }
        Self(spaced.split_whitespace().map(str::to_owned).collect())
    }

    pub fn has_any(&self, list: &str) -> bool {
        self.0.iter().any(|word| is_among(word, list))
    }

    pub fn has_only(&self, list: &str) -> bool {
        self.0.iter().all(|word| is_among(word, list))
    }

    pub fn ends_in(&self, list: &str) -> bool {
        self.0.last().is_some_and(|word| is_among(word, list))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    pub fn without(&self, list: &str) -> Self {
        Self(self.0.iter().filter(|word| !is_among(word, list)).cloned().collect())
    }

    pub fn joined(&self) -> String {
        self.0.join(" ")
    }
}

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

    fn tone_of_word(&self, word: &str) -> Option<Tone> {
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
            (is_activity || is_among(word, BUSY)).then_some(Busy)
        }
    }

    /// Of a phase or a reason, such as `UpgradeFailed` or "Cluster in healthy state".
    pub fn tone(&self, words: &Words) -> Option<Tone> {
        let (mut negation, mut tones) = (None, Vec::new());
        for (place, word) in words.0.iter().enumerate() {
            // In NoQuotaFailed the failure stands, but not in NoErrors or NoSyncErrors.
            let is_denied = negation.is_some_and(|at| at + 1 == place || word.ends_with('s'));
            match self.tone_of_word(word) {
                _ if is_among(word, NEGATIONS) => negation = Some(place),
                Some(Good) if negation.is_some() => return Some(Bad),
                _ if negation.is_some()
                    && (is_among(word, PRELIMINARY) || is_among(word, "found running active accepted")) =>
                {
                    return Some(Bad);
                }
                Some(Bad) if is_denied => tones.push(Good),
                Some(_) if is_denied => {}
                tone => tones.extend(tone),
            }
        }
        // Alone these are stages. Beside other words they only name what those are about.
        if words.0.len() == 1
            && words.has_any("initialization initialisation creation installation preparation reconciliation")
        {
            return Some(Busy);
        }
        let is_awaited = words.has_any("waiting awaiting wait pending partially");
        let is_over = words.ends_in("complete completed succeeded successful success finished done");
        match tones.into_iter().min() {
            Some(Busy) if is_over && !is_awaited => Some(Good),
            tone => tone,
        }
    }

    /// Whether the words deny something that `tone` cannot place, as `RequirementsNotMet` and `Inactive` do.
    pub fn is_denial(&self, words: &Words) -> bool {
        let is_opposite_of_good = |word: &String| {
            let mut stems = ["un", "in", "non", "dis"].into_iter().filter_map(|prefix| word.strip_prefix(prefix));
            // InSync is also written as one word.
            stems.any(|stem| stem != "sync" && (self.tone_of_word(stem) == Some(Good) || is_among(stem, PRELIMINARY)))
        };
        let denies_unknown_word = |pair: &[String]| pair[0] == "not" && self.tone_of_word(&pair[1]).is_none();
        !is_not_asked_for(words)
            && (words.0.iter().any(is_opposite_of_good) || words.0.windows(2).any(denies_unknown_word))
    }

    /// Whether a state or reason says that something is broken. Other bad words, such as "down", can be meant to last.
    pub fn is_broken(&self, words: &Words) -> bool {
        const BROKEN: &str = "fail failed failing failure error errored err crash crashed crashloop backoff timedout \
            unhealthy degraded faulted broken invalid rejected denied unschedulable";
        words.has_any(BROKEN) && self.tone(words) == Some(Bad)
    }

    /// What a condition or flag of this name says when it is true. In a name the last word is the verb, so
    /// `ScalingActive` is good and `ErrorPagesReady` too.
    pub fn polarity(&self, name: &Words) -> Option<Tone> {
        if name.has_any("warning warnings warn deprecated") || name.ends_in("enabled unknown") {
            return None;
        }
        let last = self.tone_of_word(name.0.last()?);
        match self.tone(name) {
            tone if name.has_any(NEGATIONS) || name.has_any("waiting awaiting pending partially") => tone,
            _ if last == Some(Good) && !name.has_any("failed rollback") => last,
            Some(Busy) if last.is_none() && !name.has_any("rolling") => None,
            tone => tone,
        }
    }

    /// How much these words show, if they are good ones.
    pub fn rank(&self, words: &Words) -> Rank {
        match self.gist(words).map_or(Rank::Partial, |gist| Rank::of(&gist)) {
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
    pub fn gist(&self, name: &Words) -> Option<String> {
        let rest = name.without(FILLERS).without(NEGATIONS).without("in");
        let own = rest.without(&self.kind.joined());
        match (&rest.0[..], &own.0[..]) {
            ([only], _) | (_, [only]) => Some(only.clone()),
            _ => None,
        }
    }
}

/// How much a good word shows. The least is the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// With its place in the list.
    Conclusive(usize),
    Working(usize),
    Partial,
}

impl Rank {
    pub const WEAKEST_WORKING: Self = Self::Working(usize::MAX);

    fn of(word: &str) -> Self {
        let place = |list: &str| list.split(' ').position(|listed| listed == word);
        place(CONCLUSIVE).map(Self::Conclusive).or(place(WORKING).map(Self::Working)).unwrap_or(Self::Partial)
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

/// Whether it is a step that nothing ends with. Some kinds do end with "created" or "started".
pub fn is_only_a_beginning(name: &Words) -> bool {
    is_preliminary(name) && !name.ends_in("created started")
}
