//! `mutations.xml`, as PIT writes it for the plugins of Sonar and Jenkins.

use std::io::{Result, Write};
use std::sync::LazyLock;

use mutandis_core::{Mutant, Operator, SourceFile, Verdict, pattern};
use regex::Regex;

use super::Subject;
use super::subject::language;

static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\W*?package\s+([\w.`]+)\s*(;|$|//)"));

pub fn write(subject: &Subject, to: &mut dyn Write) -> Result<()> {
    writeln!(to, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<mutations partial=\"true\">")?;
    for (source, mutants) in subject.files() {
        let package = PACKAGE.captures(&source.text).map(|found| format!("{}.", found[1].replace('`', "")));
        for (index, judged) in mutants.iter().map(|own| own.judged).enumerate() {
            let (mutant, judgement) = (&judged.mutant, &judged.judgement);
            let (status, tests_run) = match judgement.verdict {
                Verdict::Caught => ("KILLED", 1),
                Verdict::Timeout => ("TIMED_OUT", 0),
                Verdict::Missed => ("SURVIVED", judgement.covering_tests.unwrap_or(0).max(1)),
                Verdict::Uncovered => ("NO_COVERAGE", 0),
                Verdict::Unviable => ("NON_VIABLE", 0),
                Verdict::Error => ("RUN_ERROR", 0),
                Verdict::Ignored => continue,
            };
            let (class, method) = names(source, package.as_deref().unwrap_or_default(), &mutant.function);
            let parts = [
                element("sourceFile", source.path.rsplit('/').next().unwrap_or_default()),
                element("mutatedClass", &class),
                element("mutatedMethod", method),
                element("methodDescription", "()V"),
                element("lineNumber", &mutant.line.to_string()),
                element("mutator", &mutator(mutant)),
                format!("<indexes><index>{index}</index></indexes><blocks><block>0</block></blocks>"),
                element("killingTest", judgement.caught_by.as_deref().unwrap_or_default()),
                element("description", &mutant.description),
            ];
            // PIT counts every status but SURVIVED and NO_COVERAGE as detected, and Jenkins takes any other mutant for a survivor.
            let detected = !judgement.verdict.is_unnoticed();
            writeln!(
                to,
                "<mutation detected='{detected}' status='{status}' numberOfTestsRun='{tests_run}'>{}</mutation>",
                parts.concat()
            )?;
        }
    }
    writeln!(to, "</mutations>")
}

/// XML has no way to write most control characters.
fn element(name: &str, text: &str) -> String {
    let text = text
        .replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), "\u{fffd}");
    if text.is_empty() {
        format!("<{name}/>")
    } else {
        format!("<{name}>{}</{name}>", quick_xml::escape::escape(&text))
    }
}

/// The class and the method. Outside the JVM, the file's path stands for a class.
fn names<'f>(source: &SourceFile, package: &str, function: &'f str) -> (String, &'f str) {
    let path = source.path.rsplit_once('.').map_or(source.path.as_str(), |(path, _)| path);
    let (owner, last) = function.rsplit_once('.').unwrap_or(("", function));
    let language = language(&source.path);
    let class = |name: &str| format!("{package}{}", name.replace('.', "$"));
    match language {
        "java" | "kotlin" if last.starts_with(char::is_uppercase) => (class(function), "<init>"),
        "java" | "kotlin" if !owner.is_empty() => (class(owner), last),
        "java" | "kotlin" => {
            let file = format!(
                "{}{}",
                path.rsplit('/').next().unwrap_or(path),
                if language == "kotlin" { "Kt" } else { "" }
            );
            (class(&file), if last.is_empty() { "<clinit>" } else { last })
        }
        _ => (path.replace('/', "."), if function.is_empty() { "<clinit>" } else { function }),
    }
}

/// PIT's name where one fits, and otherwise ours.
fn mutator(mutant: &Mutant) -> String {
    let (old, new) =
        (mutant.original.as_str(), mutant.replacement.trim_start_matches("return").trim_matches([' ', ';']));
    let is_boundary = matches!((old, new), ("<", "<=") | ("<=", "<") | (">", ">=") | (">=", ">"));
    let name = match (mutant.operator, new.to_lowercase().as_str()) {
        (Operator::Relational, _) if is_boundary => "ConditionalsBoundaryMutator",
        (Operator::Relational, _) => "NegateConditionalsMutator",
        (Operator::Arithmetic | Operator::Bitwise | Operator::Assignment, _) => "MathMutator",
        (Operator::UnaryReplacement, _) if mutant.changes_an_effect() => "IncrementsMutator",
        (Operator::UnaryRemoval | Operator::UnaryReplacement, _) if old.starts_with(['-', '+']) => {
            "InvertNegsMutator"
        }
        (Operator::Condition, _) => "RemoveConditionalMutator",
        (Operator::CallRemoval, _) => "VoidMethodCallMutator",
        (Operator::CallResult, _) => "NonVoidMethodCallMutator",
        (Operator::Literal | Operator::ElvisLiteral, _) => "InlineConstantMutator",
        (Operator::ReturnValue, "true") => "returns.BooleanTrueReturnValsMutator",
        (Operator::ReturnValue, "false") => "returns.BooleanFalseReturnValsMutator",
        (Operator::ReturnValue, "null" | "none" | "nullptr") => "returns.NullReturnValsMutator",
        (Operator::ReturnValue, value) if value.starts_with(['0', '1']) => "returns.PrimitiveReturnsMutator",
        (Operator::ReturnValue, _) => "returns.EmptyObjectReturnValsMutator",
        (other, _) => return format!("mutandis.{}", other.name()),
    };
    format!("org.pitest.mutationtest.engine.gregor.mutators.{name}")
}
