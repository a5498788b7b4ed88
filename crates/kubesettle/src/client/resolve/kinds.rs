//! kubectl's spellings of a kind: `deploy`, `Deployment`, `deployments.apps`, `deployments.v1.apps`, `all`.

use kubesettle_core::internal::model::{Resource, WELL_KNOWN};

use super::{IfUnserved, ResolveError};
use crate::client::api::{Discovery, EarlyExit, ServedResource};
use crate::util::spelling::nearest;
use crate::{InputError, Outcome};

/// The resources that each word stands for: one, or for a category several.
pub async fn resolve(
    discovery: &Discovery,
    words: &[&str],
    if_unserved: IfUnserved,
) -> Result<Vec<Vec<Resource>>, ResolveError> {
    if words.is_empty() || words.contains(&"") {
        return Err(InputError::new("a kind is missing").into());
    }
    let well_known: Vec<_> = WELL_KNOWN.iter().map(as_served).collect();
    if let Some(all) = words.iter().map(|word| find(&well_known, word)).collect() {
        return Ok(all);
    }
    let find_all = |served: &[ServedResource]| {
        words.iter().map(|word| find(served, word).ok_or_else(|| unknown(served, word))).collect()
    };
    match if_unserved {
        IfUnserved::Wait => Ok(discovery.until(find_all).await?),
        IfUnserved::Fail => discovery
            .all_resources()
            .await?
            .find(find_all)?
            .map_err(|message| ResolveError::Cluster(EarlyExit(Outcome::Failed, message.to_string()))),
        IfUnserved::DoNotWait => discovery
            .all_resources()
            .await?
            .find(find_all)?
            .map_err(|message| ResolveError::UnknownKind(InputError::unknown_kind(message.to_string()))),
    }
}

fn unknown(served: &[ServedResource], word: &str) -> String {
    let names = served.iter().flat_map(|entry| {
        [&*entry.resource.plural, &entry.singular].into_iter().chain(entry.short_names.iter().map(String::as_str))
    });
    let near = nearest(&word.to_lowercase(), names).filter(|(distance, near)| *distance <= 2 && near.len() > 3);
    let hint = near.map(|(_, near)| format!(" (the nearest is {near})")).unwrap_or_default();
    format!("the cluster has no kind called {word:?}{hint}")
}

fn as_served((resource, short_names): &(Resource, &[&str])) -> ServedResource {
    let short_names = short_names.iter().map(|name| (*name).to_owned()).collect();
    ServedResource { resource: resource.clone(), singular: String::new(), short_names, categories: Vec::new() }
}

/// The server lists its resources in order of priority, so the first match wins.
fn find(served: &[ServedResource], word: &str) -> Option<Vec<Resource>> {
    let word = word.to_lowercase();
    let (name, qualifier) = word.split_once('.').map_or((&*word, None), |(name, rest)| (name, Some(rest)));
    let scope = |fits: fn(&str, &str) -> bool| {
        served.iter().filter(move |ServedResource { resource: Resource { group, version, .. }, .. }| {
            qualifier.is_none_or(|given| fits(group, given) || given.split_once('.') == Some((version, group)))
        })
    };
    let has_name = |entry: &&ServedResource| {
        !name.is_empty()
            && [&*entry.resource.plural, &entry.singular, &entry.resource.kind.to_lowercase()].contains(&name)
    };
    let has_short_name = |entry: &&ServedResource| entry.short_names.iter().any(|short| short == name);
    // The start of a group will do, as in `role.rbac`.
    let scopes =
        [scope(|group, given| group == given), scope(|group, given| !given.is_empty() && group.starts_with(given))];
    if let Some(found) =
        scopes.into_iter().find_map(|mut all| all.clone().find(has_name).or_else(|| all.find(has_short_name)))
    {
        return Some(vec![found.resource.clone()]);
    }
    let members = served.iter().filter(|entry| entry.categories.contains(&word)).map(|entry| entry.resource.clone());
    let members: Vec<_> = members.collect();
    if members.is_empty() { None } else { Some(members) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn table() {
        let mut served: Vec<_> = WELL_KNOWN.iter().map(as_served).collect();
        for version in ["v2", "v1"] {
            let (group, kind, plural) = ("serving.example.com".into(), "Service".into(), "services".into());
            let resource = Resource { group, version: version.into(), kind, plural, namespaced: true };
            served.push(ServedResource { categories: vec!["mesh".into()], ..as_served(&(resource, &["ksvc", "job"])) });
        }
        for (word, expected) in [
            ("deploy", "apps/v1 Deployment"),
            ("Deployment", "apps/v1 Deployment"),
            ("deployments.apps", "apps/v1 Deployment"),
            ("deployment.v1.apps", "apps/v1 Deployment"),
            ("services", "v1 Service"),
            ("pods.v1.", "v1 Pod"),
            ("job", "batch/v1 Job"),
            ("ksvc", "serving.example.com/v2 Service"),
            ("service.serving.example.com", "serving.example.com/v2 Service"),
            ("services.v1.serving.example.com", "serving.example.com/v1 Service"),
            ("ksvc.serving", "serving.example.com/v2 Service"),
            ("mesh", "serving.example.com/v2 Service, serving.example.com/v1 Service"),
            ("deployments.batch", ""),
            ("", ""),
        ] {
            let found = find(&served, word).unwrap_or_default();
            let found: Vec<_> = found.iter().map(|entry| format!("{} {}", entry.api_version(), entry.kind)).collect();
            assert_eq!(found.join(", "), expected, "{word}");
        }
    }
}
