//! Telling whether a failure may come from a stack overflow, which the larger frames of woven code could have caused.

use mutandis_core::worker::{Failure, Outcome};

/// Whether the failure names an overflow. A class whose initialiser has once overflowed the stack only repeats that error.
pub fn overflows(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Failed(Failure { output, .. })
        if output.contains("StackOverflowError") && !output.contains("NoClassDefFoundError"))
}

/// Whether the agent's `StackGauge` says that some code may have caught an overflow before the test failed.
pub fn may_hide_an_overflow(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Failed(Failure { output, .. }) if output.ends_with("The stack may have overflowed."))
}
