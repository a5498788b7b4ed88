//! Judges saved objects with no cluster: they stand in for it, and answer each list that the tracker asks for.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use kubesettle_core::internal::{
    DEFAULT_CONCURRENCY, Effect, Input, Interest, Json, LogNews, Moment, Now, Observation, Output, Resource,
    ResourceVersion, Run, Settings, Subjects, TargetSpec, Task, WELL_KNOWN,
};

use crate::manifest::{Manifest, redactor};
use crate::{InputError, Manifests, Report, WaitOptions};

impl Manifests {
    /// Takes one look at these objects as they are, such as the output of `kubectl get -o yaml`. No cluster is used.
    ///
    /// Objects of one kind serve as evidence for another, as pods do for a Deployment. Where there are none, the status
    /// alone decides, with a warning.
    pub fn status(&self, options: &WaitOptions) -> Result<Report, InputError> {
        // A hook that has been saved was in a cluster, and so has a state like any other object.
        let mut all = self.clone();
        all.include_hooks();
        let (manifests, goal) = (all.objects()?, options.goal()?);
        let defined = manifests.iter().flat_map(|manifest| manifest.defines());
        let known: Vec<_> = WELL_KNOWN.iter().map(|(resource, _)| resource.clone()).chain(defined).collect();
        let (mut targets, mut saved) = (Vec::new(), Vec::new());
        let mut firsts = HashMap::new();
        for manifest in manifests {
            let resource =
                known.iter().find(|it| manifest.is(it)).cloned().unwrap_or_else(|| manifest.guess_resource());
            let namespace = manifest.namespace.as_deref().or(options.namespace.as_deref()).unwrap_or("default");
            let mut target = TargetSpec::named(resource.clone(), namespace, &manifest.name);
            (target.goal, target.location) = (goal.clone(), Some(manifest.location.clone()));
            check_kind(manifest, &resource)?;
            if manifest.is_nameless {
                return Err(InputError::at(
                    manifest.location.clone(),
                    format!("this {} has no metadata.name", manifest.kind),
                ));
            }
            let first = firsts.entry(target.reference()).or_insert(manifest);
            if first.body != manifest.body {
                return Err(manifest.differs_from(&first.location, &target.reference()));
            }
            saved.push((resource, manifest.body_in(target.namespace.as_deref())));
            targets.push(target);
        }

        let deadline = Moment(Duration::MAX);
        let task = Task::Wait { subjects: Subjects::Objects(targets), looks_once: true };
        let mut criteria = options.criteria.clone();
        criteria.judges_saved_objects = true;
        let mut run =
            Run::new(task, Settings { criteria, deadline, follows_logs: false, concurrency: DEFAULT_CONCURRENCY });
        let mut now = Now { moment: Moment::default(), server: Some(Timestamp::now()) };
        loop {
            let (outputs, report) = run.advance(now);
            if let Some(mut report) = report {
                redactor([self], []).clean_report(&mut report);
                return Ok(report);
            }
            if outputs.is_empty() {
                now.moment = deadline;
            }
            for output in outputs {
                match output {
                    Output::Effect(Effect::Open(id, interest)) => {
                        list(&saved, &interest).into_iter().for_each(|it| run.handle(Input::Observed(id, it), now));
                    }
                    Output::Effect(Effect::ReadLog(id, _)) => {
                        run.handle(Input::Logged(id, LogNews::Unavailable("logs are not saved".to_owned())), now);
                    }
                    _ => {}
                }
            }
        }
    }
}

/// With no server to refuse it, a misspelt kind would pass as one that only has to exist.
fn check_kind(manifest: &Manifest, resource: &Resource) -> Result<(), InputError> {
    let kind = &manifest.kind;
    let is_camel_case = kind.starts_with(|it: char| it.is_ascii_uppercase())
        && kind.contains(|it: char| it.is_ascii_lowercase())
        && kind.chars().all(|it| it.is_ascii_alphanumeric());
    if resource.is_built_in() && !is_camel_case {
        return Err(InputError::at(manifest.location.clone(), format!("Kubernetes has no kind {kind:?}")));
    }
    Ok(())
}

fn list(saved: &[(Resource, Json)], interest: &Interest) -> Vec<Observation> {
    let of_kind = saved.iter().filter(|(resource, _)| resource.is(&interest.resource.group, &interest.resource.kind));
    let objects = of_kind.map(|(_, body)| interest.read(body.clone())).filter(|object| interest.includes(object));
    let items: Vec<_> = objects.map(Observation::Seen).collect();
    if items.is_empty() {
        return vec![Observation::Denied("they are not among the saved objects".to_owned())];
    }
    [vec![Observation::ListStarted], items, vec![Observation::ListEnded(ResourceVersion::default())]].concat()
}
