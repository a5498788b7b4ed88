use std::time::Duration;

use proptest::prelude::*;

use crate::json::{Json, json};
use crate::model::resource::{CRDS, DEPLOYMENTS};
use crate::model::time::Moment;
use crate::rules::{DependencyStatus, Verdict};
use crate::tests::fixtures::{Edit, RuleTest, ago, dependency_status, false_condition, kind, object, true_condition};
use crate::{Criteria, State};

fn widget(status: Json) -> Json {
    object("one", json!({"spec": {"size": 2}, "status": status})).set("/metadata/generation", 2)
}

fn scene(live: Json) -> RuleTest {
    RuleTest::of(kind("example.com", "Widget"), live)
}

#[test]
fn table() {
    let ready = || true_condition("Ready", "Fine");
    let at = |generation: Json, conditions: Json| json!({"observedGeneration": generation, "conditions": conditions});
    let passes = "ready: condition Ready is True";
    let stale = "progressing: condition Ready is True, but only for generation 1, and the object is at 2";
    for (status, expected) in [
        (at(json!(2), json!([ready()])), passes),
        (at(json!(1), json!([ready()])), stale),
        (at(json!("1"), json!([ready()])), stale),
        (at(json!("7f9c"), json!([ready()])), passes),
        (at(json!(2), json!([ready().set("/observedGeneration", 1)])), stale),
        (at(json!(1), json!([ready().set("/observedGeneration", 2)])), stale),
        (at(json!(2), json!([false_condition("Ready", "Why")])), "progressing: condition Ready is False: Why"),
        (at(json!(2), json!([true_condition("Available", "")])), "ready: condition Available is True"),
        (
            at(json!(2), json!([ready(), true_condition("Reconciling", "")])),
            "progressing: condition Reconciling is True",
        ),
        (at(json!(2), json!([true_condition("Stalled", "Bad")])), "failed: condition Stalled is True: Bad"),
        (
            at(json!(1), json!([true_condition("Stalled", "Bad")])),
            "progressing: its status is for generation 1, and the object is at 2; condition Stalled is True: Bad",
        ),
        (json!({"observedGeneration": -1}), "progressing: its status is for generation -1, and the object is at 2"),
        (json!({"url": "x"}), "unknown: it exists [unknown]"),
    ] {
        scene(widget(status)).after(5).gives(expected);
    }
}

#[test]
fn an_undated_status_from_before_our_write_is_no_evidence() {
    let updated = |condition: Json| {
        let live = widget(json!({"conditions": [condition]}));
        scene(live.clone()).before(live.set("/metadata/generation", 1))
    };
    assert!(!updated(true_condition("Ready", "")).after(29).verdict().settled);
    updated(true_condition("Ready", "")).after(30).gives("ready: condition Ready is True [undated]");
    updated(true_condition("Ready", "")).pinned(widget(json!({}))).gives("ready: condition Ready is True");
    updated(true_condition("Stalled", ""))
        .after(99)
        .gives("progressing: condition Stalled is True, which may be about its previous spec");
}

#[test]
fn managed_fields_show_a_status_that_is_older_than_someone_elses_change() {
    let written = |status: Json, spec_age: i64, subresource: &str| {
        let entry = |part: &str, age| json!({"fieldsV1": {part: {}}, "time": ago(age)});
        let entries = json!([entry("f:spec", spec_age), entry("f:status", 50).set("/subresource", subresource)]);
        let live = widget(status).set("/metadata/managedFields", entries);
        scene(live.clone()).before(live)
    };
    let undated = || json!({"conditions": [true_condition("Ready", "")]});
    written(undated(), 60, "status").gives("ready: condition Ready is True");
    written(undated(), 40, "status").gives("ready: condition Ready is True [undated]");
    assert_eq!(written(undated(), 2, "status").verdict().wake.map(|wake| wake.0.as_secs()), Some(28));

    // With no status subresource, the write of the status has itself moved the generation.
    let at = |generation: u32| undated().set("/observedGeneration", generation);
    let passes = [(1, ""), (0, ""), (1, "status")]
        .map(|(observed, subresource)| written(at(observed), 60, subresource).verdict().settled);
    assert_eq!(passes, [true, false, false]);
    written(at(1), 40, "").gives("ready: condition Ready is True [undated]");
}

#[test]
fn a_status_is_awaited_if_the_definition_shows_it() {
    let defined = |status: Json, column: &str| {
        let versions = json!([{"name": "v1", "additionalPrinterColumns": [{"jsonPath": column}]}]);
        let definition = json!({"metadata": {"name": "things.example.com"}, "spec": {"versions": versions}});
        scene(widget(status)).with(CRDS, [definition]).after(500)
    };
    let ready = ".status.conditions[?(@.type=='Ready')].status";
    let unreported = "progressing: no controller has reported its Ready condition yet";
    defined(Json::Null, ready).gives(unreported);
    defined(json!({"conditions": [true_condition("Available", "")]}), ready).gives(unreported);
    defined(json!({}), ".status.url").gives("progressing: it has no status yet, and its CRD shows that one will come");
    defined(json!({"url": "x"}), ".status.url").gives("unknown: it exists [unknown]");
    defined(Json::Null, ".spec.size").gives("unknown: it exists [unknown]");
}

#[test]
fn an_object_with_no_status_gets_five_seconds_from_when_the_workloads_have_settled() {
    let waiting = "progressing: it has no status; giving its controller a moment";
    let operator = || DependencyStatus {
        settled_at: Some(Moment(Duration::from_secs(30))),
        ..dependency_status(DEPLOYMENTS, Verdict::ready(""))
    };
    scene(widget(Json::Null)).after(4).gives(waiting);
    scene(widget(Json::Null)).depending_on_a_deployment(false).after(99).gives(waiting);
    scene(widget(Json::Null)).depending_on(operator()).after(34).gives(waiting);
    scene(widget(Json::Null)).depending_on(operator()).after(35).gives("unknown: it exists [unknown]");
}

/// Each is `TYPE=STATUS`, with `/REASON` if it has one.
fn conditions(list: &str) -> Json {
    let condition = |text: &str| {
        let (name, rest) = text.split_once('=').unwrap();
        let (status, reason) = rest.split_once('/').unwrap_or((rest, ""));
        json!({"type": name, "status": status, "reason": reason})
    };
    json!({"conditions": list.split(' ').map(condition).collect::<Vec<_>>()})
}

#[track_caller]
fn assert_states(kind_name: &'static str, state: State, statuses: impl IntoIterator<Item = Json>) {
    for status in statuses {
        let live = widget(status.clone()).set("/spec/replicas", 3);
        let verdict = RuleTest::of(kind("example.com", kind_name), live).after(5).verdict();
        assert_eq!(verdict.state, state, "{status}: {}", verdict.message);
    }
}

#[test]
fn conditions_are_read_by_the_words_in_their_types_and_reasons() {
    let passing = [
        "Succeeded=True Running=False",
        "WidgetReady=True",
        "ACK.ResourceSynced=True ACK.Terminal=False",
        "Available=True Progressing=True/NewReplicaSetAvailable Degraded=False",
        "Available=True BackupReady=False/BackupsDisabled",
        "Ready=True Active=False LastBackupFailed=True Warning=True",
        "Ready=True NoWarnings=False Drifted=False",
        "Accepted=True Valid=true",
        "Ready=Success",
    ];
    assert_states("Widget", State::Ready, passing.map(conditions));
    let held = [
        "Ready=Unknown",
        "NotReady=True",
        "PartiallyReady=True",
        "Ready=True Synced=False",
        "Ready=True Degraded=True",
        "Ready=True UpgradeFailed=True",
        "Ready=True ControlPlaneUpdating=True",
        "Ready=True RollingRestart=True",
        "Complete=True/JobFailed",
        "Available=True Progressing=True/ReplicaSetUpdated",
        "Available=True Progressing=False/ProgressDeadlineExceeded",
        "Available=True Progressing=True/WaitingForPodsAvailable",
        "ResourceReady=True WidgetSucceeded=False",
        "Available=True DatabaseReady=False",
        "ReconcileSuccess=True AllReplicasReady=False",
        "Healthy=True Installed=False",
        "Failed=True",
        "Initialized=True",
        "Discoverable=False",
        "Import=Failed",
    ];
    assert_states("Widget", State::Progressing, held.map(conditions));
    assert_states("Widget", State::Failed, ["Ready=False ACK.Terminal=True"].map(conditions));
    assert_states("Widget", State::Suspended, ["Ready=True ReconciliationPaused=True"].map(conditions));
    assert_states(
        "Widget",
        State::Unknown,
        ["Discoverable=True", "Degraded=False", "Drifted=False/InSync"].map(conditions),
    );
}

#[test]
fn a_history_of_conditions_is_read_from_its_end() {
    let history = |entries: [(&str, &str, i64); 2]| {
        let entry = |(name, status, age)| json!({"type": name, "status": status, "lastTransitionTime": ago(age)});
        json!({"conditions": entries.map(entry)})
    };
    let passing = [[("Ready", "False", 9), ("Ready", "True", 1)], [("Pending", "True", 9), ("Ready", "True", 1)]];
    assert_states("Widget", State::Ready, passing.map(history));
    let held = [[("Ready", "False", 1), ("Ready", "True", 9)], [("Pending", "True", 1), ("Ready", "True", 9)]];
    assert_states("Widget", State::Progressing, held.map(history));
    let partly_dated = |list| conditions(list).set("/conditions/0/lastTransitionTime", ago(1));
    assert_states(
        "Widget",
        State::Progressing,
        ["Ready=True Deploying=True", "Ready=True Ready=False"].map(partly_dated),
    );
}

#[test]
fn phases_flags_and_errors_are_read_by_their_words() {
    let phases = |list: &'static str| list.split(", ").map(|phase| json!({"phase": phase}));
    let passing =
        "Running, READY, HEALTH_OK, UpgradeCompleted, ProvisioningSucceeded, Cluster in healthy state, up-to-date";
    assert_states("Widget", State::Ready, phases(passing));
    let held = "Failed, CreateFailed, NotReady, OutOfSync, Frobnicating, in-progress, WaitingForReady, ReadyToDeploy, ScaleUp, CheckingReady, NoQuotaFailed, Unknown, red, Scheduled, ";
    assert_states("Widget", State::Progressing, phases(held));
    assert_states("Widget", State::Suspended, phases("Paused"));
    assert_states("Widget", State::Unknown, phases("Purple"));
    let passing = [
        json!({"readyToUse": true, "error": "None"}),
        json!({"phase": "Running", "streamStatus": "stopped"}),
        json!({"widgetState": "Online", "desiredState": "Stopping", "error": ""}),
        json!({"health": {"status": "Healthy"}}),
        json!({"phase": "Ready", "lastError": "once"}),
    ];
    assert_states("Widget", State::Ready, passing);
    let held = [
        json!({"ready": false}),
        json!({"ready": true, "lastGeneration": 1}),
        json!({"state": "attached", "robustness": "degraded"}),
        conditions("HeadPodReady=False/CrashLoopBackOff").set("/state", "ready"),
        json!({"ready": "1/3"}),
        json!({"phase": "Ready", "health": "red"}),
        json!({"phase": "Running", "errors": [{"message": "no disk"}]}),
        json!({"lastOperation": {"state": "Processing"}}),
        conditions("Ready=True").set("/state", "Upgrading"),
    ];
    assert_states("Widget", State::Progressing, held);
    scene(widget(json!({"state": "Error", "message": "no disk"}))).gives("progressing: status.state is Error: no disk");
}

#[test]
fn work_that_runs_once_must_finish_and_fails_only_once_it_has_ended() {
    let ended = |status: Json| status.set("/completionTime", ago(1));
    let failures = || [json!({"phase": "Failed"}), conditions("Succeeded=False"), conditions("Failed=True")];
    assert_states("DatabaseBackup", State::Ready, [json!({"phase": "Completed"})]);
    assert_states(
        "DatabaseBackup",
        State::Progressing,
        [json!({"phase": "Running"}), json!({"phase": "NotStarted"}), conditions("Running=True")],
    );
    assert_states("DatabaseBackup", State::Progressing, failures());
    assert_states("DatabaseBackup", State::Failed, failures().map(ended));
    assert_states("DatabaseBackup", State::Ready, [json!({"started": true, "finished": true})]);
    assert_states("JobSet", State::Failed, [json!({"terminalState": "Failed"})]);
    assert_states("ScheduledBackup", State::Progressing, failures().map(ended));
}

#[test]
fn replicas_must_all_be_there() {
    assert_states(
        "Widget",
        State::Ready,
        [
            json!({"readyReplicas": 3, "updatedReplicas": 1, "expectedUpdatedReplicas": 1, "availableAddresses": 0, "totalAddresses": 9}),
            json!({"desiredNodes": 2, "availableNodes": 2}),
        ],
    );
    let held = [
        json!({"readyReplicas": 2}),
        json!({"desiredReplicas": 0, "readyReplicas": 0}),
        json!({"state": "ready", "readyWorkerReplicas": 2, "desiredWorkerReplicas": 5}),
        json!({"replicas": 1}),
        json!({"replicas": 3, "updatedReplicas": 3}),
        json!({"replicas": 4, "updatedReplicas": 3, "readyReplicas": 4}),
        json!({"readyReplicas": 3, "unavailableReplicas": 1}),
        json!({"expectedNodes": 1}),
        json!({"expectedMachines": 3, "currentHealthy": 1}),
        json!({"racks": {"a": {"members": 3, "readyMembers": 1}}}),
        conditions("Ready=True").set("/availableReplicas", 1),
    ];
    assert_states("Widget", State::Progressing, held);
    let short = widget(json!({"readyReplicas": 1})).set("/spec/replicas", 2);
    scene(short).gives("progressing: status.readyReplicas is 1, and spec.replicas is 2");
}

#[test]
fn counts_under_other_names_must_reach_their_total() {
    let held = [
        json!({"matchedPods": 5, "updatedPods": 2}),
        json!({"hosts": 4, "hostsCompleted": 1}),
        json!({"desiredShards": 3, "currentShards": 2}),
        json!({"desiredGateways": 2, "availableGateways": 1}),
        json!({"phase": "Running", "workers": {"all": 2, "ready": 0}}),
        json!({"phase": "Running", "unhealthyNodes": 1}),
        json!({"failedRunners": 2}),
        json!({"phase": "Running", "currentVersion": "1.2.0", "targetVersion": "1.3"}),
    ];
    assert_states("Widget", State::Progressing, held);
    let passing = [
        json!({"matchedPods": 5, "updatedPods": 5}),
        json!({"totalTasks": 5, "runningTasks": 2, "completedTasks": 3}),
        json!({"totalAddresses": 9, "availableAddresses": 0, "allocatedAddresses": 2}),
        json!({"failedAttempts": 2, "errorCount": 7, "maxUnavailablePods": 1}),
        json!({"currentVersion": "v1.3.4", "targetVersion": "1.3"}),
    ];
    assert_states("Widget", State::Ready, passing.map(|status| status.set("/phase", "Running")));
    let none_ready = || widget(json!({"readyReplicas": 0}));
    scene(none_ready()).after(5).gives("progressing: status.readyReplicas is 0");
    scene(none_ready().set("/spec/size", 0)).after(5).gives("unknown: it exists [unknown]");
}

#[test]
fn a_broken_part_outweighs_a_phase_but_not_a_ready_condition() {
    for status in [
        json!({"agent": {"state": {"waiting": {"reason": "CrashLoopBackOff"}}}}),
        json!({"zones": {"a": {"pods": [{"phase": "Failed"}]}}}),
        json!({"proxy": {"podStatus": "Error"}}),
        json!({"proxy": {"replicas": 2, "readyReplicas": 1}}),
        json!({"report": {"phase": "Completed", "verdict": "Fail"}}),
        json!({"nodes": {"a": {"ok": false}}}),
        json!({"operation": {"hasTimedOut": true}}),
        json!({"clusterConditions": [false_condition("Healthy", "")]}),
    ] {
        assert_states("Widget", State::Progressing, [status.clone().set("/phase", "Ready")]);
        assert_states("Widget", State::Ready, [status.set("/conditions", json!([true_condition("Ready", "")]))]);
    }
    scene(widget(json!({"pods": [{"state": {"waiting": {"reason": "ErrImagePull"}}}]})))
        .gives("progressing: status.pods[0].state.waiting.reason is ErrImagePull");
}

#[test]
fn a_part_holds_a_running_object_unless_it_is_past_switched_off_or_a_setting() {
    let running = |status: Json| status.set("/phase", "Running");
    let held = [
        json!({"agent": {"state": {"terminated": {"exitCode": 1, "finishedAt": ago(1)}}}}),
        json!({"source": {"error": "no such branch"}}),
        json!({"members": {"ready": ["a"], "unready": ["b"]}}),
        json!({"pods": {"starting": ["a"]}}),
        json!({"migration": {"state": "Failed", "finishedAt": ago(1)}}),
        json!({"conditions": {"ready": {"status": "False"}}}),
    ];
    assert_states("Widget", State::Progressing, held.map(running));
    let passing = [
        json!({"agent": {"lastState": {"terminated": {"exitCode": 1}}}}),
        json!({"tries": [{"state": "Failed", "finishedAt": ago(1)}]}),
        json!({"source": {"state": "Synced", "error": "no such branch"}}),
        json!({"cache": {"enabled": false, "ready": false}}),
        json!({"appliedSpec": {"probe": {"state": "Failed"}}}),
        json!({"hook": {"failurePolicy": "Fail", "failOnError": true, "secret": "error-pages", "active": false}}),
        json!({"restartPolicy": {"type": "OnFailure"}}),
    ];
    assert_states("Widget", State::Ready, passing.map(running));
}

#[test]
fn a_plain_no_holds_it_under_any_name() {
    let completed = |status: Json| status.set("/state", "Completed");
    let held = [
        json!({"verified": false}),
        json!({"allowed": "No"}),
        json!({"signatureValid": false}),
        json!({"status": false}),
        json!({"outcome": "Rejected"}),
        json!({"decision": "Denied"}),
        conditions("Verified=False"),
    ];
    assert_states("Widget", State::Progressing, held.map(completed));
    let passing = [json!({"verified": true}), json!({"running": false}), json!({"rulesGenerated": false})];
    assert_states("Widget", State::Ready, passing.map(completed));
    let alone = [
        json!({"rulesGenerated": false}),
        json!({"compliant": "NonCompliant"}),
        json!({"phase": "RequirementsNotMet"}),
        json!({"phase": "Inactive"}),
    ];
    assert_states("Widget", State::Progressing, alone);
    assert_states("Widget", State::Unknown, [json!({"encrypted": false}), json!({"phase": "NotRequired"})]);
}

#[test]
fn a_sentence_as_the_state_must_say_that_all_is_well() {
    let state = |sentence: &str| json!({"state": sentence});
    let held = [
        "the port belongs to some other tenant",
        "a bucket of that name already exists",
        "the server isn't running",
        "the volume must be bound first",
        "secret \"tls-ready\" is empty",
    ];
    assert_states("Widget", State::Progressing, held.map(state));
    assert_states("Widget", State::Ready, ["all members are running", "already up to date"].map(state));
    assert_states("Widget", State::Unknown, [state("the bucket was created"), json!({"message": "see the log"})]);
    assert_states("Widget", State::Progressing, [json!({"message": "cannot decrypt the file"})]);
    assert_states("Widget", State::Ready, [json!({"phase": "Running", "message": "cannot decrypt the file"})]);
}

#[test]
fn an_empty_list_of_conditions_is_waited_on_unless_something_else_says_that_it_works() {
    let empty = || json!({"observedGeneration": 2, "conditions": []});
    scene(widget(empty())).after(99).gives("progressing: no controller has reported a condition yet");
    assert_states("Widget", State::Ready, [empty().set("/phase", "Running")]);
}

#[test]
fn each_parent_must_have_answered_for_this_generation() {
    let answer = |list, generation: u32| conditions(list).set("/conditions/0/observedGeneration", generation);
    let beside_a_good_one = |other: Json| json!({"ancestors": [answer("Accepted=True", 2), other]});
    assert_states("Widget", State::Ready, [answer("Accepted=True", 2)].map(beside_a_good_one));
    let held = [
        answer("Accepted=False", 2),
        answer("Accepted=True", 1),
        json!({"conditions": []}),
        json!({"health": "Unhealthy"}),
    ];
    assert_states("Widget", State::Progressing, held.map(beside_a_good_one));
}

#[test]
fn a_step_that_went_well_passes_only_once_no_more_has_come() {
    let accepted = || scene(widget(conditions("Accepted=True")));
    let waiting = "progressing: condition Accepted is True; giving its controller a moment to report more";
    accepted().after(4).gives(waiting);
    accepted().after(5).gives("ready: condition Accepted is True");
    accepted().pinned(widget(Json::Null)).after(99).gives(waiting);
}

#[test]
fn what_was_seen_in_between_counts() {
    let [running, updating] = ["Running", "Updating"].map(|phase| widget(json!({"phase": phase})));
    let updated = scene(running.clone()).before(running.set("/metadata/generation", 1));
    updated.seen_earlier_as(updating).gives("ready: status.phase is Running");
    let wiped = scene(widget(json!({}))).seen_earlier_as(widget(conditions("Ready=False")));
    wiped.after(99).gives("progressing: its Ready condition has gone");
}

#[test]
fn a_stalled_object_also_says_why_it_is_not_ready() {
    scene(widget(conditions("Ready=False/NoChart Stalled=True/NoTriesLeft")))
        .gives("failed: condition Stalled is True: NoTriesLeft; condition Ready is False: NoChart");
    scene(widget(conditions("Ready=False/NoChart Stalled=True/NoChart")))
        .gives("failed: condition Stalled is True: NoChart");
}

#[test]
fn a_pause_in_the_spec_passes_only_if_the_manifest_asks_for_it() {
    let paused = || widget(conditions("Ready=True")).set("/spec/suspend", true);
    scene(paused()).manifest(paused()).gives("suspended: spec.suspend is true [suspended]");
    scene(paused()).gives("suspended: spec.suspend is true; waiting for it to be resumed");
}

#[test]
fn a_printer_column_shows_where_readiness_lives() {
    let shown = |heading: &str, path: &str, status: Json| {
        let versions = json!([{"name": "v1", "additionalPrinterColumns": [{"name": heading, "jsonPath": path}]}]);
        let definition = json!({"metadata": {"name": "things.example.com"}, "spec": {"versions": versions}});
        scene(widget(status)).with(CRDS, [definition])
    };
    let odd = ".status.conditions[?(@.type==\"Tuned\")].status";
    shown("Ready", odd, conditions("Tuned=True")).gives("ready: condition Tuned is True");
    shown("Ready", odd, conditions("Available=True"))
        .gives("progressing: no controller has reported its Tuned condition yet");
    let step = ".status.conditions[?(@.type=='Accepted')].status";
    shown("Accepted", step, conditions("Accepted=True")).gives("ready: condition Accepted is True");
    shown("Accepted", step, conditions("Accepted=True Programmed=False"))
        .gives("progressing: condition Programmed is False");
    shown("Ready", ".status.lamp.lit", json!({"lamp": {"lit": true}})).gives("ready: status.lamp.lit is true");
    shown("Ready", ".status.lamp.lit", json!({"lamp": {"lit": false}})).gives("progressing: status.lamp.lit is false");
    shown("Status", ".status.mood", json!({"mood": "Syncing"})).gives("progressing: status.mood is Syncing");
    shown("Status", ".status.mood", json!({"url": "x"}))
        .gives("progressing: no controller has set status.mood yet, which its CRD shows as Status");
}

#[test]
fn a_saved_object_with_no_status_needs_its_definition_to_pass() {
    let saved = |name| {
        let criteria = Criteria { judges_saved_objects: true, ..Criteria::default() };
        RuleTest::of(kind("example.com", name), widget(Json::Null)).with_criteria(criteria).after(99)
    };
    assert_eq!(
        [saved("Widget"), saved("WidgetTemplate")].map(|scene| scene.verdict().state),
        [State::Progressing, State::Unknown]
    );
    let definition = json!({"metadata": {"name": "things.example.com"}});
    saved("Widget").with(CRDS, [definition]).gives("unknown: it exists [unknown]");
}

fn statuses() -> impl Strategy<Value = Json> {
    let words = || {
        prop::sample::select(vec!["Ready", "True", "False", "Failed", "Running", "Stalled", "Synced", "1/2", "É", ""])
    };
    let keys =
        ["conditions", "type", "status", "reason", "phase", "ready", "replicas", "readyReplicas", "error", "parents"];
    let leaves =
        prop_oneof![words().prop_map(Json::from), any::<bool>().prop_map(Json::from), (-1..4).prop_map(Json::from)];
    let any_json = leaves.prop_recursive(3, 24, 4, move |inner| {
        let fields = prop::collection::vec((prop::sample::select(keys.to_vec()), inner.clone()), 0..4);
        prop_oneof![prop::collection::vec(inner, 0..3).prop_map(Json::from), fields.prop_map(Json::from_iter)]
    });
    (any_json, prop::collection::vec((words(), words()), 0..3)).prop_map(|(rest, conditions)| {
        let conditions = conditions.into_iter().map(|(name, status)| json!({"type": name, "status": status}));
        (if rest.is_object() { rest } else { json!({"parents": rest}) }).set("/conditions", Json::from_iter(conditions))
    })
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn no_status_settles_or_fails_for_an_earlier_generation(status in statuses()) {
        let verdict = scene(widget(status.set("/observedGeneration", 1))).after(99).verdict();
        prop_assert_eq!(verdict.state, State::Progressing, "{}", verdict.message);
    }

    #[test]
    fn nothing_outweighs_a_ready_condition_that_is_false(mut status in statuses()) {
        status["conditions"].push(false_condition("Ready", ""));
        prop_assert!(!scene(widget(status)).after(99).verdict().settled);
    }
}
