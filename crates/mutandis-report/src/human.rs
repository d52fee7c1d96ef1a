//! Text for a person at a terminal.

use std::collections::BTreeMap;

use console::{Alignment, measure_text_width, pad_str, style};
use mutandis_core::report::{Confirm, Judged, Previous, Report, Summary};
use mutandis_core::source::Skipped;
use mutandis_core::{Judgement, Mutant, Verdict, id, ignores};

use crate::counted;

/// Names from the project must not be able to steer the terminal.
pub(crate) fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Such as `+ becomes - in total()`.
pub fn change(mutant: &Mutant) -> String {
    match mutant.function.rsplit('.').next() {
        Some(name) if !name.is_empty() => plain(&format!("{} in {name}()", mutant.description)),
        _ => plain(&mutant.description),
    }
}

pub fn place(mutant: &Mutant) -> String {
    format!("{}:{}", plain(&mutant.file), mutant.line)
}

pub fn listed(mutant: &Mutant, id_length: usize) -> String {
    let ignored = mutant.ignored_by.as_ref().map_or(String::new(), |by| format!(" (ignored: {by})"));
    let operator = style(format!("[{}]", mutant.operator.name())).dim();
    format!("{}  {} {} {operator}{ignored}", mutant.id.prefix(id_length), place(mutant), change(mutant))
}

/// Completes "… when + becomes -", for a verdict that calls for the user's attention.
pub(crate) fn claim(verdict: Verdict) -> Option<&'static str> {
    match verdict {
        Verdict::Missed => Some("tests pass even when"),
        Verdict::Uncovered => Some("no test runs the code where"),
        Verdict::Error => Some("could not be judged:"),
        _ => None,
    }
}

/// The sentence for a verdict that calls for the user's attention.
pub fn finding(mutant: &Mutant, judgement: &Judgement, id_length: usize) -> Option<String> {
    let claim = claim(judgement.verdict)?;
    let mark = match judgement.verdict {
        Verdict::Missed => style("✗").red(),
        Verdict::Uncovered => style("∅").yellow(),
        _ => style("!").magenta(),
    };
    let id = style(mutant.id.prefix(id_length)).dim();
    let cause: String = judgement
        .detail
        .iter()
        .flat_map(|detail| detail.lines())
        .map(|line| format!("\n    {}", plain(line)))
        .collect();
    Some(format!("{mark} {} {claim} {}  {id}{cause}", place(mutant), change(mutant)))
}

pub fn verified(Judged { mutant, judgement }: &Judged) -> String {
    let (place, change) = (place(mutant), change(mutant));
    let (pass, fail) = (style("PASS").green().bold(), style("FAIL").red().bold());
    match (judgement.verdict, &judgement.caught_by) {
        (Verdict::Caught, Some(test)) => format!("{pass} {place} {} fails when {change}", plain(test)),
        (Verdict::Caught, None) => format!("{pass} {place} the tests fail when {change}"),
        (Verdict::Timeout, _) => format!("{pass} {place} the tests do not end when {change}"),
        (Verdict::Unviable, _) => format!("{fail} {place} the code does not compile when {change}"),
        (Verdict::Error, _) => finding(mutant, judgement, usize::MAX).unwrap_or_default(),
        _ => format!(
            "{fail} {place} tests still pass when {change}\nSee why with `mutandis explain {}`.",
            mutant.id
        ),
    }
}

pub fn skipped(skipped: &Skipped) -> String {
    let lines = match skipped.lines {
        Some((first, last)) if first == last => format!(":{first}"),
        Some((first, last)) => format!(":{first}-{last}"),
        None => String::new(),
    };
    plain(&format!("{}{lines} is not mutated: {}", skipped.file, skipped.reason))
}

/// The findings in source order, the table of files, and the result.
pub fn render(report: &Report, with_table: bool) -> String {
    let id_length = id::short_length(report.mutants.iter().map(|judged| &judged.mutant.id));
    let findings =
        report.mutants.iter().filter_map(|judged| finding(&judged.mutant, &judged.judgement, id_length));
    let table = if report.mutants.is_empty() || !with_table {
        Vec::new()
    } else {
        table(&report.mutants, &report.summary)
    };
    let sections = [findings.collect(), table, caveats(report), result(report)];
    sections
        .iter()
        .filter(|lines| !lines.is_empty())
        .map(|lines| lines.join("\n"))
        .collect::<Vec<_>>()
        .join("\n\n")
        .lines()
        .map(inert)
        .collect::<Vec<_>>()
        .join("\n")
}

/// GitHub Actions and Azure Pipelines take commands from a job's output.
pub(crate) fn inert(line: &str) -> String {
    let line = line.replace("##[", "#\u{200b}#[").replace("##vso[", "#\u{200b}#vso[");
    if line.trim_start().starts_with("::") { line.replacen("::", ":\u{200b}:", 1) } else { line }
}

pub(crate) fn by_file(mutants: &[Judged]) -> BTreeMap<&str, Summary> {
    let mut files: BTreeMap<&str, Vec<Verdict>> = BTreeMap::new();
    for judged in mutants {
        files.entry(&judged.mutant.file).or_default().push(judged.judgement.verdict);
    }
    files.into_iter().map(|(file, verdicts)| (file, Summary::of(verdicts))).collect()
}

fn table(mutants: &[Judged], total: &Summary) -> Vec<String> {
    let files = by_file(mutants);
    let width = files.keys().map(|file| measure_text_width(&plain(file))).fold("Total".len(), usize::max);
    let row = |name: &str, cells: [String; 5]| {
        let cells: String = cells.iter().map(|cell| format!("{cell:>11}")).collect();
        format!("{}{cells}", pad_str(&plain(name), width, Alignment::Left, None))
    };
    let cells = |summary: &Summary| {
        let [a, b, c, d] = [summary.caught, summary.timeout, summary.missed, summary.uncovered]
            .map(|count| count.to_string());
        [a, b, c, d, summary.coverage_display.clone()]
    };
    let header = row("File", ["Caught", "Timeout", "Missed", "Uncovered", "Score"].map(String::from));
    std::iter::once(style(header).bold().to_string())
        .chain(files.into_iter().map(|(file, summary)| row(file, cells(&summary))))
        .chain([style(row("Total", cells(total))).bold().to_string()])
        .collect()
}

pub(crate) fn caveats(report: &Report) -> Vec<String> {
    let summary = &report.summary;
    let unscored = [
        (summary.unviable, "would not compile"),
        (summary.ignored, "ignored"),
        (summary.error, "could not be judged"),
    ];
    let unscored: Vec<String> = unscored
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, why)| format!("{count} {why}"))
        .collect();
    let mut lines = Vec::new();
    if report.run.partial {
        let left = if report.run.unjudged > 0 {
            counted(report.run.unjudged, "mutant")
        } else {
            "mutants still to be found".into()
        };
        lines.push(format!(
            "This run is partial, and so does not pass: its time was up, with {left} not judged."
        ));
    }
    if !unscored.is_empty() {
        lines.push(format!("Not scored: {}.", unscored.join(", ")));
    }
    if let Some(since) = report.run.since.as_ref().filter(|_| !report.mutants.is_empty()) {
        lines.push(plain(&format!("Only what the changes since {} concern was judged.", since.name)));
    }
    if summary.reused > 0 {
        lines.push(format!("Reused from earlier runs: {}.", counted(summary.reused, "verdict")));
    }
    lines.extend(report.skipped.iter().map(skipped));
    lines.extend(
        report.flaky_tests.iter().map(|test| format!("Flaky, so it catches nothing: {}", plain(test))),
    );
    lines.extend(report.stale_ignores.iter().map(|ignore| {
        let was: String = ignore.file.iter().chain(&ignore.change).map(|own| format!(", {own}")).collect();
        plain(&format!("Its mutant is gone, so remove it from {}: {}{was}", ignores::FILE, ignore.id))
    }));
    if report.run.confirm == Confirm::Covering {
        lines.push(
            "Misses met only the tests that reach them, not the whole suite (--confirm covering).".into(),
        );
    }
    lines
}

fn result(report: &Report) -> Vec<String> {
    let (summary, run) = (&report.summary, &report.run);
    let pass = style("PASS").green().bold();
    match (&report.part, &run.since) {
        (Some(part), _) => {
            let counts = format!("{} of {}", summary.noticed(), counted(summary.scored(), "mutant"));
            let rest = "`mutandis merge` joins the shards and applies the threshold";
            return vec![format!(
                "Shard {}: the tests notice {counts}. {rest}. ({:.1} s)",
                part.shard, run.seconds
            )];
        }
        (None, Some(since)) if run.passed && summary.score.is_none() => {
            return vec![format!("{pass} The changes since {} leave nothing to judge.", plain(&since.name))];
        }
        _ => {}
    }
    let (word, relation) = match summary.reaches(run.threshold) {
        true if run.passed => (style("PASS").green(), "meets"),
        true => (style("FAIL").red(), "meets"),
        false => (style("FAIL").red(), "is below"),
    };
    let errors = if summary.error > 0 {
        format!(", but {} could not be judged", summary.error)
    } else if run.partial {
        ", but the run is partial".into()
    } else {
        String::new()
    };
    let mut lines = vec![format!(
        "{} The tests notice {} of {}: {} {relation} the threshold of {}%{errors}. ({:.1} s)",
        word.bold(),
        summary.noticed(),
        counted(summary.scored(), "mutant"),
        summary.coverage_display,
        run.threshold,
        run.seconds
    )];
    lines.extend(report.previous.iter().map(|Previous { score, change, code_changed, .. }| {
        let trend = match change {
            ..0.0 => format!("Down {:.1} points from", -change),
            0.0 => "The same as".to_owned(),
            _ => format!("Up {change:.1} points from"),
        };
        let code = if *code_changed { "has changed" } else { "has not changed" };
        format!("{trend} {score:.1}% in the last comparable run; the code {code} since.")
    }));
    if summary.noticed() < summary.scored() {
        lines.push(
            "For any of these, `mutandis explain ID` shows why, and a test that would catch it.".into(),
        );
    }
    lines
}
