//! One text as `--for` (JSONPath and CEL), as Pulumi's annotation and as `-o jsonpath`.

#![no_main]

use kubesettle::WaitOptions;
use kubesettle_core::internal::expr::Template;
use kubesettle_core::internal::json::json;
use kubesettle_core::internal::spec::WaitAnnotations;
use kubesettle_fuzz::{NOTE, judge};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse() {
        Ok(condition) => {
            let mut options = WaitOptions::default();
            options.conditions.push(condition);
            judge(NOTE, &options);
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
    drop(WaitAnnotations::read(&json!({"pulumi.com/waitFor": text}), "Note").map_err(|error| error.to_string()));
    if let Ok(template) = text.parse::<Template>() {
        drop(template.fill(&json!({"spec": {"list": [1, [2, 3], {"a": "b"}]}, "status": {"phase": "é"}})));
    }
});
