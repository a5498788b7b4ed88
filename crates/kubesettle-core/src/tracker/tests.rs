//! How many targets a list or an event has judged again.

use std::time::Duration;

use super::stream::{Observation, StreamId};
use super::target::{Origin, Role};
use super::{Effect, Tracker};
use crate::Criteria;
use crate::json::{Json, json, text};
use crate::model::interest::Interest;
use crate::model::resource::{DEPLOYMENTS, PODS, PVCS, REPLICA_SETS, Resource, SERVICES};
use crate::model::time::{Moment, Now};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::tests::cluster::{Cluster, Watch};
use crate::tests::fixtures::{Edit, START, deployment, kind, object, owned, pod, service};

const TARGETS: usize = 50;

/// A tracker whose lists are answered one at a time.
struct Harness {
    tracker: Tracker,
    cluster: Cluster,
    open: Vec<(StreamId, Watch)>,
    refuses_cluster_wide_lists: bool,
}

impl Harness {
    fn new(resource: &Resource, objects: impl Iterator<Item = Json>, goal: &Goal) -> Self {
        let mut tracker = Tracker::new(Criteria::default(), Moment(Duration::from_secs(600)));
        let objects: Vec<_> = objects.map(|object| (resource.clone(), object)).collect();
        for (_, object) in &objects {
            let [namespace, name] = ["namespace", "name"].map(|field| text(&object["metadata"][field]));
            let spec = TargetSpec { goal: goal.clone(), ..TargetSpec::named(resource.clone(), namespace, name) };
            tracker.add_target(spec, Origin::Named, Role::Reported);
        }
        tracker.take_judged();
        Self {
            tracker,
            cluster: Cluster::default().with_all(objects),
            open: Vec::new(),
            refuses_cluster_wide_lists: false,
        }
    }

    /// Returns the number of judgements.
    fn advance(&mut self) -> usize {
        self.tracker.advance(now(), |_, _| {});
        let mut judgements = self.tracker.take_judged().len();
        for effect in self.tracker.take_effects() {
            match effect {
                Effect::Open(id, interest) => {
                    self.list(id, *interest);
                    judgements += self.advance();
                }
                Effect::Close(id) => self.open.retain(|(other, _)| *other != id),
                Effect::ReadLog(..) | Effect::ReadSecrets(_) | Effect::Update(_) => {}
            }
        }
        judgements
    }

    fn list(&mut self, id: StreamId, interest: Interest) {
        if self.refuses_cluster_wide_lists && interest.namespace.is_none() {
            return self.tracker.observe(id, Observation::Denied("forbidden".into()), now());
        }
        let mut watch = Watch::new(interest);
        for observation in watch.list(&self.cluster) {
            self.tracker.observe(id, observation, now());
        }
        self.open.push((id, watch));
    }

    /// Returns the names of the targets that the event has had judged.
    fn put(&mut self, resource: &Resource, json: &Json) -> Vec<String> {
        self.cluster.put(resource, json.clone());
        for (id, watch) in &mut self.open {
            for observation in watch.take_events(&self.cluster) {
                self.tracker.observe(*id, observation, now());
            }
        }
        self.tracker.advance(now(), |_, _| {});
        let judged = self.tracker.take_judged().into_iter().filter_map(|id| self.tracker.target(id));
        judged.filter(|target| !target.is_background()).map(|target| target.spec.name.to_string()).collect()
    }
}

fn now() -> Now {
    Now::new(Moment::default(), Some(START))
}

fn numbered(object: Json) -> impl Iterator<Item = Json> {
    (0..TARGETS).map(move |number| {
        object.clone().set("/metadata/name", format!("app{number}")).set("/metadata/uid", format!("uid-app{number}"))
    })
}

#[test]
fn ten_times_the_namespaces_take_ten_times_the_judgements_where_each_has_its_own_streams() {
    let judgements = |namespaces: usize| {
        let in_namespace = |number| deployment(1, 0).set("/metadata/namespace", format!("shop-{number}"));
        let mut harness = Harness::new(&DEPLOYMENTS, (0..namespaces).map(in_namespace), &Goal::Settled);
        harness.refuses_cluster_wide_lists = true;
        let judgements = harness.advance();
        assert!(harness.tracker.looks_settled());
        judgements
    };
    let few = judgements(10);
    let many = judgements(100);
    assert!(many <= 10 * few, "{few} and {many}");
}

#[test]
fn a_pod_affects_only_the_pvcs_that_it_uses() {
    let pvc = object("", json!({"spec": {"storageClassName": "fast"}, "status": {"phase": "Pending"}}));
    let mut harness = Harness::new(&PVCS, numbered(pvc), &Goal::Settled);
    harness.advance();
    let user = pod("a").set("/spec/volumes", json!([{"persistentVolumeClaim": {"claimName": "app7"}}]));
    assert_eq!(harness.put(&PODS, &user), ["app7"]);
}

#[test]
fn a_workload_affects_only_the_services_that_select_its_pods() {
    let selecting = |service: Json| service.clone().set("/spec/selector/app", service["metadata"]["name"].clone());
    let mut harness = Harness::new(&SERVICES, numbered(service()).map(selecting), &Goal::Settled);
    let workload =
        |app: &str| deployment(1, 1).set("/metadata/name", app).set("/spec/template/metadata/labels/app", app);
    // The first workload that is followed has all Deployments listed again, in more detail.
    harness.cluster.put(&DEPLOYMENTS, workload("app3"));
    harness.advance();
    assert_eq!(harness.put(&DEPLOYMENTS, &workload("app7")), ["app7"]);
}

#[test]
fn a_descendant_affects_only_the_deleted_custom_resource_that_it_belongs_to() {
    let widgets = numbered(object("", json!({})));
    let mut harness = Harness::new(&kind("example.com", "Widget"), widgets, &Goal::Gone { once_created: false });
    harness.advance();
    assert_eq!(harness.put(&REPLICA_SETS, &owned(object("set", json!({})), "Widget", "app7")), ["app7"]);
    assert_eq!(harness.put(&PODS, &owned(pod("a"), "ReplicaSet", "set")), ["app7"]);

    let earlier_owner = json!([{"kind": "ReplicaSet", "name": "app9-abc", "uid": "earlier", "controller": true}]);
    let left_over = pod("b").set("/metadata/ownerReferences", earlier_owner);
    assert_eq!(harness.put(&PODS, &left_over), ["app9"]);
}
