//! Manifests in YAML and JSON. An error must name a line that the input has.

#![no_main]

use kubesettle::{Manifests, WaitOptions};

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let mut manifests = Manifests::default();
    match manifests.read_bytes("input", content) {
        Ok(()) => drop(manifests.status(&WaitOptions::default())),
        Err(error) => {
            let line_ends = content.iter().filter(|byte| b"\r\n".contains(byte)).count();
            assert!((1..=line_ends + 2).contains(&error.location.as_ref().unwrap().line), "{error}");
        }
    }
});
