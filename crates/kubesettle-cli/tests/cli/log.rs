//! A log leads with what matters: it sums up the unchanged, says a thing once, and has the causes first.

use serde_json::{Value, json};
use testkit::Stage::Start;

use crate::outputs::cases;
use crate::support::manifests::{Edit, config, crashing, deployment, job, service, template};
use crate::support::{Bench, Invocation};

fn configs(count: usize) -> Vec<Value> {
    (0..count).map(|number| config(&format!("settings-{number}"), json!({}))).collect()
}

fn in_a_later_wave() -> Value {
    config("late", json!({})).annotated("kubesettle/wave", "1")
}

#[test]
fn many_unchanged_objects_share_one_line_unless_each_is_asked_for() {
    for flags in ["", "--release app"] {
        let bench = Bench::new();
        let mut objects = configs(12);
        bench.apply_with(flags, &Vec::from_iter(&objects)).exits(0);
        objects[3]["data"]["mode"] = "fast".into();
        let printed = bench.apply_with(flags, &Vec::from_iter(&objects)).exits(0);
        let results: Vec<_> = printed.stdout.lines().filter(|line| !line.starts_with("release app")).collect();
        assert_eq!(results, ["11 objects unchanged, ready", "configmap/settings-3 configured, ready"]);
        assert_eq!(printed.stderr.matches("configmap/").count(), 1, "{}", printed.stderr);

        for each in ["-v", "-o name"] {
            let listed = bench.run(&format!("apply -f app.yaml {flags} {each}")).exits(0).stdout;
            assert_eq!(listed.matches("configmap/settings-").count(), 12, "{listed}");
        }
    }
}

#[test]
fn a_crash_loop_is_said_once_and_comes_before_what_it_holds_up() {
    let bench = Bench::new();
    let objects = [&in_a_later_wave(), &service("web"), &deployment(crashing("boom"))];
    let printed = bench.apply_with("--patience 5s --junit out.xml", &objects).exits(1).results(&[
        "configmap/late not written",
        "service/web created, progressing",
        "deployment.apps/web created, failed",
    ]);
    let (progress, error) = printed.stderr.split_once("error: ").unwrap();
    let news: Vec<_> = progress.lines().filter_map(|line| Some(line.split_once("s  ")?.1)).collect();
    assert!(news.iter().enumerate().all(|(index, line)| !news[..index].contains(line)), "{progress}");
    let (_, after_the_cause) = progress.split_once("container app crashes").unwrap();
    assert!(!after_the_cause.contains("restart") && !progress.contains("service/web progressing"), "{progress}");

    let named: Vec<_> = error.lines().filter_map(|line| Some(line.split_once(" (app.yaml:")?.0.trim())).collect();
    assert_eq!(named, ["deployment.apps/web", "configmap/late", "service/web"]);
    let expected = ["deployment.apps/web: crash-loop", "configmap/late: skipped", "service/web: skipped"];
    assert_eq!(cases(&bench.read("out.xml")), expected);
}

#[test]
fn at_a_timeout_the_slow_object_is_the_failure_and_its_service_is_not() {
    let bench = Bench::new();
    let objects = [&service("web"), &deployment(template("v1").held_at(Start))];
    bench.apply_with("--for create", &objects).exits(0);
    bench.run("wait -f app.yaml --timeout 10s --junit out.xml").exits(3);
    let cases = cases(&bench.read("out.xml"));
    assert!(cases[0].starts_with("deployment.apps/web: ") && !cases[0].ends_with("skipped"), "{cases:?}");
    assert_eq!(cases[1..], ["service/web: skipped"]);
}

#[test]
fn a_service_whose_workload_is_not_named_is_itself_the_failure() {
    let bench = Bench::new();
    bench.apply_with("--for create", &[&service("web"), &deployment(template("v1").held_at(Start))]).exits(0);
    bench.run("status service/web --junit out.xml").exits(3);
    let cases = cases(&bench.read("out.xml"));
    assert!(!cases[0].ends_with("skipped") && !cases[0].ends_with("passed"), "{cases:?}");
}

#[test]
fn a_release_says_that_it_has_adopted_an_object() {
    let bench = Bench::new();
    let settings = config("settings", json!({}));
    bench.create(&settings);
    for result in ["configmap/settings adopted, ready", "configmap/settings unchanged, ready"] {
        assert_eq!(bench.apply_with("--release app", &[&settings]).exits(0).stdout.lines().next(), Some(result));
    }
}

#[test]
fn progress_is_folded_and_the_error_is_not() {
    for (variable, start, end) in [
        ("GITHUB_ACTIONS", "::group::kubesettle: progress\n", "::endgroup::\n"),
        ("GITLAB_CI", ":kubesettle_progress[collapsed=true]\r\x1b[0K", "\x1b[0Ksection_end:"),
    ] {
        let bench = Bench::new();
        bench.manifest(&[&job(crashing("boom"))]);
        let stderr = |flags: &str| {
            let mut command = bench.kubesettle(&format!("apply -f app.yaml -n {} {flags}", bench.namespace));
            Invocation::start(command.env(variable, "true")).exits(1).stderr
        };
        let log = stderr("");
        let (folded, after) = log.split_once(start).unwrap().1.split_once(end).unwrap();
        assert!(folded.contains("job.batch/migrate created") && !folded.contains("error: "), "{log}");
        assert!(after.contains("error: failed") && after.contains("| boom") && !after.contains(start), "{log}");
        let quiet = stderr("--quiet");
        assert!(!quiet.contains(start) && !quiet.contains(end), "{quiet}");
    }
}
