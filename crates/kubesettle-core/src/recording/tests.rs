//! Pins every stored name, so that no rename in Rust changes the format unnoticed, and each error of the parser.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Recording;
use super::format::{Entry, Header};

#[track_caller]
fn assert_round_trip<T: Serialize + DeserializeOwned>(line: Value) {
    let parsed: T = serde_json::from_str(&line.to_string()).unwrap();
    assert_eq!(serde_json::to_value(parsed).unwrap(), line);
}

fn resource() -> Value {
    json!({"group": "", "version": "v1", "kind": "Pod", "plural": "pods", "namespaced": true})
}

fn condition() -> Value {
    json!({"source": "condition=Ready", "rfc9535": false})
}

fn target() -> Value {
    json!({
        "resource": resource(), "namespace": "shop", "name": "web", "goal": "settled", "waitFor": [condition()],
        "skips": [true, false, false], "limit": 1, "manifest": {}, "hasWholeManifest": true, "location": ["a.yaml", 1],
        "written": {}, "tier": 1, "kindIsNew": true, "phase": -1, "wave": 2, "after": [0], "recreates": true,
        "run": "r", "isWrittenAgain": true, "refusal": "no",
    })
}

fn selected(goal: Value) -> Value {
    json!({"selected": {"resources": [resource()], "namespace": "shop", "labels": "a=b", "fields": "", "goal": goal}})
}

fn wait(subjects: Value) -> Value {
    json!({"wait": {"subjects": subjects, "looksOnce": true}})
}

fn header(task: Value) -> Value {
    json!({
        "format": "kubesettle-recording", "version": 1, "producer": "0.1.0", "namespace": "shop",
        "settings": {
            "timeout": 1, "strict": ["undrained"], "minUptime": 2, "stableFor": 3, "mustExist": true,
            "anyRevision": true, "patience": 4, "failFast": true, "followsLogs": true, "concurrency": 5,
            "noCatalogue": true,
        },
        "task": task, "hasPlanChecks": true,
    })
}

#[test]
fn the_header_keeps_its_names() {
    for task in [
        json!({"apply": {"targets": [target()], "manager": "m", "takeOver": ["t"], "force": true, "dryRun": true}}),
        wait(selected(json!({"rolledOut": {"revision": 1}}))),
        wait(selected(json!({"holds": [condition()]}))),
        wait(selected(json!({"gone": {"onceCreated": true}}))),
        json!({"reach": {"endpoint": "http://web.test", "code": 200}}),
        json!({"delete": {
            "subjects": {"objects": [target()]}, "orphans": true, "mindsAbsence": true, "dryRun": true,
            "readOnly": true, "noWait": true, "withContents": true,
        }}),
        json!({"scale": {"targets": [target()], "replicas": 1, "current": 2, "version": "3"}}),
        json!({"swap": {
            "workloads": [target(), target()], "rolling": ["1", "25%"], "replicas": 1, "force": true,
            "restoreWithin": 2,
        }}),
        json!({"plan": {
            "steps": [{"phase": "p", "name": "n", "after": [0], "timeout": 1, "digest": "d", "touches": ["t"]}],
            "keeping": {
                "plan": "p", "namespace": "shop", "runner": "r", "parameters": {"a": "b"}, "inherited": ["a"],
                "restarts": true,
            },
        }}),
    ] {
        let cel = json!({
            "when": "a", "ignoresObservedGeneration": true, "suspended": "b", "inProgress": "c", "failed": "d",
            "current": "e", "unknown": "f", "awaits": ["g"], "dated": "h", "message": "i",
        });
        let rule = |body| json!({"group": "g", "kinds": ["K"], "origin": "o", "body": body});
        let mut line = header(task);
        line["settings"]["rules"] = json!([rule(json!({"cel": cel})), rule(json!({"lua": "return {}"}))]);
        assert_round_trip::<Header>(line);
    }
}

#[test]
fn the_entries_keep_their_names() {
    let results = json!(["met", {"metFor": 1}, {"unmet": "a"}, {"misfit": "b"}, "overrun"]);
    let results: Vec<_> = results.as_array().unwrap().iter().map(|result| json!([condition(), result])).collect();
    let object = json!({
        "json": {}, "resourceVersion": "1", "managers": [["m", "t"]], "specWrittenAt": "t", "statusWrittenAt": "t",
        "statusMovesGeneration": true, "specWasWrittenAgain": true, "replicasAreScaled": true, "readings": results,
    });
    let events = json!([
        "listStarted", {"listEnded": "1"}, {"seen": object}, {"deleted": object}, {"disconnected": "a"}, "resumed",
        {"polling": "a"}, {"denied": "a"}, "unserved", {"lines": ["a"]}, "ended",
    ]);
    for event in events.as_array().unwrap() {
        assert_round_trip::<Entry>(json!({"feed": [1, event]}));
    }
    let replies = json!([
        {"applied": {"object": {}, "created": true, "before": {}}}, "deleted", {"answered": {}},
        {"contents": {"objects": [], "unread": "a"}}, {"missing": "a"}, "conflict", "reached",
        {"prepared": wait(json!({"objects": []}))}, "uncheckable", {"immutable": "a"}, {"refused": "a"},
        {"retrying": "a"}, {"warning": "a"}, {"note": "a"},
    ]);
    for reply in replies.as_array().unwrap() {
        assert_round_trip::<Entry>(json!({"reply": ["key", reply]}));
    }
    for halt in ["failed", "unreachable", "interrupted"] {
        assert_round_trip::<Entry>(json!({"halt": [halt, "a"]}));
    }
    let watch = json!({"resource": resource(), "namespace": "shop", "name": "web", "labels": "", "fields": ""});
    let log = json!({"namespace": "shop", "pod": "web", "container": "app", "previous": true, "follow": true});
    assert_round_trip::<Entry>(json!({"step": {
        "at": 1, "server": "t", "serverLead": 2, "wake": 3, "opened": [[1, {"watch": watch}], [2, {"log": log}]],
        "closed": [1],
    }}));
}

#[test]
fn an_invalid_recording_is_refused_with_its_line() {
    let valid = header(wait(json!({"objects": [target()]})));
    let step = |at, server| json!({"step": {"at": at, "server": server, "wake": 9}});
    let time = "2030-01-01T00:00:00Z";
    let plan = json!({"plan": {"steps": [{"phase": "p", "name": "n", "after": [1], "digest": "d", "touches": []}]}});
    for (text, expected) in [
        ("kind: Pod".to_owned(), "line 1: this is not a recording; make one with --record FILE"),
        (
            json!({"format": "kubesettle-recording", "version": 2, "producer": "9.0.0"}).to_string(),
            "line 1: this recording has format 2, from kubesettle \"9.0.0\"; upgrade to read it",
        ),
        (header(wait(json!({"objects": []}))).to_string(), "line 1: the recording names no object"),
        (header(plan).to_string(), "line 1: an object or step in the recording depends on one that is not in it"),
        (format!("{valid}\n\n?\n"), "line 3: this line of the recording is damaged at column 1: expected value"),
        (format!("{valid}\n{}\n", step(1, "noon")), "line 2: the server's time \"noon\" is not a time"),
        (
            format!("{valid}\n{}\n{}\n", step(2, time), step(1, time)),
            "line 3: this step of the recording is earlier than the previous step",
        ),
    ] {
        assert_eq!(Recording::parse(&text).err().unwrap().to_string(), expected);
    }
    assert!(Recording::parse(&format!("{valid}\n{{\"step\": {{\"at")).is_ok(), "a truncated last line is ignored");
}
