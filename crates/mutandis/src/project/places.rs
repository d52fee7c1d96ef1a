//! The paths on a command line, each of which may name some lines of its file.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::lines::Lines;
use mutandis_core::{Error, Result, pattern};
use regex::Regex;

pub struct Place {
    pub path: PathBuf,
    pub lines: Option<Range<usize>>,
}

impl Place {
    /// Reads `PATH`, `FILE:LINE` or `FILE:FIRST-LAST`. A column after the line, as compilers print it, is passed over.
    pub fn parse(given: &Path) -> Result<Self> {
        static WITH_LINES: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?s)^(.+?):([0-9]{1,9})(?:-([0-9]{1,9})|:[0-9]+)?$"));
        let found = given.to_str().filter(|_| !given.exists()).and_then(|text| WITH_LINES.captures(text));
        let Some(found) = found else { return Ok(Self { path: real_path(given)?, lines: None }) };
        let [first, last] = [found.get(2), found.get(3).or(found.get(2))]
            .map(|digits| digits.and_then(|digits| digits.as_str().parse::<usize>().ok()).unwrap_or(0));
        let path = real_path(found[1].as_ref())?;
        if !path.is_file() || first == 0 || last < first {
            return Err(Error::input(format!("{} names no lines of a file", given.display()))
                .help("write FILE:LINE or FILE:FIRST-LAST, where lines count from 1"));
        }
        Ok(Self { path, lines: Some(first..last + 1) })
    }
}

pub fn real_path(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|cause| {
        Error::input(format!("cannot open {}: {cause}", path.display()))
            .help("give a project, or folders and files inside one")
    })
}

/// The wanted lines of each file that no place holds whole. The places are inside `root`.
pub fn lines_among(places: &[Place], root: &Path) -> Lines {
    let is_whole =
        |file: &Path| places.iter().any(|place| place.lines.is_none() && file.starts_with(&place.path));
    let mut all = Lines::default();
    for Place { path, lines } in places.iter().filter(|place| !is_whole(&place.path)) {
        let file = path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned();
        all.0.entry(file).or_default().extend(lines.clone());
    }
    all
}
