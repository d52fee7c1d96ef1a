//! Putting mutants into a preprocessed unit behind the run-time switch.
//!
//! Only the original arm of a switch is woven further; the mutant's arm is plain.

use std::ops::Range;

use mutandis_core::footprint;
use mutandis_core::nesting::{Side, nested};

use crate::bodies::Entry;
use crate::candidate::{Candidate, Shape};
use crate::regions::{LOOPS, Region};
use crate::same_value;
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
    pub loops: &'a [Region],
    pub entries: &'a [Entry],
    /// The unit's id, for the log of programs that a build runs.
    pub id: u64,
    /// Empty if the environment names it.
    pub switch: &'a [u8],
    /// Reading a site's state must not look like a data race.
    pub is_atomic: bool,
    /// Whether regions get plain copies.
    pub has_copies: bool,
    /// Whether sites can tell that their mutants would give the same value.
    pub compares: bool,
}

struct Wrap {
    tokens: Range<usize>,
    /// Of two wraps with one host, the lower rank goes outside.
    rank: u8,
    prefix: Vec<u8>,
    suffix: &'static str,
}

impl<'a> Weaver<'a> {
    /// It adds only switches and the runtime.
    pub fn new(unit: &'a Preprocessed, id: u64, switch: &'a [u8]) -> Self {
        Self {
            unit,
            loops: &[],
            entries: &[],
            id,
            switch,
            is_atomic: false,
            has_copies: false,
            compares: false,
        }
    }

    /// If `is_marked`, a compiler's errors name the site, by its index, and not the user's file.
    pub fn weave(&self, sites: &[Site], is_marked: bool) -> Vec<u8> {
        let (mut wraps, mut table) = (Vec::new(), String::new());
        // The runtime numbers the switches in the order of the code, so that those of a region follow each other.
        let places = sites
            .iter()
            .enumerate()
            .flat_map(|(index, site)| site.places.iter().map(move |place| (index, place)));
        let mut places = Vec::from_iter(places);
        places.sort_by_key(|(_, (candidate, _))| candidate.host.start());
        let bodies = self.entries.iter().map(|entry| (&entry.region, entry.slot()));
        for (region, slot) in bodies.chain(self.loops.iter().map(|region| (region, footprint::SLOTS))) {
            let [first, end] = [region.tokens.start, region.tokens.end]
                .map(|token| places.partition_point(|(_, (candidate, _))| candidate.host.start() < token));
            let is_copied = first < end && self.has_copies && region.labels.is_some();
            if is_copied || slot < footprint::SLOTS {
                let (first, end) = if is_copied { (first, end) } else { (0, 0) };
                table += &format!("{{{first}, {end}, {slot}}},");
                wraps.push(self.enter(wraps.len(), region, is_copied));
            }
        }
        for (number, &(index, (candidate, may_be_constant))) in places.iter().enumerate() {
            wraps.push(self.switch(number, candidate, *may_be_constant, is_marked.then_some(index)));
        }
        let keys = Vec::from_iter(places.iter().map(|&(index, _)| sites[index].key));
        let (text, tokens) = (&self.unit.text, &self.unit.tokens);
        let mut copied = tokens[0].start;
        let mut woven =
            [&text[..copied], self.prelude(&keys, &table).as_bytes(), &self.unit.marker(0)].concat();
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

    fn prelude(&self, keys: &[u64], regions: &str) -> String {
        let (count, keys) = (keys.len(), String::from_iter(keys.iter().map(|key| format!("{key}UL,"))));
        let path = escaped(self.switch);
        let calls: String =
            system_calls().iter().map(|(name, number)| format!(", __mut_{name} = {number}")).collect();
        let is_cpp = self.unit.predefined("__cplusplus").is_some();
        [
            "\n# 1 \"mutandis-runtime.c\"\n",
            &format!("static const unsigned long __mut_keys[] = {{{keys} 0}}, __mut_unit = {}UL;", self.id),
            &format!(
                "static const char __mut_path[] = \"{path}\"; enum {{ __mut_sites = {}{calls} }};",
                count + 1
            ),
            &format!("static const unsigned __mut_regions[][3] = {{{regions} {{0, 0, 0}}}};"),
            &RUNTIME.replace(NO_EXCEPTIONS, if is_cpp { "throw()" } else { "" }),
        ]
        .concat()
    }

    /// `marked` is the index of its site, if a compiler's errors are to name that.
    fn switch(
        &self,
        index: usize,
        candidate: &Candidate,
        may_be_constant: bool,
        marked: Option<usize>,
    ) -> Wrap {
        let (host, unit, is_marked) = (candidate.host, self.unit, marked.is_some());
        let state = self.read("__mut_states", index);
        let when = if may_be_constant { "!__builtin_is_constant_evaluated() && " } else { "" };
        // Without optimisation, the hint only adds instructions.
        let is_active = match unit.predefined("__OPTIMIZE__") {
            Some(_) => format!("__builtin_expect({state} != __mut_off, 0)"),
            None => format!("{state} != __mut_off"),
        };
        let asked = match self.compares.then(|| same_value::test(candidate)).flatten() {
            Some(test) => {
                [format!("__mut_compared({index}, __mut_watch({index}) && (").as_bytes(), &test, b"))"]
                    .concat()
            }
            None => format!("__mut_hit({index})").into(),
        };
        let line = if asked.contains(&b'\n') && !is_marked { unit.marker(host.start()) } else { Vec::new() };
        // This spares a hot mutant its calls, and takes long to compile. Elsewhere a call costs about as much as the code around it.
        let may_be_hot =
            unit.predefined("__OPTIMIZE__").is_some() || host.outward().any(|outer| outer.is(LOOPS));
        let shortcut = if may_be_hot { format!("{state} == __mut_on_uncounted || ") } else { String::new() };
        let start = format!("{when}{is_active} && ({shortcut}(");
        let on = [start.as_bytes(), &asked, b"))", &line].concat();
        let mark =
            |name: &str| marked.map_or(Vec::new(), |site| format!("\n# 1 \"{name}{site}\"\n").into_bytes());
        let back = |code: &[u8]| if code.contains(&b'\n') { unit.marker(host.start()) } else { Vec::new() };
        let arm = [&mark(ARM)[..], &candidate.arm, &mark(GLUE)].concat();
        let (on, yes_no) = (&on[..], if host.tree.is_cpp { ") ? true : false)" } else { ") ? 1 : 0)" });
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

    fn read(&self, array: &str, index: usize) -> String {
        if self.is_atomic {
            format!("__atomic_load_n({array} + {index}, 0)")
        } else {
            format!("{array}[{index}]")
        }
    }

    /// Notes each first entry into a region. If it `is_copied`, its plain copy runs while all of its sites are off.
    fn enter(&self, index: usize, region: &Region, is_copied: bool) -> Wrap {
        let (state, Range { start, end }) = (self.read("__mut_region_states", index), region.tokens.clone());
        let prefix = if is_copied {
            let labels: String =
                region.labels.iter().flatten().map(|label| format!("__label__ {label}; ")).collect();
            let choice =
                format!("{{ if ({state} == __mut_plain || (!{state} && __mut_enter({index}))) {{ {labels}");
            let copy = &self.unit.text[self.unit.tokens[start].start..self.unit.tokens[end - 1].end];
            [choice.as_bytes(), copy, b" } else", &self.unit.marker(start)].concat()
        } else {
            format!("{{ if (!{state}) __mut_enter({index}); ").into()
        };
        Wrap { tokens: start..end, rank: 0, prefix, suffix: "}" }
    }
}

#[cfg(target_os = "linux")]
fn system_calls() -> Vec<(&'static str, libc::c_long)> {
    use libc::*;
    let names = ["openat", "lseek", "mmap", "close", "clock", "getpid"];
    names
        .into_iter()
        .zip([SYS_openat, SYS_lseek, SYS_mmap, SYS_close, SYS_clock_gettime, SYS_getpid])
        .collect()
}

#[cfg(not(target_os = "linux"))]
fn system_calls() -> Vec<(&'static str, libc::c_long)> {
    Vec::new()
}
