//! Whether the release in a manifest has arrived, when someone else writes it.

use crate::api::object::Object;
use crate::api::resource::{PODS, Resource};
use crate::json::Json;
use crate::views::pod::is_same_image;
use crate::views::workload::DeploymentConfig;
use crate::views::{items, text};

/// Says which of the manifest's images the live object does not have, if there is one.
pub fn awaited_image(resource: &Resource, manifest: &Object, live: &Object) -> Option<String> {
    // OpenShift's triggers replace whatever the manifest says.
    if DeploymentConfig(live).has_trigger("ImageChange")
        || live.annotations()["image.openshift.io/triggers"].is_string()
    {
        return None;
    }
    // Admission often sends a pod to a mirror, but seldom touches a template.
    let is_same = if *resource == PODS { is_same_image } else { is_same_reference };
    let (asked, present) = (pod_spec(resource, manifest), pod_spec(resource, live));
    ["containers", "initContainers"].into_iter().find_map(|list| {
        items(&asked[list]).iter().enumerate().find_map(|(index, container)| {
            let (name, image) = (text(&container["name"]), text(&container["image"]).trim());
            let mut all = items(&present[list]).iter();
            let found = if name.is_empty() { all.nth(index) } else { all.find(|it| it["name"] == name) };
            let has = match found.map(|it| text(&it["image"])) {
                _ if image.is_empty() => return None,
                Some(has) if is_same(image, has) => return None,
                Some(has) => format!("container {name} has the image {has}"),
                None => format!("it has no container {name}"),
            };
            Some(format!("{has}, and the manifest asks for {image}; --any-revision would accept that"))
        })
    })
}

fn pod_spec<'a>(resource: &Resource, object: &'a Object) -> &'a Json {
    match object.spec() {
        spec if *resource == PODS => spec,
        spec if resource.is("batch", "CronJob") => &spec["jobTemplate"]["spec"]["template"]["spec"],
        spec => &spec["template"]["spec"],
    }
}

/// The same but for the defaults, and for a digest that admission has added to a tag.
fn is_same_reference(asked: &str, live: &str) -> bool {
    fn short(image: &str) -> &str {
        let image = image.strip_prefix("docker.io/").unwrap_or(image);
        let image = image.strip_prefix("library/").unwrap_or(image);
        image.strip_suffix(":latest").unwrap_or(image)
    }
    let pinned_tag = live.split_once('@').map(|(tagged, _)| tagged).filter(|_| !asked.contains('@'));
    short(asked) == short(pinned_tag.unwrap_or(live))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::object::Detail;
    use crate::api::resource::DEPLOYMENTS;
    use crate::fixtures::{Edit, workload};

    #[test]
    fn only_the_manifests_own_image_will_do() {
        let with = |field: &str, value: &str| {
            let json = workload(1).set(&format!("/spec/template/spec/containers/0/{field}"), value);
            Object::new(json, &DEPLOYMENTS, Detail::Full)
        };
        for (asked, live, has_arrived) in [
            ("web:2", "web:2", true),
            ("web", "docker.io/library/web:latest", true),
            ("web:2", "web:2@sha256:aa", true),
            ("", "web:1", true),
            ("web:2", "web:1", false),
            ("new.test/web:2", "old.test/web:2", false),
            ("web@sha256:bb", "web:1", false),
            ("web:2", "web@sha256:aa", false),
            ("web:2@sha256:bb", "web:2@sha256:aa", false),
        ] {
            let awaited = awaited_image(&DEPLOYMENTS, &with("image", asked), &with("image", live));
            assert_eq!(awaited.is_none(), has_arrived, "{asked} {live}");
        }
        let renamed = awaited_image(&DEPLOYMENTS, &with("name", "new"), &with("name", "old"));
        assert!(renamed.unwrap().starts_with("it has no container new"));
    }
}
