//! The table of mutants that `mut-gen` puts in each object, and that survives linking and stripping.
//!
//! It is a section of lines, each a percent-encoded selector and description. A line with no
//! description says that a unit could not weave that mutant.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use mutandis_core::collector::Collector;
use mutandis_core::suppression::Rules;
use mutandis_core::{Error, Result, Selection, SourceFile};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};

use crate::find::Change;
use crate::{layout, switch};

const SECTION: &str = ".mut_table";
/// What would split a selector, or act as a pattern, in a shell's `for` loop.
const UNFIT_FOR_A_SHELL: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'*').add(b'?').add(b'[');

#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    pub selector: String,
    pub description: String,
}

impl Entry {
    pub fn key(&self) -> u64 {
        switch::key(&[&self.selector])
    }
}

/// For those of `changes` that are chosen and not ignored, by their index.
pub fn entries(changes: &[Change], sources: &[&SourceFile], selection: &Selection) -> HashMap<usize, Entry> {
    let (rules, mut entries) = (Rules::every_named(), HashMap::new());
    for (file, source) in sources.iter().enumerate() {
        let mut collector = Collector::new(source, &layout::comments(source), selection, &rules);
        let mut counts = HashMap::new();
        for (index, change) in changes.iter().enumerate().filter(|(_, change)| change.file == file) {
            let Some(mutant) = collector.collect(change.proposal.clone()) else { continue };
            let count = counts.entry(mutant.line).and_modify(|count| *count += 1).or_insert(1);
            let selector =
                format!("{}:{}:{count}", utf8_percent_encode(&source.path, UNFIT_FOR_A_SHELL), mutant.line);
            let place =
                if mutant.function.is_empty() { String::new() } else { format!(" in {}()", mutant.function) };
            let description = format!("{}: {}{place}", mutant.operator.name(), mutant.description);
            entries.extend(mutant.ignored_by.is_none().then_some((index, Entry { selector, description })));
        }
    }
    entries
}

/// The code that makes the section. Each entry comes with whether it is woven.
pub fn section<'e>(entries: impl Iterator<Item = (&'e Entry, bool)>) -> String {
    let encoded = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let line = |(entry, is_woven): (&Entry, bool)| {
        let (selector, description) =
            (encoded(&entry.selector), encoded(if is_woven { &entry.description } else { "" }));
        format!(r#"".asciz \"{selector} {description}\"\n" "#)
    };
    let mut lines: Vec<String> = entries.map(line).collect();
    lines.sort();
    match lines.concat() {
        none if none.is_empty() => none,
        lines => {
            format!("\n__asm__(\".pushsection {SECTION},\\\"R\\\",%progbits\\n\" {lines} \".popsection\");\n")
        }
    }
}

/// The mutants of an object, an archive, a library or a program, in the order of their sources.
pub fn read(file: &Path) -> Result<Vec<Entry>> {
    sections(file).map(|table| parse(&table))
}

fn parse(table: &[u8]) -> Vec<Entry> {
    let mut found = BTreeMap::new();
    for line in table.split(|&byte| byte == 0) {
        let mut fields = line
            .split(|&byte| byte == b' ')
            .map(|field| percent_decode(field).decode_utf8_lossy().into_owned());
        let (Some(selector), Some(description)) = (fields.next(), fields.next()) else { continue };
        let mut parts = selector.rsplitn(3, ':');
        let [count, line] = [(); 2].map(|()| parts.next().and_then(|number| number.parse::<usize>().ok()));
        let order = (parts.next().map(str::to_owned), line, count);
        if description.is_empty() || !found.contains_key(&order) {
            found.insert(order, Entry { selector, description });
        }
    }
    found.into_values().filter(|entry| !entry.description.is_empty()).collect()
}

fn sections(file: &Path) -> Result<Vec<u8>> {
    let unfit = |cause: &dyn std::fmt::Display| {
        Error::input(format!("cannot read {}: {cause}", file.display()))
            .help("give an object, an archive, a shared library or a program that mut-gen built")
    };
    let table = |bytes: &[u8]| {
        let object = object::File::parse(bytes).ok()?;
        let own = object.sections().filter(|section| section.name() == Ok(SECTION));
        Some(own.flat_map(|section| section.data()).flatten().copied().collect::<Vec<u8>>())
    };
    let bytes = std::fs::read(file).map_err(|cause| unfit(&cause))?;
    let Ok(archive) = ArchiveFile::parse(&bytes[..]) else {
        return table(&bytes).ok_or_else(|| unfit(&"it is not an ELF file or an archive"));
    };
    let mut all = Vec::new();
    for member in archive.members() {
        let member = member.map_err(|cause| unfit(&cause))?;
        all.extend(match member.is_thin() {
            true => sections(&file.with_file_name(&*String::from_utf8_lossy(member.name())))?,
            false => table(member.data(&bytes[..]).map_err(|cause| unfit(&cause))?).unwrap_or_default(),
        });
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_entry_survives_the_trip_and_any_bytes_before_it(
            path in ".{1,9}", description in ".{1,20}", noise in prop::collection::vec(any::<u8>(), 0..60),
        ) {
            let entry = Entry { selector: format!("{path}:3:1"), description };
            let code = section([(&entry, true)].into_iter());
            let line = code.split(r#"\""#).nth(3).unwrap();
            prop_assert!(parse(&[&noise[..], b"\0", line.as_bytes()].concat()).contains(&entry));
        }
    }
}
