//! The settings that all commands share, with the user's rules.

use std::time::Duration;

use super::nanos;
use crate::model::time::Moment;
use crate::recording::error::LineError;
use crate::recording::format;
use crate::recording::mask::Mask;
use crate::rules::rulebook::{Body, Expressions, RuleSource, WrittenRule};
use crate::session::Settings;
use crate::{Criteria, Rules, Strictness};

impl format::Settings {
    pub fn record(settings: &Settings, mask: &mut Mask) -> Self {
        let Settings { criteria, deadline, follows_logs, concurrency } = settings;
        Self {
            timeout: nanos(deadline.0),
            strict: match &criteria.strictness {
                Strictness::Strict => Some(Vec::new()),
                Strictness::About(names) if !names.is_empty() => Some(names.iter().map(ToString::to_string).collect()),
                Strictness::About(_) | Strictness::Lenient => None,
            },
            min_uptime: nanos(criteria.min_uptime),
            stable_for: nanos(criteria.stable_for),
            must_exist: criteria.must_exist,
            any_revision: criteria.any_revision,
            patience: nanos(criteria.patience),
            fail_fast: criteria.fail_fast,
            follows_logs: *follows_logs,
            concurrency: *concurrency,
            rules: criteria.rules.sources().filter_map(|source| format::Rule::record(source, mask)).collect(),
            no_catalogue: !criteria.use_catalogue,
        }
    }

    pub fn restore(self) -> Result<Settings, LineError> {
        let strictness = match self.strict {
            None => Strictness::Lenient,
            Some(names) if names.is_empty() => Strictness::Strict,
            Some(names) => Strictness::About(names.iter().map(|name| name.parse()).collect::<Result<_, _>>()?),
        };
        let rules: Vec<_> = self.rules.into_iter().map(format::Rule::restore).collect::<Result<_, _>>()?;
        let criteria = Criteria {
            strictness,
            min_uptime: Duration::from_nanos(self.min_uptime),
            stable_for: Duration::from_nanos(self.stable_for),
            must_exist: self.must_exist,
            any_revision: self.any_revision,
            patience: Duration::from_nanos(self.patience),
            fail_fast: self.fail_fast,
            rules: Rules::new(rules),
            use_catalogue: !self.no_catalogue,
            judges_saved_objects: false,
        };
        Ok(Settings {
            criteria,
            deadline: Moment(Duration::from_nanos(self.timeout)),
            follows_logs: self.follows_logs,
            concurrency: self.concurrency,
        })
    }
}

impl format::Rule {
    /// Returns `None` for a rule in Rust, which cannot be stored.
    fn record(source: &RuleSource, mask: &mut Mask) -> Option<Self> {
        let RuleSource { group, kinds, origin, body } = source;
        let may_read_config_maps = group.is_empty();
        let body = match body {
            Body::Function(_) => return None,
            Body::Lua(script) => format::RuleBody::Lua(mask.program(script, may_read_config_maps)),
            Body::Expressions(expressions) => {
                let mut masked = |cel: &Option<String>| cel.as_ref().map(|cel| mask.program(cel, may_read_config_maps));
                format::RuleBody::Cel(format::Cel {
                    when: masked(&expressions.when),
                    ignores_observed_generation: expressions.ignores_observed_generation,
                    suspended: masked(&expressions.suspended),
                    in_progress: masked(&expressions.in_progress),
                    failed: masked(&expressions.failed),
                    current: masked(&expressions.current),
                    unknown: masked(&expressions.unknown),
                    awaits: expressions.awaits.clone(),
                    dated: masked(&expressions.dated),
                    message: masked(&expressions.message),
                })
            }
        };
        Some(Self { group: group.clone(), kinds: kinds.clone(), origin: origin.clone(), body })
    }

    fn restore(self) -> Result<WrittenRule, LineError> {
        let Self { group, kinds, origin, body } = self;
        let body = match body {
            format::RuleBody::Lua(script) => Body::Lua(script),
            format::RuleBody::Cel(cel) => Body::Expressions(Expressions {
                when: cel.when,
                ignores_observed_generation: cel.ignores_observed_generation,
                suspended: cel.suspended,
                in_progress: cel.in_progress,
                failed: cel.failed,
                current: cel.current,
                unknown: cel.unknown,
                awaits: cel.awaits,
                dated: cel.dated,
                message: cel.message,
            }),
        };
        let source = RuleSource { group, kinds, origin: origin.clone(), body };
        source.compile().map_err(|error| LineError::InvalidRule { origin, error })
    }
}
