//! Mutant Kraken's `mutantkraken.config.json`.

use std::num::NonZeroUsize;
use std::path::Path;

use mutandis_core::{Error, Result};

use super::document::Table;
use super::{Document, Layer};
use crate::options::{Options, named};

pub const FILE: &str = "mutantkraken.config.json";

pub(super) fn read(root: &Path, notes: &mut Vec<String>) -> Result<Option<Layer>> {
    let Some(document) = Document::open(root, FILE)? else { return Ok(None) };
    // An example in its manual has a comma that JSON does not allow.
    let entries = json5::from_str(&document.text).map_err(|cause| {
        document.at_line(cause.position().map_or(1, |own| own.line + 1), &cause.to_string())
    })?;
    let mut top = Table::new(&document, entries);
    let (mut general, mut ignore, mut threading) =
        (top.table("general")?, top.table("ignore")?, top.table("threading")?);
    let (mut output, mut logging) = (top.table("output")?, top.table("logging")?);

    let level = logging.take::<String>("log_level")?.map(|level| {
        let unknown = || Error::unknown_name("level", &level, &["debug", "info", "warning"]);
        named(&level.to_lowercase()).map_err(|_| logging.refuse("log_level", unknown()))
    });
    // Despite its name, the second is true for a table too.
    let has_table: Option<bool> = output.take("display_end_table")?.or(output.take("disable_end_table")?);
    let cores = Options::default().with_defaults().workers;
    let options = Options {
        time_limit: general.take("timeout")?,
        operators: general.list("operators")?,
        exclude_file_regex: ignore.list("ignore_files")?,
        exclude_folder_regex: ignore.list("ignore_directories")?,
        workers: threading.take("max_threads")?.map(|most: NonZeroUsize| most.min(cores)),
        no_table: has_table.map(|own| !own),
        log_level: level.transpose()?,
        ..Options::default()
    };
    notes.extend([top, general, ignore, threading, output, logging].iter().flat_map(Table::rest));
    Ok(Some(Layer { document, options }))
}
