//! Go durations. One that is read begins with a number.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if kubesettle::internal::parse_duration(text).is_ok() {
        assert!(text.trim_start_matches('.').starts_with(|first: char| first.is_ascii_digit()), "{text}");
    }
});
