//! Tracing the cases of a GoogleTest, Catch2 or doctest program.

use std::time::Duration;

use mutandis_core::Result;
use mutandis_core::worker::Left;

use super::reached::Reached;
use super::{Measured, Tracer};
use crate::testing::plan::{Case, Test};
use crate::testing::runner::{Exit, Runner};

impl Tracer<'_, '_> {
    /// Runs each case of a framework's program alone, to see what it reaches. The run of the whole program decides
    /// whether a mutant changes a value, since a case may take another path after the earlier ones.
    pub(super) fn run_the_cases(
        &mut self,
        runner: &mut Runner,
        test: &mut Test,
        whole: &Measured,
    ) -> Result<Vec<(Duration, Reached)>> {
        let Some((framework, start)) = test.framework.zip(test.start.clone()) else { return Ok(Vec::new()) };
        self.go_back_to(&whole.files)?;
        let (mut parts, mut alone) = (Vec::new(), Reached::default());
        test.cases.clear();
        for case in framework.cases(&self.launch(runner, &start, framework.listing())?.0.output) {
            let (launched, Measured { duration, mut reached, left, .. }) =
                self.launch(runner, &start, framework.filter(&[&case]))?;
            (left != Left::Nothing).then(|| self.go_back_to(&whole.files)).transpose()?;
            reached.0.iter_mut().for_each(|(site, (_, changes))| {
                *changes &= whole.reached.0.get(site).is_some_and(|seen| seen.1)
            });
            alone.add(&reached);
            parts.push((duration, reached));
            test.cases.push(Case { name: case, duration, passes_alone: launched.exit == Exit::Status(0) });
        }
        let is_unexplained = |(site, (_, changes)): &(&usize, &(u64, bool))| {
            alone.0.get(site).is_none_or(|seen| *changes && !seen.1)
        };
        let rest = Reached(
            whole.reached.0.iter().filter(is_unexplained).map(|(&site, &seen)| (site, seen)).collect(),
        );
        parts.last_mut().into_iter().for_each(|(_, last)| last.add(&rest));
        Ok(parts)
    }
}
