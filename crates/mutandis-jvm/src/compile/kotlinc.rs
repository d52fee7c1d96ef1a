//! Command lines for the Kotlin compiler.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::pattern;
use regex::Regex;

use super::compiler::Task;
use super::server::{Request, text};
use crate::agent;
use crate::build::unit::Unit;
use crate::language::Language;

/// A file with one of these compiles differently apart from the rest of its unit.
static NEEDS_ITS_UNIT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(sealed|expect|actual|JvmMultifileClass)\b"));

/// Whether compiling `files` apart from the rest of `unit` is both sound and less work.
pub fn can_part(unit: &Unit, files: &BTreeSet<PathBuf>) -> bool {
    let stands_alone =
        |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| !NEEDS_ITS_UNIT.is_match(&text));
    !unit.own_sources().all(|source| files.contains(source)) && files.iter().all(stands_alone)
}

/// For a file of ours, with the language settings of `unit`.
pub fn helper(unit: &Unit, source: &Path, classes: &Path) -> Request {
    let mut arguments =
        ["-no-stdlib", "-no-reflect", "-nowarn", "-module-name", "mutandis", "-jvm-target", "1.8"]
            .map(String::from)
            .to_vec();
    let versions =
        unit.options.windows(2).filter(|pair| pair[0] == "-language-version" || pair[0] == "-api-version");
    arguments.extend(versions.flatten().cloned());
    let library = unit.class_path.iter().filter(|entry| {
        entry.file_name().is_some_and(|name| name.to_string_lossy().starts_with("kotlin-stdlib"))
    });
    arguments.extend(["-classpath".into(), agent::class_path(library), "-d".into(), text(classes)]);
    Request { arguments, sources: vec![source.to_owned()] }
}

pub fn request(task: &Task) -> Request {
    let unit = task.unit;
    let is_compiled = |source: &Path| {
        Language::of(source) != Some(Language::Kotlin) || task.only.is_none_or(|files| files.contains(source))
    };
    let (mut arguments, mut friends) = (Vec::new(), Vec::new());
    for option in &unit.options {
        match option.split_once('=') {
            Some(("-Xfriend-paths", paths)) => friends.extend(paths.split(',').map(PathBuf::from)),
            Some((name @ ("-Xfragment-sources" | "-Xcommon-sources"), entries)) => {
                let kept = entries
                    .split(',')
                    .filter(|entry| is_compiled(Path::new(&entry[entry.find('/').unwrap_or(0)..])));
                arguments.extend(kept.map(|entry| format!("{name}={entry}")));
            }
            _ => arguments.push(option.clone()),
        }
    }
    for &(earlier, folder) in &task.upstream {
        if friends.iter().any(|friend| friend.starts_with(&earlier.build_folder)) {
            friends.push(folder.to_owned());
        }
    }
    friends.extend(task.only.map(|_| unit.output.clone()));
    arguments.extend(friends.iter().map(|friend| format!("-Xfriend-paths={}", friend.display())));
    arguments.extend([
        "-nowarn".into(),
        "-classpath".into(),
        task.class_path(),
        "-d".into(),
        text(task.classes),
    ]);
    Request {
        arguments,
        sources: unit.sources.iter().filter(|source| is_compiled(source)).cloned().collect(),
    }
}
