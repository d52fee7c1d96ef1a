//! Uses of a symbol that keep another unit in the program.
//!
//! A linker takes from a library only what the program needs. So an edit that drops the last use of a unit also drops the code
//! that this unit runs as the program starts or ends, such as a plug-in's registration.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, ObjectSymbol};

use crate::build::{Built, WRAPPER};
use crate::record::{Link, Record};

/// The sections that list the functions to run at the start and at the end.
const LISTS: &[&str] = &[".init_array", ".fini_array", ".ctors", ".dtors"];

#[derive(Default)]
struct Symbols {
    /// It is empty unless the unit runs code that nothing calls.
    defined: Vec<String>,
    needed: Vec<String>,
}

/// The keys of the edits that may drop such a unit.
pub fn keys(built: &Built) -> HashSet<u64> {
    let units =
        Vec::from_iter(built.records.iter().map(|record| (record, symbols_of(record).unwrap_or_default())));
    let mut owners = HashMap::<&str, Vec<usize>>::new();
    for (index, (_, symbols)) in units.iter().enumerate() {
        symbols.defined.iter().for_each(|symbol| owners.entry(symbol).or_default().push(index));
    }
    let links = Link::load_all(&built.workdir.home.join(WRAPPER)).unwrap_or_default();
    let mut outputs = HashMap::<PathBuf, HashSet<&Path>>::new();
    for link in &links {
        let inputs = link.inputs.iter().flat_map(|input| input.canonicalize());
        inputs.for_each(|input| _ = outputs.entry(input).or_default().insert(&link.output));
    }
    let linked_into = |record: &Record| outputs.get(&Path::new(&record.output).canonicalize().ok()?);
    let mut keys = HashSet::new();
    for (record, symbols) in &units {
        let mut by_owner = HashMap::<usize, Vec<&str>>::new();
        for symbol in &symbols.needed {
            let found = owners.get(symbol.as_str()).into_iter().flatten();
            found.for_each(|&owner| by_owner.entry(owner).or_default().push(symbol));
        }
        // An object that a command names is linked in any case.
        by_owner.retain(|&owner, _| {
            linked_into(record)
                .zip(linked_into(units[owner].0))
                .is_none_or(|(user, used)| !user.is_subset(used))
        });
        let drops_all = |names: &[String], symbols: &[&str]| {
            symbols.iter().all(|symbol| names.iter().any(|name| is_named(symbol, name)))
        };
        let anchors = record
            .changes
            .iter()
            .filter(|change| by_owner.values().any(|symbols| drops_all(&change.last_uses, symbols)));
        keys.extend(anchors.map(|change| change.key));
    }
    keys
}

/// C++ puts the length of a name before it.
fn is_named(symbol: &str, name: &str) -> bool {
    symbol == name || symbol.starts_with("_Z") && symbol.contains(&format!("{}{name}", name.len()))
}

/// A priority may follow the name. Those up to 100 are reserved for tools such as sanitizers.
fn is_a_list(section: &str) -> bool {
    let priority = LISTS.iter().find_map(|list| section.strip_prefix(list));
    priority.is_some_and(|priority| !matches!(priority.trim_start_matches('.').parse(), Ok(0..=100u32)))
}

fn symbols_of(record: &Record) -> Option<Symbols> {
    let bytes = std::fs::read(&record.output).ok()?;
    let file =
        object::File::parse(&*bytes).ok().filter(|file| file.kind() == object::ObjectKind::Relocatable)?;
    let is_a_list = |section: &object::Section| section.name().is_ok_and(is_a_list);
    let listed: u64 = file.sections().filter(is_a_list).map(|section| section.size() / 8).sum();
    let ours =
        file.symbols().filter(|symbol| symbol.name().is_ok_and(|name| name.contains("__mut_start"))).count();
    let names = |is_wanted: &dyn Fn(&object::Symbol) -> bool| {
        file.symbols().filter(is_wanted).flat_map(|symbol| symbol.name().map(str::to_owned)).collect()
    };
    let runs_by_itself = listed > ours as u64;
    Some(Symbols {
        defined: names(&|symbol| runs_by_itself && symbol.is_global() && !symbol.is_undefined()),
        needed: names(&|symbol| symbol.is_undefined()),
    })
}
