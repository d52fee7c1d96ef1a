//! Picking the project's own files out of those that a unit includes.

use std::collections::HashMap;
use std::path::Path;

use encoding_rs::Encoding;
use mutandis_core::source::Skipped;
use mutandis_core::{SourceFile, encoding};

use super::hook::{Purpose, Reading};
use super::name_of;
use super::unit::Job;
use crate::layout;
use crate::readers::twins;
use crate::record::Record;
use crate::text::encoding::{Input, OPTION};
use crate::text::preprocessed::Preprocessed;

#[derive(Default)]
pub struct Own {
    pub sources: Vec<Input>,
    /// For each of the unit's files, its index in `sources`.
    pub source_of: Vec<Option<usize>>,
    /// Those of `sources`.
    pub tokens: Vec<usize>,
    pub has_tests: bool,
}

impl Own {
    pub fn of(job: &Job, unit: &Preprocessed, record: &mut Record) -> Self {
        let (reading, line) = (job.reading, &job.compiler.line);
        let mut own = Self::default();
        let mut indices = HashMap::new();
        let named = line.values(OPTION).last().and_then(|name| encoding::named(name.to_str()?));
        for file in &unit.files {
            let name = name_of(reading, &file.path).filter(|_| file.path.is_file());
            let is_listed = name.as_ref().is_some_and(|name| match &reading.purpose {
                Purpose::Run { files, .. } => files.contains_key(name),
                Purpose::Standalone => !file.is_system && layout::may_be_production(name),
            });
            record.includes.get_or_insert_default().extend(name.clone());
            own.has_tests |= name.as_deref().is_some_and(layout::is_named_as_a_test);
            let index = name.filter(|_| is_listed).and_then(|name| {
                *indices.entry(name.clone()).or_insert_with(|| {
                    let source = read(reading, &twins::in_place_of(job.folder, &file.path), &name, named)
                        .map_err(|skipped| record.skipped.push(skipped))
                        .ok()?;
                    layout::is_written_for_production(&source)
                        .then(|| own.sources.push(Input::new(source, named)))?;
                    Some(own.sources.len() - 1)
                })
            });
            own.source_of.push(index);
        }
        own.tokens = (0..unit.tokens.len())
            .filter(|&token| own.source_of.get(unit.places[token].file).is_some_and(Option::is_some))
            .collect();
        own
    }
}

/// The text must be the one that the run has read. `named` is the encoding that the command names.
fn read(
    reading: &Reading,
    file: &Path,
    name: &str,
    named: Option<&'static Encoding>,
) -> Result<SourceFile, Skipped> {
    let known = match &reading.purpose {
        Purpose::Run { files, .. } => files.get(name).and_then(|label| encoding::named(label)),
        Purpose::Standalone => None,
    };
    let encoding = |bytes: &[u8]| Ok(known.unwrap_or_else(|| encoding::likeliest(bytes, || named)));
    let mut source = SourceFile::read("".as_ref(), &file.to_string_lossy(), encoding)
        .map_err(|skipped| Skipped::file(name, skipped.reason))?;
    name.clone_into(&mut source.path);
    Ok(source)
}
