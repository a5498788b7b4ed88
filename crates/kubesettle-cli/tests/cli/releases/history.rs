//! `history`, and how many revisions are kept.

use serde_json::{Value, json};
use testkit::Fault;

use super::*;
use crate::faults::start_proxy;

/// The cells of a table, without the column of times.
fn table(text: &str) -> Vec<Vec<&str>> {
    let is_shown = |cell: &&str| !cell.is_empty() && !cell.ends_with('Z') && *cell != "STARTED";
    text.lines().map(|line| line.split("   ").map(str::trim).filter(is_shown).collect()).collect()
}

#[test]
fn the_releases_and_their_revisions_are_listed() {
    let bench = Bench::new();
    assert_has(&bench.run("history").exits(0).results(&[]).stderr, "there are no releases");
    bench.run("history shop").exits(1).error_has("there is no release shop");
    bench.apply_with("--release blog.v2", &[&empty_config("posts")]).exits(0);
    deploy(&bench, "", &[&settings("1"), &empty_config("more")]).exits(0);
    deploy(&bench, "--atomic", &[&settings("2"), &failing_pod("check", "no licence")]).exits(1);

    let namespace = &*bench.namespace;
    assert_eq!(
        table(&bench.run("history").exits(0).stdout),
        [
            ["NAMESPACE", "NAME", "REVISION", "STATUS", "OBJECTS"],
            [namespace, "blog.v2", "1", "settled", "1"],
            [namespace, "shop", "3", "settled", "2"],
        ]
    );
    bench.run("history -o name").exits(0).results(&["blog.v2", "shop"]);
    assert_eq!(parse(&bench.run("history -o json").exits(0).stdout)["releases"][1], history(&bench));

    let user = bench.kubectl("auth whoami -o jsonpath={.status.userInfo.username}");
    let printed = bench.run("history shop").exits(0);
    let rows = table(&printed.stdout);
    assert_eq!(rows[..2], [vec!["REVISION", "STATUS", "BY", "DESCRIPTION"], vec!["1", "settled", &user]]);
    assert!(rows[2][1] == "failed" && rows[2][3].starts_with("pod/check: "), "{}", printed.stdout);
    assert_eq!(rows[3], ["3", "settled", &user, "rollback to 1"]);

    let only = parse(&bench.run("history shop --revision 2 -o json").exits(0).stdout)["revisions"].take();
    assert_eq!(json!([only[0]["revision"], only[0]["failures"][0]["log"], only[1]]), json!([2, ["no licence"], null]));
    assert!(only[0]["startedAt"].is_string() && only[0]["finishedAt"].is_string(), "{only}");
    assert!(!bench.run("history shop --revision 2 --no-logs").exits(0).stdout.contains("no licence"));
    for flags in ["", "--manifests"] {
        bench.run(&format!("history shop --revision 7 {flags}")).exits(1).error_has("no revision 7; it has 1, 2, 3");
    }
}

/// Other tests leave damaged records in the shared cluster, so the exit code can be either.
#[test]
fn the_releases_of_all_namespaces_are_listed() {
    let benches = [Bench::new(), Bench::new()];
    for bench in &benches {
        deploy(bench, "", &[&settings("1")]).exits(0);
    }
    let printed = String::from_utf8(benches[0].kubesettle("history -A").output().unwrap().stdout).unwrap();
    for bench in &benches {
        assert!(table(&printed).contains(&vec![&bench.namespace, "shop", "1", "settled", "1"]), "{printed}");
    }
}

#[test]
fn printed_manifests_apply_again_to_the_same_objects() {
    let bench = Bench::new();
    let looking_like_other_types =
        ["yes", "n", "Off", "~", "null", "", "010", "0x1f", "1_000", "1e3", "1:30", "<<", "="];
    let hard_to_quote =
        [" a ", "a\n\n", "\n a", "a\r\nb", "\ta\n", "a \nb", "---\n...\n", "a: b # c", "é😀\u{a0}", "*a"];
    let unsafe_to_print = ["a\u{1b}[2J", "a\u{202e}b\u{2028}", "echo\n::error::a\n", "##[group]a", "\u{feff}a"];
    let texts = looking_like_other_types.iter().chain(&hard_to_quote).chain(&unsafe_to_print);
    let mut objects: Vec<_> =
        texts.enumerate().map(|(index, text)| config(&format!("text-{index}"), json!({"text": text}))).collect();
    objects.push(config("keys", json!({"on": "a", "010": "b", "1.0": "c", "null": "d"})));
    objects.push(secret("login", "c0rrect-h0rse"));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    bench.file("list.json", &list);
    bench.run("apply -f list.json --release shop").exits(0);

    for format in ["", "-o json"] {
        let printed = bench.run(&format!("history shop --manifests --show-secrets {format}")).exits(0).stdout;
        assert!(!["\u{1b}", "\u{202e}", "##[", " ::error"].iter().any(|text| printed.contains(text)), "{printed}");
        bench.file("printed.yaml", &printed);
        bench.run("apply -f printed.yaml --release shop").exits(0);
        assert_eq!(parse(&bench.run("history shop --manifests --show-secrets -o json").exits(0).stdout), list);
        let by_kubectl =
            bench.kubectl("apply -f printed.yaml --server-side --force-conflicts --dry-run=server -o json");
        for (read, object) in parse(&by_kubectl)["items"].as_array().unwrap().iter().zip(&objects) {
            assert!(object["kind"] == "Secret" || read["data"] == object["data"], "{object} is {read} in:\n{printed}");
        }
    }
}

#[test]
fn manifests_with_hidden_values_cannot_overwrite_a_secret() {
    let bench = Bench::new();
    let login = secret("login", "c0rrect-h0rse");
    deploy(&bench, "", &[&settings("1"), &login, &empty_config("hook").annotated(HELM_HOOK, "pre-delete")]).exits(0);
    deploy(&bench, "", &[&settings("2"), &login]).exits(0);
    let values = bench.live(&login)["data"].take();

    let printed = bench.run("history shop --revision 1 --manifests").exits(0);
    let manifests = serde_saphyr::from_multiple::<Value>(&printed.stdout).unwrap();
    assert_eq!(manifests.iter().map(name).collect::<Vec<_>>(), ["settings", "login", "hook"]);
    assert_eq!(manifests[0], settings("1"));
    assert_eq!(manifests[1]["data"], json!({"password": "[hidden]"}));
    bench.file("printed.yaml", &printed.stdout);
    let status = bench.kubesettle(&format!("apply -f printed.yaml --release shop -n {}", bench.namespace)).output();
    assert!(!status.unwrap().status.success());
    assert_eq!((bench.live(&login)["data"].take(), live_version(&bench)), (values, "2".to_owned()));
}

#[test]
fn ten_revisions_are_kept_with_the_last_that_settled_among_them() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    let (proxy, through) = start_proxy();
    proxy.always(|request| request.is("patch configmaps"), Fault::Status(403));
    for number in 2..=12 {
        deploy(&bench, &through, &[&settings(&number.to_string())]).exits(1);
    }
    let failed = (4..=12).map(|number| format!("{number} failed"));
    assert_eq!(revisions(&bench), ["1 settled".to_owned()].into_iter().chain(failed).collect::<Vec<_>>());
    assert_eq!(parts(&bench).len(), 10);

    // The rollback shares the manifests of revision 1, which must outlast that revision.
    bench.run("rollback shop").exits(0);
    deploy(&bench, "", &[&settings("14")]).exits(0);
    assert_eq!(revisions(&bench)[0], "5 failed");
    bench.run("rollback shop").exits(0);
    assert_eq!(live_version(&bench), "1");
    assert_eq!((revisions(&bench).len(), parts(&bench).len()), (10, 9));
}
