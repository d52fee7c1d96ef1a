//! Writing a check as a test, in the style of the file that takes it.

use std::cell::RefCell;

use mutandis_core::evidence::call::{Check, Detail, Effect};
use mutandis_core::evidence::catalogue::Catalogue;
use mutandis_core::evidence::draft::{
    Draft, fresh_name, indentation, indented, inserted, name_words, start_of,
};
use mutandis_core::evidence::value::Form;
use mutandis_core::{Mutant, SourceFile};

use super::code::{self, Speller};
use crate::syntax::{Node, parse, parts};

const RESERVED: &[&str] = &[
    "list", "set", "dict", "str", "tuple", "type", "range", "raised", "warned", "pytest", "self", "if",
    "for", "while", "class",
];

/// The last class of a file that is written for unittest.
fn test_case<'t>(root: Node<'t>, text: &str) -> Option<Node<'t>> {
    let is_case = |node: &Node| {
        let bases = node.child_by_field_name("superclasses").map_or("", |all| &text[all.byte_range()]);
        node.kind() == "class_definition"
            && bases.contains("Test")
            && text[node.byte_range()].contains("def test")
    };
    parts(root)
        .into_iter()
        .rfind(is_case)
        .filter(|_| text.contains("self.assert") || !text.contains("\ndef test"))
}

/// The words of each import statement at the top level.
fn imports<'t>(root: Node, text: &'t str) -> Vec<Vec<&'t str>> {
    let statements = parts(root).into_iter().filter(|own| own.kind().contains("import"));
    let is_gap = |letter: char| letter.is_whitespace() || "(),".contains(letter);
    statements
        .map(|own| text[own.byte_range()].split(is_gap).filter(|word| !word.is_empty()).collect())
        .collect()
}

pub fn draft(check: &Check, catalogue: &Catalogue, host: &SourceFile, mutant: &Mutant) -> Option<Draft> {
    let (tree, step) = (parse(&host.text), indentation(&host.text));
    let (present, is_unittest) =
        (imports(tree.root_node(), &host.text), test_case(tree.root_node(), &host.text).is_some());
    let lacking = RefCell::new(Vec::new());
    let named = |module: &str, name: &str| {
        let first = name.split(['.', '(']).next().unwrap_or_default();
        let has = |keyword, word| {
            present.iter().any(|own| own[0] == keyword && own[1..].contains(&word) && !own.contains(&"as"))
        };
        let is_whole =
            !has("from", first) && (has("import", module) || ["pytest", "asyncio", "copy"].contains(&module));
        let import =
            if is_whole { format!("import {module}") } else { format!("from {module} import {first}") };
        let is_lacking = !has("from", first) && !has("import", module) && !lacking.borrow().contains(&import);
        lacking.borrow_mut().extend(is_lacking.then_some(import));
        if is_whole { format!("{module}.{name}") } else { name.to_owned() }
    };

    let mut taken: Vec<String> =
        present.iter().flatten().chain(RESERVED).map(|&word| word.to_owned()).collect();
    let (mut lines, mut results) = (Vec::new(), Vec::<String>::new());
    for (number, call) in check.calls.iter().enumerate() {
        let code = Speller { named: &named, made: &|own| results[own].clone() }
            .call(call, catalogue.get(&call.callee)?)?;
        results.push(match check.uses_of(number) {
            _ if number + 1 == check.calls.len() || check.is_inlined(number) => code,
            0 => {
                lines.push(code);
                String::new()
            }
            _ => {
                let class = call.made.as_deref().and_then(|kind| kind.rsplit('.').next()).unwrap_or("value");
                let variable = fresh_name(&snake_case(class), &mut taken);
                lines.push(format!("{variable} = {code}"));
                variable
            }
        });
    }
    lines.extend(assertion(
        check,
        &results.pop()?,
        &Speller { named: &named, made: &|_| String::new() },
        is_unittest,
        step,
    ));

    let name = format!("test_{}", name_words(mutant).join("_").to_lowercase());
    let code = format!(
        "def {name}({}):\n{}",
        if is_unittest { "self" } else { "" },
        indented(&lines.join("\n"), step)
    );
    let imports = lacking.into_inner();
    let (own_code, own_imports) = (code.clone(), imports.clone());
    let place = Box::new(move |text: &str| place(text, &own_code, &own_imports, is_unittest));
    Some(Draft { file: host.path.clone(), name, code, imports, place })
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for (letter, before) in name.chars().zip(std::iter::once('_').chain(name.chars())) {
        snake.extend(
            (letter.is_uppercase() && before.is_lowercase())
                .then_some('_')
                .into_iter()
                .chain(letter.to_lowercase()),
        );
    }
    snake.trim_matches('_').replace(|letter: char| !letter.is_alphanumeric(), "_")
}

fn assertion(check: &Check, call: &str, speller: &Speller, is_unittest: bool, step: &str) -> Vec<String> {
    let same = |actual: &str, sign: &str, expected: &str| match (is_unittest, sign) {
        (false, _) => format!("assert {actual} {sign} {expected}"),
        (true, "==") => format!("self.assertEqual({actual}, {expected})"),
        (true, "is") => format!("self.assertIs({actual}, {expected})"),
        (true, _) => format!("self.assertIsNot({actual}, {expected})"),
    };
    match &check.today {
        Effect::Returned(value) => vec![match value.form {
            Form::Object => same(call, "is not", "None"),
            Form::Null | Form::Boolean(_) => same(call, "is", &speller.value(value)),
            _ => same(call, "==", &speller.value(value)),
        }],
        Effect::Threw { kind, .. } => {
            let (class, thrown) =
                (speller.name(kind), if is_unittest { "raised.exception" } else { "raised.value" });
            let raises = if is_unittest { "self.assertRaises".into() } else { speller.name("pytest:raises") };
            let detail = match check.detail() {
                Detail::Nothing => None,
                Detail::Message(message) => Some(same(&format!("str({thrown})"), "==", &code::text(message))),
                Detail::ExactClass => Some(same(&format!("type({thrown})"), "is", &class)),
            };
            let opening =
                format!("with {raises}({class}){}:", if detail.is_some() { " as raised" } else { "" });
            [opening, format!("{step}{call}")].into_iter().chain(detail).collect()
        }
        Effect::Warned { kind, message } => {
            let (warns, first) = match is_unittest {
                true => ("self.assertWarns".into(), "str(warned.warning)"),
                false => (speller.name("pytest:warns"), "str(warned[0].message)"),
            };
            let opening = format!("with {warns}({}) as warned:", speller.name(kind));
            vec![opening, format!("{step}{call}"), same(first, "==", &code::text(message))]
        }
        _ => vec![call.to_owned()],
    }
}

fn place(text: &str, code: &str, imports: &[String], is_method: bool) -> Option<String> {
    let tree = parse(text);
    let line_end =
        |node: Node| text[node.end_byte()..].find('\n').map_or(text.len(), |more| node.end_byte() + more + 1);
    let after =
        |at: usize, code: &str| (at, format!("{}{code}", if text[..at].ends_with('\n') { "" } else { "\n" }));
    let statements = parts(tree.root_node());
    let test = match is_method {
        true => {
            let class = test_case(tree.root_node(), text)?;
            let body = class.child_by_field_name("body")?;
            let margin = &text[body.start_byte() - body.start_position().column..body.start_byte()];
            after(line_end(class), &format!("\n{}", indented(code, margin)))
        }
        false => {
            let last = statements.iter().rfind(|own| !text[own.byte_range()].starts_with("if __name__"))?;
            after(line_end(*last), &format!("\n\n{code}"))
        }
    };
    let is_head = |own: &&Node| !own.kind().ends_with("definition");
    let head: Vec<&Node> = statements.iter().take_while(is_head).collect();
    let docstring =
        head.first().filter(|own| own.named_child(0).is_some_and(|first| first.kind() == "string"));
    let last = head.iter().rfind(|own| own.kind().contains("import")).or(docstring);
    let lacking = imports
        .iter()
        .filter(|own| !text[start_of(text)..].lines().any(|line| line == *own))
        .map(|own| format!("{own}\n"));
    let at = last
        .map_or_else(|| statements.first().map_or(start_of(text), Node::start_byte), |own| line_end(**own));
    Some(inserted(text, vec![(at, lacking.collect()), test]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_goes_after_the_last_one_and_its_imports_after_theirs() {
        let imports = ["import a".into(), "import b".into()];
        let file = "import a\r\n\r\ndef test_a():\r\n\tpass\r\n\r\nif __name__ == '__main__':\r\n\tpass";
        let expected =
            "import a\nimport b\n\ndef test_a():\n\tpass\n\n\nnew\n\nif __name__ == '__main__':\n\tpass";
        assert_eq!(place(file, "new\n", &imports, false).unwrap(), expected.replace('\n', "\r\n"));
        let file = "class A(TestCase):\n  def test_a(self):\n    self.assertTrue(1)";
        assert_eq!(
            place(file, "new\n", &imports[..1], true).unwrap(),
            format!("import a\n{file}\n\n  new\n")
        );
    }
}
