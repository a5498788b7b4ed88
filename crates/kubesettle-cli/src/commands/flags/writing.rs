//! The flags that say how objects are written.

use std::num::NonZeroU16;

use clap::ValueEnum;
use kubesettle::{ApplyOptions, HelmEvent, InputError, WaitOptions};

#[derive(clap::Args)]
pub struct WriteFlags {
    /// The field manager to write as
    #[arg(long, value_name = "NAME", default_value_t = ApplyOptions::default().field_manager)]
    field_manager: String,

    /// Take over all fields of this field manager, as is always done for `kubectl apply`; with --release, helm also takes over Helm's release; repeatable
    #[arg(long, value_name = "MANAGER")]
    take_over: Vec<String>,

    /// Take over any field that another field manager has set to a different value
    #[arg(long)]
    force_conflicts: bool,

    /// Accepted as for kubectl and Helm; every apply is server-side
    #[arg(long, default_value = "true")]
    server_side: bool,

    /// Which of Helm's hooks to run; without --release, required if a hook runs only on install or only on upgrade
    #[arg(long, value_name = "EVENT")]
    helm_event: Option<HelmEventName>,

    /// Roll a workload when a ConfigMap or Secret that it reads through env, envFrom or subPath has changed
    #[arg(long)]
    restart_on_change: bool,

    #[command(flatten)]
    concurrency: ConcurrencyFlag,
}

#[derive(clap::Args)]
pub struct ConcurrencyFlag {
    /// How many writes to send in parallel; fewer while the server answers 429 [default: 16]
    #[arg(long, value_name = "NUMBER", value_parser = parse_concurrency, allow_hyphen_values = true)]
    pub concurrency: Option<NonZeroU16>,
}

#[derive(Clone, Copy, ValueEnum)]
enum HelmEventName {
    Install,
    Upgrade,
}

impl WriteFlags {
    pub fn options(&self, wait: WaitOptions) -> Result<ApplyOptions, InputError> {
        if !self.server_side {
            return Err(InputError::new("every apply is server-side, so --server-side cannot be false"));
        }
        let mut options = ApplyOptions::default();
        options.wait = wait;
        options.force_conflicts = self.force_conflicts;
        options.field_manager = self.field_manager.clone();
        options.take_over = self.take_over.clone();
        options.restart_on_change = self.restart_on_change;
        options.concurrency = self.concurrency.concurrency;
        options.helm_event = self.helm_event.map(|event| match event {
            HelmEventName::Install => HelmEvent::Install,
            HelmEventName::Upgrade => HelmEvent::Upgrade,
        });
        Ok(options)
    }
}

fn parse_concurrency(text: &str) -> Result<NonZeroU16, InputError> {
    text.parse().map_err(|_| InputError::new(format!("expected a number from 1 to {}", NonZeroU16::MAX)))
}
