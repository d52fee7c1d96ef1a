//! The tools that a coding agent gets: their arguments, and the commands that they stand for.

use std::path::Path;

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::project::places::Place;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// Only these folders or files, from the project's root. FILE:LINE and FILE:FIRST-LAST name lines.
    #[serde(default)]
    paths: Vec<String>,
    /// Only what has changed since the merge base with this git ref.
    since: Option<String>,
    /// A later page of the last run's misses, from 2. Nothing is run again.
    pub page: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    /// The id of a miss.
    id: String,
    /// Add the suggested test to the project.
    #[serde(default)]
    apply: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verify {
    /// The ids of some misses. Without any, all misses of the last run are judged.
    #[serde(default)]
    ids: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    /// The id of a miss.
    id: String,
    /// Why no test needs to notice it.
    reason: String,
}

#[derive(Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "lowercase")]
pub enum Call {
    Run(Run),
    Explain(Explain),
    Verify(Verify),
    Ignore(Ignore),
}

pub fn all() -> Vec<Tool> {
    let tool = |name: &'static str, description: &'static str| {
        Tool::new(name, description, JsonObject::new()).annotate(ToolAnnotations::new().destructive(false))
    };
    vec![
        tool("run", "Makes small changes to the project's code, runs its tests against each, and lists the changes that no test notices, the most useful first. It needs no arguments, and reuses every earlier verdict that still holds.")
            .with_input_schema::<Run>(),
        tool("explain", "Shows why the tests miss a change, and a test that is proven to catch it.")
            .with_input_schema::<Explain>(),
        tool("verify", "Says whether the tests, as they are now, notice some changes that they missed. Use it after you add or edit a test.")
            .with_input_schema::<Verify>(),
        tool("ignore", "Records that no test needs to notice a change, as when it makes no difference to the program.")
            .with_input_schema::<Ignore>(),
    ]
}

impl Call {
    /// The command with the format of its output, and its arguments. No text of the agent's can pass for a flag.
    pub fn command(&self, root: &Path) -> Result<([&'static str; 2], Vec<String>), String> {
        let (command, flag, values) = match self {
            Self::Run(Run { paths, since, .. }) => {
                let paths = paths.iter().map(|path| inside(root, path)).collect::<Result<_, _>>()?;
                (["run", "json"], since.as_ref().map(|since| format!("--since={since}")), paths)
            }
            Self::Explain(Explain { id, apply }) => {
                (["explain", "human"], apply.then(|| "--apply".into()), vec![id.clone()])
            }
            Self::Verify(Verify { ids }) => (["verify", "jsonl"], None, ids.clone()),
            Self::Ignore(Ignore { id, reason }) => {
                (["ignore", "human"], Some(format!("--reason={reason}")), vec![id.clone()])
            }
        };
        Ok((command, flag.into_iter().chain(["--".into()]).chain(values).collect()))
    }
}

/// The message is the same whether or not a path outside the project exists.
fn inside(root: &Path, given: &str) -> Result<String, String> {
    let path = root.join(given);
    match Place::parse(&path) {
        Ok(place) if place.path.starts_with(root) => Ok(path.to_string_lossy().into_owned()),
        _ => Err(format!(
            "error: `{given}` is no folder, file or range of lines in the project at {}",
            root.display()
        )),
    }
}
