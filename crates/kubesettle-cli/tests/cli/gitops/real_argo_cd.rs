//! One application goes through its commits under a real Argo CD.

use serde_json::{Value, json};
use testkit::Stage::Stop;
use testkit::{ArgoCd, LocalCluster, Repository};

use crate::support::manifests::{Edit, config, crashing, deployment, job, object, template};
use crate::support::{Bench, Invocation};

#[test]
#[ignore = "needs Argo CD"]
fn each_commit_gets_its_own_answer() {
    let cluster = LocalCluster::start().unwrap();
    let _argo_cd = ArgoCd::start(&cluster).unwrap();
    let bench = Bench::on(cluster.api(), cluster.kubeconfig());
    let repository = Repository::new().unwrap();
    let application = |name: &str| {
        let spec = json!({
            "project": "default",
            "source": {"repoURL": repository.url(), "targetRevision": "main", "path": name},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": bench.namespace},
            "syncPolicy": {"automated": {"prune": true}, "retry": {"limit": 1, "backoff": {"duration": "1s"}}},
        });
        object("argoproj.io/v1alpha1", "Application", name, json!({"spec": spec}))
            .with("metadata/namespace", ArgoCd::NAMESPACE)
    };
    let commit = |objects: &[&Value]| {
        let text: String = objects.iter().map(|object| format!("---\n{object}\n")).collect();
        repository.commit(&[("child/app.yaml", &text)]).unwrap()
    };
    let wait = |commit: &str| {
        let words = format!("wait application/root -n argocd --commit {commit} --refresh --patience 5s");
        Invocation::start(
            bench.kubesettle(&words).current_dir(repository.path()).env("PATH", std::env::var("PATH").unwrap()),
        )
    };

    // Every later commit changes only the child, so the root is Synced at once.
    repository.commit(&[("root/child.yaml", &application("child").to_string())]).unwrap();
    let first = commit(&[&deployment(template("v1").held_at(Stop))]);
    bench.api.create("/apis/argoproj.io/v1alpha1/namespaces/argocd/applications", &application("root")).unwrap();
    wait(&first).exits(0);

    let web = deployment(template("v2"));
    let second = commit(&[&web]);
    let mut run = wait(&second);
    run.says("still running");
    bench.release(Stop);
    run.exits(0);
    assert_eq!(bench.pods(), ["v2"]);
    wait(&commit(&[&web])).exits(0);

    let overtaken = commit(&[&web, &config("one", json!({}))]);
    commit(&[&web, &config("one", json!({})), &config("two", json!({}))]);
    wait(&overtaken).says("was overtaken by").exits(0);

    let reverted = commit(&[&web]);
    repository.revert(&reverted).unwrap();
    wait(&reverted).exits(1).error_has("was reverted by");

    let malformed = repository.commit(&[("child/app.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {\n")]).unwrap();
    wait(&malformed).exits(1).error_has("app.yaml");

    let hook = job(crashing("a column is missing")).annotated("argocd.argoproj.io/hook", "PreSync");
    wait(&commit(&[&deployment(template("v3")), &hook])).exits(1).error_has("| a column is missing");
    wait(&commit(&[&deployment(crashing("no licence"))])).exits(1).error_has("| no licence");
}
