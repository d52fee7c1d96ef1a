//! What a build says about itself: how it compiles, and how it runs tests.

use std::path::{Path, PathBuf};

use mutandis_core::process::decode_line;
use mutandis_core::{Error, IoContext, Result};

use super::unit::Unit;

pub struct Description {
    /// In build order, so a unit comes after those that it depends on.
    pub units: Vec<Unit>,
    pub suites: Vec<Record>,
}

/// Keys and values, in order. A key may repeat.
#[derive(Clone, Debug)]
pub struct Record(pub Vec<(String, String)>);

impl Description {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut files: Vec<PathBuf> =
            std::fs::read_dir(folder).cannot("list", folder)?.flatten().map(|entry| entry.path()).collect();
        files.sort();
        let mut description = Self { units: Vec::new(), suites: Vec::new() };
        for file in files {
            let record = Record::parse(&std::fs::read_to_string(&file).cannot("read", &file)?);
            if let Some(reason) = record.all("unsupported").next() {
                return Err(Error::unsupported(reason));
            }
            if file.extension().is_some_and(|kind| kind == "suite") {
                description.suites.push(record);
            } else if record.all("argument").next().is_some() {
                description.units.push(Unit::of(&record)?);
            }
        }
        description.units.retain(|unit| unit.own_sources().next().is_some());
        Ok(description)
    }
}

impl Record {
    fn parse(text: &str) -> Self {
        let pair = |line| <[String; 2]>::try_from(decode_line(line)).ok().map(<(String, String)>::from);
        Self(text.lines().filter_map(pair).filter(|(key, _)| key != "go").collect())
    }

    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    pub fn one<'a>(&'a self, key: &'a str) -> Result<&'a str> {
        self.all(key)
            .next()
            .ok_or_else(|| Error::unsupported(format!("the build does not tell its `{key}` setting")))
    }
}
