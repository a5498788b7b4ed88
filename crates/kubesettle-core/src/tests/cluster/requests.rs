//! How the cluster answers requests.

use super::{Cluster, key};
use crate::json::{Json, json};
use crate::model::resource::Resource;
use crate::session::request::{Applied, ApplyRequest, DeleteRequest, PlainRequest, Reply, Request, Verb};
use crate::spec::target::TargetSpec;
use crate::tests::fixtures::{Edit, object, terminating};

impl Cluster {
    /// Carries out the request, as the API server would.
    pub fn serve(&mut self, request: &Request) -> Reply {
        match request {
            Request::Apply(apply) => self.serve_apply(apply),
            Request::Delete(delete) => self.serve_delete(delete),
            Request::Plain(plain) => self.serve_plain(plain),
            _ => panic!("the cluster in memory does not answer this kind of request"),
        }
    }

    /// Carries out an apply whose result the test has chosen.
    pub fn apply_as(&mut self, resource: &Resource, result: Json) -> Reply {
        let existed = self.objects.get(resource).is_some_and(|objects| objects.contains_key(&key(&result)));
        Reply::Applied(Applied { object: self.put(resource, result), created: !existed, before: None })
    }

    fn serve_apply(&mut self, ApplyRequest { target, body, ownership, dry_run, .. }: &ApplyRequest) -> Reply {
        if *dry_run {
            return Reply::Uncheckable;
        }
        let managers = json!([{"manager": ownership.manager, "operation": "Apply"}]);
        let mut body = body.clone().set("/metadata/managedFields", managers);
        body.as_object_mut().unwrap().remove("status");
        let created = self.get(&target.resource, &target.name).is_none();
        Reply::Applied(Applied { object: self.patch(target, &body), created, before: None })
    }

    fn serve_delete(&mut self, DeleteRequest { target, uid, .. }: &DeleteRequest) -> Reply {
        if let Some(live) = self.get(&target.resource, &target.name).cloned()
            && live["metadata"]["uid"].as_str() == uid.as_deref()
        {
            if live["metadata"]["finalizers"].is_null() {
                self.remove(&target.resource, live);
            } else {
                self.write(target, terminating(live));
            }
        }
        Reply::Deleted
    }

    fn serve_plain(&mut self, PlainRequest { target, is_scale, verb }: &PlainRequest) -> Reply {
        let object = match (verb, self.get(&target.resource, &target.name)) {
            (Verb::List | Verb::ListByFields(_), _) => {
                return Reply::Answered(json!({"items": self.all(&target.resource).collect::<Vec<_>>()}));
            }
            (Verb::Create(_), Some(_)) => return Reply::Conflict,
            (Verb::Create(body), None) => self.replace(target, body),
            (_, None) => return Reply::Missing("not found".into()),
            (Verb::Get, Some(live)) => live.clone(),
            (Verb::Replace(body) | Verb::Patch(body), Some(live)) if is_stale(body, live) => return Reply::Conflict,
            (Verb::Replace(body), _) => self.replace(target, body),
            (Verb::Patch(patch), _) => self.patch(target, patch),
        };
        if *is_scale {
            Reply::Answered(json!({"metadata": object["metadata"], "spec": {"replicas": object["spec"]["replicas"]}}))
        } else {
            Reply::Answered(object)
        }
    }

    fn patch(&mut self, target: &TargetSpec, patch: &Json) -> Json {
        let mut next = self.get(&target.resource, &target.name).cloned().unwrap_or_else(|| self.new_object(target));
        merge_patch(&mut next, patch);
        self.write(target, next)
    }

    fn replace(&mut self, target: &TargetSpec, body: &Json) -> Json {
        let mut next = self.new_object(target);
        merge_patch(&mut next, body);
        self.write(target, next)
    }

    /// Sets the fields that belong to the server, and stores the object unless nothing has changed.
    fn write(&mut self, target: &TargetSpec, next: Json) -> Json {
        let live = self.get(&target.resource, &target.name);
        let before = live.cloned().unwrap_or_else(|| self.new_object(target));
        let mut generation = before["metadata"]["generation"].as_u64().unwrap_or(0);
        if before["spec"] != next["spec"] {
            generation += 1;
        }
        let mut next = next.set("/metadata/uid", before["metadata"]["uid"].clone());
        // A kind that has no spec has no generation.
        if generation > 0 {
            next = next.set("/metadata/generation", generation);
        }
        if live == Some(&next) { next } else { self.put(&target.resource, next) }
    }

    /// An empty object, with a UID that no earlier object of its name had.
    fn new_object(&self, target: &TargetSpec) -> Json {
        object(&target.name, json!({})).set("/metadata/uid", format!("{}-{}", target.name, self.version()))
    }
}

/// Whether the write names another resource version than the live object has.
fn is_stale(body: &Json, live: &Json) -> bool {
    let expected = &body["metadata"]["resourceVersion"];
    expected.is_string() && live["metadata"]["resourceVersion"] != *expected
}

/// Applies a JSON merge patch (RFC 7386).
fn merge_patch(json: &mut Json, patch: &Json) {
    let Some(fields) = patch.as_object() else {
        *json = patch.clone();
        return;
    };
    for (name, value) in fields {
        merge_patch(&mut json[name], value);
        json.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    }
}
