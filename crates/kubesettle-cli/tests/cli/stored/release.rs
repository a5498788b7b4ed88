//! The Secrets of a release in format 1.
//!
//! Revision 1 had a PVC, which revision 2 dropped and so kept. Revision 3 failed, and revision 4 is its rollback.

use serde_json::{Value, json};

use super::read_object;
use crate::releases::{
    assert_has, config_maps, deploy, empty_config, history, live_version, parse, revisions, settings,
};
use crate::support::manifests::object;
use crate::support::{Bench, name};

/// The record has the namespace of each member, so it must be the one that the release was in.
#[test]
fn a_record_of_format_1_opens_whole() {
    let bench = Bench::in_namespace("stored-release");
    let stored = read_object("release-format-1.json");
    stored["secrets"].as_array().unwrap().iter().for_each(|secret| bench.create(secret));

    // Later versions may add fields to what `history` prints.
    let printed = history(&bench);
    for (index, revision) in stored["history"]["revisions"].as_array().unwrap().iter().enumerate() {
        for (field, value) in revision.as_object().unwrap() {
            assert_eq!(&printed["revisions"][index][field], value, "{index}: {field}");
        }
    }
    assert_eq!(revisions(&bench), ["1 settled", "2 settled", "3 failed", "4 settled to 2"]);
    let members: Vec<_> = printed["objects"].as_array().unwrap().iter().map(|object| &object["name"]).collect();
    assert_eq!(members, ["hook", "second", "settings", "data", "login"]);
    for (number, expected) in (1..).zip(stored["manifests"].as_array().unwrap()) {
        let words = format!("history shop --revision {number} --manifests --show-secrets -o json");
        assert_eq!(&parse(&bench.run(&words).exits(0).stdout)["items"], expected, "{number}");
    }

    // This cluster's objects cannot have the stored UIDs, so the release must take them for someone else's.
    bench.create(&empty_config("second"));
    let rollback = bench.run("rollback shop --to 1").exits(0);
    assert_has(&rollback.stderr, "configmap/second: someone else has made the object that has this name");
    assert_eq!(live_version(&bench), "1");
    assert_eq!(bench.live(&object("v1", "Secret", "login", json!({})))["data"]["password"], "Zmlyc3QtcGFzc3dvcmQ=");
    assert_eq!(config_maps(&bench), ["hook", "second", "settings"]);

    let pruning = deploy(&bench, "", &[&settings("6")]).exits(0);
    assert_has(&pruning.stdout, "secret/login pruned");
    assert_has(&pruning.stdout, "persistentvolumeclaim/data kept");
    let secrets = bench.list("v1", "Secret");
    let is_still_there = |stored: &Value| secrets.iter().any(|secret| name(secret) == name(stored));
    assert!(stored["secrets"].as_array().unwrap().iter().all(is_still_there));
}
