//! Writing a check as a test, for the framework that a test file uses, or for its own `main`.

use std::sync::LazyLock;

use mutandis_core::evidence::call::{Call, Check, Effect};
use mutandis_core::evidence::draft::{Draft, indentation, indented, inserted, name_words, start_of};
use mutandis_core::evidence::value::Form;
use mutandis_core::{Mutant, SourceFile, pattern};
use regex::Regex;

use super::code::literal;
use super::facts::{Function, Scalar, Sort};
use crate::layout;

static SUITE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bTEST\(\s*(\w+)"));
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\W*?#[ \t]*(if|endif|include)[^\n]*\n"));
/// The head of `main`, with a return type that may be on the line before, and its opening brace.
static MAIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^int\s+(?:\w+\s+)?main\s*\([^)]*\)\s*\{"));
static UNITY_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^.*\bUNITY_END\b"));

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    GoogleTest,
    /// Catch2 or doctest.
    Case,
    Unity,
    Assert,
    /// Where `assert` is switched off, or is not the file's way.
    Abort,
}

impl Style {
    fn of(host: &str) -> Option<Self> {
        Some(match () {
            () if host.contains("gtest") && host.contains("TEST") => Self::GoogleTest,
            () if host.contains("TEST_CASE(") && !host.contains("BOOST_") => Self::Case,
            () if !MAIN.is_match(host) => return None,
            () if UNITY_END.is_match(host) => Self::Unity,
            () if host.contains("assert.h") || host.contains("<cassert>") => Self::Assert,
            () => Self::Abort,
        })
    }
}

/// `header` declares the functions, if any of the project's does.
pub fn draft(
    check: &Check,
    functions: &[Function],
    host: &SourceFile,
    header: Option<&str>,
    mutant: &Mutant,
) -> Option<Draft> {
    let (style, step) = (Style::of(&host.text)?, indentation(&host.text));
    let function = |call: &Call| functions.get(call.callee.parse::<usize>().ok()?);
    let spell = |call: &Call| {
        let arguments: Vec<String> = call.arguments.iter().map(|own| literal(own, functions)).collect();
        Some(format!("{}({})", function(call)?.name, arguments.join(", ")))
    };
    let mut lines = check.calls.iter().map(spell).collect::<Option<Vec<String>>>()?;
    let (call, mut headers) = (lines.pop()?, Vec::new());
    let holds = |condition: String| match style {
        Style::GoogleTest => format!("EXPECT_TRUE({condition})"),
        Style::Case => format!("CHECK({condition})"),
        Style::Unity => format!("TEST_ASSERT_TRUE({condition})"),
        Style::Assert => format!("assert({condition})"),
        Style::Abort => format!("if (!({condition})) abort()"),
    };
    lines.push(match (&check.today, style) {
        (Effect::Threw { kind, .. }, Style::GoogleTest) => format!("EXPECT_THROW({call}, {kind})"),
        (Effect::Threw { kind, .. }, Style::Case) => format!("CHECK_THROWS_AS({call}, {kind})"),
        (Effect::Threw { .. }, _) => return None,
        (Effect::Returned(value), _) => {
            let (expected, sort) = (literal(value, functions), &function(check.calls.last()?)?.result.sort);
            match (&value.form, sort, style) {
                (Form::Object, ..) => holds(format!("{call} != NULL")),
                (Form::Text(_), Sort::Text, Style::GoogleTest) => format!("EXPECT_STREQ({call}, {expected})"),
                (Form::Text(_), Sort::Text, Style::Unity) => {
                    format!("TEST_ASSERT_EQUAL_STRING({expected}, {call})")
                }
                (Form::Text(_), Sort::Text, _) => {
                    headers.push("<string.h>".to_owned());
                    holds(format!("strcmp({call}, {expected}) == 0"))
                }
                (form, _, Style::GoogleTest) if *form != Form::Null => {
                    format!("EXPECT_EQ({call}, {expected})")
                }
                _ => holds(format!("{call} == {expected}")),
            }
        }
        _ => call,
    });
    headers.extend((style == Style::Abort).then(|| "<stdlib.h>".to_owned()));

    let called = check.calls.iter().filter_map(function);
    let unknown: Vec<&Function> =
        called.filter(|own| !host.text.contains(own.name.rsplit("::").next().unwrap_or_default())).collect();
    headers.extend(header.filter(|_| !unknown.is_empty()).map(|own| format!("\"{own}\"")));
    headers.retain(|own| !host.text.contains(&own[1..]));
    let mut imports: Vec<String> = headers.iter().map(|own| format!("#include {own}")).collect();
    let is_foreign = mutant.file.ends_with(".c") && !host.path.ends_with(".c");
    imports.extend(
        unknown
            .iter()
            .filter(|_| header.is_none() && layout::is_unit(mutant.file.as_ref()))
            .map(|own| prototype(own, is_foreign)),
    );
    imports.dedup();

    let words = name_words(mutant);
    let camel: String =
        words.iter().flat_map(|word| [word[..1].to_uppercase(), word[1..].to_owned()]).collect();
    let (name, head) = match style {
        Style::GoogleTest => {
            let suite = SUITE.captures(&host.text).map_or("Mutants".to_owned(), |found| found[1].to_owned());
            (format!("{suite}.{camel}"), format!("TEST({suite}, {camel})"))
        }
        Style::Case => (words.join(" "), format!("TEST_CASE(\"{}\")", words.join(" "))),
        _ => (format!("test_{}", words.join("_")), format!("static void test_{}(void)", words.join("_"))),
    };
    let opening = if host.text.replace('\r', "").contains(")\n{") { "\n" } else { " " };
    let code = format!("{head}{opening}{{\n{}}}\n", indented(&(lines.join(";\n") + ";"), step));
    let (own_name, own_code, own_imports) = (name.clone(), code.clone(), imports.clone());
    let place = Box::new(move |text: &str| place(text, style, &own_name, &own_code, &own_imports));
    Some(Draft { file: host.path.clone(), name, code, imports, place })
}

fn prototype(function: &Function, is_foreign: bool) -> String {
    let written = |own: &Scalar| {
        own.kind
            .replace("basic_string<char>", "string")
            .replace("_Bool", if is_foreign { "bool" } else { "_Bool" })
    };
    let parameters: Vec<String> =
        function.parameters.iter().map(|(name, own)| format!("{} {name}", written(own))).collect();
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    let linkage = if is_foreign { "extern \"C\" " } else { "" };
    format!("{linkage}{} {}({parameters});", written(&function.result), function.name).replace("* ", "*")
}

fn place(text: &str, style: Style, name: &str, code: &str, imports: &[String]) -> Option<String> {
    let mut depth = 0;
    let unconditional = INCLUDE.captures_iter(text).filter_map(|found| {
        depth += i32::from(&found[1] == "if") - i32::from(&found[1] == "endif");
        found.get(0).filter(|_| depth == 0 && &found[1] == "include").map(|own| own.end())
    });
    let main = MAIN.find(text);
    let at = unconditional
        .take_while(|&end| main.is_none_or(|main| end <= main.start()))
        .last()
        .unwrap_or(start_of(text));
    let lacking = imports.iter().filter(|own| !text.contains(*own)).map(|own| format!("{own}\n"));
    let (mut additions, step) = (vec![(at, lacking.collect())], indentation(text));
    match style {
        Style::GoogleTest | Style::Case => {
            additions.push((text.len(), format!("{}\n{code}", if text.ends_with('\n') { "" } else { "\n" })))
        }
        Style::Unity => additions.extend([
            (main?.start(), format!("{code}\n")),
            (UNITY_END.find(text)?.start(), format!("{step}RUN_TEST({name});\n")),
        ]),
        _ => additions
            .extend([(main?.start(), format!("{code}\n")), (main?.end(), format!("\n{step}{name}();"))]),
    }
    Some(inserted(text, additions))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn main_calls_the_new_test_and_its_include_is_under_no_condition() {
        let file = "#include <a>\n#ifdef B\n#include <b>\n#endif\nint main(void)\n{\n  UNITY_BEGIN();\n  return UNITY_END();\n}\n";
        let expected = "#include <a>\n#include <c>\n#ifdef B\n#include <b>\n#endif\nnew\n\nint main(void)\n{\n  UNITY_BEGIN();\n  RUN_TEST(t);\n  return UNITY_END();\n}\n";
        assert_eq!(place(file, Style::Unity, "t", "new\n", &["#include <c>".into()]).unwrap(), expected);
    }
}
