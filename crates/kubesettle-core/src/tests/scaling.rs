//! Scaling, on a simulated cluster.

use super::cluster::Cluster;
use super::fixtures::{replication_controller, target};
use super::timeline::simulation::{Fault, Scenario, Simulation};
use crate::model::resource::REPLICATION_CONTROLLERS;
use crate::session::request::{PlainRequest, Request, Verb};
use crate::task::Task;
use crate::task::scale::ScaleSpec;

/// Loses the reply to the first write.
#[derive(Default)]
struct LosesOneReply {
    has_lost_it: bool,
}

impl Scenario for LosesOneReply {
    fn fault(&mut self, _attempt: usize, request: &Request) -> Option<Fault> {
        let is_write = matches!(request, Request::Plain(PlainRequest { verb: Verb::Patch(_), .. }));
        if !is_write || self.has_lost_it {
            return None;
        }
        self.has_lost_it = true;
        Some(Fault::LostReply)
    }
}

#[test]
fn a_lost_reply_does_not_make_a_scale_fail_its_own_precondition() {
    let cluster = Cluster::default().with(REPLICATION_CONTROLLERS, replication_controller("web", 1, "web:1"));
    let mut simulation = Simulation::new(cluster, LosesOneReply::default(), 1);
    let spec = ScaleSpec { replicas: 3, current: Some(1), version: None };
    let mut scale = || {
        simulation
            .run(Task::Scale { targets: vec![target(REPLICATION_CONTROLLERS, "web")], spec: spec.clone() })
            .unwrap()
    };
    assert_eq!(scale().objects[0].message, "3 of 3 pods ready");
    assert_eq!(scale().objects[0].message, "it was not scaled: expected replicas to be 1, but it has 3");
}
