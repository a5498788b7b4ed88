//! Manifests that Helm has rendered. It begins each with a comment that names its template.

use std::collections::HashSet;
use std::sync::Arc;

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{ARGO_WAVE, CRDS, HELM_HOOK, HELM_WEIGHT};
use kubesettle_core::internal::spec::{OrderingAnnotations, Precedence};

use super::{Manifest, Manifests, Source};
use crate::yaml::{Content, Node, decode_lossy};
use crate::{InputError, Location};

const SOURCE_COMMENT: &str = "# Source: ";

/// Says which template each line of a text has come from.
#[derive(Default)]
pub struct Templates(Vec<Section>);

/// The lines that one file of a chart has given.
struct Section {
    /// Such as `shop/charts/db/templates/secret.yaml`.
    path: String,
    comment_line: usize,
    last_line: usize,
}

/// Whether the file is in the `crds` folder of the chart or of a subchart. A folder in `templates` can have that name too.
fn is_in_crds_folder(path: &str) -> bool {
    let folders: Vec<_> = path.split('/').skip(1).collect();
    let mut rest = &folders[..];
    while let ["charts", _subchart, inside @ ..] = rest {
        rest = inside;
    }
    rest.first() == Some(&"crds")
}

fn is_separator(line: &str) -> bool {
    line.trim_end() == "---"
}

impl Templates {
    pub fn of(content: &[u8]) -> Self {
        let mut sections: Vec<Section> = Vec::new();
        let mut is_in_section = false;
        let mut begins_a_document = true;
        for (line, number) in decode_lossy(content).lines().zip(1..) {
            if begins_a_document && let Some(path) = line.strip_prefix(SOURCE_COMMENT) {
                sections.push(Section { path: path.trim().to_owned(), comment_line: number, last_line: number });
                is_in_section = true;
            }
            begins_a_document = is_separator(line);
            let Some(section) = sections.last_mut() else { continue };
            // Helm repeats the comment for each document of a template, but not for those of a file in `crds`.
            if begins_a_document && !is_in_crds_folder(&section.path) {
                is_in_section = false;
            }
            if is_in_section {
                section.last_line = number;
            }
        }
        Self(sections)
    }

    fn section_at(&self, line: usize) -> Option<&Section> {
        let before = self.0.partition_point(|section| section.comment_line < line);
        self.0[..before].last().filter(|section| line <= section.last_line)
    }

    /// The template of a line of the text `name`, and the line within the document that it has rendered.
    pub fn locate(&self, name: &str, line: usize) -> Location {
        match self.section_at(line) {
            Some(section) => Location::new(format!("{} (rendered)", section.path), line - section.comment_line),
            None => Location::new(name, line),
        }
    }
}

impl Manifests {
    /// Reads what Helm has rendered, by Helm's rules.
    pub(crate) fn from_helm(name: &str, text: &str) -> Result<Self, InputError> {
        let mut manifests = Self::default();
        manifests.sources.push(name.to_owned());
        manifests.add_content(name, text.as_bytes(), Source::Helm)?;
        Ok(manifests)
    }

    /// Adds the objects of the `crds` folders, out of the output of `helm template --include-crds` for the same chart.
    /// They get a wave before that of any object that is there.
    pub(crate) fn read_crds_from_helm(&mut self, name: &str, text: &str) -> Result<(), InputError> {
        let rendered = Self::from_helm(name, text)?;
        let own_crds: HashSet<_> = self.all().filter(|manifest| is_crd(manifest)).map(|crd| &crd.name).collect();
        // The comment misleads in a file that was itself made with `helm template`, and a post-renderer can drop it.
        let is_from_crds_folder = |manifest: &&Manifest| {
            is_in_crds_folder(&manifest.location.file) || is_crd(manifest) && !own_crds.contains(&manifest.name)
        };
        let mut crds: Vec<_> = rendered.all().filter(is_from_crds_folder).cloned().collect();
        let first_wave = self.all().map(wave_under_helm).min().unwrap_or_default().saturating_sub(1);
        for manifest in &mut crds {
            manifest.is_from_crds_folder = true;
            manifest.ordering_annotations = OrderingAnnotations::default();
            manifest.ordering_annotations.number = first_wave;
        }
        Arc::make_mut(&mut self.objects).splice(..0, crds);
        Ok(())
    }

    /// Keeps the last manifest of each object other than a hook, as Helm's last write wins.
    pub(crate) fn without_repeats(mut self, default_namespace: &str) -> Self {
        let mut seen = HashSet::new();
        let objects = Arc::make_mut(&mut self.objects);
        objects.reverse();
        objects.retain(|Manifest { group, kind, namespace, name, body, .. }| {
            let namespace = namespace.as_deref().unwrap_or(default_namespace);
            body["metadata"]["annotations"][HELM_HOOK].is_string()
                || seen.insert(format!("{group}/{kind}/{namespace}/{name}"))
        });
        objects.reverse();
        self
    }

    /// The bodies of all its objects, in the order of [`Self::all`].
    pub(crate) fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Json> {
        Arc::make_mut(&mut self.objects).iter_mut().chain(&mut self.skipped_hooks).map(|manifest| &mut manifest.body)
    }

    /// Those of its objects that are from a chart's `crds` folder.
    pub(crate) fn crds_folder(&self) -> Self {
        let objects = self.objects.iter().filter(|manifest| manifest.is_from_crds_folder).cloned().collect();
        Self { objects: Arc::new(objects), ..Self::default() }
    }

    /// Leaves out what a live object need not have: the fields that a chart sets only as a placeholder, for its
    /// controller or its last hook to replace, and the size of a volume, which may have grown.
    pub(crate) fn for_comparison(mut self) -> Self {
        let objects = Arc::make_mut(&mut self.objects);
        objects.retain(|manifest| !manifest.is_nameless);
        objects.iter_mut().for_each(remove_placeholders);
        self
    }
}

/// Removes a hook's weight or a wave that is not an integer. Helm and Argo CD read it as 0, where we would refuse it.
pub(super) fn remove_invalid_weights(document: &mut Node) {
    let mut node = document;
    for name in ["metadata", "annotations"] {
        let Content::Map(fields) = &mut node.content else { return };
        let Some(field) = fields.get_mut(name) else { return };
        node = field;
    }
    if let Content::Map(annotations) = &mut node.content {
        let is_invalid = |value: &Node| value.text().is_some_and(|text| text.trim().parse::<i64>().is_err());
        annotations.retain(|key, value| !([HELM_WEIGHT, ARGO_WAVE].contains(&&**key) && is_invalid(value)));
    }
}

fn is_crd(manifest: &Manifest) -> bool {
    CRDS.is(&manifest.group, &manifest.kind)
}

fn wave_under_helm(manifest: &Manifest) -> i64 {
    let annotations = OrderingAnnotations::read(&manifest.body["metadata"]["annotations"], Precedence::Helm);
    annotations.map(|annotations| annotations.number).unwrap_or_default()
}

fn remove_placeholders(manifest: &mut Manifest) {
    let remove = |parent: &mut Json, path: &[&str], field: &str| {
        if let Some(fields) = parent.at_mut(path).and_then(Json::as_object_mut) {
            fields.remove(field);
        }
    };
    match (&*manifest.group, &*manifest.kind) {
        ("admissionregistration.k8s.io", _) => {
            for webhook in manifest.body.get_mut("webhooks").and_then(Json::as_array_mut).into_iter().flatten() {
                remove(webhook, &["clientConfig"], "caBundle");
                // Istio and the charts that use kube-webhook-certgen begin with `Ignore`, until the webhook serves.
                remove(webhook, &[], "failurePolicy");
            }
        }
        ("apiextensions.k8s.io", _) => {
            remove(&mut manifest.body, &["spec", "conversion", "webhook", "clientConfig"], "caBundle");
        }
        ("", "PersistentVolumeClaim") => remove(&mut manifest.body, &["spec"], "resources"),
        ("apiregistration.k8s.io", _) => remove(&mut manifest.body, &["spec"], "caBundle"),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn object(name: &str) -> String {
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
    }

    fn places(manifests: &Manifests) -> Vec<String> {
        manifests.all().map(|manifest| format!("{} {}", manifest.name, manifest.location)).collect()
    }

    fn rendered() -> String {
        let [a, b, c, d, e, f] = ["a", "b", "c", "d", "e", "f"].map(object);
        format!(
            "---\n# Source: app/crds/two.yaml\n{a}---\n{b}\n---\n# Source: app/charts/db/crds/one.yaml\n---\n{c}\
             ---\n# Source: app/templates/crds/own.yaml\n# Source: another/comment\n{d}\
             ---\n# Source: app/charts/crds/templates/sub.yaml\n{e}---\n{f}"
        )
    }

    #[test]
    fn each_object_has_its_template_and_one_that_was_appended_has_none() {
        for text in [rendered(), rendered().replace('\n', "\r\n")] {
            let mut manifests = Manifests::default();
            manifests.read_bytes("stdin", text.as_bytes()).unwrap();
            let expected = [
                "a app/crds/two.yaml (rendered):1",
                "b app/crds/two.yaml (rendered):6",
                "c app/charts/db/crds/one.yaml (rendered):2",
                "d app/templates/crds/own.yaml (rendered):2",
                "e app/charts/crds/templates/sub.yaml (rendered):1",
                "f stdin:34",
            ];
            assert_eq!(places(&manifests), expected);
        }
    }

    #[test]
    fn only_the_crds_folder_of_a_chart_or_subchart_counts_as_one() {
        let mut manifests = Manifests::default();
        manifests.read_crds_from_helm("chart", &rendered()).unwrap();
        let names: Vec<_> = manifests.crds_folder().all().map(|manifest| manifest.name.clone()).collect();
        assert_eq!(names, ["a", "b", "c"]);
        assert_eq!(manifests.all().count(), 3);
    }

    #[test]
    fn a_crd_that_no_template_has_is_from_the_crds_folder_whatever_its_comment_says() {
        let crd = |name: &str| {
            format!("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: {name}}}\n")
        };
        let templates = format!("---\n# Source: app/templates/own.yaml\n{}", crd("own"));
        let copied = format!(
            "---\n# Source: app/crds/copied.yaml\n---\n# Source: upstream/templates/crds.yaml\n{}",
            crd("copied")
        );
        let mut manifests = Manifests::from_helm("chart", &templates).unwrap();
        manifests.read_crds_from_helm("chart", &format!("{copied}---\n{}{templates}", crd("bare"))).unwrap();
        let flags: Vec<_> = manifests.all().map(|crd| (&*crd.name, crd.is_from_crds_folder)).collect();
        assert_eq!(flags, [("copied", true), ("bare", true), ("own", false)]);
    }

    #[test]
    fn an_error_names_the_template_and_the_line_in_it() {
        for (broken, expected) in [
            ("kind: ConfigMap\ndata: [\n  a: b\nc", "app/templates/b.yaml (rendered):"),
            ("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: 1\n", "app/templates/b.yaml (rendered):4: name must"),
        ] {
            let text = format!(
                "---\n# Source: app/templates/a.yaml\n{}---\n# Source: app/templates/b.yaml\n{broken}",
                object("a")
            );
            let error = Manifests::default().read_bytes("stdin", text.as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{error}");
        }
    }

    #[test]
    fn a_repeated_key_is_read_as_helm_reads_it() {
        let manifests = Manifests::from_helm("chart", &(object("first") + "  name: last\n")).unwrap();
        assert_eq!(places(&manifests), ["last chart:1"]);
    }

    #[test]
    fn a_weight_that_is_no_integer_and_an_object_that_is_repeated_are_read_as_helm_reads_them() {
        let odd = "  annotations: {helm.sh/hook: post-install, helm.sh/hook-weight: '1.5', argocd.argoproj.io/sync-wave: x}\n";
        let text = format!("{}---\n{}{odd}---\n{}  namespace: shop\n", object("a"), object("hook"), object("a"));
        let manifests = Manifests::from_helm("chart", &text).unwrap();
        assert_eq!(places(&manifests.without_repeats("shop")), ["hook chart:6", "a chart:12"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn any_mix_of_comments_and_separators_gives_lines_from_1(
            lines in prop::collection::vec("---|--- |# Source: a/(crds|templates)/b|# Source: |a: b|\r|", 0..12),
        ) {
            let text = lines.join("\n");
            let templates = Templates::of(text.as_bytes());
            for line in 1..=lines.len() {
                prop_assert!((1..=line).contains(&templates.locate("stdin", line).line));
            }
            drop(Manifests::default().read_crds_from_helm("chart", &text));
        }
    }
}
