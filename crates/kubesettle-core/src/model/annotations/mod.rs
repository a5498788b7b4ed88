//! The name of every annotation that we read or write.
//!
//! `spec::annotations` reads and checks those of a manifest.

mod deletion;

pub use self::deletion::{is_hook, keep_marker, orphans_its_dependents, prune_marker};

// Our own.

/// What the names of our own annotations begin with.
pub const OUR_PREFIX: &str = "kubesettle/";
/// Holds one condition, or a JSON array of them.
pub const WAIT_FOR: &str = "kubesettle/wait-for";
/// Holds `true`, or some of `create`, `update` and `delete`.
pub const SKIP_WAIT: &str = "kubesettle/skip-wait";
/// Holds the object's own timeout, such as `5m`.
pub const TIMEOUT: &str = "kubesettle/timeout";
/// Holds an integer.
pub const WAVE: &str = "kubesettle/wave";
/// Holds the objects that must settle first.
pub const DEPENDS_ON: &str = "kubesettle/depends-on";
/// Holds `true` or `false`.
pub const RECREATE: &str = "kubesettle/recreate";
/// Holds `true` or `false`.
pub const RESTART_ON_CHANGE: &str = "kubesettle/restart-on-change";
/// On a workload that restarts on change: the digests of its configuration when restarts were first asked for.
pub const CONFIG_BASELINE: &str = "kubesettle/config-baseline";
/// On a pod template: how its configuration differs from the baseline.
pub const CONFIG_STAMP: &str = "kubesettle/config-stamp";
/// On a Secret: the random key of its digests.
pub const CONFIG_KEY: &str = "kubesettle/config-key";
/// Names the release that an object belongs to, as `NAMESPACE/NAME`.
pub const RELEASE: &str = "kubesettle/release";
/// Names the run that wrote a hook, so that a plan that is resumed knows its own.
pub const RUN: &str = "kubesettle/run";
/// Holds the total of a swap that is unfinished.
pub const SWAP: &str = "kubesettle/swap";

/// All that a manifest may have under our prefix. We write the last six, so one saved from the cluster can have them.
pub const OUR_ANNOTATIONS: [&str; 13] = [
    WAIT_FOR,
    SKIP_WAIT,
    TIMEOUT,
    WAVE,
    DEPENDS_ON,
    RECREATE,
    RESTART_ON_CHANGE,
    CONFIG_BASELINE,
    CONFIG_STAMP,
    CONFIG_KEY,
    RELEASE,
    RUN,
    SWAP,
];

// Other deploy tools'.

/// Makes an object a hook of Argo CD's.
pub const ARGO_HOOK: &str = "argocd.argoproj.io/hook";
pub const ARGO_HOOK_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
pub const ARGO_OPTIONS: &str = "argocd.argoproj.io/sync-options";
/// Argo CD's name for `kubesettle/wave`.
pub const ARGO_WAVE: &str = "argocd.argoproj.io/sync-wave";
/// Asks Argo CD to compare an Application with its source now.
pub const ARGO_REFRESH: &str = "argocd.argoproj.io/refresh";

/// A new value asks Flux to reconcile the object now.
pub const FLUX_REFRESH: &str = "reconcile.fluxcd.io/requestedAt";
pub const FLUX_APPLY: &str = "kustomize.toolkit.fluxcd.io/ssa";
pub const FLUX_PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
pub const FLUX_RECONCILE: &str = "kustomize.toolkit.fluxcd.io/reconcile";

/// Makes an object a hook of Helm's.
pub const HELM_HOOK: &str = "helm.sh/hook";
pub const HELM_HOOK_POLICY: &str = "helm.sh/hook-delete-policy";
pub const HELM_POLICY: &str = "helm.sh/resource-policy";
/// With [`HELM_RELEASE_NAMESPACE`], it names the release of Helm's that an object belongs to.
pub const HELM_RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub const HELM_RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
/// Orders the hooks of one event.
pub const HELM_WEIGHT: &str = "helm.sh/hook-weight";

pub const KAPP_EXISTS: &str = "kapp.k14s.io/exists";
pub const KAPP_NOOP: &str = "kapp.k14s.io/noop";
pub const KAPP_STRATEGY: &str = "kapp.k14s.io/delete-strategy";

pub const KPT_DEPENDS_ON: &str = "config.kubernetes.io/depends-on";

pub const PULUMI_PROPAGATION: &str = "pulumi.com/deletionPropagationPolicy";
pub const PULUMI_SKIP_WAIT: &str = "pulumi.com/skipAwait";
pub const PULUMI_TIMEOUT: &str = "pulumi.com/timeoutSeconds";
pub const PULUMI_WAIT_FOR: &str = "pulumi.com/waitFor";

// Those of Kubernetes and of its add-ons.

/// Where the controller counts a Deployment's revisions.
pub const DEPLOYMENT_REVISION: &str = "deployment.kubernetes.io/revision";
/// Where the server counts the changes to a DaemonSet's template.
pub const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
/// The ServiceAccount that a token Secret is for.
pub const SERVICE_ACCOUNT_NAME: &str = "kubernetes.io/service-account.name";
/// Marks the default IngressClass.
pub const IS_DEFAULT_INGRESS_CLASS: &str = "ingressclass.kubernetes.io/is-default-class";
/// The older form of an Ingress's `spec.ingressClassName`.
pub const LEGACY_INGRESS_CLASS: &str = "kubernetes.io/ingress.class";
/// The older form of a PVC's `spec.storageClassName`.
pub const LEGACY_STORAGE_CLASS: &str = "volume.beta.kubernetes.io/storage-class";
/// The scheduler or the volume controller sets one of these when it begins to find a volume for a PVC.
pub const PROVISIONING_ANNOTATIONS: [&str; 2] =
    ["volume.kubernetes.io/selected-node", "volume.kubernetes.io/storage-provisioner"];
/// Each asks cert-manager or OpenShift to fill in a `caBundle`.
pub const CA_INJECTION_ANNOTATIONS: [&str; 4] = [
    "cert-manager.io/inject-ca-from",
    "cert-manager.io/inject-ca-from-secret",
    "cert-manager.io/inject-apiserver-ca",
    "service.beta.openshift.io/inject-cabundle",
];
/// What the annotations begin with that only GKE's ingress controller reads.
pub const GKE_INGRESS_PREFIXES: [&str; 3] =
    ["networking.gke.io/", "ingress.gcp.kubernetes.io/", "kubernetes.io/ingress.global-static-ip-name"];
