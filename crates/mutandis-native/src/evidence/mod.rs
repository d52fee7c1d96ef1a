//! The lab for C and C++. The project's own commands build and test, and a test program replays calls.

mod code;
pub mod facts;
mod probe;
mod test;

use std::fs;
use std::path::Path;
use std::time::Duration;

use mutandis_core::backend::{Backend, Workdir};
use mutandis_core::evidence::call::{Call, Check};
use mutandis_core::evidence::catalogue::{Catalogue, Signature};
use mutandis_core::evidence::draft::Draft;
use mutandis_core::evidence::lab::{Lab, LabJob, Rigs, Side, Tested, logged};
use mutandis_core::evidence::probe::Probe;
use mutandis_core::evidence::value::Value;
use mutandis_core::process::{Invocation, decode_line};
use mutandis_core::{Error, IoContext, Mutant, Result, SourceFile};

use self::facts::Function;
use crate::build::Built;
use crate::build::suite::Suite;
use crate::testing::observer::Observer;
use crate::testing::plan::{Start, Test};
use crate::{Native, layout, survey};

/// In a copy's home, as `agent/probe.c` names it.
const CALLS: &str = "mutandis-calls";

pub struct NativeLab<'a> {
    job: LabJob<'a>,
    backend: &'a Native,
    rigs: Rigs<'a>,
    mutant: Option<Mutant>,
    functions: Vec<Function>,
    /// For each rig, the texts that it was last built with, and the calls that its tests then made.
    last: [(Vec<String>, String); 2],
}

impl<'a> NativeLab<'a> {
    pub fn new(job: LabJob<'a>, backend: &'a Native) -> Self {
        Self {
            job,
            backend,
            rigs: Rigs::new(job.copies),
            mutant: None,
            functions: Vec::new(),
            last: Default::default(),
        }
    }

    fn built(&self) -> Result<&'a Built> {
        if self.backend.built.get().is_none() {
            self.backend.find(self.job.find)?;
        }
        self.backend
            .built
            .get()
            .map(AsRef::as_ref)
            .ok_or_else(|| Error::unsupported("the project has no build"))
    }

    /// How `host` can include a header that declares the mutant's function, or that is its file.
    fn header_for(&self, function: &Function, host: &SourceFile) -> Option<String> {
        let call = format!("{}(", function.name.rsplit("::").next()?);
        let headers = self.job.find.sources.iter().filter(|own| !layout::is_unit(own.path.as_ref()));
        let header =
            headers.filter(|own| own.text.contains(&call)).min_by_key(|own| own.path != function.file)?;
        let name = header.path.rsplit('/').next()?;
        let (mut host_folders, mut folders) =
            (host.path.split('/').rev().skip(1).collect::<Vec<_>>(), header.path.split('/').peekable());
        while host_folders.last().is_some_and(|own| folders.next_if_eq(own).is_some()) {
            host_folders.pop();
        }
        Some(if host.text.contains(name) {
            name.into()
        } else {
            "../".repeat(host_folders.len()) + &folders.collect::<Vec<_>>().join("/")
        })
    }
}

fn launch(start: &Start, arguments: Vec<String>, workdir: &Workdir) -> Invocation {
    let variables = start.environment.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?)));
    let command = Invocation::new(&start.program, &start.folder).args(&start.arguments[1..]).args(arguments);
    workdir.confine(command.envs(variables))
}

impl Lab for NativeLab<'_> {
    fn test(&mut self, side: Side, files: &[SourceFile], clock: Option<Duration>) -> Result<Tested> {
        let home = self.rigs.of(side)?.workdir().home.clone();
        let literal = crate::text::escaped(home.as_os_str().as_encoded_bytes());
        let at_home =
            |file: &SourceFile| file.with_text(file.text.replace(probe::HOME, &format!("\"{literal}\"")));
        let calls = home.join(CALLS);
        fs::write(&calls, "").cannot("write", &calls)?;
        let tested = self.rigs.test(side, &files.iter().map(at_home).collect::<Vec<_>>(), clock)?;
        let made = fs::read(&calls)
            .and_then(|made| fs::remove_file(&calls).map(|()| made))
            .cannot("read", &calls)?;
        let texts = files.iter().map(|file| file.text.clone()).collect();
        self.last[usize::from(side == Side::Mutated)] = (texts, String::from_utf8_lossy(&made).into_owned());
        Ok(tested)
    }

    fn focus(&mut self, source: &SourceFile, mutant: &Mutant) -> Result<Vec<Probe>> {
        let (facts, key) = (self.built()?.records.iter().map(|record| &record.facts), survey::key(mutant));
        let in_file =
            |all: &[Function]| all.iter().filter(|own| own.file == source.path).cloned().collect::<Vec<_>>();
        // Units may see different parts of a header, and every one of them must compile these calls.
        let seen = facts.clone().map(|own| in_file(&own.functions)).filter(|own| !own.is_empty());
        (self.functions, self.mutant) = (seen.min_by_key(Vec::len).unwrap_or_default(), Some(mutant.clone()));
        Ok(probe::probes(
            source,
            facts.flat_map(|own| &own.spots).find(|spot| spot.key == key),
            &self.functions,
        ))
    }

    /// A probe cannot tell which case is running, so each runs on its own.
    fn reaching_tests(&mut self, clock: Duration) -> Result<Option<Vec<String>>> {
        let workdir = self.rigs.of(Side::Original)?.workdir().clone();
        let (tests, tool) =
            match Suite::of(self.job.find.commands, &workdir.project).ok_or_else(Suite::missing)? {
                Suite::Command(line) => (Test::of_a_command(&line, &workdir.project), None),
                Suite::Tool { tool, .. } => {
                    let (listed, library) = (&tool.listed(&workdir)?, &self.built()?.observer);
                    let observer = Observer { tool: &tool, listed, library, scratch: &workdir.home };
                    let execute = |run| {
                        workdir.confine(run).run(None).map(|finished| (finished.succeeded(), finished.output))
                    };
                    let observed = observer.run(execute, || Ok(()))?;
                    (observed.tests.into_iter().map(|(test, _)| test).collect(), Some(tool))
                }
            };
        let mut names = Vec::new();
        for test in &tests {
            let Some(start) = test.start.clone().or_else(|| Some(Start::by(tool.as_ref()?, &[test]))) else {
                continue;
            };
            let run = |arguments| launch(&start, arguments, &workdir).run(Some(clock));
            let reaches = |arguments| logged(&workdir, || run(arguments)).map(|(_, log)| !log.is_empty());
            match test.framework {
                _ if tests.len() > 1 && !reaches(Vec::new())? => {}
                None => names.push(test.name.clone()),
                Some(framework) => {
                    for case in framework.cases(&run(framework.listing())?.output) {
                        names.extend(reaches(framework.filter(&[&case]))?.then_some(case));
                    }
                }
            }
        }
        Ok(Some(names))
    }

    fn recording(&mut self, catalogue: &mut Catalogue, _: Duration) -> Result<String> {
        self.functions
            .iter()
            .enumerate()
            .for_each(|(number, own)| catalogue.add(code::signature(number, own)));
        Ok(self.last[0].1.clone())
    }

    fn replayer(&mut self, side: Side, file: &SourceFile) -> Result<Option<Invocation>> {
        if !file.text.contains(probe::SERVES) {
            return Ok(None);
        }
        let index = usize::from(side == Side::Mutated);
        // The test command may be what builds the test programs.
        if self.last[index].0 != [file.text.clone()] {
            self.test(side, std::slice::from_ref(file), None)?;
        }
        let workdir = self.rigs.of(side)?.workdir();
        let mut programs =
            self.last[index].1.lines().map(decode_line).filter_map(|line| <[String; 3]>::try_from(line).ok());
        let program = programs.find(|[word, path, _]| {
            word == "program" && Path::new(path).starts_with(&workdir.home) && Path::new(path).is_file()
        });
        Ok(program.map(|[_, path, libraries]| {
            let variables = [("MUTANDIS_REPLAY".into(), "1".into()), ("LD_LIBRARY_PATH".into(), libraries)];
            workdir.confine(
                Invocation::new(path, &workdir.project)
                    .envs(variables.into_iter().filter(|own: &(String, String)| !own.1.is_empty())),
            )
        }))
    }

    fn request(&self, _: usize, call: &Call, _: &Signature) -> String {
        let function = call.callee.parse().ok().and_then(|number: usize| self.functions.get(number));
        function
            .and_then(|function| code::request(call, function))
            .unwrap_or_else(|| self.functions.len().to_string())
    }

    fn is_near(&self, _: &Signature) -> bool {
        true
    }

    fn show(&self, value: &Value) -> String {
        code::literal(value, &self.functions)
    }

    fn hosts(&self) -> Vec<SourceFile> {
        let records = self.backend.built.get().into_iter().flat_map(|built| &built.records);
        let mut paths: Vec<&str> =
            records.map(|record| record.source.as_str()).filter(|path| !path.starts_with('/')).collect();
        paths.dedup();
        let read = |path: &str| self.backend.read(self.job.find.root, path).ok();
        paths.into_iter().filter(|path| layout::is_named_as_a_test(path)).filter_map(read).collect()
    }

    fn draft(&self, check: &Check, _: &Catalogue, host: &SourceFile) -> Option<Draft> {
        let function = self.functions.get(check.calls.last()?.callee.parse::<usize>().ok()?)?;
        test::draft(
            check,
            &self.functions,
            host,
            self.header_for(function, host).as_deref(),
            self.mutant.as_ref()?,
        )
    }
}
