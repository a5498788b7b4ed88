//! The two annotations of a workload that restarts on change. Each is a JSON object with an entry for each ConfigMap
//! and Secret.
//!
//! The *baseline*, in the workload's own metadata, says what the content was when restarts were first asked for. The
//! *stamp*, in the pod template, says only how the content differs from that. So asking for restarts changes no
//! template, and going back to any earlier content gives the earlier template again.

use std::collections::BTreeMap;

use kubesettle_core::internal::json::{Json, text};
use kubesettle_core::internal::model::{CONFIG_BASELINE, CONFIG_STAMP};
use serde::{Deserialize, Serialize};

use crate::util::digest::fingerprint;

#[derive(Clone, Serialize, Deserialize)]
struct Baseline {
    digest: String,
    /// The stamp that the template had then, from an earlier time in which the workload restarted on change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stamp: Option<String>,
}

/// The digests of one ConfigMap or Secret. Each is `None` if it is not known.
pub struct Digests {
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Default)]
pub struct Stamps {
    baselines: BTreeMap<String, Baseline>,
    stamps: BTreeMap<String, String>,
}

impl Stamps {
    /// Those of a live workload. An annotation that cannot be read counts as empty.
    pub fn of(workload: &Json) -> Self {
        let baselines = text(&workload["metadata"]["annotations"][CONFIG_BASELINE]);
        let stamps = text(&workload["spec"]["template"]["metadata"]["annotations"][CONFIG_STAMP]);
        Self {
            baselines: serde_json::from_str(baselines).unwrap_or_default(),
            stamps: serde_json::from_str(stamps).unwrap_or_default(),
        }
    }

    /// Adds the entries for one ConfigMap or Secret, given those of the `live` workload.
    pub fn add(&mut self, config: &str, Digests { before, after }: Digests, live: &Self) {
        let live_stamp = live.stamps.get(config).cloned();
        let first = || Some(Baseline { digest: before.or(after.clone())?, stamp: live_stamp.clone() });
        let baseline = live.baselines.get(config).cloned().or_else(first);
        let stamp = match (&baseline, after) {
            (Some(Baseline { digest, stamp }), Some(after)) if *digest == after => stamp.clone(),
            // With the baseline's stamp in it, it differs from that stamp even if that was for this very content.
            (Some(Baseline { stamp, .. }), Some(after)) => {
                Some(fingerprint(&format!("{after}{}", stamp.as_deref().unwrap_or_default()), None))
            }
            _ => live_stamp,
        };
        self.baselines.extend(baseline.map(|baseline| (config.to_owned(), baseline)));
        self.stamps.extend(stamp.map(|stamp| (config.to_owned(), stamp)));
    }

    /// Puts them in a manifest, in place of any that it was exported with.
    pub fn write_to(&self, manifest: &mut Json) {
        let baselines = serde_json::to_string(&self.baselines).unwrap_or_default();
        manifest["metadata"]["annotations"][CONFIG_BASELINE] = baselines.into();
        if !self.stamps.is_empty() {
            let stamps = serde_json::to_string(&self.stamps).unwrap_or_default();
            manifest["spec"]["template"]["metadata"]["annotations"][CONFIG_STAMP] = stamps.into();
        } else if let Some(Json::Object(annotations)) =
            manifest.at_mut(&["spec", "template", "metadata", "annotations"])
        {
            annotations.remove(CONFIG_STAMP);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The workload after an apply that takes its ConfigMap from one digest to another.
    fn applied(live: &Json, before: &str, after: Option<&str>) -> Json {
        let mut stamps = Stamps::default();
        let digests = Digests { before: Some(before.to_owned()), after: after.map(str::to_owned) };
        stamps.add("configmap/a", digests, &Stamps::of(live));
        let mut manifest = Json::Null;
        stamps.write_to(&mut manifest);
        manifest
    }

    #[test]
    fn the_template_follows_the_content_there_and_back() {
        let first = applied(&Json::Null, "a", Some("a"));
        assert!(first["spec"].is_null());
        let second = applied(&first, "a", Some("b"));
        assert_ne!(second["spec"], first["spec"]);
        assert_eq!(applied(&Json::Null, "a", Some("b")), second);
        assert_eq!(applied(&first, "b", Some("b")), second, "an earlier run has written only the ConfigMap");
        assert_eq!(applied(&second, "b", Some("b")), second);
        assert_eq!(applied(&second, "b", None), second);
        assert_eq!(applied(&second, "b", Some("a")), first);
    }

    #[test]
    fn a_stamp_from_an_earlier_time_stays_until_the_content_changes() {
        let mut dropped = applied(&Json::Null, "a", Some("b"));
        dropped["metadata"] = Json::Null;
        let again = applied(&dropped, "c", Some("c"));
        assert_eq!(again["spec"], dropped["spec"]);
        assert_ne!(applied(&again, "c", Some("b"))["spec"], dropped["spec"]);
    }
}
