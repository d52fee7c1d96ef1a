//! Taking C and C++ test files apart. A framework's case acts only when it runs, and a file with `main` only in its programs.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use mutandis_core::outline::{Finder, Outline, Role, add_to_all};
use mutandis_core::worker::TestKey;
use mutandis_core::{SourceFile, pattern};
use object::{Object, ObjectSymbol, SymbolKind};
use regex::Regex;

use crate::layout;
use crate::testing::keys;
use crate::testing::plan::{Plan, Test};
use crate::text::lexer::{self, Kind, Token};

pub fn outlines<'f>(
    files: &'f [SourceFile],
    sources: &[SourceFile],
    tests: &[&TestKey],
    plan: &Plan,
) -> Vec<Outline<'f>> {
    static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"include\s*["<](?:[^">\n]*/)?([^">\n]+)"#));
    let includes = files.iter().chain(sources).flat_map(|file| INCLUDE.captures_iter(&file.text));
    let included: HashSet<&str> = includes.filter_map(|found| Some(found.get(1)?.as_str())).collect();
    let units = files
        .iter()
        .filter(|file| layout::is_unit(file.path.as_ref()) && !included.contains(name_of(&file.path)));
    let (mut of_cases, mut of_programs): (Vec<Outline>, Vec<Outline>) = units
        .map(outline)
        .partition(|outline| outline.parts.iter().any(|part| matches!(part.role, Role::Named(_))));

    let finder = Finder {
        clues: |outline| {
            outline
                .parts
                .iter()
                .filter_map(
                    |part| if let Role::Named(head) = &part.role { Some(head.as_str()) } else { None },
                )
                .collect()
        },
        family: |key| keys::parts(&key.0).1.unwrap_or_default(),
        declarations: |key, file| keys::declarations(&key.0, file),
    };
    let as_cases: Vec<TestKey> = tests.iter().map(|key| as_a_case(key, plan)).collect();
    let unplaced = finder.place(&Vec::from_iter(&as_cases), &mut of_cases);
    add_to_all(&unplaced, &mut of_cases);

    of_programs.retain(|outline| layout::defines_main(outline.file));
    let mut units_of: HashMap<usize, Option<HashSet<String>>> = HashMap::new();
    let commands: Vec<usize> = tests.iter().map(|key| keys::parts(&key.0).0).collect();
    for &command in commands.iter().filter(|_| !of_programs.is_empty()) {
        units_of.entry(command).or_insert_with(|| units_in(plan.test(command)));
    }
    for outline in &mut of_programs {
        let holds_it = |command: &usize| {
            units_of[command].as_ref().map(|units| units.contains(name_of(&outline.file.path)))
        };
        if commands.iter().any(|command| holds_it(command) == Some(true)) {
            let may_run_it = (0..tests.len()).filter(|&test| holds_it(&commands[test]) != Some(false));
            outline.tests = may_run_it.map(|test| (test, Vec::new())).collect();
            outline.parts.iter_mut().for_each(|part| part.role = Role::Local);
        }
    }
    of_cases.into_iter().chain(of_programs).collect()
}

/// CMake's `gtest_discover_tests` and `catch_discover_tests` make a test of each case, whose command names just that case.
fn as_a_case(key: &TestKey, plan: &Plan) -> TestKey {
    let (index, case) = keys::parts(&key.0);
    let Test { name, start, .. } = plan.test(index);
    let names_it = |word: &String| {
        ["", "--gtest_filter=", "--test-case="].iter().any(|flag| word.strip_prefix(flag) == Some(name))
    };
    let is_one_case = start.as_ref().is_some_and(|start| start.arguments.get(1).is_some_and(names_it));
    TestKey(keys::key(index, name, case.or(is_one_case.then_some(name))))
}

fn name_of(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path)
}

/// The names of the source files that a test's program was linked from. They are absent if it may run any other code.
fn units_in(test: &Test) -> Option<HashSet<String>> {
    static STARTS_CODE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(system|popen|f?exec[lv]\w*|posix_spawnp?|dlm?open)(@|$)"));
    let start = test.start.as_ref()?;
    let bytes = std::fs::read(start.folder.join(&start.program)).ok()?;
    let program = object::File::parse(&*bytes).ok()?;
    let units = program.symbols().filter(|symbol| symbol.kind() == SymbolKind::File);
    let units: HashSet<String> =
        units.filter_map(|symbol| Some(name_of(symbol.name().ok()?).to_owned())).collect();
    let starts_code =
        program.symbols().any(|symbol| symbol.name().is_ok_and(|name| STARTS_CODE.is_match(name)));
    // Link-time optimisation leaves one name in the place of many.
    let is_complete =
        !units.is_empty() && !units.iter().any(|unit| ["<artificial>", "ld-temp.o"].contains(&unit.as_str()));
    (is_complete && !starts_code).then_some(units)
}

/// Each case is one part, and so is each other line.
fn outline(file: &SourceFile) -> Outline<'_> {
    let (text, mut outline) = (&file.text, Outline::new(file));
    let tokens: Vec<Token> =
        lexer::tokens(text.as_bytes()).filter(|token| token.kind != Kind::Comment).collect();
    let mut rest = &tokens[..];
    while let Some(first) = rest.first() {
        let line = 1 + rest[1..].iter().take_while(|token| !token.starts_line).count();
        let case = case_at(rest, text).filter(|_| first.starts_line);
        let role = case.map_or(Role::Global, |(head, _)| {
            Role::Named(text[rest[1].start..rest[head - 1].end].to_owned())
        });
        let length = case.map_or(line, |(_, whole)| whole);
        outline.add(first.start..rest[length - 1].end, role);
        rest = &rest[length..];
    }
    outline
}

/// If `tokens` start with a case such as `TEST(A, B) { ... }`: how many make its head, and how many all of it.
fn case_at(tokens: &[Token], text: &str) -> Option<(usize, usize)> {
    let spelling = |at: usize| tokens.get(at).map(|token| &text[token.range()]);
    let end_of = |start: usize, [open, close]: [&str; 2]| {
        let mut depth = 0;
        for at in start.. {
            match spelling(at)? {
                // A directive may act on the code after the case.
                "#" => return None,
                token if token == open => depth += 1,
                _ if depth == 0 => return None,
                token if token == close => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                return Some(at + 1);
            }
        }
        None
    };
    let head = layout::is_a_case_macro(spelling(0)?).then(|| end_of(1, ["(", ")"]))??;
    Some((head, end_of(head, ["{", "}"])?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_is_one_part_unless_it_holds_a_directive() {
        let text = "#include <a.h>\n// note\nTEST(A, B) {\n  if (a) { f(\"}\"); }\n}\nint x = f();\nTEST_CASE(\"c\") {\n#define X 1\n}";
        let file = SourceFile::new("a_test.cpp", text);
        let roles: Vec<Role> = outline(&file).parts.into_iter().map(|part| part.role).collect();
        assert_eq!(roles[..2], [Role::Global, Role::Named("(A, B)".into())]);
        assert_eq!(roles[2..], vec![Role::Global; 4]);
    }
}
