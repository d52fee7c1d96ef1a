//! `mutandis serve`: the end of `run --dask` that is on a worker. It builds once, and judges batch after batch.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use mutandis_core::process::{check_interrupt, decode_line, encode_line, interrupt};
use mutandis_core::report::Engine;
use mutandis_core::{Error, IoContext, Mutant, Result};
use mutandis_engine::reuse::Store;
use mutandis_engine::{Job, Session, with_session};
use mutandis_report::{json, print_line};
use serde::de::DeserializeOwned;

use crate::dask::{Batch, Opening, Reply};
use crate::options::Settings;
use crate::project::{Next, Project};
use crate::status::Status;

pub fn serve(root: PathBuf, workers: NonZeroUsize) -> Result<Status> {
    let (sender, requests) = channel();
    // When its worker is gone, for whatever reason, so is all that it started.
    std::thread::spawn(move || {
        let _ =
            std::io::stdin().lines().map_while(std::io::Result::ok).try_for_each(|line| sender.send(line));
        interrupt();
    });
    judge_batches(root, workers, &requests)
        .inspect_err(|error| reply(&Err(error.clone())))
        .map(|()| Status::Passed)
}

fn reply(reply: &Reply) {
    print_line(encode_line([json::line(reply)]).trim_end());
}

fn next<T: DeserializeOwned>(requests: &Receiver<String>) -> Result<T> {
    loop {
        check_interrupt()?;
        if let Ok(line) = requests.recv_timeout(Duration::from_millis(100)) {
            return serde_json::from_str(&decode_line(&line)[0]).cannot("read", "a request".as_ref());
        }
    }
}

fn judge_batches(root: PathBuf, workers: NonZeroUsize, requests: &Receiver<String>) -> Result<()> {
    let Opening { settings, place, inventory, paths, backend, mutants } = next(requests)?;
    let settings = Settings { workers, output: root.with_added_extension("out"), ..settings };
    settings.set_variables(&root);
    let (project, store) = (Project::new(root, &place, inventory, settings, paths)?, Store::in_memory()?);
    let reuse = (!project.settings.no_cache).then(|| project.survey(&store)).transpose()?;
    let observer = project.progress();
    let found = project.discover(
        Next::weaving_if(project.settings.engine == Engine::Fast, None),
        &|_| None,
        &observer,
    )?;

    let differs = || {
        Error::input("a worker finds other mutants than this machine does")
            .help("give the workers the same compilers and libraries")
    };
    let (backend, discovered) = found.iter().find(|(own, _)| own.name() == backend).ok_or_else(differs)?;
    let by_id: HashMap<_, _> =
        discovered.findings.mutants.iter().map(|mutant| (&mutant.id, mutant)).collect();
    let mutants: Vec<&Mutant> =
        mutants.iter().map(|id| by_id.get(id).copied()).collect::<Option<_>>().ok_or_else(differs)?;
    let answer = |session: &mut dyn Session| loop {
        let mut batch: Batch = next(requests)?;
        let ids = || batch.mutants.iter().map(|&at| &mutants[at].id);
        ids()
            .zip(batch.entries)
            .try_for_each(|(id, entry)| entry.map_or(Ok(()), |entry| store.keep(id, entry)))?;
        let judgements = session.judge(&batch.mutants, &batch.flaky_tests)?;
        batch.entries = ids().map(|id| store.entry(id)).collect::<Result<_>>()?;
        reply(&Ok((batch, judgements)));
    };
    project.work_on(*backend, &discovered.sources, &mutants, &observer, |job, _| {
        with_session(Job { reuse: reuse.as_ref(), ..job }, project.engine_for(*backend), answer)
    })
}
