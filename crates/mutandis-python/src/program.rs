//! What the workers of a Python run share: each mutant's place, and what the trace has shown.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;

use mutandis_core::backend::{Placement, Program, Runtime, WeaveJob, Workdir};
use mutandis_core::process::{Channel, Received, gist};
use mutandis_core::worker::{Compiled, Worker};
use mutandis_core::{Error, Result, Selection, SourceFile, Strength};

use crate::environment::{Environment, Interpreter};
use crate::find::{Place, find};
use crate::worker::PythonWorker;

pub struct PythonProgram<'a> {
    pub job: WeaveJob<'a>,
    pub interpreter: Interpreter,
    pub entries: Vec<Entry<'a>>,
    /// By path, for the files that have mutants.
    pub code_starts: BTreeMap<&'a str, usize>,
    pub traced: Mutex<Traced>,
}

pub struct Entry<'a> {
    pub source: &'a SourceFile,
    pub place: Place,
    pub compiled: Compiled,
    /// Whether its functions can take its code: they are loaded, and close over the same names.
    pub fits_closures: bool,
}

#[derive(Default)]
pub struct Traced {
    /// Mutants that only a new import, or another process, would see.
    pub on_disk: HashSet<usize>,
    /// Mutants that run while the runner is being configured.
    pub early: HashSet<usize>,
    pub hits: HashMap<usize, u64>,
    /// The notes of the trace, which name the modules that the tests load.
    pub notes: String,
    pub slowest_test: std::time::Duration,
}

impl<'a> PythonProgram<'a> {
    pub fn prepare(job: WeaveJob<'a>, interpreter: Interpreter) -> Result<Self> {
        let environment = Environment::open(&interpreter, job.workdir, job.cache)?;
        job.observer.step("compiling the mutants");
        let mut checker = Channel::open(&environment.command("check"))?;
        let files: HashSet<&str> = job.mutants.iter().map(|mutant| mutant.file.as_str()).collect();
        let (mut places, mut code_starts) = (HashMap::new(), BTreeMap::new());
        for source in job.sources.iter().filter(|source| files.contains(source.path.as_str())) {
            let found = find(source, &Selection::set(Strength::All), &[])
                .map_err(|skipped| Error::internal(skipped.reason))?;
            code_starts.insert(source.path.as_str(), found.code_start);
            places.extend(found.mutants.into_iter().map(|(mutant, place)| (mutant.id, (source, place))));
        }
        let mut entries = Vec::new();
        for mutant in job.mutants {
            let (source, place) = places
                .remove(&mutant.id)
                .ok_or_else(|| Error::internal(format!("{} was not found again", mutant.id)))?;
            checker.send(["original", &place.snippet.render(&source.text, None)]);
            checker.send([
                "mutated",
                &place.snippet.render(&source.text, Some((&place.edit, &mutant.replacement))),
            ]);
            checker.send(["lines", &place.snippet.lines()]);
            checker.send(["go", ""]);
            entries.push(Entry { source, place, compiled: Compiled::Ready, fits_closures: false });
        }
        for entry in &mut entries {
            let Received::Message(answer) = checker.receive(None)? else {
                return Err(Error::unsupported(format!(
                    "Python stopped while compiling the mutants: {}",
                    gist(&checker.close())
                )));
            };
            entry.fits_closures = answer == ["swappable"] && !entry.place.snippet.functions.is_empty();
            entry.compiled = match answer[0].as_str() {
                "unviable" => Compiled::Unviable,
                "unknown" => Compiled::NeedsFullBuild,
                _ => Compiled::Ready,
            };
        }
        Ok(Self { job, interpreter, entries, code_starts, traced: Mutex::default() })
    }
}

impl Program for PythonProgram<'_> {
    fn placement(&self, mutant: usize) -> Placement {
        if self.entries[mutant].compiled == Compiled::Ready { Placement::Woven } else { Placement::Alone }
    }

    fn worker(&self, workdir: &Workdir) -> Result<Box<dyn Worker + '_>> {
        Ok(Box::new(PythonWorker::open(self, workdir)?))
    }

    fn runtime(&self) -> Runtime {
        Runtime { worker_memory: 512 << 20, forks: true, counters_wrap: false, caches: &["__pycache__"] }
    }
}
