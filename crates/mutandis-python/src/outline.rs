//! Taking a module of tests apart. Its top level runs before any test, so only what has no effect there stays in the module.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use mutandis_core::outline::{Finder, Outline, Part, Role, add_to_all};
use mutandis_core::worker::TestKey;
use mutandis_core::{SourceFile, pattern};
use regex::Regex;

use crate::layout;
use crate::syntax::{Node, parse, parts, walk};

/// Importing one of these changes nothing for another module.
const QUIET_MODULES: &str = "abc array asyncio base64 collections contextlib copy csv dataclasses datetime decimal enum fractions \
    functools inspect io itertools json logging math operator os pathlib pickle pytest random re shutil string struct subprocess sys \
    tempfile textwrap threading time types typing unittest uuid warnings weakref";
/// Calls and decorators that only make a value or mark a test.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^((pytest\.)?(mark\.\w+|param|fixture)|(unittest\.)?(skip\w*|expectedFailure)|((unittest\.)?mock\.)?patch(\.\w+)?|",
        r"staticmethod|classmethod|property|range|list|dict|set|frozenset|tuple|int|float|str|bytes|object|len|",
        r"pytest\.(approx|raises|warns)|(decimal\.)?Decimal|(fractions\.)?Fraction|(datetime\.)?(date|datetime|timedelta)|",
        r"(pathlib\.)?Path|re\.compile|logging\.getLogger|(hypothesis\.)?(given|example)|(st|strategies)\.\w+)$"
    ))
});
/// A class of the project may keep a list of its subclasses.
static HARMLESS_BASE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(object|Exception|(unittest\.)?\w*TestCase)$"));
/// A runner looks for these names by itself.
static HOOK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(set_?up|tear_?down|pytest|load_tests|__)"));
/// Code that finds the functions of its own module or class by names that it computes.
static REFLECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"\b(getattr|vars|dir|getmembers)\(\s*(self|cls|type\(self\)|Test\w*|\w+Tests?)(\.__class__)?\s*(\)|,\s*([^\s'"]|['"][^'"]*['"]\s*[+%.]))|"#,
        r#"\bglobals\(\)|\b(eval|exec)\((f['"]|.*[+%])|(modules\[|import_module\(|__import__\()__name__|\brequest\.(module|cls|instance)\b"#
    ))
});
/// Code that finds other tests without their modules, which the trace cannot see.
static SEARCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bsession\.items\b|TestCase\.__subclasses__"));

pub fn outlines<'f>(files: &'f [SourceFile], sources: &[SourceFile], tests: &[&TestKey]) -> Vec<Outline<'f>> {
    let modules: HashSet<&str> = files.iter().chain(sources).map(|file| module_name(&file.path)).collect();
    let is_a_module = |file: &&SourceFile| file.path.ends_with(".py") && !file.path.ends_with("conftest.py");
    let mut outlines: Vec<Outline> =
        files.iter().filter(is_a_module).filter_map(|file| outline(file, &modules)).collect();
    let finder = Finder {
        clues: |outline| outline.names.iter().map(String::as_str).collect(),
        family: |key| layout::family(&key.0),
        declarations: |key, file| layout::declarations(&key.0, file),
    };
    // A key names its file, so the other tests are in files that have no outline.
    finder.place(tests, &mut outlines);
    let searching = outlines.iter().filter(|outline| SEARCH.is_match(&outline.file.text));
    add_to_all(
        &Vec::from_iter(searching.flat_map(|outline| &outline.tests).map(|&(test, _)| test)),
        &mut outlines,
    );
    outlines
}

fn module_name(path: &str) -> &str {
    let path = path.strip_suffix("/__init__.py").unwrap_or(path);
    Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or(path)
}

/// `modules` are the last names of all of the project's.
fn outline<'f>(file: &'f SourceFile, modules: &HashSet<&str>) -> Option<Outline<'f>> {
    let (tree, mut outline) =
        (parse(&file.text), Outline { reflection: Some(&REFLECTION), ..Outline::new(file) });
    if tree.root_node().has_error() || file.path.ends_with("__init__.py") {
        return None;
    }
    outline.names.push(module_name(&file.path).to_owned());
    for statement in parts(tree.root_node()) {
        let definition = statement.child_by_field_name("definition").unwrap_or(statement);
        match definition.kind() {
            "import_statement" | "import_from_statement" => add_import(&mut outline, statement, modules),
            "class_definition" => add_class(&mut outline, statement, definition),
            _ => add_statement(&mut outline, statement, |role| role),
        }
    }
    Some(outline)
}

fn field<'t>(node: Node, name: &str, text: &'t str) -> Option<&'t str> {
    node.child_by_field_name(name).map(|field| &text[field.byte_range()])
}

/// `adjusted` may give the statement another role than it would have at the top level.
fn add_statement(outline: &mut Outline, statement: Node, adjusted: impl Fn(Role) -> Role) {
    let (text, mut rest) = (&outline.file.text, statement);
    // A mark only calls its arguments, and not the test that it stands before.
    if let Some(definition) =
        statement.child_by_field_name("definition").filter(|_| role(statement, text) == Role::Global)
    {
        let is_a_mark = |decorator: &Node| text[decorator.byte_range()].starts_with("@pytest.mark.");
        if parts(statement).iter().filter(|part| part.kind() == "decorator").all(is_a_mark) {
            outline.add(statement.start_byte()..definition.start_byte(), Role::Global);
            rest = definition;
        }
    }
    outline.add(rest.byte_range(), adjusted(role(rest, text)));
}

/// For a statement that is neither an import nor a class.
fn role(statement: Node, text: &str) -> Role {
    let definition = statement.child_by_field_name("definition").unwrap_or(statement);
    let name = match definition.kind() {
        "if_statement" if field(statement, "alternative", text).is_none() => {
            let condition = field(statement, "condition", text).unwrap_or_default().replace('\'', "\"");
            return if condition == "__name__ == \"__main__\"" { Role::Local } else { Role::Global };
        }
        "pass_statement" | "future_import_statement" => return Role::Local,
        _ if has_an_effect(statement, text) => return Role::Global,
        "function_definition"
            if text[statement.start_byte()..definition.start_byte()].contains("fixture") =>
        {
            return Role::Fixture;
        }
        "function_definition" => field(definition, "name", text),
        "expression_statement" => statement.child(0).and_then(|assignment| field(assignment, "left", text)),
        _ => return Role::Global,
    };
    match name {
        Some("pytest_plugins") => Role::Global,
        Some(name) if !HOOK.is_match(name) => Role::Named(name.to_owned()),
        _ => Role::Local,
    }
}

/// Whether running a statement may do more than give a value to one name. The body of a definition is not looked at.
fn has_an_effect(statement: Node, text: &str) -> bool {
    let mut has_one = false;
    walk(statement, text, |site| {
        let is_harmless = |node: Node| HARMLESS.is_match(site.text_of(node));
        has_one |= match site.kind() {
            "call" => !site.field("function").is_some_and(is_harmless),
            "decorator" => {
                !parts(site.node).into_iter().all(|part| part.kind() == "call" || is_harmless(part))
            }
            "assignment" => {
                site.field("left").is_none_or(|left| left.kind() != "identifier")
                    || site.parent_is(&["assignment"])
            }
            "augmented_assignment" | "named_expression" => true,
            _ => false,
        };
        !has_one && !["block", "lambda"].contains(&site.kind())
    });
    has_one
}

fn add_class(outline: &mut Outline, statement: Node, class: Node) {
    let (text, body) = (&outline.file.text, class.child_by_field_name("body").unwrap_or(class));
    let is_harmless = |base: Node| {
        let name = &text[base.byte_range()];
        HARMLESS_BASE.is_match(name) || !outline.file.occurrences(&format!("class {name}")).is_empty()
    };
    let has_other_bases =
        !class.child_by_field_name("superclasses").into_iter().flat_map(parts).all(is_harmless);
    let is_of_tests =
        field(class, "name", text).is_some_and(|name| name.starts_with("Test") || name.ends_with("Test"));
    let shared = match () {
        () if has_other_bases || has_an_effect(statement, text) => Role::Global,
        () if is_of_tests => Role::Fixture,
        () => Role::Local,
    };
    let colon = class.children(&mut class.walk()).find(|child| child.kind() == ":");
    outline.add(
        statement.start_byte()..colon.map_or(body.start_byte(), |colon| colon.end_byte()),
        shared.clone(),
    );
    for member in parts(body) {
        add_statement(outline, member, |role| match role {
            Role::Named(name) if name.starts_with("test") => Role::Named(name),
            Role::Global => Role::Global,
            _ => shared.clone(),
        });
    }
    // A member that leaves its class keeps its text.
    outline.parts.push(Part { range: body.end_byte()..body.end_byte(), text: "end".into(), role: shared });
}

/// Each name that the statement binds is a part of its own, so that one more name changes no other.
fn add_import(outline: &mut Outline, statement: Node, modules: &HashSet<&str>) {
    let (file, from) = (outline.file, field(statement, "module_name", &outline.file.text));
    let names: Vec<Node> = statement.children_by_field_name("name", &mut statement.walk()).collect();
    let mut loads: Vec<String> = from.into_iter().map(str::to_owned).collect();
    if names.is_empty() {
        outline.add(statement.byte_range(), Role::Local);
    }
    for node in names {
        let written = &file.text[node.byte_range()];
        let name = field(node, "name", &file.text).unwrap_or(written);
        let bound = field(node, "alias", &file.text).or(name.split('.').next()).unwrap_or(name);
        loads.extend(
            from.map_or(Some(name.to_owned()), |from| {
                modules.contains(name).then(|| format!("{from}.{name}"))
            }),
        );
        let role = if HOOK.is_match(bound) && bound != "pytest" {
            Role::Local
        } else {
            Role::Named(bound.to_owned())
        };
        let text = format!("{} {written}", from.unwrap_or_default());
        outline.parts.push(Part { range: node.byte_range(), text, role });
    }
    let is_quiet = |module: &String| {
        let top = module.split('.').next().unwrap_or_default();
        QUIET_MODULES.split_whitespace().any(|quiet| quiet == top) && !modules.contains(top)
    };
    let folder = file.path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let placed = |module: String| if module.starts_with('.') { format!("{folder}/{module}") } else { module };
    outline.loads.extend(loads.into_iter().filter(|module| !is_quiet(module)).map(placed));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roles(text: &str) -> (String, Vec<String>) {
        let file = SourceFile::new("tests/test_a.py", text);
        let Outline { parts, loads, .. } = outline(&file, &["cart"].into()).unwrap();
        let word = |part: &Part| match &part.role {
            Role::Named(name) => name.clone(),
            other => format!("{other:?}"),
        };
        (Vec::from_iter(parts.iter().map(word)).join(" "), loads)
    }

    #[test]
    fn only_code_with_no_effect_at_import_stays_in_its_module() {
        for (text, expected) in [
            ("# note\n@pytest.mark.parametrize('a', [1, pytest.param(2)])\ndef test_a(a): f()", "test_a"),
            ("@pytest.mark.parametrize('a', [make()])\ndef test_a(a): pass", "Global test_a"),
            ("@register\ndef test_a(): pass\ndef helper(a=make()): pass", "Global Global"),
            (
                "@pytest.fixture\ndef cart(): pass\ndef setup_module(): pass\npytestmark = pytest.mark.slow",
                "Fixture Local Local",
            ),
            ("A = [lambda: f()]\nB = f()\nshop.C = 1\nA += [1]\nD = E = 1", "A Global Global Global Global"),
            (
                "class TestA(unittest.TestCase):\n  def setUp(s): pass\n  def test_a(s): pass",
                "Fixture Fixture test_a Fixture",
            ),
            (
                "class Mine(shop.Plugin):\n  def run(s): pass\n  def test_a(s): pass",
                "Global Global test_a Global",
            ),
            (
                "if __name__ == '__main__':\n  main()\nif a:\n  b = 1\npytest_plugins = ['a']",
                "Local Global Global",
            ),
        ] {
            assert_eq!(roles(text).0, expected, "{text}");
        }
    }

    #[test]
    fn an_import_binds_each_name_apart_and_loads_its_modules() {
        let (names, loads) =
            roles("import os.path, shop as s\nfrom shop import cart, total as t\nfrom .kit import *");
        assert_eq!(names, "os s cart t Local");
        assert_eq!(loads, ["shop", "shop", "shop.cart", "tests/.kit"]);
    }
}
