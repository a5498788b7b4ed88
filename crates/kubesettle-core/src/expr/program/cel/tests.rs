use proptest::prelude::*;

use super::Expression;
use crate::expr::program::EvalError;
use crate::json::{Json, json};
use crate::tests::fixtures::{Edit, true_condition};

fn widget() -> Json {
    json!({
        "metadata": {"generation": 2, "annotations": {"a/b": "c"}},
        "spec": {"replicas": 3, "ratio": 0.5, "none": null, "big": u64::MAX, "zones": ["a", "b"], "dashed-key": 1},
        "status": {"at": "2030-01-01T10:00:00Z", "conditions": [
            {"type": "Ready", "status": true, "reason": "Fine"},
            {"type": "Synced", "status": "False"},
        ]},
    })
}

fn run(source: &str, object: &Json) -> String {
    match Expression::compile(source).map(|expression| expression.is_true_of(object)) {
        Ok(Ok(answer)) => answer.to_string(),
        Ok(Err(error)) => error.to_string(),
        Err(error) => format!("refused: {error}"),
    }
}

#[test]
fn it_has_what_flux_has() {
    for source in [
        "spec.replicas + 1 == 4 && spec.replicas > spec.ratio && spec.replicas == 3.0 && spec.big > 0",
        "spec.none == null && has(spec.zones) && !has(spec.other) && type(spec.replicas) == int",
        "spec.?other.?deep.orValue(1) == 1 && metadata.annotations[?'a/b'].hasValue() && optional.none() != optional.of(1)",
        "spec.?replicas.optMap(n, n + 1).value() == 4 && spec.`dashed-key` == 1",
        "status.conditions.filter(e, e.type == 'Synced').all(e, e.status == 'False')",
        "spec.zones.exists_one(z, z == 'a') && spec.zones.map(z, z != 'a', z + z) == ['bb'] && {'k': 1}.exists(k, k == 'k')",
        "sets.contains(spec.zones, ['b']) && !sets.contains(['b'], spec.zones) && sets.contains([1], [1.0])",
        "sets.equivalent(spec.zones, ['b', 'a', 'a']) && sets.intersects(spec.zones, ['b', 'c']) && !sets.intersects([], [1])",
        "'A-b'.lowerAscii().replace('-', ',').split(',').join('') == 'ab' && '%d'.format([3]) == '3' && 'ab'.matches('^a') && matches('ab', 'b$')",
        "base64.decode(base64.encode(b'x')) == b'x' && strings.quote('a') == '\"a\"'",
        "timestamp(status.at).getHours() == 10 && timestamp(status.at) + duration('1h') > timestamp(status.at)",
        // An error gives way to an operand that decides alone.
        "(spec.other || true) && !(spec.other && false) && [{}, {'a': 1}].exists(e, e.a == 1)",
        "condition('Ready').status == 'True' && condition('Ready').reason == 'Fine' && condition('Gone').status == ''",
        "[1, 2, spec.replicas].sum() == 6",
        "omitEmpty({'a': [{'b': '', 'c': 1}, ''], 'd': {'e': false, 'f': [], 'g': 0, 'h': null}}) == {'a': [{'c': 1}, '']}",
        "omitNull({'a': [{'b': null, 'c': false}], 'd': {'e': null}}) == {'a': [{'c': false}], 'd': {}}",
    ] {
        assert_eq!(run(source, &widget()), "true", "{source}");
    }
}

#[test]
fn what_is_missing_is_an_error_and_not_false() {
    for (source, expected) in [
        ("status.phase != 'Failed'", "no such key: phase"),
        ("!has(data.key)", "no such key: data"),
        ("spec.zones[2] == 'c'", "an index is out of bounds"),
        ("spec.replicas > 'a'", "> does not apply to int and string"),
        ("spec.replicas", "it returns a value of type int, not a boolean"),
    ] {
        assert_eq!(run(source, &widget()), expected);
    }
}

#[test]
fn what_can_never_work_is_refused_with_its_place() {
    for (source, cause, column) in [
        ("status.phase = 'x'", "token recognition error", 13),
        ("true &&\n  (1 +", "did not expect the end", 14),
        ("self.status.ready", "there is no self", 0),
        ("spec.url.isURL()", "there is no function isURL", 9),
        ("sets.union([], [])", "there is no function sets.union", 5),
        ("condition('a', 'b')", "condition takes one argument", 0),
        ("Pod{a: 1}", "there is no type Pod", 0),
    ] {
        let found = run(source, &widget());
        assert!(found.starts_with(&format!("refused: {cause}")), "{found}");
        assert_eq!(found.lines().last().unwrap().len() - 1, column, "{found}");
    }
    for huge in
        ["(".repeat(5000), format!("1{}", "+1".repeat(5000)), format!("a{}", ".b".repeat(5000)), "!".repeat(20_000)]
    {
        assert!(run(&huge, &widget()).starts_with("refused"), "{}", &huge[..9]);
    }
}

#[test]
fn neither_loops_nor_growing_values_get_past_the_limits() {
    let object = json!({"spec": {"text": "a".repeat(100_000), "list": vec![0; 2000]}});
    let doubled = |start: &str, twice: &str| format!("size([{start}]{}) > 0", format!(".map(x, {twice})").repeat(25));
    for source in [
        "spec.list.all(a, spec.list.all(b, spec.list.all(c, true)))".to_owned(),
        "spec.list.exists(a, spec.list.exists(b, spec.list.exists(c, c.missing))) || true".to_owned(),
        "spec.text.replace('', spec.text) != ''".to_owned(),
        "spec.list.map(n, '').join(spec.text) != ''".to_owned(),
        "spec.text.indexOf(spec.text + 'b') > 0".to_owned(),
        "size(spec.list.map(n, spec.text)) > 0".to_owned(),
        "size(spec.text.substring(0, 4000).replace('a', spec.text.substring(0, 4000)).split('')) > 0".to_owned(),
        "spec.text.matches('[ab]{50000}x')".to_owned(),
        "matches(spec.text, '([ab]{200}){200}x')".to_owned(),
        doubled("spec.text", "x + x"),
        doubled("spec.list", "[x, x]"),
    ] {
        assert_eq!(Expression::compile(&source).unwrap().is_true_of(&object), Err(EvalError::Overrun), "{source}");
    }
}

#[test]
fn long_lists_are_within_the_limits() {
    let names: Vec<_> = (0..200).map(|number| format!("name-{number}")).collect();
    let source = "sets.equivalent(spec.names, status.names) && spec.names.all(n, n in status.names)";
    assert_eq!(run(source, &json!({"spec": {"names": names}, "status": {"names": names}})), "true");
}

#[test]
fn it_knows_the_fields_that_it_reads() {
    let source = "spec.?replicas.orValue(1) > 0 && spec.zones.all(z, z.size() > 0) && has(status.url) \
        && status.conditions.exists(c, c.type == 'Ready' || c.type == 'Gone')";
    let fields = Expression::compile(source).unwrap().reads().fields(&widget());
    let expected = [
        "spec.replicas is 3",
        "spec.zones is a list of 2",
        "status.url is not set",
        "status.conditions[Ready] is true: Fine",
        "status.conditions[Gone] is not set",
    ];
    assert_eq!(fields.iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
}

/// The widget has a true Ready and a false Synced.
#[test]
fn it_knows_when_it_is_true_only_because_a_condition_is_absent() {
    let object = widget().set("/status/parents", json!([{"conditions": [true_condition("Accepted", "")]}]));
    let object = object.set("/status/conditions/0/status", "True").set("/status/empty/conditions", json!([]));
    let awaited = |source: &str| {
        let source = source.replace("LIST", "status.conditions").replace("TRUE", "c.status == 'True'");
        let expression = Expression::compile(&source).unwrap();
        assert_eq!(expression.is_true_of(&object), Ok(true), "{source}");
        expression.awaited_condition(&object).map(|absent| absent.name.unwrap_or_default())
    };
    for (source, name) in [
        ("LIST.filter(c, c.type == 'Up').all(c, TRUE)", "Up"),
        ("LIST.filter(c, c.type == 'Ready').all(c, TRUE) && LIST.filter(c, 'Up' == c['type']).all(c, TRUE)", "Up"),
        ("LIST.filter(c, c.type == 'Synced').all(c, TRUE) || LIST.filter(c, c.type == 'Up').all(c, TRUE)", "Up"),
        ("status.?conditions.orValue([]).filter(c, c.?type.orValue('') in ['Up', 'On']).all(c, TRUE)", "Up"),
        ("(has(LIST) ? LIST : []).filter(c, c.type == 'Up').map(c, c.status).all(s, s == 'True')", "Up"),
        ("LIST.filter(c, c.type == 'Up').all(c, c.observedGeneration == metadata.generation && TRUE)", "Up"),
        ("LIST.filter(c, c.type == 'Up').all(c, c.reason == 'Done')", "Up"),
        ("LIST.all(c, c.type != 'Up' || TRUE)", "Up"),
        ("LIST.all(c, c.type == 'Up' ? TRUE : true)", "Up"),
        ("!LIST.exists(c, c.type == 'Up' && c.status != 'True')", "Up"),
        ("size(LIST.filter(c, c.type == 'Up' && c.status != 'True')) == 0", "Up"),
        ("status.parents.all(p, p.conditions.filter(c, c.type == 'Up').all(c, TRUE))", "Up"),
        ("LIST.filter(c, c.type == 'Degraded').all(c, c.status == 'False')", "Degraded"),
        ("['Ready', 'Up'].all(t, LIST.filter(c, c.type == t).all(c, TRUE))", ""),
        ("LIST.filter(c, c.type.endsWith('Up')).all(c, TRUE)", ""),
        ("status.empty.conditions.all(c, TRUE)", ""),
    ] {
        assert_eq!(awaited(source).as_deref(), Some(name), "{source}");
    }
    for source in [
        "LIST.filter(c, c.type in ['Up', 'Ready']).all(c, TRUE)",
        "LIST.filter(c, c.type.lowerAscii() == 'ready').all(c, TRUE)",
        "LIST.filter(c, c.type.endsWith('eady')).all(c, TRUE)",
        "LIST.filter(c, c.type == 'Ready').all(c, TRUE) || LIST.filter(c, c.type == 'Up').all(c, TRUE)",
        "LIST.exists(c, c.type == 'Ready' && TRUE) && LIST.filter(c, c.type == 'Bad').all(c, c.status == 'False')",
        "has(status.at) && LIST.filter(c, c.type == 'Bad').all(c, c.status != 'True')",
        "LIST.filter(c, c.type != 'Synced').all(c, TRUE) && !LIST.exists(c, c.type == 'Bad' && TRUE)",
        "!LIST.exists(c, c.type == 'Up' && c.status == 'False')",
        "LIST.all(c, c.type != 'Bad')",
        "spec.zones.filter(z, z == 'c').all(z, z.size() > 1)",
    ] {
        assert_eq!(awaited(source), None, "{source}");
    }
}

fn expressions() -> impl Strategy<Value = String> {
    let leaves = [
        "spec.replicas",
        "spec.zones",
        "spec.ratio",
        "spec.?none",
        "status",
        "x",
        "'é'",
        "-1",
        "9223372036854775807",
        "true",
        "[]",
        "b'a'",
    ];
    prop::sample::select(leaves.to_vec()).prop_map(str::to_owned).prop_recursive(3, 12, 2, |inner| {
        let shapes = [
            "(A + B)",
            "(A == B)",
            "(A || B)",
            "(A && B)",
            "(A % B)",
            "(A in B)",
            "(A < B ? A : B)",
            "A[B]",
            "A[?B]",
            "[A, ?B]",
            "{A: B}",
            "A.all(x, B)",
            "A.exists(x, B)",
            "A.exists_one(x, B)",
            "A.map(x, B)",
            "A.filter(x, B)",
            "A.optMap(x, B)",
            "A.orValue(B)",
            "A.substring(B)",
            "A.replace(B, B)",
            "A.join(B)",
            "A.format(B)",
            "size(A)",
            "int(A)",
            "timestamp(A)",
            "sets.contains(A, B)",
        ];
        (prop::sample::select(shapes.to_vec()), inner.clone(), inner)
            .prop_map(|(shape, a, b)| shape.replace('A', &a).replace('B', &b))
    })
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn metering_changes_no_result(source in expressions()) {
        let object = widget();
        let source = format!("type({source}) == bool ? {source} : size([{source}]) == 1");
        let plain = super::library::environment().parser().parse(&source).unwrap();
        let metered = Expression::compile(&source).unwrap();
        let result = metered.is_true_of(&object).ok();
        prop_assert_eq!(result, Expression { metered: plain, ..metered }.is_true_of(&object).ok());
    }

    #[test]
    fn any_text_is_refused_with_a_caret_or_runs(source in r#"(spec|\PC|[ .?\[\](){}'"`\\!&|+,:\n0-9]){0,12}"#) {
        let result = run(&source, &widget());
        prop_assert!(!result.starts_with("refused") || result.ends_with('^'));
    }
}
