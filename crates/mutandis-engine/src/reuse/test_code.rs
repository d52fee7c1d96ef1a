//! The code that each test may run in the test files, so that an edit to one test leaves the verdicts of the others alone.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use mutandis_core::SourceFile;
use mutandis_core::outline::{Outline, Role};
use mutandis_core::words::words;

use super::Digest;
use super::digest::in_order;

#[derive(Debug, Default)]
pub struct TestCode {
    /// A hash for each test.
    pub of_tests: Vec<u128>,
    /// The files that those hashes stand for.
    pub files: Vec<String>,
    /// What of those files may act on any test, each by its name in a sentence.
    pub shared: BTreeMap<String, Digest>,
    /// Hashes of their parts. An edit that only adds tests keeps all of these.
    pub pieces: BTreeSet<u64>,
}

struct Files<'o> {
    outlines: Vec<&'o Outline<'o>>,
    /// The files that each word may name.
    by_name: HashMap<&'o str, Vec<usize>>,
    /// For each file, a hash of all its code and of that of the files which it leads to by their names.
    wholes: Vec<u128>,
}

/// One file's parts, as they refer to each other.
struct Parts<'o> {
    hashes: Vec<u128>,
    /// For each part, the other parts that it names, and the other files.
    named: Vec<(Vec<usize>, BTreeSet<usize>)>,
    /// The parts that may act in every test of the file.
    common: Vec<usize>,
    outline: &'o Outline<'o>,
}

impl TestCode {
    /// `all` are the project's test files, and `tests` is the number of tests.
    pub fn of(outlines: &[Outline], all: &[SourceFile], tests: usize) -> Self {
        // A file that declares no test is a helper, which a framework may find in ways of its own.
        let files = Files::of(outlines.iter().filter(|outline| !outline.tests.is_empty()).collect());
        let mut code = Self { of_tests: vec![0; tests], ..Self::default() };
        for (number, outline) in files.outlines.iter().enumerate() {
            let (parts, path) = (Parts::of(number, &files), &outline.file.path);
            let mut known: HashMap<&[usize], u128> = HashMap::new();
            for (test, offsets) in &outline.tests {
                let hash = *known.entry(offsets).or_insert_with(|| match offsets.is_empty() {
                    true => files.wholes[number],
                    false => parts.hash_from(parts.at(offsets).chain(parts.common.iter().copied()), &files),
                });
                code.of_tests[*test] = in_order([code.of_tests[*test], hash]);
            }
            let text = Digest::of(&(files.wholes[number], &outline.file.text)).number();
            for (tests, hash) in [(&outline.users, text), (&outline.listers, Digest::of(path).number())] {
                tests.iter().for_each(|&test| code.of_tests[test] = in_order([code.of_tests[test], hash]));
            }
            if outline.parts.iter().any(|part| part.role == Role::Global) {
                let starts =
                    parts.common.iter().copied().filter(|&part| outline.parts[part].role != Role::Fixture);
                code.shared.insert(path.clone(), Digest::of(&parts.hash_from(starts, &files)));
            }
            let loaded = outline
                .loads
                .iter()
                .map(|module| (format!("the tests' import of {module}"), Digest::default()));
            code.shared.extend(loaded);
            let common = in_order(parts.common.iter().map(|&part| parts.hashes[part]));
            code.pieces.extend(parts.hashes.iter().chain([&common]).map(|&hash| hash as u64));
            code.files.push(path.clone());
        }
        let outlined: HashSet<&String> = code.files.iter().collect();
        let helpers = all.iter().filter(|file| !outlined.contains(&file.path));
        for used in helpers.flat_map(|helper| files.named_in(&helper.text)) {
            code.shared.insert(code.files[used].clone(), Digest::of(&files.wholes[used]));
        }
        code
    }
}

impl<'o> Files<'o> {
    fn of(outlines: Vec<&'o Outline<'o>>) -> Self {
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (number, outline) in outlines.iter().enumerate() {
            outline.names.iter().for_each(|name| by_name.entry(name).or_default().push(number));
        }
        let mut files = Self { outlines, by_name, wholes: Vec::new() };
        let texts = |outline: &'o Outline| Vec::from_iter(outline.parts.iter().map(|part| &part.text));
        let hashes: Vec<u128> = files
            .outlines
            .iter()
            .map(|outline| Digest::of(&(&outline.file.path, texts(outline))).number())
            .collect();
        let uses = |outline: &&'o Outline| {
            texts(outline).into_iter().flat_map(|text| files.named_in(text)).collect()
        };
        let uses: Vec<BTreeSet<usize>> = files.outlines.iter().map(uses).collect();
        let whole = |file: usize| {
            in_order(reached([file], |file| uses[file].iter().copied()).into_iter().map(|file| hashes[file]))
        };
        files.wholes = (0..hashes.len()).map(whole).collect();
        files
    }

    fn named_in(&self, text: &str) -> BTreeSet<usize> {
        words(text).filter_map(|word| self.by_name.get(word)).flatten().copied().collect()
    }
}

impl<'o> Parts<'o> {
    fn of(file: usize, files: &Files<'o>) -> Self {
        let outline = files.outlines[file];
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (number, part) in outline.parts.iter().enumerate() {
            if let Role::Named(name) = &part.role {
                by_name.entry(name).or_default().push(number);
            }
        }
        let named_by = |number: usize| {
            let text = &outline.parts[number].text;
            let parts: BTreeSet<usize> =
                words(text).filter_map(|word| by_name.get(word)).flatten().copied().collect();
            let mut others = files.named_in(text);
            others.remove(&file);
            (parts.into_iter().filter(|&part| part != number).collect(), others)
        };
        let hashes =
            outline.parts.iter().map(|part| Digest::of(&(&outline.file.path, &part.text)).number()).collect();
        let mut parts = Self {
            hashes,
            named: (0..outline.parts.len()).map(named_by).collect(),
            common: Vec::new(),
            outline,
        };
        // A part that is no test, and that nothing names, can only be there for reflection or for the runner.
        let mut is_used: HashSet<usize> = parts.named.iter().flat_map(|(named, _)| named).copied().collect();
        is_used.extend(outline.tests.iter().flat_map(|(_, offsets)| parts.at(offsets)));
        let is_common =
            |part: &usize| !matches!(outline.parts[*part].role, Role::Named(_)) || !is_used.contains(part);
        parts.common = (0..outline.parts.len()).filter(is_common).collect();
        for (part, (named, _)) in outline.parts.iter().zip(&mut parts.named) {
            if outline.reflection.is_some_and(|reflection| reflection.is_match(&part.text)) {
                *named = (0..outline.parts.len()).collect();
            }
        }
        parts
    }

    /// The parts that hold these offsets.
    fn at<'s>(&'s self, offsets: &'s [usize]) -> impl Iterator<Item = usize> + 's {
        let parts = &self.outline.parts;
        let holder = |&offset: &usize| parts.partition_point(|part| part.range.end <= offset);
        offsets
            .iter()
            .map(move |offset| (holder(offset), offset))
            .filter_map(move |(part, offset)| parts.get(part)?.range.contains(offset).then_some(part))
    }

    /// A hash of `starts`, and of all code that any of them leads to by its name.
    fn hash_from(&self, starts: impl IntoIterator<Item = usize>, files: &Files) -> u128 {
        let parts = reached(starts, |part| self.named[part].0.iter().copied());
        let others: BTreeSet<usize> = parts.iter().flat_map(|&part| &self.named[part].1).copied().collect();
        in_order(
            parts.iter().map(|&part| self.hashes[part]).chain(others.iter().map(|&file| files.wholes[file])),
        )
    }
}

fn reached<Next: Iterator<Item = usize>>(
    starts: impl IntoIterator<Item = usize>,
    next: impl Fn(usize) -> Next,
) -> BTreeSet<usize> {
    let (mut all, mut open) = (BTreeSet::new(), Vec::from_iter(starts));
    while let Some(item) = open.pop() {
        if all.insert(item) {
            open.extend(next(item));
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is a part: `NAME ...`, or `- ...` for a local one, or `! ...` for a global one. Those of `t` and a digit
    /// are the tests with those numbers. The last file is a helper.
    fn code(texts: [&str; 3]) -> TestCode {
        let files: Vec<SourceFile> =
            ["a", "b", "kit"].iter().zip(texts).map(|(path, text)| SourceFile::new(*path, text)).collect();
        let mut outlines: Vec<Outline> = files.iter().map(Outline::new).collect();
        for outline in &mut outlines {
            outline.names.push(outline.file.path.clone());
            for (number, line) in outline.file.text.lines().enumerate() {
                let (start, name) =
                    (outline.file.line_start(number + 1).unwrap(), line.split(' ').next().unwrap());
                let role = match name {
                    "-" => Role::Local,
                    "!" => Role::Global,
                    _ => Role::Named(name.into()),
                };
                outline.add(start..start + line.len(), role);
                outline.tests.extend(name.strip_prefix('t').map(|test| (test.parse().unwrap(), vec![start])));
            }
        }
        TestCode::of(&outlines, &files, 4)
    }

    #[track_caller]
    fn assert_affects(before: [&str; 3], (old, new): (&str, &str), expected: &str) {
        let edited = before.map(|text| text.replace(old, new));
        let (before, after) = (code(before), code([&edited[0], &edited[1], &edited[2]]));
        let tests =
            (0..3).filter(|&test| before.of_tests[test] != after.of_tests[test]).map(|test| test.to_string());
        assert_eq!(if before.shared == after.shared { tests.collect() } else { "all".to_owned() }, expected);
    }

    #[test]
    fn an_edit_affects_the_tests_that_can_get_to_it() {
        assert_affects(["t0 X\nt1", "t2", ""], ("X", "Y"), "0");
        assert_affects(["t0 X\nt1 t0", "t2", ""], ("X", "Y"), "01");
        assert_affects(["deep X\nhelp deep\nt0\nt1 help", "t2", ""], ("X", "Y"), "1");
        assert_affects(["- X\nt0\nt1", "t2", ""], ("X", "Y"), "01");
        assert_affects(["unnamed X\nt0\nt1", "t2", ""], ("X", "Y"), "01");
        assert_affects(["t0 X\nt1", "t2 a", ""], ("X", "Y"), "02");
        assert_affects(["help X\n! help\nt0\nt1", "t2", ""], ("X", "Y"), "all");
        assert_affects(["t0 X\nt1", "t2", "- a"], ("X", "Y"), "all");
    }

    #[test]
    fn a_new_test_with_a_helper_of_its_own_affects_no_other_and_takes_no_piece_away() {
        let before = ["! setup\n- field\nt0\nt1", "t2", ""];
        assert_affects(before, ("t0\n", "t0\nhelp\nt3 help\n"), "");
        assert!(code(before).pieces.is_subset(&code(["! setup\n- field\nt0\nt3\nt1", "t2", ""]).pieces));
        assert!(!code(before).pieces.is_subset(&code(["! setup\n- field\n- more\nt0\nt1", "t2", ""]).pieces));
    }
}
