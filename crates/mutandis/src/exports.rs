//! Gathering what the reports draw on, and keeping it so that they can be written again.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use mutandis_core::evidence::Explanation;
use mutandis_core::ownership::OwnedFiles;
use mutandis_core::report::{Report, fingerprint};
use mutandis_core::{Error, Result, SourceFile, secrets};
use mutandis_engine::discovery;
use mutandis_report::export::{self, Export, Subject};
use mutandis_report::json;
use mutandis_report::stdout::Stdout;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::options::{Format, Settings};
use crate::project::Project;
use crate::{history, output};

pub const SOURCES: &str = "mutandis-sources.json";
/// The page, in the folder that `--html` names.
pub const INDEX: &str = "index.html";
pub const EVIDENCE: &str = "mutandis-evidence.json";

/// By id: the hash of the mutant's file, and what `explain` found.
type Evidence = HashMap<String, (String, Value)>;

/// Either file can be made again, so one that cannot be read counts as empty.
fn read<T: DeserializeOwned + Default>(file: &Path) -> T {
    std::fs::read(file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// Saves `report.json`, with its sources beside it.
pub fn save_run(output: &Path, report: &Report) -> Result<()> {
    let files = OwnedFiles::of(output);
    files.save(&output.join(SOURCES), |to| Ok(serde_json::to_writer(to, &report.sources)?))?;
    files.save(&output.join(json::FILE), |to| json::write(report, to))
}

/// The files that `--html` and `--json` ask for, in that order.
pub fn elsewhere(Settings { html, json, .. }: &Settings) -> [Option<PathBuf>; 2] {
    let is_given = |path: &Path| !path.as_os_str().is_empty();
    [is_given(html).then(|| html.join(INDEX)), is_given(json).then(|| json.clone())]
}

/// Gives a report that was loaded its sources: those saved with it, or else the project's if they are still the same.
pub fn find_sources(project: &Project, report: &mut Report) -> Result<()> {
    let is_its = |source: &SourceFile| report.files.get(&source.path) == Some(&fingerprint(source));
    let mut sources: Vec<SourceFile> = read(&project.settings.output.join(SOURCES));
    sources.retain(is_its);
    if sources.len() < report.files.len() {
        let current = project
            .backends
            .iter()
            .flat_map(|backend| discovery::sources(&project.root, &project.inventory, backend.as_ref()).0);
        sources = current.filter(is_its).collect();
    }
    if let Some(file) = report
        .files
        .keys()
        .find(|file| sources.len() < report.files.len() && sources.iter().all(|own| own.path != **file))
    {
        return Err(Error::input(format!(
            "{file} has changed since the last run, and {SOURCES} does not have it as it was"
        ))
        .help("use `mutandis run`"));
    }
    report.sources = sources;
    Ok(())
}

/// An earlier release may have left secrets in what it found.
fn read_evidence(file: &Path) -> Evidence {
    let mut all: Evidence = read(file);
    let fields = all.values_mut().flat_map(|(_, found)| found.as_object_mut()).flatten();
    let observed = ["tests", "inputs", "difference", "caught_by", "needed"];
    fields
        .filter(|(name, _)| observed.contains(&name.as_str()))
        .for_each(|(_, value)| secrets::mask_json(value));
    all
}

pub fn keep_evidence(project: &Project, explained: &Explanation, source: &SourceFile) -> Result<()> {
    let file = project.settings.output.join(EVIDENCE);
    let files = output::claim_working_files(&project.settings.output, &[EVIDENCE])?;
    let mut all = read_evidence(&file);
    all.insert(explained.mutant.id.to_string(), (fingerprint(source), serde_json::json!(explained)));
    files.save(&file, |to| Ok(serde_json::to_writer(to, &all)?))
}

/// Puts new evidence into the last run's pages, where they are still ours and can be written again.
pub fn refresh_page(project: &Project, mut last: Report) -> Result<()> {
    let (settings, files) = (&project.settings, OwnedFiles::of(&project.settings.output));
    let [index, _] = elsewhere(settings);
    let pages = Export::Html.file().map(|name| settings.output.join(name)).into_iter().chain(index);
    let pages: Vec<PathBuf> = pages.filter(|page| page.exists() && files.may_replace(page)).collect();
    if pages.is_empty() || find_sources(project, &mut last).is_err() {
        return Ok(());
    }
    let subject = subject(project, &last);
    pages.iter().try_for_each(|page| files.save(page, |to| export::html::write(&subject, to)))
}

pub fn subject<'a>(project: &Project, report: &'a Report) -> Subject<'a> {
    let (root, output) = (&project.root, &project.settings.output);
    let holds = |(_, (hash, found)): &(String, (String, Value))| {
        found["file"].as_str().and_then(|file| report.files.get(file)) == Some(hash)
    };
    let evidence = read_evidence(&output.join(EVIDENCE)).into_iter().filter(holds);
    let repository = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
    Subject {
        report,
        name: root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        prefix: root
            .strip_prefix(repository)
            .into_iter()
            .flatten()
            .map(|part| format!("{}/", part.display()))
            .collect(),
        trend: history::trend(output, report),
        evidence: evidence.map(|(id, (_, found))| (id, found)).collect(),
    }
}

/// Writes the reports that the settings ask for, and gives their files.
pub fn write(project: &Project, report: &Report) -> Result<Vec<PathBuf>> {
    let (Settings { output, report: exports, .. }, subject) = (&project.settings, subject(project, report));
    let owned = output::claim(&project.settings)?;
    // GitHub reads both streams, and JSON must have one to itself.
    let mut log: Box<dyn Write> =
        if project.settings.format == Format::Human { Box::new(Stdout) } else { Box::new(std::io::stderr()) };
    let mut files = Vec::new();
    for (at, export) in exports.iter().enumerate() {
        if !exports[..at].contains(export) {
            export.write(&subject, output, &mut log)?;
            files.extend(export.file());
        }
    }
    let mut files: Vec<PathBuf> =
        files.into_iter().chain([json::FILE]).map(|name| output.join(name)).collect();
    let folders: Vec<String> =
        project.paths.iter().map(|own| own.display().to_string()).filter(|own| !own.is_empty()).collect();
    let [index, poodle] = elsewhere(&project.settings);
    if let Some(file) = &index {
        owned.save(file, |to| export::html::write(&subject, to))?;
    }
    if let Some(file) = &poodle {
        owned.save(file, |to| export::poodle::write(&subject, &folders, to))?;
    }
    files.extend(index.into_iter().chain(poodle));
    Ok(files)
}

pub fn naming(files: &[PathBuf]) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let names: Vec<_> =
        files.iter().map(|file| file.strip_prefix(&here).unwrap_or(file).display().to_string()).collect();
    format!("Reports: {}", names.join(", "))
}
