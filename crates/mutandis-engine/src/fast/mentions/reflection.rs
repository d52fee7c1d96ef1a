//! The tests that may write a file's variables by reflection, without naming any of them.

use std::collections::{BTreeSet, HashSet};

use super::Code;
use super::blocks::Kind;

impl Code<'_> {
    /// A reflective write counts if its block or a caller names the module or a class of the file `home`. There are no tests
    /// if such code is not known to belong to any.
    pub fn writers_by_reflection(&self, home: usize) -> Option<BTreeSet<usize>> {
        let mut tests = BTreeSet::new();
        let naming = if self.reflective.is_empty() { HashSet::new() } else { self.naming_an_owner(home) };
        for &(at, line) in &self.reflective {
            let (file, block) = &self.blocks[at];
            let is_a_function = block.kind == Kind::Function;
            let callers = block.names.iter().filter(|_| is_a_function).flat_map(|name| self.mentioning(name));
            let is_its_own = *file == home && self.lines[home][line].contains("globals()");
            let concerned = match is_its_own || naming.contains(&at) {
                true => vec![at],
                false => callers.filter(|caller| naming.contains(caller)).collect(),
            };
            for (holder, user) in concerned.into_iter().map(|user| &self.blocks[user]) {
                match self.tests_at(at, line) {
                    // It runs again whenever a proof loads the mutant.
                    _ if user.kind == Kind::Statement && *holder == home => {}
                    Some(known) if user.kind != Kind::Statement => tests.extend(known),
                    // An import names the function without calling it.
                    _ if user.kind == Kind::Statement
                        && self.lines[*holder][user.lines.start].contains("import ") => {}
                    _ => tests.extend(self.tests_in(user)?),
                }
            }
        }
        Some(tests)
    }

    /// The blocks that name the file's module or one of its classes, perhaps by what an import has renamed it to.
    fn naming_an_owner(&self, file: usize) -> HashSet<usize> {
        let naming: HashSet<usize> =
            self.owners[file].iter().flat_map(|owner| self.mentioning(owner)).collect();
        let renaming = naming.iter().map(|&at| &self.blocks[at]).filter(|(file, block)| {
            block.kind == Kind::Statement
                && self.lines[*file][block.lines.clone()].iter().any(|line| line.contains(" as "))
        });
        let aliases = renaming.flat_map(|(_, block)| &block.names);
        aliases.flat_map(|alias| self.mentioning(alias)).chain(naming.iter().copied()).collect()
    }
}
