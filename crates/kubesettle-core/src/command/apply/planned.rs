//! An object to write, with all that was decided about it before the first write.

use crate::json::Json;
use crate::ordering::cues::Cues;
use crate::ordering::group::Group;
use crate::ordering::{Phase, Place, Wave};
use crate::tracker::spec::TargetSpec;

/// Names the run that wrote a hook, so that a plan that is resumed knows its own.
pub const RUN: &str = "kubesettle/run";

/// When an object that exists is deleted, to be created again.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Replacement {
    /// It never is.
    #[default]
    Never,
    /// When the server refuses to change one of its fields.
    IfImmutable,
    /// Unless the run of this name wrote it, and it has not failed.
    EachRun(String),
}

impl Replacement {
    /// The value of [`RUN`]. A hook of two phases runs in each.
    pub fn stamp(run: &str, phase: Phase) -> String {
        format!("{run}/{phase:?}").to_lowercase()
    }
}

/// How much of the usual an apply does for an object. A plan does less for what it has done before.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Part {
    #[default]
    WriteAndWait,
    /// The same, with the replicas that the object has.
    AllButReplicas,
    WriteOnly,
    Nothing,
}

/// An object to write.
pub struct Planned {
    /// Which object.
    pub target: TargetSpec,
    /// Its manifest.
    pub body: Json,
    /// Whether a CRD of this same command will make the server serve its kind.
    pub kind_is_new: bool,
    /// When it is written.
    pub place: Place,
    pub(crate) replacement: Replacement,
    pub(crate) part: Part,
}

impl Planned {
    /// One that waits for nothing.
    pub fn new(target: TargetSpec, body: Json, kind_is_new: bool) -> Self {
        let (place, replacement, part) = Default::default();
        Self { target, body, kind_is_new, place, replacement, part }
    }

    /// Decides when it is deleted first, in the run of this name. Call it once it has its place.
    pub fn replace_as_asked(&mut self, cues: &Cues, is_nameless: bool, run: &str) -> Result<(), String> {
        if self.target.runs_once() && (cues.hook.is_some() || is_nameless) {
            self.body["metadata"]["annotations"][RUN] = Replacement::stamp(run, self.place.wave.phase).into();
            self.replacement = Replacement::EachRun(run.to_owned());
        } else if cues.recreates && self.target.resource.holds_data() {
            return Err(format!("a {} is never recreated, as that can delete data", self.target.resource.kind));
        } else if cues.recreates {
            self.replacement = Replacement::IfImmutable;
        }
        Ok(())
    }

    pub(super) fn rank(&self) -> (Wave, Group) {
        (self.place.wave, Group::of(&self.target.resource))
    }
}
