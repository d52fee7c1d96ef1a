//! Finding the sources that the tests read. An edit reaches such a test, and a switch does not.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use mutandis_core::backend::Workdir;
use mutandis_core::opens::Watch;

use crate::build::unit::Unit;

pub struct ReadWatch<'a> {
    /// Their paths.
    sources: Vec<&'a String>,
    /// For each file of the watch that comes after the sources, the source that it may be a copy of.
    originals: Vec<&'a String>,
    watch: Watch,
}

impl<'a> ReadWatch<'a> {
    /// A build may also copy a source among the resources, perhaps with changes, so any file of its name counts.
    pub fn start(built: &Workdir, sources: Vec<&'a String>, units: &[Unit]) -> Self {
        let mut by_name: HashMap<_, Vec<&String>> = HashMap::new();
        sources
            .iter()
            .for_each(|&source| by_name.entry(Path::new(source).file_name()).or_default().push(source));
        let folders: BTreeSet<_> = units.iter().map(|unit| &unit.build_folder).collect();
        let (mut copies, mut originals) = (Vec::new(), Vec::new());
        for file in folders.into_iter().flat_map(walkdir::WalkDir::new).flatten() {
            for &source in by_name.get(&Some(file.file_name())).into_iter().flatten() {
                copies.push(file.path().to_string_lossy().into_owned());
                originals.push(source);
            }
        }
        let watch = Watch::of(&built.project, sources.iter().copied().chain(&copies));
        Self { sources, originals, watch }
    }

    /// The paths of the sources that were opened, and of those whose copies were.
    pub fn finish(self) -> (BTreeSet<String>, BTreeSet<String>) {
        let (direct, copied): (Vec<usize>, Vec<usize>) =
            self.watch.take().into_iter().partition(|&index| index < self.sources.len());
        (
            direct.into_iter().map(|index| self.sources[index].clone()).collect(),
            copied.into_iter().map(|index| self.originals[index - self.sources.len()].clone()).collect(),
        )
    }
}
