//! Finds what has the form of a credential, whether or not its value is known.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::Regex;

use super::patterns::is_common_word;

/// One form that a credential can have.
struct Form {
    /// The text must have one of these in lower case. Most have none, and compiling a pattern takes a millisecond.
    hints: &'static [&'static str],
    /// The first of its groups that takes part in a match is the credential.
    pattern: &'static str,
    /// Rules out what the pattern alone cannot.
    accepts: fn(&str) -> bool,
    compiled: OnceLock<Option<Regex>>,
}

impl Form {
    const fn new(hints: &'static [&'static str], pattern: &'static str, accepts: fn(&str) -> bool) -> Self {
        Self { hints, pattern, accepts, compiled: OnceLock::new() }
    }
}

/// The endings of the names under which a credential is given.
macro_rules! names {
    () => {
        concat!(
            r"(?i-u:password|passwd|passphrase|(?:\b|_)(?:pass|pwd|sig)|secret|token|credentials?|signature",
            r"|(?:api|access|account|secret|private|signing|encryption|licen[cs]e|master)[_.-]?key(?:_base)?)"
        )
    };
}
const NAME_HINTS: &[&str] = &["pass", "pwd", "sig", "secret", "token", "credential", "key"];

static FORMS: [Form; 13] = [
    // The password of a URL, or a token in place of its user.
    Form::new(&["://"], r#"://(?:[^\s/:"]*:([^\s"]+)@|[^\s/:"]*:([^\s"@]+)…|([^\s/:@"]{16,})@)"#, is_not_a_port),
    // The password of a MySQL address in Go.
    Form::new(&["@tcp(", "@unix("], r#":([^\s"]+)@(?:tcp|unix)\("#, |_| true),
    // `"token": "value"`, `password='value'` and the like.
    Form::new(NAME_HINTS, concat!(names!(), r#"["']? *(?:[:=]|=>) *b?(?:"((?:\\.|[^"\\])+)|'([^']+))"#), |_| true),
    Form::new(NAME_HINTS, concat!(names!(), r#"=([^\s"'=&/][^\s"&]{3,})"#), |_| true),
    // `token: value` and `--password value`.
    Form::new(
        NAME_HINTS,
        concat!("(?:", names!(), "(?:: *| = )|--[a-z-]*", names!(), r#" )([^\s"',=/<-][^\s",]{5,})"#),
        is_not_prose,
    ),
    // A password of letters alone: as Go prints a struct, at the end of a line, and in XML. And one that looks like a path.
    Form::new(
        &["passw"],
        r#"(?m)(?i-u:password|passwd)(?::([^\s"'\]}]+)|(?:: +| = )([^\s"']+) *$|>([^<]+)</|=(/[^\s"&]+))"#,
        |_| true,
    ),
    Form::new(&["bearer ", "basic "], r"(?i-u:bearer|basic) ([A-Za-z0-9._~+/=-]{8,})", is_not_prose),
    Form::new(
        &["authorization"],
        r#"(?i-u:authorization["']?[:=] *["'\[]*(?:token|apikey|bearer|basic)) ([^\s"'\]]+)"#,
        |_| true,
    ),
    // JSON web tokens, and the tokens of AWS, GitHub, GitLab, Slack, Stripe, Google and Vault.
    Form::new(
        &[
            "eyj",
            "akia",
            "asia",
            "ghp_",
            "gho_",
            "ghs_",
            "ghu_",
            "ghr_",
            "github_pat_",
            "glpat-",
            "xox",
            "_live_",
            "aiza",
            "hvs.",
        ],
        r"(?-u:\b)((?:eyJ|AKIA|ASIA|gh[posur]_|github_pat_|glpat-|xox[a-z]-|[sr]k_live_|AIza|hvs\.)[A-Za-z0-9._-]{16,})",
        |_| true,
    ),
    // An error of Argo CD's or Flux's can quote a Secret's manifest, as JSON or as Go prints a map. Its kind may be the
    // very thing that is missing.
    Form::new(
        &["\"apiversion\"", "\"stringdata\""],
        r#""(?:data|stringData)": ?\{((?:"(?:\\.|[^"\\])*"|[^"}])+)"#,
        |_| true,
    ),
    Form::new(
        &["data:map["],
        r"(?s)[\[ ](?:data|stringData):map\[(.+?)(?:\] (?:immutable|kind|metadata|type):|\z)",
        |_| true,
    ),
    // A value in braces with no quotes around it is a map to YAML, whose parser then quotes it.
    Form::new(&["invalid map key: "], r"invalid map key: (map\[.*\})", |_| true),
    Form::new(&["private key-----"], r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.+?)(?:-----END|\z)", begins_like_a_key),
];

/// The hints of all forms. Every text of every report is searched, so one pass must do for those that have none.
static ANY_HINT: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    // The default, a DFA, takes longer to build than most commands spend searching.
    let kind = Some(AhoCorasickKind::ContiguousNFA);
    AhoCorasick::builder().kind(kind).ascii_case_insensitive(true).build(FORMS.iter().flat_map(|form| form.hints)).ok()
});

/// The ranges of the text that have the form of a credential.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let may_have_a_hint = ANY_HINT.as_ref().is_none_or(|hints| hints.is_match(text));
    let mut found = if may_have_a_hint { find_forms(text) } else { Vec::new() };
    if is_a_private_key_line(text.trim()) {
        found.push(0..text.len());
    }
    found
}

fn find_forms(text: &str) -> Vec<Range<usize>> {
    let lower_case = text.to_ascii_lowercase();
    let mut found = Vec::new();
    for form in FORMS.iter().filter(|form| form.hints.iter().any(|hint| lower_case.contains(hint))) {
        let regex = form.compiled.get_or_init(|| Regex::new(form.pattern).ok());
        for groups in regex.iter().flat_map(|regex| regex.captures_iter(text)) {
            let Some(credential) = groups.iter().skip(1).flatten().next() else { continue };
            if (form.accepts)(credential.as_str()) && !is_common_word(credential.as_str().as_bytes()) {
                found.push(credential.range());
            }
        }
    }
    found
}

/// In `oci://registry:5000/chart@sha256:…`, what stands between the colon and the at sign is a port and a path.
fn is_not_a_port(text: &str) -> bool {
    let after_digits = text.trim_start_matches(|character: char| character.is_ascii_digit());
    after_digits.len() == text.len() || !after_digits.starts_with(['/', '?'])
}

/// Go joins the causes of an error with colons, as in `cannot load secret: tls.crt: no such file`.
fn is_not_prose(text: &str) -> bool {
    let word = text.trim_end_matches(['.', ';', ')']);
    !word.ends_with(':') && word.chars().skip(1).any(|character| !character.is_lowercase())
}

/// A script can mention the first line of a key, as when it searches a file for that.
fn begins_like_a_key(text: &str) -> bool {
    const CHECKED_BYTES: usize = 4;
    text.trim_start()
        .bytes()
        .take(CHECKED_BYTES)
        .all(|byte| byte.is_ascii_alphanumeric() || b"+/\\%&".contains(&byte) || !byte.is_ascii())
}

/// A log comes line by line, so a private key in it is seen without the line that announces it.
fn is_a_private_key_line(line: &str) -> bool {
    const LINE_LENGTHS: [usize; 3] = [64, 70, 76];
    LINE_LENGTHS.contains(&line.len())
        && line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
        && line.bytes().any(|byte| byte.is_ascii_uppercase())
        && line.bytes().any(|byte| byte.is_ascii_lowercase())
}
