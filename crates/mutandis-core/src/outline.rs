//! A file of tests, taken apart to tell which tests an edit to it can affect.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use regex::Regex;

use crate::SourceFile;
use crate::words::words;
use crate::worker::TestKey;

pub struct Outline<'f> {
    pub file: &'f SourceFile,
    /// All of its code, in order, without the comments and the blank space between the parts.
    pub parts: Vec<Part>,
    /// The words by which another file can use its code.
    pub names: Vec<String>,
    /// The modules that it loads before any test runs. Only the first file to load one has an effect by that.
    pub loads: Vec<String>,
    /// The index of each test that runs its code, with the offsets at which that test is declared. A test that has no
    /// offset may run any part.
    pub tests: Vec<(usize, Vec<usize>)>,
    /// The indices of the tests that were seen to use it in another way. All of its text counts for them.
    pub users: BTreeSet<usize>,
    /// Those that were seen to list its folder. Its path counts for them.
    pub listers: BTreeSet<usize>,
    /// A part that has a match may use any other part without naming it.
    pub reflection: Option<&'static Regex>,
}

pub struct Part {
    pub range: Range<usize>,
    pub text: String,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// It acts only as the test that it declares, or through code that has this name in it.
    Named(String),
    /// It may act in any test of its file, and the file's global code may use it.
    Local,
    /// The runner may use it for any test of its file, and no other code does.
    Fixture,
    /// It may act on any test of the project, as does code that runs when its file is loaded.
    Global,
}

impl<'f> Outline<'f> {
    pub fn new(file: &'f SourceFile) -> Self {
        let (parts, names, loads, tests, users, listers) = Default::default();
        Self { file, parts, names, loads, tests, users, listers, reflection: None }
    }

    pub fn add(&mut self, range: Range<usize>, role: Role) {
        self.parts.push(Part { text: self.file.text[range.clone()].to_owned(), range, role });
    }
}

/// How a language's tests are found in its files.
pub struct Finder {
    /// One of these texts shares a word with the key of each test that the file declares.
    pub clues: for<'o> fn(&'o Outline) -> Vec<&'o str>,
    /// The part of a key that says where its test is declared.
    pub family: fn(&TestKey) -> &str,
    /// See [`Backend::declarations`](crate::backend::Backend::declarations).
    pub declarations: fn(&TestKey, &SourceFile) -> Option<Vec<usize>>,
}

impl Finder {
    /// Adds each test to the outlines that declare it. Gives the indices of the tests that none does.
    pub fn place(&self, tests: &[&TestKey], outlines: &mut [Outline]) -> Vec<usize> {
        let mut by_clue: HashMap<String, BTreeSet<usize>> = HashMap::new();
        for (at, outline) in outlines.iter().enumerate() {
            for word in (self.clues)(outline).into_iter().flat_map(words) {
                by_clue.entry(word.to_owned()).or_default().insert(at);
            }
        }
        let (mut places, mut unplaced) = (HashMap::new(), Vec::new());
        for (index, &test) in tests.iter().enumerate() {
            let family = (self.family)(test);
            let found: &Vec<(usize, Vec<usize>)> = places.entry(family).or_insert_with(|| {
                let likely: BTreeSet<&usize> =
                    words(family).filter_map(|word| by_clue.get(word)).flatten().collect();
                likely
                    .into_iter()
                    .filter_map(|&at| Some((at, (self.declarations)(test, outlines[at].file)?)))
                    .collect()
            });
            found.iter().for_each(|(at, offsets)| outlines[*at].tests.push((index, offsets.clone())));
            unplaced.extend(found.is_empty().then_some(index));
        }
        unplaced
    }
}

/// Notes that `tests` may run any code of the files that declare others.
pub fn add_to_all(tests: &[usize], outlines: &mut [Outline]) {
    for outline in outlines.iter_mut().filter(|outline| !outline.tests.is_empty()) {
        outline.tests.extend(tests.iter().map(|&test| (test, Vec::new())));
    }
}
