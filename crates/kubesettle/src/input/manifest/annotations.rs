//! Checks the annotations that are addressed to us.

use std::time::Duration;

use kubesettle_core::internal::commands::{RUN, SWAP};
use kubesettle_core::internal::model::{SKIP_WAIT, WAIT_FOR};
use kubesettle_core::internal::ordering::{DEPENDS_ON, OrderingAnnotations, Precedence, RECREATE, WAVE};
use kubesettle_core::internal::spec::WaitAnnotations;

use crate::util::duration::parse_duration;
use crate::util::spelling::nearest;
use crate::yaml::node::{Content, Fault, Node};

const TIMEOUT: &str = "kubesettle/timeout";
const PULUMI_TIMEOUT: &str = "pulumi.com/timeoutSeconds";
/// We write the last two ourselves, so a manifest that was saved from the cluster can have them.
const KEYS: [&str; 8] = [WAIT_FOR, SKIP_WAIT, TIMEOUT, WAVE, DEPENDS_ON, RECREATE, RUN, SWAP];
/// The second is the usual slip.
const PREFIXES: [&str; 2] = ["kubesettle/", "kubesettle.io/"];

/// What they ask for, and the object's own time limit.
pub fn read(metadata: &Node, kind: &str) -> Result<(WaitAnnotations, OrderingAnnotations, Option<Duration>), Fault> {
    let Some(all @ Node { content: Content::Map(entries), .. }) = metadata.field("annotations") else {
        return Ok(Default::default());
    };
    let is_unknown = |key: &str| PREFIXES.iter().any(|it| key.to_lowercase().starts_with(it)) && !KEYS.contains(&key);
    if let Some((key, value)) = entries.iter().find(|(key, _)| is_unknown(key)) {
        let near = nearest(key, KEYS).map_or("", |(_, near)| near);
        return Err(Fault::new(value.line, format!("there is no annotation {key}; did you mean {near}?")));
    }
    let fault = |key: &str, message: String| Fault::new(all.field(key).unwrap_or(all).line, message);
    let json = all.clone().into_json();
    let read = WaitAnnotations::read(&json, kind)
        .and_then(|directives| Ok((directives, OrderingAnnotations::read(&json, Precedence::Argo)?)));
    let (directives, cues) = read.map_err(|it| fault(it.key, it.to_string()))?;

    let (key, limit) = match [TIMEOUT, PULUMI_TIMEOUT].map(|key| all.field(key).and_then(Node::text)) {
        [Some(ours), _] => (TIMEOUT, parse_duration(ours)),
        [None, Some(theirs)] => {
            (PULUMI_TIMEOUT, theirs.parse().map(Duration::from_secs).map_err(|_| "give a number of seconds"))
        }
        [None, None] => return Ok((directives, cues, None)),
    };
    let limit = limit.and_then(|limit| if limit.is_zero() { Err("it must be longer than zero") } else { Ok(limit) });
    Ok((directives, cues, Some(limit.map_err(|message| fault(key, format!("{key}: {message}")))?)))
}
