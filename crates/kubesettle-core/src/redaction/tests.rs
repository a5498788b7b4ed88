use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;

use super::*;
use crate::json::json;

fn knowing(values: &[&str]) -> Redactor {
    Redactor::new(values.iter().map(|value| value.as_bytes().to_vec()), &["postgres-main"])
}

fn hidden_by(redactor: &Redactor, text: &str) -> String {
    let mut text = text.to_owned();
    redactor.hide(&mut text);
    text
}

fn hidden(values: &[&str], text: &str) -> String {
    hidden_by(&knowing(values), text)
}

#[test]
fn a_value_is_hidden_in_each_form_that_a_message_can_quote() {
    for (message, expected) in [
        ("bad hunter2 in aHVudGVyMg==", "bad [hidden] in [hidden]"),
        (r#"got "line one\nline \"two\"""#, r#"got "[hidden]""#),
        ("near line \"two\"", "near [hidden]"),
        ("expected \"x\" or eA==", "expected [hidden] or [hidden]"),
        ("cut at \"so hunte…\", and at…", "cut at \"so [hidden]…\", and at…"),
        ("cut at aHVudGVy… and at line%20on%6…", "cut at [hidden]… and at [hidden]…"),
        ("echoed: aHVudGVyMgo= dTpodW50ZXIy", "echoed: [hidden]o= dT[hidden]"),
        ("an Error", "an Error"),
        ("pod postgres-main-0, user \"postgres\"", "pod postgres-main-0, user \"postgres\""),
    ] {
        assert_eq!(hidden(&["hunter2", "line one\nline \"two\"", "x", "postgres", "Error"], message), expected);
    }
}

#[test]
fn a_value_is_hidden_however_a_program_escapes_it() {
    for (how, escaped) in [
        ("Go's url.QueryEscape", "p%3C%C3%A4%3E%26+%2F%27%22%F0%9F%98%80"),
        ("Go's url.PathEscape", "p%3C%C3%A4%3E&%20%2F%27%22%F0%9F%98%80"),
        ("small hex digits", "p%3c%c3%a4%3e%26%20/%27%22%f0%9f%98%80"),
        ("percent-encoded twice", "p%253C%25C3%25A4%253E%2526%2520%252F%2527%2522%25F0%259F%2598%2580"),
        ("Go's JSON", r#"p\u003cä\u003e\u0026 /'\"😀"#),
        ("Python's JSON", r#"p<\u00e4>& /'\"\ud83d\ude00"#),
        ("PHP's JSON", r#"p<\u00e4>& \/'\"\ud83d\ude00"#),
        ("JSON in JSON", r#"p\\u003cä\\u003e\\u0026 /'\\\"😀"#),
        ("Go's %+q", r#"p<\u00e4>& /'\"\U0001f600"#),
        ("Python's bytes", r#"p<\xc3\xa4>& /\'"\xf0\x9f\x98\x80"#),
        ("Rust's escape_default", r#"p<\u{e4}>& /\'\"\u{1f600}"#),
        ("bash's %q", r#"p\<\303\244\>\&\ /\'\"😀"#),
        ("Go's HTML", "p&lt;ä&gt;&amp; /&#39;&#34;😀"),
        ("PHP's HTML", "p&lt;&auml;&gt;&amp; /&#x27;&quot;😀"),
        ("HTML in Go's JSON", r"p\u0026lt;ä\u0026gt;\u0026amp; /\u0026#39;\u0026#34;😀"),
        ("a colour code", "p<ä\x1b[1;31m>& /\x1b[0m'\"😀"),
        ("a colour code in JSON", r#"p<ä\u001b[31m>& /'\"😀"#),
        ("a character that is not shown", "p<ä\u{202e}>& /\u{9b}'\"😀"),
        ("SQL", "p<ä>& /''\"😀"),
        ("hex", "703cc3a43e26202f2722f09f9880"),
    ] {
        assert_eq!(hidden(&["p<ä>& /'\"😀"], &format!("got {escaped}, twice")), "got [hidden], twice", "{how}");
    }
}

#[test]
fn a_value_that_looks_encoded_is_not_decoded_too_far() {
    assert_eq!(hidden(&[r"a%41+\n&lt;"], r"got a%41+\n&lt; and a%41+\\n\u0026lt;"), "got [hidden] and [hidden]");
}

#[test]
fn the_password_inside_a_value_is_hidden_on_its_own() {
    let values = ["pg://shop:c0rrect-h0rse@db/shop", "{\"user\": \"me\", \"password\": \"battery staple\"}"];
    assert_eq!(hidden(&values, "tried c0rrect-h0rse and battery staple at db"), "tried [hidden] and [hidden] at db");
}

#[test]
fn a_password_is_found_in_a_url_a_connection_string_and_a_settings_file() {
    for (value, printed) in [
        ("pg://u:p%40ss%3Aw0rd@db/x", "p@ss:w0rd"),
        ("Server=db;Password=NetPw123x;Encrypt=true", "NetPw123x"),
        ("HOST=db-1.shop.svc.cluster.local\nSTRIPE=a1b2c3d4e5f6g7h8", "a1b2c3d4e5f6g7h8"),
        ("schön", r"sch\xf6n"),
    ] {
        let text = format!("tried {printed} at db-1.shop.svc.cluster.local");
        assert_eq!(hidden(&[value], &text), "tried [hidden] at db-1.shop.svc.cluster.local");
    }
}

#[test]
fn a_setting_in_a_secret_does_not_garble_other_words() {
    let text = "server: the administrator or sysadmin is admin, in mysql -padmin";
    assert_eq!(
        hidden(&["admin", "server:\n  port: 80"], text),
        "server: the administrator or sysadmin is [hidden], in mysql -p[hidden]"
    );
}

#[test]
fn a_value_that_is_not_text_is_hidden_as_a_log_shows_it() {
    let redactor = Redactor::new([b"caf\xe9-\x01au-lait".to_vec()], &[]);
    assert_eq!(hidden_by(&redactor, "got caf\u{fffd}-au-lait"), "got [hidden]");
}

#[test]
fn a_value_that_is_learned_later_is_hidden_from_then_on() {
    let redactor = knowing(&["first-one"]);
    let snapshot = redactor.snapshot();
    redactor.learn([b"second-one".to_vec(), b"shop".to_vec()], &["shop-0"]);
    assert_eq!(hidden_by(&redactor, "first-one, second-one, shop-0"), "[hidden], [hidden], shop-0");
    assert_eq!(hidden_by(&snapshot, "first-one, second-one"), "[hidden], second-one");
}

#[test]
fn what_has_the_form_of_a_credential_is_hidden_though_its_value_is_not_known() {
    // The tokens are put together here, so that no scanner takes this file for a leak.
    let (github, jwt) = (["ghp", "a1".repeat(18).as_str()].join("_"), format!("eyJ{0}.eyJ{0}.{0}", "aB3".repeat(4)));
    let key_line = "Ab3/".repeat(16);
    for (text, credential) in [
        ("cannot reach pg://shop:{}@db/shop", "c0rrect-h0rse"),
        ("cannot reach redis://:{}@cache:6379, giving up", "p@ss/word"),
        ("cannot reach pg://shop:{}…", "c0rre"),
        ("cloning https://{}@git.test/shop", "0123456789abcdef0123"),
        ("dial shop:{}@tcp(db:3306)/shop", "c0rrect"),
        ("host=db password={} sslmode=off", "horse"),
        ("env DB_PASS={}", "horse"),
        ("GET /v1?api_key={}&page=2", "horse"),
        ("\x1b[36mpassword\x1b[0m={}", "horse"),
        (r#"{"clientSecret": "{}", "user": "me"}"#, r#"two \"words\""#),
        (r#"{"msg": "{\"token\":\"{}\"}"}"#, "horse"),
        ("{'password': '{}'}", "two words"),
        ("{User:me Password:{} Port:1}", "h0rse-b"),
        ("password: {}", "horse"),
        ("smtp://me@corp.test:{}@mail:587", "horse"),
        ("pg%3A%2F%2Fu%3A{}%40db", "horse"),
        (r#"{"dsn":"pg:\/\/u:{}@db"}"#, "horse"),
        ("{&quot;password&quot;:&quot;{}&quot;}", "horse"),
        ("map[password:{} user:app]", "horse"),
        ("{'password': b'{}'}", "horse"),
        ("SECRET_KEY_BASE={}", "horse"),
        (r#"'Kind' is missing in '{"apiVersion":"v1","stringData":{{}},"type":"Opaque"}'"#, r#""dsn":"a}b","port":1"#),
        (r#"cannot decode {"apiVersion":"v1","data":{{}},"kind":"Secret"}"#, r#""dsn":"aG9yc2U=""#),
        ("yaml: invalid map key: {}", r#"map[interface {}]interface {}{"horse":interface {}(nil)}"#),
        ("invalid patch: map[data:map[{}] metadata:map[name:db]]", "dsn:aG9yc2U= user:YXBw"),
        ("Authorization: Token {}", "horse"),
        ("<password>{}</password>", "horse"),
        ("run --db-password {} --verbose", "c0rrect"),
        ("Authorization: Bearer {}", "a1b2c3d4e5"),
        ("Authorization: Basic {}", "dTpodW50ZXIy"),
        ("using {} now", &github),
        ("using {} now", &jwt),
        ("got -----BEGIN EC PRIVATE KEY-----{}-----END EC PRIVATE KEY-----", "\nMHcCAQEE\n"),
        ("{}", &key_line),
    ] {
        assert_eq!(hidden(&[], &text.replace("{}", credential)), text.replace("{}", HIDDEN));
    }
}

#[test]
fn an_ordinary_message_about_credentials_stays_whole() {
    for text in [
        "secret \"db-login\" not found",
        "couldn't find key password in Secret shop/db-login",
        "failed to get token: connection refused",
        "password authentication failed for user \"shop\"",
        "it needs basic authentication or a bearer token.",
        "cannot pull oci://registry.test:5000/shop/web@sha256:0123",
        "cannot clone ssh://git@git.test/shop",
        "Get \"https://10.0.0.1:8443/healthz\": EOF; bypass=on automountServiceAccountToken=false",
        "failed to load secret: /etc/app/tls.crt: no such file",
        "could not load credentials: NoCredentialProviders: none is valid",
        "Unexpected token: <html> PWD=/app pass=12 http://localhost:8080?user=a@b.test",
        "cel=data.token == '' is false",
        &"0123456789abcdef".repeat(4),
    ] {
        assert_eq!(hidden(&[], text), text);
    }
}

#[test]
fn a_value_that_is_also_a_word_of_the_api_leaves_an_objects_structure_alone() {
    let mut object = json!({"phase": "Running", "at": "2030-01-01T00:00:00Z", "message": "Running in 2030"});
    knowing(&["Running", "2030"]).replace_within(&mut object, &mut |_| "?".to_owned());
    assert_eq!(object, json!({"phase": "Running", "at": "2030-01-01T00:00:00Z", "message": "? in ?"}));
}

fn escaped(text: &str, how: u8) -> String {
    match how {
        0 => utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(),
        1 => Json::from(text).to_string()[1..].strip_suffix('"').unwrap().to_owned(),
        2 => text.escape_default().to_string(),
        _ => html_escape::encode_safe(text).into_owned(),
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn no_value_survives(value in "[A-Zé…0-9\"\\\\]{4,12}", before in "[a-z …]{0,8}", after in "[a-z …]{0,8}") {
        prop_assert!(!hidden(&[&value], &[&*before, &value, &after].concat()).contains(&value));
    }

    #[test]
    fn a_value_of_any_length_is_hidden_whole_under_nested_escapings(
        value in "[A-Z][ -~é😀]{2,300}[0-9]",
        others in prop::collection::vec("[A-Z][A-C]{3,6}", 0..20),
        escapings in prop::collection::vec(0..4u8, 0..3),
    ) {
        let text = escapings.iter().fold(value.clone(), |text, how| escaped(&text, *how));
        let values: Vec<_> = others.iter().chain([&value]).map(String::as_str).collect();
        prop_assert_eq!(hidden(&values, &format!("got {text}")), "got [hidden]");
    }

    #[test]
    fn base64_is_hidden_wherever_the_value_is_in_it(value in "[!-~]{8,40}", before in "[a-z]{0,5}", after in "[a-z]{0,5}") {
        for engine in [BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD] {
            let shown = hidden(&[&value], &format!("x/{}", engine.encode([&*before, &value, &after].concat())));
            prop_assert!(shown.len() <= "x/==".len() + HIDDEN.len() + ((before.len() + after.len()) * 4).div_ceil(3), "{}", shown);
        }
    }

    #[test]
    fn the_longest_of_values_that_begin_alike_is_found(values in prop::collection::vec("[AB]{4,7}", 1..12), text in "[AB]{0,12}") {
        let mut values_to_find = Values::default();
        values_to_find.add(values.iter().map(|value| value.as_bytes().to_vec()));
        let longest_at = |start: usize| values.iter().filter(|value| text[start..].starts_with(*value)).map(|value| start..start + value.len()).max_by_key(|range| range.end);
        let expected: Vec<_> = (0..text.len()).filter_map(longest_at).collect();
        prop_assert_eq!(values_to_find.find_in(text.as_bytes()).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn no_text_causes_a_panic(value in "\\PC{0,8}", text in "([%\\\\&;+=…é\x1b\\[#{}]|[uUx0-9a-f]{1,4}|password|://|@|\\PC){0,30}") {
        let shown = hidden(&[&value, "d83d"], &format!("{text} d83d"));
        prop_assert!(!shown.contains("d83d"));
    }
}
