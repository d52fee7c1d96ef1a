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
    /// What the sites of each table share, by the first of them.
    pub tables: Vec<(usize, Vec<Wrap>)>,
}

/// One mutant has several where it is switched at the reads of a constant.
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
    /// The kind of field that holds the mutant, if it is switched where that is read.
    pub field: Option<Field>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Constant,
    /// With the table's first site.
    Table(usize),
}

impl Site {
    pub fn new(number: usize, host: Range<usize>, wrap: Option<Wrap>) -> Self {
        Self { number, host, wrap, watch: Vec::new(), steers_flow: false, field: None }
    }
}

#[derive(Clone)]
pub struct Wrap {
    pub host: Range<usize>,
    /// Of two wraps with one host, the lower rank goes outside.
    pub rank: u8,
    pub prefix: String,
    pub suffix: String,
    /// Whom to blame for an error in the added code. If it is absent, that is the code around it.
    pub origin: Option<Origin>,
}

impl Wrap {
    pub fn plain(host: Range<usize>, prefix: &str, suffix: &str) -> Self {
        Self { host, rank: 0, prefix: prefix.to_owned(), suffix: suffix.to_owned(), origin: None }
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
        let is_woven = |first: usize| self.sites.iter().any(|site| site.field == Some(Field::Table(first)));
        let tables = self.tables.iter().filter(|&&(first, _)| is_woven(first)).flat_map(|(_, wraps)| wraps);
        self.entries
            .iter()
            .chain(&self.loops)
            .chain(tables)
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
    /// Code that was added for the table with this first site.
    Table(usize),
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
    let mut add = |at: usize, code: &str, origin: Option<Origin>| {
        let at = at.max(copied);
        woven.stretches.push((woven.text.len(), Origin::Source(copied)));
        woven.text.push_str(&text[copied..at]);
        woven.stretches.push((woven.text.len(), origin.unwrap_or(Origin::Source(at))));
        woven.text.push_str(code);
        copied = at;
    };
    for (side, wrap) in nested(&wraps, |wrap| (wrap.host.clone(), wrap.rank)) {
        match side {
            Side::Before => add(wrap.host.start, &wrap.prefix, wrap.origin),
            Side::After => add(wrap.host.end, &wrap.suffix, wrap.origin),
        }
    }
    add(text.len(), "", None);
    woven
}
