//! Finding the load-time mutants whose variables a test may write again.
//!
//! A test that sets a variable to the value that it already has leaves nothing, so a proof passes over that test. But under
//! a mutant of the variable's first value it would undo the mutant, and the later tests would pass. No comparison of state
//! can see such a write, so this looks for one in the code. One that it finds wrongly only costs time.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use mutandis_core::SourceFile;
use regex::{Captures, Regex};

use super::plan::coverage::Coverage;
use crate::Job;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// All that stands before the sign of an assignment, what of that is a type or the head of a block, and each name that it may assign.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"([^;=(){}]*[\w\s])=(?:[^=]|$)"));
static NO_TARGET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(if|elif|else|for|while|with|try|except|finally)\b.*:|:.*|<.*>|\[.*\]"));
static TARGET: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\w.]+)\s*(?:,|$)"));
/// Each alternative captures the name of what is changed. A call such as `append` always changes something, so its test is a
/// leaver.
static CHANGE: LazyLock<Regex> = LazyLock::new(|| {
    let calls = "add|addAll|clear|discard|put|putAll|set|setdefault|update";
    pattern(&format!(
        r#"(\w+)\[[^\]]*\]\s*=(?:[^=]|$)|(\w+)\.(?:{calls})\(|(?:^|[^.])\bsetattr\([^,]*,\s*["'](\w+)"#
    ))
});

struct Write {
    name: String,
    /// An assignment to a name alone, which in any other file would be another variable.
    is_bare: bool,
}

fn writes(line: &str) -> Vec<Write> {
    let changed = CHANGE.captures_iter(line).flat_map(|found| found.iter().skip(1).flatten().next());
    let mut writes = Vec::from_iter(changed.map(|name| Write { name: name.as_str().into(), is_bare: false }));
    // An argument that is given by name, or a parameter's default, is in parentheses or has a comma after it.
    let is_a_statement = |found: &Captures| {
        let before = &line[..found.get_match().start()];
        before.matches('(').count() <= before.matches(')').count() && !line.trim_end().ends_with(',')
    };
    for assignment in ASSIGNMENT.captures_iter(line).filter(is_a_statement) {
        for target in TARGET.captures_iter(&NO_TARGET.replace_all(&assignment[1], "")) {
            let name = target[1].rsplit('.').next().filter(|_| !target[1].starts_with("self."));
            writes.extend(name.map(|name| Write { name: name.into(), is_bare: *name == target[1] }));
        }
    }
    writes
}

/// What is written by the line with this index, and by the less indented lines that it continues or belongs to.
fn variables(lines: &[&str], index: usize) -> Vec<(usize, String)> {
    let mut least = usize::MAX;
    let encloses = |at: &usize| {
        let indent = lines[*at].len() - lines[*at].trim_start().len();
        let is_outer = indent < least && !lines[*at].trim().is_empty();
        least = if is_outer { indent } else { least };
        is_outer
    };
    (0..lines.len().min(index + 1))
        .rev()
        .filter(encloses)
        .flat_map(|at| writes(lines[at]).into_iter().map(move |write| (at, write.name)))
        .collect()
}

/// Those of `mutants`, which run only at load time, whose variables are written by a test or by code that a test reaches.
pub fn find(job: Job, root: &Path, mutants: &[usize], coverage: &Coverage) -> HashSet<usize> {
    // By file and line, whether a test that leaves nothing reaches a site there. A proof runs the others anyway.
    let mut is_reached: HashMap<(&str, usize), bool> = HashMap::new();
    for (site, mutant) in job.mutants.iter().enumerate() {
        *is_reached.entry((&mutant.file, mutant.line - 1)).or_default() |= coverage.runs_again(site)
            && coverage.covering(site).iter().any(|&test| !coverage.is_leaver(test));
    }
    // By name, the mutants of each variable, with the line that gives it its first value.
    let mut declared: HashMap<String, Vec<(usize, usize)>> = HashMap::new();
    for source in job.sources {
        let lines = LazyCell::new(|| Vec::from_iter(source.text.lines()));
        for &mutant in mutants.iter().filter(|&&mutant| job.mutants[mutant].file == source.path) {
            for (line, name) in variables(&lines, job.mutants[mutant].line - 1) {
                declared.entry(name).or_default().push((mutant, line));
            }
        }
    }
    let is_code =
        |path: &str| !declared.is_empty() && (job.backend.is_source(path) || job.backend.is_test(path));
    let paths = job.workspace.inventory().files(root, is_code, |folder| job.backend.is_build_output(folder));
    let names_one = |line: &str| {
        line.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .any(|word| declared.contains_key(word))
    };
    let mut reset = HashSet::new();
    for SourceFile { path, text, .. } in paths.iter().flat_map(|path| job.backend.read(root, path)) {
        let may_run = |index: usize| is_reached.get(&(&path, index)) != Some(&false);
        for (index, line) in
            text.lines().enumerate().filter(|&(index, line)| names_one(line) && may_run(index))
        {
            for Write { name, is_bare } in writes(line) {
                let is_another = |&&(mutant, first): &&(usize, usize)| match job.mutants[mutant].file == path
                {
                    true => index != first,
                    false => !is_bare,
                };
                reset.extend(
                    declared.get(&name).into_iter().flatten().filter(is_another).map(|&(mutant, _)| mutant),
                );
            }
        }
    }
    reset
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_is_found_in_each_language_and_a_comparison_is_none() {
        let names = |line| {
            let marked = writes(line)
                .into_iter()
                .map(|write| [".", ""][usize::from(write.is_bare)].to_owned() + &write.name);
            Vec::from_iter(marked).join(" ")
        };
        assert_eq!(names("    static Map<A, B> limit = null; Config.strict = a == b;"), "limit .strict");
        assert_eq!(names("if ready: a.B, a.C = 1, 2"), ".B .C");
        assert_eq!(names("var level: Map<Int, Int> ="), "level");
        assert_eq!(names("TABLE['a']=1; a.NAMES.clear(); setattr(a, 'b', 1)"), ".TABLE .NAMES .b");
        assert_eq!(
            names("self.a = b <= c; monkeypatch.setattr(a, 'b', 1); NAMES.get(1); a += 1; f(a=1, b=2)"),
            ""
        );
    }

    #[test]
    fn a_mutant_belongs_to_the_statements_around_its_line() {
        let lines = ["A = 1", "B = dict(", "    c=2,", "", "    d=3,", ")"];
        assert_eq!(variables(&lines, 4), [(1, "B".into())]);
    }
}
