//! One pod, from its binding to its removal.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::Result;
use http::Method;
use kube::Client;
use serde_json::{Value, json};
use tokio::sync::watch::Receiver;
use tokio::time::{Instant, sleep, sleep_until};

use super::script::{Delay, Stage, exit_code};
use super::status::Status;
use crate::api::send;

const RESTART_BACK_OFF: Duration = Duration::from_secs(1);

/// Ends with an error if the pod vanishes first.
pub async fn run_pod(client: Client, pod: Receiver<Value>, ip: Ipv4Addr) -> Result<()> {
    let status = Status::new(&pod.borrow(), ip);
    let mut lifecycle = Lifecycle { client, pod: pod.clone(), status };
    tokio::select! {
        result = lifecycle.run() => result?,
        result = until(pod.clone(), is_being_deleted) => result?,
    }
    until(pod, is_being_deleted).await?;
    lifecycle.stop().await
}

fn is_being_deleted(pod: &Value) -> bool {
    pod["metadata"]["deletionTimestamp"].is_string()
}

async fn until(mut pod: Receiver<Value>, holds: impl Fn(&Value) -> bool) -> Result<()> {
    pod.wait_for(holds).await?;
    Ok(())
}

struct Lifecycle {
    client: Client,
    pod: Receiver<Value>,
    status: Status,
}

impl Lifecycle {
    /// Returns if the pod ends by itself.
    async fn run(&mut self) -> Result<()> {
        if !matches!(Stage::Pull.delay(&self.pod()), Delay::For(Duration::ZERO)) {
            let message = format!("failed to pull image {}: not found", self.pod()["spec"]["containers"][0]["image"]);
            self.status.wait("ErrImagePull", &message);
            self.report().await?;
            self.finish_stage(Stage::Pull).await?;
        }
        while let Some(name) = self.missing_secret().await {
            self.status.wait("CreateContainerConfigError", &format!("secret {name} not found"));
            self.report().await?;
            sleep(RESTART_BACK_OFF).await;
        }
        loop {
            self.status.start(&self.pod());
            let started = self.status.containers().clone();
            let replaced = until(self.pod.clone(), |pod| pod["spec"]["containers"] != started);
            let has_exited = tokio::select! {
                result = self.serve() => result.map(|()| true)?,
                result = replaced => result.map(|()| false)?,
            };
            if !has_exited {
                self.finish_stage(Stage::Stop).await?;
                self.status.exit(0);
                continue;
            }
            let pod = self.pod();
            let code = exit_code(&pod);
            self.status.exit(code);
            if pod["spec"]["restartPolicy"] == "Never" || pod["spec"]["restartPolicy"] == "OnFailure" && code == 0 {
                self.status.end();
                return self.report().await;
            }
            self.status.wait("CrashLoopBackOff", "back-off restarting failed container");
            self.report().await?;
            sleep(RESTART_BACK_OFF).await;
        }
    }

    /// The quoted name of a Secret that the first container needs for `envFrom`, and that does not exist.
    async fn missing_secret(&self) -> Option<String> {
        let pod = self.pod();
        let namespace = pod["metadata"]["namespace"].as_str()?;
        for source in pod["spec"]["containers"][0]["envFrom"].as_array()? {
            let reference = &source["secretRef"];
            let Some(name) = reference["name"].as_str() else { continue };
            let path = format!("/api/v1/namespaces/{namespace}/secrets/{name}");
            if reference["optional"] != true && send(&self.client, Method::GET, &path, None).await.is_err() {
                return Some(format!("{name:?}"));
            }
        }
        None
    }

    async fn serve(&mut self) -> Result<()> {
        if self.status.containers()[0]["readinessProbe"].is_object() {
            self.report().await?;
            self.finish_stage(Stage::Start).await?;
            if exit_code(&self.pod()) != 0 && matches!(Stage::Run.delay(&self.pod()), Delay::For(Duration::ZERO)) {
                return Ok(());
            }
        }
        self.status.become_ready();
        self.report().await?;
        self.finish_stage(Stage::Run).await
    }

    async fn stop(&mut self) -> Result<()> {
        if self.status.is_running() {
            self.finish_stage(Stage::Stop).await?;
            self.status.exit(0);
        }
        self.status.end();
        self.report().await?;
        let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": self.pod()["metadata"]["uid"]}});
        self.write(Method::DELETE, "", &options).await
    }

    async fn finish_stage(&mut self, stage: Stage) -> Result<()> {
        let began = Instant::now();
        loop {
            let delay = stage.delay(&self.pod.borrow_and_update());
            match delay {
                Delay::Hold => self.pod.changed().await?,
                Delay::For(duration) => {
                    sleep_until(began + duration).await;
                    return Ok(());
                }
            }
        }
    }

    async fn report(&self) -> Result<()> {
        // The UID keeps the patch from landing on a later pod of the same name.
        let patch = json!({"metadata": {"uid": self.pod()["metadata"]["uid"]}, "status": self.status.to_json()});
        self.write(Method::PATCH, "/status", &patch).await
    }

    /// Keeps trying for as long as the pod exists.
    async fn write(&self, method: Method, subresource: &str, body: &Value) -> Result<()> {
        let field = |name: &str| self.pod.borrow()["metadata"][name].as_str().unwrap_or_default().to_owned();
        let path = format!("/api/v1/namespaces/{}/pods/{}{subresource}", field("namespace"), field("name"));
        while send(&self.client, method.clone(), &path, Some(body)).await.is_err() {
            sleep(Duration::from_millis(200)).await;
            self.pod.has_changed()?;
        }
        Ok(())
    }

    fn pod(&self) -> Value {
        self.pod.borrow().clone()
    }
}
