//! The forms of a probe, which Java and Kotlin share.

use std::collections::HashSet;
use std::ops::Range;

use mutandis_core::evidence::probe::{Probe, Wrap};

use crate::language::Language;

pub const PROBE: &str = "__mutandis.Probe";
const MOST_INPUTS: usize = 8;

pub struct Spot<'a> {
    pub language: Language,
    /// The expression that holds the edit.
    pub value: Option<Range<usize>>,
    pub inputs: Vec<String>,
    /// Puts a call before the statement that holds the edit.
    pub statement: &'a dyn Fn(&str) -> Option<Wrap>,
    pub approaches: Vec<Wrap>,
}

impl Spot<'_> {
    fn arguments(&self, with_inputs: bool) -> String {
        let mut seen = HashSet::new();
        let inputs = self.inputs.iter().map(String::as_str).filter(|own| with_inputs && seen.insert(*own));
        let inputs: Vec<&str> = inputs.take(MOST_INPUTS).collect();
        let (names, values) = (inputs.join(";"), inputs.join(", "));
        match self.language {
            Language::Java => format!("\"{names}\", new Object[] {{{values}}}"),
            Language::Kotlin => {
                format!("\"{}\", {values}", names.replace('$', "\\$")).trim_end_matches([',', ' ']).to_owned()
            }
        }
    }

    /// A call around a condition hides what it proves, such as a smart cast or a pattern's variable.
    /// So two more forms keep what one of its outcomes proves.
    pub fn probes(&self) -> Vec<Probe> {
        let after = if self.language == Language::Java { "after" } else { "pass" };
        let (full, bare) = (self.arguments(true), self.arguments(false));
        let around = |prefix: String, suffix: String| {
            self.value.clone().map(|range| Wrap::new(range, format!(" {prefix}"), suffix))
        };
        let value = |arguments| around(format!("{PROBE}.{after}({PROBE}.before({arguments}), "), ")".into());
        let statement = |arguments| (self.statement)(&format!("{PROBE}.before({arguments})"));
        let forms = [
            (value(&full), true),
            (
                around(
                    format!("({PROBE}.assume(false, {full}) && ("),
                    format!(") && {PROBE}.{after}(true, true))"),
                ),
                true,
            ),
            (
                around(
                    format!("(!{PROBE}.assume(true, {full}) || ("),
                    format!(") || {PROBE}.{after}(true, false))"),
                ),
                true,
            ),
            (value(&bare), false),
            (statement(&full), true),
            (statement(&bare), false),
        ];
        let probe = |(wrap, is_approached): (Option<Wrap>, bool)| {
            Some(Probe::watching(self.approaches.iter().filter(|_| is_approached).cloned().chain([wrap?])))
        };
        forms.into_iter().filter_map(probe).collect()
    }
}
