//! What has shown a verdict to be right, which decides what may change while it holds.

use serde::{Deserialize, Serialize};

/// A run knows a `Test` by its index, and the store by its key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grounds<Test> {
    /// No test reaches the site, or the mutant changes no value there.
    Trace,
    /// A test has failed or not ended, or the mutant does not compile.
    Failure {
        killer: Option<Test>,
        /// The proof ran all tests from this one to the killer. If it is absent, they were all from the suite's start.
        first: Option<Test>,
        /// The killer failed by itself, and not as some test file was loaded.
        is_the_tests_own: bool,
    },
    /// The tests that can notice the mutant have passed, and left nothing new behind.
    Check {
        /// Some of them may have left something, which did not matter because no other test comes after them.
        is_uncompared_at_the_end: bool,
    },
    /// The whole suite has run.
    #[default]
    Suite,
    /// The tests that reach the site have passed, which is enough only while `confirm` is `covering`.
    Covering,
}

impl<Test> Grounds<Test> {
    pub fn killer(&self) -> Option<&Test> {
        if let Self::Failure { killer, .. } = self { killer.as_ref() } else { None }
    }

    /// The same with other names for the tests. It is absent if one of them has none.
    pub fn renamed<Other>(&self, name_of: impl Fn(&Test) -> Option<Other>) -> Option<Grounds<Other>> {
        let rename = |test: &Option<Test>| test.as_ref().map_or(Some(None), |test| name_of(test).map(Some));
        Some(match self {
            Self::Trace => Grounds::Trace,
            Self::Failure { killer, first, is_the_tests_own } => Grounds::Failure {
                killer: rename(killer)?,
                first: rename(first)?,
                is_the_tests_own: *is_the_tests_own,
            },
            &Self::Check { is_uncompared_at_the_end } => Grounds::Check { is_uncompared_at_the_end },
            Self::Suite => Grounds::Suite,
            Self::Covering => Grounds::Covering,
        })
    }
}
