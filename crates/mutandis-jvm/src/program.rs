//! The woven program: the built copy, the woven classes, and the suites that test them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use mutandis_core::backend::{Logs, Placement, Program, Runtime, WeaveJob, Workdir};
use mutandis_core::footprint::Body;
use mutandis_core::outline::Outline;
use mutandis_core::uses::{Means, Use};
use mutandis_core::worker::{Failure, Left, TestKey, Trace, Unreplayed, Worker};
use mutandis_core::{Error, Result, SourceFile};

use crate::build_time::BuildTime;
use crate::built::{Basis, Built};
use crate::compile::alone::Alone;
use crate::compile::changed::changed_files;
use crate::compile::overlay::{Outputs, Overlay};
use crate::compile::weaving::{Blame, Target, weave_again, weave_all};
use crate::evidence::host::package_of;
use crate::java::fields::Readers;
use crate::java::lexing::bare_code;
use crate::observation::{Observation, ObservationJob, Runner, observe};
use crate::test_files::unnamed::{Seekers, Unnamed};
use crate::worker::overflows::Handlers;
use crate::worker::suite::{self, Suite};
use crate::worker::switch::TracedEntries;
use crate::worker::{self, JvmWorker, keys};
use crate::woven::Plan;
use crate::{Jvm, kept, language};

pub struct JvmProgram<'a> {
    pub job: WeaveJob<'a>,
    pub placements: Vec<Placement>,
    pub suites: Vec<Suite>,
    pub outputs: Outputs,
    pub woven: Overlay,
    pub runtime: PathBuf,
    pub alone: Mutex<Alone<'a>>,
    /// Kept apart from `alone`, so that no trial waits for a compile.
    pub compiled_alone: Mutex<HashMap<usize, Overlay>>,
    /// The part of the switch in which the trace has noted each loop's usual length.
    pub usual_iterations: Vec<u8>,
    pub entries: Mutex<TracedEntries>,
    /// Whether its test JVMs work long enough for the optimising JIT compiler to pay.
    pub is_heavy: bool,
    /// Whether any module of the project has a `provides` clause.
    pub provides_services: bool,
    pub handlers: Handlers,
    /// Whether a JVM can undo all that the unmutated tests leave.
    rewinds_quickly: bool,
    /// The trace of the build's own test run, until the engine asks for it.
    pub observed: Mutex<Option<Trace>>,
    pub observed_time: Duration,
    /// The mutants that have an audience.
    pub with_an_audience: HashSet<usize>,
    /// The tests of that run.
    tests: Vec<TestKey>,
    /// Those that the workers do not replay.
    pub left_out: Mutex<Vec<TestKey>>,
    /// The paths of the sources that some test reads.
    pub read: BTreeSet<String>,
    pub unnamed: Unnamed,
    pub seekers: Seekers,
    /// For each source.
    bodies: Vec<Vec<Body>>,
}

impl<'a> JvmProgram<'a> {
    pub fn weave(
        job: WeaveJob<'a>,
        backend: &Jvm,
        built: Built,
        basis: Basis,
        readers: &Readers,
    ) -> Result<Self> {
        let Built { outputs, sources, mut compiler, loaded, steps } = built;
        let compiled = |source: &SourceFile| sources.file(&job.workdir.project.join(&source.path));
        let is_production = |source: &SourceFile| compiler.unit_of(&source.path).is_some();
        let is_reader = |source: &SourceFile| {
            readers.sources.iter().any(|reader| reader.path == source.path)
                && compiled(source).is_some_and(|file| file.text == source.text)
        };
        let mut plans = language::plans(&backend.analyser, job, readers, |source| {
            is_production(source) || is_reader(source)
        })?;

        let hosts = |plan: &Plan| plan.entries.iter().map(|wrap| wrap.host.clone()).collect();
        let ranges: Vec<Vec<_>> =
            job.sources.iter().map(|source| plans.get(&source.path).map(hosts).unwrap_or_default()).collect();
        let mut placements = vec![Placement::Outside; job.mutants.len()];
        let mut targets = Vec::new();
        for source in job.sources.iter().filter(|source| is_production(source)) {
            let Some(file) = compiled(source) else { continue };
            if file.text != source.text {
                return Err(Error::unsupported(format!("the build rewrites {}", source.path)));
            }
            let Some(plan) = plans.remove(&source.path) else { continue };
            let declared = plan.sites.iter().filter(|site| job.mutants[site.number].file == source.path);
            declared.for_each(|site| placements[site.number] = Placement::Woven);
            targets.push(Target::new(source, file, plan));
        }
        if targets.is_empty() {
            return Err(Error::baseline("the build compiles none of the files as production code for the JVM")
                .help("check the paths; for a build that Mutandis does not know, give --build-command and --test-command"));
        }
        for source in &readers.sources {
            let plan = plans.remove(&source.path).filter(|plan| !plan.sites.is_empty());
            targets.extend(compiled(source).zip(plan).map(|(file, plan)| Target::new(source, file, plan)));
        }
        let (weaving, runner, keeper) = match basis {
            Basis::Build(session, keeper) => {
                job.observer.step("compiling the mutants into one program");
                (weave_all(&mut compiler, &sources, targets)?, Runner::Build(session), keeper)
            }
            Basis::Kept { weaving, recompiled, stand_in } => {
                let weaving = weave_again(&mut compiler, &sources, targets, (weaving, &recompiled))?;
                let classes = recompiled.0.into_values().flat_map(|part| part.names).collect();
                (weaving, Runner::StandIn(stand_in, classes), None)
            }
        };

        let BuildTime { sites, entered } = BuildTime::trace(job, &backend.tests, &loaded, &weaving)?;
        let mut observation = observe(
            runner,
            ObservationJob {
                built: job.workdir,
                cache: job.cache,
                units: &compiler.units,
                outputs: &outputs,
                woven: &weaving.overlay,
                runtime: &weaving.runtime,
                sites: Some(job.mutants.len()),
                alone: &changed_files(&sources, job, weaving.left_out.keys().copied()),
                sources: job.sources,
                test_files: job.test_files,
                observer: job.observer,
            },
        )?;
        let readers = steps.readers();
        let is_read = |path: &&str| sources.file(&job.workdir.project.join(path)).is_some();
        if let Some(keeper) = keeper.filter(|_| !readers.keys().any(is_read) && loaded.is_empty()) {
            let (units, analyses) =
                (&compiler.units[..], std::mem::take(&mut *backend.analyser.answers.lock().unwrap()));
            kept::keep(
                job,
                keeper,
                kept::Made { units, steps: &steps, weaving: &weaving, observation: &observation, analyses },
            );
        }
        mark_readers(job, &mut observation);
        let mut needing_a_build: BTreeMap<usize, String> =
            sites.into_iter().map(|site| (site, "the build runs it".to_owned())).collect();
        for (number, mutant) in job.mutants.iter().enumerate() {
            let reason = |step| (number, format!("the build step `{step}` reads its source"));
            needing_a_build.extend(readers.get(mutant.file.as_str()).map(reason));
        }
        needing_a_build.retain(|&site, _| placements[site] != Placement::Outside);

        let mut log = String::new();
        let left_out = weaving.left_out.iter().map(|(&number, (_, reason))| (number, reason.as_str()));
        for (number, reason) in
            left_out.chain(needing_a_build.iter().map(|(&site, reason)| (site, reason.as_str())))
        {
            let mutant = job.mutants[number];
            log +=
                &format!("{} {}:{} {}: {reason}\n", mutant.id, mutant.file, mutant.line, mutant.description);
            placements[number] = Placement::Alone;
        }
        job.logs.write(Logs::WEAVE, &log)?;
        job.logs.write(Logs::LEAVERS, &observation.leavers)?;
        let doubtful = weaving
            .left_out
            .iter()
            .filter(|(_, (blame, _))| *blame == Blame::OwnArm)
            .map(|(&number, _)| number)
            .collect();
        let bodies = job.sources.iter().zip(ranges).map(|(source, ranges)| {
            let is_marked =
                weaving.marked.contains(&source.path) && !readers.contains_key(source.path.as_str());
            ranges.into_iter().map(|range| Body { range, is_marked }).collect()
        });
        let bodies: Vec<Vec<Body>> = bodies.collect();
        in_test_classes(job, &observation.test_classes)
            .for_each(|mutant| placements[mutant] = Placement::Outside);
        let Observation { suites, trace, mut entries, usual_iterations, read, mut unnamed, .. } = observation;
        unnamed.opened.extend(readers.keys().map(|path| Use::by_any_test(path, Means::Text)));
        entries.lasting.extend(entered.slots());
        let each_fork = trace.duration / worker::forks(&suites).count().max(1) as u32;
        let descriptors = compiler.units.iter().filter_map(|unit| unit.module.as_ref());
        let mut descriptors = descriptors.map(|(file, _)| std::fs::read_to_string(file).unwrap_or_default());
        let provides_services = descriptors.any(|text| bare_code(&text).contains("provides"));
        Ok(Self {
            job,
            handlers: Handlers::among(&sources.files, job.sources, &bodies),
            provides_services,
            placements,
            suites,
            outputs,
            woven: weaving.overlay,
            runtime: weaving.runtime,
            alone: Mutex::new(Alone::new(
                job,
                compiler,
                sources,
                doubtful,
                loaded,
                needing_a_build.into_keys(),
            )),
            compiled_alone: Mutex::default(),
            usual_iterations,
            is_heavy: job.mutants.len() >= suite::MANY_MUTANTS
                || each_fork > suite::LONG_SUITE
                || trace.cold.totals.iter().map(|&(_, hits)| hits).sum::<u64>() >= suite::MANY_HITS,
            rewinds_quickly: trace.cold.tests.iter().all(|test| test.left != Left::Unknown),
            entries: Mutex::new(entries),
            observed_time: trace.duration,
            with_an_audience: trace.audiences.iter().flat_map(|audience| audience.mutants.clone()).collect(),
            tests: trace.cold.tests.iter().map(|test| test.key.clone()).collect(),
            left_out: Mutex::new(trace.unreplayed.iter().flat_map(|gap| gap.tests.clone()).collect()),
            observed: Mutex::new(Some(trace)),
            read,
            unnamed,
            seekers: Seekers::among(job.sources, &bodies),
            bodies,
        })
    }
}

/// Adds to the trace the mutants that tests can read. Only a build can bring an edit into its own copy of a source.
fn mark_readers(job: WeaveJob, Observation { trace, read, read_as_copies, .. }: &mut Observation) {
    let mutants_in = |files: &BTreeSet<String>| -> Vec<usize> {
        (0..job.mutants.len()).filter(|&mutant| files.contains(&job.mutants[mutant].file)).collect()
    };
    trace.read = mutants_in(read);
    let copied = mutants_in(read_as_copies);
    if !copied.is_empty() {
        let reason = "a test reads a copy that the build makes of its source".to_owned();
        trace.unreplayed.push(Unreplayed { reason, tests: Vec::new(), sites: Some(copied) });
    }
}

/// The mutants inside classes that the build compiles with its production code, and runs as tests.
fn in_test_classes(job: WeaveJob, classes: &BTreeSet<String>) -> impl Iterator<Item = usize> {
    let packages: HashMap<&String, String> =
        job.sources.iter().map(|source| (&source.path, package_of(&bare_code(&source.text)))).collect();
    let classes: BTreeSet<String> = classes.iter().map(|class| class.replace('$', ".")).collect();
    (0..job.mutants.len()).filter(move |&index| {
        let mutant = job.mutants[index];
        let name = format!("{}.{}.", packages.get(&mutant.file).map_or("", String::as_str), mutant.function);
        name.match_indices('.').any(|(end, _)| classes.contains(name[..end].trim_start_matches('.')))
    })
}

impl Program for JvmProgram<'_> {
    fn placement(&self, mutant: usize) -> Placement {
        self.placements[mutant]
    }

    fn bodies(&self, source: usize) -> Vec<Body> {
        self.bodies[source].clone()
    }

    fn outlines<'f>(&self, files: &'f [SourceFile], tests: &[&TestKey]) -> Vec<Outline<'f>> {
        let mut outlines = crate::test_files::outlines(files, tests);
        self.unnamed.add_to(&mut outlines, files, self.job.sources, tests);
        outlines
    }

    fn groups(&self, _tests: &[&TestKey]) -> Vec<Vec<TestKey>> {
        let suites = self.suites.iter().enumerate();
        let units = suites.flat_map(|(number, suite)| {
            suite.plans.iter().flat_map(|plan| plan.all("UNIT")).map(move |unit| (number, unit))
        });
        // `Unit.java` writes whether a unit is whole, what it has left, and its keys.
        let group = |(suite, unit): (usize, &str)| {
            let keys = unit.strip_prefix("true\u{1f}")?.split('\u{1f}').skip(1);
            Some(keys.map(|key| TestKey(keys::prefix(suite) + key)).collect())
        };
        units.filter_map(group).collect()
    }

    fn worker(&self, workdir: &Workdir) -> Result<Box<dyn Worker + '_>> {
        Ok(Box::new(JvmWorker::open(self, workdir)?))
    }

    fn observes_the_build(&self) -> bool {
        true
    }

    fn leave_out(&self, failure: &Failure) -> Vec<TestKey> {
        let mut left_out = self.left_out.lock().unwrap();
        let is_new = |key: &&TestKey| keys::is_behind(failure, key) && !left_out.contains(key);
        let tests: Vec<TestKey> = self.tests.iter().filter(is_new).cloned().collect();
        left_out.extend(tests.clone());
        tests
    }

    fn runtime(&self) -> Runtime {
        let worker_memory = (768 << 20) * self.suites.len().clamp(1, worker::warm::WARM_PROCESSES) as u64;
        Runtime {
            worker_memory,
            rewinds_quickly: self.rewinds_quickly,
            repeats_first_uses: false,
            caches: &[],
            family: |key| &key.0,
            name: |key| keys::readable(keys::split_key(key).1),
            is_the_tests_own: |_| true,
        }
    }
}
