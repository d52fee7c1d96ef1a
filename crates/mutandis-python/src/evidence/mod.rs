//! The lab for Python: the project's own commands run the tests, and the agent makes the calls.

mod code;
mod probe;
mod test;

use std::time::Duration;

use mutandis_core::evidence::call::{Call, Check};
use mutandis_core::evidence::catalogue::{Catalogue, Signature};
use mutandis_core::evidence::draft::Draft;
use mutandis_core::evidence::lab::{Lab, LabJob, Rigs, Side, Tested};
use mutandis_core::evidence::probe::Probe;
use mutandis_core::evidence::value::Value;
use mutandis_core::process::Invocation;
use mutandis_core::{IoContext, Mutant, Result, SourceFile};

use self::code::Speller;
use crate::environment::{Environment, Interpreter};
use crate::{agent, encoding};

pub struct PythonLab<'a> {
    job: LabJob<'a>,
    interpreter: &'a Interpreter,
    rigs: Rigs<'a>,
    mutant: Option<Mutant>,
    recording: Option<String>,
}

impl<'a> PythonLab<'a> {
    pub fn new(job: LabJob<'a>, interpreter: &'a Interpreter) -> Self {
        Self { job, interpreter, rigs: Rigs::new(job.copies), mutant: None, recording: None }
    }

    /// One of the agent's commands that take the list of production files, in a copy that has `files`.
    fn command(&mut self, name: &str, side: Side, files: &[SourceFile]) -> Result<Invocation> {
        let rig = self.rigs.of(side)?;
        rig.build(files)?;
        let (workdir, listing) = (rig.workdir(), rig.workdir().home.join("production"));
        let names: Vec<&str> = self.job.find.sources.iter().map(|source| source.path.as_str()).collect();
        std::fs::write(&listing, names.join("\0")).cannot("write", &listing)?;
        Ok(workdir.confine(
            Environment::open(self.interpreter, workdir, self.job.cache)?.command(name).arg(listing),
        ))
    }
}

impl Lab for PythonLab<'_> {
    fn test(&mut self, side: Side, files: &[SourceFile], clock: Option<Duration>) -> Result<Tested> {
        self.rigs.test(side, files, clock)
    }

    fn focus(&mut self, source: &SourceFile, mutant: &Mutant) -> Result<Vec<Probe>> {
        self.mutant = Some(mutant.clone());
        let agent = agent::unpacked(self.job.cache)?;
        Ok(probe::probes(source, mutant).into_iter().map(|own| probe::reaching(&agent, own)).collect())
    }

    fn recording(&mut self, _: &mut Catalogue, clock: Duration) -> Result<String> {
        if self.recording.is_none() {
            let log = self.rigs.of(Side::Original)?.workdir().home.join("calls");
            self.command("record", Side::Original, &[])?.arg(&log).run(Some(clock))?;
            self.recording =
                Some(String::from_utf8_lossy(&std::fs::read(log).unwrap_or_default()).into_owned());
        }
        Ok(self.recording.clone().unwrap_or_default())
    }

    fn replayer(&mut self, side: Side, file: &SourceFile) -> Result<Option<Invocation>> {
        let command = self.command("replay", side, std::slice::from_ref(file))?.arg(&file.path);
        // A test must not depend on the order of a set.
        Ok(Some(command.envs((side == Side::Witness).then(|| ("PYTHONHASHSEED".into(), "4711".into())))))
    }

    fn request(&self, number: usize, call: &Call, signature: &Signature) -> String {
        let speller = Speller {
            named: &|module, name| format!("load('{module}').{name}"),
            made: &|own| format!("made{own}"),
        };
        let code = speller.call(call, signature).unwrap_or_default();
        if code::is_statement(call) { code } else { format!("made{number} = {code}") }
    }

    fn is_near(&self, signature: &Signature) -> bool {
        self.mutant.as_ref().is_some_and(|mutant| mutant.file == signature.home)
    }

    fn show(&self, value: &Value) -> String {
        let speller = Speller { named: &|_, name| name.to_owned(), made: &|_| "…".into() };
        speller.value(value)
    }

    fn hosts(&self) -> Vec<SourceFile> {
        let root = self.job.find.root;
        let mut paths: Vec<String> = self.interpreter.layout(self.job.cache).test_files(root).collect();
        paths.sort();
        paths.iter().flat_map(|path| SourceFile::read(root, path, encoding::declared)).collect()
    }

    fn draft(&self, check: &Check, catalogue: &Catalogue, host: &SourceFile) -> Option<Draft> {
        test::draft(check, catalogue, host, self.mutant.as_ref()?)
    }
}
