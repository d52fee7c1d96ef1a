//! Workers, which run the woven program's tests for the fast engine.

mod trace;
mod trial;

pub use self::trace::{Audience, Pass, Trace, TracedTest, Unreplayed};
pub use self::trial::{
    Failure, Hits, Isolation, Left, Outcome, Purpose, Ran, Setting, State, TestKey, Tests, Trial,
    mentions_contention,
};
use crate::Result;

pub trait Worker: Send {
    /// Runs the whole suite, unmutated, in a new process: once cold, then once more warm. Where the program
    /// observes the build, the first call gives the build's own test run instead.
    fn trace(&mut self) -> Result<Trace>;

    /// Compiles a mutant on its own. Trials of it that are not warm then use the result, even if it is woven too.
    fn compile(&mut self, mutant: usize) -> Result<Compiled>;

    /// Runs tests until the first one fails.
    fn run(&mut self, trial: &Trial) -> Result<Ran>;

    /// Whether the last trial must run again once the files are put back, as when it ran among some that the worker's own
    /// preparations wrote.
    fn take_repeat(&mut self) -> bool {
        false
    }

    /// Brings the warm process to the state in which the suite's first test finds it. The engine then puts the files back.
    fn rewind(&mut self) {
        self.recycle();
    }

    /// Ends every process that has run a test.
    fn recycle(&mut self);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiled {
    Ready,
    Unviable,
    /// Only the project's own build can carry this change everywhere that it goes.
    NeedsFullBuild,
}
