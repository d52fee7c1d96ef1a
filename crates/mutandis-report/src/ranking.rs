//! The order in which misses are shown to a reader who may stop early.

use std::cmp::Reverse;
use std::collections::HashMap;

use mutandis_core::Verdict;
use mutandis_core::report::Judged;

/// Those of `all` that the tests do not notice: one of each function before any second one, misses before uncovered code,
/// and the functions with the most first.
pub fn ranked<'j, T>(all: impl IntoIterator<Item = T>, judged: impl Fn(&T) -> &'j Judged) -> Vec<T> {
    let mut functions: HashMap<_, Vec<(usize, T)>> = HashMap::new();
    for (order, item) in
        all.into_iter().filter(|item| judged(item).judgement.verdict.is_unnoticed()).enumerate()
    {
        let mutant = &judged(&item).mutant;
        functions.entry((&mutant.file, &mutant.function)).or_default().push((order, item));
    }
    let is_uncovered = |item: &T| judged(item).judgement.verdict == Verdict::Uncovered;
    let mut ranked = Vec::new();
    for mut items in functions.into_values() {
        items.sort_by_key(|(_, item)| is_uncovered(item));
        let count = Reverse(items.len());
        let turns = items.into_iter().enumerate();
        ranked.extend(turns.map(|(turn, (order, item))| ((turn, is_uncovered(&item), count, order), item)));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, item)| item).collect()
}
