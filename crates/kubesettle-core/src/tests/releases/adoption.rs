//! An object that others made is the release's to delete only once a revision that has it has settled.

use super::commands::{Command, app, config, failing_hook};
use super::scenario::Releases;
use crate::Outcome;
use crate::tests::timeline::simulation::Simulation;

fn deploy_with_it(version: u32) -> Command {
    Command::deploy(app(version)).and(config("theirs", 1))
}

fn with_their_object() -> Simulation<Releases> {
    let mut simulation = Simulation::empty();
    simulation.put_foreign(config("theirs", 0));
    simulation
}

#[test]
fn it_is_pruned_once_a_revision_with_it_has_settled() {
    let mut simulation = with_their_object();
    simulation.converges(&deploy_with_it(1));
    simulation.converges(&Command::deploy(app(1)));
    assert_eq!(simulation.live_names(), "config-1 settings web-1");
}

#[test]
fn a_rollback_to_a_revision_without_it_does_not_make_it_ours() {
    let mut simulation = with_their_object();
    simulation.ends_as(&deploy_with_it(1).and(failing_hook()), Outcome::Failed);
    simulation.converges(&Command::deploy(app(1)));
    simulation.ends_as(&Command::deploy(app(2)).and(failing_hook()).rolling_back_on_failure(), Outcome::Failed);
    simulation.converges(&Command::deploy(app(1)));
    assert_eq!(simulation.live_names(), "config-1 settings theirs web-1");
}

#[test]
fn one_that_has_taken_a_members_name_and_annotation_is_adopted_like_any_other() {
    let mut simulation = Simulation::empty();
    simulation.converges(&deploy_with_it(1));
    simulation.put_foreign_with_annotation(config("theirs", 0));
    simulation.ends_as(&deploy_with_it(1).and(failing_hook()), Outcome::Failed);
    simulation.converges(&Command::delete());
    assert_eq!(simulation.live_names(), "theirs");
}

#[test]
fn one_that_is_made_between_the_check_and_the_write_outlasts_a_failed_first_revision() {
    let mut simulation = Simulation::empty();
    simulation.scenario.made_after_the_check = Some(config("theirs", 0));
    simulation.ends_as(&deploy_with_it(1).and(failing_hook()).rolling_back_on_failure(), Outcome::Failed);
    assert_eq!(simulation.live_names(), "theirs");
}
