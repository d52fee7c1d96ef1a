//! The sources that a build's runner treats as tests, whatever they are called.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::SourceFile;

use super::suite::Suite;
use super::tool::{Listed, Tool};
use super::{Built, WRAPPER, files};
use crate::layout;
use crate::record::Link;

const INSTALLATIONS: [&str; 2] = ["cmake_install.cmake", "intro-installed.json"];

/// Those of `sources` that hold the `main` of a test program.
pub fn main_files<'s>(sources: &'s [SourceFile], built: &Built) -> BTreeSet<&'s str> {
    let with_main =
        sources.iter().filter(|source| layout::defines_main(source)).map(|source| source.path.as_str());
    let (mut found, others): (BTreeSet<_>, _) =
        with_main.partition(|path| built.history.compiled_for_the_tests.contains(*path));
    if let Some(Suite::Tool { tool, .. }) = built.suite.as_ref().filter(|_| !others.is_empty()) {
        found.extend(run_by(tool, others, built));
    }
    found
}

/// Those of `paths` that are part of a program which `tool` runs as a test.
fn run_by<'s>(tool: &Tool, paths: BTreeSet<&'s str>, built: &Built) -> Vec<&'s str> {
    let real = |path: &Path| path.canonicalize().ok();
    let installations = files::regular(&built.workdir.project)
        .filter(|file| INSTALLATIONS.iter().any(|name| file.ends_with(name)));
    let installed: String = installations.flat_map(fs::read_to_string).collect();
    let listed = tool.listed(&built.workdir).unwrap_or_default();
    let programs = listed.iter().flatten().filter(|test| checks_itself(test)).map(|test| &test.command[0]);
    let mut parts: BTreeSet<PathBuf> = programs
        .filter(|path| !installed.contains(&format!("{path}\"")))
        .filter_map(|path| real(path.as_ref()))
        .collect();
    let links = Link::load_all(&built.workdir.home.join(WRAPPER)).unwrap_or_default();
    let linked =
        links.iter().filter(|link| real(&link.output).is_some_and(|program| parts.contains(&program)));
    parts.extend(Vec::from_iter(linked.flat_map(|link| &link.inputs).filter_map(|object| real(object))));
    let is_part = |path: &&str| {
        let mut records = built.records.iter().filter(|record| record.source == *path);
        records.any(|record| real(record.output.as_ref()).is_some_and(|object| parts.contains(&object)))
    };
    paths.into_iter().filter(is_part).collect()
}

/// A program that gets arguments, or whose output is judged, is more likely the product under test.
fn checks_itself(test: &Listed) -> bool {
    let is_named_so = |path: &str| path.rsplit('/').next().is_some_and(|name| name.starts_with("check"));
    match &test.command[..] {
        [_] => !test.is_judged_by_output,
        [program, ..] => is_named_so(program),
        [] => false,
    }
}
