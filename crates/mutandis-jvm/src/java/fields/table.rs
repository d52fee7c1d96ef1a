//! Tables: private static arrays, collections and patterns that are made of constants, and that no code can change.
//!
//! `Tables.java` gives their readers a copy with the mutant's edit.

use super::{Fields, Place, edited, may_throw};
use crate::java::candidate::Candidate;
use crate::java::constants::may_be_constant;
use crate::java::syntax::Node;
use crate::woven::{Field, Origin, Plan, Site, Wrap};

const TABLES: &str = "__mutandis.Tables";
const COPY: &str = "__mutandis_copy";
const SITE: &str = "__mutandis_site";
/// The patches of one table share a method, and the list of its elements is one string. Each must fit in 64 KiB.
const MOST_MUTANTS: usize = 4000;
const LONGEST_PATCHES: usize = 60_000;
/// Any switch on the same code goes outside.
const READ_RANK: u8 = 7;

const IMMUTABLE: &[&str] = &[
    "java.util.List.of",
    "java.util.Set.of",
    "java.util.Collections.unmodifiableCollection",
    "java.util.Collections.unmodifiableList",
    "java.util.Collections.unmodifiableSet",
    "java.util.regex.Pattern.compile",
];
const COPIERS: &[&str] =
    &["java.util.ArrayList", "java.util.HashSet", "java.util.LinkedHashSet", "java.util.TreeSet"];
const QUESTIONS: &[&str] = &["clone", "contains", "get", "indexOf", "isEmpty", "size", "stream"];
/// These only read an array that is their first argument.
const ARRAY_READERS: &[&str] = &[
    "java.lang.System.arraycopy",
    "java.lang.String.valueOf",
    "java.lang.StringBuilder.append",
    "java.util.Arrays.binarySearch",
    "java.util.Arrays.copyOf",
    "java.util.Arrays.copyOfRange",
    "java.util.Arrays.equals",
];

/// How one read uses a table.
enum Use<'a> {
    /// It takes the element at this index, or a part of it.
    Element(Node<'a>),
    Whole,
    /// No mutant changes the length of an array.
    Length,
}

pub fn weave<'a>(
    fields: &Fields<'a>,
    table: Place<'a>,
    mutants: &[(usize, &Candidate)],
    plan: &mut Plan,
) -> Option<()> {
    let value =
        table.1.get("Initializer").filter(|&value| table.1.is_marked("private") && is_table(value))?;
    let (first, last) = (mutants[0].0, mutants[mutants.len() - 1].0);
    let is_array = value.is("NEW_ARRAY");
    let is_small =
        mutants.len() <= MOST_MUTANTS && (is_array || mutants.len() * value.text().len() <= LONGEST_PATCHES);
    (is_small && mutants.iter().map(|&(number, _)| number).eq(first..=last)).then_some(())?;

    let shared = |host: Node, rank, prefix: &str, suffix: &str| Wrap {
        rank,
        origin: Some(Origin::Table(first)),
        ..Wrap::plain(host.range(), prefix, suffix)
    };
    let call = |method, host| shared(host, READ_RANK, &format!("{TABLES}.{method}({first}, {last}, "), ")");
    let mut wraps = Vec::new();
    for &(_, read) in fields.reads_of(table)? {
        match use_of(read, value)? {
            // The index may have switches of its own, and what counts is the value that they give.
            Use::Element(index) => wraps.extend([call("read", read), Wrap { rank: 1, ..call("at", index) }]),
            Use::Whole => wraps.push(call("whole", read)),
            Use::Length => {}
        }
    }
    let patches: Vec<(usize, Option<String>)> =
        mutants.iter().map(|(_, candidate)| patch(value, candidate)).collect::<Option<_>>()?;
    let elements: Vec<String> = patches.iter().map(|(element, _)| element.to_string()).collect();
    let new = if value.text().starts_with('{') { format!("new {} ", value.name()) } else { String::new() };
    wraps.push(shared(
        value,
        0,
        &format!("{TABLES}.keep({first}, \"{}\", {new}", elements.join(" ")),
        &format!("return {COPY}; }})"),
    ));
    wraps.push(shared(value, 2, "", &format!(", ({COPY}, {SITE}) -> {{ ")));

    plan.sites.retain(|site| !(first..=last).contains(&site.number));
    for (&(number, candidate), (_, patch)) in mutants.iter().zip(patches) {
        let wrap = patch.map(|patch| Wrap {
            origin: Some(Origin::Mutant(number)),
            ..shared(value, 1, "", &format!("if ({SITE} == {number}) {patch}; "))
        });
        plan.sites.push(Site {
            field: Some(Field::Table(first)),
            ..Site::new(number, candidate.host.clone(), wrap)
        });
    }
    plan.tables.push((first, wraps));
    Some(())
}

/// Whether making `value` runs only the JDK's code, and cannot throw under any mutant of its constants.
fn is_table(value: Node) -> bool {
    let arguments: Vec<Node> = value.all("Arguments").collect();
    let is_text = |node: &Node| node.is("STRING_LITERAL") && node.name() != "\"\"";
    match (value.kind(), value.name(), &arguments[..]) {
        ("NEW_ARRAY", ..) => {
            value.get("Dimensions").is_none()
                && value.all("Initializers").all(|part| is_constant(part) || is_row(part))
        }
        ("NEW_CLASS", _, [inner]) => {
            COPIERS.contains(&value.type_name())
                && value.get("ClassBody").is_none()
                && !inner.is("NEW_ARRAY")
                && is_table(*inner)
        }
        (_, "java.util.List.of" | "java.util.Arrays.asList", _) => arguments.iter().copied().all(is_constant),
        // A mutant empties one string, which then still differs from the others.
        (_, "java.util.Set.of", _) => arguments.iter().all(is_text),
        (_, "java.util.regex.Pattern.compile", [regex, flags @ ..]) => {
            is_text(regex)
                && flags.iter().all(|&flags| is_constant(flags) && !flags.descendants().any(Node::is_literal))
        }
        (_, name, [inner]) => IMMUTABLE.contains(&name) && is_table(*inner),
        _ => false,
    }
}

fn is_row(node: Node) -> bool {
    node.is("NEW_ARRAY") && is_table(node)
}

fn is_constant(node: Node) -> bool {
    let is_known = |part: Node| {
        !part.is_any(&["IDENTIFIER", "MEMBER_SELECT"]) || part.is_marked("folded") || part.is_marked("type")
    };
    may_be_constant(node) && node.descendants().all(is_known)
}

/// There is none if the read may change the table, or pass it on to code that may.
fn use_of<'a>(read: Node<'a>, table: Node) -> Option<Use<'a>> {
    let is_indexed = |node: &Node| {
        node.role() == "Expression" && node.parent().is_some_and(|outer| outer.is("ARRAY_ACCESS"))
    };
    let accesses: Vec<Node> = read.outward().take_while(is_indexed).filter_map(Node::parent).collect();
    let part = accesses.last().map_or(read, |&last| last).with_parentheses();
    let user = part.parent()?;
    let dimensions = if table.is("NEW_ARRAY") { table.name().matches('[').count() } else { 1 };
    let is_harmless = match dimensions - accesses.len() {
        _ if IMMUTABLE.contains(&table.name()) => true,
        0 => part.role() != "Variable" && !user.kind().ends_with("CREMENT"),
        _ if user.is("MEMBER_SELECT") && user.name() == "length" => return Some(Use::Length),
        1 if user.is("MEMBER_SELECT") => QUESTIONS.contains(&user.name()),
        1 if user.is("ENHANCED_FOR_LOOP") => true,
        1 => {
            table.is("NEW_ARRAY")
                && ARRAY_READERS.contains(&user.name())
                && user.get("Arguments") == Some(part)
        }
        _ => false,
    };
    // An array of objects may hold rows that its type does not show.
    let hides_rows = table.name().starts_with("java.lang.Object") && table.descendants().skip(1).any(is_row);
    let index = accesses.first().and_then(|access| access.get("Index"));
    (is_harmless && !hides_rows).then(|| index.map_or(Use::Whole, Use::Element))
}

/// The index of the mutant's element, and the statement that makes its edit, unless that might throw.
fn patch(table: Node, candidate: &Candidate) -> Option<(usize, Option<String>)> {
    let (mut node, mut path) = (table, Vec::new());
    while node.is("NEW_ARRAY") {
        let (index, inner) = node
            .all("Initializers")
            .enumerate()
            .find(|(_, part)| part.range().contains(&candidate.edit.start))?;
        path.push(index);
        node = inner;
    }
    let (code, indices) =
        (edited(node, candidate), String::from_iter(path.iter().map(|index| format!("[{index}]"))));
    Some((
        path.first().map_or(0, |&first| first),
        (!may_throw(&code)).then(|| format!("{COPY}{indices} = {code}")),
    ))
}
