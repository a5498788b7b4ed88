//! Keeps credentials out of messages that name a file or a URL.

use std::net::IpAddr;
use std::path::Path;

/// Base64 and tokens have runs of random letters and digits that are longer than this. File names do not.
const MAX_RANDOM_RUN: usize = 31;

/// Whether a text that should name a file seems to be a file's content, plain or in base64, or a token.
pub fn looks_like_content(text: &str) -> bool {
    let text = text.trim();
    let is_yaml_or_json = text.contains(['\n', '\r']) || text.contains(": ") || text.contains("\":");
    is_yaml_or_json
        || text.contains("-----BEGIN")
        || text.split(|character: char| !character.is_ascii_alphanumeric()).any(is_random)
}

/// A hash in hexadecimal has only one case, and a name in camel case seldom has a digit.
fn is_random(run: &str) -> bool {
    let has = |is_of_class: fn(&u8) -> bool| run.as_bytes().iter().any(is_of_class);
    run.len() > MAX_RANDOM_RUN && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit)
}

/// The name of a file of credentials, in a form that is safe to show.
pub fn credential_path(path: &Path) -> String {
    let name = path.to_string_lossy();
    if looks_like_content(&name) && !path.exists() {
        return "the given file, whose name seems to be a file's content".to_owned();
    }
    hide_url_credentials(&name, &name)
}

/// The path of a URL, with `***` for each segment that seems to be a token.
pub fn hide_tokens_in_path(path: &str) -> String {
    let segments = path.split('/').map(|segment| if looks_like_content(segment) { "***" } else { segment });
    segments.collect::<Vec<_>>().join("/")
}

/// The message without the login and the query of `url`, which can be any text and need not parse.
pub fn hide_url_credentials(message: &str, url: &str) -> String {
    let Some((_, rest)) = url.split_once("://") else { return message.to_owned() };
    let mut message = message.to_owned();
    let query = rest.split_once('?').map(|(_, query)| query);
    if let Some((login, _)) = rest.rsplit_once('@') {
        // With an `@` after a `?`, there is no telling where the login ends and the query begins.
        if login.contains('?') {
            message = message.replace(rest, "***");
        }
        message = message.replace(&format!("{login}@"), "***@");
    }
    // The last `@` can be in the path, and the message can have the URL with another path.
    if let Some((login, _)) = rest.split('/').next().and_then(|authority| authority.rsplit_once('@')) {
        message = message.replace(&format!("{login}@"), "***@");
    }
    if let Some(query) = query {
        message = message.replace(&format!("?{query}"), "?***");
    }
    message
}

/// Whether a `/`, `?` or `#` in the URL's login seems to have ended it early. A parser then takes the start of the
/// login for the host, and the remainder for the path.
pub fn has_unescaped_login(url: &str) -> bool {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let Some((authority, after)) = rest.split_once(['/', '?', '#']) else { return false };
    let address = authority.rsplit('@').next().unwrap_or_default();
    let host = address.rsplit_once(':').map_or(address, |(host, _)| host).trim_matches(['[', ']']);
    let is_plausible_host = host.contains('.') || host == "localhost" || host.parse::<IpAddr>().is_ok();
    after.contains('@') && !is_plausible_host
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_is_distinguished_from_file_names() {
        for content in [
            "apiVersion: v1\nkind: Config",
            "apiVersion: v1 kind: Config",
            r#"{"apiVersion":"v1"}"#,
            "YXBpVmVyc2lvbjogdjEKa2luZDogQ29uZmlnCnVzZXJzOiBbXQo=",
            "-----BEGIN PRIVATE KEY----- AAAA",
        ] {
            assert!(looks_like_content(content), "{content}");
        }
        for name in [
            "/home/me/.kube/config:/home/me/My Clusters/prod.yaml\n",
            r"C:\Users\Me\.kube\config;D:\config",
            "/builds/0123456789abcdef0123456789abcdef01234567/ProductionClusterInWesternEuropeZone/KUBECONFIG",
        ] {
            assert!(!looks_like_content(name), "{name}");
        }
    }

    #[test]
    fn a_url_loses_its_login_and_query_even_if_it_does_not_parse() {
        for (url, shown) in [
            ("ftp://me:p@w/d@a.test/b?token=x", "ftp://***@a.test/b?***"),
            ("ftp://me:p?w@a.test/b", "ftp://***"),
            ("ftp://a.test/b?user=me@a.test&token=x", "ftp://***"),
            ("folder/a@1?.yaml", "folder/a@1?.yaml"),
        ] {
            assert_eq!(hide_url_credentials(url, url), shown);
        }
        let hidden = hide_url_credentials("git fetch https://token@a.test/b.git", "https://token@a.test/b@v1");
        assert_eq!(hidden, "git fetch https://***@a.test/b.git");
    }

    #[test]
    fn an_at_sign_in_the_path_of_a_real_host_is_no_login() {
        for url in ["https://me:12/34@a.test", "https://to/ken@a.test", "https://me:p@s#s@a.test"] {
            assert!(has_unescaped_login(url), "{url}");
        }
        for url in ["https://a.test/b@1", "http://[::1]:80/b@1", "http://localhost/b@1", "http://me:pw@proxy/"] {
            assert!(!has_unescaped_login(url), "{url}");
        }
    }
}
