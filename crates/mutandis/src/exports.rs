//! Gathering what the reports draw on, and keeping it so that they can be written again.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use mutandis_core::evidence::Explanation;
use mutandis_core::report::{Report, fingerprint};
use mutandis_core::{Error, IoContext, Result, SourceFile};
use mutandis_engine::discovery;
use mutandis_report::export::{self, Export, Subject};
use mutandis_report::{json, save};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::history;
use crate::options::{Format, Settings};
use crate::project::Project;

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

pub fn save_sources(output: &Path, report: &Report) -> Result<()> {
    save(&output.join(SOURCES), |to| Ok(serde_json::to_writer(to, &report.sources)?))
}

/// Gives a report that was loaded its sources: those saved with it, or else the project's if they are still the same.
pub fn find_sources(project: &Project, report: &mut Report) -> Result<()> {
    let is_its = |source: &SourceFile| report.files.get(&source.path) == Some(&fingerprint(source));
    let mut sources: Vec<SourceFile> = read(&project.settings.output.join(SOURCES));
    sources.retain(is_its);
    if sources.len() < report.files.len() {
        let current =
            project.backends.iter().flat_map(|backend| discovery::sources(&project.root, backend.as_ref()).0);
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

pub fn keep_evidence(project: &Project, explained: &Explanation, source: &SourceFile) -> Result<()> {
    let file = project.settings.output.join(EVIDENCE);
    let mut all: Evidence = read(&file);
    all.insert(explained.mutant.id.to_string(), (fingerprint(source), serde_json::json!(explained)));
    save(&file, |to| Ok(serde_json::to_writer(to, &all)?))
}

/// Puts new evidence into the last run's page, if there is one and it can be written again.
pub fn refresh_page(project: &Project, mut last: Report) -> Result<()> {
    let has_page = Export::Html.file().is_some_and(|name| project.settings.output.join(name).exists())
        && crate::output::claim(&project.settings.output, &[Export::Html]).is_ok();
    if has_page && find_sources(project, &mut last).is_ok() {
        write(project, &last, &[Export::Html])?;
    }
    Ok(())
}

/// Gives the files of the run's reports.
pub fn write(project: &Project, report: &Report, exports: &[Export]) -> Result<Vec<PathBuf>> {
    let (root, output) = (&project.root, &project.settings.output);
    crate::output::claim(output, exports)?;
    let holds = |(_, (hash, found)): &(String, (String, Value))| {
        found["file"].as_str().and_then(|file| report.files.get(file)) == Some(hash)
    };
    let evidence = read::<Evidence>(&output.join(EVIDENCE)).into_iter().filter(holds);
    let repository = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
    let subject = Subject {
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
    };
    // GitHub reads both streams, and JSON must have one to itself.
    let mut log: Box<dyn Write> = if project.settings.format == Format::Human {
        Box::new(std::io::stdout())
    } else {
        Box::new(std::io::stderr())
    };
    let mut files = Vec::new();
    for (at, export) in exports.iter().enumerate() {
        if !exports[..at].contains(export) {
            export.write(&subject, output, &mut log)?;
            files.extend(export.file());
        }
    }
    let mut files: Vec<PathBuf> =
        files.into_iter().chain([json::FILE]).map(|name| output.join(name)).collect();
    let Settings { html, json, .. } = &project.settings;
    let folders: Vec<String> =
        project.paths.iter().map(|own| own.display().to_string()).filter(|own| !own.is_empty()).collect();
    let mut add = |file: PathBuf, write: &dyn Fn(&mut dyn Write) -> std::io::Result<()>| {
        std::fs::create_dir_all(file.parent().unwrap_or(root)).cannot("create the folder of", &file)?;
        save(&file, write).map(|()| files.push(file))
    };
    if !html.as_os_str().is_empty() {
        add(html.join(INDEX), &|to| export::html::write(&subject, to))?;
    }
    if !json.as_os_str().is_empty() {
        add(json.clone(), &|to| export::poodle::write(&subject, &folders, to))?;
    }
    Ok(files)
}

pub fn naming(files: &[PathBuf]) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let names: Vec<_> =
        files.iter().map(|file| file.strip_prefix(&here).unwrap_or(file).display().to_string()).collect();
    format!("Reports: {}", names.join(", "))
}
