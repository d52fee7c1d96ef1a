//! Going on from the build of an earlier command, after edits to tests alone. Gradle and Maven then need not start at all.
//!
//! The edited tests are compiled and woven outside the build, and a worker stands in for the build's test runner. Whatever
//! might not give the build's own result is refused as unsupported, and the build then runs.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use mutandis_core::backend::{Dependencies, WeaveJob};
use mutandis_core::kept::{Keeper, Kept};
use mutandis_core::{Error, Mutant, Result, SourceFile};
use serde::{Deserialize, Serialize};

use crate::build::steps::Steps;
use crate::build::surroundings;
use crate::build::unit::Unit;
use crate::built::{Basis, Built};
use crate::compile::Compiler;
use crate::compile::edited_tests;
use crate::compile::overlay::Outputs;
use crate::compile::reach::Sources;
use crate::compile::weaving::Weaving;
use crate::observation::Observation;
use crate::observation::stand_in::StandIn;

#[derive(Serialize, Deserialize)]
pub struct Notes {
    pub mutants: Vec<Mutant>,
    /// See [`Analyser::answers`](crate::java::analyser::Analyser::answers).
    pub analyses: BTreeMap<String, String>,
    units: Vec<Unit>,
    weaving: Weaving,
    stand_in: StandIn,
}

/// The compilations of the kept build in `file`, whether or not that still holds.
pub fn units(file: &Path) -> Vec<Unit> {
    #[derive(Deserialize)]
    struct Compilations {
        units: Vec<Unit>,
    }
    mutandis_core::kept::notes(file).map(|notes: Compilations| notes.units).unwrap_or_default()
}

/// The last build, if only tests have been edited since.
pub fn last(keeper: &Keeper, sources: &[SourceFile]) -> Option<Kept<Notes>> {
    let kept: Kept<Notes> = keeper.last()?;
    let is_a_test = |path: &String| {
        let file = keeper.workdir.project.join(path);
        let mut units = kept.notes.units.iter().filter(|unit| unit.sources.contains(&file)).peekable();
        units.peek().is_some()
            && units.all(|unit| unit.is_test)
            && sources.iter().all(|source| source.path != *path)
    };
    kept.edited.iter().all(is_a_test).then_some(kept)
}

/// Makes the keeper's copy what a build would make it.
pub fn resume<'k>(job: WeaveJob, keeper: &Keeper, mut kept: Kept<Notes>) -> Result<(Built, Basis<'k>)> {
    if !kept.notes.mutants.iter().eq(job.mutants.iter().copied()) {
        return Err(Error::unsupported("it has other mutants"));
    }
    job.observer.step("bringing the last build up to date");
    keeper.restore(&mut kept)?;
    let (workdir, Notes { units, weaving, stand_in, .. }) = (job.workdir, kept.notes);
    let (outputs, sources) = (Outputs::of(&units, workdir)?, Sources::of(&units, &workdir.project));
    let mut compiler = Compiler::new(units, workdir, job.cache);
    let edited = Vec::from_iter(kept.edited.iter().map(|path| workdir.project.join(path)));
    let recompiled = edited_tests::compile(&mut compiler, &sources, &outputs, &edited)?;
    let (loaded, steps) = (Default::default(), Steps::watch(&workdir.project, Vec::new()));
    Ok((Built { outputs, sources, compiler, loaded, steps }, Basis::Kept { weaving, recompiled, stand_in }))
}

/// What a run with the build's own tool has made and seen.
pub struct Made<'a> {
    pub units: &'a [Unit],
    pub steps: &'a Steps,
    pub weaving: &'a Weaving,
    pub observation: &'a Observation,
    pub analyses: BTreeMap<String, String>,
}

/// Keeps the build if a later command can go on from it.
pub fn keep(job: WeaveJob, keeper: &Keeper, Made { units, steps, weaving, observation, analyses }: Made) {
    let Some(stand_in) = StandIn::after(observation) else { return };
    let used = surroundings::resolved(units, &observation.suites, job.workdir);
    let Dependencies::Pinned(used) = surroundings::dependencies(&job.workdir.origin, Some(&used)) else {
        return;
    };
    if units.iter().filter(|unit| unit.is_test).all(|unit| is_only_compiled(unit, steps)) {
        let mutants = job.mutants.iter().copied().cloned().collect();
        let notes = Notes { mutants, analyses, units: units.to_vec(), weaving: weaving.clone(), stand_in };
        let classes: Vec<PathBuf> = weaving.overlay.0.values().chain([&weaving.runtime]).cloned().collect();
        keeper.keep(&notes, &classes, used);
    }
}

/// Whether a compiler alone has made the unit's classes, from files that nothing has generated or copied, and no later step of the
/// build has made anything of them.
fn is_only_compiled(unit: &Unit, steps: &Steps) -> bool {
    let files = |folder: &Path| {
        let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file.into_path())))
    };
    let classes = files(&unit.output).filter(|(_, file)| file.extension().is_some_and(|end| end == "class"));
    let Some((compiled, _)) = classes.min() else { return false };
    let names: HashSet<_> = unit.sources.iter().map(|source| source.file_name()).collect();
    // Without the names of their sources, nothing shows which classes an edit replaces.
    !unit.options.iter().any(|option| option.starts_with("-g:") && !option.contains("source"))
        && files(&unit.build_folder).all(|(time, file)| {
            !(names.contains(&file.file_name()) || time >= compiled && steps.ran_at(time))
        })
}
