//! The scripts that are worth varying, by how near they came to the mutant.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use mutandis_core::evidence::call::Effect;
use mutandis_core::evidence::probe::AT_THE_SITE;
use mutandis_core::evidence::value::Form;

use super::replay::Did;
use super::script::Script;

pub const LONGEST_SCRIPT: usize = 40;
const PER_LEVEL: usize = 400;
/// The level of a script in which the site gave another value.
pub const INFECTED: u32 = AT_THE_SITE + 1;

#[derive(Default)]
pub struct Corpus {
    levels: BTreeMap<u32, Vec<Script>>,
    /// What its scripts have shown.
    novelties: HashSet<String>,
}

impl Corpus {
    pub fn has_reached_the_site(&self) -> bool {
        self.levels.keys().next_back().is_some_and(|&level| level >= AT_THE_SITE)
    }

    /// Mostly from the nearest level.
    pub fn parent(&self, rng: &mut Rng) -> Option<Script> {
        let level =
            self.levels.values().rev().find(|_| rng.u8(0..10) < 6).or(self.levels.values().next_back())?;
        rng.choice(level).cloned()
    }

    /// Keeps a script whose last call came to `level`, if it is the tests' own or shows something new.
    pub fn offer(&mut self, rng: &mut Rng, script: Script, level: u32, did: &Did, is_seed: bool) {
        let Some(last) = script.last().filter(|_| script.len() <= LONGEST_SCRIPT) else { return };
        let outcome = match &did.effect {
            Effect::Threw { kind, message, .. } => {
                format!("{kind}{}", message.chars().take(16).collect::<String>())
            }
            Effect::Returned(value) => format!("{}{}", value.kind, value.form == Form::Boolean(true)),
            other => format!("{other:?}"),
        };
        let is_new = self.novelties.insert(format!("{level} {} {outcome} {}", last.callee, did.digest));
        let is_lucky = level == INFECTED && rng.u8(0..20) == 0;
        let kept = self.levels.entry(level).or_default();
        match kept.len() {
            _ if !(is_new || is_seed || is_lucky) || kept.contains(&script) => {}
            PER_LEVEL => kept[rng.usize(..PER_LEVEL)] = script,
            _ => kept.push(script),
        }
    }
}
