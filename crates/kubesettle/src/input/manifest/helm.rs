//! Manifests that Helm has rendered. It begins each with a comment that names its template.

use std::sync::Arc;

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::spec::{OrderingAnnotations, Precedence};

use super::{Manifest, Manifests, Source};
use crate::yaml::decode_lossy;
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

impl Section {
    /// Whether the file is in the `crds` folder of the chart or of a subchart. A folder in `templates` can have that name too.
    fn is_in_crds_folder(&self) -> bool {
        let mut folders = self.path.split('/').skip(1);
        loop {
            match folders.next() {
                Some("charts") => drop(folders.next()),
                folder => return folder == Some("crds"),
            }
        }
    }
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
            is_in_section &= !begins_a_document || section.is_in_crds_folder();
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
    /// Adds what Helm has rendered, by Helm's rules.
    pub(crate) fn read_from_helm(&mut self, name: &str, text: &str) -> Result<(), InputError> {
        self.sources.push(name.to_owned());
        self.add_content(name, text.as_bytes(), Source::Helm)
    }

    /// Adds only the files of the `crds` folders, out of the output of `helm template --include-crds`. They get a wave
    /// before that of any object that is there.
    pub(crate) fn read_crds_from_helm(&mut self, name: &str, text: &str) -> Result<(), InputError> {
        let templates = Templates::of(text.as_bytes());
        let lines: Vec<_> = text.lines().collect();
        let mut crds = String::new();
        for section in templates.0.iter().filter(|section| section.is_in_crds_folder()) {
            crds += &format!("---\n{}\n", lines[section.comment_line - 1..section.last_line].join("\n"));
        }
        let first_wave = self.all().map(wave_under_helm).min().unwrap_or_default().saturating_sub(1);
        let count = self.objects.len();
        self.add_content(name, crds.as_bytes(), Source::Helm)?;
        let objects = Arc::make_mut(&mut self.objects);
        for manifest in &mut objects[count..] {
            manifest.is_from_crds_folder = true;
            manifest.ordering_annotations = OrderingAnnotations::default();
            manifest.ordering_annotations.number = first_wave;
        }
        objects.rotate_left(count);
        Ok(())
    }

    /// Those of its objects that are from a chart's `crds` folder.
    pub(crate) fn crds_folder(&self) -> Self {
        let objects = self.objects.iter().filter(|manifest| manifest.is_from_crds_folder).cloned().collect();
        Self { objects: Arc::new(objects), ..Self::default() }
    }

    /// Leaves out the fields that a chart sets only as a placeholder, for its controller or its last hook to replace.
    pub(crate) fn without_placeholders(mut self) -> Self {
        for manifest in Arc::make_mut(&mut self.objects) {
            remove_placeholders(manifest);
        }
        self
    }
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
        let mut manifests = Manifests::default();
        manifests.read_from_helm("chart", &(object("first") + "  name: last\n")).unwrap();
        assert_eq!(places(&manifests), ["last chart:1"]);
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
