//! A copy that its own build has compiled, with all that is needed to compile it again outside.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use mutandis_core::backend::{Logs, TestFilter, Workdir};
use mutandis_core::kept::Keeper;
use mutandis_core::observer::Observer;
use mutandis_core::process::gist;
use mutandis_core::{Error, Result, SourceFile};

use crate::build::gradle::private_daemon;
use crate::build::loads::{Loaded, Watch};
use crate::build::session::Session;
use crate::build::steps::Steps;
use crate::build::{self, Describable};
use crate::compile::Compiler;
use crate::compile::edited_tests::Recompiled;
use crate::compile::overlay::Outputs;
use crate::compile::reach::Sources;
use crate::compile::weaving::Weaving;
use crate::language::Language;
use crate::observation;
use crate::observation::stand_in::StandIn;

const POLL: Duration = Duration::from_millis(50);

pub struct Built {
    pub outputs: Outputs,
    pub sources: Sources,
    pub compiler: Compiler,
    pub loaded: Loaded,
    pub steps: Steps,
}

/// What the weaving and the baseline of a built copy go on from.
pub enum Basis<'k> {
    /// A build that waits to run its tests, with what is to keep it.
    Build(Session, Option<&'k Keeper>),
    /// What an earlier command has made and seen.
    Kept { weaving: Weaving, recompiled: Recompiled, stand_in: StandIn },
}

/// A build that runs in the background until it comes to its tests. Dropping this ends it.
pub struct Building {
    pub workdir: Workdir,
    tool: Box<dyn Describable>,
    is_abandoned: Arc<AtomicBool>,
    thread: Option<JoinHandle<Result<Ended>>>,
}

/// Whether the build has succeeded, and all that has followed it.
type Ended = (bool, Session, Steps, Compiler);

impl Building {
    /// With a `keeper`, it also watches for steps that read any other code of the copy.
    pub fn start(
        workdir: &Workdir,
        sources: &[SourceFile],
        keeper: Option<&Keeper>,
        cache: &Path,
        tests: &TestFilter,
    ) -> Result<Self> {
        let (tool, watch) = thread::scope(|scope| {
            let watch = scope.spawn(|| Watch::install(workdir, cache, &build::any_jdk()?, None));
            (build::open(workdir, cache, tests), watch.join().expect("it does not panic"))
        });
        let code = keeper.into_iter().flat_map(Keeper::inputs).filter(|path| Language::of(path).is_some());
        let watched: BTreeSet<&String> = sources.iter().map(|source| &source.path).chain(code).collect();
        let (tool, mut steps) =
            (tool?, Steps::watch(&workdir.project, watched.into_iter().cloned().collect()));
        let mut session = Session::start(tool.as_ref(), workdir, watch?)?;
        let (mut compiler, cache) = (Compiler::new(Vec::new(), workdir, cache), cache.to_owned());
        let (has_java, is_abandoned) = (!Language::Java.among(sources).is_empty(), Arc::default());
        let is_to_end: Arc<AtomicBool> = Arc::clone(&is_abandoned);
        let thread = thread::spawn(move || {
            let (folder, (building, build_ended)) = (session.folder.clone(), mpsc::channel());
            let succeeded = thread::scope(|scope| {
                scope.spawn(|| prepare(&mut compiler, has_java, &folder, &cache, build_ended));
                let _building: Sender<()> = building;
                session.builds(&mut steps, &is_to_end)
            })?;
            Ok((succeeded, session, steps, compiler))
        });
        Ok(Self { workdir: workdir.clone(), tool, is_abandoned, thread: Some(thread) })
    }

    /// Also gives the build itself, which waits to run its tests.
    pub fn finish(mut self, logs: &Logs, observer: &dyn Observer) -> Result<(Built, Session)> {
        observer.step(&format!("building a copy with {}", self.tool.name()));
        let thread = self.thread.take().expect("a build is finished once");
        let (succeeded, session, steps, mut compiler) = thread.join().expect("it does not panic")?;
        let workdir = &self.workdir;
        if !succeeded {
            return Err(why_it_fails(self.tool.as_ref(), workdir, &session.close(), logs)?);
        }
        let units = build::description::units(&session.folder)?;
        let (outputs, sources) = (Outputs::of(&units, workdir)?, Sources::of(&units, &workdir.project));
        let loaded = Loaded::read(workdir, &units);
        compiler.units = units;
        Ok((Built { outputs, sources, compiler, loaded, steps }, session))
    }
}

impl Drop for Building {
    fn drop(&mut self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
        self.thread.take().map(JoinHandle::join);
    }
}

/// Uses the build's time to get ready for what follows it. Whatever fails here is tried again when it is needed.
fn prepare(compiler: &mut Compiler, has_java: bool, session: &Path, cache: &Path, build_ended: Receiver<()>) {
    let goes_on_after = |time| build_ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    let _ = observation::agent_classes(cache);
    // Most builds compile with the JDK that starts them.
    if has_java && goes_on_after(POLL) {
        let _ = build::java_home().and_then(|jdk| compiler.warm_up_javac(&jdk));
    }
    while compiler.units.is_empty() {
        if !goes_on_after(POLL) {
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
