use super::*;
use crate::expr::condition::Reading;
use crate::json::json;
use crate::model::object::{Detail, Object};
use crate::model::resource::{EVENTS, PODS};

#[test]
fn a_private_value_in_a_program_gets_the_placeholder_of_its_field() {
    let mut mask = Mask::new(Arc::new(Redactor::new([b"hunter2".to_vec()], &[])), false, Criteria::default());
    let config_map = mask.object(&json!({"data": {"a.b": "on"}}), &crate::model::resource::CONFIG_MAPS);
    assert_eq!(config_map["data"]["a.b"], "hidden-1");
    assert_eq!(
        mask.program("data['a.b'] == 'on' && x == \"hunter2\"", true),
        "data['a.b'] == 'hidden-1' && x == \"hidden-2\""
    );
    let on_env = "env.exists(e, e.name == 'URL' && e.value == 'db')";
    assert_eq!(mask.program(on_env, false), on_env.replace("db", "hidden-3"));
}

#[test]
fn a_probes_own_output_is_kept_only_with_the_details() {
    let recorded = |answer: &str, keeps_details| {
        let event = json!({"involvedObject": {"uid": "a"}, "reason": "Unhealthy", "message": format!("Readiness probe failed: {answer}")});
        let mut mask = Mask::new(Arc::default(), keeps_details, Criteria::default());
        mask.object(&json!({"metadata": {"uid": "a"}}), &PODS);
        mask.object(&event, &EVENTS).to_string().contains(answer)
    };
    assert_eq!([false, true].map(|details| recorded("cannot log in as admin", details)), [false, true]);
    assert!(recorded("HTTP probe failed with statuscode: 503", false));
}

fn widgets() -> Resource {
    crate::tests::fixtures::kind("example.com", "Widget")
}

#[test]
fn a_field_is_kept_if_a_condition_names_it_before_it_is_first_hidden() {
    let mut mask = Mask::new(Arc::default(), false, Criteria::default());
    let [early, late] = ["jsonpath={.spec.tier}=gold", "jsonpath={.spec.zone}=west"].map(|text| text.parse().unwrap());
    let widget = json!({"spec": {"tier": "gold", "zone": "west"}});
    let expected = json!({"spec": {"tier": "gold", "zone": "hidden-1"}});
    mask.register_conditions(&widgets(), [&early]);
    assert_eq!(mask.object(&widget, &widgets()), expected);

    // As for a later step of a plan.
    mask.register_conditions(&widgets(), [&late]);
    assert_eq!(mask.object(&widget, &widgets()), expected);
    let live = Object::new(widget, &widgets(), Detail::Full);
    assert_eq!(mask.lost_results(&live, &expected, &widgets()), [(late, Reading::Met(None))]);
}

#[test]
fn a_refusal_does_not_give_away_a_field_that_is_hidden() {
    let mut mask = Mask::new(Arc::default(), false, Criteria::default());
    mask.object(&json!({"spec": {"login": "open \"sesame\"", "secretName": "vault"}}), &widgets());
    let refusal = r#"spec.login: Invalid value: "open \"sesame\"" for "vault""#;
    assert_eq!(mask.message_about_a_write(refusal), r#"spec.login: Invalid value: "hidden-1" for "vault""#);
}

#[test]
fn a_value_that_is_learned_later_changes_messages_and_no_other_field() {
    let redactor = Arc::new(Redactor::default());
    let mut mask = Mask::new(redactor.clone(), true, Criteria::default());
    redactor.learn([b"orders".to_vec()], &[]);
    let widget = |message| json!({"metadata": {"labels": {"db": "orders"}}, "status": {"message": message}});
    assert_eq!(mask.object(&widget("no orders"), &widgets()), widget("no hidden-1"));
}

#[test]
fn a_field_that_is_kept_loses_the_credentials_in_it() {
    let url = "cannot dial pg://shop:c0rrect@db";
    let status = json!({"reason": url, "lastError": url, "details": [url], "conditions": [{"reason": url}]});
    let spec = json!({"image": "https://me:c0rrect@registry.test/a", "selector": {"query": "select 'c0rrect'"}});
    let mut mask = Mask::new(Arc::default(), false, Criteria::default());
    let recorded = mask.object(&json!({"spec": spec, "status": status}), &widgets()).to_string();
    assert!(!recorded.contains("c0rrect") && recorded.matches("cannot dial").count() == 4, "{recorded}");
}
