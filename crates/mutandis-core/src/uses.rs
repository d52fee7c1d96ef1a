//! The uses of test files that no code names, which only running the tests can show.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use crate::opens::Watch;
use crate::outline::Outline;
use crate::worker::TestKey;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    /// It is absent if the use may act on any test.
    pub test: Option<TestKey>,
    pub path: String,
    pub means: Means,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Means {
    Code,
    Text,
    /// The path is that of a folder, which was listed.
    Names,
}

impl Use {
    /// For a use whose test is not known.
    pub fn by_any_test(path: &str, means: Means) -> Self {
        Self { test: None, path: path.to_owned(), means }
    }
}

/// Adds `uses` to the outlines. A file that may act on any test loses its outline, and so counts whole.
pub fn add_uses(uses: &[Use], tests: &[&TestKey], outlines: &mut Vec<Outline>) {
    let indices: HashMap<&TestKey, usize> = tests.iter().copied().zip(0..).collect();
    let mut by_path: HashMap<&Path, Vec<&Use>> = HashMap::new();
    uses.iter().for_each(|used| by_path.entry(used.path.as_ref()).or_default().push(used));
    outlines.retain_mut(|outline| {
        let declared: HashSet<usize> = outline.tests.iter().map(|&(test, _)| test).collect();
        for used in Path::new(&outline.file.path).ancestors().flat_map(|path| by_path.get(path)).flatten() {
            match (used.test.as_ref().map(|key| indices.get(key)), used.means) {
                (None, Means::Names) => outline.listers.extend(0..tests.len()),
                (None, _) => return false,
                (Some(test), Means::Names) => outline.listers.extend(test),
                (Some(test), Means::Text) => outline.users.extend(test),
                // Every test runs code of its own file, and the parts tell which.
                (Some(test), Means::Code) => {
                    outline.users.extend(test.filter(|test| !declared.contains(test)))
                }
            }
        }
        true
    });
}

/// Sees any program open the files of tests.
pub struct TestFileWatch {
    uses: Vec<Use>,
    watch: Watch,
}

impl TestFileWatch {
    pub fn start(project: &Path, uses: Vec<Use>) -> Self {
        Self { watch: Watch::of(project, uses.iter().map(|used| &used.path)), uses }
    }

    /// The uses that can be seen of these files: reading each, and listing its folder.
    pub fn reads_and_listings<'p>(paths: impl IntoIterator<Item = &'p String>) -> Vec<Use> {
        let mut uses = Vec::from_iter(paths.into_iter().map(|path| Use::by_any_test(path, Means::Text)));
        let folders: BTreeSet<&str> =
            uses.iter().map(|used| used.path.rsplit_once('/').map_or("", |(folder, _)| folder)).collect();
        let listings =
            Vec::from_iter(folders.into_iter().map(|folder| Use::by_any_test(folder, Means::Names)));
        uses.extend(listings);
        uses
    }

    /// Those that have happened since the last call.
    pub fn take(&self) -> Vec<Use> {
        self.watch.take().into_iter().map(|index| self.uses[index].clone()).collect()
    }
}
