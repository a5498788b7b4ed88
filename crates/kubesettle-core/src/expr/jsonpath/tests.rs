use proptest::prelude::*;

use super::Dialect::{ClientGo, Rfc9535};
use super::{Dialect, Path, Scanner, Template};
use crate::json::{Json, as_text, json};

fn sample() -> Json {
    json!({
        "metadata": {"labels": {"app.kubernetes.io/name": "web", "k8s-app": "dns"}},
        "spec": {
            "main": "b",
            "ports": [{"name": "a", "port": 80}, {"name": "b", "port": 443, "tls": false}, {"name": "c", "port": 8080}],
        },
        "status": {
            "phase": "Running", "ips": [],
            "conditions": [{"type": "Ready", "status": "True"}, {"type": "Synced", "status": "False"}],
        },
    })
}

/// The values, or the error.
fn select(source: &str, dialect: Dialect, object: &Json) -> String {
    let path = Scanner::new(source, dialect).and_then(|mut scanner| Path::read_relaxed(&mut scanner));
    match path.as_ref().map(|path| path.find(object)) {
        Ok(Ok(found)) => found.iter().map(|found| as_text(found.value)).collect::<Vec<_>>().join(" "),
        Ok(Err(error)) => error.to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn both_dialects_spellings_select_the_same() {
    for (source, expected) in [
        ("{.status.phase}", "Running"),
        ("status.phase", "Running"),
        ("{ $.status.phase }", "Running"),
        ("{['status']['phase']}", "Running"),
        ("['status.phase']", "Running"),
        (".metadata.labels.k8s-app", "dns"),
        (r".metadata.labels.app\.kubernetes\.io/name", "web"),
        (r".metadata.labels['app\.kubernetes\.io/name']", "web"),
        (".metadata.labels['app.kubernetes.io/name']", "web"),
        (r#".metadata.labels["k8s\u002dapp"]"#, "dns"),
        (".metadata.labels.*", "web dns"),
        (".metadata.labels[*]", "web dns"),
        (".spec.ports[-1].port", "8080"),
        (".spec.ports[].port", "80"),
        (".spec.ports[0:2].port", "80 443"),
        (".spec.ports[::2].port", "80 8080"),
        (".spec.ports[::-1].name", "c b a"),
        (".spec.ports[2:0:-1].name", "c b"),
        (".spec.ports[-2:9].name", "b c"),
        (".spec.ports[0, 2].name", "a c"),
        (".spec.ports[0]['name','port']", "a 80"),
        ("..port", "80 443 8080"),
        (".spec.ports[5]", ""),
        (".status.ips[0]", ""),
        (".status.ips[::-1]", ""),
        (".status.nope[0].x", ""),
        (".status.phase.x", ""),
        (r#".status.conditions[?(@.type=="Ready")].status"#, "True"),
        (".status.conditions[? @.type == 'Synced' ].status", "False"),
        (".status.conditions[?(@.status==true)].type", ""),
        (".spec.ports[?(@.port>=443)].name", "b c"),
        (".spec.ports[?(@.port<=80.5)].name", "a"),
        (".spec.ports[?(@.name!='b')].name", "a c"),
        (".spec.ports[?(@.tls)].name", "b"),
        (".spec.ports[?!@.tls].name", "a c"),
        (".spec.ports[?(@.port>80 && @.port<500)].name", "b"),
        (".spec.ports[?@.port==80 || @.port>80 && !(@.tls==false)].name", "a c"),
        (".spec.ports[?length(@)==3].name", "b"),
        (".spec.ports[?count(@.*)==2].name", "a c"),
        (".status.conditions[?match(@.type, 'R.*y')].type", "Ready"),
        (".status.conditions[?match(@.type, 'ync')].type", ""),
        (".status.conditions[?search(@.type, 'ync')].type", "Synced"),
        ("[?(@.phase=='Running')].phase", "Running"),
    ] {
        for dialect in [ClientGo, Rfc9535] {
            assert_eq!(select(source, dialect, &sample()), expected, "{source} in {dialect:?}");
        }
    }
}

#[test]
fn the_dialects_differ_on_a_missing_operand_and_on_the_dollar() {
    for (source, client_go, rfc) in [
        (".spec.ports[?(@.tls!=true)].name", "b", "a b c"),
        (".spec.ports[?(@.tls<true)].name", "", ""),
        (".spec.ports[?($.port==80)].name", "a", ""),
        (".spec.ports[?(@.name==$.spec.main)].port", "", "443"),
    ] {
        assert_eq!([ClientGo, Rfc9535].map(|dialect| select(source, dialect, &sample())), [client_go, rfc], "{source}");
    }
}

#[test]
fn a_caret_points_at_the_error() {
    // The error is at the `^`, which is no part of the expression.
    for (marked, message) in [
        ("{.a^", "expected } here"),
        ("{^}", "expected a path"),
        ("^'{.a}'", "this quote is meant for the shell"),
        ("{.é.^}", "expected the name of a field"),
        ("{.a[0^}", "expected ] here"),
        ("{.a[^b]}", "expected an index"),
        ("{.a[^1-]}", "this is not an index"),
        ("{.a[::^0]}", "a step of 0"),
        ("{.a[^'b]}", "this quote is never closed"),
        ("{.a[?(@.type==^Ready)]}", r#"put Ready in quotes, as in "Ready""#),
        ("{.a[?(@.type^='x')]}", "a filter compares with =="),
        ("{.a[?(@.b==^)]}", "expected a path such as @.name"),
        ("{.a[?(@.b^]}", "expected ) here"),
        ("{.a[?match(@, ^'(')]}", "this is not a usable regular expression"),
    ] {
        let source = marked.replace('^', "");
        let column = marked.chars().position(|c| c == '^').unwrap();
        let error = select(&source, ClientGo, &sample());
        let picture = format!("\n{source}\n{}^", " ".repeat(column));
        assert!(error.starts_with(message) && error.ends_with(&picture), "{error}");
    }
}

#[test]
fn an_expression_cannot_exhaust_the_stack_or_the_time() {
    let deep = (0..60).fold(json!(1), |inner, _| json!([inner]));
    assert!(select(&"..*".repeat(20), ClientGo, &deep).contains("visits more than"));
    assert!(select(&format!("[?{}", "(".repeat(4000)), ClientGo, &deep).contains("nested more than"));
    assert!(select(&".é".repeat(3000), ClientGo, &deep).contains("longer than 4096"));
}

#[test]
fn a_template_mixes_text_and_values() {
    let fill = |source: &str| source.parse::<Template>().map(|template| template.fill(&sample()).unwrap()).ok();
    assert_eq!(fill("is {.status.phase}{.nope} {.status.ips}").unwrap(), "is Running []");
    assert_eq!(fill(r#"{range .spec.ports[0:2]}{.name}={@.port}{"\n"}{end}."#).unwrap(), "a=80\nb=443\n.");
    for source in ["{range .a[*]}", "{end}", "{.a", "{phase}"] {
        assert_eq!(fill(source), None, "{source}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn any_text_is_read_or_refused_with_its_caret_inside_it(
        source in r#"(\.|\.\.|spec|ports|é|\[|]|\[\?|\(|\)|@|\$|\*|'|"|\\|\\u|==|<|&&|!|-1|2|:|,|\{|}| |length\(){0,14}"#
    ) {
        if let [_, shown, caret] = select(&source, Rfc9535, &sample()).split('\n').collect::<Vec<_>>()[..] {
            prop_assert!(shown == source && caret.len() <= source.chars().count() + 1);
        }
    }

    #[test]
    fn any_key_can_be_selected_in_quotes_or_with_backslashes(key in "[ -~é]{1,12}") {
        let object = json!({"a": {&key: "found"}});
        let escaped: String = key.chars().flat_map(|c| ['\\', c]).collect();
        prop_assert_eq!(select(&format!("{{.a[{}]}}", json!(key)), Rfc9535, &object), "found");
        prop_assert_eq!(select(&format!("{{.a.{escaped}}}"), ClientGo, &object), "found");
    }
}
