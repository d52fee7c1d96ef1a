//! A copy that its own build has compiled, with all that is needed to compile it again outside.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use mutandis_core::backend::{Logs, TestFilter, Workdir};
use mutandis_core::observer::Observer;
use mutandis_core::process::gist;
use mutandis_core::{Error, Result, SourceFile};

use crate::build::gradle::private_daemon;
use crate::build::loads::{Loaded, Watch};
use crate::build::session::Session;
use crate::build::steps::Steps;
use crate::build::{self, Describable};
use crate::compile::Compiler;
use crate::compile::overlay::Outputs;
use crate::compile::reach::Sources;
use crate::observation;

const POLL: Duration = Duration::from_millis(50);

pub struct Built {
    pub outputs: Outputs,
    pub sources: Sources,
    pub compiler: Compiler,
    pub loaded: Loaded,
    pub steps: Steps,
}

impl Built {
    /// Also gives the build itself, which waits to run its tests.
    pub fn make(
        workdir: &Workdir,
        sources: &[SourceFile],
        cache: &Path,
        tests: &TestFilter,
        logs: &Logs,
        observer: &dyn Observer,
    ) -> Result<(Self, Session)> {
        let (tool, watch) = thread::scope(|scope| {
            let watch = scope.spawn(|| Watch::install(workdir, cache, &build::any_jdk()?, None));
            (build::open(workdir, cache, tests), watch.join().expect("it does not panic"))
        });
        let tool = tool?;
        observer.step(&format!("building a copy with {}", tool.name()));
        let mut steps = Steps::watch(&workdir.project, sources);
        let mut session = Session::start(tool.as_ref(), workdir, watch?)?;
        let (mut compiler, folder) = (Compiler::new(Vec::new(), workdir, cache), session.folder.clone());
        let (building, build_ended) = mpsc::channel();
        let succeeded = thread::scope(|scope| {
            scope.spawn(|| prepare(&mut compiler, &folder, cache, build_ended));
            let _building: Sender<()> = building;
            session.builds(&mut steps)
        })?;
        if !succeeded {
            return Err(why_it_fails(tool.as_ref(), workdir, &session.close(), logs)?);
        }
        let units = build::description::units(&session.folder)?;
        let (outputs, sources) = (Outputs::of(&units, workdir)?, Sources::of(&units, &workdir.project));
        let loaded = Loaded::read(workdir, &units);
        compiler.units = units;
        Ok((Self { outputs, sources, compiler, loaded, steps }, session))
    }
}

/// Uses the build's time to get ready for what follows it. Whatever fails here is tried again when it is needed.
fn prepare(compiler: &mut Compiler, session: &Path, cache: &Path, build_ended: Receiver<()>) {
    let _ = observation::agent_classes(cache);
    while compiler.units.is_empty() {
        if build_ended.recv_timeout(POLL) != Err(RecvTimeoutError::Timeout) {
            return;
        }
        compiler.units = build::description::units(session).unwrap_or_default();
    }
    let _ = compiler.warm_up();
}

/// A build that has failed with this `output` had our agent and a sandbox. Another, with neither, shows whose fault that is.
fn why_it_fails(tool: &dyn Describable, workdir: &Workdir, output: &str, logs: &Logs) -> Result<Error> {
    let temp = ("TMPDIR".to_owned(), workdir.temp.to_string_lossy().into_owned());
    let plain = tool.compile_command(None).envs(private_daemon(workdir)).envs([temp]).run(None)?;
    if !plain.succeeded() {
        return Ok(logs.baseline_failure(
            "the build fails before any mutation:",
            &gist(&plain.output),
            &plain.output,
        ));
    }
    logs.write(Logs::WOVEN_BASELINE, output)?;
    Ok(Error::unsupported(format!("the build fails while Mutandis observes it: {}", gist(output))))
}
