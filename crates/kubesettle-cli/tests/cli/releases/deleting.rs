//! `delete --release`.

use serde_json::{Value, json};

use super::*;
use crate::support::manifests::deployment;

#[test]
fn the_members_go_with_their_configuration_and_then_the_record_and_the_lease() {
    let bench = Bench::new();
    let web = deployment(template("v1").with("spec/containers/0/envFrom", json!([{"secretRef": {"name": "login"}}])));
    deploy(&bench, "", &[&secret("login", "first-password"), &web]).exits(0);
    bench.apply_with("--release shop-eu", &[&settings("1")]).exits(0);

    bench.run("delete --release shop").exits(0);
    assert_eq!(bench.pods(), [""; 0]);
    assert!(!bench.exists(&web) && !bench.exists(&lease()));
    let secrets = bench.list("v1", "Secret");
    assert!(secrets.iter().all(|secret| name(secret).contains("shop-eu")), "{secrets:?}");
    bench.run("status --release shop-eu").exits(0);

    bench.run("delete --release shop").exits(1).error_has("there is no release shop");
    bench.run("delete --release shop --ignore-not-found").exits(0);
    assert!(!bench.exists(&lease()));
}

#[test]
fn what_is_kept_stays_listed_without_the_manifests_until_it_has_gone() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1"), &claim("data")]).exits(0);
    assert_has(&bench.run("delete --release shop").exits(0).stderr, "persistentvolumeclaim/data");
    assert_eq!(parts(&bench), [Value::Null; 0]);
    bench.run("history shop").exits(0).results(&["persistentvolumeclaim/data"]);
    assert_has(&bench.run("history").exits(0).stdout, "deleted");
    bench.run("rollback shop").exits(1).error_has("has no revision");

    deploy(&bench, "", &[&settings("1"), &claim("data")]).exits(0);
    assert_eq!(revisions(&bench), ["1 settled"]);
    bench.run("delete pvc/data").exits(0);
    bench.run("delete --release shop").exits(0);
    assert_eq!(bench.list("v1", "Secret"), [Value::Null; 0]);
}
