//! Code that a build makes from the project's own, as by copying a header or joining its sources.
//!
//! An edit would reach such a copy, and a switch does not. So the wrapper keeps all code that is newer
//! than the build's start, and a mutant whose function shows in it gets a build of its own.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;

use mutandis_core::{IoContext, Mutant, Result, SourceFile};
use regex::Regex;

use crate::switch;

const EXTENSION: &str = "made";
static LINE_MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^# \d+ "(?:.*/)?(.*)""#).expect("a valid pattern"));

/// File times advance in steps of up to 10 ms. After this, earlier files are older than later ones.
pub fn await_a_new_time() {
    std::thread::sleep(std::time::Duration::from_millis(20));
}

/// Whether `file` was written since `start`. Unlike its modification time, a copy cannot keep this one.
pub fn is_newer(file: &Path, start: &Path) -> bool {
    let changed = |file: &Path| file.metadata().ok().map(|own| (own.ctime(), own.ctime_nsec()));
    file.is_file() && changed(file) >= changed(start)
}

pub fn keep(folder: &Path, name: &str, code: &[u8]) -> Result<()> {
    let named = format!("{name}\0{}", String::from_utf8_lossy(code));
    let file = folder.join(switch::key(&[&named]).to_string()).with_extension(EXTENSION);
    if file.exists() { Ok(()) } else { fs::write(&file, named).cannot("write", &file) }
}

pub struct Made {
    pub name: String,
    lines: HashSet<String>,
    words: HashSet<String>,
    /// The names of the files that it was preprocessed from.
    marked: HashSet<String>,
}

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Made {
    fn new(name: &str, code: &str) -> Self {
        let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        Self {
            name: name.to_owned(),
            lines: code.trim_start_matches('\u{feff}').lines().map(squeezed).collect(),
            words: words.map(str::to_owned).collect(),
            marked: LINE_MARKER.captures_iter(code).map(|found| found[1].to_owned()).collect(),
        }
    }

    /// In the order of their names.
    pub fn load_all(folder: &Path) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for file in fs::read_dir(folder).cannot("list", folder)?.flatten().map(|entry| entry.path()) {
            if file.extension().is_some_and(|own| own == EXTENSION) {
                let named = fs::read_to_string(&file).cannot("read", &file)?;
                all.extend(named.split_once('\0').map(|(name, code)| Self::new(name, code)));
            }
        }
        all.sort_by(|first, second| first.name.cmp(&second.name));
        Ok(all)
    }

    pub fn is_named_like(&self, path: &str) -> bool {
        file_name(&self.name) == file_name(path)
    }

    /// A mock has a function's name and not its lines, and any code may share a few lines.
    fn holds(&self, file: &str, function: &str, lines: &HashSet<String>) -> bool {
        let name = function.rsplit(['.', '~']).next().unwrap_or_default();
        let is_named = name.is_empty() || name.starts_with("operator") || self.words.contains(name);
        let is_copied = is_named && lines.intersection(&self.lines).count() * 2 >= lines.len();
        self.name != file && (is_copied || self.marked.contains(file_name(file)))
    }
}

/// Whether any made code holds a copy of `body`, which is part of `file`.
pub fn is_copied(file: &str, body: &str, made: &[Made]) -> bool {
    let lines = body.lines().map(squeezed).filter(|line| line.len() > 1).collect();
    made.iter().any(|own| own.holds(file, "", &lines))
}

/// For each mutant, the made code that holds a copy of its function.
pub fn holders<'m>(mutants: &[&Mutant], sources: &[SourceFile], made: &'m [Made]) -> Vec<Option<&'m Made>> {
    let sources: HashMap<&str, &SourceFile> = sources.iter().map(|own| (own.path.as_str(), own)).collect();
    let mut functions: HashMap<_, HashSet<String>> = HashMap::new();
    for mutant in mutants {
        let source = sources[mutant.file.as_str()];
        let line = source.line_start(mutant.line).and_then(|start| source.text[start..].lines().next());
        functions.entry((&mutant.file, &mutant.function)).or_default().extend(line.map(squeezed));
    }
    let holders: HashMap<_, _> = functions
        .into_iter()
        .map(|(key, lines)| (key, made.iter().find(|own| own.holds(key.0, key.1, &lines))))
        .collect();
    mutants.iter().map(|mutant| holders[&(&mutant.file, &mutant.function)]).collect()
}
