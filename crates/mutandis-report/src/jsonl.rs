//! One JSON object per line, printed as the run goes.

use mutandis_core::ignores::Ignore;
use mutandis_core::report::{News, Previous, Report, Run, Summary};
use mutandis_core::source::Skipped;
use mutandis_core::{Judgement, Mutant};
use serde::Serialize;

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event<'a> {
    Mutant {
        #[serde(flatten)]
        mutant: &'a Mutant,
        #[serde(flatten)]
        judgement: Option<&'a Judgement>,
    },
    Provisional(&'a Mutant),
    Summary {
        #[serde(flatten)]
        summary: &'a Summary,
        run: &'a Run,
        skipped: &'a [Skipped],
        flaky_tests: &'a [String],
        stale_ignores: &'a [Ignore],
        previous: &'a Option<Previous>,
        news: &'a Option<News>,
    },
}

impl<'a> Event<'a> {
    pub fn summary(report: &'a Report) -> Self {
        Self::Summary {
            summary: &report.summary,
            run: &report.run,
            skipped: &report.skipped,
            flaky_tests: &report.flaky_tests,
            stale_ignores: &report.stale_ignores,
            previous: &report.previous,
            news: &report.news,
        }
    }

    pub fn print(&self) {
        crate::print_line(&crate::json::line(self));
    }
}
