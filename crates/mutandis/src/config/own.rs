//! `mutandis.toml`, or else the `[tool.mutandis]` table of `pyproject.toml`.

use std::path::Path;

use mutandis_core::{Error, Result};
use serde_json::{Value, json};

use super::{Document, Layer};
use crate::options::Options;

pub const FILE: &str = "mutandis.toml";

pub(super) fn read(root: &Path) -> Result<Option<Layer>> {
    let (document, table) = match Document::open(root, FILE)? {
        Some(own) => (own.clone(), own.toml()?),
        None => {
            let Some(shared) = Document::open(root, "pyproject.toml")? else { return Ok(None) };
            (shared.clone(), shared.toml()?["tool"]["mutandis"].clone())
        }
    };
    let Value::Object(table) = table else { return Ok(None) };
    let keys = Options::default().keys();
    let known: Vec<&str> = keys.iter().map(|(key, _)| key.as_str()).collect();
    let mut options = Options::default();
    for (key, value) in table {
        if !known.contains(&key.as_str()) {
            return Err(document.place(Error::unknown_name("key", &key, &known)));
        }
        let invalid = |cause| {
            document
                .place(Error::input(format!("`{key}`: {cause}")))
                .help("correct the file; `mutandis run --help` describes each setting")
        };
        options = options.or(serde_json::from_value(json!({ &key: value })).map_err(invalid)?);
    }
    Ok(Some(Layer { document, options }))
}
