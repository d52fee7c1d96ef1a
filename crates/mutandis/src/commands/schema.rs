//! `mutandis schema`.

use mutandis_core::report::Report;
use mutandis_report::{json, print_line};
use schemars::generate::SchemaSettings;

use crate::arguments::Document;
use crate::options::Options;
use crate::status::Status;

/// Draft 7 is the one that editors know best.
pub fn schema(of: Document) -> Status {
    let generator = SchemaSettings::draft07().into_generator();
    print_line(&json::render(&match of {
        Document::Report => generator.into_root_schema_for::<Report>(),
        Document::Config => generator.into_root_schema_for::<Options>(),
    }));
    Status::Passed
}
