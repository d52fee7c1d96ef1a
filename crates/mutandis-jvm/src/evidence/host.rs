//! A test file, and a new test in its style.

use std::ops::Range;
use std::sync::LazyLock;

use mutandis_core::evidence::call::Check;
use mutandis_core::evidence::draft::{Draft, indentation, indented, inserted, name_words, start_of};
use mutandis_core::{Mutant, SourceFile, pattern};
use regex::Regex;

use super::assertion::{Asserter, Library};
use super::code::{Speller, has_flag};
use super::literal::capitalised;
use crate::java::lexing::bare_code;

static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bpackage\s+([\w.]+)[^\n]*\n?"));
static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\W*?(import\s+(?:static\s+)?([\w.*]+)[^\n]*\n?)"));
/// A test's annotation, the head of a JUnit 3 test, or the start of a Kotest spec's body.
static TEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(@(?:[\w.]+\.)?Test\b)|public void test\w*\(\)|(\w+Spec)\s*\(\s*\{"));
const SPECS: &[(&str, &str)] = &[
    ("FunSpec", "test"),
    ("ShouldSpec", "should"),
    ("DescribeSpec", "it"),
    ("ExpectSpec", "expect"),
    ("StringSpec", ""),
    ("FreeSpec", ""),
];

/// These take code with no comments.
pub fn package_of(code: &str) -> String {
    PACKAGE.captures(code).map_or(String::new(), |found| found[1].to_owned())
}

pub fn imports_of(code: &str) -> Vec<(Range<usize>, String)> {
    IMPORT
        .captures_iter(code)
        .filter_map(|found| Some((found.get(1)?.range(), found[2].to_owned())))
        .collect()
}

pub fn draft(check: &Check, mut speller: Speller, host: &SourceFile, mutant: &Mutant) -> Option<Draft> {
    let (bare, step, library) = (bare_code(&host.text), indentation(&host.text), Library::of(&host.text)?);
    let (mut lines, last) = speller.statements(check)?;
    let has_assert_throws = library == Library::Jupiter || bare.contains("assertThrows");
    lines.extend(Asserter { speller: &speller, library, has_assert_throws, step }.lines(check, &last)?);

    let words = name_words(mutant);
    let (camel, sentence) = (words.iter().map(|word| capitalised(word)).collect::<String>(), words.join(" "));
    let name = match bare.contains("void test") || bare.contains("fun test") {
        _ if bare.contains("fun `") => sentence.clone(),
        true => format!("test{camel}"),
        false => camel[..1].to_lowercase() + &camel[1..],
    };
    let model = TEST.captures_iter(&bare).min_by_key(|found| found.get(1).is_none())?;
    let mark = model.get(1).map_or(String::new(), |own| format!("{}\n", own.as_str()));
    let (name, head) = match model.get(2).map(|spec| SPECS.iter().find(|own| own.0 == spec.as_str())) {
        Some(spec) if spec?.1.is_empty() => (sentence.clone(), format!("\"{sentence}\"")),
        Some(spec) => (sentence.clone(), format!("{}(\"{sentence}\")", spec?.1)),
        None if speller.is_kotlin() && name.contains(' ') => (name.clone(), format!("{mark}fun `{name}`()")),
        None if speller.is_kotlin() => (name.clone(), format!("{mark}fun {name}()")),
        None => {
            let access = if bare.contains("public void") { "public " } else { "" };
            let mut signatures = check.calls.iter().filter_map(|call| speller.catalogue.get(&call.callee));
            let throws = if signatures.any(|own| has_flag(own, 't')) { " throws Exception" } else { "" };
            (name.clone(), format!("{mark}{access}void {name}(){throws}"))
        }
    };
    let code = format!("{head} {{\n{}}}\n", indented(&lines.join("\n"), step));
    let import = |(name, is_member): &(String, bool)| match speller.is_kotlin() {
        true => format!("import {name}"),
        false => format!("import {}{name};", if *is_member { "static " } else { "" }),
    };
    let mut imports: Vec<String> = speller.lacking.borrow().iter().map(import).collect();
    imports.sort();
    let (own_code, own_imports) = (code.clone(), imports.clone());
    let place = Box::new(move |text: &str| place(text, &own_code, &own_imports));
    Some(Draft { file: host.path.clone(), name, code, imports, place })
}

/// At the end of the outermost braces around the file's first test.
fn place(text: &str, code: &str, imports: &[String]) -> Option<String> {
    let (bare, mut depth) = (bare_code(text), 0);
    let first = TEST.find(&bare)?.end();
    let (end, _) = bare.match_indices(['{', '}']).find(|&(at, brace)| {
        depth += if brace == "{" { 1 } else { -1 };
        depth == 0 && at >= first
    })?;
    let at = text[..end].trim_end().len();
    let code = indented(code, indentation(text));
    let ending = if text[at..end].contains('\n') { "" } else { "\n" };
    let mut additions = vec![(at, format!("\n\n{}{ending}", code.trim_end()))];

    let present = imports_of(&bare);
    for import in
        imports.iter().filter(|import| !present.iter().any(|(own, _)| text[own.clone()].trim() == *import))
    {
        let is_alike =
            |own: &&Range<usize>| text[(*own).clone()].contains(" static ") == import.contains(" static ");
        let alike = || present.iter().map(|(range, _)| range).filter(is_alike);
        let next = alike().find(|own| text[(*own).clone()] > **import).map(|own| own.start);
        let last = alike().next_back().or(present.last().map(|(range, _)| range)).map(|own| own.end);
        let at = next.or(last).or(PACKAGE.find(&bare).map(|own| own.end())).unwrap_or(start_of(text));
        additions.push((at, format!("{import}\n")));
    }
    Some(inserted(text, additions))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_ends_the_class_with_the_tests_and_imports_keep_their_order() {
        let file =
            "import a.A;\nimport c.C;\n\nclass H { }\nclass T {\n\t@Test void a() { \"}\"; }\n}\nclass U { }";
        let expected = "import a.A;\nimport b.B;\nimport c.C;\n\nclass H { }\nclass T {\n\t@Test void a() { \"}\"; }\n\n\tnew\n}\nclass U { }";
        let imports = ["import a.A;".into(), "import b.B;".into()];
        for saved in
            [|text: &str| text.to_owned(), |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"))]
        {
            assert_eq!(place(&saved(file), "new\n", &imports).unwrap(), saved(expected));
        }
    }

    #[test]
    fn a_spec_takes_its_test_inside_its_lambda() {
        assert_eq!(
            place("class A : FunSpec({\n  old\n})\n", "new\n", &[]).unwrap(),
            "class A : FunSpec({\n  old\n\n  new\n})\n"
        );
    }
}
