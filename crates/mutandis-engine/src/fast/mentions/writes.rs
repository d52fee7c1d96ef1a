//! Telling from a line's text whether it may write a variable. A write that is found wrongly only costs time.

use std::sync::LazyLock;

use mutandis_core::pattern;
use mutandis_core::words::{indent, occurrences};
use regex::{Captures, Regex};

/// All that stands before the sign of an assignment, what of that is a type, and each name that it may assign.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"([^;=(){}]*[\w\s])=(?:[^=]|$)"));
static NO_TARGET: LazyLock<Regex> = LazyLock::new(|| pattern(r":.*|<.*>|\[.*\]"));
static TARGET: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\w.]+)\s*(?:,|$)"));
/// On a line that starts so, a colon ends the head of a block, and starts no type.
static HEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?:(?:async|def|if|elif|for|while|with|except|case)[\s(]|(?:else|try|except|finally)\s*:|default:.*;)",
    )
});
const STEP: &str = r"(?:\[[^\[\]]*(?:\[[^\]]*\][^\[\]]*)*\]|(?:\.|->)\w+)";
const CHANGING_CALL: &str = r"\.(?:add\w*|append|clear|compute\w*|discard|extend|fill|insert|merge|pop|put\w*|remove\w*|replaceAll|reset|retainAll|reverse|set\w*|sort|update)\(";
/// Each alternative captures the name of a container that gets something new.
static FILLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"(?:^|[^:\s\w])\s*(?:\w+\s+)*(\w+)\[[^\]]*\]\s*=(?:[^=]|$)|(\w+){CHANGING_CALL}"))
});
/// What follows a name if something that it leads to is changed.
static CHANGED: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^(?:{STEP}+\s*=(?:[^=]|$)|{STEP}*{CHANGING_CALL})")));
/// What stands before a name and after it where its value is handed on, and before it where that is to a mere reader.
static HANDED_ON: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"(?:^|[(\[,]|[^=!<>]=|\b(?:import|return|yield))\s*[\w.]*$",
        r"^(?:\s*(?:[)\],;#]|//|$)| as )",
        r"\b(?:assert\w*|copyOf\w*|dict|enumerate|join|len|list|set|sizeof|sorted|strlen|tuple|zip)\([^()]*$",
    ]
    .map(pattern)
});
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:[(,={]|\breturn)\s*&$"));
static CONTAINER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[^:=]*\[\w*\]|=\s*(?:[\[{]|(?:new )?[\w.]*(?i:array|counter|deque|dict|list|map|set)(?:Of)?[<(])",
    )
});

/// The start of an assignment whose type takes several lines.
static TYPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(\w+):\s*[\w.]+\[\s*$"));

/// Python code that sets a name which it has computed. The first group that matches has what holds that name.
static SET_BY_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\bsetattr\(([^,]+),\s*[^\s'"]|(?:\bvars\(([^()]+)\)|([\w.]+)\.__dict__|\b(globals)\(\))(?:\[[^'"].*\]\s*=[^=]|\.update\()"#,
    )
});
/// Java or Kotlin code that lists fields or finds one by a name which it has computed, and code that sets one.
static FIELDS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r#"\b(?:get(?:Declared)?Field(?:s\(|\([^"])|declaredFields\b|\w*[mM]emberProperties\b)"#,
        r"\.(?:set|put)\w*\(|\.setter\b",
    ]
    .map(pattern)
});

/// A patch puts back the value that it found, which is the mutant's.
static PATCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:monkey)?patch\b"));

pub struct Write {
    pub name: String,
    /// An assignment to a name alone, which in any other file would be another variable.
    pub is_bare: bool,
}

pub fn assigned(line: &str) -> Vec<Write> {
    let filled = FILLED.captures_iter(line).flat_map(|found| found.iter().skip(1).flatten().next());
    let mut writes = Vec::from_iter(filled.map(|name| Write { name: name.as_str().into(), is_bare: false }));
    writes.extend(TYPED.captures(line).map(|found| Write { name: found[1].into(), is_bare: true }));
    // An argument that is given by name, or a parameter's default, is in parentheses or has a comma after it.
    let is_a_statement = |found: &Captures| {
        let before = &line[..found.get_match().start()];
        before.matches('(').count() <= before.matches(')').count() && !line.trim_end().ends_with(',')
    };
    for assignment in ASSIGNMENT.captures_iter(line).filter(is_a_statement) {
        let after_a_head = assignment[1].rsplit(':').next().filter(|_| HEAD.is_match(line));
        for target in TARGET.captures_iter(&NO_TARGET.replace_all(after_a_head.unwrap_or(&assignment[1]), ""))
        {
            let name = target[1].rsplit('.').next().filter(|_| !target[1].starts_with("self."));
            writes.extend(name.map(|name| Write { name: name.into(), is_bare: *name == target[1] }));
        }
    }
    writes
}

/// What is written by the line with this index, and by the less indented lines that it continues or belongs to. Each
/// comes with the index of that line.
pub fn variables(lines: &[&str], index: usize) -> Vec<(usize, String)> {
    let mut least = usize::MAX;
    let encloses = |at: &usize| {
        let is_outer = indent(lines[*at]) < least && !lines[*at].trim().is_empty();
        least = if is_outer { indent(lines[*at]) } else { least };
        is_outer
    };
    (0..lines.len().min(index + 1))
        .rev()
        .filter(encloses)
        .flat_map(|at| assigned(lines[at]).into_iter().map(move |write| (at, write.name)))
        .collect()
}

/// Whether these lines are a Python function in which an assignment to a name alone can only make a local variable.
pub fn has_only_locals(lines: &[&str]) -> bool {
    let head = lines.iter().map(|line| line.trim_start()).find(|line| !line.starts_with('@'));
    let declares =
        |line: &&str| ["global", "nonlocal"].iter().any(|word| occurrences(line, word).next().is_some());
    head.is_some_and(|head| head.starts_with("def ") || head.starts_with("async def "))
        && !lines.iter().any(declares)
}

/// Whether the line makes or fills something that other code can change through a reference.
pub fn makes_a_container(line: &str) -> bool {
    (CONTAINER.is_match(line) || FILLED.is_match(line)) && !line.contains("frozenset(")
}

/// The indices of those of a block's lines that may write variables by reflection, without naming them.
pub fn reflective_writes(lines: &[&str]) -> Vec<usize> {
    let [finds, sets] = &*FIELDS;
    let sets_by_name = |line: &str| {
        let holder = SET_BY_NAME.captures(line).and_then(|found| found.iter().skip(1).flatten().next());
        holder.is_some_and(|holder| holder.as_str() != "self") && !PATCH.is_match(line)
    };
    let sets_a_field = |line: &str| finds.is_match(line) && lines.iter().any(|line| sets.is_match(line));
    (0..lines.len()).filter(|&at| sets_by_name(lines[at]) || sets_a_field(lines[at])).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Reads,
    /// Other code gets a reference, or the name as a string, and may write through that.
    HandsOn,
    Writes,
}

/// The most that a line does with the variable `name`. `is_at_home` says that the name alone stands for it there.
pub fn use_of(line: &str, name: &str, is_container: bool, is_at_home: bool) -> Use {
    if assigned(line).iter().any(|write| write.name == name && (is_at_home || !write.is_bare)) {
        return Use::Writes;
    }
    let [before_value, after_value, reader] = &*HANDED_ON;
    let uses = occurrences(line, name).map(|at| (&line[..at], &line[at + name.len()..]));
    let kind = |(before, after): (&str, &str)| {
        let is_quoted =
            before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']) && !PATCH.is_match(line);
        let is_passed =
            before_value.is_match(before) && after_value.is_match(after) && !reader.is_match(before);
        match () {
            () if CHANGED.is_match(after) => Use::Writes,
            () if is_quoted || ADDRESS.is_match(before) || is_container && is_passed => Use::HandsOn,
            () => Use::Reads,
        }
    };
    uses.map(kind).max().unwrap_or(Use::Reads)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assignment_is_found_in_each_language_and_a_comparison_is_none() {
        let names = |line| {
            let marked = assigned(line)
                .into_iter()
                .map(|write| [".", ""][usize::from(write.is_bare)].to_owned() + &write.name);
            Vec::from_iter(marked).join(" ")
        };
        assert_eq!(names("    static Map<A, B> limit = null; Config.strict = a == b;"), "limit .strict");
        assert_eq!(names("if ready: a.B, a.C = 1, 2"), ".B .C");
        for head in [
            "def f():",
            "def f(a=1) -> None:",
            "if f(a) == 1:",
            "with f() as g:",
            "else:",
            "case 1:",
            "default:",
        ] {
            assert_eq!(names(format!("{head} a.B = 2;").leak()), ".B", "{head}");
        }
        assert_eq!(names("default: int = 2"), "default");
        assert_eq!(names("var level: Map<Int, Int> ="), "level");
        assert_eq!(names("TABLE['a']=1; a.NAMES.clear()"), ".TABLE .NAMES");
        assert_eq!(names("self.a = b <= c; NAMES.get(1); a += 1; f(a=1, b=2)"), "");
    }

    #[test]
    fn a_container_may_be_written_by_whatever_gets_a_reference_to_it() {
        let all_are = |expected, is_container, lines: &[&str]| {
            lines
                .iter()
                .for_each(|line| assert_eq!(use_of(line, "T", is_container, false), expected, "{line}"))
        };
        all_are(Use::Writes, false, &["a.T = 1", "T[i[0]][1] = 2", "T.inner.setLevel(1)", "T->size = 0;"]);
        all_are(Use::HandsOn, true, &["alias = a.T", "return T;", "fill(T, 0)", "from a import T as U"]);
        all_are(Use::HandsOn, false, &["setattr(a, 'T', 1)", "getDeclaredField(\"T\")", "int *p = &T;"]);
        all_are(Use::Reads, true, &["for x in T:", "f(T[0], len(T))", "assert x == T", "T = 1", "f(TT)"]);
        all_are(Use::Reads, false, &["return T", "monkeypatch.setattr(a, 'T', 1)", "x = a & T"]);
        assert!(
            ["T = [1]", "int t[2] = f();", "T = new HashMap<>();", "T.add(1)"]
                .into_iter()
                .all(makes_a_container)
        );
        assert!(!["T: Final[int] = 1", "T = (1, 2)", "T = frozenset(a)"].into_iter().any(makes_a_container));
    }

    #[test]
    fn a_write_by_reflection_is_one_that_names_no_variable() {
        let is_one = |code: &str| !reflective_writes(&Vec::from_iter(code.lines())).is_empty();
        for code in [
            "setattr(a, name, 0)",
            "vars(dispatch).update(saved)",
            "a.B.__dict__[name] = 0",
            "globals()[name] = 0",
            "for (Field field : type.getDeclaredFields())\nfield.setInt(null, 0);",
            "type.getDeclaredField(name).set(null, 0);",
        ] {
            assert!(is_one(code), "{code}");
        }
        for code in [
            "setattr(a, 'T', 0)",
            "setattr(self, name, 0)",
            "self.__dict__.update(state)",
            "monkeypatch.setattr(a, name, 0)",
            "x = vars(a)[name] == 1",
            "count(type.getDeclaredFields());",
        ] {
            assert!(!is_one(code), "{code}");
        }
    }

    #[test]
    fn a_mutant_belongs_to_the_statements_around_its_line() {
        let lines = ["A = 1", "B = dict(", "    c=2,", "", "    d=3,", ")"];
        assert_eq!(variables(&lines, 4), [(1, "B".into())]);
    }
}
