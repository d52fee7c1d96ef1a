//! The runner: this executable, as the agent that starts a worker's test commands.
//!
//! It lives under one warden for many trials, which is far cheaper than a warden for each command.
//! A key is a test's index and name, and after a line break, a case.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Result, Write};
use std::os::fd::FromRawFd;
use std::path::Path;

use mutandis_core::SourceFile;
use mutandis_core::process::{decode_line, encode_line};
use mutandis_core::worker::Hits;

use super::launch::launch;
use super::plan::{Plan, Test};
use crate::switch::{Mode, Switch, Word};

/// The likeliest cases each get a process, so that a catch does not wait for the rest.
const CASES_ALONE: usize = 3;
const CASES_TOGETHER: usize = 200;

struct Runner {
    plan: Plan,
    switch: Switch,
    replies: File,
}

#[derive(Default)]
struct Request(Vec<Vec<String>>);

impl Request {
    fn all<'r>(&'r self, key: &'r str) -> impl Iterator<Item = &'r str> {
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

pub fn serve(plan: &Path) -> Result<()> {
    // SAFETY: a channel passes these descriptors, which nothing else here owns. The pointer is to a live value.
    let (requests, replies) = unsafe {
        libc::fcntl(3, libc::F_SETFD, libc::FD_CLOEXEC);
        libc::fcntl(4, libc::F_SETFD, libc::FD_CLOEXEC);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        (File::from_raw_fd(3), File::from_raw_fd(4))
    };
    let plan: Plan = serde_json::from_slice(&std::fs::read(plan)?)?;
    // SAFETY: no other thread has started.
    plan.environment.iter().for_each(|(name, value)| unsafe { std::env::set_var(name, value) });
    let runner =
        Runner { switch: Switch::open(crate::build::open(&plan.switch)?, &plan.keys)?, plan, replies };
    runner.send(&["ready"])?;
    let mut request = Request::default();
    for line in BufReader::new(requests).lines() {
        request.0.push(decode_line(&line?));
        let Some(mode) = request.all("go").next() else { continue };
        if mode == "trace" { runner.trace() } else { runner.trial(&request, mode == "suite") }?;
        request.0.clear();
    }
    Ok(())
}

fn spelled(hits: &Hits) -> String {
    hits.iter().map(|(site, count)| format!("{site}:{count} ")).collect()
}

pub fn name_of(key: &str) -> String {
    key.split_once('\n').or(key.split_once(' ')).map_or(key, |(_, name)| name).to_owned()
}

/// GoogleTest spells a case as two words, and others as a string. A program with no cases is known by its name.
pub fn declarations(key: &str, file: &SourceFile) -> Option<Vec<usize>> {
    let Some((_, case)) = key.split_once('\n') else {
        let stem = Path::new(&file.path).file_stem()?.to_str()?;
        return (name_of(key).contains(stem) && !file.occurrences("main").is_empty()).then(Vec::new);
    };
    let words = case.split_once('.').and_then(|(suite, name)| {
        let suite = suite.split('/').find(|part| !file.occurrences(part).is_empty());
        suite.and(name.split('/').next()).map(|name| file.occurrences(name))
    });
    [file.occurrences(&format!("\"{case}\"")), words.unwrap_or_default()]
        .into_iter()
        .find(|found| !found.is_empty())
}

impl Runner {
    fn send(&self, fields: &[&str]) -> Result<()> {
        (&self.replies).write_all(encode_line(fields).as_bytes())
    }

    fn test(&self, index: usize) -> &Test {
        self.plan.tests.get(index).or(self.plan.whole.as_ref()).expect("a key of this plan")
    }

    fn key(&self, index: usize, case: Option<&str>) -> String {
        let name = self.test(index).name.replace('\n', " ");
        format!("{index} {name}{}", case.map_or(String::new(), |case| format!("\n{case}")))
    }

    fn suite(&self) -> std::ops::Range<usize> {
        let count = self.plan.tests.len();
        if self.plan.whole.is_some() { count..count + 1 } else { 0..count }
    }

    /// The suite as it is gives the totals. Its smallest parts, each on its own, say who reaches what.
    fn trace(&self) -> Result<()> {
        let sites = 0..self.plan.keys.len();
        sites.clone().try_for_each(|site| self.switch.turn(site, Mode::Counted))?;
        self.switch.set(Word::LapLimit, 0)?;
        let (mut totals, mut parts) = (BTreeMap::new(), Vec::new());
        for index in self.suite() {
            let launched = launch(self.test(index), &[])?;
            let (names, reason) = launched.failures(self.test(index), None);
            names
                .iter()
                .try_for_each(|name| self.send(&["failure", &self.key(index, None), name, &reason]))?;
            let hits = self.switch.take_hits()?;
            hits.iter().for_each(|&(site, count)| *totals.entry(site).or_insert(0) += count);
            parts.push((index, launched.duration, hits));
        }
        for (index, test) in self.plan.tests.iter().enumerate() {
            let report = |case, duration: std::time::Duration, hits: &Hits| {
                self.send(&["test", &self.key(index, case), &duration.as_nanos().to_string(), &spelled(hits)])
            };
            let listed = test
                .framework
                .map(|own| launch(test, &own.listing()).map(|listing| own.cases(&listing.output())));
            let cases = listed.transpose()?.unwrap_or_default();
            self.switch.take_hits()?;
            for case in &cases {
                report(
                    Some(case),
                    launch(test, &filter(test, &[case]))?.duration,
                    &self.switch.take_hits()?,
                )?;
            }
            match parts.iter().find(|part| part.0 == index) {
                _ if !cases.is_empty() => {}
                Some((_, duration, hits)) => report(None, *duration, hits)?,
                None => report(None, launch(test, &[])?.duration, &self.switch.take_hits()?)?,
            }
        }
        sites.clone().try_for_each(|site| self.switch.turn(site, Mode::Off))?;
        self.send(&[
            "traced",
            &self.switch.get(Word::LongestLoop)?.to_string(),
            &spelled(&totals.into_iter().collect()),
        ])
    }

    fn trial(&self, request: &Request, is_suite: bool) -> Result<()> {
        let sites: Vec<usize> = request.all("on").flat_map(str::parse).collect();
        sites.iter().try_for_each(|&site| self.switch.turn(site, Mode::On))?;
        self.switch.set(Word::LapLimit, request.number("laps"))?;
        self.switch.set(Word::Grace, request.number("grace"))?;
        self.switch.set(Word::Looped, 0)?;
        self.switch.forget_entries()?;
        let batches = if is_suite {
            self.suite().map(|index| (index, Vec::new())).collect()
        } else {
            batches(request.all("test"))
        };
        let flaky: Vec<&str> = request.all("flaky").collect();
        let mut results =
            batches.iter().filter_map(|(index, cases)| self.run(*index, cases, &flaky).transpose());
        let result = results.next().transpose()?;
        let hits = sites.iter().map(|&site| Ok((site, self.switch.hits_of(site)?))).collect::<Result<_>>()?;
        sites.iter().try_for_each(|&site| self.switch.turn(site, Mode::Off))?;
        if result.is_some() {
            self.send(&[
                "entered",
                &self.switch.entered()?.iter().map(|slot| format!("{slot} ")).collect::<String>(),
            ])?;
        }
        let reply = result.unwrap_or_else(|| vec!["passed".into(), spelled(&hits)]);
        self.send(&reply.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Runs some cases of a test, or else all of it. Gives the reply that ends the trial, if they do not pass.
    fn run(&self, index: usize, cases: &[&str], flaky: &[&str]) -> Result<Option<Vec<String>>> {
        let test = self.test(index);
        let parts = cases.iter().copied().map(Some).chain(cases.is_empty().then_some(None));
        { parts }.try_for_each(|case| self.send(&["begun", &self.key(index, case)]))?;
        let launched = launch(test, &filter(test, cases))?;
        if self.switch.get(Word::Looped)? != 0 {
            return Ok(Some(vec!["looped".into()]));
        }
        if launched.overran(test) {
            return Ok(Some(vec!["stalled".into()]));
        }
        let (names, reason) = launched.failures(test, cases.first().copied().filter(|_| cases.len() == 1));
        Ok(names.into_iter().find(|name| !flaky.contains(&name.as_str())).map(|name| {
            let case = cases.iter().copied().find(|case| *case == name || cases.len() == 1);
            vec!["failed".into(), self.key(index, case), name, reason]
        }))
    }
}

fn filter(test: &Test, cases: &[&str]) -> Vec<String> {
    test.framework
        .filter(|_| !cases.is_empty())
        .map(|framework| framework.filter(cases))
        .into_iter()
        .collect()
}

/// The tests to start for `keys`, each with the cases that it is to run.
fn batches<'k>(keys: impl Iterator<Item = &'k str>) -> Vec<(usize, Vec<&'k str>)> {
    let mut batches: Vec<(usize, Vec<&str>)> = Vec::new();
    for key in keys {
        let index = key.split(' ').next().and_then(|index| index.parse().ok()).expect("a key of this plan");
        let case = key.split_once('\n').map(|(_, case)| case);
        let has_room = |(own, cases): &&mut (usize, Vec<&str>)| {
            *own == index && (1..CASES_TOGETHER).contains(&cases.len())
        };
        match case.and_then(|_| batches.iter_mut().skip(CASES_ALONE).find(has_room)) {
            Some((_, cases)) => cases.extend(case),
            None => batches.push((index, case.into_iter().collect())),
        }
    }
    batches
}
