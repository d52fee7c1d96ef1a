//! What the unit tests of several modules share.

use mutandis_core::id::IdMint;
use mutandis_core::{Mutant, Operator};

pub fn mutant(line: usize, function: &str) -> Mutant {
    Mutant {
        id: IdMint::new("A").mint(function, &line.to_string(), &[]),
        file: "A".into(),
        line,
        function: function.into(),
        operator: Operator::Literal,
        start: 0,
        end: 0,
        original: String::new(),
        replacement: String::new(),
        description: String::new(),
        ignored_by: None,
        reason: None,
    }
}
