use kubesettle_core::internal::json::{Json, json};
use proptest::prelude::*;

use super::{Manifests, Subfolders};
use crate::Update;
use crate::yaml::{Budget, parse_documents, parse_value};

const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";

/// Each object as `LINE KIND/NAME`, or the error.
fn read(content: impl AsRef<[u8]>) -> String {
    let mut manifests = Manifests::default();
    let objects = match manifests.read_bytes("f", content.as_ref()).and_then(|()| manifests.objects()) {
        Ok(objects) => objects,
        Err(error) => return error.to_string(),
    };
    let describe = |object: &super::Manifest| format!("{} {}/{}", object.location.line, object.kind, object.name);
    objects.iter().map(describe).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_values_of_a_secret_are_hidden_and_those_of_a_config_map_are_not() {
    let message = "aHVudGVyMg== hunter2 swordfish";
    for (kind, expected) in [("Secret", "[hidden] [hidden] [hidden]"), ("ConfigMap", message)] {
        let manifest = HEAD.replace("ConfigMap", kind) + "data: {a: aHVudGVyMg==}\nstringData: {b: swordfish}\n";
        let mut manifests = Manifests::default();
        manifests.read_bytes("f", manifest.as_bytes()).unwrap();
        let mut update = Update::notice(message.to_owned());
        super::redactor([&manifests], []).redact_update(&mut update);
        assert!(matches!(&update, Update::Notice { message: text, .. } if text == expected), "{update:?}");
    }
}

#[test]
fn values_mean_what_they_mean_to_kubectl() {
    for (yaml, expected) in [
        ("[0644, 0o17, 0x1F, -0b11, 1_000, +5, 089]", json!([420, 15, 31, -3, 1000, 5, 89])),
        ("[1.0, 1e3, .5, 1.10, 1e999, ._5]", json!([1, 1000, 0.5, 1.1, "1e999", "._5"])),
        ("[yes, No, ON, y, n, yEs, 'yes']", json!([true, false, true, true, false, "yEs", "yes"])),
        (
            "[~, null, '', 2030-01-01, '1:30', 1.2.3, 0x, +inf]",
            json!([null, null, "", "2030-01-01", "1:30", "1.2.3", "0x", "+inf"]),
        ),
        ("[!!str 1, !!int '2', !!binary aGk=, !mine 3]", json!(["1", 2, "hi", "3"])),
        ("on: 1\n80: 2\nempty:\n", json!({"true": 1, "80": 2, "empty": null})),
        ("a: &a {p: 1, q: 1}\nb: {p: 0, <<: *a, q: 2}", json!({"a": {"p": 1, "q": 1}, "b": {"p": 1, "q": 2}})),
        ("<<: [{p: 1}, {p: 2, q: 2}]\n'<<': 3", json!({"p": 1, "q": 2, "<<": 3})),
        ("a: |\r\n  one\r\n  two", json!({"a": "one\ntwo\n"})),
        ("a: 1\na: 1", json!({"a": 1})),
        ("{\"a\": \"\\ud83d\\ude00\\/\",\n\t\"b\": 2.0}", json!({"a": "😀/", "b": 2})),
    ] {
        assert_eq!(parse_value(yaml.as_bytes()), Some(expected), "{yaml}");
    }
}

#[test]
fn objects_are_found_in_every_wrapping_with_their_lines() {
    let json = |name: &str| json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}});
    let utf16: Vec<u8> = format!("\u{feff}{HEAD}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let typed_list = "apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a}\n";
    let nested_lists = json!({"kind": "List", "items": [json("a"), {"kind": "List", "items": [json("b")]}]});
    assert_eq!(read(format!("# note\n---\n---\nnull\n--- # note\n{HEAD}---\n")), "6 ConfigMap/a");
    assert_eq!(read(format!("\u{feff}{}", HEAD.replace('\n', "\r\n"))), "1 ConfigMap/a");
    assert_eq!(read(utf16), "1 ConfigMap/a");
    assert_eq!(read(format!("{}\n\n{}{}", json("a"), json("b"), json("c"))), "1 Pod/a, 3 Pod/b, 3 Pod/c");
    assert_eq!(read(format!("{}\n---\n{HEAD}", json("a"))), "1 Pod/a, 3 ConfigMap/a");
    assert_eq!(read(typed_list), "4 Pod/a");
    assert_eq!(read(nested_lists.to_string()), "1 Pod/a, 1 Pod/b");
    assert_eq!(read(HEAD.replace("ConfigMap", "AllowList")), "1 AllowList/a");
    assert_eq!(read(json!({"kind": "Herd", "metadata": {}, "items": [json("a")]}).to_string()), "1 Pod/a");
    assert_eq!(read(HEAD.replace("ConfigMap", "Herd") + "items: [{}]\n"), "1 Herd/a");
}

#[test]
fn an_error_is_named_with_its_line() {
    let after_head = |rest: &str| format!("{HEAD}{rest}");
    let secret = |rest: &str| after_head(rest).replace("ConfigMap", "Secret");
    for (content, expected) in [
        (String::new(), "there are no objects in f"),
        ("kind: List\nitems: []".to_owned(), "there are no objects in f"),
        (after_head("   labels: a: b"), "f:5: invalid YAML: "),
        (after_head("data:\n\ta: b"), "f:6: invalid YAML: "),
        (after_head("data: {a: *nowhere}"), "f:5: invalid YAML: "),
        (after_head("data: &a {b: *a}"), "f:5: this alias is inside its anchor"),
        (after_head("  name: b"), r#"f:5: the key "name" is also on line 4, with another value"#),
        (
            after_head("  labels:\n    v: 1.10"),
            r#"f:6: "v" in labels must be text, but it is a number; put it in quotes"#,
        ),
        (
            after_head("data:\n  a: {{ .Values.a }}"),
            "f:6: a key must be text, but this one is a map; is this a template",
        ),
        (after_head("---\nhello"), "f:6: expected an object with apiVersion, kind and metadata, but this is text"),
        (after_head("---\nkind: Pod"), "f:6: this object has no apiVersion"),
        (after_head("x: .inf"), "f:5: Kubernetes has no infinity"),
        (after_head("\0"), "f:5: there is a NUL character"),
        (HEAD.replace("name", "title"), "f:3: this ConfigMap has no metadata.name"),
        (after_head("  annotations:\n    kubesettle/wave: first"), "f:6: kubesettle/wave: expected an integer"),
        (after_head("  annotations:\n    helm.sh/hook: pre-instal"), "f:6: helm.sh/hook: there is no hook event"),
        (
            after_head("  annotations:\n    kubesettle/depends-on: db"),
            r#"f:6: kubesettle/depends-on: "db" is not KIND/"#,
        ),
        (HEAD.replace("name: a", "name: ../a"), r#"f:4: "../a" cannot be a name"#),
        (HEAD.replace("name: a", "name: 7"), "f:4: name must be text, but it is a number"),
        (HEAD.replace("v1", "a/b/c"), "f:1: apiVersion must be a version"),
        (secret("data:\n  pin: hunter2"), r#"f:6: "pin" in data is not base64"#),
        (secret("stringData:\n  pin: [hunter2]"), r#"f:6: "pin" in stringData must be text, but it is a list"#),
        ("{\"kind\": \"Pod\",\n\"a\": 1\n\"b\": 2}".to_owned(), "f:3: invalid JSON: expected `,` or `}`"),
        ("{\"a\": 1,\n\"a\": 2}".to_owned(), r#"f:2: the key "a" is also on line 1"#),
    ] {
        let error = read(&content);
        assert!(error.starts_with(expected) && !error.contains("hunter2"), "{content:?} gave {error:?}");
    }
    assert_eq!(read([HEAD.as_bytes(), b"# caf\xE9"].concat()), "f:5: this is not UTF-8 text");
}

#[test]
fn input_that_would_exhaust_the_stack_or_the_memory_is_refused() {
    let chain = |link: &str| {
        (1..200).fold("a0: &a0 x\n".to_owned(), |text, n| {
            format!("{text}a{n}: &a{n} [{}]\n", link.replace('@', &format!("*a{}", n - 1)))
        })
    };
    assert!(read(chain("@")).ends_with("nested more than 100 levels deep"));
    assert!(read(chain("@,@,@,@,@,@,@,@,@").replacen('x', &"x".repeat(10_000), 1)).ends_with("more than 256 MiB"));
    let deep = format!("{}1{}", "{\"a\":".repeat(10_000), "}".repeat(10_000));
    assert!(read(deep).ends_with("nested more than 100 levels deep"));
}

#[test]
fn values_and_rewrites_stop_where_the_budget_ends() {
    let read = |text: String| parse_documents(text.as_bytes(), &mut Budget::nearly_spent(100_000)).map(|all| all.len());
    for start in ["", "# YAML\n"] {
        let maps = |count| format!("{start}{{\"a\": [{}1]}}", "{\"a\": 1},".repeat(count));
        assert_eq!(read(maps(50)).unwrap(), 1);
        assert!(read(maps(500)).unwrap_err().message.ends_with("more than 2 GiB of memory"));
    }
    let dashes = |count| format!("[{}] # {}", "-,".repeat(count), "x".repeat(10_000));
    assert_eq!(read(dashes(5)).unwrap(), 1);
    assert!(read(dashes(50)).unwrap_err().message.starts_with("invalid YAML: plain scalar cannot start with '-'"));
}

/// The cases in the table of differences in the docs.
#[test]
fn what_kubectl_would_lose_or_garble_is_kept_or_refused() {
    const ONLY_A_TAG: &str = "f:6: this value begins with !, so YAML reads it as a tag with no value; put it in quotes";
    let second = HEAD.replace("name: a", "name: b");
    for (content, expected) in [
        (format!("{HEAD}...\n{second}"), "1 ConfigMap/a, 6 ConfigMap/b"),
        (format!("{HEAD}---\n{second}").replace('\n', "\r"), "1 ConfigMap/a, 6 ConfigMap/b"),
        (format!("%YAML 1.1\n---\n{HEAD}--- !!map\n{second}"), "3 ConfigMap/a, 8 ConfigMap/b"),
        (format!("{HEAD}items: []"), "1 ConfigMap/a"),
        (format!("{HEAD}# \u{85}kind: Pod\u{2028}kind: Job"), "1 ConfigMap/a"),
        (format!("{HEAD}{second}"), r#"f:7: the key "metadata" is also on line 3, with another value"#),
        ("apiVersion: v1\nkind: List\nitmes: []".to_owned(), "f:1: this List has no items"),
        (format!("{HEAD}data:\n  a: !c0rrect-h0rse\n  b: c\n"), ONLY_A_TAG),
        (format!("{HEAD}data:\n  a: !!c0rrect\n"), ONLY_A_TAG),
        (format!("{HEAD}data:\n  a: !mine ''\n  b: !!str\n"), "1 ConfigMap/a"),
    ] {
        assert_eq!(read(&content), expected, "{content:?}");
    }
}

#[test]
fn a_damaged_file_is_read_correctly_or_refused_with_the_cause() {
    const MARK: &str = "this line has a byte-order mark, as when files are joined; remove it";
    let second = HEAD.replace("name: a", "name: b");
    let json = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}});
    for (content, start, end) in [
        (format!("{HEAD}---\n\u{feff}{second}"), "1 ConfigMap/a", "6 ConfigMap/b"),
        (format!("{HEAD}\u{feff}---\n{second}"), "f:5: invalid YAML", MARK),
        (format!("{HEAD}\u{feff}{second}"), "f:5: invalid YAML", MARK),
        (format!("{HEAD}data:\n  a: |\n    b\n\u{feff}    c\n"), "f:8: invalid YAML", MARK),
        (format!("{json}\n\u{feff}{json}"), "f:2: invalid JSON", MARK),
        (HEAD.replace('\n', "\r\r\n"), "f:1: this line ends in two carriage returns", "line ends"),
        (format!("{json:#}").replace('\n', "\r\r\n"), "1 Pod/a", ""),
    ] {
        let found = read(&content);
        assert!(found.starts_with(start) && found.ends_with(end), "{content:?} gave {found:?}");
    }
    assert_eq!(read(b"\xFF\xFEa\0\n\0b"), "f:2: this is not UTF-16LE text");
}

#[test]
fn a_folder_gives_its_manifests_in_the_order_of_their_names() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("c.yaml")).unwrap();
    for file in ["d.json", "b.yml", "a.yaml", "c.yaml/e.yaml", "f.txt"] {
        let name = file.replace('/', "-");
        std::fs::write(folder.path().join(file), HEAD.replace("name: a", &format!("name: {name}"))).unwrap();
    }
    for (subfolders, expected) in
        [(Subfolders::Skip, "a.yaml b.yml d.json"), (Subfolders::Read, "a.yaml b.yml c.yaml-e.yaml d.json")]
    {
        let mut manifests = Manifests::default();
        manifests.read_path_in("".as_ref(), folder.path(), subfolders).unwrap();
        let names: Vec<_> = manifests.objects().unwrap().iter().map(|object| object.name.as_str()).collect();
        assert_eq!(names.join(" "), expected);
    }
}

fn any_json() -> impl Strategy<Value = Json> {
    let text = "[ -~é\n\t]{0,12}";
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        text.prop_map(Json::from),
    ];
    leaf.prop_recursive(4, 32, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Json::from),
            prop::collection::btree_map(text, inner, 0..5).prop_map(|map| map.into_iter().collect()),
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn json_reads_the_same_as_json_and_as_yaml(value in any_json()) {
        let object = json!({"value": value});
        prop_assert_eq!(parse_value(format!("{object:#}").as_bytes()), Some(object.clone()));
        prop_assert_eq!(parse_value(format!("---\n{object:#}").as_bytes()), Some(object));
    }

    #[test]
    fn json_has_the_same_lines_as_json_and_as_yaml(value in any_json()) {
        let lines = |text: String| {
            let mut lines = Vec::new();
            parse_documents(text.as_bytes(), &mut Budget::default()).unwrap()[0].list_lines(&mut lines);
            lines
        };
        let object = json!({"value": value});
        prop_assert_eq!(lines(format!("\n{object:#}")), lines(format!("---\n{object:#}")));
    }

    #[test]
    fn any_text_is_read_or_refused_at_one_of_its_lines(
        text in r#"(a|1|: |- |\n|  |---|&a |\*a |<<|\[|]|\{|}|,|"|'|\||!!int |#|é|\\){0,30}"#
    ) {
        if let Err(error) = parse_documents(text.as_bytes(), &mut Budget::default()) {
            prop_assert!((1..=text.split('\n').count() + 1).contains(&error.line), "{error:?}");
        }
    }
}
