//! One mutant's evidence, in the shape of a compiler's diagnostic.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use console::style;
use mutandis_core::SourceFile;
use mutandis_core::evidence::{Diagnosis, Explanation, Suggestion};

use crate::human::{change, plain};

const SHOWN: usize = 5;

pub fn render(explanation: &Explanation, source: &SourceFile) -> String {
    let mut lines = vec![marked(explanation, source)];
    let mut note = |label: &str, text: &str| {
        lines.push(format!("  = {} {}", style(format!("{label}:")).bold(), plain(text)))
    };
    for (label, all) in [("inputs seen", &explanation.inputs), ("reached by", &explanation.tests)] {
        all.iter().take(SHOWN).for_each(|one| note(label, one));
        if all.len() > SHOWN {
            note(label, "others too; `--format json` has more");
        }
    }
    note("diagnosis", &diagnosis(explanation));
    explanation.needed.iter().for_each(|needed| note("needed", needed));

    lines.extend(explanation.suggestion.iter().flat_map(suggested));
    if ![Diagnosis::Caught, Diagnosis::Unviable].contains(&explanation.diagnosis) {
        lines.push(String::new());
        if explanation.suggestion.as_ref().is_some_and(|own| !own.applied) {
            lines.push(format!("Add the test:   mutandis explain {} --apply", explanation.mutant.id));
        }
        lines.push(format!("Prove the fix:  {}", explanation.verify_command));
        lines.push(format!("Or leave it:    {}", explanation.ignore_command));
    }
    lines.join("\n")
}

fn marked(Explanation { mutant, diagnosis, .. }: &Explanation, source: &SourceFile) -> String {
    let (level, claim) = match diagnosis {
        Diagnosis::Unreached => (Level::WARNING.with_name("uncovered"), "no test runs the code where"),
        Diagnosis::Caught => (Level::INFO.with_name("caught"), "the tests notice when"),
        Diagnosis::Unviable => (Level::INFO.with_name("unviable"), "the code does not compile when"),
        _ => (Level::ERROR.with_name("missed"), "tests pass even when"),
    };
    let mark = AnnotationKind::Primary
        .span(source.span_of(mutant).unwrap_or_default())
        .label(plain(&mutant.description));
    let snippet = Snippet::source(&source.text).path(plain(&mutant.file)).annotation(mark);
    let title = level.primary_title(format!("{claim} {}", change(mutant))).id(mutant.id.as_str());
    let renderer = if console::colors_enabled() { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[title.element(snippet)])
}

fn diagnosis(explanation: &Explanation) -> String {
    match (explanation.diagnosis, &explanation.difference, &explanation.caught_by) {
        (Diagnosis::Unreached, ..) => "no test reaches it".into(),
        (Diagnosis::SameValue, ..) if explanation.is_sampled => {
            "the mutant gave the same value on every input seen, which is the first 1,000 in each test".into()
        }
        (Diagnosis::SameValue, ..) => "the mutant gave the same value on every input seen".into(),
        (Diagnosis::Unchecked, Some(own), _) => {
            let inputs = if own.inputs.is_empty() { String::new() } else { format!(", for {}", own.inputs) };
            format!(
                "the value differed and no test checked it: {} today and {} with the mutant{inputs}",
                own.today, own.mutated
            )
        }
        (Diagnosis::Unchecked, ..) => "the changed code ran, and no test checked what it does".into(),
        (Diagnosis::Unknown, ..) => {
            "no test notices it; its values could not be watched, or not compared".into()
        }
        (Diagnosis::Caught, _, Some(test)) => format!("{test} catches it"),
        (Diagnosis::Caught, ..) => "the tests catch it".into(),
        (Diagnosis::Unviable, ..) => {
            "no test can run against it, so it does not count toward the score".into()
        }
    }
}

fn suggested(Suggestion { draft, today, mutated, applied }: &Suggestion) -> Vec<String> {
    let place = if *applied { "Added to" } else { "Suggested for" };
    let heading = format!("{place} {}. It passes today, and fails on the mutant:", plain(&draft.file));
    let gap = (!draft.imports.is_empty()).then_some("");
    let code = draft.imports.iter().map(String::as_str).chain(gap).chain(draft.code.lines());
    let code = code.map(|line| format!("    {}", plain(&line.replace('\t', "    "))).trim_end().to_owned());
    let closing = [
        String::new(),
        plain(&format!("Today the call {today}; with the mutant it {mutated}.")),
        "The test pins today's behaviour, so check that this is what you intend.".into(),
    ];
    [String::new(), style(heading).bold().to_string(), String::new()]
        .into_iter()
        .chain(code)
        .chain(closing)
        .collect()
}
