//! The tests that may call a function under a mutant, though they do not in the trace.
//!
//! Code may set a variable right just because it finds it wrong, as a default or a lazy start does. The trace then shows no
//! test that reaches the write.

use std::collections::{BTreeSet, HashSet};

use super::Code;
use super::blocks::Kind;

impl Code<'_> {
    /// The tests that run the function in this block, or any code that leads to it by name. They are unknown if it may
    /// run as another file than `home` loads, since a proof may not load that one.
    pub fn callers(&self, function: usize, home: usize) -> Option<BTreeSet<usize>> {
        let (mut pending, mut seen, mut tests) = (vec![function], HashSet::from([function]), BTreeSet::new());
        while let Some(at) = pending.pop() {
            let block = &self.blocks[at].1;
            tests.extend(self.running(at));
            for name in block.names.iter().filter(|_| self.tests_in(block).is_none()) {
                for caller in self.mentioning(name) {
                    if block.kind == Kind::Function && self.calls_as_it_loads(caller, name, home) {
                        return None;
                    }
                    pending.extend(seen.insert(caller).then_some(caller));
                }
            }
        }
        Some(tests)
    }

    fn calls_as_it_loads(&self, block: usize, function: &str, home: usize) -> bool {
        let ((file, block), call) = (&self.blocks[block], format!("{function}("));
        block.kind == Kind::Statement
            && *file != home
            && self.lines[*file][block.lines.clone()].iter().any(|line| line.contains(&call))
    }
}
