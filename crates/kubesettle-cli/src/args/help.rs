//! What `--help` prints below the flags.

pub const OVERVIEW: &str = "\
Examples:
  kubesettle apply -f manifests/ --timeout 5m
  kubesettle wait deployment/web service/web
  kubesettle status deployments

Exit codes:
  0  settled
  1  failed: a write was refused, or an object cannot settle
  2  bad arguments or input; nothing was written
  3  timed out, or not settled yet (1 for `wait --for` and `rollout status`, as in kubectl)
  4  cannot reach, log in to or read the cluster
  130, 143  interrupted; the report so far is printed

Environment:
  KUBESETTLE_LOG=debug  print each request, retry and connection on stderr, without credentials";

pub const APPLY_EXAMPLES: &str = "\
Examples:
  kubesettle apply -f app.yaml
  kubesettle apply -k overlays/prod -n shop --timeout 5m
  helm template shop ./chart --dry-run=server --take-ownership --is-upgrade | kubesettle apply -f -";

pub const WAIT_EXAMPLES: &str = "\
Examples:
  kubesettle wait deployment/web service/web
  kubesettle wait deployments,statefulsets -l app=shop
  kubesettle wait -f app.yaml --stable-for 30s
  kubesettle wait --for condition=Ready --for 'jsonpath={.status.url}' database/main
  kubesettle wait --for delete pods -l app=old
  kubesettle wait --zarf zarf.yaml --component registry";

pub const STATUS_EXAMPLES: &str = "\
Examples:
  kubesettle status deployments,services
  kubesettle status -f app.yaml -o json
  kubesettle status certificate/web -v --rules health-checks/
  kubectl get all -o yaml | kubesettle status --local -f -";

pub const DELETE_EXAMPLES: &str = "\
Examples:
  kubesettle delete -f app.yaml
  kubesettle delete namespace/preview-42 --timeout 2m
  kubesettle delete jobs -l app=shop --dry-run=server";

pub const ROLLOUT_EXAMPLES: &str = "\
Examples:
  kubesettle rollout status deployment/web --timeout 5m
  kubesettle rollout status statefulsets -l app=shop";

pub const REPLAY_EXAMPLES: &str = "\
Examples:
  kubesettle apply -f app.yaml --record deploy.jsonl
  kubesettle replay deploy.jsonl -o json";

pub const SCALE_EXAMPLES: &str = "\
Examples:
  kubesettle scale deployment/web --replicas 5
  kubesettle scale statefulset/db --replicas 0 --current-replicas 3";

pub const SWAP_EXAMPLES: &str = "\
Examples:
  kubesettle swap deployment/blue deployment/green --strategy rolling --max-surge 1 --max-unavailable 0
  kubesettle swap rc/web-1 rc/web-2 --strategy recreate";

pub const RUN_EXAMPLES: &str = "\
Examples:
  kubesettle run plan.yaml -p version=2
  kubesettle run plan.yaml --status";

pub const FORWARD_EXAMPLES: &str = "\
Examples:
  kubesettle port-forward service/web 8080:80
  kubesettle port-forward deployment/web :http -- sh -c 'curl -f localhost:$KUBESETTLE_PORT/healthz'";

pub const COMPLETION_EXAMPLES: &str = "\
Examples:
  eval \"$(kubesettle completion bash)\"
  kubesettle completion fish > ~/.config/fish/completions/kubesettle.fish";
