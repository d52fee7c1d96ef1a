//! Text for a person at a terminal.

use std::collections::{BTreeMap, HashSet};

use console::{Alignment, measure_text_width, pad_str, style};
use mutandis_core::report::{Confirm, Judged, News, Previous, Report, Summary};
use mutandis_core::source::Skipped;
use mutandis_core::{Judgement, Mutant, MutantId, Verdict, id, ignores};

use crate::counted;

pub(crate) const LOST: &str = "noticed at the merge base";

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

/// Such as `Tests pass even when + becomes - in total()`.
pub fn sentence(Judged { mutant, judgement }: &Judged) -> String {
    let claim = claim(judgement.verdict).unwrap_or("when");
    format!("{}{} {}", claim[..1].to_uppercase(), &claim[1..], change(mutant))
}

/// The line for a verdict that calls for the user's attention.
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

/// The sentence for a mutant that the tests notice.
fn catch(Judged { mutant, judgement }: &Judged) -> String {
    let what = match &judgement.caught_by {
        Some(test) => format!("{} fails", plain(test)),
        None if judgement.verdict == Verdict::Timeout => "the tests do not end".into(),
        None => "the tests fail".into(),
    };
    format!("{} {what} when {}", place(mutant), change(mutant))
}

/// What `verify` has found.
pub fn verified(all: &[Judged]) -> String {
    let (pass, fail) = (style("PASS").green().bold(), style("FAIL").red().bold());
    let line = |judged @ Judged { mutant, judgement }: &Judged| {
        let claim = match judgement.verdict {
            Verdict::Caught | Verdict::Timeout => return format!("{pass} {}", catch(judged)),
            Verdict::Error => return finding(mutant, judgement, usize::MAX).unwrap_or_default(),
            Verdict::Unviable => "the code does not compile when",
            Verdict::Uncovered => "still no test runs the code where",
            _ => "tests still pass when",
        };
        let id = if all.len() > 1 { format!("  {}", style(&mutant.id).dim()) } else { String::new() };
        format!("{fail} {} {claim} {}{id}", place(mutant), change(mutant))
    };
    let mut lines: Vec<String> = all.iter().map(line).collect();
    let summary = Summary::of(all.iter().map(|judged| judged.judgement.verdict));
    if all.len() != 1 {
        lines.push(format!("The tests notice {} of {}.", summary.noticed(), counted(all.len(), "mutant")));
    }
    if summary.noticed() < summary.scored() {
        let id = if let [only] = all { only.mutant.id.as_str() } else { "ID" };
        lines.push(format!("See why with `mutandis explain {id}`."));
    }
    joined([lines])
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
    let table = if report.counted().next().is_some() && with_table { table(report) } else { Vec::new() };
    joined([findings(report, false), fixes(report), table, caveats(report), result(report)])
}

/// Only the misses that are new since the last report, if there was one, and the result.
pub fn render_news(report: &Report) -> String {
    joined([findings(report, report.news.is_some()), result(report)])
}

/// What a run that the user has stopped has found.
pub fn so_far(report: &Report) -> String {
    let (summary, unjudged) = (&report.summary, report.run.unjudged);
    let result = match summary.scored() {
        0 => "Stopped before any mutant was judged.".to_owned(),
        scored => format!(
            "Stopped with {} not judged. So far the tests notice {} of {scored}.",
            counted(unjudged, "mutant"),
            summary.noticed()
        ),
    };
    joined([findings(report, false), fixes(report), vec![result]])
}

fn findings(report: &Report, only_new: bool) -> Vec<String> {
    let id_length = id::short_length(report.mutants.iter().map(|judged| &judged.mutant.id));
    let new: HashSet<&MutantId> = report.news.iter().flat_map(|news| &news.new).collect();
    let line = |Judged { mutant, judgement }: &Judged| {
        let line = finding(mutant, judgement, id_length)?;
        match () {
            () if judgement.is_lost() => Some(format!("{line}  {}", style(LOST).red())),
            () if new.contains(&mutant.id) => Some(format!("{line}  {}", style("new").red())),
            () => (!only_new || judgement.verdict == Verdict::Error).then_some(line),
        }
    };
    report.mutants.iter().filter_map(line).collect()
}

fn fixes(report: &Report) -> Vec<String> {
    let fixed: HashSet<&MutantId> = report.news.iter().flat_map(|news| &news.fixed).collect();
    let fixes = report.mutants.iter().filter(|judged| fixed.contains(&judged.mutant.id));
    fixes.map(fix).collect()
}

/// The sentence for a mutant that the tests did not notice before.
pub fn fix(judged: &Judged) -> String {
    format!("{} {}  {}", style("✓").green(), catch(judged), style("fixed").green())
}

/// Puts an empty line between the sections.
fn joined<const N: usize>(sections: [Vec<String>; N]) -> String {
    let sections = sections.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n"));
    Vec::from_iter(Vec::from_iter(sections).join("\n\n").lines().map(inert)).join("\n")
}

/// GitHub Actions and Azure Pipelines take commands from a job's output.
pub(crate) fn inert(line: &str) -> String {
    let line = line.replace("##[", "#\u{200b}#[").replace("##vso[", "#\u{200b}#vso[");
    if line.trim_start().starts_with("::") { line.replacen("::", ":\u{200b}:", 1) } else { line }
}

pub(crate) fn by_file(report: &Report) -> BTreeMap<&str, Summary> {
    let mut files: BTreeMap<&str, Vec<Verdict>> = BTreeMap::new();
    for judged in report.counted() {
        files.entry(&judged.mutant.file).or_default().push(judged.judgement.verdict);
    }
    files.into_iter().map(|(file, verdicts)| (file, Summary::of(verdicts))).collect()
}

fn table(report: &Report) -> Vec<String> {
    let (files, total) = (by_file(report), &report.summary);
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

pub fn caveats(report: &Report) -> Vec<String> {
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
    if let Some(since) = report.run.since.as_ref().filter(|_| report.counted().next().is_some()) {
        let name = &since.name;
        lines.push(plain(&format!(
            "Only the lines changed since {name} count, and what the tests no longer notice."
        )));
    }
    let noticed = report.mutants.iter().filter(|judged| !judged.judgement.counts()).count();
    if let Some(failure) = &report.run.base_failure {
        lines.push(plain(&format!(
            "Not counted, since the merge base could not be judged: {} on untouched lines. There, {failure}",
            counted(report.run.old_gaps, "unnoticed mutant")
        )));
    } else if noticed + report.run.old_gaps > 0 {
        lines.push(format!(
            "On untouched lines, and so not counted: {} that the tests notice, and {} that they did not notice before either.",
            counted(noticed, "mutant"),
            report.run.old_gaps
        ));
    }
    if summary.reused > 0 {
        lines.push(format!("Reused from earlier runs: {}.", counted(summary.reused, "verdict")));
    }
    if let carried @ 1.. = report.mutants.iter().filter(|judged| judged.judgement.carried).count() {
        lines.push(format!(
            "The last run was of a part of the project. Kept from before it, and not checked: {}.",
            counted(carried, "verdict")
        ));
    }
    let partly =
        |file| plain(&format!("{file} has changed, and only some of its lines have been judged since."));
    lines.extend(report.partly_judged.iter().map(partly));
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
            let what = match report.mutants.len() + run.old_gaps {
                0 => "leave nothing to judge",
                _ => "leave nothing unnoticed that is new",
            };
            return vec![format!("{pass} The changes since {} {what}.", plain(&since.name))];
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
    } else if let (lost @ 1.., false) = (report.lost(), run.passed) {
        format!(
            ", {} {lost} that they noticed at the merge base",
            if relation == "meets" { "but they miss" } else { "and they miss" }
        )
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
    if let Some(News { fixed, new }) = report.news.as_ref().filter(|news| **news != News::default()) {
        lines.push(format!("Misses since the last report: {} fixed, {} new.", fixed.len(), new.len()));
    }
    if summary.noticed() < summary.scored() {
        lines.push(
            "For any of these, `mutandis explain ID` shows why, and a test that would catch it.".into(),
        );
    }
    lines
}
