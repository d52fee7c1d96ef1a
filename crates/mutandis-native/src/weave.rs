//! Putting mutants into a preprocessed unit behind the run-time switch.
//!
//! Only the original arm of a switch is woven further; the mutant's arm is plain.
#![allow(non_upper_case_globals)]

use std::ops::Range;

use clang_sys::*;
use mutandis_core::nesting::{Side, nested};

use crate::bodies::Entry;
use crate::candidate::{Candidate, Shape};
use crate::switch::LOOP_SLOTS;
use crate::syntax::Node;
use crate::text::escaped;
use crate::text::preprocessed::Preprocessed;

const RUNTIME: &str = include_str!("../agent/runtime.c");
/// g++ goes by this, and not by attributes, to tell whether a member's default value may throw.
const NO_EXCEPTIONS: &str = "/* throw() */";
/// The names of the files in which a compiler sees a mutant's own arm, and the rest of its switch.
pub const ARM: &str = "mutandis-arm-";
pub const GLUE: &str = "mutandis-glue-";

pub struct Site<'c, 't> {
    pub key: u64,
    pub places: &'c [(Candidate<'t>, bool)],
}

pub struct Weaver<'a> {
    pub unit: &'a Preprocessed,
    pub loops: &'a [Node<'a>],
    pub entries: &'a [Entry],
    /// The unit's id, for the log of programs that a build runs.
    pub id: u64,
    /// Empty if the environment names it.
    pub switch: &'a [u8],
    /// Reading a site's state must not look like a data race.
    pub is_atomic: bool,
}

struct Wrap {
    tokens: Range<usize>,
    /// Of two wraps with one host, the lower rank goes outside.
    rank: u8,
    prefix: Vec<u8>,
    suffix: &'static str,
}

impl Weaver<'_> {
    /// If `is_marked`, a compiler's errors name the site, by its index, and not the user's file.
    pub fn weave(&self, sites: &[Site], is_marked: bool) -> Vec<u8> {
        let mut wraps: Vec<Wrap> =
            self.loops.iter().flat_map(|&node| self.count_laps(node)).flatten().collect();
        wraps.extend(self.entries.iter().map(|entry| self.note_entry(entry)));
        for (index, site) in sites.iter().enumerate() {
            wraps.extend(
                site.places
                    .iter()
                    .map(|(own, may_be_constant)| self.switch(index, own, *may_be_constant, is_marked)),
            );
        }
        let (text, tokens) = (&self.unit.text, &self.unit.tokens);
        let mut copied = tokens[0].start;
        let mut woven = [&text[..copied], self.prelude(sites).as_bytes(), &self.unit.marker(0)].concat();
        for (side, wrap) in nested(&wraps, |wrap| (wrap.tokens.clone(), wrap.rank)) {
            let (at, code) = match side {
                Side::Before => (tokens[wrap.tokens.start].start, &wrap.prefix[..]),
                Side::After => (tokens[wrap.tokens.end - 1].end, wrap.suffix.as_bytes()),
            };
            woven.extend([&text[copied..at.max(copied)], b" ", code].concat());
            copied = at.max(copied);
        }
        woven.extend(&text[copied..]);
        woven
    }

    fn prelude(&self, sites: &[Site]) -> String {
        let keys: String = sites.iter().map(|site| format!("{}UL,", site.key)).collect();
        let path = escaped(self.switch);
        let calls: String =
            system_calls().iter().map(|(name, number)| format!(", __mut_{name} = {number}")).collect();
        let is_cpp = self.unit.predefined("__cplusplus").is_some();
        [
            "\n# 1 \"mutandis-runtime.c\"\n",
            &format!("static const unsigned long __mut_keys[] = {{{keys} 0}}, __mut_unit = {}UL;", self.id),
            &format!(
                "static const char __mut_path[] = \"{path}\"; enum {{ __mut_sites = {}{calls} }};",
                sites.len() + 1
            ),
            &RUNTIME.replace(NO_EXCEPTIONS, if is_cpp { "throw()" } else { "" }),
        ]
        .concat()
    }

    fn switch(&self, index: usize, candidate: &Candidate, may_be_constant: bool, is_marked: bool) -> Wrap {
        let (host, unit) = (candidate.host, self.unit);
        let state = match self.is_atomic {
            true => format!("__atomic_load_n(__mut_states + {index}, 0)"),
            false => format!("__mut_states[{index}]"),
        };
        let when = if may_be_constant { "!__builtin_is_constant_evaluated() && " } else { "" };
        // Without optimisation, the hint only adds instructions.
        let on = match unit.predefined("__OPTIMIZE__") {
            Some(_) => format!("{when}__builtin_expect({state} != 1, 0) && __mut_hit({index})"),
            None => format!("{when}{state} != 1 && __mut_hit({index})"),
        };
        let mark = |name: &str| {
            if is_marked { format!("\n# 1 \"{name}{index}\"\n").into_bytes() } else { Vec::new() }
        };
        let back = |code: &[u8]| if code.contains(&b'\n') { unit.marker(host.start()) } else { Vec::new() };
        let arm = [&mark(ARM)[..], &candidate.arm, &mark(GLUE)].concat();
        let (on, yes_no) = (on.as_bytes(), if host.tree.is_cpp { ") ? true : false)" } else { ") ? 1 : 0)" });
        let (rank, prefix, suffix) = match candidate.shape {
            Shape::Statement => (2, [b"if (", on, b") ", &arm, b"; else "].concat(), ""),
            Shape::Truth => (3, [b"(", on, b" ? ((", &arm, yes_no.as_bytes(), b" : ("].concat(), yes_no),
            Shape::Expression => (4, [b"(", on, b" ? (", &arm, b") : ("].concat(), "))"),
            Shape::Overloaded => {
                let types =
                    [b"__decltype((", &arm[..], b")), __decltype((", &unit.joined(host.tokens()), b"))"]
                        .concat();
                let is_same = [b" && sizeof(char[__is_same(", &types[..], b") ? 1 : -1])"].concat();
                let line = if is_marked { Vec::new() } else { back(&types) };
                (4, [b"(", on, &is_same, &line, b" ? (", &arm, b") : ("].concat(), "))")
            }
        };
        let prefix = [mark(GLUE), prefix].concat();
        Wrap { tokens: host.tokens(), rank, prefix: [&prefix[..], &back(&prefix)].concat(), suffix }
    }

    fn note_entry(&self, entry: &Entry) -> Wrap {
        let slot = entry.slot();
        let noted = match self.is_atomic {
            true => format!("__atomic_load_n(__mut_noted + {slot}, 0)"),
            false => format!("__mut_noted[{slot}]"),
        };
        let prefix = format!("{{ if (!{noted}) __mut_enter({slot}); ");
        Wrap { tokens: entry.tokens.clone(), rank: 0, prefix: prefix.into(), suffix: "}" }
    }

    fn count_laps(&self, node: Node) -> Option<[Wrap; 2]> {
        let body = if node.kind() == CXCursor_DoStmt {
            node.children().next()
        } else {
            node.children().next_back()
        }?;
        let place = self.unit.places[node.start()];
        let name = self.unit.files[place.file].path.file_name()?.as_encoded_bytes();
        // Loops that share a slot only raise each other's limits.
        let slot = name.iter().fold(place.line, |sum, &byte| sum + 61 * usize::from(byte)) % LOOP_SLOTS;
        let (laps, end) = (format!("__mut_laps{}", node.index), format!("__mut_end{}", node.index));
        let (start, lap) = (
            format!("{{ unsigned long {laps} = 0, {end} = 0; "),
            format!("{{ if (!(++{laps} & 1023)) {end} = __mut_lap({slot}, {laps}, {end}); "),
        );
        Some([
            Wrap { tokens: statement(node), rank: 1, prefix: start.into(), suffix: "}" },
            Wrap { tokens: statement(body), rank: 0, prefix: lap.into(), suffix: "}" },
        ])
    }
}

/// With the semicolon that libclang leaves out.
fn statement<'t>(node: Node<'t>) -> Range<usize> {
    let is_complete = |node: &Node| node.is(&[CXCursor_CompoundStmt, CXCursor_NullStmt, CXCursor_DeclStmt]);
    let ends_as_its_child = |node: &Node| !node.cursor().is_expression() && !is_complete(node);
    let last = |node: &Node<'t>| {
        node.children().next_back().filter(|last| ends_as_its_child(node) && last.end() == node.end())
    };
    let is_complete = std::iter::successors(Some(node), last).last().is_some_and(|last| is_complete(&last));
    node.start()..node.end() + usize::from(!is_complete)
}

#[cfg(target_os = "linux")]
fn system_calls() -> Vec<(&'static str, libc::c_long)> {
    use libc::*;
    let names = ["openat", "lseek", "mmap", "close", "clock", "getpid", "exit"];
    names
        .into_iter()
        .zip([SYS_openat, SYS_lseek, SYS_mmap, SYS_close, SYS_clock_gettime, SYS_getpid, SYS_exit_group])
        .collect()
}

#[cfg(not(target_os = "linux"))]
fn system_calls() -> Vec<(&'static str, libc::c_long)> {
    Vec::new()
}
