//! What the workers of a Python run share: each mutant's place, and what the trace has shown.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Range, RangeInclusive};
use std::sync::Mutex;
use std::time::Duration;

use mutandis_core::backend::{Placement, Program, Runtime, WeaveJob, Workdir};
use mutandis_core::footprint::Body;
use mutandis_core::outline::{Outline, add_to_all};
use mutandis_core::suppression::Rules;
use mutandis_core::uses::{Use, add_uses};
use mutandis_core::worker::{Compiled, TestKey, Worker};
use mutandis_core::{Error, Operator, Result, Selection, SourceFile, Strength};

use crate::compiling;
use crate::defaults::DefaultArgument;
use crate::environment::{Environment, Interpreter};
use crate::find::{Place, find};
use crate::marks::{self, Function};
use crate::weave::probed_edit;
use crate::worker::{PythonWorker, Replays};

pub struct PythonProgram<'a> {
    pub job: WeaveJob<'a>,
    pub interpreter: Interpreter,
    pub entries: Vec<Entry>,
    pub answers: compiling::Answers,
    /// By the index of its source, for each file that has mutants.
    pub code_starts: BTreeMap<usize, usize>,
    /// For each source.
    pub functions: Vec<Vec<Function>>,
    pub traced: Mutex<Traced>,
    pub replays: Mutex<Replays>,
    /// No trial forks from these, since their servers write files as they start.
    pub stages_that_write: Mutex<HashSet<crate::worker::Stage>>,
}

pub struct Entry {
    /// The index of its source.
    pub file: usize,
    /// A custom mutant has none, and is only ever read from disk.
    pub place: Option<Place>,
    /// Whether it is in a function, and its edit has room for a probe.
    can_be_probed: bool,
}

impl Entry {
    pub fn default_argument(&self) -> Option<&DefaultArgument> {
        self.place.as_ref()?.default.as_ref()
    }

    /// The lines of the outermost function around it.
    pub fn function(&self) -> Option<&RangeInclusive<usize>> {
        self.place.as_ref()?.snippet.functions.first()
    }
}

#[derive(Default)]
pub struct Traced {
    /// Mutants that only a new import would see.
    pub imported: HashSet<usize>,
    /// Mutants that other processes run, or whose text is read.
    pub elsewhere: HashSet<usize>,
    /// Those for which that happens before the first test.
    pub early: HashSet<usize>,
    /// Mutants whose sites are seen to run. Others count as reached if a test reads their file, or cannot be traced.
    pub run: HashSet<usize>,
    /// Mutants of default arguments that only the calls of their functions can notice.
    pub patched: HashSet<usize>,
    /// Mutants that only run as their modules load. A warm search runs such a module again, and copies its values.
    pub imitated: HashSet<usize>,
    /// Tests that neither load nor read a source, nor start a program that might. They need no edit on disk.
    pub self_contained: HashSet<TestKey>,
    /// The tests that could not be traced.
    pub untraced: HashSet<TestKey>,
    /// None of them takes longer than this.
    pub untraced_time: Duration,
    /// The paths of the sources whose text is read.
    pub read: HashSet<String>,
    pub uses: Vec<Use>,
    pub hits: HashMap<usize, u64>,
    /// What the trace leaves for the servers.
    pub notes: Vec<u8>,
}

impl Traced {
    pub fn usual_hits(&self, mutant: usize) -> u64 {
        self.hits.get(&mutant).copied().unwrap_or(0)
    }
}

impl<'a> PythonProgram<'a> {
    pub fn prepare(job: WeaveJob<'a>, interpreter: Interpreter) -> Result<Self> {
        let environment = Environment::open(&interpreter, job.workdir, job.cache)?;
        job.observer.step("compiling the mutants");
        let files: HashSet<&str> = job.mutants.iter().map(|mutant| mutant.file.as_str()).collect();
        let ids: HashSet<_> = job.mutants.iter().map(|mutant| &mutant.id).collect();
        let (mut places, mut code_starts) = (HashMap::new(), BTreeMap::new());
        for (file, source) in
            job.sources.iter().enumerate().filter(|(_, source)| files.contains(source.path.as_str()))
        {
            let found = find(source, &Selection::set(Strength::All), &Rules::default())
                .map_err(|skipped| Error::internal(skipped.reason))?;
            code_starts.insert(file, found.code_start);
            let found = found.mutants.into_iter().filter(|(mutant, _)| ids.contains(&mutant.id));
            places.extend(found.map(|(mutant, place)| (mutant.id, place)));
        }
        let (mut entries, mut questions) = (Vec::new(), Vec::new());
        for mutant in job.mutants {
            let lost = || Error::internal(format!("{} was not found again", mutant.id));
            let file = job.sources.binary_search_by(|own| own.path.cmp(&mutant.file)).map_err(|_| lost())?;
            let (source, place) = (&job.sources[file], places.remove(&mutant.id));
            let question = match &place {
                Some(Place { snippet, edit, .. }) => [
                    snippet.render(&source.text, None),
                    snippet.render(&source.text, Some((edit, &mutant.replacement))),
                    snippet.lines(),
                ],
                None if mutant.operator == Operator::Custom => {
                    [source.text.clone(), source.edited(&[mutant]), String::new()]
                        .map(|own| own.trim_start_matches('\u{feff}').into())
                }
                None => return Err(lost()),
            };
            questions.push(question);
            let can_be_probed = place.as_ref().is_some_and(|place| {
                !place.snippet.functions.is_empty()
                    && probed_edit(&source.text, &place.edit, "", &place.host, 0).is_some()
            });
            entries.push(Entry { file, place, can_be_probed });
        }
        Ok(Self {
            job,
            interpreter,
            entries,
            answers: compiling::ask(&environment, questions)?,
            code_starts,
            functions: job.sources.iter().map(|source| marks::functions(&source.text)).collect(),
            traced: Mutex::default(),
            replays: Mutex::default(),
            stages_that_write: Mutex::default(),
        })
    }

    pub fn compiled(&self, mutant: usize) -> Compiled {
        self.answers.as_ref().map_or(Compiled::NeedsFullBuild, |answers| answers[mutant].compiled)
    }

    /// Whether the mutant's functions can take its code.
    pub fn is_swappable(&self, mutant: usize) -> bool {
        self.entries[mutant].can_be_probed
            && self.answers.as_ref().is_ok_and(|answers| answers[mutant].fits_closures)
    }

    /// The text of `span`, which holds the edit of a mutant that has a place, with that edit.
    pub fn edited(&self, mutant: usize, span: Range<usize>) -> String {
        let entry = &self.entries[mutant];
        let (text, edit) =
            (&self.job.sources[entry.file].text, &entry.place.as_ref().expect("it has a place").edit);
        [&text[span.start..edit.start], &self.job.mutants[mutant].replacement, &text[edit.end..span.end]]
            .concat()
    }
}

impl Program for PythonProgram<'_> {
    fn placement(&self, mutant: usize) -> Placement {
        if self.compiled(mutant) == Compiled::Ready && self.entries[mutant].place.is_some() {
            Placement::Woven
        } else {
            Placement::Alone
        }
    }

    fn bodies(&self, source: usize) -> Vec<Body> {
        let is_marked = !self.traced.lock().unwrap().read.contains(&self.job.sources[source].path);
        self.functions[source].iter().map(|own| Body { range: own.body.clone(), is_marked }).collect()
    }

    fn outlines<'f>(&self, files: &'f [SourceFile], tests: &[&TestKey]) -> Vec<Outline<'f>> {
        let (mut outlines, traced) =
            (crate::outline::outlines(files, self.job.sources, tests), self.traced.lock().unwrap());
        add_uses(&traced.uses, tests, &mut outlines);
        let untraced = (0..tests.len()).filter(|&test| traced.untraced.contains(tests[test]));
        add_to_all(&Vec::from_iter(untraced), &mut outlines);
        outlines
    }

    fn worker(&self, workdir: &Workdir) -> Result<Box<dyn Worker + '_>> {
        Ok(Box::new(PythonWorker::open(self, workdir)?))
    }

    fn has_run(&self, mutant: usize) -> bool {
        self.traced.lock().unwrap().run.contains(&mutant)
    }

    fn runtime(&self) -> Runtime {
        Runtime {
            worker_memory: 512 << 20,
            rewinds_quickly: true,
            repeats_first_uses: true,
            caches: &["__pycache__"],
            family: |key| crate::layout::family(&key.0),
            name: |key| key.0.clone(),
            is_the_tests_own: |failure| failure.key.as_ref().is_some_and(|key| key.0 == failure.name),
        }
    }
}
