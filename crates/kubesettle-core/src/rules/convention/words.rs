//! Splits a name or a phrase into words. A list of words to compare them with is one string, separated by spaces.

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
            if letter.is_uppercase()
                && (follows_lower || letters.get(index + 1).is_some_and(|next| next.is_lowercase()))
            {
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

    pub fn as_slice(&self) -> &[String] {
        &self.0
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

pub fn is_among(word: &str, list: &str) -> bool {
    let is_edge = |at: Option<usize>| at.and_then(|at| list.as_bytes().get(at)).is_none_or(|byte| *byte == b' ');
    list.match_indices(word).any(|(at, _)| is_edge(at.checked_sub(1)) && is_edge(Some(at + word.len())))
}
