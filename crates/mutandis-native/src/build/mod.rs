//! Building a copy of the project through the wrapper, which is how its mutants are found.

pub mod ctest;
pub mod detect;
pub mod files;
pub mod meson;
mod options;
pub mod plain;
pub mod suite;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::Path;

use mutandis_core::backend::{FindJob, Workdir};
use mutandis_core::process::{Exit, Finished, Invocation, gist};
use mutandis_core::{Error, IoContext, Result};

use self::files::Listing;
use self::suite::Suite;
use crate::copies::{self, Made};
use crate::record::Record;
use crate::switch::{Switch, Word};
use crate::wrapper::FAILED;
use crate::wrapper::hook::{Hook, Purpose, Reading, Settings};
use crate::{clang, layout};

/// In a copy's home.
pub const SWITCH: &str = "switch";
pub const WRAPPER: &str = "wrapper";

pub struct Built {
    pub workdir: Workdir,
    /// The variables under which it was built.
    pub environment: Vec<(String, String)>,
    pub suite: Option<Suite>,
    pub records: Vec<Record>,
    pub made: Vec<Made>,
    pub is_woven: bool,
    /// Units of programs that the build itself ran, so that a mutant could change what it makes.
    pub run_by_the_build: HashSet<u64>,
}

impl Built {
    pub fn make(job: &FindJob, workdir: Workdir, hook: &Hook) -> Result<Self> {
        let (folder, path) = (workdir.home.join(WRAPPER), workdir.home.join(SWITCH));
        let switch = open(&path).and_then(Switch::for_logging).cannot("write", &path)?;
        let files =
            job.sources.iter().map(|source| (source.path.clone(), source.encoding().name().into())).collect();
        let reading = Reading {
            root: workdir.project.clone(),
            libclang: clang::load()?,
            selection: job.selection.clone(),
            purpose: Purpose::Run {
                files,
                focus: job.focus.cloned(),
                switch: job.will_weave.then(|| path.clone()),
            },
        };
        files::forget_builds(&workdir.project)?;
        copies::await_a_new_time();
        let environment = hook.environment(&folder, &Settings::Read(reading))?;
        let run = |command: &str| {
            workdir.confine(Invocation::shell(command, &workdir.project)).envs(environment.clone()).run(None)
        };

        let system = detect::system_in(&workdir.project).filter(|_| job.commands.build.is_none());
        let steps = system.map(|system| system.steps(&workdir.project)).transpose()?;
        let command = steps
            .map(|steps| format!("{} && {}", steps.configure, steps.build))
            .or(job.commands.build.clone());
        job.observer
            .step(&format!("building a copy with {}", system.map_or("your command", detect::System::name)));
        let built = command.map(|command| run(&command)).transpose()?;
        if let Some(Finished { output, .. }) = built.filter(|built| !built.succeeded()) {
            return Err(job.workshop.logs()?.baseline_failure(
                "the build fails before any mutation:",
                &first_error(&output),
                &output,
            ));
        }
        let log =
            switch.log().and_then(|log| switch.set(Word::LogRoom, 0).map(|()| log)).cannot("read", &path)?;

        let suite = Suite::of(job.commands, &workdir.project);
        // It may compile the tests, and what only they use.
        if let Some(Suite::Command(command)) = &suite {
            let before = Listing::of(&workdir.project);
            let Finished { output, exit, .. } = run(command)?;
            before.restore(&workdir.project, &workdir);
            if folder.join(FAILED).exists() && exit != Exit::Status(0) {
                return Err(job.workshop.logs()?.baseline_failure(
                    "the tests do not compile:",
                    &first_error(&output),
                    &output,
                ));
            }
        }
        let records = Record::load_all(&folder)?;
        if records.is_empty() {
            return Err(Error::baseline("the build compiled no C or C++ through Mutandis").help(
                "it must start gcc or clang, and pass its environment on to them; check --build-command",
            ));
        }
        let run_by_the_build = run_by_the_build(log, &records, job.commands.build.is_none());
        let made = Made::load_all(&folder)?;
        Ok(Self { workdir, environment, suite, records, made, is_woven: job.will_weave, run_by_the_build })
    }
}

pub fn open(switch: &Path) -> std::io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(switch)
}

/// A failing test that a build runs is a catch like any other, if the build's failure can be told
/// from a compiler's.
fn run_by_the_build(log: Option<Vec<[u64; 2]>>, records: &[Record], tests_count: bool) -> HashSet<u64> {
    let Some(log) = log else { return records.iter().map(|record| record.id).collect() };
    let is_test = |record: &&Record| tests_count && layout::is_named_as_a_test(&record.source);
    let tests: HashSet<u64> = records.iter().filter(is_test).map(|record| record.id).collect();
    let mut processes: HashMap<u64, Vec<u64>> = HashMap::new();
    log.into_iter().for_each(|[process, unit]| processes.entry(process).or_default().push(unit));
    processes.into_values().filter(|units| !units.iter().any(|unit| tests.contains(unit))).flatten().collect()
}

fn first_error(output: &str) -> String {
    let at = ["error: ", "CMake Error", "ERROR: "].iter().filter_map(|sign| output.find(sign)).min();
    match at.map(|at| output[..at].rfind('\n').map_or(0, |end| end + 1)) {
        Some(line) => output[line..].lines().take(12).collect::<Vec<_>>().join("\n"),
        None => gist(output),
    }
}
