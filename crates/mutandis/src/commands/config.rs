//! `mutandis config`.

use mutandis_core::{Error, Result};
use mutandis_report::{json, print_line};

use crate::arguments::Target;
use crate::options::Format;
use crate::project::Project;
use crate::status::Status;

/// The human form can be saved as `mutandis.toml`.
pub fn config(target: Target) -> Result<Status> {
    let Project { root, mut settings, .. } = Project::open(target)?;
    settings.output = settings.output.strip_prefix(&root).unwrap_or(&settings.output).to_owned();
    let unprintable =
        |cause: &dyn std::fmt::Display| Error::input(format!("cannot print the settings: {cause}"));
    let text = toml::to_string(&settings).map_err(|cause| unprintable(&cause))?;
    print_line(&match settings.format {
        Format::Human => format!("# The settings for {root:?}\n{}", text.trim_end()),
        Format::Json => json::render(&settings),
        Format::Jsonl => serde_json::to_string(&settings).map_err(|cause| unprintable(&cause))?,
    });
    Ok(Status::Passed)
}
