//! Constants. The compiler copies their values to their reads, so each read chooses between the old value and the new.

use std::collections::BTreeMap;
use std::ops::Range;

use mutandis_core::splice::splice_within;

use super::{Fields, Place, may_throw};
use crate::java::candidate::Candidate;
use crate::java::constants::{constant_around, must_stay_constant};
use crate::java::find::is_inert;
use crate::java::syntax::{Node, STRING};
use crate::java::weave::choice;
use crate::woven::{Field, Plan, Site, Wrap};

/// Each constant that another is made of is written out in full.
const LONGEST_VALUE: usize = 4000;

pub fn weave<'a>(
    fields: &Fields<'a>,
    constant: Place<'a>,
    mutants: &[(usize, &Candidate)],
    plans: &mut [Plan],
) {
    let Some((changed, hosts)) = reach(fields, constant) else { return };
    for &(number, candidate) in mutants {
        let values = Values { fields, changed: &changed, edit: (constant.1, candidate) };
        let site = |host: Range<usize>, wrap| Site {
            field: Some(Field::Constant),
            ..Site::new(number, host, Some(wrap))
        };
        let at_read = |&(file, host): &Place<'a>| {
            Some((file, site(host.range(), choice(number, host, &values.substituted(host, false)?))))
        };
        let compiles = changed.iter().all(|&declaration| values.of(declaration).is_some());
        let Some(sites) = hosts.iter().map(at_read).collect::<Option<Vec<_>>>().filter(|_| compiles) else {
            continue;
        };
        let declared = site(candidate.host.clone(), Wrap::plain(candidate.host.clone(), "", ""));
        plans[constant.0].sites.retain(|site| site.number != number);
        sites
            .into_iter()
            .chain([(constant.0, declared)])
            .for_each(|(file, site)| plans[file].sites.push(site));
    }
}

/// The constant with all that are made of it, and the constant expressions elsewhere that read any of them. It is absent if
/// one of those must stay a constant.
fn reach<'a>(fields: &Fields<'a>, constant: Place<'a>) -> Option<(Vec<Node<'a>>, Vec<Place<'a>>)> {
    let (mut changed, mut pending, mut hosts) = (vec![constant.1], vec![constant], BTreeMap::new());
    while let Some(declaration) = pending.pop() {
        for &(file, read) in fields.reads_of(declaration)? {
            let host = constant_around(read);
            let derived = host
                .with_parentheses()
                .parent()
                .filter(|parent| parent.is("VARIABLE") && parent.is_marked("folded"));
            match derived {
                _ if read.outward().any(is_inert) => return None,
                Some(derived) if changed.contains(&derived) => {}
                Some(derived) => {
                    changed.push(derived);
                    pending.push((file, derived));
                }
                None if must_stay_constant(host) => return None,
                None => drop(hosts.insert((file, host.range().start), (file, host))),
            }
        }
    }
    Some((changed, hosts.into_values().collect()))
}

/// The values of constants under one mutant, as code that means the same in any file.
struct Values<'v, 'a> {
    fields: &'v Fields<'a>,
    changed: &'v [Node<'a>],
    edit: (Node<'a>, &'v Candidate),
}

impl<'a> Values<'_, 'a> {
    /// There is none where a cast could hide that the edit does not compile.
    fn of(&self, declaration: Node<'a>) -> Option<String> {
        let (value, type_name) = (declaration.get("Initializer")?, declaration.type_name());
        let code =
            self.substituted(value, true).filter(|code| code.len() < LONGEST_VALUE && !may_throw(code))?;
        let fits = match type_name {
            _ if value.type_name() == type_name => true,
            "byte" => code.parse::<i8>().is_ok(),
            "short" => code.parse::<i16>().is_ok(),
            "char" => code.parse::<u16>().is_ok(),
            _ => true,
        };
        fits.then(
            || if type_name == STRING { format!("({code})") } else { format!("(({type_name}) ({code}))") },
        )
    }

    /// The code of `node`, with values in place of the changed constants. Code that `moves` has them in place of all.
    fn substituted(&self, node: Node<'a>, moves: bool) -> Option<String> {
        let (text, (declaration, candidate)) = (&node.tree.text, self.edit);
        let edit = Some(&candidate.edit).filter(|_| node.parent() == Some(declaration));
        let mut pieces = Vec::from_iter(edit.map(|edit| (edit.clone(), candidate.replacement.clone())));
        let is_name = |part: &Node| part.is_any(&["IDENTIFIER", "MEMBER_SELECT"]);
        let is_qualifier = |part: &Node| *part != node && part.parent().is_some_and(|outer| is_name(&outer));
        for name in node.descendants().filter(|part| is_name(part) && !is_qualifier(part)) {
            let read = name.field().and_then(|id| self.fields.declarations.get(id)).map(|&(_, read)| read);
            match read.filter(|read| moves || self.changed.contains(read)) {
                _ if edit.is_some_and(|edit| edit.contains(&name.range().start)) => return None,
                Some(read) => pieces.push((name.range(), self.of(read)?)),
                // That leaves constants of the JDK, such as `Integer.MAX_VALUE`.
                None if moves && name.is("IDENTIFIER") => return None,
                None => {}
            }
        }
        pieces.sort_by_key(|(range, _)| range.start);
        Some(node.tree.on_one_line(&splice_within(text, node.range(), pieces)))
    }
}
