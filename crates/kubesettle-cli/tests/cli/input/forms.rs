//! Files as people save them. What reaches the cluster must be what kubectl reads in the same files.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::manifests::{config, definition};
use crate::support::{Bench, CLUSTER, name, until};

const WORDS: &str = "
    0644 0o17 0O17 0X1f 0x_1 0b1_1 -0b11 +0x1F -0 00 08 09.5 0_8 1_000 1__0 _1 +_1 0x 0xFFFFFFFFFFFFFFFFF
    1. 1.0 1.10 +.5 -.5 .5_0 ._5 .e3 1e 1e3 1E+3 12e03 1e-7 1e19 1e21 1e400 1e-400 0x1p3 1.2.3 1,000
    9223372036854775807 9223372036854775808 -9223372036854775809 18446744073709551616 1234567890123456789.0
    y Y n yes No ON off TRUE tRUE oN ~ null Null nULL inf nan +inf = << -- --- ... ?a :a -a a#b a:b
    1:30 190:20:30.15 2001-01-01 2001-1-1 2001-12-14t21:59:43.10-05:00 2001-12-14T21:59:43Z";

#[rustfmt::skip]
const PHRASES: &[&str] = &[
    // Tags
    "!!str 1", "!!str", "!!int '0x10'", "!!float 1", "!!bool 'on'", "!!null ''", "!!binary aGk=", "!!binary 4oI=",
    "!!timestamp 2001-01-01", "! 1", "!mine 1", "!mine [1]", "!!set {a, b}", "!<tag:yaml.org,2002:int> '1'",
    // Quotes and comments
    r#""\x41\u00e9\U0001F600\e\a\N\_\L\P\ ""#, r#""it\'s \\' \"so\'""#, "'it''s'", "\"a\u{2028}b\"", "a\tb", "\ta\t# note",
    "\"a\"# note", "[a]# note", "[a,# note\n b]", "|# note\n a",
    // Over several lines, with loose indentation
    "a\n b\n\n c", "a\n - b", "\"a\nb\"", "'a\nb'", "\"a\\\nb\"", "\"a\n\n\tb\"", "[a b,\nc]", "{a: 1,\nb: 2\n}",
    "[\n\ta,\n\tb\n]", "\n  a: {\n\t\"b\": [\n\t\t'c'\n\t]\n  }", "\n  a:\t1", "\n  ? a\n  : b", "\n- a\n-\n- - b",
    "|\n a\n \tb", "|+\n a\n\n", "|-\n a\n", ">\n a\n  b\n c\n\n d", "|2\n   a", "|\n a\n ---\n # b", "|",
    // In brackets
    "[cat, -]", "[-, a, -,]", "[--a=b, -c]", "[echo, it's done:, a:]", "{a:}", "{a:1}", "{\"a\":1}", "[a: 1]", "[http://a:80/b]",
    // Keys
    "{on: 1, n: 2, 80: 3, 0x10: 4, '': 5, 2001-01-01: 6}", "{1.0: a, 1.10: b, 1e7: c, 0.00001: d, 3.14159265358979: e}",
    "{a: 1, a: 1}",
    // Anchors and merges
    "[&a 1, *a, &a 2, *a]", "{j: &a k, *a: 1}", "\n  j: &a k\n  *a: 1", "{p: &a {q: 1, r: 1}, s: {q: 0, <<: *a, r: 2}}",
    "{<<: [{p: 1}, {p: 2, q: 2}]}", "{<<: {a: 1}, <<: {b: 1}}", "{'<<': 1}", "{!!str <<: {a: 1}}", "{!!merge '<<': {a: 1}}",
];

type Saving = fn(&str) -> Vec<u8>;

/// Ways to save any one YAML document.
const SAVINGS: [(&str, Saving); 9] = [
    ("crlf", |text| text.replace('\n', "\r\n").into()),
    ("cr", |text| text.replace('\n', "\r").into()),
    ("bom", |text| format!("\u{feff}{text}").into()),
    ("joined-bom", |text| format!("# first file\n---\n\u{feff}{text}").into()),
    ("powershell", |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
    ("utf16-be", |text| utf16(text, u16::to_be_bytes)),
    ("no-last-line-end", |text| text.trim_end().into()),
    ("indented", |text| format!("  {}", text.replace('\n', "\n  ").trim_end()).into()),
    ("empty-documents", |text| format!("# note\n---\n--- # note\n{text}...\n---# note\n# note\n---\n").into()),
];

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

/// A bench whose cluster serves a kind `Note` that can hold anything.
fn bench_with_notes() -> Bench<'static> {
    let bench = Bench::new();
    bench.apply(&[&definition(&bench.group(), "Note")]).exits(0);
    let notes = format!("notes.{}", bench.group());
    until("kubectl knows the kind", || CLUSTER.kubectl().args(["get", &notes]).output().unwrap().status.success());
    bench
}

fn note(bench: &Bench<'_>, name: &str, spec: &str) -> String {
    format!("apiVersion: {}/v1\nkind: Note\nmetadata:\n  name: {name}\nspec: {spec}\n", bench.group())
}

/// Applies the folder `in`, which has so many notes. Gives each that differs: its name, our spec and kubectl's.
fn differences(bench: &Bench<'_>, count: usize) -> Vec<(String, Value, Value)> {
    let specs =
        |notes: Vec<Value>| BTreeMap::from_iter(notes.iter().map(|note| (name(note).to_owned(), note["spec"].clone())));
    let printed = bench.kubectl("create --dry-run=client --validate=false -o json -f in");
    let theirs = specs(serde_json::Deserializer::from_str(&printed).into_iter().map(Result::unwrap).collect());
    bench.run("apply -f in --for create -q").exits(0);
    let ours = specs(bench.list(&format!("{}/v1", bench.group()), "Note"));
    assert_eq!((ours.len(), ours.keys().collect::<Vec<_>>()), (count, theirs.keys().collect()));
    let pairs = ours.into_iter().zip(theirs.into_values());
    pairs.filter(|((_, ours), theirs)| ours != theirs).map(|((name, ours), theirs)| (name, ours, theirs)).collect()
}

fn assert_read_alike(values: &[&str]) {
    let bench = bench_with_notes();
    let notes: Vec<_> =
        values.iter().enumerate().map(|(index, value)| note(&bench, &format!("v{index}"), value)).collect();
    bench.file("in/values.yaml", notes.join("---\n"));
    let described = differences(&bench, values.len()).into_iter().map(|(name, ours, theirs)| {
        format!("{:?} is {ours}, but to kubectl {theirs}", values[name[1..].parse::<usize>().unwrap()])
    });
    assert_eq!(described.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn values_are_stored_as_kubectl_reads_them() {
    assert_read_alike(&WORDS.split_whitespace().chain(PHRASES.iter().copied()).collect::<Vec<_>>());
}

#[test]
fn generated_near_numbers_and_blocks_are_stored_as_kubectl_reads_them() {
    let mut runner = TestRunner::deterministic();
    let mut generate = |pattern: &str, count| -> Vec<String> {
        (0..count).map(|_| pattern.new_tree(&mut runner).unwrap().current()).collect()
    };
    let numbers = generate("[-+]?(0|0x|0o|0b|[.]|[1-9])[0-9_]{0,4}([.:eE][-+]?[0-9_]{0,2})?[0-9a]", 2000);
    let blocks = generate("[|>][-+]?\n  a\n((  ( |\t)?(b|# c|d: e|- f) ?)?\n){0,5}", 300);
    let lists = [numbers, blocks].map(|all| all.iter().map(|value| format!("\n- {value}")).collect::<String>());
    assert_read_alike(&lists.each_ref().map(String::as_str));
}

#[test]
fn files_in_every_form_are_stored_as_kubectl_reads_them() {
    let bench = bench_with_notes();
    let yaml = |name: &str| note(&bench, name, "\n  mode: 0644\n  text: |\n    é 😀\n    two");
    for (form, save) in SAVINGS {
        bench.write(format!("in/{form}.yaml"), save(&yaml(form)));
    }
    let version = format!("{}/v1", bench.group());
    let json = |name: &str| {
        let spec = json!([1.0, 1e2, 0.25, "\u{85}/😀", null, u64::MAX]);
        json!({"apiVersion": version, "kind": "Note", "metadata": {"name": name}, "spec": spec})
    };
    // kubectl reads a JSON object that is followed by `---` as YAML, in which this character is a line end.
    let in_yaml = |name: &str| json(name).to_string().replace('\u{85}', "");
    for (file, content) in [
        ("empty.yaml", Vec::new()),
        ("comment.yml", "# nothing\n".into()),
        ("stream.json", format!("{:#}{}\n\n{}", json("a"), json("b"), json("c")).replace("  ", "\t").into()),
        ("powershell.json", utf16(&format!("{:#}\n", json("d")).replace('\n', "\r\n"), u16::to_le_bytes)),
        ("json-then-yaml.yaml", format!("{}\n---\n{}", in_yaml("g"), yaml("h")).into()),
        ("yaml-in.json", yaml("i").into()),
        ("list.json", json!({"apiVersion": "v1", "kind": "List", "items": [json("j"), json("k")]}).to_string().into()),
        ("typed.yaml", format!("apiVersion: {version}\nkind: NoteList\nitems:\n- metadata: {{name: l}}\n").into()),
        ("empty-list.yaml", "apiVersion: v1\nkind: List\nitems: []\n".into()),
    ] {
        bench.write(format!("in/{file}"), content);
    }
    assert_eq!(differences(&bench, SAVINGS.len() + 10), []);
}

#[test]
fn plans_and_their_parameter_files_are_read_in_every_form() {
    let bench = Bench::new();
    for (form, save) in SAVINGS {
        let plan = format!(
            "apiVersion: kubesettle/v1\nkind: Plan\nname: {form}\nparams:\n  mode: {{default: 0644}}\n  \
             word: {{required: yes}}\nphases:\n- name: all\n  steps:\n  - &step {{name: one, apply: app.yaml}}\n  \
             - <<: *step\n    name: two\n"
        );
        bench.write("plan.yaml", save(&plan));
        let settings = config(form, json!({"text": "${{ params.word }} ${{ params.mode }}"}));
        bench.write("app.yaml", save(&format!("{settings}\n")));
        let is_only_an_encoding = ["crlf", "bom", "powershell", "utf16-be"].contains(&form);
        bench.write("word.txt", if is_only_an_encoding { save("é\n") } else { "é".into() });
        let printed = bench.run("run plan.yaml --param-file word=word.txt").exits(0);
        assert!(printed.stderr.contains("all/two"), "{form}: {}", printed.stderr);
        assert_eq!(bench.live(&settings)["data"]["text"], "é 420", "{form}");
    }
}

#[test]
fn rule_files_are_read_in_every_form() {
    let bench = Bench::new();
    bench.file("note.yaml", note(&bench, "a", "{word: é}"));
    let group = bench.group();
    let flux = format!(
        "- &rule\n  apiVersion: {group}/v1\n  kind: Other\n  current: 'true'\n- <<: *rule\n  kind: Note\n  failed: |\n    \
         spec.word ==\n    'é'\n"
    );
    let argo = format!(
        "kind: ConfigMap\nimmutable: yes\ndata:\n  resource.customizations.health.{group}_Note: |\n    -- note\n    \
         return {{status = obj.spec.word == 'é' and 'Degraded' or 'Healthy'}}\n"
    );
    for (form, save) in SAVINGS {
        for rules in [&flux, &argo] {
            bench.write(format!("{form}.yaml"), save(rules));
            let printed = bench.run(&format!("status --local -f note.yaml --rules {form}.yaml")).exits(1);
            assert!(printed.stdout.contains("failed"), "{form}: {}", printed.stdout);
        }
    }
}

#[test]
fn zarf_packages_are_read_in_every_form() {
    let bench = Bench::new();
    ["a", "b"].iter().for_each(|name| bench.create(&config(name, json!({}))));
    let package = "kind: ZarfPackageConfig\ncomponents:\n- name: all\n  required: yes\n  healthChecks:\n  \
                   - &check {apiVersion: v1, kind: ConfigMap, name: a}\n  - <<: *check\n    name: b\n";
    for (form, save) in SAVINGS {
        bench.write(format!("{form}/zarf.yaml"), save(package));
        bench.run(&format!("wait --zarf {form} -o name")).exits(0).results(&["configmap/a", "configmap/b"]);
    }
}
