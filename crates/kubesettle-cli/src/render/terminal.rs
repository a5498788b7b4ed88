//! Writes text that may come from the cluster.

use std::io::{self, Write};

pub fn result(line: &str) {
    write(io::stdout(), &format!("{}\n", one_line(line)));
}

pub fn note(line: &str) {
    write(io::stderr(), &format!("{}\n", one_line(line)));
}

/// For a format in which the user has asked for line breaks and tabs.
pub fn content(text: &str) {
    write(io::stdout(), &text.replace(|it| is_steering(it) && it != '\n' && it != '\t', ""));
}

/// JSON leaves some steering characters bare, and they can only be inside its strings.
pub fn json(text: &str) {
    let mut escaped = String::new();
    for character in text.chars().chain(['\n']) {
        if is_steering(character) && character != '\n' {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    write(io::stdout(), &escaped);
}

/// A closed pipe is ignored: the exit code says whether the rollout worked, and nothing else.
fn write(mut stream: impl Write, text: &str) {
    let _ = stream.write_all(text.as_bytes()).and_then(|()| stream.flush());
}

fn is_steering(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from the cluster must not start a line of its own, drive the terminal or reverse what follows it.
fn one_line(text: &str) -> String {
    text.chars().map(|it| if it.is_whitespace() { ' ' } else { it }).filter(|it| !is_steering(*it)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_from_the_cluster_stays_on_its_line() {
        assert_eq!(super::one_line("no\n::error::x\u{1b}[2J\u{9b}1m\u{202e}é"), "no ::error::x[2J1mé");
    }
}
