//! The record survives a fault at each of its writes, and runners that start together take turns.

use serde_json::json;
use testkit::Fault;
use testkit::Stage::Start;

use super::*;
use crate::faults::start_proxy;
use crate::support::until;

fn is_secret_write(request: &Request) -> bool {
    is_write(request) && request.is("* secrets")
}

/// Gives the fault to only one of the writes of Secrets. A deploy makes three: the manifests, its start and its end.
fn break_write(proxy: &Proxy, index: usize, fault: Fault) {
    let mut indexes = 0..;
    proxy.follow(move |request| (is_secret_write(request) && indexes.next() == Some(index)).then(|| fault.clone()));
}

#[test]
fn a_lost_reply_to_any_write_of_the_record_changes_nothing() {
    let (proxy, through) = start_proxy();
    for index in 0..3 {
        let bench = Bench::new();
        for name in ["first", "second"] {
            let earlier_count = proxy.requests(is_secret_write).len();
            break_write(&proxy, index, Fault::LostReply);
            deploy(&bench, &through, &[&empty_config(name)]).exits(0);
            assert!(proxy.requests(is_secret_write).len() > earlier_count + 3, "{index}");
        }
        assert_eq!(revisions(&bench), ["1 settled", "2 settled"], "{index}");
        assert_eq!((config_maps(&bench), parts(&bench).len()), (vec!["second".to_owned()], 2), "{index}");

        // A deletion saves the record twice, and deletes two parts and the record.
        break_write(&proxy, [0, 2, 4][index], Fault::LostReply);
        bench.run(&format!("delete --release shop {through}")).exits(0);
        assert_eq!(bench.list("v1", "Secret"), [Value::Null; 0], "{index}");
    }
}

#[test]
fn a_refused_write_of_the_record_fails_the_deploy_and_the_next_one_goes_on() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    // A refused start comes last, as it leaves manifests whose deletion is one more write of the next deploy.
    for (index, written) in [(0, &["settings"][..]), (2, &["added-2", "settings"]), (1, &["added-2", "settings"])] {
        break_write(&proxy, index, Fault::Status(403));
        let printed = deploy(&bench, &through, &[&settings("1"), &empty_config(&format!("added-{index}"))]).exits(1);
        printed.error_has("cannot save the record of release shop");
        assert_eq!(config_maps(&bench), written, "{index}");
    }
    deploy(&bench, "", &[&settings("3")]).exits(0);
    assert_eq!(config_maps(&bench), ["settings"]);
    assert_eq!(revisions(&bench), ["1 settled", "2 interrupted", "3 settled"]);
    assert_eq!(parts(&bench).len(), 3);
}

#[test]
fn manifests_that_a_killed_run_has_stored_without_a_record_are_deleted_by_the_next() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    for (count, version) in [(1, "1"), (2, "2")] {
        let earlier_count = proxy.requests(is_secret_write).len();
        break_write(&proxy, 1, Fault::Silence);
        let run = deploy(&bench, &through, &[&empty_config("never")]);
        until("the record is being saved", || proxy.requests(is_secret_write).len() >= earlier_count + 2);
        kill(&bench, run);
        assert_eq!(parts(&bench).len(), count);
        assert!(!bench.exists(&empty_config("never")));

        deploy(&bench, "", &[&settings(version)]).exits(0);
        assert_eq!(parts(&bench).len(), count);
    }
    assert_eq!(revisions(&bench), ["1 settled", "2 settled"]);
}

#[test]
fn runners_that_start_together_each_add_one_revision_and_the_last_one_decides() {
    let bench = Bench::new();
    let mut runs = ["a", "b", "c", "d"].map(|name| {
        bench.file(name, format!("---\n{}\n---\n{}\n", settings(name), empty_config(name)));
        bench.run(&format!("apply -f {name} --release shop -o json"))
    });
    let numbers = runs.each_mut().map(|run| parse(&run.exits(0).stdout)["release"]["revision"].take());
    let last = ["a", "b", "c", "d"][numbers.iter().position(|number| number == 4).unwrap()];
    assert_eq!(revisions(&bench), ["1 settled", "2 settled", "3 settled", "4 settled"]);
    assert_eq!(live_version(&bench), last);
    assert_eq!([config_maps(&bench), members(&bench)], [[last, "settings"]; 2]);
}

#[test]
fn a_runner_does_not_overwrite_a_record_that_someone_else_has_replaced() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    let backup = bench.live(&record_secret())["data"].take();
    let mut run = deploy(&bench, "", &[&settings("2"), &pod("held", template("v1").held_at(Start))]);
    run.says("container app is not ready");
    bench.patch(&record_secret(), json!({"data": backup}));
    bench.release(Start);
    run.exits(1).error_has("someone else has changed the record");
    assert_eq!(revisions(&bench), ["1 settled"]);
}
