//! What an operator of Java or Kotlin proposes: an edit, and the shape of code in which it stands.

use std::ops::Range;

use mutandis_core::{Operator, Strength};

use crate::sameness::Sameness;

/// Each language has its own shapes, and its own form of a replacement.
#[derive(Clone, Debug)]
pub struct Candidate<Shape, Replacement> {
    pub operator: Operator,
    pub strength: Strength,
    pub edit: Range<usize>,
    pub replacement: Replacement,
    /// Absent when "this becomes that" says it best.
    pub description: Option<String>,
    /// The code that is switched when the mutant is woven.
    pub host: Range<usize>,
    pub shape: Shape,
    /// Absent where every hit counts as a change.
    pub sameness: Option<Sameness>,
}

impl<Shape, Replacement> Candidate<Shape, Replacement> {
    pub fn of(
        operator: Operator,
        shape: Shape,
        host: Range<usize>,
        edit: Range<usize>,
        replacement: Replacement,
    ) -> Self {
        let strength = Strength::Default;
        Self { operator, strength, edit, replacement, description: None, host, shape, sameness: None }
    }

    pub fn only_in(self, strength: Strength) -> Self {
        Self { strength, ..self }
    }

    pub fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    pub fn says(self, description: String) -> Self {
        Self { description: Some(description), ..self }
    }
}
