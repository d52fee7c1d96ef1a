//! A summary for a pull request or a CI job. It stays short enough for a comment.

use std::io::{Result, Write};

use super::Subject;
use crate::{counted, human};

const MOST_MUTANTS: usize = 50;
const MOST_FILES: usize = 30;
const MOST_NOTES: usize = 10;

pub fn write(subject: &Subject, to: &mut dyn Write) -> Result<()> {
    let (report, summary) = (subject.report, &subject.report.summary);
    writeln!(to, "## Mutation score: {}\n", summary.coverage_display)?;
    let (word, noticed) = (if report.run.passed { "Passed" } else { "Failed" }, summary.noticed());
    let threshold =
        report.part.as_ref().map_or(format!("The threshold is {}%.", report.run.threshold), |part| {
            format!("This is shard {}.", part.shard)
        });
    writeln!(
        to,
        "**{word}.** The tests notice {noticed} of {}. {threshold}",
        counted(summary.scored(), "mutant")
    )?;
    if let lost @ 1.. = report.lost() {
        writeln!(
            to,
            "They no longer notice {} that they noticed at the merge base.",
            counted(lost, "mutant")
        )?;
    }
    if let Some(previous) = &report.previous {
        writeln!(to, "The last comparable run had {:.1}%.", previous.score)?;
    }
    let notes = human::caveats(report);
    notes.iter().take(MOST_NOTES).try_for_each(|note| write!(to, "\n{}\n", text(note)))?;
    more(to, notes.len(), MOST_NOTES)?;

    let ranked = subject.ranked();
    if !ranked.is_empty() {
        writeln!(
            to,
            "\n### What the tests do not notice\n\n| Where | Verdict | Change | Id |\n|---|---|---|---|"
        )?;
        for judged in ranked.iter().take(MOST_MUTANTS).map(|own| own.judged) {
            let (place, change) = (code(&human::place(&judged.mutant)), code(&human::change(&judged.mutant)));
            let verdict = judged.judgement.verdict.name();
            let lost = if judged.judgement.is_lost() { format!(", {}", human::LOST) } else { String::new() };
            writeln!(to, "| {place} | {verdict}{lost} | {change} | `{}` |", judged.mutant.id)?;
        }
        more(to, ranked.len(), MOST_MUTANTS)?;
        writeln!(to, "\n`mutandis explain ID` shows why, and a test that would notice.")?;
    }
    let mut files = Vec::from_iter(human::by_file(report));
    files.sort_by_key(|(_, own)| std::cmp::Reverse(own.scored() - own.noticed()));
    if !files.is_empty() {
        writeln!(
            to,
            "\n### Files\n\n| File | Noticed | Missed | Uncovered | Score |\n|---|--:|--:|--:|--:|"
        )?;
    }
    for (file, own) in files.iter().take(MOST_FILES) {
        writeln!(
            to,
            "| {} | {} | {} | {} | {} |",
            code(file),
            own.noticed(),
            own.missed,
            own.uncovered,
            own.coverage_display
        )?;
    }
    more(to, files.len(), MOST_FILES)
}

fn more(to: &mut dyn Write, count: usize, shown: usize) -> Result<()> {
    if count > shown { writeln!(to, "\n…and {} more.", count - shown) } else { Ok(()) }
}

/// Within `code`, GitHub and GitLab link no name, issue or address.
fn code(raw: &str) -> String {
    format!("<code>{}</code>", text(raw))
}

/// A character reference is text to every renderer, in a table's cell too.
fn text(raw: &str) -> String {
    let letters: Vec<char> = human::plain(raw).chars().take(500).collect();
    let is_in_a_word = |at: usize| {
        at > 0
            && [at - 1, at + 1].iter().all(|&own| letters.get(own).is_some_and(|own| own.is_alphanumeric()))
    };
    let escape = |(at, &letter): (usize, &char)| match letter {
        '_' if is_in_a_word(at) => letter.to_string(),
        '-' | '+' | '=' | ' ' | '0'..='9' if at == 0 => format!("&#{};", u32::from(letter)),
        ':' if letters.get(at + 1) == Some(&'/') => "&#58;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '&' | '~' | '$' | '#' | '@' => {
            format!("&#{};", u32::from(letter))
        }
        _ => letter.to_string(),
    };
    letters.iter().enumerate().map(escape).collect()
}
