//! Command lines for javac. It compiles single files, against the classes that the build made.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::pattern;
use regex::Regex;

use super::compiler::Task;
use super::server::{Request, text};
use crate::agent;
use crate::java::lexing::bare_code;

static MODULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bmodule\s+([\w.]+)"));

fn generated(classes: &Path) -> PathBuf {
    classes.with_extension("generated")
}

pub fn request(task: &Task) -> Request {
    let (unit, generated) = (task.unit, generated(task.classes));
    let _ = fs::create_dir_all(&generated);
    let mut sources: Vec<PathBuf> = task.only.into_iter().flatten().cloned().collect();
    let mut arguments = unit.options.clone();
    arguments.extend(
        ["-nowarn", "-implicit:none", "-Xmaxerrs", "100000", "-XDshould-stop.ifError=FLOW"].map(String::from),
    );
    arguments.extend([
        "-d".into(),
        text(task.classes),
        "-s".into(),
        text(&generated),
        "-classpath".into(),
        task.class_path(),
    ]);
    // Outside its module, a sealed type could not have subtypes in other packages.
    match unit.module.as_ref().filter(|_| task.upstream.is_empty()) {
        Some((descriptor, options)) => {
            let code = bare_code(&fs::read_to_string(descriptor).unwrap_or_default());
            let name = MODULE.captures(&code).map(|found| found[1].to_owned()).unwrap_or_default();
            let own = task.runtime.into_iter().chain([unit.output.as_path()]);
            let others = unit.class_path.iter().filter(|entry| **entry != unit.output && entry.exists());
            arguments.extend(options.iter().cloned());
            arguments.push(format!("--patch-module={name}={}", agent::class_path(own)));
            arguments.extend(["--module-path".into(), agent::class_path(others)]);
            sources.push(descriptor.clone());
        }
        None => arguments.extend(["-sourcepath".into(), text(&generated)]),
    }
    Request { arguments, sources }
}

/// Removes what annotation processors made, since they saw only part of the program. Returns
/// whether they made any source, and whether they made any resource.
pub fn keep_written_classes(classes: &Path) -> (bool, bool) {
    let (generated, mut has_resources) = (generated(classes), false);
    let files = |folder: &Path| {
        let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect::<Vec<_>>()
    };
    for file in files(classes) {
        let name = text(file.strip_prefix(classes).unwrap_or(&file));
        let source = name
            .strip_suffix(".class")
            .map(|class| format!("{}.java", class.split('$').next().unwrap_or(class)));
        has_resources |= source.is_none();
        if source.is_none_or(|source| source == "module-info.java" || generated.join(source).exists()) {
            let _ = fs::remove_file(file);
        }
    }
    (!files(&generated).is_empty(), has_resources)
}
