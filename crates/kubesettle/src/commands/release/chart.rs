//! A chart as the input of a release. What Helm renders depends on the record, so it may have to be rendered again.

use std::sync::Mutex;
use std::time::Duration;

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::SECRETS;
use kubesettle_core::internal::spec::HookEvent;
use kubesettle_core::internal::task::{Record, StoredRevision};
use serde_json::{Map, Value};
use tokio::time::timeout;

use super::tasks::ReleaseTasks;
use crate::client::api::{Call, Discovery};
use crate::client::helm::{RenderRequest, Renderer};
use crate::client::release::{PART_TYPE, RECORD_TYPE};
use crate::client::resolve::ResolveError;
use crate::input::manifest::{StoredSettings, secret_keys, secret_values};
use crate::util::lock::locked;

const NOTES_LIMIT: Duration = Duration::from_secs(10);

pub struct ChartInput {
    renderer: Renderer,
    runs_tests: bool,
    last: Mutex<Option<LastRender>>,
}

struct LastRender {
    event: HookEvent,
    /// The release's latest revision at that time.
    after: Option<StoredRevision>,
    notes: String,
}

impl ChartInput {
    pub fn new(renderer: Renderer, runs_tests: bool) -> Self {
        Self { renderer, runs_tests, last: Mutex::default() }
    }

    /// Has the chart rendered again when it is next needed.
    pub fn forget_render(&self) {
        locked(&self.last).take();
    }

    /// `None` if it has none.
    fn notes(&self) -> Option<String> {
        let notes = locked(&self.last).as_ref()?.notes.trim_end().to_owned();
        if notes.is_empty() { None } else { Some(notes) }
    }
}

impl ReleaseTasks {
    /// Makes the chart, if there is one, the command's manifests for this install or upgrade.
    ///
    /// Another runner may have deployed while this one waited for the lock. What was rendered before that lacks the
    /// passwords that the other has generated, and would replace them.
    pub async fn render_chart(
        &self,
        event: HookEvent,
        record: &Record,
        discovery: &Discovery,
    ) -> Result<(), ResolveError> {
        let Some(chart) = &self.chart else { return Ok(()) };
        let after = record.revisions.last().cloned();
        if locked(&chart.last).as_ref().is_some_and(|last| last.event == event && last.after == after) {
            return Ok(());
        }
        let helm_values =
            if chart.renderer.chart().has_values() { None } else { self.values_from_helm(record, discovery).await? };
        let request = RenderRequest {
            id: &self.store.id,
            // The first revision is an upgrade if it adopts a workload, and no upgrade of Helm's has the number 1.
            upgrade_to: if event == HookEvent::Upgrade { Some(record.next_number().max(2)) } else { None },
            earlier_values: helm_values.as_ref(),
        };
        let rendered = chart.renderer.render(&request, discovery).await?;
        rendered.manifests.check_whole_release(chart.runs_tests)?;
        self.set_input(rendered.manifests, StoredSettings { helm_values, ..StoredSettings::default() });
        *locked(&chart.last) = Some(LastRender { event, after, notes: rendered.notes });
        Ok(())
    }

    /// The chart's notes. A chart can look up a Secret that is not its own and print it, so those of the whole
    /// namespace are hidden.
    pub async fn chart_notes(&self, discovery: &Discovery) -> Option<String> {
        let mut notes = self.chart.as_ref()?.notes()?;
        // The records of releases can be large, and no chart has a reason to look one up.
        let not_a_record = format!("type!=helm.sh/release.v1,type!={RECORD_TYPE},type!={PART_TYPE}");
        let list = Call::get_collection(&SECRETS, Some(&self.store.id.namespace)).query("fieldSelector", &not_a_record);
        let learn = |secret: &Json| self.redactor.learn(secret_values(secret), &Vec::from_iter(secret_keys(secret)));
        let listed = timeout(NOTES_LIMIT, self.requests(discovery).for_each_item(&list, "list secrets", learn)).await;
        if !matches!(listed, Ok(Ok(Ok(())))) {
            return Some("The notes are not shown, as the Secrets that they may quote cannot be listed.".to_owned());
        }
        self.redactor.hide_in_commands(&mut notes);
        Some(notes)
    }

    /// The values that the release had when it was taken over, unless a deploy has given others since.
    async fn values_from_helm(
        &self,
        record: &Record,
        discovery: &Discovery,
    ) -> Result<Option<Map<String, Value>>, ResolveError> {
        match record.revisions.last() {
            Some(latest) if record.helm_record_uid.is_some() => {
                Ok(self.stored_manifests(latest.number, discovery).await?.1.helm_values)
            }
            _ => Ok(None),
        }
    }
}
