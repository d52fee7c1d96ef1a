//! Results in sizes that suit a model.

use mutandis_core::report::{Judged, Report};
use mutandis_report::ranking::ranked;
use mutandis_report::{counted, human};
use serde_json::{Value, json};

const PAGE: usize = 20;
const SHOWN_TESTS: usize = 2;
const SHOWN_NOTES: usize = 5;
const LONGEST_TEXT: usize = 200;

fn clipped(text: &str) -> String {
    text.char_indices().nth(LONGEST_TEXT).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

fn entry(Judged { mutant, judgement }: &Judged) -> Value {
    let mut entry = json!({
        "id": mutant.id,
        "file": mutant.file,
        "line": mutant.line,
        "verdict": judgement.verdict,
        "change": clipped(&human::change(mutant)),
    });
    let tests: Vec<String> =
        judgement.covered_by.iter().take(SHOWN_TESTS).map(|test| clipped(test)).collect();
    match (&judgement.caught_by, &judgement.detail) {
        (Some(test), _) => entry["caught_by"] = clipped(test).into(),
        (None, Some(detail)) => entry["detail"] = clipped(detail).into(),
        (None, None) if !tests.is_empty() => entry["reached_by"] = tests.into(),
        (None, None) => {}
    }
    entry
}

/// Pages count from 1.
pub fn of_a_run(report: &Report, page: usize) -> Result<Value, String> {
    let misses = ranked(report.counted(), |judged| *judged);
    let pages = misses.len().div_ceil(PAGE).max(1);
    if !(1..=pages).contains(&page) {
        return Err(format!("error: there is no page {page}; the last run has {}", counted(pages, "page")));
    }
    let shown = misses.iter().skip((page - 1) * PAGE).take(PAGE);
    Ok(json!({
        "passed": report.run.passed,
        "threshold": report.run.threshold,
        "summary": report.summary,
        "since_the_last_run": report.news.as_ref().map(|news| json!({"fixed": news.fixed.len(), "new": news.new.len()})),
        "notes": Vec::from_iter(human::caveats(report).iter().take(SHOWN_NOTES).map(|note| clipped(note))),
        "page": page,
        "pages": pages,
        "misses": Vec::from_iter(shown.map(|judged| entry(judged))),
    }))
}

/// It lists a page of each kind.
pub fn of_verify(all: &[Judged]) -> Value {
    let (fixed, open): (Vec<&Judged>, Vec<&Judged>) =
        all.iter().partition(|judged| judged.judgement.verdict.is_noticed());
    let listed = |some: &[&Judged]| Vec::from_iter(some.iter().take(PAGE).map(|judged| entry(judged)));
    json!({
        "passed": open.is_empty(),
        "judged": all.len(),
        "noticed": fixed.len(),
        "fixed": listed(&fixed),
        "misses": listed(&open),
    })
}
