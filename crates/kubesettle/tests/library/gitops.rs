//! A wait for a commit that Argo CD deploys. The test writes the Application's status.

use kubesettle::{Error, GitOpsOptions, ObjectName, Outcome};
use serde_json::json;
use testkit::{ArgoCd, Repository};

use crate::support::Fixture;

#[test]
fn a_commit_passes_once_a_later_one_that_contains_it_is_synced_and_fails_once_it_is_reverted() {
    let fixture = Fixture::new();
    ArgoCd::define_kinds(fixture.api).unwrap();
    let repository = Repository::new().unwrap();
    let [earlier, mine, later] = ["a", "b", "c"].map(|file| repository.commit(&[(file, "text")]).unwrap());
    let spec = json!({"source": {"repoURL": repository.url()}, "destination": {"name": "in-cluster"}});
    let member =
        json!({"kind": "ServiceAccount", "namespace": fixture.namespace, "name": "default", "status": "Synced"});
    let status = json!({"sync": {"status": "Synced", "revision": earlier, "comparedTo": spec}, "resources": [member]});
    let application = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "shop"},
        "spec": spec, "status": status,
    });
    let applications = format!("/apis/argoproj.io/v1alpha1/namespaces/{}/applications", fixture.namespace);
    fixture.api.create(&applications, &application).unwrap();
    let sync = |commit: &str| {
        let status = json!({"status": {"sync": {"revision": commit}}});
        fixture.api.patch(&format!("{applications}/shop"), &status).unwrap();
    };

    let cluster = fixture.cluster();
    let shop = || ObjectName::new("application", "shop");
    let mut options = GitOpsOptions::default();
    options.commit = Some(mine.clone());
    options.checkout = Some(repository.path().to_owned());
    let mut operation = cluster.wait_for_gitops(shop(), &options);
    fixture.wait_for_update(&mut operation, "has not seen");
    assert_eq!(fixture.finish(cluster.gitops_status(shop(), &options)).unwrap().outcome, Outcome::Unsettled);
    sync(&later);
    let report = fixture.finish(operation).unwrap();
    let objects: Vec<_> = report.objects.iter().map(|object| object.object.to_string()).collect();
    assert_eq!(objects, ["application.argoproj.io/shop", "serviceaccount/default"]);

    sync(&repository.revert(&mine).unwrap());
    let error = fixture.finish(cluster.wait_for_gitops(shop(), &options)).unwrap_err();
    assert!(matches!(error, Error::Failed(_)) && error.to_string().contains("reverted"), "{error}");
}
