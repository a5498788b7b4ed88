//! A Zarf package, which can import from itself.

#![no_main]

use kubesettle::ZarfChecks;
use kubesettle_fuzz::{file, may_leave_the_folder};

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    if !may_leave_the_folder(content) {
        drop(ZarfChecks::read(file("zarf.yaml", content), &[]));
    }
});
