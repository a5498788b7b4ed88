//! Chooses a proxy from the environment, as kubectl or curl does.

use std::env;
use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

use super::address::{self, AddressError};

#[derive(Debug, thiserror::Error)]
#[error("the proxy in {variable} {reason}")]
pub struct ProxyError {
    variable: &'static str,
    reason: AddressError,
}

/// The values of the environment variables that choose a proxy.
#[derive(Clone, Default)]
pub struct ProxyVariables {
    https: String,
    http: String,
    no_proxy: String,
    covers_loopback: bool,
}

impl ProxyVariables {
    /// The variables as Go's programs read them, such as kubectl and Zarf.
    pub fn from_env() -> Self {
        Self {
            https: first_set(&["HTTPS_PROXY", "https_proxy"]),
            http: first_set(&["HTTP_PROXY", "http_proxy"]),
            no_proxy: first_set(&["NO_PROXY", "no_proxy"]),
            covers_loopback: false,
        }
    }

    /// curl prefers lower case, has `ALL_PROXY`, and ignores `HTTP_PROXY`, which a web server sets from a request.
    pub fn as_curl_reads_them() -> Self {
        Self {
            https: first_set(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
            http: first_set(&["http_proxy", "all_proxy", "ALL_PROXY"]),
            // To curl, `.corp.test` also covers `corp.test`.
            no_proxy: first_set(&["no_proxy", "NO_PROXY"])
                .split(',')
                .map(|entry| entry.trim().trim_start_matches('.'))
                .collect::<Vec<_>>()
                .join(","),
            covers_loopback: true,
        }
    }

    /// The proxy for this server, if it needs one.
    pub fn choose(&self, server: &Uri) -> Result<Option<Uri>, ProxyError> {
        let (variable, proxy, default_port) = match server.scheme_str() {
            Some("http") => ("HTTP_PROXY", &self.http, 80),
            _ => ("HTTPS_PROXY", &self.https, 443),
        };
        let host = host_of(server);
        let port = server.port_u16().unwrap_or(default_port);
        let mut no_proxy = self.no_proxy.split(',').map(|entry| entry.trim().to_lowercase());
        let is_local = is_loopback(server) && !self.covers_loopback;
        if proxy.is_empty() || is_local || no_proxy.any(|entry| excludes(&entry, &host, port)) {
            return Ok(None);
        }
        parse(proxy).map(Some).map_err(|reason| ProxyError { variable, reason })
    }
}

fn first_set(names: &[&str]) -> String {
    names.iter().filter_map(|name| env::var(name).ok()).find(|value| !value.is_empty()).unwrap_or_default()
}

fn host_of(server: &Uri) -> String {
    server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase()
}

pub fn is_loopback(server: &Uri) -> bool {
    let host = host_of(server);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

/// Whether one entry of `NO_PROXY` covers this host. A malformed entry covers no host.
fn excludes(entry: &str, host: &str, port: u16) -> bool {
    let ip = host.parse::<IpAddr>().ok();
    if let Ok(network) = entry.parse::<IpNet>() {
        return ip.is_some_and(|ip| network.contains(&ip));
    }
    let (name, only_port) = match entry.rsplit_once(':') {
        // The colons of a bare IPv6 address do not begin a port.
        Some((name, port)) if entry.parse::<IpAddr>().is_err() => (name.trim_matches(['[', ']']), Some(port)),
        _ => (entry, None),
    };
    let domain = name.strip_prefix("*.").or(name.strip_prefix('.'));
    let is_match = match ip {
        Some(ip) => name.parse() == Ok(ip),
        None => host == name || host.ends_with(&format!(".{}", domain.unwrap_or(name))),
    };
    entry == "*" || is_match && !name.is_empty() && only_port.is_none_or(|only| only.parse() == Ok(port))
}

/// Parses a proxy's address, whose scheme is `http` unless it has one.
pub fn parse(text: &str) -> Result<Uri, AddressError> {
    let url = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let url = address::parse(&url)?;
    match url.scheme_str() {
        Some("http" | "https" | "socks5" | "socks5h") => Ok(url),
        _ => Err(AddressError::WrongScheme { expected: "http://, https:// or socks5://" }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(server: &str, no_proxy: &str) -> Option<String> {
        let variables = ProxyVariables {
            https: "me:pw@secure.test:3128".into(),
            http: "http://plain.test".into(),
            no_proxy: no_proxy.into(),
            covers_loopback: false,
        };
        variables.choose(&server.parse().unwrap()).unwrap().map(|proxy| address::host_and_port(&proxy).to_owned())
    }

    #[test]
    fn each_scheme_has_its_own_variable() {
        assert_eq!(chosen("https://api.test", "").as_deref(), Some("secure.test:3128"));
        assert_eq!(chosen("http://api.test", "").as_deref(), Some("plain.test"));
    }

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (host, no_proxy, is_direct) in [
            ("localhost:6443", "", true),
            ("127.0.0.2", "", true),
            ("[::1]", "", true),
            ("api.corp.test", ",, ,", false),
            ("api.corp.test", "a b,<local>,10.*, * ", true),
            ("api.corp.test", "other.test, CORP.test,", true),
            ("api.corp.test", "orp.test", false),
            ("api.corp.test", ".corp.test", true),
            ("api.corp.test", "*.corp.test", true),
            ("corp.test", ".corp.test,*.corp.test", false),
            ("corp.test", "corp.test:443", true),
            ("corp.test:6443", "corp.test:443,:6443", false),
            ("192.0.2.7:6443", "192.0.2.0/24", true),
            ("192.0.2.7:6443", "192.0.2.7:6443", true),
            ("192.0.2.7:6443", "192.0.2.7:443,2.7,192.0.3.0/24", false),
            ("[2001:db8::7]:6443", "2001:DB8:0::7", true),
            ("[2001:db8::7]:6443", "[2001:db8::7]:6443", true),
            ("[2001:db8::7]:6443", "2001:db8::/32", true),
        ] {
            assert_eq!(chosen(&format!("https://{host}"), no_proxy).is_none(), is_direct, "{host} {no_proxy}");
        }
    }
}
