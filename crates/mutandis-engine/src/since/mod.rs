//! The mutants that a branch's changes concern: those on and near its lines, and those that its changed tests reach.

mod dropped;
mod git;
mod layout;
mod nearby;
mod spot;
mod touched;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use mutandis_core::backend::Backend;
use mutandis_core::lines::Lines;
use mutandis_core::report::Since;
use mutandis_core::{IoContext, MutantId, Result, SourceFile, encoding};
use similar::{Algorithm, DiffOp, DiffTag};

use self::dropped::{Edit, Role};
use self::git::{Change, Difference};
use self::layout::matters;
use self::nearby::Nearby;
pub use self::spot::Spot;
use self::touched::{ChangedFile, amended_by, touched};
use crate::inventory::Inventory;
use crate::reach::Reach;
use crate::{Job, discovery};

pub struct Changes {
    pub since: Since,
    /// Those of the sources, as they are now.
    pub lines: Lines,
    /// Those, and the untouched ones on which the edits to the sources may have cost a catch.
    pub nearby: Lines,
    /// Whether the merge base may have run a test that no longer runs, though its own lines are the same.
    pub may_drop_tests: bool,
    /// The merge base cannot be made again without them.
    pub removed_submodules: Vec<String>,
    all: Vec<Change>,
    /// For each edited source, its path at the merge base, and how its lines have changed.
    edits: HashMap<String, (String, Vec<DiffOp>)>,
    old_tests: Vec<ChangedFile>,
    new_tests: Vec<ChangedFile>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Base,
    Current,
}

impl Changes {
    pub fn since(root: &Path, inventory: &Inventory, name: &str, backends: &[&dyn Backend]) -> Result<Self> {
        let is_source = |path: &str| backends.iter().any(|own| own.is_source(path));
        let is_test = |path: &str| backends.iter().any(|own| own.is_test(path));
        let is_output = |path: &str| {
            Path::new(path)
                .ancestors()
                .skip(1)
                .any(|folder| backends.iter().any(|own| own.is_build_output(&root.join(folder))))
        };
        let commit = git::merge_base(root, name)?;
        // A file that is gone was tracked.
        let is_wanted =
            |path: &str| inventory.tracks(path.as_ref()) || !root.join(path).exists() || !is_output(path);
        let Difference { changes: all, removed_submodules } = git::changes(root, &commit, is_wanted)?;
        let mut may_drop_tests = !removed_submodules.is_empty();
        let (mut lines, mut old_tests, mut new_tests) = (Lines::default(), Vec::new(), Vec::new());
        let (mut nearby, mut edits) = (Nearby::default(), HashMap::new());
        for Change { old_path, old, new_path } in &all {
            let path = old_path.iter().chain(new_path).next().map_or("", String::as_str);
            let is_code = old_path.iter().chain(new_path).any(|path| is_source(path) || is_test(path));
            if !is_code && may_drop_tests {
                continue;
            }
            let new =
                new_path.iter().flat_map(|path| std::fs::read(root.join(path))).next().unwrap_or_default();
            let [old, new] =
                [old, &new].map(|bytes| encoding::decode(bytes, encoding::likeliest(bytes, || None)));
            let steps = diff(&old, &new);
            let (mut removed, added) = differences(&steps);
            may_drop_tests |= Edit {
                role: if is_test(path) {
                    Role::Test
                } else if is_source(path) {
                    Role::Source
                } else {
                    Role::Other
                },
                path,
                is_renamed: old_path.is_some() && old_path != new_path,
                old: &lines_of(&old),
                removed: &Vec::from_iter(removed.iter().cloned().flatten().map(|line| line - 1)),
                new: &new,
            }
            .may_drop_tests();
            removed.extend(amended(&old, &new, &steps));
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
            let added = with_code(&added, &lines_of(&new), path);
            lines.0.extend(
                new_path
                    .clone()
                    .filter(|path| is_source(path) && !added.is_empty())
                    .map(|path| (path, added)),
            );
            if let Some(old_path) = old_path.as_ref().filter(|path| is_source(path)) {
                nearby.add(new_path.as_ref(), &lines_of(&old), &lines_of(&new), &steps);
                edits.extend(new_path.clone().map(|path| (path, (old_path.clone(), steps))));
            }
        }
        let searched = backends.iter().filter(|_| nearby.has_calls());
        let sources: Vec<SourceFile> =
            searched.flat_map(|&backend| discovery::sources(root, inventory, backend).0).collect();
        let mut nearby = nearby.lines(&sources);
        lines.0.iter().for_each(|(path, lines)| {
            nearby.0.entry(path.clone()).or_default().extend(lines.iter().cloned())
        });
        Ok(Self {
            since: Since { name: name.to_owned(), commit },
            lines,
            nearby,
            edits,
            may_drop_tests,
            removed_submodules,
            all,
            old_tests,
            new_tests,
        })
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
        let files: Vec<SourceFile> =
            discovery::paths(root, job.workspace.inventory(), backend, &|path| backend.is_test(path))
                .into_iter()
                .filter_map(read)
                .collect();
        let all: Vec<_> = reach.tests.iter().map(|(key, _)| key).collect();
        let chosen: HashSet<_> =
            self.tests(version, backend).flat_map(|own| touched(backend, own, &all, &files)).collect();
        self.among(version, job, reach.of(|test| chosen.contains(test), version == Version::Base))
    }

    /// Those of the job's mutants that have lost a test since the merge base, given the traces of both versions.
    pub fn losers(&self, job: Job, base: &Reach, now: &Reach) -> Vec<usize> {
        let paths: HashMap<&str, &str> = self
            .all
            .iter()
            .filter_map(|change| change.old_path.as_deref().zip(change.new_path.as_deref()))
            .collect();
        self.among(Version::Base, job, dropped::losers(base, now, |path| paths.get(path).unwrap_or(&path)))
    }

    /// The indices in the job of some mutants of one version, each of which comes with its file.
    fn among<'m>(
        &self,
        version: Version,
        job: Job,
        mutants: impl IntoIterator<Item = (&'m String, &'m MutantId)>,
    ) -> Vec<usize> {
        let (files, ids): (HashSet<_>, HashSet<_>) = mutants.into_iter().unzip();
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

    /// The lines to look for mutants on, unless changed or dropped tests may lead to others.
    pub fn focus(&self, backend: &dyn Backend) -> Option<&Lines> {
        let has_tests =
            [Version::Base, Version::Current].iter().any(|&version| self.has_tests(version, backend));
        Some(&self.nearby).filter(|_| !has_tests && !self.may_drop_tests)
    }

    /// Where a mutant on an untouched line is at the merge base.
    pub fn at_the_base(&self, mut spot: Spot) -> Option<Spot> {
        let Some((old_path, steps)) = self.edits.get(&spot.file) else { return Some(spot) };
        let mut steps = steps.iter().map(DiffOp::as_tag_tuple);
        let (_, old, new) =
            steps.find(|(tag, _, new)| *tag == DiffTag::Equal && new.contains(&(spot.line - 1)))?;
        (spot.file, spot.line) = (old_path.clone(), spot.line - new.start + old.start);
        Some(spot)
    }

    /// What git tracked at the merge base, and perhaps more.
    pub fn base_inventory(&self, now: &Inventory) -> Inventory {
        now.with(self.all.iter().filter_map(|change| change.old_path.clone()))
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
    text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')).collect()
}

/// Those of `lines`, from 1, that are neither blank nor a comment. A mutant of many lines is not changed by one of those.
fn with_code(lines: &[Range<usize>], text: &[&str], path: &str) -> Vec<Range<usize>> {
    let comment = if path.ends_with(".py") { "#" } else { "//" };
    let has_code = |line: &usize| {
        let code = text[line - 1].trim();
        let is_a_block_comment = code.starts_with("/*") && code.find("*/") == Some(code.len() - 2);
        !(code.is_empty() || code.starts_with(comment) || is_a_block_comment)
    };
    let lines: Vec<usize> = lines.iter().cloned().flatten().filter(has_code).collect();
    lines.chunk_by(|line, next| line + 1 == *next).map(|run| run[0]..run[run.len() - 1] + 1).collect()
}

/// The steps that lead from the lines of one text to those of the other. Line endings do not count.
fn diff(old: &str, new: &str) -> Vec<DiffOp> {
    similar::capture_diff_slices(Algorithm::Patience, &lines_of(old), &lines_of(new))
}

/// The old lines, from 1, whose tests may reach less because of what was only inserted, such as a mark that skips one.
fn amended(old: &str, new: &str, steps: &[DiffOp]) -> Vec<Range<usize>> {
    let [old, new] = [old, new].map(lines_of);
    let insertions = steps.iter().map(DiffOp::as_tag_tuple).filter(|step| step.0 == DiffTag::Insert);
    insertions.filter_map(|(_, at, inserted)| amended_by(&old, at.start, &new[inserted])).collect()
}

/// The lines, from 1, that only the old text has, and those that only the new one has.
fn differences(steps: &[DiffOp]) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for (tag, old, new) in steps.iter().map(DiffOp::as_tag_tuple) {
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
            let (removed, added) = differences(&diff(&old, &new));
            let rest = |text: &str, lines: &[Range<usize>]| {
                let kept = (1..).zip(text.lines()).filter(|(line, _)| !lines.iter().any(|own| own.contains(line)));
                kept.map(|(_, own)| own.to_owned()).collect::<Vec<_>>()
            };
            prop_assert_eq!(rest(&old, &removed), rest(&new, &added));
        }
    }
}
