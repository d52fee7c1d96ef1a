//! PIT's settings in a Maven or Gradle build.

mod gradle;
mod maven;

use std::path::Path;

use mutandis_core::{Error, Result};
use mutandis_report::export::Export;
use serde_json::{Map, Value};

use super::document::Table;
use super::{Document, Layer};
use crate::options::Options;

/// A setting's values, or none if they are more than plain text in the build.
type Setting = (String, Option<Vec<String>>);

const MUTATORS: &[(&str, &str)] = &[
    ("DEFAULTS", "default"),
    ("OLD_DEFAULTS", "default"),
    ("STRONGER", "stronger"),
    ("ALL", "all"),
    ("CONDITIONALS_BOUNDARY", "relational"),
    ("NEGATE_CONDITIONALS", "relational"),
    ("INCREMENTS", "unary-replacement assignment"),
    ("INVERT_NEGS", "unary-removal"),
    ("MATH", "arithmetic bitwise assignment"),
    ("VOID_METHOD_CALLS", "call-removal"),
    ("RETURNS", "return-value"),
    ("RETURN_VALS", "return-value"),
    ("EMPTY_RETURNS", "return-value"),
    ("FALSE_RETURNS", "return-value"),
    ("TRUE_RETURNS", "return-value"),
    ("NULL_RETURNS", "return-value"),
    ("PRIMITIVE_RETURNS", "return-value"),
    ("REMOVE_CONDITIONALS", "condition:stronger"),
    ("REMOVE_CONDITIONALS_EQUAL_ELSE", "condition"),
    ("REMOVE_CONDITIONALS_ORDER_ELSE", "condition"),
    ("REMOVE_CONDITIONALS_EQUAL_IF", "condition:stronger"),
    ("REMOVE_CONDITIONALS_ORDER_IF", "condition:stronger"),
    ("INLINE_CONSTS", "literal"),
    ("EXPERIMENTAL_SWITCH", "branch-removal:stronger"),
    ("REMOVE_SWITCH", "branch-removal:stronger"),
    ("CONSTRUCTOR_CALLS", ""),
    ("NON_VOID_METHOD_CALLS", ""),
    ("REMOVE_INCREMENTS", ""),
    ("EXPERIMENTAL_ARGUMENT_PROPAGATION", ""),
    ("EXPERIMENTAL_BIG_DECIMAL", ""),
    ("EXPERIMENTAL_BIG_INTEGER", ""),
    ("EXPERIMENTAL_MEMBER_VARIABLE", ""),
    ("EXPERIMENTAL_NAKED_RECEIVER", ""),
];
/// These only set PIT itself up.
const NEEDLESS: &[&str] = &["pitestVersion", "junit5PluginVersion", "testPlugin", "timestampedReports"];

/// One set of settings serves the whole build, so the outermost file that has any counts.
pub(super) fn read(root: &Path, notes: &mut Vec<String>) -> Result<Option<Layer>> {
    let is_searched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') || ["src", "build", "target", "node_modules"].contains(&&*name))
    };
    let entries =
        walkdir::WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_searched).flatten();
    let mut files: Vec<_> = entries
        .filter(|own| {
            ["pom.xml", "build.gradle", "build.gradle.kts"].iter().any(|name| own.file_name() == *name)
        })
        .collect();
    files.sort_by_key(walkdir::DirEntry::depth);
    let mut layer: Option<Layer> = None;
    for file in files {
        // A build that is not about PIT may be in any encoding.
        if !String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default())
            .to_lowercase()
            .contains("pitest")
        {
            continue;
        }
        let Some(document) = Document::open(root, file.path())? else { continue };
        let settings = if file.file_name() == "pom.xml" {
            maven::settings(&document)?
        } else {
            gradle::settings(&document.text)
        };
        match &layer {
            _ if settings.is_empty() => {}
            Some(first) => notes.push(format!(
                "PIT's settings in {} are not used, only those in {}",
                document.name, first.document.name
            )),
            None => layer = Some(Layer { options: translate(&document, settings, notes)?, document }),
        }
    }
    Ok(layer)
}

fn translate(document: &Document, settings: Vec<Setting>, notes: &mut Vec<String>) -> Result<Options> {
    let mut entries = Map::new();
    for (key, values) in settings.into_iter().filter(|(key, _)| !NEEDLESS.contains(&key.as_str())) {
        match values {
            Some(values) if values.iter().all(|own| !own.starts_with('~')) => {
                let known = entries.entry(key).or_insert(Value::Array(Vec::new())).as_array_mut();
                known
                    .into_iter()
                    .for_each(|known| known.extend(values.iter().map(|own| Value::from(own.as_str()))));
            }
            _ => notes.push(
                Table::new(document, Map::new()).note(&key, "only plain names and numbers can be imported"),
            ),
        }
    }
    let mut top = Table::new(document, entries);
    // PIT's `*` also matches dots, and `*Dto` is no pattern for the method `toDto`.
    let members = |name: &str| if name.ends_with('*') { "" } else { ".*" };
    let class = |name: &String| name.replace('$', ".").replace('*', "**") + members(name);
    let classes = |names: Option<Vec<String>>| names.map(|own| own.iter().map(class).collect::<Vec<_>>());
    let methods =
        top.list("excludedMethods")?.map(|own| own.iter().map(|name| format!("{name}()")).collect());
    let excluded = [classes(top.list("excludedClasses")?), methods];
    let options = Options {
        only_function: classes(top.list("targetClasses")?),
        exclude_function: excluded
            .into_iter()
            .flatten()
            .reduce(|classes, methods| [classes, methods].concat()),
        only_test: top.list("targetTests")?,
        exclude_test: top.list("excludedTestClasses")?,
        only_tag: top.list("includedGroups")?,
        exclude_tag: top.list("excludedGroups")?,
        skip_calls: top.list("avoidCallsTo")?,
        threshold: number(&mut top, "mutationThreshold")?,
        workers: number(&mut top, "threads")?,
        timeout_factor: number(&mut top, "timeoutFactor")?,
        operators: top
            .list("mutators")?
            .map(|names| operators(&top, &names, notes).map_err(|error| document.place(error)))
            .transpose()?,
        report: top
            .list("outputFormats")?
            .map(|names| names.iter().filter_map(|name| report(name)).collect()),
        ..Options::default()
    };
    notes.extend(top.rest());
    Ok(options)
}

fn number<T: std::str::FromStr>(top: &mut Table, key: &'static str) -> Result<Option<T>> {
    let text = top.list(key)?.and_then(|mut own| own.pop());
    text.map(|text| {
        text.parse().map_err(|_| top.refuse(key, Error::input(format!("{text} is not a fitting number"))))
    })
    .transpose()
}

fn report(name: &str) -> Option<Export> {
    [("HTML", Export::Html), ("XML", Export::PitXml), ("CSV", Export::Csv)]
        .into_iter()
        .find(|own| own.0.eq_ignore_ascii_case(name))
        .map(|own| own.1)
}

fn operators(top: &Table, names: &[String], notes: &mut Vec<String>) -> Result<Vec<String>> {
    let mut operators = Vec::new();
    for name in names {
        let (sign, bare) = name.split_at(usize::from(name.starts_with('-')));
        let unknown =
            || Error::unknown_name("mutator", bare, &MUTATORS.iter().map(|own| own.0).collect::<Vec<_>>());
        let (_, ours) = MUTATORS.iter().find(|own| own.0 == bare).ok_or_else(unknown)?;
        notes.extend(
            (ours.is_empty() && sign.is_empty()).then(|| top.note(bare, "Mutandis has no such operator")),
        );
        let new: Vec<String> = ours
            .split_whitespace()
            .map(|own| format!("{sign}{own}"))
            .filter(|own| !operators.contains(own))
            .collect();
        operators.extend(new);
    }
    // PIT takes mutators out last, wherever they stand.
    operators.sort_by_key(|own| own.starts_with('-'));
    Ok(operators)
}
