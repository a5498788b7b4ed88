//! A recording, which is then replayed.

#![no_main]

use kubesettle_core::internal::recording::Recording;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(recording) = Recording::parse(text) {
        recording.replay(|_, _| {});
    }
});
