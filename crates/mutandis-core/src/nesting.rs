//! The order in which to insert text around ranges that nest.

use std::cmp::Reverse;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// Both sides of each wrap, in the text's order. Of two with one range, the lower rank goes outside.
pub fn nested<T>(wraps: &[T], range_and_rank: impl Fn(&T) -> (Range<usize>, u8)) -> Vec<(Side, &T)> {
    let mut sorted: Vec<_> = wraps.iter().map(|wrap| (range_and_rank(wrap), wrap)).collect();
    sorted.sort_by_key(|((range, rank), _)| (range.start, Reverse(range.end), *rank));
    let (mut sides, mut open) = (Vec::new(), Vec::<(usize, &T)>::new());
    for ((range, _), wrap) in sorted {
        while let Some((_, closed)) = open.pop_if(|(end, _)| *end <= range.start) {
            sides.push((Side::After, closed));
        }
        sides.push((Side::Before, wrap));
        open.push((range.end, wrap));
    }
    sides.extend(open.into_iter().rev().map(|(_, closed)| (Side::After, closed)));
    sides
}
