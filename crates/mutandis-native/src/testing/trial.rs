//! The runner's trials. It replays each test as its tool was seen to start it, or else has the tool run it.

use std::io::Result;

use super::keys;
use super::launch::{Ending, Launched, launch};
use super::runner::{Runner, spelled};
use crate::switch::{Mode, Word};

/// The likeliest cases each get a process, so that a catch does not wait for the rest.
const CASES_ALONE: usize = 3;
const CASES_TOGETHER: usize = 200;
/// Each holds a process id. Later commands are cleared away as soon as they end.
const MOST_LEFTOVERS: usize = 256;

#[derive(Default)]
pub struct Request(pub Vec<Vec<String>>);

impl Request {
    pub fn all<'r>(&'r self, key: &'r str) -> impl Iterator<Item = &'r str> {
        self.0
            .iter()
            .filter(move |fields| fields[0] == key)
            .flat_map(|fields| fields.get(1))
            .map(String::as_str)
    }

    fn number(&self, key: &str) -> u64 {
        self.all(key).flat_map(str::parse).next().unwrap_or(0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Replay {
    /// A replay has passed, or the tool does no better.
    Faithful,
    /// Unmutated, it fails when it is replayed, and passes when the tool runs it.
    Unfaithful,
}

impl Runner {
    pub fn trial(&mut self, request: &Request, is_suite: bool) -> Result<()> {
        let sites: Vec<usize> = request.all("on").flat_map(str::parse).collect();
        self.turn(&sites, Mode::On)?;
        self.switch.set(Word::LapLimit, request.number("laps"))?;
        self.switch.set(Word::Grace, request.number("grace"))?;
        self.switch.set(Word::Looped, 0)?;
        self.switch.forget_entries()?;
        let batches = if is_suite {
            self.plan.suite().map(|index| (index, Vec::new())).collect()
        } else {
            batches(request.all("test"))
        };
        let flaky: Vec<&str> = request.all("flaky").collect();
        let result =
            batches.iter().find_map(|(index, cases)| self.run(*index, cases, &sites, &flaky).transpose());
        self.leftovers.clear();
        let result = result.transpose()?;
        let hits = sites.iter().map(|&site| Ok((site, self.switch.hits_of(site)?))).collect::<Result<_>>()?;
        self.turn(&sites, Mode::Off)?;
        if result.is_some() {
            let entered: String = self.switch.entered()?.iter().map(|slot| format!("{slot} ")).collect();
            self.send(&["entered", &entered])?;
        }
        let reply = result.unwrap_or_else(|| vec!["passed".into(), spelled(&hits)]);
        self.send(&reply.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn keep(&mut self, launched: Launched) {
        self.leftovers.extend((self.leftovers.len() < MOST_LEFTOVERS).then_some(launched.leftovers));
    }

    fn turn(&self, sites: &[usize], mode: Mode) -> Result<()> {
        sites.iter().try_for_each(|&site| self.switch.turn(site, mode))
    }

    /// Runs some cases of a test, or else all of it. Gives the reply that ends the trial, if they do not pass.
    fn run(
        &mut self,
        index: usize,
        cases: &[&str],
        sites: &[usize],
        flaky: &[&str],
    ) -> Result<Option<Vec<String>>> {
        let parts = cases.iter().copied().map(Some).chain(cases.is_empty().then_some(None));
        { parts }.try_for_each(|case| self.send(&["begun", &self.key(index, case)]))?;
        let first_failure = |ending: &Ending| match ending {
            Ending::Failed(failures) => {
                failures.iter().find(|failure| !flaky.contains(&failure.name.as_str())).cloned()
            }
            _ => None,
        };
        let mut ending = self.attempt(index, cases)?;
        let has_looped = self.switch.get(Word::Looped)? != 0;
        // The engine checks for itself that a case passes unmutated, and does without one that does not.
        if cases.is_empty()
            && !has_looped
            && first_failure(&ending).is_some()
            && self.proves_unfaithful(index, sites)?
        {
            ending = self.by_the_tool(index)?;
        }
        if self.switch.get(Word::Looped)? != 0 {
            return Ok(Some(vec!["looped".into()]));
        }
        if matches!(ending, Ending::OutOfTime) {
            return Ok(Some(vec!["stalled".into()]));
        }
        Ok(first_failure(&ending).map(|failure| {
            let case = cases.iter().copied().find(|case| *case == failure.name || cases.len() == 1);
            vec!["failed".into(), self.key(index, case), failure.name, failure.output]
        }))
    }

    fn attempt(&mut self, index: usize, cases: &[&str]) -> Result<Ending> {
        let test = self.plan.test(index);
        let start = test.start.as_ref().filter(|_| self.replays.get(&index) != Some(&Replay::Unfaithful));
        let filter = test.framework.filter(|_| !cases.is_empty()).map(|framework| framework.filter(cases));
        let launched = match start.map(|start| launch(start, &filter.unwrap_or_default())) {
            Some(Ok(launched)) => launched,
            Some(Err(cause)) if test.choice.is_none() => return Err(cause),
            _ => return self.by_the_tool(index),
        };
        let ending = match launched.overran(test) {
            true => Some(Ending::OutOfTime),
            false => launched.ending(test, cases.first().copied().filter(|_| cases.len() == 1)),
        };
        if cases.is_empty() && matches!(ending, Some(Ending::Passed)) {
            self.replays.insert(index, Replay::Faithful);
        }
        self.keep(launched);
        ending.map_or_else(|| self.by_the_tool(index), Ok)
    }

    fn by_the_tool(&mut self, index: usize) -> Result<Ending> {
        let (test, tool) = (self.plan.test(index), self.plan.tool.as_ref());
        let launched = launch(&test.start_by(tool).expect("a test of the tool"), &[])?;
        let ending = launched.ending_under(tool.expect("a test of the tool"), test);
        self.keep(launched);
        Ok(ending)
    }

    /// Checks the first failure of a replay that has never passed, with the mutants switched off.
    fn proves_unfaithful(&mut self, index: usize, sites: &[usize]) -> Result<bool> {
        let test = self.plan.test(index);
        if test.choice.is_none() || test.start.is_none() || self.replays.contains_key(&index) {
            return Ok(false);
        }
        sites.iter().try_for_each(|&site| self.switch.turn_within_a_trial(site, Mode::Off))?;
        let is_unfaithful = matches!(self.attempt(index, &[])?, Ending::Failed(_))
            && matches!(self.by_the_tool(index)?, Ending::Passed);
        sites.iter().try_for_each(|&site| self.switch.turn_within_a_trial(site, Mode::On))?;
        self.replays.insert(index, if is_unfaithful { Replay::Unfaithful } else { Replay::Faithful });
        Ok(is_unfaithful)
    }
}

/// The tests to start for `keys`, each with the cases that it is to run.
fn batches<'k>(keys: impl Iterator<Item = &'k str>) -> Vec<(usize, Vec<&'k str>)> {
    let mut batches: Vec<(usize, Vec<&str>)> = Vec::new();
    for (index, case) in keys.map(keys::parts) {
        let has_room = |(test, cases): &&mut (usize, Vec<&str>)| {
            *test == index && (1..CASES_TOGETHER).contains(&cases.len())
        };
        match case.and_then(|_| batches.iter_mut().skip(CASES_ALONE).find(has_room)) {
            Some((_, cases)) => cases.extend(case),
            None => batches.push((index, case.into_iter().collect())),
        }
    }
    batches
}
