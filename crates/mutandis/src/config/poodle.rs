//! Poodle's `poodle_config.py`, and its table in `poodle.toml` or `pyproject.toml`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use mutandis_core::{Error, Result};
use mutandis_python::poodle::CONFIG;
use mutandis_report::progress::Level;
use serde_json::{Map, Value};

use super::document::Table;
use super::{Document, Layer};
use crate::options::{Options, Settings};

pub const FILE: &str = "poodle.toml";
pub const JSON: &str = "mutation-testing-report.json";
const HTML: &str = "mutation_reports";
/// Poodle never mutates this comparison.
const MAIN_GUARD: &str = "__name__ == '__main__'";
const UNUSED: &[(&str, &str)] = &[
    ("file_flags", "globs have one syntax"),
    ("file_copy_filters", "a copy lacks only environments, caches and the folders in `no-copy`"),
    ("file_copy_flags", "a copy lacks only environments, caches and the folders in `no-copy`"),
    ("work_folder", "copies are in the cache directory, which MUTANDIS_CACHE moves"),
    ("skip_delete_folder", "`mutandis show ID` or `mutandis list --write-files` gives a mutant to look at"),
    ("log_format", "the log has one format"),
    ("echo_no_color", "NO_COLOR switches colour off"),
    ("project_name", "a report has the name of the project's folder"),
    ("project_version", "a report has no version"),
];

/// `own` are the settings of the sources that come before it. Each layer has the keys that its file decides.
pub(super) fn read(root: &Path, own: &Settings, notes: &mut Vec<String>) -> Result<Vec<Layer>> {
    let mut sources = Vec::new();
    if let Some(module) = Document::open(root, CONFIG)? {
        let values = serde_json::from_str(&own.python(root)?.poodle_settings()?);
        sources.push((module.clone(), values.map_err(|cause| module.at_line(1, &cause.to_string()))?));
    }
    let named = sources
        .first_mut()
        .and_then(|(_, values): &mut (_, Map<String, Value>)| values.remove("config_file"));
    let chosen = Some(own.poodle_file.clone()).filter(|own| !own.as_os_str().is_empty());
    let file = match chosen.or(named.as_ref().and_then(Value::as_str).map(PathBuf::from)) {
        Some(path) => Some(
            Document::open(root, &path)?
                .ok_or_else(|| Error::input(format!("there is no {}", path.display())))?,
        ),
        None => Document::open(root, FILE)?
            .map_or_else(|| Document::open(root, "pyproject.toml"), |own| Ok(Some(own)))?,
    };
    if let Some(document) = file {
        let whole = document.toml()?;
        let table = [&whole["tool"]["poodle"], &whole["poodle"]].into_iter().find_map(Value::as_object);
        if table.is_none() && document.name != "pyproject.toml" {
            notes.push(format!("{} is not used: it has no table [poodle] or [tool.poodle]", document.name));
        }
        sources.extend(table.map(|table| (document.clone(), table.clone())));
    }
    if sources.is_empty() {
        return Ok(Vec::new());
    }

    // Some of our settings are made of several of Poodle's, so a file is read with all that comes after it.
    let mut layers: Vec<Layer> = Vec::new();
    let mut values = Map::new();
    for (document, own) in sources.into_iter().rev() {
        let alone = translate(root, &document, own.clone(), notes)?;
        merge(&mut values, own);
        let all = translate(root, &document, values.clone(), &mut Vec::new())?;
        let options = Options {
            operators: alone.operators.as_ref().and(all.operators),
            mutator_options: alone.mutator_options.as_ref().and(all.mutator_options),
            skip_comparisons: alone.skip_comparisons.as_ref().and(all.skip_comparisons),
            env: alone.env.as_ref().and(all.env),
            json: all.json.filter(|own| layers.iter().all(|below| below.options.json.as_ref() != Some(own))),
            html: all.html.filter(|own| layers.iter().all(|below| below.options.html.as_ref() != Some(own))),
            ..alone
        };
        layers.insert(0, Layer { document, options });
    }
    let usual = ["src", "lib"].into_iter().filter(|name| root.join(name).is_dir()).map(String::from);
    let options = Options {
        sources: Some(usual.collect()),
        skip_comparisons: Some(vec![MAIN_GUARD.into()]),
        ..Options::default()
    };
    layers.push(Layer { document: Document::new("Poodle's defaults", ""), options });
    Ok(layers)
}

fn merge(below: &mut Map<String, Value>, above: Map<String, Value>) {
    for (key, value) in above {
        match (below.get_mut(&key), value) {
            (Some(Value::Object(inner)), Value::Object(value)) => merge(inner, value),
            (_, value) => drop(below.insert(key, value)),
        }
    }
}

fn translate(
    root: &Path,
    document: &Document,
    values: Map<String, Value>,
    notes: &mut Vec<String>,
) -> Result<Options> {
    let mut top = Table::new(document, values);
    let cores = Options::default().with_defaults().workers;
    let mut options = Options {
        sources: top.list("source_folders")?,
        only: top.list("only_files")?,
        exclude: top.list("file_filters")?,
        workers: top.take("max_workers")?.map(|most: NonZeroUsize| most.min(cores)),
        timeout_allowance: top.take("min_timeout")?,
        timeout_factor: top.take("timeout_multiplier")?,
        threshold: top.take("fail_under")?,
        log_level: level(top.take("log_level")?, top.take("echo_enabled")?),
        ..Options::default()
    };
    if let Some(missing) = options.sources.iter().flatten().find(|own| !root.join(own).is_dir()) {
        return Err(top.refuse("source_folders", Error::input(format!("there is no folder {missing}"))));
    }
    mutators(&mut top, document.name == CONFIG, &mut options, notes)?;
    runner(&mut top, &mut options, notes)?;
    reporters(&mut top, &mut options, notes)?;
    for (key, why) in UNUSED {
        notes.extend(top.take::<Value>(key)?.map(|_| top.note(key, why)));
    }
    // A module has names of its own too.
    let rest = top.entries().keys().zip(top.rest());
    notes.extend(
        rest.filter(|(key, _)| document.name != CONFIG || top.nearest(key).is_some()).map(|(_, note)| note),
    );
    Ok(options)
}

/// Poodle's log is apart from its progress, and only the two most detailed levels add to that.
fn level(logged: Option<Value>, echoes: Option<bool>) -> Option<Level> {
    let is_detailed =
        |own: &Value| own.as_u64().map_or(["DEBUG", "INFO"].map(Value::from).contains(own), |own| own < 30);
    match (echoes, logged.map(|own| is_detailed(&own))) {
        (Some(false), _) => Some(Level::Warning),
        (_, Some(true)) => Some(Level::Debug),
        (None, None) => None,
        _ => Some(Level::Info),
    }
}

fn mutators(top: &mut Table, is_module: bool, options: &mut Options, notes: &mut Vec<String>) -> Result<()> {
    let (skipped, added, mut own) =
        (top.list("skip_mutators")?, top.list("add_mutators")?, top.table("mutator_opts")?);
    options.mutator_options =
        (!own.entries().is_empty()).then(|| Value::from(own.entries().clone()).to_string());
    options.skip_comparisons =
        own.list("compare_filters")?.map(|own| [own, vec![MAIN_GUARD.into()]].concat());
    let level: Option<String> = own.take("operator_level")?;
    let set = match level.as_deref().map(str::to_lowercase).as_deref() {
        None | Some("min") => None,
        Some("std") => Some("stronger"),
        Some("max") => Some("all"),
        Some(other) => {
            return Err(
                own.refuse("operator_level", Error::unknown_name("level", other, &["min", "std", "max"]))
            );
        }
    };
    let is_built_in = |name: &String| !mutandis_core::selection::named(name).is_empty();
    let (built_in, custom): (Vec<String>, Vec<String>) =
        added.iter().flatten().cloned().partition(is_built_in);
    if let Some(unknown) = custom.iter().find(|name| !is_module && !name.contains('.')) {
        mutandis_core::Selection::parse(std::slice::from_ref(unknown))
            .map_err(|error| top.refuse("add_mutators", error))?;
    }
    if skipped.is_some() || level.is_some() || !built_in.is_empty() {
        let skipped = skipped.unwrap_or_default();
        let widened = set.iter().flat_map(|set| ["BinOp", "AugAssign"].map(|name| format!("{name}:{set}")));
        let usual = ["default".into()]
            .into_iter()
            .chain(widened)
            .chain(skipped.iter().map(|name| format!("-{name}")));
        let kept = if skipped.iter().any(|name| name.eq_ignore_ascii_case("all")) {
            vec!["custom".into()]
        } else {
            usual.collect()
        };
        options.operators = Some([kept, built_in].concat());
    }
    // The rest of the table may be for them.
    if custom.is_empty() {
        notes.extend(own.rest());
    }
    options.mutators =
        added.map(|_| if is_module && !custom.is_empty() { vec![CONFIG.into()] } else { custom });
    Ok(())
}

/// A command that is pytest's stays on the fast engine.
fn runner(top: &mut Table, options: &mut Options, notes: &mut Vec<String>) -> Result<()> {
    if top.take::<String>("runner")?.is_some_and(|own| own != "command_line") {
        notes.push(
            top.note("runner", "Mutandis runs pytest, unittest or `test-command`, and no runner of your own"),
        );
    }
    let mut own = top.table("runner_opts")?;
    let variables: Option<std::collections::BTreeMap<String, String>> = own.take("command_line_env")?;
    options.env = variables.map(|all| all.iter().map(|(name, value)| format!("{name}={value}")).collect());
    if let Some(line) = own.take::<String>("command_line")? {
        let words = shlex::split(&line)
            .ok_or_else(|| own.refuse("command_line", Error::input("a quotation in it does not end")))?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match words[..] {
            ["pytest", ref rest @ ..] | ["python" | "python3", "-m", "pytest", ref rest @ ..] => {
                let added = pytest_options(rest);
                options
                    .env
                    .get_or_insert_default()
                    .extend((!added.is_empty()).then(|| format!("PYTEST_ADDOPTS={added}")));
            }
            _ => {
                options.test_command =
                    Some(words.iter().map(|word| for_a_shell(word)).collect::<Vec<_>>().join(" "))
            }
        }
    }
    notes.extend(own.rest());
    Ok(())
}

/// Without those that only make a trial quicker, or point it at the mutated copy.
fn pytest_options(words: &[&str]) -> String {
    let is_path = |at: usize| words.get(at).is_some_and(|word| word.starts_with("pythonpath="));
    let is_kept =
        |&at: &usize| !(["-x", "--assert=plain"].contains(&words[at]) || is_path(at) || is_path(at + 1));
    (0..words.len()).filter(is_kept).map(|at| for_a_shell(words[at])).collect::<Vec<_>>().join(" ")
}

/// Poodle fills the word in as a format string, and uses no shell.
fn for_a_shell(word: &str) -> String {
    let quote = |part: &str| {
        shlex::try_quote(&part.replace("{{", "{").replace("}}", "}")).unwrap_or_default().into_owned()
    };
    word.split("{PYTHONPATH}").map(quote).collect::<Vec<_>>().join("\"$PYTHONPATH\"")
}

fn reporters(top: &mut Table, options: &mut Options, notes: &mut Vec<String>) -> Result<()> {
    let (names, mut own) = (top.list("reporters")?.unwrap_or_default(), top.table("reporter_opts")?);
    let mut html = own.table("html")?;
    let (file, folder) = (own.take("json_report_file")?, html.take("report_folder")?);
    for name in names {
        match name.as_str() {
            "json" if file == Some(PathBuf::from("sysout")) => {
                notes.push(own.note("json_report_file", "`--format json` prints our own report"))
            }
            "json" => options.json = file.clone().or(Some(JSON.into())),
            "html" => options.html = folder.clone().or(Some(HTML.into())),
            "summary" | "not_found" => {}
            other => {
                notes.push(top.note(
                    "reporters",
                    &format!("Mutandis has no reporter {other}; yours can read report.json"),
                ))
            }
        }
    }
    notes.extend(own.rest().into_iter().chain(html.rest()));
    Ok(())
}
