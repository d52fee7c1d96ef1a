//! The search for calls that do one thing on the original and another on the mutant.
//!
//! It starts with the tests' own calls, and then varies those that came nearest to the mutant.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::Path;
use std::time::{Duration, Instant};

use mutandis_core::evidence::call::{Call, Catalogue, Check, Effect, Form, Value};
use mutandis_core::evidence::lab::{Lab, Side};
use mutandis_core::evidence::probe::AT_THE_SITE;
use mutandis_core::{Mutant, Result};

use super::replay::{Did, Replayers};
use super::script::{self, Script};
use super::shrink;
use super::stock::Stock;
use super::vary::Varier;

const BOTH: [Side; 2] = [Side::Original, Side::Mutated];
const TRIES: usize = 12_000;
/// For the tests' own calls, and then as long again for their variations.
const PATIENCE: Duration = Duration::from_secs(8);
/// How much longer it looks for a better check, once it has a poor one.
const TRIES_FOR_BETTER: usize = 1500;
/// Before a check is shortened, and after. Code that draws lots gives one result many times in a row.
const FIRST_REPEATS: usize = 4;
const LAST_REPEATS: usize = 200;
const STRIKES: usize = 12;
const LONGEST_SCRIPT: usize = 40;
const PER_LEVEL: usize = 400;
/// The level of a script in which the site gave another value.
const INFECTED: u32 = AT_THE_SITE + 1;

pub struct Search<'a> {
    mutant: &'a Mutant,
    pub catalogue: Catalogue,
    varier: Varier,
    seeds: VecDeque<Script>,
    /// By how near their last calls came.
    corpus: BTreeMap<u32, Vec<Script>>,
    /// What the scripts in the corpus have shown.
    novelties: HashSet<String>,
    /// For each callee, how often a difference in its result could not be repeated or proven.
    strikes: HashMap<String, usize>,
    /// A result that holds this path would not be the same in the user's project.
    cache: String,
    tries: usize,
}

/// One round of the search.
struct Round<'r, 'a> {
    search: &'r mut Search<'a>,
    lab: &'r dyn Lab,
    replayers: Replayers,
    best: Option<Check>,
}

/// Lower is better. A test should not pin an accident, or a page of text.
pub fn poorness(check: &Check) -> u8 {
    match &check.today {
        Effect::Threw { is_accident: true, .. } => 2,
        today => u8::from(format!("{today:?}").len() > 400),
    }
}

impl<'a> Search<'a> {
    pub fn new(
        mutant: &'a Mutant,
        catalogue: Catalogue,
        stock: Stock,
        seeds: Vec<Script>,
        cache: &Path,
    ) -> Self {
        let (corpus, novelties, strikes) = Default::default();
        let (varier, cache) = (Varier::new(stock), cache.to_string_lossy().into_owned());
        Self { mutant, catalogue, varier, seeds: seeds.into(), corpus, novelties, strikes, cache, tries: 0 }
    }

    /// A later search avoids what this one ends with.
    pub fn next(&mut self, lab: &dyn Lab, mut replayers: Replayers) -> Result<Option<Check>> {
        if !replayers.start(&BOTH, &mut self.catalogue)? {
            return Ok(None);
        }
        let signatures = &self.catalogue.signatures;
        let near: Vec<usize> = (0..signatures.len()).filter(|&own| lab.is_near(&signatures[own])).collect();
        let named = |function: &str| {
            let is_it = |name: String| {
                ["", "get", "set"].iter().any(|start| name.strip_prefix(start) == Some(function))
            };
            near.iter().copied().filter(|&own| is_it(signatures[own].name.to_lowercase())).collect::<Vec<_>>()
        };
        // The function, or else the nearest function or class around it that a test can call.
        let own = self.mutant.function.to_lowercase().rsplit('.').map(named).find(|own| !own.is_empty());
        (self.varier.own, self.varier.near) = (own.unwrap_or_default(), near);

        let check = Round { search: self, lab, replayers, best: None }.run()?;
        self.strikes.extend(
            check.iter().flat_map(|check| check.calls.last()).map(|last| (last.callee.clone(), STRIKES)),
        );
        Ok(check)
    }

    fn allows(&self, last: &Call) -> bool {
        self.strikes.get(&last.callee).is_none_or(|&strikes| strikes < STRIKES)
    }

    /// Mostly from the nearest level.
    fn parent(&mut self) -> Option<Script> {
        let rng = &mut self.varier.rng;
        let level =
            self.corpus.values().rev().find(|_| rng.u8(0..10) < 6).or(self.corpus.values().next_back())?;
        rng.choice(level).cloned()
    }

    fn invent(&mut self) -> Option<Script> {
        let is_there = self.corpus.keys().next_back().is_some_and(|&level| level >= AT_THE_SITE);
        let parent = self.parent().filter(|_| self.varier.rng.u8(0..10) >= if is_there { 1 } else { 3 });
        let Some(mut script) = parent else { return self.varier.aimed(Script::new(), &self.catalogue) };
        for _ in 0..[1, 1, 1, 2, 2, 3][self.varier.rng.usize(..6)] {
            script = self.varier.varied(&script, &self.catalogue).unwrap_or(script);
        }
        Some(script).filter(|own| own.len() <= LONGEST_SCRIPT)
    }

    /// Keeps a script whose last call came to `level`, if it is the tests' own or shows something new.
    fn offer(&mut self, script: Script, level: u32, did: &Did, is_seed: bool) {
        let Some(last) = script.last().filter(|_| script.len() <= LONGEST_SCRIPT) else { return };
        let outcome = match &did.effect {
            Effect::Threw { kind, message, .. } => {
                format!("{kind}{}", message.chars().take(16).collect::<String>())
            }
            Effect::Returned(value) => format!("{}{}", value.kind, value.form == Form::Boolean(true)),
            other => format!("{other:?}"),
        };
        let is_new = self.novelties.insert(format!("{level} {} {outcome} {}", last.callee, did.digest));
        let is_lucky = level == INFECTED && self.varier.rng.u8(0..20) == 0;
        let kept = self.corpus.entry(level).or_default();
        match kept.len() {
            _ if !(is_new || is_seed || is_lucky) || kept.contains(&script) => {}
            PER_LEVEL => kept[self.varier.rng.usize(..PER_LEVEL)] = script,
            _ => kept.push(script),
        }
    }
}

/// Whether a test could assert what the original did, and the mutant would then fail it.
fn tells_apart(today: &Effect, mutated: &Effect) -> bool {
    match (today, mutated) {
        (Effect::Invalid | Effect::Crashed, _) | (_, Effect::Invalid) => false,
        (Effect::Returned(today), Effect::Returned(mutated)) => !today.accepts(mutated),
        _ => today != mutated,
    }
}

impl Round<'_, '_> {
    fn is_done(&self) -> bool {
        self.best.as_ref().is_some_and(|best| poorness(best) == 0)
    }

    fn run(mut self) -> Result<Option<Check>> {
        let started = Instant::now();
        while !self.is_done() && started.elapsed() < PATIENCE {
            let Some(seed) = self.search.seeds.pop_front() else { break };
            self.try_script(seed, true)?;
        }
        let (started, mut last) = (Instant::now(), TRIES);
        while !self.is_done() && self.search.tries < last && started.elapsed() < PATIENCE {
            self.search.tries += 1;
            if let Some(script) = self.search.invent() {
                self.try_script(script, false)?;
            }
            if self.best.is_some() {
                last = last.min(self.search.tries + TRIES_FOR_BETTER);
            }
        }
        Ok(self.best)
    }

    fn replay(&mut self, script: &mut [Call]) -> Result<Option<[Vec<Did>; 2]>> {
        let both = self.replayers.run(BOTH, script, self.lab, &mut self.search.catalogue)?;
        for (call, did) in script.iter_mut().zip(both.iter().flat_map(|[today, _]| today)) {
            call.made = match &did.effect {
                Effect::Returned(Value { kind, form: Form::Object }) => Some(kind.clone()),
                _ => None,
            };
        }
        Ok(both)
    }

    fn try_script(&mut self, mut script: Script, is_seed: bool) -> Result<()> {
        let Some([today, mutated]) = self.replay(&mut script)? else { return Ok(()) };
        self.compare(&script, &today, &mutated)?;
        let search = &mut *self.search;
        if is_seed {
            let sound = script::keeping(&script, |number| today[number].effect.is_success());
            search.varier.learn(&sound, &search.catalogue);
        }
        let level = |number: usize| match today[number].nearness {
            AT_THE_SITE if today[number].digest != mutated[number].digest => INFECTED,
            nearness => nearness,
        };
        // Code that runs once, as a constant's does, shows no call to be nearer than another.
        let is_near =
            |call: &Call| search.catalogue.get(&call.callee).is_some_and(|own| self.lab.is_near(own));
        let mut ranked: Vec<(u32, usize)> = (0..script.len())
            .filter(|&number| today[number].effect != Effect::Invalid)
            .map(|number| {
                (
                    level(number).saturating_add(u32::from(level(number) == 0 && is_near(&script[number]))),
                    number,
                )
            })
            .collect();
        ranked.sort_unstable_by(|first, second| second.cmp(first));
        for &(level, number) in ranked.iter().take(if is_seed { 3 } else { 1 }) {
            // What follows the nearest call may be what shows its result.
            let whole = (level >= AT_THE_SITE && number + 1 < script.len()).then(|| script.clone());
            for kept in [script::slice(&script, number)].into_iter().chain(whole) {
                search.offer(kept, level, &today[number], is_seed);
            }
        }

        let Some(&(level, about)) = ranked.first() else { return Ok(()) };
        let has_no_value = today[about].digest.is_empty() || search.mutant.changes_an_effect();
        let may_show =
            level == INFECTED || level == AT_THE_SITE && has_no_value || search.varier.rng.u8(0..8) == 0;
        if !self.is_done() && (may_show || is_seed && level > 0) {
            self.observe(script, about)?;
        }
        Ok(())
    }

    /// Asks the objects around a call for their state, and then one of the objects that they give.
    fn observe(&mut self, mut script: Script, mut about: usize) -> Result<()> {
        for _ in 0..2 {
            let mut observed = self.search.varier.observed(&script, about, &self.search.catalogue);
            let added = script.len()..observed.len();
            if added.is_empty() || self.is_done() {
                break;
            }
            let Some([today, mutated]) = self.replay(&mut observed)? else { break };
            self.compare(&observed, &today, &mutated)?;
            let objects: Vec<usize> = added.clone().filter(|&own| observed[own].made.is_some()).collect();
            let Some(next) = self.search.varier.rng.choice(objects) else { break };
            script = script::keeping(&observed, |number| number < added.start || number == next);
            about = script.len() - 1;
        }
        Ok(())
    }

    fn compare(&mut self, script: &[Call], today: &[Did], mutated: &[Did]) -> Result<()> {
        let differs = |&number: &usize| {
            tells_apart(&today[number].effect, &mutated[number].effect) && self.search.allows(&script[number])
        };
        let Some(last) = (0..script.len()).find(differs) else { return Ok(()) };
        let (today_last, mutated) = (today[last].effect.clone(), mutated[last].effect.clone());
        let seen = Check {
            calls: script::keeping(script, |own| own == last || own < last && today[own].effect.is_success()),
            today: today_last,
            mutated,
        };
        let is_better =
            |check: &Check| self.best.as_ref().is_none_or(|best| poorness(check) < poorness(best));
        if !is_better(&seen) {
            return Ok(());
        }
        let callee = &script[last].callee;
        if self.repeats(&seen, FIRST_REPEATS)? {
            let check = shrink::shrunk(seen, |calls| self.check(calls))?;
            if self.holds_anew(&check)? {
                self.best = Some(check);
                return Ok(());
            }
        }
        *self.search.strikes.entry(callee.clone()).or_default() += 1;
        Ok(())
    }

    fn repeats(&mut self, check: &Check, times: usize) -> Result<bool> {
        let started = Instant::now();
        for _ in (0..times).take_while(|&turn| turn < FIRST_REPEATS || started.elapsed() < PATIENCE / 4) {
            if self.check(check.calls.clone())?.is_none_or(|again| again.today != check.today) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the difference is the mutant's doing, and not that of chance, of earlier calls or of this process.
    fn holds_anew(&mut self, check: &Check) -> Result<bool> {
        if format!("{:?}", check.today).contains(&self.search.cache) || !self.repeats(check, LAST_REPEATS)? {
            return Ok(false);
        }
        self.replayers.stop([Side::Witness, Side::Mutated]);
        let anew = self.replayers.run(
            [Side::Witness, Side::Mutated],
            &check.calls,
            self.lab,
            &mut self.search.catalogue,
        )?;
        Ok(anew.is_some_and(|[today, mutated]| {
            let last = check.calls.len() - 1;
            today[last].effect == check.today && tells_apart(&check.today, &mutated[last].effect)
        }))
    }

    /// The check that `calls` make, if all but the last succeed alike on both sides, and that one differs.
    fn check(&mut self, mut calls: Script) -> Result<Option<Check>> {
        let Some([mut today, mut mutated]) = self.replay(&mut calls)? else { return Ok(None) };
        let (Some(last), Some(other)) = (today.pop(), mutated.pop()) else { return Ok(None) };
        let is_allowed = calls.last().is_some_and(|call| self.search.allows(call));
        let is_sound = today.iter().chain(&mutated).all(|did| did.effect.is_success());
        let is_check = is_allowed && is_sound && tells_apart(&last.effect, &other.effect);
        Ok(is_check.then_some(Check { calls, today: last.effect, mutated: other.effect }))
    }
}
