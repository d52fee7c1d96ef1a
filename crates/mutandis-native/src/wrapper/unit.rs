//! One source of a compiler's command: preprocess it, read it, weave it and compile it.

use std::collections::HashMap;
use std::fs;
use std::mem::take;
use std::ops::Range;
use std::path::Path;

use mutandis_core::process::gist;
use mutandis_core::source::{DEEPEST_NESTING, Skipped};
use mutandis_core::{Error, IoContext, Result, SourceFile};

use super::apart::{Ending, apart};
use super::blame::blame;
use super::compiler::Compiler;
use super::hook::{Purpose, Reading};
use super::own::Own;
use super::repeats::Place;
use super::{IN_A_WORKER, dialect};
use crate::clang::Parsed;
use crate::evidence::facts::Facts;
use crate::find::{Change, find};
use crate::record::{Noted, Record, State};
use crate::syntax::Tree;
use crate::text::origins::Origins;
use crate::text::preprocessed::Preprocessed;
use crate::weave::{ARM, GLUE, Site, Weaver};
use crate::{layout, outside, table};

const MOST_ROUNDS: usize = 12;

pub struct Job<'a> {
    pub compiler: &'a Compiler,
    pub reading: &'a Reading,
    /// Of the source, in the command line.
    pub number: usize,
    pub object: &'a Path,
    /// The wrapper's.
    pub folder: &'a Path,
    pub scratch: &'a Path,
}

impl Job<'_> {
    /// Saves the record, and returns whether it made the object. If not, the user's own command must.
    pub fn compile_apart(&self, mut record: Record) -> Result<bool> {
        let ending = apart(|| {
            let is_made =
                self.compile(&mut record).map_err(|error| record.give_up(error.message)) == Ok(true);
            record.save(self.folder).map(|()| is_made)
        });
        let reason = match ending.cannot("start", "a process".as_ref())? {
            Ending::Answered(is_made) => return Ok(is_made),
            Ending::Failed => return Err(Error::internal(format!("cannot weave {}", record.source))),
            Ending::OutOfStack => format!("it nests more than {DEEPEST_NESTING} levels deep"),
            Ending::Crashed => "libclang crashes on it".to_owned(),
        };
        let mut record = Record::load(self.folder, record.id).unwrap_or(record);
        record.skipped.push(Skipped::file(&record.source, &reason));
        record.give_up(reason);
        record.save(self.folder).map(|()| false)
    }

    fn compile(&self, record: &mut Record) -> Result<bool> {
        let (compiler, reading) = (self.compiler, self.compiler.line.reading(self.number));
        let is_standalone = matches!(self.reading.purpose, Purpose::Standalone);
        // The woven unit is compiled without warnings, which would hide those that are errors.
        if is_standalone && (compiler.line.has("-Werror") || compiler.line.has("-pedantic-errors")) {
            compiler
                .ask(&reading, &["-fsyntax-only", "-Wno-unused-command-line-argument"])?
                .map_err(|errors| refused(&errors))?;
        }
        let unit = Preprocessed::read(
            &compiler.ask(&reading, &["-E", "-dD", "-w"])?.map_err(|errors| refused(&errors))?,
        );
        let Some(place) = Place::of(self.folder, compiler, record.id, &unit.text)
            .filter(|_| !self.object.starts_with("/dev") && self.object != "-")
        else {
            return self.weave(&unit, record);
        };
        if place.copy_to(self.object) {
            // The record of the compile that made this object still holds.
            if let Ok(earlier) = Record::load(self.folder, record.id) {
                *record = earlier;
            }
            return Ok(true);
        }
        // Outside a worker, a unit with no mutants is left to the build's own command.
        let is_made = self.weave(&unit, record)?
            || self.folder.join(IN_A_WORKER).exists()
                && self.attempt(&unit, &unit.text, compiler.line.step())?.is_none();
        is_made.then(|| place.keep(self.object, self.scratch)).transpose().map(|_| is_made)
    }

    fn weave(&self, unit: &Preprocessed, record: &mut Record) -> Result<bool> {
        let (compiler, is_standalone) = (self.compiler, matches!(self.reading.purpose, Purpose::Standalone));
        record.has_a_framework = unit.files.iter().any(|file| layout::is_a_frameworks(&file.path));
        if matches!(self.reading.purpose, Purpose::Run { .. }) {
            outside::note(self.folder, self.reading, unit.files.iter().map(|file| file.path.clone()))?;
        }
        let own = Own::of(self, unit, record);
        let sources: Vec<&SourceFile> = own.sources.iter().map(|input| &input.source).collect();
        // If this process crashes, the doubt then falls on these files alone.
        let whole = |source: &&SourceFile| {
            (source.path.clone(), Vec::from([Range { start: 0, end: source.text.len() }]))
        };
        record.seen = Some(sources.iter().map(whole).collect());
        record.save(self.folder)?;
        let origins = Origins::trace(unit, &own.sources, &own.source_of);
        record.seen =
            Some(origins.files.iter().map(|file| (file.source.path.clone(), file.seen())).collect());
        let focus = match &self.reading.purpose {
            Purpose::Run { focus, .. } => focus.as_ref(),
            Purpose::Standalone => None,
        };
        if own.tokens.is_empty() {
            // A unit of tests gets only the runtime, which shows that a program which the build runs is a test.
            let Purpose::Run { switch: Some(switch), focus: None, .. } = &self.reading.purpose else {
                return Ok(false);
            };
            let woven =
                || Weaver::new(unit, record.id, switch.as_os_str().as_encoded_bytes()).weave(&[], false);
            let is_fit = own.has_tests && !unit.tokens.is_empty() && self.check_the_target(unit).is_ok();
            return Ok(is_fit && self.attempt(unit, &woven(), compiler.line.step())?.is_none());
        }

        let file = self.scratch.join("unit");
        let (text, too_deep) = unit.without_deep_brackets();
        fs::write(&file, text).cannot("write", &file)?;
        // SAFETY: the wrapper has started no other thread.
        unsafe {
            std::env::set_var("LIBCLANG_PATH", &self.reading.libclang);
            // A thread of libclang's own has a far smaller stack than this one.
            std::env::set_var("LIBCLANG_NOTHREADS", "1");
        }
        let parsed = Parsed::new(&file, &dialect::for_libclang(unit, &compiler.line))?;
        let mut tree = Tree::new(&parsed, unit, &origins, &own.tokens);
        tree.too_deep.extend(too_deep);
        let mut found = find(&tree, &own.tokens, &parsed.errors());
        record.skipped.extend(found.skipped);
        if !is_standalone {
            for own_changes in found.changes.chunk_by(|a, b| a.file == b.file) {
                let proposals: Vec<_> = own_changes.iter().map(|change| &change.proposal).collect();
                record.save_proposals(self.folder, &sources[own_changes[0].file].path, &proposals)?;
            }
            let selection = &self.reading.selection;
            found
                .changes
                .retain(|change| selection.includes(change.proposal.operator, change.proposal.strength));
        }
        record.changes = found.changes.iter().map(|change| Noted::of(change, sources[change.file])).collect();

        let (switch, entries) = match &self.reading.purpose {
            Purpose::Run { switch: None, .. } => {
                record.facts = Facts::of(&tree, &found.changes);
                return Ok(false);
            }
            Purpose::Run { switch: Some(switch), .. } => {
                (switch.as_os_str().as_encoded_bytes(), HashMap::new())
            }
            Purpose::Standalone => {
                (&b""[..], table::entries(&found.changes, &sources, &self.reading.selection))
            }
        };
        let key_of = |(index, change): (usize, &Change)| match is_standalone {
            true => entries.get(&index).filter(|_| !change.places.is_empty()).map(table::Entry::key),
            false => Some(record.changes[index].key).filter(|_| {
                let source = sources[change.file];
                change.flaw.is_none()
                    && focus.is_none_or(|own| own.touch(&source.path, source.lines_of(&change.proposal.edit)))
            }),
        };
        let mut chosen: Vec<(usize, u64)> =
            found.changes.iter().enumerate().filter_map(|entry| Some((entry.0, key_of(entry)?))).collect();
        if is_standalone && chosen.is_empty() {
            return Ok(false);
        }
        self.check_the_target(unit)?;
        let (loops, bodies) =
            if is_standalone { Default::default() } else { (&found.loops[..], &found.entries[..]) };
        let has_sanitizer = |name: &str| {
            compiler.line.values("-fsanitize=").any(|names| names.to_string_lossy().contains(name))
        };
        let mut weaver = Weaver {
            loops,
            entries: bodies,
            is_atomic: has_sanitizer("thread"),
            has_copies: true,
            // MemorySanitizer lets a program pass on a value that was never set, but not compare it.
            compares: !is_standalone && !has_sanitizer("memory"),
            ..Weaver::new(unit, record.id, switch)
        };
        let is_chosen =
            |chosen: &[(usize, u64)], index: usize| chosen.binary_search_by_key(&index, |own| own.0).is_ok();

        let doubts = Vec::from_iter(found.changes.iter().map(|change| change.doubt));
        let (mut errors, mut is_sound) = (String::new(), true);
        for _ in 0..MOST_ROUNDS {
            let site = |&(index, key): &(usize, u64)| {
                let change = &found.changes[index];
                Site { key, places: if is_standalone { &change.places } else { change.switches() } }
            };
            let sites: Vec<Site> = chosen.iter().map(site).collect();
            let marked = |step| self.attempt(unit, &weaver.weave(&sites, true), step);
            // Once something has failed, a check of the syntax is the quicker way to find more.
            let mut found = if is_sound { None } else { marked("-fsyntax-only")? };
            if found.is_none() {
                let listed = entries.iter().map(|(&index, entry)| (entry, is_chosen(&chosen, index)));
                let woven = [weaver.weave(&sites, false), table::section(listed).into()].concat();
                if self.attempt(unit, &woven, compiler.line.step())?.is_none() {
                    for &(index, _) in &chosen {
                        record.changes[index].state =
                            doubts[index].map_or(State::Woven, |doubt| State::Watched(doubt.into()));
                    }
                    for entry in weaver.entries {
                        record.marked.entry(entry.file.clone()).or_default().insert(entry.index);
                    }
                    return Ok(true);
                }
                found = marked(compiler.line.step())?;
            }
            (errors, is_sound) = (found.unwrap_or_default(), false);
            if !errors.contains(ARM) && !errors.contains(GLUE) && take(&mut weaver.has_copies) {
                continue;
            }
            let blamed = blame(&errors, &sites);
            if blamed.is_empty() && take(&mut weaver.entries).is_empty() {
                break;
            }
            for (site, state) in blamed.into_iter().rev() {
                record.changes[chosen.remove(site).0].state = state;
            }
        }
        Err(refused(&errors))
    }

    /// Fails if the runtime could not work in the unit's program.
    fn check_the_target(&self, unit: &Preprocessed) -> Result<()> {
        let line = &self.compiler.line;
        if !dialect::is_for_this_machine(unit) {
            return Err(Error::unsupported("it is compiled for another kind of machine"));
        }
        if line.has("-nostdlib") && line.links() && !line.has("-lc") {
            return Err(Error::unsupported("it is linked without the C library"));
        }
        Ok(())
    }

    /// Compiles a woven unit, and gives its errors if it has any.
    fn attempt(&self, unit: &Preprocessed, woven: &[u8], step: &str) -> Result<Option<String>> {
        let (line, file) = (&self.compiler.line, self.scratch.join("woven"));
        fs::write(&file, woven).cannot("write", &file)?;
        let mut arguments = line.compiling();
        arguments.extend(dialect::for_woven(unit).into_iter().map(Into::into));
        arguments.extend([file.into(), step.into(), "-o".into(), self.object.into()]);
        // An object for link-time optimisation shows no table.
        let has_table = matches!(self.reading.purpose, Purpose::Standalone);
        Ok(self.compiler.ask(&arguments, if has_table { &["-fno-lto"] } else { &[] })?.err())
    }
}

fn refused(errors: &str) -> Error {
    let first = errors.lines().find(|line| line.contains("error: "));
    Error::unsupported(first.map_or_else(|| gist(errors), str::to_owned))
}
