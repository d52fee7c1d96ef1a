//! One page that holds everything, and works offline. `page/` has its template, style and scripts.

use std::collections::HashMap;
use std::io::{Result, Write};
use std::sync::LazyLock;

use minijinja::value::Serde;
use minijinja::{Value, context};
use mutandis_core::{SourceFile, pattern};
use regex::Regex;
use serde::Serialize;
use serde_json::json;

use super::highlight::Highlighter;
use super::subject::{Placed, language, without_bom};
use super::{Subject, fill};
use crate::human;

macro_rules! page {
    ($($name:literal),*) => { concat!($(include_str!(concat!("../../page/", $name))),*) };
}

/// Each comes after those that it imports, and all become one module.
const SCRIPT: &str = page!(
    "dom.js",
    "model.js",
    "routes.js",
    "treemap.js",
    "overview.js",
    "detail.js",
    "source.js",
    "list.js",
    "main.js"
);
static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^import .*?;\n"));

pub fn write(subject: &Subject, to: &mut dyn Write) -> Result<()> {
    let (report, mut highlighter, mut texts) = (subject.report, Highlighter::default(), Texts::default());
    let files: Vec<Value> = subject
        .files()
        .map(|(source, mutants)| file(source, &mutants, &mut highlighter, &mut texts))
        .collect();
    let run = json!({"trend": subject.trend, "threshold": report.run.threshold, "evidence": subject.evidence, "texts": texts.all});
    let values = context! {
        name => human::plain(&subject.name),
        summary => Serde(&report.summary),
        run => Serde(&report.run),
        previous => Serde(&report.previous),
        shard => report.part.as_ref().map(|own| own.shard.to_string()),
        notes => human::caveats(report),
        version => env!("CARGO_PKG_VERSION"),
        data => embedded(&run),
        files => files,
        style => Value::from_safe_string(page!("page.css", "overview.css", "code.css").into()),
        script => Value::from_safe_string(IMPORT.replace_all(SCRIPT, "").into_owned()),
    };
    fill("report.html", page!("report.html"), values, to)
}

/// Without a `<`, no text can end its `script` element or open a comment there.
fn embedded(value: &impl Serialize) -> Value {
    Value::from_safe_string(crate::json::line(value).replace('<', "\\u003c"))
}

/// Names repeat a lot, so the page has each once.
#[derive(Default)]
struct Texts<'a> {
    all: Vec<&'a str>,
    numbers: HashMap<&'a str, usize>,
}

impl<'a> Texts<'a> {
    fn number(&mut self, text: &'a str) -> usize {
        *self.numbers.entry(text).or_insert_with(|| {
            self.all.push(text);
            self.all.len() - 1
        })
    }
}

/// `model.js` names the fields.
fn file<'a>(
    source: &SourceFile,
    mutants: &[Placed<'a>],
    highlighter: &mut Highlighter,
    texts: &mut Texts<'a>,
) -> Value {
    let row = |placed: &Placed<'a>| {
        let (mutant, judgement, [start, end]) =
            (&placed.judged.mutant, &placed.judged.judgement, placed.ends());
        let note = mutant.reason.as_ref().or(mutant.ignored_by.as_ref()).or(judgement.detail.as_ref());
        let named = [
            judgement.verdict.name(),
            mutant.operator.name(),
            &mutant.function,
            &mutant.description,
            &mutant.replacement,
            judgement.caught_by.as_deref().unwrap_or_default(),
            judgement.tier.map_or("", |own| own.name()),
            note.map_or("", String::as_str),
        ];
        let named = named.map(|text| texts.number(text));
        let tests: Vec<usize> = judgement.covered_by.iter().map(|test| texts.number(test)).collect();
        (&mutant.id, [start.line, start.column, end.line, end.column], named, judgement.covering_tests, tests)
    };
    let (rows, text): (Vec<_>, _) = (mutants.iter().map(row).collect(), without_bom(&source.text));
    embedded(&(&source.path, text, highlighter.classes(language(&source.path), text), rows))
}
