//! Compiling the woven program, and taking out the mutants that keep it from compiling.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use mutandis_core::process::gist;
use mutandis_core::{Error, Result, SourceFile, pattern};
use regex::Regex;
use serde::{Deserialize, Serialize};

pub use super::blame::Blame;
use super::blame::{Fault, blame};
use super::compiler::{Changes, Compiler};
use super::edited_tests::Recompiled;
use super::overlay::{self, Overlay};
use super::reach::{File, Sources};
use super::server::Compilation;
use crate::build::unit::Unit;
use crate::declaration::Reach;
use crate::kotlin::constants::{self, Constant};
use crate::kotlin::weave::with_getters;
use crate::language::Language;
use crate::woven::{Field, Plan, Woven};

static CRASH_SITE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"Method too large: \S+\.([^\s.]+) |(/[^\n:]*\.kt)"));

/// A production file or a test that reads a constant, with the mutants that are to be woven into it.
pub struct Target<'a> {
    pub source: &'a SourceFile,
    pub file: &'a File,
    plan: Plan,
    getters: Vec<Constant>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Weaving {
    pub overlay: Overlay,
    pub runtime: PathBuf,
    /// The mutants that are not woven, each with the reason.
    pub left_out: BTreeMap<usize, (Blame, String)>,
    /// The files whose functions note each entry.
    pub marked: HashSet<String>,
    /// For each target, a hash of its code before any mutant was taken out.
    first_texts: BTreeMap<PathBuf, String>,
}

impl<'a> Target<'a> {
    pub fn new(source: &'a SourceFile, file: &'a File, plan: Plan) -> Self {
        Self { source, file, plan, getters: Vec::new() }
    }

    fn is_kotlin(&self) -> bool {
        self.file.language == Language::Kotlin
    }
}

struct Weaver<'a, 'c> {
    compiler: &'c mut Compiler,
    sources: &'a Sources,
    targets: Vec<Target<'a>>,
    weaving: Weaving,
}

/// There must be a target.
pub fn weave_all<'a>(
    compiler: &mut Compiler,
    sources: &'a Sources,
    targets: Vec<Target<'a>>,
) -> Result<Weaving> {
    let runtime = compiler.runtime(&targets.iter().map(|target| target.file.unit).collect::<Vec<_>>())?;
    let mut weaver =
        Weaver { compiler, sources, targets, weaving: Weaving { runtime, ..Weaving::default() } };
    weaver.choose_getters();
    weaver.weaving.first_texts = weaver.texts();
    let mut result = weaver.compile_units();
    if matches!(&result, Err(error) if error.kind == mutandis_core::ErrorKind::Unsupported)
        && weaver.targets.iter().any(|target| !(target.getters.is_empty() && target.plan.entries.is_empty()))
    {
        weaver
            .targets
            .iter_mut()
            .for_each(|target| (target.getters, target.plan.entries) = Default::default());
        result = weaver.compile_units();
    }
    result.map(|()| weaver.weaving)
}

/// Adds some `recompiled` tests to the weaving of an earlier command. It fails if their edits change how anything else is woven.
pub fn weave_again<'a>(
    compiler: &mut Compiler,
    sources: &'a Sources,
    targets: Vec<Target<'a>>,
    (weaving, recompiled): (Weaving, &Recompiled),
) -> Result<Weaving> {
    let is_recompiled = |path: &PathBuf| recompiled.0.values().any(|part| part.files.contains(path));
    let others = |texts: &BTreeMap<PathBuf, String>| {
        Vec::from_iter(texts.clone().into_iter().filter(|(path, _)| !is_recompiled(path)))
    };
    let (left_out, changed) =
        (weaving.left_out.clone(), Error::unsupported("the edited tests change how the mutants are woven"));
    let mut weaver = Weaver { compiler, sources, targets, weaving };
    weaver.choose_getters();
    if others(&weaver.texts()) != others(&weaver.weaving.first_texts) {
        return Err(changed);
    }
    let units = &weaver.compiler.units;
    weaver.targets.retain(|target| !units[target.file.unit].is_test || is_recompiled(&target.file.path));
    weaver.leave_out(left_out.clone());
    weaver.leave_out_unswitchable();
    for (&unit, part) in &recompiled.0 {
        weaver.weaving.overlay.0.get(&unit).into_iter().try_for_each(|classes| part.remove_from(classes))?;
        weaver.compile_unit(unit, Some(&part.files))?;
    }
    if weaver.weaving.left_out.len() == left_out.len() { Ok(weaver.weaving) } else { Err(changed) }
}

impl Weaver<'_, '_> {
    fn texts(&self) -> BTreeMap<PathBuf, String> {
        let hashed = |target: &Target| {
            let woven = with_getters(&target.source.text, target.plan.wraps(), &target.getters);
            (target.file.path.clone(), blake3::hash(woven.text.as_bytes()).to_string())
        };
        self.targets.iter().map(hashed).collect()
    }

    fn choose_getters(&mut self) {
        let in_constant = |target: &Target| {
            let constants = constants::survey(&target.file.text).constants;
            target
                .plan
                .sites
                .iter()
                .any(|site| constants.iter().any(|constant| constant.range.contains(&site.host.start)))
        };
        if !self.targets.iter().filter(|target| target.is_kotlin()).any(in_constant) {
            return;
        }
        let position: HashMap<_, _> =
            self.targets.iter().enumerate().map(|(at, target)| (target.file.path.clone(), at)).collect();
        let kotlin = || self.sources.files.iter().filter(|file| file.language == Language::Kotlin);
        let files: Vec<(&str, bool)> =
            kotlin().map(|file| (file.text.as_str(), position.contains_key(&file.path))).collect();
        for (file, getters) in kotlin().zip(constants::getters(&files, self.sources.java_words.clone())) {
            if let Some(&at) = position.get(&file.path) {
                self.targets[at].getters = getters;
            }
        }
    }

    fn compile_units(&mut self) -> Result<()> {
        self.leave_out_unswitchable();
        (self.weaving.overlay, self.weaving.marked) = Default::default();
        (0..self.compiler.units.len()).try_for_each(|unit| self.compile_unit(unit, None))
    }

    /// Of the files that only use woven code, it needs to compile `only` some, if those are given.
    fn compile_unit(&mut self, unit: usize, only: Option<&BTreeSet<PathBuf>>) -> Result<()> {
        let classes = self.compile_woven(unit)?;
        let is_woven = classes.is_some();
        let classes = if is_woven { classes } else { self.compile_users(unit, only)? };
        let is_marked =
            |target: &&Target| is_woven && target.file.unit == unit && !target.plan.entries.is_empty();
        self.weaving
            .marked
            .extend(self.targets.iter().filter(is_marked).map(|target| target.source.path.clone()));
        let Some(classes) = classes else { return Ok(()) };
        if !Unit::any_is_a_module(&self.compiler.units) {
            overlay::copy_into(&self.weaving.runtime, &classes)?;
        }
        match self.weaving.overlay.0.get(&unit) {
            Some(earlier) => overlay::copy_into(&classes, earlier)?,
            None => drop(self.weaving.overlay.0.insert(unit, classes)),
        }
        Ok(())
    }

    fn leave_out_unswitchable(&mut self) {
        let unswitchable =
            self.targets.iter().flat_map(|target| &target.plan.sites).filter(|site| site.wrap.is_none());
        let mut blamed: BTreeMap<_, _> = unswitchable
            .map(|site| {
                (site.number, (Blame::Bystander, "a switch there would change the program".to_owned()))
            })
            .collect();
        for target in
            self.targets.iter().filter(|target| target.is_kotlin() && target.file.text.contains("const"))
        {
            for constant in constants::survey(&target.file.text).constants {
                let stays = !target.getters.iter().any(|getter| getter.range == constant.range);
                let inside = target
                    .plan
                    .sites
                    .iter()
                    .filter(|site| stays && constant.range.contains(&site.host.start));
                blamed.extend(inside.map(|site| {
                    (site.number, (Blame::Bystander, format!("{} must stay a constant", constant.name)))
                }));
            }
        }
        self.leave_out(blamed);
    }

    fn leave_out(&mut self, mut blamed: BTreeMap<usize, (Blame, String)>) {
        for site in self.targets.iter_mut().flat_map(|target| &mut target.plan.sites) {
            if matches!(blamed.get(&site.number), Some((Blame::Watch, _))) {
                site.watch.clear();
                blamed.remove(&site.number);
            }
        }
        self.targets
            .iter_mut()
            .for_each(|target| target.plan.sites.retain(|site| !blamed.contains_key(&site.number)));
        self.weaving.left_out.extend(blamed);
    }

    /// Gives nothing if the unit has no mutant left to weave.
    fn compile_woven(&mut self, unit: usize) -> Result<Option<PathBuf>> {
        // Java files compile apart from each other. So those with errors are mended before all are compiled again.
        let mut failing: HashSet<PathBuf> = HashSet::new();
        loop {
            let mut targets: Vec<&Target> =
                self.targets.iter().filter(|target| target.file.unit == unit).collect();
            if targets.iter().all(|target| target.plan.sites.is_empty() && target.getters.is_empty()) {
                return Ok(None);
            }
            targets.retain(|target| failing.is_empty() || failing.contains(&target.file.path));
            let woven: Vec<Woven> = targets
                .iter()
                .map(|target| with_getters(&target.source.text, target.plan.wraps(), &target.getters))
                .collect();
            let edits: Vec<SourceFile> = targets
                .iter()
                .zip(&woven)
                .map(|(target, woven)| SourceFile::new(&target.source.path, &woven.text))
                .collect();
            let changes = Changes {
                edits: &edits,
                // Only Kotlin copies woven code from the classes that it is compiled against.
                upstream: targets[0].is_kotlin().then_some(&self.weaving.overlay),
                runtime: Some(&self.weaving.runtime),
            };
            let compiled = self.compiler.edited(unit, changes)?;
            let compilation = &compiled.compilation;
            let mut blamed = BTreeMap::new();
            if compiled.generates {
                blamed = constants_of(&targets, "an annotation processor may copy the constant's value");
            }
            if compilation.succeeded && blamed.is_empty() {
                if failing.is_empty() {
                    return Ok(Some(compiled.classes));
                }
                failing.clear();
                continue;
            }
            let has_errors = |target: &&&Target| {
                !target.is_kotlin() && compilation.errors.iter().any(|error| error.file == target.file.path)
            };
            failing = targets.iter().filter(has_errors).map(|target| target.file.path.clone()).collect();
            for ((target, woven), edit) in targets.iter().zip(&woven).zip(&edits) {
                let errors = compilation.errors.iter().filter(|error| error.file == target.file.path);
                let faults: Vec<Fault> = errors
                    .map(|error| Fault {
                        origin: woven.origin(error.offset_in(edit)),
                        message: error.message.clone(),
                    })
                    .collect();
                blamed.extend(blame(target.file, &target.plan.sites, &faults));
            }
            if blamed.is_empty() {
                blamed = blame_from_afar(&targets, compilation);
            }
            if blamed.is_empty() {
                blamed = constants_of(&targets, &gist(&compilation.output));
            }
            if blamed.is_empty() {
                return Err(self.refusal(unit, compilation));
            }
            self.leave_out(blamed);
        }
    }

    /// Inline functions and constants are copied into their users, who need the woven ones.
    fn compile_users(&mut self, unit: usize, only: Option<&BTreeSet<PathBuf>>) -> Result<Option<PathBuf>> {
        let mut changed = Vec::new();
        let is_marked = |target: &Target| self.weaving.marked.contains(&target.source.path);
        for target in self.targets.iter().filter(|target| target.is_kotlin() && target.file.unit < unit) {
            let offsets = target
                .plan
                .sites
                .iter()
                .map(|site| site.host.start)
                .chain(target.plan.entries.iter().map(|entry| entry.host.start).filter(|_| is_marked(target)))
                .chain(target.getters.iter().map(|getter| getter.equals));
            changed.extend(
                offsets.filter_map(|offset| Some((target.file, target.file.declaration_at(offset)?))),
            );
        }
        let mut files = self
            .sources
            .affected(changed, |reach| reach == Reach::Copied)
            .files
            .remove(&unit)
            .unwrap_or_default();
        files.retain(|file| only.is_none_or(|only| only.contains(file)));
        if files.is_empty() {
            return Ok(None);
        }
        let changes = Changes {
            edits: &[],
            upstream: Some(&self.weaving.overlay),
            runtime: Some(&self.weaving.runtime),
        };
        let compiled = self.compiler.part(unit, &files, changes)?;
        if compiled.compilation.succeeded {
            Ok(Some(compiled.classes))
        } else {
            Err(self.refusal(unit, &compiled.compilation))
        }
    }

    fn refusal(&self, unit: usize, compilation: &Compilation) -> Error {
        Error::unsupported(format!(
            "{} does not compile outside its build: {}",
            self.compiler.units[unit].name,
            gist(&compilation.output)
        ))
    }
}

/// The mutants that are switched at the reads of constants.
fn constants_of(targets: &[&Target], reason: &str) -> BTreeMap<usize, (Blame, String)> {
    let sites = targets.iter().flat_map(|target| &target.plan.sites);
    let reason = || (Blame::Bystander, reason.to_owned());
    sites.filter(|site| site.field == Some(Field::Constant)).map(|site| (site.number, reason())).collect()
}

/// Whether the mutant at an offset of a file is a suspect.
type Suspicion<'a> = &'a dyn Fn(&Target, usize) -> bool;

/// For a failure that points at no mutant. Errors then come from an inferred type that a mutant
/// has changed, and a crash from a method that has grown too large. Half of the suspects go.
fn blame_from_afar(targets: &[&Target], compilation: &Compilation) -> BTreeMap<usize, (Blame, String)> {
    let clues: Vec<&str> = CRASH_SITE
        .captures_iter(&compilation.output)
        .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
        .collect();
    let is_named =
        |name: &str| !name.is_empty() && clues.iter().any(|clue| clue.split('$').next() == Some(name));
    let suspects = |test: Suspicion| -> Vec<usize> {
        targets
            .iter()
            .flat_map(|target| target.plan.sites.iter().filter(|site| test(target, site.host.start)))
            .map(|site| site.number)
            .collect()
    };
    let groups: [Suspicion; 3] = [
        &|target, at| {
            compilation.errors.is_empty()
                && target.file.declaration_at(at).is_some_and(|declaration| is_named(&declaration.name))
        },
        &|target, _| {
            compilation.errors.is_empty()
                && clues.iter().any(|clue| target.file.path == std::path::Path::new(clue))
        },
        &|target, at| {
            target.file.declaration_at(at).is_some_and(|declaration| {
                declaration.reach == Reach::Inferred && compilation.output.contains(&declaration.name)
            })
        },
    ];
    let numbers = groups.into_iter().map(suspects).find(|numbers| !numbers.is_empty()).unwrap_or_default();
    let reason = compilation.output.lines().next().unwrap_or_default();
    numbers[numbers.len() / 2..]
        .iter()
        .map(|&number| (number, (Blame::Bystander, reason.to_owned())))
        .collect()
}
