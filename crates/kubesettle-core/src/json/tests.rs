//! Compares `Json` with serde_json's own value.

use proptest::prelude::*;
use serde_json::Value;

use super::{Json, ReplyParser, json};

/// Field names, both inline and long. They are few enough to repeat, and more than a map scans linearly.
const NAME: &str = "[a-e]{0,2}|a-name-that-is-too-long-to-be-inline[0-3]";

/// Any JSON as text, so that names come in any order and more than once.
fn any_text() -> impl Strategy<Value = String> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<i16>().prop_map(|quarters| Value::from(f64::from(quarters) / 4.0)),
        ".{0,30}".prop_map(Value::from),
    ];
    scalar.prop_map(|value| value.to_string()).prop_recursive(3, 200, 40, |inner| {
        let field = (NAME, inner.clone()).prop_map(|(name, value)| format!("{name:?}:{value}"));
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(|items| format!("[{}]", items.join(","))),
            prop::collection::vec(field, 0..40).prop_map(|fields| format!("{{{}}}", fields.join(","))),
        ]
    })
}

fn read(text: &str) -> (Json, Value) {
    (serde_json::from_str(text).unwrap(), serde_json::from_str(text).unwrap())
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn it_reads_and_prints_the_same(text in any_text(), name in NAME) {
        let (ours, theirs) = read(&text);
        prop_assert_eq!(ours.to_string(), theirs.to_string());
        prop_assert_eq!(&Value::from(&ours[&name]), &theirs[&name]);
        prop_assert_eq!(&Value::from(&ours[1]), &theirs[1]);
        prop_assert_eq!(ours, Json::from(theirs));
    }

    #[test]
    fn a_reply_is_the_same_however_it_arrives(
        before in r#"|"kind":"List",|"spec":\{"items":\[\{\},\{\},\{\}\]\},|"a\\"items":\[\{\},\{\},\{\}\],"#,
        items in prop::collection::vec(prop_oneof![any_text(), Just(r#"{"items":[{},{"a":1}]}"#.to_owned())], 0..8),
        after in r#"\]\}|\],"kind":"List"\}|,\]\}|\]|,\{"#,
        chunk_bytes in 1..200usize,
    ) {
        let text = format!(r#"{{{before}"items":[{}{after}"#, items.join(","));
        let mut parser = ReplyParser::attempting_after(chunk_bytes, ());
        text.as_bytes().chunks(chunk_bytes).for_each(|chunk| parser.push(chunk));
        prop_assert_eq!(parser.finish(), Json::parse(text.as_bytes(), ()));
    }

    #[test]
    fn an_edit_does_the_same_and_leaves_copies_alone(text in any_text(), [added, removed] in [NAME, NAME]) {
        let (mut ours, mut theirs) = read(&format!(r#"{{"top":{text}}}"#));
        let copy = ours.clone();
        let before = ours.to_string();
        if !theirs["top"].is_object() {
            theirs["top"] = Value::Null;
        }
        ours["top"][&added] = 1.into();
        theirs["top"][&added] = 1.into();
        let taken = ours["top"].as_object_mut().unwrap().remove(&removed);
        prop_assert_eq!(taken, theirs["top"].as_object_mut().unwrap().remove(&removed).map(Json::from));
        prop_assert_eq!((ours.to_string(), copy.to_string()), (theirs.to_string(), before));
    }

    #[test]
    fn sharing_changes_no_value(ours in any_text(), other in any_text()) {
        let (mut shared, expected) = read(&ours);
        shared.share_with(&read(&other).0);
        prop_assert_eq!(Value::from(&shared), expected);
    }
}

#[test]
fn two_versions_hold_what_they_have_in_common_once() {
    let version = |ready: u32| json!({"spec": {"replicas": 3}, "status": {"ready": ready}});
    let old = version(1);
    let mut new = version(2);
    new.share_with(&old);
    assert!(std::ptr::eq(&new["spec"]["replicas"], &old["spec"]["replicas"]));
    assert_eq!(new, version(2));
}
