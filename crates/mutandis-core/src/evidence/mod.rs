//! Why the tests miss a mutant, and a test that would not.

pub mod call;
pub mod catalogue;
pub mod draft;
pub mod lab;
pub mod probe;
pub mod value;

use serde::Serialize;

use crate::Mutant;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Diagnosis {
    Unreached,
    SameValue,
    /// The value or the effect differed.
    Unchecked,
    /// The values could not be watched, or not compared.
    Unknown,
    /// The tests, as they are now, notice it.
    Caught,
    Unviable,
}

#[derive(Debug, Serialize)]
pub struct Explanation {
    #[serde(flatten)]
    pub mutant: Mutant,
    pub diagnosis: Diagnosis,
    /// Those that reach the site.
    pub tests: Vec<String>,
    /// Each is like `left = 2; right = 2`.
    pub inputs: Vec<String>,
    /// Some test ran the site more often than was watched.
    pub is_sampled: bool,
    pub difference: Option<Difference>,
    pub caught_by: Option<String>,
    pub suggestion: Option<Suggestion>,
    /// What a test would have to do, when none is suggested.
    pub needed: Option<String>,
    pub verify_command: String,
    pub ignore_command: String,
}

/// One run of the site in which the mutant gave another value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub test: String,
    pub inputs: String,
    pub today: String,
    pub mutated: String,
}

/// A test that has passed on the original, and failed on the mutant.
#[derive(Debug, Serialize)]
pub struct Suggestion {
    #[serde(flatten)]
    pub draft: draft::Draft,
    /// What its last call does, such as `returns 5`.
    pub today: String,
    pub mutated: String,
    pub applied: bool,
}

impl Explanation {
    /// Values are masked as they are read, and no test is suggested that holds a secret.
    pub fn mask_secrets(&mut self) {
        let named = self.difference.iter_mut().map(|difference| &mut difference.test);
        crate::secrets::mask_names(
            named.chain(&mut self.tests).chain(&mut self.caught_by).chain(&mut self.needed),
        );
    }

    pub fn new(mutant: &Mutant, diagnosis: Diagnosis) -> Self {
        Self {
            mutant: mutant.clone(),
            diagnosis,
            tests: Vec::new(),
            inputs: Vec::new(),
            is_sampled: false,
            difference: None,
            caught_by: None,
            suggestion: None,
            needed: None,
            verify_command: format!("mutandis verify {}", mutant.id),
            ignore_command: format!(
                "mutandis ignore {} --reason \"why no test needs to notice it\"",
                mutant.id
            ),
        }
    }
}
