//! Sanitizes text from the cluster: it must not start a line, drive a terminal or command a CI runner.

/// Runners act on these wherever they stand in a line: GitHub's older form, Azure Pipelines' and TeamCity's.
const CI_COMMAND_PREFIXES: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// Control characters, line separators, bidirectional overrides, and the two characters that XML forbids.
fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Replaces the `##` at the start of each CI command with `hashes`.
fn break_ci_commands(text: String, hashes: &str) -> String {
    let mut parts = text.split('#');
    let mut safe = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let continues =
            |prefix: &&str| part.get(..prefix.len() - 2).is_some_and(|start| start.eq_ignore_ascii_case(&prefix[2..]));
        if safe.ends_with('#') && CI_COMMAND_PREFIXES.iter().any(continues) {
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
fn break_leading_command(line: &str) -> String {
    let is_command = line.trim_start().strip_prefix("::").is_some_and(|rest| rest.contains("::"));
    if is_command { line.replacen("::", ": :", 1) } else { line.to_owned() }
}

pub fn one_line(text: &str) -> String {
    let spaced: String =
        text.chars().map(|character| if character.is_whitespace() { ' ' } else { character }).collect();
    let plain = anstream::adapter::strip_str(&spaced).to_string().replace(is_unsafe, "");
    break_leading_command(&break_ci_commands(plain, "# #"))
}

/// For a format in which the user has asked for line breaks and tabs.
pub fn content(text: &str) -> String {
    let plain = text.replace(|character| is_unsafe(character) && character != '\n' && character != '\t', "");
    break_ci_commands(plain, "# #").split_inclusive('\n').map(break_leading_command).collect()
}

/// Spells out the characters that would be removed or could not be seen, since in a diff they may be the change.
pub fn escape_invisible(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        // Format characters, variation selectors and tags.
        let has_no_width = matches!(
            character,
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}'
        );
        let code = u32::from(character);
        match character {
            ' ' | '\t' | '\n' => escaped.push(character),
            '\r' => escaped.push_str("\\r"),
            '\u{10000}'.. if has_no_width => escaped.push_str(&format!("\\U{code:08x}")),
            _ if has_no_width || is_unsafe(character) || character.is_whitespace() => {
                escaped.push_str(&format!("\\u{code:04x}"))
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

/// JSON leaves some unsafe characters unescaped. They can only be inside its strings, where an escape means the same.
pub fn json(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if is_unsafe(character) && character != '\n' {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    break_ci_commands(escaped, "#\\u0023")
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
        #![proptest_config(crate::output::tests::seeded(512))]

        #[test]
        fn no_text_becomes_a_command(text in "(#|##|\\[|vso\\[|::|:|\n|\r|\u{1b}|\u{1b}\\[0m|\u{202e}| |a|é){0,12}") {
            let encoded = json(&serde_json::Value::from(&*text).to_string());
            prop_assert_eq!(&serde_json::from_str::<String>(&encoded).unwrap(), &text);
            prop_assert!(!one_line(&text).contains('\n'));
            for line in [one_line(&text), content(&text), encoded].iter().flat_map(|safe| safe.split('\n')) {
                prop_assert!(!line.contains(is_unsafe) && !CI_COMMAND_PREFIXES.iter().any(|prefix| line.contains(prefix)));
                prop_assert!(!line.trim_start().strip_prefix("::").is_some_and(|rest| rest.contains("::")));
            }
        }
    }
}
