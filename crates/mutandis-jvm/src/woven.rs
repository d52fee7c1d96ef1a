//! Putting mutants into a file behind the run-time switch.
//!
//! Each mutant wraps its host in a prefix and a suffix. Only the original arm is woven further;
//! the mutant's arm is plain text, on one line.

use std::ops::Range;

use mutandis_core::footprint;
use mutandis_core::nesting::{Side, nested};

pub const SWITCH: &str = "__mutandis.Switch";
pub const LOOP_SLOTS: usize = 4096;

/// What a language would add to one file.
#[derive(Default)]
pub struct Plan {
    pub sites: Vec<Site>,
    /// Each run of a loop counts its iterations, so that an endless one can be stopped early.
    pub loops: Vec<Wrap>,
    /// For each function's body, what notes that it was entered.
    pub entries: Vec<Wrap>,
}

pub struct Site {
    /// The mutant's switch.
    pub number: usize,
    pub host: Range<usize>,
    /// Absent where any switch would change the unmutated program.
    pub wrap: Option<Wrap>,
    /// What lets the trace see that a hit would have changed nothing. Without it, every hit counts as a change.
    pub watch: Vec<Wrap>,
    /// Whether the switch may change what the compiler knows about the code after it.
    pub steers_flow: bool,
}

#[derive(Clone)]
pub struct Wrap {
    pub host: Range<usize>,
    /// Of two wraps with one host, the lower rank goes outside.
    pub rank: u8,
    pub prefix: String,
    pub suffix: String,
    pub mutant: Option<usize>,
}

impl Wrap {
    pub fn plain(host: Range<usize>, prefix: &str, suffix: &str) -> Self {
        Self { host, rank: 0, prefix: prefix.to_owned(), suffix: suffix.to_owned(), mutant: None }
    }
}

/// The statement that counts an iteration of the loop at `offset` of `text`. Loops that share a slot only
/// raise each other's limits.
pub fn iterate(text: &str, offset: usize, counter: &str) -> String {
    format!("{SWITCH}.iterate({}, ++{counter}); ", (text.len() * 61 + offset) % LOOP_SLOTS)
}

/// The call that notes an entry into the body with this index in the file at `path`.
pub fn entry(path: &str, index: usize) -> String {
    format!("{SWITCH}.enter({})", footprint::slot(path, index))
}

/// Evaluates a condition and then takes it to be `value`. What the compiler knows on that side stays.
pub fn forced(number: usize, value: bool) -> (String, String) {
    match value {
        false => (format!("({SWITCH}.reach({number}) && ("), format!(") && !{SWITCH}.isOn({number}))")),
        true => (format!("(!{SWITCH}.reach({number}) || ("), format!(") || {SWITCH}.isOn({number}))")),
    }
}

impl Plan {
    pub fn wraps(&self) -> Vec<Wrap> {
        self.entries
            .iter()
            .chain(&self.loops)
            .chain(self.sites.iter().flat_map(|site| site.wrap.iter().chain(&site.watch)))
            .cloned()
            .collect()
    }
}

pub struct Woven {
    pub text: String,
    /// Where each stretch of `text` starts, and what it is.
    stretches: Vec<(usize, Origin)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// This offset of the original file.
    Source(usize),
    /// Code that was added for this mutant.
    Mutant(usize),
}

impl Woven {
    pub fn origin(&self, offset: usize) -> Origin {
        match self.stretches[self.stretches.partition_point(|&(start, _)| start <= offset).saturating_sub(1)]
        {
            (start, Origin::Source(original)) => Origin::Source(original + offset - start),
            (_, added) => added,
        }
    }
}

pub fn assemble(text: &str, wraps: Vec<Wrap>) -> Woven {
    let mut woven = Woven { text: String::new(), stretches: Vec::new() };
    let mut copied = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    let mut add = |at: usize, code: &str, mutant: Option<usize>| {
        let at = at.max(copied);
        woven.stretches.push((woven.text.len(), Origin::Source(copied)));
        woven.text.push_str(&text[copied..at]);
        woven.stretches.push((woven.text.len(), mutant.map_or(Origin::Source(at), Origin::Mutant)));
        woven.text.push_str(code);
        copied = at;
    };
    for (side, wrap) in nested(&wraps, |wrap| (wrap.host.clone(), wrap.rank)) {
        match side {
            Side::Before => add(wrap.host.start, &wrap.prefix, wrap.mutant),
            Side::After => add(wrap.host.end, &wrap.suffix, wrap.mutant),
        }
    }
    add(text.len(), "", None);
    woven
}
