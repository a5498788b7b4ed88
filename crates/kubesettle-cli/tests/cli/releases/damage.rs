//! A record that cannot be read gives a clear error, and nothing is changed.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::*;
use crate::faults::start_proxy;

#[test]
fn a_damaged_record_or_a_later_format_stops_every_command_before_its_first_write() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1"), &empty_config("old")]).exits(0);
    bench.apply_with("--release blog", &[&empty_config("posts")]).exits(0);
    bench.manifest(&[&settings("2")]);
    let intact = bench.live(&record_secret())["data"].take();
    let compressed = BASE64_STANDARD.decode(intact["record"].as_str().unwrap()).unwrap();
    let encode = |bytes: &[u8]| BASE64_STANDARD.encode(bytes);
    let (proxy, through) = start_proxy();

    for (data, error) in [
        (json!({"record": encode(b"no gzip here")}), "is damaged: it cannot be decompressed"),
        (json!({"record": encode(&compressed[..compressed.len() - 1])}), "is damaged: it cannot be decompressed"),
        (json!({"record": null}), "is damaged: its key \"record\" is missing"),
        (json!({"format": null}), "is damaged: its key \"format\" is missing"),
        (json!({"parts": encode(br#"{"id":"0123456789ab","count":2}"#)}), "shop-0123456789ab-0 is missing"),
        (json!({"format": encode(b"2"), "record": null}), "is from a later version of kubesettle: it has format 2"),
    ] {
        bench.patch(&record_secret(), json!({"data": data}));
        let changing = ["apply -f app.yaml --release shop", "rollback shop", "delete --release shop"];
        for words in changing.iter().chain(&["wait --release shop", "history shop"]) {
            bench.run(&format!("{words} {through}")).exits(1).error_has(error);
        }
        let list = bench.run("history").exits(1).error_has(error).stdout;
        assert!(list.contains("unreadable") && list.contains("blog"), "{list}");
        assert_eq!(writes(&proxy), [""; 0], "{error}");
        bench.patch(&record_secret(), json!({"data": intact.clone().with("parts", Value::Null)}));
    }

    // The error advises this as the last resort.
    bench.delete(&record_secret());
    deploy(&bench, "", &[&settings("2")]).exits(0);
    assert_eq!(config_maps(&bench), ["old", "posts", "settings"]);
}

#[test]
fn missing_manifests_stop_only_what_needs_them() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    let first = parts(&bench).remove(0);
    deploy(&bench, "", &[&settings("2"), &empty_config("added")]).exits(0);
    parts(&bench).iter().for_each(|part| bench.delete(part));
    let (proxy, through) = start_proxy();

    bench.manifest(&[&settings("3")]);
    let missing = format!("secret/{} is missing", name(&first));
    bench.run(&format!("rollback shop {through}")).exits(1).error_has(&missing);
    for words in ["apply -f app.yaml --release shop --atomic", "delete --release shop", "history shop --manifests"] {
        bench.run(&format!("{words} {through}")).exits(1).error_has("the manifests of revision 2 of release shop");
    }
    assert_eq!(member_writes(&proxy), [""; 0]);
    assert_eq!(revisions(&bench), ["1 settled", "2 settled"]);

    deploy(&bench, "", &[&settings("3")]).exits(0);
    parts(&bench).iter().for_each(|part| bench.delete(part));
    bench.run("delete --release shop --no-hooks").exits(0);
    assert_eq!(config_maps(&bench), [""; 0]);
}
