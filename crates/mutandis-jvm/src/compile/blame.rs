//! Which mutants to take out of a woven file that does not compile. A wrong guess only costs
//! that mutant a compile of its own.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::reach::File;
use crate::declaration::words;
use crate::woven::{Field, Origin, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Blame {
    /// The error is in the mutant's own arm, so the edit probably does not compile either.
    OwnArm,
    /// The error is in the code around it.
    Bystander,
    /// The error may come from what watches its values. The mutant stays woven without that.
    Watch,
}

pub struct Fault {
    pub origin: Origin,
    pub message: String,
}

pub fn blame(file: &File, woven: &[Site], faults: &[Fault]) -> BTreeMap<usize, (Blame, String)> {
    let declaration =
        |offset: usize| file.declaration_at(offset).map(|declaration| declaration.range.clone());
    let mut blamed = BTreeMap::new();
    let mut explained: Vec<Option<Range<usize>>> = Vec::new();
    for fault in faults {
        if let Some(site) = woven.iter().find(|site| fault.origin == Origin::Mutant(site.number)) {
            blamed.insert(site.number, (Blame::OwnArm, fault.message.clone()));
            explained.push(declaration(site.host.start));
        } else if let Origin::Table(first) = fault.origin {
            let sites = woven.iter().filter(|site| site.field == Some(Field::Table(first)));
            blamed.extend(sites.map(|site| (site.number, (Blame::Bystander, fault.message.clone()))));
        }
    }
    // An error in an arm spreads through inferred types, so others near it mean nothing yet.
    for fault in faults {
        let Origin::Source(offset) = fault.origin else { continue };
        let offset = file.text.floor_char_boundary(offset);
        let scope = declaration(offset);
        if !explained.contains(&scope) {
            let near: Vec<_> = woven.iter().filter(|site| declaration(site.host.start) == scope).collect();
            let is_too_large = fault.message.starts_with("code too large");
            let is_near = |site: &Site| is_too_large || (site.host.start..=site.host.end).contains(&offset);
            let mut watched = near.iter().filter(|site| !site.watch.is_empty() && is_near(site)).peekable();
            if watched.peek().is_some() {
                for site in watched {
                    blamed.entry(site.number).or_insert((Blame::Watch, String::new()));
                }
                explained.push(scope);
                continue;
            }
            let assigners = assigners(&file.text, &near, &fault.message);
            let guilty = match () {
                () if is_too_large => half_of(&near, woven),
                () if !assigners.is_empty() => assigners,
                () => suspects(&file.text, &near, offset),
            };
            for number in guilty {
                blamed.entry(number).or_insert((Blame::Bystander, fault.message.clone()));
            }
        }
    }
    blamed
}

/// For javac's complaint that a variable may have no value, the sites that give it one.
fn assigners(text: &str, near: &[&Site], message: &str) -> Vec<usize> {
    let Some((name, _)) = message.strip_prefix("variable ").and_then(|rest| rest.split_once(" might not"))
    else {
        return Vec::new();
    };
    let assigns = |site: &&&Site| {
        text[site.host.clone()].replace(' ', "").replace("==", " ").contains(&format!("{name}="))
    };
    near.iter().filter(assigns).map(|site| site.number).collect()
}

/// A class's initialiser is made of many declarations, so its mutants may all be elsewhere.
fn half_of(near: &[&Site], all: &[Site]) -> Vec<usize> {
    let suspects = if near.is_empty() { all.iter().collect() } else { near.to_vec() };
    suspects[suspects.len() / 2..].iter().map(|site| site.number).collect()
}

/// The first of these groups that has anyone in it.
fn suspects(text: &str, near: &[&Site], offset: usize) -> Vec<usize> {
    let line = text[..offset].rfind('\n').map_or(0, |at| at + 1)
        ..text[offset..].find('\n').map_or(text.len(), |at| offset + at);
    let named = words(&text[line.clone()]);
    let steers_flow = |site: &Site| site.host.start < offset && site.steers_flow;
    let shares_a_name = |site: &Site| words(&text[site.host.clone()]).iter().any(|word| named.contains(word));
    let groups: [&dyn Fn(&Site) -> bool; 5] = [
        &|site| steers_flow(site) && shares_a_name(site) && !site.host.contains(&offset),
        &|site| site.host.contains(&offset),
        &|site| line.contains(&site.host.start),
        &steers_flow,
        &|_| true,
    ];
    let members = |group: &dyn Fn(&Site) -> bool| {
        near.iter().filter(|site| group(site)).map(|site| site.number).collect::<Vec<_>>()
    };
    groups.into_iter().map(members).find(|members| !members.is_empty()).unwrap_or_default()
}
