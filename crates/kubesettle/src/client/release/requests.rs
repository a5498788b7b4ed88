//! Sends the requests of a release, with retries.

use kubesettle_core::internal::json::{Json, items, json, text};

use crate::client::api::{Call, Discovery, Failure, RetryContext, Transport, Unreachable, send_with_retries};

const PAGE_SIZE: &str = "500";

#[derive(Clone, Copy)]
pub struct Requests<'a> {
    pub transport: &'a Transport,
    /// Passes on the reason for each retry.
    pub discovery: &'a Discovery,
}

impl Requests<'_> {
    /// `purpose` completes "cannot …". The inner error is the server's refusal.
    pub async fn read(self, call: &Call, purpose: &str) -> Result<Result<Json, Failure>, Unreachable> {
        self.send(call, purpose, RetryContext { is_read: true, ..RetryContext::default() }).await
    }

    /// Like [`Self::read`], for a write whose conflict is left to the caller.
    pub async fn write(self, call: &Call, purpose: &str) -> Result<Result<Json, Failure>, Unreachable> {
        self.send(call, purpose, RetryContext { has_precondition: true, ..RetryContext::default() }).await
    }

    /// Gives `visit` each item of a list, which is read in pages.
    pub async fn for_each_item(
        self,
        call: &Call,
        purpose: &str,
        mut visit: impl FnMut(&Json),
    ) -> Result<Result<(), Failure>, Unreachable> {
        let mut token = String::new();
        loop {
            let page =
                match self.read(&call.clone().query("limit", PAGE_SIZE).query("continue", &token), purpose).await? {
                    Ok(page) => page,
                    Err(failure) => return Ok(Err(failure)),
                };
            items(&page["items"]).iter().for_each(&mut visit);
            token = text(&page["metadata"]["continue"]).to_owned();
            if token.is_empty() {
                return Ok(Ok(()));
            }
        }
    }

    /// The name by which the server knows us. It is only for the history, so it gets one attempt.
    pub async fn user_name(self) -> Option<String> {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let call = Call::review("authentication.k8s.io", "selfsubjectreviews", &review);
        let reply = self.transport.fetch(&call).await.ok()?;
        reply.body["status"]["userInfo"]["username"].as_str().map(str::to_owned)
    }

    async fn send(
        self,
        call: &Call,
        purpose: &str,
        context: RetryContext,
    ) -> Result<Result<Json, Failure>, Unreachable> {
        let on_retry = |reason| self.discovery.report_delay(format!("cannot {purpose}: {reason}"), "trying again");
        let reply = send_with_retries(self.transport, context, || self.transport.fetch(call), on_retry).await?;
        Ok(reply.map(|reply| reply.body))
    }
}
