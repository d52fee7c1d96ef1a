//! Which mutants to take out of a woven file that does not compile. A wrong guess only costs
//! that mutant a compile of its own.

use std::collections::BTreeMap;
use std::ops::Range;

use super::reach::File;
use crate::kotlin::candidate::{Candidate, Shape};
use crate::kotlin::outline::words;
use crate::kotlin::weave::Origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The error is in the mutant's own arm, so the edit probably does not compile either.
    OwnArm,
    /// The error is in the code around it.
    Bystander,
}

pub struct Fault {
    pub origin: Origin,
    pub message: String,
}

/// `woven` are the file's mutants with their numbers.
pub fn blame(
    file: &File,
    woven: &[(usize, &Candidate)],
    faults: &[Fault],
) -> BTreeMap<usize, (Blame, String)> {
    let declaration =
        |offset: usize| file.declaration_at(offset).map(|declaration| declaration.range.clone());
    let mut blamed = BTreeMap::new();
    let mut explained: Vec<Option<Range<usize>>> = Vec::new();
    for fault in faults {
        if let Some((number, candidate)) =
            woven.iter().find(|&&(number, _)| fault.origin == Origin::Mutant(number))
        {
            blamed.insert(*number, (Blame::OwnArm, fault.message.clone()));
            explained.push(declaration(candidate.host.start));
        }
    }
    // An error in an arm spreads through inferred types, so others near it mean nothing yet.
    for fault in faults {
        let Origin::Source(offset) = fault.origin else { continue };
        let offset = file.text.floor_char_boundary(offset);
        let scope = declaration(offset);
        if !explained.contains(&scope) {
            let near: Vec<_> = woven
                .iter()
                .filter(|(_, candidate)| declaration(candidate.host.start) == scope)
                .copied()
                .collect();
            for number in suspects(&file.text, &near, offset) {
                blamed.entry(number).or_insert((Blame::Bystander, fault.message.clone()));
            }
        }
    }
    blamed
}

/// The first of these groups that has anyone in it.
fn suspects(text: &str, near: &[(usize, &Candidate)], offset: usize) -> Vec<usize> {
    let line = text[..offset].rfind('\n').map_or(0, |at| at + 1)
        ..text[offset..].find('\n').map_or(text.len(), |at| offset + at);
    let named = words(&text[line.clone()]);
    let steers_flow = |candidate: &Candidate| {
        candidate.host.start < offset
            && (candidate.shape != Shape::Expression
                || text[candidate.host.clone()].contains(['=', '!', '&', '|', '?']))
    };
    let shares_a_name =
        |candidate: &Candidate| words(&text[candidate.host.clone()]).iter().any(|word| named.contains(word));
    let groups: [&dyn Fn(&Candidate) -> bool; 5] = [
        &|candidate| steers_flow(candidate) && shares_a_name(candidate) && !candidate.host.contains(&offset),
        &|candidate| candidate.host.contains(&offset),
        &|candidate| line.contains(&candidate.host.start),
        &steers_flow,
        &|_| true,
    ];
    let members = |group: &dyn Fn(&Candidate) -> bool| {
        near.iter().filter(|(_, candidate)| group(candidate)).map(|&(number, _)| number).collect::<Vec<_>>()
    };
    groups.into_iter().map(members).find(|members| !members.is_empty()).unwrap_or_default()
}
