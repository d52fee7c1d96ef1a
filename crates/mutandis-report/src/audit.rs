//! The result of an audit.

use std::collections::BTreeMap;

use console::style;
use mutandis_core::report::Judged;
use mutandis_core::{Judgement, Tier};
use serde::Serialize;

use crate::{counted, human};

#[derive(Serialize)]
pub struct Audit {
    pub seed: u64,
    pub disagreements: usize,
    pub checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct Check {
    #[serde(flatten)]
    pub run: Judged,
    pub reference: Judgement,
    pub agrees: bool,
}

impl Check {
    pub fn new(run: Judged, mut reference: Judgement) -> Self {
        reference.mask_secrets();
        Self { agrees: run.judgement.verdict.agrees_with(reference.verdict), run, reference }
    }

    fn kind(&self) -> String {
        format!("{} ({})", self.run.judgement.verdict.name(), self.run.judgement.tier.map_or("", Tier::name))
    }
}

impl Audit {
    pub fn new(seed: u64, checks: Vec<Check>) -> Self {
        Self { seed, disagreements: checks.iter().filter(|check| !check.agrees).count(), checks }
    }

    pub fn render(&self) -> String {
        let mut lines = Vec::new();
        let mut kinds: BTreeMap<String, usize> = BTreeMap::new();
        for check in &self.checks {
            *kinds.entry(check.kind()).or_default() += 1;
            if !check.agrees {
                let mutant = &check.run.mutant;
                lines.push(format!(
                    "{} {} {}  {}",
                    style("≠").red(),
                    human::place(mutant),
                    human::change(mutant),
                    mutant.id
                ));
                lines.push(format!(
                    "    the run said {}; the reference engine says {}",
                    check.kind(),
                    check.reference.verdict.name()
                ));
            }
        }
        let kinds: Vec<String> = kinds.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        lines.push(format!("Checked {}: {}.", counted(self.checks.len(), "verdict"), kinds.join(", ")));
        lines.push(match self.disagreements {
            0 => format!("{} The reference engine agrees with every one.", style("PASS").green().bold()),
            count => format!(
                "{} The reference engine disagrees with {count}. Unless the tests are flaky or have changed since the run, this is a bug in Mutandis.",
                style("FAIL").red().bold()
            ),
        });
        lines.join("\n")
    }
}
