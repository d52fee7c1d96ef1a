//! Finding a project's sources, and their mutants.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use mutandis_core::backend::{Backend, FindJob, Findings};
use mutandis_core::lines::Lines;
use mutandis_core::names::{Names, expressions};
use mutandis_core::source::Skipped;
use mutandis_core::{Error, Mutant, MutantId, Result, SourceFile};
use regex::RegexSet;

use crate::inventory::Inventory;

/// The code that a command is about.
pub struct Scope {
    paths: Vec<PathBuf>,
    only: GlobSet,
    exclude: GlobSet,
    /// For the whole names of files, and of folders.
    excluded_names: [RegexSet; 2],
    only_functions: Functions,
    excluded_functions: Functions,
    pub narrowing: Narrowing,
}

/// Which of the mutants in a scope's files are wanted.
pub enum Narrowing {
    /// Those on these lines. A file that has no entry is wanted whole.
    Lines(Lines),
    /// These mutants of the code as it is now, whatever the operators and the rules are.
    Named(Vec<Mutant>),
    /// Those with these ids, unless a rule ignores them.
    Ids(BTreeSet<MutantId>),
}

/// Patterns for classes and functions. Those with a dot may start with a package.
#[derive(Default)]
struct Functions {
    all: Names,
    dotted: Names,
}

impl Functions {
    fn new(patterns: &[String]) -> Result<Self> {
        let dotted = Names::new(patterns.iter().filter(|pattern| pattern.contains(['.', '('])))?;
        Ok(Self { all: Names::new(patterns.iter().filter(|pattern| !pattern.contains('(')))?, dotted })
    }

    /// What is in a class and in none of its functions is a member with no name.
    fn holds(&self, mutant: &Mutant, package: impl Fn() -> String) -> bool {
        let is_class =
            mutant.function.rsplit('.').next().is_some_and(|own| own.starts_with(char::is_uppercase));
        let whole = || format!("{}.{}{}", package(), mutant.function, if is_class { "." } else { "" });
        self.all.matches(&mutant.function) || !self.dotted.is_empty() && self.dotted.matches(&whole())
    }
}

impl Scope {
    /// `paths` are relative to the root. Without any, the scope is the whole project.
    pub fn new(paths: Vec<PathBuf>, only: &[String], exclude: &[String]) -> Result<Self> {
        let (excluded_names, only_functions, excluded_functions) = Default::default();
        let (only, exclude) = (at_any_depth(only)?, at_any_depth(exclude)?);
        let narrowing = Narrowing::Lines(Lines::default());
        Ok(Self { paths, only, exclude, excluded_names, only_functions, excluded_functions, narrowing })
    }

    pub fn with_functions(self, only: &[String], exclude: &[String]) -> Result<Self> {
        Ok(Self {
            only_functions: Functions::new(only)?,
            excluded_functions: Functions::new(exclude)?,
            ..self
        })
    }

    pub fn without_names(self, files: &[String], folders: &[String]) -> Result<Self> {
        Ok(Self {
            excluded_names: [expressions(files, "^(?:", ")$")?, expressions(folders, "^(?:", ")$")?],
            ..self
        })
    }

    /// `sources` are the back end's own.
    pub fn holds_mutant(&self, mutant: &Mutant, backend: &dyn Backend, sources: &[SourceFile]) -> bool {
        let package = || source_of(sources, mutant).map(|own| backend.package(own)).unwrap_or_default();
        self.holds(&mutant.file)
            && (self.only_functions.all.is_empty() && self.only_functions.dotted.is_empty()
                || self.only_functions.holds(mutant, package))
            && !self.excluded_functions.holds(mutant, package)
    }

    /// Whether a mutant that the scope holds is also within its narrowing.
    pub fn wants(&self, mutant: &Mutant, sources: &[SourceFile]) -> bool {
        match &self.narrowing {
            Narrowing::Lines(lines) => !lines.0.contains_key(&mutant.file) || is_on(lines, sources, mutant),
            Narrowing::Named(named) => named.iter().any(|other| other.id == mutant.id),
            Narrowing::Ids(ids) => ids.contains(&mutant.id),
        }
    }

    pub fn holds(&self, file: &str) -> bool {
        (self.paths.is_empty() || self.paths.iter().any(|path| Path::new(file).starts_with(path)))
            && (self.only.is_empty() || self.only.is_match(file))
            && !self.exclude.is_match(file)
            && !file.rsplit('/').enumerate().any(|(at, name)| self.excluded_names[at.min(1)].is_match(name))
    }
}

/// A pattern matches a file, or a folder with all that is in it, at any depth.
fn at_any_depth(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let bare = pattern.trim_start_matches("./").trim_matches('/');
        for form in [format!("**/{bare}"), format!("**/{bare}/**")] {
            let glob = GlobBuilder::new(&form).literal_separator(true).build().map_err(|cause| {
                Error::input(format!("`{pattern}` is not a valid glob: {}", cause.kind()))
                    .help("a glob looks like `Price*.kt` or `billing/**`")
            })?;
            set.add(glob);
        }
    }
    set.build().map_err(|cause| Error::input(cause.to_string()))
}

pub struct Discovered {
    /// All of the back end's sources, in scope or not.
    pub sources: Vec<SourceFile>,
    /// What was found in scope.
    pub findings: Findings,
    /// The mutants of the scope's files that its narrowing leaves out.
    pub passed_over: Vec<Mutant>,
}

impl Discovered {
    pub fn source_of(&self, mutant: &Mutant) -> Option<&SourceFile> {
        source_of(&self.sources, mutant)
    }
}

/// `job` needs no sources yet.
pub fn discover(
    job: FindJob,
    inventory: &Inventory,
    backend: &dyn Backend,
    scope: &Scope,
) -> Result<Discovered> {
    let (sources, unreadable) = sources(job.root, inventory, backend);
    let is_in_focus = |file: &str| job.focus.is_none_or(|lines| lines.0.contains_key(file));
    let is_wanted = &|file: &str| scope.holds(file) && is_in_focus(file);
    let mut findings = match sources.iter().any(|source| is_in_focus(&source.path)) {
        true => backend.find(FindJob { sources: &sources, is_wanted, ..job })?,
        false => Findings::default(),
    };
    findings.skipped.extend(unreadable);
    findings.mutants.retain(|mutant| scope.holds_mutant(mutant, backend, &sources));
    findings.skipped.retain(|skipped| is_wanted(&skipped.file));
    if let Some(lines) = job.focus {
        findings.mutants.retain(|mutant| is_on(lines, &sources, mutant));
    }
    let passed_over = findings.mutants.extract_if(.., |mutant| !scope.wants(mutant, &sources)).collect();
    if let Narrowing::Named(named) = &scope.narrowing {
        let is_here = |mutant: &&Mutant| source_of(&sources, mutant).is_some();
        let to_try = |mutant: &Mutant| Mutant { ignored_by: None, reason: None, ..mutant.clone() };
        findings.mutants = named.iter().filter(is_here).map(to_try).collect();
        findings.mutants.sort_by(|a, b| (&a.file, a.start).cmp(&(&b.file, b.start)));
    }
    findings.mutants.shrink_to_fit();
    Ok(Discovered { sources, findings, passed_over })
}

/// The sources are in the order of their paths.
fn source_of<'s>(sources: &'s [SourceFile], mutant: &Mutant) -> Option<&'s SourceFile> {
    sources.binary_search_by(|own| own.path.cmp(&mutant.file)).ok().map(|at| &sources[at])
}

/// Whether `mutant` spans one of `lines`.
pub fn is_on(lines: &Lines, sources: &[SourceFile], mutant: &Mutant) -> bool {
    source_of(sources, mutant).is_some_and(|own| lines.touch(&mutant.file, own.lines_of_mutant(mutant)))
}

/// A back end's files, and those of them that cannot be read.
pub fn sources(root: &Path, inventory: &Inventory, backend: &dyn Backend) -> (Vec<SourceFile>, Vec<Skipped>) {
    let (mut sources, mut unreadable) = (Vec::new(), Vec::new());
    for path in paths(root, inventory, backend, &|path| backend.is_source(path)) {
        match backend.read(root, &path) {
            Ok(source) => sources.push(source),
            Err(skipped) => unreadable.push(skipped),
        }
    }
    (sources, unreadable)
}

/// The project's files that `is_wanted` picks, less what the back end's builds have made.
pub fn paths(
    root: &Path,
    inventory: &Inventory,
    backend: &dyn Backend,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    inventory.files(root, is_wanted, |folder| backend.is_build_output(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_files_and_folders_at_any_depth() {
        let scope = Scope::new(vec![], &["billing".into(), "P*.kt".into()], &["**/Old.kt".into()]).unwrap();
        assert!(
            scope.holds("src/billing/tax/Vat.kt") && scope.holds("src/Price.kt") && scope.holds("Price.kt")
        );
        assert!(!scope.holds("src/billing/Old.kt") && !scope.holds("src/Parts/Cart.kt"));
    }

    #[test]
    fn a_path_matches_whole_folder_names_only() {
        let scope = Scope::new(vec!["src/a".into()], &[], &[]).unwrap();
        assert!(scope.holds("src/a/B.kt") && !scope.holds("src/ab/B.kt"));
    }
}
