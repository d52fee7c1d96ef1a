//! The runner's trials. It replays each test as its tool was seen to start it, or else has the tool run it.

use std::io::Result;

use super::keys;
use super::launch::{Ending, Launched, launch};
use super::plan::Start;
use super::runner::{Runner, spelled};
use crate::build::tool::Failed;
use crate::switch::{Mode, Word};

/// The likeliest cases each get a process, so that a catch does not wait for the rest.
const CASES_ALONE: usize = 3;
const CASES_TOGETHER: usize = 200;
/// With more tests than this that only the tool can run, one run of the tool is quicker than one for each.
const MOST_BY_THE_TOOL: usize = 3;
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

/// What one process is to run.
enum Batch<'k> {
    /// Some cases of the test with this index, or else all of it.
    Replay(usize, Vec<&'k str>),
    ByTheTool(Vec<usize>),
}

impl Runner {
    pub fn trial(&mut self, request: &Request, is_suite: bool) -> Result<()> {
        let sites: Vec<usize> = request.all("on").flat_map(str::parse).collect();
        self.turn(&sites, Mode::On)?;
        self.switch.set(Word::LapLimit, request.number("laps"))?;
        self.switch.set(Word::Grace, request.number("grace"))?;
        self.switch.set(Word::Looped, 0)?;
        self.switch.forget_entries()?;
        let batches = if is_suite { self.suite() } else { self.batches(request.all("test")) };
        let flaky: Vec<&str> = request.all("flaky").collect();
        let result = batches.iter().find_map(|batch| self.run(batch, &sites, &flaky).transpose());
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

    fn can_replay(&self, index: usize) -> bool {
        self.plan.test(index).start.is_some() && self.replays.get(&index) != Some(&Replay::Unfaithful)
    }

    fn suite(&self) -> Vec<Batch<'static>> {
        let all = 0..self.plan.tests.len();
        if self.plan.needs_whole
            || all.clone().filter(|&index| !self.can_replay(index)).count() > MOST_BY_THE_TOOL
        {
            return vec![Batch::ByTheTool(vec![all.end])];
        }
        let batch = |index| {
            if self.can_replay(index) {
                Batch::Replay(index, Vec::new())
            } else {
                Batch::ByTheTool(vec![index])
            }
        };
        all.map(batch).collect()
    }

    /// A tool is slow to start. So it runs the likeliest of its tests alone, and the others together at the end.
    fn batches<'k>(&self, keys: impl Iterator<Item = &'k str>) -> Vec<Batch<'k>> {
        let (mut batches, mut by_the_tool) = (Vec::new(), Vec::new());
        for (index, case) in keys.map(keys::parts) {
            if case.is_none() && !self.can_replay(index) {
                batches.extend(by_the_tool.is_empty().then(|| Batch::ByTheTool(vec![index])));
                by_the_tool.push(index);
                continue;
            }
            let with_room = batches.iter_mut().skip(CASES_ALONE).find_map(|batch| match batch {
                Batch::Replay(test, cases)
                    if *test == index && (1..CASES_TOGETHER).contains(&cases.len()) =>
                {
                    Some(cases)
                }
                _ => None,
            });
            match case.zip(with_room) {
                Some((case, cases)) => cases.push(case),
                None => batches.push(Batch::Replay(index, case.into_iter().collect())),
            }
        }
        batches.extend((by_the_tool.len() > 1).then(|| Batch::ByTheTool(by_the_tool.split_off(1))));
        batches
    }

    /// Gives the reply that ends the trial, if the batch does not pass.
    fn run(&mut self, batch: &Batch, sites: &[usize], flaky: &[&str]) -> Result<Option<Vec<String>>> {
        let parts: Vec<(usize, Option<&str>)> = match batch {
            Batch::Replay(index, cases) if cases.is_empty() => vec![(*index, None)],
            Batch::Replay(index, cases) => cases.iter().map(|&case| (*index, Some(case))).collect(),
            Batch::ByTheTool(indices) => indices.iter().map(|&index| (index, None)).collect(),
        };
        parts.iter().try_for_each(|&(index, case)| self.send(&["begun", &self.key(index, case)]))?;
        let first_failure = |ending: &Ending| match ending {
            Ending::Failed(all) => {
                all.iter().find(|failed| !flaky.contains(&failed.failure.name.as_str())).cloned()
            }
            _ => None,
        };
        let mut ending = match batch {
            Batch::Replay(index, cases) => self.replay(*index, cases)?,
            Batch::ByTheTool(indices) => self.by_the_tool(indices)?,
        };
        // The engine checks for itself that a case passes unmutated, and does without one that does not.
        if let (Batch::Replay(..), &[(index, None)]) = (batch, &parts[..])
            && first_failure(&ending).is_some()
            && self.switch.get(Word::Looped)? == 0
            && self.proves_unfaithful(index, sites)?
        {
            ending = self.by_the_tool(&[index])?;
        }
        if self.switch.get(Word::Looped)? != 0 {
            return Ok(Some(vec!["looped".into()]));
        }
        if matches!(ending, Ending::OutOfTime) {
            return Ok(Some(vec!["overran".into()]));
        }
        Ok(first_failure(&ending).map(|Failed { test, failure, .. }| {
            let is_it = |&&(index, case): &&(usize, Option<&str>)| {
                parts.len() == 1
                    || case.map_or(self.plan.test(index).name == test, |case| case == failure.name)
            };
            let (index, case) = parts.iter().find(is_it).copied().unwrap_or((parts[0].0, None));
            vec!["failed".into(), self.key(index, case), failure.name, failure.output]
        }))
    }

    fn replay(&mut self, index: usize, cases: &[&str]) -> Result<Ending> {
        let test = self.plan.test(index);
        let start = test.start.as_ref().filter(|_| self.can_replay(index));
        let filter = test.framework.filter(|_| !cases.is_empty()).map(|framework| framework.filter(cases));
        let launched = match start.map(|start| launch(start, &filter.unwrap_or_default())) {
            Some(Ok(launched)) => launched,
            Some(Err(cause)) if self.plan.tool.is_none() => return Err(cause),
            _ => return self.by_the_tool(&[index]),
        };
        let ending = match launched.overran(test) {
            true => Some(Ending::OutOfTime),
            false => launched.ending(test, cases.first().copied().filter(|_| cases.len() == 1)),
        };
        if cases.is_empty() && matches!(ending, Some(Ending::Passed)) {
            self.replays.insert(index, Replay::Faithful);
        }
        self.keep(launched);
        ending.map_or_else(|| self.by_the_tool(&[index]), Ok)
    }

    fn by_the_tool(&mut self, indices: &[usize]) -> Result<Ending> {
        // A trial's clock allows for one start of the tool, which is the whole suite's.
        if indices != [self.plan.tests.len()] {
            self.send(&["overtime"])?;
        }
        let tool = self.plan.tool.as_ref().expect("a test of the tool");
        let launched = launch(
            &Start::by(tool, &Vec::from_iter(indices.iter().map(|&index| self.plan.test(index)))),
            &[],
        )?;
        let ending = launched.ending_under(tool);
        self.keep(launched);
        Ok(ending)
    }

    /// Checks the first failure of a replay that has never passed, with the mutants switched off.
    fn proves_unfaithful(&mut self, index: usize, sites: &[usize]) -> Result<bool> {
        if self.plan.tool.is_none() || self.replays.contains_key(&index) {
            return Ok(false);
        }
        self.send(&["overtime"])?;
        sites.iter().try_for_each(|&site| self.switch.turn_within_a_trial(site, Mode::Off))?;
        let is_unfaithful = matches!(self.replay(index, &[])?, Ending::Failed(_))
            && matches!(self.by_the_tool(&[index])?, Ending::Passed);
        sites.iter().try_for_each(|&site| self.switch.turn_within_a_trial(site, Mode::On))?;
        self.replays.insert(index, if is_unfaithful { Replay::Unfaithful } else { Replay::Faithful });
        Ok(is_unfaithful)
    }
}
