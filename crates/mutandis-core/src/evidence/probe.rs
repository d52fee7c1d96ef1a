//! Code that goes around a site, to tell what happens there.
//!
//! In a run of the tests, a probe appends these lines to a log:
//!
//! | Line | When |
//! |---|---|
//! | `test name` | Another test begins |
//! | `before inputs [value]` | The site is about to run. It has that value unless an `after` follows |
//! | `after digest value` | It gave a value. The digest is empty if the value cannot be looked into |
//! | `more` | This test runs the site too often for the rest to be logged |

use std::ops::Range;

use crate::nesting::{Side, nested};
use crate::splice::splice;
use crate::{Mutant, SourceFile};

/// How near a call came to the site, if it ran it. Each block on the way counts for one.
pub const AT_THE_SITE: u32 = 100;

#[derive(Clone, Debug, Default)]
pub struct Probe {
    /// Of two with one range, the first goes outside.
    pub wraps: Vec<Wrap>,
    /// Whether it logs the site. If not, it only serves a replayer.
    pub watches: bool,
}

#[derive(Clone, Debug)]
pub struct Wrap {
    pub range: Range<usize>,
    pub prefix: String,
    pub suffix: String,
}

impl Wrap {
    pub fn new(range: Range<usize>, prefix: impl Into<String>, suffix: impl Into<String>) -> Self {
        Self { range, prefix: prefix.into(), suffix: suffix.into() }
    }
}

impl Probe {
    pub fn watching(wraps: impl IntoIterator<Item = Wrap>) -> Self {
        Self { wraps: wraps.into_iter().collect(), watches: true }
    }

    /// A wrap around code that the mutant replaces goes with that code.
    pub fn render(&self, source: &SourceFile, mutant: Option<&Mutant>) -> SourceFile {
        let text = source.edited(mutant.as_slice());
        let edit = mutant.and_then(|mutant| source.span_of(mutant));
        let shifted = |at: usize| at + text.len() - source.text.len();
        let moved = |(rank, wrap): (usize, &Wrap)| {
            let Range { start, end } = wrap.range;
            let range = match &edit {
                Some(edit) if start <= edit.start && edit.end <= end => start..shifted(end),
                Some(edit) if edit.end <= start => shifted(start)..shifted(end),
                Some(edit) if edit.start < end => return None,
                _ => start..end,
            };
            Some((rank, Wrap { range, ..wrap.clone() }))
        };
        let wraps: Vec<(usize, Wrap)> = self.wraps.iter().enumerate().filter_map(moved).collect();
        // An edit may leave a range empty, and the order is that of the original ranges.
        let order = |(rank, _): &(usize, Wrap)| (self.wraps[*rank].range.clone(), *rank as u8);
        let insertions = nested(&wraps, order).into_iter().map(|(side, (_, wrap))| match side {
            Side::Before => (wrap.range.start..wrap.range.start, &wrap.prefix),
            Side::After => (wrap.range.end..wrap.range.end, &wrap.suffix),
        });
        source.with_text(splice(&text, insertions))
    }
}
