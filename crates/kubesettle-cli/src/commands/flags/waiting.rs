//! The flags that say what to wait for, and for how long.

use std::path::PathBuf;
use std::time::Duration;

use kubesettle::{Condition, InputError, Strictness, WaitOptions, WarningName, read_rules};

use super::GlobalFlags;
use super::values::{Timeout, duration};

/// kubectl's default for `wait`. It is also ample for a command that checks once.
pub const SHORT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[command(next_help_heading = "Waiting")]
pub struct ConditionFlags {
    /// condition=TYPE[=VALUE], jsonpath={PATH}[=VALUE], cel=EXPRESSION, create or delete, instead of the rules; repeatable
    #[arg(long = "for", value_name = "CONDITION")]
    pub sources: Vec<String>,
}

impl ConditionFlags {
    pub fn parse(&self) -> Result<Vec<Condition>, InputError> {
        let conditions: Result<_, _> = self.sources.iter().map(|source| source.parse::<Condition>()).collect();
        conditions.map_err(|error| InputError::new(format!("--for: {error}")))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Waiting")]
pub struct LimitFlags {
    /// The time limit for the whole command, such as 90s or 1h30m
    ///
    /// The default is 10m, but 30s for `wait --for` and `status`, and none for `rollout status`.
    /// As in kubectl, 0 means check once for `wait`, and no limit for `delete` and `rollout status`.
    #[arg(long, value_name = "DURATION", value_parser = Timeout::parse, allow_hyphen_values = true)]
    pub timeout: Option<Timeout>,

    /// Do not accept an object that has a warning, or one of the named warnings
    ///
    /// With no names, it means all warnings except those that a manifest asks for: suspended, skipped-wait and kept.
    #[arg(long, value_name = "NAMES", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    pub strict: Option<Vec<WarningName>>,
}

impl LimitFlags {
    pub fn has_zero_timeout(&self) -> bool {
        matches!(self.timeout, Some(Timeout::Zero))
    }

    /// A timeout of zero is left unset, since its meaning depends on the command.
    pub fn options(&self, global: &GlobalFlags) -> WaitOptions {
        let mut options = global.wait_options();
        if let Some(Timeout::After(limit)) = self.timeout {
            options.timeout = Some(limit);
        }
        options.criteria.strictness = match &self.strict {
            None => Strictness::Lenient,
            Some(names) if names.is_empty() => Strictness::Strict,
            Some(names) => Strictness::About(names.clone()),
        };
        options
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Waiting")]
pub struct WaitFlags {
    #[command(flatten)]
    pub limits: LimitFlags,

    /// How long a container with no readiness probe must stay up before it counts as ready [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = duration, allow_hyphen_values = true)]
    min_uptime: Option<Duration>,

    /// How long everything must stay settled without a break
    #[arg(long, value_name = "DURATION", value_parser = duration, allow_hyphen_values = true)]
    stable_for: Option<Duration>,

    /// How long a crash loop, a missing image or the like may last without progress before it fails [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = duration, allow_hyphen_values = true)]
    patience: Option<Duration>,

    /// Never give up early: wait for each object until it has settled, cannot settle at all, or times out
    #[arg(long)]
    no_fail_fast: bool,

    /// Use these health rules first: Flux's healthCheckExprs, or Argo CD's Lua health checks; repeatable
    #[arg(long, value_name = "FILE|DIR")]
    rules: Vec<PathBuf>,

    /// Check custom resources by the status conventions alone, without the built-in rules for well-known operators
    #[arg(long)]
    no_catalogue: bool,

    /// Print the logs of the new pods
    #[arg(long)]
    logs: bool,
}

impl WaitFlags {
    /// Refuses a timeout of zero.
    pub fn options(&self, global: &GlobalFlags) -> Result<WaitOptions, InputError> {
        if self.limits.has_zero_timeout() {
            return Err(InputError::new("the timeout of this command must be longer than zero"));
        }
        self.options_allowing_zero_timeout(global)
    }

    /// For the commands that give a timeout of zero a meaning.
    pub fn options_allowing_zero_timeout(&self, global: &GlobalFlags) -> Result<WaitOptions, InputError> {
        let mut options = self.limits.options(global);
        options.follow_logs = self.logs;
        let criteria = &mut options.criteria;
        criteria.min_uptime = self.min_uptime.unwrap_or(criteria.min_uptime);
        criteria.stable_for = self.stable_for.unwrap_or_default();
        criteria.patience = self.patience.unwrap_or(criteria.patience);
        criteria.fail_fast = !self.no_fail_fast;
        criteria.use_catalogue = !self.no_catalogue;
        global.output.check_not_overwritten(&self.rules)?;
        criteria.rules = read_rules(&self.rules)?;
        Ok(options)
    }

    /// Refuses the flags that need time to pass, for a command that checks once.
    pub fn validate_for_single_check(&self) -> Result<(), InputError> {
        if self.stable_for.is_some_and(|duration| !duration.is_zero()) {
            return Err(InputError::new(
                "--stable-for does not work when checking only once; use `wait` with a timeout",
            ));
        }
        if self.logs {
            return Err(InputError::new("--logs does not work when checking only once; use `wait` with a timeout"));
        }
        Ok(())
    }
}
