//! Flux's and Argo CD's health checks, which are then run.

#![no_main]

use kubesettle::{WaitOptions, read_rules};
use kubesettle_fuzz::{NOTE, file, judge};

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    if let Ok(rules) = read_rules([file("rules.yaml", content)]) {
        let mut options = WaitOptions::default();
        options.criteria.rules = rules;
        judge(NOTE, &options);
    }
});
