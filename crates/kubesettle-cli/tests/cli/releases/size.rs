//! What does not fit into one Secret is split over several.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::*;

#[test]
fn manifests_that_are_larger_than_a_secret_are_stored_and_rolled_back_to() {
    let bench = Bench::new();
    let mut random = fastrand::Rng::with_seed(1);
    let [first, second] = ["first", "second"].map(|name| {
        let bytes: Vec<_> = (0..550_000).map(|_| random.u8(..)).collect();
        empty_config(name).with("binaryData/noise", BASE64_STANDARD.encode(bytes))
    });
    deploy(&bench, "", &[&first, &second]).exits(0);
    assert_eq!(parts(&bench).len(), 2);
    deploy(&bench, "", &[&settings("2")]).exits(0);
    bench.run("rollback shop").exits(0);
    for object in [first, second] {
        assert!(bench.live(&object)["binaryData"] == object["binaryData"]);
    }
}

/// Only some ten thousand members make a record so large, so the test splits a small one.
#[test]
fn a_record_in_several_parts_is_read_and_its_parts_are_deleted_once_it_is_replaced() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1"), &empty_config("old")]).exits(0);
    let compressed = BASE64_STANDARD.decode(bench.live(&record_secret())["data"]["record"].as_str().unwrap()).unwrap();
    for (index, half) in compressed.chunks(compressed.len().div_ceil(2)).enumerate() {
        let fields = json!({
            "type": "kubesettle/release-part", "metadata": {"labels": {"kubesettle/part-of": "shop"}},
            "data": {"part": BASE64_STANDARD.encode(half)},
        });
        bench.create(&object("v1", "Secret", &format!("kubesettle-part-shop-0123456789ab-{index}"), fields));
    }
    let place = BASE64_STANDARD.encode(r#"{"id":"0123456789ab","count":2}"#);
    bench.patch(&record_secret(), json!({"data": {"record": null, "parts": place}}));

    assert_eq!(members(&bench), ["old", "settings"]);
    deploy(&bench, "", &[&settings("2")]).exits(0);
    assert_eq!(config_maps(&bench), ["settings"]);
    assert!(parts(&bench).iter().all(|part| !name(part).contains("0123456789ab")));
    assert_eq!(revisions(&bench), ["1 settled", "2 settled"]);
}
