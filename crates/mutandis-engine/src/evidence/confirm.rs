//! Making sure that a difference is the mutant's doing, and fit to be a test.

use std::time::Instant;

use mutandis_core::Result;
use mutandis_core::evidence::call::{Call, Check, Effect};
use mutandis_core::evidence::lab::Side;
use mutandis_core::evidence::value::{Form, Value};

use super::private::is_of_this_machine;
use super::replay::Did;
use super::script::{self, Script};
use super::search::{PATIENCE, Round};
use super::shrink;

/// Before a check is shortened, and after. Code that draws lots gives one result many times in a row.
const FIRST_REPEATS: usize = 4;
const LAST_REPEATS: usize = 200;

/// Lower is better. A test should not pin an accident, a page of text, or what an odd input happens to give.
pub fn poorness(check: &Check) -> u8 {
    let is_odd = |value: &Value| match &value.form {
        Form::Integer(own) => own.unsigned_abs() >= i32::MAX as u128 - 1,
        Form::Text(own) => own.contains(|letter: char| letter.is_control() && !letter.is_whitespace()),
        _ => false,
    };
    let mut inputs = check.calls.iter().flat_map(|call| &call.arguments).flat_map(Value::parts);
    match &check.today {
        Effect::Threw { is_accident: true, .. } => 2,
        today => u8::from(format!("{today:?}").len() > 400 || inputs.any(is_odd)),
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

/// What a test could assert of the original, and what the mutant does instead.
fn difference(today: &Did, mutated: &Did) -> Option<(Effect, Effect)> {
    if tells_apart(&today.effect, &mutated.effect) {
        return Some((today.effect.clone(), mutated.effect.clone()));
    }
    let warning =
        today.warning.clone().filter(|_| today.effect.is_success() && mutated.effect.is_success())?;
    (today.warning != mutated.warning).then(|| (warning, mutated.warning.clone().unwrap_or(Effect::Ended)))
}

impl Round<'_, '_> {
    pub fn compare(&mut self, script: &[Call], today: &[Did], mutated: &[Did]) -> Result<()> {
        let mut allowed = (0..script.len()).filter(|&number| self.search.allows(&script[number]));
        let first = allowed.find_map(|number| Some((number, difference(&today[number], &mutated[number])?)));
        let Some((last, (today_last, mutated))) = first else { return Ok(()) };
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
        if is_of_this_machine(check, &self.search.cache) || !self.repeats(check, LAST_REPEATS)? {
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
            difference(&today[last], &mutated[last]).is_some_and(|(today, _)| today == check.today)
        }))
    }

    /// The check that `calls` make, if all but the last succeed alike on both sides, and that one differs.
    fn check(&mut self, mut calls: Script) -> Result<Option<Check>> {
        let Some([mut today, mut mutated]) = self.replay(&mut calls)? else { return Ok(None) };
        let (Some(last), Some(other)) = (today.pop(), mutated.pop()) else { return Ok(None) };
        let is_allowed = calls.last().is_some_and(|call| self.search.allows(call));
        let is_sound = today.iter().chain(&mutated).all(|did| did.effect.is_success());
        let found = difference(&last, &other).filter(|_| is_allowed && is_sound);
        Ok(found.map(|(today, mutated)| Check { calls, today, mutated }))
    }
}
