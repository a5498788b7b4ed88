//! What to use in place of a flag or a command of kubectl's or Helm's that kubesettle lacks.
//!
//! clap would suggest the nearest spelling, and `--force` is not `--force-conflicts`.

/// The commands that it is for, or none for all of them; the other tools' flags; and what to do instead.
struct Equivalent(&'static [&'static str], &'static [&'static str], &'static str);

const ANY: &[&str] = &[];
const DEPLOY: &[&str] = &["apply", "diff"];
const DEPLOY_OR_ROLLBACK: &[&str] = &["apply", "diff", "rollback"];

/// The flags of Helm's that say how a chart is fetched or rendered.
const RENDER_FLAGS: &[&str] = &[
    "--ca-file",
    "--cert-file",
    "--content-cache",
    "--dependency-update",
    "--devel",
    "--disable-openapi-validation",
    "--enable-dns",
    "--key-file",
    "--keyring",
    "--no-hooks",
    "--pass-credentials",
    "--plain-http",
    "--post-renderer",
    "--post-renderer-args",
    "--registry-config",
    "--render-subchart-notes",
    "--repo",
    "--repository-cache",
    "--repository-config",
    "--set-file",
    "--set-json",
    "--set-literal",
    "--skip-crds",
    "--skip-schema-validation",
    "--verify",
];

/// The first entry that matches counts.
const FLAGS: &[Equivalent] = &[
    Equivalent(DEPLOY, RENDER_FLAGS, "with --chart, pass it on to Helm: --helm-arg=--FLAG or --helm-arg=--FLAG=VALUE"),
    Equivalent(DEPLOY, &["--install", "-i"], "leave it out: apply --release NAME installs or upgrades"),
    Equivalent(DEPLOY, &["--generate-name", "-g", "--name-template"], "name the release with --release NAME"),
    Equivalent(DEPLOY, &["--replace"], "leave it out: the name of a deleted release is free again"),
    Equivalent(DEPLOY, &["--reset-values"], "leave it out: each deploy uses only the values that it is given"),
    Equivalent(
        DEPLOY,
        &["--reuse-values", "--reset-then-reuse-values"],
        "earlier values are never reused; give all of them each time, with --values or --set",
    ),
    Equivalent(DEPLOY, &["--labels"], "a release has no labels; put them in the manifests"),
    Equivalent(DEPLOY, &["--hide-notes"], "use --quiet"),
    Equivalent(DEPLOY, &["--hide-secret"], "leave it out: the values of Secrets are always hidden"),
    Equivalent(
        DEPLOY,
        &["--all", "--applyset", "--prune-allowlist"],
        "use --release NAME, which prunes the objects that have left the manifests, of any kind",
    ),
    Equivalent(DEPLOY, &["--overwrite"], "use --force-conflicts to take over fields that another manager has set"),
    Equivalent(DEPLOY, &["--validate"], "leave it out: the server always validates, and an unknown field is an error"),
    Equivalent(DEPLOY, &["--openapi-patch"], "leave it out: the server computes the patch"),
    Equivalent(DEPLOY, &["--subresource"], "only whole objects are applied; for replicas, use `kubesettle scale`"),
    Equivalent(
        DEPLOY,
        &["--cascade", "--grace-period"],
        "a prune always waits until an object and its dependents have gone; `kubesettle delete` takes this flag",
    ),
    Equivalent(&["diff"], &["--dry-run"], "leave it out: a diff writes nothing"),
    Equivalent(
        DEPLOY_OR_ROLLBACK,
        &["--force", "--force-replace", "--recreate-pods"],
        "to delete and create an object whose immutable field changes, annotate it with kubesettle/recreate: \"true\"",
    ),
    Equivalent(
        DEPLOY,
        &["--cleanup-on-fail"],
        "use --rollback-on-failure, which also prunes what the failed deploy added",
    ),
    Equivalent(&["rollback"], &["--cleanup-on-fail"], "a failed rollback stays as it is; the next deploy prunes"),
    Equivalent(&["rollback", "history"], &["--release"], "give the release's name with no flag before it"),
    Equivalent(&["rollback"], &["--to-revision", "--revision"], "use --to NUMBER"),
    Equivalent(&["rollback"], &["--no-hooks"], "a rollback always runs the revision's rollback hooks"),
    Equivalent(&["rollback"], &["--server-side"], "leave it out: every apply is server-side"),
    Equivalent(
        ANY,
        &["--wait", "--wait-for-jobs"],
        "leave it out: kubesettle always waits, for Jobs too; --timeout sets the limit",
    ),
    Equivalent(
        ANY,
        &["--history-max", "--max"],
        "the last 10 revisions are kept, and `kubesettle history` lists them all",
    ),
    Equivalent(
        ANY,
        &["--description"],
        "a revision has no description; `kubesettle history` shows its user and outcome",
    ),
    Equivalent(
        &["delete"],
        &["--keep-history"],
        "the history goes with its release; save `kubesettle history NAME` first",
    ),
    Equivalent(&["delete"], &["--interactive", "-i"], "use --dry-run=server to see first what would be deleted"),
    Equivalent(&["delete"], &["--raw"], "name the object as KIND/NAME"),
    Equivalent(
        &["scale"],
        &["--all", "--filename", "-f", "--kustomize", "-k", "--recursive", "-R", "--selector", "-l"],
        "name each object as KIND/NAME",
    ),
    Equivalent(&["scale"], &["--dry-run"], "scale has no dry run; --current-replicas guards against a surprise"),
    Equivalent(
        ANY,
        &["--template", "--allow-missing-template-keys", "--show-managed-fields"],
        "use -o json for a report, or -o jsonpath=TEMPLATE with `wait --for`",
    ),
    Equivalent(ANY, &["--kube-context"], "use --context"),
    Equivalent(ANY, &["--kube-apiserver"], "use --server"),
    Equivalent(ANY, &["--kube-token"], "use --token"),
    Equivalent(ANY, &["--kube-as-user"], "use --as"),
    Equivalent(ANY, &["--kube-as-group"], "use --as-group"),
    Equivalent(ANY, &["--kube-ca-file"], "use --certificate-authority"),
    Equivalent(ANY, &["--kube-tls-server-name"], "use --tls-server-name"),
    Equivalent(ANY, &["--kube-insecure-skip-tls-verify"], "use --insecure-skip-tls-verify"),
    Equivalent(
        ANY,
        &["--qps", "--burst-limit"],
        "requests have no rate limit; --concurrency limits the parallel writes",
    ),
    Equivalent(ANY, &["--debug", "--v", "--vmodule"], "use --verbose, or set KUBESETTLE_LOG=debug to see each request"),
    Equivalent(ANY, &["--color", "--colour"], "only a terminal gets colours; set NO_COLOR=1 to turn them off"),
    Equivalent(
        ANY,
        &["--warnings-as-errors"],
        "--strict fails on kubesettle's warnings; the server's are only printed",
    ),
    Equivalent(
        ANY,
        &["--content-cache", "--registry-config", "--repository-cache", "--repository-config"],
        "leave it out: this command fetches no chart",
    ),
    Equivalent(
        ANY,
        &["--log-flush-frequency", "--profile", "--profile-output"],
        "leave it out: it is only for debugging kubectl itself",
    ),
];

/// `command` is `None` if the flag comes before any command.
pub fn of_flag(command: Option<&str>, flag: &str) -> Option<&'static str> {
    let is_for = |commands: &[&str]| commands.is_empty() || command.is_some_and(|command| commands.contains(&command));
    let found = FLAGS.iter().find(|Equivalent(commands, flags, _)| is_for(commands) && flags.contains(&flag));
    found.map(|Equivalent(.., advice)| *advice)
}

/// For a word that Helm takes by its position, and kubesettle after a flag.
pub fn of_positional(command: Option<&str>) -> Option<&'static str> {
    match command? {
        "apply" | "diff" => Some("use -f FILE for manifests, or --release NAME --chart CHART for a chart"),
        "rollback" => Some("use --to NUMBER for the revision"),
        _ => None,
    }
}

/// For a flag whose value is missing, or is one that only kubectl or Helm takes. `flag` is such as `--dry-run <MODE>`.
pub fn of_value(flag: &str, value: &str) -> Option<&'static str> {
    if flag.starts_with("--dry-run") && ["", "client", "true"].contains(&value) {
        Some("use --dry-run=server; before an apply, `kubesettle diff` also shows what would change")
    } else {
        None
    }
}

/// For two flags that cannot be used together, each as clap shows it.
pub fn of_conflict(flags: [&str; 2]) -> Option<&'static str> {
    let has = |name| flags.iter().any(|flag| flag.starts_with(name));
    if has("--chart") && has("--filename") {
        Some("-f is for manifests; give a chart's values with --values")
    } else {
        None
    }
}

/// `parent` is the command that `name` comes after, if any.
pub fn of_command(parent: Option<&str>, name: &str) -> Option<&'static str> {
    Some(match (parent, name) {
        (None, "install" | "upgrade") => "use `kubesettle apply --release NAME --chart CHART`",
        (None, "create" | "replace") => "use `kubesettle apply -f FILE`",
        (None, "uninstall") => "use `kubesettle delete --release NAME`",
        (None, "test") => "use `kubesettle apply --release NAME --test`, with the manifests or the chart",
        (None, "list" | "ls") => "use `kubesettle history`",
        (None, "get" | "describe") => "use `kubesettle status` for objects, or `kubesettle history NAME` for a release",
        (Some("rollout"), "undo") => "for a release, use `kubesettle rollback NAME`",
        (Some("rollout"), "history") => "for a release, use `kubesettle history NAME`",
        (Some("rollout"), "restart" | "pause" | "resume") => {
            "run it with kubectl, and then `kubesettle rollout status`"
        }
        _ => return None,
    })
}
