//! What a build says about itself.

use std::path::{Path, PathBuf};

use mutandis_core::process::{decode_line, encode_line};
use mutandis_core::{Error, IoContext, Result};
use serde::{Deserialize, Serialize};

use super::unit::Unit;

/// Keys and values, in order. A key may repeat.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record(pub Vec<(String, String)>);

/// The compilations that are described in `folder`. They are in build order, so a unit comes after those that it depends on.
pub fn units(folder: &Path) -> Result<Vec<Unit>> {
    let mut files: Vec<PathBuf> =
        std::fs::read_dir(folder).cannot("list", folder)?.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|kind| kind == "unit"));
    files.sort();
    let mut units = Vec::new();
    for file in files {
        let record = Record::read(&file)?;
        if let Some(reason) = record.all("unsupported").next() {
            return Err(Error::unsupported(reason));
        }
        if record.all("argument").next().is_some() {
            units.push(Unit::of(&record)?);
        }
    }
    units.retain(|unit| unit.own_sources().next().is_some());
    Ok(units)
}

impl Record {
    pub fn read(file: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(file).cannot("read", file)?;
        let pair = |line| <[String; 2]>::try_from(decode_line(line)).ok().map(<(String, String)>::from);
        Ok(Self(text.lines().filter_map(pair).filter(|(key, _)| key != "go").collect()))
    }

    /// As a message for an agent.
    pub fn text(&self) -> String {
        let lines = self.0.iter().map(|(key, value)| encode_line([key, value]));
        lines.chain([encode_line(["go", ""])]).collect()
    }

    /// Writes a file that appears only once it is whole.
    pub fn post(&self, file: &Path) -> Result<()> {
        let draft = file.with_extension("draft");
        std::fs::write(&draft, self.text()).and_then(|()| std::fs::rename(&draft, file)).cannot("write", file)
    }

    pub fn add(&mut self, key: &str, values: impl IntoIterator<Item = impl ToString>) {
        self.0.extend(values.into_iter().map(|value| (key.to_owned(), value.to_string())));
    }

    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn one<'a>(&'a self, key: &'a str) -> Result<&'a str> {
        self.all(key)
            .next()
            .ok_or_else(|| Error::unsupported(format!("the build does not tell its `{key}` setting")))
    }
}
