//! Finds the HorizontalPodAutoscaler of a workload, for the commands that set or check its replicas.

use crate::json::{Json, items};
use crate::model::object::{Detail, Object};
use crate::model::resource::{AUTOSCALERS, Resource};
use crate::model::views::autoscaler::Autoscaler;
use crate::session::request::{PlainRequest, Verb};
use crate::spec::target::TargetSpec;

/// The request for all autoscalers of a namespace.
pub fn list_request(namespace: Option<&str>) -> PlainRequest {
    Verb::List.of(&TargetSpec::named(AUTOSCALERS, namespace.unwrap_or("default"), ""))
}

/// The first autoscaler in `list` that scales the workload.
pub fn find(list: &Json, resource: &Resource, workload: &Object) -> Option<Object> {
    let mut all = items(&list["items"]).iter().map(|item| Object::new(item.clone(), &AUTOSCALERS, Detail::Related));
    all.find(|autoscaler| Autoscaler(autoscaler).scales(resource, workload))
}
