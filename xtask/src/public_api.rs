//! Compares what the libraries make public with the snapshots in `api/`. A release may only add to them.

use std::collections::BTreeSet;

use anyhow::Result;
use regex::Regex;

use crate::programs::{cargo, root, run};

const LIBRARIES: [&str; 2] = ["kubesettle-core", "kubesettle"];

#[test]
#[rustversion::attr(not(stable(1.95)), ignore = "rustdoc's JSON differs between versions of Rust")]
fn the_public_api_is_that_of_its_snapshot() -> Result<()> {
    // The JSON is unstable, and what unlocks it would have the usual folder's build scripts run again.
    let target = root().join("target/public-api");
    let mut rustdoc = cargo("doc");
    rustdoc.args(["--quiet", "--no-deps", "--all-features", "--target-dir"]).arg(&target);
    rustdoc.args(LIBRARIES.map(|library| format!("--package={library}")));
    run(rustdoc.env("RUSTC_BOOTSTRAP", "1").env("RUSTDOCFLAGS", "-Z unstable-options --output-format json"))?;

    for library in LIBRARIES {
        let json = target.join("doc").join(library.replace('-', "_")).with_extension("json");
        let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
        let api = without_layout(&api.to_string())?;
        insta::with_settings!({snapshot_path => root().join("api"), prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(library, api);
        });
    }
    Ok(())
}

/// Drops what shows only how the code is laid out: the private module that defines a type, and the order and number of
/// `impl` blocks. A line that leaves a snapshot is then an item that users have lost.
fn without_layout(api: &str) -> Result<String> {
    let private_modules = Regex::new(r"\b(kubesettle(?:_core)?)(?:::[a-z_]+)+::([A-Z])")?;
    let api = private_modules.replace_all(api, "$1::$2");
    let lines: BTreeSet<_> = api.lines().collect();
    Ok(Vec::from_iter(lines).join("\n"))
}
