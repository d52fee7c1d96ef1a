//! Judging on a Dask cluster. The driver in `integrations/` carries these messages, without reading them,
//! to a `mutandis serve` on each worker.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use mutandis_core::cache::made_once;
use mutandis_core::observer::Observer;
use mutandis_core::process::{Channel, Invocation, Received, gist};
use mutandis_core::{Error, IoContext, MutantId, Result};
use mutandis_engine::inventory::Inventory;
use mutandis_engine::reuse::Entry;
use mutandis_engine::{Job, Judgements};
use mutandis_report::{counted, json};
use serde::{Deserialize, Serialize};

use crate::options::Settings;
use crate::project::Project;

const DRIVER: &str = include_str!("../../../integrations/dask/mutandis_dask.py");
/// Misses share runs of the suite only within a batch, and a lost worker loses the batch that it was on.
const LARGEST_BATCH: usize = 2000;
const BATCHES_PER_WORKER: usize = 4;
/// Dask itself waits for ever on a port that takes a connection and says nothing.
const SLOWEST_ANSWER: Duration = Duration::from_secs(12);
/// For a cluster whose workers are still to come.
const USUAL_WORKERS: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Opening {
    pub settings: Settings,
    pub place: PathBuf,
    pub inventory: Inventory,
    pub paths: Vec<PathBuf>,
    pub backend: String,
    pub mutants: Vec<MutantId>,
}

#[derive(Serialize, Deserialize)]
pub struct Batch {
    /// Indices into the opening's mutants.
    pub mutants: Vec<usize>,
    /// What the store has for each. Only the worker knows its own tools, and so whether those still hold.
    pub entries: Vec<Option<Entry>>,
    pub flaky_tests: Vec<String>,
}

/// The batch comes back with its new entries.
pub type Reply = Result<(Batch, Judgements)>;

pub struct Cluster {
    channel: Option<Channel>,
    workers: usize,
}

impl Cluster {
    pub fn connect(project: &Project, observer: &dyn Observer) -> Result<Self> {
        let address = &project.settings.dask;
        observer.step(&format!("connecting to the Dask cluster at {address}"));
        let write = |folder: &std::path::Path| {
            std::fs::write(folder.join("driver.py"), DRIVER).cannot("write to", folder)
        };
        let folder = made_once(&crate::cache()?, DRIVER, write)?;
        let executable = std::env::current_exe().cannot("find", "its own executable".as_ref())?;
        let driver = Invocation::new(interpreter(project)?, &folder)
            .args(["driver.py", address, env!("CARGO_PKG_VERSION")])
            .arg(executable);
        let mut cluster = Self { channel: Some(Channel::open(&driver)?), workers: 0 };
        let unreachable = |error: Error| match error.is_final() {
            true => error,
            false => Error::input(format!("cannot reach a Dask scheduler at {address}: {error}"))
                .help("give the address that `dask scheduler` prints, such as tcp://10.0.0.1:8786"),
        };
        cluster.workers = cluster
            .receive(Some(Instant::now() + SLOWEST_ANSWER))
            .map_err(unreachable)?
            .parse()
            .unwrap_or_default();
        if cluster.workers == 0 {
            observer.note("the cluster has no worker yet, so the run waits for one");
        }
        Ok(cluster)
    }

    fn send(&mut self, key: &str, value: &str) {
        self.channel.iter_mut().for_each(|channel| channel.send([key, value]));
    }

    fn receive(&mut self, deadline: Option<Instant>) -> Result<String> {
        let received = self.channel.as_mut().map(|channel| channel.receive(deadline)).transpose()?;
        match received {
            Some(Received::Message(mut fields)) if fields.len() == 2 && fields[0] == "reply" => {
                Ok(fields.remove(1))
            }
            Some(Received::Message(fields)) => Err(Error::internal(fields[1..].join(" "))),
            Some(Received::OutOfTime) => Err(Error::internal("it does not answer")),
            _ => Err(Error::internal(gist(&self.channel.take().map(Channel::close).unwrap_or_default()))),
        }
    }

    pub fn judge(&mut self, project: &Project, job: Job) -> Result<Judgements> {
        let opening = Opening {
            settings: project.settings.clone(),
            place: project.root.clone(),
            inventory: Inventory::clone(&project.inventory),
            paths: project.paths.clone(),
            backend: job.backend.name().into(),
            mutants: job.mutants.iter().map(|mutant| mutant.id.clone()).collect(),
        };
        self.send("project", &job.workspace.copy_for(job.backend)?.project.to_string_lossy());
        self.send("opening", &serde_json::to_string(&opening).cannot("send", &project.root)?);
        job.observer.step(&format!("sending the project to {}", counted(self.workers, "Dask worker")));
        job.observer.planned(job.mutants.len(), Duration::ZERO);

        let mut all = Judgements { of_mutants: vec![None; job.mutants.len()], ..Judgements::default() };
        let mut pending = Vec::from_iter(0..job.mutants.len());
        while !pending.is_empty() {
            self.judge_some(job, &pending, &mut all)?;
            // One worker may have trusted a test that another has found to be flaky.
            let rests_on_flaky = |&at: &usize| {
                all.of_mutants[at]
                    .as_ref()
                    .and_then(|own| own.caught_by.as_ref())
                    .is_some_and(|test| all.flaky_tests.contains(test))
            };
            pending = (0..job.mutants.len()).filter(rests_on_flaky).collect();
        }
        Ok(all)
    }

    fn judge_some(&mut self, job: Job, mutants: &[usize], all: &mut Judgements) -> Result<()> {
        let store = job.reuse.map(|reuse| reuse.store());
        let workers = if self.workers == 0 { USUAL_WORKERS } else { self.workers };
        let batches = mutants.chunks(mutants.len().div_ceil(workers * BATCHES_PER_WORKER).min(LARGEST_BATCH));
        for own in batches.clone() {
            let entries =
                own.iter().map(|&at| store.map_or(Ok(None), |store| store.entry(&job.mutants[at].id)));
            let batch = Batch {
                mutants: own.to_vec(),
                entries: entries.collect::<Result<_>>()?,
                flaky_tests: all.flaky_tests.clone(),
            };
            self.send("batch", &json::line(&batch));
        }
        self.send("go", "");
        for _ in batches {
            let lost =
                |error: Error| Error { message: format!("on the Dask cluster, {}", error.message), ..error };
            let reply: Reply = serde_json::from_str(&self.receive(None).map_err(lost)?)
                .cannot("read", "a worker's reply".as_ref())?;
            let (batch, judged) = reply.map_err(lost)?;
            for ((at, entry), judgement) in
                batch.mutants.into_iter().zip(batch.entries).zip(judged.of_mutants)
            {
                store.zip(entry).map_or(Ok(()), |(store, entry)| store.keep(&job.mutants[at].id, entry))?;
                judgement.iter().for_each(|own| job.observer.judged(job.mutants[at], own));
                all.of_mutants[at] = judgement;
            }
            all.fallback = all.fallback.take().or(judged.fallback);
            all.flaky_tests.extend(judged.flaky_tests);
            all.flaky_tests.sort();
            all.flaky_tests.dedup();
        }
        Ok(())
    }
}

/// The first Python that has `distributed`: the one that Mutandis is installed for, the project's, or that on PATH.
fn interpreter(project: &Project) -> Result<PathBuf> {
    let beside = std::env::current_exe().map(|own| own.with_file_name("python3"));
    let projects = project.settings.python(&project.root)?.interpreter();
    for python in beside.into_iter().filter(|own| own.is_file()).chain(projects).chain(["python3".into()]) {
        let asking = Invocation::new(&python, "/".as_ref())
            .args(["-c", "import importlib.util as u; exit(not u.find_spec('distributed'))"]);
        if asking.run(None)?.succeeded() {
            return Ok(python);
        }
    }
    Err(Error::input("--dask needs Python's `distributed` package, and no Python here has it")
        .help("install Mutandis's `dask` extra, or activate the environment that your cluster uses"))
}
