//! Label selectors. What is sent to the server must mean what was read.

#![no_main]

use kubesettle_core::internal::model::Selector;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(selector) = Selector::from_query(text) {
        assert_eq!(Selector::from_query(&selector.to_string()).unwrap(), selector);
    }
});
