//! The real binary as the init container of `examples/in-cluster`, with nothing but its pod's service account.

use std::fs::File;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use testkit::Tools;

use crate::containers::{IMAGES, SERVE, bench, running};
use crate::support::manifests::{Edit, deployment, service};
use crate::support::{Bench, name, project, until};

const PROGRAM: &str = env!("CARGO_BIN_EXE_kubesettle");
const GATE: &str = "spec/template/spec/initContainers/0";

/// A cluster need have no registry to push an image to, so the binary is sent into a container that waits for it.
struct Checkout {
    bench: Bench<'static>,
    job: Value,
    pod: Value,
}

impl Checkout {
    fn start(bench: Bench<'static>) -> Self {
        let libraries = String::from_utf8(Command::new("ldd").arg(PROGRAM).output().unwrap().stdout).unwrap();
        let libraries: Vec<_> = libraries.split_whitespace().filter(|word| word.starts_with('/')).collect();
        let loader = libraries.iter().find(|path| path.contains("/ld-")).unwrap().rsplit('/').next().unwrap();
        let script = format!(
            r#"until [ -e /sent/all ]; do sleep 1; done; exec /sent/{loader} --library-path /sent /sent/kubesettle "$@""#
        );
        let job = project::object("examples/in-cluster/checkout.yaml", "Job")
            .with(&format!("{GATE}/image"), &*IMAGES[0])
            .with(&format!("{GATE}/command"), json!(["sh", "-c", script, "sh"]))
            .with(&format!("{GATE}/volumeMounts"), json!([{"name": "sent", "mountPath": "/sent"}]))
            .with("spec/template/spec/volumes", json!([{"name": "sent", "emptyDir": {}}]))
            .with("spec/template/spec/containers/0/image", &*IMAGES[0])
            .with("spec/template/spec/containers/0/command", json!(["true"]));
        bench.file("rbac.yaml", project::read("examples/in-cluster/rbac.yaml"));
        bench.run("apply -f rbac.yaml").exits(0);
        bench.create(&job);
        let is_waiting = |pod: &Value| pod["status"]["initContainerStatuses"][0]["state"]["running"].is_object();
        let pod =
            testkit::eventually("the init container runs", || bench.list("v1", "Pod").into_iter().find(is_waiting));

        let checkout = Self { bench, job, pod: pod.unwrap() };
        for file in libraries.into_iter().chain([PROGRAM]) {
            let to = format!("/sent/{}", file.rsplit('/').next().unwrap());
            assert!(checkout.exec(&format!("cat >{to} && chmod +x {to}"), File::open(file).unwrap().into()), "{file}");
        }
        // The container's end can cut this command short, so what follows is the check.
        checkout.exec("touch /sent/all", Stdio::null());
        checkout
    }

    fn kubectl(&self, words: &str) -> Command {
        let words = format!("{words} {} -c await-shop -n {}", name(&self.pod), self.bench.namespace);
        self.bench.command(Tools::find().unwrap().path("kubectl"), &words)
    }

    fn exec(&self, script: &str, input: Stdio) -> bool {
        self.kubectl("exec -i").args(["--", "sh", "-c", script]).stdin(input).status().unwrap().success()
    }

    fn log(&self) -> String {
        String::from_utf8(self.kubectl("logs").output().unwrap().stdout).unwrap()
    }

    fn until_it_says(&self, text: &str) {
        let said = testkit::eventually(text, || self.log().contains(text).then_some(()));
        assert!(said.is_ok(), "it has not said {text:?}:\n{}", self.log());
    }

    fn status(&self) -> Value {
        self.bench.live(&self.pod)["status"].take()
    }
}

fn shop(template: Value) -> [Value; 2] {
    [deployment(template), service("web")].map(|object| object.with("metadata/name", "shop"))
}

#[test]
#[ignore = "needs real containers"]
fn the_work_starts_only_once_the_shop_has_settled() {
    let checkout = Checkout::start(bench());
    checkout.until_it_says("does not exist");
    let [never_ready, service] = shop(running(0, "trap exit TERM; sleep 9999 & wait"));
    [&never_ready, &service].into_iter().for_each(|object| checkout.bench.create(object));
    checkout.until_it_says("container app is not ready");
    assert_eq!(checkout.status()["phase"], "Pending");

    let [ready, _] = shop(running(1, &format!("trap exit TERM; {SERVE}")));
    checkout.bench.patch(&ready, json!({"spec": ready["spec"]}));
    checkout.bench.run(&format!("wait job/{}", name(&checkout.job))).exits(0);
    assert!(checkout.log().contains("deployment.apps/shop ready\nservice/shop ready\n"), "{}", checkout.log());
    assert!(!checkout.bench.pods().iter().any(|pod| pod.starts_with(&*IMAGES[0])), "an old pod still runs");
}

#[test]
#[ignore = "needs real containers"]
fn a_doomed_shop_fails_the_pod_and_leaves_the_cause_in_its_status() {
    let bench = bench();
    shop(running(0, SERVE).with("spec/containers/0/image", "Not:An:Image"))
        .iter()
        .for_each(|manifest| bench.create(manifest));
    let checkout = Checkout::start(bench);
    until("the pod fails", || checkout.status()["phase"] == "Failed");
    let ending = &checkout.status()["initContainerStatuses"][0]["state"]["terminated"];
    assert_eq!(ending["exitCode"], 1);
    assert!(ending["message"].as_str().unwrap().contains("Not:An:Image"), "{ending}");
}
