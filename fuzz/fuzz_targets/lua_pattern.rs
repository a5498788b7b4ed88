//! A Lua pattern on the first line and a text after it, through the count of the pattern's steps.

#![no_main]

use std::sync::LazyLock;

use kubesettle::{Rules, WaitOptions, read_rules};
use kubesettle_fuzz::{file, judge};
use serde_json::json;

const SCRIPT: &str = "
local text, pattern = obj.spec.text, obj.spec.pattern
string.find(text, pattern)
string.match(text, pattern, -3)
string.gsub(text, pattern, '%0%0')
for _ in string.gmatch(text, pattern) do end
return {status = 'Healthy'}
";

static RULES: LazyLock<Rules> = LazyLock::new(|| read_rules([file("example.com/Note/health.lua", SCRIPT)]).unwrap());

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pattern, text) = input.split_once('\n').unwrap_or((input, input));
    let spec = json!({"pattern": pattern, "text": text});
    let note = json!({"apiVersion": "example.com/v1", "kind": "Note", "metadata": {"name": "a"}, "spec": spec});
    let mut options = WaitOptions::default();
    options.criteria.rules = RULES.clone();
    judge(&note.to_string(), &options);
});
