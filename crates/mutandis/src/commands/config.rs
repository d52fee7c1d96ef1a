//! `mutandis config`.

use std::collections::BTreeMap;

use mutandis_core::Result;
use mutandis_report::print_line;
use serde::Serialize;

use crate::arguments::Target;
use crate::config::setup;
use crate::options::Settings;
use crate::project::Project;
use crate::status::Status;

/// The human form can be saved as `mutandis.toml`.
pub fn config(target: Target, sets_up: bool) -> Result<Status> {
    #[derive(Serialize)]
    struct InForce<'a> {
        #[serde(flatten)]
        settings: Settings,
        origins: &'a BTreeMap<String, String>,
    }
    let project = Project::open_with(target, sets_up)?;
    if sets_up {
        print_line(&format!("Wrote {}.", setup::write(&project)?.display()));
    } else {
        let text = setup::in_force(&project)?;
        project.settings.format.print(
            &InForce { settings: setup::portable(&project), origins: &project.origins.of_keys },
            || text,
        );
    }
    Ok(Status::Passed)
}
