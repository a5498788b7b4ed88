//! A request as the proxy saw it.

use std::time::Instant;

/// Its path is the server's own, without the proxy's prefix.
#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// With the query.
    pub path: String,
    /// The bearer token, if it has one.
    pub token: Option<String>,
    /// When it arrived.
    pub at: Instant,
    /// The status of the real server's reply, once that has begun.
    pub code: Option<u16>,
}

impl Request {
    /// The value of a parameter, still escaped.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        let mut pairs = self.path.split_once('?')?.1.split('&').filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    /// Its path with this parameter in place of any of that name.
    pub fn with_parameter(&self, name: &str, value: &str) -> String {
        match self.parameter(name) {
            Some(old) => self.path.replace(&format!("{name}={old}"), &format!("{name}={value}")),
            None => format!("{}{}{name}={value}", self.path, if self.path.contains('?') { '&' } else { '?' }),
        }
    }

    /// What follows the API version and any namespace: the resource, a name and a subresource.
    fn address(&self) -> Vec<&str> {
        let segments: Vec<_> = self.path.split('?').next().unwrap_or_default().split('/').skip(1).collect();
        match segments[..] {
            ["api", _, "namespaces", _, _, ..] => &segments[4..],
            ["apis", _, _, "namespaces", _, _, ..] => &segments[5..],
            ["api", _, ..] => &segments[2..],
            ["apis", _, _, ..] => &segments[3..],
            _ => &[],
        }
        .to_vec()
    }

    /// The resource as a Role names it, such as `pods` or `pods/log`. Empty for discovery.
    pub fn resource(&self) -> String {
        self.address().into_iter().step_by(2).collect::<Vec<_>>().join("/")
    }

    /// The verb as a Role names it.
    pub fn verb(&self) -> &'static str {
        match &*self.method {
            "GET" if self.parameter("watch").is_some() => "watch",
            "GET" if self.address().len() == 1 => "list",
            "GET" => "get",
            "POST" => "create",
            "PUT" => "update",
            "PATCH" => "patch",
            _ => "delete",
        }
    }

    /// Whether it has this verb and resource, as in `watch pods`, and is no dry run. `*` stands for any.
    pub fn is(&self, pattern: &str) -> bool {
        let (verb, resource) = pattern.split_once(' ').unwrap_or((pattern, "*"));
        ["*", self.verb()].contains(&verb)
            && ["*", &self.resource()].contains(&resource)
            && self.parameter("dryRun").is_none()
    }
}
