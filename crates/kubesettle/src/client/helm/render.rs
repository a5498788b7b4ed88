//! Has Helm render a chart as it would for a real install or upgrade, against our cluster and with our login.
//!
//! `helm template` is not enough. It always renders revision 1 and leaves out the notes. In Helm 3 it makes up the
//! capabilities, and where it does ask the server, it fails on a kind that the chart's own `crds` folder is to add.
//!
//! So this is a dry run of `helm install` or `helm upgrade` with Helm's storage in memory, where a made-up record gives
//! it the number of the revision before. With that storage Helm also has a client that checks and writes nothing, while
//! `lookup` and the capabilities still read the cluster: see `loadReleasesInMemory` in Helm's `pkg/cmd/root.go`.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use kubesettle_core::internal::task::ReleaseId;
use serde_json::{Map, Value, json};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::time::sleep;

use super::program::{HelmError, check_version, output_of};
use super::record::HelmRecord;
use super::values::Values;
use crate::client::api::{Discovery, EarlyExit, Transport};
use crate::client::resolve::ResolveError;
use crate::{Chart, InputError, Manifests, Outcome};

/// After this long the user is told what the command is waiting for.
const SLOW_AFTER: Duration = Duration::from_secs(2);

pub struct Renderer {
    values: Values,
    transport: Arc<Transport>,
}

/// What a chart is rendered as.
pub struct RenderRequest<'a> {
    pub id: &'a ReleaseId,
    /// The number of the revision if it is an upgrade. Helm renders every install as revision 1.
    pub upgrade_to: Option<u32>,
    /// Values to use where the chart has been given none.
    pub earlier_values: Option<&'a Map<String, Value>>,
}

pub struct Rendered {
    pub manifests: Manifests,
    pub notes: String,
}

impl Renderer {
    pub fn new(chart: Chart, transport: Arc<Transport>) -> Result<Self, InputError> {
        if !transport.credentials().can_be_exported() {
            return Err(InputError::new("Helm cannot use a caller's client, so a chart needs `Cluster::new`"));
        }
        Ok(Self { values: Values::read(chart)?, transport })
    }

    pub fn chart(&self) -> &Chart {
        &self.values.chart
    }

    pub async fn render(&self, request: &RenderRequest<'_>, discovery: &Discovery) -> Result<Rendered, ResolveError> {
        let kubeconfig = self.transport.credentials().export().await.map_err(|error| {
            ResolveError::Cluster(EarlyExit(Outcome::Unreachable, format!("cannot log in for Helm: {error}")))
        })?;
        let name = self.chart().name();
        let say_if_slow = async {
            sleep(SLOW_AFTER).await;
            discovery.report_delay(format!("helm is still rendering {name}"), "waiting");
            std::future::pending().await
        };
        let output = tokio::select! {
            output = self.run_helm(request, &kubeconfig) => output,
            never = say_if_slow => never,
        };
        let (mut record, with_crds) = output.map_err(|error| {
            InputError::inaccessible(format!("cannot render {name}: {}", self.values.hide_in(&error.to_string())))
        })?;
        // In a dry run these two flags have no effect of their own.
        if self.chart().has_helm_flag("--no-hooks") {
            record.drop_hooks();
        }
        let mut manifests = record.manifests(&name)?;
        if !self.chart().has_helm_flag("--skip-crds") {
            manifests.read_crds_from_helm(&name, &with_crds)?;
        }
        Ok(Rendered { manifests, notes: record.info.notes })
    }

    /// Returns the record that Helm would store, and the output of `helm template --include-crds`.
    async fn run_helm(
        &self,
        request: &RenderRequest<'_>,
        kubeconfig: &Value,
    ) -> Result<(HelmRecord, String), HelmError> {
        let version = check_version().await?;
        let files = HelmFiles::write(request, kubeconfig)?;
        let mut values = self.values.to_args(files.folder.path())?;
        if request.earlier_values.is_some() {
            values.splice(..0, ["--values".into(), files.earlier_values().into()]);
        }

        let is_upgrade = request.upgrade_to.is_some();
        let deploy = [if is_upgrade { "upgrade" } else { "install" }, "--output=json"];
        // Only `helm template` prints the `crds` folders of the subcharts that the values enable.
        let mut template = vec!["template", "--include-crds"];
        if is_upgrade {
            template.push("--is-upgrade");
        }
        if version.major == 3 {
            template.push("--validate");
        }
        let mut deploy = self.command(&deploy, request.id, &files, &values);
        let mut template = self.command(&template, request.id, &files, &values);
        let (deployed, with_crds) = tokio::join!(output_of(&mut deploy), output_of(&mut template));

        let deployed = match deployed {
            Err(HelmError::Failed { status, message }) => {
                return Err(HelmError::Failed {
                    status,
                    message: self.values.rename_copies(message, files.folder.path()),
                });
            }
            other => other?,
        };
        // For a chart in a registry, some versions of Helm print `Pulled:` and `Digest:` first.
        let json = deployed.lines().find(|line| line.starts_with('{')).unwrap_or_default();
        match serde_json::from_str::<HelmRecord>(json) {
            Ok(record) if record.version == request.upgrade_to.unwrap_or(1) => Ok((record, with_crds?)),
            _ => Err(HelmError::UnexpectedOutput),
        }
    }

    fn command(&self, words: &[&str], id: &ReleaseId, files: &HelmFiles, values: &[OsString]) -> Command {
        let mut command = Command::new("helm");
        command.args(words).args(values).args(&self.chart().helm_args);
        if let Some(version) = &self.chart().version {
            command.args(["--version", version]);
        }
        // These come last, so that none of the user's arguments overrides them.
        command.args(["--dry-run=server", "--take-ownership", "--debug=false", "--namespace", &id.namespace]);
        command.arg("--kubeconfig").arg(files.kubeconfig());
        command.args(["--", &id.name]).arg(&self.chart().reference);

        // Each of these would send Helm to another cluster, or as another user.
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"HELM_KUBE")) {
            command.env_remove(name);
        }
        command.env("HELM_DRIVER", "memory").env("HELM_MEMORY_DRIVER_DATA", without_drive(&files.records()));
        command
    }
}

/// The files that Helm is given, in a folder that only this user can read. Dropping it deletes them.
struct HelmFiles {
    folder: TempDir,
}

impl HelmFiles {
    fn write(
        RenderRequest { id, upgrade_to, earlier_values }: &RenderRequest<'_>,
        kubeconfig: &Value,
    ) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let files = Self { folder: builder.prefix("kubesettle-").tempdir()? };

        let record_before = |number: u32| json!({"name": id.name, "namespace": id.namespace, "version": number - 1, "info": {"status": "deployed"}});
        fs::write(files.records(), Value::from_iter(upgrade_to.map(record_before)).to_string())?;
        fs::write(files.earlier_values(), json!(earlier_values).to_string())?;
        fs::write(files.kubeconfig(), kubeconfig.to_string())?;
        Ok(files)
    }

    fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    fn records(&self) -> PathBuf {
        self.folder.path().join("records.json")
    }

    fn earlier_values(&self) -> PathBuf {
        self.folder.path().join("earlier-values.json")
    }
}

/// Helm splits the list of files with records at each colon, also on Windows.
fn without_drive(path: &Path) -> PathBuf {
    path.components().filter(|component| !matches!(component, Component::Prefix(_))).collect()
}
