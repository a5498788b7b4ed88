//! Measures a release build on local clusters, and prints the tables of docs/performance.md.

mod growth;
mod load;
pub mod measure;
mod races;
mod secrets;
mod shapes;
mod testbed;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use self::testbed::Testbed;
use super::install_tools;
use crate::programs::{self, cargo};

#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    /// Time beside kubectl and the bare requests
    Races,
    /// Growth from 500 to 5,000 targets
    Targets,
    /// Growth of a release from 500 to 5,000 objects
    Releases,
    /// Growth from 200 to 2,000 pods in one rollout
    Pods,
    /// Growth from 100 to 1,000 namespaces, waves and depends-on links
    Shapes,
    /// The cost of Secrets beside that of ConfigMaps
    Secrets,
    /// Watches, CPU, requests and memory during a long wait (Linux only)
    Load,
}

pub fn run(parts: &[Part], program: Option<PathBuf>) -> Result<()> {
    let program = match program {
        Some(program) => program.canonicalize()?,
        None => {
            programs::run(cargo("build").args(["--release", "--package", "kubesettle-cli", "--bin", "kubesettle"]))?;
            std::env::current_exe()?.with_file_name("../release/kubesettle")
        }
    };
    install_tools()?;
    let mut goals = Goals::default();
    for part in if parts.is_empty() { Part::value_variants() } else { parts } {
        let measure = match part {
            Part::Races => races::run,
            Part::Targets => growth::targets,
            Part::Releases => growth::releases,
            Part::Pods => growth::pods,
            Part::Shapes => shapes::run,
            Part::Secrets => secrets::run,
            Part::Load => load::run,
        };
        measure(&Testbed::new(program.clone())?, &mut goals)?;
    }
    ensure!(goals.missed == 0, "goals that were missed: {}", goals.missed);
    Ok(())
}

fn table(headings: &str) {
    println!("\n| {headings} |\n|{}", " --- |".repeat(headings.split('|').count()));
}

#[derive(Default)]
struct Goals {
    missed: usize,
}

/// Each method returns the figure as text, with the goal if that is missed.
impl Goals {
    fn at_least(&mut self, figure: f64, min: Option<f64>, unit: &str) -> String {
        self.format(figure, min.filter(|min| figure < *min), unit)
    }

    fn at_most(&mut self, figure: f64, max: f64, unit: &str) -> String {
        self.format(figure, if figure > max { Some(max) } else { None }, unit)
    }

    fn format(&mut self, figure: f64, missed: Option<f64>, unit: &str) -> String {
        self.missed += usize::from(missed.is_some());
        let digits = match figure {
            _ if figure.fract() == 0.0 || figure >= 100.0 => 0,
            2.0.. => 1,
            _ => 2,
        };
        let remark = missed.map(|goal| format!(" **(misses the goal of {goal}{unit})**")).unwrap_or_default();
        format!("{figure:.digits$}{unit}{remark}")
    }
}
