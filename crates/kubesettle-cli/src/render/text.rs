//! Makes text from the cluster harmless: it must not start a line, drive a terminal or command a CI runner.

use std::time::Duration;

/// Runners act on these wherever they stand in a line: GitHub's older form, Azure Pipelines' and TeamCity's.
const COMMAND_MARKS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

fn is_steering(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Puts `hashes` in place of the two that begin each mark.
fn without_marks(text: String, hashes: &str) -> String {
    let mut parts = text.split('#');
    let mut safe = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_mark = |mark: &&str| part.get(..mark.len() - 2).is_some_and(|it| it.eq_ignore_ascii_case(&mark[2..]));
        if safe.ends_with('#') && COMMAND_MARKS.iter().any(is_mark) {
            safe.pop();
            safe.push_str(hashes);
        } else {
            safe.push('#');
        }
        safe.push_str(part);
    }
    safe
}

/// GitHub reads `::NAME …::` as a command, also after spaces. An IPv6 address is left alone.
fn without_leading_command(line: &str) -> String {
    let is_command = line.trim_start().strip_prefix("::").is_some_and(|rest| rest.contains("::"));
    if is_command { line.replacen("::", ": :", 1) } else { line.to_owned() }
}

pub fn one_line(text: &str) -> String {
    let spaced: String = text.chars().map(|it| if it.is_whitespace() { ' ' } else { it }).collect();
    let plain = anstream::adapter::strip_str(&spaced).to_string().replace(is_steering, "");
    without_leading_command(&without_marks(plain, "# #"))
}

/// For a format in which the user has asked for line breaks and tabs.
pub fn content(text: &str) -> String {
    let plain = text.replace(|it| is_steering(it) && it != '\n' && it != '\t', "");
    without_marks(plain, "# #").split_inclusive('\n').map(without_leading_command).collect()
}

/// JSON leaves some of these bare. They can only be inside its strings, where an escape means the same.
pub fn json(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if is_steering(character) && character != '\n' {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    without_marks(escaped, "#\\u0023")
}

pub fn seconds(duration: Duration) -> String {
    format!("{:.1}s", duration.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn text_from_the_cluster_stays_on_its_line() {
        assert_eq!(one_line("no\n::error::x\u{1b}[2J\u{9b}1m\u{202e}é"), "no ::error::x1mé");
        assert_eq!(
            one_line("  ::add-mask::x ###[error] ##VSO[task] ## fine"),
            "  : :add-mask::x ## #[error] # #VSO[task] ## fine"
        );
        assert_eq!(content("::1\n ::stop-commands::x\n"), "::1\n : :stop-commands::x\n");
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn no_text_becomes_a_command(text in "(#|##|\\[|vso\\[|::|:|\n|\r|\u{1b}|\u{1b}\\[0m|\u{202e}| |a|é){0,12}") {
            let encoded = json(&serde_json::Value::from(&*text).to_string());
            prop_assert_eq!(&serde_json::from_str::<String>(&encoded).unwrap(), &text);
            prop_assert!(!one_line(&text).contains('\n'));
            for line in [one_line(&text), content(&text), encoded].iter().flat_map(|safe| safe.split('\n')) {
                prop_assert!(!line.contains(is_steering) && !COMMAND_MARKS.iter().any(|mark| line.contains(mark)));
                prop_assert!(!line.trim_start().strip_prefix("::").is_some_and(|rest| rest.contains("::")));
            }
        }
    }
}
