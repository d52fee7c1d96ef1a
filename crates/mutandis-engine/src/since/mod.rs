//! The mutants that a branch's changes concern: those on its lines, and those that its changed tests reach.

mod git;
mod touched;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use mutandis_core::backend::Backend;
use mutandis_core::lines::Lines;
use mutandis_core::report::Since;
use mutandis_core::{IoContext, Result, SourceFile};
use similar::{Algorithm, DiffTag};

use self::git::Change;
use self::touched::{ChangedFile, amended_by, matters, touched};
use crate::reach::Reach;
use crate::{Job, discovery};

pub struct Changes {
    pub since: Since,
    /// Those of the sources, as they are now.
    pub lines: Lines,
    all: Vec<Change>,
    old_tests: Vec<ChangedFile>,
    new_tests: Vec<ChangedFile>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Base,
    Current,
}

impl Changes {
    pub fn since(root: &Path, name: &str, backends: &[&dyn Backend]) -> Result<Self> {
        let is_source = |path: &str| backends.iter().any(|own| own.is_source(path));
        let is_test = |path: &str| backends.iter().any(|own| own.is_test(path));
        let is_output = |path: &str| {
            Path::new(path)
                .ancestors()
                .skip(1)
                .any(|folder| backends.iter().any(|own| own.is_build_output(&root.join(folder))))
        };
        let commit = git::merge_base(root, name)?;
        let all = git::changes(root, &commit, |path| !is_output(path))?;
        let (mut lines, mut old_tests, mut new_tests) = (Lines::default(), Vec::new(), Vec::new());
        for Change { old_path, old, new_path } in &all {
            if !old_path.iter().chain(new_path).any(|path| is_source(path) || is_test(path)) {
                continue;
            }
            let new =
                new_path.iter().flat_map(|path| std::fs::read(root.join(path))).next().unwrap_or_default();
            let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(&new));
            let (mut removed, added) = differences(&old, &new);
            removed.extend(amended(&old, &new));
            let version = |path: &Option<String>, text: &str, lines: &Vec<Range<usize>>| {
                let file = SourceFile::new(path.as_ref().filter(|path| is_test(path))?, text);
                let text: Vec<&str> = text.lines().collect();
                let is_changed = lines
                    .iter()
                    .cloned()
                    .flatten()
                    .any(|line| text.get(line - 1).is_some_and(|own| matters(own)));
                is_changed.then(|| ChangedFile { file, lines: lines.clone() })
            };
            // A test that is renamed may no longer be found, and the other way round.
            let whole = |text: &str| Vec::from_iter(std::iter::once(1..text.lines().count() + 1));
            let stays = |path: &Option<String>| path.as_deref().is_some_and(is_test);
            old_tests.extend(version(old_path, &old, &if stays(new_path) { removed } else { whole(&old) }));
            new_tests.extend(version(
                new_path,
                &new,
                &if stays(old_path) { added.clone() } else { whole(&new) },
            ));
            lines.0.extend(
                new_path
                    .clone()
                    .filter(|path| is_source(path) && !added.is_empty())
                    .map(|path| (path, added)),
            );
        }
        Ok(Self { since: Since { name: name.to_owned(), commit }, lines, all, old_tests, new_tests })
    }

    fn tests<'s>(
        &'s self,
        version: Version,
        backend: &'s dyn Backend,
    ) -> impl Iterator<Item = &'s ChangedFile> {
        let files = if version == Version::Base { &self.old_tests } else { &self.new_tests };
        files.iter().filter(|own| backend.is_test(&own.file.path))
    }

    /// Whether lines of that version's tests are missing from the other.
    pub fn has_tests(&self, version: Version, backend: &dyn Backend) -> bool {
        self.tests(version, backend).next().is_some()
    }

    /// Those of the job's mutants that the changed tests of one version reach, given that version's trace.
    pub fn reached(&self, version: Version, job: Job, root: &Path, reach: &Reach) -> Vec<usize> {
        let backend = job.backend;
        let read = |path: String| backend.read(root, &path).ok();
        let files: Vec<SourceFile> = discovery::paths(root, backend, &|path| backend.is_test(path))
            .into_iter()
            .filter_map(read)
            .collect();
        let all: Vec<_> = reach.tests.iter().map(|(key, _)| key).collect();
        let chosen: HashSet<_> =
            self.tests(version, backend).flat_map(|own| touched(backend, own, &all, &files)).collect();
        let (files, ids): (HashSet<_>, HashSet<_>) =
            reach.of(|test| chosen.contains(test), version == Version::Base).unzip();
        // A file that is renamed gives all of its mutants new ids.
        let renamed = self.all.iter().filter(|own| version == Version::Base && own.old_path != own.new_path);
        let renamed: HashSet<&String> = renamed
            .filter(|own| own.old_path.as_ref().is_some_and(|old| files.contains(old)))
            .flat_map(|own| &own.new_path)
            .collect();
        (0..job.mutants.len())
            .filter(|&at| ids.contains(&job.mutants[at].id) || renamed.contains(&job.mutants[at].file))
            .collect()
    }

    /// The lines to look for mutants on, unless changed tests may lead to others.
    pub fn focus(&self, backend: &dyn Backend) -> Option<&Lines> {
        let has_tests =
            [Version::Base, Version::Current].iter().any(|&version| self.has_tests(version, backend));
        Some(&self.lines).filter(|_| !has_tests)
    }

    /// Turns a copy of the project into the merge base. Links stay as they are, so nothing is written through one.
    pub fn undo_in(&self, copy: &Path) -> Result<()> {
        let is_plain = |file: &std::path::PathBuf| {
            file.ancestors().take_while(|own| *own != copy).all(|own| !own.is_symlink())
        };
        for file in self.all.iter().flat_map(|own| &own.new_path).map(|path| copy.join(path)).filter(is_plain)
        {
            let _ = std::fs::remove_file(&file);
            file.ancestors()
                .skip(1)
                .take_while(|own| *own != copy)
                .for_each(|folder| drop(std::fs::remove_dir(folder)));
        }
        for change in &self.all {
            let Some(file) = change.old_path.as_ref().map(|path| copy.join(path)).filter(is_plain) else {
                continue;
            };
            let mode = if change.old.starts_with(b"#!") { 0o755 } else { 0o644 };
            std::fs::create_dir_all(file.parent().unwrap_or(copy))
                .and_then(|()| std::fs::write(&file, &change.old))
                .and_then(|()| {
                    std::fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(mode))
                })
                .cannot("write", &file)?;
        }
        Ok(())
    }
}

fn lines_of(text: &str) -> Vec<&str> {
    text.trim_start_matches('\u{feff}').lines().collect()
}

/// The old lines, from 1, whose tests may reach less because of what was only inserted, such as a mark that skips one.
fn amended(old: &str, new: &str) -> Vec<Range<usize>> {
    let [old, new] = [old, new].map(lines_of);
    let changes = similar::capture_diff_slices(Algorithm::Patience, &old, &new);
    let insertions = changes.iter().map(similar::DiffOp::as_tag_tuple).filter(|own| own.0 == DiffTag::Insert);
    insertions.filter_map(|(_, at, inserted)| amended_by(&old, at.start, &new[inserted])).collect()
}

/// The lines, from 1, that only the old text has, and those that only the new one has. Line endings do not count.
fn differences(old: &str, new: &str) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let [old, new] = [old, new].map(lines_of);
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for (tag, old, new) in similar::capture_diff_slices(Algorithm::Patience, &old, &new)
        .iter()
        .map(similar::DiffOp::as_tag_tuple)
    {
        for (lines, own) in [(&mut removed, old), (&mut added, new)] {
            lines.extend((tag != DiffTag::Equal && !own.is_empty()).then_some(own.start + 1..own.end + 1));
        }
    }
    (removed, added)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn two_texts_are_the_same_without_their_differences(old in "([abé]?\r?\n){0,9}a?", new in "([abé]?\n){0,9}b?") {
            let (removed, added) = differences(&old, &new);
            let rest = |text: &str, lines: &[Range<usize>]| {
                let kept = (1..).zip(text.lines()).filter(|(line, _)| !lines.iter().any(|own| own.contains(line)));
                kept.map(|(_, own)| own.to_owned()).collect::<Vec<_>>()
            };
            prop_assert_eq!(rest(&old, &removed), rest(&new, &added));
        }
    }
}
