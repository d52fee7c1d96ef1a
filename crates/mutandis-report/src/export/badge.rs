//! The score as a badge.

use std::io::{Result, Write};

use minijinja::context;

use super::{Subject, fill};

pub fn write(subject: &Subject, to: &mut dyn Write) -> Result<()> {
    let (summary, threshold) = (&subject.report.summary, subject.report.run.threshold);
    let colour = match summary.score {
        None => "#6e7781",
        Some(_) if summary.reaches(threshold) => "#1a7f37",
        Some(_) => "#cf222e",
    };
    let values = context! { score => summary.coverage_display.as_str(), colour => colour };
    fill("badge.xml", include_str!("../../page/badge.svg"), values, to)
}
