//! A plan, with its parameters and steps.

#![no_main]

use kubesettle::Plan;
use kubesettle::internal::render_offline;
use kubesettle_fuzz::{NOTE, file, may_leave_the_folder};

libfuzzer_sys::fuzz_target!(init: file("app.yaml", NOTE), |content: &[u8]| {
    if let Ok(plan) = Plan::read(file("plan.yaml", content))
        && !may_leave_the_folder(content)
    {
        drop(render_offline(&plan));
    }
});
